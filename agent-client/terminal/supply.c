#include "agent-client/terminal/supply.h"

#include "agent-client/terminal/interrupt.h"
#include "base/write.h"
#include "common/cleanup.h"
#include "common/feed.h"

#include <poll.h>
#include <sys/socket.h>

typedef enum {
    NEXT_CHUNK,
    NEXT_NOTHING,
    NEXT_CLOSED, /* by the other side */
} Next;

/* The end of the process cuts the thread short, so this is never freed. Nor is the channel closed
 * early, which a broker without frames would take for the end of the input. */
static struct {
    PbConnection *broker;
    char *job;
    PbSource *source;
    int channel;
    gboolean framed;
    guint64 sent;

    GMutex lock; /* for the rest */
    GCond settled;
    gboolean owing; /* steps may have read what is not taken yet */
    gboolean lost;
    PbSupplyEnd end;
} supply;

void pb_supply_note_drop(gboolean input_sent)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&supply.lock);

    supply.lost = TRUE;
    supply.end.dropped |= !input_sent;
}

static void set_owing(gboolean owing)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&supply.lock);

    supply.owing = owing;
    g_cond_signal(&supply.settled);
}

static gboolean read_flag(const gboolean *flag)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&supply.lock);

    return *flag;
}

static void raise_flag(gboolean *flag)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&supply.lock);

    *flag = TRUE;
}

static void give_up(int unreadable)
{
    g_mutex_lock(&supply.lock);
    supply.end.unreadable = unreadable;
    supply.end.gave_up = TRUE;
    g_mutex_unlock(&supply.lock);
    pb_broker_cancel(supply.broker, supply.job, NULL);
}

/* Returns FALSE if `channel`, which may be -1, is closed first. */
static gboolean wait_for_source(int channel)
{
    struct pollfd watch[] = {{STDIN_FILENO, POLLIN}, {channel}};

    while (poll(watch, G_N_ELEMENTS(watch), -1) < 0)
        continue;
    return watch[1].revents == 0;
}

static gboolean send_bytes(const char *bytes, gsize length)
{
    const PbFeedLength header = GUINT32_TO_BE(length);

    return (!supply.framed || pb_write_all(supply.channel, &header, sizeof header) == 0) &&
           pb_write_all(supply.channel, bytes, length) == 0;
}

static void send_chunk(const PbSourceChunk *chunk)
{
    if (chunk->length > 0 && !send_bytes(chunk->bytes, chunk->length))
        return;
    /* Ctrl-C ends the program that writes the input too, which is no end that it meant. */
    if (!chunk->last || pb_interrupt_get_signal() != 0 || !send_bytes(NULL, 0))
        return;
    if (supply.framed)
        shutdown(supply.channel, SHUT_WR);
    else
        pb_fd_close(&supply.channel); /* it may be a pipe */
    raise_flag(&supply.end.whole);
}

static gboolean receive_count(guint64 *count)
{
    PbFeedCount wire;

    for (gsize done = 0; done < sizeof wire;) {
        const gssize length = read(supply.channel, (char *)&wire + done, sizeof wire - done);

        if (length == 0 || (length < 0 && !pb_can_go_on(supply.channel, POLLIN)))
            return FALSE;
        done += MAX(length, 0);
    }
    *count = GUINT64_FROM_BE(wire);
    return TRUE;
}

/* Returns whether the steps have read all of it. */
static gboolean lend_chunk(const PbSourceChunk *chunk)
{
    const guint64 before = supply.sent;
    guint64 count = before;

    set_owing(TRUE);
    supply.sent += chunk->length;
    send_chunk(chunk);
    while (count < supply.sent && receive_count(&count))
        raise_flag(&supply.end.wanted);
    /* What the steps may have read must not be read a second time. */
    pb_source_take(supply.source, read_flag(&supply.lost)
                                      ? chunk->length
                                      : CLAMP(count, before, supply.sent) - before);
    set_owing(FALSE);
    return count >= supply.sent;
}

static Next carry_chunk(void)
{
    PbSourceChunk chunk;
    const int cause = pb_source_peek(supply.source, &chunk);

    if (cause == EAGAIN)
        return NEXT_CHUNK;
    if (cause != 0) {
        give_up(cause);
        return NEXT_NOTHING;
    }
    if (!supply.framed) {
        pb_source_take(supply.source, chunk.length);
        send_chunk(&chunk);
    } else if (!lend_chunk(&chunk)) {
        return NEXT_CLOSED;
    }
    return chunk.last ? NEXT_NOTHING : NEXT_CHUNK;
}

static gpointer run_supply(gpointer unused)
{
    Next next = NEXT_CHUNK;

    while (next == NEXT_CHUNK && wait_for_source(supply.channel))
        next = carry_chunk();
    if (next == NEXT_NOTHING || !read_flag(&supply.end.dropped))
        return NULL;
    /* While there is nothing to send, the job lacks nothing. */
    if (next == NEXT_CHUNK)
        wait_for_source(-1);
    give_up(0);
    return NULL;
}

void pb_supply_start(PbConnection *broker, const char *job, PbSource *source, PbLivePipes *pipes)
{
    supply.broker = pb_connection_ref(broker);
    supply.job = g_strdup(job);
    supply.source = source;
    supply.channel = pb_fd_steal(&pipes->fds[STDIN_FILENO]);
    supply.framed = pipes->framed;
    g_thread_unref(g_thread_new("supply", run_supply, NULL));
}

PbSupplyEnd pb_supply_finish(gint64 deadline)
{
    G_GNUC_UNUSED g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&supply.lock);

    while (supply.owing && g_cond_wait_until(&supply.settled, &supply.lock, deadline))
        continue;
    return supply.end;
}
