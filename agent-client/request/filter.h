/* What History is asked for, from a command line or a tool call. */
#pragma once

#include <glib.h>

/* Strings are NULL where not given. */
typedef struct {
    char *path; /* relative only for this host */
    char *user;
    char *since;
    char *state; /* one or more, with commas between them */
    int limit;   /* or 0 */
} PbFilter;

void pb_filter_clear(PbFilter *filter);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PbFilter, pb_filter_clear)

/* As JSON. On this host, a path also stands for the file that its links lead to. */
char *pb_filter_write(const PbFilter *filter, gboolean is_local, GError **error);

/* Reads "3h", "2 days ago", "today", "2026-03-01" or "2026-03-01 14:00", in local time. */
gboolean pb_filter_parse_time(const char *text, GDateTime *now, gint64 *seconds, GError **error);
