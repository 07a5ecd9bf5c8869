/* The job store: a record, a preview and two streams for each job, in a directory that only the
 * broker's account can read. Memory holds only an index.
 *
 * Each user has a quota. Past it, finished jobs lose their output first and their record last,
 * and a record that guards an id stays its full time. */
#pragma once

#include "base/states.h"
#include "config/config.h"
#include "store/output.h"
#include "store/record.h"

enum {
    PB_JOB_ID_LENGTH = 8,
};

typedef struct PbStore PbStore;
typedef struct PbEntry PbEntry;

PbStore *pb_store_open(const char *directory, const PbConfig *config, GError **error);
void pb_store_free(PbStore *store);

PbEntry *pb_store_find(PbStore *store, const char *job);
PbEntry *pb_store_find_key(PbStore *store, const char *key);

/* PbEntry, oldest first: one user's, or with a NULL `uid` everybody's. */
GPtrArray *pb_store_list(PbStore *store, const uid_t *uid);

/* Takes the strings in `header`. Busy when the user's quota has no room left. */
PbEntry *pb_store_create(PbStore *store, PbRecordHeader *header, GError **error);

const char *pb_entry_get_job(const PbEntry *entry);
const PbRecordHeader *pb_entry_get_header(const PbEntry *entry);

/* Whether the journal has yet to take its last record. */
gboolean pb_entry_is_open(const PbEntry *entry);

/* All of `line` or none of it. */
gboolean pb_entry_append(PbEntry *entry, const char *line, GError **error);

/* Waits for the disk, and may be called from another thread while the job runs. */
gboolean pb_entry_sync(const PbEntry *entry, GError **error);

gboolean pb_entry_write_preview(PbEntry *entry, const char *preview, GError **error);
PbOutput *pb_entry_new_output(PbEntry *entry, guint stream);

/* Stores the final result, unless `end` is NULL, and frees the id unless a step has started. */
void pb_entry_end(PbEntry *entry, const PbRecordEnd *end, gboolean started);

/* After the journal has taken the last record; otherwise the next daemon sends that again. */
void pb_entry_close(PbEntry *entry, gboolean journal_took_it);

/* Each of these fails with NotFound where the part is no longer kept. */
GBytes *pb_entry_read_record(const PbEntry *entry, GError **error);
char *pb_entry_read_preview(const PbEntry *entry, GError **error);
gboolean pb_entry_read_end(const PbEntry *entry, PbRecordEnd *end, GError **error);
PbOutput *pb_entry_open_output(const PbEntry *entry, guint stream, guint64 total);
