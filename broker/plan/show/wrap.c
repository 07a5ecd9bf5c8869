#include "plan/show/wrap.h"

#include <string.h>

/* Widths are in hundredths of the font's size, rounded up from DejaVu Sans Bold, the widest of the
 * fonts that agents commonly use; only J is wider in GNOME's Cantarell. A row that the agent
 * wrapped again would have no mark, and mate-polkit does so past 2406. tests/system/dialog-cases.c
 * holds both against real dialogs. */
enum {
    ROW_WIDTH = 2380,
    FOREIGN_WIDTH = 135,
    FIRST_TALL_CHARACTER = 0x3000,
    TALL_ROWS_PER_EXTRA_ROW = 4,
};

static const struct {
    const char *characters;
    guint width;
} WIDTHS[] = {
    {" ',./I\\ijl|\u00b7", 38},
    {"!()-:;[]f", 46},
    {"\"*J_`rt\u2013", 52},
    {"?Lcsvxyz", 65},
    {"$0123456789EFSTYabdeghknopqu{}\u201c\u201d", 72},
    {"ABCKPRVXZ", 80},
    {"#+=>DGHNOQU^~\u21b3", 88},
    {"%@Mmw\u2026", 107},
    {"W", 113},
};

static guint search_widths(gunichar character)
{
    for (gsize i = 0; i < G_N_ELEMENTS(WIDTHS); i++) {
        if (g_utf8_strchr(WIDTHS[i].characters, -1, character))
            return WIDTHS[i].width;
    }
    return FOREIGN_WIDTH;
}

/* A dialog is laid out several times over, and is nearly all ASCII. */
static guint measure(gunichar character)
{
    static guint ascii[G_MAXINT8 + 1];
    static gsize is_filled;

    if (g_once_init_enter(&is_filled)) {
        for (gunichar each = 0; each < G_N_ELEMENTS(ascii); each++)
            ascii[each] = search_widths(each);
        g_once_init_leave(&is_filled, TRUE);
    }
    return character < G_N_ELEMENTS(ascii) ? ascii[character] : search_widths(character);
}

/* Stops counting once the text is wider than any row. */
static guint measure_span(const char *start, const char *end)
{
    guint width = 0;

    for (; start < end && width <= 2 * ROW_WIDTH; start = g_utf8_next_char(start))
        width += measure(g_utf8_get_char(start));
    return width;
}

static guint measure_text(const char *text)
{
    return measure_span(text, text + strlen(text));
}

/* What the broker puts in brackets, such as "(in /srv)", stays together as one word does. */
static const char *find_word_end(const char *word, PbWrapKind kind)
{
    gboolean quoted = FALSE;
    gboolean has_escapes = FALSE;
    gboolean bracketed = FALSE;
    const char *at = word + strspn(word, " ");

    if (kind == PB_WRAP_PROSE)
        return at + strcspn(at, " ");
    for (; *at && (quoted || bracketed || *at != ' '); at++) {
        if (*at == '\'') {
            quoted = !quoted;
            has_escapes = quoted && at > word && at[-1] == '$';
        } else if (*at == '\\' && has_escapes && at[1]) {
            at++;
        } else if (!quoted && strchr("([])", *at)) {
            bracketed = *at == '(' || *at == '[';
        }
    }
    return at;
}

/* Where to split a word that has `room`: after a separator in the second half, if there is one. */
static const char *find_split(const char *word, guint room)
{
    const char *joint = NULL;
    const char *at = word;
    guint width = measure_text(PB_WRAP_SPLIT);

    for (; *at && (width += measure(g_utf8_get_char(at))) <= room; at = g_utf8_next_char(at)) {
        if (width > room / 2 && strchr(" /=,", *at))
            joint = at + 1;
    }
    return joint ? joint : at;
}

typedef struct {
    GPtrArray *rows;
    GString *row;
    guint room;
} Wrapper;

static void append(Wrapper *wrapper, const char *start, const char *end)
{
    g_string_append_len(wrapper->row, start, end - start);
    wrapper->room -= MIN(wrapper->room, measure_span(start, end));
}

static void begin_row(Wrapper *wrapper, const char *mark)
{
    wrapper->row = g_string_new(mark);
    wrapper->room = ROW_WIDTH - measure_text(mark);
}

static void end_row(Wrapper *wrapper, const char *mark)
{
    g_ptr_array_add(wrapper->rows, g_string_free(g_string_append(wrapper->row, mark), FALSE));
}

/* A word moves to the next row whole, unless it must be split there too and this row has room.
 * `width` counts the space before it. */
static gboolean wants_next_row(const Wrapper *wrapper, guint width)
{
    return width > wrapper->room &&
           (measure_text(PB_WRAP_SPACE) + width - measure(' ') <= ROW_WIDTH ||
            wrapper->room < ROW_WIDTH / 3);
}

static char *mark_padding(const char *text)
{
    GString *marked = g_string_new(NULL);

    for (const char *at = text; *at; at++) {
        if (*at == ' ' && at > text && at[-1] == ' ')
            g_string_append(marked, PB_WRAP_PAD);
        else
            g_string_append_c(marked, *at);
    }
    return g_string_free(marked, FALSE);
}

void pb_wrap_line(GPtrArray *rows, const char *text, PbWrapKind kind, guint most)
{
    if (rows->len > most)
        return;

    g_autofree char *line = mark_padding(text);
    Wrapper wrapper = {rows};

    begin_row(&wrapper, "");
    for (const char *word = line; *word && rows->len < most;) {
        const char *end = find_word_end(word, kind);

        if (word > line && wants_next_row(&wrapper, measure_span(word, end))) {
            end_row(&wrapper, "");
            begin_row(&wrapper, PB_WRAP_SPACE);
            word++;
        }
        while (measure_span(word, end) > wrapper.room && rows->len < most) {
            const char *split = find_split(word, wrapper.room);

            append(&wrapper, word, split);
            end_row(&wrapper, PB_WRAP_SPLIT);
            begin_row(&wrapper, PB_WRAP_SPLIT);
            word = split;
        }
        append(&wrapper, word, end);
        word = end;
    }
    end_row(&wrapper, "");
}

static gboolean is_tall(const char *row)
{
    for (; *row; row = g_utf8_next_char(row)) {
        if (g_utf8_get_char(row) >= FIRST_TALL_CHARACTER)
            return TRUE;
    }
    return FALSE;
}

guint pb_wrap_measure_height(const GPtrArray *rows)
{
    guint tall = 0;

    for (guint i = 0; i < rows->len; i++)
        tall += is_tall(g_ptr_array_index(rows, i));
    return rows->len + (tall + TALL_ROWS_PER_EXTRA_ROW - 1) / TALL_ROWS_PER_EXTRA_ROW;
}

char *pb_wrap_cut_row(const char *row, const char *ending)
{
    guint width = measure_text(ending);
    const char *end = row;

    for (; *end && !g_str_equal(end, PB_WRAP_SPLIT); end = g_utf8_next_char(end)) {
        width += measure(g_utf8_get_char(end));
        if (width > ROW_WIDTH)
            break;
    }
    return g_strdup_printf("%.*s%s", (int)(end - row), row, ending);
}
