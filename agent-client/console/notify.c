#include "agent-client/console/notify.h"

#include "agent-client/connection/bell.h"
#include "agent-client/connection/broker.h"
#include "agent-client/terminal/interrupt.h"
#include "agent-client/terminal/report.h"
#include "base/caller.h"
#include "base/json.h"
#include "base/names.h"
#include "base/text.h"
#include "base/write.h"
#include "common/cleanup.h"

#include <glib/gi18n.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    COMMAND_SECONDS = 20,
    PARTING_SECONDS = 2,
    MAX_COMMANDS = 32, /* at once */
    MAX_QUEUED_EVENTS = 1024,
};

struct PbNotifier {
    PbConnection *broker;
    GStrv command;
    gboolean own_only;
    GDBusConnection *bus; /* the bell's */
    GMainContext *context;
    GThread *thread;
    GAsyncQueue *farewell; /* gets an item as the thread ends */

    /* The rest is the thread's. */
    gboolean daemon_runs;
    gboolean is_parting;
    gboolean is_overdue;
    GPtrArray *open;     /* Question */
    GQueue queued;       /* Event */
    GHashTable *running; /* job -> its Event */
};

typedef struct {
    PbSnapshot *job; /* as it was when the question was first seen */
    char *label;
    char *reason;
} Question;

typedef struct {
    PbNotifier *notifier;
    char *job;
    GString *json;
    GStrv environment;
    GSubprocess *process;
    GSource *timer;
    gboolean was_killed;
} Event;

static void question_free(gpointer data)
{
    Question *question = data;

    pb_snapshot_free(question->job);
    g_free(question->label);
    g_free(question->reason);
    g_free(question);
}

static void event_free(gpointer data)
{
    Event *event = data;

    if (event->timer)
        g_source_destroy(event->timer);
    g_clear_pointer(&event->timer, g_source_unref);
    g_clear_object(&event->process);
    g_strfreev(event->environment);
    g_string_free(event->json, TRUE);
    g_free(event->job);
    g_free(event);
}

/* Returns `source`, which is still the caller's. */
static GSource *attach(PbNotifier *notifier, GSource *source, GSourceFunc function, gpointer data)
{
    g_source_set_callback(source, function, data, NULL);
    g_source_attach(source, notifier->context);
    return source;
}

/* A session of its own has no terminal, and can be killed as a whole. */
static void leave_terminal(gpointer unused)
{
    setsid();
}

/* The input is a file, so a command need not read it. A terminal as output could be read from too,
 * and what is written there could pass for a plan. */
static GSubprocess *spawn(const Event *event, GError **error)
{
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new((isatty(STDOUT_FILENO) ? G_SUBPROCESS_FLAGS_STDOUT_SILENCE : 0) |
                                  (isatty(STDERR_FILENO) ? G_SUBPROCESS_FLAGS_STDERR_SILENCE : 0));
    pb_autofd int input = memfd_create("notification", MFD_CLOEXEC);
    const int problem = input < 0 ? errno : pb_write_all(input, event->json->str, event->json->len);

    if (problem || lseek(input, 0, SEEK_SET) < 0) {
        pb_fail(error, PB_ERROR_FAILED, "%s", g_strerror(problem ? problem : errno));
        return NULL;
    }
    g_subprocess_launcher_take_stdin_fd(launcher, pb_fd_steal(&input));
    g_subprocess_launcher_set_environ(launcher, event->environment);
    g_subprocess_launcher_set_child_setup(launcher, leave_terminal, NULL, NULL);
    return g_subprocess_launcher_spawnv(launcher, (const char *const *)event->notifier->command,
                                        error);
}

static void kill_command(Event *event)
{
    const char *identifier = g_subprocess_get_identifier(event->process);
    const pid_t leader = identifier ? (pid_t)g_ascii_strtoll(identifier, NULL, 10) : 0;

    event->was_killed = leader > 1 && kill(-leader, SIGKILL) == 0;
}

static gboolean on_time_up(gpointer data)
{
    Event *event = data;

    kill_command(event);
    if (event->was_killed)
        pb_say(_("the command for job %s was killed at its limit of %d s"), event->job,
               COMMAND_SECONDS);
    return G_SOURCE_REMOVE;
}

static void start_commands(PbNotifier *notifier);

