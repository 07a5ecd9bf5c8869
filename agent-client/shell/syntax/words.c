#include "agent-client/shell/syntax/words.h"

#include <glib/gi18n.h>
#include <string.h>

#define WORD_ENDS " \t\n|&;()<>"
#define PLAIN_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._-"

enum {
    MAX_PARTS = 65536,
};

static PbWord *new_word(PbShellParser *parser)
{
    PbWord *word = pb_arena_alloc(parser->arena, sizeof *word);

    word->offset = pb_parser_offset(parser);
    word->parts = pb_arena_array(parser->arena);
    return word;
}

static PbWordPart *add_part(PbShellParser *parser, PbWord *word, PbWordPartKind kind,
                            gboolean quoted)
{
    PbWordPart *part = pb_arena_alloc(parser->arena, sizeof *part);

    *part = (PbWordPart){kind, pb_parser_offset(parser), pb_arena_string(parser->arena), quoted};
    g_ptr_array_add(word->parts, part);
    if (++parser->parts > MAX_PARTS)
        pb_parser_fail(parser, part->offset, _("the script has too many words: split it"));
    return part;
}

static GString *open_text(PbShellParser *parser, PbWord *word, gboolean quoted)
{
    const PbWordPart *last = word->parts->len ? word->parts->pdata[word->parts->len - 1] : NULL;

    if (last && last->kind == PB_WORD_TEXT && last->quoted == quoted)
        return last->text;
    return add_part(parser, word, PB_WORD_TEXT, quoted)->text;
}

static void advance(PbShellParser *parser, gsize count)
{
    parser->at += MIN(count, (gsize)(parser->end - parser->at));
}

static void take_character(PbShellParser *parser, PbWord *word, gboolean quoted)
{
    GString *text = open_text(parser, word, quoted);

    if (*parser->at)
        g_string_append_c(text, *parser->at++);
}

static void add_unsupported(PbShellParser *parser, PbWord *word, PbRefusal refusal)
{
    add_part(parser, word, PB_WORD_UNSUPPORTED, FALSE)->refusal = refusal;
}

static void close_quote(PbShellParser *parser, gsize opening)
{
    if (!*parser->at)
        pb_parser_fail(parser, opening, _("this quote is never closed"));
    advance(parser, 1);
}

static void read_single_quoted(PbShellParser *parser, PbWord *word)
{
    const gsize opening = pb_parser_offset(parser);

    open_text(parser, word, TRUE);
    advance(parser, 1);
    while (*parser->at && *parser->at != '\'')
        take_character(parser, word, TRUE);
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
        advance(parser, 1);
        value = (unsigned char)meanings[letter - letters];
    } else if (*parser->at == 'x') {
        advance(parser, 1);
        value = read_digits(parser, 16, 2);
    } else {
        value = read_digits(parser, 8, 3);
    }
    if (value == 0 || value > G_MAXUINT8)
        add_unsupported(parser, word, PB_REFUSAL_ODD_ESCAPE);
    else
        g_string_append_c(open_text(parser, word, TRUE), (char)value);
}

static void read_c_quoted(PbShellParser *parser, PbWord *word)
{
    const gsize opening = pb_parser_offset(parser);

    pb_parser_note_bashism(parser, opening, "$'…'");
    open_text(parser, word, TRUE);
    advance(parser, 2);
    while (*parser->at && *parser->at != '\'') {
        if (*parser->at == '\\') {
            advance(parser, 1);
            read_c_escape(parser, word);
        } else {
            take_character(parser, word, TRUE);
        }
    }
    close_quote(parser, opening);
}

