#include "agent-client/shell/model/term.h"

#include "agent-client/shell/syntax/vocabulary.h"
#include "plan/language/texts.h"

#include <string.h>

enum {
    INHERITED = PB_TERM_TAME | PB_TERM_STABLE | PB_TERM_CLOSED | PB_TERM_PLAIN | PB_TERM_LIKELY,
    MAX_NUMBER_DIGITS = 18,
    MAX_DEPTH = 200, /* far past what a plan takes; it bounds the recursion here */
};

static const PbTerm *get_argument(const PbTerm *term, guint index)
{
    return term->expression.arguments->pdata[index];
}

static guint count_arguments(const PbTerm *term)
{
    return term->expression.arguments->len;
}

gboolean pb_term_has(const PbTerm *term, unsigned traits)
{
    return (term->traits & traits) == traits;
}

gboolean pb_term_is(const PbTerm *term, const char *function)
{
    return term->expression.function && g_str_equal(term->expression.function->name, function);
}

gboolean pb_term_is_known(const PbTerm *term)
{
    return pb_term_has(term, PB_TERM_CLOSED | PB_TERM_PLAIN);
}

const char *pb_term_get_text(const PbTerm *term)
{
    return term ? term->expression.literal : NULL;
}

static PbTerm *allocate(const PbScope *scope, unsigned traits)
{
    PbTerm *term = pb_arena_alloc(scope->compiler->arena, sizeof *term);

    pb_compiler_charge(scope, 0, 2 * sizeof *term);
    *term = (PbTerm){{.arguments = scope->compiler->no_terms}, .traits = traits, .size = 1};
    return term;
}

static gboolean is_numeric(const char *text)
{
    const char *digits = text + (*text == '-');
    const gsize length = strspn(digits, G_CSET_DIGITS);

    return length > 0 && length <= MAX_NUMBER_DIGITS && !digits[length] &&
           (*digits != '0' || !text[1]);
}

const PbTerm *pb_term_text(const PbScope *scope, const char *text)
{
    PbTerm *term = allocate(scope, INHERITED | PB_TERM_SINGLE);

    text = pb_compiler_charge(scope, 0, strlen(text)) ? text : "";
    term->expression.literal = pb_arena_take(scope->compiler->arena, g_strdup(text));
    term->traits |= is_numeric(text) ? PB_TERM_NUMERIC : 0;
    term->traits &= strpbrk(text, "*?[]\\") ? ~(unsigned)PB_TERM_TAME : ~0U;
    return term;
}

const PbTerm *pb_term_number(const PbScope *scope, gint64 number)
{
    g_autofree char *text = g_strdup_printf("%" G_GINT64_FORMAT, number);

    return pb_term_text(scope, text);
}

const PbTerm *pb_term_value(const PbScope *scope, PbCellStore *store, unsigned traits)
{
    PbTerm *term = allocate(scope, (traits & ~(unsigned)PB_TERM_CLOSED) | PB_TERM_PLAIN);

    /* Only guesses are kept under this name. */
    term->expression.name = pb_arena_printf(scope->compiler->arena, "%p", (gpointer)store);
    term->store = store;
    return term;
}

static unsigned derive_traits(const char *function, const GPtrArray *arguments)
{
    const PbTerm *const *terms = (const PbTerm *const *)arguments->pdata;
    unsigned all = INHERITED;

    for (guint i = 0; i < arguments->len; i++)
        all &= terms[i]->traits;

    const unsigned kept =
        (all & (PB_TERM_STABLE | PB_TERM_CLOSED | PB_TERM_LIKELY)) | PB_TERM_PLAIN;

    if (PB_IS_ONE_OF(function, "status", "clock"))
        return PB_TERM_NUMBER_TRAITS | PB_TERM_PLAIN;
    if (g_str_equal(function, "if"))
        return terms[1]->traits & terms[2]->traits & (kept | PB_TERM_NUMBER_TRAITS);
    if (g_str_equal(function, "split"))
        return (kept & ~(unsigned)PB_TERM_PLAIN) | (terms[0]->traits & PB_TERM_TAME);
    if (g_str_equal(function, "wild"))
        return (kept & ~(unsigned)PB_TERM_PLAIN) | PB_TERM_SINGLE;
    if (PB_IS_ONE_OF(function, "list", "word", "join"))
        return all | (*function == 'j' ? PB_TERM_SINGLE : 0);
    if (PB_IS_ONE_OF(function, "item", "slice", "indexes", "each"))
        return kept | (all & PB_TERM_TAME);
    if (PB_IS_ONE_OF(function, "glue", "echo", "substring", "pad"))
        return kept | (all & PB_TERM_TAME) | PB_TERM_SINGLE;
    if (g_str_has_prefix(function, "strip"))
        return kept | (terms[0]->traits & (PB_TERM_SINGLE | PB_TERM_TAME));
    if (g_str_has_prefix(function, "replace") || g_str_has_prefix(function, "upper") ||
        g_str_has_prefix(function, "lower") || g_str_equal(function, "quote"))
        return kept | (all & PB_TERM_TAME) | (terms[0]->traits & PB_TERM_SINGLE);
    return kept | PB_TERM_NUMBER_TRAITS;
}

