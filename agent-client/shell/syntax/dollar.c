#include "agent-client/shell/syntax/dollar.h"

#include "agent-client/shell/syntax/build.h"

#include <glib/gi18n.h>
#include <string.h>

#define SPECIAL_PARAMETERS "?!$@*#-"

void pb_parser_close_bracket(PbShellParser *parser, const char *token, gsize opening)
{
    if (!pb_parser_starts(parser->at, token))
        pb_parser_fail(parser, opening, _("this bracket is never closed"));
    pb_parser_advance(parser, strlen(token));
    parser->token_end = pb_parser_offset(parser);
}

PbWord *pb_parser_read_arithmetic(PbShellParser *parser, const char *ends)
{
    const char *start = parser->at;
    PbWord *word = pb_build_word(parser);
    int depth = 0;

    pb_parser_descend(parser);
    while (*parser->at && (depth > 0 || !strchr(ends, *parser->at))) {
        depth += (strchr("([", *parser->at) != NULL) - (strchr(")]", *parser->at) != NULL);
        if (*parser->at == '"')
            parser->read_piece(parser, word);
        else
            parser->read_quoted_piece(parser, word, "$`\\\"");
    }
    word->end = pb_parser_offset(parser);
    pb_build_guess_effects(parser, start, TRUE);
    parser->effects |= PB_EFFECT_COMPUTES;
    parser->depth--;
    return word;
}

PbCommand *pb_parser_read_substitution(PbShellParser *parser)
{
    const unsigned outer = parser->effects;
    const guint waiting = parser->next_document;
    PbCommand *list;

    /* A line break in here does not start the bodies of the outer line's here-documents. */
    parser->next_document = parser->script->documents->len;
    list = parser->read_list(parser);
    pb_parser_expect(parser, ")");
    parser->next_document = waiting;
    parser->effects = outer | (parser->effects & ~(unsigned)PB_EFFECT_CHANGES_SHELL);
    return list;
}

void pb_parser_read_backquoted(PbShellParser *parser, PbWord *word, gboolean quoted,
                               gboolean in_double_quotes)
{
    const char *start = parser->at;
    const PbWordPart *part = pb_build_part(parser, word, PB_WORD_COMMAND, quoted);

    pb_parser_advance(parser, 1);
    while (*parser->at && *parser->at != '`') {
        if (*parser->at == '\\' && parser->at[1] &&
            strchr(in_double_quotes ? "$`\\\"" : "$`\\", parser->at[1]))
            parser->at++;
        g_string_append_c(part->text, *parser->at++);
    }
    pb_build_guess_effects(parser, start, FALSE);
    if (!*parser->at)
        pb_parser_fail(parser, part->offset, _("this quote is never closed"));
    pb_parser_advance(parser, 1);
}

/* Within double quotes, the word of ${NAME:-word} is quoted too. A pattern has its own quotes. */
static PbWord *read_operand(PbShellParser *parser, const char *ends, gboolean quoted)
{
    PbWord *word = pb_build_word(parser);

    if (*parser->at == '~' && !quoted)
        pb_build_home(parser, word, "/}");
    while (*parser->at && !strchr(ends, *parser->at)) {
        if (quoted && *parser->at != '"')
            parser->read_quoted_piece(parser, word, "$`\\\"}");
        else
            parser->read_piece(parser, word);
    }
    word->end = pb_parser_offset(parser);
    return word;
}

static void read_action(PbShellParser *parser, PbWordPart *part)
{
    static const char *const actions[] = {":-", ":=", ":+", ":?", "-",  "=",  "+",
                                          "?",  "##", "#",  "%%", "%",  "//", "/#",
                                          "/%", "/",  "^^", "^",  ",,", ",",  ":"};

    for (gsize i = 0; i < G_N_ELEMENTS(actions) && !part->action; i++) {
        if (pb_parser_starts(parser->at, actions[i]))
            part->action = actions[i];
    }
    if (!part->action)
        return;
    pb_parser_advance(parser, strlen(part->action));
    if (g_str_equal(part->action, ":")) {
        part->operand = pb_parser_read_arithmetic(parser, ":}");
        if (*parser->at == ':' && parser->at++)
            part->second = pb_parser_read_arithmetic(parser, "}");
    } else if (*part->action == '/') {
        if (*parser->at == '/' && part->action[1] == '/')
            part->refusal = PB_REFUSAL_PARAMETER_OPERATOR;
        part->operand = read_operand(parser, "/}", FALSE);
        if (*parser->at == '/' && parser->at++)
            part->second = read_operand(parser, "}", FALSE);
    } else {
        part->operand = read_operand(parser, "}", part->quoted && !strchr("#%^,", *part->action));
    }
    if (strchr("/^,", *part->action) || g_str_equal(part->action, ":"))
        pb_parser_note_bashism(parser, part->offset, _("this form of ${…}"));
}

static gsize measure_parameter(const char *text, gboolean braced)
{
    if (g_ascii_isdigit(*text))
        return braced ? strspn(text, G_CSET_DIGITS) : 1;
    return *text && strchr(SPECIAL_PARAMETERS, *text) ? 1 : pb_shell_name_length(text);
}

