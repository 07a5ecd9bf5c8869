/* What polkit and the grants in force say of a plan, as members of its preview. */
#pragma once

#include "authorize/policy.h"

/* `policy` is NULL when polkit gave no answer. `is_whole` is FALSE for what was filled in. */
void pb_verdicts_write(GString *out, const PbPlan *plan, const PbPolicy *policy, gboolean is_whole);

/* The members that name a step, in a preview and in a result alike. */
void pb_verdicts_name_step(GString *out, const PbStep *step);
