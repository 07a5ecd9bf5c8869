/* The rules that hold between nodes, checked on the whole plan. */
#pragma once

#include "plan/language/compile.h"

gboolean pb_validate(const PbNode *root, const PbCompiled *compiled, GError **error);
/* Those of them that hold for each step and file, which is all that filled-in ones need. */
gboolean pb_validate_steps(const PbCompiled *compiled, GError **error);

/* What a plan cannot have if each of its commands is to get a terminal. */
gboolean pb_validate_for_terminal(const PbNode *root, GError **error);
