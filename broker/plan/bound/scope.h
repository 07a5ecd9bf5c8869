/* What a plan or a grant reaches. `grant` is the bound request for one. Pure. */
#pragma once

#include "plan/bound/plan.h"

/* The flags that a step under it may have. */
PbFlags pb_scope_get_flags(const PbPlan *grant);

/* The accounts that it names and then its requester's, as PbAccount, each once. */
GPtrArray *pb_scope_list_accounts(const PbPlan *grant);

/* The names of the accounts that a plan or a grant acts as, each once. One with another group
 * comes as "USER" and as "USER:GROUP", so that a rule against the account holds for it, and one for
 * the account alone does not. Free only the array. */
const char **pb_scope_list_users(const PbPlan *plan);

gboolean pb_scope_has_account(const PbPlan *grant, const PbAccount *account);
gboolean pb_scope_has_step(const PbPlan *grant, const PbStep *step);
