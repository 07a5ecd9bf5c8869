/* planctl relay: the far end of --host. See connection/relay.h. */
#include "agent-client/connection/relay.h"
#include "agent-client/commands/commands.h"
#include "agent-client/connection/broker.h"
#include "agent-client/connection/submit.h"
#include "agent-client/request/pack.h"
#include "agent-client/terminal/report.h"
#include "base/error.h"
#include "base/names.h"
#include "base/write.h"

#include <gio/gunixinputstream.h>
#include <gio/gunixoutputstream.h>
#include <glib-unix.h>
#include <glib/gi18n.h>
#include <sys/socket.h>
#include <unistd.h>

/* Calls are answered in threads that the end of the process cuts short, so this is never freed. */
static struct {
    PbConnection *broker;
    GDBusConnection *client;
    PbLivePipes pipes;
    char *job; /* once `opened` */
    int opened;
    int silent_seconds;
} relay = {.pipes.fds = {-1, -1, -1}};

static GVariant *prepare_for(PbAudience audience, GVariant *arguments, GError **error)
{
    g_autoptr(GVariant) packed = g_variant_get_child_value(arguments, 0);
    g_auto(PbInput) input = {.audience = audience};
    g_autoptr(PbDraft) prepared = NULL;

    if (pb_unpack_input(packed, &input, error))
        prepared = pb_input_to_draft(&input, error);
    return prepared
               ? g_variant_new("(s^asb)", prepared->request, prepared->notes, prepared->reads_stdin)
               : NULL;
}

static GVariant *prepare(GVariant *arguments, GError **error)
{
    return prepare_for(PB_AUDIENCE_COMMAND_LINE, arguments, error);
}

static GVariant *prepare_for_tool(GVariant *arguments, GError **error)
{
    return prepare_for(PB_AUDIENCE_TOOL, arguments, error);
}

/* Returns the job's path. `options` is as for PbLivePipes. */
static char *hold_pipes(const char *request, const char *const *options, GError **error)
{
    g_autofree char *job = NULL;

    relay.pipes.options = options;
    job = pb_submit_request(relay.broker, request, &relay.pipes, error);
    relay.pipes.options = NULL;
    if (!job)
        return NULL;
    for (int i = 0; i < 3; i++)
        g_unix_set_fd_nonblocking(relay.pipes.fds[i], FALSE, NULL);
    relay.job = g_strdup(job);
    g_atomic_int_set(&relay.opened, TRUE);
    return g_strconcat(PB_BUS_JOBS, job, NULL);
}

static GVariant *open_job(GVariant *arguments, GError **error)
{
    g_autofree char *path = NULL;
    const char *request;

    g_variant_get(arguments, "(&s)", &request);
    path = hold_pipes(request, NULL, error);
    return path ? g_variant_new("(o)", path) : NULL;
}

static GVariant *open_job_with(GVariant *arguments, GError **error)
{
    g_autofree const char **options = NULL;
    g_autofree char *path = NULL;
    const char *request;

    g_variant_get(arguments, "(&s^a&s)", &request, &options);
    path = hold_pipes(request, options, error);
    return path ? g_variant_new("(ob)", path, relay.pipes.framed) : NULL;
}

static GVariant *fail_without_pipes(GError **error)
{
    pb_fail(error, PB_ERROR_NOT_FOUND, _("this connection does not hold the job's pipes"));
    return NULL;
}

static GVariant *read_output(GVariant *arguments, GError **error)
{
    g_autofree char *buffer = g_malloc(PB_RELAY_CHUNK_BYTES);
    gssize count;
    guint32 which;

    g_variant_get(arguments, "(u)", &which);
    if (which > STDERR_FILENO)
        return fail_without_pipes(error);
    count = read(relay.pipes.fds[which], buffer, PB_RELAY_CHUNK_BYTES);
    /* That is how the counts end when the steps have left input unread. */
    if (count < 0 && errno != ECONNRESET)
        return fail_without_pipes(error);
    return g_variant_new("(@ay)",
                         g_variant_new_fixed_array(G_VARIANT_TYPE_BYTE, buffer, MAX(count, 0), 1));
}

static GVariant *write_input(GVariant *arguments, GError **error)
{
    g_autoptr(GVariant) bytes = g_variant_get_child_value(arguments, 0);
    const gsize length = g_variant_get_size(bytes);
    const int input = relay.pipes.fds[STDIN_FILENO];

    if (input < 0)
        return fail_without_pipes(error);
    if (length == 0)
        shutdown(input, SHUT_WR);
    return g_variant_new("(b)",
                         length > 0 && pb_write_all(input, g_variant_get_data(bytes), length) == 0);
}

