#include "agent-client/shell/compile/flow.h"

#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/compile/opaque.h"
#include "agent-client/shell/compile/redirect.h"
#include "agent-client/shell/compile/simple.h"
#include "agent-client/shell/expand/fields.h"
#include "agent-client/shell/model/changes.h"
#include "agent-client/shell/model/state.h"
#include "plan/language/bounds.h"

#include <glib/gi18n.h>

enum {
    /* Commands that end the shell when they fail, and others, nest wherever they take turns. Only
     * the last few turns of a list do. Before them an exit keeps it flat. */
    MAX_TURNS = 3,
};

typedef struct {
    PbPiece piece;
    PbState before;
    const PbChange *changes; /* before it */
    guint first;             /* the first item of the list that it covers */
} Item;

static const PbDescent DESCENT = {pb_compile_call, pb_compile_shell};

static PbPiece compile_command(PbScope *scope, const PbCommand *command, PbState state,
                               PbMode mode);

static gboolean is_call_of(const PbScope *scope, const PbCommand *command, const char *name)
{
    return command->kind == PB_COMMAND_SIMPLE && command->words->len > 0 &&
           g_strcmp0(pb_word_get_literal(scope->compiler->arena, command->words->pdata[0], FALSE),
                     name) == 0;
}

/* In a trap, it would give the status from before the trap. */
static gboolean is_bare_exit(const PbScope *scope, const PbCommand *command)
{
    return !scope->in_trap && is_call_of(scope, command, "exit") && command->words->len == 1 &&
           command->redirects->len == 0;
}

static PbPiece leave_after_link(PbScope *scope, const PbCommand *link, PbState state)
{
    return pb_piece_leave(scope, pb_emit_exit(scope, link->after_or ? PB_PREVIOUS_STATUS : 0),
                          state);
}

static PbPiece compile_tested(PbScope *scope, const PbCommand *command, PbState state)
{
    const gboolean tested = scope->tested;
    const gboolean ignored = scope->errexit_ignored;
    PbPiece piece;

    scope->tested = scope->errexit_ignored = TRUE;
    piece = compile_command(scope, command, state, PB_MODE_STATUS);
    scope->tested = tested;
    scope->errexit_ignored = ignored;
    return piece;
}

static PbPiece link_pieces(const PbScope *scope, PbPiece left, PbPiece right, gboolean after_or)
{
    right.node = pb_emit_join(scope, after_or ? "alt" : "seq", left.node, right.node);
    if (after_or)
        right.succeeded = pb_state_merge(scope, left.succeeded, right.succeeded);
    else
        right.failed = pb_state_merge(scope, left.failed, right.failed);
    return right;
}

static PbPiece compile_last_link(PbScope *scope, PbPiece left, const PbCommand *last, PbMode mode)
{
    const PbState state = last->after_or ? left.failed : left.succeeded;
    PbPiece right;

    if (last->after_or && !scope->tested && is_bare_exit(scope, last)) {
        left.stops = TRUE;
        return pb_piece_settle(scope, last, left, mode);
    }
    right = is_bare_exit(scope, last) ? leave_after_link(scope, last, state)
                                      : compile_command(scope, last, state, mode);
    if (mode == PB_MODE_STATUS || last->after_or)
        return link_pieces(scope, left, right, last->after_or);
    /* A failure on the left of && never ends the shell, but one on the right may. */
    if (right.stops && left.node)
        right.node = pb_emit_join(scope, "alt", pb_emit_negation(scope, left.node), right.node);
    else
        right.node = pb_emit_join(scope, "seq", left.node, right.node);
    right.succeeded = pb_state_merge(scope, left.failed, right.succeeded);
    return right;
}

static PbPiece compile_and_or(PbScope *scope, const PbCommand *chain, PbState state, PbMode mode)
{
    PbPiece left = compile_tested(scope, chain->children->pdata[0], state);

    for (guint i = 1; i < chain->children->len && !scope->compiler->error; i++) {
        const PbCommand *link = chain->children->pdata[i];
        const PbState before = link->after_or ? left.failed : left.succeeded;

        if (!before.reached)
            continue;
        if (i + 1 == chain->children->len)
            return compile_last_link(scope, left, link, mode);
        left = link_pieces(scope, left,
                           is_bare_exit(scope, link) ? leave_after_link(scope, link, before)
                                                     : compile_tested(scope, link, before),
                           link->after_or);
    }
    /* The last link is never reached, and a failure before it does not end the shell. */
    if (mode == PB_MODE_FLOW)
        return (PbPiece){left.node, pb_state_merge(scope, left.succeeded, left.failed)};
    return left;
}

