/* The wording of a plan's parts. Every phrase is one line, and all
 * that a requester wrote stands quoted or escaped in it. */
#pragma once

#include "base/text.h"
#include "plan/bound/plan.h"

/* "[ROOT]", "[ROOT as toor]" or "[as postgres]". */
void pb_phrase_identity(GString *out, const PbAccount *account, PbTextStyle style);

void pb_phrase_flags(GString *out, PbFlags flags);

/* What a warning says of `steps` (PbStep), which are all changeable. */
void pb_phrase_changeable(GString *out, const GPtrArray *steps, PbTextStyle style);

/* A step's command or file operation. */
void pb_phrase_work(GString *out, const PbStep *step, PbTextStyle style);

void pb_phrase_variable(GString *out, const char *assignment, PbTextStyle style);
void pb_phrase_sandbox(GString *out, const PbContext *context, PbTextStyle style);

/* What a redirect, input, exit-code or limits node does. Not its text. */
void pb_phrase_modifier(GString *out, const PbPlan *plan, const PbFlow *flow, PbTextStyle style);
