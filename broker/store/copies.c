#include "store/copies.h"

#include "common/cleanup.h"
#include "store/disk.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/uio.h>

#define OPENING_TYPE "(uu" PB_DEEDS_TYPE ")"
#define CLOSING_TYPE "(b" PB_DEEDS_TYPE ")"

enum {
    FORMAT = 1,
};

typedef enum {
    FRAME_OPENING = 1,
    FRAME_CONTENT,
    FRAME_LOOK,
    FRAME_CLOSING,
} FrameKind;

typedef struct {
    guint32 kind;
    guint32 length;
    guint8 hash[PB_HASH_BYTES]; /* of the bytes that follow */
} Frame;

typedef struct {
    Frame frame;
    off_t offset; /* of its bytes */
} Content;

struct PbCopies {
    char *path;
    int fd;
    off_t end;
    guint64 content_room;
    guint64 look_room;
    GHashTable *contents; /* Content, by its hash */
    PbDeltas *deltas;
    GVariant *deeds;
    uid_t owner;
    gboolean lacks_room;
    gboolean is_named; /* its name is on the disk */
    gboolean is_disowned;
    gboolean is_closed;
    gboolean was_cut_off;
};

static guint hash_hash(gconstpointer hash)
{
    guint start;

    memcpy(&start, hash, sizeof start);
    return start;
}

static gboolean are_same_hash(gconstpointer one, gconstpointer other)
{
    return memcmp(one, other, PB_HASH_BYTES) == 0;
}

PbCopies *pb_copies_new(const char *path, uid_t owner, guint64 most_bytes, GVariant *deeds)
{
    const PbCopies copies = {g_strdup(path),
                             -1,
                             0,
                             most_bytes,
                             MAX(most_bytes, PB_IMAGE_SPARE_BYTES),
                             g_hash_table_new_full(hash_hash, are_same_hash, NULL, g_free),
                             pb_deltas_new(),
                             g_variant_ref_sink(deeds),
                             owner};

    return g_memdup2(&copies, sizeof copies);
}

void pb_copies_free(PbCopies *copies)
{
    pb_fd_close(&copies->fd);
    g_hash_table_unref(copies->contents);
    pb_deltas_free(copies->deltas);
    g_variant_unref(copies->deeds);
    g_free(copies->path);
    g_free(copies);
}

static void note_content(PbCopies *copies, const Frame *frame, off_t offset)
{
    Content *content = g_memdup2(&(Content){*frame, offset}, sizeof *content);

    g_hash_table_replace(copies->contents, content->frame.hash, content);
}

/* All of it or none. */
static gboolean write_frame(PbCopies *copies, const Frame *frame, const char *bytes)
{
    const struct iovec parts[] = {{(void *)frame, sizeof *frame}, {(void *)bytes, frame->length}};
    const ssize_t length = (ssize_t)sizeof *frame + frame->length;

    if (pwritev(copies->fd, parts, G_N_ELEMENTS(parts), copies->end) == length) {
        copies->end += length;
        return TRUE;
    }
    if (copies->fd >= 0 && ftruncate(copies->fd, copies->end) < 0)
        g_warning("%s may end in a part of a frame: %s", copies->path, g_strerror(errno));
    return FALSE;
}

static gboolean write_bytes(PbCopies *copies, FrameKind kind, const char *bytes, gsize length)
{
    Frame frame = {kind, (guint32)length};

    pb_hash_bytes(bytes, length, frame.hash);
    return write_frame(copies, &frame, bytes);
}

/* `note` is floating. */
static gboolean write_note(PbCopies *copies, FrameKind kind, GVariant *note)
{
    g_autoptr(GVariant) held = g_variant_ref_sink(note);

    return write_bytes(copies, kind, g_variant_get_data(held), g_variant_get_size(held));
}