/* Where the text is not parsed, its effects are guessed, on the safe side. */
static void guess_effects(PbShellParser *parser, const char *start, gboolean may_assign)
{
    const gssize length = parser->at - start;

    if (g_strstr_len(start, length, "$?") || g_strstr_len(start, length, "{?") ||
        g_strstr_len(start, length, "PIPESTATUS"))
        parser->effects |= PB_EFFECT_READS_STATUS;
    if (g_strstr_len(start, length, "$!") || g_strstr_len(start, length, "{!"))
        parser->effects |= PB_EFFECT_READS_JOBS;
    if (g_strstr_len(start, length, "{!") || g_strstr_len(start, length, "eval ") ||
        g_strstr_len(start, length, "@P"))
        parser->effects |= PB_EFFECT_READS_ANY_VARIABLE;
    if (g_strstr_len(start, length, "$$") || g_strstr_len(start, length, "{$}"))
        parser->effects |= PB_EFFECT_READS_PID;
    if (g_strstr_len(start, length, "sudo "))
        parser->effects |= PB_EFFECT_CALLS_SUDO;
    if (may_assign && (g_strstr_len(start, length, "=") || g_strstr_len(start, length, "++") ||
                       g_strstr_len(start, length, "--") || g_strstr_len(start, length, "?")))
        parser->effects |= PB_EFFECT_CHANGES_SHELL;
}

static void read_backquoted(PbShellParser *parser, PbWord *word)
{
    const gsize opening = pb_parser_offset(parser);

    add_unsupported(parser, word, PB_REFUSAL_BACKQUOTES);
    advance(parser, 1);
    while (*parser->at && *parser->at != '`')
        advance(parser, *parser->at == '\\' ? 2 : 1);
    guess_effects(parser, parser->script->text + opening, FALSE);
    close_quote(parser, opening);
}

static void read_piece(PbShellParser *parser, PbWord *word);

/* Whether the inside of ${…} only cuts, replaces or counts text, which cannot fail. */
static gboolean is_text_operation(const char *inside)
{
    const char *name = inside + (*inside == '#');
    const char *after = name + pb_shell_name_length(name);

    if (after == name || !*after)
        return FALSE;
    if (name != inside)
        return *after == '}';
    return strchr("#%/^,-+", *after) || pb_parser_starts(after, ":-") ||
           pb_parser_starts(after, ":+");
}

void pb_parser_skip_brackets(PbShellParser *parser, char open, char close)
{
    const gsize opening = pb_parser_offset(parser);
    PbWord *ignored = new_word(parser);
    guint depth = 1;

    pb_parser_descend(parser);
    advance(parser, 1);
    while (*parser->at && depth > 0) {
        depth += *parser->at == open && open != '{';
        depth -= *parser->at == close;
        read_piece(parser, ignored);
    }
    if (depth > 0)
        pb_parser_fail(parser, opening, _("this bracket is never closed"));
    guess_effects(parser, parser->script->text + opening, TRUE);
    if (open != '{' || !is_text_operation(parser->script->text + opening + 1))
        parser->effects |= PB_EFFECT_COMPUTES;
    parser->depth--;
}

static PbWordPart *add_variable(PbShellParser *parser, PbWord *word, gboolean quoted,
                                const char *name, gsize length)
{
    PbWordPart *part = add_part(parser, word, PB_WORD_VARIABLE, quoted);

    g_string_append_len(part->text, name, (gssize)length);
    if (g_str_equal(part->text->str, "PIPESTATUS") || g_str_equal(part->text->str, "_"))
        parser->effects |= PB_EFFECT_READS_STATUS;
    return part;
}

static gsize parameter_length(const char *text)
{
    return g_ascii_isdigit(*text) ? 1 : pb_shell_name_length(text);
}

static void read_braced(PbShellParser *parser, PbWord *word, gboolean quoted)
{
    const char *name = parser->at + 2;
    const gsize length = parameter_length(name);
    const char *after = name + length;
    const char *fallback = pb_parser_starts(after, ":-") ? after + 2
                           : *after == '-'               ? after + 1
                                                         : NULL;
    const char *close = fallback ? fallback + strspn(fallback, PLAIN_CHARACTERS "/:=,+@%") : after;
    PbWordPart *part;

    if (length == 0 || *close != '}') {
        add_unsupported(parser, word, PB_REFUSAL_PARAMETER_OPERATOR);
        advance(parser, 1);
        pb_parser_skip_brackets(parser, '{', '}');
        return;
    }
    part = add_variable(parser, word, quoted, name, length);
    if (fallback)
        part->fallback = pb_arena_take(parser->arena, g_strndup(fallback, close - fallback));
    part->fallback_if_empty = *after == ':';
    advance(parser, close + 1 - parser->at);
}

