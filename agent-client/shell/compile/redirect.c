#include "agent-client/shell/compile/redirect.h"

#include "agent-client/shell/compile/ascent.h"
#include "agent-client/shell/compile/substitution.h"
#include "agent-client/shell/expand/fields.h"
#include "agent-client/shell/model/changes.h"
#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/model/footprint.h"
#include "agent-client/shell/model/nodes.h"
#include "base/lookup.h"
#include "plan/language/bounds.h"
#include "plan/language/compile.h"
#include "plan/language/tree.h"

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

JsonObject *pb_redirects_discard_output(const PbScope *scope, JsonObject *node)
{
    return pb_emit_child(scope, emit_output(scope, STDOUT_FILENO, "dev-null"), "do", node);
}

static JsonObject *emit_duplicate(const PbScope *scope, int fd, int source)
{
    if (fd == source)
        return NULL;
    return emit_output(scope, source == STDOUT_FILENO ? STDERR_FILENO : STDOUT_FILENO,
                       name_stream(source));
}

static JsonObject *emit_input(const PbScope *scope, const char *member, const PbTerm *value)
{
    JsonObject *node = pb_emit(scope, "with-stdin-from");

    pb_emit_term(scope, node, member, value);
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

/* sh neither splits nor globs it. */
static const PbTerm *expand_target(PbExpansion *expansion, const PbRedirect *redirect)
{
    const PbScope *scope = expansion->scope;
    GPtrArray *fields = pb_arena_array(scope->compiler->arena);

    if (scope->posix)
        g_ptr_array_add(fields, (gpointer)pb_expand_text(expansion, redirect->word));
    else
        pb_expand_word(expansion, redirect->word, fields);
    if (fields->len != 1 || g_strcmp0(pb_term_get_text(fields->pdata[0]), "") == 0)
        pb_compiler_fail(scope, redirect->offset,
                         _("a redirection needs exactly one name: put it in double quotes"));
    return scope->compiler->error ? pb_term_text(scope, "/") : fields->pdata[0];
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
                             const PbTerm *path)
{
    const gboolean reads = redirect->kind == PB_REDIRECT_READ;
    JsonObject *node =
        reads ? emit_input(scope, "path", path) : emit_output(scope, redirect->fd, "file");

    pb_emit_term(scope, node, "path", path);
    if (*pb_term_get_prefix(path) != '/')
        pb_mark_need(scope, node, state, PB_NEED_DIRECTORY);
    if (reads)
        return node;
    pb_mark_need(scope, node, state, PB_NEED_UMASK);
    if (pb_term_get_text(path))
        pb_footprint_add_write(scope, state, pb_term_get_text(path));
    else
        pb_changes_add(scope, PB_CHANGE_UNKNOWN, NULL, NULL);
    json_object_set_string_member(pb_lookup_object(node, "target"), "path", "");
    if (redirect->kind == PB_REDIRECT_APPEND)
        json_object_set_string_member(pb_lookup_object(node, "target"), "mode", "append");
    return node;
}

/* `command < <(producer)` is a pipe, in which the command keeps its shell. */
static JsonObject *compile_producer(PbExpansion *expansion, const PbWordPart *part)
{
    const PbScope *scope = expansion->scope;
    JsonObject *pipe = pb_emit(scope, "pipe");
    JsonArray *stages = json_array_new();

    pb_mark_node(scope, pipe);
    json_object_set_boolean_member(pipe, "pipefail", FALSE);
    json_object_set_array_member(pipe, "stages", stages);
    json_array_add_object_element(stages, json_object_ref(pb_emit_something(
                                              scope, pb_substitution_compile(expansion, part))));
    return pipe;
}

static JsonObject *compile_file(PbExpansion *expansion, const PbRedirect *redirect)
{
    const PbScope *scope = expansion->scope;
    const PbState *state = &expansion->state;
    const gboolean reads = redirect->kind == PB_REDIRECT_READ;
    const PbWordPart *only =
        redirect->word->parts->len == 1 ? redirect->word->parts->pdata[0] : NULL;

    if (reads && only && only->refusal == PB_REFUSAL_PROCESS_SUBSTITUTION && only->prefix == '<')
        return compile_producer(expansion, only);

    const PbTerm *target = expand_target(expansion, redirect);
    const char *name = pb_term_get_text(target);
    const PbTerm *real = pb_ascent_resolve(expansion, redirect->word, target);

    if (real)
        return emit_file(scope, state, redirect, real);
    if (!name)
        return emit_file(scope, state, redirect,
                         pb_emit_snapshot(scope, &expansion->prelude, "file", target));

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
        return reads ? emit_input(scope, "text", pb_term_text(scope, ""))
                     : emit_output(scope, redirect->fd, "dev-null");
    if (scope->compiler->options->sandboxed && !g_str_has_prefix(whole, PB_SANDBOX_WORKSPACE "/"))
        pb_compiler_refuse(scope, redirect->offset, PB_REFUSAL_REDIRECTION_IN_SANDBOX, NULL);
    return emit_file(scope, state, redirect,
                     pb_term_text(scope, avoid_links(scope, state, redirect->offset, path)));
}

/* >&FILE is &>FILE. */
static JsonObject *compile_duplicate(PbExpansion *expansion, const PbRedirect *redirect)
{
    const PbScope *scope = expansion->scope;
    const char *literal = pb_word_get_literal(scope->compiler->arena, redirect->word, FALSE);
    const PbRedirect both = {PB_REDIRECT_WRITE, redirect->offset, PB_BOTH_STREAMS, redirect->word};

    if (literal && strchr(literal, '/') && !scope->posix &&
        scope->script->text[redirect->offset] == '>')
        return compile_file(expansion, &both);

    const char *source = pb_term_get_text(expand_target(expansion, redirect));

    /* What is written to a closed descriptor is lost, and so is the complaint about that. */
    if (g_strcmp0(source, "-") == 0 && redirect->fd == STDERR_FILENO)
        return emit_output(scope, redirect->fd, "dev-null");
    if (g_strcmp0(source, "1") != 0 && g_strcmp0(source, "2") != 0)
        return refuse_descriptor(scope, redirect);
    return emit_duplicate(scope, redirect->fd, *source - '0');
}

static JsonObject *compile_text(PbExpansion *expansion, const PbRedirect *redirect)
{
    const PbScope *scope = expansion->scope;
    const PbTerm *text =
        PB_TERM(scope, "join", pb_expand_text(expansion, redirect->word),
                pb_term_text(scope, redirect->kind == PB_REDIRECT_STRING ? "\n" : ""));

    if (redirect->word->assigns && strchr(scope->script->text + redirect->offset, '~'))
        pb_compiler_refuse(scope, redirect->offset, PB_REFUSAL_ASSIGNMENT_AS_STRING, NULL);
    return emit_input(scope, "text", text);
}

static JsonObject *compile_redirect(PbExpansion *expansion, const PbRedirect *redirect)
{
    const PbScope *scope = expansion->scope;
    const gboolean is_input = redirect->fd == STDIN_FILENO;

    if (redirect->fd > STDERR_FILENO)
        return refuse_descriptor(scope, redirect);
    switch (redirect->kind) {
    case PB_REDIRECT_READ:
        return is_input ? compile_file(expansion, redirect) : refuse_descriptor(scope, redirect);
    case PB_REDIRECT_WRITE:
    case PB_REDIRECT_APPEND:
        return is_input ? refuse_descriptor(scope, redirect) : compile_file(expansion, redirect);
    case PB_REDIRECT_DUPLICATE:
        return is_input ? refuse_descriptor(scope, redirect)
                        : compile_duplicate(expansion, redirect);
    case PB_REDIRECT_DOCUMENT:
    case PB_REDIRECT_STRING:
        return is_input ? compile_text(expansion, redirect) : refuse_descriptor(scope, redirect);
    case PB_REDIRECT_UNSUPPORTED:
        break;
    }
    return refuse_descriptor(scope, redirect);
}

GPtrArray *pb_redirects_compile(PbExpansion *expansion, const PbCommand *command)
{
    const PbScope *scope = expansion->scope;
    GPtrArray *nodes = pb_arena_array(scope->compiler->arena);

    if (command->redirects->len > PB_MAX_NODE_DEPTH)
        pb_compiler_fail(scope, command->start, _("this command has too many redirections"));
    for (guint i = 0; i < command->redirects->len && !scope->compiler->error; i++) {
        JsonObject *node = compile_redirect(expansion, command->redirects->pdata[i]);

        if (node)
            g_ptr_array_add(nodes, node);
    }
    return nodes;
}

gboolean pb_redirects_may_fail(const GPtrArray *redirects)
{
    for (guint i = 0; i < redirects->len; i++) {
        if (pb_emitted_opens_file(redirects->pdata[i]))
            return TRUE;
    }
    return FALSE;
}

/* Whether something in `node` leaves for a place outside it. `labels` are those of its blocks. */
static gboolean leaves(const PbScope *scope, JsonObject *node, GPtrArray *labels)
{
    g_autoptr(GPtrArray) children = pb_tree_children(node);
    const PbMark *mark = pb_mark_get(scope->compiler, node);
    gpointer label = mark && mark->cells ? mark->cells->pdata[0] : NULL;
    gboolean found = pb_lookup_is(node, "op", "exit") && !g_ptr_array_find(labels, label, NULL);

    if (!pb_emitted_may_exit(node))
        return FALSE;
    if (label && !found)
        g_ptr_array_add(labels, label);
    for (guint i = 0; !found && i < children->len; i++)
        found = leaves(scope, children->pdata[i], labels);
    return found;
}

/* An exit stops at a pipe, so a value says whether the stage came to its end. */
static JsonObject *add_consumer(const PbScope *scope, JsonObject *pipe, JsonObject *node)
{
    g_autoptr(GPtrArray) labels = g_ptr_array_new();
    g_autoptr(GPtrArray) exits = g_ptr_array_new();
    JsonArray *stages = json_object_get_array_member(pipe, "stages");

    g_ptr_array_add(labels, NULL);
    if (leaves(scope, node, labels))
        pb_compiler_refuse(scope, pb_mark_get(scope->compiler, pipe)->scope.offset,
                           PB_REFUSAL_PROCESS_SUBSTITUTION, NULL);
    if (!leaves(scope, node, exits)) {
        json_array_add_object_element(stages, json_object_ref(node));
        return pipe;
    }

    PbCell *cell = pb_cell_new(scope, "ended");
    PbCellStore *before = pb_cell_store_new(scope, cell, pb_term_number(scope, 0));
    PbCellStore *after = pb_cell_store_new(scope, cell, pb_term_number(scope, 1));
    PbCellStore *either = pb_cell_store_new(scope, cell, NULL);
    JsonObject *start = pb_emit_store(scope, before);

    either->inputs = pb_arena_array(scope->compiler->arena);
    g_ptr_array_add(either->inputs, before);
    g_ptr_array_add(either->inputs, after);
    pb_mark_node(scope, start)->moment = pb_mark_get(scope->compiler, pipe)->moment;
    json_array_add_object_element(
        stages, json_object_ref(pb_emit_followed_by(scope, node, pb_emit_store(scope, after))));

    const PbTerm *status = pb_emit_last_status(scope, &pipe);

    return pb_emit_then(
        scope, pb_emit_then(scope, start, pipe),
        pb_emit_if(scope, pb_emit_test(scope, pb_term_value(scope, either, PB_TERM_NUMBER_TRAITS)),
                   pb_emit_status_of(scope, status), pb_emit_exit(scope, status)));
}

JsonObject *pb_redirects_apply(const PbScope *scope, const GPtrArray *redirects, JsonObject *node)
{
    if (!node && !pb_redirects_may_fail(redirects) &&
        !(redirects->len > 0 && json_object_has_member(redirects->pdata[0], "stages")))
        return NULL;
    if (pb_redirects_may_fail(redirects) && (!node || !pb_emitted_has_step(scope->compiler, node)))
        node = pb_emit_then(scope, pb_emit_print(scope, pb_term_text(scope, "")), node);
    for (guint i = redirects->len; i-- > 0;) {
        JsonObject *redirect = redirects->pdata[i];

        node = json_object_has_member(redirect, "stages")
                   ? add_consumer(scope, redirect, pb_emit_something(scope, node))
                   : pb_emit_child(scope, redirect, "do", node);
    }
    return node;
}
