#include "agent-client/shell/syntax/grammar.h"

#include "agent-client/shell/syntax/parser.h"
#include "agent-client/shell/syntax/tokens.h"
#include "agent-client/shell/syntax/vocabulary.h"
#include "agent-client/shell/syntax/words.h"
#include "plan/language/bounds.h"

#include <glib/gi18n.h>
#include <string.h>

enum {
    MAX_COMMANDS = 2 * PB_MAX_NODES,
};

static PbCommand *parse_command(PbShellParser *parser);
static PbCommand *parse_list(PbShellParser *parser);

static PbCommand *new_command(PbShellParser *parser, PbCommandKind kind)
{
    PbCommand *command = pb_arena_alloc(parser->arena, sizeof *command);

    pb_parser_skip_blanks(parser);
    command->kind = kind;
    command->start = command->refusal_offset = pb_parser_offset(parser);
    command->children = pb_arena_array(parser->arena);
    command->assignments = pb_arena_array(parser->arena);
    command->words = pb_arena_array(parser->arena);
    command->redirects = pb_arena_array(parser->arena);
    /* Until end_command(), this holds the effects of what came before. */
    command->effects = parser->effects;
    parser->effects = 0;
    return command;
}

static PbCommand *end_command(PbShellParser *parser, PbCommand *command)
{
    const unsigned outer = command->effects;

    command->end = MAX(parser->token_end, command->start);
    command->effects = parser->effects;
    parser->effects |= outer;
    return command;
}

static void mark_unsupported(PbCommand *command, PbRefusal refusal)
{
    command->kind = PB_COMMAND_UNSUPPORTED;
    command->refusal = refusal;
}

static void note_assignment(PbShellParser *parser, const char *name, gsize offset)
{
    PbAssignment *assignment = pb_arena_alloc(parser->arena, sizeof *assignment);

    *assignment = (PbAssignment){name, offset};
    if (name && *name && pb_shell_name_length(name) == strlen(name))
        g_ptr_array_add(parser->script->assignments, assignment);
}

/* Words that bash reads as something else than a word: {fd}>file, NAME+=x and NAME[i]=x. */
static void check_word(PbShellParser *parser, PbCommand *command, const PbWord *word)
{
    const char *bare = pb_word_get_literal(parser->arena, word, TRUE);
    const PbWordPart *first = word->parts->len ? word->parts->pdata[0] : NULL;
    const char *text =
        first && first->kind == PB_WORD_TEXT && !first->quoted ? first->text->str : "";
    const char *after = text + pb_shell_name_length(text);

    if (bare && (*parser->at == '<' || *parser->at == '>') &&
        (*bare == '{' || bare[strspn(bare, G_CSET_DIGITS)] == '\0'))
        mark_unsupported(command, PB_REFUSAL_GLUED_REDIRECTION);
    else if (command->words->len == 0 && after != text &&
             (pb_parser_starts(after, "+=") || *after == '['))
        mark_unsupported(command, PB_REFUSAL_ODD_ASSIGNMENT);
    else
        return;
    parser->effects |= PB_EFFECT_CHANGES_SHELL;
}

static void note_effects(PbShellParser *parser, const PbCommand *command)
{
    const GPtrArray *words = command->words;
    const char *name = words->len ? pb_word_get_literal(parser->arena, words->pdata[0], FALSE) : "";
    const char *option =
        words->len > 1 ? pb_word_get_literal(parser->arena, words->pdata[1], FALSE) : NULL;
    const gboolean reads = g_strcmp0(name, "read") == 0;

    /* In sh, an assignment before `:` stays. */
    for (guint i = 0;
         (words->len == 0 || g_strcmp0(name, ":") == 0) && i < command->assignments->len; i++)
        note_assignment(parser, ((PbWord *)command->assignments->pdata[i])->assigns,
                        command->start);
    for (guint i = 0; reads && i < words->len; i++) {
        const char *variable =
            i ? pb_word_get_literal(parser->arena, words->pdata[i], FALSE) : "REPLY";

        note_assignment(parser, variable, command->start);
        parser->effects |= variable ? 0 : PB_EFFECT_CHANGES_SHELL;
    }
    parser->effects |= pb_shell_get_effects(name, option);
}

