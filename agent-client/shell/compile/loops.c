#include "agent-client/shell/compile/loops.h"

#include "agent-client/shell/compile/substitution.h"
#include "agent-client/shell/compile/trace.h"
#include "agent-client/shell/expand/fields.h"
#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/model/merge.h"
#include "agent-client/shell/model/nodes.h"
#include "plan/language/bounds.h"

enum {
    MAX_WRITTEN_ROUNDS = 128,
    MAX_WRITTEN_NODES = PB_MAX_NODES / 2,
    MAX_WRITING_WORK = PB_MAX_EXPANDED_BYTES, /* past this, no more loops are written out */
    MAX_SIMILAR_ROUNDS = 3,                   /* where rounds only try again, a loop reads better */
    MAX_CHOICES = 8,
};

typedef struct {
    PbScope *scope;
    const PbInvocation *call;
    const PbTerm *words; /* of a `for`, or NULL */
    PbJump jump;
    gboolean is_last; /* the round at hand */
} Loop;

static const PbCommand *get_child(const Loop *loop, guint index)
{
    return loop->call->command->children->pdata[index];
}

/* With PB_MODE_STATUS, more rounds may follow unless `is_last`. */
static PbPiece compile_part(const Loop *loop, const PbCommand *command, PbState state, PbMode mode)
{
    const PbDescent *descent = loop->call->descent;

    return mode == PB_MODE_FLOW || loop->is_last
               ? descent->command(loop->scope, command, state, mode)
               : pb_piece_keep(loop->scope, descent, command, state);
}

/* One round after its condition. `word` is that of a `for`. */
static PbPiece compile_round(Loop *loop, const PbTerm *word, PbState state, PbMode mode)
{
    PbScope *scope = loop->scope;
    const PbCommand *command = loop->call->command;
    const PbCommand *step = word ? NULL : get_child(loop, 2);
    PbExpansion expansion = pb_substitution_begin(scope, loop->call);
    PbJump round = {0};
    PbPiece piece;

    /* The clauses of `for ((…))` leave $? as it was, which the plan's tests do not. */
    state.status = step ? NULL : state.status;
    state.status_is_kept &= !step;
    expansion.state = state;
    if (word) {
        pb_trace_for(&expansion, command);
        pb_expansion_assign(&expansion, command->name, NULL, word);
    }
    loop->jump.round = &round;
    piece = compile_part(loop, get_child(loop, word ? 0 : 1), expansion.state, mode);
    piece = pb_piece_land(scope, &round, piece);
    loop->jump.round = NULL;
    if (step && (piece.succeeded.reached || piece.failed.reached)) {
        const PbPiece after = compile_part(loop, step, pb_piece_merge(scope, piece), PB_MODE_FLOW);

        piece.node = pb_emit_followed_by(scope, piece.node, after.node);
        piece.failed = piece.failed.reached ? after.succeeded : piece.failed;
        piece.succeeded = after.succeeded;
    }
    return pb_piece_after(&expansion, piece);
}

static gboolean may_go_on(const Loop *loop, guint rounds, guint nodes)
{
    const PbCompiler *compiler = loop->scope->compiler;

    return !compiler->keeps_loops && rounds <= MAX_WRITTEN_ROUNDS && nodes <= MAX_WRITTEN_NODES &&
           compiler->work < MAX_WRITING_WORK;
}

static gboolean reads_variable(const Loop *loop)
{
    const PbCommand *body = get_child(loop, 0);
    g_autofree char *text =
        g_strndup(loop->scope->script->text + body->start, body->end - body->start);

    return pb_compiler_mentions(loop->scope, text, loop->call->command->name) ||
           loop->scope->script->documents->len > 0;
}

