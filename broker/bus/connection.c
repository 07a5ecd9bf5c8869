#include "bus/connection.h"

#include "base/error.h"
#include "base/names.h"
#include "bus/activity.h"

#define DRIVER "org.freedesktop.DBus"
#define DRIVER_PATH "/org/freedesktop/DBus"

enum {
    NAME_DO_NOT_QUEUE = 4,
    NAME_PRIMARY_OWNER = 1,
    MAX_EARLY_CALLS = 128,
};

typedef struct {
    char *name;
    PbPeer *peer;   /* NULL until the bus has given its credentials */
    GQueue early;   /* GDBusMessage that came before them */
    GArray *excess; /* the serials of those that were too many to keep */
    gboolean has_left;
} Caller;

static struct {
    const PbBusHandlers *handlers;
    GDBusConnection *connection;
    GHashTable *callers; /* unique name -> Caller */
} bus;

static void caller_free(Caller *caller)
{
    g_queue_clear_full(&caller->early, g_object_unref);
    g_array_unref(caller->excess);
    g_clear_pointer(&caller->peer, pb_peer_unref);
    g_free(caller->name);
    g_free(caller);
}

/* A caller without credentials is freed when they come. */
static void forget(const char *name)
{
    Caller *caller = g_hash_table_lookup(bus.callers, name);

    if (!caller)
        return;
    g_hash_table_remove(bus.callers, name);
    caller->has_left = TRUE;
    if (!caller->peer)
        return;
    g_debug("%s has left", name);
    g_cancellable_cancel(pb_peer_get_presence(caller->peer));
    pb_budget_forget(caller->peer);
    bus.handlers->peer_left(caller->peer);
    caller_free(caller);
}

static void hand_on(const Caller *caller, GDBusMessage *message)
{
    bus.handlers->call(pb_call_new(caller->peer, message), message);
}

static void answer_early_calls(Caller *caller)
{
    for (GDBusMessage *message; (message = g_queue_pop_head(&caller->early));
         g_object_unref(message))
        hand_on(caller, message);
    for (guint i = 0; i < caller->excess->len; i++)
        pb_call_fail(pb_call_new_bare(caller->peer, g_array_index(caller->excess, guint32, i)),
                     PB_ERROR_BUSY,
                     "a new connection sent more than %d calls at once, and this one was not "
                     "carried out; send it again",
                     MAX_EARLY_CALLS);
    g_array_set_size(caller->excess, 0);
}

/* `reply` may be NULL. A pid that the bus does not know is 0. */
static gboolean read_credentials(GVariant *reply, uid_t *uid, pid_t *pid)
{
    g_autoptr(GVariant) credentials = reply ? g_variant_get_child_value(reply, 0) : NULL;
    guint32 process = 0;

    if (!credentials || !g_variant_lookup(credentials, "UnixUserID", "u", uid))
        return FALSE;
    g_variant_lookup(credentials, "ProcessID", "u", &process);
    *pid = (pid_t)process;
    return TRUE;
}

static void on_credentials(GObject *connection, GAsyncResult *result, gpointer data)
{
    Caller *caller = data;
    g_autoptr(GVariant) reply =
        g_dbus_connection_call_finish(G_DBUS_CONNECTION(connection), result, NULL);
    uid_t uid = 0;
    pid_t pid = 0;

    if (caller->has_left || !read_credentials(reply, &uid, &pid)) {
        if (!caller->has_left)
            forget(caller->name);
        caller_free(caller);
    } else {
        g_debug("%s is uid %u, pid %d", caller->name, uid, pid);
        caller->peer = pb_peer_new(bus.connection, caller->name, uid, pid);
        answer_early_calls(caller);
    }
    pb_activity_release();
}

static Caller *meet(const char *name)
{
    Caller *caller = g_new0(Caller, 1);

    caller->name = g_strdup(name);
    caller->excess = g_array_new(FALSE, FALSE, sizeof(guint32));
    g_hash_table_insert(bus.callers, caller->name, caller);
    pb_activity_hold();
    g_dbus_connection_call(bus.connection, DRIVER, DRIVER_PATH, DRIVER, "GetConnectionCredentials",
                           g_variant_new("(s)", name), G_VARIANT_TYPE("(a{sv})"),
                           G_DBUS_CALL_FLAGS_NONE, -1, NULL, on_credentials, caller);
    return caller;
}

static void deliver(gpointer data)
{
    g_autoptr(GDBusMessage) message = data;
    const char *sender = g_dbus_message_get_sender(message);

    if (g_dbus_message_get_message_type(message) == G_DBUS_MESSAGE_TYPE_SIGNAL) {
        forget(g_dbus_message_get_arg0(message));
        return;
    }

    const guint32 serial = pb_call_get_reply_serial(message);
    Caller *caller = g_hash_table_lookup(bus.callers, sender);
    if (!caller)
        caller = meet(sender);
    if (caller->peer)
        hand_on(caller, message);
    else if (caller->early.length < MAX_EARLY_CALLS)
        g_queue_push_tail(&caller->early, g_steal_pointer(&message));
    else if (serial != 0)
        g_array_append_val(caller->excess, serial);
}

