#include "agent-client/console/console.h"

#include "agent-client/connection/follow.h"
#include "agent-client/console/keys.h"
#include "agent-client/console/notify.h"
#include "agent-client/console/review.h"
#include "agent-client/terminal/interrupt.h"
#include "agent-client/terminal/report.h"
#include "base/cancel.h"

#include <glib/gi18n.h>
#include <stdio.h>
#include <unistd.h>

enum {
    /* A requester could withdraw the plan being read and send another, to catch the "y" that was
     * meant for the first. So the screen says what happened, and then rests. */
    REST_MICROSECONDS = 2 * G_USEC_PER_SEC,
    RESTART_PAUSE_MICROSECONDS = 200000,
};

typedef struct {
    PbAccess *access;
    PbConnection *broker;
    gboolean own_only;
    PbNotifier *notifier; /* or NULL */
    char *daemon;         /* the one that knows of the authentication */
    GHashTable *handled;  /* job -> the number of its last question that was shown */
    gboolean said_waiting;
    GCancellable *woken; /* by Ctrl-C, by `key`, or by the session's end */
    char key;
} Console;

/* The broker's memory of the authentication ends with the daemon. */
static gboolean authenticate(Console *console, GError **error)
{
    g_autofree char *daemon = pb_connection_identify(console->broker);
    gboolean granted = FALSE;

    if (console->own_only || (daemon && g_strcmp0(daemon, console->daemon) == 0))
        return TRUE;
    if (console->daemon)
        printf("\a%s\n", _("The broker was restarted."));
    if (!pb_access_review(console->access, &granted, error))
        return FALSE;
    g_free(console->daemon);
    console->daemon = pb_connection_identify(console->broker);
    console->own_only = !granted;
    console->said_waiting = FALSE;
    if (console->notifier)
        pb_notifier_look_again(console->notifier);
    return TRUE;
}

static gboolean is_handled(const Console *console, const char *job)
{
    const guint *shown = g_hash_table_lookup(console->handled, job);
    g_autoptr(PbSnapshot) result = shown ? pb_broker_read_job(console->broker, job, NULL) : NULL;

    return shown && (!result || result->question <= *shown);
}

static const char *find_unhandled(const Console *console, GStrv pending)
{
    for (gsize i = 0; pending && pending[i]; i++) {
        if (!is_handled(console, pending[i]))
            return pending[i];
    }
    return NULL;
}

/* Returns the seconds until the session ends, or 0. */
static guint say_waiting(Console *console)
{
    guint seconds = 0;
    g_autofree char *session = pb_access_tell_session(console->access, &seconds);

    if (!console->said_waiting) {
        puts(console->own_only ? _("Waiting for your own plans only; Ctrl-C quits.")
                               : _("Waiting for plans; Ctrl-C quits."));
        if (session || (!console->own_only && geteuid() != 0))
            puts(session ? session : _("Each approval takes a password; u opens a session."));
    }
    console->said_waiting = TRUE;
    (void)fflush(stdout);
    return seconds;
}

static gboolean take_key(char key, gpointer data)
{
    Console *console = data;

    /* The search also finds 0. */
    if (!strchr("luq", key))
        return TRUE;
    console->key = key;
    g_cancellable_cancel(console->woken);
    return FALSE;
}

/* Returns TRUE with `pending` as it was, where a key or the session's end came first. */
static gboolean await_news(Console *console, PbPendingJobs *pending, GError **error)
{
    g_autoptr(GCancellable) woken = g_cancellable_new();
    const gulong link = pb_cancel_link(pb_interrupt_catch(), woken);
    PbKeys *keys = NULL;
    gboolean heard = FALSE;

    console->woken = woken;
    console->key = '\0';
    keys = pb_keys_listen(say_waiting(console), take_key, console);
    heard = pb_follow_pending(console->broker, pending, woken, error);
    pb_keys_stop(keys);
    g_cancellable_disconnect(pb_interrupt_catch(), link);
    if (pb_interrupt_get_signal() != 0 || !g_cancellable_is_cancelled(woken))
        return heard;
    g_clear_error(error);
    console->said_waiting = FALSE;
    return TRUE;
}

/* Returns FALSE to quit. */
static gboolean obey_key(Console *console)
{
    g_autoptr(GError) error = NULL;

    if (console->key == 'l')
        pb_broker_close_session(console->broker);
    if (console->key == 'u' && !console->own_only && !pb_access_unlock(console->access, &error))
        pb_report_error(error);
    return console->key != 'q';
}

/* Returns FALSE if `error` is not that the daemon `before` is going or has gone. */
static gboolean await_next_daemon(const Console *console, const char *before, const GError *error)
{
    g_autofree char *now = NULL;

    if (g_error_matches(error, PB_ERROR, PB_ERROR_RESTARTING)) {
        g_usleep(RESTART_PAUSE_MICROSECONDS);
        return TRUE;
    }
    now = pb_connection_identify(console->broker);
    return before && g_strcmp0(before, now) != 0;
}

/* The oldest job whose question has not been shown yet. NULL without an error means to quit. */
static char *await_job(Console *console, GError **error)
{
    g_auto(PbPendingJobs) pending = {0};

    while (authenticate(console, error)) {
        g_autofree char *daemon = pb_connection_identify(console->broker);
        g_autoptr(GError) cause = NULL;

        if (await_news(console, &pending, &cause)) {
            const char *job = find_unhandled(console, pending.jobs);

            if (!obey_key(console))
                return NULL;
            if (job)
                return g_strdup(job);
        } else if (pb_interrupt_get_signal() != 0 || !await_next_daemon(console, daemon, cause)) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
    }
    return NULL;
}

static gboolean watch_jobs(PbAccess *access, gboolean own_only, PbNotifier *notifier,
                           GError **error)
{
    g_autoptr(GHashTable) handled = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    Console console = {access, access->broker, own_only, notifier, .handled = handled};
    PbReviewOutcome outcome = PB_REVIEW_DECIDED;

    while (outcome != PB_REVIEW_QUIT) {
        char *job = await_job(&console, error);
        guint question;

        if (!job)
            break;
        putchar('\a');
        outcome = pb_review_job(access, job, TRUE, &question);
        g_hash_table_insert(handled, job, g_memdup2(&question, sizeof question));
        if (outcome == PB_REVIEW_OVERTAKEN)
            g_usleep(REST_MICROSECONDS);
        console.said_waiting = FALSE;
    }
    g_free(console.daemon);
    return outcome == PB_REVIEW_QUIT || console.key == 'q';
}

int pb_console_run(const char *job, gboolean own_only, const char *notify)
{
    g_autoptr(PbConnection) broker = pb_connection_new(NULL);
    g_autoptr(PbSnapshot) result = NULL;
    g_autoptr(GError) error = NULL;
    g_autoptr(PbNotifier) notifier =
        notify ? pb_notifier_start(broker, notify, own_only, &error) : NULL;
    PbAccess access = {broker, .wants_session = TRUE};
    gboolean done;
    guint question;

    if (error)
        return pb_report_error(error);
    pb_interrupt_catch();
    if (job) {
        result = pb_access_find_job(&access, job, &error);
        done = result && pb_review_job(&access, job, FALSE, &question) == PB_REVIEW_DECIDED;
    } else {
        done = watch_jobs(&access, own_only, notifier, &error);
    }
    if (pb_interrupt_get_signal() != 0)
        return PB_STATUS_SIGNAL + pb_interrupt_get_signal();
    if (error)
        return pb_report_error(error);
    return done ? 0 : PB_STATUS_REFUSED;
}
