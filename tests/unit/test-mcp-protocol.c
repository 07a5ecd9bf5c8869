/* What the MCP server answers to messages that no SDK would send, and how it reads arguments. */
#include "agent-client/mcp/protocol.h"
#include "base/lookup.h"

#include <string.h>

#define REQUEST(method, params)                                                                    \
    "{'jsonrpc':'2.0','id':7,'method':'" method "','params':{" params "}}"
#define CALL(tool, arguments) REQUEST("tools/call", "'name':'" tool "','arguments':{" arguments "}")
#define REVISION(date) "'_meta':{'io.modelcontextprotocol/protocolVersion':'" date "'}"

/* In these tests ' stands for ". */
static GPtrArray *read_line(const char *text, gboolean batch)
{
    g_autofree char *line = g_strdelimit(g_strdup(text), "'", '"');
    g_auto(PbMcpSession) session = {0};
    gboolean is_batch;
    GPtrArray *messages = pb_mcp_read(&session, line, strlen(line), &is_batch);

    g_assert_cmpint(is_batch, ==, batch);
    return messages;
}

static void test_replies(void)
{
    static const char *const cases[][2] = {
        {REQUEST("initialize", "'protocolVersion':'2024-11-05'"), "'protocolVersion':'2024-11-05'"},
        {REQUEST("initialize", "'protocolVersion':'2025-03-26'"), "'protocolVersion':'2025-03-26'"},
        {REQUEST("initialize", "'protocolVersion':'1999'"), "'protocolVersion':'2025-11-25'"},
        {REQUEST("ping", "") "\r", "'id':7,'result':{}}"},
        {REQUEST("server/discover", REVISION("2026-07-28")), "'supportedVersions':['2026-07-28'"},
        {REQUEST("tools/list", REVISION("2026-07-28")), "'resultType':'complete'"},
        {REQUEST("tools/list", REVISION("2099-01-01")), "'code':-32022"},
        {REQUEST("resources/list", ""), "'code':-32601"},
        {"{'jsonrpc':'2.0','id':null,'method':'ping'}", "'id':null,'error':{'code':-32600"},
        {"{'id':'a','method':'ping'}", "'id':'a','error':{'code':-32600"},
        {"[]", "'code':-32600"},
        {"{", "'id':null,'error':{'code':-32700"},
        {"{'params':{'id':1,'x':'\\u0000'},'id':'mine'}", "'id':'mine','error':{'code':-32700"},
        {CALL("wait", ""), "'isError':true"},
        {CALL("wait", "'job':'j','stream':'stdin'"), "/stream"},
        {CALL("jobs", "'job':'j'"), "unknown member"},
        {CALL("execute", "'argv':[1]"), "/argv/0"},
        {CALL("execute", "'plan':'{'"), "/plan: line 1"},
        {CALL("execute", "'command':'x','allow_opaque':'yes'"), "true or false"},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(GPtrArray) messages = read_line(cases[i][0], FALSE);
        g_autofree char *part = g_strdelimit(g_strdup(cases[i][1]), "'", '"');
        const PbMcpMessage *message;

        g_assert_cmpuint(messages->len, ==, 1);
        message = messages->pdata[0];
        if (!strstr(message->reply, part))
            g_test_fail_printf("%s gave %s", cases[i][0], message->reply);
    }
}

static void test_silence(void)
{
    static const char *const lines[] = {
        " \r", "{'jsonrpc':'2.0','method':'notifications/initialized'}",
        "{'jsonrpc':'2.0','method':'tools/call'}", "{'jsonrpc':'2.0','id':1,'result':{}}"};

    for (gsize i = 0; i < G_N_ELEMENTS(lines); i++) {
        g_autoptr(GPtrArray) messages = read_line(lines[i], FALSE);

        g_assert_cmpuint(messages->len, ==, 0);
    }
}

static void test_arguments(void)
{
    g_autoptr(GPtrArray) messages = read_line(
        "[" CALL("check",
                 "'command':null,'argv':'[\\'id\\']','host':'','timeout':'9','memory':'64M',"
                 "'cpu_percent':50,'tasks':8,'sandbox':'','network':'true'") "]",
        TRUE);
    const PbMcpArguments *arguments = &((PbMcpMessage *)messages->pdata[0])->arguments;

    g_assert_cmpstr(arguments->input.argv[0], ==, "id");
    g_assert_null(arguments->host);
    g_assert_cmpint(arguments->input.timeout, ==, 9);
    g_assert_cmpstr(arguments->input.memory, ==, "64M");
    g_assert_cmpint(arguments->input.cpu_percent, ==, 50);
    g_assert_cmpint(arguments->input.tasks, ==, 8);
    g_assert_true(arguments->input.network);
    /* It is refused later. Taken as absent, it would run the command unconfined. */
    g_assert_cmpstr(arguments->input.sandbox, ==, "");
}

static void test_schemas(void)
{
    g_autoptr(GPtrArray) messages = read_line(REQUEST("tools/list", ""), FALSE);
    const char *text = ((PbMcpMessage *)messages->pdata[0])->reply;
    g_autoptr(JsonObject) reply = pb_json_parse_object(text, NULL);
    g_autoptr(GPtrArray) tools = pb_lookup_objects(pb_lookup_object(reply, "result"), "tools");

    g_assert_cmpuint(tools->len, ==, 5);
    g_assert_null(strstr(text, "oneOf"));
    g_assert_null(strstr(text, "$ref"));
    for (guint i = 0; i < tools->len; i++) {
        g_autofree char *tool = pb_json_object_to_text(tools->pdata[i]);

        g_assert_cmpuint(strlen(tool), <, 4000);
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/mcp-protocol/each-request-gets-its-reply", test_replies);
    g_test_add_func("/mcp-protocol/notifications-and-responses-get-none", test_silence);
    g_test_add_func("/mcp-protocol/arguments-may-come-as-strings-or-null", test_arguments);
    g_test_add_func("/mcp-protocol/schemas-suit-strict-clients", test_schemas);
    return g_test_run();
}
