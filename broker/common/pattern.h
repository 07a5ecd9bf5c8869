/* Shell patterns: "*", "?", "[...]", and a backslash before a character that stands for itself.
 *
 * It trusts neither the pattern nor the text. The thread's LC_CTYPE says what a character and a
 * class are, and a byte that fits none is a character by itself. Unlike fnmatch(3) it finds every
 * matching length in one pass, counts its work, takes a range by code point, and does not try again
 * by bytes, which would let "??" match one accented letter. Without memory it aborts. */
#pragma once

#include <stdbool.h>
#include <sys/types.h>

typedef struct PbPattern PbPattern;

/* In bytes. PB_NO_MATCH in both where there is none. */
typedef struct {
    ssize_t shortest;
    ssize_t longest;
} PbMatch;

enum {
    PB_NO_MATCH = -1,
};

/* It lowers `work`. Once that is negative, the pattern is cut short. */
PbPattern *pb_pattern_new(const char *text, ssize_t *work);
void pb_pattern_free(PbPattern *pattern);

/* The beginnings, and the ends, of the `length` bytes of `text` that match. Both lower `work`, and
 * give up once it is negative. The second takes only UTF-8 and single bytes for characters. */
PbMatch pb_pattern_match_start(const PbPattern *pattern, const char *text, size_t length,
                               ssize_t *work);
PbMatch pb_pattern_match_end(const PbPattern *pattern, const char *text, size_t length,
                             ssize_t *work);

/* A pattern that matches only `text`. */
char *pb_pattern_escape(const char *text);
/* Whether a shell would look for file names. */
bool pb_pattern_has_wildcard(const char *pattern);

/* The bytes of the character at `text`. */
size_t pb_pattern_measure_character(const char *text);
