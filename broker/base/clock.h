/* The clock by which grants and sessions end. It counts a suspend, and nobody can set it. */
#pragma once

#include <glib.h>

/* In microseconds. */
gint64 pb_clock_now(void);
gint64 pb_clock_in(guint64 seconds);

/* Rounded up, and 0 once `end` has come. */
guint pb_clock_count_seconds_until(gint64 end);

/* A source of the main loop that calls `handler` once, when `end` has come: on time, or within a
 * few seconds of a suspend's end. */
guint pb_clock_add_timer(gint64 end, GSourceOnceFunc handler, gpointer data);
