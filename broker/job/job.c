/* Read from top to bottom, this is a job's life, and the argument that nothing runs undecided:
 *
 * - run() is the only caller of pb_running_begin(), and advance() the only caller of run().
 * - advance() calls it only on PB_MOVE_RUN, which phase.c gives for two events.
 * - weigh() alone sends the first, ALLOWED; on_ruled() alone sends the second, APPROVED.
 * - A grant counts only through pb_weigh(): at once, or when one comes while the job waits.
 *
 * A template is decided in the same way once the run has filled it in: see hearing.h. */
#include "job/job.h"

#include "job/running.h"
#include "job/weigh.h"

/* One proposal on its way to a ruling. What outlasts the ruling is the job's. */
typedef struct {
    PbProposal *proposal;
    PbChecking *checking;

    PbApproval *approval;
} Round;

struct PbJob {
    PbPhase phase;
    PbPeer *requester; /* a retry takes its place */
    Round round;
    PbGrounds grounds;
    PbCover *cover;
    gboolean is_pending; /* it is listed as waiting for a person */
    PbRunning *running;
    int stop_signal; /* or 0 for the usual one */
    int status;      /* the plan's own */
    PbLedger *ledger;
    PbResult *result;
    PbJobStreams *streams;
    PbProgress progress;
};

static gboolean advance(PbJob *job, PbEvent event, const PbRuling *ruling);

static const PbRequestOptions *get_options(const PbJob *job)
{
    return pb_plan_get_options(pb_proposal_get_plan(job->round.proposal));
}

static void announce(PbJob *job, PbNews news)
{
    job->progress.states += news == PB_NEWS_STATE;
    pb_registry_get_observer()->job_changed(job, news);
}

static const PbHearing *get_hearing(const PbJob *job)
{
    return job->running ? pb_later_get_hearing(pb_running_get_later(job->running)) : NULL;
}

/* Of the first question or a later one, while that waits. */
static PbApproval *get_approval(const PbJob *job)
{
    return get_hearing(job) ? pb_hearing_get_approval(get_hearing(job)) : job->round.approval;
}

static void update_pending(PbJob *job)
{
    if (job->is_pending == (get_approval(job) != NULL))
        return;
    job->is_pending = !job->is_pending;
    pb_registry_set_pending(job, job->is_pending);
}

/* It is checked. */

static void give_up_on_requester(PbJob *job)
{
    pb_job_turn_down(job, PB_ERROR_REQUESTER_LEFT,
                     "the requester left the bus before the plan was approved; stay connected, or "
                     "give the request an id");
}

static void need_person(PbJob *job)
{
    g_autoptr(GError) busy = NULL;

    if (!get_options(job)->ask) {
        pb_job_turn_down(
            job, PB_ERROR_APPROVAL_REQUIRED,
            "the plan needs a person's approval, and the request says not to ask; send "
            "it again and let it ask");
    } else if (pb_peer_has_left(job->requester) && !get_options(job)->id) {
        give_up_on_requester(job);
    } else if (!pb_registry_is_serving(&busy) ||
               !pb_user_may_ask(pb_job_get_user(job), pb_registry_get_config(), &busy)) {
        pb_registry_get_observer()->job_turned_away(job, busy);
        pb_job_turn_down(job, PB_ERROR_BUSY, busy->message);
    } else {
        advance(job, PB_EVENT_NEEDS_PERSON, NULL);
    }
}

static gboolean keep_preview(PbJob *job, const PbPolicy *policy, GError **error)
{
    g_autofree char *preview =
        pb_proposal_take_preview(job->round.proposal, pb_peer_get_pid(job->requester), policy);

    return pb_entry_write_preview(pb_ledger_get_entry(job->ledger), preview, error);
}

static void weigh(const PbCheckReport *report, gpointer data)
{
    PbJob *job = data;
    g_autoptr(GError) store_error = NULL;

    if (report->policy)
        job->grounds.policy = pb_policy_copy(report->policy, job->grounds.plan);

    g_auto(PbBalance) balance = pb_weigh(job->grounds.plan, report, job->cover);
    const PbRuling ruling = pb_balance_to_ruling(&balance);
    if (!keep_preview(job, report->policy, &store_error))
        pb_job_turn_down(job, PB_ERROR_STORE_FAILED, store_error->message);
    else if (!report->policy && pb_peer_has_left(job->requester))
        give_up_on_requester(job);
    else if (balance.event == PB_EVENT_NEEDS_PERSON)
        need_person(job);
    else
        advance(job, balance.event, &ruling);
}

