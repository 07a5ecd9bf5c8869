/* Shell patterns: "*", "?", "[...]", and a backslash before a character that stands for itself.
 *
 * It trusts neither the pattern nor the text, which need not be UTF-8. Unlike fnmatch(3) it finds
 * every matching length in one pass, counts its work, and does not depend on the locale. */
#pragma once

#include <glib.h>

typedef struct PbPattern PbPattern;

/* In bytes. PB_NO_MATCH in both where there is none. */
typedef struct {
    gssize shortest;
    gssize longest;
} PbMatch;

enum {
    PB_NO_MATCH = -1,
};

/* It lowers `work`. Once that is negative, the pattern is cut short. */
PbPattern *pb_pattern_new(const char *text, gssize *work);
void pb_pattern_free(PbPattern *pattern);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbPattern, pb_pattern_free)

/* The beginnings, and the ends, of the `length` bytes of `text` that match. Both lower `work`, and
 * give up once it is negative. */
PbMatch pb_pattern_match_start(const PbPattern *pattern, const char *text, gsize length,
                               gssize *work);
PbMatch pb_pattern_match_end(const PbPattern *pattern, const char *text, gsize length,
                             gssize *work);

/* A pattern that matches only `text`. */
char *pb_pattern_escape(const char *text);
/* Whether a shell would look for file names. */
gboolean pb_pattern_has_wildcard(const char *pattern);

/* The bytes of the character at `text`. A byte that is not UTF-8 is a character by itself. */
gsize pb_pattern_measure_character(const char *text);
