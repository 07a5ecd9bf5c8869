#include "api/replies.h"

#include "api/cursor.h"
#include "base/json.h"
#include "base/names.h"
#include "job/job.h"

#include <string.h>

enum {
    MAX_READ_BYTES = 1024 * 1024,
    INLINE_BYTES = 256 * 1024, /* of each stream, in a result */
};

typedef struct {
    PbJob *job; /* NULL once it has gone; then the view owns the other two */
    PbJobStreams *streams;
    char *result;
} View;

static void view_clear(View *view)
{
    g_free(view->result);
    if (!view->job)
        g_clear_pointer(&view->streams, pb_streams_free);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(View, view_clear)

gboolean pb_reply_fail_not_found(const char *job, GError **error)
{
    return pb_fail(error, PB_ERROR_NOT_FOUND,
                   "there is no job %s that you may see; \"planctl jobs\" lists yours", job);
}

static gboolean view_open(View *view, const PbCall *call, GError **error)
{
    const PbEntry *entry = pb_store_find(pb_registry_get_store(), pb_call_get_job(call));
    PbRecordEnd end = {NULL};

    view->job = pb_registry_find(pb_call_get_job(call));
    if (!entry) {
        pb_reply_fail_not_found(pb_call_get_job(call), error);
        return FALSE;
    }
    if (!view->job && !pb_entry_read_end(entry, &end, error))
        return FALSE;
    view->result = end.result;
    view->streams =
        view->job ? pb_job_get_streams(view->job) : pb_streams_new_ended(entry, end.totals);
    return TRUE;
}

static GVariant *take_text(char *text)
{
    return text ? g_variant_new("(@s)", g_variant_new_take_string(text)) : NULL;
}

GVariant *pb_reply_path(PbCall *call, GError **error)
{
    g_autofree char *path = g_strconcat(PB_BUS_JOBS, pb_call_get_job(call), NULL);

    return g_variant_new("(o)", path);
}

static void append_kept(GString *text, const PbOutput *output, guint64 offset, gsize most)
{
    g_autoptr(GBytes) bytes = pb_output_read(output, offset, most);

    if (g_bytes_get_size(bytes) > 0)
        g_string_append_len(text, g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes));
}

static const char *name_member(GString *buffer, const char *stream, const char *suffix)
{
    g_string_printf(buffer, "%s_%s", stream, suffix);
    return buffer->str;
}

static void add_stream(GString *out, const char *stream, const PbOutput *output)
{
    const guint64 total = pb_output_get_total(output);
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) name = g_string_new(NULL);
    guint64 from = 0;
    guint64 to = 0;
    const gboolean gap = pb_output_get_gap(output, &from, &to);

    append_kept(text, output, 0, INLINE_BYTES / 2);
    const guint64 tail = MAX(MAX(text->len, to), total - MIN(total, INLINE_BYTES / 2));
    append_kept(text, output, tail, INLINE_BYTES / 2);

    pb_json_add_bytes(out, stream, text->str, text->len);
    pb_json_add_int(out, name_member(name, stream, "bytes"), (gint64)total);
    pb_json_add_boolean(out, name_member(name, stream, "truncated"), text->len < total);
    if (gap) {
        pb_json_begin_object(out, name_member(name, stream, "dropped"));
        pb_json_add_int(out, "from", (gint64)from);
        pb_json_add_int(out, "to", (gint64)to);
        pb_json_end_object(out);
    }
}

/* `result` has no output members: the store does not keep them twice. */
static char *add_output(const char *result, PbOutput *const outputs[PB_STREAM_COUNT])
{
    GString *out = g_string_new_len(result, (gssize)(strlen(result) - strlen("}")));

    for (guint i = 0; PB_STREAM_NAMES[i]; i++)
        add_stream(out, PB_STREAM_NAMES[i], outputs[i]);
    pb_json_end_object(out);
    return g_string_free(out, FALSE);
}

static char *format_result(const PbCall *call, GError **error)
{
    g_auto(View) view = {NULL};

    if (!view_open(&view, call, error))
        return NULL;
    if (view.job)
        view.result = pb_job_format_result(view.job);
    return add_output(view.result, pb_streams_get_outputs(view.streams));
}

GVariant *pb_reply_result(PbCall *call, GError **error)
{
    return take_text(format_result(call, error));
}

GVariant *pb_reply_result_and_cursor(PbCall *call, GError **error)
{
    char *result = format_result(call, error);

    if (!result)
        return NULL;
    return g_variant_new(
        "(@s@s)", g_variant_new_take_string(result),
        g_variant_new_take_string(pb_cursor_for_job(pb_registry_find(pb_call_get_job(call)))));
}

GVariant *pb_reply_preview(PbCall *call, GError **error)
{
    const PbEntry *entry = pb_store_find(pb_registry_get_store(), pb_call_get_job(call));

    const PbJob *job = pb_registry_find(pb_call_get_job(call));

    if (job && pb_job_get_later_preview(job))
        return take_text(g_strdup(pb_job_get_later_preview(job)));
    if (!entry) {
        pb_reply_fail_not_found(pb_call_get_job(call), error);
        return NULL;
    }
    return take_text(pb_entry_read_preview(entry, error));
}

GVariant *pb_reply_output(PbCall *call, GError **error)
{
    g_auto(View) view = {NULL};
    const char *stream;
    guint64 offset;
    guint32 length;
    guint64 from = 0;
    guint64 to = 0;

    g_variant_get(pb_call_get_arguments(call), "(&stu)", &stream, &offset, &length);
    if (!g_strv_contains(PB_STREAM_NAMES, stream)) {
        pb_fail(error, PB_ERROR_INVALID_REQUEST, "the stream must be \"stdout\" or \"stderr\"");
        return NULL;
    }
    if (!view_open(&view, call, error))
        return NULL;

    const PbOutput *output =
        pb_streams_get_outputs(view.streams)[pb_names_find(PB_STREAM_NAMES, stream, PB_STDOUT)];
    if (pb_output_get_gap(output, &from, &to) && offset >= from && offset < to) {
        pb_fail(error, PB_ERROR_NOT_FOUND,
                "that part of %s was not kept; go on at offset %" G_GUINT64_FORMAT, stream, to);
        return NULL;
    }

    g_autoptr(GBytes) bytes = pb_output_read(output, offset, MIN(length, MAX_READ_BYTES));
    return g_variant_new("(@ay)", g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, TRUE));
}

static gboolean pass_listener(PbCall *call, const View *view, PbStream stream, GError **error)
{
    return pb_call_pass_fd(
        call, pb_streams_attach_listener(view->streams, stream, pb_call_get_user(call), error),
        error);
}

static GVariant *pass_streams(PbCall *call, gboolean framed, GError **error)
{
    g_autofree char *path = g_strconcat(PB_BUS_JOBS, pb_call_get_job(call), NULL);
    g_auto(View) view = {NULL};

    if (!view_open(&view, call, error) ||
        !pb_call_pass_fd(call, pb_streams_attach_input(view.streams, framed, error), error) ||
        !pass_listener(call, &view, PB_STDOUT, error) ||
        !pass_listener(call, &view, PB_STDERR, error)) {
        g_prefix_error(error, "job %s was accepted and may run, but its streams failed: ",
                       pb_call_get_job(call));
        return NULL;
    }
    return g_variant_new("(ohhh)", path, 0, 1, 2);
}

GVariant *pb_reply_streams(PbCall *call, GError **error)
{
    return pass_streams(call, FALSE, error);
}

GVariant *pb_reply_framed_streams(PbCall *call, GError **error)
{
    return pass_streams(call, TRUE, error);
}