static gboolean make_file(PbCopies *copies)
{
    if (copies->is_disowned)
        return FALSE;
    if (copies->fd < 0)
        copies->fd = open(copies->path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return copies->end > 0 || write_note(copies, FRAME_OPENING,
                                         g_variant_new("(uu@" PB_DEEDS_TYPE ")", FORMAT,
                                                       copies->owner, copies->deeds));
}

gboolean pb_copies_keep(const guint8 *hash, const char *bytes, gsize length, gpointer data)
{
    PbCopies *copies = data;
    g_autofree char *directory = g_path_get_dirname(copies->path);
    Frame frame = {FRAME_CONTENT, (guint32)length};

    if (g_hash_table_contains(copies->contents, hash))
        return TRUE;
    if (length > copies->content_room)
        return FALSE;
    memcpy(frame.hash, hash, sizeof frame.hash);
    if (!pb_disk_has_room(directory, length) || !make_file(copies) ||
        !write_frame(copies, &frame, bytes)) {
        copies->lacks_room = TRUE;
        return FALSE;
    }
    copies->content_room -= length;
    note_content(copies, &frame, copies->end - frame.length);
    return TRUE;
}

gboolean pb_copies_lack_room(const PbCopies *copies)
{
    return copies->lacks_room;
}

static gboolean flush(PbCopies *copies)
{
    g_autofree char *path = g_path_get_dirname(copies->path);
    pb_autofd int directory = copies->is_named ? -1 : open(path, O_RDONLY | O_CLOEXEC);

    if (fdatasync(copies->fd) < 0)
        return FALSE;
    copies->is_named = copies->is_named || fsync(directory) == 0;
    return copies->is_named;
}

gboolean pb_copies_add(PbCopies *copies, PbInventory *look)
{
    g_autoptr(PbInventory) taken =
        pb_deltas_have_room(copies->deltas, look, 0)
            ? pb_inventory_ref(look)
            : pb_inventory_new_failed(pb_inventory_get_label(look), PB_DELTAS_FULL);
    g_autoptr(GBytes) packed = pb_inventory_pack(taken);
    const gsize length = g_bytes_get_size(packed);

    copies->lacks_room = FALSE;
    pb_deltas_add(copies->deltas, taken);
    if (length > copies->look_room || !make_file(copies) ||
        !write_bytes(copies, FRAME_LOOK, g_bytes_get_data(packed, NULL), length))
        return FALSE;
    copies->look_room -= length;
    return pb_inventory_get_label(look)->is_after || flush(copies);
}

void pb_copies_disown(PbCopies *copies)
{
    copies->is_disowned = TRUE;
    if (copies->fd >= 0)
        unlink(copies->path);
}

void pb_copies_close(PbCopies *copies, GVariant *deeds)
{
    g_autoptr(GPtrArray) changed = pb_deltas_list(copies->deltas);

    copies->was_cut_off = !deeds;
    if (deeds) {
        g_variant_unref(copies->deeds);
        copies->deeds = g_variant_ref_sink(deeds);
    }
    if (changed->len == 0 && pb_deltas_get_gaps(copies->deltas)->len == 0)
        pb_copies_disown(copies);
    else if (pb_copies_are_stored(copies))
        copies->is_closed =
            write_note(copies, FRAME_CLOSING,
                       g_variant_new("(b@" PB_DEEDS_TYPE ")", copies->was_cut_off, copies->deeds));
}

static GBytes *read_bytes(const PbCopies *copies, const Frame *frame, off_t offset)
{
    g_autofree char *bytes = g_malloc((gsize)frame->length + 1);
    guint8 hash[PB_HASH_BYTES];

    if (pread(copies->fd, bytes, frame->length, offset) != (ssize_t)frame->length)
        return NULL;
    pb_hash_bytes(bytes, frame->length, hash);
    return are_same_hash(hash, frame->hash)
               ? g_bytes_new_take(g_steal_pointer(&bytes), frame->length)
               : NULL;
}

GBytes *pb_copies_read(const PbCopies *copies, const PbImageItem *state)
{
    const Content *content = state->header.flags & PB_IMAGE_HASHED
                                 ? g_hash_table_lookup(copies->contents, state->content)
                                 : NULL;

    return content ? read_bytes(copies, &content->frame, content->offset) : NULL;
}

static gboolean load_note(PbCopies *copies, FrameKind kind, GBytes *bytes)
{
    g_autoptr(GVariant) note = g_variant_ref_sink(g_variant_new_from_bytes(
        G_VARIANT_TYPE(kind == FRAME_OPENING ? OPENING_TYPE : CLOSING_TYPE), bytes, FALSE));
    guint32 format = FORMAT;

    g_variant_unref(copies->deeds);
    copies->is_closed = kind == FRAME_CLOSING;
    if (copies->is_closed)
        g_variant_get(note, "(b@" PB_DEEDS_TYPE ")", &copies->was_cut_off, &copies->deeds);
    else
        g_variant_get(note, "(uu@" PB_DEEDS_TYPE ")", &format, &copies->owner, &copies->deeds);
    return format == FORMAT;
}

static gboolean load_frame(PbCopies *copies, const Frame *frame, off_t offset)
{
    if ((frame->kind == FRAME_OPENING) != (copies->end == 0))
        return FALSE;
    if (frame->kind == FRAME_CONTENT) {
        note_content(copies, frame, offset);
        return TRUE;
    }

    g_autoptr(GBytes) bytes = read_bytes(copies, frame, offset);
    if (bytes && (frame->kind == FRAME_OPENING || frame->kind == FRAME_CLOSING))
        return load_note(copies, frame->kind, bytes);

    g_autoptr(PbInventory) look =
        bytes && frame->kind == FRAME_LOOK ? pb_inventory_unpack(bytes) : NULL;
    if (look)
        pb_deltas_add(copies->deltas, look);
    return look != NULL;
}

/* What a power cut left of a frame does not count, and the next one takes its place. */
PbCopies *pb_copies_open(const char *path)
{
    g_autoptr(PbCopies) copies =
        pb_copies_new(path, (uid_t)-1, 0, g_variant_new_parsed("@" PB_DEEDS_TYPE " []"));
    struct stat st;
    Frame frame;

    copies->fd = open(path, O_RDWR | O_CLOEXEC);
    if (copies->fd < 0 && errno == EROFS)
        copies->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (copies->fd < 0 || fstat(copies->fd, &st) < 0)
        return NULL;
    while (!copies->is_closed &&
           pread(copies->fd, &frame, sizeof frame, copies->end) == sizeof frame) {
        const off_t offset = copies->end + (off_t)sizeof frame;

        if (frame.length > st.st_size - offset || !load_frame(copies, &frame, offset))
            break;
        copies->end = offset + frame.length;
    }
    return copies->end > 0 ? g_steal_pointer(&copies) : NULL;
}

PbDeltas *pb_copies_get_deltas(const PbCopies *copies)
{
    return copies->deltas;
}

GVariant *pb_copies_get_deeds(const PbCopies *copies)
{
    return copies->deeds;
}

uid_t pb_copies_get_owner(const PbCopies *copies)
{
    return copies->owner;
}

gboolean pb_copies_are_closed(const PbCopies *copies)
{
    return copies->is_closed;
}

gboolean pb_copies_were_cut_off(const PbCopies *copies)
{
    return copies->was_cut_off;
}

gboolean pb_copies_are_stored(const PbCopies *copies)
{
    return copies->fd >= 0 && !copies->is_disowned;
}
