/* What a terminal would show of a program's output, so that a progress bar is its last frame.
 * Trusts nothing about the text, but that it is UTF-8. It does no I/O.
 *
 * The screen has no edges, and each character takes one column. Carriage returns, backspaces, and
 * the sequences that move the cursor from where it is or erase are carried out. Other sequences,
 * such as colours, are dropped. */
#pragma once

#include <glib.h>

/* Whether the text is more than lines. A line may end in CR LF. */
gboolean pb_screen_is_needed(const char *text);

/* NULL if the screen would hold more than `max_bytes`. */
char *pb_screen_render(const char *text, gsize max_bytes);
