/* An expression: a literal, a value, or a function of expressions. Its shape is the requester's and
 * is fixed once it is read; a value is only ever an operand. Trusts only that the JSON passed the
 * scan. */
#pragma once

#include "plan/language/function.h"
#include "plan/language/member.h"
#include "plan/language/values.h"

typedef struct {
    char *literal; /* one of these three */
    char *name;
    const PbFunction *function;
    GPtrArray *arguments; /* PbExpression; never NULL */
    guint parts;          /* itself, and all the expressions beneath it */
} PbExpression;

/* `kind` is what its literals must be. A JSON list is read as the function "list". */
PbExpression *pb_expression_read(JsonNode *json, const char *pointer, PbStringKind kind,
                                 GError **error);
void pb_expression_free(PbExpression *expression);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbExpression, pb_expression_free)

/* Whether it is its arguments, one after the other. */
gboolean pb_expression_is_glued(const PbExpression *expression);
/* The literal that it starts with, or "". */
const char *pb_expression_get_start(const PbExpression *expression);

/* The first name that it reads and `values` lacks, or NULL. `values` may be NULL. */
const char *pb_expression_find_unset(const PbExpression *expression, const PbValues *values);

/* NULL for a name that is no function's. */
const PbFunction *pb_expression_find_function(const char *name);
/* The names of the functions, and NULL. Free the array, not its strings. */
const char **pb_expression_list_functions(void);
