#include "agent-client/mcp/protocol.h"

#include "base/json.h"
#include "base/lookup.h"
#include "base/scan.h"
#include "base/text.h"
#include "build-config.h"

#include <string.h>

#define META "io.modelcontextprotocol/"
/* From this revision on, an error has no id where JSON-RPC's has null. */
#define FIRST_WITHOUT_NULL_ID "2025-11-25"

enum {
    PARSE_ERROR = -32700,
    INVALID_REQUEST = -32600,
    METHOD_NOT_FOUND = -32601,
    INVALID_PARAMS = -32602,
    UNSUPPORTED_REVISION = -32022,
    MAX_CLIENT_CHARACTERS = 100,
    MAX_BATCH = 64,
    CACHE_MILLISECONDS = 3600 * 1000,
};

/* Newest first. */
static const char *const stateless_revisions[] = {"2026-07-28", NULL};
static const char *const handshake_revisions[] = {"2025-11-25", "2025-06-18", "2025-03-26",
                                                  "2024-11-05", NULL};

void pb_mcp_session_clear(PbMcpSession *session)
{
    g_clear_pointer(&session->client, g_free);
}

void pb_mcp_message_free(PbMcpMessage *message)
{
    pb_mcp_arguments_clear(&message->arguments);
    g_free(message->reply);
    g_free(message->id);
    g_free(message->progress_token);
    g_free(message);
}

static GString *begin_reply(const PbMcpMessage *request, const char *member)
{
    GString *out = g_string_new("{");

    pb_json_add_string(out, "jsonrpc", "2.0");
    if (request->id)
        pb_json_add_raw(out, "id", request->id);
    pb_json_begin_object(out, member);
    return out;
}

static char *end_reply(GString *out)
{
    g_string_append(out, "}}");
    return g_string_free(out, FALSE);
}

static void add_server_info(GString *out, const char *name)
{
    pb_json_begin_object(out, name);
    pb_json_add_string(out, "name", "planbroker");
    pb_json_add_string(out, "version", PB_VERSION);
    pb_json_end_object(out);
}

static GString *begin_result(const PbMcpMessage *request)
{
    GString *out = begin_reply(request, "result");

    if (request->stateless) {
        pb_json_add_string(out, "resultType", "complete");
        pb_json_begin_object(out, "_meta");
        add_server_info(out, META "serverInfo");
        pb_json_end_object(out);
    }
    return out;
}

static GString *begin_error(const PbMcpMessage *request, int code, const char *message)
{
    GString *out = begin_reply(request, "error");

    pb_json_add_int(out, "code", code);
    pb_json_add_string(out, "message", message);
    return out;
}

static void fail(PbMcpMessage *request, int code, const char *message)
{
    request->reply = end_reply(begin_error(request, code, message));
}

/* For a message whose id may not have been readable. */
static void fail_unread(const PbMcpSession *session, PbMcpMessage *request, int code,
                        const char *message)
{
    if (!request->id && session->revision && strcmp(session->revision, FIRST_WITHOUT_NULL_ID) < 0)
        request->id = g_strdup("null");
    fail(request, code, message);
}

static void add_text_block(GString *out, const char *text)
{
    pb_json_begin_object(out, NULL);
    pb_json_add_string(out, "type", "text");
    pb_json_add_string(out, "text", text);
    pb_json_end_object(out);
}

char *pb_mcp_write_result(const PbMcpMessage *call, const char *summary, JsonObject *structured,
                          gboolean is_error)
{
    g_autofree char *json = structured ? pb_json_object_to_text(structured) : NULL;
    GString *out = begin_result(call);

    pb_json_begin_array(out, "content");
    add_text_block(out, summary);
    if (json)
        add_text_block(out, json);
    pb_json_end_array(out);
    if (json)
        pb_json_add_raw(out, "structuredContent", json);
    pb_json_add_boolean(out, "isError", is_error);
    return end_reply(out);
}

char *pb_mcp_write_progress(const PbMcpMessage *call, guint progress, const char *status)
{
    GString *out = g_string_new("{");

    pb_json_add_string(out, "jsonrpc", "2.0");
    pb_json_add_string(out, "method", "notifications/progress");
    pb_json_begin_object(out, "params");
    pb_json_add_raw(out, "progressToken", call->progress_token);
    pb_json_add_int(out, "progress", progress);
    pb_json_add_string(out, "message", status);
    return end_reply(out);
}

static void add_offer(GString *out)
{
    pb_json_add_raw(out, "capabilities", "{\"tools\":{}}");
    pb_json_add_string(out, "instructions", pb_mcp_get_instructions());
}

static void add_cache_hint(GString *out, const PbMcpMessage *request)
{
    if (request->stateless) {
        pb_json_add_int(out, "ttlMs", CACHE_MILLISECONDS);
        pb_json_add_string(out, "cacheScope", "public");
    }
}

static char *read_client(JsonObject *info)
{
    const char *name = pb_lookup_string(info, "name");

    return *name ? g_utf8_substring(name, 0, MIN(g_utf8_strlen(name, -1), MAX_CLIENT_CHARACTERS))
                 : NULL;
}

