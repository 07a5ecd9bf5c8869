/* Matches a glob now where the step would find the same names, so that the approver sees them. Any
 * other becomes a `glob` node, which expects the names that can be seen now. */
#pragma once

#include "agent-client/shell/expand/expansion.h"

/* The fields of a whole word. */
const PbTerm *pb_glob_expand(PbExpansion *expansion, gsize offset, const PbTerm *word);
