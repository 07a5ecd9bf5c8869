/* What holds for a whole plan, and so is said once above its steps: a timeout and a umask that are
 * not the usual ones. */
#pragma once

#include "plan/bound/plan.h"

/* The umask of the first command. */
guint pb_terms_find_umask(const PbPlan *plan);

/* Whether saying `shared` tells the `umask` of a step or file. */
gboolean pb_terms_cover_umask(guint shared, guint umask, gboolean escalated);

/* In the largest unit that divides it. */
void pb_terms_append_duration(GString *out, guint seconds);

/* Appends the heading, or returns FALSE where there is nothing to say. */
gboolean pb_terms_phrase(GString *out, const PbPlan *plan, guint umask);
