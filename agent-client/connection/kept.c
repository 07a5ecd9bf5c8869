#include "agent-client/connection/kept.h"

#include "agent-client/commands/commands.h"
#include "agent-client/terminal/pump.h"
#include "agent-client/terminal/report.h"
#include "base/error.h"
#include "base/lookup.h"

#include <glib/gi18n.h>
#include <signal.h>

enum {
    CHUNK_BYTES = 1024 * 1024,
    /* The broker does not wake a caller for output. */
    FOLLOW_MILLISECONDS = 200,
};

/* The dropped part grows while a job runs, so its end is asked for anew. */
static gboolean skip_dropped(PbConnection *broker, const char *job, PbKeptCopy *output, guint64 end,
                             GError **error)
{
    g_autoptr(JsonObject) result = pb_broker_wait(broker, job, 0, NULL, error);
    g_autofree char *member = g_strconcat(output->stream, "_dropped", NULL);
    guint64 resume = pb_lookup_int(pb_lookup_object(result, member), "to", 0);
    g_autofree char *size = NULL;

    if (!result)
        return FALSE;
    if (resume <= output->offset)
        resume = end;
    size = g_format_size_full(resume - output->offset, G_FORMAT_SIZE_IEC_UNITS);
    pb_say(_("%s of %s is missing here: the broker keeps only so much of a job's output"), size,
           output->stream);
    output->missed += resume - output->offset;
    output->offset = resume;
    return TRUE;
}

static gboolean write_chunk(PbKeptCopy *output, GBytes *chunk, GError **error)
{
    const gsize length = g_bytes_get_size(chunk);
    const int cause = pb_pump_write(output->fd, g_bytes_get_data(chunk, NULL), length);

    output->offset += length;
    if (cause)
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(cause), _("cannot write %s: %s"),
                    output->stream, g_strerror(cause));
    return cause == 0;
}

gboolean pb_kept_copy(PbConnection *broker, JsonObject *result, PbKeptCopy *output, GError **error)
{
    g_autofree char *member = g_strconcat(output->stream, "_bytes", NULL);
    const guint64 end = pb_lookup_int(result, member, 0);
    const char *job = pb_lookup_string(result, "job");
    gboolean going = TRUE;

    while (going && output->offset < end) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(GBytes) chunk =
            pb_broker_read_output(broker, job, output->stream, output->offset, CHUNK_BYTES, &cause);

        if (!chunk && !g_error_matches(cause, PB_ERROR, PB_ERROR_NOT_FOUND)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return FALSE;
        }
        going = chunk && g_bytes_get_size(chunk) > 0
                    ? write_chunk(output, chunk, error)
                    : skip_dropped(broker, job, output, end, error);
    }
    return going;
}

JsonObject *pb_kept_follow(PbConnection *broker, const char *job, PbKeptCopy *outputs, gsize count,
                           GError **error)
{
    for (guint patience = 0;; patience = FOLLOW_MILLISECONDS) {
        g_autoptr(JsonObject) result = pb_broker_wait(broker, job, patience, NULL, error);

        if (!result)
            return NULL;
        for (gsize i = 0; i < count; i++) {
            if (!pb_kept_copy(broker, result, &outputs[i], error))
                return NULL;
        }
        if (pb_result_has_ended(result))
            return g_steal_pointer(&result);
    }
}

int pb_kept_report_error(const GError *error)
{
    return g_error_matches(error, G_FILE_ERROR, G_FILE_ERROR_PIPE) ? PB_STATUS_SIGNAL + SIGPIPE
                                                                   : pb_report_error(error);
}
