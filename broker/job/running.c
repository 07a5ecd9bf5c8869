#include "job/running.h"

#include "authorize/account.h"
#include "base/clock.h"
#include "common/cleanup.h"
#include "execute/limits.h"
#include "execute/run.h"
#include "job/registry.h"
#include "job/tally.h"
#include "resolve/glimpse.h"
#include "store/lifeline.h"

struct PbRunning {
    PbRunningParts parts;
    const PbRunningEvents *events;
    gpointer data;
    gboolean stopped;
    PbEscalator escalator;
    PbRun *run;
    guint seconds;  /* that the run may take */
    PbGrant *grant; /* in place of a run */
    PbLater *later;
    guint *starts; /* these two for each step */
    gboolean *answered;
    int lifeline;
    gboolean was_seen; /* by a person, who saw its diffs too */
    PbTally *tally;
    guint confirmation_timer;
    gboolean is_over;
    int status;
};

/* The run waits for each permit, so it outlasts them. */
typedef struct {
    PbRunning *running;
    const PbStep *step;
    GError *error;
    const PbFile *file; /* in place of a step */
} Permit;

static const PbFault UNRECORDED = {PB_ERROR_AUDIT_FAILED, PB_JOURNAL_UNAVAILABLE};

static const PbAuditSubject *get_subject(const PbRunning *running)
{
    return pb_ledger_get_subject(running->parts.ledger);
}

static const char *name_escalator(const PbRunning *running)
{
    return PB_ESCALATOR_NAMES[running->escalator];
}

static void fail(PbRunning *running, PbError code, const char *message)
{
    running->stopped = TRUE;
    running->events->failed(&(PbFault){code, message}, running->data);
}

static void on_start_recorded(gboolean taken, gpointer data)
{
    g_autofree Permit *permit = data;
    PbRunning *running = permit->running;

    if (taken)
        pb_tally_note_step(running->tally, permit->step);
    pb_run_permit(running->run, permit->step, taken ? NULL : &UNRECORDED);
    running->events->step_changed(running->data);
}

static void record_start(gpointer data)
{
    Permit *permit = data;
    const PbRunning *running = permit->running;

    if (!permit->error) {
        pb_journal_send(
            pb_audit_step_started(get_subject(running), permit->step, name_escalator(running)),
            on_start_recorded, permit);
        return;
    }
    pb_run_permit(running->run, permit->step,
                  &(PbFault){PB_ERROR_STORE_FAILED, permit->error->message});
    g_error_free(permit->error);
    g_free(permit);
}

/* In a thread. */
static void sync_store(gpointer data)
{
    Permit *permit = data;

    pb_entry_sync(pb_ledger_get_entry(permit->running->parts.ledger), &permit->error);
}

/* A loop must not fill the store. A step's last line there is its second start, so after a crash a
 * step that was repeated is unknown. */
static void on_step_starting(const PbStep *step, gpointer data)
{
    PbRunning *running = data;
    Permit *permit = g_new(Permit, 1);

    g_debug("job %s: step %u is next", get_subject(running)->job, step->number);
    *permit = (Permit){running, step, NULL};
    /* Even after a power cut, an id must not run twice, and a keep's copies need their steps on
     * record. Other jobs need not wait for the disk. */
    if (running->starts[step->number - 1]++ < 2 &&
        pb_ledger_save_step(running->parts.ledger, step, &(PbOutcome){PB_STEP_RUNNING},
                            &permit->error) &&
        (pb_plan_get_options(running->parts.plan)->id ||
         pb_plan_get_compiled(running->parts.plan)->keep))
        pb_user_run_in_thread(running->parts.user, sync_store, record_start, permit);
    else
        record_start(permit);
}

static void on_step_finished(const PbStep *step, gpointer data)
{
    PbRunning *running = data;
    const PbOutcome *outcome = &pb_result_get_outcomes(running->parts.result)[step->number - 1];
    const PbAuditEnd end = {PB_STEP_STATE_NAMES[outcome->state], outcome->status, NULL,
                            outcome->error};

    g_debug("job %s: step %u %s, status %d", get_subject(running)->job, step->number, end.state,
            end.exit_code);
    /* Should this line be lost, a crash shows the step as unknown, which is safe. */
    if (running->starts[step->number - 1] == 1)
        pb_ledger_save_step(running->parts.ledger, step, outcome, NULL);
    pb_journal_send(
        pb_audit_step_finished(get_subject(running), step, name_escalator(running), &end), NULL,
        NULL);
    running->events->step_changed(running->data);
}

static void on_open_recorded(gboolean taken, gpointer data)
{
    g_autofree Permit *permit = data;

    if (taken)
        pb_tally_note_file(permit->running->tally, permit->file);
    pb_run_permit_file(permit->running->run, permit->file, taken ? NULL : &UNRECORDED);
}

static void on_file_opening(const PbFile *file, gpointer data)
{
    const Permit permit = {data, .file = file};

    pb_journal_send(pb_audit_file_opened(get_subject(data), file, name_escalator(data), NULL),
                    on_open_recorded, g_memdup2(&permit, sizeof permit));
}

