/* What everybody can see of a file, as the unprivileged daemon finds it. It follows no link that
 * somebody could have planted. File systems can hang, so this runs off the main loop. */
#pragma once

#include "plan/bound/effects.h"
#include "resolve/hunks.h"

/* The content of a regular file that everyone may read and that is small enough for a diff, or
 * NULL.
 */
GBytes *pb_glimpse_read(const char *path);

/* Fills in the diff's base and hunks from today's file. Returns FALSE if there is none to show. */
gboolean pb_glimpse_make_diff(PbDiff *diff, PbHunkRoom *left);

/* NULL while the file is what `diff` was made from. Otherwise a new one, which may have no base. It
 * has the room of the old one, or an even share of a request's. */
PbDiff *pb_glimpse_renew_diff(const PbDiff *diff);

typedef struct {
    guint64 bytes;
    guint files;
} PbAllowance;

/* The errno for which no copy of the spot can be kept, as far as that can be seen, or 0. It takes
 * from what is `left`, and `identity` is who would read it. */
int pb_glimpse_find_obstacle(const PbSpot *spot, uid_t identity, PbAllowance *left);
