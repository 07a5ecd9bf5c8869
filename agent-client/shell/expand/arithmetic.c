#include "agent-client/shell/expand/arithmetic.h"

#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/vocabulary.h"
#include "plan/language/numbers.h"

#include <string.h>

#define HOLE "\001" /* stands in the text for a value */

enum {
    MAX_DEPTH = 64,
};

typedef struct {
    PbExpansion *expansion;
    const PbScope *scope;
    gsize offset;
    const char *at;
    const PbTerm *const *holes; /* those still to come */
    guint depth;
    gboolean skipped;  /* on a side of && || or ?: that is known not to count */
    gboolean doubtful; /* on one that may not */
} Reader;

typedef struct {
    const char *name;
    const PbTerm *index;
} Target;

/* The longer of two that start alike comes first. */
static const struct {
    const char *name;
    guint level;
} OPERATORS[] = {
    {"||", 1}, {"&&", 2},  {"|", 3},  {"^", 4},  {"&", 5},  {"==", 6}, {"!=", 6},
    {"<<", 8}, {">>", 8},  {"<=", 7}, {">=", 7}, {"<", 7},  {">", 7},  {"+", 9},
    {"-", 9},  {"**", 11}, {"*", 10}, {"/", 10}, {"%", 10},
};

static const PbTerm *read_list(Reader *reader);
static const PbTerm *read_assignment(Reader *reader);
static const PbTerm *compute(const Reader *outer, const PbTerm *text);

const PbTerm *pb_arithmetic_is_true(const PbScope *scope, const PbTerm *number)
{
    if (pb_term_is(number, "not") || pb_term_is(number, "<") || pb_term_is(number, "<=") ||
        pb_term_is(number, "=="))
        return number;
    return PB_TERM(scope, "not", PB_TERM(scope, "==", number, pb_term_number(scope, 0)));
}

const PbTerm *pb_arithmetic_compare(const PbScope *scope, const char *name, const PbTerm *left,
                                    const PbTerm *right)
{
    if (*name == '!')
        return PB_TERM(scope, "not", PB_TERM(scope, "==", left, right));
    if (*name == '>')
        return PB_TERM(scope, name[1] ? "<=" : "<", right, left);
    return PB_TERM(scope, name, left, right);
}

static const PbTerm *refuse(Reader *reader)
{
    pb_compiler_refuse(reader->scope, reader->offset, PB_REFUSAL_ARITHMETIC, NULL);
    reader->at = "";
    return pb_term_number(reader->scope, 0);
}

static gboolean take(Reader *reader, const char *token)
{
    reader->at += strspn(reader->at, " \t\n");
    if (reader->scope->compiler->error || strncmp(reader->at, token, strlen(token)) != 0)
        return FALSE;
    reader->at += strlen(token);
    return TRUE;
}

static const PbTerm *apply(Reader *reader, const char *name, const PbTerm *left,
                           const PbTerm *right)
{
    const char *divisor = strchr("/%", *name) ? pb_term_get_text(right) : NULL;

    if (reader->skipped)
        return left;
    if (g_strcmp0(divisor, "0") == 0 ||
        (g_str_equal(name, "**") && *pb_term_get_prefix(right) == '-'))
        return refuse(reader);
    if (PB_IS_ONE_OF(name, "<", "<=", ">", ">=", "==", "!="))
        return pb_arithmetic_compare(reader->scope, name, left, right);
    return PB_TERM(reader->scope, name, left, right);
}

static Target read_target(Reader *reader)
{
    const gsize length = take(reader, "") ? pb_shell_name_length(reader->at) : 0;
    Target target = {
        length ? pb_arena_take(reader->scope->compiler->arena, g_strndup(reader->at, length))
               : NULL};

    reader->at += length;
    if (length > 0 && *reader->at == '[' && take(reader, "[")) {
        target.index = read_list(reader);
        if (!take(reader, "]") || reader->scope->posix)
            refuse(reader);
    }
    return target;
}

static const PbTerm *get(Reader *reader, Target target)
{
    PbExpansion *expansion = reader->expansion;
    const PbScope *scope = reader->scope;
    const PbTerm *value;

    if (reader->skipped)
        return pb_term_number(scope, 0);
    value = (target.index ? pb_expansion_read : pb_expansion_read_scalar)(expansion, reader->offset,
                                                                          target.name);
    if (!value && pb_state_has_option(scope, &expansion->state, reader->offset, PB_SET_NOUNSET))
        pb_compiler_refuse(
            scope, reader->offset, PB_REFUSAL_UNSET,
            pb_arena_printf(scope->compiler->arena, "%.*s", PB_SHOWN_NAME_BYTES, target.name));
    if (!value)
        return pb_term_number(scope, 0);
    value =
        PB_TERM(scope, "join", target.index ? PB_TERM(scope, "item", value, target.index) : value);
    return pb_term_get_text(value) && !scope->posix ? compute(reader, value)
                                                    : PB_TERM(scope, "number", value);
}