static void on_file_failed(const PbFile *file, const char *problem, gpointer data)
{
    const PbRunning *running = data;

    pb_journal_send(
        pb_audit_file_opened(get_subject(running), file, name_escalator(running), problem), NULL,
        NULL);
    /* The steps that needed it will not start. */
    running->events->step_changed(running->data);
}

static void on_wish_made(PbWish *wish, gpointer running)
{
    pb_later_add(pb_running_get_later(running), wish);
}

static void on_wish_withdrawn(PbWish *wish, gpointer running)
{
    pb_later_withdraw(pb_running_get_later(running), wish);
}

static void on_hearing_changed(gpointer data)
{
    const PbRunning *running = data;
    const PbHearing *hearing = pb_later_get_hearing(running->later);

    pb_run_pause(running->run, hearing && pb_hearing_is_waiting(hearing));
    running->events->state_changed(running->data);
}

static void on_unconfirmed(gpointer data)
{
    PbRunning *running = data;
    g_autofree char *message =
        g_strdup_printf("it was not confirmed within %u s",
                        pb_plan_get_compiled(running->parts.plan)->keep->confirm);

    fail(running, PB_ERROR_UNCONFIRMED, message);
}

static void on_confirmation_due(guint seconds, gpointer data)
{
    PbRunning *running = data;
    const gint64 end = seconds ? pb_clock_in(seconds) : 0;

    g_clear_handle_id(&running->confirmation_timer, g_source_remove);
    if (end)
        running->confirmation_timer = pb_clock_add_timer(end, on_unconfirmed, running);
    pb_run_pause(running->run, end != 0);
    pb_result_note_confirmation(running->parts.result, end);
    running->events->state_changed(running->data);
    if (end && !pb_registry_is_serving(NULL))
        fail(running, PB_ERROR_INTERRUPTED, PB_CONFIRMATION_INTERRUPTED);
}

gboolean pb_running_awaits_confirmation(const PbRunning *running)
{
    return running->confirmation_timer != 0;
}

void pb_running_confirm(PbRunning *running, uid_t uid)
{
    pb_journal_send(pb_audit_confirmed(get_subject(running), uid), NULL, NULL);
    pb_run_confirm(running->run);
}

static void on_committed(gpointer running)
{
    ((PbRunning *)running)->is_over = TRUE;
}

static void on_rolled_back(const GPtrArray *problems, gpointer data)
{
    PbRunning *running = data;

    pb_tally_note_rollback(running->tally, problems);
    pb_journal_send(pb_audit_rolled_back(get_subject(running), problems), NULL, NULL);
}

static void on_timed_out(gpointer data)
{
    PbRunning *running = data;
    const guint timeout = pb_plan_get_options(running->parts.plan)->timeout;
    g_autofree char *message =
        g_strdup_printf("the plan ran past its timeout of %u s; give it a longer one", timeout);

    fail(running, PB_ERROR_TIMED_OUT, running->seconds < timeout ? PB_GRANT_OUTLASTED : message);
}

static void on_failed(const PbFault *fault, gpointer running)
{
    const gboolean is_plans = fault->code == PB_ERROR_VALUE_FAILED ||
                              fault->code == PB_ERROR_LATER_REFUSED ||
                              fault->code == PB_ERROR_COPY_FAILED;
    g_autofree char *message =
        g_strconcat(fault->message, is_plans ? "" : "; run \"planctl doctor\"", NULL);

    fail(running, fault->code, message);
}

static void on_drained(gpointer data)
{
    const PbRunning *running = data;

    running->events->finished(running->status, running->data);
}

static void on_tallied(const char *changes, gpointer data)
{
    PbRunning *running = data;

    pb_result_note_changes(running->parts.result, changes);
    pb_streams_drain(running->parts.streams, on_drained, running);
}

static void on_finished(int status, gpointer data)
{
    PbRunning *running = data;

    running->is_over = TRUE;
    running->status = status;
    pb_tally_close(running->tally, on_tallied, running);
}

static void on_grant_ended(const PbFault *fault, gpointer data)
{
    PbRunning *running = data;

    running->grant = NULL;
    if (fault)
        fail(running, fault->code, fault->message);
    on_finished(0, running);
}

static void start_grant(PbRunning *running)
{
    const PbRunningParts *parts = &running->parts;
    const PbGrantName *name = &get_subject(running)->grant;

    if (running->stopped || !pb_registry_is_serving(NULL)) {
        on_grant_ended(&(PbFault){PB_ERROR_INTERRUPTED, PB_GRANT_INTERRUPTED}, running);
        return;
    }
    running->grant = pb_grant_begin(parts->plan, name, parts->requester, on_grant_ended, running);
    pb_result_note_grant(parts->result, name, pb_grant_get_end(running->grant));
    pb_ledger_save(parts->ledger, parts->result, NULL);
    running->events->state_changed(running->data);
}