static GVariant *dispatch(GDBusMessage *call, GError **error)
{
    static const struct {
        const char *method;
        const char *signature;
        GVariant *(*answer)(GVariant *arguments, GError **error);
    } METHODS[] = {
        {"Prepare", "a{sv}", prepare}, {"PrepareForTool", "a{sv}", prepare_for_tool},
        {"Open", "s", open_job},       {"Read", "u", read_output},
        {"Write", "ay", write_input},  {"OpenWith", "sas", open_job_with},
    };
    const char *method = g_dbus_message_get_member(call);
    const char *path = g_dbus_message_get_path(call);
    const char *job = g_str_has_prefix(path, PB_BUS_JOBS) ? path + strlen(PB_BUS_JOBS) : NULL;
    GVariant *arguments = g_dbus_message_get_body(call);

    for (gsize i = 0; i < G_N_ELEMENTS(METHODS); i++) {
        if (g_str_equal(method, METHODS[i].method) &&
            g_str_equal(g_dbus_message_get_signature(call), METHODS[i].signature))
            return METHODS[i].answer(arguments, error);
    }
    return pb_connection_call(relay.broker, &(PbMethodCall){job, method, arguments, "r"}, error);
}

static GDBusMessage *new_error_reply(GDBusMessage *call, const GError *error)
{
    g_autofree char *name = pb_error_to_bus_name(error);
    g_autofree char *message = g_utf8_make_valid(error->message, -1);

    return g_dbus_message_new_method_error_literal(call, name, message);
}

static gpointer answer_call(gpointer data)
{
    g_autoptr(GDBusMessage) call = data;
    g_autoptr(GError) error = NULL;
    GVariant *given = dispatch(call, &error);
    g_autoptr(GVariant) body = given ? g_variant_take_ref(given) : NULL;
    g_autoptr(GDBusMessage) reply =
        error ? new_error_reply(call, error) : g_dbus_message_new_method_reply(call);

    if (body)
        g_dbus_message_set_body(reply, body);
    g_dbus_connection_send_message(relay.client, reply, G_DBUS_SEND_MESSAGE_FLAGS_NONE, NULL, NULL);
    return NULL;
}

static GDBusMessage *on_message(GDBusConnection *connection, GDBusMessage *message,
                                gboolean incoming, gpointer unused)
{
    if (!incoming || g_dbus_message_get_message_type(message) != G_DBUS_MESSAGE_TYPE_METHOD_CALL)
        return message;
    g_atomic_int_set(&relay.silent_seconds, 0);
    g_thread_unref(g_thread_new("call", answer_call, message));
    return NULL;
}

static gboolean count_silence(gpointer unused)
{
    g_atomic_int_inc(&relay.silent_seconds);
    return G_SOURCE_CONTINUE;
}

/* A client is stopped along with its step, and says nothing meanwhile. */
static gboolean is_abandoned(void)
{
    g_autoptr(PbSnapshot) job = NULL;

    if (!g_atomic_int_get(&relay.opened) ||
        g_atomic_int_get(&relay.silent_seconds) <= PB_RELAY_SILENCE_SECONDS)
        return FALSE;
    job = pb_broker_read_job(relay.broker, relay.job, NULL);
    g_atomic_int_set(&relay.silent_seconds, 0);
    return !job || !job->suspension;
}

static int serve(void)
{
    g_autoptr(GInputStream) input = g_unix_input_stream_new(STDIN_FILENO, FALSE);
    g_autoptr(GOutputStream) output = g_unix_output_stream_new(STDOUT_FILENO, FALSE);
    g_autoptr(GIOStream) stream = g_simple_io_stream_new(input, output);
    g_autoptr(GError) error = NULL;

    if (pb_write_all(STDOUT_FILENO, PB_RELAY_GREETING, strlen(PB_RELAY_GREETING)) != 0)
        return PB_STATUS_REFUSED;
    /* GDBus reads and writes in one thread, which a full pipe must not stop. */
    g_unix_set_fd_nonblocking(STDOUT_FILENO, TRUE, NULL);
    relay.broker = pb_connection_new(NULL);
    relay.client = g_dbus_connection_new_sync(
        stream, NULL, G_DBUS_CONNECTION_FLAGS_DELAY_MESSAGE_PROCESSING, NULL, NULL, &error);
    if (!relay.client)
        return pb_report_error(error);
    g_dbus_connection_add_filter(relay.client, on_message, NULL, NULL);
    g_dbus_connection_start_message_processing(relay.client);
    g_timeout_add_seconds(1, count_silence, NULL);
    while (!g_dbus_connection_is_closed(relay.client) && !is_abandoned())
        g_main_context_iteration(NULL, TRUE);
    return 0;
}

int pb_command_relay(int argc, char **argv)
{
    if (argc == 1 && !isatty(STDIN_FILENO))
        return serve();
    pb_say(_("\"relay\" is what --host starts on the other host; it is not for people"));
    return PB_STATUS_REFUSED;
}
