#include "agent-client/request/input.h"

#include "agent-client/request/directory.h"
#include "agent-client/request/document.h"
#include "agent-client/shell/compile/compile.h"
#include "base/error.h"
#include "base/lookup.h"
#include "base/text.h"
#include "plan/language/bounds.h"
#include "plan/language/environment.h"
#include "plan/language/node.h"
#include "plan/language/tree.h"

#include <glib/gi18n.h>
#include <unistd.h>

enum {
    TERMINAL_SECONDS = 8 * 3600, /* a person's shell should last a working day */
};

void pb_input_clear(PbInput *input)
{
    g_free(input->json);
    g_strfreev(input->argv);
    g_free(input->script);
    g_free(input->user);
    g_free(input->cwd);
    g_free(input->reason);
    g_free(input->label);
    g_free(input->id);
    g_free(input->fallback_id);
    g_free(input->terminal);
    g_free(input->sandbox);
    g_free(input->memory);
    g_strfreev(input->keep);
    g_free(input->after_undo);
    *input = (PbInput){0};
}

void pb_draft_free(PbDraft *prepared)
{
    g_free(prepared->request);
    g_strfreev(prepared->notes);
    g_free(prepared);
}

/* JSON cannot carry other bytes, and a replacement character would name another file. */
static gboolean check_utf8(const char *text, GError **error)
{
    g_autofree char *excerpt = NULL;

    if (!text || g_utf8_validate(text, -1, NULL))
        return TRUE;
    excerpt = pb_text_excerpt(text);
    return pb_fail(error, PB_ERROR_INVALID_REQUEST,
                   _("%s is not UTF-8, and a plan holds only UTF-8 text"), excerpt);
}

static gboolean check_input(const PbInput *input, GError **error)
{
    const char *const texts[] = {input->user, input->cwd,     input->reason, input->label,
                                 input->id,   input->sandbox, input->memory, input->terminal};

    if (!input->json && !input->script && !(input->argv && input->argv[0]))
        return pb_fail(error, PB_ERROR_INVALID_REQUEST, _("there is nothing to run"));
    for (gsize i = 0; i < G_N_ELEMENTS(texts); i++) {
        if (!check_utf8(texts[i], error))
            return FALSE;
    }
    for (gsize i = 0; input->argv && input->argv[i]; i++) {
        if (!check_utf8(input->argv[i], error))
            return FALSE;
    }
    for (gsize i = 0; input->keep && input->keep[i]; i++) {
        if (!check_utf8(input->keep[i], error))
            return FALSE;
    }
    if (input->after_undo && !input->atomic && !input->confirm)
        return pb_fail(error, PB_ERROR_INVALID_REQUEST, "%s",
                       input->audience == PB_AUDIENCE_TOOL
                           ? "after_undo needs atomic or confirm"
                           : _("--after-undo needs --atomic or --confirm"));
    if (input->sandbox && (input->keep || input->atomic || input->confirm))
        return pb_fail(error, PB_ERROR_INVALID_REQUEST,
                       _("the broker keeps no copies in a sandbox, so it cannot put any back"));
    if ((input->cwd && !*input->cwd) || (input->sandbox && !*input->sandbox))
        return pb_fail(error, PB_ERROR_INVALID_REQUEST, _("the name of a directory is empty"));
    if (input->network && !input->sandbox)
        return pb_fail(error, PB_ERROR_INVALID_REQUEST, "%s",
                       input->audience == PB_AUDIENCE_TOOL
                           ? "network needs sandbox; other steps have the network anyway"
                           : _("--network needs --sandbox; other steps have the network anyway"));
    return TRUE;
}

static char *find_program(const char *name, const char *search_path, const char *cwd)
{
    g_auto(GStrv) directories = g_strsplit(search_path, ":", -1);

    for (gsize i = 0; directories[i]; i++) {
        g_autofree char *directory = g_canonicalize_filename(directories[i], cwd);
        g_autofree char *path = g_build_filename(directory, name, NULL);

        if (access(path, X_OK) == 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR))
            return g_steal_pointer(&path);
    }
    return NULL;
}

/* The caller's own program is the one that the caller's shell would start. One that only the
 * caller's PATH leads to may need that PATH itself, to find its interpreter. */
