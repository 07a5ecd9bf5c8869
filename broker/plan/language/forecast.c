#include "plan/language/forecast.h"

#include "common/pattern.h"
#include "plan/language/bounds.h"
#include "plan/language/fill.h"
#include "plan/language/texts.h"

#include <string.h>

enum {
    WORK_PER_NODE = 64,
};

typedef enum {
    ENDS_SOMEHOW,
    ENDS_WELL,
    ENDS_BADLY,
} Ending;

typedef struct {
    PbValues *values;
    PbEvaluation evaluation;
    GHashTable *set_twice; /* names that more than one node sets */
    gboolean looks_ahead;  /* so it need not visit what will not run */
    PbForecastVisitor visitor;
    gpointer data;
} Forecast;

static Ending walk(Forecast *forecast, const PbNode *node);

static const PbNode *get_child(const PbNode *node, guint index)
{
    return node->children->pdata[index];
}

char *pb_forecast_name_words(const PbNode *loop)
{
    return g_strconcat("@words", loop->pointer, NULL);
}

char *pb_forecast_name_round(const PbNode *loop)
{
    return g_strconcat("@round", loop->pointer, NULL);
}

static void count_setters(const PbNode *node, GHashTable *set, GHashTable *set_twice)
{
    for (guint i = 0; pb_node_get_set_name(node, i); i++) {
        if (!g_hash_table_add(set, (gpointer)pb_node_get_set_name(node, i)))
            g_hash_table_add(set_twice, (gpointer)pb_node_get_set_name(node, i));
    }
    for (guint i = 0; i < node->children->len; i++)
        count_setters(get_child(node, i), set, set_twice);
}

/* Of the names that `node` sets: those `among`, or all for NULL. */
static void forget_own(Forecast *forecast, const PbNode *node, GHashTable *among)
{
    const char *name;

    for (guint i = 0; (name = pb_node_get_set_name(node, i)); i++) {
        forecast->evaluation.work -= (gssize)strlen(name) + PB_WORD_OVERHEAD_BYTES;
        if (!among || g_hash_table_contains(among, name))
            pb_values_forget(forecast->values, name);
    }
}

/* The same at and beneath `node`. Once the work is used up, no value is looked at again. */
static void forget(Forecast *forecast, const PbNode *node, GHashTable *among)
{
    if ((forecast->evaluation.work -= WORK_PER_NODE) < 0)
        return;
    forget_own(forecast, node, among);
    for (guint i = 0; i < node->children->len; i++)
        forget(forecast, get_child(node, i), among);
}

/* The children from `first` on may not have run. */
static void doubt(Forecast *forecast, const PbNode *node, guint first)
{
    for (guint i = first; i < node->children->len; i++)
        forget(forecast, get_child(node, i), forecast->set_twice);
}

static GPtrArray *guess(Forecast *forecast, const PbNode *node, PbWant want)
{
    return pb_fill_is_known(node, forecast->values, &forecast->evaluation.work)
               ? pb_evaluate_list(&forecast->evaluation, node->operand, want)
               : NULL;
}

/* Takes `words`, which is NULL if they are unknown. */
static void assume(Forecast *forecast, const PbNode *node, GPtrArray *words)
{
    if (words)
        pb_values_set(forecast->values, node->name, words, NULL);
    else
        forget_own(forecast, node, NULL);
}

static GPtrArray *copy_expected(Forecast *forecast, const PbNode *node)
{
    GPtrArray *words = node->expected ? pb_strings_new() : NULL;
    PbApplication copy = {.result = words, .work = &forecast->evaluation.work};

    for (gsize i = 0; words && node->expected[i]; i++)
        pb_application_add(&copy, g_strdup(node->expected[i]));
    return words;
}

