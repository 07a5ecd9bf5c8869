/* The calls that wait for a job to move on. Each function that is given a call takes it, and its
 * `job` is NULL for one that has gone. */
#pragma once

#include "job/job.h"

/* How a call that submitted a job wants its answer. */
typedef enum {
    PB_ARRIVAL_EXECUTE,
    PB_ARRIVAL_SUBMIT,
    PB_ARRIVAL_STREAM,
} PbArrival;

/* `options` are those of PB_ARRIVAL_STREAM. */
void pb_waiters_add_arrival(PbJob *job, PbCall *call, PbArrival arrival, PbStreamOptions options);
void pb_waiters_add_wait(PbJob *job, PbCall *call, guint milliseconds);
void pb_waiters_add_watch(PbJob *job, PbCall *call);

/* For the PbJobObserver. */
void pb_waiters_wake(PbJob *job, PbNews news);
void pb_waiters_refuse(PbJob *job, const GError *error);

void pb_waiters_drop_peer(PbJob *job, const PbPeer *peer);
