/* Matches a glob now, so that the approver sees the names. That is only right while the step would
 * find the same names, so any other glob is refused. */
#pragma once

#include "agent-client/shell/model/scope.h"

gboolean pb_glob_is_pattern(const char *pattern);

/* Returns FALSE if nothing matches: the word then stays as it is. */
gboolean pb_glob_expand(const PbScope *scope, const PbState *state, gsize offset,
                        const char *pattern, GPtrArray *fields);
