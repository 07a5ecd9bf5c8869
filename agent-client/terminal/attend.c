#include "agent-client/terminal/attend.h"

#include "agent-client/connection/follow.h"
#include "agent-client/connection/ssh.h"
#include "agent-client/connection/submit.h"
#include "agent-client/request/retry.h"
#include "agent-client/terminal/interrupt.h"
#include "agent-client/terminal/pump.h"
#include "agent-client/terminal/question.h"
#include "agent-client/terminal/raw.h"
#include "agent-client/terminal/report.h"
#include "agent-client/terminal/supply.h"
#include "common/cleanup.h"
#include "common/feed.h"

#include <glib/gi18n.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>

enum {
    MAX_STREAM_OPTIONS = 3,
    LAST_OUTPUT_MICROSECONDS = G_USEC_PER_SEC, /* of a step that is suspended */
    INTERRUPTED_DRAIN_MICROSECONDS = G_USEC_PER_SEC,
};

typedef struct {
    PbConnection *broker;
    const char *job;
    PbAttendFlags flags;
    gboolean is_requester;
    gboolean as_sudo;
    GCancellable *interrupted; /* NULL where a signal leaves the job alone */
    PbLivePipes pipes;
    gboolean reads_input;
    PbSource *source; /* of the plan's standard input, until it is being supplied */
    gboolean joins_output;
    gboolean has_terminal;
    guint suspension; /* the last that was followed */
    PbPump *pumps[PB_STREAM_COUNT];
    void (*started)(void);
    int last_signal; /* by which sudo would end, or 0 */
    PbQuestions questions;
} Watch;

static void note_start(Watch *watch)
{
    if (watch->started)
        watch->started();
    watch->started = NULL;
}

/* As the step is stopped, so is this process, until the caller's shell continues it. */
static void follow_suspension(Watch *watch)
{
    g_autoptr(PbSnapshot) now = pb_broker_read_job(watch->broker, watch->job, NULL);
    const PbStream screen = isatty(STDOUT_FILENO) ? PB_STDOUT : PB_STDERR;

    if (now && isatty(STDOUT_FILENO + (int)screen))
        pb_pump_await(watch->pumps[screen], now->streams[screen].bytes,
                      g_get_monotonic_time() + LAST_OUTPUT_MICROSECONDS);
    pb_raw_suspend();
    pb_broker_resume(watch->broker, watch->job);
}

static guint hear(const PbSnapshot *snapshot, gpointer data)
{
    Watch *watch = data;
    const gboolean runs = snapshot->state == PB_JOB_RUNNING;
    const gboolean detaches = watch->flags & PB_ATTEND_DETACH;
    guint patience;

    if (runs && detaches && !snapshot->needs_confirmation)
        return PB_FOLLOW_STOP;
    patience = pb_questions_hear(&watch->questions, snapshot);
    if (detaches && snapshot->awaits_confirmation)
        return PB_FOLLOW_STOP;
    /* Input is read only now: until then the terminal may be asking for a password, and a plan that
     * is denied should consume nothing. */
    if (runs)
        note_start(watch);
    if (runs && watch->source && watch->has_terminal)
        pb_raw_begin(watch->broker, watch->job);
    if (runs && watch->source)
        pb_supply_start(watch->broker, watch->job, g_steal_pointer(&watch->source), &watch->pipes);
    if (watch->has_terminal && snapshot->suspension > watch->suspension) {
        watch->suspension = snapshot->suspension;
        follow_suspension(watch);
    }
    return watch->is_requester && snapshot->is_in_force ? PB_FOLLOW_STOP : patience;
}

static PbSnapshot *watch_job(Watch *watch, GError **error)
{
    PbFollower follower = {hear, watch, .cancellable = watch->interrupted};
    PbSnapshot *result;

    watch->questions = (PbQuestions){
        .broker = watch->broker,
        .may_prompt = watch->is_requester && !pb_connection_get_host(watch->broker),
        .shares_input = watch->reads_input && isatty(STDIN_FILENO),
    };
    result = pb_follow_job(watch->broker, watch->job, &follower, error);
    if (!result && g_cancellable_is_cancelled(watch->interrupted)) {
        pb_raw_end();
        watch->has_terminal = FALSE;
        g_clear_error(error);
        follower.cancellable = NULL;
        watch->flags &= ~PB_ATTEND_DETACH;
        if (pb_broker_interrupt(watch->broker, watch->job,
                                watch->as_sudo ? pb_interrupt_get_signal() : SIGTERM, error))
            result = pb_follow_job(watch->broker, watch->job, &follower, error);
    }
    pb_questions_end(&watch->questions, result);
    if (result && result->authorized && result->step_count > 0 &&
        result->steps[0].state != PB_STEP_NOT_STARTED && !result->error)
        note_start(watch);
    return result;
}

