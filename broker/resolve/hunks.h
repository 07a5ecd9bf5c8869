/* The room for all the hunks of one request. Each line becomes a row, and the files that they come
 * from cost the requester nothing. */
#pragma once

#include <glib.h>

enum {
    PB_MAX_HUNK_BYTES = 1024 * 1024,
    PB_MAX_HUNK_LINES = 20000,
};

typedef struct {
    gsize bytes;
    gsize lines;
} PbHunkRoom;

PbHunkRoom pb_hunks_measure(const char *hunks);

/* Takes from what is `left`, if they fit. */
gboolean pb_hunks_take_room(const char *hunks, PbHunkRoom *left);
