#include "store/output.h"

#include "common/cleanup.h"

#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/stat.h>

enum {
    DISCARD_BYTES = 65536,
};

typedef struct {
    guint64 total;
    guint64 capacity;
} Header;

struct PbOutput {
    char *path;
    int fd;
    guint64 total;
    guint64 capacity;
    PbOutputQuota quota;
    gpointer data;
    PbOutputRescue rescue;
};

PbOutput *pb_output_new(const char *path, guint64 capacity, PbOutputQuota quota, gpointer data)
{
    PbOutput output = {g_strdup(path), -1, 0, capacity, quota, data};

    return g_rc_box_dup(sizeof output, &output);
}

void pb_output_set_rescue(PbOutput *output, PbOutputRescue rescue)
{
    output->rescue = rescue;
}

PbOutput *pb_output_open(const char *path, guint64 total)
{
    PbOutput *output = pb_output_new(path, 0, NULL, NULL);
    Header header;
    struct stat st;

    output->total = total;
    output->fd = open(path, O_RDONLY | O_CLOEXEC);
    if (output->fd < 0 || pread(output->fd, &header, sizeof header, 0) != sizeof header ||
        fstat(output->fd, &st) < 0)
        return output;
    output->total = MAX(total, GUINT64_FROM_LE(header.total) & G_MAXINT64);

    /* A file that was cut short counts as gone. */
    const guint64 capacity = GUINT64_FROM_LE(header.capacity);
    if (MIN(capacity, output->total) <= (guint64)st.st_size - sizeof header)
        output->capacity = capacity;
    return output;
}

PbOutput *pb_output_ref(PbOutput *output)
{
    return g_rc_box_acquire(output);
}

static void output_clear(gpointer data)
{
    PbOutput *output = data;

    pb_fd_close(&output->fd);
    g_free(output->path);
}

void pb_output_unref(PbOutput *output)
{
    g_rc_box_release_full(output, output_clear);
}

/* Where a kept byte lies in the file, and how many follow it there. */
static loff_t locate(const PbOutput *output, guint64 offset, gsize *room)
{
    const guint64 head = output->capacity / 2;
    const guint64 place =
        offset < head ? offset : head + (offset - head) % (output->capacity - head);

    *room = (gsize)MIN(*room, output->capacity - place);
    return (loff_t)(sizeof(Header) + place);
}

static gssize write_file(PbOutput *output, int pipe, loff_t place, gsize count)
{
    if (output->fd < 0)
        output->fd =
            open(output->path, O_RDWR | O_CREAT | O_CLOEXEC | (output->total == 0 ? O_TRUNC : 0),
                 S_IRUSR | S_IWUSR);
    return output->fd < 0 ? -1 : splice(pipe, NULL, output->fd, &place, count, SPLICE_F_NONBLOCK);
}

static gboolean seek_rescue(PbOutput *output, int cause)
{
    char *path = output->rescue
                     ? output->rescue(cause, MIN(output->total, output->capacity), output->data)
                     : NULL;

    if (!path)
        return FALSE;
    pb_fd_close(&output->fd);
    g_free(output->path);
    output->path = path;
    return TRUE;
}

static gssize keep(PbOutput *output, int pipe, gsize count)
{
    const gboolean growing = output->total < output->capacity;

    if (output->capacity == 0)
        return -1;

    const loff_t place = locate(output, output->total, &count);
    if (growing && !output->quota(count, output->data))
        return -1;

    gssize taken = write_file(output, pipe, place, count);
    while (taken < 0 && seek_rescue(output, errno))
        taken = write_file(output, pipe, place, count);
    return taken;
}

gssize pb_output_fill(PbOutput *output, int pipe, gsize most)
{
    static char discarded[DISCARD_BYTES];
    int waiting = 0;

    if (ioctl(pipe, FIONREAD, &waiting) < 0 || waiting <= 0) {
        errno = EAGAIN;
        return -1;
    }

    const gsize count = MIN(most, (gsize)waiting);
    gssize taken = keep(output, pipe, count);
    /* With no room to grow, the ring closes at the present size. */
    if (taken <= 0 && output->total < output->capacity) {
        output->capacity = output->total;
        taken = keep(output, pipe, count);
    }
    if (taken <= 0) {
        output->capacity = 0;
        taken = read(pipe, discarded, MIN(count, sizeof discarded));
    }
    output->total += (guint64)MAX(taken, 0);

    const Header header = {GUINT64_TO_LE(output->total), GUINT64_TO_LE(output->capacity)};
    if (output->fd >= 0 && pwrite(output->fd, &header, sizeof header, 0) != sizeof header)
        output->capacity = 0;
    return taken;
}

guint64 pb_output_get_total(const PbOutput *output)
{
    return output->total;
}

gboolean pb_output_get_gap(const PbOutput *output, guint64 *from, guint64 *to)
{
    if (output->total <= output->capacity)
        return FALSE;
    *from = output->capacity / 2;
    *to = output->total - (output->capacity - *from);
    return TRUE;
}

GBytes *pb_output_read(const PbOutput *output, guint64 offset, gsize most)
{
    guint64 from = 0;
    guint64 to = 0;
    const guint64 end = pb_output_get_gap(output, &from, &to) && offset < to ? from : output->total;
    const gsize wanted = offset < end ? (gsize)MIN(most, end - offset) : 0;
    char *bytes = g_malloc(wanted);
    gsize length = 0;

    while (length < wanted) {
        gsize count = wanted - length;
        const loff_t place = locate(output, offset + length, &count);
        const ssize_t got = pread(output->fd, bytes + length, count, place);

        if (got <= 0)
            break;
        length += (gsize)got;
    }
    return g_bytes_new_take(bytes, length);
}
