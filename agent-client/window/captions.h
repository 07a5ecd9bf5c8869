/* What the window and its notifications say about a job. Each result is plain text, in which what
 * the requester wrote is escaped. */
#pragma once

#include "agent-client/connection/snapshot.h"

/* "alice asks to run 3 steps". It needs a whole result. */
char *pb_captions_tell_request(const PbSnapshot *job);

/* The label and the reason, in quotation marks, or NULL without both. */
char *pb_captions_quote_claim(const char *label, const char *reason);
/* That, or else the broker's summary of the plan. */
char *pb_captions_name_job(const PbSnapshot *job);

const char *pb_captions_name_state(const PbSnapshot *job);
const char *pb_captions_choose_icon(const PbSnapshot *job);

/* How long its question, its grant or its wait for a confirmation lasts, or NULL for none. The job
 * was read at `time`, by g_get_real_time(). */
char *pb_captions_tell_time_left(const PbSnapshot *job, gint64 time);
char *pb_captions_tell_start(const PbSnapshot *job);

/* A sentence on what the job is doing, or on how it ended. */
char *pb_captions_tell_situation(const PbSnapshot *job);
const char *pb_captions_explain_no_changes(const PbSnapshot *job);

/* A message of the broker's, with a capital and a full stop. */
char *pb_captions_make_sentence(const char *message);
