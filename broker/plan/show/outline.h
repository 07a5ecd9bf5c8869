/* The one walk from a plan to its rows. All that changes what runs is in them, and all that a
 * requester wrote stands quoted or escaped, within one row. */
#pragma once

#include "plan/show/sheet.h"

/* Warnings come first. */
PbRows *pb_outline_plan(const PbPlan *plan, PbRenderMode mode);
PbRows *pb_outline_sequel(const PbPlan *plan, const PbSequel *sequel, PbRenderMode mode);
/* `sequel` may be NULL. */
PbRows *pb_outline_briefly(const PbPlan *plan, const PbSequel *sequel, const PbBrief *brief);

/* The directory that every command runs in, or NULL. */
const char *pb_outline_find_shared_directory(const PbPlan *plan);

/* Whether `steps`, which has an entry for each step, selects any beneath `flow`. */
gboolean pb_outline_selects(const gboolean *steps, const PbFlow *flow);
