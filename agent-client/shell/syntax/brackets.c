#include "agent-client/shell/syntax/brackets.h"

#include "agent-client/shell/syntax/build.h"
#include "agent-client/shell/syntax/tokens.h"
#include "agent-client/shell/syntax/vocabulary.h"
#include "agent-client/shell/syntax/words.h"

#include <string.h>

static PbCommand *read_chain(PbShellParser *parser, gboolean of_or);

static const char *take_one_of(PbShellParser *parser, const char *const *names)
{
    for (; *names; names++) {
        if (strchr("<>", **names) ? pb_parser_take_operator(parser, *names)
                                  : pb_parser_take_keyword(parser, *names))
            return *names;
    }
    return NULL;
}

/* In a regular expression, | and whatever stands in parentheses are part of the word. */
static PbWord *read_expression(PbShellParser *parser)
{
    PbWord *word;
    guint depth = 0;

    pb_parser_skip_blanks(parser);
    word = pb_build_word(parser);
    while (*parser->at && (depth > 0 || !strchr(" \t\n&;)<>", *parser->at))) {
        depth += (*parser->at == '(') - (*parser->at == ')');
        pb_parser_read_piece(parser, word);
    }
    word->end = pb_parser_offset(parser);
    return word;
}

/* What follows a sign such as + or @ in parentheses makes an extended pattern. */
static PbWord *read_pattern(PbShellParser *parser)
{
    PbWord *word = pb_parser_expect_word(parser);

    if (*parser->at == '(') {
        pb_build_unsupported(parser, word, PB_REFUSAL_EXTENDED_PATTERN);
        read_expression(parser);
    }
    return word;
}

static void read_question(PbShellParser *parser, PbCommand *question)
{
    static const char *const binary[] = {"==",  "=~",  "=",   "!=",  "<",   ">",   "-eq", "-ne",
                                         "-lt", "-le", "-gt", "-ge", "-nt", "-ot", "-ef", NULL};
    PbWord *first = pb_parser_expect_word(parser);
    const char *bare = pb_word_get_literal(parser->arena, first, TRUE);

    if (bare && pb_shell_is_unary_test(bare)) {
        question->name = bare;
        g_ptr_array_add(question->words, pb_parser_expect_word(parser));
        return;
    }
    g_ptr_array_add(question->words, first);
    question->name = take_one_of(parser, binary);
    if (!question->name) {
        question->name = "-n";
        return;
    }
    g_ptr_array_add(question->words, g_str_equal(question->name, "=~") ? read_expression(parser)
                                                                       : read_pattern(parser));
    parser->effects |= pb_shell_compares_numbers(question->name) ? PB_EFFECT_COMPUTES : 0;
}

static PbCommand *read_term(PbShellParser *parser)
{
    PbCommand *term;

    pb_parser_descend(parser);
    pb_parser_skip_lines(parser);
    if (pb_parser_take_keyword(parser, "!")) {
        term = pb_build_around(parser, PB_COMMAND_NOT, read_term(parser));
    } else if (pb_parser_take_operator(parser, "(")) {
        term = pb_build_around(parser, PB_COMMAND_CONDITION, read_chain(parser, TRUE));
        pb_parser_expect(parser, ")");
    } else {
        term = pb_build_begin(parser, PB_COMMAND_QUESTION);
        read_question(parser, term);
        pb_build_end(parser, term);
    }
    pb_parser_skip_lines(parser);
    parser->depth--;
    return term;
}

static PbCommand *read_chain(PbShellParser *parser, gboolean of_or)
{
    PbCommand *chain = pb_build_begin(parser, PB_COMMAND_AND_OR);

    do {
        PbCommand *link = of_or ? read_chain(parser, FALSE) : read_term(parser);

        link->after_or = of_or && chain->children->len > 0;
        g_ptr_array_add(chain->children, link);
    } while (pb_parser_take_operator(parser, of_or ? "||" : "&&"));
    pb_build_end(parser, chain);
    return chain->children->len == 1 ? chain->children->pdata[0] : chain;
}

void pb_parser_read_brackets(PbShellParser *parser, PbCommand *command)
{
    pb_parser_note_bashism(parser, command->start, "[[ … ]]");
    pb_build_note_assignment(parser, "BASH_REMATCH", command->start);
    g_ptr_array_add(command->children, read_chain(parser, TRUE));
    pb_parser_expect(parser, "]]");
}
