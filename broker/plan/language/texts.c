#include "plan/language/texts.h"

#include "base/text.h"
#include "common/pattern.h"
#include "plan/language/lists.h"
#include "plan/language/numbers.h"

#include <string.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbPattern, pb_pattern_free)

/* The variants */
enum {
    AT_START = 1 << 0,
    AT_END = 1 << 1,
    LONGEST = 1 << 2,
    EVERY = 1 << 3,
    UPPER = 1 << 4,
};

gboolean pb_text_is_true(const char *text)
{
    return text[0] != '\0' && !g_str_equal(text, "0");
}

static gboolean apply_not(PbApplication *call)
{
    return pb_application_add_number(call, !pb_text_is_true(call->texts[0]));
}

static gboolean apply_equal(PbApplication *call)
{
    return pb_application_add_number(call, g_str_equal(call->texts[0], call->texts[1]));
}

static gboolean apply_before(PbApplication *call)
{
    return pb_application_add_number(call, strcmp(call->texts[0], call->texts[1]) < 0);
}

static gboolean apply_matches(PbApplication *call)
{
    g_autoptr(PbPattern) pattern = pb_pattern_new(call->texts[1], call->work);
    const gsize length = strlen(call->texts[0]);
    const PbMatch match = pb_pattern_match_start(pattern, call->texts[0], length, call->work);

    return pb_application_add_number(call, match.longest == (gssize)length);
}

static gsize count_characters(const char *text)
{
    gsize count = 0;

    for (; *text; text += pb_pattern_measure_character(text))
        count++;
    return count;
}

static const char *skip_characters(const char *text, gsize count)
{
    while (count-- > 0)
        text += pb_pattern_measure_character(text);
    return text;
}

static gboolean apply_length(PbApplication *call)
{
    return pb_application_add_number(call, (gint64)count_characters(call->texts[0]));
}

static gboolean apply_substring(PbApplication *call)
{
    gsize first = 0;
    gsize end = 0;

    if (!pb_list_read_range(call, count_characters(call->texts[0]), &first, &end))
        return FALSE;

    const char *start = skip_characters(call->texts[0], first);

    return pb_application_add(
        call, g_strndup(start, (gsize)(skip_characters(start, end - first) - start)));
}

/* Like printf, it counts bytes. */
static gboolean apply_pad(PbApplication *call)
{
    const char *text = call->texts[0];
    gint64 width = 0;

    if (!pb_number_read(call->texts[1], &width, call->error))
        return FALSE;

    const gsize wanted = (gsize)ABS(CLAMP(width, -*call->work - 1, *call->work + 1));
    g_autofree char *padding =
        g_strnfill(wanted - MIN(wanted, strlen(text)), call->count > 2 ? call->texts[2][0] : ' ');

    return pb_application_add(call, width < 0 ? g_strconcat(text, padding, NULL)
                                              : g_strconcat(padding, text, NULL));
}

static char *replace_at_edge(PbApplication *call, const PbPattern *pattern, const char *text,
                             const char *replacement)
{
    const gsize length = strlen(text);
    const gboolean at_start = (call->variant & AT_START) != 0;
    const PbMatch match = (at_start ? pb_pattern_match_start
                                    : pb_pattern_match_end)(pattern, text, length, call->work);
    const gssize cut = call->variant & LONGEST ? match.longest : match.shortest;

    if (cut == PB_NO_MATCH)
        return g_strdup(text);
    if (at_start)
        return g_strconcat(replacement, text + cut, NULL);
    return g_strdup_printf("%.*s%s", (int)((gssize)length - cut), text, replacement);
}

static char *replace_within(PbApplication *call, const PbPattern *pattern, const char *text,
                            const char *replacement)
{
    const char *end = text + strlen(text);
    GString *out = g_string_new(NULL);
    gboolean wanted = call->texts[1][0] != '\0';

    if (wanted && !*text && pb_pattern_match_start(pattern, "", 0, call->work).longest == 0)
        g_string_append(out, replacement);
    while (wanted && *text && *call->work >= 0) {
        const gssize length =
            pb_pattern_match_start(pattern, text, (gsize)(end - text), call->work).longest;

        if (length > 0) {
            g_string_append(out, replacement);
            *call->work -= (gssize)strlen(replacement);
            text += length;
            wanted = (call->variant & EVERY) != 0;
        } else {
            const gsize size = pb_pattern_measure_character(text);

            g_string_append_len(out, text, (gssize)size);
            text += size;
        }
    }
    return g_string_free(g_string_append(out, text), FALSE);
}

