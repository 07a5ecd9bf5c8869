/* Local pipes in place of those that the relay holds. When the connection drops, output goes on
 * from what the broker kept, without a byte lost or repeated. Input cannot. */
#pragma once

#include "agent-client/connection/connection.h"

/* For the job that the relay has just opened. `input_cut` becomes TRUE if the connection drops
 * before all input has been sent; it must last as long as `broker`. */
gboolean pb_stream_connect(PbConnection *broker, const char *job, int pipes[3], int *input_cut,
                           GError **error);