static const PbTerm *build(const PbScope *scope, const char *function, GPtrArray *arguments)
{
    PbTerm *term = allocate(scope, derive_traits(function, arguments));

    term->expression.function = pb_expression_find_function(function);
    term->expression.arguments = arguments;
    for (guint i = 0; i < arguments->len; i++) {
        term->depth = MAX(term->depth, get_argument(term, i)->depth + 1);
        term->size += get_argument(term, i)->size;
    }
    if (!pb_compiler_charge(scope, 0, term->size * sizeof(gpointer)) ||
        !pb_compiler_check_depth(scope, term->depth, MAX_DEPTH))
        return pb_term_text(scope, "0");
    return term;
}

const PbTerm *pb_term_texts(const PbScope *scope, const char *const *texts)
{
    GPtrArray *items = pb_arena_array(scope->compiler->arena);

    for (gsize i = 0; texts[i] && !scope->compiler->error; i++)
        g_ptr_array_add(items, (gpointer)pb_term_text(scope, texts[i]));
    return items->len == 1 ? items->pdata[0] : build(scope, "list", items);
}

const PbTerm *pb_term_nothing(const PbScope *scope)
{
    return build(scope, "list", scope->compiler->no_terms);
}

static GPtrArray *evaluate(const PbScope *scope, const PbTerm *term, PbWant want, GError **error)
{
    PbEvaluation evaluation = pb_evaluation_begin(scope->compiler->guesses, error);
    const gssize work = evaluation.work;
    GPtrArray *strings;

    if (scope->compiler->error)
        return NULL;
    strings = pb_evaluate_list(&evaluation, &term->expression, want);
    pb_compiler_charge(scope, 0, (gsize)(work - evaluation.work));
    return pb_arena_keep(scope->compiler->arena, strings, (GDestroyNotify)g_ptr_array_unref);
}

static const PbTerm *fold(const PbScope *scope, const PbTerm *term)
{
    g_autoptr(GError) error = NULL;
    const GPtrArray *strings;

    if (!pb_term_has(term, PB_TERM_CLOSED) || pb_term_is(term, "split") ||
        !(term->traits & (PB_TERM_PLAIN | PB_TERM_TAME)))
        return term;
    strings = evaluate(scope, term, PB_WANT_TEXT, &error);
    if (error)
        pb_compiler_fail(scope, scope->offset, "%s", error->message);
    return strings ? pb_term_texts(scope, (const char *const *)strings->pdata)
                   : pb_term_text(scope, "0");
}

/* Takes the members of each `function` among the arguments for arguments themselves. */
static GPtrArray *splice(const PbScope *scope, const char *function, const GPtrArray *arguments)
{
    GPtrArray *spliced = pb_arena_array(scope->compiler->arena);

    for (guint i = 0; i < arguments->len; i++) {
        const PbTerm *term = arguments->pdata[i];

        if (pb_term_is(term, function))
            g_ptr_array_extend(spliced, term->expression.arguments, NULL, NULL);
        else
            g_ptr_array_add(spliced, (gpointer)term);
    }
    return spliced;
}

static const PbTerm *make_join(const PbScope *scope, const GPtrArray *arguments)
{
    const GPtrArray *pieces = splice(scope, "join", arguments);
    GPtrArray *joined = pb_arena_array(scope->compiler->arena);
    g_autoptr(GString) text = g_string_new(NULL);

    for (guint i = 0; i <= pieces->len; i++) {
        const PbTerm *piece = pieces->pdata[i];
        const char *literal = pb_term_get_text(piece);

        if (literal && pb_compiler_charge(scope, 0, strlen(literal))) {
            g_string_append(text, literal);
            continue;
        }
        if (text->len > 0 || (!piece && joined->len == 0))
            g_ptr_array_add(joined, (gpointer)pb_term_text(scope, text->str));
        g_string_truncate(text, 0);
        if (piece)
            g_ptr_array_add(joined, (gpointer)piece);
    }
    if (joined->len == 1 && pb_term_has(joined->pdata[0], PB_TERM_SINGLE))
        return joined->pdata[0];
    return fold(scope, build(scope, "join", joined));
}

/* How many of the first terms are one string each. */
static guint count_singles(const GPtrArray *terms)
{
    guint count = 0;

    while (count < terms->len && pb_term_has(terms->pdata[count], PB_TERM_SINGLE))
        count++;
    return count;
}

