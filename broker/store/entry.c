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

const char *const PB_PART_SUFFIXES[] = {"stdout", "stderr", "preview", NULL};
const char *const PB_RECORD_SUFFIXES[] = {"open", "ran", "void", NULL};

struct PbEntry {
    PbEntryOwner *owner;
    char job[PB_JOB_ID_LENGTH + 1];
    PbRecordHeader header;
    PbRecordStage stage;
    gboolean started;
    gboolean recovered; /* an earlier daemon left it open */
    gint64 ended;
    guint64 bytes[PB_PART_RECORD + 1];
    PbRecordEnd unsaved; /* a final result that the disk did not take */
};

PbEntry *pb_entry_new(PbEntryOwner *owner, const char *job, const PbRecordHeader *header)
{
    PbEntry *entry = g_new0(PbEntry, 1);

    entry->owner = owner;
    entry->header = *header;
    g_strlcpy(entry->job, job, sizeof entry->job);
    return entry;
}

void pb_entry_free(PbEntry *entry)
{
    pb_record_header_clear(&entry->header);
    g_free(entry->unsaved.result);
    g_free(entry);
}

static char *get_path(const PbEntry *entry, PbPart part)
{
    const char *suffix =
        part == PB_PART_RECORD ? PB_RECORD_SUFFIXES[entry->stage] : PB_PART_SUFFIXES[part];

    return g_strdup_printf("%s/%s.%s", entry->owner->directory, entry->job, suffix);
}

static void charge(PbEntry *entry, PbPart part, guint64 bytes)
{
    entry->bytes[part] += bytes;
    entry->owner->bytes += bytes;
}

void pb_entry_drop_part(PbEntry *entry, PbPart part)
{
    if (entry->bytes[part] == 0 && part != PB_PART_RECORD)
        return;

    g_autofree char *path = get_path(entry, part);
    unlink(path);
    entry->owner->bytes -= entry->bytes[part];
    entry->bytes[part] = 0;
}

gboolean pb_entry_has_run(const PbEntry *entry)
{
    return entry->started || entry->stage == PB_RECORD_RAN;
}

void pb_entry_drop_key(PbEntry *entry)
{
    g_clear_pointer(&entry->header.key, g_free);
}

gint64 pb_entry_get_end_time(const PbEntry *entry)
{
    return entry->ended;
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
    g_autofree char *path = get_path(entry, part);
    pb_autofd int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    const off_t end = (off_t)entry->bytes[part];
    const gsize length = strlen(text);
    const ssize_t written = fd < 0 ? -1 : pwrite(fd, text, length, end);

    /* The cut removes what a crash left of a longer line. */
    if (written == (ssize_t)length && (!entry->recovered || ftruncate(fd, end + written) == 0)) {
        charge(entry, part, length);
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
    g_autofree char *path = get_path(entry, PB_PART_RECORD);
    pb_autofd int file = open(path, O_RDONLY | O_CLOEXEC);
    pb_autofd int directory = open(entry->owner->directory, O_RDONLY | O_CLOEXEC);

    return (fdatasync(file) == 0 && fsync(directory) == 0) ||
           pb_fail_errno(error, "flush the job store");
}

static gboolean reserve(PbEntry *entry, PbPart part, guint64 bytes)
{
    if (!entry->owner->make_room(entry->owner, bytes) && entry->bytes[part] >= GRANTED_OUTPUT_BYTES)
        return FALSE;
    charge(entry, part, bytes);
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

PbOutput *pb_entry_new_output(PbEntry *entry, PbStream stream)
{
    g_autofree char *path = get_path(entry, (PbPart)stream);

    return pb_output_new(path, entry->owner->output_capacity,
                         stream == PB_STDOUT ? reserve_stdout : reserve_stderr, entry);
}

PbOutput *pb_entry_open_output(const PbEntry *entry, PbStream stream, guint64 total)
{
    g_autofree char *path = get_path(entry, (PbPart)stream);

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
    entry->owner->ended(entry->owner, entry);
}

void pb_entry_close(PbEntry *entry, gboolean journal_took_it)
{
    g_autofree char *open_path = get_path(entry, PB_PART_RECORD);

    if (journal_took_it && !entry->unsaved.result) {
        entry->stage = entry->started ? PB_RECORD_RAN : PB_RECORD_VOID;

        g_autofree char *closed_path = get_path(entry, PB_PART_RECORD);
        if (rename(open_path, closed_path) < 0)
            entry->stage = PB_RECORD_OPEN;
    }
    entry->ended = g_get_real_time() / G_TIME_SPAN_SECOND;
    entry->owner->closed(entry->owner, entry);
}

static GBytes *read_part(const PbEntry *entry, PbPart part, const char *what, GError **error)
{
    g_autofree char *path = get_path(entry, part);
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

/* Up to the end of its last whole line, which is where the next one goes. */
static guint64 measure_whole_lines(const PbEntry *entry)
{
    g_autoptr(GBytes) record = pb_entry_read_record(entry, NULL);
    gsize length = 0;
    const char *text = record ? g_bytes_get_data(record, &length) : NULL;
    const char *newline = text ? memrchr(text, '\n', length) : NULL;

    return newline ? (guint64)(newline - text) + 1 : 0;
}

void pb_entry_adopt_record(PbEntry *entry, PbRecordStage stage, guint64 bytes, gint64 modified)
{
    entry->stage = stage;
    entry->recovered = stage == PB_RECORD_OPEN;
    entry->ended = modified;
    charge(entry, PB_PART_RECORD, entry->recovered ? measure_whole_lines(entry) : bytes);
}

void pb_entry_adopt_part(PbEntry *entry, PbPart part, guint64 bytes)
{
    charge(entry, part, bytes);
}
