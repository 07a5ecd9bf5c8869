#include "store/entry.h"

#include "base/error.h"
#include "common/cleanup.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

enum {
    HEADER_BYTES = 512,
};

/* No two of these are easily taken for each other. */
static const char ID_CHARACTERS[] = "abcdefghjkmnpqrstuvwxyz23456789";

static void entry_free(gpointer data)
{
    PbEntry *entry = data;

    pb_record_header_clear(&entry->header);
    g_free(entry->unsaved.result);
    g_free(entry);
}

static void shelf_free(gpointer data)
{
    g_queue_clear(&((PbShelf *)data)->closed);
    g_free(data);
}

static PbShelf *get_shelf(PbStore *store, uid_t uid)
{
    PbShelf *shelf = g_hash_table_lookup(store->shelves, &uid);

    if (!shelf) {
        shelf = g_new0(PbShelf, 1);
        shelf->uid = uid;
        g_hash_table_insert(store->shelves, &shelf->uid, shelf);
    }
    return shelf;
}

static PbEntry *add_entry(PbStore *store, const char *job, const PbRecordHeader *header)
{
    PbEntry *entry = g_new0(PbEntry, 1);

    entry->store = store;
    entry->shelf = get_shelf(store, header->uid);
    entry->header = *header;
    g_strlcpy(entry->job, job, sizeof entry->job);
    g_hash_table_insert(store->entries, entry->job, entry);
    return entry;
}

static void remove_entry(PbEntry *entry)
{
    for (guint part = 0; part < PB_PART_COUNT; part++)
        pb_entry_drop_part(entry, (PbPart)part);
    pb_entry_free_key(entry);
    g_queue_remove(&entry->shelf->closed, entry);
    g_hash_table_remove(entry->store->entries, entry->job);
}

/* The oldest finished job that guards no id and owes the journal nothing. */
static PbEntry *find_dispensable(const PbShelf *shelf)
{
    for (const GList *link = shelf->closed.head; link; link = link->next) {
        PbEntry *entry = link->data;

        if (!entry->header.key && !pb_entry_is_open(entry))
            return entry;
    }
    return NULL;
}

gboolean pb_shelf_make_room(PbStore *store, PbShelf *shelf, guint64 bytes)
{
    const guint64 quota = store->config->kept_bytes_per_user;
    PbEntry *entry;

    for (const GList *link = shelf->closed.head; link && shelf->bytes + bytes > quota;
         link = link->next) {
        pb_entry_drop_part(link->data, PB_PART_STDOUT);
        pb_entry_drop_part(link->data, PB_PART_STDERR);
    }
    /* Output never pushes out a plan or a record. */
    if (bytes > 0)
        return shelf->bytes + bytes <= quota;
    for (const GList *link = shelf->closed.head; link && shelf->bytes > quota; link = link->next)
        pb_entry_drop_part(link->data, PB_PART_PREVIEW);
    while (shelf->bytes > quota && (entry = find_dispensable(shelf)))
        remove_entry(entry);
    return shelf->bytes <= quota;
}

static void expire(PbStore *store)
{
    const gint64 oldest =
        g_get_real_time() / G_TIME_SPAN_SECOND - (gint64)store->config->keep_seconds;
    GHashTableIter iter;
    gpointer shelf;

    g_hash_table_iter_init(&iter, store->shelves);
    while (g_hash_table_iter_next(&iter, NULL, &shelf)) {
        GQueue *closed = &((PbShelf *)shelf)->closed;

        while (closed->head && ((PbEntry *)closed->head->data)->ended < oldest)
            remove_entry(closed->head->data);
    }
}

static gboolean admit(PbStore *store, const PbRecordHeader *header, GError **error)
{
    PbShelf *shelf = get_shelf(store, header->uid);
    PbEntry *entry;

    expire(store);
    while (shelf->closed.length >= store->config->kept_jobs_per_user + shelf->keys &&
           (entry = find_dispensable(shelf)))
        remove_entry(entry);
    if (header->key && shelf->keys >= store->config->kept_ids_per_user)
        return pb_fail(
            error, PB_ERROR_BUSY,
            "the broker keeps %u of your ids already; send the plan without an id, or later",
            shelf->keys);
    /* Running jobs can fill the quota with output, and must not lock their user out by it. */
    return pb_shelf_make_room(store, shelf, 0) ||
           shelf->bytes <= 2 * store->config->kept_bytes_per_user ||
           pb_fail(error, PB_ERROR_BUSY,
                   "your jobs fill your share of the job store; try again when some have ended or "
                   "expired");
}

PbEntry *pb_store_create(PbStore *store, PbRecordHeader *header, GError **error)
{
    char job[PB_JOB_ID_LENGTH + 1] = "";

    if (!admit(store, header, error)) {
        pb_record_header_clear(header);
        return NULL;
    }
    while (!job[0] || pb_store_find(store, job)) {
        for (gsize i = 0; i < PB_JOB_ID_LENGTH; i++)
            job[i] = ID_CHARACTERS[g_random_int_range(0, sizeof ID_CHARACTERS - 1)];
    }

    PbEntry *entry = add_entry(store, job, header);
    g_autofree char *line = pb_record_format_header(header);
    pb_entry_hold_key(entry);
    if (pb_entry_append(entry, line, error))
        return entry;
    remove_entry(entry);
    return NULL;
}

