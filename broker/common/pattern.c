#include "common/pattern.h"

#include "common/cleanup.h"

#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <wchar.h>
#include <wctype.h>

enum {
    MAX_CHARACTER_BYTES = 4,
    MAX_BRACKET_BYTES = 1024, /* past that, a "[" stands for itself */
    MAX_CLASS_BYTES = 16,
    END_OF_ASCII = 0x80,
    STRAY_BYTE = 0x110000, /* added to a byte that is no character */
};

typedef enum {
    TOKEN_CHARACTER,
    TOKEN_ANY,
    TOKEN_STAR,
    TOKEN_BRACKET,
} TokenKind;

typedef struct {
    TokenKind kind;
    wint_t character;
    unsigned start; /* of a bracket's inside */
    unsigned end;
} Token;

struct PbPattern {
    char *text;
    unsigned count;
    Token tokens[];
};

static void *allocate(size_t size)
{
    void *memory = calloc(1, size);

    if (!memory)
        abort();
    return memory;
}

static wint_t take_character(const char **at)
{
    const unsigned char first = (unsigned char)**at;
    wchar_t character = first;
    const size_t size =
        first < END_OF_ASCII
            ? 1
            : mbrtowc(&character, *at, strnlen(*at, MAX_CHARACTER_BYTES), &(mbstate_t){0});
    const bool is_stray = size == 0 || size > MAX_CHARACTER_BYTES || character >= STRAY_BYTE;

    *at += is_stray ? 1 : size;
    return is_stray ? (wint_t)STRAY_BYTE + first : (wint_t)character;
}

static wint_t take_escaped(const char **at)
{
    *at += (*at)[0] == '\\' && (*at)[1];
    return take_character(at);
}

size_t pb_pattern_measure_character(const char *text)
{
    const char *next = text;

    take_character(&next);
    return (size_t)(next - text);
}

/* Of "[:name:]" at `at`, or 0. */
static size_t measure_class(const char *at)
{
    size_t letters = 0;

    if (at[0] != '[' || at[1] != ':')
        return 0;
    while (letters < MAX_BRACKET_BYTES && at[2 + letters] >= 'a' && at[2 + letters] <= 'z')
        letters++;
    return letters > 0 && strncmp(at + 2 + letters, ":]", 2) == 0 ? letters + strlen("[::]") : 0;
}

/* One character in a bracket, also as "[.c.]" or "[=c=]". */
static wint_t take_member(const char **at)
{
    const char *start = *at;

    if (start[0] == '[' && (start[1] == '.' || start[1] == '=') && start[2]) {
        const char *next = start + 2;
        const wint_t character = take_character(&next);

        if (next[0] == start[1] && next[1] == ']') {
            *at = next + 2;
            return character;
        }
    }
    return take_escaped(at);
}

/* The "]" that closes the bracket whose inside starts at `start`, or NULL. */
static const char *find_bracket_end(const char *start, ssize_t *work)
{
    const char *first = start + (*start == '!' || *start == '^');
    const char *at = first;

    while (*at && at - start < MAX_BRACKET_BYTES && (*at != ']' || at == first)) {
        if (measure_class(at) > 0)
            at += measure_class(at);
        else
            take_member(&at);
    }
    *work -= at - start;
    return *at && at - start < MAX_BRACKET_BYTES ? at : NULL;
}

PbPattern *pb_pattern_new(const char *text, ssize_t *work)
{
    const size_t size = strlen(text) + 1;
    PbPattern *pattern = allocate(sizeof *pattern + (size * sizeof(Token)));

    pattern->text = memcpy(allocate(size), text, size);
    for (const char *at = text; *at && *work >= 0;) {
        const char *end = *at == '[' ? find_bracket_end(at + 1, work) : NULL;
        Token token = {*at == '*' ? TOKEN_STAR : *at == '?' ? TOKEN_ANY : TOKEN_CHARACTER};

        if (end) {
            token = (Token){TOKEN_BRACKET, 0, (unsigned)(at + 1 - text), (unsigned)(end - text)};
            at = end + 1;
        } else {
            token.character = take_escaped(&at);
        }
        pattern->tokens[pattern->count++] = token;
    }
    return pattern;
}

void pb_pattern_free(PbPattern *pattern)
{
    free(pattern->text);
    free(pattern);
}

