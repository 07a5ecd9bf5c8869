#include "agent-client/shell/compile/trap.h"

#include "agent-client/shell/compile/opaque.h"
#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/model/merge.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/vocabulary.h"
#include "base/lookup.h"
#include "plan/language/tree.h"

#include <string.h>

/* A plan gets no signal. A cancel stands for these, and runs the cleanup. */
static gboolean is_ending_signal(const char *name)
{
    name += g_str_has_prefix(name, "SIG") ? strlen("SIG") : 0;
    return PB_IS_ONE_OF(name, "HUP", "INT", "QUIT", "TERM", "1", "2", "3", "15");
}

/* In trap "rm -rf $tmp" EXIT, bash reads the value as a part of the handler. Here the handler names
 * a variable that has it, and that no script may set. That comes to the same unless the value holds
 * quotes or operators. */
static const char *spell_handler(const PbScope *scope, const PbTerm *word, PbState *state,
                                 JsonObject **nodes)
{
    PbArena *arena = scope->compiler->arena;
    const GPtrArray *pieces = pb_term_get_pieces(scope, word);
    GString *text = pb_arena_string(arena);
    char quote = '\0';

    for (guint i = 0; i < pieces->len; i++) {
        const PbTerm *piece = pieces->pdata[i];
        const char *name = pb_arena_printf(arena, "BASH_TRAP_%u", pb_compiler_tick(scope).tick);

        for (const char *at = pb_term_get_prefix(piece); *at; at++) {
            if (*at == '\\' && quote != '\'' && at[1])
                at++;
            else if (quote ? *at == quote : *at == '\'' || *at == '"')
                quote = quote ? '\0' : *at;
        }
        g_string_append(text, pb_term_get_prefix(piece));
        if (pb_term_get_text(piece))
            continue;
        g_string_append_printf(text, quote == '\'' ? "'\"${%s}\"'" : "${%s}", name);
        *nodes = pb_emit_then(
            scope, *nodes,
            pb_state_bind(scope, state, (PbVariable){name, .term = PB_TERM(scope, "join", piece)}));
    }
    return text->str;
}

PbPiece pb_builtin_trap(PbScope *scope, const PbInvocation *call)
{
    const char *const *words = call->argv + 1 + (g_strcmp0(call->argv[1], "--") == 0);
    const gboolean resets = g_strcmp0(words[0], "-") == 0;
    PbState state = call->state;
    gboolean at_exit = FALSE;

    if (!words[0] || !words[1] || (*words[0] == '-' && !resets) || g_ascii_isdigit(*words[0]) ||
        scope->in_trap || !pb_term_has(call->words[words - call->argv], PB_TERM_SINGLE))
        return scope->in_trap && resets ? pb_piece_of(NULL, state) : pb_builtin_refuse(scope, call);
    for (gsize i = 1; words[i]; i++) {
        const gboolean is_exit =
            g_ascii_strcasecmp(words[i], "EXIT") == 0 || g_str_equal(words[i], "0");

        if (!is_exit && !resets && !is_ending_signal(words[i]))
            return pb_builtin_refuse(scope, call);
        at_exit |= is_exit;
    }
    if (!at_exit)
        return resets ? pb_piece_of(NULL, state) : pb_builtin_refuse(scope, call);
    /* A cancel may come while the old one is still set. */
    if (pb_state_read(scope, &state, call->command->start, PB_TRAP))
        pb_piece_leave(scope, NULL, state);
    scope->frame->sets_trap = TRUE;

    JsonObject *node = NULL;
    const char *text =
        resets ? "" : spell_handler(scope, call->words[words - call->argv], &state, &node);

    node = pb_emit_then(scope, node,
                        pb_state_assign(scope, &state, PB_TRAP, pb_term_text(scope, text)));
    return pb_piece_of(node, state);
}

PbState pb_trap_forget(const PbScope *scope, PbState state)
{
    if (pb_state_find(&state, PB_TRAP))
        pb_state_put(scope, &state, (PbVariable){PB_TRAP});
    return state;
}

JsonObject *pb_trap_open(PbScope *scope, const PbCommand *command, PbState state)
{
    const gboolean is_trap =
        command->kind == PB_COMMAND_SIMPLE && command->words->len > 0 &&
        g_strcmp0(pb_word_get_literal(scope->compiler->arena, command->words->pdata[0], FALSE),
                  "trap") == 0;
    JsonObject *finally = pb_emit(scope, "finally");

    scope->offset = command->start;
    pb_mark_node(scope, finally);
    scope->has_trap = TRUE;
    /* Deep in another command, the trap may not be set yet when a cancel comes. */
    scope->at_exit = is_trap ? (PbState){0} : state;
    return finally;
}

