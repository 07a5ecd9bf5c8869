/* The catalogue's rows for the class "inspect": commands that only look. A row lists all that is
 * allowed, so an option or operand that it does not know gives no class. Lists of options are as in
 * catalogue-row.h, and none can be abbreviated. A program may have several rows, of which one must
 * hold.
 *
 * Root gets no free word that the program takes for an interface: where there is none of that name,
 * the kernel loads the module. Nor one that it opens, unless as a log or only as a directory: to
 * open a device can be to use it. */
#pragma once

#include <glib.h>

typedef enum {
    PB_LOGS_NONE,
    PB_LOGS_OR_INPUT, /* each operand is a log, or "-"; without any it filters its input */
    PB_LOGS_ONLY,     /* each is a log, and there is at least one */
} PbLogOperands;

typedef enum {
    PB_INSPECTOR_ANY,
    PB_INSPECTOR_OWN,   /* as root, it would do more than look */
    PB_INSPECTOR_OTHER, /* as the requester, it would run code from their home */
} PbInspector;

typedef struct {
    const char *names;
    /* NULL for a program with a syntax of its own: every word is then an operand, and holds no
     * space. */
    const char *options;
    /* A regular expression for all the operands that are no logs, with a space between them. NULL
     * allows none. */
    const char *operands;
    PbLogOperands logs;
    gboolean has_script;       /* its first operand is no log */
    const char *script_option; /* unless one of these is given */
    const char *required;      /* one of these options must be */
    gboolean has_counts;       /* "-20" is an option */
    gboolean in_order;         /* the first operand ends the options */
    gboolean is_spaceless;     /* no operand holds a space, so none passes for two */
    PbInspector inspector;
    const char *told; /* `operands` in words, for the manual */

    /* Command lines with "; " between them, in the class and not. The tests run the first. */
    const char *inside;
    const char *outside;
} PbInspectRow;

/* It ends with a row that has no names. */
extern const PbInspectRow PB_CATALOGUE_INSPECT[];