static PbScope fork_scope(const PbScope *scope)
{
    PbScope child = *scope;

    child.tested = child.has_trap = FALSE;
    child.forked = TRUE;
    child.at_exit = (PbState){0};
    return child;
}

static PbPiece compile_pipeline(PbScope *scope, const PbCommand *pipeline, PbState state)
{
    JsonObject *node = pb_emit(scope, "pipe");
    JsonArray *stages = json_array_new();
    PbCompiler *compiler = scope->compiler;
    const PbChange *before = pb_mark_node(scope, node)->moment.changes;
    const PbChange *after = before;

    if (!pb_state_has_option(scope, &state, pipeline->start, PB_SET_PIPEFAIL))
        json_object_set_boolean_member(node, "pipefail", FALSE);
    json_object_set_array_member(node, "stages", stages);
    for (guint i = 0; i < pipeline->children->len && !compiler->error; i++) {
        PbScope child = fork_scope(scope);
        const PbChange *own;
        PbPiece stage;

        /* Stages start together, so none comes after what another does. */
        compiler->changes = before;
        stage = compile_command(&child, pipeline->children->pdata[i], state, PB_MODE_STATUS);
        json_array_add_object_element(stages, json_object_ref(pb_emit_step(scope, stage.node)));
        own = compiler->changes;
        compiler->changes = after;
        pb_changes_replay(scope, own, before);
        after = compiler->changes;
    }
    return pb_piece_of(node, state);
}

static PbPiece compile_subshell(PbScope *scope, const PbCommand *subshell, PbState state)
{
    const GPtrArray *redirects = pb_redirects_compile(scope, &state, subshell);
    PbScope child = fork_scope(scope);
    JsonObject *node =
        pb_emit_block(scope, pb_compile_shell(&child, subshell->children->pdata[0], state));

    return pb_piece_of(pb_redirects_apply(scope, redirects, node), state);
}

static PbPiece compile_group(PbScope *scope, const PbCommand *group, PbState state, PbMode mode)
{
    const GPtrArray *redirects = pb_redirects_compile(scope, &state, group);
    PbPiece piece = compile_command(scope, group->children->pdata[0], state, mode);

    if (pb_redirects_may_fail(redirects)) {
        const gboolean exits =
            mode == PB_MODE_FLOW && pb_piece_exits_on_error(scope, group, &state);

        if (piece.stops && !exits)
            piece.node = pb_emit_or_exit(scope, piece.node);
        if (exits && !piece.stops)
            piece.node = pb_emit_join(scope, "each", piece.node, NULL);
        piece.stops = exits;
        piece.failed = pb_state_merge(scope, piece.failed, state);
        piece = pb_piece_settle(scope, group, piece, mode);
    }
    piece.node = pb_redirects_apply(scope, redirects, piece.node);
    return piece;
}

/* Joins the nodes of the items from `start` to `end`, by halves so that a long list stays cheap. */
static JsonObject *join_items(const PbScope *scope, const char *op, const GArray *items,
                              guint start, guint end)
{
    const guint middle = (start + end) / 2;
    JsonObject *first;
    JsonObject *rest;

    if (end - start == 1)
        return g_array_index(items, Item, start).piece.node;
    first = join_items(scope, op, items, start, middle);
    rest = join_items(scope, op, items, middle, end);
    return rest ? pb_emit_join(scope, op, first, rest) : first;
}

static gboolean stops(const GArray *items, guint index)
{
    return g_array_index(items, Item, index).piece.stops;
}

/* Where the run of items before `end` starts that all end the shell if they fail, or all do not. */
static guint find_run(const GArray *items, guint end)
{
    guint start = end - 1;

    while (start > 0 && (!g_array_index(items, Item, start - 1).piece.node ||
                         stops(items, start - 1) == stops(items, end - 1)))
        start--;
    return start;
}

static PbPiece fold(const PbScope *scope, const GArray *items, PbMode mode)
{
    PbPiece whole = g_array_index(items, Item, items->len - 1).piece;
    guint turns = 0;

    for (guint i = 0; mode == PB_MODE_FLOW && i + 1 < items->len; i++) {
        if (stops(items, i) && !whole.stops) {
            whole.node = pb_emit_join(scope, "each", whole.node, NULL);
            whole.stops = TRUE;
        }
    }
    for (guint end = items->len - 1, start; end > 0; end = start) {
        const char *op = stops(items, end - 1) ? "seq" : "each";
        JsonObject *run;

        start = find_run(items, end);
        run = join_items(scope, op, items, start, end);
        if (!whole.node && mode == PB_MODE_FLOW && !whole.stops)
            whole.node = run;
        else if (run && turns++ > MAX_TURNS && stops(items, end - 1))
            whole.node = pb_emit_join(scope, "each", pb_emit_or_exit(scope, run), whole.node);
        else
            whole.node = pb_emit_join(scope, op, run, whole.node);
    }
    return whole;
}

