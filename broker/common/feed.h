/* How the requester's input travels: from a client over a socket to feed-helper, which writes it to
 * the pipe that the steps read.
 *
 * The client of StreamWith writes frames: a PbFeedLength, and that many bytes. A length of 0 is the
 * end of the input. A socket that closes without it was cut off. The helper writes back a
 * PbFeedCount, of all the bytes that the steps have read, each time they have read every whole
 * frame that came, and once more before it closes the socket. Both numbers are big-endian.
 *
 * The client of Stream writes plain bytes, hears nothing, and ends the input by closing.
 *
 * An upgrade replaces the helper under a running daemon, so these values must not change. */
#pragma once

#include <stdint.h>

typedef uint32_t PbFeedLength;
typedef uint64_t PbFeedCount;

/* The options of StreamWith */
#define PB_STREAM_JOINED_OUTPUT "joined-output"
#define PB_STREAM_INCIDENTAL_INPUT "incidental-input"
#define PB_STREAM_PIPED_STDOUT "piped-stdout"
#define PB_STREAM_PIPED_STDERR "piped-stderr"
#define PB_STREAM_WINDOW "window=" /* and then ROWSxCOLUMNS */

/* The helper's one argument */
#define PB_FEED_FRAMED "framed"
#define PB_FEED_PLAIN "plain"

/* The helper's descriptors */
enum {
    PB_FEED_CLIENT_FD = 0,
    PB_FEED_PIPE_FD = 1,
    PB_FEED_DAEMON_FD = 3,
};

/* One byte each, on PB_FEED_DAEMON_FD */
typedef enum {
    PB_FEED_STOP = 1, /* from the daemon: no more is wanted */
    PB_FEED_ENDED,    /* the client ended the input, and the steps have read all of it */
    PB_FEED_CUT,      /* the client went without ending it */
    PB_FEED_STARVED,  /* and the steps have read what there was of it, at least one byte */
} PbFeedWord;
