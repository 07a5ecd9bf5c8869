#include "plan/language/validate.h"

#include "base/error.h"
#include "plan/language/bounds.h"
#include "plan/language/environment.h"
#include "plan/language/member.h"

#include <string.h>

/* These would name the descriptors of the helper that opens them, not the step's. */
static const char *const OWN_DESCRIPTORS[] = {
    "/dev/stdin", "/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self", "/proc/thread-self", NULL,
};

static const char *const SYSTEM_TREES[] = {
    "/bin", "/boot", "/dev", "/etc", "/lib",      "/lib32",   "/lib64",         "/libx32", "/proc",
    "/run", "/sbin", "/sys", "/usr", "/var/lock", "/var/run", "/tmp/.X11-unix", NULL,
};

static const char *const SYSTEM_DIRECTORIES[] = {
    "/",        "/home",     "/media",     "/mnt",       "/opt",      "/root",
    "/srv",     "/tmp",      "/var",       "/var/cache", "/var/home", "/var/lib",
    "/var/log", "/var/mail", "/var/spool", "/var/tmp",   NULL,
};

static gboolean is_within_any(const char *path, const char *const *directories)
{
    for (gsize i = 0; directories[i]; i++) {
        if (pb_path_is_within(path, directories[i]))
            return TRUE;
    }
    return FALSE;
}

static gboolean fits_in_sandbox(PbOp op)
{
    switch (op) {
    case PB_OP_RUN_AS:
    case PB_OP_SANDBOX:
    case PB_OP_KEEP:
    case PB_OP_UNDO:
    case PB_OP_WORKSPACE:
        break;
    case PB_OP_RUN:
    case PB_OP_SYSTEM:
    case PB_OP_SEQ:
    case PB_OP_ALT:
    case PB_OP_EACH:
    case PB_OP_PIPE:
    case PB_OP_FINALLY:
    case PB_OP_REDIRECT:
    case PB_OP_WITH_STDIN_FROM:
    case PB_OP_SETENV:
    case PB_OP_CHDIR:
    case PB_OP_WITH_ACCEPTED_EXIT_CODES:
    case PB_OP_ALLOW_BACKGROUND:
    case PB_OP_LIMITS:
    case PB_OP_WRITE_FILE:
    case PB_OP_EDIT_FILE:
    case PB_OP_UMASK:
    case PB_OP_EXIT:
    case PB_OP_BLOCK:
    case PB_OP_PRINT:
    case PB_OP_LET:
    case PB_OP_CAPTURE:
    case PB_OP_GLOB:
    case PB_OP_READ:
    case PB_OP_TEST:
    case PB_OP_STATUS:
    case PB_OP_NOT:
    case PB_OP_IF:
    case PB_OP_FOR:
    case PB_OP_WHILE:
        return TRUE;
    }
    return FALSE;
}

static gboolean check_label(const PbNode *exit, GError **error)
{
    for (const PbNode *node = exit->parent; node; node = node->parent) {
        if (node->op == PB_OP_BLOCK && g_strcmp0(node->name, exit->name) == 0)
            return TRUE;
        if (node->op == PB_OP_PIPE || node->op == PB_OP_CAPTURE ||
            (node->op == PB_OP_BLOCK && !node->name))
            break;
    }
    return pb_refuse(error, exit->pointer, "label",
                     "no block of this label stands around the exit, within its pipe, capture or "
                     "plain block; add one");
}

static gboolean depends_on_value(const PbNode *node)
{
    for (; node && node->path[0] != '/'; node = pb_node_find_around(node, PB_OP_CHDIR, NULL)) {
        if (node->use != PB_USE_NONE)
            return TRUE;
    }
    return node && node->use != PB_USE_NONE;
}

static void declare_values(const PbNode *node, PbValues *declared)
{
    for (guint i = 0; pb_node_get_set_name(node, i); i++)
        pb_values_set(declared, pb_node_get_set_name(node, i), pb_strings_new(), NULL);
    for (guint i = 0; i < node->children->len; i++)
        declare_values(g_ptr_array_index(node->children, i), declared);
}

static gboolean check_names(const PbNode *node, const PbExpression *expression,
                            const PbValues *declared, GError **error)
{
    const char *name = expression ? pb_expression_find_unset(expression, declared) : NULL;

    return !name ||
           pb_refuse(error, node->pointer, NULL,
                     "no node sets the value \"%s\"; check its name, or add a \"let\"", name);
}

