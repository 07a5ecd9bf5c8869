#include "agent-client/connection/connection.h"

#include "agent-client/connection/ssh.h"
#include "agent-client/connection/submit.h"
#include "agent-client/request/pack.h"
#include "base/error.h"
#include "base/lookup.h"
#include "base/text.h"

#include <gio/gunixfdlist.h>
#include <glib/gi18n.h>

#define JOB_INTERFACE "org.planbroker.Job1"

enum {
    MAX_ATTEMPTS = 6,
    FIRST_PAUSE_MICROSECONDS = 20000,
    RECONNECT_MICROSECONDS = 20 * G_USEC_PER_SEC,
};

struct PbConnection {
    char *host;
    GMutex lock;
    GDBusConnection *connection;
    int input_cut;
};

typedef struct {
    const char *path;
    const char *interface;
    const char *method;
    GVariant *arguments;
    const char *reply_type;
    GUnixFDList **descriptors;
    GCancellable *cancellable;
} Call;

PbConnection *pb_broker_new(const char *host)
{
    PbConnection *broker = g_atomic_rc_box_new0(PbConnection);

    broker->host = g_strdup(host);
    g_mutex_init(&broker->lock);
    return broker;
}

PbConnection *pb_broker_ref(PbConnection *broker)
{
    return g_atomic_rc_box_acquire(broker);
}

static void clear_broker(gpointer data)
{
    PbConnection *broker = data;

    if (broker->connection)
        g_dbus_connection_close_sync(broker->connection, NULL, NULL);
    g_clear_object(&broker->connection);
    g_mutex_clear(&broker->lock);
    g_free(broker->host);
}

void pb_broker_free(PbConnection *broker)
{
    g_atomic_rc_box_release_full(broker, clear_broker);
}

const char *pb_broker_get_host(PbConnection *broker)
{
    return broker->host;
}

static GDBusConnection *connect_to_bus(GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autofree char *address = g_dbus_address_get_for_bus_sync(G_BUS_TYPE_SYSTEM, NULL, &cause);
    GDBusConnection *connection = NULL;

    if (address) {
        connection = g_dbus_connection_new_for_address_sync(
            address,
            G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT |
                G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION,
            NULL, NULL, &cause);
    }
    if (!connection)
        pb_fail(error, PB_ERROR_FAILED,
                _("cannot reach the system bus: %s; run \"planctl doctor\""), cause->message);
    return connection;
}

