/* What a grant reaches. `grant` is the bound request for it. Pure. */
#pragma once

#include "plan/bound/plan.h"

/* The flags that a step under it may have. */
PbFlags pb_scope_get_flags(const PbPlan *grant);

/* The accounts that it names and then its requester's, as PbAccount, each once. */
GPtrArray *pb_scope_list_accounts(const PbPlan *grant);

gboolean pb_scope_has_account(const PbPlan *grant, const PbAccount *account);
gboolean pb_scope_has_step(const PbPlan *grant, const PbStep *step);