static GPtrArray *guess_matches(Forecast *forecast, const PbNode *node)
{
    g_autoptr(GPtrArray) patterns = guess(forecast, node, PB_WANT_PATTERN);

    for (guint i = 0; patterns && i < patterns->len; i++) {
        if (pb_pattern_has_wildcard(patterns->pdata[i]))
            return copy_expected(forecast, node);
    }
    return patterns ? guess(forecast, node, PB_WANT_TEXT) : copy_expected(forecast, node);
}

static Ending guess_test(Forecast *forecast, const PbNode *node)
{
    g_autoptr(GPtrArray) words = guess(forecast, node, PB_WANT_TEXT);
    g_autofree char *text = words ? pb_strings_glue(words, " ") : NULL;

    return !text ? ENDS_SOMEHOW : pb_text_is_true(text) ? ENDS_WELL : ENDS_BADLY;
}

/* The children from `first` on. One that ends as `stop` is the last, unless that is ENDS_SOMEHOW.
 */
static Ending walk_list(Forecast *forecast, const PbNode *node, guint first, Ending stop)
{
    Ending ending = ENDS_SOMEHOW;
    gboolean sure = first == 0;

    for (guint i = first; i < node->children->len; i++) {
        ending = walk(forecast, get_child(node, i));
        sure &= ending != ENDS_SOMEHOW || stop == ENDS_SOMEHOW;
        if (forecast->looks_ahead && stop != ENDS_SOMEHOW && ending == stop)
            break;
    }
    if (stop != ENDS_SOMEHOW && !(sure && forecast->looks_ahead))
        doubt(forecast, node, 1);
    return sure && forecast->looks_ahead ? ending : ENDS_SOMEHOW;
}

static void walk_branches(Forecast *forecast, const PbNode *node, Ending condition)
{
    if (condition == ENDS_SOMEHOW || !forecast->looks_ahead) {
        for (guint i = 1; i < node->children->len; i++) {
            walk(forecast, get_child(node, i));
            forget(forecast, get_child(node, i), forecast->set_twice);
        }
    } else if (condition == ENDS_WELL || node->children->len > 2) {
        walk(forecast, get_child(node, condition == ENDS_WELL ? 1 : 2));
    }
}

static void walk_rounds(Forecast *forecast, const PbNode *loop, const GPtrArray *words, guint first)
{
    for (guint i = first; i < words->len && forecast->evaluation.work >= 0; i++) {
        assume(forecast, loop, pb_strings_of(g_strdup(words->pdata[i])));
        walk(forecast, get_child(loop, 0));
    }
}

static void walk_loop(Forecast *forecast, const PbNode *loop)
{
    g_autoptr(GPtrArray) words =
        forecast->looks_ahead && loop->op == PB_OP_FOR ? guess(forecast, loop, PB_WANT_TEXT) : NULL;

    if (words) {
        walk_rounds(forecast, loop, words, 0);
        return;
    }
    forget(forecast, loop, NULL);
    walk_list(forecast, loop, 0, ENDS_SOMEHOW);
    forget(forecast, loop, NULL);
}

static Ending get_stop(const PbNode *node)
{
    return node->op == PB_OP_SEQ ? ENDS_BADLY : node->op == PB_OP_ALT ? ENDS_WELL : ENDS_SOMEHOW;
}

static Ending walk(Forecast *forecast, const PbNode *node)
{
    if ((forecast->evaluation.work -= WORK_PER_NODE) < 0)
        return ENDS_SOMEHOW;
    forecast->visitor(node, &forecast->evaluation, forecast->data);
    if (node->op == PB_OP_TEST)
        return guess_test(forecast, node);
    if (node->op == PB_OP_IF)
        walk_branches(forecast, node, walk(forecast, get_child(node, 0)));
    else if (node->op == PB_OP_FOR || node->op == PB_OP_WHILE)
        walk_loop(forecast, node);
    else if (node->op == PB_OP_LET)
        assume(forecast, node, guess(forecast, node, PB_WANT_TEXT));
    else if (node->op == PB_OP_GLOB)
        assume(forecast, node, guess_matches(forecast, node));
    else {
        const Ending ending = walk_list(forecast, node, 0, get_stop(node));

        assume(forecast, node, copy_expected(forecast, node));
        if (node->op == PB_OP_NOT && ending != ENDS_SOMEHOW)
            return ending == ENDS_WELL ? ENDS_BADLY : ENDS_WELL;
        return node->op == PB_OP_SEQ || node->op == PB_OP_ALT ? ending : ENDS_SOMEHOW;
    }
    return ENDS_SOMEHOW;
}

