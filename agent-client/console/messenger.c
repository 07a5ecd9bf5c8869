#include "agent-client/console/messenger.h"

#include "agent-client/terminal/report.h"
#include "base/json.h"
#include "base/text.h"
#include "base/write.h"
#include "common/cleanup.h"

#include <gio/gio.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    COMMAND_SECONDS = 20,
    MAX_COMMANDS = 32, /* at once */
    MAX_QUEUED_EVENTS = 1024,
};

struct PbMessenger {
    GStrv command;
    GQueue queued;       /* Event */
    GHashTable *running; /* job -> its Event */
    gboolean is_overdue;
};

typedef struct {
    PbMessenger *messenger;
    char *job;
    GString *json;
    GStrv environment;
    GSubprocess *process;
    GSource *timer;
    gboolean was_killed;
} Event;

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
    return g_subprocess_launcher_spawnv(launcher, (const char *const *)event->messenger->command,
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

static GSource *start_timer(guint seconds, GSourceFunc function, gpointer data)
{
    GSource *timer = g_timeout_source_new(seconds * 1000);

    g_source_set_callback(timer, function, data, NULL);
    g_source_attach(timer, g_main_context_get_thread_default());
    return timer;
}

static void start_commands(PbMessenger *messenger);

static void on_command_ended(GObject *source, GAsyncResult *result, gpointer data)
{
    const Event *event = data;
    PbMessenger *messenger = event->messenger;
    g_autoptr(GError) error = NULL;

    if (!g_subprocess_wait_check_finish(event->process, result, &error) && !event->was_killed)
        pb_say(_("the command for job %s failed: %s"), event->job, error->message);
    g_hash_table_remove(messenger->running, event->job);
    start_commands(messenger);
}

/* Takes `event`. */
static void start_command(PbMessenger *messenger, Event *event)
{
    g_autoptr(GError) error = NULL;

    event->process = spawn(event, &error);
    if (!event->process) {
        pb_say(_("the command for job %s failed: %s"), event->job, error->message);
        event_free(event);
        return;
    }
    event->timer = start_timer(COMMAND_SECONDS, on_time_up, event);
    g_hash_table_insert(messenger->running, event->job, event);
    g_subprocess_wait_check_async(event->process, NULL, on_command_ended, event);
}

static void start_commands(PbMessenger *messenger)
{
    GList *next = messenger->queued.head;

    while (next && g_hash_table_size(messenger->running) < MAX_COMMANDS) {
        GList *link = next;
        Event *event = link->data;

        next = link->next;
        if (g_hash_table_contains(messenger->running, event->job))
            continue;
        g_queue_delete_link(&messenger->queued, link);
        start_command(messenger, event);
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

void pb_messenger_tell(PbMessenger *messenger, const PbSnapshot *job, gboolean waits,
                       const char *state)
{
    if (messenger->queued.length >= MAX_QUEUED_EVENTS) {
        pb_say(_("the command is too slow, so it is not told of job %s"), job->job);
        return;
    }

    g_autofree char *approve = pb_report_command("approve", job->job, NULL);
    Event *event = g_new(Event, 1);

    *event = (Event){messenger, g_strdup(job->job), g_string_new("{"), g_get_environ()};
    add_text(event, "event", waits ? "waiting" : "decided");
    add_text(event, "job", job->job);
    add_number(event, "question", job->question);
    add_text(event, "state", state);
    add_claim(event, "requester", job->requester);
    add_claim(event, "label", job->label);
    add_claim(event, "reason", job->reason);
    add_text(event, "summary", job->summary);
    add_number(event, "expires_in", waits ? job->expires_in : 0);
    add_text(event, "approve", approve);
    pb_json_end_object(event->json);
    g_string_append_c(event->json, '\n');
    g_queue_push_tail(&messenger->queued, event);
    start_commands(messenger);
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

PbMessenger *pb_messenger_new(const char *command, GError **error)
{
    GStrv words = split_command(command, error);
    PbMessenger *messenger = words ? g_new0(PbMessenger, 1) : NULL;

    if (messenger) {
        messenger->command = words;
        messenger->running = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, event_free);
    }
    return messenger;
}

static gboolean on_overdue(gpointer messenger)
{
    ((PbMessenger *)messenger)->is_overdue = TRUE;
    return G_SOURCE_REMOVE;
}

void pb_messenger_finish(PbMessenger *messenger, guint seconds)
{
    GMainContext *context = g_main_context_get_thread_default();
    g_autoptr(GSource) timer = start_timer(seconds, on_overdue, messenger);
    GHashTableIter left;
    gpointer event;

    while (g_hash_table_size(messenger->running) > 0 && !messenger->is_overdue)
        g_main_context_iteration(context, TRUE);
    g_source_destroy(timer);
    g_queue_clear_full(&messenger->queued, event_free);
    for (g_hash_table_iter_init(&left, messenger->running);
         g_hash_table_iter_next(&left, NULL, &event);)
        kill_command(event);
    while (g_hash_table_size(messenger->running) > 0)
        g_main_context_iteration(context, TRUE);
}

void pb_messenger_free(PbMessenger *messenger)
{
    g_hash_table_unref(messenger->running);
    g_strfreev(messenger->command);
    g_free(messenger);
}
