#include "scripted-model.h"

#include "harness.h"

#include <string.h>

struct ScriptedModel {
    const Call *script;
    GSocketListener *listener;
    guint16 port;
    GCancellable *stopped;
    GThread *thread;
    GMutex lock;
    GPtrArray *requests;
};

/* Tests give commands that need no escapes. */
static char *spell_arguments(const Call *call, const char *member)
{
    return g_strdup_printf("{\"%s\":\"%s\"}", g_str_equal(call->tool, "shell") ? member : "command",
                           call->command);
}

static char *as_string(const char *text)
{
    g_autofree char *escaped = g_strescape(text, NULL);

    return g_strdup_printf("\"%s\"", escaped);
}

/* `members` is as for pbt_json(). `raw`, unless NULL, takes the place of its "@". */
static void add_event(GString *out, const char *type, const char *members, const char *raw)
{
    g_autofree char *json = pbt_json("{'type':'%s'%s%s}", type, *members ? "," : "", members);
    g_autoptr(GString) data = g_string_new(json);

    if (raw)
        g_string_replace(data, "@", raw, 1);
    g_string_append_printf(out, "event: %s\ndata: %s\n\n", type, data->str);
}

static void reply_as_anthropic(GString *out, const Call *call, guint turn)
{
    add_event(out, "message_start",
              "'message':{'id':'m','type':'message','role':'assistant','model':'m','content':[],"
              "'usage':{'input_tokens':1,'output_tokens':1}}",
              NULL);
    if (call) {
        const gboolean is_shell = g_str_equal(call->tool, "shell");
        g_autofree char *arguments = spell_arguments(call, "command");
        g_autofree char *quoted = as_string(arguments);
        g_autofree char *block = g_strdup_printf("'index':0,'content_block':{'type':'tool_use','id'"
                                                 ":'toolu_%u','name':'%s%s','input':{}}",
                                                 turn, is_shell ? "Bash" : "mcp__planbroker__",
                                                 is_shell ? "" : call->tool);

        add_event(out, "content_block_start", block, NULL);
        add_event(out, "content_block_delta",
                  "'index':0,'delta':{'type':'input_json_delta','partial_json':@}", quoted);
    } else {
        add_event(out, "content_block_start", "'index':0,'content_block':{'type':'text','text':''}",
                  NULL);
        add_event(out, "content_block_delta",
                  "'index':0,'delta':{'type':'text_delta','text':'done'}", NULL);
    }
    add_event(out, "content_block_stop", "'index':0", NULL);
    add_event(out, "message_delta", "'delta':{'stop_reason':@},'usage':{'output_tokens':1}",
              call ? "\"tool_use\"" : "\"end_turn\"");
    add_event(out, "message_stop", "", NULL);
}

static void reply_as_openai(GString *out, const Call *call, guint turn)
{
    add_event(out, "response.created", "'response':{'id':'r'}", NULL);
    if (call) {
        const gboolean is_shell = g_str_equal(call->tool, "shell");
        g_autofree char *arguments = spell_arguments(call, "cmd");
        g_autofree char *quoted = as_string(arguments);
        g_autofree char *item = g_strdup_printf(
            "'item':{'type':'function_call','call_id':'c%u',%s'name':'%s','arguments':@}", turn,
            is_shell ? "" : "'namespace':'mcp__planbroker',",
            is_shell ? "exec_command" : call->tool);

        add_event(out, "response.output_item.done", item, quoted);
    } else {
        add_event(out, "response.output_item.done",
                  "'item':{'type':'message','role':'assistant','content':[{'type':'output_text','"
                  "text':'done'}]}",
                  NULL);
    }
    add_event(out, "response.completed", "'response':{'id':'r'}", NULL);
}

static void reply_as_google(GString *out, const Call *call)
{
    g_string_append(
        out,
        "data: "
        "{\"candidates\":[{\"finishReason\":\"STOP\",\"content\":{\"role\":\"model\",\"parts\":[");
    if (call) {
        const gboolean is_shell = g_str_equal(call->tool, "shell");
        g_autofree char *arguments = spell_arguments(call, "command");

        g_string_append_printf(out, "{\"functionCall\":{\"name\":\"%s%s\",\"args\":%s}}",
                               is_shell ? "run_shell_command" : "mcp_planbroker_",
                               is_shell ? "" : call->tool, arguments);
    } else {
        g_string_append(out, "{\"text\":\"done\"}");
    }
    g_string_append(out, "]}}]}\n\n");
}

