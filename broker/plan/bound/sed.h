/* Reads a script as GNU sed does. It trusts nothing in it: what it cannot read counts as code. */
#pragma once

#include <glib.h>

/* Whether the script has the command e, or the flag e on a command s. */
gboolean pb_sed_runs_code(const char *script);
