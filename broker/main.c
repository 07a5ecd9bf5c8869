/* planbrokerd: started by the bus as the planbroker account, and gone again when idle. */
#include "api/listing.h"
#include "api/methods.h"
#include "base/error.h"
#include "build-config.h"
#include "bus/activity.h"
#include "bus/connection.h"
#include "execute/limits.h"
#include "job/job.h"
#include "job/recovery.h"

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
    MMAP_THRESHOLD_BYTES = 256 * 1024,
};

static PbBroker broker;
static PbBus *bus;
static GMainLoop *loop;

static void quit(gpointer unused)
{
    g_main_loop_quit(loop);
}

/* Calls that the bus had already passed on are still answered. */
static void leave_bus(gpointer unused)
{
    broker.stopping = TRUE;
    sd_notify(FALSE, "STOPPING=1");
    pb_bus_release_name(bus);
    pb_activity_on_idle(1, quit, NULL);
}

static gboolean stop(gpointer unused)
{
    if (broker.stopping)
        return G_SOURCE_CONTINUE;
    broker.stopping = TRUE;
    while (broker.pending.head)
        pb_job_turn_down(broker.pending.head->data, PB_ERROR_INTERRUPTED,
                         "the broker stopped before anybody answered; send the plan again");
    pb_listing_pending_changed(&broker);
    pb_activity_on_idle(g_hash_table_size(broker.jobs) > 0 ? LINGER_MILLISECONDS : 1, leave_bus,
                        NULL);
    g_timeout_add_once(STOP_PATIENCE_SECONDS * 1000, quit, NULL);
    return G_SOURCE_CONTINUE;
}

static void on_peer_left(PbBroker *unused, PbPeer *peer)
{
    g_autoptr(GList) jobs = g_hash_table_get_values(broker.jobs);

    for (const GList *link = jobs; link; link = link->next)
        pb_job_peer_left(link->data, peer);
    pb_listing_pending_changed(&broker);
}

static void on_bus_closed(PbBroker *unused)
{
    stop(NULL);
}

/* A broker that cannot work still answers, so that callers read the cause instead of a timeout. */
static void open_state(void)
{
    broker.jobs = g_hash_table_new(g_str_hash, g_str_equal);
    broker.config = pb_config_load(PB_CONFIG_FILE, &broker.unusable);
    if (broker.config)
        broker.store = pb_store_open(PB_STATE_DIR, broker.config, &broker.unusable);
    if (broker.store)
        pb_recovery_close_jobs(broker.store);
    else
        g_printerr("planbrokerd: %s\n", broker.unusable->message);
}

static int serve(void)
{
    static const PbBusHandlers HANDLERS = {pb_methods_dispatch, on_peer_left, on_bus_closed};
    g_autoptr(GError) error = NULL;
    /* For polkit and systemd. */
    g_autoptr(GDBusConnection) shared = g_bus_get_sync(G_BUS_TYPE_SYSTEM, NULL, &error);

    bus = shared ? pb_bus_open(&broker, &HANDLERS, &error) : NULL;
    if (!bus) {
        g_printerr("planbrokerd: cannot serve on the system bus: %s\n", error->message);
        return EX_UNAVAILABLE;
    }
    g_dbus_connection_set_exit_on_close(shared, FALSE);
    g_unix_signal_add(SIGTERM, stop, NULL);
    /* Only the owner of the name may touch the store. Calls wait for the loop. */
    open_state();
    pb_limits_sweep();
    pb_activity_on_idle(broker.unusable ? UNUSABLE_IDLE_MILLISECONDS
                                        : (guint)broker.config->idle_timeout * 1000,
                        leave_bus, NULL);
    g_main_loop_run(loop);
    pb_bus_flush(bus);
    return broker.unusable ? EX_CONFIG : EX_OK;
}

static int recover(void)
{
    open_state();
    pb_activity_on_idle(0, quit, NULL);
    g_main_loop_run(loop);
    return broker.unusable ? EX_CONFIG : EX_OK;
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
