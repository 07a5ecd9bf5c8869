/* The whole plan as an indented tree, and its digest.
 *
 * The text is safe to print, and two plans that would run differently never render alike. The
 * digest is the hash of that text, so a client can compute it from what it showed. */
#pragma once

#include "plan/bound/plan.h"

typedef enum {
    PB_RENDER_WHOLE,
    PB_RENDER_TEXT_AS_HASH, /* for the audit: input and file text as size and hash */
} PbRenderMode;

char *pb_render_plan(const PbPlan *plan, PbRenderMode mode);
char *pb_render_digest(const char *rendering);

/* One step on one line, without its number and context. */
char *pb_render_step(const PbStep *step);

/* One short line for lists: the first step, and how many follow. */
char *pb_render_summary(const PbPlan *plan);
