/* Copies the output that the broker kept of a job. */
#pragma once

#include "agent-client/connection/broker.h"

/* Told where the copy leaps over `bytes` that the broker no longer has. */
typedef void (*PbGapFunc)(PbStream stream, guint64 bytes);

typedef struct {
    PbStream stream;
    int fd;
    PbGapFunc on_gap;
    guint64 offset;
    guint64 missed;
} PbKeptCopy;

/* Copies from `offset` to as far as `snapshot` says that the stream has come. A reader that has
 * left is G_FILE_ERROR_PIPE. */
gboolean pb_kept_copy(PbConnection *broker, const PbSnapshot *snapshot, PbKeptCopy *output,
                      GError **error);

/* Copies each of `outputs`, as far as it has come or until the job has ended. */
gboolean pb_kept_copy_job(PbConnection *broker, const char *job, PbKeptCopy *outputs, gsize count,
                          gboolean until_end, GError **error);
