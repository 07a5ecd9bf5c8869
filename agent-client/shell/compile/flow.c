#include "agent-client/shell/compile/flow.h"

#include "agent-client/shell/compile/branches.h"
#include "agent-client/shell/compile/cd.h"
#include "agent-client/shell/compile/functions.h"
#include "agent-client/shell/compile/loops.h"
#include "agent-client/shell/compile/opaque.h"
#include "agent-client/shell/compile/questions.h"
#include "agent-client/shell/compile/redirect.h"
#include "agent-client/shell/compile/simple.h"
#include "agent-client/shell/compile/substitution.h"
#include "agent-client/shell/compile/trace.h"
#include "agent-client/shell/compile/trap.h"
#include "agent-client/shell/model/changes.h"
#include "agent-client/shell/model/merge.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"

/* Where an item of a list began, so that it can be compiled again in another way. */
typedef struct {
    PbState state;
    const PbChange *changes;
    guint index;
} Start;

static PbPiece compile_command(PbScope *scope, const PbCommand *command, PbState state,
                               PbMode mode);
static PbPiece compile_items(PbScope *scope, const GPtrArray *commands, guint first, PbState state,
                             PbMode mode, gboolean whole_shell);

static const PbDescent DESCENT = {pb_compile_call, pb_compile_shell, compile_command};

static gboolean is_bare(const PbScope *scope, const PbCommand *command, const char *name)
{
    return command->kind == PB_COMMAND_SIMPLE && command->words->len == 1 &&
           command->assignments->len == 0 &&
           g_strcmp0(pb_word_get_literal(scope->compiler->arena, command->words->pdata[0], FALSE),
                     name) == 0;
}

static PbPiece link_pieces(const PbScope *scope, PbPiece left, PbPiece right, gboolean after_or)
{
    if (!(after_or ? left.succeeded : left.failed).reached)
        return pb_piece_choose(scope, left, right, right);
    right.node = pb_emit_join(scope, after_or ? "alt" : "seq", left.node, right.node);
    if (after_or)
        right.succeeded = pb_state_merge(scope, left.succeeded, right.succeeded);
    else
        right.failed = pb_state_merge(scope, left.failed, right.failed);
    return right;
}

static PbPiece compile_last_link(PbScope *scope, PbPiece left, const PbCommand *last, PbMode mode)
{
    PbPiece right;

    /* In a trap, a bare exit would give the status from before the trap. */
    if (last->after_or && !scope->tested && !scope->in_trap && is_bare(scope, last, "exit") &&
        last->redirects->len == 0 && !(left.failed.options & PB_SET_XTRACE)) {
        left.stops = TRUE;
        return pb_piece_settle(scope, last, left, mode);
    }
    right = compile_command(scope, last, last->after_or ? left.failed : left.succeeded, mode);
    if (mode == PB_MODE_STATUS || last->after_or || !left.failed.reached)
        return link_pieces(scope, left, right, last->after_or);
    /* A failure on the left of && never ends the shell, but one on the right may. */
    right.node = right.stops ? pb_emit_if(scope, left.node, right.node, NULL)
                             : pb_emit_join(scope, "seq", left.node, right.node);
    right.succeeded = pb_state_merge(scope, left.failed, right.succeeded);
    return right;
}

/* For a command whose failure does not end the shell, even under set -e. */
static PbPiece tolerate(const PbScope *scope, PbPiece piece, PbMode mode)
{
    return mode == PB_MODE_FLOW ? (PbPiece){piece.node, pb_piece_merge(scope, piece)} : piece;
}

static PbPiece compile_and_or(PbScope *scope, const PbCommand *chain, PbState state, PbMode mode)
{
    PbPiece left = pb_piece_test(scope, &DESCENT, chain->children->pdata[0], state);

    for (guint i = 1; i < chain->children->len && !scope->compiler->error; i++) {
        const PbCommand *link = chain->children->pdata[i];
        const PbState before = link->after_or ? left.failed : left.succeeded;

        if (!before.reached)
            continue;
        if (i + 1 == chain->children->len)
            return compile_last_link(scope, left, link, mode);
        left =
            link_pieces(scope, left, pb_piece_test(scope, &DESCENT, link, before), link->after_or);
    }
    return tolerate(scope, left, mode);
}

static PbPiece compile_negation(PbScope *scope, const PbCommand *command, PbState state)
{
    PbJump *loop = scope->loop;
    PbPiece inner;

    /* bash would negate the status of a break on its way out. */
    scope->loop = NULL;
    inner = pb_piece_test(scope, &DESCENT, command->children->pdata[0], state);
    scope->loop = loop;

    return (PbPiece){pb_emit_negation(scope, inner.node), inner.failed, inner.succeeded};
}

