/* A job's life, from a proposal to its last record. Its parts keep their own state and report
 * events; job.c alone says what follows from each. A job frees itself, after PB_NEWS_GONE. */
#pragma once

#include "bus/call.h"
#include "job/approval.h"
#include "job/proposal.h"
#include "job/registry.h"
#include "job/streams.h"

/* How far a job has come. Each number only grows. */
typedef struct {
    guint states; /* changes of its state or its question */
    guint steps;
    guint64 output;
} PbProgress;

/* On success it takes `proposal`, and one of the requester's places. Nothing is heard of the job
 * before this returns. `key` is the hash of the request's id, or NULL. */
PbJob *pb_job_begin(PbProposal *proposal, PbPeer *requester, const char *key, GError **error);

/* A job that has not been approved ends; one that has is left alone. Returns which it was. */
gboolean pb_job_turn_down(PbJob *job, PbError code, const char *message);

/* A job ends in any phase, unless its outcome stands already. */
void pb_job_stop(PbJob *job, PbError code, const char *message);

/* Cancels it, with SIGINT, SIGHUP or SIGQUIT for its running steps. */
void pb_job_interrupt(PbJob *job, int signal_number, const char *message);

/* Whether it has run, and is rolled back unless it is confirmed. The second is only for then. */
gboolean pb_job_awaits_confirmation(const PbJob *job);
void pb_job_confirm(PbJob *job, uid_t uid);

/* `peer`, a connection of its user, becomes its requester, and gets its question. */
void pb_job_ask(PbJob *job, PbPeer *peer, PbAskWhere where);
/* `peer`, of any user, waits for the job. It may take the place of a running job's requester who
 * has left, since polkit needs one for what is filled in. */
void pb_job_note_waiter(PbJob *job, PbPeer *peer);
void pb_job_note_departure(PbJob *job, PbPeer *peer);

/* These two take the call. `job` is NULL for one that has gone. */
void pb_job_approve(PbJob *job, PbCall *call, const char *digest);
void pb_job_deny(PbJob *job, PbCall *call, const char *reason);

const char *pb_job_get_id(const PbJob *job);
const PbPlan *pb_job_get_plan(const PbJob *job);
PbPeer *pb_job_get_requester(const PbJob *job);
PbUser *pb_job_get_user(const PbJob *job);
PbJobStreams *pb_job_get_streams(const PbJob *job);
PbProgress pb_job_get_progress(const PbJob *job);

/* The number of its present or last question, from 1. */
guint pb_job_count_questions(const PbJob *job);

/* While it is being checked, and while its last record is on its way, it has nothing to tell. */
gboolean pb_job_is_being_checked(const PbJob *job);
gboolean pb_job_is_leaving(const PbJob *job);

/* That of a later question that waits for its answer, or NULL. */
const char *pb_job_get_later_preview(const PbJob *job);

/* Without the output members. */
char *pb_job_format_result(const PbJob *job);
