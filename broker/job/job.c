#include "job/job.h"

#include "api/waiters.h"
#include "authorize/account.h"
#include "base/error.h"
#include "base/json.h"
#include "common/cleanup.h"
#include "job/approval.h"
#include "job/proposal.h"
#include "job/running.h"

#include <signal.h>

void pb_prepared_clear(PbPrepared *prepared)
{
    g_clear_pointer(&prepared->plan, pb_plan_unref);
    g_clear_pointer(&prepared->rendering, g_free);
    g_clear_pointer(&prepared->audit_rendering, g_free);
    g_clear_pointer(&prepared->digest, g_free);
}

PbJob *pb_job_ref(PbJob *job)
{
    return g_rc_box_acquire(job);
}

static void job_clear(gpointer data)
{
    PbJob *job = data;

    for (guint i = 0; i < pb_plan_count_steps(job->prepared.plan); i++)
        pb_outcome_clear(&job->outcomes[i]);
    g_free(job->outcomes);
    pb_prepared_clear(&job->prepared);
    pb_peer_unref(job->peer);
    g_free(job->approver);
    g_free((char *)job->result.error.message);
    g_object_unref(job->deciding);
    g_clear_pointer(&job->policy, pb_policy_free);
    g_clear_error(&job->policy_error);
    g_clear_error(&job->account_error);
    pb_output_unref(job->outputs[0]);
    pb_output_unref(job->outputs[1]);
}

void pb_job_unref(PbJob *job)
{
    g_rc_box_release_full(job, job_clear);
}

PbAuditSubject pb_job_get_audit_subject(const PbJob *job)
{
    const PbRecordHeader *header = pb_entry_get_header(job->entry);

    return (PbAuditSubject){job->result.job, job->result.digest, header->uid, header->pid};
}

static void list_cleanups(GString *out, const PbFlow *flow, gboolean in_cleanup)
{
    if (flow->kind == PB_FLOW_STEP && in_cleanup)
        pb_json_add_int(out, NULL, flow->first_step + 1);
    for (guint i = 0; i < flow->children->len; i++)
        list_cleanups(out, pb_flow_child(flow, i),
                      in_cleanup || (flow->kind == PB_FLOW_FINALLY && i == 1));
}

gboolean pb_job_save(PbJob *job, GError **error)
{
    g_autoptr(GString) cleanups = g_string_new("[");
    g_autofree char *result = pb_result_format(&job->result);

    list_cleanups(cleanups, pb_plan_get_flow(job->prepared.plan), FALSE);
    pb_json_end_array(cleanups);

    g_autofree char *line = pb_record_format_result(result, cleanups->str);
    return pb_entry_append(job->entry, line, error);
}

/* Until a job runs, its records count against its user's ration. */
static void send_rationed(PbJob *job, GString *record, PbJournalHandler handler)
{
    if (!job->result.authorized_by) {
        job->audit_charge += record->len;
        pb_user_charge_audit(job->peer->user, record->len);
    }
    pb_journal_send(record, handler, job);
}

static void on_last_record(gboolean taken, gpointer data)
{
    g_autoptr(PbJob) job = data;

    g_hash_table_remove(job->broker->jobs, job->result.job);
    pb_entry_close(job->entry, taken);
    pb_user_leave_place(job->peer->user);
    pb_waiters_wake(job, TRUE);
}

/* Returns whether any step has run, or may have. */
static gboolean settle_steps(PbJob *job)
{
    gboolean started = FALSE;

    for (guint i = 0; i < pb_plan_count_steps(job->prepared.plan); i++) {
        PbStepState *state = &job->outcomes[i].state;

        if (*state == PB_STEP_WAITING)
            *state = PB_STEP_SKIPPED;
        started |= *state != PB_STEP_SKIPPED && *state != PB_STEP_NOT_STARTED;
    }
    return started;
}

static void settle_state(PbJob *job)
{
    PbResult *result = &job->result;

    if (!result->error.code) {
        result->state = result->exit_code == 0 ? PB_JOB_SUCCEEDED : PB_JOB_FAILED;
        return;
    }
    result->state = pb_error_get_info(result->error.code)->state;
    result->exit_code = pb_error_get_info(result->error.code)->status;
}

static void end(PbJob *job)
{
    const PbAuditSubject subject = pb_job_get_audit_subject(job);
    const PbResult *result = &job->result;
    const gboolean started = settle_steps(job);

    /* The output is complete before background processes start to drain it. */
    g_clear_pointer(&job->collectors[0], pb_collector_finish);
    g_clear_pointer(&job->collectors[1], pb_collector_finish);
    g_clear_pointer(&job->run, pb_run_free);
    g_clear_pointer(&job->feeder, pb_feeder_stop);
    pb_fd_close(&job->input[0]);
    pb_fd_close(&job->input[1]);
    settle_state(job);

    g_autofree char *text = pb_result_format(result);
    const PbRecordEnd stored = {
        text, {pb_output_get_total(job->outputs[0]), pb_output_get_total(job->outputs[1])}};
    const PbAuditEnd told = {PB_JOB_STATE_NAMES[result->state], result->exit_code,
                             pb_error_get_info(result->error.code)->name, result->error.message};
    pb_entry_end(job->entry, &stored, started);
    send_rationed(job, pb_audit_finished(&subject, &told), on_last_record);
}

