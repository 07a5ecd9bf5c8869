#include "agent-client/shell/syntax/compounds.h"

#include "agent-client/shell/syntax/brackets.h"
#include "agent-client/shell/syntax/build.h"
#include "agent-client/shell/syntax/dollar.h"
#include "agent-client/shell/syntax/tokens.h"
#include "agent-client/shell/syntax/words.h"

#include <glib/gi18n.h>

static PbCommand *read_body(PbShellParser *parser, const char *closing)
{
    PbCommand *list = parser->read_list(parser);

    if (list->children->len == 0)
        pb_parser_fail_expecting(parser, _("a command"));
    if (closing)
        pb_parser_expect(parser, closing);
    return list;
}

static void read_group(PbShellParser *parser, PbCommand *command)
{
    g_ptr_array_add(command->children, read_body(parser, "}"));
}

static void read_if(PbShellParser *parser, PbCommand *command)
{
    g_ptr_array_add(command->children, read_body(parser, "then"));
    g_ptr_array_add(command->children, read_body(parser, NULL));
    if (pb_parser_take_keyword(parser, "elif")) {
        PbCommand *rest = pb_build_begin(parser, PB_COMMAND_IF);

        rest->name = "elif";
        pb_parser_descend(parser);
        read_if(parser, rest);
        parser->depth--;
        g_ptr_array_add(command->children, pb_build_end(parser, rest));
        return;
    }
    if (pb_parser_take_keyword(parser, "else"))
        g_ptr_array_add(command->children, read_body(parser, NULL));
    pb_parser_expect(parser, "fi");
}

static void read_while(PbShellParser *parser, PbCommand *command)
{
    g_ptr_array_add(command->children, read_body(parser, "do"));
    g_ptr_array_add(command->children, read_body(parser, "done"));
}

static void read_until(PbShellParser *parser, PbCommand *command)
{
    read_while(parser, command);
    command->children->pdata[0] =
        pb_build_around(parser, PB_COMMAND_NOT, command->children->pdata[0]);
}

static PbCommand *read_loop_body(PbShellParser *parser)
{
    pb_parser_take_operator(parser, ";");
    pb_parser_skip_lines(parser);
    if (pb_parser_take_keyword(parser, "{"))
        return read_body(parser, "}");
    pb_parser_expect(parser, "do");
    return read_body(parser, "done");
}

/* One of the three in `for ((…))`. None of them can fail, and an empty one is true. */
static PbCommand *read_clause(PbShellParser *parser, const char *end, gboolean is_tested)
{
    PbCommand *clause = pb_build_begin(parser, PB_COMMAND_ARITHMETIC);
    PbWord *word = pb_parser_read_arithmetic(parser, ";)");

    if (word->parts->len == 0)
        g_string_append(pb_build_text(parser, word, TRUE), "1");
    clause->name = is_tested ? NULL : "for";
    g_ptr_array_add(clause->words, word);
    pb_parser_close_bracket(parser, end, clause->start);
    return pb_build_end(parser, clause);
}

/* It becomes a group of its first clause and a while loop. */
static void read_counting_for(PbShellParser *parser, PbCommand *command)
{
    PbCommand *list = pb_build_around(parser, PB_COMMAND_LIST, read_clause(parser, ";", FALSE));
    PbCommand *loop = pb_build_around(parser, PB_COMMAND_WHILE, read_clause(parser, ";", TRUE));
    PbCommand *step = read_clause(parser, "))", FALSE);

    pb_parser_note_bashism(parser, command->start, "for ((…))");
    g_ptr_array_add(loop->children, read_loop_body(parser));
    g_ptr_array_add(loop->children, step);
    g_ptr_array_add(list->children, loop);
    g_ptr_array_add(command->children, list);
    command->kind = PB_COMMAND_GROUP;
    command->name = "for";
}

static void read_for(PbShellParser *parser, PbCommand *command)
{
    if (pb_parser_take_operator(parser, "((")) {
        read_counting_for(parser, command);
        return;
    }
    command->name = pb_word_get_literal(parser->arena, pb_parser_expect_word(parser), TRUE);
    if (!command->name || !pb_shell_is_name(command->name))
        pb_parser_fail(parser, command->start,
                       _("syntax error: a variable's name must follow for"));
    pb_build_note_assignment(parser, command->name, command->start);
    pb_parser_skip_lines(parser);
    if (pb_parser_take_keyword(parser, "in")) {
        for (pb_parser_skip_blanks(parser); pb_parser_at_word(parser);
             pb_parser_skip_blanks(parser))
            g_ptr_array_add(command->words, pb_parser_read_word(parser));
    } else {
        PbWord *word = pb_build_word(parser);
        PbWordPart *all = pb_build_part(parser, word, PB_WORD_VARIABLE, TRUE);

        all->all = '@';
        g_string_append_c(all->text, all->all);
        g_ptr_array_add(command->words, word);
    }
    g_ptr_array_add(command->children, read_loop_body(parser));
}

