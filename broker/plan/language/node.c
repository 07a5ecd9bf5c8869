#include "plan/language/node.h"

const char *const PB_STREAMS_NAMES[] = {"stdout", "stderr", "both", NULL};
const char *const PB_TARGET_NAMES[] = {"file", "dev-null", "stdout", "stderr", NULL};
const char *const PB_INPUT_NAMES[] = {"none", "pipe", "file", "text", "requester", NULL};
const char *const PB_WORKSPACE_ACTION_NAMES[] = {"list",   "mkdir", "rename", "move",
                                                 "delete", "zip",   NULL};

PbNode *pb_node_new(PbOp op, char *pointer)
{
    PbNode *node = g_new0(PbNode, 1);

    node->op = op;
    node->pointer = pointer;
    node->children = g_ptr_array_new_with_free_func((GDestroyNotify)pb_node_free);
    node->memory = g_ptr_array_new_with_free_func(g_free);
    node->mode = PB_MODE_UNSET;
    node->status = PB_LAST_STATUS;
    node->pipefail = TRUE;
    return node;
}

void pb_node_free(PbNode *node)
{
    g_ptr_array_unref(node->children);
    g_ptr_array_unref(node->memory);
    g_clear_pointer(&node->operand, pb_expression_free);
    g_clear_pointer(&node->place, pb_expression_free);
    g_free(node->expected);
    g_free(node->words);
    g_free(node->pointer);
    g_free(node);
}

PbNode *pb_node_copy(const PbNode *node)
{
    PbNode *copy = pb_node_new(node->op, g_strdup(node->pointer));
    const PbNode fresh = *copy;

    *copy = *node;
    copy->pointer = fresh.pointer;
    copy->children = fresh.children;
    copy->memory = fresh.memory;
    copy->parent = NULL;
    copy->operand = copy->place = NULL;
    copy->expected = NULL;
    if (node->words)
        copy->words =
            g_memdup2(node->words, (g_strv_length((char **)node->words) + 1) * sizeof(char *));
    return copy;
}

const char *pb_node_get_set_name(const PbNode *node, guint index)
{
    const gboolean sets_one = node->op == PB_OP_LET || node->op == PB_OP_CAPTURE ||
                              node->op == PB_OP_GLOB || node->op == PB_OP_FOR;

    if (node->op == PB_OP_READ)
        return node->words[index];
    return sets_one && index == 0 ? node->name : NULL;
}

gboolean pb_node_feeds(const PbNode *node)
{
    const PbNode *parent = node->parent;

    if (node->op == PB_OP_WITH_STDIN_FROM)
        return TRUE;
    for (; parent; node = parent, parent = node->parent) {
        if ((parent->op == PB_OP_REDIRECT && parent->path) ||
            (parent->op == PB_OP_PIPE &&
             node != parent->children->pdata[parent->children->len - 1]))
            return TRUE;
    }
    return FALSE;
}

const PbNode *pb_node_find_around(const PbNode *node, PbOp op, const char *name)
{
    do
        node = node->parent;
    while (node && (node->op != op || (name && g_strcmp0(node->name, name) != 0)));
    return node;
}
