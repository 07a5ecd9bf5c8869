/* What a shell holds at one place in a script. Plain data, which state.h works on. */
#pragma once

#include <glib.h>

enum {
    PB_SHOWN_NAME_BYTES = 40, /* of a variable's name, in an error */
};

/* bash remembers where it found a program. That is kept as a variable whose name is this and the
 * program's, so that it is inherited and merged like one. */
#define PB_HASH_PREFIX "#"

/* So are its functions, its arguments, the name of its directory and those that pushd has left, its
 * EXIT trap, and the $? from before that trap. */
#define PB_FUNCTION_PREFIX "("
#define PB_ARGUMENTS "@"
#define PB_PLACE "?PWD"
#define PB_STACK "?DIRSTACK"
#define PB_TRAP "?trap"
#define PB_STATUS_BEFORE_TRAP "?status"

typedef struct PbTerm PbTerm;
typedef struct PbCell PbCell;
typedef struct PbCellStore PbCellStore;
typedef struct PbShellFunction PbShellFunction;

typedef enum {
    PB_ATTRIBUTE_ARRAY = 1 << 0,
    PB_ATTRIBUTE_READONLY = 1 << 1,
    PB_ATTRIBUTE_INTEGER = 1 << 2,
} PbAttribute;

typedef struct PbVariable PbVariable;
struct PbVariable {
    const char *name;
    const char *value; /* NULL unless it is one known text */
    gboolean exported;
    gboolean inherited; /* the script has not touched it, so steps do not get it from the plan */
    gboolean unsure;    /* in a way that no value of the plan can stand for */
    unsigned attributes;
    const PbTerm *term; /* NULL while unset. One that may be unset comes to no string then. */
    PbCellStore *store; /* which gives that to its cell, or NULL if it is older than this shell */
    guint owner;        /* how deep the call of a function is that it is local to, or 0 */
    gboolean may_be_outer; /* only some branches have made it local */
    const PbShellFunction *function;
    guint height;            /* the length of the list from here */
    const PbVariable *older; /* states share their older entries; the newest of a name counts */
};

typedef enum {
    PB_SET_ERREXIT = 1 << 0,
    PB_SET_NOUNSET = 1 << 1,
    PB_SET_PIPEFAIL = 1 << 2,
    PB_SET_ERRTRACE = 1 << 3, /* matters only to a trap that a real shell sets */
    PB_SET_XTRACE = 1 << 4,
    PB_SET_NOGLOB = 1 << 5,
    PB_SET_ALLEXPORT = 1 << 6,
    PB_SET_NULLGLOB = 1 << 7,
    PB_SET_INHERIT_ERREXIT = 1 << 8,
    PB_SET_VERBOSE = 1 << 9,
    PB_SET_IDLE = 1 << 10, /* any that makes no difference to a script */
} PbSetOption;

typedef struct PbChange PbChange;

/* A point in the order in which the script is compiled. */
typedef struct {
    guint tick;
    const PbChange *changes; /* of the steps before it */
} PbMoment;

/* Whether a step may have changed an answer. */
typedef enum {
    PB_DOUBT_NONE,
    PB_DOUBT_UNSEEN, /* an unknown program could have, or the caller cannot look */
    PB_DOUBT_SEEN,   /* a step names the thing */
} PbDoubt;

/* The way along a path. */
typedef struct {
    const char *real; /* without links, as far as `doubt` allows */
    GPtrArray *names; /* every directory and link on the way */
    PbDoubt doubt;
    gboolean has_link;
    gboolean has_own_link; /* one that the requester can change */
    guint plain_tail;      /* how many of the last names are surely no links */
} PbTrace;

/* What one cd has entered. Entering the same path again gives another. */
typedef struct {
    PbMoment entered;
    const char *name; /* NULL for a starting directory that has none */
    PbTrace trace;
    const PbTerm *term;   /* its path, if that is known only at run time; all is in doubt then */
    gboolean is_unlikely; /* the cd is expected to fail */
} PbShellDirectory;

/* What one umask has set. */
typedef struct {
    PbMoment set;
    unsigned mask;
} PbShellUmask;

/* All zero is the state of a place that is never reached. */
typedef struct {
    gboolean reached;
    const PbShellDirectory *directory; /* these three are NULL when not known */
    const char *pwd;
    const PbShellUmask *umask;
    const PbVariable *variables;
    unsigned options;
    unsigned unsure_options;
    const PbTerm *status;    /* $?, or NULL */
    gboolean has_other_name; /* the directory's term is not what this shell has for $PWD */
    const PbTerm *stages;    /* PIPESTATUS, just after a pipe, or NULL */
    gboolean status_is_kept; /* the node that has just ended had it for its own */
} PbState;