static JsonObject *plan_command(const PbInput *input, const char *cwd)
{
    const char *name = input->argv[0];
    const char *search_path = g_getenv("PATH");
    const gboolean own = !input->user && !input->sandbox && search_path && !strchr(name, '/') &&
                         g_utf8_validate(search_path, -1, NULL);
    g_autofree char *found = own ? find_program(name, search_path, cwd) : NULL;
    g_autofree char *usual = found ? find_program(name, PB_DEFAULT_PATH, cwd) : NULL;
    g_auto(GStrv) argv = g_strdupv(input->argv);
    JsonObject *plan;

    if (found) {
        g_free(argv[0]);
        argv[0] = g_strdup(found);
    }
    plan = pb_tree_new_run((const char *const *)argv);
    if (g_strcmp0(found, usual) != 0) {
        json_object_set_string_member(pb_tree_wrap(&plan, "setenv"), "key", "PATH");
        json_object_set_string_member(plan, "value", search_path);
    }
    return plan;
}

static JsonObject *plan_script(const PbInput *input, const char *script, JsonObject *request,
                               const char *cwd, const char *workspace, GError **error)
{
    g_auto(GStrv) environment = g_get_environ();
    const PbShellOptions options = {
        .cwd = input->sandbox ? "/workspace" : cwd,
        .umask = pb_directory_get_umask(),
        .environment = (const char *const *)environment,
        .user = input->user,
        .allow_opaque = input->allow_opaque,
        .terminal = input->terminal != NULL,
        .reads_profiles = input->reads_profiles,
        .sandboxed = input->sandbox != NULL,
        .audience = input->audience,
        .workspace = workspace,
    };
    g_autoptr(JsonObject) compiled = pb_shell_compile(script, &options, error);

    if (!compiled)
        return NULL;
    if (json_object_has_member(compiled, "ask"))
        json_object_set_boolean_member(request, "ask", FALSE);
    return json_object_ref(pb_lookup_object(compiled, "plan"));
}

static void wrap_in_limits(JsonObject **plan, const PbInput *input)
{
    pb_tree_wrap(plan, "limits");
    if (input->memory)
        json_object_set_string_member(*plan, "memory", input->memory);
    if (input->cpu_percent)
        json_object_set_int_member(*plan, "cpu_percent", input->cpu_percent);
    if (input->tasks)
        json_object_set_int_member(*plan, "tasks", input->tasks);
}

static void wrap_in_options(JsonObject **plan, const PbInput *input, const char *workspace)
{
    if (workspace) {
        json_object_set_string_member(pb_tree_wrap(plan, "sandbox"), "workspace", workspace);
        json_object_set_boolean_member(*plan, "network", input->network);
    }
    if (input->terminal && *input->terminal && pb_environment_is_builtin("TERM", input->terminal)) {
        json_object_set_string_member(pb_tree_wrap(plan, "setenv"), "key", "TERM");
        json_object_set_string_member(*plan, "value", input->terminal);
    }
    if (input->forward_stdin && !input->terminal)
        json_object_set_boolean_member(pb_tree_wrap(plan, "with-stdin-from"), "requester", TRUE);
    if (input->user)
        pb_tree_wrap_in_identity(plan, input->user);
    if (input->memory || input->cpu_percent || input->tasks)
        wrap_in_limits(plan, input);
    if (input->allow_background)
        pb_tree_wrap(plan, "allow-background");
}

static void set_members(JsonObject *request, const PbInput *input)
{
    if (input->reason)
        json_object_set_string_member(request, "reason", input->reason);
    if (input->label)
        json_object_set_string_member(request, "label", input->label);
    if (input->id)
        json_object_set_string_member(request, "id", input->id);
    if (input->fallback_id && !json_object_has_member(request, "id"))
        json_object_set_string_member(request, "id", input->fallback_id);
    if (input->timeout)
        json_object_set_int_member(request, "timeout", input->timeout);
    if (input->no_ask)
        json_object_set_boolean_member(request, "ask", FALSE);
    if (input->terminal)
        json_object_set_boolean_member(request, "terminal", TRUE);
    if (input->terminal && !json_object_has_member(request, "timeout"))
        json_object_set_int_member(request, "timeout", TERMINAL_SECONDS);
    if (input->parent)
        json_object_set_string_member(request, "parent", input->parent);
}

