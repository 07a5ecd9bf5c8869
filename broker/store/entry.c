#include "store/entry.h"

#include "base/error.h"
#include "common/cleanup.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
    /* A running job keeps this much of its output even when its user's quota is spent. */
    GRANTED_OUTPUT_BYTES = 256 * 1024,
};

const char *const PB_PART_SUFFIXES[] = {"stdout", "stderr", "preview"};
const char *const PB_RECORD_SUFFIXES[] = {"open", "ran", "void"};

char *pb_entry_get_path(const PbEntry *entry, PbPart part)
{
    const char *suffix =
        part == PB_PART_RECORD ? PB_RECORD_SUFFIXES[entry->stage] : PB_PART_SUFFIXES[part];

    return g_strdup_printf("%s/%s.%s", entry->store->directory, entry->job, suffix);
}

void pb_entry_charge(PbEntry *entry, PbPart part, guint64 bytes)
{
    entry->bytes[part] += bytes;
    entry->shelf->bytes += bytes;
}

void pb_entry_drop_part(PbEntry *entry, PbPart part)
{
    if (entry->bytes[part] == 0 && part != PB_PART_RECORD)
        return;

    g_autofree char *path = pb_entry_get_path(entry, part);
    unlink(path);
    entry->shelf->bytes -= entry->bytes[part];
    entry->bytes[part] = 0;
}

static gboolean has_run(const PbEntry *entry)
{
    return entry->started || entry->stage == PB_RECORD_RAN;
}

/* Records share a key only where one ended without a step, freed it, and stayed open because the
 * journal was down. So the key is with the retry: the one that ran, or else the later one. */
static gboolean outranks(const PbEntry *entry, const PbEntry *holder)
{
    if (has_run(entry) != has_run(holder))
        return has_run(entry);
    return entry->header.created > holder->header.created;
}

void pb_entry_hold_key(PbEntry *entry)
{
    GHashTable *keys = entry->store->keys;
    char *key = entry->header.key;
    const PbEntry *holder = key ? g_hash_table_lookup(keys, key) : NULL;

    if (key && (!holder || outranks(entry, holder)))
        entry->shelf->keys += (guint)g_hash_table_replace(keys, key, entry);
}

void pb_entry_free_key(PbEntry *entry)
{
    if (entry->header.key && g_hash_table_lookup(entry->store->keys, entry->header.key) == entry) {
        g_hash_table_remove(entry->store->keys, entry->header.key);
        entry->shelf->keys--;
    }
    g_clear_pointer(&entry->header.key, g_free);
}

const char *pb_entry_get_job(const PbEntry *entry)
{
    return entry->job;
}

const PbRecordHeader *pb_entry_get_header(const PbEntry *entry)
{
    return &entry->header;
}

gboolean pb_entry_is_open(const PbEntry *entry)
{
    return entry->stage == PB_RECORD_OPEN;
}

static gboolean append(PbEntry *entry, PbPart part, const char *text, GError **error)
{
    g_autofree char *path = pb_entry_get_path(entry, part);
    pb_autofd int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    const off_t end = (off_t)entry->bytes[part];
    const gsize length = strlen(text);
    const ssize_t written = fd < 0 ? -1 : pwrite(fd, text, length, end);

    /* The cut removes what a crash left of a longer line. */
    if (written == (ssize_t)length && (!entry->recovered || ftruncate(fd, end + written) == 0)) {
        pb_entry_charge(entry, part, length);
        return TRUE;
    }
    errno = written < 0 ? errno : ENOSPC;
    pb_fail_errno(error, "write to the job store");
    if (fd >= 0 && (end == 0 ? unlink(path) : ftruncate(fd, end)) < 0)
        g_warning("%s may end in a part of a line: %s", path, g_strerror(errno));
    return FALSE;
}

gboolean pb_entry_append(PbEntry *entry, const char *line, GError **error)
{
    return append(entry, PB_PART_RECORD, line, error);
}

gboolean pb_entry_write_preview(PbEntry *entry, const char *preview, GError **error)
{
    return append(entry, PB_PART_PREVIEW, preview, error);
}

gboolean pb_entry_sync(const PbEntry *entry, GError **error)
{
    g_autofree char *path = pb_entry_get_path(entry, PB_PART_RECORD);
    pb_autofd int file = open(path, O_RDONLY | O_CLOEXEC);
    pb_autofd int directory = open(entry->store->directory, O_RDONLY | O_CLOEXEC);

    return (fdatasync(file) == 0 && fsync(directory) == 0) ||
           pb_fail_errno(error, "flush the job store");
}

