#include "plan/language/compile.h"

#include "plan/language/bounds.h"

#include <string.h>

const char *const PB_FILE_MODE_NAMES[] = {"read", "truncate", "append", NULL};

static PbFlow *compile_node(PbCompiled *compiled, const PbNode *node, PbContext context);

gboolean pb_path_turns_back(const char *path)
{
    g_auto(GStrv) parts = g_strsplit(path, "/", -1);
    gboolean named = FALSE;

    for (gsize i = 0; parts[i]; i++) {
        if (named && g_str_equal(parts[i], ".."))
            return TRUE;
        named |= *parts[i] && !g_str_equal(parts[i], ".") && !g_str_equal(parts[i], "..");
    }
    return FALSE;
}

gboolean pb_path_is_within(const char *path, const char *directory)
{
    const gsize length = g_str_equal(directory, "/") ? 0 : strlen(directory);

    return strncmp(path, directory, length) == 0 && (path[length] == '/' || path[length] == '\0');
}

gboolean pb_path_is_of_kernel(const char *path)
{
    return (pb_path_is_within(path, "/dev") && !pb_path_is_within(path, "/dev/shm")) ||
           pb_path_is_within(path, "/proc") || pb_path_is_within(path, "/sys");
}

static gpointer keep(PbCompiled *compiled, gpointer memory)
{
    g_ptr_array_add(compiled->memory, memory);
    return memory;
}

static const char *make_absolute(PbCompiled *compiled, const PbContext *context, const char *path)
{
    /* Validation refuses this directory. Joining to it would only multiply the memory taken. */
    if (path[0] != '/' && strlen(context->directory) > PB_MAX_PATH_BYTES)
        return context->directory;

    const char *absolute = keep(compiled, g_canonicalize_filename(path, context->directory));

    /* GLib keeps the two leading slashes to which POSIX gives a meaning of their own. */
    return absolute + (absolute[1] == '/');
}

static const char *keep_relative(PbCompiled *compiled, const PbContext *context, const char *path)
{
    if (!path || path[0] == '/' || context->workspace)
        return NULL;

    g_auto(GStrv) names = g_strsplit(path, "/", -1);
    g_autoptr(GPtrArray) kept = g_ptr_array_new_null_terminated(1, NULL, TRUE);
    guint ascents = 0;

    for (gsize i = 0; names[i]; i++) {
        const gboolean up = g_str_equal(names[i], "..");

        if (up && kept->len > ascents) {
            g_ptr_array_remove_index(kept, kept->len - 1);
        } else if (names[i][0] && !g_str_equal(names[i], ".")) {
            g_ptr_array_add(kept, names[i]);
            ascents += up;
        }
    }
    if (ascents == 0)
        g_ptr_array_insert(kept, 0, (gpointer) ".");
    return keep(compiled, g_strjoinv("/", (char **)kept->pdata));
}

/* A relative path depends on what its directory does. */
static PbValueUse find_use(const PbNode *node, const char *path, const PbContext *context)
{
    return path && path[0] != '/' ? MAX(node->use, context->directory_use) : node->use;
}

static void enter_directory(PbCompiled *compiled, PbContext *context, const PbNode *node)
{
    const PbCompiledDirectory directory = {
        make_absolute(compiled, context, node->path), keep_relative(compiled, context, node->path),
        context->entered, find_use(node, node->path, context), context->loops};

    context->directory = directory.path;
    context->directory_use = directory.use;
    if (context->workspace)
        return;
    context->entered = (int)compiled->directories->len;
    g_array_append_val(compiled->directories, directory);
}

static guint64 tighten(guint64 limit, guint64 other)
{
    return limit && other ? MIN(limit, other) : MAX(limit, other);
}

static PbContext within_limits(PbContext context, const PbLimits *limits)
{
    const PbLimits *outer = &context.limits;

    context.limits = (PbLimits){
        tighten(outer->memory, limits->memory), tighten(outer->cpu_percent, limits->cpu_percent),
        tighten(outer->tasks, limits->tasks), tighten(outer->seconds, limits->seconds)};
    return context;
}

static int compare_key(const char *assignment, const char *key)
{
    g_autofree char *own = g_strndup(assignment, strcspn(assignment, "="));

    return strcmp(own, key);
}