static void initialize(PbMcpSession *session, PbMcpMessage *request, JsonObject *params)
{
    GString *out = begin_result(request);

    g_free(session->client);
    session->client = read_client(pb_lookup_object(params, "clientInfo"));
    session->revision = *handshake_revisions;
    for (gsize i = 0; handshake_revisions[i]; i++) {
        if (pb_lookup_is(params, "protocolVersion", handshake_revisions[i]))
            session->revision = handshake_revisions[i];
    }
    pb_json_add_string(out, "protocolVersion", session->revision);
    add_server_info(out, "serverInfo");
    add_offer(out);
    request->reply = end_reply(out);
}

static void add_revisions(GString *out, const char *name)
{
    pb_json_begin_array(out, name);
    for (gsize i = 0; stateless_revisions[i]; i++)
        pb_json_add_string(out, NULL, stateless_revisions[i]);
    for (gsize i = 0; handshake_revisions[i]; i++)
        pb_json_add_string(out, NULL, handshake_revisions[i]);
    pb_json_end_array(out);
}

static void discover(PbMcpSession *session, PbMcpMessage *request, JsonObject *params)
{
    GString *out = begin_result(request);

    add_revisions(out, "supportedVersions");
    add_offer(out);
    add_cache_hint(out, request);
    request->reply = end_reply(out);
}

static void ping(PbMcpSession *session, PbMcpMessage *request, JsonObject *params)
{
    request->reply = end_reply(begin_result(request));
}

static void list_tools(PbMcpSession *session, PbMcpMessage *request, JsonObject *params)
{
    GString *out = begin_result(request);

    pb_mcp_add_tools(out, "tools");
    add_cache_hint(out, request);
    request->reply = end_reply(out);
}

/* The JSON text of a member that is a string or a whole number, as ids and tokens are. */
static char *read_token(JsonObject *object, const char *name)
{
    JsonNode *node = object ? json_object_get_member(object, name) : NULL;
    const GType type = node ? json_node_get_value_type(node) : G_TYPE_INVALID;

    return type == G_TYPE_STRING || type == G_TYPE_INT64 ? pb_json_to_text(node, FALSE) : NULL;
}

static void call_tool(PbMcpSession *session, PbMcpMessage *request, JsonObject *params)
{
    const char *name = pb_lookup_string(params, "name");
    JsonObject *meta = pb_lookup_object(params, "_meta");
    g_autoptr(GError) error = NULL;

    if (!pb_mcp_find_tool(name, &request->arguments.tool)) {
        g_autofree char *shown = pb_text_excerpt(name);
        g_autofree char *message = g_strdup_printf("Unknown tool %s; tools/list names them", shown);

        fail(request, INVALID_PARAMS, message);
    } else if (!pb_mcp_arguments_read(&request->arguments,
                                      json_object_get_member(params, "arguments"), &error)) {
        /* As a result, not an error of the protocol, so that the model reads it. */
        request->reply = pb_mcp_write_result(request, error->message, NULL, TRUE);
    } else {
        request->kind = PB_MCP_CALL;
        request->progress_token = read_token(meta, "progressToken");
        if (!request->arguments.input.json)
            request->arguments.input.label =
                request->stateless ? read_client(pb_lookup_object(meta, META "clientInfo"))
                                   : g_strdup(session->client);
    }
}

static void refuse_revision(PbMcpMessage *request, const char *wanted)
{
    GString *out = begin_error(request, UNSUPPORTED_REVISION, "Unsupported protocol version");

    pb_json_begin_object(out, "data");
    add_revisions(out, "supported");
    pb_json_add_string(out, "requested", wanted);
    pb_json_end_object(out);
    request->reply = end_reply(out);
}

static gboolean has_member(JsonObject *object, const char *name)
{
    return object && json_object_has_member(object, name);
}

/* A request that names no revision is of the kind that the client began with. */
static gboolean is_stateless(const PbMcpSession *session, JsonObject *object, JsonObject *meta)
{
    if (pb_lookup_is(object, "method", "server/discover"))
        return TRUE;
    if (g_strv_contains(handshake_revisions, pb_lookup_string(meta, META "protocolVersion")))
        return FALSE;
    if (has_member(meta, META "protocolVersion") || has_member(meta, META "clientCapabilities"))
        return TRUE;
    return session->stateless && !session->revision &&
           !pb_lookup_is(object, "method", "initialize");
}

static gboolean check_meta(PbMcpMessage *request, JsonObject *meta)
{
    const char *wanted = pb_lookup_string(meta, META "protocolVersion");

    if (!*wanted)
        fail(request, INVALID_PARAMS, "_meta needs the string " META "protocolVersion");
    else if (!g_strv_contains(stateless_revisions, wanted) &&
             !g_strv_contains(handshake_revisions, wanted))
        refuse_revision(request, wanted);
    else if (!pb_lookup_object(meta, META "clientCapabilities"))
        fail(request, INVALID_PARAMS, "_meta needs the object " META "clientCapabilities");
    else if (has_member(meta, META "clientInfo") && !pb_lookup_object(meta, META "clientInfo"))
        fail(request, INVALID_PARAMS, "In _meta, " META "clientInfo must be an object");
    return !request->reply;
}