static void on_unrecorded(gpointer job)
{
    pb_job_turn_down(job, PB_ERROR_AUDIT_FAILED, PB_JOURNAL_UNAVAILABLE);
}

static void begin_round(PbJob *job, PbProposal *proposal)
{
    static const PbCheckingEvents EVENTS = {on_unrecorded, weigh};

    job->round =
        (Round){proposal, pb_checking_begin(proposal, job->requester, job->ledger, &EVENTS, job)};
}

static void on_output(gpointer job)
{
    announce(job, PB_NEWS_PROGRESS);
}

static void on_input_cut(gpointer job)
{
    pb_job_stop(job, PB_ERROR_REQUESTER_LEFT,
                "the requester's input was cut off, so the plan was stopped; see what its steps "
                "have done before you send it again");
}

static void on_suspension(gboolean suspended, gpointer data)
{
    PbJob *job = data;

    pb_result_note_suspension(job->result, suspended);
    announce(job, PB_NEWS_STATE);
}

static void on_grant_offered(gpointer data)
{
    PbJob *job = data;

    if (get_approval(job))
        pb_approval_weigh_again(get_approval(job), job->cover);
}

static void on_fault(const PbFault *fault, gpointer job)
{
    pb_job_stop(job, fault->code, fault->message);
}

PbJob *pb_job_begin(PbProposal *proposal, PbPeer *requester, const char *key, GError **error)
{
    static const PbStreamEvents STREAM_EVENTS = {on_output, on_input_cut, on_suspension};
    static const PbCoverEvents COVER_EVENTS = {on_grant_offered, on_fault};
    PbLedger *ledger = pb_ledger_open(requester, proposal, key, error);

    if (!ledger)
        return NULL;

    PbEntry *entry = pb_ledger_get_entry(ledger);
    PbPlan *plan = pb_proposal_get_plan(proposal);
    PbJob *job = g_new(PbJob, 1);
    *job = (PbJob){
        .phase = PB_PHASE_CHECKING,
        .requester = pb_peer_ref(requester),
        .grounds = {plan, .strays = g_ptr_array_new()},
        .ledger = ledger,
        .result = pb_result_new(pb_entry_get_job(entry), pb_proposal_get_digest(proposal), plan,
                                pb_entry_get_header(entry)->created),
        .streams = pb_streams_new(entry, plan, &STREAM_EVENTS, job),
    };
    job->cover = pb_cover_new(&job->grounds, &COVER_EVENTS, job);
    g_debug("job %s: made for %s", pb_job_get_id(job), pb_peer_get_subject(requester).bus_name);
    pb_registry_add(pb_job_get_id(job), job);
    /* If the disk is full, the preview fails too and ends the job. */
    pb_ledger_save(ledger, job->result, NULL);
    begin_round(job, proposal);
    return job;
}

/* It may wait for a person. */

static void on_question_changed(gint64 expires, PbDialogState dialog, gpointer data)
{
    PbJob *job = data;

    g_debug("job %s: dialog: %s", pb_job_get_id(job), PB_DIALOG_STATE_NAMES[dialog]);
    pb_result_note_question(job->result, expires, dialog);
    announce(job, PB_NEWS_STATE);
}

static void on_ruled(const PbRuling *ruling, gpointer job)
{
    advance(job, ruling->authority != PB_AUTHORITY_NONE ? PB_EVENT_APPROVED : PB_EVENT_TURNED_DOWN,
            ruling);
}

/* A step is in no login session, so polkit knows of no agent for what it starts. The requester of
 * the outermost job may have one. */
static PbPeer *find_host(const PbJob *job)
{
    const char *id = get_options(job)->parent;
    const PbJob *parent = id ? pb_registry_find(id) : NULL;
    PbPeer *outer = parent ? find_host(parent) : NULL;

    return outer || !parent ? outer : parent->requester;
}

