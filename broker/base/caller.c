#include "base/caller.h"

#include <gio/gio.h>
#include <unistd.h>

/* Only a map of every uid has this length, and that can only map each to itself. */
#define WHOLE_RANGE " 4294967295\n"

static gboolean is_mapped(void)
{
    g_autofree char *map = NULL;

    return !g_file_get_contents("/proc/self/uid_map", &map, NULL, NULL) ||
           !g_str_has_suffix(map, WHOLE_RANGE);
}

/* The map cannot tell: it goes only one namespace up, and a container has its bus inside. */
static guint32 ask_bus(void)
{
    g_autoptr(GDBusConnection) bus = g_bus_get_sync(G_BUS_TYPE_SYSTEM, NULL, NULL);
    g_autoptr(GVariant) reply = NULL;
    guint32 uid = getuid();

    if (bus)
        reply = g_dbus_connection_call_sync(
            bus, "org.freedesktop.DBus", "/org/freedesktop/DBus", "org.freedesktop.DBus",
            "GetConnectionUnixUser", g_variant_new("(s)", g_dbus_connection_get_unique_name(bus)),
            G_VARIANT_TYPE("(u)"), G_DBUS_CALL_FLAGS_NONE, -1, NULL, NULL);
    if (reply)
        g_variant_get(reply, "(u)", &uid);
    return uid;
}

static gpointer find_uid(gpointer unused)
{
    return GUINT_TO_POINTER(is_mapped() ? ask_bus() : getuid());
}

uid_t pb_caller_get_uid(void)
{
    static GOnce once = G_ONCE_INIT;

    return GPOINTER_TO_UINT(g_once(&once, find_uid, NULL));
}
