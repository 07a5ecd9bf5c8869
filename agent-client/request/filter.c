#include "agent-client/request/filter.h"

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"

#include <glib/gi18n.h>
#include <stdlib.h>

#define AGO                                                                                        \
    "\\A-?(\\d{1,6}) ?(s|secs?|seconds?|m|mins?|minutes?|h|hours?|d|days?|w|weeks?)( ago)?\\z"

void pb_filter_clear(PbFilter *filter)
{
    g_free(filter->path);
    g_free(filter->user);
    g_free(filter->since);
    g_free(filter->state);
    *filter = (PbFilter){0};
}

static GDateTime *read_ago(const char *text, GDateTime *now)
{
    static const char UNITS[] = "smhdw";
    static const int SECONDS[] = {1, 60, 3600, 24 * 3600, 7 * 24 * 3600};
    g_autoptr(GRegex) ago = g_regex_new(AGO, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_regex_match(ago, text, 0, &match))
        return NULL;

    g_autofree char *count = g_match_info_fetch(match, 1);
    g_autofree char *unit = g_match_info_fetch(match, 2);
    return g_date_time_add_seconds(now, -g_ascii_strtod(count, NULL) *
                                            SECONDS[strchr(UNITS, unit[0]) - UNITS]);
}

static GDateTime *read_date(const char *text, GDateTime *now)
{
    g_autoptr(GDateTime) day = g_date_time_add_days(now, g_str_equal(text, "yesterday") ? -1 : 0);
    g_autofree char *date = g_str_equal(text, "today") || g_str_equal(text, "yesterday")
                                ? g_date_time_format(day, "%F")
                                : g_ascii_strup(text, -1);
    g_autofree char *whole = g_strconcat(date,
                                         strlen(date) == strlen("2000-01-01")         ? " 00:00:00"
                                         : strlen(date) == strlen("2000-01-01 00:00") ? ":00"
                                                                                      : "",
                                         NULL);

    return g_date_time_new_from_iso8601(whole, g_date_time_get_timezone(now));
}

gboolean pb_filter_parse_time(const char *text, GDateTime *now, gint64 *seconds, GError **error)
{
    g_autofree char *plain = g_strstrip(g_ascii_strdown(text, -1));
    g_autofree char *excerpt = pb_text_excerpt(text);
    g_autoptr(GDateTime) time = read_ago(plain, now);

    if (!time && !(time = read_date(plain, now)))
        return pb_fail(error, PB_ERROR_INVALID_REQUEST,
                       _("%s is no time; write one as 3h, 2d, today or \"2026-03-01 14:00\""),
                       excerpt);
    *seconds = MAX(g_date_time_to_unix(time), 0);
    return TRUE;
}

static void write_paths(GString *out, const char *path, gboolean is_local)
{
    g_autofree char *whole = g_canonicalize_filename(path, is_local ? NULL : "/");
    g_autofree char *folder = g_path_get_dirname(whole);
    g_autofree char *real_folder = is_local ? realpath(folder, NULL) : NULL;
    g_autofree char *name =
        real_folder ? g_build_filename(real_folder, strrchr(whole, '/'), NULL) : NULL;
    g_autofree char *real = is_local ? realpath(path, NULL) : NULL;

    pb_json_begin_array(out, "paths");
    pb_json_add_string(out, NULL, whole);
    pb_json_add_string(out, NULL, name);
    pb_json_add_string(out, NULL, real);
    pb_json_end_array(out);
}

char *pb_filter_write(const PbFilter *filter, gboolean is_local, GError **error)
{
    g_autoptr(GDateTime) now = g_date_time_new_now_local();
    g_auto(GStrv) states = g_strsplit(filter->state ? filter->state : "", ",", -1);
    g_autoptr(GString) out = g_string_new("{");
    gint64 since = 0;

    if (filter->since && !pb_filter_parse_time(filter->since, now, &since, error))
        return NULL;
    if (filter->path && (!filter->path[0] || (!is_local && filter->path[0] != '/'))) {
        pb_fail(error, PB_ERROR_INVALID_REQUEST, _("give the whole path, from \"/\""));
        return NULL;
    }
    if (filter->path)
        write_paths(out, filter->path, is_local);
    if (states[0])
        pb_json_add_strv(out, "states", (const char *const *)states);
    if (filter->limit)
        pb_json_add_int(out, "limit", filter->limit);
    pb_json_add_string(out, "user", filter->user);
    pb_json_add_int(out, "since", since);
    pb_json_end_object(out);
    return g_string_free(g_steal_pointer(&out), FALSE);
}
