/* Runs a request the way a shell runs a command: with live output, Ctrl-C and an exit status. */
#pragma once

#include "agent-client/connection/connection.h"
#include "agent-client/connection/snapshot.h"
#include "agent-client/request/input.h"

typedef enum {
    PB_ATTEND_LIVE = 0,
    PB_ATTEND_JSON = 1 << 0, /* print the result instead of the output */
    PB_ATTEND_DETACH =
        1 << 1, /* return once the job is approved or waits to be confirmed, and print its id */
    PB_ATTEND_UNDO = 1 << 2, /* it has no output, so say how it went */
} PbAttendFlags;

/* Prepares and runs `input`, says on standard error what went wrong, and returns the exit status.
 * Ctrl-C, SIGTERM and a closed standard output cancel the job; any other end of this process
 * leaves it running, unless that cuts its input off. Call it from the main thread. Only one call
 * in a process may pass input on. */
int pb_attend_input(PbConnection *broker, const PbInput *input, PbAttendFlags flags);

/* The same as sudo would: SIGHUP and SIGQUIT cancel too, and the command gets the signal that
 * came. It may have no use for its input. A signal that ends it ends this process. `started`,
 * unless NULL, is called once if the job is allowed to run. */
int pb_attend_as_sudo(PbConnection *broker, const PbInput *input, void (*started)(void));

/* Asks for a grant, and gives its job once it is in force. Otherwise it says why not, sets `status`
 * and gives NULL. */
PbSnapshot *pb_attend_grant(PbConnection *broker, const char *request, int *status);

/* Waits for a job that exists, and returns its exit status. A signal leaves the job alone. */
int pb_attend_job(PbConnection *broker, const char *job, PbAttendFlags flags);

/* Runs the command `argv` of planctl on `host`, and returns its exit status. */
int pb_attend_remotely(const char *host, char **argv, gboolean terminal);