const PbTerm *pb_term_group(const PbScope *scope, const GPtrArray *pieces)
{
    GPtrArray *spliced = splice(scope, "word", pieces);

    if (spliced->len == 0)
        return pb_term_nothing(scope);
    if (count_singles(spliced) == spliced->len)
        return make_join(scope, spliced);
    if (spliced->len == 1)
        return spliced->pdata[0];
    return build(scope, "word", spliced);
}

static const PbTerm *make_word(const PbScope *scope, const GPtrArray *pieces)
{
    const PbTerm *group = pb_term_group(scope, pieces);
    GPtrArray *alone = pb_arena_array(scope->compiler->arena);

    g_ptr_array_add(alone, (gpointer)group);
    if (pb_term_is(group, "split") && pb_term_has(group, PB_TERM_CLOSED))
        group = build(scope, "word", alone);
    return pb_term_is(group, "word") ? fold(scope, group) : group;
}

static const PbTerm *make_list(const PbScope *scope, const GPtrArray *arguments)
{
    GPtrArray *items = splice(scope, "list", arguments);

    return items->len == 1 ? items->pdata[0] : build(scope, "list", items);
}

/* count, item and slice, where the shape of the list is known though its texts are not. */
static const PbTerm *pick(const PbScope *scope, const char *function, const GPtrArray *arguments)
{
    GPtrArray *items = pb_term_get_items(scope, arguments->pdata[0]);
    const guint singles = count_singles(items);
    const char *index = arguments->len == 2 ? pb_term_get_text(arguments->pdata[1]) : NULL;
    guint64 from = 0;

    if (*function == 'c')
        return singles == items->len ? pb_term_number(scope, singles) : NULL;
    if (!index || !is_numeric(index) ||
        !g_ascii_string_to_unsigned(index, 10, 0, G_MAXINT, &from, NULL))
        return NULL;
    if (from >= singles && singles == items->len)
        return pb_term_nothing(scope);
    if (*function == 'i')
        return from < singles ? items->pdata[from] : NULL;
    if (from > singles)
        return NULL;
    return make_list(scope, g_ptr_array_remove_range(items, 0, (guint)from));
}

const PbTerm *pb_term_gather(const PbScope *scope, const char *function, const GPtrArray *terms)
{
    const PbTerm *first = terms->len > 0 ? terms->pdata[0] : NULL;
    const PbTerm *simpler = NULL;
    GPtrArray *arguments = pb_arena_array(scope->compiler->arena);

    if (PB_IS_ONE_OF(function, "list", "word", "join"))
        return (*function == 'l'   ? make_list
                : *function == 'w' ? make_word
                                   : make_join)(scope, terms);
    if (g_str_equal(function, "if") && pb_term_get_text(first))
        simpler = terms->pdata[pb_text_is_true(pb_term_get_text(first)) ? 1 : 2];
    else if (PB_IS_ONE_OF(function, "count", "item", "slice"))
        simpler = pick(scope, function, terms);
    else if (first && pb_term_has(first, PB_TERM_NUMERIC) && terms->len == 1)
        simpler = PB_IS_ONE_OF(function, "number", "integer", "split") ? first
                  : g_str_equal(function, "is-integer")                ? pb_term_number(scope, 1)
                                                                       : NULL;
    if (simpler)
        return simpler;
    g_ptr_array_extend(arguments, (GPtrArray *)terms, NULL, NULL);
    return fold(scope, build(scope, function, arguments));
}

const PbTerm *pb_term_apply(const PbScope *scope, const char *function,
                            const PbTerm *const *arguments)
{
    g_autoptr(GPtrArray) terms = g_ptr_array_new();

    for (gsize i = 0; arguments[i]; i++)
        g_ptr_array_add(terms, (gpointer)arguments[i]);
    return pb_term_gather(scope, function, terms);
}

/* Both are truths: "0" or "1". */
static const PbTerm *connect(const PbScope *scope, const PbTerm *one, const PbTerm *other,
                             gboolean decisive)
{
    const PbTerm *decided = pb_term_number(scope, decisive);

    if (pb_term_get_text(other))
        return pb_text_is_true(pb_term_get_text(other)) == decisive ? decided : one;
    return PB_TERM(scope, "if", one, decisive ? decided : other, decisive ? other : decided);
}

const PbTerm *pb_term_and(const PbScope *scope, const PbTerm *one, const PbTerm *other)
{
    return connect(scope, one, other, FALSE);
}

const PbTerm *pb_term_or(const PbScope *scope, const PbTerm *one, const PbTerm *other)
{
    return connect(scope, one, other, TRUE);
}

const char *pb_term_get_prefix(const PbTerm *term)
{
    if (pb_term_is(term, "join") || pb_term_is(term, "word"))
        term = get_argument(term, 0);
    return pb_term_get_text(term) ? pb_term_get_text(term) : "";
}

