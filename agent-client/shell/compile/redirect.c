#include "agent-client/shell/compile/redirect.h"

#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/expand/fields.h"
#include "agent-client/shell/model/changes.h"
#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/model/footprint.h"
#include "base/lookup.h"
#include "plan/language/bounds.h"
#include "plan/language/compile.h"

#include <glib/gi18n.h>
#include <string.h>
#include <unistd.h>

static const char *name_stream(int fd)
{
    return fd == PB_BOTH_STREAMS ? "both" : fd == STDOUT_FILENO ? "stdout" : "stderr";
}

static JsonObject *emit_output(const PbScope *scope, int fd, const char *to)
{
    JsonObject *node = pb_emit(scope, "redirect");
    JsonObject *target = json_object_new();

    json_object_set_string_member(target, "to", to);
    json_object_set_string_member(node, "stream", name_stream(fd));
    json_object_set_object_member(node, "target", target);
    return node;
}

static JsonObject *send_output(const PbScope *scope, const char *to, JsonObject *node)
{
    JsonObject *redirect = emit_output(scope, STDOUT_FILENO, to);

    json_object_set_object_member(redirect, "do", json_object_ref(node));
    return redirect;
}

JsonObject *pb_redirects_discard_output(const PbScope *scope, JsonObject *node)
{
    return send_output(scope, "dev-null", node);
}

JsonObject *pb_redirects_send_to_errors(const PbScope *scope, JsonObject *node)
{
    return send_output(scope, "stderr", node);
}

static JsonObject *emit_duplicate(const PbScope *scope, int fd, int source)
{
    if (fd == source)
        return NULL;
    return emit_output(scope, source == STDOUT_FILENO ? STDERR_FILENO : STDOUT_FILENO,
                       name_stream(source));
}

static JsonObject *emit_input(const PbScope *scope, const char *member, const char *value)
{
    JsonObject *node = pb_emit(scope, "with-stdin-from");

    json_object_set_string_member(node, member, value);
    return node;
}

static JsonObject *refuse_descriptor(const PbScope *scope, const PbRedirect *redirect)
{
    pb_compiler_refuse(scope, redirect->offset, PB_REFUSAL_DESCRIPTORS, NULL);
    return NULL;
}

/* The descriptor that `path` stands for, G_MAXINT for one beyond the three, or -1. */
static int find_descriptor(const char *path)
{
    static const char *const names[] = {"/dev/stdin", "/dev/stdout", "/dev/stderr"};
    static const char *const trees[] = {"/dev/fd/",           "/proc/self/fd/", "/proc/self/",
                                        "/proc/thread-self/", "/dev/tcp/",      "/dev/udp/"};

    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        if (g_str_equal(path, names[i]))
            return (int)i;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(trees); i++) {
        const char *rest = g_str_has_prefix(path, trees[i]) ? path + strlen(trees[i]) : NULL;

        if (rest)
            return *rest >= '0' && *rest <= '2' && !rest[1] ? *rest - '0' : G_MAXINT;
    }
    return -1;
}

static const char *expand_target(const PbScope *scope, const PbState *state,
                                 const PbRedirect *redirect)
{
    GPtrArray *fields = pb_arena_array(scope->compiler->arena);
    const char *text = pb_expand_text(scope, state, redirect->word);

    pb_expand_word(scope, state, redirect->word, fields);
    if (fields->len != 1 || !*(char *)fields->pdata[0])
        pb_compiler_fail(scope, redirect->offset,
                         _("a redirection needs exactly one name: put it in double quotes"));
    else if (scope->posix && !g_str_equal(text, fields->pdata[0]))
        pb_compiler_refuse(scope, redirect->offset, PB_REFUSAL_REDIRECTION_IN_SH, NULL);
    return scope->compiler->error ? "/" : fields->pdata[0];
}

static const char *spell(const PbScope *scope, const PbState *state, gsize offset, const char *name)
{
    const char *path = pb_cwd_spell(scope, state, offset, name);

    if (!path)
        pb_compiler_refuse(scope, offset, PB_REFUSAL_HIDDEN_PARENT, NULL);
    return path && pb_compiler_check_text(scope, offset, path) ? path : "/";
}

/* The broker follows no link for a sandbox, and none of the requester's for another user. So the
 * plan shows the real directory. A link in place of the file itself may have been planted. */
static const char *avoid_links(const PbScope *scope, const PbState *state, gsize offset,
                               const char *path)
{
    const gboolean sandboxed = scope->compiler->options->sandboxed;
    const char *whole = pb_cwd_join(scope, state, path);
    g_autofree char *parent = whole ? g_path_get_dirname(whole) : NULL;
    g_autofree char *last = g_path_get_basename(path);
    PbTrace trace;

    if (!whole || !(sandboxed || pb_compiler_escalates(scope)))
        return path;
    trace = pb_changes_trace(scope, whole);
    if (!(sandboxed ? trace.has_link : trace.has_own_link))
        return path;
    if (trace.doubt == PB_DOUBT_NONE &&
        g_str_equal(trace.real,
                    pb_cwd_flatten(scope, pb_changes_trace(scope, parent).real, last)) &&
        pb_compiler_check_text(scope, offset, trace.real))
        return trace.real;
    pb_compiler_refuse(scope, offset, PB_REFUSAL_REDIRECTION_BY_LINK, NULL);
    return path;
}

