/* The way of a request up to its job: quotas, then off the main loop the constructor, the facts
 * and the rendering, then the retry key. These take the call. */
#pragma once

#include "api/waiters.h"

void pb_intake_check(PbCall *call);
void pb_intake_submit(PbCall *call, PbArrival arrival);
void pb_intake_stream_with(PbCall *call);

/* Whether the broker takes a new job of this user: it is not stopping, and their ration of records
 * is not used up. Every way to a job begins here, before it takes its place. */
gboolean pb_intake_admit_job(PbUser *user, GError **error);

/* Binds and renders `request`, which it takes. It may hang, and is safe in a thread. */
PbProposal *pb_intake_propose(PbRequest *request, const PbPeer *requester, gboolean is_check,
                              GError **error);
