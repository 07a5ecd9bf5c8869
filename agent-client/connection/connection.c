#include "agent-client/connection/connection.h"

#include "agent-client/connection/relay.h"
#include "agent-client/connection/ssh.h"
#include "base/error.h"
#include "base/names.h"
#include "base/text.h"

#include <glib/gi18n.h>

/* A broker without it is of an earlier release. */
#define NEWEST_METHOD "History"

enum {
    MAX_ATTEMPTS = 6,
    FIRST_PAUSE_MICROSECONDS = 20000,
    PROBE_MILLISECONDS = 2000,
    RECONNECT_MICROSECONDS = 20 * G_USEC_PER_SEC,
};

struct PbConnection {
    char *host;
    gboolean is_unshared;
    gboolean is_passive;
    GMutex lock;
    GDBusConnection *connection;
};

PbConnection *pb_connection_new(const char *host)
{
    PbConnection *broker = g_atomic_rc_box_new0(PbConnection);

    broker->host = g_strdup(host);
    g_mutex_init(&broker->lock);
    return broker;
}

PbConnection *pb_connection_new_unshared(const char *host)
{
    PbConnection *broker = pb_connection_new(host);

    broker->is_unshared = TRUE;
    return broker;
}

PbConnection *pb_connection_new_passive(void)
{
    PbConnection *broker = pb_connection_new(NULL);

    broker->is_passive = TRUE;
    return broker;
}

PbConnection *pb_connection_ref(PbConnection *broker)
{
    return g_atomic_rc_box_acquire(broker);
}

void pb_connection_close(PbConnection *broker)
{
    g_mutex_lock(&broker->lock);
    if (broker->connection)
        g_dbus_connection_close_sync(broker->connection, NULL, NULL);
    g_clear_object(&broker->connection);
    g_mutex_unlock(&broker->lock);
}

static void clear_broker(gpointer data)
{
    PbConnection *broker = data;

    pb_connection_close(broker);
    g_mutex_clear(&broker->lock);
    g_free(broker->host);
}

void pb_connection_unref(PbConnection *broker)
{
    g_atomic_rc_box_release_full(broker, clear_broker);
}

const char *pb_connection_get_host(PbConnection *broker)
{
    return broker->host;
}

static GDBusConnection *connect_to_bus(GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *address = g_dbus_address_get_for_bus_sync(G_BUS_TYPE_SYSTEM, NULL, &cause);
    GDBusConnection *connection = NULL;

    /* In a user namespace the uid that GDBus would claim is not the one that the bus sees, so it
     * claims none. GLib 2.74 takes that flag only as a property. */
    if (address)
        connection =
            g_initable_new(G_TYPE_DBUS_CONNECTION, NULL, &cause, "address", address, "flags",
                           G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT |
                               G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION |
                               G_DBUS_CONNECTION_FLAGS_CROSS_NAMESPACE,
                           NULL);
    if (!connection)
        pb_fail(error, PB_ERROR_UNREACHABLE,
                _("cannot reach the system bus: %s; in an agent's sandbox, call the tool "
                  "\"execute\" of the MCP server \"planbroker\" with the command, and otherwise "
                  "run \"planctl doctor\""),
                cause->message);
    return connection;
}

/* A host that answered a moment ago is worth some patience. */
static GDBusConnection *reconnect(const char *host, gboolean unshared, GError **error)
{
    const gint64 deadline = g_get_monotonic_time() + RECONNECT_MICROSECONDS;

    for (int attempt = 1; g_get_monotonic_time() < deadline; attempt++) {
        GDBusConnection *connection;

        g_clear_error(error);
        connection = pb_ssh_connect(host, unshared, error);
        /* A login that is refused stays refused, and trying on could get the caller locked out. */
        if (connection || pb_error_get_info(pb_error_get_code(*error))->retry == PB_RETRY_NO)
            return connection;
        g_usleep((gulong)FIRST_PAUSE_MICROSECONDS << MIN(attempt + 2, MAX_ATTEMPTS));
    }
    return NULL;
}

