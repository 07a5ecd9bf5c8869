/* planbrokerd: started by the bus as the planbroker account, and gone again when idle. */
#include "api/feed.h"
#include "api/listing.h"
#include "api/methods.h"
#include "api/signal.h"
#include "api/waiters.h"
#include "base/error.h"
#include "build-config.h"
#include "bus/activity.h"
#include "bus/connection.h"
#include "execute/limits.h"
#include "job/grants.h"
#include "job/job.h"
#include "job/orphans.h"
#include "job/recovery.h"
#include "job/running.h"

#include <glib-unix.h>
#include <malloc.h>
#include <sysexits.h>
#include <systemd/sd-daemon.h>

enum {
    /* How long running jobs may hold up a stop. Their steps then run on by themselves. */
    STOP_PATIENCE_SECONDS = 20,
    /* For the last calls of clients whose jobs have just ended. */
    LINGER_MILLISECONDS = 50,
    UNUSABLE_IDLE_MILLISECONDS = 500,
    RETIREMENT_POLL_MILLISECONDS = 250,
    MMAP_THRESHOLD_BYTES = 256 * 1024,
};

static GMainLoop *loop;

static void quit(gpointer unused)
{
    g_main_loop_quit(loop);
}

/* Calls that the bus had already passed on are still answered. */
static void leave_bus(gpointer unused)
{
    g_debug("leaving the bus");
    pb_registry_stop_serving();
    sd_notify(FALSE, "STOPPING=1");
    pb_bus_release_name();
    pb_activity_on_idle(1, quit, NULL);
}

static void stop(void)
{
    if (!pb_registry_is_serving(NULL))
        return;
    pb_registry_stop_serving();
    while (pb_registry_get_pending()) {
        PbJob *job = pb_registry_get_pending()->data;

        if (!pb_job_turn_down(job, PB_ERROR_INTERRUPTED,
                              "the broker stopped before anybody answered; send the plan again"))
            pb_job_stop(job, PB_ERROR_INTERRUPTED,
                        "the broker stopped before anybody answered a later question; see what the "
                        "plan's steps have done before you send it again");
    }
    pb_grants_interrupt();
    pb_feed_sweep();
    pb_listing_wake();
    pb_signal_flush();

    g_autoptr(GList) jobs = pb_registry_list();
    for (const GList *link = jobs; link; link = link->next) {
        if (pb_job_awaits_confirmation(link->data))
            pb_job_stop(link->data, PB_ERROR_INTERRUPTED, PB_CONFIRMATION_INTERRUPTED);
    }
    pb_activity_on_idle(jobs ? LINGER_MILLISECONDS : 1, leave_bus, NULL);
    g_timeout_add_once(STOP_PATIENCE_SECONDS * 1000, quit, NULL);
}

static gboolean on_sigterm(gpointer unused)
{
    stop();
    return G_SOURCE_CONTINUE;
}

static gboolean stop_between_jobs(gpointer unused)
{
    if (pb_user_any_has_work())
        return G_SOURCE_CONTINUE;
    stop();
    return G_SOURCE_REMOVE;
}

/* A restart that can wait. The signal is one that a daemon which does not know it ignores: the
 * upgrade that sends it may run under any earlier release. */
static gboolean on_sigwinch(gpointer unused)
{
    g_timeout_add(RETIREMENT_POLL_MILLISECONDS, stop_between_jobs, NULL);
    return G_SOURCE_REMOVE;
}

static void on_peer_left(PbPeer *peer)
{
    g_autoptr(GList) jobs = pb_registry_list();

    for (const GList *link = jobs; link; link = link->next) {
        pb_waiters_drop_peer(link->data, peer);
        pb_job_note_departure(link->data, peer);
    }
    pb_feed_sweep();
    pb_listing_wake();
}

static void on_pending_changed(void)
{
    pb_listing_wake();
    pb_signal_pending_changed();
}

