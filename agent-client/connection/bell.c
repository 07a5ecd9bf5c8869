#include "agent-client/connection/bell.h"

#include "base/names.h"

struct PbBell {
    PbBellFunc ring;
    gpointer data;
    GDBusConnection *bus; /* these two while a daemon runs */
    guint subscription;
    guint watch;
};

static void on_signal(GDBusConnection *bus, const char *sender, const char *path,
                      const char *interface, const char *name, GVariant *arguments, gpointer data)
{
    const PbBell *bell = data;

    bell->ring(TRUE, bell->data);
}

static void stop_listening(PbBell *bell)
{
    if (bell->bus)
        g_dbus_connection_signal_unsubscribe(bell->bus, bell->subscription);
    g_clear_object(&bell->bus);
}

/* The owner's unique name is the one sender that nobody else can pass for. */
static void on_appeared(GDBusConnection *bus, const char *name, const char *owner, gpointer data)
{
    PbBell *bell = data;

    stop_listening(bell);
    bell->bus = g_object_ref(bus);
    bell->subscription =
        g_dbus_connection_signal_subscribe(bus, owner, PB_BUS_NAME, "PendingChanged", PB_BUS_PATH,
                                           NULL, G_DBUS_SIGNAL_FLAGS_NONE, on_signal, bell, NULL);
    /* The bus has the subscription once it has answered a later call, so no change falls between
     * the listener's first look and the first signal. */
    G_GNUC_UNUSED g_autoptr(GVariant) reply =
        g_dbus_connection_call_sync(bus, "org.freedesktop.DBus", "/", "org.freedesktop.DBus",
                                    "GetId", NULL, NULL, G_DBUS_CALL_FLAGS_NONE, -1, NULL, NULL);

    bell->ring(TRUE, bell->data);
}

static void on_vanished(GDBusConnection *bus, const char *name, gpointer data)
{
    PbBell *bell = data;

    stop_listening(bell);
    bell->ring(FALSE, bell->data);
}

PbBell *pb_bell_new(PbBellFunc ring, gpointer data)
{
    PbBell *bell = g_new(PbBell, 1);

    *bell = (PbBell){ring, data};
    bell->watch = g_bus_watch_name(G_BUS_TYPE_SYSTEM, PB_BUS_NAME, G_BUS_NAME_WATCHER_FLAGS_NONE,
                                   on_appeared, on_vanished, bell, NULL);
    return bell;
}

void pb_bell_free(PbBell *bell)
{
    g_bus_unwatch_name(bell->watch);
    stop_listening(bell);
    g_free(bell);
}