static GDBusConnection *get_connection(PbConnection *broker, GError **error)
{
    GDBusConnection *connection;
    GError *cause = NULL;
    gboolean lost;

    g_mutex_lock(&broker->lock);
    lost = broker->connection && g_dbus_connection_is_closed(broker->connection);
    if (lost) {
        g_debug("the connection was lost");
        g_clear_object(&broker->connection);
    }
    if (!broker->connection && !broker->host)
        broker->connection = connect_to_bus(&cause);
    else if (!broker->connection)
        broker->connection =
            (lost ? reconnect : pb_ssh_connect)(broker->host, broker->is_unshared, &cause);
    connection = broker->connection ? g_object_ref(broker->connection) : NULL;
    g_mutex_unlock(&broker->lock);
    if (!connection)
        g_propagate_error(error, cause);
    return connection;
}

/* On the bus, a daemon that is on its way out is Busy like one with a full quota. But only the
 * first also refuses a WaitPending that could be answered at once, or has gone by then. */
static gboolean is_leaving(GDBusConnection *connection, const char *daemon)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) reply = g_dbus_connection_call_sync(
        connection, daemon, PB_BUS_PATH, PB_BUS_NAME, "WaitPending",
        g_variant_new_parsed("([objectpath '/'],)"), NULL, G_DBUS_CALL_FLAGS_NO_AUTO_START,
        PROBE_MILLISECONDS, NULL, &error);

    return !reply && !g_error_matches(error, G_IO_ERROR, G_IO_ERROR_TIMED_OUT);
}

/* Turns an error of the broker's into its code. */
static void decode(GDBusConnection *connection, GDBusMessage *reply, GError *error)
{
    const PbError code = pb_error_from_bus_name(g_dbus_message_get_error_name(reply));

    g_dbus_error_strip_remote_error(error);
    if (code == PB_ERROR_NONE)
        return;
    error->domain = PB_ERROR;
    error->code = code == PB_ERROR_BUSY && is_leaving(connection, g_dbus_message_get_sender(reply))
                      ? PB_ERROR_RESTARTING
                      : (int)code;
}

static GVariant *take_body(GDBusMessage *reply, const PbMethodCall *call, GError **error)
{
    GVariant *given = g_dbus_message_get_body(reply);
    g_autoptr(GVariant) body = g_variant_ref_sink(given ? given : g_variant_new("()"));
    GUnixFDList *descriptors = g_dbus_message_get_unix_fd_list(reply);

    if (!g_variant_is_of_type(body, G_VARIANT_TYPE(call->reply_type))) {
        pb_fail(error, PB_ERROR_FAILED, _("the answer to %s has the type %s, not %s"), call->method,
                g_variant_get_type_string(body), call->reply_type);
        return NULL;
    }
    if (call->descriptors && descriptors)
        *call->descriptors = g_object_ref(descriptors);
    return g_steal_pointer(&body);
}

static GVariant *exchange(const PbConnection *broker, GDBusConnection *connection, const char *path,
                          const char *interface, const PbMethodCall *call, GError **error)
{
    g_autoptr(GDBusMessage) message =
        g_dbus_message_new_method_call(PB_BUS_NAME, path, interface, call->method);
    g_autoptr(GDBusMessage) reply = NULL;

    g_dbus_message_set_body(message, call->arguments);
    if (broker->is_passive)
        g_dbus_message_set_flags(message, G_DBUS_MESSAGE_FLAGS_NO_AUTO_START);
    reply = g_dbus_connection_send_message_with_reply_sync(connection, message,
                                                           G_DBUS_SEND_MESSAGE_FLAGS_NONE, G_MAXINT,
                                                           NULL, call->cancellable, error);
    if (!reply)
        return NULL;
    if (!g_dbus_message_to_gerror(reply, error))
        return take_body(reply, call, error);
    decode(connection, reply, *error);
    return NULL;
}

/* A daemon that is on its way out has done nothing. One that died may have, so then only a call
 * that changes nothing is sent again. A request for another host has an id, and so is safe to
 * send again after a dropped connection; the relay's pipes went with that connection. Whoever
 * waits for pending jobs must learn of a new daemon, which knows nothing of their authentication.
 */
