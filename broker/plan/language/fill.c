#include "plan/language/fill.h"

#include "common/pattern.h"
#include "plan/language/bounds.h"
#include "plan/language/compile.h"
#include "plan/language/environment.h"

#include <string.h>

static gboolean is_known(const PbExpression *expression, const PbValues *values, gssize *work)
{
    if (!expression)
        return TRUE;
    *work -= (gssize)expression->parts * PB_WORD_OVERHEAD_BYTES;
    return !pb_expression_find_unset(expression, values);
}

gboolean pb_fill_is_known(const PbNode *node, const PbValues *values, gssize *work)
{
    return is_known(node->operand, values, work) && is_known(node->place, values, work);
}

static const char *keep(PbNode *node, char *string)
{
    if (string)
        g_ptr_array_add(node->memory, string);
    return string;
}

static gboolean fill_words(PbNode *copy, const PbExpression *operand, PbEvaluation *evaluation)
{
    const gboolean is_glob = copy->op == PB_OP_GLOB;
    g_autoptr(GPtrArray) words =
        pb_evaluate_list(evaluation, operand, is_glob ? PB_WANT_PATTERN : PB_WANT_TEXT);
    gsize count = 0;

    if (!words)
        return FALSE;
    g_free(copy->words);
    copy->words = g_new0(const char *, words->len + 1);
    for (guint i = 0; i < words->len; i++) {
        if (is_glob && !pb_pattern_has_wildcard(words->pdata[i]))
            continue;
        if (!pb_check_string(words->pdata[i], copy->pointer, is_glob ? "words" : "argv",
                             PB_STRING_ARGUMENT, evaluation->error))
            return FALSE;
        copy->words[count++] = keep(copy, g_steal_pointer(&words->pdata[i]));
    }
    return TRUE;
}

static gboolean check_variable(const PbNode *copy, GError **error)
{
    g_autofree char *assignment = g_strconcat(copy->name, "=", copy->text, NULL);
    const char *problem =
        pb_environment_check(copy->name, copy->text, (const char *const[]){copy->name, NULL});

    if (problem)
        return pb_refuse(error, copy->pointer, NULL, "the variable %s %s", copy->name, problem);
    return pb_check_string(assignment, copy->pointer, "value", PB_STRING_ARGUMENT, error);
}

static gboolean fill_text(PbNode *copy, const PbExpression *operand, PbEvaluation *evaluation)
{
    copy->text = keep(copy, pb_evaluate_text(evaluation, operand));
    return copy->text && (copy->op != PB_OP_SETENV || check_variable(copy, evaluation->error));
}

static gboolean fill_path(PbNode *copy, const PbExpression *place, PbEvaluation *evaluation)
{
    const char *member = copy->op == PB_OP_CHDIR ? "dir" : "path";
    g_autoptr(GPtrArray) words = pb_evaluate_list(evaluation, place, PB_WANT_TEXT);

    if (!words)
        return FALSE;
    if (words->len != 1)
        return pb_refuse(evaluation->error, copy->pointer, member,
                         "comes to %u names, and must be one", words->len);
    copy->path = keep(copy, g_steal_pointer(&words->pdata[0]));
    /* What is shown has no "..", and behind a link that would be another file than was meant. */
    if (pb_path_turns_back(copy->path))
        return pb_refuse(evaluation->error, copy->pointer, member,
                         "has \"..\" after a name; pass it through realpath first");
    return pb_check_string(copy->path, copy->pointer, member, PB_STRING_PATH, evaluation->error);
}

PbNode *pb_fill_copy(const PbNode *node, PbEvaluation *evaluation)
{
    g_autoptr(PbNode) copy = pb_node_copy(node);

    if (!evaluation)
        return g_steal_pointer(&copy);
    copy->use = PB_USE_NONE;
    if ((node->operand &&
         !(node->words ? fill_words : fill_text)(copy, node->operand, evaluation)) ||
        (node->place && !fill_path(copy, node->place, evaluation)))
        return NULL;
    return g_steal_pointer(&copy);
}

void pb_fill_adopt(PbNode *node, PbNode *copy)
{
    g_free(node->words);
    node->words = g_steal_pointer(&copy->words);
    node->text = copy->text;
    node->path = copy->path;
    while (copy->memory->len > 0)
        g_ptr_array_add(node->memory, g_ptr_array_steal_index_fast(copy->memory, 0));
}

gboolean pb_fill_is_as_shown(const PbNode *node, const PbNode *copy)
{
    return node->use != PB_USE_OPEN && g_strcmp0(node->text, copy->text) == 0 &&
           g_strcmp0(node->path, copy->path) == 0 &&
           (!node->words || g_strv_equal(node->words, copy->words));
}
