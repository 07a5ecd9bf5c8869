/* The whole plan as an indented tree, and single lines about it.
 *
 * The text is safe to print, and two plans that would run differently never render alike. The
 * digest is pb_text_digest() of that text, so a client can compute it from what it showed. */
#pragma once

#include "plan/show/outline.h"

char *pb_render_plan(const PbPlan *plan, PbRenderMode mode);

/* One step on one line, without its number and context. */
char *pb_render_step(const PbStep *step);
/* The same, cut short where it is long. */
char *pb_render_step_briefly(const PbStep *step);

/* One short line for lists: the first step that does more than print, and how many others there
 * are. */
char *pb_render_summary(const PbPlan *plan);
