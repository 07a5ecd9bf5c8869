/* The table of ops: each one's name and members. Trusts only that the JSON passed the scan. */
#pragma once

#include "plan/language/member.h"
#include "plan/language/node.h"

/* The plan language's word for a PbOp, and NULL past the last one. */
const char *pb_op_get_name(guint op);

/* One node, without the nodes beneath it. */
PbNode *pb_op_read(const PbMembers *members);

gboolean pb_op_read_argv(JsonNode *json, const char *pointer, PbNode *node, GError **error);

/* Leaves `mask` alone when the member is absent. */
gboolean pb_op_read_umask(const PbMembers *members, const char *name, int *mask);

/* That `name` has the form of an account's. `member` may be NULL. */
gboolean pb_op_check_account(const char *name, const char *pointer, const char *member,
                             GError **error);

/* Leaves `job` alone when the member is absent. */
gboolean pb_op_read_job(const PbMembers *members, const char *name, const char **job);
