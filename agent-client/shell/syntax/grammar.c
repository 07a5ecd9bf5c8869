#include "agent-client/shell/syntax/grammar.h"

#include "agent-client/shell/syntax/build.h"
#include "agent-client/shell/syntax/compounds.h"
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

/* bash reads {fd}>file and 10>file as redirections. */
static void check_word(PbShellParser *parser, PbCommand *command, const PbWord *word)
{
    const char *bare = pb_word_get_literal(parser->arena, word, TRUE);

    if (bare && (*parser->at == '<' || *parser->at == '>') &&
        (*bare == '{' || bare[strspn(bare, G_CSET_DIGITS)] == '\0')) {
        pb_build_refuse(command, PB_REFUSAL_GLUED_REDIRECTION);
        parser->effects |= PB_EFFECT_CHANGES_SHELL;
    }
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
        pb_build_note_assignment(parser, ((PbWord *)command->assignments->pdata[i])->assigns,
                                 command->start);
    for (guint i = 0; reads && i < words->len; i++) {
        const char *variable =
            i ? pb_word_get_literal(parser->arena, words->pdata[i], FALSE) : "REPLY";

        pb_build_note_assignment(parser, variable, command->start);
        parser->effects |= variable ? 0 : PB_EFFECT_CHANGES_SHELL;
    }
    parser->effects |= pb_shell_get_effects(name, option);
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
        pb_parser_read_function(parser, command, g_ptr_array_steal_index(command->words, 0));
    if (command->words->len > 0)
        g_ptr_array_add(parser->script->commands, command);
    note_effects(parser, command);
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
    PbCommand *command = pb_build_begin(parser, PB_COMMAND_SIMPLE);

    pb_parser_descend(parser);
    if (++parser->commands > MAX_COMMANDS)
        pb_parser_fail(parser, command->start, _("the script has too many commands: split it"));
    if (at_list_end(parser) || pb_parser_at_keyword(parser, "!") ||
        pb_parser_at_keyword(parser, "in") || pb_parser_at_keyword(parser, "]]"))
        pb_parser_fail_expecting(parser, _("a command"));
    if (pb_parser_read_compound(parser, command)) {
        while (pb_parser_read_redirect(parser, command))
            continue;
    } else {
        parse_simple(parser, command);
    }
    parser->depth--;
    return pb_build_end(parser, command);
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

static PbCommand *parse_stages(PbShellParser *parser)
{
    PbCommand *pipeline = pb_build_begin(parser, PB_COMMAND_PIPELINE);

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
    return unwrap(pb_build_end(parser, pipeline));
}

/* Returns whether they ask for the portable format, which "--" does too. */
static gboolean take_time_options(PbShellParser *parser)
{
    const gboolean is_portable = pb_parser_take_keyword(parser, "-p");

    return pb_parser_take_keyword(parser, "--") || is_portable;
}

static PbCommand *wrap(PbShellParser *parser, PbCommandKind kind, gsize start, PbCommand *inner)
{
    PbCommand *command = pb_build_around(parser, kind, inner);

    command->start = command->refusal_offset = start;
    return command;
}

/* To bash, "!" and "time" are flags of the pipeline, in any order. So it is timed once, and after
 * two "!" the status stays as it is and set -e applies. */
static PbCommand *parse_pipeline(PbShellParser *parser)
{
    gboolean negated = FALSE;
    gboolean timed = FALSE;
    gboolean is_portable = FALSE;
    PbCommand *command;

    pb_parser_skip_blanks(parser);
    const gsize start = pb_parser_offset(parser);

    for (;;) {
        if (pb_parser_take_keyword(parser, "!")) {
            if (negated)
                pb_parser_note_bashism(parser, start, "! !");
            negated = !negated;
        } else if (pb_parser_take_keyword(parser, "time")) {
            pb_parser_note_bashism(parser, start, "time");
            timed = TRUE;
            is_portable |= take_time_options(parser);
        } else {
            break;
        }
    }
    command = parse_stages(parser);
    if (negated)
        command = wrap(parser, PB_COMMAND_NOT, start, command);
    if (timed) {
        command = wrap(parser, PB_COMMAND_TIME, start, command);
        command->name = is_portable ? "-p" : NULL;
    }
    return command;
}

static PbCommand *parse_and_or(PbShellParser *parser)
{
    PbCommand *chain = pb_build_begin(parser, PB_COMMAND_AND_OR);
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
        pb_build_refuse(chain, PB_REFUSAL_BACKGROUND);
        chain->refusal_offset = parser->token_end - 1;
        parser->effects |= PB_EFFECT_STARTS_JOB;
    }
    return unwrap(pb_build_end(parser, chain));
}

static PbCommand *parse_list(PbShellParser *parser)
{
    PbCommand *list = pb_build_begin(parser, PB_COMMAND_LIST);

    for (pb_parser_skip_lines(parser); !at_list_end(parser); pb_parser_skip_lines(parser)) {
        PbCommand *item = parse_and_or(parser);

        item->stands_alone = TRUE;
        g_ptr_array_add(list->children, item);
        if (item->refusal != PB_REFUSAL_BACKGROUND && !at_list_end(parser) &&
            !pb_parser_take_operator(parser, ";") && *parser->at != '\n')
            pb_parser_fail_expecting(parser, _("; or a new line"));
        item->ends_line = pb_parser_at_operator(parser, "\n");
    }
    return pb_build_end(parser, list);
}

PbScript *pb_script_parse(PbArena *arena, const char *text)
{
    PbScript *script = pb_arena_alloc(arena, sizeof *script);
    PbShellParser parser = {.arena = arena,
                            .script = script,
                            .at = text,
                            .end = text + strlen(text),
                            .read_piece = pb_parser_read_piece,
                            .read_quoted_piece = pb_parser_read_quoted_piece,
                            .read_command = parse_command,
                            .read_list = parse_list};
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
