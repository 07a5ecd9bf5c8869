#include "plan/language/parse.h"

#include "base/error.h"
#include "base/scan.h"
#include "base/text.h"
#include "plan/language/bounds.h"
#include "plan/language/environment.h"
#include "plan/language/ops.h"

#include <string.h>

G_STATIC_ASSERT(2 * PB_MAX_NODE_DEPTH < PB_MAX_JSON_DEPTH);

static gboolean count_node(PbNodeReader *reader, const char *pointer, GError **error)
{
    if (reader->depth >= PB_MAX_NODE_DEPTH)
        return pb_fail(error, PB_ERROR_LIMIT_EXCEEDED,
                       "%s: more than %d nodes deep; flatten the plan", pointer, PB_MAX_NODE_DEPTH);
    if (++reader->nodes > PB_MAX_NODES)
        return pb_fail(error, PB_ERROR_LIMIT_EXCEEDED, "%s: more than %d nodes; split the plan",
                       pointer, PB_MAX_NODES);
    return TRUE;
}

static gboolean add_child(PbNodeReader *reader, PbNode *node, JsonNode *json, const char *pointer,
                          GError **error)
{
    reader->depth++;
    PbNode *child = pb_parse_node(reader, json, pointer, error);
    reader->depth--;
    if (child)
        g_ptr_array_add(node->children, child);
    return child != NULL;
}

static gboolean add_children(PbNodeReader *reader, PbNode *node, JsonNode *json,
                             const char *pointer, GError **error)
{
    JsonArray *list = pb_read_list(json, pointer, error);

    for (guint i = 0; list && i < json_array_get_length(list); i++) {
        g_autofree char *place = g_strdup_printf("%s/%u", pointer, i);

        if (!add_child(reader, node, json_array_get_element(list, i), place, error))
            return FALSE;
    }
    return list != NULL;
}

/* The op's row has already said which of these members the node has. */
static gboolean read_children(PbNodeReader *reader, const PbMembers *members, PbNode *node)
{
    static const struct {
        const char *name;
        gboolean (*add)(PbNodeReader *, PbNode *, JsonNode *, const char *, GError **);
    } CHILDREN[] = {
        {"steps", add_children}, {"stages", add_children}, {"if", add_child},
        {"then", add_child},     {"else", add_child},      {"while", add_child},
        {"do", add_child},       {"cleanup", add_child},   {"after_undo", add_child},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(CHILDREN); i++) {
        JsonNode *json = json_object_get_member(members->object, CHILDREN[i].name);
        g_autofree char *pointer = json ? pb_pointer_append(node->pointer, CHILDREN[i].name) : NULL;

        if (json && !CHILDREN[i].add(reader, node, json, pointer, members->error))
            return FALSE;
    }
    return TRUE;
}

gboolean pb_parse_check_variable(const PbNodeReader *reader, PbNode *node, GError **error)
{
    const char *problem = pb_environment_check(node->name, node->text, reader->extra_environment);
    g_autofree char *key = pb_text_excerpt(node->name);

    if (pb_environment_is_secret(node->name, reader->extra_environment))
        node->secrecy = problem ? PB_SECRECY_ONLY : PB_SECRECY_ALLOWED;
    if (problem && !node->secrecy)
        return pb_refuse(error, node->pointer, NULL, "the variable %s %s", key, problem);
    if (strlen(node->name) + strlen("=") + strlen(node->text) > PB_MAX_ARGUMENT_BYTES)
        return pb_fail(error, PB_ERROR_LIMIT_EXCEEDED,
                       "%s: the variable %s is longer than %d bytes; pass the text as input",
                       node->pointer, key, PB_MAX_ARGUMENT_BYTES);
    return TRUE;
}

PbNode *pb_parse_node(PbNodeReader *reader, JsonNode *json, const char *pointer, GError **error)
{
    PbMembers members;

    if (!count_node(reader, pointer, error) || !pb_members_open(&members, json, pointer, error))
        return NULL;

    g_autoptr(PbNode) node = pb_op_read(&members);
    if (!node || (node->op == PB_OP_SETENV && !pb_parse_check_variable(reader, node, error)) ||
        !read_children(reader, &members, node))
        return NULL;
    return g_steal_pointer(&node);
}

PbNode *pb_parse_pipeline(PbNodeReader *reader, JsonNode *json, const char *pointer, GError **error)
{
    g_autoptr(PbNode) pipe = pb_node_new(PB_OP_PIPE, g_strdup(pointer));
    JsonArray *list = pb_read_list(json, pointer, error);

    if (!list || !count_node(reader, pointer, error))
        return NULL;
    for (guint i = 0; i < json_array_get_length(list); i++) {
        PbNode *stage = pb_node_new(PB_OP_RUN, g_strdup_printf("%s/%u", pointer, i));

        g_ptr_array_add(pipe->children, stage);
        if (!count_node(reader, stage->pointer, error) ||
            !pb_op_read_argv(json_array_get_element(list, i), stage->pointer, stage, error))
            return NULL;
    }
    return g_steal_pointer(&pipe);
}
