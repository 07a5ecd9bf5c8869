#include "base/text.h"

#include <string.h>

enum {
    EXCERPT_CHARACTERS = 60,
};

typedef struct {
    gunichar first;
    gunichar last;
} Range;

/* Unicode's default-ignorable characters outside the format category, and the Braille blank. */
static const Range IGNORABLE[] = {
    {0x034F, 0x034F}, {0x115F, 0x1160}, {0x17B4, 0x17B5},   {0x180B, 0x180F},
    {0x2060, 0x206F}, {0x2800, 0x2800}, {0x3164, 0x3164},   {0xFE00, 0xFE0F},
    {0xFFA0, 0xFFA0}, {0xFFF0, 0xFFF8}, {0xE0000, 0xE0FFF},
};

/* Left-to-right letters that stand alone and pass for no quote or space: Latin, Greek, Cyrillic,
 * kana, Han and Hangul. Every other character is escaped. */
static const Range LETTERS[] = {
    {0x00C0, 0x00D6}, {0x00D8, 0x00F6}, {0x00F8, 0x0148}, {0x014A, 0x017F}, {0x0218, 0x021B},
    {0x0391, 0x03A1}, {0x03A3, 0x03CE}, {0x0400, 0x045F}, {0x0490, 0x0491}, {0x1EA0, 0x1EF9},
    {0x3041, 0x3096}, {0x30A1, 0x30FC}, {0x4E00, 0x9FA5}, {0xAC00, 0xD7A3},
};

static gboolean in_ranges(gunichar character, const Range *ranges, gsize count)
{
    for (gsize i = 0; i < count; i++) {
        if (character >= ranges[i].first && character <= ranges[i].last)
            return TRUE;
    }
    return FALSE;
}

gboolean pb_text_is_hidden(gunichar character)
{
    if (character < 0x80)
        return !g_ascii_isprint(character);

    const GUnicodeType type = g_unichar_type(character);
    return type == G_UNICODE_CONTROL || type == G_UNICODE_FORMAT ||
           type == G_UNICODE_LINE_SEPARATOR || type == G_UNICODE_PARAGRAPH_SEPARATOR ||
           in_ranges(character, IGNORABLE, G_N_ELEMENTS(IGNORABLE));
}

gunichar pb_text_find_refused(const char *text)
{
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        const gunichar character = g_utf8_get_char(at);

        if (character != '\t' && character != '\n' && pb_text_is_hidden(character))
            return character;
    }
    return 0;
}

static gboolean is_shown(gunichar character, PbTextStyle style)
{
    if (character == '&' || character == '<')
        return style == PB_TEXT_PLAIN;
    if (character < 0x80)
        return g_ascii_isprint(character);
    return in_ranges(character, LETTERS, G_N_ELEMENTS(LETTERS));
}

/* Without printf, which would take a second over the largest plan. */
static void append_hex(GString *out, char letter, gunichar value, int digits)
{
    g_string_append_c(out, '\\');
    g_string_append_c(out, letter);
    while (digits-- > 0)
        g_string_append_c(out, "0123456789abcdef"[(value >> (4 * digits)) & 0xF]);
}

static void append_character(GString *out, gunichar character, PbTextStyle style, char quote)
{
    if (character == '\\' || (quote && character == (gunichar)quote))
        g_string_append_c(g_string_append_c(out, '\\'), (char)character);
    else if (is_shown(character, style))
        g_string_append_unichar(out, character);
    else if (character == '\n')
        g_string_append(out, "\\n");
    else if (character == '\t')
        g_string_append(out, "\\t");
    else if (character < 0x80)
        append_hex(out, 'x', character, 2);
    else if (character <= 0xFFFF)
        append_hex(out, 'u', character, 4);
    else
        append_hex(out, 'U', character, 8);
}

