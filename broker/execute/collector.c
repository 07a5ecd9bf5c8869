#include "execute/collector.h"

#include "common/cleanup.h"
#include "execute/pipes.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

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
    int outbox[2]; /* tee(2) fills only pipes, so bytes wait here for room in the listener */
    int rest[2];   /* the last bytes, which come after those in the outbox */
    GDestroyNotify release;
    gpointer data;

    void (*grown)(gpointer owner);
    gpointer owner;
};

static guint bulk_streams;

static gboolean on_ready(int fd, GIOCondition condition, gpointer data);

PbCollector *pb_collector_new(PbOutput *output, void (*grown)(gpointer owner), gpointer owner)
{
    const PbCollector collector = {.output = pb_output_ref(output),
                                   .source = {-1, -1},
                                   .stage = {-1, -1},
                                   .listener = -1,
                                   .outbox = {-1, -1},
                                   .rest = {-1, -1},
                                   .grown = grown,
                                   .owner = owner};

    return g_memdup2(&collector, sizeof collector);
}

static void drop_listener(PbCollector *collector)
{
    if (collector->listener < 0)
        return;
    if (collector->waits_for_listener)
        g_clear_handle_id(&collector->watch, g_source_remove);
    pb_fd_close(&collector->listener);
    pb_fd_close(&collector->outbox[0]);
    pb_fd_close(&collector->outbox[1]);
    pb_fd_close(&collector->rest[0]);
    collector->release(collector->data);
}

static gboolean listener_is_behind(const PbCollector *collector)
{
    return collector->listener >= 0 && collector->sent < pb_output_get_total(collector->output);
}

/* Sets the watch for what comes next, or frees a collector that has nothing left to do. */
static void wait_for(PbCollector *collector)
{
    const gboolean listener = listener_is_behind(collector);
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

static gssize count_waiting(int pipe)
{
    int waiting = 0;

    return pipe >= 0 && ioctl(pipe, FIONREAD, &waiting) == 0 ? waiting : 0;
}

static void send_from(PbCollector *collector, int pipe)
{
    const gssize moved =
        splice(pipe, NULL, collector->listener, NULL, CHUNK_BYTES, SPLICE_F_NONBLOCK);

    if (moved > 0)
        collector->sent += (guint64)moved;
    else if (errno != EAGAIN)
        drop_listener(collector);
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

static void widen_pipes(PbCollector *collector)
{
    if (collector->stage[0] >= 0 || bulk_streams == MAX_BULK_STREAMS ||
        pb_output_get_total(collector->output) < BULK_BYTES ||
        !pb_pipe_open(collector->stage, FALSE, FALSE, NULL))
        return;
    bulk_streams++;
    fcntl(collector->stage[0], F_SETPIPE_SZ, CHUNK_BYTES);
    fcntl(collector->source[0], F_SETPIPE_SZ, CHUNK_BYTES);
    if (collector->listener < 0)
        return;
    fcntl(collector->outbox[0], F_SETPIPE_SZ, CHUNK_BYTES);
    setsockopt(collector->listener, SOL_SOCKET, SO_SNDBUF, &(int){CHUNK_BYTES}, sizeof(int));
}

/* The listener gets live bytes from the steps' pipe, since the store may keep less than that holds.
 * Returns how many were copied. Without an outbox, the listener falls behind and reads the store.
 */
static gssize fill_outbox(PbCollector *collector, gssize count)
{
    if (collector->listener < 0 ||
        (collector->outbox[0] < 0 && !pb_pipe_open(collector->outbox, FALSE, FALSE, NULL)))
        return 0;
    return tee(collector->source[0], collector->outbox[1], (gsize)count, SPLICE_F_NONBLOCK);
}

/* Moves what comes meanwhile too, up to a chunk: a turn of the main loop costs more than a small
 * batch does. */
static void pass_on(PbCollector *collector)
{
    gssize count;

    for (gssize moved = 0; moved < CHUNK_BYTES && !listener_is_behind(collector) &&
                           (count = count_waiting(collector->source[0])) > 0;
         moved += MAX(count, LEAST_CHARGE_BYTES)) {
        const gssize copied = fill_outbox(collector, count);

        if (copied > 0) {
            count = copied;
            send_from(collector, collector->outbox[0]);
        }
        keep(collector, count);
        widen_pipes(collector);
    }
    collector->grown(collector->owner);
}

static gboolean on_ready(int fd, GIOCondition condition, gpointer data)
{
    PbCollector *collector = data;

    if (!listener_is_behind(collector))
        pass_on(collector);
    else if (count_waiting(collector->outbox[0]) > 0)
        send_from(collector, collector->outbox[0]);
    else if (count_waiting(collector->rest[0]) > 0)
        send_from(collector, collector->rest[0]);
    else
        replay(collector);
    wait_for(collector);
    return G_SOURCE_CONTINUE;
}

gboolean pb_collector_open(PbCollector *collector, int ends[2], GError **error)
{
    if (!pb_pipe_open(collector->source, FALSE, TRUE, error))
        return FALSE;
    g_unix_set_fd_nonblocking(collector->source[0], TRUE, NULL);
    ends[0] = collector->source[0];
    ends[1] = collector->source[1];
    wait_for(collector);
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
    wait_for(collector);
}

/* Takes only what waits now: a process in the background may go on writing for ever. */
static void take_the_rest(PbCollector *collector)
{
    const gssize count = count_waiting(collector->source[0]);
    const guint64 in_hand = collector->sent + (guint64)count_waiting(collector->outbox[0]);

    /* A listener that is still reading from the store gets these bytes from there too. */
    if (count > 0 && collector->listener >= 0 &&
        in_hand == pb_output_get_total(collector->output) &&
        pb_pipe_open(collector->rest, FALSE, FALSE, NULL)) {
        fcntl(collector->rest[1], F_SETPIPE_SZ, fcntl(collector->source[0], F_GETPIPE_SZ));
        if (tee(collector->source[0], collector->rest[1], (gsize)count, SPLICE_F_NONBLOCK) < 0)
            pb_fd_close(&collector->rest[0]);
        pb_fd_close(&collector->rest[1]);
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
    wait_for(collector);
}