static void parse_function_body(PbShellParser *parser, PbCommand *command)
{
    if (pb_parser_take_operator(parser, "("))
        pb_parser_expect(parser, ")");
    pb_parser_skip_lines(parser);
    parse_command(parser);
    mark_unsupported(command, PB_REFUSAL_FUNCTION);
    parser->effects |= PB_EFFECT_CHANGES_SHELL;
}

static void parse_simple(PbShellParser *parser, PbCommand *command)
{
    for (;;) {
        PbWord *word;

        if (pb_parser_read_redirect(parser, command))
            continue;
        if (!pb_parser_at_word(parser))
            break;
        word = pb_parser_read_word(parser);
        check_word(parser, command, word);
        g_ptr_array_add(
            word->assigns && !command->words->len ? command->assignments : command->words, word);
    }
    if (command->words->len + command->assignments->len + command->redirects->len == 0)
        pb_parser_fail_expecting(parser, _("a command"));
    else if (command->words->len == 1 && pb_parser_at_operator(parser, "("))
        parse_function_body(parser, command);
    if (command->words->len > 0)
        g_ptr_array_add(parser->script->commands, command);
    note_effects(parser, command);
}

static PbCommand *parse_body(PbShellParser *parser, const char *closing)
{
    PbCommand *list = parse_list(parser);

    if (list->children->len == 0)
        pb_parser_fail_expecting(parser, _("a command"));
    if (closing)
        pb_parser_expect(parser, closing);
    return list;
}

static void parse_group(PbShellParser *parser, PbCommand *command)
{
    command->kind = PB_COMMAND_GROUP;
    g_ptr_array_add(command->children, parse_body(parser, "}"));
}

static void parse_if(PbShellParser *parser, PbCommand *command)
{
    do {
        parse_body(parser, "then");
        parse_body(parser, NULL);
    } while (pb_parser_take_keyword(parser, "elif"));
    if (pb_parser_take_keyword(parser, "else"))
        parse_body(parser, NULL);
    pb_parser_expect(parser, "fi");
}

static void parse_while(PbShellParser *parser, PbCommand *command)
{
    parse_body(parser, "do");
    parse_body(parser, "done");
}

static void parse_for(PbShellParser *parser, PbCommand *command)
{
    if (pb_parser_at_operator(parser, "((")) {
        pb_parser_skip_brackets(parser, '(', ')');
    } else {
        note_assignment(parser,
                        pb_word_get_literal(parser->arena, pb_parser_expect_word(parser), TRUE),
                        command->start);
        pb_parser_skip_lines(parser);
        if (pb_parser_take_keyword(parser, "in")) {
            for (pb_parser_skip_blanks(parser); pb_parser_at_word(parser);
                 pb_parser_skip_blanks(parser))
                pb_parser_read_word(parser);
        }
    }
    pb_parser_take_operator(parser, ";");
    pb_parser_skip_lines(parser);
    pb_parser_expect(parser, "do");
    parse_body(parser, "done");
}

static void parse_case(PbShellParser *parser, PbCommand *command)
{
    pb_parser_expect_word(parser);
    pb_parser_skip_lines(parser);
    pb_parser_expect(parser, "in");
    for (pb_parser_skip_lines(parser); *parser->at && !pb_parser_at_keyword(parser, "esac");
         pb_parser_skip_lines(parser)) {
        pb_parser_take_operator(parser, "(");
        do
            pb_parser_expect_word(parser);
        while (pb_parser_take_operator(parser, "|"));
        pb_parser_expect(parser, ")");
        parse_list(parser);
        if (!pb_parser_take_operator(parser, ";;&") && !pb_parser_take_operator(parser, ";;") &&
            !pb_parser_take_operator(parser, ";&"))
            break;
    }
    pb_parser_expect(parser, "esac");
}

static void parse_conditional(PbShellParser *parser, PbCommand *command)
{
    static const char *const arithmetic[] = {"-eq", "-ne", "-lt", "-le", "-gt", "-ge", NULL};

    note_assignment(parser, "BASH_REMATCH", command->start);
    for (pb_parser_skip_lines(parser); *parser->at && !pb_parser_at_keyword(parser, "]]");
         pb_parser_skip_lines(parser)) {
        const char *bare;

        if (!pb_parser_at_word(parser)) {
            parser->at++;
            continue;
        }
        bare = pb_word_get_literal(parser->arena, pb_parser_read_word(parser), TRUE);
        if (bare && g_strv_contains(arithmetic, bare))
            parser->effects |= PB_EFFECT_COMPUTES;
    }
    pb_parser_expect(parser, "]]");
}

