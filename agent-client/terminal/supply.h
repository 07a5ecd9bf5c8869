/* Supplies a job with standard input, from a thread, once in a process.
 *
 * It sends a copy of what waits there, and takes only as much as the broker says that the steps
 * have read. It ends their input only where its own has ended. A broker without frames says
 * nothing, and all that is sent to it is taken. */
#pragma once

#include "agent-client/connection/submit.h"
#include "agent-client/terminal/source.h"

typedef struct {
    gboolean wanted;  /* the steps are known to have read some */
    gboolean whole;   /* the end was sent */
    int unreadable;   /* the errno with which standard input failed, or 0 */
    gboolean dropped; /* the connection went before all input was sent */
    gboolean gave_up; /* for one of these two, it has cancelled the job */
} PbSupplyEnd;

/* Takes `source`, and the input of `pipes`. */
void pb_supply_start(PbConnection *broker, const char *job, PbSource *source, PbLivePipes *pipes);

/* For PbLivePipes, at any time. */
void pb_supply_note_drop(gboolean input_sent);

/* For when the job has ended, even if nothing was started. Waits for the broker's last count, at
 * most until the monotonic `deadline`. */
PbSupplyEnd pb_supply_finish(gint64 deadline);
