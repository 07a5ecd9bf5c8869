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
    node->mode = PB_MODE_UNSET;
    node->status = PB_LAST_STATUS;
    node->pipefail = TRUE;
    return node;
}

void pb_node_free(PbNode *node)
{
    g_ptr_array_unref(node->children);
    g_free(node->words);
    g_free(node->pointer);
    g_free(node);
}