/* What is inside [[ ]] is no command to a real shell. */
static PbPiece compile_brackets(PbScope *scope, const PbCommand *command, PbState state)
{
    const gboolean bars_opaque = scope->bars_opaque;
    PbPiece piece;

    scope->bars_opaque = TRUE;
    piece = pb_piece_test(scope, &DESCENT, command->children->pdata[0], state);
    scope->bars_opaque = bars_opaque;
    return piece;
}

/* Adds the stage's status to `statuses`, unless that is NULL. */
static JsonObject *compile_stage(const PbScope *scope, const PbCommand *command, PbState state,
                                 GPtrArray *statuses)
{
    PbScope child = pb_piece_fork(scope, command);
    JsonObject *entry = pb_emit_frame(&child);
    const PbPiece piece =
        compile_command(&child, command, pb_trap_forget(&child, state), PB_MODE_STATUS);
    JsonObject *node = pb_emit_join(scope, "each", entry, piece.node);

    if (child.frame->sets_trap)
        pb_compiler_refuse(scope, command->start, PB_REFUSAL_TRAP_IN_STAGE, NULL);
    if (!statuses)
        return node;
    node = pb_emit_block(scope, node);
    g_ptr_array_add(statuses,
                    (gpointer)pb_emit_let(scope, &node, "stage", PB_TERM(scope, "status", NULL)));
    return pb_emit_then(scope, node, pb_emit_status_of(scope, statuses->pdata[statuses->len - 1]));
}

static PbPiece compile_pipeline(PbScope *scope, const PbCommand *pipeline, PbState state)
{
    JsonObject *node = pb_emit(scope, "pipe");
    JsonArray *stages = json_array_new();
    PbCompiler *compiler = scope->compiler;
    GPtrArray *statuses = pb_compiler_mentions(scope, scope->script->text, "PIPESTATUS")
                              ? pb_arena_array(compiler->arena)
                              : NULL;
    const PbChange *before = pb_mark_node(scope, node)->moment.changes;
    const PbChange *after = before;

    if (!pb_state_has_option(scope, &state, pipeline->start, PB_SET_PIPEFAIL))
        json_object_set_boolean_member(node, "pipefail", FALSE);
    json_object_set_array_member(node, "stages", stages);
    for (guint i = 0; i < pipeline->children->len && !compiler->error; i++) {
        const PbChange *own;

        /* Stages start together, so none comes after what another does. */
        compiler->changes = before;
        json_array_add_object_element(
            stages,
            json_object_ref(compile_stage(scope, pipeline->children->pdata[i], state, statuses)));
        own = compiler->changes;
        compiler->changes = after;
        pb_changes_replay(scope, own, before);
        after = compiler->changes;
    }
    state.stages = statuses ? pb_term_gather(scope, "list", statuses) : NULL;
    return pb_piece_of(node, state);
}

static PbPiece compile_subshell(PbScope *scope, const PbCommand *subshell, PbState state)
{
    PbScope child = pb_piece_fork(scope, subshell);

    return pb_piece_of(
        pb_emit_block(scope, pb_compile_shell(&child, subshell->children->pdata[0], state)), state);
}

/* Compiles the item that sets the first trap, and all that follows it. */
static PbPiece compile_under_trap(PbScope *scope, const GPtrArray *commands, Start start)
{
    JsonObject *finally = pb_trap_open(scope, commands->pdata[start.index], start.state);

    scope->compiler->changes = start.changes;
    return pb_trap_close(
        scope, &DESCENT, finally,
        compile_items(scope, commands, start.index, start.state, PB_MODE_STATUS, TRUE));
}

/* Compiles `exec >FILE` and all that follows it. */
static PbPiece compile_redirected_rest(PbScope *scope, const GPtrArray *commands, Start start)
{
    const PbInvocation call = {commands->pdata[start.index], start.state, PB_MODE_STATUS, &DESCENT};
    PbExpansion expansion = pb_substitution_begin(scope, &call);
    const GPtrArray *redirects = pb_redirects_compile(&expansion, call.command);
    PbPiece rest =
        compile_items(scope, commands, start.index + 1, expansion.state, PB_MODE_STATUS, TRUE);

    rest.node = pb_redirects_apply(scope, redirects, rest.node);
    return pb_piece_after(&expansion, rest);
}

/* Hands the item that was refused to a real shell. Earlier items come along while it reads their
 * status, or needs something of theirs that a new shell cannot be given. */
static PbPiece make_opaque(PbScope *scope, const GPtrArray *commands, GArray *starts, guint *last)
{
    for (;; g_array_set_size(starts, starts->len - 1)) {
        const Start start = g_array_index(starts, Start, starts->len - 1);
        PbPiece piece;

        if (starts->len > 1 &&
            (pb_handover_get_effects(scope, commands->pdata[start.index]) & PB_EFFECT_READS_STATUS))
            continue;
        scope->compiler->changes = start.changes;
        piece = pb_handover_items(scope, commands, start.index, last, start.state);
        if (starts->len == 1 || !pb_handover_is_wanted(scope))
            return piece;
    }
}

