/* The rows of one step, and the warnings about all of them. */
#pragma once

#include "plan/show/sheet.h"

/* `flow` is NULL for a step that has been filled in. */
void pb_steps_add_one(const PbSheet *sheet, const PbStep *step, const PbFlow *flow, guint depth);

/* About those steps of `plan` that `shown` selects, or all for NULL. */
void pb_steps_add_warnings(const PbSheet *sheet, const PbPlan *plan, const gboolean *shown);

/* Whether it runs in its directory, and that is known. */
gboolean pb_steps_has_directory(const PbStep *step);
/* Whether its row names an identity. */
gboolean pb_steps_has_identity(const PbStep *step);