static const char *const *set_variable(PbCompiled *compiled, const char *const *old,
                                       const PbNode *node)
{
    const char **merged = keep(compiled, g_new0(const char *, g_strv_length((char **)old) + 2));
    gsize count = 0;

    while (*old && compare_key(*old, node->name) < 0)
        merged[count++] = *old++;
    merged[count++] = keep(compiled, g_strconcat(node->name, "=", node->text, NULL));
    if (*old && compare_key(*old, node->name) == 0)
        old++;
    while (*old)
        merged[count++] = *old++;
    return merged;
}

static void flow_free(PbFlow *flow)
{
    g_ptr_array_unref(flow->children);
    g_free(flow);
}

static PbFlow *flow_new(const PbCompiled *compiled, PbFlowKind kind, const PbNode *node,
                        const PbContext *context)
{
    PbFlow *flow = g_new0(PbFlow, 1);

    flow->kind = kind;
    flow->node = node;
    flow->children = g_ptr_array_new_with_free_func((GDestroyNotify)flow_free);
    flow->first_step = flow->end_step = compiled->steps->len;
    flow->first_directory = flow->end_directory = compiled->directories->len;
    flow->file = PB_NO_FILE;
    flow->loops = context->loops;
    flow->has_exit = kind == PB_FLOW_EXIT;
    flow->has_logic = kind == PB_FLOW_LET || kind == PB_FLOW_TEST || kind == PB_FLOW_STATUS;
    return flow;
}

static gboolean may_ask(PbValueUse use, gboolean is_text)
{
    return use == PB_USE_EXPECTED || (use == PB_USE_OPEN && !is_text);
}

static PbFlow *compile_step(PbCompiled *compiled, PbWork work, const PbNode *node,
                            PbContext context)
{
    const char *path =
        node->op == PB_OP_RUN && strchr(node->words[0], '/') ? node->words[0] : node->path;
    PbCompiledStep step = {work,
                           node,
                           context,
                           path ? make_absolute(compiled, &context, path) : NULL,
                           keep_relative(compiled, &context, path),
                           find_use(node, path, &context)};
    PbFlow *flow = flow_new(compiled, PB_FLOW_STEP, node, &context);

    if (work == PB_WORK_COMMAND || work == PB_WORK_GLOB)
        step.use = MAX(step.use, context.directory_use);
    if (work == PB_WORK_COMMAND)
        step.use = MAX(step.use, context.environment_use);
    if (node->number)
        step.context.input = node->input;
    g_array_append_val(compiled->steps, step);
    flow->end_step = compiled->steps->len;
    flow->use = step.use;
    flow->may_ask = may_ask(step.use, work == PB_WORK_PRINT);
    return flow;
}

static PbContext make_plain_context(guint loops)
{
    static const char *const NOTHING[] = {NULL};

    return (PbContext){.directory = "/",
                       .environment = NOTHING,
                       .entered = PB_NO_DIRECTORY,
                       .umask = PB_USUAL_UMASK,
                       .loops = loops};
}

/* Text that is printed straight into a pipe is as plain to see as that of a with-stdin-from. */
static PbInputSource find_piped_input(const PbFlow *writer)
{
    const PbNode *node = writer->node;

    return node->op == PB_OP_PRINT && node->streams == PB_STREAMS_STDOUT && node->use != PB_USE_OPEN
               ? PB_INPUT_TEXT
               : PB_INPUT_PIPE;
}

static gboolean is_list(PbFlowKind kind)
{
    return kind == PB_FLOW_SEQ || kind == PB_FLOW_ALT || kind == PB_FLOW_EACH;
}

static PbFlow *compile_children(PbCompiled *compiled, PbFlowKind kind, const PbNode *node,
                                PbContext context)
{
    if (node->children->len == 1 && is_list(kind))
        return compile_node(compiled, g_ptr_array_index(node->children, 0), context);

    PbFlow *flow = flow_new(compiled, kind, node, &context);

    context.loops += kind == PB_FLOW_FOR || kind == PB_FLOW_WHILE;
    for (guint i = 0; i < node->children->len; i++) {
        PbFlow *child = compile_node(compiled, g_ptr_array_index(node->children, i), context);

        flow->has_exit |= child->has_exit;
        flow->has_logic |= child->has_logic;
        flow->may_ask |= child->may_ask;
        if (kind == PB_FLOW_PIPE)
            context.input = find_piped_input(child);
        if (is_list(kind) && child->kind == kind) {
            g_ptr_array_extend_and_steal(flow->children, child->children);
            g_free(child);
        } else {
            g_ptr_array_add(flow->children, child);
        }
    }
    flow->end_step = compiled->steps->len;
    flow->end_directory = compiled->directories->len;
    return flow;
}

