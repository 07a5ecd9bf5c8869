/* The one way to hand a request to the broker. follow.h then follows it to its end.
 *
 * For another host, local descriptors stand in for those that the relay holds. When the connection
 * drops, output goes on from what the broker kept, without a byte lost or repeated. Input cannot.
 */
#pragma once

#include "agent-client/connection/kept.h"

typedef struct {
    int fds[3];                 /* gets the plan's standard input, output and error */
    const char *const *options; /* those of StreamWith, or NULL for Stream */
    gboolean framed;            /* gets whether it was StreamWith, which an old broker lacks */
    /* For another host only, and called in any thread */
    PbGapFunc on_gap;
    void (*on_drop)(
        gboolean input_sent); /* before the input's descriptor closes, if it is framed */
} PbLivePipes;

/* Gives the job. Without `pipes`, its output is only kept. */
char *pb_submit_request(PbConnection *broker, const char *request, PbLivePipes *pipes,
                        GError **error);