static int report_end(const PbSnapshot *result)
{
    g_auto(GStrv) problems = pb_report_problems(result, PB_AUDIENCE_COMMAND_LINE);

    pb_report_each(problems);
    return result->exit_code;
}

static int conclude(const Watch *watch, const PbSnapshot *result)
{
    const gboolean detached =
        (watch->flags & PB_ATTEND_DETACH) &&
        (!pb_snapshot_has_ended(result) || (result->authorized && !result->needs_confirmation));

    if (detached && !pb_snapshot_has_ended(result) && result->may_ask_again &&
        !result->awaits_confirmation) {
        g_autofree char *command =
            pb_report_command("wait", watch->job, pb_connection_get_host(watch->broker));

        pb_say(_("job %s has steps that are filled in as it runs, and pauses before them until you "
                 "run: %s"),
               watch->job, command);
    }
    if (watch->flags & PB_ATTEND_JSON) {
        pb_report_json(result->json);
        return detached ? 0 : result->exit_code;
    }
    if ((watch->flags & PB_ATTEND_UNDO) && result->state == PB_JOB_SUCCEEDED)
        pb_say(result->changed[0] ? _("the files are back, by job %s")
                                  : _("job %s found the files back already"),
               result->job);
    if (!detached)
        return report_end(result);
    puts(watch->job);
    return 0;
}

/* The count of bytes that came is then no position in the stream. */
static gboolean has_gap(const PbSnapshot *result, const PbKeptCopy *output)
{
    const PbStreamSnapshot *stream = &result->streams[output->stream];

    return stream->gap_to > 0 && output->offset < stream->bytes;
}

/* A pipe can end early, when the daemon is restarted or a retry takes its place. What it did not
 * bring is then read from the job's kept output. Returns FALSE when some output is lost. */
