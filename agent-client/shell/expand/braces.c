#include "agent-client/shell/expand/braces.h"

#include <string.h>

enum {
    MAX_DEPTH = 64,
    MAX_RANGE_BYTES = 64,
    WORK_PER_WORD = 512,
};

/* A word is taken apart into a text, in which each part that is not bare text is this character and
 * its index. No bare text has a blank. */
#define PART " "

typedef struct {
    const PbScope *scope;
    const PbWord *word;
    GPtrArray *words;
} Expansion;

static void expand(const Expansion *expansion, const char *text, gsize from, guint depth);

static PbWordPart *make_text(const Expansion *expansion, const char *text, gsize length)
{
    PbArena *arena = expansion->scope->compiler->arena;
    PbWordPart *part = pb_arena_alloc(arena, sizeof *part);

    *part = (PbWordPart){PB_WORD_TEXT, expansion->word->offset,
                         g_string_append_len(pb_arena_string(arena), text, (gssize)length)};
    return part;
}

static void add_word(const Expansion *expansion, const char *text)
{
    PbArena *arena = expansion->scope->compiler->arena;
    PbWord *word = pb_arena_alloc(arena, sizeof *word);
    const PbWordPart *last = NULL;

    *word = (PbWord){expansion->word->offset, expansion->word->end, pb_arena_array(arena)};
    while (*text) {
        char *end = NULL;

        /* bash would now see another variable, or a home. */
        if (last ? last->kind == PB_WORD_VARIABLE && !last->braced && !last->quoted &&
                       (g_ascii_isalnum(*text) || *text == '_')
                 : *text == '~')
            pb_compiler_refuse(expansion->scope, word->offset, PB_REFUSAL_BRACES, NULL);
        if (*text == *PART) {
            last = expansion->word->parts->pdata[g_ascii_strtoull(text + 1, &end, 10)];
            text = end + 1;
        } else {
            last = make_text(expansion, text, strcspn(text, PART));
            text += last->text->len;
        }
        g_ptr_array_add(word->parts, (gpointer)last);
    }
    g_ptr_array_add(expansion->words, word);
}

static void expand_with(const Expansion *expansion, const char *text, const char *open,
                        const char *close, const char *item, guint depth)
{
    g_autofree char *whole = g_strdup_printf("%.*s%s%s", (int)(open - text), text, item, close + 1);

    expand(expansion, whole, (gsize)(open - text), depth + 1);
}

static gboolean read_bound(const char *text, gint64 *number, int *width)
{
    const char *digits = text + (*text == '-');

    *width = MAX(*width, *digits == '0' && digits[1] ? (int)strlen(text) : 0);
    return g_ascii_string_to_signed(text, 10, G_MININT32, G_MAXINT32, number, NULL);
}

static gboolean expand_range(const Expansion *expansion, const char *text, const char *open,
                             const char *close, guint depth)
{
    g_autofree char *inside = g_strndup(open + 1, MIN((gsize)(close - open - 1), MAX_RANGE_BYTES));
    g_auto(GStrv) bounds = g_strsplit(inside, "..", -1);
    const guint count = g_strv_length(bounds);
    const gboolean of_letters = count >= 2 && strlen(bounds[0]) == 1 && strlen(bounds[1]) == 1 &&
                                g_ascii_isalpha(*bounds[0]) && g_ascii_isalpha(*bounds[1]);
    gint64 first = of_letters ? *bounds[0] : 0;
    gint64 last = of_letters ? *bounds[1] : 0;
    gint64 step = 1;
    int width = 0;

    if (count < 2 || count > 3 ||
        (!of_letters &&
         !(read_bound(bounds[0], &first, &width) && read_bound(bounds[1], &last, &width))) ||
        (count == 3 && !read_bound(bounds[2], &step, &(int){0}))) {
        if (g_regex_match_simple("^[-+]?\\d+\\.\\.[-+]?\\d+(\\.\\.[-+]?\\d+)?$", inside,
                                 G_REGEX_RAW, 0))
            pb_compiler_refuse(expansion->scope, expansion->word->offset, PB_REFUSAL_BRACES, NULL);
        return FALSE;
    }
    if (of_letters && g_ascii_isupper(*bounds[0]) != g_ascii_isupper(*bounds[1]))
        pb_compiler_refuse(expansion->scope, expansion->word->offset, PB_REFUSAL_BRACES, NULL);
    step = MAX(ABS(step), 1) * (first <= last ? 1 : -1);
    for (gint64 at = first;
         (step > 0 ? at <= last : at >= last) && !expansion->scope->compiler->error; at += step) {
        g_autofree char *item = of_letters ? g_strdup_printf("%c", (char)at)
                                           : g_strdup_printf("%0*" G_GINT64_FORMAT, width, at);

        expand_with(expansion, text, open, close, item, depth);
    }
    return TRUE;
}

