/* Splits a line into fields, as a shell's `read` does. It trusts nothing about the line. */
#pragma once

#include "plan/language/node.h"

/* One string for each of the names of `node`, a read. The last gets the rest of the line. */
GPtrArray *pb_line_split(const PbNode *node, const char *line);
