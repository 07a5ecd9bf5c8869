#include "repeat.h"

char *pbt_repeat(const char *piece, const char *separator, gsize count)
{
    GString *out = g_string_new(NULL);

    for (gsize i = 0; i < count; i++)
        g_string_append(g_string_append(out, i > 0 ? separator : ""), piece);
    return g_string_free(out, FALSE);
}