static void append_escaped(GString *out, const char *text, gsize length, PbTextStyle style,
                           char quote)
{
    const char *end = text + length;

    while (text < end) {
        const gunichar character = g_utf8_get_char_validated(text, end - text);

        if (g_unichar_validate(character)) {
            append_character(out, character, style, quote);
            text = g_utf8_next_char(text);
        } else {
            append_hex(out, 'x', (guchar)*text++, 2);
        }
    }
}

static gboolean is_bare(const char *word)
{
    for (const char *at = word; *at; at++) {
        if (!g_ascii_isalnum(*at) && !strchr("_@%+=:,./-", *at))
            return FALSE;
    }
    return word[0] != '\0';
}

static gboolean fits_plain_quotes(const char *word, PbTextStyle style)
{
    if (!g_utf8_validate(word, -1, NULL))
        return FALSE;
    for (const char *at = word; *at; at = g_utf8_next_char(at)) {
        if (*at == '\'' || !is_shown(g_utf8_get_char(at), style))
            return FALSE;
    }
    return TRUE;
}

void pb_text_append_word(GString *out, const char *word, PbTextStyle style)
{
    if (is_bare(word)) {
        g_string_append(out, word);
    } else if (fits_plain_quotes(word, style)) {
        g_string_append_printf(out, "'%s'", word);
    } else {
        g_string_append(out, "$'");
        append_escaped(out, word, strlen(word), style, '\'');
        g_string_append_c(out, '\'');
    }
}

char *pb_text_quote(const char *word)
{
    return pb_text_join((const char *const[]){word, NULL});
}

char *pb_text_join(const char *const *words)
{
    GString *out = g_string_new(NULL);

    for (gsize i = 0; words[i]; i++) {
        if (i > 0)
            g_string_append_c(out, ' ');
        pb_text_append_word(out, words[i], PB_TEXT_PLAIN);
    }
    return g_string_free(out, FALSE);
}

void pb_text_append_escaped(GString *out, const char *text, gssize length, PbTextStyle style)
{
    append_escaped(out, text, length < 0 ? strlen(text) : (gsize)length, style, '\0');
}

char *pb_text_escape(const char *text)
{
    GString *out = g_string_new(NULL);

    pb_text_append_escaped(out, text, -1, PB_TEXT_PLAIN);
    return g_string_free(out, FALSE);
}

char *pb_text_printable(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    GString *out = g_string_new(NULL);

    for (const char *at = valid; *at; at = g_utf8_next_char(at)) {
        const gssize length = g_utf8_next_char(at) - at;

        if (*at != '\n' && pb_text_is_hidden(g_utf8_get_char(at)))
            pb_text_append_escaped(out, at, length, PB_TEXT_PLAIN);
        else
            g_string_append_len(out, at, length);
    }
    return g_string_free(out, FALSE);
}

char *pb_text_excerpt(const char *word)
{
    GString *out = g_string_new("\"");
    const char *end = word;

    for (guint count = 0; *end && count < EXCERPT_CHARACTERS; count++)
        end = g_utf8_find_next_char(end, NULL);
    append_escaped(out, word, (gsize)(end - word), PB_TEXT_PLAIN, '"');
    g_string_append(out, *end ? "\"..." : "\"");
    return g_string_free(out, FALSE);
}

char *pb_text_digest(const char *text)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);

    return g_strconcat("sha256:", hash, NULL);
}

gboolean pb_text_parse_size(const char *text, guint64 *size)
{
    static const char UNITS[] = "KMGT";
    const gsize digits = strspn(text, "0123456789");
    const char *unit = text[digits] ? strchr(UNITS, text[digits]) : NULL;
    const guint shift = unit ? 10 * (guint)(unit - UNITS + 1) : 0;
    g_autofree char *number = g_strndup(text, digits);

    if (text[digits + (unit != NULL)] != '\0' ||
        !g_ascii_string_to_unsigned(number, 10, 0, (guint64)G_MAXINT64 >> shift, size, NULL))
        return FALSE;
    *size <<= shift;
    return TRUE;
}