const PbTerm *pb_term_drop_prefix(const PbScope *scope, const PbTerm *term, gsize length)
{
    GPtrArray *pieces = pb_arena_array(scope->compiler->arena);

    g_ptr_array_add(pieces, (gpointer)pb_term_text(scope, pb_term_get_prefix(term) + length));
    for (guint i = 1; i < count_arguments(term); i++) {
        const PbTerm *piece = get_argument(term, i);

        g_ptr_array_add(pieces,
                        (gpointer)(pb_term_is(piece, "split") ? get_argument(piece, 0) : piece));
    }
    return make_join(scope, pieces);
}

GPtrArray *pb_term_get_items(const PbScope *scope, const PbTerm *term)
{
    g_autoptr(GPtrArray) alone = g_ptr_array_new();

    pb_compiler_charge(scope, 0, count_arguments(term) * sizeof(gpointer));
    g_ptr_array_add(alone, (gpointer)term);
    return splice(scope, "list", alone);
}

const GPtrArray *pb_term_get_pieces(const PbScope *scope, const PbTerm *term)
{
    GPtrArray *alone;

    if (pb_term_is(term, "join"))
        return term->expression.arguments;
    alone = pb_arena_array(scope->compiler->arena);
    g_ptr_array_add(alone, (gpointer)term);
    return alone;
}

gboolean pb_term_equal(const PbTerm *one, const PbTerm *other)
{
    if (one == other || !one || !other)
        return one == other;
    if (!pb_term_is_known(one) || !pb_term_is_known(other) ||
        g_strcmp0(pb_term_get_text(one), pb_term_get_text(other)) != 0 ||
        count_arguments(one) != count_arguments(other))
        return FALSE;
    for (guint i = 0; i < count_arguments(one); i++) {
        if (!pb_term_equal(get_argument(one, i), get_argument(other, i)))
            return FALSE;
    }
    return TRUE;
}

static gboolean is_guessed(const PbScope *scope, const PbTerm *term)
{
    if (term->store)
        return pb_values_get(scope->compiler->guesses, term->expression.name) != NULL;
    for (guint i = 0; i < count_arguments(term); i++) {
        if (!is_guessed(scope, get_argument(term, i)))
            return FALSE;
    }
    return !pb_term_is(term, "status") && !pb_term_is(term, "clock");
}

GPtrArray *pb_term_guess(const PbScope *scope, const PbTerm *term, PbWant want)
{
    return pb_compiler_charge(scope, 0, term->size) && is_guessed(scope, term)
               ? evaluate(scope, term, want, NULL)
               : NULL;
}

const char *pb_term_guess_text(const PbScope *scope, const PbTerm *term)
{
    const GPtrArray *strings = pb_term_guess(scope, term, PB_WANT_TEXT);

    return strings ? pb_arena_take(scope->compiler->arena, pb_strings_glue(strings, " ")) : NULL;
}

void pb_term_expect(const PbScope *scope, const PbTerm *value, const GPtrArray *strings)
{
    GPtrArray *copy = strings ? pb_strings_new() : NULL;

    for (guint i = 0; strings && i < strings->len; i++)
        g_ptr_array_add(copy, g_strdup(strings->pdata[i]));
    if (copy)
        pb_values_set(scope->compiler->guesses, value->expression.name, copy, NULL);
}

const PbTerm *pb_term_find_value(const PbTerm *term)
{
    const PbTerm *value = term->store ? term : NULL;

    for (guint i = 0; !value && i < count_arguments(term); i++)
        value = pb_term_find_value(get_argument(term, i));
    return value;
}

const PbTerm *pb_term_replace(const PbScope *scope, const PbTerm *term, const PbTerm *value,
                              const PbTerm *replacement)
{
    g_autoptr(GPtrArray) arguments = g_ptr_array_new();

    if (term->store == value->store)
        return replacement;
    if (pb_term_has(term, PB_TERM_CLOSED) || count_arguments(term) == 0)
        return term;
    for (guint i = 0; i < count_arguments(term); i++)
        g_ptr_array_add(
            arguments, (gpointer)pb_term_replace(scope, get_argument(term, i), value, replacement));
    if (pb_term_is(term, "word"))
        return pb_term_group(scope, arguments);
    return pb_term_gather(scope, term->expression.function->name, arguments);
}

PbCell *pb_cell_new(const PbScope *scope, const char *hint)
{
    PbCell *cell = pb_arena_alloc(scope->compiler->arena, sizeof *cell);

    cell->hint = hint;
    return cell;
}

PbCellStore *pb_cell_store_new(const PbScope *scope, PbCell *cell, const PbTerm *term)
{
    PbCellStore *store = pb_arena_alloc(scope->compiler->arena, sizeof *store);

    pb_compiler_charge(scope, 0, sizeof *store);
    *store = (PbCellStore){cell, term};
    return store;
}
