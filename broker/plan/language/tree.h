/* Makes and walks plan nodes in their JSON form. It does not validate them. */
#pragma once

#include <json-glib/json-glib.h>

JsonObject *pb_tree_new(const char *op);
JsonObject *pb_tree_new_run(const char *const *argv);

/* Replaces *plan by a new node of `op` whose "do" it is, and returns that node. */
JsonObject *pb_tree_wrap(JsonObject **plan, const char *op);
void pb_tree_wrap_in_identity(JsonObject **plan, const char *user);

/* The nodes directly under `node`, which still owns them. */
GPtrArray *pb_tree_children(JsonObject *node);
