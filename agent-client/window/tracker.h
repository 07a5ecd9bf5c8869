/* Follows one job to its end, and hands each change to the main loop. */
#pragma once

#include "agent-client/connection/broker.h"

/* The listener may take any member, and leave NULL in its place. */
typedef struct {
    PbSnapshot *job;               /* NULL with `error` */
    PbPreview *preview;            /* where it is another than before; of the question of `job` */
    char *output[PB_STREAM_COUNT]; /* what is new, fit to show, or NULL */
    guint64 skipped[PB_STREAM_COUNT]; /* bytes that came before that, and are left out */
    JsonObject *changes;              /* once it has ended, or waits to be confirmed */
    GError *error;
} PbProgressReport;

typedef void (*PbTrackerFunc)(PbProgressReport *report, gpointer data);

/* It starts the daemon, but not again. Nothing is reported once `cancellable` is cancelled. */
void pb_tracker_start(PbConnection *broker, const char *job, GCancellable *cancellable,
                      PbTrackerFunc listener, gpointer data);
