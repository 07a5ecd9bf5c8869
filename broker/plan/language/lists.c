#include "plan/language/lists.h"

#include "base/error.h"
#include "plan/language/numbers.h"
#include "plan/language/values.h"

#include <string.h>

gboolean pb_list_read_range(const PbApplication *call, gsize size, gsize *first, gsize *end)
{
    const gint64 whole = (gint64)size;
    gint64 from = 0;
    gint64 count = whole;

    if (!pb_number_read(call->texts[1], &from, call->error) ||
        (call->count > 2 && !pb_number_read(call->texts[2], &count, call->error)))
        return FALSE;
    from += from < 0 ? whole : 0;
    *first = *end = 0;
    if (from < 0 || from > whole)
        return TRUE;
    if (count < 0 && whole + count < from)
        return pb_fail(call->error, PB_ERROR_INVALID_REQUEST, "a part ends before it starts");
    *first = (gsize)from;
    *end = (gsize)(count < 0 ? whole + count : from + MIN(count, whole - from));
    return TRUE;
}

static gboolean apply_count(PbApplication *call)
{
    return pb_application_add_number(call, call->lists[0]->len);
}

/* The variant is the most items to take, or 0. */
static gboolean apply_slice(PbApplication *call)
{
    gsize first = 0;
    gsize end = 0;
    gboolean good = pb_list_read_range(call, call->lists[0]->len, &first, &end);

    if (call->variant)
        end = MIN(end, first + (gsize)call->variant);
    for (gsize i = first; good && i < end; i++)
        good = pb_application_add(call, g_strdup(call->lists[0]->pdata[i]));
    return good;
}

static gboolean apply_indexes(PbApplication *call)
{
    gboolean good = TRUE;

    for (guint i = 0; good && i < call->lists[0]->len; i++)
        good = pb_application_add_number(call, i);
    return good;
}

static gboolean apply_glue(PbApplication *call)
{
    *call->work -= (gssize)(call->lists[0]->len * strlen(call->texts[1]));
    return *call->work >= 0 &&
           pb_application_add(call, pb_strings_glue(call->lists[0], call->texts[1]));
}

static gboolean apply_each(PbApplication *call)
{
    gboolean good = TRUE;

    for (guint i = 0; good && i < call->lists[0]->len; i++)
        good = pb_application_add(
            call, g_strconcat(call->texts[1], call->lists[0]->pdata[i], call->texts[2], NULL));
    return good;
}

static gunichar take_digits(const char **at, int base, int most)
{
    gunichar value = 0;

    for (; most-- > 0 && g_ascii_isxdigit(**at) && g_ascii_xdigit_value(**at) < base; ++*at)
        value = value * (gunichar)base + (gunichar)g_ascii_xdigit_value(**at);
    return value;
}

/* `at` is what follows a backslash. Returns what follows the escape. A NUL is left out. */
static const char *append_escape(GString *out, const char *at)
{
    static const char LETTERS[] = "\\abeEfnrtv";
    static const char MEANINGS[] = "\\\a\b\033\033\f\n\r\t\v";
    const char letter = *at++;

    if (letter == '0' || (letter == 'x' && g_ascii_isxdigit(*at))) {
        const char byte = (char)(letter == '0' ? take_digits(&at, 8, 3) : take_digits(&at, 16, 2));

        g_string_append_len(out, &byte, byte != '\0');
    } else if ((letter == 'u' || letter == 'U') && g_ascii_isxdigit(*at)) {
        const gunichar character = take_digits(&at, 16, letter == 'u' ? 4 : 8);

        if (character && g_unichar_validate(character))
            g_string_append_unichar(out, character);
    } else if (strchr(LETTERS, letter)) {
        g_string_append_c(out, MEANINGS[strchr(LETTERS, letter) - LETTERS]);
    } else {
        g_string_append_c(g_string_append_c(out, '\\'), letter);
    }
    return at;
}

static gboolean is_echo_option(const char *word)
{
    return word[0] == '-' && word[1] && !word[1 + strspn(word + 1, "neE")];
}

static gboolean apply_echo(PbApplication *call)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    GString *out = g_string_new(NULL);
    gboolean newline = TRUE;
    gboolean escapes = FALSE;
    guint first = 0;

    for (guint i = 0; i < call->count; i++)
        g_ptr_array_extend(words, (GPtrArray *)call->lists[i], NULL, NULL);
    for (; first < words->len && is_echo_option(words->pdata[first]); first++) {
        for (const char *letter = (char *)words->pdata[first] + 1; *letter; letter++) {
            newline &= *letter != 'n';
            escapes = *letter == 'n' ? escapes : *letter == 'e';
        }
    }
    for (guint i = first; i < words->len; i++) {
        g_string_append(out, i > first ? " " : "");
        for (const char *at = words->pdata[i]; *at;) {
            if (!escapes || at[0] != '\\' || !at[1])
                g_string_append_c(out, *at++);
            else if (at[1] == 'c')
                return pb_application_add(call, g_string_free(out, FALSE));
            else
                at = append_escape(out, at + 1);
        }
    }
    return pb_application_add(call,
                              g_string_free(g_string_append(out, newline ? "\n" : ""), FALSE));
}

const PbFunction PB_LIST_FUNCTIONS[] = {
    {"count", 1, 1, apply_count},
    {"item", 2, 2, apply_slice, 1},
    {"slice", 2, 3, apply_slice},
    {"indexes", 1, 1, apply_indexes},
    {"glue", 2, 2, apply_glue},
    {"each", 3, 3, apply_each},
    {"echo", 0, PB_ANY_ARGUMENTS, apply_echo},
    {NULL},
};
