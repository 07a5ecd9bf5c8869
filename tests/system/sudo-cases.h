/* The scripts on which planbroker is compared with the real sudo. */
#pragma once

#include "harness.h"

#define ETC PBT_SCRATCH "/etc" /* root's, and empty as a case starts */
#define REFUSED "status 125"

typedef enum {
    WAY_STAND_IN, /* bash, with the stand-in first on PATH */
    WAY_COMPILED, /* planctl run --stdin -c */
    WAY_REAL,     /* bash and sudo */
} Way;

typedef struct {
    const char *row;   /* its title in planctl(1), or NULL if there is no difference */
    const char *shows; /* a part of our outcome that sudo's lacks */
} Difference;

typedef struct {
    const char *script; /* NULL ends a list */
    /* A part of sudo's outcome, so that no case agrees by failing everywhere. */
    const char *shows;
    /* A line for bash in which `run` is the script, or NULL for just that. */
    const char *around;
    Difference differences[WAY_REAL];
    gboolean varies; /* with the sudo and its settings; on some systems there is no difference */
    gboolean needs_bash; /* the script has more than the compiler takes */
    /* sudo-rs lacks the option, or reads it otherwise. So the original sudo is the judge even where
     * the broker goes through sudo-rs. */
    gboolean original;
} Case;

typedef struct {
    const char *name;
    const Case *cases;
} Topic;

/* Ends with a NULL name. */
extern const Topic TOPICS[];

/* A script for root, which makes the files that each case starts from. */
extern const char FRESH_TREE[];

/* Each is a name and its text, for programs that cases use. Ends with a NULL name. */
extern const char *const PROGRAMS[][2];
