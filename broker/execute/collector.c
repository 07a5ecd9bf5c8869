#include "execute/collector.h"

#include "common/cleanup.h"
#include "execute/pipes.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <sys/ioctl.h>

enum {
    CHUNK_BYTES = 1024 * 1024,
    REPLAY_BYTES = 64 * 1024,
    /* The kernel rations large pipes by user, so only a stream this long gets them. */
    BULK_BYTES = 4 * 1024 * 1024,
    MAX_BULK_STREAMS = 8,
    LEAST_CHARGE_BYTES = CHUNK_BYTES / 32, /* of a batch, so that a trickle gives way too */
};

struct PbCollector {
    PbOutput *output;
    int source[2];
    guint watch; /* on the source, or on the listener while that holds things up */
    gboolean waits_for_listener;
    gboolean finished;
    int stage[2]; /* for a bulk stream: a pipe that no step waits on */

    int listener;
    guint64 sent;
    int rest[2]; /* the last bytes, where the job ended before the listener had room for them */
    GDestroyNotify release;
    gpointer data;
};

static guint bulk_streams;

static gboolean on_ready(int fd, GIOCondition condition, gpointer data);

PbCollector *pb_collector_new(PbOutput *output)
{
    const PbCollector collector = {.output = pb_output_ref(output),
                                   .source = {-1, -1},
                                   .stage = {-1, -1},
                                   .listener = -1,
                                   .rest = {-1, -1}};

    return g_memdup2(&collector, sizeof collector);
}

static void drop_listener(PbCollector *collector)
{
    if (collector->listener < 0)
        return;
    if (collector->waits_for_listener)
        g_clear_handle_id(&collector->watch, g_source_remove);
    pb_fd_close(&collector->listener);
    pb_fd_close(&collector->rest[0]);
    collector->release(collector->data);
}

static gboolean listener_is_behind(const PbCollector *collector)
{
    return collector->listener >= 0 && collector->sent < pb_output_get_total(collector->output);
}

/* Sets the watch for what comes next, or frees a collector that has nothing left to do. */
static void wait_for(PbCollector *collector, gboolean listener_is_full)
{
    const gboolean listener =
        collector->listener >= 0 && (listener_is_full || listener_is_behind(collector));
    const int fd = listener ? collector->listener : collector->source[0];

    if (listener != collector->waits_for_listener || fd < 0)
        g_clear_handle_id(&collector->watch, g_source_remove);
    collector->waits_for_listener = listener;
    if (fd >= 0 && !collector->watch)
        collector->watch = g_unix_fd_add(fd, listener ? G_IO_OUT : G_IO_IN, on_ready, collector);
    if (fd < 0 && collector->finished) {
        drop_listener(collector);
        pb_output_unref(collector->output);
        g_free(collector);
    }
}

static void replay(PbCollector *collector)
{
    guint64 from = 0;
    guint64 to = 0;

    if (pb_output_get_gap(collector->output, &from, &to) && collector->sent >= from)
        collector->sent = MAX(collector->sent, to);

    g_autoptr(GBytes) bytes = pb_output_read(collector->output, collector->sent, REPLAY_BYTES);
    const ssize_t written =
        write(collector->listener, g_bytes_get_data(bytes, NULL), g_bytes_get_size(bytes));
    if (written > 0)
        collector->sent += (guint64)written;
    else if (written == 0 ? listener_is_behind(collector) : errno != EAGAIN)
        drop_listener(collector);
}

static void send_rest(PbCollector *collector)
{
    const gssize moved =
        splice(collector->rest[0], NULL, collector->listener, NULL, CHUNK_BYTES, SPLICE_F_NONBLOCK);

    if (moved > 0)
        collector->sent += (guint64)moved;
    else if (moved == 0 || errno != EAGAIN)
        pb_fd_close(&collector->rest[0]);
}

static void fill_output(PbCollector *collector, int pipe, gssize count)
{
    for (gssize taken = 1; count > 0 && taken > 0; count -= taken)
        taken = pb_output_fill(collector->output, pipe, (gsize)count);
}

/* A pipe is locked while its pages are copied to a file, which would stall the step. So a bulk
 * stream's pages first move to the stage, which copies nothing. */
static void keep(PbCollector *collector, gssize count)
{
    const gssize staged = count > 0 && collector->stage[1] >= 0
                              ? splice(collector->source[0], NULL, collector->stage[1], NULL,
                                       (gsize)count, SPLICE_F_NONBLOCK)
                              : 0;

    fill_output(collector, collector->stage[0], staged);
    fill_output(collector, collector->source[0], count - MAX(staged, 0));
}

