#include "agent-client/shell/compile/branches.h"

#include "agent-client/shell/compile/questions.h"
#include "agent-client/shell/compile/substitution.h"
#include "agent-client/shell/compile/trace.h"
#include "agent-client/shell/expand/fields.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"

enum {
    MAX_NESTED_ARMS = 6, /* with more, each arm leaves a block, so that the plan stays flat */
    MILLISECONDS = 1000,
    SECONDS = 60,
};

/* `command` may be NULL. */
static PbPiece compile_branch(PbScope *scope, const PbInvocation *call, const PbCommand *command,
                              PbState state)
{
    return command && state.reached ? call->descent->command(scope, command, state, call->mode)
                                    : pb_piece_of(NULL, state);
}

PbPiece pb_compile_if(PbScope *scope, const PbInvocation *call)
{
    const GPtrArray *children = call->command->children;
    const PbPiece condition = pb_piece_test(scope, call->descent, children->pdata[0], call->state);
    const PbPiece yes = compile_branch(scope, call, children->pdata[1], condition.succeeded);
    const PbPiece no = compile_branch(scope, call, children->pdata[2], condition.failed);

    return pb_piece_choose(scope, condition, yes, no);
}

static PbPiece match_arm(PbScope *scope, const PbInvocation *call, const PbCommand *arm,
                         const PbTerm *subject, PbState state)
{
    PbExpansion expansion = pb_substitution_begin(scope, call);
    const PbTerm *truth = pb_term_number(scope, 0);

    expansion.state = state;
    expansion.tolerates_unset = TRUE;
    for (guint i = 0; i < arm->words->len && g_strcmp0(pb_term_get_text(truth), "1") != 0; i++)
        truth = pb_term_or(
            scope, truth,
            pb_question_match(scope, subject, pb_expand_pattern(&expansion, arm->words->pdata[i])));
    return pb_piece_after(&expansion, pb_piece_of(pb_emit_test(scope, truth), expansion.state));
}

static PbPiece compile_arms(PbScope *scope, const PbInvocation *call, guint first,
                            const PbTerm *subject, PbState state)
{
    const PbCommand *arm = call->command->children->pdata[first];

    if (!arm || !state.reached || scope->compiler->error)
        return pb_piece_of(NULL, state);

    const PbPiece condition = match_arm(scope, call, arm, subject, state);
    const PbPiece yes = compile_branch(scope, call, arm->children->pdata[0], condition.succeeded);

    return pb_piece_choose(scope, condition, yes,
                           compile_arms(scope, call, first + 1, subject, condition.failed));
}

/* Turns a chain of `else` into a list of `if`s that each leave a block. */
static JsonObject *flatten(const PbScope *scope, JsonObject *chain)
{
    PbJump jump = {0};
    JsonObject *list = NULL;

    while (chain && json_object_has_member(chain, "else")) {
        JsonObject *then = json_object_get_object_member(chain, "then");
        JsonObject *leave = pb_piece_jump(scope, &jump, "case", NULL, (PbState){0}).node;

        list = pb_emit_then(scope, list,
                            pb_emit_if(scope, json_object_get_object_member(chain, "if"),
                                       pb_emit_then(scope, then, leave), NULL));
        chain = json_object_get_object_member(chain, "else");
    }
    return pb_piece_land(scope, &jump, (PbPiece){pb_emit_then(scope, list, chain)}).node;
}

PbPiece pb_compile_case(PbScope *scope, const PbInvocation *call)
{
    const PbWord *word = call->command->words->pdata[0];
    PbExpansion expansion = pb_substitution_begin(scope, call);
    const PbTerm *subject;
    PbPiece piece;

    expansion.tolerates_unset = TRUE;
    pb_trace_source(&expansion, "case ", word->offset, word->end, " in");
    subject = pb_expand_text(&expansion, word);
    if (!subject->store)
        subject = pb_emit_snapshot(scope, &expansion.prelude, "case", subject);
    piece = compile_arms(scope, call, 0, subject, expansion.state);
    if (call->command->children->len > MAX_NESTED_ARMS && !pb_term_is_known(subject))
        piece.node = flatten(scope, piece.node);
    return pb_piece_after(&expansion, piece);
}

static const PbTerm *spell_time(const PbScope *scope, const PbTerm *time, gboolean is_portable)
{
    const PbTerm *second = pb_term_number(scope, MILLISECONDS);
    const PbTerm *minute = pb_term_number(scope, SECONDS);
    const PbTerm *seconds = PB_TERM(scope, "/", time, second);
    const PbTerm *fraction = PB_TERM(scope, "pad", PB_TERM(scope, "%", time, second),
                                     pb_term_text(scope, "3"), pb_term_text(scope, "0"));

    if (is_portable)
        return PB_TERM(scope, "join", pb_term_text(scope, "real "), seconds,
                       pb_term_text(scope, "."),
                       PB_TERM(scope, "substring", fraction, pb_term_text(scope, "0"),
                               pb_term_text(scope, "2")));
    return PB_TERM(scope, "join", pb_term_text(scope, "\nreal\t"),
                   PB_TERM(scope, "/", seconds, minute), pb_term_text(scope, "m"),
                   PB_TERM(scope, "%", seconds, minute), pb_term_text(scope, "."), fraction,
                   pb_term_text(scope, "s"));
}

PbPiece pb_compile_time(PbScope *scope, const PbInvocation *call)
{
    const PbVariable *format = pb_state_find(&call->state, "TIMEFORMAT");

    if (!call->command->name && format && (format->term || format->unsure))
        pb_compiler_refuse(scope, call->command->start, PB_REFUSAL_TIME_FORMAT, NULL);

    const PbTerm *clock = PB_TERM(scope, "clock", NULL);
    JsonObject *before = NULL;
    JsonObject *after = NULL;
    const PbTerm *start = pb_emit_snapshot(scope, &before, "start", clock);
    PbPiece piece =
        pb_piece_keep(scope, call->descent, call->command->children->pdata[0], call->state);
    const PbTerm *time = pb_emit_snapshot(scope, &after, "time", PB_TERM(scope, "-", clock, start));

    after = pb_emit_then(
        scope, after,
        pb_emit_complaint(scope, spell_time(scope, time, call->command->name != NULL)));
    piece.node = pb_emit_then(scope, before, pb_emit_followed_by(scope, piece.node, after));
    return piece;
}
