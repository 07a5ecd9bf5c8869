#include "plan/show/formula.h"

#include "plan/language/compile.h"

#include <string.h>

/* A dialog may hold no "<" and no "&". */
static const struct {
    const char *name;
    const char *words;
} OPERATORS[] = {
    {"<", "less than"}, {"<=", "at most"}, {"<<", "shifted left"}, {">>", "shifted right"},
    {"&", "bit-and"},   {"|", "bit-or"},   {"^", "bit-xor"},       {"equal", "is"},
};

static void append(GString *out, const PbExpression *expression, PbSpelling spelling);

static const char *name_function(const PbFunction *function)
{
    for (gsize i = 0; i < G_N_ELEMENTS(OPERATORS); i++) {
        if (g_str_equal(function->name, OPERATORS[i].name))
            return OPERATORS[i].words;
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

static void append_own_path(GString *out, const PbNode *node, PbTextStyle style)
{
    if (node->use == PB_USE_OPEN && node->place)
        append(out, node->place, (PbSpelling){style});
    else
        pb_text_append_word(out, node->path, style);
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
    if (node->path[0] != '/') {
        pb_formula_append_directory(out, node, style);
        g_string_append(out, ", then ");
    }
    append_own_path(out, node, style);
}

void pb_formula_append_path(GString *out, const PbNode *node, PbTextStyle style)
{
    append_own_path(out, node, style);
    if (node->path[0] == '/')
        return;
    pb_formula_append_directory(g_string_append(out, " (from "), node, style);
    g_string_append_c(out, ')');
}
