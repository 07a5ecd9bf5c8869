#include "execute/process.h"

#include "base/text.h"
#include "common/cleanup.h"
#include "execute/command.h"
#include "execute/directories.h"
#include "execute/workspace.h"
#include "spawn/sealed-file.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>

enum {
    LOCK_RETRY_MILLISECONDS = 50,
    /* How long a helper has to confirm a stop, past the grace time. */
    STOP_PATIENCE_MILLISECONDS = 5000,
};

struct PbProcess {
    PbSite *site;
    const PbStep *step;
    PbPlace place;
    PbOutcome *outcome;
    PbProcessHandler handler;
    gpointer data;

    PbVisit *visit;
    PbOpener *opener;
    PbChannel *summoned; /* until it gets its errand */
    PbChannel *channel;
    PbGroup *own_group; /* a sandbox's default limits */
    GCancellable *entering;
    int workspace;
    int lock;
    int report;
    PbPty *pty; /* or NULL */
    guint timer;
    gint64 began;
    gboolean started;
    gboolean stopped;
    gboolean concluded;
    PbError fault;
};

static void deliver(gpointer data)
{
    PbProcess *process = data;

    process->timer = 0;
    if (process->pty && !process->stopped) {
        pb_pty_drain(process->pty);
        return;
    }
    g_clear_pointer(&process->pty, pb_pty_close);
    process->handler(process->fault ? &(PbFault){process->fault, process->outcome->error} : NULL,
                     process->data);
}

/* Takes `error`. */
static void conclude(PbProcess *process, PbStepState state, int status, char *error)
{
    process->concluded = TRUE;
    process->outcome->state = state;
    process->outcome->status = status;
    process->outcome->error = error;
    process->outcome->duration_ms =
        (g_get_monotonic_time() - process->began) / G_TIME_SPAN_MILLISECOND;
    g_cancellable_cancel(process->entering);
    g_clear_pointer(&process->visit, pb_visit_cancel);
    g_clear_pointer(&process->opener, pb_opener_free);
    if (process->channel)
        pb_channel_listen(process->channel, NULL, NULL);
    g_clear_handle_id(&process->timer, g_source_remove);
    process->timer = g_timeout_add_once(0, deliver, process);
}

static void conclude_fault(PbProcess *process, PbError code, const char *message)
{
    process->fault = code;
    conclude(process, process->started ? PB_STEP_UNKNOWN : PB_STEP_NOT_STARTED, PB_STATUS_REFUSED,
             g_strdup(message));
}

static char *explain_failure(const PbStep *step, PbWireStage stage, int cause)
{
    g_autofree char *program = pb_text_quote(step->command ? step->command[0] : "file-helper");
    g_autofree char *directory = pb_text_quote(step->context->directory);
    const char *user = step->account->name;

    switch (stage) {
    case PB_STAGE_IDENTITY:
        return g_strdup_printf("cannot become %s: %s", user,
                               cause == ESRCH ? "its uid has changed" : g_strerror(cause));
    case PB_STAGE_DIRECTORY:
        return g_strdup_printf("cannot enter the directory %s as %s: %s", directory, user,
                               pb_opener_describe(cause));
    case PB_STAGE_CHANGEABLE:
        return g_strdup_printf("%s was not shown as changeable, but another user can change it%s "
                               "now; send the plan again, or mend the permissions on its path",
                               program, step->guarded[0] ? " or what it runs" : "");
    case PB_STAGE_LOG:
        return g_strdup_printf("%s was allowed to read logs, but one is a link or a special file; "
                               "name the file that it leads to",
                               program);
    case PB_STAGE_PROGRAM:
    case PB_STAGE_SETUP:
    case PB_STAGE_OPEN:
        break;
    }
    return g_strdup_printf("cannot start %s: %s%s", program, g_strerror(cause),
                           cause == ENOEXEC ? "; a script needs a #! line" : "");
}

static void on_failed(PbProcess *process, const PbWireHeader *header)
{
    const gboolean absent = header->detail == PB_STAGE_PROGRAM && header->value == ENOENT;

    conclude(process, PB_STEP_NOT_STARTED, absent ? PB_STATUS_NOT_FOUND : PB_STATUS_CANNOT_START,
             explain_failure(process->step, (PbWireStage)header->detail, header->value));
}

