/* The form of the catalogue's rows. They are knowledge from each program's manual, and no proof.
 *
 * A list is words with spaces between them. In a list of options, "-abc" stands for three letters,
 * "=" at the end of a word means that a value follows, and "?" that one may be attached. An option
 * that one list of a row gives a value has it in all of them. Claim a value only where the
 * program always takes one: the next argument is then not read as an option. */
#pragma once

#include "plan/bound/script.h"

/* What a program does with a value: an option's, or an operand. */
typedef enum {
    PB_CLASS_NONE,
    PB_RUNS_CODE,    /* the step's words do not tell what will run */
    PB_RUNS_FILE,    /* the value names a file or directory whose content it runs */
    PB_RUNS_PACKAGE, /* the same, where the value can also be a URL or end in [extras] */
    PB_WRAPS,        /* the operand is a program, and those after it are its arguments */
    PB_ACTS_AS,      /* the same for a program that it has built in, so that no file is meant */
    PB_ENTERS,       /* the value is the directory from which the later traits count */
    PB_FORGETS_PATH, /* it looks for a program where the C library does without PATH */
} PbClass;

typedef enum {
    PB_ALWAYS,           /* the value is "." */
    PB_BY_OPTION,        /* each of `options` */
    PB_BY_OPERAND,       /* the one after `skip` others */
    PB_BY_EVERY_OPERAND, /* all after `skip` others */
    PB_BY_NO_OPERAND,    /* when none comes after `skip` others */
} PbTrigger;

typedef struct {
    PbClass does;
    PbTrigger by;
    const char *options;
    const char *with;    /* only where one of these options is given */
    const char *without; /* only where none of these is */
    const char *command; /* only where the first operand is one of these */
    /* Patterns for the value. A "*" may stand at either end. Letter case counts in `except`, and
     * for PB_FORGETS_PATH. */
    const char *matching;
    const char *except;
    /* Only where the values, as the lines of one text, run something in this language. */
    PbLanguage language;
    guint skip;
} PbTrait;

typedef enum {
    PB_SYNTAX_IN_ORDER = 1 << 0,    /* the first operand ends the options */
    PB_SYNTAX_CLOSED = 1 << 1,      /* an option that the row does not list makes it opaque */
    PB_SYNTAX_UNABRIDGED = 1 << 2,  /* long options cannot be abbreviated */
    PB_SYNTAX_ONE_DASH = 1 << 3,    /* "-abc" is one long option, and the same as "--abc" */
    PB_SYNTAX_OLD_STYLE = 1 << 4,   /* a first argument without a dash is letters, as tar has it */
    PB_SYNTAX_ASSIGNMENTS = 1 << 5, /* KEY=value may stand before the wrapped program */
    PB_SYNTAX_MULTI_CALL = 1 << 6,  /* a link to it is the program that the link's name says */
    PB_SYNTAX_ENDLESS = 1 << 7,     /* "--" does not end the options */
    PB_SYNTAX_ANY_CASE = 1 << 8,    /* of long options */
} PbSyntax;

enum {
    PB_MAX_TRAITS = 16,
};

typedef struct PbCatalogueRow PbCatalogueRow;

/* A row with neither traits nor commands says that the arguments are only data. */
struct PbCatalogueRow {
    const char *names; /* among commands, "*" is every other one */
    PbSyntax syntax;
    const char *options; /* those that no trait names */
    const PbTrait *traits;
    /* Rows for the first operand. Unless this row is in order, they know its options too. */
    const PbCatalogueRow *commands;
    /* Arguments with which, given alone, it only prints something, whatever its traits. */
    const char *queries;
    /* Among an unknown program's arguments, this name and this option together are opaque. */
    const char *inline_code;
    /* What it runs inside a directory that it is given. */
    const char *within;

    /* Command lines with "; " between them. The tests run them as root in /home/alice. */
    const char *opaque;
    const char *changeable; /* and not so with /opt/app in place of that directory */
    const char *plain;      /* with no flag */
};

#define PB_TRAITS(...) ((const PbTrait[]){__VA_ARGS__, {PB_CLASS_NONE}})

/* Each ends with a row that has no names. */
extern const PbCatalogueRow PB_CATALOGUE_WRAPPERS[];
extern const PbCatalogueRow PB_CATALOGUE_LANGUAGES[];
extern const PbCatalogueRow PB_CATALOGUE_PACKAGES[];
extern const PbCatalogueRow PB_CATALOGUE_BUILDING[];
extern const PbCatalogueRow PB_CATALOGUE_FILES[];
extern const PbCatalogueRow PB_CATALOGUE_SYSTEM[];
extern const PbCatalogueRow PB_CATALOGUE_NETWORK[];
