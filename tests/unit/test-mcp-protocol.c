/* What the MCP server answers to messages that no SDK would send, and how it reads arguments. */
#include "agent-client/mcp/protocol.h"
#include "agent-client/mcp/screen.h"
#include "base/lookup.h"

#include <string.h>

#define REQUEST(method, params)                                                                    \
    "{'jsonrpc':'2.0','id':7,'method':'" method "','params':{" params "}}"
#define CALL(tool, arguments) REQUEST("tools/call", "'name':'" tool "','arguments':{" arguments "}")
#define META(name, value) "'io.modelcontextprotocol/" name "':" value
#define VERSION(date) META("protocolVersion", "'" date "'")
#define CAPABILITIES META("clientCapabilities", "{}")
#define REVISION(date) "'_meta':{" VERSION(date) "," CAPABILITIES "}"
#define STATELESS(meta) REQUEST("tools/list", "'_meta':{" meta "}")

/* In these tests ' stands for ". */
static GPtrArray *read_in(PbMcpSession *session, const char *text, gboolean batch)
{
    g_autofree char *line = g_strdelimit(g_strdup(text), "'", '"');
    gboolean is_batch;
    GPtrArray *messages = pb_mcp_read(session, line, strlen(line), &is_batch);

    g_assert_cmpint(is_batch, ==, batch);
    return messages;
}

static GPtrArray *read_line(const char *text, gboolean batch)
{
    g_auto(PbMcpSession) session = {0};

    return read_in(&session, text, batch);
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
        {"{'jsonrpc':'2.0','id':null,'method':'ping'}", "'2.0','error':{'code':-32600"},
        {"{'id':'a','method':'ping'}", "'id':'a','error':{'code':-32600"},
        {"[]", "'code':-32600"},
        {"{", "'2.0','error':{'code':-32700"},
        {STATELESS(VERSION("2026-07-28")), "-32602,'message':'_meta needs the object"},
        {STATELESS(VERSION("2026-07-28") "," META("clientCapabilities", "null")), "-32602"},
        {STATELESS(VERSION("2026-07-28") "," CAPABILITIES "," META("clientInfo", "1")), "-32602"},
        {STATELESS(CAPABILITIES), "-32602,'message':'_meta needs the string"},
        {STATELESS(META("protocolVersion", "2026") "," CAPABILITIES), "-32602"},
        {STATELESS(VERSION("2099-01-01")), "-32022"},
        {REQUEST("server/discover", ""), "-32602"},
        {REQUEST("ping", REVISION("2026-07-28")), "-32601"},
        {REQUEST("initialize", REVISION("2026-07-28")), "-32601"},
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
    g_assert_null(arguments->input.sandbox);
}

static void test_empty_arguments(void)
{
    static const char *const calls[] = {
        CALL("execute", "'command':'id','argv':[],'plan':{},'sandbox':'','tasks':''"),
        CALL("execute", "'command':'id','argv':'[]','plan':'{}','network':'null'"),
        CALL("execute", "'command':'','argv':['id'],'plan':'','cwd':[]"),
        CALL("wait", "'job':'j','stream':'','offset':'','wait_seconds':null"),
        REQUEST("tools/call", "'name':'jobs','arguments':''"),
    };

    for (gsize i = 0; i < G_N_ELEMENTS(calls); i++) {
        g_autoptr(GPtrArray) messages = read_line(calls[i], FALSE);
        const PbMcpMessage *message = messages->pdata[0];

        g_assert_cmpstr(message->reply, ==, NULL);
        g_assert_null(message->arguments.input.sandbox);
        g_assert_cmpint(message->arguments.offset, ==, -1);
    }
}

static PbMcpMessage *read_after(const char *first, const char *second)
{
    g_auto(PbMcpSession) session = {0};
    g_autoptr(GPtrArray) earlier = read_in(&session, first, FALSE);
    g_autoptr(GPtrArray) messages = read_in(&session, second, FALSE);

    g_assert_cmpuint(earlier->len, ==, 1);
    return g_ptr_array_steal_index(messages, 0);
}