static PbPiece compile_items(PbScope *scope, const GPtrArray *commands, guint first, PbState state,
                             PbMode mode, gboolean whole_shell);

static const char *read_trap(const PbScope *scope, const PbCommand *trap, const PbState *state)
{
    GPtrArray *words = pb_arena_array(scope->compiler->arena);
    const char *const *argv;

    for (guint i = 1; i < trap->words->len; i++)
        pb_expand_word(scope, state, trap->words->pdata[i], words);
    if (words->len > 0 && g_str_equal(words->pdata[0], "--"))
        g_ptr_array_remove_index(words, 0);
    argv = (const char *const *)words->pdata;
    if (words->len != 2 ||
        (g_ascii_strcasecmp(argv[1], "EXIT") != 0 && !g_str_equal(argv[1], "0")) ||
        *argv[0] == '-' || g_ascii_isdigit(*argv[0]) || trap->redirects->len > 0 ||
        trap->assignments->len > 0) {
        pb_compiler_refuse(scope, trap->start, PB_REFUSAL_ODD_TRAP, NULL);
        return "";
    }
    return argv[0];
}

static JsonObject *compile_cleanup(const PbScope *scope, const PbCommand *trap, const char *text)
{
    PbScope inner = fork_scope(scope);
    PbPiece piece;

    inner.forked = scope->forked;
    inner.in_trap = TRUE;
    if (!pb_compiler_open(&inner, scope, trap->start, text) || !inner.script->body->children->len)
        return NULL;
    if (pb_handover_get_effects(&inner, inner.script->body) & PB_EFFECT_READS_STATUS)
        inner.allow_opaque = FALSE;
    piece = compile_command(&inner, inner.script->body, scope->at_exit, PB_MODE_FLOW);
    /* Only where the trap ends the shell does its status replace the script's. */
    if (piece.stops)
        return pb_emit_or_exit(scope, piece.node);
    return piece.succeeded.reached ? pb_emit_join(scope, "each", piece.node, NULL)
                                   : pb_emit_step(scope, piece.node);
}

/* Compiles the trap and all that follows it. */
static PbPiece compile_trap(PbScope *scope, const GPtrArray *commands, guint index, PbState state)
{
    const PbCommand *trap = commands->pdata[index];
    const char *text = read_trap(scope, trap, &state);
    JsonObject *cleanup;
    PbPiece rest;

    scope->has_trap = TRUE;
    scope->at_exit = (PbState){0};
    rest = compile_items(scope, commands, index + 1, state, PB_MODE_STATUS, TRUE);
    scope->at_exit =
        pb_state_merge(scope, scope->at_exit, pb_state_merge(scope, rest.succeeded, rest.failed));
    cleanup = compile_cleanup(scope, trap, text);
    scope->has_trap = FALSE;
    if (cleanup) {
        rest.node = pb_emit_around(scope, "finally", rest.node);
        json_object_set_object_member(rest.node, "cleanup", json_object_ref(cleanup));
    }
    return rest;
}

/* Hands the item that was refused to a real shell. Earlier items come along while it reads their
 * status, or needs something of theirs that a new shell cannot be given. */
static Item make_opaque(PbScope *scope, const GPtrArray *commands, GArray *items, Item item,
                        guint *last)
{
    for (;;) {
        const unsigned effects = pb_handover_get_effects(scope, commands->pdata[item.first]);

        if (items->len == 0 || !(effects & PB_EFFECT_READS_STATUS)) {
            scope->compiler->changes = item.changes;
            item.piece = pb_handover_items(scope, commands, item.first, last, item.before);
            if (items->len == 0 || !pb_handover_is_wanted(scope))
                return item;
        }
        item = g_array_index(items, Item, items->len - 1);
        g_array_set_size(items, items->len - 1);
    }
}

