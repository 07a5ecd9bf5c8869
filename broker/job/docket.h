/* Fillings that are checked together, as a bound plan of their own, and what an earlier answer of a
 * person means for them. */
#pragma once

#include "authorize/policy.h"
#include "config/config.h"
#include "plan/language/filling.h"

/* What a job's questions have settled so far. */
typedef struct {
    PbPlan *plan;
    PbPolicy *policy; /* as it was at the start; every "ask" that counted was approved */
    guint questions;
    GPtrArray *strays; /* PbFlow: those that were granted with other values than expected */
} PbGrounds;

typedef struct {
    GPtrArray *fillings;
    PbPlan *plan;
    PbPolicy *policy;
} PbDocket;

/* Takes `fillings`. */
PbDocket *pb_docket_new(GPtrArray *fillings);
void pb_docket_free(PbDocket *docket);

/* Makes its plan, as intake makes a job's. It may hang, and is safe in a thread. */
gboolean pb_docket_bind(PbDocket *docket, const PbPlan *whole, const PbConfig *config,
                        GError **error);

/* Takes `policy`, which is about its plan. An "ask" that the first answer covers becomes "allow",
 * and an "allow" becomes "ask" where a person was shown other input for a step. No "deny" changes.
 */
void pb_docket_set_policy(PbDocket *docket, PbPolicy *policy, const PbGrounds *grounds);

/* The place of each filling's step or file in the docket's plan. */
guint *pb_docket_locate(const PbDocket *docket);

/* Whether the first answer was about this template, so that it need not share a later question. */
gboolean pb_grounds_may_cover(const PbGrounds *grounds, const PbFilling *filling);
