/* Carries the requester's input from a socket, which can cross the bus under SELinux, into the pipe
 * that steps read.
 *
 * It is a process of its own, feed-helper, for two reasons. A step that outlives the daemon must
 * not see its input end early. And a caller can attach descriptors to what it writes to a socket,
 * which the daemon must not be the one to close. */
#pragma once

#include "common/feed.h"

#include <glib.h>

typedef struct PbFeeder PbFeeder;

/* Called from the main loop, and may stop the feeder. A helper that dies is PB_FEED_STARVED. */
typedef void (*PbFeederHandler)(PbFeedWord word, gpointer data);

/* `pipe` is the writing end. Both descriptors stay the caller's. */
PbFeeder *pb_feeder_start(int socket, gboolean framed, int pipe, PbFeederHandler handler,
                          gpointer data, GError **error);

/* The helper tells its client how much was read, and goes once the pipe has no reader. */
void pb_feeder_stop(PbFeeder *feeder);
