/* The rules that hold between nodes, checked on the whole plan. */
#pragma once

#include "plan/language/compile.h"

gboolean pb_validate(const PbNode *root, const PbCompiled *compiled, GError **error);
