/* Has diff(1) compare two texts. It waits for that, so it is for a thread. */
#pragma once

#include <glib.h>

enum {
    PB_MAX_DIFFED_BYTES = 1024 * 1024, /* of each text */
};

/* The hunks of "diff -u", which are none for equal texts. NULL for a text that is too large or
 * holds a NUL, or if diff fails. */
char *pb_diff_texts(GBytes *old, GBytes *new);
