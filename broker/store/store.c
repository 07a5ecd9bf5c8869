#include "store/store.h"

#include "base/error.h"
#include "build-config.h"
#include "common/cleanup.h"
#include "store/disk.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum {
    HEADER_BYTES = 512,
    SPARE_BYTES_PER_USER = 8 * 1024 * 1024,
};

/* No two of these are easily taken for each other. */
static const char ID_CHARACTERS[] = "abcdefghjkmnpqrstuvwxyz23456789";

struct PbStore {
    char *directory;
    char *spare;
    const PbConfig *config;
    GHashTable *entries; /* by job */
    GHashTable *keys;
    GHashTable *shelves; /* by uid */
};

/* One user's entries. */
typedef struct {
    PbEntryOwner owner;
    PbStore *store;
    uid_t uid;
    guint keys;
    GQueue closed; /* PbEntry, in the order in which they ended */
} Shelf;

/* Records share a key only where one ended without a step, freed it, and stayed open because the
 * journal was down. So the key is with the retry: the one that ran, or else the later one. */
static gboolean outranks(const PbEntry *entry, const PbEntry *holder)
{
    if (pb_entry_has_run(entry) != pb_entry_has_run(holder))
        return pb_entry_has_run(entry);
    return pb_entry_get_header(entry)->created > pb_entry_get_header(holder)->created;
}

static void hold_key(Shelf *shelf, PbEntry *entry)
{
    char *key = pb_entry_get_header(entry)->key;
    const PbEntry *holder = key ? pb_store_find_key(shelf->store, key) : NULL;

    if (key && (!holder || outranks(entry, holder)))
        shelf->keys += (guint)g_hash_table_replace(shelf->store->keys, key, entry);
}

static void free_key(Shelf *shelf, PbEntry *entry)
{
    const char *key = pb_entry_get_header(entry)->key;

    if (key && pb_store_find_key(shelf->store, key) == entry) {
        g_hash_table_remove(shelf->store->keys, key);
        shelf->keys--;
    }
    pb_entry_drop_key(entry);
}

static PbEntry *add_entry(Shelf *shelf, const char *job, const PbRecordHeader *header)
{
    PbEntry *entry = pb_entry_new(&shelf->owner, job, header);

    g_hash_table_insert(shelf->store->entries, (gpointer)pb_entry_get_job(entry), entry);
    return entry;
}

static void remove_entry(Shelf *shelf, PbEntry *entry)
{
    for (PbPart part = 0; part <= PB_PART_RECORD; part++)
        pb_entry_drop_part(entry, part);
    free_key(shelf, entry);
    g_queue_remove(&shelf->closed, entry);
    g_hash_table_remove(shelf->store->entries, pb_entry_get_job(entry));
}

/* The oldest finished job that guards no id and is not needed. */
static PbEntry *find_dispensable(const Shelf *shelf, gboolean only_in_spare)
{
    for (const GList *link = shelf->closed.head; link; link = link->next) {
        PbEntry *entry = link->data;

        if (!pb_entry_get_header(entry)->key && !pb_entry_is_needed(entry) &&
            (!only_in_spare || pb_entry_locate_part(entry, PB_PART_RECORD) == PB_SHELTER_SPARE))
            return entry;
    }
    return NULL;
}

/* Drops what it can of the user's finished jobs until `bytes` more fit, and says if they do. */
static gboolean make_room(PbEntryOwner *owner, guint64 bytes)
{
    Shelf *shelf = (Shelf *)owner;
    const guint64 quota = shelf->store->config->kept_bytes_per_user;
    PbEntry *entry;

    for (const GList *link = shelf->closed.head; link && owner->bytes + bytes > quota;
         link = link->next) {
        pb_entry_drop_part(link->data, PB_PART_STDOUT);
        pb_entry_drop_part(link->data, PB_PART_STDERR);
    }
    /* Output never pushes out a plan or a record. */
    if (bytes > 0)
        return owner->bytes + bytes <= quota;
    for (const GList *link = shelf->closed.head; link && owner->bytes > quota; link = link->next) {
        if (!pb_entry_is_needed(link->data))
            pb_entry_drop_part(link->data, PB_PART_COPIES);
    }
    for (const GList *link = shelf->closed.head; link && owner->bytes > quota; link = link->next)
        pb_entry_drop_part(link->data, PB_PART_PREVIEW);
    while (owner->bytes > quota && (entry = find_dispensable(shelf, FALSE)))
        remove_entry(shelf, entry);
    return owner->bytes <= quota;
}

