/* Carries one stream from the steps' pipe into its PbOutput, and to at most one listener's socket.
 * No byte passes through the daemon's memory on the way. A slow listener slows the steps; one
 * that has gone does not. */
#pragma once

#include "store/output.h"

typedef struct PbCollector PbCollector;

/* `grown` is called from the main loop when the steps have written, so only between opening and
 * finishing. */
PbCollector *pb_collector_new(PbOutput *output, void (*grown)(gpointer owner), gpointer owner);

/* Makes the steps' pipe. Both ends stay the collector's. */
gboolean pb_collector_open(PbCollector *collector, int ends[2], GError **error);

/* Takes `fd`, a socket, in place of any earlier listener, and sends it the kept stream from its
 * start. `release(data)` is called when that listener is done with. */
void pb_collector_set_listener(PbCollector *collector, int fd, GDestroyNotify release,
                               gpointer data);

/* Keeps what the steps have written so far, and then calls `done`, perhaps at once. */
void pb_collector_drain(PbCollector *collector, GSourceOnceFunc done, gpointer data);

/* Gives up the collector, which frees itself once its listener has had all that was kept. */
void pb_collector_finish(PbCollector *collector);
