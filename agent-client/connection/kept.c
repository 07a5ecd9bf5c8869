#include "agent-client/connection/kept.h"

#include "agent-client/connection/follow.h"
#include "base/write.h"

#include <glib/gi18n.h>

enum {
    CHUNK_BYTES = 1024 * 1024,
};

typedef struct {
    PbConnection *broker;
    PbKeptCopy *outputs;
    gsize count;
    gboolean until_end;
    gboolean failed;
    GError **error;
} Copier;

/* The dropped part grows while a job runs, so its end is asked for anew. */
static gboolean skip_dropped(PbConnection *broker, const char *job, PbKeptCopy *output, guint64 end,
                             GError **error)
{
    g_autoptr(PbSnapshot) snapshot = pb_broker_read_job(broker, job, error);

    if (!snapshot)
        return FALSE;

    const guint64 gap_end = snapshot->streams[output->stream].gap_to;
    const guint64 resume = gap_end > output->offset ? gap_end : end;

    output->on_gap(output->stream, resume - output->offset);
    output->missed += resume - output->offset;
    output->offset = resume;
    return TRUE;
}

static gboolean write_chunk(PbKeptCopy *output, GBytes *chunk, GError **error)
{
    const gsize length = g_bytes_get_size(chunk);
    const int cause = pb_write_all(output->fd, g_bytes_get_data(chunk, NULL), length);

    output->offset += length;
    if (cause)
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause), _("cannot write %s: %s"),
                    PB_STREAM_NAMES[output->stream], g_strerror(cause));
    return cause == 0;
}

gboolean pb_kept_copy(PbConnection *broker, const PbSnapshot *snapshot, PbKeptCopy *output,
                      GError **error)
{
    const guint64 end = snapshot->streams[output->stream].bytes;
    gboolean going = TRUE;

    while (going && output->offset < end) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(GBytes) chunk = pb_broker_read_output(broker, snapshot->job, output->stream,
                                                        output->offset, CHUNK_BYTES, &cause);

        if (!chunk && !g_error_matches(cause, PB_ERROR, PB_ERROR_NOT_FOUND)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return FALSE;
        }
        going = chunk && g_bytes_get_size(chunk) > 0
                    ? write_chunk(output, chunk, error)
                    : skip_dropped(broker, snapshot->job, output, end, error);
    }
    return going;
}

static guint copy_news(const PbSnapshot *snapshot, gpointer data)
{
    Copier *copier = data;

    for (gsize i = 0; i < copier->count && !copier->failed; i++)
        copier->failed =
            !pb_kept_copy(copier->broker, snapshot, &copier->outputs[i], copier->error);
    return copier->until_end && !copier->failed ? PB_FOLLOW_ON : PB_FOLLOW_STOP;
}

gboolean pb_kept_copy_job(PbConnection *broker, const char *job, PbKeptCopy *outputs, gsize count,
                          gboolean until_end, GError **error)
{
    Copier copier = {broker, outputs, count, until_end, FALSE, error};
    g_autoptr(PbSnapshot) last =
        pb_follow_job(broker, job, &(PbFollower){copy_news, &copier, PB_TOPIC_OUTPUT}, error);

    if (last)
        copy_news(last, &copier);
    return last && !copier.failed;
}
