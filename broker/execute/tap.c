#include "execute/tap.h"

#include "common/cleanup.h"
#include "execute/aside.h"
#include "execute/pipes.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <poll.h>
#include <string.h>
#include <sys/ioctl.h>

/* Counted in ticks, so that neither a stall of the whole daemon nor a wait for a thread uses it
 * up. */
enum {
    TICK_MILLISECONDS = 100,
    PATIENCE_TICKS = 50,
};

typedef enum {
    STAGE_FLOWING,
    STAGE_ENDING,   /* it has yet to count what waits */
    STAGE_DRAINING, /* it draws that much */
    STAGE_DRY,
    STAGE_GIVEN_UP,
    STAGE_FREED,
} Stage;

/* The thread's, for as long as the tap is busy. */
typedef struct {
    int size;        /* for both pipes, or 0 */
    gboolean counts; /* what waits, into `owed` */
    int owed;
    gssize moved;
} Draught;

struct PbTap {
    int ends[2];
    int basin[2];
    int spare[2]; /* a wide tap fills one basin while the handler empties the other */
    PbTapHandler handler;
    gpointer data;
    Stage stage;
    gboolean is_open;
    gboolean is_busy;
    int has_thread; /* atomic: the draught has begun */
    Draught draught;
    int wanted_size;
    guint watch; /* on the pipe while it flows, and then the ticks */
    guint ticks;
    GSourceOnceFunc drained;
    gpointer drained_data;
};

static void on_drawn(gpointer data);

/* In a thread. */
static void draw(gpointer data)
{
    PbTap *tap = data;
    Draught *draught = &tap->draught;

    g_atomic_int_set(&tap->has_thread, TRUE);
    if (draught->size && fcntl(tap->basin[0], F_SETPIPE_SZ, draught->size) > 0)
        fcntl(tap->ends[0], F_SETPIPE_SZ, draught->size);
    if (draught->counts)
        ioctl(tap->ends[0], FIONREAD, &draught->owed);
    draught->moved = splice(tap->ends[0], NULL, tap->basin[1], NULL,
                            draught->owed > 0 ? (gsize)draught->owed : G_MAXINT, SPLICE_F_NONBLOCK);
}

static void begin_draught(PbTap *tap)
{
    tap->is_busy = TRUE;
    g_atomic_int_set(&tap->has_thread, FALSE);
    tap->draught.size = tap->wanted_size;
    tap->draught.counts = tap->stage == STAGE_ENDING;
    tap->wanted_size = 0;
    if (tap->stage == STAGE_ENDING)
        tap->stage = STAGE_DRAINING;
    pb_aside_run(draw, on_drawn, tap);
}

static gboolean on_written(int fd, GIOCondition condition, gpointer data)
{
    PbTap *tap = data;

    tap->watch = 0;
    begin_draught(tap);
    return G_SOURCE_REMOVE;
}

static void stop_draining(PbTap *tap, Stage stage)
{
    g_clear_handle_id(&tap->watch, g_source_remove);
    tap->stage = stage;
    tap->drained(tap->drained_data);
}

/* Of all that can be asked of a pipe, only this takes no lock. */
static gboolean has_bytes(const PbTap *tap)
{
    return poll(&(struct pollfd){tap->ends[0], POLLIN}, 1, 0) != 0;
}

static void go_on(PbTap *tap)
{
    if (tap->is_busy || tap->stage > STAGE_DRAINING)
        return;
    if (tap->stage == STAGE_FLOWING) {
        if (!tap->is_open)
            g_clear_handle_id(&tap->watch, g_source_remove);
        else if (!tap->watch)
            tap->watch = g_unix_fd_add(tap->ends[0], G_IO_IN, on_written, tap);
    } else if (tap->stage == STAGE_ENDING ? has_bytes(tap) : tap->draught.owed > 0) {
        begin_draught(tap);
    } else {
        stop_draining(tap, STAGE_DRY);
    }
}

static gboolean may_draw_ahead(const PbTap *tap)
{
    return tap->spare[0] >= 0 && tap->stage == STAGE_FLOWING && tap->is_open && has_bytes(tap);
}

static void draw_ahead(PbTap *tap)
{
    const int full[2] = {tap->basin[0], tap->basin[1]};
    const gsize count = (gsize)tap->draught.moved;

    memcpy(tap->basin, tap->spare, sizeof full);
    memcpy(tap->spare, full, sizeof full);
    begin_draught(tap);
    tap->handler(full[0], count, tap->data);
}

static void on_drawn(gpointer data)
{
    PbTap *tap = data;
    Draught *draught = &tap->draught;

    tap->ticks = 0;
    if (draught->moved > 0 && may_draw_ahead(tap)) {
        draw_ahead(tap);
        return;
    }
    if (draught->moved > 0 && tap->stage <= STAGE_DRAINING)
        tap->handler(tap->basin[0], (gsize)draught->moved, tap->data);
    draught->owed = draught->moved > 0 ? MAX(draught->owed - (int)draught->moved, 0) : 0;
    tap->is_busy = FALSE;
    if (tap->stage == STAGE_FREED)
        pb_tap_free(tap);
    else
        go_on(tap);
}

PbTap *pb_tap_new(const int ends[2], PbTapHandler handler, gpointer data, GError **error)
{
    PbTap *tap = g_new(PbTap, 1);

    *tap = (PbTap){{ends[0], ends[1]}, {-1, -1}, {-1, -1}, handler, data};
    if (!pb_pipe_open(tap->basin, FALSE, FALSE, error)) {
        pb_tap_free(tap);
        return NULL;
    }
    g_unix_set_fd_nonblocking(ends[0], TRUE, NULL);
    pb_tap_set_open(tap, TRUE);
    return tap;
}

void pb_tap_set_open(PbTap *tap, gboolean open)
{
    tap->is_open = open;
    if (tap->stage == STAGE_FLOWING)
        go_on(tap);
}

void pb_tap_widen(PbTap *tap, int bytes)
{
    tap->wanted_size = bytes;
    if (pb_pipe_open(tap->spare, FALSE, FALSE, NULL))
        fcntl(tap->spare[0], F_SETPIPE_SZ, bytes);
}

static gboolean on_tick(gpointer data)
{
    PbTap *tap = data;

    if (!g_atomic_int_get(&tap->has_thread) || ++tap->ticks < PATIENCE_TICKS)
        return G_SOURCE_CONTINUE;
    g_message("a process keeps the pipe of a job locked, so what waits in it is left out");
    stop_draining(tap, STAGE_GIVEN_UP);
    return G_SOURCE_REMOVE;
}

void pb_tap_drain(PbTap *tap, GSourceOnceFunc done, gpointer data)
{
    g_clear_handle_id(&tap->watch, g_source_remove);
    tap->watch = g_timeout_add(TICK_MILLISECONDS, on_tick, tap);
    tap->stage = STAGE_ENDING;
    tap->drained = done;
    tap->drained_data = data;
    go_on(tap);
}

gboolean pb_tap_has_given_up(const PbTap *tap)
{
    return tap->stage == STAGE_GIVEN_UP;
}

void pb_tap_free(PbTap *tap)
{
    g_clear_handle_id(&tap->watch, g_source_remove);
    tap->stage = STAGE_FREED;
    if (tap->is_busy)
        return;
    for (int end = 0; end < 2; end++) {
        pb_fd_close(&tap->basin[end]);
        pb_fd_close(&tap->spare[end]);
    }
    pb_pipe_close(tap->ends, 2);
    g_free(tap);
}