/* Returns FALSE if the rounds are not known, or would be too many. */
static gboolean write_out(Loop *loop, PbState state, PbPiece *whole)
{
    PbScope *scope = loop->scope;
    const PbMode mode = loop->call->mode;
    const GPtrArray *words = loop->words ? pb_term_get_items(scope, loop->words) : NULL;
    g_autoptr(GArray) pieces = g_array_new(FALSE, FALSE, sizeof(PbPiece));
    guint nodes = 0;

    for (guint i = 0; words && i < words->len; i++) {
        if (!pb_term_has(words->pdata[i], PB_TERM_SINGLE | PB_TERM_STABLE))
            return FALSE;
    }
    if (words && words->len > MAX_SIMILAR_ROUNDS &&
        (!may_go_on(loop, words->len, 0) || !reads_variable(loop)))
        return FALSE;
    if (!words && pb_piece_reads_status(scope, &state, get_child(loop, 0)))
        return FALSE;
    *whole = pb_piece_of(NULL, state);
    for (guint i = 0; state.reached && (!words || i < words->len) && !scope->compiler->error; i++) {
        const PbPiece condition =
            words ? pb_piece_of(NULL, state)
                  : pb_piece_test(scope, loop->call->descent, get_child(loop, 0), state);

        if (pb_emitted_get_status(condition.node) < 0 || !may_go_on(loop, i, nodes) ||
            (!words && i > MAX_SIMILAR_ROUNDS && loop->jump.label))
            return FALSE;
        if (condition.failed.reached)
            break;
        loop->is_last = words && i + 1 == words->len;
        *whole = compile_round(loop, words ? words->pdata[i] : NULL, condition.succeeded,
                               words && !loop->is_last ? PB_MODE_FLOW : mode);
        nodes += pb_emitted_count(whole->node);
        g_array_append_val(pieces, *whole);

        const PbState next = pb_piece_merge(scope, *whole);

        if (!words && next.reached && next.variables == state.variables)
            return FALSE;
        state = next;
    }
    scope->compiler->has_unrolled |= pieces->len > 1;
    if (pieces->len > 0)
        *whole = pb_piece_fold(scope, pieces, mode);
    return TRUE;
}

static const PbTerm *name_words(const Loop *loop, JsonObject *node)
{
    const PbScope *scope = loop->scope;
    GPtrArray *items = pb_term_get_items(scope, loop->words);
    unsigned traits = PB_TERM_NUMBER_TRAITS;
    const PbTerm *word;

    for (guint i = 0; i < items->len; i++)
        traits &= ((const PbTerm *)items->pdata[i])->traits;
    word = pb_emit_value(scope, node, loop->call->command->name, traits | PB_TERM_SINGLE);
    if (pb_term_is_known(loop->words) && items->len > 0 && items->len <= MAX_CHOICES)
        word->store->choices = items;
    pb_emit_term(scope, node, "words", loop->words);
    return word;
}

/* After `until`, $? is what made the condition fail, which the `not` around it would lose. */
static PbPiece compile_condition(const Loop *loop, PbState head)
{
    PbScope *scope = loop->scope;
    const PbCommand *condition = get_child(loop, 0);
    const PbTerm *status;
    PbPiece piece;

    if (condition->kind != PB_COMMAND_NOT ||
        !pb_piece_reads_status(scope, &head, get_child(loop, 1)))
        return pb_piece_test(scope, loop->call->descent, condition, head);
    piece = pb_piece_test(scope, loop->call->descent, condition->children->pdata[0], head);
    piece.node = pb_emit_something(scope, piece.node);
    status = pb_emit_last_status(scope, &piece.node);
    piece.failed.status = status;
    return (PbPiece){pb_emit_then(scope, piece.node, pb_emit_test(scope, status)), piece.failed,
                     piece.succeeded};
}

/* Compiles the loop as if each round started in `head`, and gives the state that a round ends in.
 */
static PbPiece compile_rounds(Loop *loop, PbState head, PbState *back)
{
    PbScope *scope = loop->scope;
    JsonObject *node = pb_emit(scope, loop->words ? "for" : "while");
    const PbTerm *word = loop->words ? name_words(loop, node) : NULL;
    PbPiece condition = {NULL, head, head};
    PbPiece round = {0};

    pb_mark_node(scope, node);
    if (!word) {
        condition = compile_condition(loop, head);
        pb_emit_child(scope, node, "while", condition.node);
    }
    if (condition.succeeded.reached)
        round = compile_round(loop, word, condition.succeeded,
                              head.status_is_kept ? PB_MODE_STATUS : loop->call->mode);
    pb_emit_child(scope, node, "do", round.stops ? pb_emit_or_exit(scope, round.node) : round.node);
    *back = pb_piece_merge(scope, round);
    return (PbPiece){node, condition.failed,
                     round.failed.reached && loop->call->mode == PB_MODE_STATUS ? condition.failed
                                                                                : (PbState){0}};
}

