#include "agent-client/shell/compile/piece.h"

#include "agent-client/shell/model/merge.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/vocabulary.h"
#include "plan/language/bounds.h"

enum {
    /* Commands that end the shell when they fail, and others, nest wherever they take turns. Only
     * the last few turns of a list do. Before them an exit keeps it flat. */
    MAX_TURNS = 3,
};

void pb_invocation_set_words(const PbScope *scope, PbInvocation *call, const GPtrArray *words)
{
    PbArena *arena = scope->compiler->arena;
    GPtrArray *argv = pb_arena_array(arena);

    for (guint i = 0; i < words->len; i++) {
        const char *text = pb_term_get_text(words->pdata[i]);

        g_ptr_array_add(argv, text ? (gpointer)text
                                   : pb_arena_printf(arena, "%s" PB_UNKNOWN,
                                                     pb_term_get_prefix(words->pdata[i])));
    }
    call->words = (const PbTerm *const *)words->pdata;
    call->argv = (const char *const *)argv->pdata;
}

PbInvocation pb_invocation_skip(const PbInvocation *call, gsize count)
{
    PbInvocation rest = *call;

    rest.words += count;
    rest.argv += count;
    return rest;
}

const PbTerm *pb_invocation_find_unknown(const PbInvocation *call)
{
    const PbTerm *const *word = call->words;

    while (pb_term_get_text(*word))
        word++;
    return *word;
}

PbPiece pb_piece_of(JsonObject *node, PbState state)
{
    const PbState never = {0};

    return (PbPiece){node, pb_emitted_get_status(node) > 0 ? never : state,
                     pb_emitted_succeeds(node) ? never : state};
}

PbState pb_piece_merge(const PbScope *scope, PbPiece piece)
{
    return pb_state_merge(scope, piece.succeeded, piece.failed);
}

PbScope pb_piece_fork(const PbScope *scope, const PbCommand *body)
{
    PbScope child = *scope;

    child.tested = child.has_trap = FALSE;
    child.forked = TRUE;
    child.body = body;
    child.at_exit = (PbState){0};
    return child;
}

PbPiece pb_piece_keep(PbScope *scope, const PbDescent *descent, const PbCommand *command,
                      PbState state)
{
    const gboolean tested = scope->tested;
    PbPiece piece;

    scope->tested = TRUE;
    piece = descent->command(scope, command, state, PB_MODE_STATUS);
    scope->tested = tested;
    return piece;
}

PbPiece pb_piece_test(PbScope *scope, const PbDescent *descent, const PbCommand *command,
                      PbState state)
{
    const gboolean ignored = scope->errexit_ignored;
    PbPiece piece;

    scope->errexit_ignored = TRUE;
    piece = pb_piece_keep(scope, descent, command, state);
    scope->errexit_ignored = ignored;
    return piece;
}

PbPiece pb_piece_after(const PbExpansion *expansion, PbPiece piece)
{
    if (expansion->has_ended)
        return (PbPiece){expansion->prelude};
    piece.node = pb_emit_join(expansion->scope, "each", expansion->prelude, piece.node);
    return piece;
}

/* For a piece in PB_MODE_FLOW whose failure is to end the shell, though its own does not. */
static JsonObject *never_fail(const PbScope *scope, PbPiece piece)
{
    return piece.stops || pb_emitted_succeeds(piece.node)
               ? piece.node
               : pb_emit_join(scope, "each", piece.node, NULL);
}

PbPiece pb_piece_choose(const PbScope *scope, PbPiece condition, PbPiece yes, PbPiece no)
{
    PbPiece piece = condition.succeeded.reached ? yes : no;

    if (!condition.succeeded.reached && !condition.failed.reached)
        return condition;
    if (!condition.succeeded.reached || !condition.failed.reached) {
        if (pb_emitted_get_status(condition.node) < 0)
            piece.node = pb_emit_join(scope, "each", condition.node, piece.node);
        return piece;
    }
    piece.stops = yes.stops || no.stops;
    piece.node = pb_emit_if(scope, condition.node, piece.stops ? never_fail(scope, yes) : yes.node,
                            piece.stops ? never_fail(scope, no) : no.node);
    piece.succeeded = pb_state_merge(scope, yes.succeeded, no.succeeded);
    piece.failed = pb_state_merge(scope, yes.failed, no.failed);
    return piece;
}