static void parse_function(PbShellParser *parser, PbCommand *command)
{
    pb_parser_expect_word(parser);
    parse_function_body(parser, command);
}

static void parse_coprocess(PbShellParser *parser, PbCommand *command)
{
    parse_command(parser);
    parser->effects |= PB_EFFECT_CHANGES_SHELL;
}

static gboolean parse_compound(PbShellParser *parser, PbCommand *command)
{
    static const struct {
        const char *keyword;
        void (*parse)(PbShellParser *parser, PbCommand *command);
        PbRefusal refusal;
    } compounds[] = {
        {"{", parse_group},
        {"if", parse_if, PB_REFUSAL_IF},
        {"case", parse_case, PB_REFUSAL_CASE},
        {"[[", parse_conditional, PB_REFUSAL_DOUBLE_BRACKETS},
        {"for", parse_for, PB_REFUSAL_FOR},
        {"select", parse_for, PB_REFUSAL_SELECT},
        {"while", parse_while, PB_REFUSAL_WHILE},
        {"until", parse_while, PB_REFUSAL_UNTIL},
        {"function", parse_function, PB_REFUSAL_FUNCTION},
        {"coproc", parse_coprocess, PB_REFUSAL_COPROC},
    };

    if (pb_parser_at_operator(parser, "((")) {
        pb_parser_skip_brackets(parser, '(', ')');
        parser->token_end = pb_parser_offset(parser);
        mark_unsupported(command, PB_REFUSAL_ARITHMETIC_COMMAND);
        return TRUE;
    }
    if (pb_parser_take_operator(parser, "(")) {
        command->kind = PB_COMMAND_SUBSHELL;
        g_ptr_array_add(command->children, parse_body(parser, ")"));
        parser->effects &= ~(unsigned)PB_EFFECT_CHANGES_SHELL;
        return TRUE;
    }
    for (gsize i = 0; i < G_N_ELEMENTS(compounds); i++) {
        if (pb_parser_take_keyword(parser, compounds[i].keyword)) {
            mark_unsupported(command, compounds[i].refusal);
            compounds[i].parse(parser, command);
            return TRUE;
        }
    }
    return FALSE;
}

static gboolean at_list_end(PbShellParser *parser)
{
    static const char *const closers[] = {"}", "then", "elif", "else", "fi", "do", "done", "esac"};

    for (gsize i = 0; i < G_N_ELEMENTS(closers); i++) {
        if (pb_parser_at_keyword(parser, closers[i]))
            return TRUE;
    }
    return !*parser->at || pb_parser_at_operator(parser, ")") ||
           pb_parser_at_operator(parser, ";;") || pb_parser_at_operator(parser, ";&");
}

static PbCommand *parse_command(PbShellParser *parser)
{
    PbCommand *command = new_command(parser, PB_COMMAND_SIMPLE);

    pb_parser_descend(parser);
    if (++parser->commands > MAX_COMMANDS)
        pb_parser_fail(parser, command->start, _("the script has too many commands: split it"));
    if (at_list_end(parser) || pb_parser_at_keyword(parser, "!") ||
        pb_parser_at_keyword(parser, "in") || pb_parser_at_keyword(parser, "]]"))
        pb_parser_fail_expecting(parser, _("a command"));
    if (parse_compound(parser, command)) {
        while (pb_parser_read_redirect(parser, command))
            continue;
    } else {
        parse_simple(parser, command);
    }
    parser->depth--;
    return end_command(parser, command);
}

static PbCommand *unwrap(PbCommand *command)
{
    if (command->kind == PB_COMMAND_UNSUPPORTED || command->children->len != 1)
        return command;
    return command->children->pdata[0];
}

/* |& is short for 2>&1 after the command's own redirections. */
static void pipe_stderr(PbShellParser *parser, PbCommand *stage)
{
    const PbCommand *list = pb_script_parse(parser->arena, "2>&1")->body;

    g_assert(list);
    PbRedirect *redirect = ((PbCommand *)list->children->pdata[0])->redirects->pdata[0];

    redirect->offset = parser->token_end - 2;
    stage->pipes_stderr = TRUE;
    g_ptr_array_add(stage->redirects, redirect);
    pb_parser_note_bashism(parser, redirect->offset, "|&");
}