static JsonObject *emit_file(const PbScope *scope, const PbState *state, const PbRedirect *redirect,
                             const char *path)
{
    const gboolean reads = redirect->kind == PB_REDIRECT_READ;
    JsonObject *node =
        reads ? emit_input(scope, "path", path) : emit_output(scope, redirect->fd, "file");

    pb_mark_node(scope, node);
    if (*path != '/')
        pb_mark_need(scope, node, state, PB_NEED_DIRECTORY);
    if (reads)
        return node;
    pb_mark_need(scope, node, state, PB_NEED_UMASK);
    pb_footprint_add_write(scope, state, path);
    json_object_set_string_member(pb_lookup_object(node, "target"), "path", path);
    if (redirect->kind == PB_REDIRECT_APPEND)
        json_object_set_string_member(pb_lookup_object(node, "target"), "mode", "append");
    return node;
}

static JsonObject *compile_file(const PbScope *scope, const PbState *state,
                                const PbRedirect *redirect)
{
    const gboolean reads = redirect->kind == PB_REDIRECT_READ;
    const char *name = expand_target(scope, state, redirect);
    const char *path = spell(scope, state, redirect->offset, name);
    const char *whole =
        pb_cwd_flatten(scope, state->directory ? state->directory->trace.real : "/", path);
    const int source = find_descriptor(whole);

    if (g_str_has_suffix(name, "/") || g_str_has_suffix(name, "/.") || g_str_equal(name, "."))
        pb_compiler_fail(scope, redirect->offset, _("%s is a directory: name a file"),
                         pb_compiler_excerpt(scope, name));
    if (source > STDERR_FILENO || (source >= 0 && reads != (source == STDIN_FILENO)))
        return refuse_descriptor(scope, redirect);
    if (source >= 0)
        return emit_duplicate(scope, redirect->fd, source);
    if (g_str_equal(whole, "/dev/null"))
        return reads ? emit_input(scope, "text", "") : emit_output(scope, redirect->fd, "dev-null");
    if (scope->compiler->options->sandboxed && !g_str_has_prefix(whole, PB_SANDBOX_WORKSPACE "/"))
        pb_compiler_refuse(scope, redirect->offset, PB_REFUSAL_REDIRECTION_IN_SANDBOX, NULL);
    return emit_file(scope, state, redirect, avoid_links(scope, state, redirect->offset, path));
}

static JsonObject *compile_duplicate(const PbScope *scope, const PbState *state,
                                     const PbRedirect *redirect)
{
    const char *source = expand_target(scope, state, redirect);

    if (!g_str_equal(source, "1") && !g_str_equal(source, "2"))
        return refuse_descriptor(scope, redirect);
    return emit_duplicate(scope, redirect->fd, *source - '0');
}

static JsonObject *compile_text(const PbScope *scope, const PbState *state,
                                const PbRedirect *redirect)
{
    const char *text = pb_expand_text(scope, state, redirect->word);

    if (redirect->kind == PB_REDIRECT_STRING)
        text = pb_arena_printf(scope->compiler->arena, "%s\n", text);
    if (redirect->word->assigns && strchr(scope->script->text + redirect->offset, '~'))
        pb_compiler_refuse(scope, redirect->offset, PB_REFUSAL_ASSIGNMENT_AS_STRING, NULL);
    if (!g_utf8_validate(text, -1, NULL))
        pb_compiler_fail(scope, redirect->offset, _("this text is not UTF-8: read it from a file"));
    return emit_input(scope, "text", text);
}

static JsonObject *compile_redirect(const PbScope *scope, const PbState *state,
                                    const PbRedirect *redirect)
{
    const gboolean is_input = redirect->fd == STDIN_FILENO;

    if (redirect->fd > STDERR_FILENO)
        return refuse_descriptor(scope, redirect);
    switch (redirect->kind) {
    case PB_REDIRECT_READ:
        return is_input ? compile_file(scope, state, redirect) : refuse_descriptor(scope, redirect);
    case PB_REDIRECT_WRITE:
    case PB_REDIRECT_APPEND:
        return is_input ? refuse_descriptor(scope, redirect) : compile_file(scope, state, redirect);
    case PB_REDIRECT_DUPLICATE:
        return is_input ? refuse_descriptor(scope, redirect)
                        : compile_duplicate(scope, state, redirect);
    case PB_REDIRECT_DOCUMENT:
    case PB_REDIRECT_STRING:
        return is_input ? compile_text(scope, state, redirect) : refuse_descriptor(scope, redirect);
    case PB_REDIRECT_UNSUPPORTED:
        break;
    }
    return refuse_descriptor(scope, redirect);
}

GPtrArray *pb_redirects_compile(const PbScope *scope, const PbState *state,
                                const PbCommand *command)
{
    GPtrArray *nodes = pb_arena_array(scope->compiler->arena);

    if (command->redirects->len > PB_MAX_NODE_DEPTH)
        pb_compiler_fail(scope, command->start, _("this command has too many redirections"));
    for (guint i = 0; i < command->redirects->len && !scope->compiler->error; i++) {
        JsonObject *node = compile_redirect(scope, state, command->redirects->pdata[i]);

        if (node)
            g_ptr_array_add(nodes, node);
    }
    return nodes;
}

static gboolean writes_file(JsonObject *node)
{
    return pb_lookup_is(pb_lookup_object(node, "target"), "to", "file");
}

gboolean pb_redirects_may_fail(const GPtrArray *redirects)
{
    for (guint i = 0; i < redirects->len; i++) {
        if (writes_file(redirects->pdata[i]) || json_object_has_member(redirects->pdata[i], "path"))
            return TRUE;
    }
    return FALSE;
}

JsonObject *pb_redirects_apply(const PbScope *scope, const GPtrArray *redirects, JsonObject *node)
{
    if (!node && !pb_redirects_may_fail(redirects))
        return NULL;
    for (guint i = redirects->len; i-- > 0;) {
        json_object_set_object_member(redirects->pdata[i], "do",
                                      json_object_ref(pb_emit_step(scope, node)));
        node = redirects->pdata[i];
    }
    return node;
}
