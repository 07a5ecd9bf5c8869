#include "job/streams.h"

#include "common/cleanup.h"
#include "execute/collector.h"
#include "execute/feeder.h"
#include "execute/pipes.h"

struct PbJobStreams {
    gboolean awaits_input; /* the plan reads from the requester, and has not begun */
    int input[2];
    PbFeeder *feeder;
    PbOutput *outputs[PB_STREAM_COUNT];
    PbCollector *collectors[PB_STREAM_COUNT]; /* NULL once closed */
};

static PbJobStreams *streams_new(void)
{
    const PbJobStreams streams = {.input = {-1, -1}};

    return g_memdup2(&streams, sizeof streams);
}

PbJobStreams *pb_streams_new(PbEntry *entry, const PbPlan *plan, void (*grown)(gpointer data),
                             gpointer data)
{
    PbJobStreams *streams = streams_new();

    streams->awaits_input = pb_request_reads_requester(pb_plan_get_request(plan));
    for (PbStream i = 0; i < PB_STREAM_COUNT; i++) {
        streams->outputs[i] = pb_entry_new_output(entry, i);
        streams->collectors[i] = pb_collector_new(streams->outputs[i], grown, data);
    }
    return streams;
}

PbJobStreams *pb_streams_new_ended(const PbEntry *entry, const guint64 totals[PB_STREAM_COUNT])
{
    PbJobStreams *streams = streams_new();

    for (PbStream i = 0; i < PB_STREAM_COUNT; i++)
        streams->outputs[i] = pb_entry_open_output(entry, i, totals[i]);
    return streams;
}

void pb_streams_free(PbJobStreams *streams)
{
    pb_streams_close(streams);
    for (PbStream i = 0; i < PB_STREAM_COUNT; i++)
        pb_output_unref(streams->outputs[i]);
    g_free(streams);
}

PbOutput *const *pb_streams_get_outputs(const PbJobStreams *streams)
{
    return streams->outputs;
}

static void close_input(PbJobStreams *streams)
{
    g_clear_pointer(&streams->feeder, pb_feeder_stop);
    pb_fd_close(&streams->input[0]);
    pb_fd_close(&streams->input[1]);
}

gboolean pb_streams_open(PbJobStreams *streams, PbRunSetup *setup, GError **error)
{
    for (PbStream i = 0; i < PB_STREAM_COUNT; i++) {
        int ends[2];

        if (!pb_collector_open(streams->collectors[i], ends, error))
            return FALSE;
        setup->drains[i] = ends[0];
        setup->outputs[i] = ends[1];
    }
    if (streams->awaits_input && streams->input[0] < 0 &&
        !pb_pipe_open(streams->input, TRUE, FALSE, error))
        return FALSE;
    streams->awaits_input = FALSE;
    setup->requester_input = streams->input[0];
    return TRUE;
}

void pb_streams_close(PbJobStreams *streams)
{
    for (PbStream i = 0; i < PB_STREAM_COUNT; i++)
        g_clear_pointer(&streams->collectors[i], pb_collector_finish);
    streams->awaits_input = FALSE;
    close_input(streams);
}

/* Until the plan runs, each new caller gets a new pipe, so that the plan does not read what a
 * caller that was cut off had half written. */
static gboolean renew_input(PbJobStreams *streams, GError **error)
{
    int ends[2];

    if (!pb_pipe_open(ends, TRUE, FALSE, error))
        return FALSE;
    close_input(streams);
    streams->input[0] = ends[0];
    streams->input[1] = ends[1];
    return TRUE;
}

int pb_streams_attach_input(PbJobStreams *streams, GError **error)
{
    int ends[2];

    if (!pb_pipe_open_for_bus(ends, error))
        return -1;

    pb_autofd int reader = ends[0];
    pb_autofd int writer = ends[1];
    if (streams->awaits_input && streams->input[1] < 0 && !renew_input(streams, error))
        return -1;
    if (streams->input[1] >= 0) {
        streams->feeder = pb_feeder_start(reader, streams->input[1], error);
        if (!streams->feeder)
            return -1;
        pb_fd_close(&streams->input[1]);
    }
    return pb_fd_steal(&writer);
}

static void release_listener(gpointer user)
{
    pb_user_release(user, PB_HOLDING_LISTENER);
}

int pb_streams_attach_listener(PbJobStreams *streams, PbStream stream, PbUser *user, GError **error)
{
    PbCollector *live = streams->collectors[stream];
    int ends[2];

    if (!pb_pipe_open_for_bus(ends, error))
        return -1;

    PbCollector *collector = live ? live : pb_collector_new(streams->outputs[stream], NULL, NULL);
    pb_user_hold(user, PB_HOLDING_LISTENER);
    pb_collector_set_listener(collector, ends[1], release_listener, user);
    if (!live)
        pb_collector_finish(collector);
    return ends[0];
}
