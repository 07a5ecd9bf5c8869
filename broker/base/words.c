#include "base/words.h"

#include "base/text.h"
#include "build-config.h"

#include <libintl.h>
#include <locale.h>
#include <printf.h>
#include <string.h>

enum {
    MAX_CONVERSIONS = 8,
};

/* Markup, and the marks of a wrapped row. */
#define RESERVED "&<\u21b3\u2026"

static _Thread_local locale_t language;

/* NULL where the system has no such locale, or that has no catalogue. */
static gpointer open_language(gpointer unused)
{
    locale_t opened = newlocale(LC_MESSAGES_MASK, "", NULL);

    if (!opened)
        return NULL;
    bindtextdomain(GETTEXT_PACKAGE, PB_LOCALEDIR);
    bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");

    locale_t usual = uselocale(opened);
    /* The empty text stands for a catalogue's header. */
    const gboolean has_catalogue = *dgettext(GETTEXT_PACKAGE, "") != '\0';

    uselocale(usual);
    if (!has_catalogue)
        g_clear_pointer(&opened, freelocale);
    return opened;
}

gboolean pb_words_begin_translating(void)
{
    static GOnce once = G_ONCE_INIT;

    language = g_once(&once, open_language, NULL);
    return language != NULL;
}

void pb_words_end_translating(void)
{
    language = NULL;
}

static gboolean is_plain(const char *text)
{
    if (!g_utf8_validate(text, -1, NULL))
        return FALSE;
    for (const char *at = text; *at; at = g_utf8_next_char(at)) {
        const gunichar character = g_utf8_get_char(at);

        if (pb_text_is_hidden(character) || g_utf8_strchr(RESERVED, -1, character))
            return FALSE;
    }
    return TRUE;
}

static gboolean takes_same_arguments(const char *one, const char *other)
{
    int types[2][MAX_CONVERSIONS];

    memset(types, -1, sizeof types);
    return parse_printf_format(one, MAX_CONVERSIONS, types[0]) ==
               parse_printf_format(other, MAX_CONVERSIONS, types[1]) &&
           memcmp(types[0], types[1], sizeof types[0]) == 0;
}

static const char *choose(const char *english, const char *translation)
{
    if (g_str_equal(english, translation) || !is_plain(translation) ||
        !takes_same_arguments(english, translation))
        return english;

    g_autoptr(GString) curled = g_string_new(translation);

    /* A straight apostrophe would pass for the start of a quoted word. */
    g_string_replace(curled, "'", "\u2019", 0);
    return g_intern_string(curled->str);
}

const char *pb_words_get(const char *text)
{
    if (!language)
        return text;

    locale_t usual = uselocale(language);
    const char *translation = dgettext(GETTEXT_PACKAGE, text);

    uselocale(usual);
    return choose(text, translation);
}

const char *pb_words_count(const char *one, const char *many, gulong count)
{
    const char *english = count == 1 ? one : many;

    if (!language)
        return english;

    locale_t usual = uselocale(language);
    const char *translation = dngettext(GETTEXT_PACKAGE, one, many, count);

    uselocale(usual);
    return choose(english, translation);
}
