#include "agent-client/shell/compile/filters.h"

#include "agent-client/shell/syntax/vocabulary.h"

#include <string.h>

#define REGEX_SIGNS "\\[]*+?(){}|&^$"

enum {
    MAX_INPUT_BYTES = 4096,
    MAX_SET_BYTES = 256,
};

/* Returns the line that the filter prints for `line`, or NULL for none. */
typedef char *(*Filter)(const char *line, const char *const *settings);

static char *expand_set(const char *set)
{
    GString *all = g_string_new(set);

    g_string_replace(all, "[:upper:]", "A-Z", 0);
    g_string_replace(all, "[:lower:]", "a-z", 0);
    g_string_replace(all, "[:space:]", " \t\n", 0);
    g_string_replace(all, "\\n", "\n", 0);
    g_string_replace(all, "A-Z", G_CSET_A_2_Z, 0);
    g_string_replace(all, "a-z", G_CSET_a_2_z, 0);
    g_string_replace(all, "0-9", G_CSET_DIGITS, 0);
    return g_string_free(all, FALSE);
}

static char *translate(const char *input, const char *const *words)
{
    const gboolean deletes = g_str_equal(words[0], "-d");
    g_autofree char *from = expand_set(words[deletes]);
    g_autofree char *to = expand_set(deletes ? "" : words[1]);
    GString *output = g_string_new(NULL);

    for (const char *at = input; *at; at++) {
        const char *found = strchr(from, *at);

        if (!found || *to)
            g_string_append_c(output, found ? to[MIN((gsize)(found - from), strlen(to) - 1)] : *at);
    }
    return g_string_free(output, FALSE);
}

/* The settings are a separator, which is empty for blanks, and a field's number. */
static char *take_field(const char *line, const char *const *settings)
{
    g_auto(GStrv) fields =
        *settings[0] ? g_strsplit(line, settings[0], -1)
                     : g_regex_split_simple("[ \t]+", line + strspn(line, " \t"), G_REGEX_RAW, 0);
    const guint64 number = g_ascii_strtoull(settings[1], NULL, 10);

    return g_strdup(number > 0 && number <= g_strv_length(fields) ? fields[number - 1] : "");
}

/* The settings are s/OLD/NEW/FLAGS in its parts. */
static char *substitute(const char *line, const char *const *settings)
{
    GString *text = g_string_new(line);

    g_string_replace(text, settings[1], settings[2], *settings[3] ? 0 : 1);
    return g_string_free(text, FALSE);
}

static char *select_line(const char *line, const char *const *settings)
{
    const char *wanted = settings[0];

    return (*wanted == '^' ? g_str_has_prefix(line, wanted + 1) : strstr(line, wanted) != NULL)
               ? g_strdup(line)
               : NULL;
}

static char *apply(const char *input, Filter filter, const char *const *settings)
{
    g_auto(GStrv) lines = g_strsplit(input, "\n", -1);
    GString *output = g_string_new(NULL);

    for (gsize i = 0; lines[i] && (*lines[i] || lines[i + 1]); i++) {
        g_autofree char *line = filter(lines[i], settings);

        if (line)
            g_string_append_printf(output, "%s\n", line);
    }
    return g_string_free(output, FALSE);
}

/* The groups of `pattern`, if it matches all of `text`. */
static GStrv match(const char *pattern, const char *text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW | G_REGEX_ANCHORED, 0, NULL);
    g_autoptr(GMatchInfo) info = NULL;

    return g_regex_match(regex, text, 0, &info) ? g_match_info_fetch_all(info) : NULL;
}

static char *edit(const char *input, const char *const *words)
{
    char *text = g_strdup(input);

    for (; *words && text; words++) {
        g_auto(GStrv) commands = g_strsplit(g_str_equal(*words, "-e") ? "" : *words, ";", -1);

        for (gsize i = 0; commands[i] && text; i++) {
            g_autofree char *before = text;
            const char *command = g_strstrip(commands[i]);
            const char delimiter[] = {*command == 's' && command[1] ? command[1] : '/', '\0'};
            g_auto(GStrv) parts = g_strsplit(command, delimiter, -1);
            const gboolean is_plain = g_strv_length(parts) == 4 && g_str_equal(parts[0], "s") &&
                                      *parts[1] && !strpbrk(command + 2, REGEX_SIGNS) &&
                                      PB_IS_ONE_OF(parts[3], "", "g");

            text = is_plain && strlen(before) <= MAX_INPUT_BYTES
                       ? apply(before, substitute, (const char *const *)parts)
                       : NULL;
        }
    }
    return text;
}

static char *run(const char *program, const char *const *words, const char *input)
{
    g_autofree char *line = g_strjoinv(" ", (char **)words);
    const guint count = g_strv_length((char **)words);
    g_auto(GStrv) groups = NULL;

    if (strlen(line) > MAX_SET_BYTES)
        return NULL;
    if (g_str_equal(program, "cat") && count == 0)
        return g_strdup(input);
    if (g_str_equal(program, "tr") && count == 2)
        return translate(input, words);
    if (g_str_equal(program, "head") && PB_IS_ONE_OF(line, "-1", "-n1", "-n 1"))
        return g_strndup(input, strcspn(input, "\n") + 1);
    if (g_str_equal(program, "grep") && count == 1 && *line != '-' &&
        !strpbrk(line + (*line == '^'), REGEX_SIGNS))
        return apply(input, select_line, words);
    if (g_str_equal(program, "cut") && (groups = match("(?:-d ?(.) )?-f ?(\\d+)$", line)))
        return apply(input, take_field, (const char *[]){*groups[1] ? groups[1] : "\t", groups[2]});
    if (g_str_equal(program, "awk") &&
        (groups = match("(?:-F ?(.) )?\\{ *print +\\$(\\d+) *\\}$", line)))
        return apply(input, take_field, (const char *const *)groups + 1);
    return g_str_equal(program, "sed") ? edit(input, words) : NULL;
}

PbPrediction pb_filter_guess(const PbScope *scope, const char *const *argv, const char *input)
{
    const char *program = pb_shell_get_base_name(argv[0]);
    g_auto(GStrv) words = g_strdupv((char **)argv + 1);
    const guint count = g_strv_length(words);
    g_autofree char *file = NULL;

    if (!input && count > 0 && *words[count - 1] == '/' &&
        PB_IS_ONE_OF(program, "cat", "grep", "cut", "head", "sed", "awk") &&
        !scope->compiler->options->sandboxed) {
        g_autofree char *path = g_steal_pointer(&words[count - 1]);

        input = file = scope->compiler->world->read_public(path);
    }
    if (!input || !pb_compiler_charge(scope, 0, MAX_SET_BYTES * strlen(input)) ||
        strlen(input) > MAX_INPUT_BYTES)
        return (PbPrediction){0};
    return (PbPrediction){
        pb_arena_take(scope->compiler->arena, run(program, (const char *const *)words, input)), 0,
        PB_CERTAINTY_GUESSED};
}
