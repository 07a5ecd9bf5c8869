/* The catalogue's rows on programs that want a terminal. They are knowledge from each program's
 * manual. A row allows nothing: it makes the stand-in ask for a terminal, and explains a failure
 * without one. Pure. */
#pragma once

#include <glib.h>

typedef struct {
    const char *names;
    /* Regular expressions over the arguments, each of which has a space before it. May be NULL. */
    const char *when;
    const char *unless;
    gboolean only_may_ask; /* it often gets by without one */
    const char *instead;   /* how to do without, as a clause; may be NULL */

    /* Command lines with "; " between them, which the tests try. */
    const char *wanting;
    const char *content;
} PbTerminalRow;

/* It ends with a row that has no names. */
extern const PbTerminalRow PB_CATALOGUE_TERMINAL[];

/* The row by which this command wants a terminal, or NULL. `argv` may be NULL. */
const PbTerminalRow *pb_catalogue_find_terminal(const char *const *argv);