static void on_ended(PbProcess *process, const PbWireHeader *header)
{
    const int status = header->value;

    if (!process->started)
        conclude(process, PB_STEP_NOT_STARTED, PB_STATUS_CANNOT_START,
                 g_strdup(PB_STOPPED_BEFORE_START));
    else if (WIFSIGNALED(status))
        conclude(process, PB_STEP_KILLED, PB_STATUS_SIGNAL + WTERMSIG(status), NULL);
    else
        conclude(process, PB_STEP_EXITED, WEXITSTATUS(status), NULL);
    /* A sandbox's own init stays as long as the leftovers do, and is not one of them. */
    process->outcome->leftovers =
        (guint)MAX(header->detail - (process->step->context->workspace != NULL), 0);
    process->outcome->limit_hit = pb_group_take_hit(process->place.group);
    if (process->started && process->report >= 0)
        pb_command_read_report(process->step, process->report, process->outcome);
    if (process->step->flags & PB_FLAG_BACKGROUND) {
        pb_group_keep(process->place.group);
        g_ptr_array_add(process->site->lingering, g_steal_pointer(&process->channel));
    }
}

static void send_word(PbProcess *process, PbWireType type, int value)
{
    const PbWireMessage message = pb_wire_message(type, value, 0);

    pb_channel_send(process->channel, &message);
}

static void on_entered(GObject *source, GAsyncResult *result, gpointer data)
{
    g_autoptr(GError) error = NULL;

    if (pb_group_enter_finish(result, &error)) {
        send_word(data, PB_WIRE_GO, 0);
    } else if (!g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED)) {
        g_autofree char *message =
            g_strdup_printf("systemd made no unit for the step: %s", error->message);

        conclude_fault(data, PB_ERROR_LIMITS_FAILED, message);
    }
}

/* Only the step enters the scope, so that under limits it cannot starve its supervisor. */
static void on_held(PbProcess *process, const PbWireHeader *header)
{
    const guint turns = process->outcome->turns;
    g_autofree char *name = turns > 1 ? g_strdup_printf("step%u_%u", process->step->number, turns)
                                      : g_strdup_printf("step%u", process->step->number);

    if (!process->stopped)
        pb_group_enter_async(process->place.group, process->site->job, name, header->value,
                             process->entering, on_entered, process);
}

static void on_message(PbWireMessage *message, gpointer data)
{
    PbProcess *process = data;
    const guint32 type = message ? message->header.type : 0;

    if (type == PB_WIRE_HELD) {
        on_held(process, &message->header);
    } else if (type == PB_WIRE_STARTED) {
        process->started = TRUE;
    } else if (type == PB_WIRE_SUSPENDED && process->pty) {
        pb_pty_suspend(process->pty);
    } else if (type == PB_WIRE_FAILED) {
        on_failed(process, &message->header);
    } else if (type == PB_WIRE_ENDED) {
        on_ended(process, &message->header);
    } else {
        g_autofree char *why = pb_channel_explain(process->channel);

        conclude_fault(process, PB_ERROR_ESCALATOR_FAILED, why);
    }
}

static void apply_setting(const PbStep *step, PbSetting setting, PbErrand *errand, guint32 *flags)
{
    switch (setting) {
    case PB_SETTING_USER:
        errand->account = step->account;
        errand->escalated = step->escalated;
        *flags |=
            step->escalated && !(step->flags & PB_FLAG_CHANGEABLE) ? PB_WIRE_GUARD_PROGRAM : 0;
        *flags |= step->escalated && step->command ? PB_WIRE_SESSION : 0;
        break;
    case PB_SETTING_SANDBOX:
        *flags |= step->context->workspace ? PB_WIRE_ANONYMOUS : 0;
        break;
    case PB_SETTING_BACKGROUND:
        *flags |= step->flags & PB_FLAG_BACKGROUND ? PB_WIRE_BACKGROUND | PB_WIRE_HOLD : 0;
        break;
    case PB_SETTING_UMASK:
        errand->umask = step->umask;
        break;
    case PB_SETTING_DIRECTORY:   /* its anchor */
    case PB_SETTING_ENVIRONMENT: /* command.c's */
    case PB_SETTING_INPUT:       /* these two come with its place */
    case PB_SETTING_LIMITS:
    case PB_SETTING_COUNT:
        break;
    }
}

static void on_drained(gpointer data)
{
    PbProcess *process = data;

    g_clear_pointer(&process->pty, pb_pty_close);
    g_clear_handle_id(&process->timer, g_source_remove);
    deliver(process);
}

