/* The catalogue's rows on what a program does to files, and the reading of a command line by them.
 * They are knowledge from each program's manual, and no proof. Pure. */
#pragma once

#include <glib.h>

typedef enum {
    PB_USAGE_UNKNOWN, /* it changes more than files, or files that its arguments do not name */
    PB_USAGE_READS,
    PB_USAGE_PACKAGES,
    PB_USAGE_WRITES, /* these six treat every operand alike */
    PB_USAGE_MAKES,
    PB_USAGE_REMOVES,
    PB_USAGE_REMOVES_EMPTY,
    PB_USAGE_MARKS,  /* it changes owners, modes or attributes */
    PB_USAGE_EDITS,  /* with -i */
    PB_USAGE_COPIES, /* these four take SOURCE... DESTINATION */
    PB_USAGE_MOVES,
    PB_USAGE_LINKS,
    PB_USAGE_INSTALLS,
    PB_USAGE_OUTPUTS, /* to the file that `output` names */
} PbUsage;

typedef struct {
    const char *names;
    PbUsage usage;
    const char *valued; /* the letters that take a value; a digit stands for a long option */
    const char *longs;  /* "append=a force": each with the letter that it counts as, if any */
    /* Its first operand is no file, unless one of these letters is given. NULL where it is one. */
    const char *unless;
    const char *more;   /* with one of these letters, it changes more than it names */
    const char *output; /* an option's letter, or how an operand starts */
    gboolean does_more; /* whatever its options */
    /* It moves no directory, makes no link and installs no program, but time passes. */
    gboolean is_bystander;

    /* "COMMAND LINE > PATHS", with "; " between them. The tests read them as root in /etc. A path
     * that ends in "/" counts with all beneath it, and "?" means that the step does more. */
    const char *examples;
} PbChangesRow;

/* It ends with a row that has no names. */
extern const PbChangesRow PB_CATALOGUE_CHANGES[];

/* By the bare name. NULL for a program of which nothing is known. */
const PbChangesRow *pb_catalogue_find_changes(const char *name);

/* A command line, as getopt_long() reads it. It borrows the words. */
typedef struct {
    GString *letters;
    const char *values[G_MAXINT8 + 1]; /* the last of each letter, or NULL */
    GPtrArray *operands;
    gboolean is_understood; /* otherwise an operand may be an option's value */
} PbCommandLine;

/* `words` follow the program's name. */
PbCommandLine *pb_command_line_read(const PbChangesRow *row, const char *const *words);
void pb_command_line_free(PbCommandLine *line);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbCommandLine, pb_command_line_free)

/* Whether one of `letters`, which may be NULL, is given. */
gboolean pb_command_line_has(const PbCommandLine *line, const char *letters);
