#include "agent-client/console/watch.h"

#include "agent-client/console/access.h"
#include "agent-client/console/keys.h"
#include "agent-client/console/terminal.h"
#include "agent-client/terminal/interrupt.h"
#include "agent-client/terminal/report.h"
#include "agent-client/terminal/verdicts.h"
#include "base/lookup.h"

#include <glib/gi18n.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum {
    RESTART_PAUSE_MICROSECONDS = 200000,
};

typedef struct {
    PbConnection *broker;
    gboolean all;
    gboolean json;
    gboolean has_quit;
} Watcher;

static void show_grants(const Watcher *watcher)
{
    g_autoptr(GPtrArray) grants = pb_broker_read_grants(watcher->broker, NULL);
    g_autoptr(PbView) view = pb_view_new_for_stdout();

    if (grants && !watcher->json)
        pb_verdicts_add_grants(view, grants);
    pb_view_print(view);
}

static void revoke_grants(PbConnection *broker)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GPtrArray) grants = pb_broker_read_grants(broker, &error);

    for (guint i = 0; grants && i < grants->len; i++)
        pb_broker_cancel(broker, ((const PbSnapshot *)grants->pdata[i])->job,
                         error ? NULL : &error);
    if (error)
        pb_report_error(error);
    else if (grants && grants->len == 0)
        pb_say(_("there is no grant to revoke; \"planctl cancel\" ends a job"));
}

/* In the thread of the keys. */
static gboolean take_key(char key, gpointer data)
{
    Watcher *watcher = data;

    if (key == 'x')
        revoke_grants(watcher->broker);
    watcher->has_quit = key == 'q';
    if (watcher->has_quit)
        pb_interrupt_raise(SIGINT);
    return !watcher->has_quit;
}

static void show_event(JsonObject *event)
{
    const uid_t uid = (uid_t)pb_lookup_int(event, "requester_uid", -1);
    const struct passwd *account = getpwuid(uid);
    g_autofree char *user = account ? g_strdup(account->pw_name) : g_strdup_printf("#%u", uid);
    g_autofree char *time = pb_report_time(pb_lookup_int(event, "time", 0), "%T");
    g_autoptr(PbView) view = pb_view_new_for_stdout();

    pb_view_add_line(
        view, pb_lookup_is(event, "event", "step-started") ? PB_STYLE_HEADING : PB_STYLE_PLAIN,
        "%s %s %s", time, user, pb_lookup_string(event, "message"));
    pb_view_print(view);
}

static void show_news(const Watcher *watcher, JsonObject *news)
{
    g_autoptr(GPtrArray) events = pb_lookup_objects(news, "events");
    const int missed = (int)pb_lookup_int(news, "missed", 0);

    for (guint i = 0; i < events->len; i++) {
        JsonObject *event = events->pdata[i];

        if (watcher->json)
            pb_report_json(event);
        else
            show_event(event);
    }
    (void)fflush(stdout);
    if (missed > 0)
        pb_say(_("%d lines came too fast to be shown; \"planctl audit\" has them"), missed);
}

static void say_what_is_watched(const Watcher *watcher, gboolean has_keys)
{
    if (watcher->json)
        return;
    show_grants(watcher);
    puts(watcher->all || geteuid() == 0
             ? _("Watching every user's jobs.")
             : _("Watching your jobs, and those under the grants that you gave; --all shows all."));
    if (has_keys)
        puts(_("x revokes every grant and cancels its jobs; q quits."));
    (void)fflush(stdout);
}

static gboolean authenticate(const Watcher *watcher, GError **error)
{
    return !watcher->all || pb_access_require_review(watcher->broker, error);
}

/* Returns whether the daemon has gone since it began, so that it is worth beginning again. */
static gboolean follow_daemon(Watcher *watcher, GError **error)
{
    g_autoptr(JsonObject) first =
        authenticate(watcher, error) ? pb_broker_read_news(watcher->broker, 0, NULL, error) : NULL;
    g_autoptr(PbKeys) keys = NULL;

    if (!first)
        return g_error_matches(*error, PB_ERROR, PB_ERROR_RESTARTING);
    if (pb_terminal_is_present())
        keys = pb_keys_listen(0, take_key, watcher);
    say_what_is_watched(watcher, keys != NULL);
    for (JsonObject *news = g_steal_pointer(&first); news;
         news = pb_broker_read_news(watcher->broker, G_MAXINT, pb_interrupt_catch(), error)) {
        show_news(watcher, news);
        json_object_unref(news);
        if (ferror(stdout))
            return FALSE;
    }
    if (pb_interrupt_get_signal() == 0)
        pb_say(_("the broker has stopped, which ends every grant; steps may be missing here"));
    return pb_interrupt_get_signal() == 0;
}

int pb_watch_run(gboolean all, gboolean json)
{
    g_autoptr(PbConnection) broker = pb_connection_new(NULL);
    g_autoptr(GError) error = NULL;
    Watcher watcher = {broker, all, json};

    pb_interrupt_catch();
    while (follow_daemon(&watcher, &error)) {
        g_clear_error(&error);
        g_usleep(RESTART_PAUSE_MICROSECONDS);
    }
    if (pb_interrupt_get_signal() != 0)
        return watcher.has_quit ? 0 : PB_STATUS_SIGNAL + pb_interrupt_get_signal();
    return error ? pb_report_error(error) : 0;
}
