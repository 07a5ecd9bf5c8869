#include "agent-client/shell/syntax/words.h"

#include "agent-client/shell/syntax/build.h"
#include "agent-client/shell/syntax/dollar.h"

#include <glib/gi18n.h>
#include <string.h>

/* Where the pieces of NAME[subscript]+= are in the script. */
typedef struct {
    const char *subscript, *subscript_end, *value;
} Target;

static void close_quote(PbShellParser *parser, gsize opening)
{
    if (!*parser->at)
        pb_parser_fail(parser, opening, _("this quote is never closed"));
    pb_parser_advance(parser, 1);
}

static void read_single_quoted(PbShellParser *parser, PbWord *word)
{
    const gsize opening = pb_parser_offset(parser);

    pb_build_text(parser, word, TRUE);
    pb_parser_advance(parser, 1);
    while (*parser->at && *parser->at != '\'')
        pb_build_character(parser, word, TRUE);
    close_quote(parser, opening);
}

static int read_digits(PbShellParser *parser, int base, int most)
{
    int value = 0;

    for (; most > 0; most--, parser->at++) {
        const int digit = g_ascii_xdigit_value(*parser->at);

        if (digit < 0 || digit >= base)
            break;
        value = value * base + digit;
    }
    return value;
}

static void read_c_escape(PbShellParser *parser, PbWord *word)
{
    static const char letters[] = "abeEfnrtv\\'\"?";
    static const char meanings[] = "\a\b\033\033\f\n\r\t\v\\'\"?";
    const char *letter = *parser->at ? strchr(letters, *parser->at) : NULL;
    int value;

    if (letter) {
        pb_parser_advance(parser, 1);
        value = (unsigned char)meanings[letter - letters];
    } else if (*parser->at == 'x') {
        pb_parser_advance(parser, 1);
        value = read_digits(parser, 16, 2);
    } else {
        value = read_digits(parser, 8, 3);
    }
    if (value == 0 || value > G_MAXUINT8)
        pb_build_unsupported(parser, word, PB_REFUSAL_ODD_ESCAPE);
    else
        g_string_append_c(pb_build_text(parser, word, TRUE), (char)value);
}

static void read_c_quoted(PbShellParser *parser, PbWord *word)
{
    const gsize opening = pb_parser_offset(parser);

    pb_parser_note_bashism(parser, opening, "$'…'");
    pb_build_text(parser, word, TRUE);
    pb_parser_advance(parser, 2);
    while (*parser->at && *parser->at != '\'') {
        if (*parser->at == '\\') {
            pb_parser_advance(parser, 1);
            read_c_escape(parser, word);
        } else {
            pb_build_character(parser, word, TRUE);
        }
    }
    close_quote(parser, opening);
}

void pb_parser_read_quoted_piece(PbShellParser *parser, PbWord *word, const char *escapable)
{
    if (pb_parser_starts(parser->at, "\\\n")) {
        pb_parser_advance(parser, 2);
    } else if (*parser->at == '$') {
        pb_parser_read_dollar(parser, word, TRUE);
    } else if (*parser->at == '`') {
        pb_parser_read_backquoted(parser, word, TRUE, strchr(escapable, '"') != NULL);
    } else {
        if (*parser->at == '\\' && parser->at[1] && strchr(escapable, parser->at[1]))
            pb_parser_advance(parser, 1);
        pb_build_character(parser, word, TRUE);
    }
}

static void read_double_quoted(PbShellParser *parser, PbWord *word)
{
    const gsize opening = pb_parser_offset(parser);

    pb_parser_advance(parser, 1);
    if (*parser->at == '"' || pb_parser_starts(parser->at, "\\\n"))
        pb_build_text(parser, word, TRUE);
    while (*parser->at && *parser->at != '"')
        pb_parser_read_quoted_piece(parser, word, "$`\\\"");
    close_quote(parser, opening);
}

