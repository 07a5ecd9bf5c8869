/* Lists of jobs: a caller's own, or with peer->may_review everybody's. These take the call. */
#pragma once

#include "job/registry.h"

void pb_listing_list_jobs(PbCall *call);
void pb_listing_wait_pending(PbCall *call);

/* Answers the WaitPending calls that now have news, or whose caller or broker is going. */
void pb_listing_pending_changed(PbBroker *broker);
