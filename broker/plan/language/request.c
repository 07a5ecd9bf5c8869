#include "plan/language/request.h"

#include "base/error.h"
#include "base/json.h"
#include "base/scan.h"
#include "plan/language/bounds.h"
#include "plan/language/forecast.h"
#include "plan/language/member.h"
#include "plan/language/ops.h"
#include "plan/language/parse.h"
#include "plan/language/validate.h"

#include <string.h>

struct PbRequest {
    PbRequestOptions options;
    PbGrantTerms *grant;
    GStringChunk *strings;
    PbNode *root;
    PbCompiled *compiled;
    GString *tree;
    const char *source; /* while it is read */
    char *hash;
    gsize filled_bytes;
};

static gboolean read_short_text(const PbMembers *members, const char *name, glong least, glong most,
                                const char **text)
{
    if (!pb_members_get_string(members, name, PB_STRING_TEXT, text))
        return FALSE;
    return !*text || (g_utf8_strlen(*text, -1) >= least && g_utf8_strlen(*text, -1) <= most) ||
           pb_refuse(members->error, "", name, "must have %ld to %ld characters", least, most);
}

static gboolean read_options(const PbMembers *members, PbRequestOptions *options)
{
    guint64 timeout = options->timeout;

    if (!read_short_text(members, "reason", 0, PB_MAX_CLAIM_CHARACTERS, &options->reason) ||
        !read_short_text(members, "label", 0, PB_MAX_CLAIM_CHARACTERS, &options->label) ||
        !read_short_text(members, "id", 1, PB_MAX_ID_CHARACTERS, &options->id) ||
        !pb_members_get_number(members, "timeout", 1, PB_MAX_TIMEOUT_SECONDS, &timeout))
        return FALSE;
    options->timeout = (guint)timeout;
    return pb_members_get_boolean(members, "ask", &options->ask);
}

static void write_pipeline(GString *tree, JsonArray *pipeline)
{
    pb_json_begin_object(tree, NULL);
    pb_json_add_string(tree, "op", "pipe");
    pb_json_begin_array(tree, "stages");
    for (guint i = 0; i < json_array_get_length(pipeline); i++) {
        pb_json_begin_object(tree, NULL);
        pb_json_add_string(tree, "op", "run");
        pb_json_add_node(tree, "argv", json_array_get_element(pipeline, i));
        pb_json_end_object(tree);
    }
    pb_json_end_array(tree);
    pb_json_end_object(tree);
}

static gboolean read_plan(PbRequest *request, PbNodeReader *reader, const PbMembers *members)
{
    JsonNode *plan = json_object_get_member(members->object, "plan");
    JsonNode *pipeline = json_object_get_member(members->object, "pipeline");

    if (!plan == !pipeline)
        return pb_refuse(members->error, "", NULL, "give exactly one of \"plan\" and \"pipeline\"");
    request->root = plan ? pb_parse_node(reader, plan, "/plan", members->error)
                         : pb_parse_pipeline(reader, pipeline, "/pipeline", members->error);
    if (request->root && plan)
        pb_json_add_node(request->tree, NULL, plan);
    else if (request->root)
        write_pipeline(request->tree, json_node_get_array(pipeline));
    return request->root != NULL;
}

/* Puts a node around the plan. `spelling` is its members for the tree: name, value, ..., NULL. */
static PbNode *wrap(PbRequest *request, PbOp op, char *pointer, const char *const *spelling)
{
    PbNode *node = pb_node_new(op, pointer);
    g_autoptr(GString) opening = g_string_new("{");

    for (gsize i = 0; spelling[i]; i += 2)
        pb_json_add_string(opening, spelling[i], spelling[i + 1]);
    g_string_append(opening, ",\"do\":");
    g_string_prepend(request->tree, opening->str);
    pb_json_end_object(request->tree);
    g_ptr_array_add(node->children, request->root);
    request->root = node;
    return node;
}

static gboolean read_environment(PbRequest *request, const PbNodeReader *reader, JsonNode *json,
                                 GError **error)
{
    PbMembers members;
    JsonObjectIter iter;
    const char *key;

    if (!pb_members_open(&members, json, "/env", error))
        return FALSE;
    json_object_iter_init_ordered(&iter, members.object);
    while (json_object_iter_next_ordered(&iter, &key, NULL)) {
        const char *value = NULL;

        if (!pb_members_get_string(&members, key, PB_STRING_ARGUMENT, &value))
            return FALSE;

        PbNode *node =
            wrap(request, PB_OP_SETENV, pb_pointer_append("/env", key),
                 (const char *const[]){"op", "setenv", "key", key, "value", value, NULL});
        node->name = key;
        node->text = value;
        if (!pb_parse_check_variable(reader, node, error))
            return FALSE;
    }
    return TRUE;
}