/* A round must be right after any other. So it is compiled again until what it starts with holds
 * for what it ends with, and until it has seen what it does to files itself. */
static PbPiece keep_loop(Loop *loop, PbState head)
{
    PbScope *scope = loop->scope;
    const PbJump fresh = loop->jump;
    const PbChange *changes = scope->compiler->changes;
    gconstpointer token = pb_cell_new(scope, "loop");
    JsonObject *status = NULL;
    const guint began = pb_compiler_tick(scope).tick;
    PbState back = {0};
    PbPiece piece;

    head.status_is_kept =
        !loop->words && head.status && pb_piece_reads_status(scope, &head, get_child(loop, 0));
    if (head.status_is_kept)
        status = pb_emit_status_of(scope, head.status);
    head.status = head.stages = NULL;
    scope->repeats = TRUE;
    for (gboolean again = TRUE; again && !scope->compiler->error; changes = NULL) {
        const gboolean is_first = !back.reached;
        const gboolean is_kept = head.status_is_kept;

        loop->jump = fresh;
        piece = compile_rounds(loop, head, &back);
        again = pb_state_widen(scope, token, &head, back) ||
                (is_first && back.reached && changes != scope->compiler->changes);
        head.status_is_kept = is_kept;
    }
    if (scope->compiler->error)
        return pb_piece_of(NULL, head);
    /* A directory that the rounds change is then younger than the loop, and so is entered in each
     * round and again after them. Around the loop, its real path would be looked up only once. */
    if (pb_cwd_is_late(&head))
        pb_mark_node(scope, piece.node)->moment.tick = began;
    piece.node = pb_emit_then(scope, status, piece.node);
    return piece;
}

PbPiece pb_compile_loop(PbScope *scope, const PbInvocation *call)
{
    const PbScope outer = *scope;
    PbExpansion expansion = pb_substitution_begin(scope, call);
    Loop loop = {scope, call, NULL, {.frame = scope->frame, .outer = scope->loop}};
    const PbJump fresh = loop.jump;

    PbPiece piece;

    expansion.hint = call->command->name;
    if (call->command->kind == PB_COMMAND_FOR)
        loop.words = pb_expand_list(&expansion, call->command->words);

    const PbChange *changes = scope->compiler->changes;
    const PbState at_exit = scope->at_exit;

    scope->loop = &loop.jump;
    scope->bars_opaque = TRUE;

    if (!write_out(&loop, expansion.state, &piece)) {

        scope->compiler->changes = changes;
        scope->at_exit = at_exit;
        loop.jump = fresh;
        loop.is_last = FALSE;
        piece = keep_loop(&loop, expansion.state);
    }
    scope->loop = outer.loop;
    scope->bars_opaque = outer.bars_opaque;

    scope->repeats = outer.repeats;
    return pb_piece_after(&expansion, pb_piece_land(scope, &loop.jump, piece));
}

PbPiece pb_builtin_break(PbScope *scope, const PbInvocation *call)
{
    const gboolean breaks = *call->argv[0] == 'b';
    PbJump *jump = scope->loop;
    guint64 count = 1;

    if (call->argv[1] && (call->argv[2] || !g_ascii_string_to_unsigned(call->argv[1], 10, 1,
                                                                       G_MAXINT, &count, NULL)))
        return pb_builtin_refuse(scope, call);
    for (; jump && jump->outer && count > 1; count--)
        jump = jump->outer;
    if (!jump || jump->frame != scope->frame || (!breaks && !jump->round))
        return pb_builtin_refuse(scope, call);
    return pb_piece_jump(scope, breaks ? jump : jump->round, breaks ? "loop" : "round",
                         pb_term_number(scope, 0), call->state);
}