static gboolean drain(const Watch *watch, const PbSnapshot *result, PbPump *pump,
                      PbKeptCopy *output)
{
    const gboolean patient = result && pb_interrupt_get_signal() == 0;
    const gint64 deadline =
        patient ? G_MAXINT64 : g_get_monotonic_time() + INTERRUPTED_DRAIN_MICROSECONDS;
    const int cause = pb_pump_finish(pump, deadline, &output->offset);
    g_autoptr(GError) error = NULL;

    if (!patient || cause == EPIPE)
        return TRUE;
    if (cause != 0)
        pb_say(_("cannot write %s: %s; \"planctl logs %s\" has it"),
               PB_STREAM_NAMES[output->stream], g_strerror(cause), watch->job);
    else if (has_gap(result, output))
        pb_say(_("part of %s is missing: the broker keeps only so much of a job's output"),
               PB_STREAM_NAMES[output->stream]);
    else if (!pb_kept_copy(watch->broker, result, output, &error))
        pb_report_error(error);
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

/* Takes from standard input what the steps have read. Returns FALSE when they lacked some of it. */
static gboolean settle_input(const Watch *watch, const PbSnapshot *result)
{
    /* Only a daemon that saw the job end has the last count sent. */
    const gboolean patient =
        result && result->error != PB_ERROR_INTERRUPTED && pb_interrupt_get_signal() == 0;
    const PbSupplyEnd end = pb_supply_finish(
        patient ? G_MAXINT64 : g_get_monotonic_time() + INTERRUPTED_DRAIN_MICROSECONDS);

    if (!watch->reads_input)
        return TRUE;
    /* Steps outlive a daemon's crash, and would wait for the rest until their deadline. */
    if (result && result->error == PB_ERROR_INTERRUPTED && !end.whole &&
        (end.wanted || !watch->as_sudo))
        pb_broker_cancel(watch->broker, watch->job, NULL);
    if (end.unreadable)
        pb_say(_("cannot read standard input: %s"), g_strerror(end.unreadable));
    else if (end.dropped && !watch->pipes.framed)
        pb_say(_("the connection dropped before all input was sent, so the plan saw it end early"));
    else if (end.dropped && (end.gave_up || (result && result->error == PB_ERROR_REQUESTER_LEFT)))
        pb_say(_("the connection dropped before all input was sent"));
    else
        return TRUE;
    return FALSE;
}

/* sudo ends as its command did. Where that had to be killed, the signal that came here counts. */
static int conclude_as_sudo(Watch *watch, const PbSnapshot *result)
{
    const PbStepSnapshot *command = result->step_count == 1 ? result->steps : NULL;
    const gboolean killed = command && command->state == PB_STEP_KILLED;

    if (result->error != PB_ERROR_CANCELLED || pb_interrupt_get_signal() == 0) {
        if (killed && !result->error && result->exit_code == PB_STATUS_SIGNAL + command->signal)
            watch->last_signal = command->signal;
        return report_end(result);
    }
    if (command && command->state == PB_STEP_EXITED)
        return command->exit_code;
    watch->last_signal = pb_interrupt_get_signal();
    return PB_STATUS_SIGNAL + watch->last_signal;
}

static int attend_live(Watch *watch)
{
    int *pipes = watch->pipes.fds;
    PbPump *out = watch->pumps[PB_STDOUT] =
        pb_pump_start(PB_PUMP_RESULT, pb_fd_steal(&pipes[1]), STDOUT_FILENO);
    PbPump *err = watch->pumps[PB_STDERR] =
        pb_pump_start(PB_PUMP_OUTPUT, pb_fd_steal(&pipes[2]), STDERR_FILENO);
    g_autoptr(GError) error = NULL;
    g_autoptr(PbSnapshot) result = watch_job(watch, &error);
    gboolean supplied;
    gboolean whole;
    int status;

    /* No signal may end this process while its terminal is raw. */
    if (!watch->has_terminal)
        pb_interrupt_release();
    whole = drain(watch, result, out, &(PbKeptCopy){PB_STDOUT, STDOUT_FILENO, pb_report_gap});
    whole &= drain(watch, result, err, &(PbKeptCopy){PB_STDERR, STDERR_FILENO, pb_report_gap});
    pb_raw_end();
    pb_interrupt_release();
    supplied = settle_input(watch, result);
    if (!result)
        return report_lost_job(watch, error);
    if (pb_interrupt_get_signal() == SIGPIPE) {
        watch->last_signal = SIGPIPE;
        return PB_STATUS_SIGNAL + SIGPIPE;
    }
    if (result->joined_output && !watch->joins_output)
        pb_say(_("job %s began with both outputs in one place, so its stderr is within stdout"),
               watch->job);
    status = watch->as_sudo ? conclude_as_sudo(watch, result) : report_end(result);
    return supplied && (whole || status != 0) ? status : PB_STATUS_REFUSED;
}

static int attend_quietly(Watch *watch)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(PbSnapshot) result = watch_job(watch, &error);
    gboolean supplied;
    int status;

    pb_interrupt_release();
    supplied = settle_input(watch, result);
    if (!result)
        return watch->is_requester ? report_lost_job(watch, error) : pb_report_error(error);
    status = conclude(watch, result);
    return supplied ? status : PB_STATUS_REFUSED;
}

/* Nobody reads an order off /dev/null, and the job's kept output is better left apart. */
static gboolean outputs_share_a_place(void)
{
    struct stat out;
    struct stat err;

    return fstat(STDOUT_FILENO, &out) == 0 && fstat(STDERR_FILENO, &err) == 0 &&
           out.st_dev == err.st_dev && out.st_ino == err.st_ino &&
           (!S_ISCHR(out.st_mode) || isatty(STDOUT_FILENO));
}

static char *submit(Watch *watch, const char *request, GError **error)
{
    const gboolean live = watch->flags == PB_ATTEND_LIVE;
    const char *options[MAX_STREAM_OPTIONS + 1] = {NULL};
    g_autofree char *window = watch->has_terminal ? pb_raw_spell_window() : NULL;
    gsize count = 0;
    char *job;

    watch->joins_output = live && outputs_share_a_place();
    if (watch->joins_output)
        options[count++] = PB_STREAM_JOINED_OUTPUT;
    else if (watch->has_terminal)
        options[count++] = isatty(STDOUT_FILENO) ? PB_STREAM_PIPED_STDERR : PB_STREAM_PIPED_STDOUT;
    if (window)
        options[count++] = window;
    if (watch->as_sudo && watch->reads_input && !watch->has_terminal)
        options[count++] = PB_STREAM_INCIDENTAL_INPUT;
    watch->pipes = (PbLivePipes){.fds = {-1, -1, -1},
                                 .options = count > 0 || watch->reads_input ? options : NULL,
                                 .on_gap = pb_report_gap,
                                 .on_drop = pb_supply_note_drop};
    job = pb_submit_request(watch->broker, request,
                            live || watch->reads_input ? &watch->pipes : NULL, error);
    watch->pipes.options = NULL;
    return job;
}

