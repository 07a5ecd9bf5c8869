/* One job's files in the store. An entry counts its bytes; its owner keeps the quota. A file that
 * the disk has no room for moves to the spare directory. */
#pragma once

#include "base/states.h"
#include "store/output.h"
#include "store/record.h"

enum {
    PB_JOB_ID_LENGTH = 8,
};

typedef struct PbEntry PbEntry;

const char *pb_entry_get_job(const PbEntry *entry);
const PbRecordHeader *pb_entry_get_header(const PbEntry *entry);

/* Whether the journal has yet to take its last record. */
gboolean pb_entry_is_open(const PbEntry *entry);

/* While it is held, it neither expires nor makes room for another. */
void pb_entry_hold(PbEntry *entry);
void pb_entry_release(PbEntry *entry);

/* All of `line` or none of it. */
gboolean pb_entry_append(PbEntry *entry, const char *line, GError **error);

/* Waits for the disk, and may be called from another thread while the job runs. */
gboolean pb_entry_sync(const PbEntry *entry, GError **error);

gboolean pb_entry_write_preview(PbEntry *entry, const char *preview, GError **error);
PbOutput *pb_entry_new_output(PbEntry *entry, PbStream stream);

/* Charges its owner for the file of copies.h, as that is now. */
void pb_entry_count_copies(PbEntry *entry);

/* Stores the final result, unless `end` is NULL, and frees the id unless a step has started. A
 * job that ends again gets a new result, and is open until it is closed again. */
void pb_entry_end(PbEntry *entry, const PbRecordEnd *end, gboolean started);

/* After the journal has taken the last record; otherwise the next daemon sends that again. */
void pb_entry_close(PbEntry *entry, gboolean journal_took_it);

/* Each of these fails with NotFound where the part is no longer kept. */
GBytes *pb_entry_read_record(const PbEntry *entry, GError **error);
char *pb_entry_read_preview(const PbEntry *entry, GError **error);
gboolean pb_entry_read_end(const PbEntry *entry, PbRecordEnd *end, GError **error);
PbOutput *pb_entry_open_output(const PbEntry *entry, PbStream stream, guint64 total);

/* The rest is for the store. */

typedef enum {
    PB_PART_STDOUT = PB_STDOUT,
    PB_PART_STDERR = PB_STDERR,
    PB_PART_PREVIEW,
    PB_PART_COPIES,
    PB_PART_RECORD,
} PbPart;

/* A record's file name ends in the word for its stage. */
typedef enum {
    PB_RECORD_OPEN,
    PB_RECORD_RAN,
    PB_RECORD_VOID,
} PbRecordStage;

/* Where a part's file is. */
typedef enum {
    PB_SHELTER_NONE,
    PB_SHELTER_DISK,
    PB_SHELTER_SPARE,
} PbShelter;

/* In the order of the enums, without PB_PART_RECORD, and ending with NULL. */
extern const char *const PB_PART_SUFFIXES[];
extern const char *const PB_RECORD_SUFFIXES[];

typedef struct PbEntryOwner PbEntryOwner;

struct PbEntryOwner {
    const char *directory;
    const char *spare; /* or NULL */
    guint64 output_capacity;
    guint64 bytes;       /* of all its entries */
    guint64 spare_bytes; /* what those in the spare directory take there */
    /* Whether `bytes` more fit in the quota, or in the share of the spare directory. */
    gboolean (*make_room)(PbEntryOwner *owner, guint64 bytes);
    gboolean (*make_spare_room)(PbEntryOwner *owner, guint64 bytes);
    /* Frees some of the disk for a part of this kind, or returns FALSE. */
    gboolean (*free_disk)(PbEntryOwner *owner, PbPart part);
    void (*ended)(PbEntryOwner *owner, PbEntry *entry);
    void (*closed)(PbEntryOwner *owner, PbEntry *entry, gboolean again);
};

/* Takes the strings in `header`. Freeing an entry leaves its files. */
PbEntry *pb_entry_new(PbEntryOwner *owner, const char *job, const PbRecordHeader *header);
void pb_entry_free(PbEntry *entry);

/* These count a file that an earlier daemon wrote. */
void pb_entry_adopt_record(PbEntry *entry, PbRecordStage stage, guint64 bytes, gint64 modified,
                           PbShelter shelter);
void pb_entry_adopt_part(PbEntry *entry, PbPart part, guint64 bytes, PbShelter shelter);

PbShelter pb_entry_locate_part(const PbEntry *entry, PbPart part);

/* Moves a closed entry's files from the spare directory to the disk, and says if all of them fit.
 */
gboolean pb_entry_return_to_disk(PbEntry *entry);

/* Whether it is held, or owes the journal a record. */
gboolean pb_entry_is_needed(const PbEntry *entry);

void pb_entry_drop_part(PbEntry *entry, PbPart part);
void pb_entry_drop_key(PbEntry *entry);
gboolean pb_entry_has_run(const PbEntry *entry);

/* In seconds since 1970. */
gint64 pb_entry_get_end_time(const PbEntry *entry);