static void test_eras(void)
{
    static const char *const cases[][3] = {
        {REQUEST("initialize", "'protocolVersion':'2025-06-18'"), "{", "\"id\":null"},
        {REQUEST("initialize", "'protocolVersion':'2025-11-25'"), "{", "\"2.0\",\"error\""},
        {REQUEST("server/discover", REVISION("2026-07-28")), REQUEST("tools/list", ""), "-32602"},
        {REQUEST("server/discover", REVISION("2026-07-28")), REQUEST("initialize", ""),
         "2025-11-25"},
        {REQUEST("initialize", ""), REQUEST("tools/list", REVISION("2026-07-28")), "resultType"},
    };
    PbMcpMessage *message;

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        message = read_after(cases[i][0], cases[i][1]);
        if (!strstr(message->reply, cases[i][2]))
            g_test_fail_printf("%s gave %s", cases[i][1], message->reply);
        pb_mcp_message_free(message);
    }
    message =
        read_after(STATELESS(VERSION("2026-07-28") "," CAPABILITIES
                                                   "," META("clientInfo", "{'name':'other'}")),
                   REQUEST("tools/call",
                           "'name':'check','arguments':{'command':'id'}," REVISION("2026-07-28")));
    g_assert_cmpint(message->kind, ==, PB_MCP_CALL);
    g_assert_null(message->arguments.input.label);
    pb_mcp_message_free(message);
}

static void test_screen(void)
{
    static const char *const cases[][2] = {
        {"10%\r50%\r100%\n", "100%\n"},
        {"long line\rab", "abng line"},
        {"é€é\rx\r\n", "x€é\n"},
        {"long line\r\033[Kab", "ab"},
        {"abc\033[2Kd", "   d"},
        {"abc\b\033[1K", "   "},
        {"spin |\b/\b-\b\b\b\b\b\b\b\bS", "Spin -"},
        {"a 1\nb 1\n\033[2Aa 2\n\033[Bend", "a 2\nb 1\nend"},
        {"a\nb\nc\n\033[2F\033[Jd", "a\nd"},
        {"\033[9Aa\033[9Bb\033[2Cc\033[1Gd", "db  c"},
        {"a\0337bcd\0338e", "aecd"},
        {"\033[?25l\033[1;31mred\033(B\033[m\ttab\a", "red\ttab"},
        {"\033]8;;file:///x\033\\link\033]0;title\a!\033]cut\nnext", "link!\nnext"},
        {"cut\033[3", "cut"},
        {"a\033é\033", "aé"},
        {"\033[99999999999999999999Cx", NULL},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *shown = pb_screen_render(cases[i][0], 100);

        g_assert_true(pb_screen_is_needed(cases[i][0]));
        g_assert_cmpstr(shown, ==, cases[i][1]);
    }
    g_assert_false(pb_screen_is_needed("a\r\nb\tc\n\r"));
}

static void test_schemas(void)
{
    g_autoptr(GPtrArray) messages = read_line(REQUEST("tools/list", ""), FALSE);
    const char *text = ((PbMcpMessage *)messages->pdata[0])->reply;
    g_autoptr(JsonObject) reply = pb_json_parse_object(text, NULL);
    g_autoptr(GPtrArray) tools = pb_lookup_objects(pb_lookup_object(reply, "result"), "tools");

    g_assert_cmpuint(tools->len, ==, 10);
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
    g_test_add_func("/mcp-protocol/an-empty-argument-is-an-absent-one", test_empty_arguments);
    g_test_add_func("/mcp-protocol/each-revision-keeps-to-its-own-rules", test_eras);
    g_test_add_func("/mcp-protocol/output-is-rendered-as-on-a-terminal", test_screen);
    g_test_add_func("/mcp-protocol/schemas-suit-strict-clients", test_schemas);
    return g_test_run();
}
