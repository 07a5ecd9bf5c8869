#include "authorize/prompt.h"

#include "base/names.h"

typedef struct {
    GVariant *arguments;
    GVariant *reply; /* or the error */
    GError *error;
} Prompt;

static void prompt_free(gpointer data)
{
    Prompt *prompt = data;

    g_variant_unref(prompt->arguments);
    g_clear_pointer(&prompt->reply, g_variant_unref);
    g_free(prompt);
}

static PolkitAuthorizationResult *read_reply(GVariant *reply)
{
    g_autoptr(PolkitDetails) details = polkit_details_new();
    g_autoptr(GVariantIter) pairs = NULL;
    gboolean authorized;
    gboolean challenge;
    const char *key;
    const char *value;

    g_variant_get(reply, "((bba{ss}))", &authorized, &challenge, &pairs);
    while (g_variant_iter_next(pairs, "{&s&s}", &key, &value))
        polkit_details_insert(details, key, value);
    return polkit_authorization_result_new(authorized, challenge, details);
}

static void on_closed(GObject *connection, GAsyncResult *result, gpointer data)
{
    g_autoptr(GTask) task = data;
    Prompt *prompt = g_task_get_task_data(task);

    if (prompt->reply)
        g_task_return_pointer(task, read_reply(prompt->reply), g_object_unref);
    else
        g_task_return_error(task, g_steal_pointer(&prompt->error));
}

static void on_reply(GObject *connection, GAsyncResult *result, gpointer task)
{
    Prompt *prompt = g_task_get_task_data(task);

    prompt->reply =
        g_dbus_connection_call_finish(G_DBUS_CONNECTION(connection), result, &prompt->error);
    g_dbus_connection_close(G_DBUS_CONNECTION(connection), NULL, on_closed, task);
}

static void on_connected(GObject *source, GAsyncResult *result, gpointer task)
{
    Prompt *prompt = g_task_get_task_data(task);
    g_autoptr(GDBusConnection) connection =
        g_dbus_connection_new_for_address_finish(result, &prompt->error);

    if (connection)
        g_dbus_connection_call(connection, PB_POLKIT_NAME, PB_POLKIT_PATH, PB_POLKIT_INTERFACE,
                               "CheckAuthorization", prompt->arguments,
                               G_VARIANT_TYPE("((bba{ss}))"), G_DBUS_CALL_FLAGS_NONE, G_MAXINT,
                               g_task_get_cancellable(task), on_reply, task);
    else
        on_closed(NULL, NULL, task);
}

static GVariant *pack_details(PolkitDetails *details)
{
    GVariantBuilder pairs = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE("a{ss}"));
    g_auto(GStrv) keys = details ? polkit_details_get_keys(details) : NULL;

    for (gsize i = 0; keys && keys[i]; i++)
        g_variant_builder_add(&pairs, "{ss}", keys[i], polkit_details_lookup(details, keys[i]));
    return g_variant_builder_end(&pairs);
}

void pb_prompt_open_async(const char *bus_name, const char *action, PolkitDetails *details,
                          GCancellable *cancellable, GAsyncReadyCallback callback, gpointer data)
{
    GTask *task = g_task_new(NULL, cancellable, callback, data);
    Prompt *prompt = g_new0(Prompt, 1);
    g_autofree char *address =
        g_dbus_address_get_for_bus_sync(G_BUS_TYPE_SYSTEM, NULL, &prompt->error);

    prompt->arguments = g_variant_ref_sink(g_variant_new_parsed(
        "(('system-bus-name', {'name': <%s>}), %s, %@a{ss}, %u, '')", bus_name, action,
        pack_details(details), POLKIT_CHECK_AUTHORIZATION_FLAGS_ALLOW_USER_INTERACTION));
    g_task_set_task_data(task, prompt, prompt_free);
    if (address)
        g_dbus_connection_new_for_address(address,
                                          G_DBUS_CONNECTION_FLAGS_AUTHENTICATION_CLIENT |
                                              G_DBUS_CONNECTION_FLAGS_MESSAGE_BUS_CONNECTION,
                                          NULL, NULL, on_connected, task);
    else
        on_closed(NULL, NULL, task);
}

PolkitAuthorizationResult *pb_prompt_open_finish(GAsyncResult *result, GError **error)
{
    return g_task_propagate_pointer(G_TASK(result), error);
}