static gboolean prints(const PbCompiled *compiled, const PbFlow *flow)
{
    for (guint i = flow->first_step; i < flow->end_step; i++) {
        if (g_array_index(compiled->steps, PbCompiledStep, i).work == PB_WORK_PRINT)
            return TRUE;
    }
    return FALSE;
}

static PbFlow *compile_block(PbCompiled *compiled, const PbNode *node, PbContext context)
{
    PbFlow *block = compile_children(compiled, PB_FLOW_BLOCK, node, context);

    /* A print leaves it too, when its reader has gone. */
    if (block->has_exit || (!node->name && prints(compiled, block)))
        return block;

    PbFlow *inner = g_ptr_array_steal_index(block->children, 0);
    flow_free(block);
    return inner;
}

static PbFlow *compile_stream(PbCompiled *compiled, PbFlowKind kind, const PbNode *node,
                              PbContext context)
{
    const int index = node->path ? (int)compiled->files->len : PB_NO_FILE;
    const PbValueUse use = find_use(node, node->path, &context);

    if (node->path) {
        const PbFileMode writing = node->append ? PB_FILE_APPEND : PB_FILE_TRUNCATE;
        const PbCompiledFile file = {node,
                                     context,
                                     make_absolute(compiled, &context, node->path),
                                     kind == PB_FLOW_INPUT ? PB_FILE_READ : writing,
                                     keep_relative(compiled, &context, node->path),
                                     use};

        g_array_append_val(compiled->files, file);
    }
    /* Text that nobody is shown is no more than a pipe's. */
    if (kind == PB_FLOW_INPUT)
        context.input = node->text && use == PB_USE_OPEN ? PB_INPUT_PIPE : node->input;

    PbFlow *flow = compile_children(compiled, kind, node, context);
    flow->file = index;
    flow->use = use;
    flow->may_ask |= may_ask(use, !node->path);
    if (node->path)
        g_array_index(compiled->files, PbCompiledFile, index).flow = flow;
    return flow;
}

static PbFlow *compile_keep(PbCompiled *compiled, const PbNode *node, PbContext context)
{
    const guint count = node->words ? g_strv_length((char **)node->words) : 0;

    compiled->keep = node;
    compiled->kept_paths = keep(compiled, g_new0(const char *, count + 1));
    for (guint i = 0; i < count; i++)
        compiled->kept_paths[i] = make_absolute(compiled, &context, node->words[i]);
    return compile_children(compiled, PB_FLOW_KEEP, node, context);
}

static PbFlow *compile_setting(PbCompiled *compiled, PbSetting setting, const PbNode *node,
                               PbContext context)
{
    switch (setting) {
    case PB_SETTING_USER:
        context.user = node->name;
        break;
    case PB_SETTING_DIRECTORY:
        enter_directory(compiled, &context, node);
        break;
    case PB_SETTING_SANDBOX:
        context.workspace = make_absolute(compiled, &context, node->path);
        context.network = node->network;
        context.directory = PB_SANDBOX_WORKSPACE;
        context.directory_use = PB_USE_NONE;
        break;
    case PB_SETTING_ENVIRONMENT:
        context.environment = set_variable(compiled, context.environment, node);
        context.environment_use = MAX(context.environment_use, node->use);
        break;
    case PB_SETTING_BACKGROUND:
        context.background = TRUE;
        break;
    case PB_SETTING_UMASK:
        context.umask = (guint)node->mode;
        break;
    case PB_SETTING_INPUT: /* these two are set by their flows */
    case PB_SETTING_LIMITS:
    case PB_SETTING_COUNT:
        break;
    }
    return compile_node(compiled, g_ptr_array_index(node->children, 0), context);
}