static PbPiece compile_item(PbScope *scope, const GPtrArray *commands, guint index, PbState state,
                            PbMode mode)
{
    const PbCommand *command = commands->pdata[index];
    PbPiece piece;

    if (index + 1 == commands->len)
        return compile_command(scope, command, state, mode);
    if (!pb_piece_reads_status(scope, &state, commands->pdata[index + 1]))
        return pb_cd_expect(scope, compile_command(scope, command, state, PB_MODE_FLOW));
    piece = pb_piece_keep(scope, &DESCENT, command, state);
    return tolerate(scope, piece, PB_MODE_FLOW);
}

static PbPiece compile_items(PbScope *scope, const GPtrArray *commands, guint first, PbState state,
                             PbMode mode, gboolean whole_shell)
{
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(PbPiece));
    g_autoptr(GArray) starts = g_array_new(FALSE, FALSE, sizeof(Start));

    for (guint i = first; i < commands->len && state.reached && !scope->compiler->error; i++) {
        const Start start = {state, scope->compiler->changes, i};
        const gboolean redirects_rest =
            whole_shell && !scope->has_trap && is_bare(scope, commands->pdata[i], "exec");
        JsonObject *input = whole_shell ? pb_trace_input(scope, &state, commands, i) : NULL;
        PbPiece piece;

        g_array_append_val(starts, start);
        if (whole_shell)
            scope->lines_follow = pb_handover_lines_follow(commands, i);
        piece = redirects_rest ? compile_redirected_rest(scope, commands, start)
                               : compile_item(scope, commands, i, state, mode);
        if (redirects_rest)
            i = commands->len - 1;
        if (whole_shell && scope->frame->sets_trap && !scope->has_trap && !scope->compiler->error) {
            piece = compile_under_trap(scope, commands, start);
            i = commands->len - 1;
        }
        if (whole_shell && pb_handover_is_wanted(scope))
            piece = make_opaque(scope, commands, starts, &i);
        if (input && !state.status && state.status_is_kept)
            input = pb_emit_keeping_status(scope, input);
        piece.node = pb_emit_join(scope, "each", input, piece.node);
        g_array_set_size(pieces, starts->len - 1);
        g_array_append_val(pieces, piece);
        state = piece.succeeded;
    }
    return pieces->len > 0 ? pb_piece_fold(scope, pieces, mode) : pb_piece_of(NULL, state);
}

JsonObject *pb_compile_shell(PbScope *scope, const PbCommand *list, PbState state)
{
    JsonObject *entry = pb_emit_frame(scope);
    const PbPiece piece =
        compile_items(scope, list->children, 0, pb_trap_forget(scope, state), PB_MODE_STATUS, TRUE);

    return pb_emit_join(scope, "each", entry, piece.node);
}

JsonObject *pb_compile_opaque_shell(PbScope *scope, const PbCommand *list, PbState state)
{
    guint last = list->children->len - 1;

    scope->compiler->changes = NULL;
    return pb_handover_items(scope, list->children, 0, &last, state).node;
}

/* The parts that `for ((…))` has become have no text of their own. */
static PbPiece compile_group(PbScope *scope, const PbInvocation *call)
{
    const gboolean bars_opaque = scope->bars_opaque;
    PbPiece piece;

    scope->bars_opaque |= call->command->name != NULL;
    piece = compile_command(scope, call->command->children->pdata[0], call->state, call->mode);
    scope->bars_opaque = bars_opaque;
    return piece;
}

static PbPiece dispatch(PbScope *scope, const PbInvocation *call)
{
    const PbCommand *command = call->command;
    const PbMode mode = call->mode;

    switch (command->kind) {
    case PB_COMMAND_SIMPLE:
        return pb_piece_settle(scope, command, pb_compile_simple(scope, call), mode);
    case PB_COMMAND_PIPELINE:
        return pb_piece_settle(scope, command, compile_pipeline(scope, command, call->state), mode);
    case PB_COMMAND_SUBSHELL:
        return pb_piece_settle(scope, command, compile_subshell(scope, command, call->state), mode);
    case PB_COMMAND_AND_OR:
        return compile_and_or(scope, command, call->state, mode);
    case PB_COMMAND_LIST:
        return compile_items(scope, command->children, 0, call->state, mode, FALSE);
    case PB_COMMAND_GROUP:
        return compile_group(scope, call);
    case PB_COMMAND_NOT:
        return tolerate(scope, compile_negation(scope, command, call->state), mode);
    case PB_COMMAND_TIME:
        return tolerate(scope, pb_compile_time(scope, call), mode);
    case PB_COMMAND_IF:
        return pb_compile_if(scope, call);
    case PB_COMMAND_CASE:
        return pb_compile_case(scope, call);
    case PB_COMMAND_FOR:
    case PB_COMMAND_WHILE:
        return pb_compile_loop(scope, call);
    case PB_COMMAND_FUNCTION:
        return pb_function_define(scope, call);
    case PB_COMMAND_ARITHMETIC:
        return pb_piece_settle(scope, command, pb_compile_arithmetic(scope, call), mode);
    case PB_COMMAND_CONDITION:
        return pb_piece_settle(scope, command, compile_brackets(scope, command, call->state), mode);
    case PB_COMMAND_QUESTION:
        return pb_compile_question(scope, call);
    case PB_COMMAND_ARM:
    case PB_COMMAND_UNSUPPORTED:
        break;
    }
    pb_compiler_refuse(scope, command->refusal_offset, command->refusal, NULL);
    return pb_piece_of(NULL, call->state);
}