/* So the plan has one, and reaches it once. */
static gboolean check_keep(const PbNode *keep, GError **error)
{
    for (const PbNode *node = keep->parent; node; node = node->parent) {
        const gboolean is_setting = node->op == PB_OP_RUN_AS || node->op == PB_OP_CHDIR ||
                                    node->op == PB_OP_SETENV || node->op == PB_OP_UMASK ||
                                    node->op == PB_OP_ALLOW_BACKGROUND ||
                                    node->op == PB_OP_LIMITS || node->op == PB_OP_WITH_STDIN_FROM;

        if (!is_setting || node->use != PB_USE_NONE)
            return pb_refuse(error, keep->pointer, NULL,
                             "a plan has one keep, around all of its steps; move it outwards");
    }
    return TRUE;
}

static gboolean check_kept_paths(const PbCompiled *compiled, GError **error)
{
    for (gsize i = 0; compiled->keep && compiled->kept_paths[i]; i++) {
        if (strlen(compiled->kept_paths[i]) > PB_MAX_PATH_BYTES ||
            pb_path_turns_back(compiled->keep->words[i]) ||
            g_str_equal(compiled->kept_paths[i], "/") ||
            pb_path_is_of_kernel(compiled->kept_paths[i]))
            return pb_refuse(error, compiled->keep->pointer, "paths",
                             "path %zu cannot be kept; name an ordinary file or a directory below "
                             "\"/\", with no \"..\" after a name",
                             i + 1);
    }
    return TRUE;
}