static void resume_rounds(Forecast *forecast, const PbNode *loop)
{
    g_autofree char *words_name = pb_forecast_name_words(loop);
    g_autofree char *round_name = pb_forecast_name_round(loop);
    const GPtrArray *words = pb_values_get(forecast->values, words_name);
    const GPtrArray *round = pb_values_get(forecast->values, round_name);

    if (words && round)
        walk_rounds(forecast, loop, words, (guint)g_ascii_strtoull(round->pdata[0], NULL, 10));
}

/* What is left of `node` after its `child`. */
static void resume(Forecast *forecast, const PbNode *node, const PbNode *child)
{
    guint index = 0;

    g_ptr_array_find(node->children, child, &index);
    if (node->op == PB_OP_FOR)
        resume_rounds(forecast, node);
    else if (node->op == PB_OP_IF && index == 0)
        walk_branches(forecast, node, ENDS_SOMEHOW);
    else if (node->op != PB_OP_IF)
        walk_list(forecast, node, index + 1, get_stop(node));
    if (node->op == PB_OP_WHILE)
        forget(forecast, node, NULL);
    if (node->op == PB_OP_CAPTURE)
        assume(forecast, node, copy_expected(forecast, node));
}

static void forecast_from(Forecast forecast, const PbNode *start)
{
    g_autoptr(GHashTable) set = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) set_twice = g_hash_table_new(g_str_hash, g_str_equal);
    const PbNode *root = start;

    while (root->parent)
        root = root->parent;
    count_setters(root, set, set_twice);
    pb_values_forget(forecast.values, PB_VALUE_STATUS);
    pb_values_forget(forecast.values, PB_VALUE_CLOCK);
    forecast.set_twice = set_twice;
    forecast.evaluation = pb_evaluation_begin(forecast.values, NULL);
    walk(&forecast, start);
    for (const PbNode *node = start; node->parent; node = node->parent)
        resume(&forecast, node->parent, node);
}

void pb_forecast_look_ahead(const PbNode *start, PbValues *values, PbForecastVisitor visitor,
                            gpointer data)
{
    forecast_from((Forecast){values, .looks_ahead = TRUE, visitor, data}, start);
}

static void expect(const PbNode *visited, PbEvaluation *evaluation, gpointer data)
{
    PbNode *node = (PbNode *)visited;
    GError **error = data;

    if (node->use != PB_USE_OPEN || *error ||
        !pb_fill_is_known(node, evaluation->values, &evaluation->work))
        return;

    const gboolean is_constant = pb_fill_is_known(node, NULL, &evaluation->work);

    /* Nobody should be asked about a message. */
    if (!is_constant && node->op == PB_OP_PRINT && !pb_node_feeds(node))
        return;
    evaluation->error = is_constant ? error : NULL;

    g_autoptr(PbNode) copy = pb_fill_copy(node, evaluation);

    evaluation->error = NULL;
    if (*error && (*error)->message[0] != '/')
        g_prefix_error(error, "%s: ", node->pointer[0] ? node->pointer : "top level");
    if (!copy)
        return;
    pb_fill_adopt(node, copy);
    node->use = is_constant ? PB_USE_NONE : PB_USE_EXPECTED;
}

gboolean pb_forecast_expect(PbNode *root, GError **error)
{
    g_autoptr(PbValues) values = pb_values_new();
    GError *failure = NULL;

    forecast_from((Forecast){values, .visitor = expect, &failure}, root);
    if (failure)
        g_propagate_error(error, failure);
    return !failure;
}