char *pb_input_name_terminal(void)
{
    return g_strdup(g_getenv("TERM") ? g_getenv("TERM") : "");
}

/* A script that compiled without a directory that a plan can name does not need one. */
static void set_place(JsonObject *request, const char *cwd)
{
    g_autofree char *mask = g_strdup_printf("%03o", pb_directory_get_umask());
    g_autofree char *real =
        cwd && g_utf8_validate(cwd, -1, NULL) ? pb_directory_avoid_links(cwd) : NULL;

    if (real)
        json_object_set_string_member(request, "cwd", real);
    if (pb_directory_get_umask() != PB_USUAL_UMASK && !json_object_has_member(request, "umask"))
        json_object_set_string_member(request, "umask", mask);
}

gboolean pb_input_plan_reads_stdin(JsonObject *node)
{
    g_autoptr(GPtrArray) children = pb_tree_children(node);
    gboolean reads = json_object_has_member(node, "requester");

    for (guint i = 0; !reads && i < children->len; i++)
        reads = pb_input_plan_reads_stdin(children->pdata[i]);
    return reads;
}

static JsonObject *make_plan(const PbInput *input, JsonObject *request, const char *cwd,
                             const char *workspace, GError **error)
{
    if (input->json)
        return json_object_ref(pb_lookup_object(request, "plan"));
    return input->script ? plan_script(input, input->script, request, cwd, workspace, error)
                         : plan_command(input, cwd);
}

static gboolean wrap_in_keep(JsonObject **plan, const PbInput *input, JsonObject *request,
                             const char *cwd, GError **error)
{
    JsonObject *after =
        input->after_undo ? plan_script(input, input->after_undo, request, cwd, NULL, error) : NULL;

    if (input->after_undo && !after) {
        g_prefix_error(error,
                       "%s: ", input->audience == PB_AUDIENCE_TOOL ? "after_undo" : "--after-undo");
        return FALSE;
    }
    pb_tree_wrap(plan, "keep");
    if (input->keep)
        json_object_set_array_member(*plan, "paths", json_array_new());
    for (gsize i = 0; input->keep && input->keep[i]; i++)
        json_array_add_string_element(json_object_get_array_member(*plan, "paths"), input->keep[i]);
    if (input->atomic)
        json_object_set_boolean_member(*plan, "atomic", TRUE);
    if (input->confirm)
        json_object_set_int_member(*plan, "confirm", input->confirm);
    if (after)
        json_object_set_object_member(*plan, "after_undo", after);
    return TRUE;
}

static PbDraft *finish_request(const PbInput *input, JsonObject *request, const char *cwd,
                               const char *workspace, GError **error)
{
    JsonObject *plan = make_plan(input, request, cwd, workspace, error);
    PbDraft *prepared;

    if (!plan)
        return NULL;
    if ((input->keep || input->atomic || input->confirm) &&
        !wrap_in_keep(&plan, input, request, cwd, error)) {
        json_object_unref(plan);
        return NULL;
    }
    wrap_in_options(&plan, input, workspace);
    json_object_set_object_member(request, "plan", plan);
    set_place(request, cwd);
    set_members(request, input);

    prepared = g_new0(PbDraft, 1);
    prepared->request = pb_json_object_to_text(request);
    prepared->notes = g_new0(char *, 1);
    prepared->reads_stdin = input->terminal || pb_input_plan_reads_stdin(plan);
    return prepared;
}

PbDraft *pb_input_to_draft(const PbInput *input, GError **error)
{
    g_autoptr(JsonObject) request = NULL;
    g_autofree char *workspace = NULL;
    g_autofree char *cwd = NULL;

    if (!check_input(input, error))
        return NULL;
    request = input->json ? pb_document_read(input->json, error) : json_object_new();
    if (!request)
        return NULL;
    if (input->script && !input->cwd)
        cwd = getcwd(NULL, 0);
    else if (!(cwd = pb_directory_make_absolute(input->cwd ? input->cwd
                                                           : pb_lookup_string(request, "cwd"),
                                                input->audience, error)))
        return NULL;
    workspace =
        input->sandbox ? pb_directory_make_absolute(input->sandbox, input->audience, error) : NULL;
    if (input->sandbox && !workspace)
        return NULL;
    return finish_request(input, request, cwd, workspace, error);
}
