/* Strict JSON. json-glib accepts much that RFC 8259 does not, and some of it crashes or stalls
 * it, so a scan without recursion runs first. Trusts nothing about its input.
 *
 * What passes is one UTF-8 value of bounded depth and size, with no repeated member, no NUL, no
 * lone surrogate and no number out of range. A leading byte order mark is skipped. */
#pragma once

#include <json-glib/json-glib.h>

enum {
    /* A plan's node in a list takes two levels; the rest is room for a message around it. */
    PB_MAX_JSON_DEPTH = 80,
    /* A preview holds its request, with the shorthands written out. */
    PB_MAX_OWN_JSON_DEPTH = 2 * PB_MAX_JSON_DEPTH,
    /* These bound the memory and the time that parsing takes. */
    PB_MAX_JSON_VALUES = 65536,
    PB_MAX_JSON_MEMBERS = 256,
};

/* Errors name the line and column, and the fix. */
JsonNode *pb_scan_json(const char *text, gsize length, GError **error);

/* The same for the broker's own files, which can hold more values than a request. */
JsonNode *pb_scan_stored_json(const char *text, gsize length);

/* The same for a client's reading of its user's own file or of a reply, which may be of any size.
 */
JsonNode *pb_scan_own_json(const char *text, gsize length, GError **error);

/* For a file that is not JSON: fails in the same words if it is UTF-16 or holds a NUL. */
gboolean pb_scan_text(const char *text, gsize length, GError **error);
