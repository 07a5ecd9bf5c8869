/* A job's standard input, output and error, between its steps on one side and the store and a
 * client on the other. The steps' input ends only when a client has ended it. */
#pragma once

#include "bus/peer.h"
#include "execute/setup.h"
#include "store/entry.h"

typedef struct PbJobStreams PbJobStreams;

/* What a client has asked for. All FALSE is what Stream gives. */
typedef struct {
    gboolean framed;     /* its input is, as common/feed.h says */
    gboolean incidental; /* the plan may have no use for that input */
    gboolean joined;     /* the steps' standard error goes where their standard output does */
    /* For a plan with a terminal */
    gboolean piped[PB_STREAM_COUNT]; /* that stream is not the terminal; at most one */
    PbWindow window;
} PbStreamOptions;

/* These are called from the main loop. */
typedef struct {
    void (*grown)(gpointer data);     /* the steps have written */
    void (*input_cut)(gpointer data); /* so the steps, which may be running, must not go on */
    PbSuspensionHandler suspended;
} PbStreamEvents;

PbJobStreams *pb_streams_new(PbEntry *entry, const PbPlan *plan, const PbStreamEvents *events,
                             gpointer data);

/* Those of a job that has ended, with the totals that it recorded. */
PbJobStreams *pb_streams_new_ended(const PbEntry *entry, const guint64 totals[PB_STREAM_COUNT]);
void pb_streams_free(PbJobStreams *streams);

PbOutput *const *pb_streams_get_outputs(const PbJobStreams *streams);

/* NULL unless the plan has one, and has not ended. */
PbTerminal *pb_streams_get_terminal(const PbJobStreams *streams);

/* `client` is about to be given the streams. Until they are committed, it takes the place of any
 * earlier one, whose input is forgotten. */
void pb_streams_expect(PbJobStreams *streams, PbPeer *client, PbStreamOptions options);

/* The plan is about to run, and the options stand. Returns FALSE if it reads from a client that has
 * gone without leaving its whole input. */
gboolean pb_streams_commit(PbJobStreams *streams);
gboolean pb_streams_are_joined(const PbJobStreams *streams);

/* Fills in the descriptors of `setup`, which stay open until pb_streams_close(). */
gboolean pb_streams_open(PbJobStreams *streams, PbRunSetup *setup, GError **error);

/* Keeps what the steps have written so far, and then calls `done`, perhaps at once. */
void pb_streams_drain(PbJobStreams *streams, GSourceOnceFunc done, gpointer data);

/* A listener still gets all that was kept. */
void pb_streams_close(PbJobStreams *streams);

/* Each returns a socket for a client, or -1. Where the plan's input is taken, or it has none, that
 * is one which nobody reads. A listener takes the earlier one's place, and is charged to `user`. */
int pb_streams_attach_input(PbJobStreams *streams, gboolean framed, GError **error);
int pb_streams_attach_listener(PbJobStreams *streams, PbStream stream, PbUser *user,
                               GError **error);