void pb_parser_read_piece(PbShellParser *parser, PbWord *word)
{
    pb_parser_note_carriage_return(parser, parser->at + pb_parser_starts(parser->at, "\\\r\n"));
    if (pb_parser_starts(parser->at, "\\\n")) {
        pb_parser_advance(parser, 2);
    } else if (*parser->at == '\\') {
        if (!parser->at[1])
            pb_parser_fail(parser, pb_parser_offset(parser), _("nothing follows this backslash"));
        pb_parser_advance(parser, 1);
        pb_build_character(parser, word, TRUE);
    } else if (*parser->at == '\'') {
        read_single_quoted(parser, word);
    } else if (*parser->at == '"') {
        read_double_quoted(parser, word);
    } else if (*parser->at == '`') {
        pb_parser_read_backquoted(parser, word, FALSE, FALSE);
    } else if (pb_parser_starts(parser->at, "$'")) {
        read_c_quoted(parser, word);
    } else if (*parser->at == '$') {
        pb_parser_read_dollar(parser, word, FALSE);
    } else {
        pb_build_character(parser, word, FALSE);
    }
}

static gboolean at_process_substitution(const PbShellParser *parser)
{
    return pb_parser_starts(parser->at, "<(") || pb_parser_starts(parser->at, ">(");
}

static void read_process_substitution(PbShellParser *parser, PbWord *word)
{
    PbWordPart *part = pb_build_part(parser, word, PB_WORD_UNSUPPORTED, FALSE);

    pb_parser_note_bashism(parser, part->offset, "<(…)");
    part->refusal = PB_REFUSAL_PROCESS_SUBSTITUTION;
    part->prefix = *parser->at;
    pb_parser_advance(parser, 2);
    part->command = pb_parser_read_substitution(parser);
}

gboolean pb_parser_at_word(const PbShellParser *parser)
{
    return *parser->at && (!strchr(PB_WORD_ENDS, *parser->at) || at_process_substitution(parser));
}

/* Fills in what the word that starts here assigns to, if anything. */
static Target find_target(PbShellParser *parser, PbWord *word)
{
    g_autoptr(GString) name = g_string_new(NULL);
    const char *at = parser->at;
    Target target = {0};

    for (; g_ascii_isalnum(*at) || *at == '_' || pb_parser_starts(at, "\\\n"); at++) {
        if (*at == '\\')
            at++;
        else
            g_string_append_c(name, *at);
    }
    if (*at == '[') {
        int depth = 1;

        target.subscript = ++at;
        for (; !strchr(" \t\n|&;<>", *at) && depth > 0; at++)
            depth += (*at == '[') - (*at == ']');
        target.subscript_end = at - 1;
    }
    if (!pb_shell_is_name(name->str) || at[*at == '+'] != '=')
        return (Target){0};
    word->assigns = pb_arena_take(parser->arena, g_strdup(name->str));
    word->appends = *at == '+';
    target.value = at + word->appends + 1;
    if (word->appends || target.subscript)
        pb_parser_note_bashism(parser, word->offset, _("this form of assignment"));
    return target;
}

/* The parts since the word was last sealed. */
static PbWord *seal(PbShellParser *parser, PbWord *word, const char *start)
{
    PbWord *tail = pb_build_word(parser);

    tail->offset = (gsize)(start - parser->script->text);
    for (; word->sealed < word->parts->len; word->sealed++)
        g_ptr_array_add(tail->parts, word->parts->pdata[word->sealed]);
    return tail;
}

static void read_array(PbShellParser *parser, PbWord *word)
{
    PbWordPart *part = pb_build_part(parser, word, PB_WORD_ARRAY, FALSE);

    pb_parser_note_bashism(parser, part->offset, _("an array"));
    pb_parser_descend(parser);
    part->items = pb_arena_array(parser->arena);
    pb_parser_advance(parser, 1);
    for (pb_parser_skip_blanks(parser); pb_parser_at_word(parser) || *parser->at == '\n';
         pb_parser_skip_blanks(parser)) {
        if (*parser->at == '[')
            part->refusal = PB_REFUSAL_ARRAY;
        if (*parser->at == '\n')
            pb_parser_advance(parser, 1);
        else
            g_ptr_array_add(part->items, pb_parser_read_word(parser));
    }
    pb_parser_close_bracket(parser, ")", part->offset);
    part->kind = part->refusal ? PB_WORD_UNSUPPORTED : PB_WORD_ARRAY;
    parser->depth--;
}

