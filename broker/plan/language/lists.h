/* The functions that take lists apart and put them together, and bash's echo of one. */
#pragma once

#include "plan/language/function.h"

/* Ends with a row that has no name. */
extern const PbFunction PB_LIST_FUNCTIONS[];

/* The part of `size` things that the second and third arguments select, as ${x:from:count} does. */
gboolean pb_list_read_range(const PbApplication *call, gsize size, gsize *first, gsize *end);
