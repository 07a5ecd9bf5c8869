/* What Check and Describe answer. */
#pragma once

#include "authorize/policy.h"

/* `policy` is NULL when polkit gave no answer. */
char *pb_preview_format(const PbPlan *plan, const char *rendering, const char *digest, pid_t pid,
                        const PbPolicy *policy);

/* The members that name a step, in a preview and in a result alike. */
void pb_preview_add_step(GString *out, const PbStep *step);