/* The next comma or closing brace at the depth of `at`, or the end of the text. */
static const char *find_divider(const char *at)
{
    for (int depth = 0; *at && (depth > 0 || (*at != ',' && *at != '}')); at++)
        depth += (*at == '{') - (*at == '}');
    return at;
}

static gboolean expand_at(const Expansion *expansion, const char *text, const char *open,
                          guint depth)
{
    const char *close = find_divider(open + 1);

    if (*close == '}')
        return expand_range(expansion, text, open, close, depth);
    while (*close == ',')
        close = find_divider(close + 1);
    if (!*close)
        return FALSE;
    for (const char *at = open; at < close && !expansion->scope->compiler->error;
         at = find_divider(at + 1)) {
        g_autofree char *item = g_strndup(at + 1, (gsize)(find_divider(at + 1) - at - 1));

        expand_with(expansion, text, open, close, item, depth);
    }
    return TRUE;
}

static void expand(const Expansion *expansion, const char *text, gsize from, guint depth)
{
    const PbScope *scope = expansion->scope;

    if (!pb_compiler_check_depth(scope, depth, MAX_DEPTH) ||
        !pb_compiler_charge(scope, 0, WORK_PER_WORD + WORK_PER_WORD / 8 * strlen(text) / 2))
        return;
    for (const char *open = text + from;
         (open = strchr(open, '{')) && pb_compiler_charge(scope, 0, strlen(open)); open++) {
        if (expand_at(expansion, text, open, depth))
            return;
    }
    if (depth == 0)
        g_ptr_array_add(expansion->words, (gpointer)expansion->word);
    else
        add_word(expansion, text);
}

/* bash counts a "{" in ${NAME:-...} as it expands braces, though not as it looks for the "}". */
static gboolean hides_brace(const PbWord *word, gboolean is_operand)
{
    gboolean hides = FALSE;

    for (guint i = 0; !hides && word && i < word->parts->len; i++) {
        const PbWordPart *part = word->parts->pdata[i];

        if (part->kind == PB_WORD_TEXT)
            hides = is_operand && !part->quoted && strchr(part->text->str, '{');
        else
            hides = hides_brace(part->operand, TRUE) || hides_brace(part->second, TRUE);
    }
    return hides;
}

GPtrArray *pb_braces_expand(const PbScope *scope, const PbWord *word)
{
    const Expansion expansion = {scope, word, pb_arena_array(scope->compiler->arena)};
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i < word->parts->len; i++) {
        const PbWordPart *part = word->parts->pdata[i];

        if (part->kind == PB_WORD_TEXT && !part->quoted && !strstr(part->text->str, PART))
            g_string_append(text, part->text->str);
        else
            g_string_append_printf(text, PART "%u" PART, i);
    }
    if (strchr(text->str, '{'))
        expand(&expansion, text->str, 0, 0);
    else
        g_ptr_array_add(expansion.words, (gpointer)word);
    if (expansion.words->len == 1 && expansion.words->pdata[0] == word)
        return expansion.words;
    if (scope->posix)
        pb_compiler_refuse(scope, word->offset, PB_REFUSAL_BASHISM, "{…,…}");
    else if (hides_brace(word, FALSE))
        pb_compiler_refuse(scope, word->offset, PB_REFUSAL_BRACES, NULL);
    return expansion.words;
}