PbWord *pb_parser_read_word(PbShellParser *parser)
{
    PbWord *word = pb_build_word(parser);
    const Target target = find_target(parser, word);
    gboolean tilde_expands = TRUE;

    while (pb_parser_at_word(parser) || (target.subscript && parser->at < target.value)) {
        const char first = *parser->at;

        if (pb_parser_starts(parser->at, "\\\n")) {
            pb_parser_advance(parser, 2);
            continue;
        }
        if (at_process_substitution(parser)) {
            read_process_substitution(parser, word);
        } else if (first == '~' && tilde_expands) {
            pb_build_home(parser, word, word->assigns ? PB_WORD_ENDS "/:" : PB_WORD_ENDS "/");
        } else {
            pb_parser_read_piece(parser, word);
        }
        if (parser->at == target.subscript_end && parser->at != target.subscript)
            word->subscript = seal(parser, word, target.subscript);
        if (parser->at == target.subscript || parser->at == target.value)
            seal(parser, word, parser->at);
        if (parser->at == target.value && *parser->at == '(')
            read_array(parser, word);
        tilde_expands = parser->at == target.value || (first == ':' && word->assigns);
    }
    if (target.subscript && !word->subscript)
        pb_build_unsupported(parser, word, PB_REFUSAL_ARRAY);
    if (word->assigns)
        word->value = seal(parser, word, target.value);
    word->end = parser->token_end = pb_parser_offset(parser);
    return word;
}

/* Copies one line of a here-document into `line`, and returns the start of the next. */
static const char *read_line(const char *at, gboolean joins, GString *line)
{
    g_string_truncate(line, 0);
    while (*at && *at != '\n') {
        const gssize length = joins && *at == '\\' && at[1] ? 2 : 1;

        if (length == 1 || at[1] != '\n')
            g_string_append_len(line, at, length);
        at += length;
    }
    return *at ? at + 1 : at;
}

static void read_document(PbShellParser *parser, PbRedirect *document)
{
    const char *delimiter = pb_word_get_literal(parser->arena, document->word, FALSE);
    const gboolean expands = pb_word_get_literal(parser->arena, document->word, TRUE) != NULL;
    const char *indent = document->strips_tabs ? "\t" : "";
    GString *line = pb_arena_string(parser->arena);

    document->body_start = pb_parser_offset(parser);
    document->word = pb_build_word(parser);
    while (delimiter && *parser->at) {
        const char *next = read_line(parser->at, expands, line);

        if (g_str_equal(line->str + strspn(line->str, indent), delimiter)) {
            parser->at = next;
            document->body_end = pb_parser_offset(parser);
            return;
        }
        pb_parser_advance(parser, strspn(parser->at, indent));
        if (*indent && pb_parser_starts(parser->at, "\\\n"))
            pb_build_unsupported(parser, document->word, PB_REFUSAL_ODD_ESCAPE);
        while (*parser->at && parser->at < next) {
            if (expands)
                pb_parser_read_quoted_piece(parser, document->word, "$`\\");
            else
                pb_build_character(parser, document->word, TRUE);
        }
    }
    pb_parser_fail(parser, document->offset,
                   _("this here-document never ends: put its delimiter, a plain word, alone on a "
                     "line"));
}

void pb_parser_read_documents(PbShellParser *parser)
{
    const GPtrArray *documents = parser->script->documents;
    const guint first = parser->next_document;
    const guint end = documents->len;
    const gsize token_end = parser->token_end;
    const unsigned effects = parser->effects;

    parser->next_document = end;
    for (guint i = first; i < end; i++) {
        PbRedirect *document = documents->pdata[i];

        /* One inside a substitution has been read there. */
        if (document->body_end > 0)
            continue;
        parser->effects = 0;
        read_document(parser, document);
        document->effects = parser->effects;
    }
    parser->effects = effects;
    parser->token_end = token_end;
}