static void read_special_parameter(PbShellParser *parser, PbWord *word)
{
    if (parser->at[1] == '?') {
        parser->effects |= PB_EFFECT_READS_STATUS;
        add_unsupported(parser, word, PB_REFUSAL_LAST_STATUS);
    } else if (parser->at[1] == '!') {
        parser->effects |= PB_EFFECT_READS_JOBS;
        add_unsupported(parser, word, PB_REFUSAL_LAST_JOB);
    } else {
        /* $$ must be one number for the whole script. */
        parser->effects |= parser->at[1] == '$' ? PB_EFFECT_READS_PID : 0;
        add_unsupported(parser, word, PB_REFUSAL_SPECIAL_PARAMETER);
    }
    advance(parser, 2);
}

/* bash joins continued lines before it looks for the end of a name. */
static gboolean continues_name(const char *text)
{
    const char *next = text;

    while (next[0] == '\\' && next[1] == '\n')
        next += 2;
    return next != text && (g_ascii_isalnum(*next) || *next == '_');
}

static void read_dollar(PbShellParser *parser, PbWord *word, gboolean quoted)
{
    const char *next = parser->at + 1;
    const gsize length = parameter_length(next);

    if (pb_parser_starts(next, "((") || *next == '[') {
        add_unsupported(parser, word, PB_REFUSAL_ARITHMETIC_EXPANSION);
        advance(parser, 1);
        pb_parser_skip_brackets(parser, *next, *next == '[' ? ']' : ')');
    } else if (*next == '(') {
        add_unsupported(parser, word, PB_REFUSAL_SUBSTITUTION);
        advance(parser, 2);
        parser->skip_substitution(parser);
    } else if (*next == '{') {
        read_braced(parser, word, quoted);
    } else if (*next == '\'' && !quoted) {
        read_c_quoted(parser, word);
    } else if (*next && strchr("?!$@*#-", *next)) {
        read_special_parameter(parser, word);
    } else if (length > 0 && !continues_name(next + length)) {
        add_variable(parser, word, quoted, next, length);
        advance(parser, 1 + length);
    } else if (length > 0 || pb_parser_starts(next, "\\\n") || (*next == '"' && !quoted)) {
        add_unsupported(parser, word, PB_REFUSAL_ODD_DOLLAR);
        advance(parser, 1);
    } else {
        take_character(parser, word, quoted);
    }
}

/* One character or expansion between double quotes, or of a here-document. */
static void read_quoted_piece(PbShellParser *parser, PbWord *word, const char *escapable)
{
    if (pb_parser_starts(parser->at, "\\\n")) {
        advance(parser, 2);
    } else if (*parser->at == '$') {
        read_dollar(parser, word, TRUE);
    } else if (*parser->at == '`') {
        read_backquoted(parser, word);
    } else {
        if (*parser->at == '\\' && parser->at[1] && strchr(escapable, parser->at[1]))
            advance(parser, 1);
        take_character(parser, word, TRUE);
    }
}

static void read_double_quoted(PbShellParser *parser, PbWord *word)
{
    const gsize opening = pb_parser_offset(parser);

    open_text(parser, word, TRUE);
    advance(parser, 1);
    while (*parser->at && *parser->at != '"')
        read_quoted_piece(parser, word, "$`\\\"");
    close_quote(parser, opening);
}