static void take_decision(PbJob *job, const PbAuditDecision *decision)
{
    const PbAuditSubject subject = pb_job_get_audit_subject(job);

    g_cancellable_cancel(job->deciding);
    pb_approval_end(job);
    job->approver = g_strdup(decision->approver);
    job->result.approver = job->approver;
    job->result.authorized_by = decision->authorized_by;
    if (decision->authorized_by) {
        job->result.state = PB_JOB_RUNNING;
        pb_user_refund_audit(job->peer->user, job->audit_charge);
    }
    send_rationed(job, pb_audit_decided(&subject, decision),
                  decision->authorized_by ? pb_running_begin : NULL);
}

gboolean pb_job_decide(PbJob *job, const PbJobDecision *decision)
{
    const gboolean undecided = job->phase < PB_PHASE_RUNNING;
    const PbMove move = pb_phase_advance(&job->phase, decision->event);

    if (move != PB_MOVE_NONE && decision->audit.code) {
        job->result.error = (PbFault){decision->code, g_strdup(decision->audit.message)};
    }
    if (undecided && job->phase >= PB_PHASE_RUNNING)
        take_decision(job, &decision->audit);
    switch (move) {
    case PB_MOVE_NONE:
        return FALSE;
    case PB_MOVE_ASK:
        pb_approval_begin(job);
        pb_waiters_wake(job, FALSE);
        break;
    case PB_MOVE_RUN:
        pb_waiters_wake(job, FALSE);
        break;
    case PB_MOVE_STOP:
        if (job->run)
            pb_run_stop(job->run);
        break;
    case PB_MOVE_END:
        end(job);
        break;
    }
    return TRUE;
}

gboolean pb_job_turn_down(PbJob *job, PbError code, const char *message)
{
    return pb_job_decide(
        job, &(PbJobDecision){PB_EVENT_TURNED_DOWN,
                              {.code = pb_error_get_info(code)->name, .message = message},
                              code});
}

void pb_job_stop(PbJob *job, PbError code, const char *message)
{
    pb_job_decide(job, &(PbJobDecision){PB_EVENT_STOPPED,
                                        {.code = pb_error_get_info(code)->name, .message = message},
                                        code});
}

static void give_up_on_requester(PbJob *job)
{
    pb_job_turn_down(job, PB_ERROR_REQUESTER_LEFT,
                     "the requester left the bus before the plan was approved; stay connected, or "
                     "give the request an id");
}

void pb_job_peer_left(PbJob *job, PbPeer *peer)
{
    pb_waiters_drop_peer(job, peer);
    if (peer != job->peer)
        return;
    if (job->phase == PB_PHASE_WAITING && pb_plan_get_options(job->prepared.plan)->id)
        pb_approval_close_dialog(job, "requester-left");
    else if (job->phase == PB_PHASE_WAITING)
        give_up_on_requester(job);
}

static void need_person(PbJob *job)
{
    const PbRequestOptions *options = pb_plan_get_options(job->prepared.plan);
    g_autoptr(GError) busy = NULL;

    if (!options->ask) {
        pb_job_turn_down(
            job, PB_ERROR_APPROVAL_REQUIRED,
            "the plan needs a person's approval, and the request says not to ask; send "
            "it again and let it ask");
    } else if (pb_peer_has_left(job->peer) && !options->id) {
        give_up_on_requester(job);
    } else if (job->broker->stopping
                   ? pb_fail(&busy, PB_ERROR_BUSY, PB_RESTARTING)
                   : pb_user_may_ask(job->peer->user, job->broker->config, &busy)) {
        pb_job_decide(job, &(PbJobDecision){PB_EVENT_NEEDS_PERSON});
    } else {
        pb_waiters_refuse(job, busy);
        pb_job_turn_down(job, PB_ERROR_BUSY, busy->message);
    }
}

static gboolean keep_preview(PbJob *job, GError **error)
{
    const PbPrepared *prepared = &job->prepared;
    g_autofree char *preview = pb_preview_format(prepared->plan, prepared->rendering,
                                                 prepared->digest, job->peer->pid, job->policy);

    g_clear_pointer(&job->prepared.rendering, g_free);
    return pb_entry_write_preview(job->entry, preview, error);
}

