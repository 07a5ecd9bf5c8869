/* Checks every step and file of a plan against polkit, without a prompt: always its identity's
 * action, and each further action that applies. */
#pragma once

#include "authorize/polkit.h"
#include "base/states.h"
#include "plan/bound/plan.h"

#define PB_POLKIT_UNAVAILABLE                                                                      \
    "polkit could not be asked (%s), so nothing was allowed or denied; install and start "         \
    "polkitd, then send the plan again"

typedef enum {
    PB_ACTION_RUN_AS_ROOT,
    PB_ACTION_RUN_AS_USER,
    PB_ACTION_RUN_AS_SELF,
    PB_ACTION_RUN_SANDBOXED,
    PB_ACTION_RUN_OPAQUE,
    PB_ACTION_RUN_BACKGROUND,
    PB_ACTION_READ_FILE,
    PB_ACTION_WRITE_FILE,
    PB_ACTION_LIST_NAMES,
    PB_ACTION_GRANT,
    PB_ACTION_RESTORE_FILE,
    PB_ACTION_RUN_AS_GROUP,
    PB_ACTION_RUN_TERMINAL,
    PB_ACTION_COUNT,
} PbAction;

extern const char *const PB_ACTION_IDS[];

typedef struct {
    PbDecision decision;
    PbDecision actions[PB_ACTION_COUNT];
} PbVerdict;

typedef struct {
    PbDecision decision;
    PbDecision at_once; /* without the "ask" of templates that are asked about later */
    PbVerdict *steps;
    PbVerdict *files;
    PbVerdict *restores;
    PbVerdict computing; /* the steps that only compute have copies of it */
    PbVerdict granting;  /* of a request for a grant, which no rule here lets through unasked */
} PbPolicy;

void pb_policy_check_async(PbPlan *plan, const PbSubject *subject, GCancellable *cancellable,
                           GAsyncReadyCallback callback, gpointer data);
PbPolicy *pb_policy_check_finish(GAsyncResult *result, GError **error);
/* Makes the whole plan's two decisions from its verdicts, again after one of those has changed. */
void pb_policy_sum_up(PbPolicy *policy, const PbPlan *plan);

PbPolicy *pb_policy_copy(const PbPolicy *policy, const PbPlan *plan);
void pb_policy_free(PbPolicy *policy);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbPolicy, pb_policy_free)

/* A sentence on the first step or file that is denied. */
char *pb_policy_explain_denial(const PbPolicy *policy, const PbPlan *plan);