static void read_piece(PbShellParser *parser, PbWord *word)
{
    pb_parser_note_carriage_return(parser, parser->at + pb_parser_starts(parser->at, "\\\r\n"));
    if (pb_parser_starts(parser->at, "\\\n")) {
        advance(parser, 2);
    } else if (*parser->at == '\\') {
        if (!parser->at[1])
            pb_parser_fail(parser, pb_parser_offset(parser), _("nothing follows this backslash"));
        advance(parser, 1);
        take_character(parser, word, TRUE);
    } else if (*parser->at == '\'') {
        read_single_quoted(parser, word);
    } else if (*parser->at == '"') {
        read_double_quoted(parser, word);
    } else if (*parser->at == '`') {
        read_backquoted(parser, word);
    } else if (*parser->at == '$') {
        read_dollar(parser, word, FALSE);
    } else {
        take_character(parser, word, FALSE);
    }
}

static void read_tilde(PbShellParser *parser, PbWord *word)
{
    const char *name = parser->at + 1;
    const gsize length = strspn(name, PLAIN_CHARACTERS);
    const char after = name[length];

    if ((after && !strchr(WORD_ENDS "/", after) && !(after == ':' && word->assigns)) ||
        (length > 0 && pb_shell_name_length(name) == 0)) {
        add_unsupported(parser, word, PB_REFUSAL_ODD_TILDE);
        advance(parser, 1);
        return;
    }
    g_string_append_len(add_part(parser, word, PB_WORD_HOME, TRUE)->text, name, (gssize)length);
    advance(parser, 1 + length);
}

/* The word so far, if it is one run of unquoted text. */
static const GString *bare_text(const PbWord *word)
{
    const PbWordPart *part = word->parts->len == 1 ? word->parts->pdata[0] : NULL;

    return part && part->kind == PB_WORD_TEXT && !part->quoted ? part->text : NULL;
}

static gboolean at_process_substitution(const PbShellParser *parser)
{
    return pb_parser_starts(parser->at, "<(") || pb_parser_starts(parser->at, ">(");
}

gboolean pb_parser_at_word(const PbShellParser *parser)
{
    return *parser->at && (!strchr(WORD_ENDS, *parser->at) || at_process_substitution(parser));
}

PbWord *pb_parser_read_word(PbShellParser *parser)
{
    PbWord *word = new_word(parser);
    gboolean tilde_expands = TRUE;
    gboolean seen_equals = FALSE;

    while (pb_parser_at_word(parser)) {
        const char first = *parser->at;
        const GString *name = first == '=' && !seen_equals ? bare_text(word) : NULL;
        const gboolean assigns = name && pb_shell_name_length(name->str) == name->len;

        if (pb_parser_starts(parser->at, "\\\n")) {
            advance(parser, 2);
            continue;
        }
        if (assigns)
            word->assigns = pb_arena_take(parser->arena, g_strdup(name->str));
        if (at_process_substitution(parser)) {
            add_unsupported(parser, word, PB_REFUSAL_PROCESS_SUBSTITUTION);
            advance(parser, 2);
            parser->skip_substitution(parser);
        } else if (first == '~' && tilde_expands) {
            read_tilde(parser, word);
        } else {
            read_piece(parser, word);
        }
        if (first == '=' && *parser->at == '(') {
            add_unsupported(parser, word, PB_REFUSAL_ARRAY);
            pb_parser_skip_brackets(parser, '(', ')');
        }
        seen_equals |= first == '=';
        tilde_expands = assigns || (first == ':' && word->assigns);
    }
    parser->token_end = pb_parser_offset(parser);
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
    document->word = new_word(parser);
    while (delimiter && *parser->at) {
        const char *next = read_line(parser->at, expands, line);

        if (g_str_equal(line->str + strspn(line->str, indent), delimiter)) {
            parser->at = next;
            document->body_end = pb_parser_offset(parser);
            return;
        }
        advance(parser, strspn(parser->at, indent));
        if (*indent && pb_parser_starts(parser->at, "\\\n"))
            add_unsupported(parser, document->word, PB_REFUSAL_ODD_ESCAPE);
        while (*parser->at && parser->at < next) {
            if (expands)
                read_quoted_piece(parser, document->word, "$`\\");
            else
                take_character(parser, document->word, TRUE);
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