/* Up to the end of its last whole line, which is where the next one goes. */
static guint64 measure_whole_lines(const PbEntry *entry)
{
    g_autoptr(GBytes) record = pb_entry_read_record(entry, NULL);
    gsize length = 0;
    const char *text = record ? g_bytes_get_data(record, &length) : NULL;
    const char *newline = text ? memrchr(text, '\n', length) : NULL;

    return newline ? (guint64)(newline - text) + 1 : 0;
}

static gboolean load_record(PbStore *store, const char *name, PbRecordStage stage, GError **error)
{
    g_autofree char *path = g_build_filename(store->directory, name, NULL);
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

    PbEntry *entry = add_entry(store, name, &header);
    entry->stage = stage;
    entry->recovered = stage == PB_RECORD_OPEN;
    entry->ended = st.st_mtime;
    pb_entry_charge(entry, PB_PART_RECORD,
                    entry->recovered ? measure_whole_lines(entry) : (guint64)st.st_size);
    if (stage == PB_RECORD_VOID)
        pb_entry_free_key(entry);
    pb_entry_hold_key(entry);
    if (!entry->recovered)
        g_queue_push_tail(&entry->shelf->closed, entry);
    return TRUE;
}

static void load_part(PbStore *store, const char *name, PbPart part)
{
    g_autofree char *job = g_strndup(name, PB_JOB_ID_LENGTH);
    g_autofree char *path = g_build_filename(store->directory, name, NULL);
    PbEntry *entry = pb_store_find(store, job);
    struct stat st;

    if (!entry || stat(path, &st) < 0 || st.st_size == 0)
        unlink(path);
    else
        pb_entry_charge(entry, part, (guint64)st.st_size);
}

static gboolean has_suffix(const char *name, const char *suffix)
{
    return strspn(name, ID_CHARACTERS) == PB_JOB_ID_LENGTH && name[PB_JOB_ID_LENGTH] == '.' &&
           g_str_equal(name + PB_JOB_ID_LENGTH + 1, suffix);
}

static int compare_ends(gconstpointer a, gconstpointer b, gpointer unused)
{
    const PbEntry *first = a;
    const PbEntry *second = b;
    const gint64 order = first->ended != second->ended
                             ? first->ended - second->ended
                             : first->header.created - second->header.created;

    return (order > 0) - (order < 0);
}

static void sort_shelf(gpointer uid, gpointer shelf, gpointer unused)
{
    g_queue_sort(&((PbShelf *)shelf)->closed, compare_ends, NULL);
}

static gboolean load(PbStore *store, GDir *directory, GError **error)
{
    const char *name;

    while ((name = g_dir_read_name(directory))) {
        g_autofree char *job = g_strndup(name, PB_JOB_ID_LENGTH);

        for (guint stage = 0; stage < PB_RECORD_STAGES; stage++) {
            if (has_suffix(name, PB_RECORD_SUFFIXES[stage]) && !pb_store_find(store, job) &&
                !load_record(store, name, (PbRecordStage)stage, error))
                return FALSE;
        }
    }
    g_dir_rewind(directory);
    while ((name = g_dir_read_name(directory))) {
        for (guint part = 0; part < PB_PART_RECORD; part++) {
            if (has_suffix(name, PB_PART_SUFFIXES[part]))
                load_part(store, name, (PbPart)part);
        }
    }
    g_hash_table_foreach(store->shelves, sort_shelf, NULL);
    expire(store);
    return TRUE;
}

PbStore *pb_store_open(const char *directory, const PbConfig *config, GError **error)
{
    PbStore *store = g_new0(PbStore, 1);

    store->directory = g_build_filename(directory, "jobs", NULL);
    store->config = config;
    store->entries = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, entry_free);
    store->keys = g_hash_table_new(g_str_hash, g_str_equal);
    store->shelves = g_hash_table_new_full(g_int_hash, g_int_equal, NULL, shelf_free);
    mkdir(store->directory, S_IRWXU);

    g_autoptr(GDir) jobs = g_dir_open(store->directory, 0, error);
    if (!jobs || !load(store, jobs, error))
        g_clear_pointer(&store, pb_store_free);
    return store;
}

void pb_store_free(PbStore *store)
{
    g_hash_table_unref(store->keys);
    g_hash_table_unref(store->shelves);
    g_hash_table_unref(store->entries);
    g_free(store->directory);
    g_free(store);
}

PbEntry *pb_store_find(PbStore *store, const char *job)
{
    return g_hash_table_lookup(store->entries, job);
}

PbEntry *pb_store_find_key(PbStore *store, const char *key)
{
    return g_hash_table_lookup(store->keys, key);
}

static int compare_creation(gconstpointer a, gconstpointer b)
{
    const gint64 first = (*(PbEntry *const *)a)->header.created;
    const gint64 second = (*(PbEntry *const *)b)->header.created;

    return (first > second) - (first < second);
}

GPtrArray *pb_store_list(PbStore *store, const uid_t *uid)
{
    GPtrArray *list = g_ptr_array_new();
    GHashTableIter iter;
    gpointer entry;

    expire(store);
    g_hash_table_iter_init(&iter, store->entries);
    while (g_hash_table_iter_next(&iter, NULL, &entry)) {
        if (!uid || ((PbEntry *)entry)->header.uid == *uid)
            g_ptr_array_add(list, entry);
    }
    g_ptr_array_sort(list, compare_creation);
    return list;
}
