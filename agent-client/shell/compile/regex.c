#include "agent-client/shell/compile/regex.h"

#include "agent-client/shell/expand/fields.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"

#include <regex.h>
#include <string.h>

#define WORD(text) pb_term_text(scope, text)

enum {
    MAX_GROUPS = 9,
    MAX_BYTES = 256,   /* of an expression, and of a text, that is matched here */
    MAX_REPEATS = 512, /* the product of the numbers in its braces */
    WORK = 64 * 1024,
};

/* What is quoted stands for itself. NULL if that part is not known. */
static const PbTerm *spell(PbExpansion *expansion, const PbWord *word)
{
    const PbScope *scope = expansion->scope;
    GPtrArray *pieces = pb_expand_pieces(expansion, word, PB_CONTEXT_TEXT);

    for (guint i = 0; i < pieces->len; i++) {
        const char *text = pb_term_get_text(pieces->pdata[i]);
        g_autoptr(GString) escaped = g_string_new(NULL);

        if (!((const PbWordPart *)word->parts->pdata[i])->quoted)
            continue;
        if (!text)
            return NULL;
        for (; *text; text++)
            g_string_append_printf(escaped, "%s%c", strchr(".[\\()*+?{|^$", *text) ? "\\" : "",
                                   *text);
        pieces->pdata[i] = (gpointer)WORD(escaped->str);
    }
    return pb_term_gather(scope, "join", pieces);
}

/* The C library can take any time and memory over other expressions. */
static gboolean is_cheap(const char *expression)
{
    guint64 repeats = 1;

    for (const char *at = expression; *at && repeats <= MAX_REPEATS; at++) {
        if ((*at == '\\' && g_ascii_isalnum(at[1])) ||
            (strchr("*+?}", *at) && at[1] && strchr("*+?{", at[1])))
            return FALSE;
        if (*at == '{' || *at == ',')
            repeats *= CLAMP(g_ascii_strtoull(at + 1, NULL, 10), 1, MAX_REPEATS + 1);
        if (*at == ')' && at[1] && strchr("*+{", at[1]))
            repeats *= 4;
    }
    return repeats <= MAX_REPEATS && strlen(expression) <= MAX_BYTES && g_str_is_ascii(expression);
}

static PbPiece keep_groups(PbExpansion *expansion, JsonObject *node, const PbTerm *groups)
{
    const PbScope *scope = expansion->scope;
    JsonObject *store = pb_state_bind(
        scope, &expansion->state,
        (PbVariable){"BASH_REMATCH", .attributes = PB_ATTRIBUTE_ARRAY, .term = groups});

    pb_expansion_add(expansion, store);
    return pb_piece_after(expansion, pb_piece_of(node, expansion->state));
}

static PbPiece match_now(PbExpansion *expansion, const regex_t *regex, const char *text)
{
    const PbScope *scope = expansion->scope;
    regmatch_t matches[MAX_GROUPS + 1];
    const gboolean found = regexec(regex, text, G_N_ELEMENTS(matches), matches, 0) == 0;
    g_autoptr(GPtrArray) groups = g_ptr_array_new_null_terminated(1, g_free, TRUE);

    for (gsize i = 0; found && i <= regex->re_nsub; i++)
        g_ptr_array_add(groups, g_strndup(text + MAX(matches[i].rm_so, 0),
                                          (gsize)(matches[i].rm_eo - matches[i].rm_so)));
    return keep_groups(expansion, pb_emit_status(scope, !found),
                       pb_term_texts(scope, (const char *const *)groups->pdata));
}

/* With -z the input is one record, and an empty text would be none without its NUL. */
static JsonObject *emit_filter(const PbScope *scope, const PbTerm *text, const PbTerm *words)
{
    JsonObject *input = pb_emit(scope, "with-stdin-from");

    pb_emit_term(scope, input, "text", text);
    return pb_emit_child(scope, input, "do", pb_emit_command(scope, words));
}