static void ask(PbJob *job)
{
    static const PbApprovalEvents EVENTS = {on_question_changed, on_ruled};
    Round *round = &job->round;

    job->grounds.questions++;
    round->approval =
        pb_approval_begin(round->proposal, job->grounds.policy, job->requester, &EVENTS, job);
    pb_approval_set_host(round->approval, find_host(job));
    g_clear_pointer(&round->checking, pb_checking_end);
    update_pending(job);
}

/* An attached grant stays with the connection that asked for it. */
static void adopt(PbJob *job, PbPeer *peer)
{
    const PbGrantTerms *grant = pb_plan_get_grant(job->grounds.plan);

    if (grant && grant->attached)
        return;
    pb_peer_replace(&job->requester, peer);
    if (job->round.checking)
        pb_checking_adopt(job->round.checking, peer);
    if (job->running)
        pb_later_adopt(pb_running_get_later(job->running), peer);
}

void pb_job_ask(PbJob *job, PbPeer *peer, PbAskWhere where)
{
    adopt(job, peer);
    if (get_approval(job))
        pb_approval_ask(get_approval(job), peer, where);
}

void pb_job_note_waiter(PbJob *job, PbPeer *peer)
{
    if (job->running && pb_peer_is_gone(job->requester) &&
        pb_peer_get_user(peer) == pb_job_get_user(job))
        adopt(job, peer);
}

void pb_job_note_departure(PbJob *job, PbPeer *peer)
{
    if (peer != job->requester || !get_approval(job))
        return;
    if (get_options(job)->id || job->running)
        pb_approval_ask(get_approval(job), peer, PB_ASK_ANYWHERE);
    else
        give_up_on_requester(job);
}

void pb_job_approve(PbJob *job, PbCall *call, const char *digest)
{
    if (job && get_approval(job))
        pb_approval_approve(get_approval(job), call, digest);
    else
        pb_answer_refuse_as_late(call);
}

void pb_job_deny(PbJob *job, PbCall *call, const char *reason)
{
    if (job && get_approval(job))
        pb_approval_deny(get_approval(job), call, reason);
    else
        pb_answer_refuse_as_late(call);
}

static void end_round(PbJob *job, const PbRuling *ruling)
{
    g_clear_pointer(&job->round.checking, pb_checking_end);
    pb_result_note_ruling(job->result, ruling);
    g_clear_pointer(&job->round.approval, pb_approval_end);
    update_pending(job);
}

/* It runs, if it was allowed or approved. */

static void on_step_changed(gpointer data)
{
    PbJob *job = data;

    job->progress.steps++;
    announce(job, PB_NEWS_PROGRESS);
}

static void on_state_changed(gpointer job)
{
    update_pending(job);
    announce(job, PB_NEWS_STATE);
}

static void on_run_finished(int status, gpointer data)
{
    PbJob *job = data;

    job->status = status;
    advance(job, PB_EVENT_RAN, NULL);
}

static void run(PbJob *job, const PbRuling *ruling)
{
    static const PbRunningEvents EVENTS = {on_step_changed, on_state_changed, on_fault,
                                           on_run_finished};
    const PbRunningParts parts = {
        .plan = job->grounds.plan,
        .grounds = &job->grounds,
        .cover = job->cover,
        .requester = job->requester,
        .user = pb_job_get_user(job),
        .has_waited = job->round.approval != NULL,
        .ledger = job->ledger,
        .result = job->result,
        .streams = job->streams,
    };
    const gboolean has_input = pb_streams_commit(job->streams);

    end_round(job, ruling);
    if (pb_streams_are_joined(job->streams))
        pb_result_note_joined_output(job->result);
    job->running = pb_running_begin(&parts, ruling, &EVENTS, job);
    if (!has_input)
        pb_job_stop(job, PB_ERROR_REQUESTER_LEFT,
                    "the plan reads from its requester, who had gone, so no step was started; send "
                    "it again, under a new id if it had one");
    announce(job, PB_NEWS_STATE);
}

/* It ends. */

static void on_last_record(gboolean taken, gpointer data)
{
    g_autofree PbJob *job = data;

    pb_registry_remove(pb_job_get_id(job));
    pb_ledger_close(g_steal_pointer(&job->ledger), taken);
    pb_user_leave_place(pb_job_get_user(job));
    announce(job, PB_NEWS_GONE);
    pb_cover_free(job->cover);
    pb_streams_free(job->streams);
    pb_result_free(job->result);
    pb_proposal_free(job->round.proposal);
    g_clear_pointer(&job->grounds.policy, pb_policy_free);
    g_ptr_array_unref(job->grounds.strays);
    pb_peer_unref(job->requester);
}