/* An op is a step, a flow or a setting. */
static PbFlow *compile_node(PbCompiled *compiled, const PbNode *node, PbContext context)
{
    const gboolean has_values = node->operand || node->place || pb_node_get_set_name(node, 0);

    compiled->computes |= has_values || node->op == PB_OP_PRINT;
    compiled->has_secret |= has_values || node->secrecy || (node->text && node->op != PB_OP_SETENV);
    switch (node->op) {
    case PB_OP_RUN:
    case PB_OP_SYSTEM:
        return compile_step(compiled, PB_WORK_COMMAND, node, context);
    case PB_OP_WRITE_FILE:
        return compile_step(compiled, PB_WORK_WRITE_FILE, node, context);
    case PB_OP_EDIT_FILE:
        return compile_step(compiled, PB_WORK_EDIT_FILE, node, context);
    case PB_OP_WORKSPACE:
        return compile_step(compiled, PB_WORK_WORKSPACE, node, context);
    case PB_OP_GLOB:
        return compile_step(compiled, PB_WORK_GLOB, node, context);
    case PB_OP_READ:
        return compile_step(compiled, PB_WORK_READ, node, make_plain_context(context.loops));
    case PB_OP_PRINT:
        return compile_step(compiled, PB_WORK_PRINT, node, make_plain_context(context.loops));
    case PB_OP_UNDO:
        return compile_step(compiled, PB_WORK_UNDO, node, context);
    case PB_OP_KEEP:
        return compile_keep(compiled, node, context);
    case PB_OP_LET:
        return compile_children(compiled, PB_FLOW_LET, node, context);
    case PB_OP_CAPTURE:
        return compile_children(compiled, PB_FLOW_CAPTURE, node, context);
    case PB_OP_TEST:
        return compile_children(compiled, PB_FLOW_TEST, node, context);
    case PB_OP_STATUS:
        return compile_children(compiled, PB_FLOW_STATUS, node, context);
    case PB_OP_IF:
        return compile_children(compiled, PB_FLOW_IF, node, context);
    case PB_OP_FOR:
        return compile_children(compiled, PB_FLOW_FOR, node, context);
    case PB_OP_WHILE:
        return compile_children(compiled, PB_FLOW_WHILE, node, context);
    case PB_OP_SEQ:
        return compile_children(compiled, PB_FLOW_SEQ, node, context);
    case PB_OP_ALT:
        return compile_children(compiled, PB_FLOW_ALT, node, context);
    case PB_OP_EACH:
        return compile_children(compiled, PB_FLOW_EACH, node, context);
    case PB_OP_PIPE:
        return node->children->len == 1 ? compile_block(compiled, node, context)
                                        : compile_children(compiled, PB_FLOW_PIPE, node, context);
    case PB_OP_FINALLY:
        return compile_children(compiled, PB_FLOW_FINALLY, node, context);
    case PB_OP_WITH_ACCEPTED_EXIT_CODES:
    case PB_OP_NOT:
        return compile_children(compiled, PB_FLOW_ACCEPT, node, context);
    case PB_OP_REDIRECT:
        return compile_stream(compiled, PB_FLOW_REDIRECT, node, context);
    case PB_OP_WITH_STDIN_FROM:
        return compile_stream(compiled, PB_FLOW_INPUT, node, context);
    case PB_OP_LIMITS:
        return compile_children(compiled, PB_FLOW_LIMITS, node,
                                within_limits(context, &node->limits));
    case PB_OP_EXIT:
        return compile_children(compiled, PB_FLOW_EXIT, node, context);
    case PB_OP_BLOCK:
        return compile_block(compiled, node, context);
    case PB_OP_UMASK:
        return compile_setting(compiled, PB_SETTING_UMASK, node, context);
    case PB_OP_SETENV:
        return compile_setting(compiled, PB_SETTING_ENVIRONMENT, node, context);
    case PB_OP_CHDIR:
        return compile_setting(compiled, PB_SETTING_DIRECTORY, node, context);
    case PB_OP_RUN_AS:
        return compile_setting(compiled, PB_SETTING_USER, node, context);
    case PB_OP_ALLOW_BACKGROUND:
        return compile_setting(compiled, PB_SETTING_BACKGROUND, node, context);
    case PB_OP_SANDBOX:
        return compile_setting(compiled, PB_SETTING_SANDBOX, node, context);
    }
    g_assert_not_reached();
}

PbCompiled *pb_compile(const PbNode *root)
{
    PbCompiled *compiled = g_new0(PbCompiled, 1);

    compiled->steps = g_array_new(FALSE, FALSE, sizeof(PbCompiledStep));
    compiled->files = g_array_new(FALSE, FALSE, sizeof(PbCompiledFile));
    compiled->directories = g_array_new(FALSE, FALSE, sizeof(PbCompiledDirectory));
    compiled->memory = g_ptr_array_new_with_free_func(g_free);
    compiled->flow = compile_node(compiled, root, make_plain_context(0));
    return compiled;
}

void pb_compiled_free(PbCompiled *compiled)
{
    flow_free(compiled->flow);
    g_array_unref(compiled->steps);
    g_array_unref(compiled->files);
    g_array_unref(compiled->directories);
    g_ptr_array_unref(compiled->memory);
    g_free(compiled);
}