/* An agent also asks for titles and the like, and offers no shell then. */
static char *reply(ScriptedModel *model, const char *line, const char *body)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&model->lock);
    const gboolean is_turn = g_regex_match_simple(
        "\"name\":\"(Bash|exec_command|run_shell_command)\"", body, G_REGEX_RAW, 0);
    const guint turn = model->requests->len;
    const Call *call = is_turn && model->script->tool ? model->script++ : NULL;
    GString *out = g_string_new(
        "HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\nConnection: close\r\n\r\n");

    if (is_turn)
        g_ptr_array_add(model->requests, g_strdup(body));
    if (g_regex_match_simple("^POST /v1/messages[? ]", line, 0, 0))
        reply_as_anthropic(out, call, turn);
    else if (strstr(line, "/responses "))
        reply_as_openai(out, call, turn);
    else if (strstr(line, ":streamGenerateContent"))
        reply_as_google(out, call);
    else
        g_string_assign(out,
                        "HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\nConnection: close\r\n\r\n");
    return g_string_free(out, FALSE);
}

static void serve(ScriptedModel *model, GIOStream *connection)
{
    g_autoptr(GDataInputStream) input =
        g_data_input_stream_new(g_io_stream_get_input_stream(connection));
    g_autofree char *first = g_data_input_stream_read_line(input, NULL, model->stopped, NULL);
    gsize length = 0;

    for (gboolean more = first != NULL; more;) {
        g_autofree char *header = g_data_input_stream_read_line(input, NULL, model->stopped, NULL);

        more = header && strlen(header) > 1;
        if (more && g_ascii_strncasecmp(header, "content-length:", strlen("content-length:")) == 0)
            length = g_ascii_strtoull(strchr(header, ':') + 1, NULL, 10);
    }

    g_autofree char *body = g_malloc0(length + 1);
    if (!first ||
        !g_input_stream_read_all(G_INPUT_STREAM(input), body, length, NULL, model->stopped, NULL))
        return;

    g_autofree char *answer = reply(model, first, body);
    g_output_stream_write_all(g_io_stream_get_output_stream(connection), answer, strlen(answer),
                              NULL, model->stopped, NULL);
}

static gpointer listen_for_agent(gpointer data)
{
    ScriptedModel *model = data;

    while (!g_cancellable_is_cancelled(model->stopped)) {
        g_autoptr(GSocketConnection) connection =
            g_socket_listener_accept(model->listener, NULL, model->stopped, NULL);

        if (connection)
            serve(model, G_IO_STREAM(connection));
    }
    return NULL;
}

ScriptedModel *scripted_model_start(const Call *script)
{
    ScriptedModel *model = g_new(ScriptedModel, 1);
    g_autoptr(GSocketAddress) wanted = g_inet_socket_address_new_from_string("127.0.0.1", 0);
    g_autoptr(GSocketAddress) bound = NULL;

    *model = (ScriptedModel){script, g_socket_listener_new(), .stopped = g_cancellable_new(),
                             .requests = g_ptr_array_new_with_free_func(g_free)};
    g_assert_true(g_socket_listener_add_address(model->listener, wanted, G_SOCKET_TYPE_STREAM,
                                                G_SOCKET_PROTOCOL_TCP, NULL, &bound, NULL));
    model->port = g_inet_socket_address_get_port(G_INET_SOCKET_ADDRESS(bound));
    model->thread = g_thread_new("model", listen_for_agent, model);
    return model;
}

void scripted_model_free(ScriptedModel *model)
{
    g_cancellable_cancel(model->stopped);
    g_thread_join(model->thread);
    g_object_unref(model->listener);
    g_object_unref(model->stopped);
    g_ptr_array_unref(model->requests);
    g_free(model);
}

char *scripted_model_get_url(const ScriptedModel *model)
{
    return g_strdup_printf("http://127.0.0.1:%u", model->port);
}

const char *scripted_model_get_request(ScriptedModel *model, guint turn)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&model->lock);

    g_assert_cmpuint(turn, <, model->requests->len);
    return model->requests->pdata[turn];
}