/* sed puts the group between two characters that no text holds, and cuts the rest away. */
static const PbTerm *read_group(PbExpansion *expansion, const PbTerm *text, const char *expression,
                                gsize group)
{
    const PbScope *scope = expansion->scope;
    const char *delimiters = "/%#@~!";
    const char delimiter = delimiters[strspn(delimiters, expression)];
    const char *script = pb_arena_printf(
        scope->compiler->arena, "s%c%s%c\\x01\\%zu\\x02%c;T;s/^[^\\x01]*\\x01//;s/\\x02.*//p",
        delimiter, expression, delimiter, group, delimiter);
    const PbTerm *value;
    JsonObject *capture = pb_emit_capture(scope, "match", 0, &value);

    if (!delimiter)
        pb_compiler_refuse(scope, scope->offset, PB_REFUSAL_REGEX, NULL);
    value->store->node = pb_emit_child(
        scope, capture, "do",
        emit_filter(scope, text,
                    pb_term_texts(scope, (const char *[]){"sed", "-znE", script, NULL})));
    pb_expansion_add(expansion, pb_emit_store(scope, value->store));
    return value;
}

/* `regex` is NULL if the expression cannot be looked into here. */
static PbPiece match_later(PbExpansion *expansion, const regex_t *regex, const PbTerm *text,
                           const PbTerm *expression)
{
    const PbScope *scope = expansion->scope;
    const gboolean has_groups = pb_compiler_mentions(scope, scope->script->text, "BASH_REMATCH");
    const gboolean takes_nothing = regex && regexec(regex, "", 0, NULL, 0) == 0;
    GPtrArray *groups = pb_arena_array(scope->compiler->arena);
    JsonObject *node;

    if (strchr(pb_term_get_prefix(expression), '\n') || (has_groups && !regex))
        pb_compiler_refuse(scope, scope->offset, PB_REFUSAL_REGEX, NULL);
    text = pb_emit_snapshot(scope, &expansion->prelude, "text", text);
    for (gsize i = 0; has_groups && regex && i <= regex->re_nsub; i++)
        g_ptr_array_add(groups,
                        (gpointer)read_group(expansion, text, pb_term_get_text(expression), i));
    node = emit_filter(scope, text,
                       PB_TERM(scope, "list", WORD("grep"), WORD("-qzE"), WORD("-e"), expression));
    /* An empty input has no record for -z, but an empty line says the same. */
    if (takes_nothing || !regex)
        node = pb_emit_if(scope, pb_emit_test(scope, PB_TERM(scope, "equal", text, WORD(""))),
                          regex ? NULL
                                : emit_filter(scope, WORD("\n"),
                                              PB_TERM(scope, "list", WORD("grep"), WORD("-qE"),
                                                      WORD("-e"), expression)),
                          node);
    return keep_groups(expansion, node, pb_term_gather(scope, "list", groups));
}

PbPiece pb_regex_compile(PbExpansion *expansion, const PbTerm *text, const PbWord *word)
{
    const PbScope *scope = expansion->scope;
    const PbTerm *expression = spell(expansion, word);
    const char *known = pb_term_get_text(expression);
    const char *subject = pb_term_get_text(text);
    regex_t regex;
    PbPiece piece;

    if (!expression || !pb_compiler_charge(scope, 0, WORK)) {
        pb_compiler_refuse(scope, word->offset, PB_REFUSAL_REGEX, NULL);
        return pb_piece_of(NULL, expansion->state);
    }
    if (!known || !is_cheap(known) || regcomp(&regex, known, REG_EXTENDED) != 0)
        return match_later(expansion, NULL, text, expression);
    if (regex.re_nsub <= MAX_GROUPS && subject && strlen(subject) <= MAX_BYTES &&
        g_str_is_ascii(subject))
        piece = match_now(expansion, &regex, subject);
    else
        piece =
            match_later(expansion, regex.re_nsub <= MAX_GROUPS ? &regex : NULL, text, expression);
    regfree(&regex);
    return piece;
}