/* A simple command has its redirections done after its words. */
static PbPiece compile_with_redirects(PbScope *scope, PbInvocation call)
{
    const PbCommand *command = call.command;

    if (command->kind == PB_COMMAND_SIMPLE || command->redirects->len == 0)
        return dispatch(scope, &call);

    PbExpansion expansion = pb_substitution_begin(scope, &call);
    const GPtrArray *redirects = pb_redirects_compile(&expansion, command);
    PbPiece piece;

    call.state = expansion.state;
    piece = dispatch(scope, &call);
    if (pb_redirects_may_fail(redirects)) {
        const gboolean exits =
            call.mode == PB_MODE_FLOW && pb_piece_exits_on_error(scope, command, &call.state);
        const gboolean fails_itself = piece.failed.reached;

        if (piece.stops && !exits)
            piece.node = pb_emit_or_exit(scope, piece.node);
        if (exits && !piece.stops)
            piece.node = pb_emit_join(scope, "each", piece.node, NULL);
        piece.stops = exits;
        piece.node = pb_redirects_apply(scope, redirects, piece.node);
        piece.failed = pb_state_merge(scope, piece.failed, call.state);
        return pb_piece_after(
            &expansion, fails_itself ? piece : pb_piece_settle(scope, command, piece, call.mode));
    }
    piece.node = pb_redirects_apply(scope, redirects, piece.node);
    return pb_piece_after(&expansion, piece);
}

static void note_status(const PbScope *scope, const PbCommand *command, PbPiece *piece, PbMode mode)
{
    const int failure = pb_emitted_get_status(piece->node);

    piece->succeeded.status = mode == PB_MODE_STATUS || command->kind == PB_COMMAND_FUNCTION
                                  ? pb_term_number(scope, 0)
                                  : NULL;
    piece->failed.status = failure > 0 ? pb_term_number(scope, failure) : NULL;
    if (command->kind != PB_COMMAND_PIPELINE && command->kind != PB_COMMAND_LIST)
        piece->succeeded.stages = piece->failed.stages = NULL;
    piece->succeeded.status_is_kept = piece->failed.status_is_kept = mode == PB_MODE_STATUS;
}

static PbPiece compile_command(PbScope *scope, const PbCommand *command, PbState state, PbMode mode)
{
    const PbChange *changes = scope->compiler->changes;
    PbPiece piece = pb_piece_of(NULL, state);
    JsonObject *snapshot = NULL;

    scope->offset = command->start;
    if (pb_compiler_check_depth(scope, ++scope->compiler->depth, PB_MAX_COMMAND_DEPTH)) {
        if (!state.status && state.status_is_kept && pb_piece_reads_status(scope, &state, command))
            state.status = pb_emit_last_status(scope, &snapshot);
        state.status_is_kept = FALSE;
        piece = compile_with_redirects(scope, (PbInvocation){command, state, mode, &DESCENT});
        if (pb_handover_is_wanted(scope)) {
            scope->compiler->changes = changes;
            piece = pb_handover_command(scope, command, state, mode);
        }
        note_status(scope, command, &piece, mode);
        piece.node = pb_emit_join(scope, "each", snapshot, piece.node);
    }
    scope->compiler->depth--;
    return piece;
}

JsonObject *pb_compile_argv(PbScope *scope, const char *const *argv, PbState state)
{
    GPtrArray *none = pb_arena_array(scope->compiler->arena);
    const PbCommand command = {
        .children = none, .assignments = none, .words = none, .redirects = none};
    PbInvocation call = {&command, state, PB_MODE_STATUS, &DESCENT, state, .skips_builtins = TRUE};

    pb_invocation_set_words(scope, &call, pb_term_get_items(scope, pb_term_texts(scope, argv)));
    return pb_compile_call(scope, &call).node;
}
