/* Works an expression out. It trusts no value, and its time and memory are bounded whatever they
 * hold, since it runs on the daemon's main loop. No message quotes a value. */
#pragma once

#include "plan/language/expression.h"

typedef enum {
    PB_WANT_TEXT,
    PB_WANT_PATTERN, /* all is escaped but what comes from "wild" and "split" */
} PbWant;

typedef struct {
    const PbValues *values; /* may be NULL; one that is not set is the empty list */
    gssize work;            /* what is left */
    GError **error;
} PbEvaluation;

/* With the work that one node may take. */
PbEvaluation pb_evaluation_begin(const PbValues *values, GError **error);

/* These return NULL after an error: PB_ERROR_LIMIT_EXCEEDED once the work is used up. The second
 * joins the list by spaces. */
GPtrArray *pb_evaluate_list(PbEvaluation *evaluation, const PbExpression *expression, PbWant want);
char *pb_evaluate_text(PbEvaluation *evaluation, const PbExpression *expression);
