/* Follow: the audit's lines about jobs, as they are written, for those who watch. A connection gets
 * those of its own user's jobs and of the grants that its user gave, and with review-jobs all. */
#pragma once

#include "audit/audit.h"
#include "bus/call.h"

/* Takes the call. A connection's first one begins its feed. */
void pb_feed_follow(PbCall *call);

/* A PbAuditListener. */
void pb_feed_hear(const char *event, const PbAuditSubject *subject, const char *message);

/* Ends the feeds of those who have left, and all of them if the daemon is stopping. */
void pb_feed_sweep(void);