static void on_resumed(gpointer process)
{
    send_word(process, PB_WIRE_RESUME, 0);
}

/* It takes the place of each stream that the plan has not led elsewhere. */
static gboolean give_terminal(PbProcess *process, int *fds, GError **error)
{
    static const PbPtyEvents EVENTS = {on_drained, on_resumed};
    PbTerminal *terminal = process->site->terminal;

    if (!terminal || !(process->step->command || process->step->work == PB_WORK_READ))
        return TRUE;
    process->pty = pb_pty_open(terminal, &EVENTS, process, error);
    if (!process->pty)
        return FALSE;
    fds[PB_SLOT_TERMINAL] = pb_pty_get_slave(process->pty);
    for (int slot = PB_SLOT_STDIN; slot <= PB_SLOT_STDERR; slot++) {
        if (slot == PB_SLOT_STDIN ? process->place.lacks_input
                                  : pb_terminal_stands_for(terminal, fds[slot]))
            fds[slot] = fds[PB_SLOT_TERMINAL];
    }
    return TRUE;
}

static PbChannel *send_start(PbProcess *process, const PbAnchor *anchor, GError **error)
{
    const PbStep *step = process->step;
    g_auto(GStrv) argv = pb_command_build_argv(step);
    g_auto(GStrv) environment = pb_command_build_environment(process->site, step);
    g_autoptr(GString) text = pb_command_build_input(step);
    PbErrand errand = {.anchor = *anchor,
                       .guarded = step->guarded,
                       .environment = (const char *const *)environment,
                       .words = (const char *const *)argv};
    pb_autofd int input = text ? pb_sealed_file_new(text->str, text->len, error) : -1;
    PbWireMessage message =
        pb_wire_message(PB_WIRE_START, 0, (int32_t)pb_plan_get_login(process->site->plan));

    if (text && input < 0)
        return NULL;
    if (pb_command_reports(step) && (process->report = memfd_create("report", MFD_CLOEXEC)) < 0) {
        pb_fail_errno(error, "make a file in memory");
        return NULL;
    }
    message.header.flags = PB_WIRE_LOGIN | (process->place.group ? PB_WIRE_HOLD : 0) |
                           (process->place.own_input ? PB_WIRE_OWN_INPUT : 0);
    if (step->unseen_logs && !process->site->answered[step->number - 1]) {
        errand.guarded = step->unseen_logs;
        message.header.flags |= PB_WIRE_GUARD_LOGS;
    }
    for (PbSetting setting = 0; setting < PB_SETTING_COUNT; setting++)
        apply_setting(step, setting, &errand, &message.header.flags);
    message.header.milliseconds = pb_site_tell_deadline(process->site, process->place.deadline);
    message.fds[PB_SLOT_STDIN] = text ? input : process->place.fds[STDIN_FILENO];
    message.fds[PB_SLOT_STDOUT] = process->place.fds[STDOUT_FILENO];
    message.fds[PB_SLOT_STDERR] = process->place.fds[STDERR_FILENO];
    message.fds[PB_SLOT_REPORT] = process->report;
    message.fds[PB_SLOT_WORKSPACE] = process->workspace;
    message.fds[PB_SLOT_DRAIN_STDOUT] = process->site->drains[0];
    message.fds[PB_SLOT_DRAIN_STDERR] = process->site->drains[1];
    message.fds[PB_SLOT_LIFELINE] = process->site->lifeline;
    if (!give_terminal(process, message.fds, error))
        return NULL;
    errand.helper = g_steal_pointer(&process->summoned);
    return pb_site_send(process->site, &errand, message, error);
}

static void launch(PbProcess *process, const PbAnchor *anchor)
{
    g_autoptr(GError) error = NULL;

    process->channel = send_start(process, anchor, &error);
    if (process->channel)
        pb_channel_listen(process->channel, on_message, process);
    else
        conclude_fault(process, PB_ERROR_ESCALATOR_FAILED, error->message);
}

static void try_lock(gpointer data)
{
    PbProcess *process = data;

    process->timer = 0;
    process->lock = pb_workspaces_try_lock(process->site->workspaces, process->workspace);
    if (process->lock >= 0)
        launch(process, &PB_NO_ANCHOR);
    else if (errno == EWOULDBLOCK)
        process->timer = g_timeout_add_once(LOCK_RETRY_MILLISECONDS, try_lock, process);
    else
        conclude(process, PB_STEP_NOT_STARTED, PB_STATUS_CANNOT_START,
                 g_strdup_printf("cannot lock the workspace: %s", g_strerror(errno)));
}