static void read_name(PbShellParser *parser, PbWordPart *part)
{
    const gsize length = measure_parameter(parser->at, part->braced);
    const char *name = g_string_append_len(part->text, parser->at, (gssize)length)->str;

    pb_parser_advance(parser, length);
    if (*name == '@' || *name == '*')
        part->all = *name;
    parser->script->reads_last_word |= g_str_equal(name, "_");
    if (*name == '?' || g_str_equal(name, "PIPESTATUS") || g_str_equal(name, "_"))
        parser->effects |= PB_EFFECT_READS_STATUS;
    parser->effects |= *name == '!' ? PB_EFFECT_READS_JOBS : *name == '$' ? PB_EFFECT_READS_PID : 0;
}

static void read_subscript(PbShellParser *parser, PbWordPart *part)
{
    pb_parser_note_bashism(parser, part->offset, _("an array"));
    pb_parser_advance(parser, 1);
    if (pb_parser_starts(parser->at, "@]") || pb_parser_starts(parser->at, "*]"))
        part->all = *parser->at++;
    else
        part->subscript = pb_parser_read_arithmetic(parser, "]");
    pb_parser_close_bracket(parser, "]", part->offset);
}

/* Whether the ${…} only cuts, replaces or counts text, which cannot fail. */
static gboolean is_text_operation(const PbWordPart *part)
{
    return !part->refusal && part->prefix != '!' &&
           (!part->action || strpbrk(part->action, "#%/^,-+"));
}

static void read_braced(PbShellParser *parser, PbWord *word, gboolean quoted)
{
    const char *start = parser->at;
    PbWordPart *part = pb_build_part(parser, word, PB_WORD_VARIABLE, quoted);

    part->braced = TRUE;
    pb_parser_descend(parser);
    pb_parser_advance(parser, 2);
    if ((*parser->at == '#' || *parser->at == '!') && parser->at[1] != '}')
        part->prefix = *parser->at++;
    read_name(parser, part);
    if (*parser->at == '[' && pb_shell_is_name(part->text->str))
        read_subscript(parser, part);
    if (part->prefix != '#')
        read_action(parser, part);
    if (*parser->at != '}' || part->text->len == 0) {
        part->refusal = *parser->at == '{' && part->text->len == 0 ? PB_REFUSAL_PLACEHOLDER
                                                                   : PB_REFUSAL_PARAMETER_OPERATOR;
        read_operand(parser, "}", FALSE);
    }
    if (part->prefix == '!')
        pb_parser_note_bashism(parser, part->offset, "${!…}");
    pb_parser_close_bracket(parser, "}", part->offset);
    if (part->action || part->prefix || part->refusal)
        pb_build_guess_effects(parser, start, !is_text_operation(part));
    parser->effects |= is_text_operation(part) ? 0 : PB_EFFECT_COMPUTES;
    part->kind = part->refusal ? PB_WORD_UNSUPPORTED : PB_WORD_VARIABLE;
    parser->depth--;
}

/* bash joins continued lines before it looks for the end of a name. */
static gboolean continues_name(const char *text)
{
    const char *next = text;

    while (next[0] == '\\' && next[1] == '\n')
        next += 2;
    return next != text && (g_ascii_isalnum(*next) || *next == '_');
}

static void read_computation(PbShellParser *parser, PbWord *word, gboolean quoted)
{
    const gboolean old = parser->at[1] == '[';
    PbWordPart *part = pb_build_part(parser, word, PB_WORD_ARITHMETIC, quoted);

    if (old)
        pb_parser_note_bashism(parser, part->offset, "$[…]");
    pb_parser_advance(parser, strlen(old ? "$[" : "$(("));
    part->operand = pb_parser_read_arithmetic(parser, old ? "]" : ")");
    if (*parser->at == ')' && parser->at[1] != ')')
        pb_parser_fail(parser, part->offset,
                       _("this reads as arithmetic: write $( ( for a subshell"));
    pb_parser_close_bracket(parser, old ? "]" : "))", part->offset);
}

void pb_parser_read_dollar(PbShellParser *parser, PbWord *word, gboolean quoted)
{
    const char *next = parser->at + 1;
    const gsize length = measure_parameter(next, FALSE);
    PbWordPart *part;

    if (pb_parser_starts(next, "((") || *next == '[') {
        read_computation(parser, word, quoted);
    } else if (*next == '(') {
        part = pb_build_part(parser, word, PB_WORD_COMMAND, quoted);
        pb_parser_advance(parser, 2);
        part->command = pb_parser_read_substitution(parser);
    } else if (*next == '{') {
        read_braced(parser, word, quoted);
    } else if (length > 0 && !continues_name(next + length)) {
        part = pb_build_part(parser, word, PB_WORD_VARIABLE, quoted);
        pb_parser_advance(parser, 1);
        read_name(parser, part);
    } else if (length > 0 || pb_parser_starts(next, "\\\n") || (*next == '"' && !quoted)) {
        pb_build_unsupported(parser, word, PB_REFUSAL_ODD_DOLLAR);
        pb_parser_advance(parser, 1);
    } else {
        pb_build_character(parser, word, quoted);
    }
}
