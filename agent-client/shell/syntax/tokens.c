#include "agent-client/shell/syntax/tokens.h"

#include "agent-client/shell/syntax/words.h"

#include <glib/gi18n.h>
#include <string.h>

void pb_parser_skip_lines(PbShellParser *parser)
{
    for (pb_parser_skip_blanks(parser); *parser->at == '\n'; pb_parser_skip_blanks(parser)) {
        parser->at++;
        pb_parser_read_documents(parser);
    }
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