static PbPiece compile_items(PbScope *scope, const GPtrArray *commands, guint first, PbState state,
                             PbMode mode, gboolean whole_shell)
{
    g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Item));

    for (guint i = first; i < commands->len && state.reached && !scope->compiler->error; i++) {
        const PbCommand *command = commands->pdata[i];
        const gboolean ends = i + 1 == commands->len || is_call_of(scope, command, "exit");
        Item item = {.before = state, .changes = scope->compiler->changes, .first = i};

        if (whole_shell)
            scope->lines_follow = pb_handover_lines_follow(commands, i);
        if (whole_shell && !scope->has_trap && is_call_of(scope, command, "trap")) {
            item.piece = compile_trap(scope, commands, i, state);
            i = commands->len - 1;
        } else {
            item.piece = compile_command(scope, command, state, ends ? mode : PB_MODE_FLOW);
            i = ends ? commands->len - 1 : i;
        }
        if (whole_shell && pb_handover_is_wanted(scope))
            item = make_opaque(scope, commands, items, item, &i);
        g_array_append_val(items, item);
        state = item.piece.succeeded;
    }
    return items->len > 0 ? fold(scope, items, mode) : pb_piece_of(NULL, state);
}

/* A list with a bare exit is one that ends before it, and whose status is the shell's. */
static PbPiece compile_list(PbScope *scope, const GPtrArray *commands, PbState state, PbMode mode,
                            gboolean whole_shell)
{
    GPtrArray *before = pb_arena_array(scope->compiler->arena);
    PbPiece piece;

    while (before->len < commands->len && !is_bare_exit(scope, commands->pdata[before->len]))
        g_ptr_array_add(before, commands->pdata[before->len]);
    /* As the first of a group or subshell, it reads a status from outside. */
    if (before->len == commands->len || (before->len == 0 && (!whole_shell || scope->forked)))
        return compile_items(scope, commands, 0, state, mode, whole_shell);
    piece = compile_items(scope, before, 0, state, PB_MODE_STATUS, whole_shell);
    if (pb_piece_ends_shell(scope, mode))
        return piece;
    return pb_piece_leave(scope,
                          pb_emit_join(scope, "each", piece.node,
                                       pb_emit_exit(scope, piece.node ? PB_PREVIOUS_STATUS : 0)),
                          pb_state_merge(scope, piece.succeeded, piece.failed));
}

JsonObject *pb_compile_shell(PbScope *scope, const PbCommand *list, PbState state)
{
    return compile_list(scope, list->children, state, PB_MODE_STATUS, TRUE).node;
}

JsonObject *pb_compile_opaque_shell(PbScope *scope, const PbCommand *list, PbState state)
{
    guint last = list->children->len - 1;

    scope->compiler->changes = NULL;
    return pb_handover_items(scope, list->children, 0, &last, state).node;
}

static PbPiece dispatch(PbScope *scope, const PbCommand *command, PbState state, PbMode mode)
{
    switch (command->kind) {
    case PB_COMMAND_SIMPLE:
        return pb_piece_settle(scope, command,
                               pb_compile_simple(scope, command, state, mode, &DESCENT), mode);
    case PB_COMMAND_PIPELINE:
        return pb_piece_settle(scope, command, compile_pipeline(scope, command, state), mode);
    case PB_COMMAND_SUBSHELL:
        return pb_piece_settle(scope, command, compile_subshell(scope, command, state), mode);
    case PB_COMMAND_AND_OR:
        return compile_and_or(scope, command, state, mode);
    case PB_COMMAND_LIST:
        return compile_list(scope, command->children, state, mode, FALSE);
    case PB_COMMAND_GROUP:
        return compile_group(scope, command, state, mode);
    case PB_COMMAND_UNSUPPORTED:
        break;
    }
    pb_compiler_refuse(scope, command->refusal_offset, command->refusal, NULL);
    return pb_piece_of(NULL, state);
}

static PbPiece compile_command(PbScope *scope, const PbCommand *command, PbState state, PbMode mode)
{
    PbPiece piece = pb_piece_of(NULL, state);

    if (++scope->compiler->depth > 4 * PB_MAX_NODE_DEPTH)
        pb_compiler_fail(scope, command->start, _("this is nested too deeply: flatten it"));
    if (!scope->compiler->error) {
        const PbChange *changes = scope->compiler->changes;

        scope->offset = command->start;
        piece = dispatch(scope, command, state, mode);
        if (pb_handover_is_wanted(scope)) {
            scope->compiler->changes = changes;
            piece = pb_handover_command(scope, command, state, mode);
        }
    }
    scope->compiler->depth--;
    return piece;
}

JsonObject *pb_compile_argv(PbScope *scope, const char *const *argv, PbState state)
{
    const PbCommand command = {0};
    const PbInvocation call = {&command, argv, state, state, PB_MODE_STATUS, &DESCENT, TRUE};

    return pb_compile_call(scope, &call).node;
}
