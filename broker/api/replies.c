#include "api/replies.h"

#include "base/error.h"
#include "bus/activity.h"
#include "common/cleanup.h"
#include "execute/pipes.h"
#include "job/job.h"

#include <string.h>

enum {
    MAX_READ_BYTES = 1024 * 1024,
};

typedef struct {
    PbJob *job;   /* NULL once it has ended */
    char *result; /* NULL until then */
    PbOutput *outputs[2];
} View;

static void view_clear(View *view)
{
    g_free(view->result);
    g_clear_pointer(&view->outputs[0], pb_output_unref);
    g_clear_pointer(&view->outputs[1], pb_output_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(View, view_clear)

gboolean pb_reply_fail_not_found(const char *job, GError **error)
{
    return pb_fail(error, PB_ERROR_NOT_FOUND,
                   "there is no job %s that you may see; \"planctl jobs\" lists yours", job);
}

static gboolean view_open(View *view, const PbCall *call, GError **error)
{
    const PbEntry *entry = pb_store_find(call->broker->store, call->job);
    PbRecordEnd end = {NULL};

    view->job = g_hash_table_lookup(call->broker->jobs, call->job);
    if (!entry)
        return pb_reply_fail_not_found(call->job, error);
    if (!view->job && !pb_entry_read_end(entry, &end, error))
        return FALSE;
    view->result = end.result;
    for (guint i = 0; i < G_N_ELEMENTS(view->outputs); i++)
        view->outputs[i] = view->job ? pb_output_ref(view->job->outputs[i])
                                     : pb_entry_open_output(entry, i, end.totals[i]);
    return TRUE;
}

static GVariant *take_text(char *text)
{
    return text ? g_variant_new("(@s)", g_variant_new_take_string(text)) : NULL;
}

GVariant *pb_reply_path(PbCall *call, GError **error)
{
    g_autofree char *path = g_strconcat(PB_BUS_JOBS, call->job, NULL);

    return g_variant_new("(o)", path);
}

GVariant *pb_reply_result(PbCall *call, GError **error)
{
    g_auto(View) view = {NULL};

    if (!view_open(&view, call, error))
        return NULL;
    if (view.job)
        view.result = pb_result_format(&view.job->result);
    return take_text(pb_result_add_output(view.result, view.outputs));
}

GVariant *pb_reply_preview(PbCall *call, GError **error)
{
    const PbEntry *entry = pb_store_find(call->broker->store, call->job);

    if (!entry) {
        pb_reply_fail_not_found(call->job, error);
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

    g_variant_get(call->arguments, "(&stu)", &stream, &offset, &length);
    if (!g_strv_contains(PB_STREAM_NAMES, stream)) {
        pb_fail(error, PB_ERROR_INVALID_REQUEST, "the stream must be \"stdout\" or \"stderr\"");
        return NULL;
    }
    if (!view_open(&view, call, error))
        return NULL;

    const PbOutput *output = view.outputs[g_str_equal(stream, PB_STREAM_NAMES[1])];
    if (pb_output_get_gap(output, &from, &to) && offset >= from && offset < to) {
        pb_fail(error, PB_ERROR_NOT_FOUND,
                "that part of %s was not kept; go on at offset %" G_GUINT64_FORMAT, stream, to);
        return NULL;
    }

    g_autoptr(GBytes) bytes = pb_output_read(output, offset, MIN(length, MAX_READ_BYTES));
    return g_variant_new("(@ay)", g_variant_new_from_bytes(G_VARIANT_TYPE_BYTESTRING, bytes, TRUE));
}

/* Until the plan runs, each new caller gets a new pipe, so that the plan does not read what a
 * caller that was cut off had half written. */
static gboolean renew_input(PbJob *job, GError **error)
{
    int ends[2];

    if (job->phase > PB_PHASE_RUNNING || job->run ||
        !pb_request_reads_requester(pb_plan_get_request(job->prepared.plan)))
        return TRUE;
    if (!pb_pipe_open(ends, TRUE, FALSE, error))
        return FALSE;
    g_clear_pointer(&job->feeder, pb_feeder_stop);
    pb_fd_close(&job->input[0]);
    memcpy(job->input, ends, sizeof ends);
    return TRUE;
}

/* Where the plan's input is taken, or it has none, the caller gets a socket that nobody reads. */
static int open_input(PbJob *job, GError **error)
{
    int ends[2];

    if (!pb_pipe_open_for_bus(ends, error))
        return -1;

    pb_autofd int reader = ends[0];
    pb_autofd int writer = ends[1];
    if (job && job->input[1] < 0 && !renew_input(job, error))
        return -1;
    if (job && job->input[1] >= 0) {
        job->feeder = pb_feeder_start(reader, job->input[1], error);
        if (!job->feeder)
            return -1;
        pb_fd_close(&job->input[1]);
    }
    return pb_fd_steal(&writer);
}

static void release_listener(gpointer user)
{
    ((PbUser *)user)->listeners--;
    pb_activity_release();
}

static int open_listener(const View *view, guint stream, PbUser *user, GError **error)
{
    PbCollector *live = view->job ? view->job->collectors[stream] : NULL;
    int ends[2];

    if (!pb_pipe_open_for_bus(ends, error))
        return -1;

    PbCollector *collector = live ? live : pb_collector_new(view->outputs[stream]);
    user->listeners++;
    pb_activity_hold();
    pb_collector_set_listener(collector, ends[1], release_listener, user);
    if (!live)
        pb_collector_finish(collector);
    return ends[0];
}

/* Takes `fd`. */
static gboolean hand_over(PbCall *call, int fd, GError **error)
{
    pb_autofd int own = fd;

    return own >= 0 && (g_unix_fd_list_append(call->fds, own, NULL) >= 0 ||
                        pb_fail_errno(error, "pass a socket"));
}

GVariant *pb_reply_streams(PbCall *call, GError **error)
{
    g_autofree char *path = g_strconcat(PB_BUS_JOBS, call->job, NULL);
    g_auto(View) view = {NULL};

    if (!view_open(&view, call, error) || !hand_over(call, open_input(view.job, error), error) ||
        !hand_over(call, open_listener(&view, 0, call->peer->user, error), error) ||
        !hand_over(call, open_listener(&view, 1, call->peer->user, error), error)) {
        g_prefix_error(error,
                       "job %s was accepted and may run, but its streams failed: ", call->job);
        return NULL;
    }
    return g_variant_new("(ohhh)", path, 0, 1, 2);
}
