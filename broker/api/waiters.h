/* The calls that wait for a job to move on. Each function that is given a call takes it. */
#pragma once

#include "job/job.h"

/* A submitting call. `job` is NULL for one that has ended, and then call->job names it. */
void pb_waiters_add_arrival(PbJob *job, PbCall *call, PbArrival arrival);

void pb_waiters_add_wait(PbJob *job, PbCall *call, guint milliseconds);

/* The job has changed. */
void pb_waiters_wake(PbJob *job, gboolean ended);

void pb_waiters_refuse(PbJob *job, const GError *error);
void pb_waiters_drop_peer(PbJob *job, const PbPeer *peer);
