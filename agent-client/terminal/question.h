/* A job's questions, as the terminal that waits for the job learns of them. Each is announced once,
 * and where no polkit agent takes it, it is put to the person at this terminal. */
#pragma once

#include "agent-client/connection/connection.h"
#include "agent-client/connection/snapshot.h"
#include "agent-client/terminal/tty-agent.h"

typedef struct {
    PbConnection *broker;
    gboolean may_prompt;   /* this process made the request, on this host */
    gboolean shares_input; /* the job, once it runs, reads from the terminal */

    /* The rest starts as zeroes. */
    guint number;
    gboolean lacks_requester;
    PbDialogState dialog;
    gint64 since;
    gboolean announced;
    gboolean offered;
    PbTtyAgent *agent;
    gboolean asked_to_confirm;
} PbQuestions;

/* For a PbFollower, with each snapshot of a job that has not ended. */
guint pb_questions_hear(PbQuestions *questions, const PbSnapshot *snapshot);
/* For when the job is followed no further. `last` may be NULL. */
void pb_questions_end(PbQuestions *questions, const PbSnapshot *last);