/* bash first tries a pattern with a star at each end on the whole text, even if the last is
 * escaped. */
static gboolean may_replace(PbApplication *call, const PbPattern *pattern, const char *text)
{
    const gsize length = strlen(text);

    return call->count < 3 || call->texts[1][0] != '*' ||
           !g_str_has_suffix(call->texts[1], "\\*") ||
           pb_pattern_match_start(pattern, text, length, call->work).longest == (gssize)length;
}

static gboolean apply_replace(PbApplication *call)
{
    g_autoptr(PbPattern) pattern = pb_pattern_new(call->texts[1], call->work);
    const gboolean at_edge = (call->variant & (AT_START | AT_END)) != 0;
    const char *replacement = call->count > 2 ? call->texts[2] : "";
    gboolean good = TRUE;

    for (guint i = 0; good && i < call->lists[0]->len; i++) {
        const char *text = call->lists[0]->pdata[i];

        if (may_replace(call, pattern, text))
            good = pb_application_add(call, (at_edge ? replace_at_edge : replace_within)(
                                                call, pattern, text, replacement));
        else
            good = pb_application_add(call, g_strdup(text));
    }
    return good;
}

static char *change_case(const char *text, int variant)
{
    GString *out = g_string_new(NULL);

    while (*text && (out->len == 0 || (variant & EVERY))) {
        const gunichar character = g_utf8_get_char_validated(text, -1);

        if (g_unichar_validate(character))
            g_string_append_unichar(out, variant & UPPER ? g_unichar_toupper(character)
                                                         : g_unichar_tolower(character));
        else
            g_string_append_c(out, *text);
        text += pb_pattern_measure_character(text);
    }
    return g_string_free(g_string_append(out, text), FALSE);
}

static gboolean apply_case(PbApplication *call)
{
    gboolean good = TRUE;

    for (guint i = 0; good && i < call->lists[0]->len; i++)
        good = pb_application_add(call, change_case(call->lists[0]->pdata[i], call->variant));
    return good;
}

static char *quote(const char *word)
{
    if (g_str_equal(word, "'"))
        return g_strdup("\\'");
    if (!*word || strchr("#~", *word) || strpbrk(word, " \t\n'\"\\|&;()<>!{}*[?]^$`") ||
        strstr(word, "=~") || strstr(word, ":~"))
        return g_shell_quote(word);
    if (g_utf8_validate(word, -1, NULL) && !pb_text_find_refused(word))
        return g_strdup(word);
    return pb_text_quote(word);
}

static gboolean apply_quote(PbApplication *call)
{
    gboolean good = TRUE;

    for (guint i = 0; good && i < call->lists[0]->len; i++)
        good = pb_application_add(call, quote(call->lists[0]->pdata[i]));
    return good;
}

const PbFunction PB_TEXT_FUNCTIONS[] = {
    {"not", 1, 1, apply_not},
    {"equal", 2, 2, apply_equal, .form = PB_FORM_INFIX},
    {"before", 2, 2, apply_before, .form = PB_FORM_INFIX},
    {"matches", 2, 2, apply_matches, 0, TRUE, PB_FORM_INFIX},
    {"length", 1, 1, apply_length},
    {"substring", 2, 3, apply_substring},
    {"pad", 2, 3, apply_pad},
    {"strip-prefix", 2, 2, apply_replace, AT_START, TRUE},
    {"strip-longest-prefix", 2, 2, apply_replace, AT_START | LONGEST, TRUE},
    {"strip-suffix", 2, 2, apply_replace, AT_END, TRUE},
    {"strip-longest-suffix", 2, 2, apply_replace, AT_END | LONGEST, TRUE},
    {"replace", 3, 3, apply_replace, 0, TRUE},
    {"replace-all", 3, 3, apply_replace, EVERY, TRUE},
    {"replace-prefix", 3, 3, apply_replace, AT_START | LONGEST, TRUE},
    {"replace-suffix", 3, 3, apply_replace, AT_END | LONGEST, TRUE},
    {"upper", 1, 1, apply_case, UPPER | EVERY},
    {"lower", 1, 1, apply_case, EVERY},
    {"upper-first", 1, 1, apply_case, UPPER},
    {"lower-first", 1, 1, apply_case},
    {"quote", 1, 1, apply_quote},
    {NULL},
};