static void on_command_ended(GObject *source, GAsyncResult *result, gpointer data)
{
    const Event *event = data;
    PbNotifier *notifier = event->notifier;
    g_autoptr(GError) error = NULL;

    if (!g_subprocess_wait_check_finish(event->process, result, &error) && !event->was_killed)
        pb_say(_("the command for job %s failed: %s"), event->job, error->message);
    g_hash_table_remove(notifier->running, event->job);
    start_commands(notifier);
}

/* Takes `event`. */
static void start_command(PbNotifier *notifier, Event *event)
{
    g_autoptr(GError) error = NULL;

    event->process = spawn(event, &error);
    if (!event->process) {
        pb_say(_("the command for job %s failed: %s"), event->job, error->message);
        event_free(event);
        return;
    }
    event->timer =
        attach(notifier, g_timeout_source_new(COMMAND_SECONDS * 1000), on_time_up, event);
    g_hash_table_insert(notifier->running, event->job, event);
    g_subprocess_wait_check_async(event->process, NULL, on_command_ended, event);
}

static void start_commands(PbNotifier *notifier)
{
    GList *next = notifier->queued.head;

    while (next && g_hash_table_size(notifier->running) < MAX_COMMANDS) {
        GList *link = next;
        Event *event = link->data;

        next = link->next;
        if (g_hash_table_contains(notifier->running, event->job))
            continue;
        g_queue_delete_link(&notifier->queued, link);
        start_command(notifier, event);
    }
}

/* Takes `value`. */
static void set_variable(Event *event, const char *member, char *value)
{
    g_autofree char *upper = g_ascii_strup(member, -1);
    /* PLANBROKER_JOB would make a plan that the command sends a part of that job. */
    g_autofree char *name =
        g_strconcat("PLANBROKER_", g_str_equal(member, "job") ? "JOB_ID" : upper, NULL);

    event->environment = g_environ_setenv(event->environment, name, value, TRUE);
    g_free(value);
}

/* For the broker's own words, in which it has escaped the requester's. */
static void add_text(Event *event, const char *member, const char *text)
{
    pb_json_add_string(event->json, member, text);
    set_variable(event, member, g_strdelimit(pb_text_printable(text), "\n", ' '));
}

static void add_claim(Event *event, const char *member, const char *text)
{
    pb_json_add_string(event->json, member, text);
    set_variable(event, member, pb_text_escape(text));
}

static void add_number(Event *event, const char *member, gint64 number)
{
    pb_json_add_int(event->json, member, number);
    set_variable(event, member, g_strdup_printf("%" G_GINT64_FORMAT, number));
}

/* `state` is the job's, now. */
static void tell(PbNotifier *notifier, const Question *question, gboolean waits, const char *state)
{
    const PbSnapshot *job = question->job;

    if (notifier->queued.length >= MAX_QUEUED_EVENTS) {
        pb_say(_("the command is too slow, so it is not told of job %s"), job->job);
        return;
    }

    g_autofree char *approve = pb_report_command("approve", job->job, NULL);
    Event *event = g_new(Event, 1);

    *event = (Event){notifier, g_strdup(job->job), g_string_new("{"), g_get_environ()};
    add_text(event, "event", waits ? "waiting" : "decided");
    add_text(event, "job", job->job);
    add_number(event, "question", job->question);
    add_text(event, "state", state);
    add_claim(event, "requester", job->requester);
    add_claim(event, "label", question->label);
    add_claim(event, "reason", question->reason);
    add_text(event, "summary", job->summary);
    add_number(event, "expires_in", waits ? job->expires_in : 0);
    add_text(event, "approve", approve);
    pb_json_end_object(event->json);
    g_string_append_c(event->json, '\n');
    g_queue_push_tail(&notifier->queued, event);
    start_commands(notifier);
}

static gboolean asks_the_same(gconstpointer one, gconstpointer other)
{
    const PbSnapshot *jobs[] = {one, other};

    return g_str_equal(jobs[0]->job, jobs[1]->job) && jobs[0]->question == jobs[1]->question;
}

static gboolean is_about(gconstpointer question, gconstpointer job)
{
    return asks_the_same(((const Question *)question)->job, job);
}

