/* Copies the output that the broker kept of a job. */
#pragma once

#include "agent-client/connection/connection.h"

typedef struct {
    const char *stream; /* "stdout" or "stderr" */
    int fd;
    guint64 offset;
    guint64 missed; /* bytes that the broker no longer had */
} PbOutput;

/* Copies from `offset` to as far as `result` says that the stream has come. It says so where the
 * broker dropped a part. A reader that has left is G_FILE_ERROR_PIPE. */
gboolean pb_output_copy(PbBroker *broker, JsonObject *result, PbOutput *output, GError **error);

/* Copies each of `outputs` until the job has ended, and gives its result. */
JsonObject *pb_output_follow(PbBroker *broker, const char *job, PbOutput *outputs, gsize count,
                             GError **error);

/* Says the error, unless the reader has left, and returns the exit status for it. */
int pb_output_report_error(const GError *error);