static gboolean is_departure(GDBusMessage *message)
{
    return g_strcmp0(g_dbus_message_get_sender(message), DRIVER) == 0 &&
           g_strcmp0(g_dbus_message_get_member(message), "NameOwnerChanged") == 0 &&
           g_dbus_message_get_arg0(message) != NULL;
}

/* Runs in GDBus's own thread. It takes every call, since what GDBus answers by itself would
 * escape the budget for replies, and takes departures too, so that they stay in order. */
static GDBusMessage *on_message(GDBusConnection *connection, GDBusMessage *message,
                                gboolean incoming, gpointer unused)
{
    const GDBusMessageType type = g_dbus_message_get_message_type(message);

    if (!incoming || !g_dbus_message_get_sender(message) ||
        !(type == G_DBUS_MESSAGE_TYPE_METHOD_CALL ||
          (type == G_DBUS_MESSAGE_TYPE_SIGNAL && is_departure(message))))
        return message;
    g_timeout_add_once(0, deliver, message);
    return NULL;
}

static GVariant *call_driver(const char *method, GVariant *arguments, GError **error)
{
    return g_dbus_connection_call_sync(bus.connection, DRIVER, DRIVER_PATH, DRIVER, method,
                                       arguments, NULL, G_DBUS_CALL_FLAGS_NONE, -1, NULL, error);
}

static gboolean take_name(GError **error)
{
    static const char DEPARTURES[] =
        "type='signal',sender='" DRIVER "',member='NameOwnerChanged',arg2=''";
    g_autoptr(GVariant) matched = call_driver("AddMatch", g_variant_new("(s)", DEPARTURES), error);
    g_autoptr(GVariant) requested =
        matched ? call_driver("RequestName", g_variant_new("(su)", PB_BUS_NAME, NAME_DO_NOT_QUEUE),
                              error)
                : NULL;
    guint32 answer = 0;

    if (!requested)
        return FALSE;
    g_variant_get(requested, "(u)", &answer);
    return answer == NAME_PRIMARY_OWNER ||
           pb_fail(error, PB_ERROR_FAILED, "another process owns " PB_BUS_NAME);
}

static void on_closed(GDBusConnection *connection, gboolean by_peer, GError *error, gpointer data)
{
    bus.handlers->closed();
}

/* A connection of its own: the bus's limits hold for each connection, and this way nothing that
 * clients do can use up the room for calls to polkit and systemd. */
gboolean pb_bus_open(const PbBusHandlers *handlers, GError **error)
{
    g_autofree char *address = g_dbus_address_get_for_bus_sync(G_BUS_TYPE_SYSTEM, NULL, error);
    GDBusConnection *connection = address ? g_dbus_connection_new_for_address_sync(
                                                address,
                                                G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT |
                                                    G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION,
                                                NULL, NULL, error)
                                          : NULL;

    if (!connection)
        return FALSE;
    bus.handlers = handlers;
    bus.connection = connection;
    bus.callers = g_hash_table_new(g_str_hash, g_str_equal);
    g_signal_connect(connection, "closed", G_CALLBACK(on_closed), NULL);
    g_dbus_connection_add_filter(connection, on_message, NULL, NULL);
    return take_name(error);
}

void pb_bus_broadcast(const char *name)
{
    g_dbus_connection_emit_signal(bus.connection, NULL, PB_BUS_PATH, PB_BUS_NAME, name, NULL, NULL);
}

gboolean pb_bus_find_owner(const char *name, uid_t *uid, pid_t *pid)
{
    g_autoptr(GVariant) reply =
        call_driver("GetConnectionCredentials", g_variant_new("(s)", name), NULL);

    return read_credentials(reply, uid, pid);
}

static gboolean reviews_for(gpointer name, gpointer caller, gpointer pid)
{
    const PbPeer *peer = ((const Caller *)caller)->peer;

    return peer && pb_peer_get_pid(peer) == *(const pid_t *)pid && pb_peer_may_review(peer);
}

const char *pb_bus_find_reviewer(pid_t pid)
{
    const Caller *caller = g_hash_table_find(bus.callers, reviews_for, &pid);

    return caller ? caller->name : NULL;
}

void pb_bus_release_name(void)
{
    g_autoptr(GVariant) ignored =
        call_driver("ReleaseName", g_variant_new("(s)", PB_BUS_NAME), NULL);

    (void)ignored;
}

void pb_bus_flush(void)
{
    g_dbus_connection_flush_sync(bus.connection, NULL, NULL);
}