/* `pending` is NULL where no daemon runs. */
static void close_questions(PbNotifier *notifier, GPtrArray *pending)
{
    for (guint i = 0; i < notifier->open->len; i++) {
        const Question *question = notifier->open->pdata[i];

        if (pending &&
            g_ptr_array_find_with_equal_func(pending, question->job, asks_the_same, NULL))
            continue;

        g_autoptr(PbSnapshot) now =
            pending ? pb_broker_read_job(notifier->broker, question->job->job, NULL) : NULL;

        /* The list also lacks a job that could not be read just then. */
        if (now && now->asks && asks_the_same(now, question->job))
            continue;
        tell(notifier, question, FALSE, now ? now->state_name : "unknown");
        g_ptr_array_remove_index(notifier->open, i--);
    }
}

/* Takes `job`. */
static void open_question(PbNotifier *notifier, PbSnapshot *job)
{
    g_autoptr(PbPreview) preview = pb_broker_describe(notifier->broker, job->job, NULL);
    Question *question = g_new(Question, 1);

    *question = (Question){job, g_strdup(preview ? preview->label : ""),
                           g_strdup(preview ? preview->reason : "")};
    if (notifier->own_only && (!preview || preview->requester_uid != pb_caller_get_uid())) {
        question_free(question);
        return;
    }
    g_ptr_array_add(notifier->open, question);
    tell(notifier, question, TRUE, job->state_name);
}

static void look(PbNotifier *notifier)
{
    /* The bell may be behind, and a call would start a daemon that has just left. */
    g_autofree char *daemon =
        notifier->daemon_runs ? pb_connection_identify(notifier->broker) : NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) pending = daemon ? pb_broker_read_pending(notifier->broker, &error) : NULL;

    if (error) {
        if (!g_error_matches(error, PB_ERROR, PB_ERROR_RESTARTING))
            pb_report_error(error);
        return;
    }
    close_questions(notifier, pending);
    while (pending && pending->len > 0) {
        g_autoptr(PbSnapshot) job = g_ptr_array_steal_index(pending, 0);

        if (!g_ptr_array_find_with_equal_func(notifier->open, job, is_about, NULL))
            open_question(notifier, g_steal_pointer(&job));
    }
}

static void on_ring(gboolean daemon_runs, gpointer data)
{
    PbNotifier *notifier = data;

    notifier->daemon_runs = daemon_runs;
    look(notifier);
}

static gboolean on_look_again(gpointer notifier)
{
    look(notifier);
    return G_SOURCE_REMOVE;
}

static gboolean raise_flag(gpointer flag)
{
    *(gboolean *)flag = TRUE;
    return G_SOURCE_REMOVE;
}

static void part(PbNotifier *notifier)
{
    G_GNUC_UNUSED g_autoptr(GSource) timer = attach(
        notifier, g_timeout_source_new(PARTING_SECONDS * 1000), raise_flag, &notifier->is_overdue);
    GHashTableIter left;
    gpointer event;

    look(notifier);
    while (g_hash_table_size(notifier->running) > 0 && !notifier->is_overdue)
        g_main_context_iteration(notifier->context, TRUE);
    g_queue_clear_full(&notifier->queued, event_free);
    for (g_hash_table_iter_init(&left, notifier->running);
         g_hash_table_iter_next(&left, NULL, &event);)
        kill_command(event);
    while (g_hash_table_size(notifier->running) > 0)
        g_main_context_iteration(notifier->context, TRUE);
}

static gpointer watch(gpointer data)
{
    PbNotifier *notifier = data;

    g_main_context_push_thread_default(notifier->context);

    PbBell *bell = pb_bell_new(on_ring, notifier);

    while (!notifier->is_parting)
        g_main_context_iteration(notifier->context, TRUE);
    pb_bell_free(bell);
    part(notifier);
    g_main_context_pop_thread_default(notifier->context);
    g_async_queue_push(notifier->farewell, notifier);
    return NULL;
}

static GStrv split_command(const char *command, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_auto(GStrv) words = NULL;

    if (!g_shell_parse_argv(command, NULL, &words, &cause)) {
        pb_fail(error, PB_ERROR_INVALID_REQUEST, _("the command of --notify cannot be read: %s"),
                cause->message);
        return NULL;
    }

    char *program = g_find_program_in_path(words[0]);
    g_autofree char *name = pb_text_excerpt(words[0]);

    if (!program) {
        pb_fail(
            error, PB_ERROR_INVALID_REQUEST,
            _("--notify finds no program %s that you may run; its command goes through no shell"),
            name);
        return NULL;
    }
    g_free(words[0]);
    words[0] = program;
    return g_steal_pointer(&words);
}

