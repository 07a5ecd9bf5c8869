#include "base/setting.h"

#include <glib.h>

char *pb_setting_peek(const char *file, const char *key)
{
    g_autofree char *pattern = g_strconcat("(?:^|[\r\n])[ \t]*", key, "[ \t]*=([^\r\n]*)", NULL);
    g_autoptr(GRegex) setting = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autofree char *text = NULL;
    g_autoptr(GMatchInfo) match = NULL;

    if (!g_file_get_contents(file, &text, NULL, NULL) || !g_regex_match(setting, text, 0, &match))
        return NULL;
    return g_strstrip(g_match_info_fetch(match, 1));
}
