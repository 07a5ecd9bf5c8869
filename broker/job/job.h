/* A job's life, from a bound plan to its last record. pb_job_decide() is the only way from one
 * phase to the next, whether the cause is a rule, a dialog, the console, a client or a timer. */
#pragma once

#include "audit/audit.h"
#include "authorize/question.h"
#include "execute/collector.h"
#include "execute/feeder.h"
#include "execute/run.h"
#include "job/phase.h"
#include "job/registry.h"
#include "job/result.h"

#define PB_POLKIT_UNAVAILABLE                                                                      \
    "polkit could not be asked (%s), so nothing was allowed or denied; install and start "         \
    "polkitd, then send the plan again"
#define PB_JOURNAL_UNAVAILABLE                                                                     \
    "the journal does not take the broker's records, and nothing runs without one; look at "       \
    "systemd-journald.service"

/* A plan that is ready to be checked. */
typedef struct {
    PbPlan *plan;
    char *rendering;
    char *audit_rendering; /* NULL when it is the same */
    char *digest;
} PbPrepared;

/* How a call that submitted the job wants its answer. */
typedef enum {
    PB_ARRIVAL_EXECUTE,
    PB_ARRIVAL_SUBMIT,
    PB_ARRIVAL_STREAM,
} PbArrival;

typedef struct {
    PbBroker *broker;
    char id[PB_JOB_ID_LENGTH + 1];
    PbEntry *entry; /* until its last record */
    PbPeer *peer;   /* the requester; a retry takes its place */
    PbPrepared prepared;
    PbPhase phase;
    PbResult result;
    PbOutcome *outcomes;
    char *approver;
    gsize audit_charge;
    GCancellable *deciding; /* cancelled once the job needs no more answers */

    /* While checking */
    guint open_checks;
    PbPolicy *policy;
    GError *policy_error;
    GError *account_error;

    /* While waiting for a person */
    gboolean waited; /* stays set */
    PbQuestion *question;
    GCancellable *dialog;
    guint approval_timer;

    /* While running */
    PbRun *run;
    PbEscalator escalator;
    int input[2]; /* the pipe from the requester */
    PbFeeder *feeder;
    PbOutput *outputs[2];
    PbCollector *collectors[2];

    GQueue waiters;
} PbJob;

typedef struct {
    PbEvent event;
    PbAuditDecision audit;
    PbError code; /* for a job that is turned down or stopped */
} PbJobDecision;

/* Takes `prepared`, and the place that `call` holds. The call is answered as `arrival` says. */
gboolean pb_job_start(PbCall *call, PbArrival arrival, PbPrepared *prepared, const char *key,
                      GError **error);

/* Returns whether the event still mattered. */
gboolean pb_job_decide(PbJob *job, const PbJobDecision *decision);

/* A job that has not been approved ends; one that has is left alone. */
gboolean pb_job_turn_down(PbJob *job, PbError code, const char *message);

/* A job ends in any phase. */
void pb_job_stop(PbJob *job, PbError code, const char *message);

void pb_job_peer_left(PbJob *job, PbPeer *peer);

PbAuditSubject pb_job_get_audit_subject(const PbJob *job);

/* Stores the result so far, for the next daemon should this one die. */
gboolean pb_job_save(PbJob *job, GError **error);

PbJob *pb_job_ref(PbJob *job);
void pb_job_unref(PbJob *job);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbJob, pb_job_unref)

void pb_prepared_clear(PbPrepared *prepared);
