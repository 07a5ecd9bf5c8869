/* The functions on numbers, which have 64 bits and wrap around, as bash's do. */
#pragma once

#include "plan/language/function.h"

/* Ends with a row that has no name. */
extern const PbFunction PB_NUMBER_FUNCTIONS[];

/* Reads a constant as $(( )) does. Unlike there, a name or an operator is an error. */
gboolean pb_number_read(const char *text, gint64 *number, GError **error);
