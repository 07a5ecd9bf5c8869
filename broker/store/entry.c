#include "store/entry.h"

#include "base/error.h"
#include "common/cleanup.h"
#include "store/disk.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
    /* A running job keeps this much of its output even when its user's quota is spent, or the
     * disk is full. */
    GRANTED_OUTPUT_BYTES = 256 * 1024,
    SPARE_PAGE_BYTES = 4096,
};

const char *const PB_PART_SUFFIXES[] = {"stdout", "stderr", "preview", "copies", NULL};
const char *const PB_RECORD_SUFFIXES[] = {"open", "ran", "void", NULL};

struct PbEntry {
    PbEntryOwner *owner;
    char job[PB_JOB_ID_LENGTH + 1];
    PbRecordHeader header;
    PbRecordStage stage;
    gboolean started;
    gboolean recovered; /* an earlier daemon left it open */
    gboolean closed;
    guint holds;
    gint64 ended;
    guint64 bytes[PB_PART_RECORD + 1];
    gboolean in_spare[PB_PART_RECORD + 1];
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

static char *get_path_in(const PbEntry *entry, const char *directory, PbPart part)
{
    const char *suffix =
        part == PB_PART_RECORD ? PB_RECORD_SUFFIXES[entry->stage] : PB_PART_SUFFIXES[part];

    return g_strdup_printf("%s/%s.%s", directory, entry->job, suffix);
}

static char *get_path(const PbEntry *entry, PbPart part)
{
    return get_path_in(entry, entry->in_spare[part] ? entry->owner->spare : entry->owner->directory,
                       part);
}

static guint64 measure_spare(const PbEntry *entry, PbPart part)
{
    return entry->in_spare[part] ? entry->bytes[part] + SPARE_PAGE_BYTES : 0;
}

static void book(PbEntry *entry, PbPart part, guint64 bytes, gboolean in_spare)
{
    entry->owner->bytes += bytes - entry->bytes[part];
    entry->owner->spare_bytes -= measure_spare(entry, part);
    entry->bytes[part] = bytes;
    entry->in_spare[part] = in_spare;
    entry->owner->spare_bytes += measure_spare(entry, part);
}

static void charge(PbEntry *entry, PbPart part, guint64 bytes)
{
    book(entry, part, entry->bytes[part] + bytes, entry->in_spare[part]);
}

PbShelter pb_entry_locate_part(const PbEntry *entry, PbPart part)
{
    if (entry->in_spare[part])
        return PB_SHELTER_SPARE;
    return entry->bytes[part] > 0 || part == PB_PART_RECORD ? PB_SHELTER_DISK : PB_SHELTER_NONE;
}

void pb_entry_drop_part(PbEntry *entry, PbPart part)
{
    if (pb_entry_locate_part(entry, part) == PB_SHELTER_NONE)
        return;

    g_autofree char *on_disk = get_path_in(entry, entry->owner->directory, part);
    g_autofree char *path = get_path(entry, part);
    if (entry->in_spare[part])
        unlink(on_disk);
    unlink(path);
    book(entry, part, 0, FALSE);
}

/* A reboot empties the spare directory, and an outdated record would then deny that steps ran. So
 * the disk keeps only the header, which guards the id, and the start of a step that has no name. */
static gboolean leave_stub(const PbEntry *entry, const char *path)
{
    g_autofree char *header = pb_record_format_header(&entry->header);
    g_autofree char *step = pb_record_format_step("{}");
    g_autofree char *stub = g_strconcat(header, step, NULL);
    const ssize_t length = (ssize_t)strlen(stub);
    pb_autofd int fd = open(path, O_WRONLY | O_CLOEXEC);

    return pwrite(fd, stub, (size_t)length, 0) == length && ftruncate(fd, length) == 0;
}

static gboolean move_to_spare(PbEntry *entry, PbPart part)
{
    g_autofree char *from = get_path(entry, part);
    g_autofree char *to = get_path_in(entry, entry->owner->spare, part);

    if (!pb_disk_copy(from, to))
        return FALSE;
    if (access(from, F_OK) == 0 && !(part == PB_PART_RECORD && leave_stub(entry, from)) &&
        unlink(from) < 0) {
        unlink(to);
        return FALSE;
    }
    g_debug("job %s: a file moves to the spare directory", entry->job);
    book(entry, part, entry->bytes[part], TRUE);
    return TRUE;
}

/* After a write of `bytes` more has failed: whether another try may succeed. */
static gboolean find_room(PbEntry *entry, PbPart part, guint64 bytes, int cause)
{
    PbEntryOwner *owner = entry->owner;

    if (entry->in_spare[part] || !pb_disk_is_unwritable(cause))
        return FALSE;
    if (pb_disk_is_full(cause) && owner->free_disk(owner, part))
        return TRUE;
    /* A job that was admitted gets its record, so that its cleanups run. */
    return owner->spare &&
           (part == PB_PART_RECORD || owner->make_spare_room(owner, entry->bytes[part] + bytes)) &&
           move_to_spare(entry, part);
}

gboolean pb_entry_return_to_disk(PbEntry *entry)
{
    for (int part = PB_PART_RECORD; part >= 0; part--) {
        if (!entry->in_spare[part])
            continue;

        g_autofree char *from = get_path(entry, part);
        g_autofree char *to = get_path_in(entry, entry->owner->directory, part);
        if (!pb_disk_has_room(entry->owner->directory, entry->bytes[part]) ||
            !pb_disk_copy(from, to))
            return FALSE;
        unlink(from);
        book(entry, part, entry->bytes[part], FALSE);
    }
    return TRUE;
}

void pb_entry_hold(PbEntry *entry)
{
    entry->holds++;
}

void pb_entry_release(PbEntry *entry)
{
    entry->holds--;
}

gboolean pb_entry_is_needed(const PbEntry *entry)
{
    return entry->holds > 0 || pb_entry_is_open(entry);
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

/* Returns 0 or an errno. */
static int write_end(const PbEntry *entry, PbPart part, const char *text, gsize length)
{
    g_autofree char *path = get_path(entry, part);
    pb_autofd int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
    const off_t end = (off_t)entry->bytes[part];
    const ssize_t written = fd < 0 ? -1 : pwrite(fd, text, length, end);

    /* The cut removes what a crash left of a longer line. */
    if (written == (ssize_t)length && (!entry->recovered || ftruncate(fd, end + written) == 0))
        return 0;

    const int cause = written < 0 ? errno : ENOSPC;
    if (fd >= 0 && (end == 0 ? unlink(path) : ftruncate(fd, end)) < 0)
        g_warning("%s may end in a part of a line: %s", path, g_strerror(errno));
    return cause;
}

static gboolean append(PbEntry *entry, PbPart part, const char *text, GError **error)
{
    const gsize length = strlen(text);
    int cause = write_end(entry, part, text, length);

    while (cause != 0 && find_room(entry, part, length, cause))
        cause = write_end(entry, part, text, length);
    if (cause != 0) {
        errno = cause;
        return pb_fail_errno(error, "write to the job store");
    }
    charge(entry, part, length);
    return TRUE;
}

gboolean pb_entry_append(PbEntry *entry, const char *line, GError **error)
{
    return append(entry, PB_PART_RECORD, line, error);
}

gboolean pb_entry_write_preview(PbEntry *entry, const char *preview, GError **error)
{
    return append(entry, PB_PART_PREVIEW, preview, error);
}

void pb_entry_count_copies(PbEntry *entry)
{
    g_autofree char *path = get_path(entry, PB_PART_COPIES);
    struct stat st;

    book(entry, PB_PART_COPIES, stat(path, &st) == 0 ? (guint64)st.st_size : 0, FALSE);
}

/* The main loop may move the record meanwhile, so this asks the directories where it is. */
gboolean pb_entry_sync(const PbEntry *entry, GError **error)
{
    const PbEntryOwner *owner = entry->owner;
    g_autofree char *path = get_path_in(entry, owner->directory, PB_PART_RECORD);
    g_autofree char *spare = owner->spare ? get_path_in(entry, owner->spare, PB_PART_RECORD) : NULL;
    pb_autofd int file = open(path, O_RDONLY | O_CLOEXEC);

    if (file < 0 && errno == ENOENT && spare && access(spare, F_OK) == 0)
        return TRUE;

    pb_autofd int directory = open(owner->directory, O_RDONLY | O_CLOEXEC);
    return (fdatasync(file) == 0 && fsync(directory) == 0) ||
           pb_fail_errno(error, "flush the job store");
}

static gboolean make_margin(PbEntryOwner *owner, PbPart part, guint64 bytes)
{
    while (!pb_disk_has_room(owner->directory, bytes)) {
        if (!owner->free_disk(owner, part))
            return FALSE;
    }
    return TRUE;
}

static gboolean reserve(PbEntry *entry, PbPart part, guint64 bytes)
{
    PbEntryOwner *owner = entry->owner;
    const gboolean granted = entry->bytes[part] < GRANTED_OUTPUT_BYTES;
    const gboolean in_quota = owner->make_room(owner, bytes);
    const gboolean fits = entry->in_spare[part]
                              ? granted && owner->make_spare_room(owner, bytes)
                              : granted || (in_quota && make_margin(owner, part, bytes));

    if (fits)
        charge(entry, part, bytes);
    return fits;
}

static char *rescue(PbEntry *entry, PbPart part, int cause, guint64 kept)
{
    const gboolean helped = kept < GRANTED_OUTPUT_BYTES
                                ? find_room(entry, part, 0, cause)
                                : pb_disk_is_full(cause) && !entry->in_spare[part] &&
                                      entry->owner->free_disk(entry->owner, part);

    return helped ? get_path(entry, part) : NULL;
}

static char *rescue_stdout(int cause, guint64 kept, gpointer entry)
{
    return rescue(entry, PB_PART_STDOUT, cause, kept);
}

static char *rescue_stderr(int cause, guint64 kept, gpointer entry)
{
    return rescue(entry, PB_PART_STDERR, cause, kept);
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
    PbOutput *output = pb_output_new(path, entry->owner->output_capacity,
                                     stream == PB_STDOUT ? reserve_stdout : reserve_stderr, entry);

    pb_output_set_rescue(output, stream == PB_STDOUT ? rescue_stdout : rescue_stderr);
    return output;
}

PbOutput *pb_entry_open_output(const PbEntry *entry, PbStream stream, guint64 total)
{
    g_autofree char *path = get_path(entry, (PbPart)stream);

    return pb_output_open(path, total);
}

static gboolean rename_record(const PbEntry *entry, const char *directory, PbRecordStage stage)
{
    g_autofree char *from = get_path_in(entry, directory, PB_PART_RECORD);
    g_autofree char *to =
        g_strdup_printf("%s/%s.%s", directory, entry->job, PB_RECORD_SUFFIXES[stage]);

    return rename(from, to) == 0;
}

static void set_stage(PbEntry *entry, PbRecordStage stage)
{
    if (stage == entry->stage)
        return;

    /* Of a record in the spare directory, this renames the stub if there is one. */
    const gboolean on_disk = rename_record(entry, entry->owner->directory, stage);
    if (entry->in_spare[PB_PART_RECORD] ? rename_record(entry, entry->owner->spare, stage)
                                        : on_disk)
        entry->stage = stage;
}

void pb_entry_end(PbEntry *entry, const PbRecordEnd *end, gboolean started)
{
    g_autofree char *line = end ? pb_record_format_end(end) : NULL;

    set_stage(entry, PB_RECORD_OPEN);
    g_clear_pointer(&entry->unsaved.result, g_free);
    if (end && !pb_entry_append(entry, line, NULL)) {
        entry->unsaved = *end;
        entry->unsaved.result = g_strdup(end->result);
    }
    entry->started = started;
    entry->owner->ended(entry->owner, entry);
}

void pb_entry_close(PbEntry *entry, gboolean journal_took_it)
{
    const PbRecordStage last = entry->started ? PB_RECORD_RAN : PB_RECORD_VOID;

    set_stage(entry, journal_took_it && !entry->unsaved.result ? last : PB_RECORD_OPEN);
    entry->ended = g_get_real_time() / G_TIME_SPAN_SECOND;
    entry->owner->closed(entry->owner, entry, entry->closed);
    entry->closed = TRUE;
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

void pb_entry_adopt_record(PbEntry *entry, PbRecordStage stage, guint64 bytes, gint64 modified,
                           PbShelter shelter)
{
    entry->stage = stage;
    entry->recovered = stage == PB_RECORD_OPEN;
    entry->closed = !entry->recovered;
    entry->ended = modified;
    book(entry, PB_PART_RECORD, 0, shelter == PB_SHELTER_SPARE);
    charge(entry, PB_PART_RECORD, entry->recovered ? measure_whole_lines(entry) : bytes);
}

void pb_entry_adopt_part(PbEntry *entry, PbPart part, guint64 bytes, PbShelter shelter)
{
    book(entry, part, bytes, shelter == PB_SHELTER_SPARE);
}
