/* JSON to nodes: the table of ops. Trusts only that the JSON passed the scan. */
#pragma once

#include "plan/language/member.h"
#include "plan/language/node.h"

typedef struct {
    const char *const *extra_environment;
    guint nodes;
    guint depth;
} PbNodeReader;

/* The plan language's word for a PbOp, and NULL past the last one. */
const char *pb_op_get_name(guint op);

PbNode *pb_parse_node(PbNodeReader *reader, JsonNode *json, const char *pointer, GError **error);

/* The flat form: a list of argvs. */
PbNode *pb_parse_pipeline(PbNodeReader *reader, JsonNode *json, const char *pointer,
                          GError **error);

/* Leaves `mask` alone when the member is absent. */
gboolean pb_parse_umask(const PbMembers *members, const char *name, int *mask);

/* Checks the key and value of a setenv node. */
gboolean pb_parse_check_variable(const PbNodeReader *reader, const PbNode *node, GError **error);
