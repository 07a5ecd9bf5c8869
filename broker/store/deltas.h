/* What a job has done to each file, worked out from the looks before and after its changes. Pure.
 */
#pragma once

#include "store/inventory.h"

/* errno for a look that a job has no more room for. */
#define PB_DELTAS_FULL EOVERFLOW

typedef enum {
    PB_FLAW_NONE,
    PB_FLAW_LOST,   /* its step destroyed a content that was not kept, this or another */
    PB_FLAW_MIXED,  /* something else changed it between two of the job's changes */
    PB_FLAW_OPENED, /* it was opened to another writer, and its content was not kept */
} PbFlaw;

typedef struct {
    char *path;
    const char *named; /* what the plan called it, or a directory above it */
    /* Who read `before`. Nobody else may put that back, since its reader could have made it up. */
    const char *user;
    uid_t uid;
    PbImageItem *before; /* their own paths mean nothing */
    PbImageItem *after;
    PbImageHeader folder; /* the directory that held `before` */
    PbFlaw flaw;
    gboolean was_opened; /* to another writer, after any of the job's changes */
    guint began;         /* these two are on a clock that counts the looks */
    guint ended;
    gsize weight; /* the most that it takes in a rollback's look */
} PbDelta;

/* A named path of which it is not known what became of it. */
typedef struct {
    const char *named;
    int problem;
} PbGap;

typedef struct PbDeltas PbDeltas;

PbDeltas *pb_deltas_new(void);
void pb_deltas_free(PbDeltas *deltas);

/* Whether one look at all that may have changed still fits in an image if this one is added, with
 * `spare` bytes left. A rollback and an undo need that look. */
gboolean pb_deltas_have_room(const PbDeltas *deltas, const PbInventory *look, gsize spare);
void pb_deltas_add(PbDeltas *deltas, PbInventory *look);

/* The looks before a change that have none after it, newest first. Free only the list. */
GPtrArray *pb_deltas_list_open(const PbDeltas *deltas);
guint pb_deltas_count_pairs(const PbDeltas *deltas);

/* PbDelta: those that differ in the end, by path. Free only the list. */
GPtrArray *pb_deltas_list(const PbDeltas *deltas);
const GArray *pb_deltas_get_gaps(const PbDeltas *deltas);
/* For each account that has something to put back, one of its PbDelta, in the order for doing so.
 */
GPtrArray *pb_deltas_list_accounts(const PbDeltas *deltas);
/* The directory that a file goes back into, as it is once that has been put back itself. Its inode
 * is 0 if the job removed it. */
PbImageHeader pb_deltas_find_folder(const PbDeltas *deltas, const PbDelta *delta);

/* Whether all that it shows has this one of the flags PB_IMAGE_SEEN_… or PB_IMAGE_READ_…. */
gboolean pb_delta_is_exposed(const PbDelta *delta, PbImageFlags flag);
/* Whether the file must not be mended in place, whatever it holds: somebody may have it open for
 * writing, and would then write under its old owner, mode and capabilities. */
gboolean pb_delta_needs_new_file(const PbDelta *delta);
/* The set of those of which anybody could tell that they had a name which the job did not change. A
 * file is put back in one move, which parts it from that name. */
GHashTable *pb_deltas_find_parted(const PbDeltas *deltas);
/* Its path, quoted, for anybody to read: "a file in /named" where that is all that they could see.
 */
char *pb_delta_name_publicly(const PbDelta *delta);

/* These go on from "since". */
const char *pb_flaw_explain(PbFlaw flaw);
const char *pb_gap_explain(int problem);
