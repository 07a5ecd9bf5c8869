/* A job that waits for a person: its dialog, the console's answers and its timer. They run side by
 * side, and the first decision wins. */
#pragma once

#include "job/job.h"

void pb_approval_begin(PbJob *job);
void pb_approval_end(PbJob *job);

/* Puts the question to `peer`, which becomes the job's requester. */
void pb_approval_open_dialog(PbJob *job, PbPeer *peer);
void pb_approval_close_dialog(PbJob *job, const char *why);

/* These two take the call. */
void pb_approval_approve(PbJob *job, PbCall *call, const char *digest);
void pb_approval_deny(PbJob *job, PbCall *call, const char *reason);
