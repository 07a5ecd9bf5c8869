/* Draws what steps write to a pipe into a basin: a pipe that no step has, and so cannot lock, as
 * pipes.h explains. No byte is copied on the way. */
#pragma once

#include <glib.h>

typedef struct PbTap PbTap;

/* Called from the main loop. It takes all `count` bytes from `basin`, or else shuts the tap for
 * good. It does not free the tap. */
typedef void (*PbTapHandler)(int basin, gsize count, gpointer data);

/* Takes both `ends`, even if it fails. Steps may write to the second until the tap is freed. */
PbTap *pb_tap_new(const int ends[2], PbTapHandler handler, gpointer data, GError **error);

/* After it is shut, one more batch may come, which was under way. */
void pb_tap_set_open(PbTap *tap, gboolean open);

/* Gives the steps' pipe and the basin that size, if the kernel allows it. From then on, the next
 * batch may be under way while the handler runs. Call it once at most. */
void pb_tap_widen(PbTap *tap, int bytes);

/* Draws what waits now, even through a shut tap, and nothing after it: a process in the background
 * may go on writing for ever. Then it calls `done`, perhaps at once, which may free the tap. It
 * gives up on a pipe that such a process keeps locked. */
void pb_tap_drain(PbTap *tap, GSourceOnceFunc done, gpointer data);
gboolean pb_tap_has_given_up(const PbTap *tap);

void pb_tap_free(PbTap *tap);
