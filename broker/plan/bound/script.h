/* Tells whether a script in one of the small languages of command lines starts a program. Pure,
 * and linear in its length. It trusts nothing in the script: what it cannot read counts as code. */
#pragma once

#include <glib.h>

typedef enum {
    PB_LANGUAGE_NONE,
    PB_LANGUAGE_SED,
    PB_LANGUAGE_AWK,
    PB_LANGUAGE_PSQL,
    PB_LANGUAGE_MYSQL,
    PB_LANGUAGE_SQLITE,
    PB_LANGUAGE_REMOTE_SHELL, /* a command line that should only be ssh with a port or a key */
} PbLanguage;

/* Always true of PB_LANGUAGE_NONE. */
gboolean pb_script_runs_code(PbLanguage language, const char *script);
