/* Expressions as an approver reads them: ${name} is a value, {function ...} is worked out, and the
 * rest is the requester's text, quoted so that it can pass for neither. */
#pragma once

#include "base/text.h"
#include "plan/language/node.h"

typedef struct {
    PbTextStyle style;
    gboolean hides_text; /* which then stands as its size */
} PbSpelling;

/* A list stands as its items. */
void pb_formula_append(GString *out, const PbExpression *expression, PbSpelling spelling);

/* An expression and a word, each for a place in a phrase. */
char *pb_formula_spell(const PbExpression *expression, PbSpelling spelling);
char *pb_formula_quote(const char *word, PbTextStyle style);

/* The way to the directory in force at `node`, for one that depends on a value. */
void pb_formula_append_directory(GString *out, const PbNode *node, PbTextStyle style);
/* The path of a step's or file's `node`, where that is a template. */
void pb_formula_append_path(GString *out, const PbNode *node, PbTextStyle style);
