/* Rows of a dialog. Its font is proportional, so rows are measured by their glyphs' widths.
 *
 * Whether a row ends between two words or inside one decides what a command does ("rm /tmp/a /b"),
 * so the two have different marks. Padding has a mark too: in a centred row, a wide gap would part
 * a forged step from the mark before it. A requester can write none of the marks. */
#pragma once

#include <glib.h>

#define PB_WRAP_SPACE "\u21b3 " /* starts a row in place of a space */
#define PB_WRAP_SPLIT "\u2026"  /* ends a row, and starts the next, inside a word */
#define PB_WRAP_PAD "\u00b7"    /* stands for a space that follows a space */

typedef enum {
    PB_WRAP_PROSE,
    PB_WRAP_WORDS, /* quoted as for a shell: PB_WRAP_SPACE never stands inside quotes */
} PbWrapKind;

/* Adds `text` to `rows`, wrapped, and stops once there are more than `most` rows. The one row past
 * `most` is not fit to be shown. */
void pb_wrap_line(GPtrArray *rows, const char *text, PbWrapKind kind, guint most);

/* In rows of Latin text, rounded up. Kana, Han and Hangul come from a font that is taller. */
guint pb_wrap_measure_height(const GPtrArray *rows);

/* As much of `row` as leaves room for `ending`, and then that. */
char *pb_wrap_cut_row(const char *row, const char *ending);