static PbCommand *parse_pipeline(PbShellParser *parser)
{
    PbCommand *pipeline = new_command(parser, PB_COMMAND_PIPELINE);

    while (pb_parser_at_keyword(parser, "!") || pb_parser_at_keyword(parser, "time")) {
        mark_unsupported(pipeline, *parser->at == '!' ? PB_REFUSAL_NEGATION : PB_REFUSAL_TIME);
        pb_parser_read_word(parser);
        if (pipeline->refusal == PB_REFUSAL_TIME)
            pb_parser_take_keyword(parser, "-p");
    }
    for (;;) {
        PbCommand *stage = parse_command(parser);

        g_ptr_array_add(pipeline->children, stage);
        if (pb_parser_take_operator(parser, "|&"))
            pipe_stderr(parser, stage);
        else if (pb_parser_at_operator(parser, "||") || !pb_parser_take_operator(parser, "|"))
            break;
        pb_parser_skip_lines(parser);
    }
    if (pipeline->children->len > 1)
        parser->effects &= ~(unsigned)PB_EFFECT_CHANGES_SHELL;
    return unwrap(end_command(parser, pipeline));
}

static PbCommand *parse_and_or(PbShellParser *parser)
{
    PbCommand *chain = new_command(parser, PB_COMMAND_AND_OR);
    gboolean after_or = FALSE;

    do {
        PbCommand *link;

        pb_parser_skip_lines(parser);
        link = parse_pipeline(parser);
        link->after_or = after_or;
        /* A later link reads the status of the one before it. */
        if (chain->children->len > 0 &&
            !(((PbCommand *)chain->children->pdata[0])->effects & PB_EFFECT_READS_STATUS))
            parser->effects &= ~(unsigned)PB_EFFECT_READS_STATUS;
        g_ptr_array_add(chain->children, link);
        after_or = pb_parser_take_operator(parser, "||");
    } while (after_or || pb_parser_take_operator(parser, "&&"));
    if (pb_parser_take_operator(parser, "&")) {
        mark_unsupported(chain, PB_REFUSAL_BACKGROUND);
        chain->refusal_offset = parser->token_end - 1;
        parser->effects |= PB_EFFECT_STARTS_JOB;
    }
    return unwrap(end_command(parser, chain));
}

static PbCommand *parse_list(PbShellParser *parser)
{
    PbCommand *list = new_command(parser, PB_COMMAND_LIST);

    for (pb_parser_skip_lines(parser); !at_list_end(parser); pb_parser_skip_lines(parser)) {
        PbCommand *item = parse_and_or(parser);

        item->stands_alone = TRUE;
        g_ptr_array_add(list->children, item);
        if (item->refusal != PB_REFUSAL_BACKGROUND && !at_list_end(parser) &&
            !pb_parser_take_operator(parser, ";") && *parser->at != '\n')
            pb_parser_fail_expecting(parser, _("; or a new line"));
        item->ends_line = pb_parser_at_operator(parser, "\n");
    }
    return end_command(parser, list);
}

static void skip_substitution(PbShellParser *parser)
{
    const unsigned outer = parser->effects;
    const guint waiting = parser->next_document;

    /* A line break in here does not start the bodies of the outer line's here-documents. */
    parser->next_document = parser->script->documents->len;
    parse_list(parser);
    pb_parser_expect(parser, ")");
    parser->next_document = waiting;
    parser->effects = outer | (parser->effects & ~(unsigned)PB_EFFECT_CHANGES_SHELL);
}

PbScript *pb_script_parse(PbArena *arena, const char *text)
{
    PbScript *script = pb_arena_alloc(arena, sizeof *script);
    PbShellParser parser = {.arena = arena,
                            .script = script,
                            .at = text,
                            .end = text + strlen(text),
                            .skip_substitution = skip_substitution};
    PbCommand *body;

    script->text = text;
    script->documents = pb_arena_array(arena);
    script->assignments = pb_arena_array(arena);
    script->commands = pb_arena_array(arena);
    body = parse_list(&parser);
    if (*parser.at)
        pb_parser_fail_expecting(&parser, _("a command"));
    pb_parser_read_documents(&parser);
    script->body = script->error ? NULL : body;
    return script;
}
