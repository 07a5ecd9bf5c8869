/* Which characters a plan may hold, and how a requester's text is shown.
 *
 * Trusts nothing about its input, which need not be UTF-8. What it writes is one line of
 * printable ASCII and plain letters, from which the input can be read back exactly. */
#pragma once

#include <glib.h>

typedef enum {
    PB_TEXT_PLAIN,
    PB_TEXT_DIALOG, /* also without "&" and "<", which some polkit agents read as markup */
} PbTextStyle;

/* A control, invisible or direction-changing character. Tab and newline are among them. */
gboolean pb_text_is_hidden(gunichar character);

/* The first hidden character of UTF-8 `text` other than tab and newline, or 0. */
gunichar pb_text_find_refused(const char *text);

/* Appends `word` as bash would read it back: bare, in '…', or in $'…' where it needs escapes. */
void pb_text_append_word(GString *out, const char *word, PbTextStyle style);
char *pb_text_quote(const char *word);

/* The words, quoted and separated by spaces. */
char *pb_text_join(const char *const *words);

/* Appends prose with backslash escapes and no quotes around it. */
void pb_text_append_escaped(GString *out, const char *text, gssize length, PbTextStyle style);
char *pb_text_escape(const char *text);

/* `text` with each hidden character but newline written as an escape. It cannot be read back. */
char *pb_text_printable(const char *text);

/* Quotes `word` for an error message, shortened where it is long. */
char *pb_text_excerpt(const char *word);

/* "sha256:" and the hash of `text`. */
char *pb_text_digest(const char *text);

/* Reads "4096", "512K", "64M", "2G" or "1T", in powers of 1024. */
gboolean pb_text_parse_size(const char *text, guint64 *size);
