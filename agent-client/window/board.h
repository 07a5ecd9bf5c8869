/* The jobs that this user may see, kept up to date.
 *
 * At rest it knows only those that wait, and neither starts the daemon nor keeps it running. While
 * it is open it knows the rest too, over a connection of its own: a session, the right to see other
 * users' jobs and any password prompt end when it closes. */
#pragma once

#include "agent-client/window/survey.h"

typedef struct PbBoard PbBoard;

PbBoard *pb_board_new(void (*changed)(gpointer data), gpointer data);
void pb_board_free(PbBoard *board);

void pb_board_set_open(PbBoard *board, gboolean is_open);
/* Only the second, and opening, start a daemon. One that an administrator stops stays stopped. */
void pb_board_refresh(PbBoard *board);
void pb_board_wake(PbBoard *board);

/* A refresh after this window has given an answer. */
void pb_board_note_answer(PbBoard *board);

/* It is stale after the next change. */
const PbSurvey *pb_board_get_survey(const PbBoard *board);

/* These two hold until the board opens or closes, which cancels the second. */
PbConnection *pb_board_get_broker(const PbBoard *board);
GCancellable *pb_board_get_cancellable(const PbBoard *board);