/* `ruling` is NULL after a run, and otherwise says why there is none. */
static void end(PbJob *job, const PbRuling *ruling)
{
    if (ruling) {
        end_round(job, ruling);
        pb_ledger_record_ruling(job->ledger, ruling, NULL, NULL);
    }
    /* The output is complete before background processes start to drain it. */
    pb_streams_close(job->streams);
    g_clear_pointer(&job->running, pb_running_free);

    const gboolean started = pb_result_conclude(job->result, job->status);
    pb_ledger_record_end(job->ledger, job->result, started, pb_streams_get_outputs(job->streams),
                         on_last_record, job);
}

/* The only way from one phase to the next, whether the cause is a rule, a dialog, the console, a
 * client or a timer. Returns whether the event still mattered. */
static gboolean advance(PbJob *job, PbEvent event, const PbRuling *ruling)
{
    const PbMove move = pb_phase_advance(&job->phase, event);

    g_debug("job %s: %s, so it is %s", pb_job_get_id(job), PB_EVENT_NAMES[event],
            PB_PHASE_NAMES[job->phase]);
    switch (move) {
    case PB_MOVE_NONE:
        return FALSE;
    case PB_MOVE_ASK:
        ask(job);
        break;
    case PB_MOVE_RUN:
        run(job, ruling);
        break;
    case PB_MOVE_STOP:
        pb_result_note_ruling(job->result, ruling);
        pb_running_stop(job->running, job->stop_signal);
        break;
    case PB_MOVE_END:
        end(job, ruling);
        break;
    }
    return TRUE;
}

gboolean pb_job_turn_down(PbJob *job, PbError code, const char *message)
{
    return advance(job, PB_EVENT_TURNED_DOWN, &(PbRuling){.fault = {code, message}});
}

void pb_job_stop(PbJob *job, PbError code, const char *message)
{
    if (!job->running || !pb_running_is_over(job->running))
        advance(job, PB_EVENT_STOPPED, &(PbRuling){.fault = {code, message}});
}

void pb_job_interrupt(PbJob *job, int signal_number, const char *message)
{
    job->stop_signal = signal_number;
    pb_job_stop(job, PB_ERROR_CANCELLED, message);
}

gboolean pb_job_awaits_confirmation(const PbJob *job)
{
    return job->running && pb_running_awaits_confirmation(job->running);
}

void pb_job_confirm(PbJob *job, uid_t uid)
{
    pb_running_confirm(job->running, uid);
}

/* What others may read of it. */

const char *pb_job_get_id(const PbJob *job)
{
    return pb_ledger_get_subject(job->ledger)->job;
}

const PbPlan *pb_job_get_plan(const PbJob *job)
{
    return job->grounds.plan;
}

PbPeer *pb_job_get_requester(const PbJob *job)
{
    return job->requester;
}

PbUser *pb_job_get_user(const PbJob *job)
{
    return pb_peer_get_user(job->requester);
}

PbJobStreams *pb_job_get_streams(const PbJob *job)
{
    return job->streams;
}

PbProgress pb_job_get_progress(const PbJob *job)
{
    PbOutput *const *outputs = pb_streams_get_outputs(job->streams);
    PbProgress progress = job->progress;

    progress.output =
        pb_output_get_total(outputs[PB_STDOUT]) + pb_output_get_total(outputs[PB_STDERR]);
    return progress;
}

guint pb_job_count_questions(const PbJob *job)
{
    return job->grounds.questions;
}

gboolean pb_job_is_being_checked(const PbJob *job)
{
    return job->phase == PB_PHASE_CHECKING;
}

gboolean pb_job_is_leaving(const PbJob *job)
{
    return job->phase == PB_PHASE_ENDED;
}

const char *pb_job_get_later_preview(const PbJob *job)
{
    return get_hearing(job) ? pb_hearing_get_preview(get_hearing(job)) : NULL;
}

char *pb_job_format_result(const PbJob *job)
{
    return pb_result_format(job->result);
}