static gboolean read_umask(PbRequest *request, const PbMembers *members)
{
    int mask = PB_MODE_UNSET;

    if (!pb_op_read_umask(members, "umask", &mask))
        return FALSE;
    if (mask != PB_MODE_UNSET)
        wrap(request, PB_OP_UMASK, g_strdup("/umask"),
             (const char *const[]){"op", "umask", "mask",
                                   json_object_get_string_member(members->object, "umask"), NULL})
            ->mode = mask;
    return TRUE;
}

static gboolean read_shorthands(PbRequest *request, const PbNodeReader *reader,
                                const PbMembers *members)
{
    JsonNode *environment = json_object_get_member(members->object, "env");
    gboolean privileged = FALSE;
    const char *cwd = NULL;

    if (!pb_members_get_boolean(members, "privileged", &privileged) ||
        !pb_members_get_string(members, "cwd", PB_STRING_PATH, &cwd) ||
        (environment && !read_environment(request, reader, environment, members->error)) ||
        !read_umask(request, members))
        return FALSE;
    if (cwd)
        wrap(request, PB_OP_CHDIR, g_strdup("/cwd"),
             (const char *const[]){"op", "chdir", "dir", cwd, NULL})
            ->path = cwd;
    if (privileged)
        wrap(request, PB_OP_RUN_AS, g_strdup("/privileged"),
             (const char *const[]){"op", "run-as", "as", "root", NULL})
            ->name = "root";
    return TRUE;
}

static gboolean read_grant(PbRequest *request, const PbMembers *members)
{
    if (!pb_members_expect(members, "grant", "reason label id ask") ||
        !read_options(members, &request->options))
        return FALSE;
    request->root = pb_node_new(PB_OP_SEQ, g_strdup("/grant"));
    request->grant =
        pb_grant_terms_read(json_object_get_member(members->object, "grant"), members->error);
    if (!request->grant)
        return FALSE;
    request->options.timeout = request->grant->seconds;
    return !request->grant->attached || !request->options.id ||
           pb_refuse(members->error, "", "id",
                     "an attached grant ends with its connection, so no retry can join it; remove "
                     "the id");
}

static gboolean read_request(PbRequest *request, PbNodeReader *reader, JsonNode *json,
                             GError **error)
{
    PbMembers members;

    if (!pb_members_open(&members, json, "", error))
        return FALSE;
    if (pb_members_has(&members, "op")) {
        pb_json_add_node(request->tree, NULL, json);
        request->root = pb_parse_node(reader, json, "", error);
        return request->root != NULL;
    }
    if (pb_members_has(&members, "grant"))
        return read_grant(request, &members);
    return pb_members_expect(&members, "",
                             "plan pipeline privileged cwd env umask reason label id source "
                             "timeout ask terminal parent") &&
           pb_members_get_boolean(&members, "terminal", &request->options.terminal) &&
           pb_op_read_job(&members, "parent", &request->options.parent) &&
           read_short_text(&members, "source", 1, PB_MAX_ID_CHARACTERS, &request->source) &&
           read_options(&members, &request->options) && read_plan(request, reader, &members) &&
           read_shorthands(request, reader, &members);
}

static void write_sorted(GString *out, const char *name, JsonNode *json)
{
    if (JSON_NODE_HOLDS_OBJECT(json)) {
        JsonObject *object = json_node_get_object(json);
        g_autoptr(GList) names = g_list_sort(json_object_get_members(object), (GCompareFunc)strcmp);

        pb_json_begin_object(out, name);
        for (const GList *at = names; at; at = at->next)
            write_sorted(out, at->data, json_object_get_member(object, at->data));
        pb_json_end_object(out);
    } else if (JSON_NODE_HOLDS_ARRAY(json)) {
        JsonArray *array = json_node_get_array(json);

        pb_json_begin_array(out, name);
        for (guint i = 0; i < json_array_get_length(array); i++)
            write_sorted(out, NULL, json_array_get_element(array, i));
        pb_json_end_array(out);
    } else {
        pb_json_add_node(out, name, json);
    }
}

/* The job store keeps this hash, so its recipe is part of the store's format. */
char *pb_request_hash_json(JsonNode *json)
{
    g_autoptr(GString) sorted = g_string_new(NULL);

    write_sorted(sorted, NULL, json);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, sorted->str, (gssize)sorted->len);
}

static void own_string(GStringChunk *strings, const char **string)
{
    if (*string)
        *string = g_string_chunk_insert(strings, *string);
}