static const PbTerm *set(Reader *reader, Target target, const PbTerm *value)
{
    if (reader->doubtful && !reader->skipped)
        return refuse(reader);
    return reader->skipped
               ? value
               : pb_expansion_assign(reader->expansion, target.name, target.index, value);
}

static const PbTerm *step(Reader *reader, Target target, const char *sign, gboolean gives_old)
{
    const PbTerm *old = pb_emit_snapshot(reader->scope, &reader->expansion->prelude, target.name,
                                         get(reader, target));
    const PbTerm *stepped =
        set(reader, target, apply(reader, sign, old, pb_term_number(reader->scope, 1)));

    if (reader->scope->posix)
        return refuse(reader);
    return gives_old ? old : stepped;
}

static const PbTerm *read_number(Reader *reader)
{
    const PbScope *scope = reader->scope;
    g_autoptr(GPtrArray) pieces = g_ptr_array_new();
    const PbTerm *text;
    gint64 number = 0;

    while (*reader->at == *HOLE || g_ascii_isalnum(*reader->at) || *reader->at == '#') {
        const gsize length = strspn(reader->at, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "#");
        g_autofree char *digits = g_strndup(reader->at, length);

        g_ptr_array_add(pieces,
                        (gpointer)(length ? pb_term_text(scope, digits) : *reader->holes++));
        reader->at += MAX(length, 1);
    }
    text = pb_term_gather(scope, "join", pieces);
    if (pieces->len == 0 ||
        (pb_term_get_text(text) && !pb_number_read(pb_term_get_text(text), &number, NULL)))
        return refuse(reader);
    return PB_TERM(scope, "number", text);
}

static const PbTerm *read_primary(Reader *reader)
{
    Target target;

    if (take(reader, "(")) {
        const PbTerm *inner = read_list(reader);

        return take(reader, ")") ? inner : refuse(reader);
    }
    target = read_target(reader);
    if (!target.name)
        return read_number(reader);
    if (take(reader, "++"))
        return step(reader, target, "+", TRUE);
    return take(reader, "--") ? step(reader, target, "-", TRUE) : get(reader, target);
}

static gboolean take_step(Reader *reader, const char *token)
{
    return take(reader, "") && strncmp(reader->at, token, 2) == 0 &&
           pb_shell_name_length(reader->at + 2 + strspn(reader->at + 2, " \t\n")) > 0 &&
           take(reader, token);
}

static const PbTerm *read_unary(Reader *reader)
{
    const PbScope *scope = reader->scope;
    const PbTerm *value;

    if (++reader->depth > MAX_DEPTH)
        value = refuse(reader);
    else if (take_step(reader, "++") || take_step(reader, "--")) {
        const char *sign = reader->at[-1] == '+' ? "+" : "-";

        value = step(reader, read_target(reader), sign, FALSE);
    } else if (take(reader, "!"))
        value = apply(reader, "==", read_unary(reader), pb_term_number(scope, 0));
    else if (take(reader, "~"))
        value = apply(reader, "^", read_unary(reader), pb_term_number(scope, -1));
    else if (take(reader, "-"))
        value = apply(reader, "-", pb_term_number(scope, 0), read_unary(reader));
    else
        value = take(reader, "+") ? read_unary(reader) : read_primary(reader);
    reader->depth--;
    return value;
}

/* What follows counts only where `truth` is `wanted`. Returns the reader as it was. */
static Reader enter_side(Reader *reader, const PbTerm *truth, gboolean wanted)
{
    const Reader before = *reader;
    const char *known = pb_term_get_text(truth);

    reader->skipped |= known && (*known == '1') != wanted;
    reader->doubtful |= !known;
    reader->depth++;
    return before;
}

static void leave_side(Reader *reader, const Reader *before)
{
    reader->skipped = before->skipped;
    reader->doubtful = before->doubtful;
    reader->depth = before->depth;
}

