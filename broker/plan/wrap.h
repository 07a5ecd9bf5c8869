/* Rows of a dialog. Its font is proportional, so rows are measured by their glyphs' widths. */
#pragma once

#include <glib.h>

#define PB_WRAP_CONTINUATION "\u21b3 "
#define PB_WRAP_GUIDE "\u2502 "

/* Adds `line` to `rows` behind `depth` guides, wrapped, and stops once there are more than `most`
 * rows. Dropping the guides and marks and joining the rows gives `line` again. */
void pb_wrap_line(GPtrArray *rows, guint depth, const char *line, guint most);