/* Output goes before plans, and records stay. */
static gboolean make_spare_room(PbEntryOwner *owner, guint64 bytes)
{
    for (PbPart part = 0; part < PB_PART_RECORD; part++) {
        for (const GList *link = ((Shelf *)owner)->closed.head;
             link && owner->spare_bytes + bytes > SPARE_BYTES_PER_USER; link = link->next) {
            if (pb_entry_locate_part(link->data, part) == PB_SHELTER_SPARE)
                pb_entry_drop_part(link->data, part);
        }
    }
    return owner->spare_bytes + bytes <= SPARE_BYTES_PER_USER &&
           pb_disk_has_room(owner->spare, bytes);
}

static PbEntry *find_output_on_disk(const Shelf *shelf)
{
    for (const GList *link = shelf->closed.head; link; link = link->next) {
        if (pb_entry_locate_part(link->data, PB_PART_STDOUT) == PB_SHELTER_DISK ||
            pb_entry_locate_part(link->data, PB_PART_STDERR) == PB_SHELTER_DISK)
            return link->data;
    }
    return NULL;
}

/* Drops the oldest output of whoever keeps the most. Output pushes out none of a user who keeps
 * less than its own. */
static gboolean free_disk(PbEntryOwner *owner, PbPart part)
{
    guint64 most = part < PB_PART_PREVIEW ? owner->bytes : 0;
    PbEntry *victim = NULL;
    GHashTableIter iter;
    gpointer shelf;

    g_hash_table_iter_init(&iter, ((Shelf *)owner)->store->shelves);
    while (g_hash_table_iter_next(&iter, NULL, &shelf)) {
        const guint64 bytes = ((Shelf *)shelf)->owner.bytes;
        PbEntry *oldest = bytes >= most ? find_output_on_disk(shelf) : NULL;

        most = oldest ? bytes : most;
        victim = oldest ? oldest : victim;
    }
    if (!victim)
        return FALSE;
    pb_entry_drop_part(victim, PB_PART_STDOUT);
    pb_entry_drop_part(victim, PB_PART_STDERR);
    return TRUE;
}

static void return_to_disk(gpointer uid, gpointer data, gpointer unused)
{
    Shelf *shelf = data;

    if (shelf->owner.spare_bytes == 0)
        return;
    mkdir(shelf->store->directory, S_IRWXU);
    for (const GList *link = shelf->closed.head; link && pb_entry_return_to_disk(link->data);)
        link = link->next;
}

static void on_ended(PbEntryOwner *owner, PbEntry *entry)
{
    (pb_entry_has_run(entry) ? hold_key : free_key)((Shelf *)owner, entry);
}

static void on_closed(PbEntryOwner *owner, PbEntry *entry, gboolean again)
{
    Shelf *shelf = (Shelf *)owner;

    if (again)
        g_queue_remove(&shelf->closed, entry);
    g_queue_push_tail(&shelf->closed, entry);
    g_hash_table_foreach(shelf->store->shelves, return_to_disk, NULL);
}

static Shelf *get_shelf(PbStore *store, uid_t uid)
{
    Shelf *shelf = g_hash_table_lookup(store->shelves, &uid);

    if (!shelf) {
        shelf = g_new(Shelf, 1);
        *shelf = (Shelf){{store->directory, store->spare, store->config->output_bytes, 0, 0,
                          make_room, make_spare_room, free_disk, on_ended, on_closed},
                         store,
                         uid};
        g_hash_table_insert(store->shelves, &shelf->uid, shelf);
    }
    return shelf;
}

static void shelf_free(gpointer data)
{
    g_queue_clear(&((Shelf *)data)->closed);
    g_free(data);
}

static void expire(PbStore *store)
{
    const gint64 oldest =
        g_get_real_time() / G_TIME_SPAN_SECOND - (gint64)store->config->keep_seconds;
    GHashTableIter iter;
    gpointer shelf;

    g_hash_table_iter_init(&iter, store->shelves);
    while (g_hash_table_iter_next(&iter, NULL, &shelf)) {
        for (GList *link = ((Shelf *)shelf)->closed.head, *next;
             link && pb_entry_get_end_time(link->data) < oldest; link = next) {
            next = link->next;
            if (!pb_entry_is_needed(link->data))
                remove_entry(shelf, link->data);
        }
    }
}

/* Half of the share stays free of ids, so that they cannot keep out the plan that frees the disk.
 */
static gboolean admit_to_spare(Shelf *shelf, const PbRecordHeader *header, GError **error)
{
    const guint64 half = SPARE_BYTES_PER_USER / 2;
    PbEntry *entry;

    return_to_disk(NULL, shelf, NULL);
    if (shelf->owner.spare_bytes > half)
        make_spare_room(&shelf->owner, half);
    while (shelf->owner.spare_bytes > half && (entry = find_dispensable(shelf, TRUE)))
        remove_entry(shelf, entry);
    return shelf->owner.spare_bytes <= (header->key ? half : SPARE_BYTES_PER_USER) ||
           pb_fail(error, PB_ERROR_BUSY,
                   "the job store's disk is full, and your jobs fill the room that stands in for "
                   "it; wait for those that run, or free the disk with a plan that has no id");
}