static gboolean may_repeat(PbConnection *broker, GDBusConnection *connection,
                           const PbMethodCall *call, const GError *error)
{
    static const char *const READERS[] = {"Check",      "ListJobs", "Describe",   "Watch", "Wait",
                                          "ReadOutput", "Find",     "ListGrants", NULL};
    static const char *const FOR_PENDING[] = {"Watch", "WaitPending", "Follow", NULL};
    static const char *const PIPED[] = {"Read", "Write", NULL};

    if (broker->host && g_dbus_connection_is_closed(connection))
        return !g_strv_contains(PIPED, call->method);
    if (!call->job && g_strv_contains(FOR_PENDING, call->method))
        return FALSE;
    return pb_error_get_info(pb_error_get_code(error))->retry == PB_RETRY_AT_ONCE ||
           (g_error_matches(error, G_DBUS_ERROR, G_DBUS_ERROR_NO_REPLY) &&
            g_strv_contains(READERS, call->method));
}

static void explain(const GError *cause, GError **error)
{
    const gboolean answered = g_error_matches(cause, G_DBUS_ERROR, G_DBUS_ERROR_UNKNOWN_METHOD);

    if (cause->domain == PB_ERROR || g_error_matches(cause, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        g_propagate_error(error, g_error_copy(cause));
    else
        pb_fail(error, answered ? PB_ERROR_FAILED : PB_ERROR_UNREACHABLE,
                _("the broker does not answer: %s; run \"planctl doctor\""), cause->message);
}

static gboolean finds_no_daemon(const GError *error)
{
    return g_error_matches(error, G_DBUS_ERROR, G_DBUS_ERROR_NAME_HAS_NO_OWNER) ||
           g_error_matches(error, G_DBUS_ERROR, G_DBUS_ERROR_SERVICE_UNKNOWN) ||
           g_error_matches(error, G_DBUS_ERROR, G_DBUS_ERROR_NO_REPLY);
}

static GVariant *send_call(PbConnection *broker, const char *path, const char *interface,
                           const PbMethodCall *call, GError **error)
{
    for (int attempt = 1;; attempt++) {
        g_autoptr(GDBusConnection) connection = get_connection(broker, error);
        g_autoptr(GError) cause = NULL;
        GVariant *reply;

        if (!connection)
            return NULL;
        g_debug("calling %s on %s, attempt %d", call->method, path, attempt);
        reply = exchange(broker, connection, path, interface, call, &cause);
        if (reply)
            return reply;
        g_debug("%s failed with code %d of %s", call->method, cause->code,
                g_quark_to_string(cause->domain));
        if (broker->is_passive && finds_no_daemon(cause)) {
            pb_fail(error, PB_ERROR_RESTARTING, _("the broker has stopped"));
            return NULL;
        }
        if (attempt == MAX_ATTEMPTS || !may_repeat(broker, connection, call, cause)) {
            explain(cause, error);
            return NULL;
        }
        g_usleep((gulong)FIRST_PAUSE_MICROSECONDS << attempt);
    }
}

static char *job_path(const char *job, GError **error)
{
    g_autofree char *path = g_strconcat(PB_BUS_JOBS, job, NULL);
    g_autofree char *excerpt = NULL;

    if (!strchr(job, '/') && g_variant_is_object_path(path))
        return g_steal_pointer(&path);
    excerpt = pb_text_excerpt(job);
    pb_fail(error, PB_ERROR_NOT_FOUND, _("%s is not a job's id; \"planctl jobs\" lists them"),
            excerpt);
    return NULL;
}

static const char *name_interface(const char *job)
{
    return job ? PB_BUS_JOB_INTERFACE : PB_BUS_NAME;
}

static GVariant *send_to_broker(PbConnection *broker, const PbMethodCall *call, GError **error)
{
    g_autofree char *path = call->job ? job_path(call->job, error) : g_strdup(PB_BUS_PATH);

    return path ? send_call(broker, path, name_interface(call->job), call, error) : NULL;
}

gboolean pb_connection_lacks_method(PbConnection *broker, const char *job, const char *method)
{
    g_autoptr(GVariant) reply =
        send_to_broker(broker, &(PbMethodCall){job, "Introspect", NULL, "(s)"}, NULL);
    g_autoptr(GDBusNodeInfo) node = NULL;
    GDBusInterfaceInfo *interface;
    const char *xml;

    if (!reply)
        return FALSE;
    g_variant_get(reply, "(&s)", &xml);
    node = g_dbus_node_info_new_for_xml(xml, NULL);
    interface = node ? g_dbus_node_info_lookup_interface(node, name_interface(job)) : NULL;
    return interface && !g_dbus_interface_info_lookup_method(interface, method);
}

static char *tell_age(const PbConnection *broker)
{
    if (broker->host)
        return pb_ssh_tell_age(broker->host);
    return g_strdup(_("the running broker is older than this planctl; once no job runs, \"sudo "
                      "systemctl restart planbroker\" starts the installed one"));
}

/* An earlier release calls a new request invalid, as it does a wrong one. Takes `cause`. */
static void blame_age(PbConnection *broker, const PbMethodCall *call, GError *cause, GError **error)
{
    g_autofree char *age = tell_age(broker);

    if (g_error_matches(cause, PB_ERROR, PB_ERROR_FAILED) &&
        pb_connection_lacks_method(broker, call->job, call->method))
        pb_fail(error, PB_ERROR_FAILED, "%s", age);
    else if (g_error_matches(cause, PB_ERROR, PB_ERROR_INVALID_REQUEST) &&
             pb_connection_lacks_method(broker, NULL, NEWEST_METHOD))
        pb_fail(error, PB_ERROR_INVALID_REQUEST, _("%s. That may be because %s"), cause->message,
                age);
    else
        g_propagate_error(error, g_steal_pointer(&cause));
    g_clear_error(&cause);
}

GVariant *pb_connection_call(PbConnection *broker, const PbMethodCall *call, GError **error)
{
    G_GNUC_UNUSED g_autoptr(GVariant) held =
        call->arguments ? g_variant_ref_sink(call->arguments) : NULL;
    GError *cause = NULL;
    GVariant *reply = send_to_broker(broker, call, error ? &cause : NULL);

    if (cause)
        blame_age(broker, call, cause, error);
    return reply;
}

GVariant *pb_connection_call_relay(PbConnection *broker, const char *method, GVariant *arguments,
                                   const char *reply_type, GError **error)
{
    g_autoptr(GVariant) held = g_variant_ref_sink(arguments);
    const PbMethodCall call = {NULL, method, held, reply_type};
    GError *cause = NULL;
    GVariant *reply = send_call(broker, PB_BUS_PATH, PB_RELAY_INTERFACE, &call, &cause);

    /* The relay's methods are not among the broker's. */
    if (g_error_matches(cause, PB_ERROR, PB_ERROR_INVALID_REQUEST))
        blame_age(broker, &call, cause, error);
    else if (cause)
        g_propagate_error(error, cause);
    return reply;
}

/* A method of the bus, about the broker's name. */
static GVariant *ask_bus(PbConnection *broker, const char *method, GVariant *arguments,
                         GError **error)
{
    g_autoptr(GVariant) held = g_variant_ref_sink(arguments);
    g_autoptr(GDBusConnection) connection = get_connection(broker, error);

    return connection ? g_dbus_connection_call_sync(connection, "org.freedesktop.DBus", "/",
                                                    "org.freedesktop.DBus", method, held, NULL,
                                                    G_DBUS_CALL_FLAGS_NONE, -1, NULL, error)
                      : NULL;
}

gboolean pb_connection_wake(PbConnection *broker, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GVariant) reply =
        ask_bus(broker, "StartServiceByName", g_variant_new("(su)", PB_BUS_NAME, 0), &cause);

    if (!reply) {
        g_dbus_error_strip_remote_error(cause);
        explain(cause, error);
    }
    return reply != NULL;
}

char *pb_connection_identify(PbConnection *broker)
{
    g_autoptr(GVariant) reply =
        ask_bus(broker, "GetNameOwner", g_variant_new("(s)", PB_BUS_NAME), NULL);
    char *name = NULL;

    if (reply && g_variant_is_of_type(reply, G_VARIANT_TYPE("(s)")))
        g_variant_get(reply, "(s)", &name);
    return name;
}