static JsonObject *compile_handler(const PbScope *scope, const PbDescent *descent, const char *text,
                                   PbState state)
{
    PbScope inner = pb_piece_fork(scope, NULL);
    PbPiece piece;

    inner.forked = scope->forked;
    inner.in_trap = TRUE;
    if (!text || !pb_compiler_open(&inner, scope, scope->offset, text) ||
        !inner.script->body->children->len)
        return NULL;
    if (pb_handover_get_effects(&inner, inner.script->body) & PB_EFFECT_READS_STATUS)
        inner.allow_opaque = FALSE;
    piece = descent->command(&inner, inner.script->body, state, PB_MODE_FLOW);
    /* Only where the trap ends the shell does its status replace the script's. */
    if (piece.stops)
        return pb_emit_or_exit(scope, piece.node);
    return piece.succeeded.reached ? pb_emit_join(scope, "each", piece.node, NULL) : piece.node;
}

static gboolean has_other_identity(JsonObject *node)
{
    g_autoptr(GPtrArray) children = pb_tree_children(node);
    gboolean has = pb_lookup_is(node, "op", "run-as");

    for (guint i = 0; !has && i < children->len; i++)
        has = has_other_identity(children->pdata[i]);
    return has;
}

/* A cleanup never asks, so another user's steps are shown in each directory that they may run in.
 */
static JsonObject *compile_in_place(const PbScope *scope, const PbDescent *descent,
                                    const char *text, PbState state)
{
    const PbTerm *place = pb_cwd_is_late(&state) ? state.directory->term : NULL;
    const GPtrArray *choices = place && place->store ? place->store->choices : NULL;
    const PbChange *changes = scope->compiler->changes;
    JsonObject *node = compile_handler(scope, descent, text, state);

    if (!choices || !(pb_compiler_escalates(scope) || has_other_identity(node)) ||
        pb_cwd_is_stale(scope, &state))
        return node;
    node = NULL;
    for (guint i = 0; i < choices->len; i++) {
        JsonObject *test = pb_emit_test(scope, PB_TERM(scope, "equal", place, choices->pdata[i]));

        scope->compiler->changes = changes;
        pb_cwd_enter_term(scope, &state, choices->pdata[i]);
        node = pb_emit_then(
            scope, node,
            pb_emit_if(scope, test, compile_handler(scope, descent, text, state), NULL));
    }
    return node;
}

static JsonObject *compile_cleanup(const PbScope *scope, const PbDescent *descent, PbState state)
{
    const PbTerm *handler = pb_state_read(scope, &state, scope->offset, PB_TRAP);
    const GPtrArray *choices = handler && handler->store ? handler->store->choices : NULL;
    JsonObject *snapshot = NULL;
    JsonObject *cleanup = NULL;

    state.status = pb_emit_last_status(scope, &snapshot);
    pb_state_put(scope, &state, (PbVariable){PB_STATUS_BEFORE_TRAP, .term = state.status});
    if (handler && handler->store && !choices)
        pb_compiler_refuse(scope, scope->offset, PB_REFUSAL_ODD_TRAP, NULL);
    if (!choices)
        cleanup = compile_in_place(scope, descent, pb_term_get_text(handler), state);
    for (guint i = 0; choices && i < choices->len; i++) {
        JsonObject *test = pb_emit_test(scope, PB_TERM(scope, "equal", handler, choices->pdata[i]));
        JsonObject *node =
            compile_in_place(scope, descent, pb_term_get_text(choices->pdata[i]), state);

        cleanup = pb_emit_then(scope, cleanup, node ? pb_emit_if(scope, test, node, NULL) : NULL);
    }
    return cleanup ? pb_emit_then(scope, snapshot, cleanup) : NULL;
}

PbPiece pb_trap_close(PbScope *scope, const PbDescent *descent, JsonObject *finally, PbPiece rest)
{
    PbState at_exit = pb_state_merge(scope, scope->at_exit, pb_piece_merge(scope, rest));
    JsonObject *cleanup;

    scope->offset = pb_mark_get(scope->compiler, finally)->scope.offset;
    pb_state_strand_locals(scope, &at_exit, scope->call ? scope->call->depth : 0);
    cleanup = at_exit.reached ? compile_cleanup(scope, descent, at_exit) : NULL;
    scope->has_trap = scope->frame->sets_trap = FALSE;
    if (cleanup)
        rest.node = pb_emit_child(scope, pb_emit_child(scope, finally, "do", rest.node), "cleanup",
                                  cleanup);
    return rest;
}