static gboolean admit(PbStore *store, const PbRecordHeader *header, GError **error)
{
    Shelf *shelf = get_shelf(store, header->uid);
    PbEntry *entry;

    expire(store);
    while (shelf->closed.length >= store->config->kept_jobs_per_user + shelf->keys &&
           (entry = find_dispensable(shelf, FALSE)))
        remove_entry(shelf, entry);
    if (header->key && shelf->keys >= store->config->kept_ids_per_user)
        return pb_fail(
            error, PB_ERROR_BUSY,
            "the broker keeps %u of your ids already; send the plan without an id, or later",
            shelf->keys);
    if (!admit_to_spare(shelf, header, error))
        return FALSE;
    /* Running jobs can fill the quota with output, and must not lock their user out by it. */
    return make_room(&shelf->owner, 0) ||
           shelf->owner.bytes <= 2 * store->config->kept_bytes_per_user ||
           pb_fail(error, PB_ERROR_BUSY,
                   "your jobs fill your share of the job store; try again when some have ended or "
                   "expired");
}

PbEntry *pb_store_create(PbStore *store, PbRecordHeader *header, GError **error)
{
    Shelf *shelf = get_shelf(store, header->uid);
    char job[PB_JOB_ID_LENGTH + 1] = "";

    if (!admit(store, header, error)) {
        pb_record_header_clear(header);
        return NULL;
    }
    while (!job[0] || pb_store_find(store, job)) {
        for (gsize i = 0; i < PB_JOB_ID_LENGTH; i++)
            job[i] = ID_CHARACTERS[g_random_int_range(0, sizeof ID_CHARACTERS - 1)];
    }

    PbEntry *entry = add_entry(shelf, job, header);
    g_autofree char *line = pb_record_format_header(header);
    hold_key(shelf, entry);
    if (pb_entry_append(entry, line, error))
        return entry;
    remove_entry(shelf, entry);
    return NULL;
}

static const char *get_directory(const PbStore *store, PbShelter shelter)
{
    return shelter == PB_SHELTER_SPARE ? store->spare : store->directory;
}

static gboolean load_record(PbStore *store, PbShelter shelter, const char *name,
                            PbRecordStage stage, GError **error)
{
    g_autofree char *path = g_build_filename(get_directory(store, shelter), name, NULL);
    pb_autofd int fd = open(path, O_RDONLY | O_CLOEXEC);
    g_autoptr(GError) damage = NULL;
    char text[HEADER_BYTES];
    const ssize_t length = read(fd, text, sizeof text);
    PbRecordHeader header;
    struct stat st;

    if (length < 0 || fstat(fd, &st) < 0)
        return pb_fail(error, PB_ERROR_FAILED,
                       "%s cannot be read; give it back to the planbroker account", path);
    if (!pb_record_parse_header(text, (gsize)length, &header, &damage)) {
        if (damage->code == PB_ERROR_LIMIT_EXCEEDED)
            return pb_fail(error, PB_ERROR_FAILED, "%s: %s", path, damage->message);
        g_warning("removing %s: %s", path, damage->message);
        unlink(path);
        return TRUE;
    }

    Shelf *shelf = get_shelf(store, header.uid);
    PbEntry *entry = add_entry(shelf, name, &header);
    pb_entry_adopt_record(entry, stage, (guint64)st.st_size, st.st_mtime, shelter);
    if (stage == PB_RECORD_VOID)
        pb_entry_drop_key(entry);
    hold_key(shelf, entry);
    if (stage != PB_RECORD_OPEN)
        g_queue_push_tail(&shelf->closed, entry);
    return TRUE;
}

static void load_part(PbStore *store, PbShelter shelter, const char *name, PbPart part)
{
    g_autofree char *job = g_strndup(name, PB_JOB_ID_LENGTH);
    g_autofree char *path = g_build_filename(get_directory(store, shelter), name, NULL);
    PbEntry *entry = pb_store_find(store, job);
    struct stat st;

    if (!entry || pb_entry_locate_part(entry, part) != PB_SHELTER_NONE || stat(path, &st) < 0 ||
        st.st_size == 0)
        unlink(path);
    else
        pb_entry_adopt_part(entry, part, (guint64)st.st_size, shelter);
}

