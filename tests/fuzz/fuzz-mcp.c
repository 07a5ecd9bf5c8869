/* Whatever a line holds, each reply is one line of strict JSON-RPC, and a call that gets through
 * has the arguments that its tool needs. Taken as a program's output, it renders to plain text. */
#include "agent-client/mcp/protocol.h"
#include "agent-client/mcp/screen.h"
#include "base/lookup.h"
#include "base/scan.h"

#include <stdint.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void assert_message(const char *text, gboolean is_reply)
{
    g_autoptr(JsonNode) node = pb_scan_json(text, strlen(text), NULL);
    JsonObject *object = node ? json_node_get_object(node) : NULL;

    g_assert_nonnull(object);
    g_assert_null(strchr(text, '\n'));
    g_assert_true(pb_lookup_is(object, "jsonrpc", "2.0"));
    if (!pb_lookup_object(object, "error"))
        g_assert_cmpint(json_object_has_member(object, "id"), ==, is_reply);
    g_assert_cmpint(!!pb_lookup_object(object, "result") + !!pb_lookup_object(object, "error"), ==,
                    is_reply);
}

static void assert_call(const PbMcpMessage *call, const char *any_text)
{
    const PbMcpArguments *arguments = &call->arguments;
    const PbInput *input = &arguments->input;
    g_autofree char *result = pb_mcp_write_result(call, any_text, NULL, FALSE);
    g_autofree char *progress =
        call->progress_token ? pb_mcp_write_progress(call, 1, any_text) : NULL;

    g_assert_nonnull(call->id);
    g_assert_cmpint(!!input->script + !!input->argv + !!input->json, ==,
                    arguments->tool == PB_MCP_EXECUTE || arguments->tool == PB_MCP_CHECK);
    g_assert_cmpint(!!arguments->job, ==,
                    arguments->tool == PB_MCP_WAIT || arguments->tool == PB_MCP_CANCEL_JOB);
    g_assert_cmpint(arguments->wait_seconds, <=, PB_MCP_MAX_WAIT_SECONDS);
    assert_message(result, TRUE);
    if (progress)
        assert_message(progress, FALSE);
}

static void assert_renders(const char *output)
{
    const gsize room = 200;
    g_autofree char *valid = g_utf8_make_valid(output, -1);
    g_autofree char *shown = pb_screen_render(valid, room);

    g_assert_true(!shown || (strlen(shown) <= room && g_utf8_validate(shown, -1, NULL) &&
                             !pb_screen_is_needed(shown)));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    g_autofree char *text = g_strndup(size ? (const char *)data : "", size);
    g_auto(PbMcpSession) session = {0};
    gboolean is_batch;
    g_autoptr(GPtrArray) messages = pb_mcp_read(&session, (const char *)data, size, &is_batch);

    assert_renders(text);
    g_assert_true(is_batch || messages->len <= 1);
    for (guint i = 0; i < messages->len; i++) {
        const PbMcpMessage *message = messages->pdata[i];

        g_assert_cmpint(message->reply != NULL, ==, message->kind == PB_MCP_REPLY);
        if (message->reply)
            assert_message(message->reply, TRUE);
        if (message->kind == PB_MCP_CALL)
            assert_call(message, text);
    }
    return 0;
}
