#include "agent-client/mcp/screen.h"

#include <stdlib.h>
#include <string.h>

enum {
    /* A few bytes must not ask for any number of blanks. */
    MAX_MOVE = 500,
};

typedef enum {
    ERASE_AFTER,
    ERASE_BEFORE,
    ERASE_ALL,
} Erasure;

typedef struct {
    guint row;
    guint column;
} Cursor;

typedef struct {
    GPtrArray *rows; /* each a GArray of gunichar */
    gsize cells;     /* in all rows, with one for each line end */
    Cursor cursor;
    Cursor saved;
} Screen;

gboolean pb_screen_is_needed(const char *text)
{
    for (const char *at = text; (at = strpbrk(at, "\r\b\033")); at++) {
        if (*at != '\r' || (at[1] != '\n' && at[1] != '\0'))
            return TRUE;
    }
    return FALSE;
}

static GArray *get_row(Screen *screen, guint number)
{
    while (screen->rows->len <= number) {
        screen->cells += screen->rows->len > 0;
        g_ptr_array_add(screen->rows, g_array_new(FALSE, FALSE, sizeof(gunichar)));
    }
    return screen->rows->pdata[number];
}

static void put(Screen *screen, gunichar character)
{
    static const gunichar BLANK = ' ';
    GArray *row = get_row(screen, screen->cursor.row);

    for (; row->len <= screen->cursor.column; screen->cells++)
        g_array_append_val(row, BLANK);
    g_array_index(row, gunichar, screen->cursor.column++) = character;
}

static void cut_row(Screen *screen, GArray *row, guint length)
{
    if (length < row->len) {
        screen->cells -= row->len - length;
        g_array_set_size(row, length);
    }
}

static void erase_in_row(Screen *screen, guint erasure)
{
    GArray *row = get_row(screen, screen->cursor.row);

    if (erasure == ERASE_AFTER || erasure == ERASE_ALL)
        cut_row(screen, row, erasure == ERASE_ALL ? 0 : screen->cursor.column);
    for (guint i = 0; erasure == ERASE_BEFORE && i <= screen->cursor.column && i < row->len; i++)
        g_array_index(row, gunichar, i) = ' ';
}

static void erase_below(Screen *screen)
{
    erase_in_row(screen, ERASE_AFTER);
    while (screen->rows->len > screen->cursor.row + 1) {
        screen->cells -= get_row(screen, screen->rows->len - 1)->len + 1;
        g_ptr_array_remove_index(screen->rows, screen->rows->len - 1);
    }
}

static void obey(Screen *screen, char command, guint number)
{
    Cursor *cursor = &screen->cursor;
    const guint distance = MAX(number, 1);

    if (command == 'A' || command == 'F')
        cursor->row -= MIN(distance, cursor->row);
    if (command == 'B' || command == 'E')
        cursor->row = MIN(cursor->row + distance, screen->rows->len - 1);
    if (command == 'E' || command == 'F')
        cursor->column = 0;
    if (command == 'C')
        cursor->column = MAX(cursor->column, MIN(cursor->column + distance, MAX_MOVE));
    if (command == 'D')
        cursor->column -= MIN(distance, cursor->column);
    if (command == 'G')
        cursor->column = distance - 1;
    if (command == 'K')
        erase_in_row(screen, number);
    if (command == 'J' && number == ERASE_AFTER)
        erase_below(screen);
    if (command == 's')
        screen->saved = *cursor;
    if (command == 'u')
        *cursor = screen->saved;
}

static const char *skip_range(const char *at, char first, char last)
{
    while (*at >= first && *at <= last)
        at++;
    return at;
}

/* The grammar is ECMA-48's. `at` is past the escape character, and the result past the sequence. */
static const char *take_sequence(Screen *screen, const char *at)
{
    const char *final;

    /* A title or a link. One that never ends takes no more than its line. */
    if (*at == ']') {
        at += strcspn(at, "\a\033\n");
        return at + (*at == '\a');
    }
    final = *at == '[' ? skip_range(at + 1, ' ', '?') : skip_range(at, ' ', '/');
    if (!g_ascii_isgraph(*final))
        return final;
    if (*at == '[' && skip_range(at + 1, '0', ';') == final)
        obey(screen, *final, (guint)MIN(strtoul(at + 1, NULL, 10), MAX_MOVE));
    else if (*at == '7' || *at == '8')
        obey(screen, *at == '7' ? 's' : 'u', 0);
    return final + 1;
}

static const char *take(Screen *screen, const char *at)
{
    if (*at == '\033')
        return take_sequence(screen, at + 1);
    if (*at == '\n')
        get_row(screen, ++screen->cursor.row);
    if (*at == '\n' || *at == '\r')
        screen->cursor.column = 0;
    else if (*at == '\b')
        obey(screen, 'D', 1);
    else if (*at == '\t' || !g_ascii_iscntrl(*at))
        put(screen, g_utf8_get_char(at));
    return g_utf8_next_char(at);
}

char *pb_screen_render(const char *text, gsize max_bytes)
{
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    g_autoptr(GString) shown = g_string_new(NULL);
    Screen screen = {rows};

    get_row(&screen, 0);
    while (*text && screen.cells <= max_bytes)
        text = take(&screen, text);
    for (guint i = 0; i < rows->len; i++) {
        const GArray *row = rows->pdata[i];

        g_string_append(shown, i > 0 ? "\n" : "");
        for (guint j = 0; j < row->len; j++)
            g_string_append_unichar(shown, g_array_index(row, gunichar, j));
    }
    return shown->len <= max_bytes ? g_string_free(g_steal_pointer(&shown), FALSE) : NULL;
}
