/* Copies the output that the broker kept of a job. */
#pragma once

#include "agent-client/connection/connection.h"

typedef struct {
    const char *stream; /* "stdout" or "stderr" */
    int fd;
    guint64 offset;
    guint64 missed; /* bytes that the broker no longer had */
} PbKeptCopy;

/* Copies from `offset` to as far as `result` says that the stream has come. It says so where the
 * broker dropped a part. A reader that has left is G_FILE_ERROR_PIPE. */
gboolean pb_kept_copy(PbConnection *broker, JsonObject *result, PbKeptCopy *output, GError **error);

/* Copies each of `outputs` until the job has ended, and gives its result. */
JsonObject *pb_kept_follow(PbConnection *broker, const char *job, PbKeptCopy *outputs, gsize count,
                           GError **error);

/* Says the error, unless the reader has left, and returns the exit status for it. */
int pb_kept_report_error(const GError *error);