/* Without a bus, the bell would only say that no daemon runs. */
static GDBusConnection *reach_bus(GError **error)
{
    g_autoptr(GError) cause = NULL;
    GDBusConnection *bus = g_bus_get_sync(G_BUS_TYPE_SYSTEM, NULL, &cause);

    if (!bus)
        pb_fail(error, PB_ERROR_UNREACHABLE,
                _("cannot reach the system bus: %s; run \"planctl doctor\""), cause->message);
    return bus;
}

PbNotifier *pb_notifier_start(PbConnection *broker, const char *command, gboolean own_only,
                              GError **error)
{
    g_auto(GStrv) words = split_command(command, error);
    g_autoptr(GDBusConnection) bus = words ? reach_bus(error) : NULL;

    if (!bus)
        return NULL;

    PbNotifier *notifier = g_new(PbNotifier, 1);

    *notifier = (PbNotifier){
        .broker = pb_connection_ref(broker),
        .command = g_steal_pointer(&words),
        .own_only = own_only,
        .context = g_main_context_new(),
        .farewell = g_async_queue_new(),
        .bus = g_steal_pointer(&bus),
        .open = g_ptr_array_new_with_free_func(question_free),
        .running = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, event_free),
    };
    notifier->thread = g_thread_new("notify", watch, notifier);
    return notifier;
}

void pb_notifier_look_again(PbNotifier *notifier)
{
    g_source_unref(attach(notifier, g_idle_source_new(), on_look_again, notifier));
}

void pb_notifier_stop(PbNotifier *notifier)
{
    g_source_unref(attach(notifier, g_idle_source_new(), raise_flag, &notifier->is_parting));
    /* A thread that waits for a daemon that hangs is left to end with the process. */
    if (!g_async_queue_timeout_pop(notifier->farewell, (PARTING_SECONDS + 1) * G_TIME_SPAN_SECOND))
        return;
    g_thread_join(notifier->thread);
    g_hash_table_unref(notifier->running);
    g_ptr_array_unref(notifier->open);
    g_async_queue_unref(notifier->farewell);
    g_main_context_unref(notifier->context);
    g_object_unref(notifier->bus);
    g_strfreev(notifier->command);
    pb_connection_unref(notifier->broker);
    g_free(notifier);
}

/* The daemon asks polkit the same, but would have to be started to tell. */
static gboolean may_review(GDBusConnection *bus)
{
    g_autoptr(GVariant) reply = g_dbus_connection_call_sync(
        bus, PB_POLKIT_NAME, PB_POLKIT_PATH, PB_POLKIT_INTERFACE, "CheckAuthorization",
        g_variant_new_parsed("(('system-bus-name', {'name': <%s>}), %s, @a{ss} {}, @u 0, '')",
                             g_dbus_connection_get_unique_name(bus), PB_REVIEW_ACTION),
        G_VARIANT_TYPE("((bba{ss}))"), G_DBUS_CALL_FLAGS_NONE, -1, NULL, NULL);
    gboolean authorized = FALSE;

    if (reply)
        g_variant_get(reply, "((bba{ss}))", &authorized, NULL, NULL);
    return authorized;
}

static void say_whose(const PbNotifier *notifier)
{
    if (notifier->own_only)
        pb_say(_("notifying of your own plans only"));
    else if (may_review(notifier->bus))
        pb_say(_("notifying of everybody's plans"));
    else
        pb_say(_("notifying of your own plans only; to see everybody's, run this as root, or have "
                 "a rule allow you %s"),
               PB_REVIEW_ACTION);
}

int pb_notify_run(const char *command, gboolean own_only)
{
    GCancellable *interrupted = pb_interrupt_catch();
    g_autoptr(PbConnection) broker = pb_connection_new(NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(PbNotifier) notifier = pb_notifier_start(broker, command, own_only, &error);

    if (!notifier)
        return pb_report_error(error);
    say_whose(notifier);

    GPollFD signalled = {g_cancellable_get_fd(interrupted), G_IO_IN};

    while (!g_cancellable_is_cancelled(interrupted))
        g_poll(&signalled, 1, -1);
    g_cancellable_release_fd(interrupted);
    return PB_STATUS_SIGNAL + pb_interrupt_get_signal();
}
