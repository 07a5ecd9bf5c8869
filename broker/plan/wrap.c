#include "plan/wrap.h"

#include <string.h>

/* In hundredths of the font's size, rounded up from DejaVu Sans Bold, the widest of the fonts
 * that agents commonly use. A row that the agent wrapped again would have no mark. */
enum {
    WIDTH_NARROW = 46,
    WIDTH_USUAL = 72,
    WIDTH_CAPITAL = 85,
    WIDTH_WIDE = 111,
    WIDTH_FOREIGN = 135,
    ROW_WIDTH = 2600,
};

static guint measure(gunichar character)
{
    if (character >= 0x80)
        return g_unichar_isalpha(character) && !g_unichar_iswide(character) ? WIDTH_FOREIGN
                                                                            : WIDTH_WIDE;
    if (strchr(" !'(),-./:;I[\\]fijlrt|J", (int)character))
        return WIDTH_NARROW;
    if (strchr("%@MWmw", (int)character))
        return WIDTH_WIDE;
    return g_ascii_isupper(character) || strchr("#+=>^~", (int)character) ? WIDTH_CAPITAL
                                                                          : WIDTH_USUAL;
}

/* A row ends before a space where it can, so that the space shows after the next row's mark. */
static const char *find_row_end(const char *line, guint width)
{
    const char *end = line;
    const char *space = NULL;

    for (; *end; end = g_utf8_next_char(end)) {
        if (*end == ' ' && end > line && end[-1] != ' ' && width > ROW_WIDTH / 2)
            space = end;
        width += measure(g_utf8_get_char(end));
        if (width > ROW_WIDTH)
            return space ? space : end;
    }
    return end;
}

void pb_wrap_line(GPtrArray *rows, guint depth, const char *line, guint most)
{
    for (const char *mark = ""; *line && rows->len <= most; mark = PB_WRAP_CONTINUATION) {
        GString *row = g_string_new(NULL);
        guint width = 0;

        for (guint i = 0; i < depth; i++)
            g_string_append(row, PB_WRAP_GUIDE);
        g_string_append(row, mark);
        for (const char *at = row->str; *at; at = g_utf8_next_char(at))
            width += measure(g_utf8_get_char(at));

        const char *end = find_row_end(line, width);
        g_string_append_len(row, line, end - line);
        g_ptr_array_add(rows, g_string_free(row, FALSE));
        line = end;
    }
}
