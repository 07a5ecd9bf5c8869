/* A job's standard input, output and error, between its steps on one side and the store and a
 * client on the other. */
#pragma once

#include "bus/user.h"
#include "execute/setup.h"
#include "store/entry.h"

typedef struct PbJobStreams PbJobStreams;

/* `grown` is called when the steps have written. */
PbJobStreams *pb_streams_new(PbEntry *entry, const PbPlan *plan, void (*grown)(gpointer data),
                             gpointer data);

/* Those of a job that has ended, with the totals that it recorded. */
PbJobStreams *pb_streams_new_ended(const PbEntry *entry, const guint64 totals[PB_STREAM_COUNT]);
void pb_streams_free(PbJobStreams *streams);

PbOutput *const *pb_streams_get_outputs(const PbJobStreams *streams);

/* Fills in the descriptors of `setup`, which stay open until pb_streams_close(). */
gboolean pb_streams_open(PbJobStreams *streams, PbRunSetup *setup, GError **error);

/* Keeps what the steps have written so far. A listener still gets the rest. */
void pb_streams_close(PbJobStreams *streams);

/* Each returns a socket for a client, or -1. Where the plan's input is taken, or it has none, that
 * is one which nobody reads. A listener takes the earlier one's place, and is charged to `user`. */
int pb_streams_attach_input(PbJobStreams *streams, GError **error);
int pb_streams_attach_listener(PbJobStreams *streams, PbStream stream, PbUser *user,
                               GError **error);
