/* Inside the store. store.c keeps the index and the quotas, and entry.c one job's files. */
#pragma once

#include "store/store.h"

typedef enum {
    PB_PART_STDOUT,
    PB_PART_STDERR,
    PB_PART_PREVIEW,
    PB_PART_RECORD,
    PB_PART_COUNT,
} PbPart;

/* A record's file name ends in the word for its stage. */
typedef enum {
    PB_RECORD_OPEN,
    PB_RECORD_RAN,
    PB_RECORD_VOID,
    PB_RECORD_STAGES,
} PbRecordStage;

extern const char *const PB_PART_SUFFIXES[];
extern const char *const PB_RECORD_SUFFIXES[];

typedef struct {
    uid_t uid;
    guint64 bytes;
    guint keys;
    GQueue closed; /* PbEntry, in the order in which they ended */
} PbShelf;

struct PbStore {
    char *directory;
    const PbConfig *config;
    GHashTable *entries; /* by job */
    GHashTable *keys;
    GHashTable *shelves; /* by uid */
};

struct PbEntry {
    PbStore *store;
    PbShelf *shelf;
    char job[PB_JOB_ID_LENGTH + 1];
    PbRecordHeader header;
    PbRecordStage stage;
    gboolean started;
    gboolean recovered; /* an earlier daemon left it open */
    gint64 ended;       /* seconds since 1970 */
    guint64 bytes[PB_PART_COUNT];
    PbRecordEnd unsaved; /* a final result that the disk did not take */
};

char *pb_entry_get_path(const PbEntry *entry, PbPart part);
void pb_entry_charge(PbEntry *entry, PbPart part, guint64 bytes);
void pb_entry_drop_part(PbEntry *entry, PbPart part);
void pb_entry_hold_key(PbEntry *entry);
void pb_entry_free_key(PbEntry *entry);

/* Drops what it can of the user's finished jobs until `bytes` more fit, and says if they do. */
gboolean pb_shelf_make_room(PbStore *store, PbShelf *shelf, guint64 bytes);
