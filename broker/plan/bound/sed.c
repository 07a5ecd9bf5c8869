#include "plan/bound/sed.h"

#include <string.h>

#define BLANKS " \t"
#define DIGITS "0123456789"

/* Each function takes a place in the script and returns the place after what it skips, or NULL
 * for code. */

static const char *skip_any(const char *at, const char *characters)
{
    return at + strspn(at, characters);
}

static const char *skip_line(const char *at)
{
    return at + strcspn(at, "\n");
}

/* From after the "[". A delimiter or a backslash means nothing in here. */
static const char *skip_brackets(const char *at)
{
    at += *at == '^';
    at += *at == ']';
    for (; *at != ']'; at++) {
        if (*at == '\0' || *at == '\n')
            return NULL;
        if (at[0] != '[' || !at[1] || !strchr(":.=", at[1]))
            continue;

        const char *end = at + 2 + strcspn(at + 2, ":.=[]\n");
        if (end[0] != at[1] || end[1] != ']')
            return NULL;
        at = end + 1;
    }
    return at + 1;
}

static const char *skip_delimited(const char *at, char delimiter, gboolean is_regex)
{
    if (!g_ascii_isprint(delimiter) || strchr("\\[]", delimiter))
        return NULL;
    while (at && *at != delimiter) {
        if (*at == '\0' || *at == '\n' || (at[0] == '\\' && at[1] == '\0'))
            return NULL;
        at = is_regex && *at == '[' ? skip_brackets(at + 1) : at + 1 + (*at == '\\');
    }
    return at ? at + 1 : NULL;
}

static const char *skip_address(const char *at)
{
    at = skip_any(at, BLANKS);
    if (*at != '/' && *at != '\\')
        return skip_any(at, DIGITS "$+~" BLANKS);
    at += *at == '\\';
    at = skip_delimited(at + 1, *at, TRUE);
    return at ? skip_any(at, "IM" BLANKS) : NULL;
}

static const char *skip_addresses(const char *at)
{
    at = skip_address(at);
    if (at && *at == ',')
        at = skip_address(at + 1);
    return at ? skip_any(at, "!" BLANKS) : NULL;
}

/* The text of a, i and c goes on while its lines end in a backslash. */
static const char *skip_text(const char *at)
{
    at = skip_any(at, BLANKS);
    if (at[0] == '\\' && at[1])
        at += 2; /* the first character after it escapes nothing, even if it is a backslash */
    else if (*at == '\n')
        return NULL;
    while (*at && *at != '\n')
        at += at[0] == '\\' && at[1] ? 2 : 1;
    return at;
}

/* Versions of sed differ on whether "#" begins a comment here. */
static const char *skip_label(const char *at)
{
    at = skip_any(at, BLANKS);
    at += strcspn(at, BLANKS "\n\r\v\f;}#");
    return *at == '#' ? NULL : at;
}

static const char *expect_end(const char *at)
{
    at = at ? skip_any(at, BLANKS) : NULL;
    return at && strchr(";}#\n", *at) ? at : NULL;
}

static const char *skip_pair(const char *at, gboolean is_regex)
{
    const char *second = skip_delimited(at + 1, *at, is_regex);

    return second ? skip_delimited(second, *at, FALSE) : NULL;
}

static const char *skip_substitution(const char *at)
{
    at = skip_pair(at, TRUE);
    at = at ? skip_any(at, "gpiImM" DIGITS BLANKS) : NULL;
    return at && *at == 'w' ? skip_line(at) : expect_end(at);
}

static const char *skip_command(const char *at)
{
    const char command = *at++;

    if (command == '\0')
        return NULL;
    if (command == '{')
        return at;
    if (strchr("}=dDFgGhHnNpPxz", command))
        return expect_end(at);
    if (strchr("lqQ", command))
        return expect_end(skip_any(at, DIGITS BLANKS));
    if (strchr("#rRwW", command))
        return skip_line(at);
    if (strchr(":btTv", command))
        return skip_label(at);
    if (strchr("aic", command))
        return skip_text(at);
    if (command == 'y')
        return expect_end(skip_pair(at, FALSE));
    return command == 's' ? skip_substitution(at) : NULL;
}

gboolean pb_sed_runs_code(const char *script)
{
    for (const char *at = script; *(at = skip_any(at, ";\n" BLANKS));) {
        at = skip_addresses(at);
        at = at ? skip_command(at) : NULL;
        if (!at)
            return TRUE;
    }
    return FALSE;
}
