#include "job/weigh.h"

static PbBalance turn_down(PbError code, char *message)
{
    return (PbBalance){PB_EVENT_TURNED_DOWN, PB_AUTHORITY_NONE, code, message};
}

/* Only the two returns after every refusal let anything run without a person. */
PbBalance pb_weigh(const PbPlan *plan, const PbCheckReport *report, PbCover *cover)
{
    const gboolean is_root = pb_plan_get_requester(plan)->uid == 0;

    if (!report->policy)
        return turn_down(PB_ERROR_POLKIT_UNAVAILABLE,
                         g_strdup_printf(PB_POLKIT_UNAVAILABLE, report->policy_error->message));
    if (pb_error_get_code(report->account_error) == PB_ERROR_ACCESS_DENIED)
        return turn_down(PB_ERROR_ACCOUNT_DENIED, g_strdup(report->account_error->message));
    if (report->policy->at_once == PB_DECISION_DENY)
        return turn_down(PB_ERROR_POLICY_DENIED, pb_policy_explain_denial(report->policy, plan));
    if (report->account_error)
        return turn_down(
            PB_ERROR_ESCALATOR_FAILED,
            g_strdup_printf("%s; run \"planctl doctor\"", report->account_error->message));
    if (report->policy->at_once == PB_DECISION_ALLOW)
        return (PbBalance){PB_EVENT_ALLOWED, is_root ? PB_AUTHORITY_ROOT : PB_AUTHORITY_RULE};

    const PbGrantName *grant = pb_cover_claim(cover, plan, report->policy);
    if (grant)
        return (PbBalance){PB_EVENT_ALLOWED, PB_AUTHORITY_GRANT, .grant = *grant};
    return (PbBalance){PB_EVENT_NEEDS_PERSON};
}

PbRuling pb_balance_to_ruling(const PbBalance *balance)
{
    return (PbRuling){
        balance->authority, {balance->code, balance->message}, .grant = balance->grant};
}

void pb_balance_clear(PbBalance *balance)
{
    g_clear_pointer(&balance->message, g_free);
}
