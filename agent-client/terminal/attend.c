#include "agent-client/terminal/attend.h"

#include "agent-client/commands/commands.h"
#include "agent-client/connection/kept.h"
#include "agent-client/terminal/interrupt.h"
#include "agent-client/terminal/pump.h"
#include "agent-client/terminal/report.h"
#include "agent-client/terminal/tty-agent.h"
#include "base/lookup.h"
#include "common/cleanup.h"

#include <glib/gi18n.h>
#include <signal.h>
#include <stdio.h>

enum {
    /* A short job that policy allows ends within the first wait, and so costs one call. */
    FIRST_WAIT_MILLISECONDS = 50,
    PENDING_WAIT_MILLISECONDS = 250,
    /* Well within the silence after which a relay gives up on its client. */
    RUNNING_WAIT_MILLISECONDS = 20000,
    /* How long a dialog may stay unmentioned: it turns to the console at once without an agent. */
    DIALOG_NOTICE_MICROSECONDS = G_USEC_PER_SEC,
    INTERRUPTED_DRAIN_MICROSECONDS = G_USEC_PER_SEC,
};

typedef struct {
    PbConnection *broker;
    const char *job;
    PbAttendFlags flags;
    gboolean is_requester;
    GCancellable *interrupted; /* NULL once the job has been told */
    int input;                 /* the plan's standard input, until it is being fed */
    gint64 began;
    gboolean announced;
    gboolean offered_terminal;
    PbTtyAgent *agent;
} Watch;

static void announce(Watch *watch, JsonObject *approval)
{
    const gboolean console = pb_lookup_is(approval, "via", "console");
    g_autofree char *command = NULL;

    if (watch->announced ||
        (!console && g_get_monotonic_time() - watch->began < DIALOG_NOTICE_MICROSECONDS))
        return;
    watch->announced = TRUE;
    command = pb_report_approve_command(watch->job, pb_broker_get_host(watch->broker));
    if (!console)
        pb_say(_("job %s waits for a person to answer the dialog, or to run: %s"), watch->job,
               command);
    else if (pb_lookup_is(approval, "why", "too-long"))
        pb_say(_("job %s is too long for a dialog, and waits for a person to run: %s"), watch->job,
               command);
    else
        pb_say(_("job %s waits for a person to run: %s"), watch->job, command);
}

/* Started only now, so that a plan which needs nobody does not pay for it. */
static void offer_terminal(Watch *watch)
{
    g_autoptr(GVariant) reply = NULL;

    if (watch->offered_terminal || !watch->is_requester || pb_broker_get_host(watch->broker))
        return;
    watch->offered_terminal = TRUE;
    watch->agent = pb_tty_agent_start();
    if (watch->agent)
        reply = pb_broker_call(watch->broker, watch->job, "Ask", NULL, "()", NULL, NULL);
    (void)reply;
}

static void on_pending(Watch *watch, JsonObject *approval)
{
    if (!approval)
        return;
    announce(watch, approval);
    if (pb_lookup_is(approval, "why", "no-agent"))
        offer_terminal(watch);
}

/* Input is read only now: until then the terminal may be asking for a password, and a plan that
 * is denied should consume nothing. */
static void on_decided(Watch *watch, JsonObject *result)
{
    g_clear_pointer(&watch->agent, pb_tty_agent_stop);
    if (watch->input >= 0 && !pb_result_has_ended(result))
        pb_pump_finish(pb_pump_start(PB_PUMP_INPUT, STDIN_FILENO, pb_fd_steal(&watch->input)), 0,
                       NULL);
}

