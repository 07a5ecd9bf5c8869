#include "agent-client/console/notify.h"

#include "agent-client/connection/bell.h"
#include "agent-client/connection/broker.h"
#include "agent-client/console/messenger.h"
#include "agent-client/terminal/interrupt.h"
#include "agent-client/terminal/report.h"
#include "base/caller.h"
#include "base/names.h"

#include <glib/gi18n.h>

enum {
    PARTING_SECONDS = 2,
};

struct PbNotifier {
    PbConnection *broker;
    PbMessenger *messenger;
    gboolean own_only;
    GDBusConnection *bus; /* the bell's */
    GMainContext *context;
    GThread *thread;
    GAsyncQueue *farewell; /* gets an item as the thread ends */

    /* The rest is the thread's. */
    gboolean daemon_runs;
    gboolean is_parting;
    GPtrArray *open; /* the PbSnapshot of each question, as it was first seen */
};

static void call_in_thread(PbNotifier *notifier, GSourceFunc function, gpointer data)
{
    g_autoptr(GSource) source = g_idle_source_new();

    g_source_set_callback(source, function, data, NULL);
    g_source_attach(source, notifier->context);
}

static gboolean asks_the_same(gconstpointer one, gconstpointer other)
{
    const PbSnapshot *jobs[] = {one, other};

    return g_str_equal(jobs[0]->job, jobs[1]->job) && jobs[0]->question == jobs[1]->question;
}

/* `pending` is NULL where no daemon runs. */
static void close_questions(PbNotifier *notifier, GPtrArray *pending)
{
    for (guint i = 0; i < notifier->open->len; i++) {
        const PbSnapshot *question = notifier->open->pdata[i];

        if (pending && g_ptr_array_find_with_equal_func(pending, question, asks_the_same, NULL))
            continue;

        g_autoptr(PbSnapshot) now =
            pending ? pb_broker_read_job(notifier->broker, question->job, NULL) : NULL;

        /* The list also lacks a job that could not be read just then. */
        if (now && now->asks && asks_the_same(now, question))
            continue;
        pb_messenger_tell(notifier->messenger, question, FALSE, now ? now->state_name : "unknown");
        g_ptr_array_remove_index(notifier->open, i--);
    }
}

static gboolean is_own(const PbNotifier *notifier, const PbSnapshot *job)
{
    g_autoptr(PbPreview) preview = pb_broker_describe(notifier->broker, job->job, NULL);

    return preview && preview->requester_uid == pb_caller_get_uid();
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

        if (g_ptr_array_find_with_equal_func(notifier->open, job, asks_the_same, NULL) ||
            (notifier->own_only && !is_own(notifier, job)))
            continue;
        pb_messenger_tell(notifier->messenger, job, TRUE, job->state_name);
        g_ptr_array_add(notifier->open, g_steal_pointer(&job));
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

static gpointer watch(gpointer data)
{
    PbNotifier *notifier = data;

    g_main_context_push_thread_default(notifier->context);

    PbBell *bell = pb_bell_new(on_ring, notifier);

    while (!notifier->is_parting)
        g_main_context_iteration(notifier->context, TRUE);
    pb_bell_free(bell);
    look(notifier);
    pb_messenger_finish(notifier->messenger, PARTING_SECONDS);
    g_main_context_pop_thread_default(notifier->context);
    g_async_queue_push(notifier->farewell, notifier);
    return NULL;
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
    g_autoptr(PbMessenger) messenger = pb_messenger_new(command, error);
    g_autoptr(GDBusConnection) bus = messenger ? reach_bus(error) : NULL;

    if (!bus)
        return NULL;

    PbNotifier *notifier = g_new(PbNotifier, 1);

    *notifier = (PbNotifier){
        .broker = pb_connection_ref(broker),
        .messenger = g_steal_pointer(&messenger),
        .own_only = own_only,
        .context = g_main_context_new(),
        .farewell = g_async_queue_new(),
        .bus = g_steal_pointer(&bus),
        .open = g_ptr_array_new_with_free_func((GDestroyNotify)pb_snapshot_free),
    };
    notifier->thread = g_thread_new("notify", watch, notifier);
    return notifier;
}

void pb_notifier_look_again(PbNotifier *notifier)
{
    call_in_thread(notifier, on_look_again, notifier);
}

void pb_notifier_stop(PbNotifier *notifier)
{
    call_in_thread(notifier, raise_flag, &notifier->is_parting);
    /* A thread that waits for a daemon that hangs is left to end with the process. */
    if (!g_async_queue_timeout_pop(notifier->farewell, (PARTING_SECONDS + 1) * G_TIME_SPAN_SECOND))
        return;
    g_thread_join(notifier->thread);
    g_ptr_array_unref(notifier->open);
    g_async_queue_unref(notifier->farewell);
    g_main_context_unref(notifier->context);
    g_object_unref(notifier->bus);
    pb_messenger_free(notifier->messenger);
    pb_connection_unref(notifier->broker);
    g_free(notifier);
}

static void say_whose(const PbNotifier *notifier)
{
    if (notifier->own_only)
        pb_say(_("notifying of your own plans only"));
    else if (pb_broker_shows_everyone())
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
