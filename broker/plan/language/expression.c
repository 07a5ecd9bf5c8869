#include "plan/language/expression.h"

#include "plan/language/bounds.h"
#include "plan/language/lists.h"
#include "plan/language/numbers.h"
#include "plan/language/texts.h"

static const PbFunction FORMS[] = {
    {"list", 0, PB_ANY_ARGUMENTS, .form = PB_FORM_LIST},
    {"join", 0, PB_ANY_ARGUMENTS, .form = PB_FORM_JOIN},
    {"word", 0, PB_ANY_ARGUMENTS, .form = PB_FORM_WORD},
    {"split", 1, 2, .form = PB_FORM_SPLIT},
    {"wild", 1, 1, .form = PB_FORM_WILD},
    {"if", 3, 3, .form = PB_FORM_IF},
    {"status", 0, 0}, /* these two are read as values */
    {"clock", 0, 0},
    {NULL},
};

static const PbFunction *const TABLES[] = {FORMS, PB_LIST_FUNCTIONS, PB_TEXT_FUNCTIONS,
                                           PB_NUMBER_FUNCTIONS};

static PbExpression *read_at(JsonNode *json, const char *pointer, PbStringKind kind, guint depth,
                             GError **error);

const char **pb_expression_list_functions(void)
{
    GPtrArray *names = g_ptr_array_new_null_terminated(1, NULL, TRUE);

    for (gsize i = 0; i < G_N_ELEMENTS(TABLES); i++) {
        for (const PbFunction *function = TABLES[i]; function->name; function++)
            g_ptr_array_add(names, (gpointer)function->name);
    }
    return (const char **)g_ptr_array_free(names, FALSE);
}

const PbFunction *pb_expression_find_function(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(TABLES); i++) {
        for (const PbFunction *function = TABLES[i]; function->name; function++) {
            if (g_str_equal(function->name, name))
                return function;
        }
    }
    return NULL;
}

static PbExpression *expression_new(const char *literal, const char *name,
                                    const PbFunction *function)
{
    const PbExpression expression = {
        g_strdup(literal), g_strdup(name), function,
        g_ptr_array_new_with_free_func((GDestroyNotify)pb_expression_free), 1};

    return g_memdup2(&expression, sizeof expression);
}

void pb_expression_free(PbExpression *expression)
{
    g_ptr_array_unref(expression->arguments);
    g_free(expression->literal);
    g_free(expression->name);
    g_free(expression);
}

static PbExpression *read_call(const PbFunction *function, JsonNode *json, const char *pointer,
                               PbStringKind kind, guint depth, GError **error)
{
    JsonArray *list = JSON_NODE_HOLDS_ARRAY(json) ? json_node_get_array(json) : NULL;
    const guint count = list ? json_array_get_length(list) : 0;

    if (!list || count < function->least || count > function->most) {
        pb_refuse(error, pointer, NULL, "must be a list, [...], of %u to %u arguments",
                  function->least, function->most);
        return NULL;
    }
    if (function->most == 0)
        return expression_new(
            NULL, g_str_equal(function->name, "status") ? PB_VALUE_STATUS : PB_VALUE_CLOCK, NULL);

    g_autoptr(PbExpression) call = expression_new(NULL, NULL, function);

    /* What a function is given need not reach its result. */
    if (function->form != PB_FORM_LIST && function->form != PB_FORM_JOIN &&
        function->form != PB_FORM_WORD)
        kind = PB_STRING_TEXT;
    for (guint i = 0; i < count; i++) {
        g_autofree char *place = g_strdup_printf("%s/%u", pointer, i);
        PbExpression *argument =
            read_at(json_array_get_element(list, i), place,
                    kind == PB_STRING_PATH ? PB_STRING_ARGUMENT : kind, depth + 1, error);

        if (!argument)
            return NULL;
        g_ptr_array_add(call->arguments, argument);
        call->parts += argument->parts;
    }
    return g_steal_pointer(&call);
}

static PbExpression *read_object(const PbMembers *members, PbStringKind kind, guint depth)
{
    JsonObjectIter iter;
    const char *name = NULL;
    JsonNode *json = NULL;

    if (pb_members_has(members, "value"))
        return pb_members_get_name(members, "value", &name) ? expression_new(NULL, name, NULL)
                                                            : NULL;
    json_object_iter_init_ordered(&iter, members->object);
    json_object_iter_next_ordered(&iter, &name, &json);

    const PbFunction *function = pb_expression_find_function(name);
    g_autofree char *pointer = pb_pointer_append(members->pointer, name);
    g_autofree const char **known = function ? NULL : pb_expression_list_functions();

    if (function)
        return read_call(function, json, pointer, kind, depth, members->error);
    pb_refuse_choice(members->error, pointer, NULL, "function", name, known);
    return NULL;
}

static PbExpression *read_at(JsonNode *json, const char *pointer, PbStringKind kind, guint depth,
                             GError **error)
{
    const char *literal = NULL;

    if (depth > PB_MAX_EXPRESSION_DEPTH)
        pb_refuse(error, pointer, NULL, "more than %d functions deep; keep a part with \"let\"",
                  PB_MAX_EXPRESSION_DEPTH);
    else if (JSON_NODE_HOLDS_ARRAY(json) && depth == 0)
        return read_call(FORMS, json, pointer, kind, depth, error);
    else if (!JSON_NODE_HOLDS_OBJECT(json))
        return pb_read_string(json, pointer, NULL, kind, &literal, error)
                   ? expression_new(literal, NULL, NULL)
                   : NULL;
    else if (json_object_get_size(json_node_get_object(json)) == 1)
        return read_object(&(PbMembers){json_node_get_object(json), pointer, error}, kind, depth);
    else
        pb_refuse(error, pointer, NULL,
                  "must be a string, {\"value\": NAME} or {FUNCTION: [...]}, with one member");
    return NULL;
}

PbExpression *pb_expression_read(JsonNode *json, const char *pointer, PbStringKind kind,
                                 GError **error)
{
    return read_at(json, pointer, kind, 0, error);
}

gboolean pb_expression_is_glued(const PbExpression *expression)
{
    return expression->arguments->len > 0 && (expression->function->form == PB_FORM_JOIN ||
                                              expression->function->form == PB_FORM_WORD);
}

const char *pb_expression_get_start(const PbExpression *expression)
{
    while (pb_expression_is_glued(expression))
        expression = expression->arguments->pdata[0];
    return expression->literal ? expression->literal : "";
}

const char *pb_expression_find_unset(const PbExpression *expression, const PbValues *values)
{
    const char *name =
        expression->name && !pb_values_get(values, expression->name) ? expression->name : NULL;

    for (guint i = 0; !name && i < expression->arguments->len; i++)
        name = pb_expression_find_unset(expression->arguments->pdata[i], values);
    return name;
}