static void start_run(PbRunning *running)
{
    static const PbRunObserver OBSERVER = {on_step_starting,    on_step_finished, on_file_opening,
                                           on_file_failed,      on_wish_made,     on_wish_withdrawn,
                                           on_confirmation_due, on_committed,     on_rolled_back,
                                           on_timed_out,        on_failed,        on_finished};
    const PbConfig *config = pb_registry_get_config();
    const PbRunningParts *parts = &running->parts;
    g_autoptr(GError) error = NULL;
    PbRunSetup setup = {
        .job = get_subject(running)->job,
        .plan = parts->plan,
        .answered = running->answered,
        .settings = {pb_escalator_choose(config->escalator), config->path, config->sandbox_limits,
                     (guint)config->approval_timeout},
        .seconds = pb_cover_limit_seconds(parts->cover, pb_plan_get_options(parts->plan)->timeout),
        .lifeline = running->lifeline,
        .outcomes = pb_result_get_outcomes(parts->result),
        .renew_diff = running->was_seen ? pb_glimpse_renew_diff : NULL,
    };

    running->seconds = setup.seconds;
    running->escalator = setup.settings.escalator;
    running->tally =
        pb_tally_new(parts->plan, pb_ledger_get_entry(parts->ledger), running->escalator);
    setup.keeper = pb_tally_get_keeper(running->tally);
    pb_limits_keep_enforceable(&setup.settings.sandbox_limits);
    if (!pb_ledger_save(parts->ledger, parts->result, &error))
        fail(running, PB_ERROR_STORE_FAILED, error->message);
    else if (!pb_streams_open(parts->streams, &setup, &error))
        fail(running, PB_ERROR_ESCALATOR_FAILED, error->message);

    if (running->stopped)
        on_finished(PB_STATUS_REFUSED, running);
    else
        running->run = pb_run_start(&setup, &OBSERVER, running);
}

static void start(PbRunning *running)
{
    if (pb_plan_get_grant(running->parts.plan))
        start_grant(running);
    else
        start_run(running);
}

static void on_account(GObject *source, GAsyncResult *result, gpointer running)
{
    g_autoptr(GError) error = NULL;

    pb_account_check_finish(result, &error);
    if (pb_error_get_code(error) == PB_ERROR_ACCESS_DENIED)
        fail(running, PB_ERROR_ACCOUNT_DENIED, error->message);
    else if (error)
        on_failed(&(PbFault){PB_ERROR_ESCALATOR_FAILED, error->message}, running);
    start(running);
}

static void on_ruling_recorded(gboolean taken, gpointer data)
{
    PbRunning *running = data;

    if (!taken)
        fail(running, UNRECORDED.code, UNRECORDED.message);
    if (taken && running->parts.has_waited)
        pb_account_check_async(pb_registry_get_config()->escalator,
                               pb_user_get_uid(running->parts.user), NULL, on_account, running);
    else
        start(running);
}

/* A step that holds a value may be allowed by a rule once that is filled in. */
static gboolean *list_answered(const PbGrounds *grounds)
{
    gboolean *answered = g_new(gboolean, pb_plan_count_steps(grounds->plan));

    for (guint i = 0; i < pb_plan_count_steps(grounds->plan); i++)
        answered[i] = grounds->policy->steps[i].decision == PB_DECISION_ASK &&
                      pb_plan_get_step(grounds->plan, i)->use == PB_USE_NONE;
    return answered;
}

PbRunning *pb_running_begin(const PbRunningParts *parts, const PbRuling *ruling,
                            const PbRunningEvents *events, gpointer data)
{
    PbRunning *running = g_new(PbRunning, 1);

    *running = (PbRunning){*parts, events, data,
                           .lifeline = pb_lifeline_new(pb_ledger_get_subject(parts->ledger)->job)};
    pb_peer_ref(parts->requester);
    running->was_seen = ruling->authority == PB_AUTHORITY_HUMAN;
    running->starts = g_new0(guint, pb_plan_count_steps(parts->plan));
    running->answered = list_answered(parts->grounds);
    running->later =
        pb_later_new(&(PbHearingParts){parts->grounds, parts->ledger, parts->result, parts->cover},
                     parts->requester, on_hearing_changed, running);
    pb_ledger_record_ruling(parts->ledger, ruling, on_ruling_recorded, running);
    return running;
}

PbLater *pb_running_get_later(const PbRunning *running)
{
    return running->later;
}

static void on_revoked(gpointer running)
{
    on_finished(0, running);
}

void pb_running_stop(PbRunning *running, int signal_number)
{
    running->stopped = TRUE;
    if (running->run)
        pb_run_stop(running->run, signal_number);
    if (running->grant) {
        pb_grant_revoke(g_steal_pointer(&running->grant));
        g_timeout_add_once(0, on_revoked, running);
    }
}

gboolean pb_running_is_over(const PbRunning *running)
{
    return running->is_over;
}

void pb_running_free(PbRunning *running)
{
    g_clear_pointer(&running->run, pb_run_free);
    g_clear_pointer(&running->tally, pb_tally_free);
    pb_later_free(running->later);
    pb_peer_unref(running->parts.requester);
    g_free(running->starts);
    g_free(running->answered);
    pb_fd_close(&running->lifeline);
    pb_lifeline_remove(get_subject(running)->job);
    g_free(running);
}
