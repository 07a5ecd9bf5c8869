/* What is known beforehand of what a step, a redirect or a keep does to files. Plain data. */
#pragma once

#include "common/image.h"
#include "plan/language/node.h"

/* A path that it may change. */
typedef struct {
    char *path;
    char *inside; /* the name beneath it that is meant, should it be a directory; or NULL */
    PbImageFlags manner;
    const char *obstacle; /* why no copy of it can be kept, where that is plain already; or NULL */
} PbSpot;

/* A known text for a file, and what that does to the file as it is today. Shared, and unchanged
 * once its plan is bound. */
typedef struct {
    char *path;
    char *text;
    gboolean appends;
    /* The nodes that give the text, if it goes nowhere else. They need not be shown then. */
    GPtrArray *sources;
    char *base;  /* stands for the file that was read; NULL where there is no diff */
    char *hunks; /* as "diff -u" prints them, without its two headings */
} PbDiff;

/* One file that an undo puts back, in words that anybody may read. */
typedef struct {
    char *path;
    char *summary;
    char *hunks; /* or NULL */
} PbReversal;

/* How a program can get from its spots to other files. Only the looks show whether it has. */
typedef enum {
    PB_STRAYS_BY_OLD_LINKS = 1 << 0, /* it writes through one that it finds beneath them */
    PB_STRAYS_BY_NEW_LINKS = 1 << 1, /* it sets a mode through one that it makes */
} PbStrays;

typedef struct {
    GPtrArray *spots;  /* PbSpot: those to keep */
    gboolean is_whole; /* it changes nothing else */
    GPtrArray *diffs;  /* PbDiff */
    /* Of an undo. Its spots are the paths that the other job named. */
    GPtrArray *reversals;
    GPtrArray *caveats; /* sentences */
    PbStrays strays;    /* the exceptions to `is_whole` */
} PbEffects;

PbEffects *pb_effects_new(void);
void pb_effects_free(PbEffects *effects);

/* `inside` may be NULL. */
void pb_effects_add_spot(PbEffects *effects, const char *path, const char *inside,
                         PbImageFlags manner);

PbDiff *pb_diff_new(const char *path, const char *text, gboolean appends);
PbDiff *pb_diff_ref(PbDiff *diff);
void pb_diff_unref(PbDiff *diff);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbDiff, pb_diff_unref)
/* An empty list that holds a reference to each. */
GPtrArray *pb_diffs_new(void);