/* A broker that cannot work still answers, so that callers read the cause instead of a timeout. */
static gboolean open_state(void)
{
    static const PbJobObserver OBSERVER = {pb_waiters_wake, pb_waiters_refuse, on_pending_changed};

    pb_registry_open(&OBSERVER);
    if (pb_registry_get_failure()) {
        g_printerr("planbrokerd: %s\n", pb_registry_get_failure()->message);
        return FALSE;
    }
    pb_orphans_adopt(pb_registry_get_store());
    pb_recovery_close_jobs(pb_registry_get_store());
    return TRUE;
}

static int serve(void)
{
    static const PbBusHandlers HANDLERS = {pb_methods_dispatch, on_peer_left, stop};
    g_autoptr(GError) error = NULL;
    /* For polkit and systemd. */
    g_autoptr(GDBusConnection) shared = g_bus_get_sync(G_BUS_TYPE_SYSTEM, NULL, &error);

    if (!shared || !pb_bus_open(&HANDLERS, &error)) {
        g_printerr("planbrokerd: cannot serve on the system bus: %s\n", error->message);
        return EX_UNAVAILABLE;
    }
    g_dbus_connection_set_exit_on_close(shared, FALSE);
    g_unix_signal_add(SIGTERM, on_sigterm, NULL);
    g_unix_signal_add(SIGWINCH, on_sigwinch, NULL);

    /* Calls wait for the loop. */
    const gboolean usable = open_state();
    pb_audit_listen(pb_feed_hear);
    pb_limits_sweep();
    pb_activity_on_idle(usable ? (guint)pb_registry_get_config()->idle_timeout * 1000
                               : UNUSABLE_IDLE_MILLISECONDS,
                        leave_bus, NULL);
    g_main_loop_run(loop);
    pb_bus_flush();
    return usable ? EX_OK : EX_CONFIG;
}

static int recover(void)
{
    const gboolean usable = open_state();

    pb_activity_on_idle(0, quit, NULL);
    g_main_loop_run(loop);
    return usable ? EX_OK : EX_CONFIG;
}

static int check_config(void)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(PbConfig) config = pb_config_load(PB_CONFIG_FILE, &error);

    if (!config)
        g_printerr("%s\n", error->message);
    return config ? EX_OK : EX_CONFIG;
}

int main(int argc, char **argv)
{
    gboolean only_check = FALSE;
    gboolean only_recover = FALSE;
    gboolean only_version = FALSE;
    const GOptionEntry options[] = {
        {"check-config", 0, 0, G_OPTION_ARG_NONE, &only_check, "Check the configuration and exit"},
        {"recover", 0, 0, G_OPTION_ARG_NONE, &only_recover,
         "Close the jobs that a stopped daemon left, and exit"},
        {"version", 0, 0, G_OPTION_ARG_NONE, &only_version, "Print the version and exit"},
        G_OPTION_ENTRY_NULL,
    };
    g_autoptr(GOptionContext) context =
        g_option_context_new("- the privilege broker, started by D-Bus");
    g_autoptr(GError) error = NULL;

    g_option_context_add_main_entries(context, options, NULL);
    if (!g_option_context_parse(context, &argc, &argv, &error) || argc > 1) {
        g_printerr("planbrokerd: %s; see --help\n",
                   error ? error->message : "it takes no operands");
        return EX_USAGE;
    }
    if (only_version) {
        g_print("planbrokerd " PB_VERSION "\n");
        return EX_OK;
    }
    if (only_check)
        return check_config();
    if (!g_str_equal(g_get_user_name(), PB_BROKER_USER)) {
        g_printerr("planbrokerd: runs only as " PB_BROKER_USER
                   "; use \"systemctl start planbroker\"\n");
        return EX_NOPERM;
    }

    (void)signal(SIGPIPE, SIG_IGN);
    /* Memory that a large request took goes back to the system. */
    mallopt(M_ARENA_MAX, 2);
    mallopt(M_MMAP_THRESHOLD, MMAP_THRESHOLD_BYTES);
    loop = g_main_loop_new(NULL, FALSE);
    return only_recover ? recover() : serve();
}