static void answer(PbMcpSession *session, PbMcpMessage *request, JsonObject *object)
{
    static const struct {
        const char *name;
        void (*handle)(PbMcpSession *session, PbMcpMessage *request, JsonObject *params);
        gboolean needs_handshake;
    } methods[] = {
        {"initialize", initialize, TRUE}, {"ping", ping, TRUE},      {"server/discover", discover},
        {"tools/list", list_tools},       {"tools/call", call_tool},
    };
    JsonObject *params = pb_lookup_object(object, "params");
    JsonObject *meta = pb_lookup_object(params, "_meta");

    if (!request->id || !pb_lookup_is(object, "jsonrpc", "2.0") ||
        !*pb_lookup_string(object, "method")) {
        fail_unread(
            session, request, INVALID_REQUEST,
            "A request is an object with \"jsonrpc\": \"2.0\", a \"method\", and an \"id\" that "
            "is a string or a whole number");
        return;
    }
    request->stateless = is_stateless(session, object, meta);
    if (request->stateless && !check_meta(request, meta))
        return;
    session->stateless |= request->stateless;
    for (gsize i = 0; i < G_N_ELEMENTS(methods); i++) {
        if (pb_lookup_is(object, "method", methods[i].name) &&
            !(request->stateless && methods[i].needs_handshake)) {
            methods[i].handle(session, request, params);
            return;
        }
    }
    fail(request, METHOD_NOT_FOUND, "Method not found; this server has only tools");
}

static PbMcpMessage *add_message(GPtrArray *messages, char *id)
{
    PbMcpMessage *message = g_new0(PbMcpMessage, 1);

    message->id = id;
    g_ptr_array_add(messages, message);
    return message;
}

static void read_message(PbMcpSession *session, JsonNode *node, GPtrArray *messages)
{
    JsonObject *object = JSON_NODE_HOLDS_OBJECT(node) ? json_node_get_object(node) : NULL;

    if (object &&
        (json_object_has_member(object, "result") || json_object_has_member(object, "error")))
        return;
    if (!*pb_lookup_string(object, "method") || json_object_has_member(object, "id")) {
        answer(session, add_message(messages, read_token(object, "id")), object);
    } else if (pb_lookup_is(object, "method", "notifications/cancelled")) {
        char *id = read_token(pb_lookup_object(object, "params"), "requestId");

        if (id)
            add_message(messages, id)->kind = PB_MCP_CANCEL;
    }
}

static const char *skip_string(const char *at, const char *end)
{
    for (at++; at < end && *at != '"'; at++)
        at += *at == '\\' && at + 1 < end;
    return at < end ? at + 1 : end;
}

/* A client whose call holds, say, \u0000 can only match the error to the call by its id. */
static char *salvage_id(const char *at, const char *end)
{
    static const char name[] = "\"id\"";
    int depth = 0;

    while (at < end) {
        const char *next = *at == '"' ? skip_string(at, end) : at + 1;

        depth += (*at == '{' || *at == '[') - (*at == '}' || *at == ']');
        if (depth == 1 && (gsize)(next - at) == strlen(name) &&
            memcmp(at, name, strlen(name)) == 0) {
            const char *stop = next;
            g_autoptr(JsonNode) node = NULL;
            g_autoptr(GString) member = g_string_new("{");

            while (stop < end && *stop != ',' && *stop != '}')
                stop = *stop == '"' ? skip_string(stop, end) : stop + 1;
            g_string_append_c(g_string_append_len(member, at, stop - at), '}');
            node = pb_scan_json(member->str, member->len, NULL);
            return node ? read_token(json_node_get_object(node), "id") : NULL;
        }
        at = next;
    }
    return NULL;
}

GPtrArray *pb_mcp_read(PbMcpSession *session, const char *line, gsize length, gboolean *is_batch)
{
    GPtrArray *messages = g_ptr_array_new_with_free_func((GDestroyNotify)pb_mcp_message_free);
    g_autoptr(GError) error = NULL;
    g_autoptr(JsonNode) node = NULL;
    JsonArray *batch;

    *is_batch = FALSE;
    while (length > 0 && length <= PB_MCP_MAX_LINE_BYTES && g_ascii_isspace(line[length - 1]))
        length--;
    if (length == 0)
        return messages;
    node = length <= PB_MCP_MAX_LINE_BYTES ? pb_scan_json(line, length, &error) : NULL;
    if (!node) {
        fail_unread(session, add_message(messages, salvage_id(line, line + length)), PARSE_ERROR,
                    error ? error->message : "The message is too long; a request may have 1 MiB");
        return messages;
    }
    batch = JSON_NODE_HOLDS_ARRAY(node) ? json_node_get_array(node) : NULL;
    *is_batch =
        batch && json_array_get_length(batch) > 0 && json_array_get_length(batch) <= MAX_BATCH;
    if (!*is_batch)
        read_message(session, node, messages);
    for (guint i = 0; *is_batch && i < json_array_get_length(batch); i++)
        read_message(session, json_array_get_element(batch, i), messages);
    return messages;
}
