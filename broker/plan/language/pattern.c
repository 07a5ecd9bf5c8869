#include "plan/language/pattern.h"

#include <string.h>

enum {
    MAX_CHARACTER_BYTES = 4,
    MAX_BRACKET_BYTES = 1024, /* past that, a "[" stands for itself */
    STRAY_BYTE = 0x110000,    /* added to a byte that is not UTF-8 */
};

typedef enum {
    TOKEN_CHARACTER,
    TOKEN_ANY,
    TOKEN_STAR,
    TOKEN_BRACKET,
} TokenKind;

typedef struct {
    TokenKind kind;
    gunichar character;
    guint start; /* of a bracket's inside */
    guint end;
} Token;

struct PbPattern {
    char *text;
    GArray *tokens;
};

static gunichar take_character(const char **at)
{
    const gunichar character = g_utf8_get_char_validated(*at, -1);

    if (!g_unichar_validate(character))
        return STRAY_BYTE + (guchar) * (*at)++;
    *at = g_utf8_next_char(*at);
    return character;
}

static gunichar take_escaped(const char **at)
{
    *at += (*at)[0] == '\\' && (*at)[1];
    return take_character(at);
}

gsize pb_pattern_measure_character(const char *text)
{
    const char *next = text;

    take_character(&next);
    return (gsize)(next - text);
}

/* Of "[:name:]" at `at`, or 0. */
static gsize measure_class(const char *at)
{
    gsize letters = 0;

    if (at[0] != '[' || at[1] != ':')
        return 0;
    while (letters < MAX_BRACKET_BYTES && g_ascii_islower(at[2 + letters]))
        letters++;
    return letters > 0 && strncmp(at + 2 + letters, ":]", 2) == 0 ? letters + strlen("[::]") : 0;
}

/* The "]" that closes the bracket whose inside starts at `start`, or NULL. */
static const char *find_bracket_end(const char *start, gssize *work)
{
    const char *first = start + (*start == '!' || *start == '^');
    const char *at = first;

    while (*at && at - start < MAX_BRACKET_BYTES && (*at != ']' || at == first)) {
        if (measure_class(at) > 0)
            at += measure_class(at);
        else
            take_escaped(&at);
    }
    *work -= at - start;
    return *at && at - start < MAX_BRACKET_BYTES ? at : NULL;
}

PbPattern *pb_pattern_new(const char *text, gssize *work)
{
    const PbPattern pattern = {g_strdup(text), g_array_new(FALSE, FALSE, sizeof(Token))};

    for (const char *at = text; *at && *work >= 0;) {
        const char *end = *at == '[' ? find_bracket_end(at + 1, work) : NULL;
        Token token = {*at == '*' ? TOKEN_STAR : *at == '?' ? TOKEN_ANY : TOKEN_CHARACTER};

        if (end) {
            token = (Token){TOKEN_BRACKET, 0, (guint)(at + 1 - text), (guint)(end - text)};
            at = end + 1;
        } else {
            token.character = take_escaped(&at);
        }
        g_array_append_val(pattern.tokens, token);
    }
    return g_memdup2(&pattern, sizeof pattern);
}

void pb_pattern_free(PbPattern *pattern)
{
    g_array_unref(pattern->tokens);
    g_free(pattern->text);
    g_free(pattern);
}

static gboolean is_blank(gunichar character)
{
    return character == ' ' || character == '\t';
}

static gboolean is_digit(gunichar character)
{
    return character >= '0' && character <= '9';
}

static gboolean is_word(gunichar character)
{
    return character == '_' || g_unichar_isalnum(character);
}

static gboolean is_space(gunichar character)
{
    return character == '\v' || g_unichar_isspace(character);
}

static gboolean is_in_class(const char *class, gunichar character)
{
    static const struct {
        const char *name;
        gboolean (*holds)(gunichar character);
    } CLASSES[] = {
        {"[:alnum:]", g_unichar_isalnum},
        {"[:alpha:]", g_unichar_isalpha},
        {"[:blank:]", is_blank},
        {"[:cntrl:]", g_unichar_iscntrl},
        {"[:digit:]", is_digit},
        {"[:graph:]", g_unichar_isgraph},
        {"[:lower:]", g_unichar_islower},
        {"[:print:]", g_unichar_isprint},
        {"[:punct:]", g_unichar_ispunct},
        {"[:space:]", is_space},
        {"[:upper:]", g_unichar_isupper},
        {"[:word:]", is_word},
        {"[:xdigit:]", g_unichar_isxdigit},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(CLASSES); i++) {
        if (strncmp(class, CLASSES[i].name, strlen(CLASSES[i].name)) == 0)
            return character < STRAY_BYTE && CLASSES[i].holds(character);
    }
    return FALSE;
}