static int attend_request(Watch *watch, const char *request)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *job = submit(watch, request, &error);

    if (!job)
        return pb_report_error(error);
    watch->job = job;
    if (!watch->reads_input)
        pb_fd_close(&watch->pipes.fds[0]);
    if (watch->flags == PB_ATTEND_LIVE)
        return attend_live(watch);
    pb_fd_close(&watch->pipes.fds[1]);
    pb_fd_close(&watch->pipes.fds[2]);
    return attend_quietly(watch);
}

static gboolean check_terminal(const Watch *watch, GError **error)
{
    if (watch->flags != PB_ATTEND_LIVE)
        return pb_fail(error, PB_ERROR_INVALID_REQUEST,
                       _("--tty goes with neither --json nor --detach"));
    return isatty(STDIN_FILENO) ||
           pb_fail(error, PB_ERROR_INVALID_REQUEST,
                   _("--tty needs a terminal as standard input; pass other input on with --stdin"));
}

static int attend_input(Watch *watch, const PbInput *input)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(PbDraft) prepared = !input->terminal || check_terminal(watch, &error)
                                      ? pb_retry_prepare_draft(watch->broker, input, &error)
                                      : NULL;
    int status;

    if (!prepared)
        return pb_report_error(error);
    if (prepared->reads_stdin && (watch->flags & PB_ATTEND_DETACH)) {
        pb_say(_("a detached job cannot read this process's standard input; give it a file"));
        return PB_STATUS_REFUSED;
    }
    watch->reads_input = prepared->reads_stdin;
    if (watch->reads_input && !(watch->source = pb_source_open(&error)))
        return pb_report_error(error);
    pb_report_each(prepared->notes);
    watch->is_requester = TRUE;
    watch->has_terminal = input->terminal != NULL;
    if (watch->has_terminal)
        pb_interrupt_widen();
    watch->interrupted = pb_interrupt_catch();
    status = attend_request(watch, prepared->request);
    g_clear_pointer(&watch->source, pb_source_free);
    return status;
}

int pb_attend_input(PbConnection *broker, const PbInput *input, PbAttendFlags flags)
{
    return attend_input(&(Watch){broker, .flags = flags}, input);
}

int pb_attend_as_sudo(PbConnection *broker, const PbInput *input, void (*started)(void))
{
    Watch watch = {broker, .flags = PB_ATTEND_LIVE, .as_sudo = TRUE, .started = started};
    int status;

    pb_interrupt_widen();
    status = attend_input(&watch, input);
    if (watch.last_signal && status == PB_STATUS_SIGNAL + watch.last_signal)
        pb_interrupt_die(watch.last_signal);
    return status;
}

PbSnapshot *pb_attend_grant(PbConnection *broker, const char *request, int *status)
{
    g_autoptr(GError) error = NULL;
    Watch watch = {broker, .is_requester = TRUE, .interrupted = pb_interrupt_catch()};
    g_autofree char *job = pb_submit_request(broker, request, NULL, &error);
    g_autoptr(PbSnapshot) result = NULL;

    watch.job = job;
    result = job ? watch_job(&watch, &error) : NULL;
    pb_interrupt_release();
    if (result && result->is_in_force && pb_interrupt_get_signal() == 0)
        return g_steal_pointer(&result);
    if (result && result->is_in_force) {
        pb_broker_cancel(broker, job, NULL);
        *status = PB_STATUS_SIGNAL + pb_interrupt_get_signal();
    } else if (result && !result->error) {
        pb_say(_("grant %s has run out already; ask for a longer one"), job);
        *status = PB_STATUS_REFUSED;
    } else {
        *status = result ? report_end(result) : pb_report_error(error);
    }
    return NULL;
}

int pb_attend_job(PbConnection *broker, const char *job, PbAttendFlags flags)
{
    Watch watch = {broker, job, flags};

    return attend_quietly(&watch);
}

int pb_attend_remotely(const char *host, char **argv, gboolean terminal)
{
    g_autoptr(GError) error = NULL;
    const int status = pb_ssh_exec(host, argv, terminal, &error);

    return error ? pb_report_error(error) : status;
}
