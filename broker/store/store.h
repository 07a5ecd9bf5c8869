/* The job store: a record, a preview and two streams for each job, in a directory that only the
 * broker's account can read. Memory holds only an index.
 *
 * Each user has a quota. Past it, finished jobs lose their output first, then their saved copies,
 * and their record last, and a record that guards an id stays its full time.
 *
 * People need root most when the disk is full. Output then makes room, and what still does not fit
 * goes to a spare directory on another file system, until the disk has room again. */
#pragma once

#include "config/config.h"
#include "store/entry.h"

/* The unit's RuntimeDirectory, which outlasts a daemon but no reboot. */
#define PB_RUNTIME_DIR "/run/planbroker"

typedef struct PbStore PbStore;

/* `spare` may be NULL. */
PbStore *pb_store_open(const char *directory, const char *spare, const PbConfig *config,
                       GError **error);
void pb_store_free(PbStore *store);

PbEntry *pb_store_find(PbStore *store, const char *job);
PbEntry *pb_store_find_key(PbStore *store, const char *key);

/* PbEntry, oldest first: one user's, or with a NULL `uid` everybody's. */
GPtrArray *pb_store_list(PbStore *store, const uid_t *uid);

/* Where the daemon's store has the saved copies of a job, if there are any. Safe in a thread. */
char *pb_store_locate_copies(const char *job);

/* Takes the strings in `header`. Busy when the user's quota has no room left. */
PbEntry *pb_store_create(PbStore *store, PbRecordHeader *header, GError **error);
