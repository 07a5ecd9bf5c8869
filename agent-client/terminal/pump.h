/* Copies one descriptor to another in a thread, so that a slow reader holds up nothing else. */
#pragma once

#include <glib.h>

typedef enum {
    PB_PUMP_OUTPUT, /* from a stream of the broker's, which it closes at the end */
    PB_PUMP_RESULT, /* the same, and a reader that has left raises SIGPIPE as an interruption */
} PbPumpKind;

typedef struct PbPump PbPump;

PbPump *pb_pump_start(PbPumpKind kind, int from, int to);

/* Waits until so many bytes are written, at most until the monotonic `deadline`. Only for a pump
 * that writes to a terminal. */
void pb_pump_await(PbPump *pump, guint64 bytes, gint64 deadline);

/* Waits for the end of the input, at most until the monotonic `deadline`, and frees the pump.
 * Returns 0, ETIMEDOUT, or the errno that stopped it. */
int pb_pump_finish(PbPump *pump, gint64 deadline, guint64 *copied);
