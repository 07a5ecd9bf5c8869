#include "agent-client/terminal/source.h"

#include "base/error.h"
#include "common/cleanup.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>

enum {
    /* No more can be looked at than a pipe holds. The kernel rations large pipes, so only a long
     * stream gets one. */
    BULK_BYTES = 512 * 1024,
};

typedef enum {
    KIND_PIPE,
    KIND_SOCKET,
    KIND_FILE,
    KIND_DEVICE,
} Kind;

struct PbSource {
    Kind kind;
    int copy[2]; /* tee(2) fills only pipes */
    int null;
    guint64 taken;
    char buffer[PB_SOURCE_CHUNK_BYTES];
};

/* Whether a pipe or a socket has lost its writer, and holds exactly `length` bytes. */
static gboolean ends_after(gssize length)
{
    struct pollfd input = {STDIN_FILENO, POLLRDHUP};
    int waiting = 0;

    return poll(&input, 1, 0) == 1 && !(input.revents & (POLLERR | POLLNVAL)) &&
           ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting == length;
}

gboolean pb_source_is_offered(void)
{
    struct stat input;
    struct stat null;

    if (fstat(STDIN_FILENO, &input) < 0 || isatty(STDIN_FILENO))
        return FALSE;
    if (S_ISSOCK(input.st_mode))
        return !ends_after(0);
    return !S_ISCHR(input.st_mode) || stat("/dev/null", &null) < 0 || input.st_rdev != null.st_rdev;
}

static Kind get_kind(mode_t mode)
{
    if (S_ISFIFO(mode))
        return KIND_PIPE;
    if (S_ISSOCK(mode))
        return KIND_SOCKET;
    return (S_ISREG(mode) || S_ISBLK(mode)) && lseek(STDIN_FILENO, 0, SEEK_CUR) >= 0 ? KIND_FILE
                                                                                     : KIND_DEVICE;
}

/* Returns 0 or an errno. */
static int prepare(PbSource *source)
{
    const int flags = fcntl(STDIN_FILENO, F_GETFL);
    struct stat status;

    if (flags < 0 || (flags & O_PATH) || (flags & O_ACCMODE) == O_WRONLY ||
        fstat(STDIN_FILENO, &status) < 0)
        return EBADF;
    if (S_ISDIR(status.st_mode))
        return EISDIR;
    source->kind = get_kind(status.st_mode);
    if (source->kind != KIND_PIPE)
        return 0;
    source->null = open("/dev/null", O_WRONLY | O_CLOEXEC);
    return source->null < 0 || pipe2(source->copy, O_CLOEXEC) < 0 ? errno : 0;
}

PbSource *pb_source_open(GError **error)
{
    g_autoptr(PbSource) source = g_new0(PbSource, 1);
    int cause;

    source->copy[0] = source->copy[1] = source->null = -1;
    cause = prepare(source);
    if (cause == 0)
        return g_steal_pointer(&source);
    pb_fail(error, PB_ERROR_INVALID_REQUEST,
            _("cannot read standard input: %s; redirect it from a file or from /dev/null"),
            g_strerror(cause));
    return NULL;
}

void pb_source_free(PbSource *source)
{
    pb_fd_close(&source->copy[0]);
    pb_fd_close(&source->copy[1]);
    pb_fd_close(&source->null);
    g_free(source);
}

static gssize peek_pipe(PbSource *source)
{
    const gssize count =
        tee(STDIN_FILENO, source->copy[1], sizeof source->buffer, SPLICE_F_NONBLOCK);

    return count > 0 ? read(source->copy[0], source->buffer, count) : count;
}

static gssize peek_file(PbSource *source, gboolean *last)
{
    const off_t offset = lseek(STDIN_FILENO, 0, SEEK_CUR);
    const gssize count = pread(STDIN_FILENO, source->buffer, sizeof source->buffer, offset);
    struct stat status;

    *last = count > 0 && fstat(STDIN_FILENO, &status) == 0 && offset + count == status.st_size;
    return count;
}

int pb_source_peek(PbSource *source, PbSourceChunk *chunk)
{
    gboolean last = FALSE;
    gssize count = -1;

    switch (source->kind) {
    case KIND_PIPE:
        count = peek_pipe(source);
        last = count > 0 && ends_after(count);
        break;
    case KIND_SOCKET:
        count = recv(STDIN_FILENO, source->buffer, sizeof source->buffer, MSG_PEEK | MSG_DONTWAIT);
        last = count > 0 && ends_after(count);
        break;
    case KIND_FILE:
        count = peek_file(source, &last);
        break;
    case KIND_DEVICE:
        count = read(STDIN_FILENO, source->buffer, sizeof source->buffer);
        break;
    }
    if (count < 0)
        return errno == EINTR ? EAGAIN : errno;
    *chunk = (PbSourceChunk){source->buffer, count, last || count == 0};
    return 0;
}

static void take_from_pipe(PbSource *source, gsize length)
{
    (void)splice(STDIN_FILENO, NULL, source->null, NULL, length, SPLICE_F_NONBLOCK);
    if (source->taken < BULK_BYTES && source->taken + length >= BULK_BYTES &&
        fcntl(source->copy[0], F_SETPIPE_SZ, PB_SOURCE_CHUNK_BYTES) > 0 &&
        fcntl(STDIN_FILENO, F_GETPIPE_SZ) < PB_SOURCE_CHUNK_BYTES)
        fcntl(STDIN_FILENO, F_SETPIPE_SZ, PB_SOURCE_CHUNK_BYTES);
}

void pb_source_take(PbSource *source, gsize length)
{
    if (length == 0)
        return;
    switch (source->kind) {
    case KIND_PIPE:
        take_from_pipe(source, length);
        break;
    case KIND_SOCKET:
        (void)recv(STDIN_FILENO, source->buffer, length, MSG_DONTWAIT);
        break;
    case KIND_FILE:
        (void)lseek(STDIN_FILENO, (off_t)length, SEEK_CUR);
        break;
    case KIND_DEVICE:
        break;
    }
    source->taken += length;
}
