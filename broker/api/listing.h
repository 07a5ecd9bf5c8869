/* Lists of jobs: a caller's own, or everybody's for one who may review. */
#pragma once

#include "bus/call.h"

/* These take the call. */
void pb_listing_list_jobs(PbCall *call);
void pb_listing_list_grants(PbCall *call);
void pb_listing_wait_pending(PbCall *call);
void pb_listing_watch(PbCall *call);

/* Answers the waiting calls that now have news, or whose caller or broker is going. */
void pb_listing_wake(void);

/* Whether the call's job is a grant in force that the caller gave. */
gboolean pb_listing_is_gift(const PbCall *call);
