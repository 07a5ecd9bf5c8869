/* The way to a job's step helpers that outlasts the daemon: a FIFO, named after the job, in a
 * directory that only the broker's account can enter.
 *
 * Each helper holds it open while its step runs, and ends the step once it has a byte to read.
 * None takes that byte, so one reaches them all. A FIFO without a reader has no step left. */
#pragma once

#include <glib.h>

/* The jobs that have one, or NULL. This comes first, since it makes the directory. */
GStrv pb_lifeline_list(void);

/* Makes the FIFO and returns the descriptor for the helpers, or -1. */
int pb_lifeline_new(const char *job);
void pb_lifeline_remove(const char *job);

/* The other end, or -1 where no step is left. It polls as G_IO_ERR once the last has ended. */
int pb_lifeline_open(const char *job);

/* Tells the helpers to end their steps. FALSE where none is left. */
gboolean pb_lifeline_pull(int fd);