static gboolean has_suffix(const char *name, const char *suffix)
{
    return strspn(name, ID_CHARACTERS) == PB_JOB_ID_LENGTH && name[PB_JOB_ID_LENGTH] == '.' &&
           g_str_equal(name + PB_JOB_ID_LENGTH + 1, suffix);
}

static int compare_times(gint64 first, gint64 second)
{
    return (first > second) - (first < second);
}

static int compare_creation(const PbEntry *first, const PbEntry *second)
{
    return compare_times(pb_entry_get_header(first)->created, pb_entry_get_header(second)->created);
}

static int compare_ends(gconstpointer first, gconstpointer second, gpointer unused)
{
    const int order = compare_times(pb_entry_get_end_time(first), pb_entry_get_end_time(second));

    return order != 0 ? order : compare_creation(first, second);
}

static void sort_shelf(gpointer uid, gpointer shelf, gpointer unused)
{
    g_queue_sort(&((Shelf *)shelf)->closed, compare_ends, NULL);
}

static gboolean load_records(PbStore *store, PbShelter shelter, GStrv names, GError **error)
{
    for (; *names; names++) {
        g_autofree char *job = g_strndup(*names, PB_JOB_ID_LENGTH);

        for (guint stage = 0; PB_RECORD_SUFFIXES[stage]; stage++) {
            if (has_suffix(*names, PB_RECORD_SUFFIXES[stage]) && !pb_store_find(store, job) &&
                !load_record(store, shelter, *names, (PbRecordStage)stage, error))
                return FALSE;
        }
    }
    return TRUE;
}

static void load_parts(PbStore *store, PbShelter shelter, GStrv names)
{
    for (; *names; names++) {
        for (guint part = 0; PB_PART_SUFFIXES[part]; part++) {
            if (has_suffix(*names, PB_PART_SUFFIXES[part]))
                load_part(store, shelter, *names, (PbPart)part);
        }
    }
}

/* Where a file is in both directories, the spare one is the newer. */
static gboolean load(PbStore *store, GError **error)
{
    g_auto(GStrv) spared = pb_disk_list(store->spare, error);
    g_auto(GStrv) names = spared ? pb_disk_list(store->directory, error) : NULL;

    if (!names || !load_records(store, PB_SHELTER_SPARE, spared, error) ||
        !load_records(store, PB_SHELTER_DISK, names, error))
        return FALSE;
    load_parts(store, PB_SHELTER_SPARE, spared);
    load_parts(store, PB_SHELTER_DISK, names);
    g_hash_table_foreach(store->shelves, sort_shelf, NULL);
    g_hash_table_foreach(store->shelves, return_to_disk, NULL);
    return TRUE;
}

PbStore *pb_store_open(const char *directory, const char *spare, const PbConfig *config,
                       GError **error)
{
    PbStore *store = g_new0(PbStore, 1);

    store->directory = g_build_filename(directory, "jobs", NULL);
    store->spare = spare ? g_build_filename(spare, "jobs", NULL) : NULL;
    store->config = config;
    store->entries =
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)pb_entry_free);
    store->keys = g_hash_table_new(g_str_hash, g_str_equal);
    store->shelves = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, shelf_free);
    if (!load(store, error))
        g_clear_pointer(&store, pb_store_free);
    return store;
}

void pb_store_free(PbStore *store)
{
    g_hash_table_unref(store->keys);
    g_hash_table_unref(store->shelves);
    g_hash_table_unref(store->entries);
    g_free(store->directory);
    g_free(store->spare);
    g_free(store);
}

char *pb_store_locate_copies(const char *job)
{
    return g_strdup_printf(PB_STATE_DIR "/jobs/%s.%s", job, PB_PART_SUFFIXES[PB_PART_COPIES]);
}

PbEntry *pb_store_find(PbStore *store, const char *job)
{
    return g_hash_table_lookup(store->entries, job);
}

PbEntry *pb_store_find_key(PbStore *store, const char *key)
{
    return g_hash_table_lookup(store->keys, key);
}

static int compare_listed(gconstpointer a, gconstpointer b)
{
    return compare_creation(*(PbEntry *const *)a, *(PbEntry *const *)b);
}

GPtrArray *pb_store_list(PbStore *store, const uid_t *uid)
{
    GPtrArray *list = g_ptr_array_new();
    GHashTableIter iter;
    gpointer entry;

    expire(store);
    g_hash_table_iter_init(&iter, store->entries);
    while (g_hash_table_iter_next(&iter, NULL, &entry)) {
        if (!uid || pb_entry_get_header(entry)->uid == *uid)
            g_ptr_array_add(list, entry);
    }
    g_ptr_array_sort(list, compare_listed);
    return list;
}