static gboolean is_in_bracket(const char *at, const char *end, gunichar character)
{
    const gboolean negated = *at == '!' || *at == '^';
    gboolean found = FALSE;

    for (at += negated; at < end && !found;) {
        if (measure_class(at) > 0) {
            found = is_in_class(at, character);
            at += measure_class(at);
            continue;
        }
        const gunichar low = take_escaped(&at);
        gunichar high = low;

        if (*at == '-' && at + 1 < end) {
            at++;
            high = take_escaped(&at);
        }
        found = character >= low && character <= high;
    }
    return found != negated;
}

static gboolean accepts(const PbPattern *pattern, const Token *token, gunichar character,
                        gssize *work)
{
    *work -= token->end - token->start;
    if (token->kind == TOKEN_BRACKET)
        return is_in_bracket(pattern->text + token->start, pattern->text + token->end, character);
    return token->kind == TOKEN_ANY || token->character == character;
}

/* Of the character that ends at `end`. */
static gsize measure_last(const char *text, gsize end)
{
    for (gsize size = 2; size <= MIN(end, MAX_CHARACTER_BYTES); size++) {
        if (pb_pattern_measure_character(text + end - size) == size)
            return size;
    }
    return 1;
}

/* `reached[i]` says that the text so far can have matched the first i tokens. None from `front` on
 * has. */
static PbMatch scan(const PbPattern *pattern, const char *text, gsize length, gboolean backwards,
                    gssize *work)
{
    const guint count = pattern->tokens->len;
    const Token *tokens = (const Token *)(gconstpointer)pattern->tokens->data;
    g_autofree guint8 *reached = g_new0(guint8, count + 2);
    PbMatch match = {PB_NO_MATCH, PB_NO_MATCH};
    guint front = 1;

#define TOKEN(i) (&tokens[backwards ? count - 1 - (i) : (i)])
    *work -= count;
    reached[0] = TRUE;
    for (gsize taken = 0; front > 0 && (*work -= front) >= 0;) {
        for (guint i = 0; i < MIN(front, count); i++) {
            if (reached[i] && TOKEN(i)->kind == TOKEN_STAR) {
                reached[i + 1] = TRUE;
                front = MAX(front, i + 2);
            }
        }
        if (reached[count])
            match = (PbMatch){match.shortest < 0 ? (gssize)taken : match.shortest, (gssize)taken};
        if (taken >= length)
            break;

        const char *start =
            text + (backwards ? length - taken - measure_last(text, length - taken) : taken);
        const char *next = start;
        const gunichar character = take_character(&next);

        taken += (gsize)(next - start);
        reached[count] = FALSE;
        for (guint i = MIN(front, count); i-- > 0;) {
            if (reached[i] && TOKEN(i)->kind != TOKEN_STAR) {
                reached[i] = FALSE;
                reached[i + 1] |= (guint8)accepts(pattern, TOKEN(i), character, work);
            }
        }
        for (front = MIN(front, count) + 1; front > 0 && !reached[front - 1];)
            front--;
    }
#undef TOKEN
    return match;
}

PbMatch pb_pattern_match_start(const PbPattern *pattern, const char *text, gsize length,
                               gssize *work)
{
    return scan(pattern, text, length, FALSE, work);
}

PbMatch pb_pattern_match_end(const PbPattern *pattern, const char *text, gsize length, gssize *work)
{
    return scan(pattern, text, length, TRUE, work);
}

char *pb_pattern_escape(const char *text)
{
    GString *out = g_string_new(NULL);

    for (; *text; text++) {
        if (strchr("*?[]\\!^-", *text))
            g_string_append_c(out, '\\');
        g_string_append_c(out, *text);
    }
    return g_string_free(out, FALSE);
}

gboolean pb_pattern_has_wildcard(const char *pattern)
{
    gboolean bracket = FALSE;

    for (const char *at = pattern; *at; at++) {
        if (*at == '*' || *at == '?' || (*at == ']' && bracket))
            return TRUE;
        bracket = *at == '[' || (bracket && *at != '/');
        at += *at == '\\' && at[1];
    }
    return FALSE;
}
