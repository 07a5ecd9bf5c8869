/* feed-helper framed|plain
 *
 * Carries the requester's input into the pipe that the steps read; see common/feed.h. It runs as
 * the daemon's account, and trusts nothing that the client writes. Unless the client has ended the
 * input, it keeps the pipe open for as long as anybody can read it, with or without a daemon. */
#include "common/feed.h"
#include "common/cleanup.h"

#include <endian.h>
#include <err.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <sys/signalfd.h>
#include <sys/socket.h>

enum {
    BUFFER_BYTES = 128 * 1024,
};

typedef enum {
    INPUT_OPEN,
    INPUT_WHOLE,
    INPUT_CUT,
    INPUT_STARVED,
} InputState;

typedef struct {
    bool framed;
    InputState state;
    int daemon; /* -1 once it has gone */
    int reads;  /* readable after a step has read */

    PbFeedLength header;
    size_t header_bytes; /* of the next frame's, so far */
    size_t frame_left;

    char buffer[BUFFER_BYTES];
    size_t from; /* what lies between these two is not in the pipe yet */
    size_t to;
    uint64_t written;
    uint64_t told;
} Feed;

static void tell_daemon(PbFeedWord word)
{
    (void)send(PB_FEED_DAEMON_FD, &(char){(char)word}, 1, MSG_DONTWAIT);
}

static uint64_t count_taken(const Feed *feed)
{
    int unread = 0;

    if (ioctl(PB_FEED_PIPE_FD, FIONREAD, &unread) < 0)
        return feed->told;
    return feed->written - MIN(feed->written, (uint64_t)unread);
}

/* A client that lets its socket fill with counts misses the later ones. */
static void tell_client(Feed *feed, uint64_t taken)
{
    const PbFeedCount count = htobe64(taken);

    if (feed->framed && taken > feed->told)
        (void)send(PB_FEED_CLIENT_FD, &count, sizeof count, MSG_DONTWAIT);
    feed->told = taken;
}

/* Returns how many bytes came. */
static size_t receive(Feed *feed, void *bytes, size_t most)
{
    const ssize_t count = recv(PB_FEED_CLIENT_FD, bytes, most, MSG_DONTWAIT);

    if (count == 0 && !feed->framed) {
        feed->state = INPUT_WHOLE;
    } else if (count == 0 || (count < 0 && errno != EAGAIN)) {
        feed->state = INPUT_CUT;
        tell_daemon(PB_FEED_CUT);
    }
    return (size_t)MAX(count, 0);
}

static void receive_header(Feed *feed)
{
    feed->header_bytes += receive(feed, (char *)&feed->header + feed->header_bytes,
                                  sizeof feed->header - feed->header_bytes);
    if (feed->header_bytes < sizeof feed->header)
        return;
    feed->header_bytes = 0;
    feed->frame_left = be32toh(feed->header);
    if (feed->frame_left == 0)
        feed->state = INPUT_WHOLE;
}

static void hear_client(Feed *feed)
{
    if (feed->framed && feed->frame_left == 0) {
        receive_header(feed);
        return;
    }
    feed->from = 0;
    feed->to = receive(feed, feed->buffer,
                       feed->framed ? MIN(feed->frame_left, BUFFER_BYTES) : BUFFER_BYTES);
    feed->frame_left -= feed->framed ? feed->to : 0;
}

static void fill_pipe(Feed *feed)
{
    const ssize_t count = write(PB_FEED_PIPE_FD, feed->buffer + feed->from, feed->to - feed->from);

    feed->from += (size_t)MAX(count, 0);
    feed->written += (uint64_t)MAX(count, 0);
}

/* Whether all that is certain to come is in the pipe. */
static bool is_at_rest(const Feed *feed)
{
    return feed->from == feed->to &&
           (feed->state != INPUT_OPEN || (feed->framed && feed->frame_left == 0));
}

/* Returns whether the steps have read the whole input. */
static bool take_stock(Feed *feed)
{
    struct signalfd_siginfo signal_info;

    if (!is_at_rest(feed))
        return false;
    /* First, so that a read after the count is heard of. */
    while (read(feed->reads, &signal_info, sizeof signal_info) > 0)
        continue;
    if (count_taken(feed) < feed->written)
        return false;
    tell_client(feed, feed->written);
    if (feed->state == INPUT_CUT && feed->written > 0) {
        feed->state = INPUT_STARVED;
        tell_daemon(PB_FEED_STARVED);
    }
    return feed->state == INPUT_WHOLE;
}

/* Returns whether it said to stop. A daemon that has crashed says nothing. */
static bool hear_daemon(Feed *feed)
{
    char word;

    if (read(feed->daemon, &word, 1) == 1)
        return word == PB_FEED_STOP;
    feed->daemon = -1;
    return false;
}

/* Returns false once nobody wants the input. */
static bool move_on(Feed *feed)
{
    const bool holding = feed->from < feed->to;
    struct pollfd watch[] = {
        {PB_FEED_PIPE_FD, holding ? POLLOUT : 0},
        {feed->daemon, POLLIN},
        {feed->state == INPUT_OPEN && !holding ? PB_FEED_CLIENT_FD : -1, POLLIN},
        {is_at_rest(feed) ? feed->reads : -1, POLLIN},
    };

    if (poll(watch, PB_COUNT(watch), -1) < 0)
        return true;
    if ((watch[0].revents & POLLERR) || (watch[1].revents && hear_daemon(feed)))
        return false;
    if (watch[2].revents)
        hear_client(feed);
    if (feed->from < feed->to)
        fill_pipe(feed);
    return true;
}

/* poll() tells only that a pipe is no longer full. SIGIO comes with every read. */
static int watch_reads(void)
{
    sigset_t signals;

    sigemptyset(&signals);
    sigaddset(&signals, SIGIO);
    if (sigprocmask(SIG_BLOCK, &signals, NULL) < 0 ||
        fcntl(PB_FEED_PIPE_FD, F_SETOWN, getpid()) < 0 ||
        fcntl(PB_FEED_PIPE_FD, F_SETFL, O_NONBLOCK | O_ASYNC) < 0)
        return -1;
    return signalfd(-1, &signals, SFD_NONBLOCK);
}

/* A process in the background may still read, and must not take a part for the whole. */
static void outlast_readers(void)
{
    while (poll(&(struct pollfd){PB_FEED_PIPE_FD}, 1, -1) < 0)
        continue;
}

int main(int argc, char **argv)
{
    static Feed feed = {.daemon = PB_FEED_DAEMON_FD};

    if (argc != 2 || (strcmp(argv[1], PB_FEED_FRAMED) != 0 && strcmp(argv[1], PB_FEED_PLAIN) != 0))
        errx(EXIT_FAILURE, "only planbrokerd starts this program");
    feed.framed = strcmp(argv[1], PB_FEED_FRAMED) == 0;
    feed.reads = watch_reads();
    if (feed.reads < 0 || signal(SIGPIPE, SIG_IGN) == SIG_ERR)
        err(EXIT_FAILURE, "cannot watch the pipe");

    while (!take_stock(&feed) && move_on(&feed))
        continue;
    tell_client(&feed, count_taken(&feed));
    close(PB_FEED_CLIENT_FD);
    if (feed.state == INPUT_WHOLE)
        tell_daemon(PB_FEED_ENDED);
    else
        outlast_readers();
    return EXIT_SUCCESS;
}
