#include "agent-client/connection/relay.h"

char *pb_relay_pack_words(const char *const *words)
{
    GString *packed = g_string_new(NULL);

    for (gsize i = 0; words[i]; i++) {
        if (i > 0)
            g_string_append_c(packed, ',');
        for (const char *at = words[i]; *at; at++) {
            if (g_ascii_isalnum(*at) || *at == '-')
                g_string_append_c(packed, *at);
            else
                g_string_append_printf(packed, "%%%02x", (guchar)*at);
        }
    }
    return g_string_free(packed, FALSE);
}

GStrv pb_relay_unpack_words(const char *packed)
{
    g_auto(GStrv) parts = g_strsplit(packed, ",", -1);
    g_auto(GStrv) words = g_new0(char *, g_strv_length(parts) + 1);

    for (gsize i = 0; parts[i]; i++) {
        words[i] = g_uri_unescape_string(parts[i], NULL);
        if (!words[i])
            return NULL;
    }
    return g_steal_pointer(&words);
}