static gboolean check_nesting(const PbNode *node, const PbValues *declared, GError **error)
{
    if (!fits_in_sandbox(node->op) && pb_node_find_around(node, PB_OP_SANDBOX, NULL))
        return pb_refuse(error, node->pointer, NULL,
                         "this op cannot stand inside a sandbox; move it outside");
    if ((node->op == PB_OP_SANDBOX || node->op == PB_OP_WORKSPACE) && depends_on_value(node))
        return pb_refuse(error, node->pointer, NULL,
                         "a workspace cannot depend on a value; give its absolute path");
    if ((node->op == PB_OP_KEEP && !check_keep(node, error)) ||
        (node->op == PB_OP_EXIT && node->name && !check_label(node, error)) ||
        !check_names(node, node->operand, declared, error) ||
        !check_names(node, node->place, declared, error))
        return FALSE;
    for (guint i = 0; i < node->children->len; i++) {
        if (!check_nesting(g_ptr_array_index(node->children, i), declared, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean check_workspace(const PbNode *node, const char *workspace, GError **error)
{
    g_autofree char *parent = g_path_get_dirname(workspace);

    if (is_within_any(workspace, SYSTEM_TREES) || g_strv_contains(SYSTEM_DIRECTORIES, workspace) ||
        g_str_equal(parent, "/home") || g_str_equal(parent, "/var/home"))
        return pb_refuse(error, node->pointer, NULL,
                         "a home or system directory cannot be a sandbox's workspace; name a "
                         "directory made for the work");
    return TRUE;
}

static gboolean check_place(const PbNode *node, const PbContext *context, const char *path,
                            GError **error)
{
    const char *const paths[] = {context->directory, context->workspace, path};

    for (gsize i = 0; i < G_N_ELEMENTS(paths); i++) {
        if (paths[i] && strlen(paths[i]) > PB_MAX_PATH_BYTES)
            return pb_fail(error, PB_ERROR_LIMIT_EXCEEDED,
                           "%s: with the directory in force, a path is longer than %d bytes; "
                           "shorten it",
                           node->pointer, PB_MAX_PATH_BYTES);
    }
    return !context->workspace || check_workspace(node, context->workspace, error);
}

static gboolean check_opened_path(const PbNode *node, const PbContext *context, const char *path,
                                  GError **error)
{
    if (is_within_any(path, OWN_DESCRIPTORS))
        return pb_refuse(error, node->pointer, NULL,
                         "this path names a descriptor, not a file; for a stream use "
                         "{\"to\": \"stdout\"} or {\"to\": \"stderr\"}");
    if (context->workspace && !g_str_has_prefix(path, PB_SANDBOX_WORKSPACE "/"))
        return pb_refuse(error, node->pointer, NULL,
                         "inside a sandbox, files are opened only beneath " PB_SANDBOX_WORKSPACE
                         "; use a relative path, or {\"to\": \"dev-null\"}");
    return TRUE;
}

static gboolean check_step(const PbCompiledStep *step, GError **error)
{
    const PbContext *context = &step->context;
    const PbNode *node = step->node;

    if (context->user && g_environ_getenv((char **)context->environment, "PATH"))
        return pb_refuse(error, node->pointer, NULL,
                         "PATH may be set only for the requester's own steps; move this step out "
                         "from under that setenv");
    for (gsize i = 0; context->workspace && context->environment[i]; i++) {
        if (!pb_environment_fits_sandbox(context->environment[i]))
            return pb_refuse(error, node->pointer, NULL,
                             "a variable that loads code cannot be set around a sandboxed step; "
                             "run \"env KEY=value PROGRAM\" instead");
    }
    if (!check_place(node, context, step->path, error))
        return FALSE;
    switch (step->work) {
    case PB_WORK_WRITE_FILE:
    case PB_WORK_EDIT_FILE:
        return check_opened_path(node, context, step->path, error);
    case PB_WORK_COMMAND:
    case PB_WORK_WORKSPACE:
    case PB_WORK_GLOB:
    case PB_WORK_READ:
    case PB_WORK_PRINT:
    case PB_WORK_UNDO:
        break;
    }
    return TRUE;
}

static gsize measure_words(const char *const *words)
{
    gsize size = 0;

    for (gsize i = 0; words && words[i]; i++)
        size += strlen(words[i]) + 1;
    return size;
}

static gsize measure(const PbNode *node, const PbContext *context, const char *path)
{
    const char *const place[] = {context->directory, path ? path : "", context->workspace, NULL};

    return measure_words(place) + measure_words(node->words) + measure_words(context->environment);
}

gboolean pb_validate(const PbNode *root, const PbCompiled *compiled, GError **error)
{
    g_autoptr(PbValues) declared = pb_values_new();

    pb_values_set(declared, PB_VALUE_STATUS, pb_strings_new(), NULL);
    pb_values_set(declared, PB_VALUE_CLOCK, pb_strings_new(), NULL);
    declare_values(root, declared);
    if (!check_nesting(root, declared, error) || !check_kept_paths(compiled, error))
        return FALSE;
    if (compiled->steps->len == 0)
        return pb_refuse(error, root->pointer, NULL, "the plan has no step; add one");
    return pb_validate_steps(compiled, error);
}

gboolean pb_validate_steps(const PbCompiled *compiled, GError **error)
{
    gsize expanded = 0;
    for (guint i = 0; i < compiled->files->len; i++) {
        const PbCompiledFile *file = &g_array_index(compiled->files, PbCompiledFile, i);

        if (!check_place(file->node, &file->context, file->path, error) ||
            !check_opened_path(file->node, &file->context, file->path, error))
            return FALSE;
    }
    for (guint i = 0; i < compiled->steps->len; i++) {
        const PbCompiledStep *step = &g_array_index(compiled->steps, PbCompiledStep, i);

        expanded += measure(step->node, &step->context, step->path);
        if (expanded > PB_MAX_EXPANDED_BYTES)
            return pb_fail(error, PB_ERROR_LIMIT_EXCEEDED,
                           "%s: with their directories and variables, the steps up to here take "
                           "more than %d bytes; split the plan",
                           step->node->pointer, PB_MAX_EXPANDED_BYTES);
        if (!check_step(step, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean takes_terminal(const PbNode *node)
{
    gboolean takes = node->op == PB_OP_RUN || node->op == PB_OP_SYSTEM || node->op == PB_OP_READ;

    for (guint i = 0; !takes && i < node->children->len; i++)
        takes = takes_terminal(node->children->pdata[i]);
    return takes;
}

gboolean pb_validate_for_terminal(const PbNode *root, GError **error)
{
    guint takers = 0;

    if (root->op == PB_OP_SANDBOX)
        return pb_refuse(error, root->pointer, NULL, "a sandbox gets no terminal; leave one out");
    if (root->input == PB_INPUT_REQUESTER)
        return pb_refuse(error, root->pointer, "requester",
                         "the requester's input goes to the terminal; remove this node");
    for (guint i = 0; i < root->children->len; i++) {
        if (!pb_validate_for_terminal(root->children->pdata[i], error))
            return FALSE;
        takers += root->op == PB_OP_PIPE && takes_terminal(root->children->pdata[i]);
    }
    return takers < 2 || pb_refuse(error, root->pointer, NULL,
                                   "the stages of a pipe cannot share a terminal; give the whole "
                                   "pipe to one shell, as in sh -c 'a | b'");
}