/* A JSON tree takes many times the room of its text, so a request does not keep it. */
static void own_strings(GStringChunk *strings, PbNode *node)
{
    own_string(strings, &node->path);
    own_string(strings, &node->text);
    own_string(strings, &node->old);
    own_string(strings, &node->name);
    own_string(strings, &node->separators);
    own_string(strings, &node->delimiter);
    for (gsize i = 0; node->words && node->words[i]; i++)
        own_string(strings, &node->words[i]);
    for (gsize i = 0; node->expected && node->expected[i]; i++)
        own_string(strings, &node->expected[i]);
    g_ptr_array_set_size(node->memory, 0);
    for (guint i = 0; i < node->children->len; i++) {
        PbNode *child = g_ptr_array_index(node->children, i);

        child->parent = node;
        own_strings(strings, child);
    }
}

static void settle(PbRequest *request)
{
    own_strings(request->strings, request->root);
    own_string(request->strings, &request->options.reason);
    own_string(request->strings, &request->options.label);
    own_string(request->strings, &request->options.id);
    own_string(request->strings, &request->options.parent);
}

gboolean pb_request_check_size(gsize length, GError **error)
{
    return length <= PB_MAX_REQUEST_BYTES ||
           pb_fail(error, PB_ERROR_LIMIT_EXCEEDED,
                   "the request is larger than %d bytes; split the plan, or stream long input",
                   PB_MAX_REQUEST_BYTES);
}

PbRequest *pb_request_new(const char *text, gsize length, const char *const *extra_environment,
                          GError **error)
{
    if (!pb_request_check_size(length, error))
        return NULL;

    g_autoptr(JsonNode) json = pb_scan_json(text, length, error);
    g_autoptr(PbRequest) request = g_new0(PbRequest, 1);
    PbNodeReader reader = {.extra_environment = extra_environment};

    request->options = (PbRequestOptions){.timeout = PB_DEFAULT_TIMEOUT_SECONDS, .ask = TRUE};
    request->strings = g_string_chunk_new(length / 2);
    request->tree = g_string_new(NULL);
    if (!json || !read_request(request, &reader, json, error))
        return NULL;
    settle(request);
    if (!pb_forecast_expect(request->root, error))
        return NULL;
    request->compiled = pb_compile(request->root);
    request->options.atomic = request->compiled->keep && request->compiled->keep->atomic;
    if (!request->grant && !pb_validate(request->root, request->compiled, error))
        return NULL;
    if (request->options.terminal && !pb_validate_for_terminal(request->root, error))
        return NULL;
    request->hash = request->source ? pb_request_hash_source(g_steal_pointer(&request->source))
                                    : pb_request_hash_json(json);
    return g_steal_pointer(&request);
}

PbRequest *pb_request_new_filled(const PbRequest *whole, PbNode *root, gsize bytes, GError **error)
{
    const PbRequest model = {whole->options,
                             NULL,
                             g_string_chunk_new(PB_MAX_NAME_BYTES),
                             root,
                             .tree = g_string_new(NULL),
                             .filled_bytes = bytes};
    g_autoptr(PbRequest) request = g_memdup2(&model, sizeof model);

    settle(request);
    request->compiled = pb_compile(root);
    return pb_validate_steps(request->compiled, error) ? g_steal_pointer(&request) : NULL;
}

/* No request's JSON starts like this. */
char *pb_request_hash_source(const char *source)
{
    g_autofree char *marked = g_strconcat("source:", source, NULL);

    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, marked, -1);
}

void pb_request_free(PbRequest *request)
{
    g_clear_pointer(&request->compiled, pb_compiled_free);
    g_clear_pointer(&request->root, pb_node_free);
    g_clear_pointer(&request->grant, pb_grant_terms_free);
    g_string_chunk_free(request->strings);
    g_string_free(request->tree, TRUE);
    g_free(request->hash);
    g_free(request);
}

const PbRequestOptions *pb_request_get_options(const PbRequest *request)
{
    return &request->options;
}

const PbCompiled *pb_request_get_compiled(const PbRequest *request)
{
    return request->compiled;
}

gsize pb_request_get_filled_bytes(const PbRequest *request)
{
    return request->filled_bytes;
}

const PbGrantTerms *pb_request_get_grant(const PbRequest *request)
{
    return request->grant;
}

const char *pb_request_get_tree(const PbRequest *request)
{
    return request->tree->str;
}

const char *pb_request_get_hash(const PbRequest *request)
{
    return request->hash;
}

static gboolean reads_requester(const PbNode *node)
{
    for (guint i = 0; i < node->children->len; i++) {
        if (reads_requester(g_ptr_array_index(node->children, i)))
            return TRUE;
    }
    return node->input == PB_INPUT_REQUESTER;
}

gboolean pb_request_reads_requester(const PbRequest *request)
{
    return request->options.terminal || reads_requester(request->root);
}