static gssize count_waiting(const PbCollector *collector)
{
    int waiting = 0;

    return ioctl(collector->source[0], FIONREAD, &waiting) == 0 ? waiting : 0;
}

static void widen_pipes(PbCollector *collector)
{
    if (collector->stage[0] >= 0 || bulk_streams == MAX_BULK_STREAMS ||
        pb_output_get_total(collector->output) < BULK_BYTES ||
        !pb_pipe_open(collector->stage, FALSE, FALSE, NULL))
        return;
    bulk_streams++;
    fcntl(collector->stage[0], F_SETPIPE_SZ, CHUNK_BYTES);
    fcntl(collector->source[0], F_SETPIPE_SZ, CHUNK_BYTES);
    if (collector->listener >= 0)
        fcntl(collector->listener, F_SETPIPE_SZ, CHUNK_BYTES);
}

/* Moves what comes meanwhile too, up to a chunk: a turn of the main loop costs more than a small
 * batch does. Returns whether the listener's pipe is full. */
static gboolean pass_on(PbCollector *collector)
{
    gssize count;

    for (gssize moved = 0; moved < CHUNK_BYTES && (count = count_waiting(collector)) > 0;
         moved += MAX(count, LEAST_CHARGE_BYTES)) {
        const gssize copied =
            collector->listener < 0
                ? count
                : tee(collector->source[0], collector->listener, (gsize)count, SPLICE_F_NONBLOCK);

        if (copied < 0 && errno == EAGAIN)
            return TRUE;
        if (copied < 0)
            drop_listener(collector);
        else
            collector->sent += (guint64)(count = copied);
        keep(collector, count);
        widen_pipes(collector);
    }
    return FALSE;
}

static gboolean on_ready(int fd, GIOCondition condition, gpointer data)
{
    PbCollector *collector = data;
    gboolean full = FALSE;

    if (collector->rest[0] >= 0)
        send_rest(collector);
    else if (listener_is_behind(collector))
        replay(collector);
    else
        full = pass_on(collector);
    wait_for(collector, full);
    return G_SOURCE_CONTINUE;
}

gboolean pb_collector_open(PbCollector *collector, int ends[2], GError **error)
{
    if (!pb_pipe_open(collector->source, FALSE, TRUE, error))
        return FALSE;
    g_unix_set_fd_nonblocking(collector->source[0], TRUE, NULL);
    ends[0] = collector->source[0];
    ends[1] = collector->source[1];
    wait_for(collector, FALSE);
    return TRUE;
}

void pb_collector_set_listener(PbCollector *collector, int fd, GDestroyNotify release,
                               gpointer data)
{
    drop_listener(collector);
    g_unix_set_fd_nonblocking(fd, TRUE, NULL);
    collector->listener = fd;
    collector->sent = 0;
    collector->release = release;
    collector->data = data;
    wait_for(collector, FALSE);
}

/* Takes only what waits now: a process in the background may go on writing for ever. The listener
 * gets it straight from the pipe, since the store may keep less than a pipe holds. */
static void take_the_rest(PbCollector *collector)
{
    gssize count = count_waiting(collector);

    if (count > 0 && collector->listener >= 0 && !listener_is_behind(collector)) {
        const gssize copied =
            tee(collector->source[0], collector->listener, (gsize)count, SPLICE_F_NONBLOCK);

        collector->sent += (guint64)MAX(copied, 0);
        keep(collector, MAX(copied, 0));
        count -= MAX(copied, 0);
        if (count > 0 && pb_pipe_open(collector->rest, FALSE, FALSE, NULL)) {
            fcntl(collector->rest[1], F_SETPIPE_SZ, fcntl(collector->source[0], F_GETPIPE_SZ));
            if (tee(collector->source[0], collector->rest[1], (gsize)count, SPLICE_F_NONBLOCK) < 0)
                pb_fd_close(&collector->rest[0]);
            pb_fd_close(&collector->rest[1]);
        }
    }
    keep(collector, count);
}

void pb_collector_finish(PbCollector *collector)
{
    if (collector->source[0] >= 0)
        take_the_rest(collector);
    g_clear_handle_id(&collector->watch, g_source_remove);
    pb_fd_close(&collector->source[0]);
    pb_fd_close(&collector->source[1]);
    bulk_streams -= collector->stage[0] >= 0;
    pb_fd_close(&collector->stage[0]);
    pb_fd_close(&collector->stage[1]);
    collector->finished = TRUE;
    wait_for(collector, FALSE);
}