/* A host that answered a moment ago is worth some patience. */
static GDBusConnection *reconnect(const char *host, GError **error)
{
    const gint64 deadline = g_get_monotonic_time() + RECONNECT_MICROSECONDS;

    for (int attempt = 1; g_get_monotonic_time() < deadline; attempt++) {
        GDBusConnection *connection;

        g_clear_error(error);
        connection = pb_ssh_connect(host, error);
        /* A login that is refused stays refused, and trying on could get the caller locked out. */
        if (connection || strstr((*error)->message, "Permission denied"))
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
    if (lost)
        g_clear_object(&broker->connection);
    if (!broker->connection && !broker->host)
        broker->connection = connect_to_bus(&cause);
    else if (!broker->connection)
        broker->connection = (lost ? reconnect : pb_ssh_connect)(broker->host, &cause);
    connection = broker->connection ? g_object_ref(broker->connection) : NULL;
    g_mutex_unlock(&broker->lock);
    if (!connection)
        g_propagate_error(error, cause);
    return connection;
}

gboolean pb_broker_is_restarting(const GError *error)
{
    return g_error_matches(error, PB_ERROR, PB_ERROR_BUSY) && strstr(error->message, "restarting");
}

/* A daemon that is on its way out has done nothing. One that died may have, so then only a call
 * that changes nothing is sent again. A request for another host has an id, and so is safe to
 * send again after a dropped connection; the relay's pipes went with that connection. */
static gboolean may_repeat(PbConnection *broker, GDBusConnection *connection, const Call *call,
                           const GError *error)
{
    static const char *const READERS[] = {"Check", "ListJobs",   "Describe",
                                          "Wait",  "ReadOutput", NULL};
    static const char *const PIPED[] = {"Read", "Write", NULL};

    if (pb_broker_is_restarting(error))
        return !g_str_equal(call->method, "WaitPending");
    if (broker->host && g_dbus_connection_is_closed(connection))
        return !g_strv_contains(PIPED, call->method);
    return g_error_matches(error, G_DBUS_ERROR, G_DBUS_ERROR_NO_REPLY) &&
           g_strv_contains(READERS, call->method);
}

static void explain(GError *cause, GError **error)
{
    g_dbus_error_strip_remote_error(cause);
    if (cause->domain == PB_ERROR || g_error_matches(cause, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        g_propagate_error(error, g_error_copy(cause));
    else
        pb_fail(error, PB_ERROR_FAILED, _("the broker does not answer: %s; run \"planctl doctor\""),
                cause->message);
}

static void decode(GError *error)
{
    g_autofree char *name = g_dbus_error_get_remote_error(error);
    const PbError code = pb_error_from_bus_name(name);

    if (code != PB_ERROR_NONE) {
        error->domain = PB_ERROR;
        error->code = (int)code;
    }
}

static GVariant *send_call(PbConnection *broker, const Call *call, GError **error)
{
    for (int attempt = 1;; attempt++) {
        g_autoptr(GDBusConnection) connection = get_connection(broker, error);
        g_autoptr(GError) cause = NULL;
        GVariant *reply;

        if (!connection)
            return NULL;
        reply = g_dbus_connection_call_with_unix_fd_list_sync(
            connection, PB_BUS_NAME, call->path, call->interface, call->method, call->arguments,
            G_VARIANT_TYPE(call->reply_type), G_DBUS_CALL_FLAGS_NONE, G_MAXINT, NULL,
            call->descriptors, call->cancellable, &cause);
        if (reply)
            return reply;
        decode(cause);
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

GVariant *pb_broker_call(PbConnection *broker, const char *job, const char *method,
                         GVariant *arguments, const char *reply_type, GCancellable *cancellable,
                         GError **error)
{
    g_autoptr(GVariant) held = arguments ? g_variant_ref_sink(arguments) : NULL;
    g_autofree char *path = job ? job_path(job, error) : g_strdup(PB_BUS_PATH);
    const Call call = {
        path, job ? JOB_INTERFACE : PB_BUS_NAME, method, held, reply_type, NULL, cancellable,
    };

    return path ? send_call(broker, &call, error) : NULL;
}

GVariant *pb_broker_call_relay(PbConnection *broker, const char *method, GVariant *arguments,
                               const char *reply_type, GError **error)
{
    g_autoptr(GVariant) held = g_variant_ref_sink(arguments);
    const Call call = {PB_BUS_PATH, PB_RELAY_INTERFACE, method, held, reply_type};

    return send_call(broker, &call, error);
}

char *pb_broker_identify(PbConnection *broker)
{
    g_autoptr(GDBusConnection) connection = get_connection(broker, NULL);
    g_autoptr(GVariant) reply = NULL;
    char *name = NULL;

    if (connection)
        reply = g_dbus_connection_call_sync(
            connection, "org.freedesktop.DBus", "/", "org.freedesktop.DBus", "GetNameOwner",
            g_variant_new("(s)", PB_BUS_NAME), G_VARIANT_TYPE("(s)"), G_DBUS_CALL_FLAGS_NONE, -1,
            NULL, NULL);
    if (reply)
        g_variant_get(reply, "(s)", &name);
    return name;
}

static PbDraft *prepare_remotely(PbConnection *broker, const PbInput *input, GError **error)
{
    g_autofree char *id = g_uuid_string_random();
    g_autoptr(GVariant) reply = NULL;
    PbInput keyed = *input;
    PbDraft *prepared;

    keyed.fallback_id = id;
    reply = pb_broker_call_relay(broker, "Prepare",
                                 g_variant_new("(@a{sv})", pb_protocol_pack_input(&keyed)),
                                 "(sasb)", error);
    if (!reply)
        return NULL;
    prepared = g_new0(PbDraft, 1);
    g_variant_get(reply, "(s^asb)", &prepared->request, &prepared->notes, &prepared->reads_stdin);
    return prepared;
}

PbDraft *pb_broker_prepare(PbConnection *broker, const PbInput *input, GError **error)
{
    return broker->host ? prepare_remotely(broker, input, error) : pb_input_prepare(input, error);
}

/* These three take `reply`, which is NULL after an error. */
static JsonObject *take_object(GVariant *reply, GError **error)
{
    g_autoptr(GVariant) held = reply;
    const char *text;

    if (!held)
        return NULL;
    g_variant_get(held, "(&s)", &text);
    return pb_json_parse_object(text, error);
}

static char *take_job(GVariant *reply)
{
    g_autoptr(GVariant) held = reply;
    const char *path;

    if (!held)
        return NULL;
    g_variant_get_child(held, 0, "&o", &path);
    return g_path_get_basename(path);
}

static GStrv take_jobs(GVariant *reply)
{
    g_autoptr(GVariant) held = reply;
    g_autofree const char **paths = NULL;
    GStrv jobs;

    if (!held)
        return NULL;
    g_variant_get(held, "(^a&o)", &paths);
    jobs = g_new0(char *, g_strv_length((GStrv)paths) + 1);
    for (gsize i = 0; paths[i]; i++)
        jobs[i] = g_path_get_basename(paths[i]);
    return jobs;
}

JsonObject *pb_broker_check(PbConnection *broker, const char *request, GError **error)
{
    return take_object(
        pb_broker_call(broker, NULL, "Check", g_variant_new("(s)", request), "(s)", NULL, error),
        error);
}

JsonObject *pb_broker_describe(PbConnection *broker, const char *job, GError **error)
{
    return take_object(pb_broker_call(broker, job, "Describe", NULL, "(s)", NULL, error), error);
}

char *pb_broker_submit(PbConnection *broker, const char *request, GError **error)
{
    return take_job(
        pb_broker_call(broker, NULL, "Submit", g_variant_new("(s)", request), "(o)", NULL, error));
}

static char *stream_locally(PbConnection *broker, const char *request, int pipes[3], GError **error)
{
    g_autoptr(GVariant) arguments = g_variant_ref_sink(g_variant_new("(s)", request));
    g_autoptr(GUnixFDList) descriptors = NULL;
    const Call call = {PB_BUS_PATH, PB_BUS_NAME, "Stream", arguments, "(ohhh)", &descriptors};
    g_autoptr(GVariant) reply = send_call(broker, &call, error);

    if (!reply)
        return NULL;
    for (int i = 0; i < 3; i++) {
        gint32 handle;

        g_variant_get_child(reply, i + 1, "h", &handle);
        pipes[i] = g_unix_fd_list_get(descriptors, handle, NULL);
    }
    return take_job(g_steal_pointer(&reply));
}

char *pb_broker_stream(PbConnection *broker, const char *request, int pipes[3], GError **error)
{
    g_autofree char *job = NULL;

    if (!broker->host)
        return stream_locally(broker, request, pipes, error);
    job =
        take_job(pb_broker_call_relay(broker, "Open", g_variant_new("(s)", request), "(o)", error));
    return job && pb_stream_connect(broker, job, pipes, &broker->input_cut, error)
               ? g_steal_pointer(&job)
               : NULL;
}

gboolean pb_broker_has_cut_input(PbConnection *broker)
{
    return g_atomic_int_get(&broker->input_cut);
}

JsonObject *pb_broker_wait(PbConnection *broker, const char *job, guint milliseconds,
                           GCancellable *cancellable, GError **error)
{
    return take_object(pb_broker_call(broker, job, "Wait", g_variant_new("(u)", milliseconds),
                                      "(s)", cancellable, error),
                       error);
}

gboolean pb_result_has_ended(JsonObject *result)
{
    return !pb_lookup_is(result, "state", "pending") && !pb_lookup_is(result, "state", "running");
}

GBytes *pb_broker_read_output(PbConnection *broker, const char *job, const char *stream,
                              guint64 offset, guint length, GError **error)
{
    g_autoptr(GVariant) reply =
        pb_broker_call(broker, job, "ReadOutput", g_variant_new("(stu)", stream, offset, length),
                       "(ay)", NULL, error);
    g_autoptr(GVariant) bytes = reply ? g_variant_get_child_value(reply, 0) : NULL;

    return bytes ? g_variant_get_data_as_bytes(bytes) : NULL;
}

gboolean pb_broker_cancel(PbConnection *broker, const char *job, GError **error)
{
    g_autoptr(GVariant) reply = pb_broker_call(broker, job, "Cancel", NULL, "()", NULL, error);

    return reply != NULL;
}

gboolean pb_broker_withdraw(PbConnection *broker, const char *job, gboolean *withdrawn,
                            GError **error)
{
    g_autoptr(GVariant) reply = pb_broker_call(broker, job, "Withdraw", NULL, "(b)", NULL, error);

    if (reply)
        g_variant_get(reply, "(b)", withdrawn);
    return reply != NULL;
}

GStrv pb_broker_list_jobs(PbConnection *broker, GError **error)
{
    return take_jobs(pb_broker_call(broker, NULL, "ListJobs", NULL, "(ao)", NULL, error));
}

GStrv pb_broker_wait_pending(PbConnection *broker, const char *const *known,
                             GCancellable *cancellable, GError **error)
{
    GVariantBuilder paths = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_OBJECT_PATH_ARRAY);

    for (gsize i = 0; known[i]; i++) {
        g_autofree char *path = g_strconcat(PB_BUS_JOBS, known[i], NULL);

        g_variant_builder_add(&paths, "o", path);
    }
    return take_jobs(pb_broker_call(broker, NULL, "WaitPending", g_variant_new("(ao)", &paths),
                                    "(ao)", cancellable, error));
}
