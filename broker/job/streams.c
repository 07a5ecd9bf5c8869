#include "job/streams.h"

#include "common/cleanup.h"
#include "execute/collector.h"
#include "execute/feeder.h"
#include "execute/pipes.h"

struct PbJobStreams {
    const PbStreamEvents *events;
    gpointer data;
    PbPeer *client; /* the last that asked for the streams before they were committed, or NULL */
    PbStreamOptions options;
    gboolean committed;

    gboolean takes_input; /* the plan reads from the requester, and has not ended */
    int input[2];         /* the writing end too, so that a feeder's death is no end of input */
    PbFeeder *feeder;
    gboolean cut;
    PbTerminal *terminal;

    PbOutput *outputs[PB_STREAM_COUNT];
    PbCollector *collectors[PB_STREAM_COUNT]; /* NULL once closed */
    PbStream undrained;
    GSourceOnceFunc drained;
    gpointer drained_data;
};

static PbJobStreams *streams_new(void)
{
    const PbJobStreams streams = {.input = {-1, -1}};

    return g_memdup2(&streams, sizeof streams);
}

PbJobStreams *pb_streams_new(PbEntry *entry, const PbPlan *plan, const PbStreamEvents *events,
                             gpointer data)
{
    PbJobStreams *streams = streams_new();

    streams->events = events;
    streams->data = data;
    streams->takes_input = pb_request_reads_requester(pb_plan_get_request(plan));
    if (pb_plan_get_options(plan)->terminal)
        streams->terminal = pb_terminal_new(events->suspended, data);
    for (PbStream i = 0; i < PB_STREAM_COUNT; i++) {
        streams->outputs[i] = pb_entry_new_output(entry, i);
        streams->collectors[i] = pb_collector_new(streams->outputs[i], events->grown, data);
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
    g_clear_pointer(&streams->client, pb_peer_unref);
    g_free(streams);
}

PbOutput *const *pb_streams_get_outputs(const PbJobStreams *streams)
{
    return streams->outputs;
}

PbTerminal *pb_streams_get_terminal(const PbJobStreams *streams)
{
    return streams->terminal;
}

static void close_input(PbJobStreams *streams)
{
    g_clear_pointer(&streams->feeder, pb_feeder_stop);
    pb_pipe_close(streams->input, 2);
    streams->cut = FALSE;
}

static gboolean open_input(PbJobStreams *streams, GError **error)
{
    return streams->input[0] >= 0 || pb_pipe_open(streams->input, TRUE, FALSE, error);
}

void pb_streams_expect(PbJobStreams *streams, PbPeer *client, PbStreamOptions options)
{
    if (streams->committed)
        return;
    close_input(streams);
    pb_peer_replace(&streams->client, client);
    streams->options = options;
    if (streams->terminal)
        pb_terminal_resize(streams->terminal, options.window);
}

gboolean pb_streams_commit(PbJobStreams *streams)
{
    /* A client of Stream may write its input and leave. */
    const gboolean needs_client = streams->options.framed || !streams->feeder;
    const gboolean has_client = streams->client && !pb_peer_has_left(streams->client);

    streams->committed = TRUE;
    return !streams->takes_input || (!streams->cut && (has_client || !needs_client));
}

gboolean pb_streams_are_joined(const PbJobStreams *streams)
{
    return streams->options.joined;
}

static gboolean connect_terminal(const PbJobStreams *streams, PbRunSetup *setup, GError **error)
{
    const gboolean *piped = streams->options.piped;

    setup->terminal = streams->terminal;
    return pb_terminal_connect(streams->terminal, streams->input[0],
                               setup->outputs[piped[PB_STDOUT] ? PB_STDERR : PB_STDOUT],
                               setup->outputs[piped[PB_STDERR] ? PB_STDOUT : PB_STDERR], error);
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
    /* Only one pipe keeps an order. */
    if (streams->options.joined)
        setup->outputs[PB_STDERR] = setup->outputs[PB_STDOUT];
    if (streams->takes_input && !open_input(streams, error))
        return FALSE;
    setup->requester_input = streams->input[0];
    return !streams->terminal || connect_terminal(streams, setup, error);
}

static void drain_next(gpointer data)
{
    PbJobStreams *streams = data;

    if (streams->undrained < PB_STREAM_COUNT)
        pb_collector_drain(streams->collectors[streams->undrained++], drain_next, streams);
    else
        streams->drained(streams->drained_data);
}

void pb_streams_drain(PbJobStreams *streams, GSourceOnceFunc done, gpointer data)
{
    streams->drained = done;
    streams->drained_data = data;
    drain_next(streams);
}

void pb_streams_close(PbJobStreams *streams)
{
    for (PbStream i = 0; i < PB_STREAM_COUNT; i++)
        g_clear_pointer(&streams->collectors[i], pb_collector_finish);
    streams->takes_input = FALSE;
    g_clear_pointer(&streams->terminal, pb_terminal_free);
    close_input(streams);
}

static void on_feeder_word(PbFeedWord word, gpointer data)
{
    PbJobStreams *streams = data;

    if (word == PB_FEED_ENDED) {
        pb_pipe_close(&streams->input[1], 1);
        return;
    }
    streams->cut = TRUE;
    if (streams->committed && (word == PB_FEED_STARVED || !streams->options.incidental))
        streams->events->input_cut(streams->data);
}

int pb_streams_attach_input(PbJobStreams *streams, gboolean framed, GError **error)
{
    int ends[2];

    if (!(framed ? pb_pipe_open_two_way : pb_pipe_open_for_bus)(ends, error))
        return -1;

    pb_autofd int reader = ends[0];
    pb_autofd int writer = ends[1];
    /* No input is made of two clients' parts. */
    if (!streams->committed)
        close_input(streams);
    if (streams->takes_input && !streams->feeder) {
        if (!open_input(streams, error))
            return -1;
        streams->feeder =
            pb_feeder_start(reader, framed, streams->input[1], on_feeder_word, streams, error);
        if (!streams->feeder)
            return -1;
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
