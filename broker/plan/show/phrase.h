/* The wording that the full rendering and the dialog share. Every phrase is one line, and all
 * that a requester wrote stands quoted or escaped in it. */
#pragma once

#include "base/text.h"
#include "plan/bound/plan.h"

/* "[ROOT]", "[ROOT as toor]" or "[as postgres]". */
void pb_phrase_identity(GString *out, const PbAccount *account, PbTextStyle style);

/* A step's flags, then its command or file operation. */
void pb_phrase_step(GString *out, const PbStep *step, PbTextStyle style);

void pb_phrase_variable(GString *out, const char *assignment, PbTextStyle style);
void pb_phrase_sandbox(GString *out, const PbContext *context, PbTextStyle style);

/* What a redirect, input, exit-code or limits node does. Not its text. */
void pb_phrase_modifier(GString *out, const PbPlan *plan, const PbFlow *flow, PbTextStyle style);

/* The lines of `text`, each escaped and behind `mark` and a space, added to `lines`. It stops once
 * there are more than `most`. */
void pb_phrase_text(GPtrArray *lines, const char *text, char mark, PbTextStyle style, guint most);

/* The directory that every command runs in, or NULL. */
const char *pb_phrase_find_shared_directory(const PbPlan *plan);

/* Sentences about the flags that need an approver's care. `shown` selects steps; NULL is all. */
GPtrArray *pb_phrase_warnings(const PbPlan *plan, const gboolean *shown);
