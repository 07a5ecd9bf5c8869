#include "agent-client/terminal/pump.h"

#include "agent-client/terminal/interrupt.h"
#include "base/write.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 1024 * 1024,
    BULK_BYTES = 4 * CHUNK_BYTES,
};

struct PbPump {
    PbPumpKind kind;
    int from;
    int to;
    GMutex lock;
    GCond changed;
    gboolean ended;
    int error;
    guint64 copied;
};

static int copy_through_memory(PbPump *pump)
{
    g_autofree char *buffer = g_malloc(CHUNK_BYTES);
    int error = 0;

    while (!error) {
        const gssize count = read(pump->from, buffer, CHUNK_BYTES);

        if (count == 0)
            break;
        if (count < 0) {
            error = pb_can_go_on(pump->from, POLLIN) ? 0 : errno;
            continue;
        }
        error = pb_write_all(pump->to, buffer, count);
        g_mutex_lock(&pump->lock);
        pump->copied += count;
        g_cond_signal(&pump->changed);
        g_mutex_unlock(&pump->lock);
    }
    return error;
}

/* splice() does not lock a file's offset, so with "> file 2>&1" one stream would overwrite the
 * other. It is kept to what has no offset. */
static gboolean can_splice(int fd)
{
    struct stat status;

    return fstat(fd, &status) == 0 && (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode) ||
                                       (S_ISCHR(status.st_mode) && !isatty(fd)));
}

/* Waiting here, not in splice(), leaves a reader's going unnoticed until there is something to
 * write, as it is for any program. Returns FALSE at the end of the input. */
static gboolean wait_for_input(int fd)
{
    struct pollfd input = {.fd = fd, .events = POLLIN};
    int waiting = 0;

    return poll(&input, 1, -1) <= 0 || !(input.revents & POLLHUP) ||
           ioctl(fd, FIONREAD, &waiting) < 0 || waiting > 0;
}

static int copy(PbPump *pump)
{
    if (!can_splice(pump->from) || !can_splice(pump->to))
        return copy_through_memory(pump);
    while (wait_for_input(pump->from)) {
        const gssize count = splice(pump->from, NULL, pump->to, NULL, CHUNK_BYTES, 0);

        if (count == 0)
            return 0;
        if (count < 0 && !pb_can_go_on(pump->to, POLLOUT))
            return errno == EINVAL ? copy_through_memory(pump) : errno;
        /* The kernel rations large pipes, so only a long stream gets one. */
        if (pump->copied < BULK_BYTES && pump->copied + MAX(count, 0) >= BULK_BYTES)
            fcntl(pump->to, F_SETPIPE_SZ, CHUNK_BYTES);
        pump->copied += MAX(count, 0);
    }
    return 0;
}

static void clear_pump(gpointer data)
{
    PbPump *pump = data;

    g_mutex_clear(&pump->lock);
    g_cond_clear(&pump->changed);
}

static gpointer run_pump(gpointer data)
{
    PbPump *pump = data;
    const int error = copy(pump);

    close(pump->from);
    if (error == EPIPE && pump->kind == PB_PUMP_RESULT)
        pb_interrupt_raise(SIGPIPE);
    g_mutex_lock(&pump->lock);
    pump->error = error;
    pump->ended = TRUE;
    g_cond_signal(&pump->changed);
    g_mutex_unlock(&pump->lock);
    g_atomic_rc_box_release_full(pump, clear_pump);
    return NULL;
}

PbPump *pb_pump_start(PbPumpKind kind, int from, int to)
{
    PbPump *pump = g_atomic_rc_box_new0(PbPump);

    pump->kind = kind;
    pump->from = from;
    pump->to = to;
    g_mutex_init(&pump->lock);
    g_cond_init(&pump->changed);
    g_thread_unref(g_thread_new("pump", run_pump, g_atomic_rc_box_acquire(pump)));
    return pump;
}

void pb_pump_await(PbPump *pump, guint64 bytes, gint64 deadline)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&pump->lock);

    while (!pump->ended && pump->copied < bytes &&
           g_cond_wait_until(&pump->changed, &pump->lock, deadline))
        continue;
}

int pb_pump_finish(PbPump *pump, gint64 deadline, guint64 *copied)
{
    int error;

    g_mutex_lock(&pump->lock);
    while (!pump->ended && g_cond_wait_until(&pump->changed, &pump->lock, deadline))
        continue;
    error = pump->ended ? pump->error : ETIMEDOUT;
    *copied = pump->ended ? pump->copied : 0;
    g_mutex_unlock(&pump->lock);
    g_atomic_rc_box_release_full(pump, clear_pump);
    return error;
}
