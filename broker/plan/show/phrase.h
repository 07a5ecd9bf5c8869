/* The wording of a plan's parts. Every phrase is one line, and all
 * that a requester wrote stands quoted or escaped in it. */
#pragma once

#include "plan/bound/plan.h"
#include "plan/show/formula.h"

/* "[ROOT]", "[ROOT as toor]" or "[as postgres]". */
void pb_phrase_identity(GString *out, const PbAccount *account, PbTextStyle style);

/* The step's flags, and then `use`. Returns FALSE where there is nothing to say. */
gboolean pb_phrase_flags(GString *out, const PbStep *step, const char *use);

/* What a warning says of `steps` (PbStep), which are all changeable. */
void pb_phrase_changeable(GString *out, const GPtrArray *steps, PbTextStyle style);

/* A step's command or operation, without any text that it prints or writes. */
void pb_phrase_work(GString *out, const PbStep *step, PbSpelling spelling);

/* `node` is a setenv. A secret's value is left out. */
void pb_phrase_variable(GString *out, const PbNode *node, PbTextStyle style);
void pb_phrase_sandbox(GString *out, const PbContext *context, PbTextStyle style);

/* What a node does to the one beneath it. Not its text. `file` is the one that it opens, or NULL.
 */
void pb_phrase_modifier(GString *out, const PbFlow *flow, const PbFile *file, PbSpelling spelling);
/* A let, test, status or exit. */
void pb_phrase_logic(GString *out, const PbNode *node, PbSpelling spelling);
/* Adds a loop's own limit, if it has one, to the heading that `out` holds. */
void pb_phrase_rounds(GString *out, const PbNode *node);

/* Appends `heading` without its colon, so that more can be said before that. */
void pb_phrase_open_heading(GString *out, const char *heading);