static const PbTerm *read_binary(Reader *reader, guint least)
{
    const PbScope *scope = reader->scope;
    const PbTerm *left = read_unary(reader);

    while (take(reader, "")) {
        gsize i = 0;

        while (i < G_N_ELEMENTS(OPERATORS) &&
               strncmp(reader->at, OPERATORS[i].name, strlen(OPERATORS[i].name)) != 0)
            i++;
        if (i == G_N_ELEMENTS(OPERATORS) || OPERATORS[i].level < least)
            break;

        const char *name = OPERATORS[i].name;
        const gboolean is_lazy = PB_IS_ONE_OF(name, "&&", "||");
        const PbTerm *truth =
            is_lazy ? pb_arithmetic_is_true(scope, left) : pb_term_number(scope, 1);
        const Reader before = enter_side(reader, truth, !g_str_equal(name, "||"));
        const PbTerm *right =
            take(reader, name) ? read_binary(reader, OPERATORS[i].level + !g_str_equal(name, "**"))
                               : left;

        leave_side(reader, &before);
        left = is_lazy ? (*name == '&' ? pb_term_and : pb_term_or)(
                             scope, truth, pb_arithmetic_is_true(scope, right))
                       : apply(reader, name, left, right);
    }
    return left;
}

static const PbTerm *read_choice(Reader *reader)
{
    const PbTerm *value = read_binary(reader, 0);

    if (!take(reader, "?"))
        return value;

    const PbTerm *truth = pb_arithmetic_is_true(reader->scope, value);
    const Reader before = enter_side(reader, truth, TRUE);
    const PbTerm *then = read_list(reader);

    leave_side(reader, &before);
    enter_side(reader, truth, FALSE);
    value = take(reader, ":") ? read_choice(reader) : refuse(reader);
    leave_side(reader, &before);
    return PB_TERM(reader->scope, "if", truth, then, value);
}

/* The operator of the assignment that comes next, with its "=", or NULL. */
static const char *find_assignment(const char *at)
{
    static const char *const names[] = {
        "=", "+=", "-=", "*=", "/=", "%=", "<<=", ">>=", "&=", "|=", "^="};
    const gsize length = pb_shell_name_length(at);

    at += length;
    for (int depth = *at == '['; depth > 0 && *at; at += depth == 0) {
        at++;
        depth += (*at == '[') - (*at == ']');
    }
    at += strspn(at, " \t\n");
    for (gsize i = 0; length > 0 && strncmp(at, "==", 2) != 0 && i < G_N_ELEMENTS(names); i++) {
        if (strncmp(at, names[i], strlen(names[i])) == 0)
            return names[i];
    }
    return NULL;
}

static const PbTerm *read_assignment(Reader *reader)
{
    const char *name = take(reader, "") ? find_assignment(reader->at) : NULL;

    if (!name)
        return read_choice(reader);

    g_autofree char *operation = g_strndup(name, strlen(name) - 1);
    const Target target = ++reader->depth > MAX_DEPTH ? (Target){0} : read_target(reader);

    if (!target.name || !take(reader, name))
        return refuse(reader);

    const PbTerm *old = *operation ? get(reader, target) : NULL;
    const PbTerm *value = read_assignment(reader);

    reader->depth--;
    return set(reader, target, old ? apply(reader, operation, old, value) : value);
}

static const PbTerm *read_list(Reader *reader)
{
    const PbTerm *value = read_assignment(reader);

    while (take(reader, ","))
        value = read_assignment(reader);
    return value;
}

static const PbTerm *compute(const Reader *outer, const PbTerm *text)
{
    g_autoptr(GString) source = g_string_new(NULL);
    g_autoptr(GPtrArray) holes = g_ptr_array_new();
    const GPtrArray *pieces = pb_term_get_pieces(outer->scope, text);
    Reader reader = *outer;
    const PbTerm *value;

    if (pb_term_has(text, PB_TERM_NUMERIC))
        return text;
    for (guint i = 0; i < pieces->len; i++) {
        const PbTerm *piece = pieces->pdata[i];
        const char *literal = pb_term_get_text(piece);

        if (literal && strstr(literal, HOLE))
            return refuse(&reader);
        g_string_append(source, literal ? literal : HOLE);
        if (!literal)
            g_ptr_array_add(holes, (gpointer)piece);
    }
    reader.at = source->str;
    reader.holes = (const PbTerm *const *)holes->pdata;
    if (!pb_compiler_charge(reader.scope, 0, source->len) || !take(&reader, "") || !*reader.at)
        return pb_term_number(reader.scope, 0);
    value = read_list(&reader);
    return take(&reader, "") && !*reader.at ? value : refuse(&reader);
}

const PbTerm *pb_arithmetic_compute(PbExpansion *expansion, gsize offset, const PbTerm *text)
{
    const Reader reader = {expansion, expansion->scope, offset};

    return compute(&reader, PB_TERM(expansion->scope, "join", text));
}

const PbTerm *pb_arithmetic_expand(PbExpansion *expansion, const PbWord *word)
{
    const GPtrArray *pieces = expansion->expand(expansion, word, PB_CONTEXT_TEXT);

    return pb_arithmetic_compute(expansion, word->offset,
                                 pb_term_gather(expansion->scope, "join", pieces));
}
