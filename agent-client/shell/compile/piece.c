#include "agent-client/shell/compile/piece.h"

#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/vocabulary.h"

PbPiece pb_piece_of(JsonObject *node, PbState state)
{
    return (PbPiece){node, state, node ? state : (PbState){0}};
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
    scope->at_exit = pb_state_merge(scope, scope->at_exit, state);
    return (PbPiece){node};
}

PbPiece pb_piece_settle(PbScope *scope, const PbCommand *command, PbPiece piece, PbMode mode)
{
    if (mode == PB_MODE_STATUS || !piece.failed.reached)
        return piece;
    piece.stops = piece.stops || pb_piece_exits_on_error(scope, command, &piece.failed);
    if (piece.stops)
        scope->at_exit = pb_state_merge(scope, scope->at_exit, piece.failed);
    else
        piece.succeeded = pb_state_merge(scope, piece.succeeded, piece.failed);
    piece.failed = (PbState){0};
    return piece;
}

PbPiece pb_builtin_refuse(const PbScope *scope, const PbInvocation *call)
{
    pb_compiler_refuse(scope, call->command->start, pb_shell_get_refusal(call->argv[0]),
                       call->argv[0]);
    return pb_piece_of(NULL, call->state);
}
