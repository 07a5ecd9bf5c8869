/* Words that are English in a digest or a record, and in the system's language in a dialog.
 *
 * They are English whatever the process's locale is, except in a thread that is between
 * pb_words_begin_translating() and pb_words_end_translating(). No other function sees that
 * language.
 *
 * A catalogue is trusted for its meaning, but not for its form. A phrase stays English if its
 * translation has other printf conversions, a hidden character, markup or a dialog's own marks. */
#pragma once

#include <glib.h>

#define W_(text) pb_words_get(text)
#define WP_(one, many, count) pb_words_count(one, many, count)
/* Only marks a text, for pb_words_get() to look up later. */
#define WN_(text) text

/* Returns FALSE, and changes nothing, where the environment's LC_MESSAGES has no catalogue. */
gboolean pb_words_begin_translating(void);
void pb_words_end_translating(void);

const char *pb_words_get(const char *text) G_GNUC_FORMAT(1);
const char *pb_words_count(const char *one, const char *many, gulong count) G_GNUC_FORMAT(1)
    G_GNUC_FORMAT(2);
