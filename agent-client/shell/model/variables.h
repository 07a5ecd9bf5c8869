/* What a shell holds at one place in a script. Plain data, which state.h works on. */
#pragma once

#include <glib.h>

enum {
    PB_SHOWN_NAME_BYTES = 40, /* of a variable's name, in an error */
};

/* bash remembers where it found a program. That is kept as a variable whose name is this and the
 * program's, so that it is inherited and merged like one. */
#define PB_HASH_PREFIX "#"

typedef struct PbVariable PbVariable;
struct PbVariable {
    const char *name;
    const char *value; /* NULL while unset */
    gboolean exported;
    gboolean inherited; /* the script has not touched it, so steps do not get it from the plan */
    gboolean unsure;
    guint height;            /* the length of the list from here */
    const PbVariable *older; /* states share their older entries; the newest of a name counts */
};

typedef enum {
    PB_SET_ERREXIT = 1 << 0,
    PB_SET_NOUNSET = 1 << 1,
    PB_SET_PIPEFAIL = 1 << 2,
    PB_SET_ERRTRACE = 1 << 3, /* matters only to a trap that a real shell sets */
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
} PbShellDirectory;

/* What one umask has set. */
typedef struct {
    PbMoment set;
    unsigned mask;
} PbShellUmask;

/* All zero is the state of a place that is never reached. */
typedef struct {
    gboolean reached;
    const PbShellDirectory *directory; /* these three are NULL when unsure */
    const char *pwd;
    const PbShellUmask *umask;
    const PbVariable *variables;
    unsigned options;
    unsigned unsure_options;
} PbState;