/* Joins the nodes from `start` to `end`, by halves so that a long list stays cheap. */
static JsonObject *join_range(const PbScope *scope, const char *op, const PbPiece *pieces,
                              guint start, guint end)
{
    const guint middle = (start + end) / 2;
    JsonObject *first;
    JsonObject *rest;

    if (end - start == 1)
        return pieces[start].node;
    first = join_range(scope, op, pieces, start, middle);
    rest = join_range(scope, op, pieces, middle, end);
    return rest ? pb_emit_join(scope, op, first, rest) : first;
}

/* Where the run of pieces before `end` starts that all end the shell if they fail, or all do not.
 * One that cannot fail fits either. */
static guint find_run(const PbPiece *pieces, guint end, gboolean *stops)
{
    gboolean is_decided = FALSE;

    for (*stops = FALSE; end > 0; end--) {
        if (pb_emitted_succeeds(pieces[end - 1].node))
            continue;
        if (is_decided && pieces[end - 1].stops != *stops)
            break;
        *stops = pieces[end - 1].stops;
        is_decided = TRUE;
    }
    return end;
}

PbPiece pb_piece_fold(const PbScope *scope, const GArray *array, PbMode mode)
{
    const PbPiece *pieces = (const PbPiece *)(gconstpointer)array->data;
    PbPiece whole = pieces[array->len - 1];
    const gboolean is_tested = mode == PB_MODE_STATUS && scope->tested;
    guint turns = is_tested ? G_MAXINT : 0;

    /* A list ends early at a piece that is sure to fail, whose failure must not pass for a status.
     */
    if (is_tested && whole.stops)
        whole = (PbPiece){pb_emit_or_exit(scope, whole.node), whole.succeeded};
    for (guint i = 0; mode == PB_MODE_FLOW && i + 1 < array->len; i++) {
        if (pieces[i].stops) {
            whole.node = never_fail(scope, whole);
            whole.stops = TRUE;
        }
    }
    for (guint end = array->len - 1, start; end > 0; end = start) {
        gboolean stops = FALSE;
        JsonObject *run;

        start = find_run(pieces, end, &stops);
        run = join_range(scope, stops ? "seq" : "each", pieces, start, end);
        if (!whole.node && mode == PB_MODE_FLOW && !whole.stops)
            whole.node = run;
        else if (run && turns++ > MAX_TURNS && stops)
            whole.node = pb_emit_join(scope, "each", pb_emit_or_exit(scope, run), whole.node);
        else
            whole.node = pb_emit_join(scope, stops ? "seq" : "each", run, whole.node);
    }
    return whole;
}

PbPiece pb_piece_jump(const PbScope *scope, PbJump *jump, const char *hint, const PbTerm *status,
                      PbState state)
{
    JsonObject *node = pb_emit_exit(scope, status);
    const char *known = pb_term_get_text(status);

    if (!jump->label)
        jump->label = pb_cell_new(scope, hint);
    pb_emit_name(scope, node, jump->label);
    if (!known || *known == '0')
        jump->succeeded = pb_state_merge(scope, jump->succeeded, state);
    if (!known || *known != '0')
        jump->failed = pb_state_merge(scope, jump->failed, state);
    return (PbPiece){node};
}

PbPiece pb_piece_land(const PbScope *scope, const PbJump *jump, PbPiece piece)
{
    JsonObject *block;

    if (!jump->label)
        return piece;
    block = pb_emit(scope, "block");
    pb_emit_name(scope, block, jump->label);
    piece.node = pb_emit_child(scope, block, "do", piece.node);
    piece.succeeded = pb_state_merge(scope, piece.succeeded, jump->succeeded);
    piece.failed = pb_state_merge(scope, piece.failed, jump->failed);
    return piece;
}