/* The security argument of a job: only the last branch lets it run without a person. */
static void weigh_checks(PbJob *job)
{
    g_autoptr(GError) store_error = NULL;
    g_autofree char *message = NULL;

    if (!keep_preview(job, &store_error)) {
        pb_job_turn_down(job, PB_ERROR_STORE_FAILED, store_error->message);
    } else if (!job->policy && pb_peer_has_left(job->peer)) {
        give_up_on_requester(job);
    } else if (!job->policy) {
        message = g_strdup_printf(PB_POLKIT_UNAVAILABLE, job->policy_error->message);
        pb_job_turn_down(job, PB_ERROR_POLKIT_UNAVAILABLE, message);
    } else if (g_error_matches(job->account_error, PB_ERROR, PB_ERROR_ACCESS_DENIED)) {
        pb_job_turn_down(job, PB_ERROR_ACCOUNT_DENIED, job->account_error->message);
    } else if (job->policy->decision == PB_DECISION_DENY) {
        message = pb_policy_explain_denial(job->policy, job->prepared.plan);
        pb_job_turn_down(job, PB_ERROR_POLICY_DENIED, message);
    } else if (job->account_error) {
        message = g_strdup_printf("%s; run \"planctl doctor\"", job->account_error->message);
        pb_job_turn_down(job, PB_ERROR_ESCALATOR_FAILED, message);
    } else if (job->policy->decision != PB_DECISION_ALLOW) {
        need_person(job);
    } else {
        pb_job_decide(
            job, &(PbJobDecision){PB_EVENT_ALLOWED, {job->peer->user->uid == 0 ? "root" : "rule"}});
    }
}

static void finish_check(PbJob *job)
{
    if (--job->open_checks == 0 && job->phase == PB_PHASE_CHECKING)
        weigh_checks(job);
    pb_job_unref(job);
}

static void on_policy(GObject *source, GAsyncResult *result, gpointer data)
{
    PbJob *job = data;

    job->policy = pb_policy_check_finish(result, &job->policy_error);
    finish_check(job);
}

static void on_account(GObject *source, GAsyncResult *result, gpointer data)
{
    PbJob *job = data;

    pb_account_check_finish(result, &job->account_error);
    finish_check(job);
}

static void on_requested(gboolean taken, gpointer data)
{
    PbJob *job = data;

    if (!taken)
        pb_job_turn_down(job, PB_ERROR_AUDIT_FAILED, PB_JOURNAL_UNAVAILABLE);
    finish_check(job);
}

static void begin_checks(PbJob *job)
{
    const PbAuditSubject subject = pb_job_get_audit_subject(job);
    const PbSubject requester = pb_peer_get_subject(job->peer);
    PbPrepared *prepared = &job->prepared;
    const char *rendering =
        prepared->audit_rendering ? prepared->audit_rendering : prepared->rendering;

    job->open_checks = 3;
    send_rationed(pb_job_ref(job), pb_audit_requested(&subject, prepared->plan, rendering),
                  on_requested);
    g_clear_pointer(&prepared->audit_rendering, g_free);
    pb_policy_check_async(prepared->plan, &requester, job->deciding, on_policy, pb_job_ref(job));
    pb_account_check_async(job->broker->config->escalator, requester.uid, NULL, on_account,
                           pb_job_ref(job));
}

static PbJob *job_new(PbCall *call, PbEntry *entry, PbPrepared *prepared)
{
    PbJob *job = g_rc_box_new0(PbJob);

    job->broker = call->broker;
    job->entry = entry;
    job->peer = pb_peer_ref(call->peer);
    job->prepared = *prepared;
    *prepared = (PbPrepared){NULL};
    job->outcomes = g_new0(PbOutcome, pb_plan_count_steps(job->prepared.plan));
    job->deciding = g_cancellable_new();
    g_strlcpy(job->id, pb_entry_get_job(entry), sizeof job->id);
    job->result = (PbResult){job->id, job->prepared.digest, job->prepared.plan, job->outcomes,
                             pb_entry_get_header(entry)->created};
    for (guint i = 0; i < G_N_ELEMENTS(job->outputs); i++) {
        job->input[i] = -1;
        job->outputs[i] = pb_entry_new_output(entry, i);
        job->collectors[i] = pb_collector_new(job->outputs[i]);
    }
    return job;
}

gboolean pb_job_start(PbCall *call, PbArrival arrival, PbPrepared *prepared, const char *key,
                      GError **error)
{
    const char *hash = pb_request_get_hash(pb_plan_get_request(prepared->plan));
    PbRecordHeader header = {call->peer->user->uid, call->peer->pid, g_get_real_time(),
                             g_strdup(key), key ? g_strdup(hash) : NULL};
    PbEntry *entry = pb_store_create(call->broker->store, &header, error);

    if (!entry)
        return FALSE;

    /* The table's reference, which the last record gives up. */
    PbJob *job = job_new(call, entry, prepared);
    g_hash_table_insert(job->broker->jobs, job->id, job);
    call->holds_place = FALSE;
    /* If the disk is full, the preview fails too and ends the job. */
    pb_job_save(job, NULL);
    pb_waiters_add_arrival(job, call, arrival);
    begin_checks(job);
    return TRUE;
}