static void read_select(PbShellParser *parser, PbCommand *command)
{
    read_for(parser, command);
    pb_build_refuse(command, PB_REFUSAL_SELECT);
}

static PbCommand *read_arm(PbShellParser *parser)
{
    static const char *const endings[] = {";;&", ";;", ";&"};
    PbCommand *arm = pb_build_begin(parser, PB_COMMAND_ARM);

    pb_parser_take_operator(parser, "(");
    do
        g_ptr_array_add(arm->words, pb_parser_expect_word(parser));
    while (pb_parser_take_operator(parser, "|"));
    pb_parser_expect(parser, ")");
    g_ptr_array_add(arm->children, parser->read_list(parser));
    for (gsize i = 0; i < G_N_ELEMENTS(endings) && !arm->name; i++)
        arm->name = pb_parser_take_operator(parser, endings[i]) ? endings[i] : NULL;
    return pb_build_end(parser, arm);
}

static void read_case(PbShellParser *parser, PbCommand *command)
{
    g_ptr_array_add(command->words, pb_parser_expect_word(parser));
    pb_parser_skip_lines(parser);
    pb_parser_expect(parser, "in");
    for (pb_parser_skip_lines(parser); *parser->at && !pb_parser_at_keyword(parser, "esac");
         pb_parser_skip_lines(parser)) {
        PbCommand *arm = read_arm(parser);

        g_ptr_array_add(command->children, arm);
        if (!arm->name)
            break;
        if (!g_str_equal(arm->name, ";;"))
            pb_build_refuse(command, PB_REFUSAL_FALLING_CASE);
    }
    pb_parser_expect(parser, "esac");
}

void pb_parser_read_function(PbShellParser *parser, PbCommand *command, const PbWord *name)
{
    PbCommand *body;

    command->kind = PB_COMMAND_FUNCTION;
    command->name = pb_word_get_literal(parser->arena, name, TRUE);
    if (pb_parser_take_operator(parser, "("))
        pb_parser_expect(parser, ")");
    pb_parser_skip_lines(parser);
    body = parser->read_command(parser);
    if (!command->name || body->kind == PB_COMMAND_SIMPLE || body->kind == PB_COMMAND_FUNCTION)
        pb_parser_fail(parser, command->start,
                       _("syntax error: write a function as NAME() { …; }"));
    g_ptr_array_add(command->children, body);
    parser->effects |= PB_EFFECT_CHANGES_SHELL;
}

static void read_function(PbShellParser *parser, PbCommand *command)
{
    pb_parser_note_bashism(parser, command->start, "function");
    pb_parser_read_function(parser, command, pb_parser_expect_word(parser));
}

static void read_coprocess(PbShellParser *parser, PbCommand *command)
{
    parser->read_command(parser);
    pb_build_refuse(command, PB_REFUSAL_COPROC);
    parser->effects |= PB_EFFECT_CHANGES_SHELL;
}

/* As in bash, (( opens two subshells unless its partner is )). */
static gboolean at_arithmetic(PbShellParser *parser)
{
    const char *at;
    int depth = 1;

    if (!pb_parser_at_operator(parser, "(("))
        return FALSE;
    for (at = parser->at + 2; *at && depth > 0; at++)
        depth += (*at == '(') - (*at == ')');
    return *at == ')';
}

gboolean pb_parser_read_compound(PbShellParser *parser, PbCommand *command)
{
    static const struct {
        const char *keyword;
        void (*read)(PbShellParser *parser, PbCommand *command);
        PbCommandKind kind;
    } compounds[] = {
        {"{", read_group, PB_COMMAND_GROUP},
        {"if", read_if, PB_COMMAND_IF},
        {"case", read_case, PB_COMMAND_CASE},
        {"[[", pb_parser_read_brackets, PB_COMMAND_CONDITION},
        {"for", read_for, PB_COMMAND_FOR},
        {"select", read_select, PB_COMMAND_FOR},
        {"while", read_while, PB_COMMAND_WHILE},
        {"until", read_until, PB_COMMAND_WHILE},
        {"function", read_function, PB_COMMAND_FUNCTION},
        {"coproc", read_coprocess, PB_COMMAND_UNSUPPORTED},
    };

    if (at_arithmetic(parser)) {
        command->kind = PB_COMMAND_ARITHMETIC;
        pb_parser_note_bashism(parser, command->start, "((…))");
        pb_parser_advance(parser, 2);
        g_ptr_array_add(command->words, pb_parser_read_arithmetic(parser, ")"));
        pb_parser_close_bracket(parser, "))", command->start);
        return TRUE;
    }
    if (pb_parser_take_operator(parser, "(")) {
        command->kind = PB_COMMAND_SUBSHELL;
        g_ptr_array_add(command->children, read_body(parser, ")"));
        parser->effects &= ~(unsigned)PB_EFFECT_CHANGES_SHELL;
        return TRUE;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(compounds); i++) {
        if (pb_parser_take_keyword(parser, compounds[i].keyword)) {
            command->kind = compounds[i].kind;
            compounds[i].read(parser, command);
            return TRUE;
        }
    }
    return FALSE;
}
