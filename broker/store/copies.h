/* A job's saved copies: one file in the store, which is only ever appended to. docs/store.md has
 * the format. Every function waits for the disk, and any one thread at a time may call them. */
#pragma once

#include "store/deltas.h"

/* A list of steps whose effects no copy can take back: each one's number, and a line about it. */
#define PB_DEEDS_TYPE "a(us)"

/* For a file, and the job. */
#define PB_CHANGED_SINCE                                                                           \
    "nothing was undone, because %s has changed since job %s; undo the later change first"

typedef struct PbCopies PbCopies;

/* The file is made with the first look. `deeds` are all those of the plan, and may be floating.
 * Contents may take `most_bytes`, and the looks as much again. */
PbCopies *pb_copies_new(const char *path, uid_t owner, guint64 most_bytes, GVariant *deeds);
/* NULL where there is no such file, or it cannot be read. It keeps no more contents. */
PbCopies *pb_copies_open(const char *path);
void pb_copies_free(PbCopies *copies);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbCopies, pb_copies_free)

/* A PbContentKeeper. It refuses past the quota, or where the disk would lose its margin. */
gboolean pb_copies_keep(const guint8 *hash, const char *bytes, gsize length, gpointer data);
/* Whether the disk's margin was the cause of a refusal since the last look. */
gboolean pb_copies_lack_room(const PbCopies *copies);

/* The look counts in the deltas in any case: as one that failed, if they have no room. Returns
 * whether the file has it too. One before a change is then on the disk, with all that was kept. */
gboolean pb_copies_add(PbCopies *copies, PbInventory *look);

/* Takes the file out of the store, since it no longer tells the whole story. Nothing more is
 * written, and the job can still be rolled back. */
void pb_copies_disown(PbCopies *copies);

/* `deeds` are those that were done, or NULL where that is not known. A file that tells of no change
 * is removed. */
void pb_copies_close(PbCopies *copies, GVariant *deeds);

/* What a file with PB_IMAGE_CONTENT held, or NULL. */
GBytes *pb_copies_read(const PbCopies *copies, const PbImageItem *state);

PbDeltas *pb_copies_get_deltas(const PbCopies *copies);
GVariant *pb_copies_get_deeds(const PbCopies *copies);
uid_t pb_copies_get_owner(const PbCopies *copies);
gboolean pb_copies_are_closed(const PbCopies *copies);
/* They were closed some time after a crash. */
gboolean pb_copies_were_cut_off(const PbCopies *copies);
/* Whether the store has their file. */
gboolean pb_copies_are_stored(const PbCopies *copies);
