#include "plan/show/formula.h"

#include "base/words.h"
#include "plan/language/compile.h"

#include <string.h>

/* A dialog may hold no "<" and no "&". */
static const struct {
    const char *name;
    const char *words;
} OPERATORS[] = {
    /* TRANSLATORS: This and the next seven are operators, which stand between two values. */
    {"<", WN_("less than")},      {"<=", WN_("at most")}, {"<<", WN_("shifted left")},
    {">>", WN_("shifted right")}, {"&", WN_("bit-and")},  {"|", WN_("bit-or")},
    {"^", WN_("bit-xor")},        {"equal", WN_("is")},
};

static void append(GString *out, const PbExpression *expression, PbSpelling spelling);

static const char *name_function(const PbFunction *function)
{
    for (gsize i = 0; i < G_N_ELEMENTS(OPERATORS); i++) {
        if (g_str_equal(function->name, OPERATORS[i].name))
            return pb_words_get(OPERATORS[i].words);
    }
    return function->name;
}

static void append_arguments(GString *out, const PbExpression *call, const char *separator,
                             PbSpelling spelling)
{
    for (guint i = 0; i < call->arguments->len; i++)
        append(g_string_append(out, i > 0 ? separator : ""), call->arguments->pdata[i], spelling);
}

static void append_call(GString *out, const PbExpression *call, PbSpelling spelling)
{
    const gboolean is_infix = call->function->form == PB_FORM_INFIX;
    g_autofree char *separator =
        is_infix ? g_strdup_printf(" %s ", name_function(call->function)) : g_strdup(" ");

    g_string_append_c(out, '{');
    if (!is_infix)
        g_string_append_printf(out, "%s%s", call->function->name, call->arguments->len ? " " : "");
    append_arguments(out, call, separator, spelling);
    g_string_append_c(out, '}');
}

static void append(GString *out, const PbExpression *expression, PbSpelling spelling)
{
    if (expression->literal && spelling.hides_text)
        g_string_append_printf(out, "(%zu bytes)", strlen(expression->literal));
    else if (expression->literal)
        pb_text_append_word(out, expression->literal, spelling.style);
    else if (expression->name && expression->name[0] == '@')
        g_string_append_printf(out, "{%s}", expression->name + 1);
    else if (expression->name)
        g_string_append_printf(out, "${%s}", expression->name);
    else if (pb_expression_is_glued(expression))
        append_arguments(out, expression, "", spelling);
    else
        append_call(out, expression, spelling);
}

void pb_formula_append(GString *out, const PbExpression *expression, PbSpelling spelling)
{
    if (expression->arguments->len > 0 && expression->function->form == PB_FORM_LIST)
        append_arguments(out, expression, " ", spelling);
    else
        append(out, expression, spelling);
}

char *pb_formula_spell(const PbExpression *expression, PbSpelling spelling)
{
    GString *out = g_string_new(NULL);

    pb_formula_append(out, expression, spelling);
    return g_string_free(out, FALSE);
}

char *pb_formula_quote(const char *word, PbTextStyle style)
{
    GString *out = g_string_new(NULL);

    pb_text_append_word(out, word, style);
    return g_string_free(out, FALSE);
}

static char *spell_own_path(const PbNode *node, PbTextStyle style)
{
    GString *out = g_string_new(NULL);

    if (node->use == PB_USE_OPEN && node->place)
        append(out, node->place, (PbSpelling){style});
    else
        pb_text_append_word(out, node->path, style);
    return g_string_free(out, FALSE);
}

void pb_formula_append_directory(GString *out, const PbNode *node, PbTextStyle style)
{
    do
        node = node->parent;
    while (node && node->op != PB_OP_CHDIR && node->op != PB_OP_SANDBOX);

    if (!node || node->op == PB_OP_SANDBOX) {
        g_string_append(out, node ? PB_SANDBOX_WORKSPACE : "/");
        return;
    }

    g_autofree char *path = spell_own_path(node, style);
    g_autoptr(GString) before = g_string_new(NULL);

    if (node->path[0] == '/') {
        g_string_append(out, path);
        return;
    }
    pb_formula_append_directory(before, node, style);
    /* TRANSLATORS: Two directories, of which the second is entered from the first. */
    g_string_append_printf(out, W_("%s, then %s"), before->str, path);
}

void pb_formula_append_path(GString *out, const PbNode *node, PbTextStyle style)
{
    g_autofree char *path = spell_own_path(node, style);
    g_autoptr(GString) directory = g_string_new(NULL);

    if (node->path[0] == '/') {
        g_string_append(out, path);
        return;
    }
    pb_formula_append_directory(directory, node, style);
    /* TRANSLATORS: A relative path, and the directory that it starts from. */
    g_string_append_printf(out, W_("%s (from %s)"), path, directory->str);
}
