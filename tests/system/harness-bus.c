/* Calling the broker as a test account.
 *
 * The bus takes a connection's user and process from whoever called connect(). A process of the
 * account does that and stays alive, while the test speaks through the same socket. */
#include "harness-private.h"

#include <sys/socket.h>

#define PATIENCE_MS (PBT_PATIENCE_SECONDS * 1000)

struct PbtClient {
    char *user;
    PbtProcess *process;
    GDBusConnection *connection;
};

static GDBusConnection *authenticate(int socket_fd, uid_t uid)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GSocket) socket = g_socket_new_from_fd(socket_fd, NULL);
    g_autoptr(GSocketConnection) stream = g_socket_connection_factory_create_connection(socket);
    GDBusConnection *connection;

    /* GDBus names the effective user in its handshake, and the bus compares that. */
    g_assert_no_errno(seteuid(uid));
    connection = g_dbus_connection_new_sync(G_IO_STREAM(stream), NULL,
                                            G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT |
                                                G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION,
                                            NULL, NULL, &error);
    g_assert_no_errno(seteuid(0));
    g_assert_no_error(error);
    return connection;
}

PbtClient *pbt_client_new(const char *user)
{
    const int socket_fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    PbtClient *client = g_new0(PbtClient, 1);

    client->user = g_strdup(user);
    client->process = pbt_start_connector(user, socket_fd);
    client->connection = authenticate(socket_fd, pbt_account(user)->pw_uid);
    return client;
}

GDBusConnection *pbt_client_connection(PbtClient *client)
{
    return client->connection;
}

GPid pbt_client_pid(PbtClient *client)
{
    return client->process->pid;
}

void pbt_client_free(PbtClient *client)
{
    g_dbus_connection_close_sync(client->connection, NULL, NULL);
    g_object_unref(client->connection);
    pbt_process_free(client->process);
    g_free(client->user);
    g_free(client);
}

PbtProcess *pbt_client_start_agent(PbtClient *client)
{
    /* pkttyagent closes the descriptor once it is registered, which ends the cat. */
    g_autofree char *line = g_strdup_printf(
        "exec 3> >(cat; echo listening); exec pkttyagent --process %d --notify-fd 3",
        client->process->pid);
    PbtProcess *agent = pbt_start_on_terminal(client->user, PBT_ARGV("bash", "-c", line));

    pbt_expect(agent, "listening");
    return agent;
}

GVariant *pbt_call(PbtClient *client, const char *job, const char *method, GVariant *parameters,
                   GError **error)
{
    g_autofree char *path = g_strconcat(PBT_BUS_PATH, job ? "/jobs/" : NULL, job, NULL);

    return g_dbus_connection_call_sync(
        client->connection, PBT_BUS_NAME, path, job ? "org.planbroker.Job1" : PBT_BUS_NAME, method,
        parameters, NULL, G_DBUS_CALL_FLAGS_NONE, PATIENCE_MS, NULL, error);
}

char *pbt_call_fails(PbtClient *client, const char *job, const char *method, GVariant *parameters,
                     const char *name)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) reply = pbt_call(client, job, method, parameters, &error);
    g_autofree char *wanted = g_strconcat("org.planbroker.Error.", name, NULL);
    g_autofree char *seen = error ? g_dbus_error_get_remote_error(error) : NULL;

    if (!error || g_strcmp0(seen, wanted) != 0)
        g_error("%s should fail with %s, but gave %.2000s", method, name,
                error ? error->message : g_variant_print(reply, FALSE));
    g_dbus_error_strip_remote_error(error);
    return g_strdup(error->message);
}

/* For the methods that answer with one string or object path. */
static char *call_for_text(PbtClient *client, const char *job, const char *method,
                           GVariant *parameters)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) reply = pbt_call(client, job, method, parameters, &error);
    g_autoptr(GVariant) text = NULL;

    g_assert_no_error(error);
    text = g_variant_get_child_value(reply, 0);
    return g_variant_dup_string(text, NULL);
}

static JsonObject *call_for_json(PbtClient *client, const char *job, const char *method,
                                 GVariant *parameters)
{
    g_autofree char *text = call_for_text(client, job, method, parameters);

    return pbt_parse(text);
}

char *pbt_submit(PbtClient *client, const char *format, ...)
{
    PBT_FORMATTED(request, pbt_json_valist, format);
    g_autofree char *path = call_for_text(client, NULL, "Submit", g_variant_new("(s)", request));

    return g_path_get_basename(path);
}

char *pbt_run_to_gate(PbtClient *client, const char *format, ...)
{
    PBT_FORMATTED(request, g_strdup_vprintf, format);

    pbt_allow_all();
    char *job = pbt_submit(client, "%s", request);
    pbt_wait_at_gate();
    return job;
}

JsonObject *pbt_result(PbtClient *client, const char *job)
{
    return call_for_json(client, job, "Wait", g_variant_new("(u)", 0));
}

JsonObject *pbt_wait(PbtClient *client, const char *job)
{
    for (const gint64 since = g_get_monotonic_time();; pbt_pause(since, "the job's end")) {
        g_autoptr(JsonObject) result =
            call_for_json(client, job, "Wait", g_variant_new("(u)", 999));

        if (!g_strv_contains(PBT_ARGV("pending", "running"), pbt_string(result, "state")))
            return g_steal_pointer(&result);
    }
}

JsonObject *pbt_wait_for_approval(PbtClient *client, const char *job, const char *via)
{
    for (const gint64 since = g_get_monotonic_time();; pbt_pause(since, via)) {
        g_autoptr(JsonObject) result = pbt_result(client, job);

        pbt_assert_json(result, "{'state':'pending'}");
        if (pbt_find(result, "approval") && g_str_equal(pbt_string(result, "approval.via"), via))
            return g_steal_pointer(&result);
    }
}

void pbt_approve(const char *job)
{
    g_autoptr(PbtClient) root = pbt_client_new("root");
    g_autoptr(JsonObject) preview = call_for_json(root, job, "Describe", NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) reply =
        pbt_call(root, job, "Approve", g_variant_new("(s)", pbt_string(preview, "digest")), &error);

    g_assert_no_error(error);
}

void pbt_cancel(PbtClient *client, const char *job)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) reply = pbt_call(client, job, "Cancel", NULL, &error);

    g_assert_no_error(error);
}

JsonObject *pbt_execute(const char *user, const char *format, ...)
{
    PBT_FORMATTED(request, pbt_json_valist, format);
    g_autoptr(PbtClient) client = pbt_client_new(user);

    return call_for_json(client, NULL, "Execute", g_variant_new("(s)", request));
}

JsonObject *pbt_check(const char *user, const char *format, ...)
{
    PBT_FORMATTED(request, pbt_json_valist, format);
    g_autoptr(PbtClient) client = pbt_client_new(user);

    return call_for_json(client, NULL, "Check", g_variant_new("(s)", request));
}

char *pbt_refused(const char *user, const char *name, const char *format, ...)
{
    PBT_FORMATTED(request, pbt_json_valist, format);
    g_autoptr(PbtClient) client = pbt_client_new(user);

    return pbt_call_fails(client, NULL, "Execute", g_variant_new("(s)", request), name);
}

void pbt_assert_outcome_at(const char *place, const char *user, const char *request,
                           const char *pattern)
{
    g_autoptr(JsonObject) result = pbt_execute(user, "%s", request);
    g_autofree char *where = g_strdup_printf("%s: %.1000s", place, request);

    pbt_assert_json_at(where, result, "%s", pattern);
}
