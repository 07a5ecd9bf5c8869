/* Reads what lies between words: blanks, comments, operators, keywords and redirections. */
#include "agent-client/shell/syntax/parser.h"

#include "base/text.h"
#include "plan/language/bounds.h"

#include <glib/gi18n.h>
#include <string.h>

gsize pb_shell_name_length(const char *text)
{
    if (g_ascii_isdigit(*text))
        return 0;
    return strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
}

const char *pb_word_get_literal(PbArena *arena, const PbWord *word, gboolean bare)
{
    GString *text = pb_arena_string(arena);

    for (guint i = 0; i < word->parts->len; i++) {
        const PbWordPart *part = word->parts->pdata[i];

        if (part->kind != PB_WORD_TEXT || (bare && part->quoted))
            return NULL;
        g_string_append(text, part->text->str);
    }
    return text->str;
}

gsize pb_parser_offset(const PbShellParser *parser)
{
    return (gsize)(parser->at - parser->script->text);
}

void pb_parser_fail(PbShellParser *parser, gsize offset, const char *message)
{
    if (!parser->script->error) {
        parser->script->error = message;
        parser->script->error_offset = offset;
    }
    parser->at = parser->end;
}

void pb_parser_note_bashism(PbShellParser *parser, gsize offset, const char *name)
{
    if (!parser->script->bashism) {
        parser->script->bashism = name;
        parser->script->bashism_offset = offset;
    }
}

void pb_parser_descend(PbShellParser *parser)
{
    if (++parser->depth > PB_MAX_NODE_DEPTH)
        pb_parser_fail(parser, pb_parser_offset(parser),
                       _("this is nested too deeply: flatten it"));
}

void pb_parser_fail_expecting(PbShellParser *parser, const char *expected)
{
    g_autofree char *token = g_strndup(parser->at, strcspn(parser->at, " \t\n"));
    g_autofree char *found = *token ? pb_text_excerpt(token) : g_strdup(_("the end of the line"));

    pb_parser_fail(
        parser, pb_parser_offset(parser),
        pb_arena_printf(parser->arena, _("syntax error: expected %s, found %s"), expected, found));
}

void pb_parser_skip_blanks(PbShellParser *parser)
{
    while (*parser->at == ' ' || *parser->at == '\t' || g_str_has_prefix(parser->at, "\\\n"))
        parser->at += *parser->at == '\\' ? 2 : 1;
    if (*parser->at == '#')
        parser->at += strcspn(parser->at, "\n");
}

void pb_parser_skip_lines(PbShellParser *parser)
{
    for (pb_parser_skip_blanks(parser); *parser->at == '\n'; pb_parser_skip_blanks(parser)) {
        parser->at++;
        pb_parser_read_documents(parser);
    }
}

gboolean pb_parser_at_operator(PbShellParser *parser, const char *token)
{
    pb_parser_skip_blanks(parser);
    return strncmp(parser->at, token, strlen(token)) == 0;
}

gboolean pb_parser_take_operator(PbShellParser *parser, const char *token)
{
    if (!pb_parser_at_operator(parser, token))
        return FALSE;
    parser->at += strlen(token);
    parser->token_end = pb_parser_offset(parser);
    return TRUE;
}

gboolean pb_parser_at_keyword(PbShellParser *parser, const char *keyword)
{
    const char *after;

    if (!pb_parser_at_operator(parser, keyword))
        return FALSE;
    for (after = parser->at + strlen(keyword); after[0] == '\\' && after[1] == '\n';)
        after += 2;
    return strchr(" \t\n|&;()<>", *after) != NULL;
}

gboolean pb_parser_take_keyword(PbShellParser *parser, const char *keyword)
{
    return pb_parser_at_keyword(parser, keyword) && pb_parser_take_operator(parser, keyword);
}

void pb_parser_expect(PbShellParser *parser, const char *token)
{
    if (*token == ')' ? !pb_parser_take_operator(parser, token)
                      : !pb_parser_take_keyword(parser, token))
        pb_parser_fail_expecting(parser, token);
}

PbWord *pb_parser_expect_word(PbShellParser *parser)
{
    pb_parser_skip_blanks(parser);
    if (!pb_parser_at_word(parser))
        pb_parser_fail_expecting(parser, _("a word"));
    return pb_parser_read_word(parser);
}

gboolean pb_parser_read_redirect(PbShellParser *parser, PbCommand *command)
{
    static const struct {
        const char *token;
        PbRedirectKind kind;
        int fd;
    } operators[] = {
        {"<<<", PB_REDIRECT_STRING, 0},
        {"<<-", PB_REDIRECT_DOCUMENT, 0},
        {"<<", PB_REDIRECT_DOCUMENT, 0},
        {"<&", PB_REDIRECT_UNSUPPORTED, 0},
        {"<>", PB_REDIRECT_UNSUPPORTED, 0},
        {"<", PB_REDIRECT_READ, 0},
        {">>", PB_REDIRECT_APPEND, 1},
        {">&", PB_REDIRECT_DUPLICATE, 1},
        {">|", PB_REDIRECT_WRITE, 1},
        {">", PB_REDIRECT_WRITE, 1},
        {"&>>", PB_REDIRECT_APPEND, PB_BOTH_STREAMS},
        {"&>", PB_REDIRECT_WRITE, PB_BOTH_STREAMS},
    };
    const char *token;
    gsize digits;

    pb_parser_skip_blanks(parser);
    digits = strspn(parser->at, G_CSET_DIGITS);
    token = parser->at + digits;
    for (gsize i = 0; i < G_N_ELEMENTS(operators); i++) {
        const gsize length = strlen(operators[i].token);
        PbRedirect *redirect;

        if (strncmp(token, operators[i].token, length) != 0)
            continue;
        if ((length == 1 && token[1] == '(') || (digits > 0 && *token == '&'))
            return FALSE;
        redirect = pb_arena_alloc(parser->arena, sizeof *redirect);
        redirect->kind = digits > 1 ? PB_REDIRECT_UNSUPPORTED : operators[i].kind;
        redirect->offset = pb_parser_offset(parser);
        redirect->fd = digits > 0 ? *parser->at - '0' : operators[i].fd;
        redirect->strips_tabs = token[length - 1] == '-';
        if (*token == '&' || redirect->kind == PB_REDIRECT_STRING)
            pb_parser_note_bashism(parser, redirect->offset, operators[i].token);
        parser->at = token + length;
        redirect->word = pb_parser_expect_word(parser);
        g_ptr_array_add(command->redirects, redirect);
        if (operators[i].kind == PB_REDIRECT_DOCUMENT)
            g_ptr_array_add(parser->script->documents, redirect);
        return TRUE;
    }
    return FALSE;
}
