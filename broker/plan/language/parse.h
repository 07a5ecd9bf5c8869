/* JSON to a tree of nodes, within the bounds. Trusts only that the JSON passed the scan. */
#pragma once

#include "plan/language/node.h"

typedef struct {
    const char *const *extra_environment;
    guint nodes;
    guint depth;
} PbNodeReader;

PbNode *pb_parse_node(PbNodeReader *reader, JsonNode *json, const char *pointer, GError **error);

/* The flat form: a list of argvs. */
PbNode *pb_parse_pipeline(PbNodeReader *reader, JsonNode *json, const char *pointer,
                          GError **error);

/* Checks the key and value of a setenv node, and notes whether it is a secret. */
gboolean pb_parse_check_variable(const PbNodeReader *reader, PbNode *node, GError **error);
