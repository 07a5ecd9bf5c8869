/* Carries the requester's input from a socket, which can cross the bus under SELinux, into the pipe
 * that steps read.
 *
 * It is a process of its own, cat, for two reasons. A step that outlives the daemon must not see
 * its input end early. And a caller can attach descriptors to what it writes to a socket, which the
 * daemon must not be the one to close. */
#pragma once

#include <glib.h>

typedef struct PbFeeder PbFeeder;

/* `pipe` is the writing end. Both descriptors stay the caller's. */
PbFeeder *pb_feeder_start(int socket, int pipe, GError **error);

void pb_feeder_stop(PbFeeder *feeder);
