#include "agent-client/window/tracker.h"

#include "agent-client/connection/follow.h"
#include "agent-client/window/trip.h"
#include "base/lookup.h"
#include "base/text.h"

enum {
    MAX_OUTPUT_BYTES = 64 * 1024, /* of a stream, in one report */
    /* The broker holds a call that was given up until then. */
    PATIENCE_MILLISECONDS = 10000,
};

typedef struct {
    PbTrip trip;
    char *job;
    PbTrackerFunc listener;
    gpointer data;
    guint64 offsets[PB_STREAM_COUNT];
    gint64 shown; /* the question of the last preview, 0 for none, and -1 before the first */
} Tracker;

typedef struct {
    PbProgressReport report;
    GCancellable *cancellable;
    PbTrackerFunc listener;
    gpointer data;
} Delivery;

static void deliver(gpointer data)
{
    g_autofree Delivery *delivery = data;
    PbProgressReport *report = &delivery->report;

    if (!g_cancellable_is_cancelled(delivery->cancellable))
        delivery->listener(report, delivery->data);
    g_clear_pointer(&report->job, pb_snapshot_free);
    g_clear_pointer(&report->preview, pb_preview_free);
    g_clear_pointer(&report->changes, json_object_unref);
    for (PbStream stream = 0; stream < PB_STREAM_COUNT; stream++)
        g_free(report->output[stream]);
    g_object_unref(delivery->cancellable);
}

static char *make_printable(const char *bytes, gsize length)
{
    g_autofree char *valid = g_utf8_make_valid(bytes, (gssize)length);
    g_autoptr(GString) text = g_string_new(valid);

    g_string_replace(text, "\r\n", "\n", 0);

    g_auto(GStrv) columns = g_strsplit(text->str, "\t", -1);
    for (gsize i = 0; columns[i]; i++) {
        g_autofree char *column = columns[i];

        columns[i] = pb_text_printable(column);
    }
    return g_strjoinv("\t", columns);
}

/* The rest of a character, or the newline after a carriage return, may still come. */
static gsize measure_settled(const char *bytes, gsize length)
{
    const char *last = g_utf8_find_prev_char(bytes, bytes + length);

    return last && (*last == '\r' || g_utf8_next_char(last) > bytes + length)
               ? (gsize)(last - bytes)
               : length;
}

static void read_output(Tracker *tracker, PbProgressReport *report, PbStream stream)
{
    const PbStreamSnapshot *kept = &report->job->streams[stream];
    const guint64 offset = tracker->offsets[stream];
    const guint64 start =
        MAX(MAX(offset, kept->gap_to), kept->bytes - MIN(kept->bytes, MAX_OUTPUT_BYTES));
    g_autoptr(GBytes) chunk = start < kept->bytes
                                  ? pb_broker_read_output(tracker->trip.broker, tracker->job,
                                                          stream, start, MAX_OUTPUT_BYTES, NULL)
                                  : NULL;
    gsize length = 0;
    const char *bytes = chunk ? g_bytes_get_data(chunk, &length) : NULL;

    if (length > 0 && !pb_snapshot_has_ended(report->job))
        length = measure_settled(bytes, length);
    if (length == 0)
        return;
    report->output[stream] = make_printable(bytes, length);
    report->skipped[stream] = start - offset;
    tracker->offsets[stream] = start + length;
}

/* Returns FALSE where the job has gone on to another question since `job` was read. */
static gboolean read_preview(Tracker *tracker, const PbSnapshot *job, PbProgressReport *report)
{
    const gint64 question = job->asks ? job->question : 0;
    g_autoptr(PbPreview) preview =
        question == tracker->shown
            ? NULL
            : pb_broker_describe(tracker->trip.broker, tracker->job, &tracker->trip.error);

    if (!preview)
        return !tracker->trip.error;
    if (pb_lookup_int(preview->json, "question", 0) != (job->is_later ? question : 0))
        return FALSE;
    tracker->shown = question;
    report->preview = g_steal_pointer(&preview);
    return TRUE;
}

static guint hear(const PbSnapshot *job, gpointer data)
{
    Tracker *tracker = data;
    Delivery delivery = {.listener = tracker->listener, .data = tracker->data};

    if (!read_preview(tracker, job, &delivery.report))
        return tracker->trip.error ? PB_FOLLOW_STOP : PATIENCE_MILLISECONDS;

    /* Two threads cannot share a JsonObject. */
    g_autofree char *copy = pb_json_object_to_text(job->json);
    delivery.report.job = pb_snapshot_parse(copy, NULL);
    for (PbStream stream = 0; stream < PB_STREAM_COUNT; stream++)
        read_output(tracker, &delivery.report, stream);
    if (job->authorized && !job->is_grant &&
        (pb_snapshot_has_ended(job) || job->awaits_confirmation))
        delivery.report.changes =
            pb_broker_read_changes(tracker->trip.broker, tracker->job, FALSE, NULL, NULL);
    delivery.cancellable = g_object_ref(tracker->trip.cancellable);
    g_timeout_add_once(0, deliver, g_memdup2(&delivery, sizeof delivery));
    return PATIENCE_MILLISECONDS;
}

static void follow(PbTrip *trip)
{
    Tracker *tracker = (Tracker *)trip;
    const PbFollower follower = {hear, tracker, PB_TOPIC_STEPS | PB_TOPIC_OUTPUT,
                                 trip->cancellable};
    g_autoptr(PbSnapshot) last =
        pb_connection_wake(trip->broker, &trip->error)
            ? pb_follow_job(trip->broker, tracker->job, &follower, &trip->error)
            : NULL;

    if (last && !trip->error)
        hear(last, tracker);
}

static void on_ended(PbTrip *trip)
{
    const Tracker *tracker = (Tracker *)trip;

    if (trip->error)
        tracker->listener(&(PbProgressReport){.error = trip->error}, tracker->data);
}

static void clear_tracker(PbTrip *trip)
{
    g_free(((Tracker *)trip)->job);
}

void pb_tracker_start(PbConnection *broker, const char *job, GCancellable *cancellable,
                      PbTrackerFunc listener, gpointer data)
{
    static const PbTripKind KIND = {follow, on_ended, clear_tracker};
    const Tracker tracker = {.job = g_strdup(job), listener, data, .shown = -1};

    pb_trip_start(g_memdup2(&tracker, sizeof tracker), &KIND, broker, cancellable);
}