static gboolean reserve(PbEntry *entry, PbPart part, guint64 bytes)
{
    if (!pb_shelf_make_room(entry->store, entry->shelf, bytes) &&
        entry->bytes[part] >= GRANTED_OUTPUT_BYTES)
        return FALSE;
    pb_entry_charge(entry, part, bytes);
    return TRUE;
}

static gboolean reserve_stdout(guint64 bytes, gpointer entry)
{
    return reserve(entry, PB_PART_STDOUT, bytes);
}

static gboolean reserve_stderr(guint64 bytes, gpointer entry)
{
    return reserve(entry, PB_PART_STDERR, bytes);
}

PbOutput *pb_entry_new_output(PbEntry *entry, guint stream)
{
    g_autofree char *path = pb_entry_get_path(entry, (PbPart)stream);

    return pb_output_new(path, entry->store->config->output_bytes,
                         stream == PB_PART_STDOUT ? reserve_stdout : reserve_stderr, entry);
}

PbOutput *pb_entry_open_output(const PbEntry *entry, guint stream, guint64 total)
{
    g_autofree char *path = pb_entry_get_path(entry, (PbPart)stream);

    return pb_output_open(path, total);
}

void pb_entry_end(PbEntry *entry, const PbRecordEnd *end, gboolean started)
{
    g_autofree char *line = end ? pb_record_format_end(end) : NULL;

    if (end && !pb_entry_append(entry, line, NULL)) {
        entry->unsaved = *end;
        entry->unsaved.result = g_strdup(end->result);
    }
    entry->started = started;
    if (started)
        pb_entry_hold_key(entry);
    else
        pb_entry_free_key(entry);
}

void pb_entry_close(PbEntry *entry, gboolean journal_took_it)
{
    g_autofree char *open_path = pb_entry_get_path(entry, PB_PART_RECORD);

    if (journal_took_it && !entry->unsaved.result) {
        entry->stage = entry->started ? PB_RECORD_RAN : PB_RECORD_VOID;

        g_autofree char *closed_path = pb_entry_get_path(entry, PB_PART_RECORD);
        if (rename(open_path, closed_path) < 0)
            entry->stage = PB_RECORD_OPEN;
    }
    entry->ended = g_get_real_time() / G_TIME_SPAN_SECOND;
    g_queue_push_tail(&entry->shelf->closed, entry);
}

static GBytes *read_part(const PbEntry *entry, PbPart part, const char *what, GError **error)
{
    g_autofree char *path = pb_entry_get_path(entry, part);
    char *text = NULL;
    gsize length = 0;

    if (g_file_get_contents(path, &text, &length, NULL))
        return g_bytes_new_take(text, length);
    pb_fail(error, PB_ERROR_NOT_FOUND,
            "the %s of job %s is no longer kept; see \"planctl audit %s\"", what, entry->job,
            entry->job);
    return NULL;
}

GBytes *pb_entry_read_record(const PbEntry *entry, GError **error)
{
    return read_part(entry, PB_PART_RECORD, "record", error);
}

char *pb_entry_read_preview(const PbEntry *entry, GError **error)
{
    g_autoptr(GBytes) bytes = read_part(entry, PB_PART_PREVIEW, "plan", error);

    return bytes ? g_utf8_make_valid(g_bytes_get_data(bytes, NULL), (gssize)g_bytes_get_size(bytes))
                 : NULL;
}

gboolean pb_entry_read_end(const PbEntry *entry, PbRecordEnd *end, GError **error)
{
    PbRecordRemains remains;
    gsize length = 0;

    *end = entry->unsaved;
    if (entry->unsaved.result) {
        end->result = g_strdup(entry->unsaved.result);
        return TRUE;
    }

    g_autoptr(GBytes) record = pb_entry_read_record(entry, error);
    const char *text = record ? g_bytes_get_data(record, &length) : NULL;
    if (record && !pb_record_parse_end(text, length, end)) {
        /* A power cut can keep the new name and lose the last line. */
        pb_record_recover(entry->job, text, length, &remains);
        end->result = g_steal_pointer(&remains.result);
        pb_record_remains_clear(&remains);
    }
    return record != NULL;
}