static gboolean reads_status(const PbScope *scope, const PbState *state, const PbCommand *command,
                             guint depth)
{
    const GPtrArray *children = command->children;
    const gboolean has_many =
        command->kind == PB_COMMAND_PIPELINE || command->kind == PB_COMMAND_CASE;
    const char *name =
        command->kind == PB_COMMAND_SIMPLE && command->words->len > 0
            ? pb_word_get_literal(scope->compiler->arena, command->words->pdata[0], FALSE)
            : NULL;
    const PbVariable *callee =
        name ? pb_state_find(state,
                             pb_arena_printf(scope->compiler->arena, PB_FUNCTION_PREFIX "%s", name))
             : NULL;
    gboolean reads = (command->effects & PB_EFFECT_READS_STATUS) &&
                     (children->len == 0 || command->kind == PB_COMMAND_CONDITION);

    if (command->kind == PB_COMMAND_FUNCTION || depth > PB_MAX_NODE_DEPTH ||
        !pb_compiler_charge(scope, 0, sizeof *command))
        return FALSE;
    /* A .bashrc returns with it. */
    if (name && PB_IS_ONE_OF(name, "source", "."))
        reads |= g_strstr_len(scope->script->text + command->start,
                              (gssize)(command->end - command->start), ".bashrc") != NULL;
    for (guint i = 0; i < command->redirects->len; i++)
        reads |= (((const PbRedirect *)command->redirects->pdata[i])->effects &
                  PB_EFFECT_READS_STATUS) != 0;
    for (guint i = 0; children->len > 0 && i < command->words->len; i++)
        reads |= (command->effects & PB_EFFECT_READS_STATUS) != 0;
    for (guint i = 0; !reads && i < children->len && (i == 0 || has_many); i++)
        reads = reads_status(scope, state, children->pdata[i], depth + 1);
    return reads || (callee && callee->function &&
                     reads_status(scope, state, callee->function->definition->children->pdata[0],
                                  depth + 1));
}

gboolean pb_piece_reads_status(const PbScope *scope, const PbState *state, const PbCommand *command)
{
    return reads_status(scope, state, command, 0);
}

gboolean pb_piece_exits_on_error(const PbScope *scope, const PbCommand *command,
                                 const PbState *state)
{
    return !scope->errexit_ignored &&
           pb_state_has_option(scope, state, command->start, PB_SET_ERREXIT);
}

gboolean pb_piece_ends_shell(const PbScope *scope, PbMode mode)
{
    return mode == PB_MODE_STATUS && !scope->tested;
}

PbPiece pb_piece_leave(PbScope *scope, JsonObject *node, PbState state)
{
    if (scope->has_trap)
        scope->at_exit = pb_state_merge(scope, scope->at_exit, state);
    return (PbPiece){node};
}

void pb_piece_end_in_call(PbScope *scope, PbState state)
{
    if (scope->call)
        pb_piece_leave(scope, NULL, state);
}

PbPiece pb_piece_settle(PbScope *scope, const PbCommand *command, PbPiece piece, PbMode mode)
{
    const unsigned options = piece.failed.options | piece.failed.unsure_options;

    if (pb_piece_ends_shell(scope, mode) && (piece.stops || (options & PB_SET_ERREXIT)))
        pb_piece_end_in_call(scope, piece.failed);
    if (pb_piece_ends_shell(scope, mode) || !piece.failed.reached)
        return piece;
    piece.stops = piece.stops || pb_piece_exits_on_error(scope, command, &piece.failed);
    if (mode == PB_MODE_STATUS && !piece.stops)
        return piece;
    if (piece.stops)
        pb_piece_leave(scope, NULL, piece.failed);
    else
        piece.succeeded = pb_piece_merge(scope, piece);
    piece.failed = (PbState){0};
    if (mode == PB_MODE_STATUS)
        return (PbPiece){pb_emit_or_exit(scope, piece.node), piece.succeeded};
    return piece;
}

PbPiece pb_builtin_refuse(const PbScope *scope, const PbInvocation *call)
{
    pb_compiler_refuse(scope, call->command->start, pb_shell_get_refusal(call->argv[0]),
                       call->argv[0]);
    return pb_piece_of(NULL, call->state);
}
