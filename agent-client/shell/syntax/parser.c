#include "agent-client/shell/syntax/parser.h"

#include "base/text.h"
#include "plan/language/bounds.h"

#include <glib/gi18n.h>
#include <string.h>

gboolean pb_parser_starts(const char *at, const char *text)
{
    return strncmp(at, text, strlen(text)) == 0;
}

gsize pb_parser_offset(const PbShellParser *parser)
{
    return (gsize)(parser->at - parser->script->text);
}

void pb_parser_advance(PbShellParser *parser, gsize count)
{
    parser->at += MIN(count, (gsize)(parser->end - parser->at));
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

void pb_parser_note_carriage_return(PbShellParser *parser, const char *at)
{
    if (*at == '\r' && !parser->script->has_carriage_return) {
        parser->script->has_carriage_return = TRUE;
        parser->script->carriage_return_offset = (gsize)(at - parser->script->text);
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
    while (*parser->at == ' ' || *parser->at == '\t' || pb_parser_starts(parser->at, "\\\n"))
        parser->at += *parser->at == '\\' ? 2 : 1;
    if (*parser->at == '#') {
        const char *end = parser->at + strcspn(parser->at, "\r\n");

        /* One before LF does no harm here. */
        if (!pb_parser_starts(end, "\r\n"))
            pb_parser_note_carriage_return(parser, end);
        parser->at += strcspn(parser->at, "\n");
    }
    pb_parser_note_carriage_return(parser, parser->at);
}

gboolean pb_parser_at_operator(PbShellParser *parser, const char *token)
{
    pb_parser_skip_blanks(parser);
    return pb_parser_starts(parser->at, token);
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
    pb_parser_note_carriage_return(parser, after);
    return strchr(PB_WORD_ENDS, *after) != NULL;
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