static void conclude_unopened(PbProcess *process, const char *problem, const PbFault *fault)
{
    if (fault)
        conclude_fault(process, fault->code, fault->message);
    else
        conclude(process, PB_STEP_NOT_STARTED, PB_STATUS_CANNOT_START, g_strdup(problem));
}

static void on_workspace_opened(int fd, const char *problem, const PbFault *fault, gpointer data)
{
    PbProcess *process = data;
    const PbNode *node = process->step->node;

    process->workspace = fd;
    if (fd < 0)
        conclude_unopened(process, problem, fault);
    else if (process->step->work == PB_WORK_WORKSPACE && pb_workspace_action_reads(node->action))
        launch(process, &PB_NO_ANCHOR);
    else
        try_lock(process);
}

static gboolean has_workspace(const PbStep *step)
{
    return step->context->workspace || step->work == PB_WORK_WORKSPACE;
}

static void on_arrived(const PbAnchor *anchor, const char *problem, const PbFault *fault,
                       gpointer data)
{
    PbProcess *process = data;
    const PbStep *step = process->step;

    process->visit = NULL;
    if (!anchor)
        conclude_unopened(process, problem, fault);
    else if (has_workspace(step))
        process->opener = pb_opener_open_workspace(process->site, step, process->place.deadline,
                                                   on_workspace_opened, process);
    else
        launch(process, anchor);
}

PbChannel *pb_process_summon(const PbSite *site, const PbStep *step)
{
    if (!step->escalated || has_workspace(step))
        return NULL;

    g_auto(GStrv) argv = pb_command_build_argv(step);
    return pb_site_summon(site, step->account, (const char *const *)argv);
}

PbProcess *pb_process_start(PbSite *site, const PbStep *step, PbChannel *helper,
                            const PbPlace *place, PbOutcome *outcome, PbProcessHandler handler,
                            gpointer data)
{
    const PbLimits defaults = pb_group_subtract(place->group, site->settings.sandbox_limits);
    PbProcess *process = g_new(PbProcess, 1);

    *process = (PbProcess){site,
                           step,
                           *place,
                           outcome,
                           handler,
                           data,
                           .summoned = helper,
                           .entering = g_cancellable_new(),
                           .workspace = -1,
                           .lock = -1,
                           .report = -1,
                           .began = g_get_monotonic_time()};
    if (step->context->workspace && pb_limits_need_unit(&defaults)) {
        process->own_group = pb_group_new(place->group, site->job, ++site->groups, &defaults);
        process->place.group = process->own_group;
    }
    process->visit =
        pb_directories_visit_step(site->directories, step, place->deadline, on_arrived, process);
    return process;
}

static void on_stop_ignored(gpointer data)
{
    PbProcess *process = data;

    process->timer = 0;
    conclude_fault(process, PB_ERROR_ESCALATOR_FAILED,
                   "the step's helper does not answer, and its processes may still run");
}

void pb_process_stop(PbProcess *process)
{
    if (process->stopped)
        return;
    process->stopped = TRUE;
    /* It waits no longer for its terminal's last output to be read. */
    if (process->concluded && process->pty && !process->timer)
        process->timer = g_timeout_add_once(0, deliver, process);
    if (process->concluded)
        return;
    if (!process->channel) {
        conclude(process, PB_STEP_NOT_STARTED, PB_STATUS_CANNOT_START,
                 g_strdup(PB_STOPPED_BEFORE_START));
        return;
    }
    g_cancellable_cancel(process->entering);
    /* A shell on a terminal ignores every other signal. */
    send_word(process, PB_WIRE_STOP, process->pty ? SIGHUP : process->site->stop_signal);
    process->timer = g_timeout_add_once(PB_WIRE_GRACE_MILLISECONDS + STOP_PATIENCE_MILLISECONDS,
                                        on_stop_ignored, process);
}

void pb_process_free(PbProcess *process)
{
    if (process->lock >= 0)
        pb_workspaces_unlock(process->site->workspaces, process->lock);
    g_clear_pointer(&process->summoned, pb_channel_free);
    g_clear_pointer(&process->channel, pb_channel_free);
    g_clear_pointer(&process->own_group, pb_group_unref);
    g_object_unref(process->entering);
    pb_fd_close(&process->workspace);
    pb_fd_close(&process->report);
    g_free(process);
}
