#include "execute/collector.h"

#include "common/cleanup.h"
#include "execute/pipes.h"
#include "execute/tap.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

enum {
    CHUNK_BYTES = 1024 * 1024,
    REPLAY_BYTES = 64 * 1024,
    /* The kernel rations large pipes by user, so only a stream this long gets them. */
    BULK_BYTES = 4 * 1024 * 1024,
    MAX_BULK_STREAMS = 6,
    /* For the batch on which the tap is shut, the one that was under way, and the last bytes. */
    BOXES = 3,
};

struct PbCollector {
    PbOutput *output;
    PbTap *tap; /* between opening and finishing */
    gboolean is_bulk;
    gboolean finished;

    int listener;
    guint watch; /* while it is behind */
    guint64 sent;
    int boxes[BOXES][2]; /* tee(2) fills only pipes, so bytes wait here for room in the listener */
    GDestroyNotify release;
    gpointer data;

    void (*grown)(gpointer owner);
    gpointer owner;
};

static guint bulk_streams;

static gboolean on_room(int fd, GIOCondition condition, gpointer data);

PbCollector *pb_collector_new(PbOutput *output, void (*grown)(gpointer owner), gpointer owner)
{
    PbCollector collector = {
        .output = pb_output_ref(output), .listener = -1, .grown = grown, .owner = owner};

    for (int i = 0; i < BOXES; i++)
        collector.boxes[i][0] = collector.boxes[i][1] = -1;
    return g_memdup2(&collector, sizeof collector);
}

static void drop_listener(PbCollector *collector)
{
    if (collector->listener < 0)
        return;
    g_clear_handle_id(&collector->watch, g_source_remove);
    pb_fd_close(&collector->listener);
    for (int i = 0; i < BOXES; i++) {
        pb_fd_close(&collector->boxes[i][0]);
        pb_fd_close(&collector->boxes[i][1]);
    }
    collector->release(collector->data);
}

static gboolean listener_is_behind(const PbCollector *collector)
{
    return collector->listener >= 0 && collector->sent < pb_output_get_total(collector->output);
}

/* Waits for the listener or else for the steps, or frees a collector that has nothing left to do.
 */
static void wait_for(PbCollector *collector)
{
    const gboolean is_behind = listener_is_behind(collector);

    if (!is_behind)
        g_clear_handle_id(&collector->watch, g_source_remove);
    else if (!collector->watch)
        collector->watch = g_unix_fd_add(collector->listener, G_IO_OUT, on_room, collector);
    if (collector->tap)
        pb_tap_set_open(collector->tap, !is_behind);
    if (!is_behind && collector->finished) {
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

static void widen_pipes(PbCollector *collector)
{
    if (collector->is_bulk || bulk_streams == MAX_BULK_STREAMS ||
        pb_output_get_total(collector->output) < BULK_BYTES)
        return;
    if (collector->boxes[0][0] >= 0 && fcntl(collector->boxes[0][0], F_SETPIPE_SZ, CHUNK_BYTES) < 0)
        return;
    collector->is_bulk = TRUE;
    bulk_streams++;
    pb_tap_widen(collector->tap, CHUNK_BYTES);
    if (collector->listener >= 0)
        setsockopt(collector->listener, SOL_SOCKET, SO_SNDBUF, &(int){CHUNK_BYTES}, sizeof(int));
}

/* A pipe's room is counted in pages, however little each holds. */
static gboolean make_room(int box[2], int basin)
{
    if (box[0] < 0 && !pb_pipe_open(box, FALSE, FALSE, NULL))
        return FALSE;

    const int size = fcntl(box[0], F_GETPIPE_SZ);
    const int wanted = fcntl(basin, F_GETPIPE_SZ) + (count_waiting(box[0]) ? size : 0);
    if (wanted > size)
        fcntl(box[0], F_SETPIPE_SZ, MIN(wanted, CHUNK_BYTES));
    return TRUE;
}

/* The listener gets live bytes from the basin, since the store may keep less than that holds. One
 * that is reading from the store, or for whom there is no room, gets these from there too. */
static void copy_for_listener(PbCollector *collector, int basin, gsize count)
{
    int *box = collector->boxes[0];
    gssize boxed = 0;

    for (int i = 0; i < BOXES; i++) {
        const gssize waiting = count_waiting(collector->boxes[i][0]);

        boxed += waiting;
        if (waiting > 0)
            box = collector->boxes[MIN(i + 1, BOXES - 1)];
    }
    if (collector->listener < 0 ||
        collector->sent + (guint64)boxed != pb_output_get_total(collector->output) ||
        !make_room(box, basin))
        return;
    if (tee(basin, box[1], count, SPLICE_F_NONBLOCK) > 0 && !boxed)
        send_from(collector, box[0]);
}

static void on_written(int basin, gsize count, gpointer data)
{
    PbCollector *collector = data;

    copy_for_listener(collector, basin, count);
    for (gssize left = (gssize)count, taken = 1; left > 0 && taken > 0; left -= taken)
        taken = pb_output_fill(collector->output, basin, (gsize)left);
    widen_pipes(collector);
    collector->grown(collector->owner);
    wait_for(collector);
}

static gboolean on_room(int fd, GIOCondition condition, gpointer data)
{
    PbCollector *collector = data;
    int first = 0;

    while (first < BOXES && count_waiting(collector->boxes[first][0]) == 0)
        first++;
    if (first < BOXES)
        send_from(collector, collector->boxes[first][0]);
    else
        replay(collector);
    wait_for(collector);
    return G_SOURCE_CONTINUE;
}

gboolean pb_collector_open(PbCollector *collector, int ends[2], GError **error)
{
    if (pb_pipe_open(ends, FALSE, TRUE, error))
        collector->tap = pb_tap_new(ends, on_written, collector, error);
    if (collector->tap)
        wait_for(collector);
    return collector->tap != NULL;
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

void pb_collector_drain(PbCollector *collector, GSourceOnceFunc done, gpointer data)
{
    if (collector->tap)
        pb_tap_drain(collector->tap, done, data);
    else
        done(data);
}

void pb_collector_finish(PbCollector *collector)
{
    g_clear_pointer(&collector->tap, pb_tap_free);
    bulk_streams -= (guint)collector->is_bulk;
    collector->finished = TRUE;
    wait_for(collector);
}