static JsonObject *wait_or_cancel(Watch *watch, guint patience, GError **error)
{
    g_autoptr(GError) cause = NULL;
    JsonObject *result =
        pb_broker_wait(watch->broker, watch->job, patience, watch->interrupted, &cause);

    if (result)
        return result;
    if (!g_cancellable_is_cancelled(watch->interrupted)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    watch->interrupted = NULL;
    watch->flags &= ~PB_ATTEND_DETACH;
    if (!pb_broker_cancel(watch->broker, watch->job, error))
        return NULL;
    return pb_broker_wait(watch->broker, watch->job, patience, NULL, error);
}

static JsonObject *watch_job(Watch *watch, GError **error)
{
    const gboolean hurry = watch->input >= 0 || (watch->flags & PB_ATTEND_DETACH);
    guint patience = hurry ? 0 : FIRST_WAIT_MILLISECONDS;

    watch->began = g_get_monotonic_time();
    for (;;) {
        g_autoptr(JsonObject) result = wait_or_cancel(watch, patience, error);

        if (pb_lookup_is(result, "state", "pending")) {
            on_pending(watch, pb_lookup_object(result, "approval"));
            patience = watch->announced ? PENDING_WAIT_MILLISECONDS : FIRST_WAIT_MILLISECONDS;
            continue;
        }
        on_decided(watch, result);
        if (!result || pb_result_has_ended(result) || (watch->flags & PB_ATTEND_DETACH))
            return g_steal_pointer(&result);
        patience = RUNNING_WAIT_MILLISECONDS;
    }
}

static int get_exit_status(JsonObject *result)
{
    return (int)pb_lookup_int(result, "exit_code", PB_STATUS_REFUSED);
}

int pb_attend_conclude(JsonObject *result)
{
    g_auto(GStrv) problems = pb_report_problems(result);

    for (gsize i = 0; problems[i]; i++)
        pb_say("%s", problems[i]);
    return get_exit_status(result);
}

static int conclude(const Watch *watch, JsonObject *result)
{
    const gboolean detached =
        (watch->flags & PB_ATTEND_DETACH) &&
        (!pb_result_has_ended(result) || *pb_lookup_string(result, "authorized_by"));

    if (watch->flags & PB_ATTEND_JSON) {
        pb_report_json(result);
        return detached ? 0 : get_exit_status(result);
    }
    if (!detached)
        return pb_attend_conclude(result);
    puts(watch->job);
    return 0;
}

/* The count of bytes that came is then no position in the stream. */
static gboolean has_gap(JsonObject *result, const PbKeptCopy *output)
{
    g_autofree char *dropped = g_strconcat(output->stream, "_dropped", NULL);
    g_autofree char *bytes = g_strconcat(output->stream, "_bytes", NULL);

    return pb_lookup_object(result, dropped) &&
           output->offset < (guint64)pb_lookup_int(result, bytes, 0);
}

/* A pipe can end early, when the daemon is restarted or a retry takes its place. What it did not
 * bring is then read from the job's kept output. Returns FALSE when some output is lost. */
static gboolean drain(const Watch *watch, JsonObject *result, PbPump *pump, PbKeptCopy *output)
{
    const gboolean patient = result && pb_interrupt_get_signal() == 0;
    const gint64 deadline =
        patient ? G_MAXINT64 : g_get_monotonic_time() + INTERRUPTED_DRAIN_MICROSECONDS;
    const int cause = pb_pump_finish(pump, deadline, &output->offset);
    g_autoptr(GError) error = NULL;

    if (!patient || cause == EPIPE)
        return TRUE;
    if (cause != 0)
        pb_say(_("cannot write %s: %s; \"planctl logs %s\" has it"), output->stream,
               g_strerror(cause), watch->job);
    else if (has_gap(result, output))
        pb_say(_("part of %s is missing: the broker keeps only so much of a job's output"),
               output->stream);
    else if (!pb_kept_copy(watch->broker, result, output, &error))
        pb_kept_report_error(error);
    else
        return output->missed == 0;
    return FALSE;
}

static int report_lost_job(const Watch *watch, const GError *error)
{
    pb_report_error(error);
    pb_say(_("job %s may still be running; \"planctl wait\" and \"planctl logs\" give the rest"),
           watch->job);
    return PB_STATUS_REFUSED;
}

static int attend_live(Watch *watch, int pipes[3])
{
    PbPump *out = pb_pump_start(PB_PUMP_RESULT, pb_fd_steal(&pipes[1]), STDOUT_FILENO);
    PbPump *err = pb_pump_start(PB_PUMP_OUTPUT, pb_fd_steal(&pipes[2]), STDERR_FILENO);
    g_autoptr(GError) error = NULL;
    g_autoptr(JsonObject) result = watch_job(watch, &error);
    gboolean whole;
    int status;

    pb_interrupt_release();
    whole = drain(watch, result, out, &(PbKeptCopy){"stdout", STDOUT_FILENO});
    whole &= drain(watch, result, err, &(PbKeptCopy){"stderr", STDERR_FILENO});
    if (!result)
        return report_lost_job(watch, error);
    if (pb_interrupt_get_signal() == SIGPIPE)
        return PB_STATUS_SIGNAL + SIGPIPE;
    status = pb_attend_conclude(result);
    return whole || status != 0 ? status : PB_STATUS_REFUSED;
}

static int attend_quietly(Watch *watch)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(JsonObject) result = watch_job(watch, &error);

    pb_interrupt_release();
    if (!result)
        return watch->is_requester ? report_lost_job(watch, error) : pb_report_error(error);
    return conclude(watch, result);
}

static int attend_request(PbConnection *broker, const PbDraft *prepared, PbAttendFlags flags)
{
    Watch watch = {broker, NULL, flags, .is_requester = TRUE, .interrupted = pb_interrupt_catch()};
    int pipes[3] = {-1, -1, -1};
    g_autoptr(GError) error = NULL;
    g_autofree char *job = flags == PB_ATTEND_LIVE || prepared->reads_stdin
                               ? pb_broker_stream(broker, prepared->request, pipes, &error)
                               : pb_broker_submit(broker, prepared->request, &error);

    if (!job)
        return pb_report_error(error);
    watch.job = job;
    if (!prepared->reads_stdin)
        pb_fd_close(&pipes[0]);
    watch.input = pipes[0];
    if (flags == PB_ATTEND_LIVE)
        return attend_live(&watch, pipes);
    pb_fd_close(&pipes[1]);
    pb_fd_close(&pipes[2]);
    return attend_quietly(&watch);
}

int pb_attend_input(PbConnection *broker, const PbInput *input, PbAttendFlags flags)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(PbDraft) prepared = pb_broker_prepare(broker, input, &error);
    int status;

    if (!prepared)
        return pb_report_error(error);
    if (prepared->reads_stdin && (flags & PB_ATTEND_DETACH)) {
        pb_say(_("a detached job cannot read this process's standard input; give it a file"));
        return PB_STATUS_REFUSED;
    }
    for (gsize i = 0; prepared->notes[i]; i++)
        pb_say("%s", prepared->notes[i]);
    status = attend_request(broker, prepared, flags);
    if (!prepared->reads_stdin || !pb_broker_has_cut_input(broker))
        return status;
    pb_say(_("the connection dropped before all input was sent, so the plan saw it end early"));
    return PB_STATUS_REFUSED;
}

int pb_attend_job(PbConnection *broker, const char *job, PbAttendFlags flags)
{
    Watch watch = {broker, job, flags, .input = -1};

    return attend_quietly(&watch);
}
