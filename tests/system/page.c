#include "page.h"

#include <string.h>

#define FENCED "(?s)^ *```.*?\\n *```$"
#define QUOTED "(?:'[^']*'|\"(?:\\\\.|[^\"\\\\])*\"|\\\\[\\s\\S])"
#define WORD "(?:" QUOTED "|\\$\\{[^}]*\\}|[^\\s;|&()<>'\"\\\\])+"
#define REDIRECTION "[0-9&]?(?:<<<|<<-?|>>|[<>]&?) *" WORD
#define TOKEN "#.*|\\\\\\n|" REDIRECTION "|" WORD "|[\\n;|&()]"

static GRegex *compile(const char *pattern)
{
    g_autoptr(GError) error = NULL;
    GRegex *regex = g_regex_new(pattern, G_REGEX_MULTILINE, 0, &error);

    g_assert_no_error(error);
    return regex;
}

GStrv find_all(const char *text, const char *pattern, int group)
{
    g_autoptr(GRegex) regex = compile(pattern);
    g_autoptr(GStrvBuilder) found = g_strv_builder_new();
    g_autoptr(GMatchInfo) match = NULL;

    for (g_regex_match(regex, text, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *part = g_match_info_fetch(match, group);

        g_strv_builder_add(found, part ? part : "");
    }
    return g_strv_builder_end(found);
}

char *replace_all(const char *text, const char *pattern, const char *replacement)
{
    g_autoptr(GRegex) regex = compile(pattern);

    return g_regex_replace(regex, text, -1, 0, replacement, 0, NULL);
}

char *squeeze(const char *text)
{
    return g_strstrip(replace_all(text, "\\s+", " "));
}

char *roff_to_text(const char *roff)
{
    GString *text = g_string_new(NULL);
    g_autofree char *plain = replace_all(roff, "^\\.[A-Za-z]+ ?|\\\\f[BIRP]|\\\\&", "");

    g_string_assign(text, plain);
    g_string_replace(text, "\\-", "-", 0);
    g_string_replace(text, "\\(aq", "'", 0);
    g_string_replace(text, "\\(dq", "\"", 0);
    return g_string_free(text, FALSE);
}

static void block_free(gpointer block)
{
    g_free(((Block *)block)->text);
    g_free(block);
}

/* Takes `text`. */
static void add_block(GPtrArray *blocks, const char *language, char *text)
{
    Block block = {BLOCK_OTHER, text};

    if (g_regex_match_simple("^(sh|bash|shell)$", language, 0, 0))
        block.kind = BLOCK_SHELL;
    else if (g_str_equal(language, "json"))
        block.kind = BLOCK_JSON;
    else if (g_regex_match_simple("^(js|javascript)$", language, 0, 0))
        block.kind = BLOCK_JAVASCRIPT;
    g_ptr_array_add(blocks, g_memdup2(&block, sizeof block));
}

char *markdown_prose(const char *markdown)
{
    return replace_all(markdown, FENCED, "");
}

GPtrArray *markdown_blocks(const char *markdown)
{
    static const char PARTS[] = "(?s)^ *```(\\w*)[^\\n]*\\n(.*?\\n) *```$";
    GPtrArray *blocks = g_ptr_array_new_with_free_func(block_free);
    g_auto(GStrv) languages = find_all(markdown, PARTS, 1);
    g_auto(GStrv) fenced = find_all(markdown, PARTS, 2);
    g_autofree char *prose = markdown_prose(markdown);
    g_auto(GStrv) indented = find_all(prose, "^\\n((?:    .*\\n)+)", 1);

    for (gsize i = 0; fenced[i]; i++)
        add_block(blocks, languages[i], g_strdup(fenced[i]));
    for (gsize i = 0; indented[i]; i++)
        add_block(blocks, g_str_has_prefix(indented[i], "    {") ? "json" : "",
                  replace_all(indented[i], "^    ", ""));
    return blocks;
}

GPtrArray *roff_blocks(const char *roff)
{
    GPtrArray *blocks = g_ptr_array_new_with_free_func(block_free);
    g_auto(GStrv) examples = find_all(roff, "(?s)^\\.EX\\n(.*?)^\\.EE$", 1);

    for (gsize i = 0; examples[i]; i++) {
        const char first = examples[i][0];

        add_block(blocks,
                  first == '{'   ? "json"
                  : first == '[' ? "ini"
                                 : "sh",
                  roff_to_text(examples[i]));
    }
    return blocks;
}

GStrv markdown_anchors(const char *markdown)
{
    g_autofree char *prose = markdown_prose(markdown);
    GStrv anchors = find_all(prose, "^#+ (.*)", 1);

    for (gsize i = 0; anchors[i]; i++) {
        g_autofree char *heading = anchors[i];
        g_autofree char *kept = replace_all(heading, "[^\\w -]", "");

        anchors[i] = g_strdelimit(g_utf8_strdown(kept, -1), " ", '-');
    }
    return anchors;
}

static void command_free(gpointer data)
{
    Command *command = data;

    g_strfreev(command->words);
    g_free(command->input);
    g_free(command);
}

static void add_command(GPtrArray *commands, GPtrArray *words, char **input)
{
    static const char PREFIX[] = "^(\\w+=|(if|then|else|elif|fi|while|until|do|done|time|[!{}])$)";
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    guint i = 0;

    while (i < words->len && g_regex_match_simple(PREFIX, words->pdata[i], 0, 0))
        i++;
    if (i < words->len && !g_str_equal(words->pdata[i], "for")) {
        for (; i < words->len; i++) {
            g_autofree char *word = g_shell_unquote(words->pdata[i], NULL);

            g_strv_builder_add(kept, word);
        }
        const Command command = {g_strv_builder_end(kept), g_steal_pointer(input)};
        g_ptr_array_add(commands, g_memdup2(&command, sizeof command));
    }
    g_ptr_array_set_size(words, 0);
}

GPtrArray *block_commands(const Block *block)
{
    static const char DOCUMENT[] = "(?s)<<-? *['\"]?(\\w+)['\"]?([^\\n]*\\n)(.*?)^\\s*\\1$";
    static const char PROMPTED[] = "^ *(?:(?:\\w*\\$ )|(?=planctl ))((?:.*\\\\\\n)*.*)";
    GPtrArray *commands = g_ptr_array_new_with_free_func(command_free);
    g_auto(GStrv) documents = find_all(block->text, DOCUMENT, 3);
    g_autofree char *script = replace_all(block->text, DOCUMENT, "<<DOCUMENT\\2");
    g_auto(GStrv) lines = find_all(script, block->kind == BLOCK_SHELL ? "^(.*)" : PROMPTED, 1);
    g_autofree char *joined = g_strjoinv("\n", lines);
    g_auto(GStrv) tokens = find_all(joined, TOKEN, 0);
    g_autoptr(GPtrArray) words = g_ptr_array_new();
    g_autofree char *input = NULL;
    char **document = documents;

    for (char **token = tokens; *token; token++) {
        if (g_str_equal(*token, "<<DOCUMENT"))
            input = g_strdup(*document++);
        else if (!(*token)[1] && strchr("\n;|&()", **token))
            add_command(commands, words, &input);
        else if (!g_regex_match_simple("^(#|\\\\\\n|[0-9&]?[<>])", *token, 0, 0))
            g_ptr_array_add(words, *token);
    }
    add_command(commands, words, &input);
    return commands;
}