/* bash adds two classes to the locale's. */
static bool is_in_class(const char *class, wint_t character)
{
    char name[MAX_CLASS_BYTES];

    (void)snprintf(name, sizeof name, "%.*s", (int)(measure_class(class) - strlen("[::]")),
                   class + 2);
    if (strcmp(name, "ascii") == 0)
        return character < END_OF_ASCII;
    if (strcmp(name, "word") == 0)
        return character == '_' || iswalnum(character);
    return iswctype(character, wctype(name));
}

static bool is_in_bracket(const char *at, const char *end, wint_t character)
{
    const bool negated = *at == '!' || *at == '^';
    bool found = false;

    for (at += negated; at < end && !found;) {
        if (measure_class(at) > 0) {
            found = is_in_class(at, character);
            at += measure_class(at);
            continue;
        }
        const wint_t low = take_member(&at);
        wint_t high = low;

        if (*at == '-' && at + 1 < end) {
            at++;
            high = take_member(&at);
        }
        found = character >= low && character <= high;
    }
    return found != negated;
}

static bool accepts(const PbPattern *pattern, const Token *token, wint_t character, ssize_t *work)
{
    *work -= token->end - token->start;
    if (token->kind == TOKEN_BRACKET)
        return is_in_bracket(pattern->text + token->start, pattern->text + token->end, character);
    return token->kind == TOKEN_ANY || token->character == character;
}

/* Of the character that ends at `end`. */
static size_t measure_last(const char *text, size_t end)
{
    for (size_t size = 2; size <= MIN(end, MAX_CHARACTER_BYTES); size++) {
        if (pb_pattern_measure_character(text + end - size) == size)
            return size;
    }
    return 1;
}

/* `reached[i]` says that the text so far can have matched the first i tokens. None from `front` on
 * has. */
static PbMatch scan(const PbPattern *pattern, const char *text, size_t length, bool backwards,
                    ssize_t *work)
{
    const unsigned count = pattern->count;
    const Token *tokens = pattern->tokens;
    pb_autofree bool *reached = allocate((count + 2) * sizeof *reached);
    PbMatch match = {PB_NO_MATCH, PB_NO_MATCH};
    unsigned front = 1;

#define TOKEN(i) (&tokens[backwards ? count - 1 - (i) : (i)])
    *work -= count;
    reached[0] = true;
    for (size_t taken = 0; front > 0 && (*work -= front) >= 0;) {
        for (unsigned i = 0; i < MIN(front, count); i++) {
            if (reached[i] && TOKEN(i)->kind == TOKEN_STAR) {
                reached[i + 1] = true;
                front = MAX(front, i + 2);
            }
        }
        if (reached[count])
            match = (PbMatch){match.shortest < 0 ? (ssize_t)taken : match.shortest, (ssize_t)taken};
        if (taken >= length)
            break;

        const char *start =
            text + (backwards ? length - taken - measure_last(text, length - taken) : taken);
        const char *next = start;
        const wint_t character = take_character(&next);

        taken += (size_t)(next - start);
        reached[count] = false;
        for (unsigned i = MIN(front, count); i-- > 0;) {
            if (reached[i] && TOKEN(i)->kind != TOKEN_STAR) {
                reached[i] = false;
                reached[i + 1] |= accepts(pattern, TOKEN(i), character, work);
            }
        }
        for (front = MIN(front, count) + 1; front > 0 && !reached[front - 1];)
            front--;
    }
#undef TOKEN
    return match;
}

PbMatch pb_pattern_match_start(const PbPattern *pattern, const char *text, size_t length,
                               ssize_t *work)
{
    return scan(pattern, text, length, false, work);
}

PbMatch pb_pattern_match_end(const PbPattern *pattern, const char *text, size_t length,
                             ssize_t *work)
{
    return scan(pattern, text, length, true, work);
}

char *pb_pattern_escape(const char *text)
{
    char *pattern = allocate((2 * strlen(text)) + 1);

    for (char *out = pattern; *text; text++) {
        if (strchr("*?[]\\!^-", *text))
            *out++ = '\\';
        *out++ = *text;
    }
    return pattern;
}

bool pb_pattern_has_wildcard(const char *pattern)
{
    bool bracket = false;

    for (const char *at = pattern; *at; at++) {
        if (*at == '*' || *at == '?' || (*at == ']' && bracket))
            return true;
        bracket = *at == '[' || (bracket && *at != '/');
        at += *at == '\\' && at[1];
    }
    return false;
}
