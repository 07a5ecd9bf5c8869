/* Reads the members of the ops that make and use values, and the members of other ops that may
 * hold one. Trusts only that the JSON passed the scan. */
#pragma once

#include "plan/language/member.h"
#include "plan/language/node.h"

/* These two read a string, or else an expression. Both leave `node` alone if the member is absent.
 */
gboolean pb_op_read_text(const PbMembers *members, const char *name, PbStringKind kind,
                         PbNode *node);
gboolean pb_op_read_path(const PbMembers *members, const char *name, PbNode *node);
/* For a list that holds an expression. */
gboolean pb_op_read_template(JsonNode *json, const char *pointer, PbNode *node, GError **error);

gboolean pb_op_read_print(const PbMembers *members, PbNode *node);
/* let, for and glob */
gboolean pb_op_read_named_words(const PbMembers *members, PbNode *node);
gboolean pb_op_read_capture(const PbMembers *members, PbNode *node);
gboolean pb_op_read_line(const PbMembers *members, PbNode *node);
gboolean pb_op_read_test(const PbMembers *members, PbNode *node);
gboolean pb_op_read_not(const PbMembers *members, PbNode *node);
gboolean pb_op_read_rounds(const PbMembers *members, PbNode *node);
/* exit, status and block */
gboolean pb_op_read_ending(const PbMembers *members, PbNode *node);
