/* How much of polkitd's memory a check's details take. From release 127 on, its unit has 32 MiB.
 *
 * Details are never cut: a rule that denies by a pattern would miss what was left out. A step
 * whose details are too heavy is refused instead. */
#pragma once

#include "plan/bound/plan.h"

#include <polkit/polkit.h>

enum {
    PB_MAX_STEP_ARGUMENTS = 16384,
    /* What one detail weighs besides its text. */
    PB_DETAIL_BYTES = 96,
    PB_MAX_DETAILS_BYTES = 2304 * 1024,
};

/* `details` may be NULL. */
gsize pb_weight_measure(PolkitDetails *details);

/* LimitExceeded, naming the first step that polkit cannot be told about. For any thread. */
gboolean pb_weight_check_plan(const PbPlan *plan, GError **error);
