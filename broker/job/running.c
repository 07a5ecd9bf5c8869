#include "job/running.h"

#include "authorize/account.h"
#include "base/error.h"
#include "common/cleanup.h"
#include "execute/limits.h"
#include "execute/pipes.h"

/* The run waits for each permit, and so keeps the job alive. */
typedef struct {
    PbJob *job;
    const PbStep *step;
    GError *error;
} Permit;

static gboolean store_step(PbJob *job, const PbStep *step, const PbOutcome *outcome, GError **error)
{
    g_autofree char *text = pb_result_format_step(step, outcome);
    g_autofree char *line = pb_record_format_step(text);

    return pb_entry_append(job->entry, line, error);
}

static void on_start_recorded(gboolean taken, gpointer data)
{
    g_autofree Permit *permit = data;

    pb_run_permit(permit->job->run, permit->step,
                  taken ? NULL : &(PbFault){PB_ERROR_AUDIT_FAILED, PB_JOURNAL_UNAVAILABLE});
}

static void record_start(gpointer data)
{
    Permit *permit = data;
    const PbJob *job = permit->job;
    const PbAuditSubject subject = pb_job_get_audit_subject(job);

    if (!permit->error) {
        pb_journal_send(
            pb_audit_step_started(&subject, permit->step, PB_ESCALATOR_NAMES[job->escalator]),
            on_start_recorded, permit);
        return;
    }
    pb_run_permit(job->run, permit->step,
                  &(PbFault){PB_ERROR_STORE_FAILED, permit->error->message});
    g_error_free(permit->error);
    g_free(permit);
}

static void sync_store(gpointer data)
{
    Permit *permit = data;

    pb_entry_sync(permit->job->entry, &permit->error);
}

static void on_step_starting(const PbStep *step, gpointer data)
{
    PbJob *job = data;
    Permit *permit = g_new(Permit, 1);

    *permit = (Permit){job, step, NULL};
    /* An id must not run twice even after a power cut; other jobs need not wait for the disk. */
    if (store_step(job, step, &(PbOutcome){PB_STEP_RUNNING}, &permit->error) &&
        pb_plan_get_options(job->prepared.plan)->id)
        pb_user_run_in_thread(job->peer->user, sync_store, record_start, permit);
    else
        record_start(permit);
}

static void on_step_finished(const PbStep *step, gpointer data)
{
    PbJob *job = data;
    const PbOutcome *outcome = &job->outcomes[step->number - 1];
    const PbAuditSubject subject = pb_job_get_audit_subject(job);
    const PbAuditEnd end = {PB_STEP_STATE_NAMES[outcome->state], outcome->status, NULL,
                            outcome->error};

    /* Should this line be lost, a crash shows the step as unknown, which is safe. */
    store_step(job, step, outcome, NULL);
    pb_journal_send(
        pb_audit_step_finished(&subject, step, PB_ESCALATOR_NAMES[job->escalator], &end), NULL,
        NULL);
}

static void on_file_opened(const PbFile *file, const char *problem, gpointer data)
{
    const PbJob *job = data;
    const PbAuditSubject subject = pb_job_get_audit_subject(job);

    pb_journal_send(
        pb_audit_file_opened(&subject, file, PB_ESCALATOR_NAMES[job->escalator], problem), NULL,
        NULL);
}

static void on_timed_out(gpointer data)
{
    PbJob *job = data;
    g_autofree char *message =
        g_strdup_printf("the plan ran past its timeout of %u s; give it a longer one",
                        pb_plan_get_options(job->prepared.plan)->timeout);

    pb_job_stop(job, PB_ERROR_TIMED_OUT, message);
}

static void on_failed(const PbFault *fault, gpointer job)
{
    g_autofree char *message = g_strdup_printf("%s; run \"planctl doctor\"", fault->message);

    pb_job_stop(job, fault->code, message);
}

static void on_finished(int status, gpointer data)
{
    PbJob *job = data;

    job->result.exit_code = status;
    pb_job_decide(job, &(PbJobDecision){PB_EVENT_RAN});
}

static const PbRunObserver OBSERVER = {on_step_starting, on_step_finished, on_file_opened,
                                       on_timed_out,     on_failed,        on_finished};

static gboolean open_streams(PbJob *job, PbRunSetup *setup, GError **error)
{
    for (guint i = 0; i < G_N_ELEMENTS(job->collectors); i++) {
        int ends[2];

        if (!pb_collector_open(job->collectors[i], ends, error))
            return FALSE;
        setup->drains[i] = ends[0];
        setup->outputs[i] = ends[1];
    }
    if (job->input[0] < 0 && pb_request_reads_requester(pb_plan_get_request(job->prepared.plan)) &&
        !pb_pipe_open(job->input, TRUE, FALSE, error))
        return FALSE;
    setup->requester_input = job->input[0];
    return TRUE;
}

static void start(PbJob *job)
{
    const PbConfig *config = job->broker->config;
    g_autoptr(GError) error = NULL;
    PbRunSetup setup = {
        .job = job->id,
        .plan = job->prepared.plan,
        .settings = {pb_escalator_choose(config->escalator), config->path, config->sandbox_limits},
        .outcomes = job->outcomes,
    };

    job->escalator = setup.settings.escalator;
    pb_limits_keep_enforceable(&setup.settings.sandbox_limits);
    if (!pb_job_save(job, &error))
        pb_job_stop(job, PB_ERROR_STORE_FAILED, error->message);
    else if (!open_streams(job, &setup, &error))
        pb_job_stop(job, PB_ERROR_ESCALATOR_FAILED, error->message);

    if (job->phase == PB_PHASE_RUNNING)
        job->run = pb_run_start(&setup, &OBSERVER, job);
    else
        on_finished(PB_STATUS_REFUSED, job);
}

static void on_account(GObject *source, GAsyncResult *result, gpointer job)
{
    g_autoptr(GError) error = NULL;

    if (!pb_account_check_finish(result, &error) && error->code == PB_ERROR_ACCESS_DENIED)
        pb_job_stop(job, PB_ERROR_ACCOUNT_DENIED, error->message);
    else if (error)
        on_failed(&(PbFault){PB_ERROR_ESCALATOR_FAILED, error->message}, job);
    start(job);
}

void pb_running_begin(gboolean taken, gpointer data)
{
    PbJob *job = data;

    if (!taken)
        pb_job_stop(job, PB_ERROR_AUDIT_FAILED, PB_JOURNAL_UNAVAILABLE);
    /* The requester's account may have been closed while the job waited. */
    if (taken && job->waited)
        pb_account_check_async(job->broker->config->escalator, job->peer->user->uid, NULL,
                               on_account, job);
    else
        start(job);
}
