/* Pipes between users. One that the daemon made cannot be opened again as /dev/stdin or
 * /dev/stdout by another user unless its mode says so, and whoever may open it for writing can
 * feed its reader. So the mode allows only the directions that a step other than root's has.
 *
 * A step that waits inside splice(2) for its other side, as Rust's cat does, holds the pipe's lock.
 * Whoever reads, writes or closes that pipe then waits too, even without blocking. So the main
 * loop only polls a pipe that a step may have. */
#pragma once

#include "plan/bound/plan.h"

gboolean pb_pipe_open(int ends[2], gboolean others_read, gboolean others_write, GError **error);

/* Closes those of the `count` ends that are open, soon, and sets them to -1. */
void pb_pipe_close(int *ends, guint count);

/* Like pipe(2), but of two sockets, for a client. SELinux lets no pipe cross the bus, and
 * dbus-broker disconnects the sender of a descriptor that was refused. */
gboolean pb_pipe_open_for_bus(int ends[2], GError **error);

/* The same, where the reader can answer. */
gboolean pb_pipe_open_two_way(int ends[2], GError **error);

/* The pipe from one stage to the next, or with a NULL `reader` to the daemon. */
gboolean pb_pipe_open_between(int ends[2], const PbPlan *plan, const PbFlow *writer,
                              const PbFlow *reader, GError **error);

/* Whether each of the reader's steps may become the pipe's owner as it starts. An owner could write
 * to it, and so feed the next step. `writer` is NULL for the requester. */
gboolean pb_pipe_may_be_owned(const PbPlan *plan, const PbFlow *writer, const PbFlow *reader);
