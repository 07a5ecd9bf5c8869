#include "job/docket.h"

#include "authorize/weight.h"
#include "resolve/changes.h"
#include "resolve/resolve.h"

PbDocket *pb_docket_new(GPtrArray *fillings)
{
    return g_memdup2(&(PbDocket){fillings}, sizeof(PbDocket));
}

void pb_docket_free(PbDocket *docket)
{
    g_clear_pointer(&docket->policy, pb_policy_free);
    g_clear_pointer(&docket->plan, pb_plan_unref);
    g_ptr_array_unref(docket->fillings);
    g_free(docket);
}

gboolean pb_docket_bind(PbDocket *docket, const PbPlan *whole, const PbConfig *config,
                        GError **error)
{
    g_autoptr(PbRequest) request =
        pb_fillings_to_request(docket->fillings, pb_plan_get_request(whole), error);
    PbFacts *facts =
        request ? pb_resolve(request, pb_plan_get_requester(whole)->uid, config->path, error)
                : NULL;

    if (facts) /* it has no undo, which alone could fail */
        pb_resolve_changes(facts, request, &(PbChangeTerms){config->copy_bytes}, NULL);
    docket->plan = facts ? pb_plan_bind(g_steal_pointer(&request), facts, error) : NULL;
    return docket->plan && pb_weight_check_plan(docket->plan, error);
}

guint *pb_docket_locate(const PbDocket *docket)
{
    guint *places = g_new(guint, docket->fillings->len);
    guint steps = 0;
    guint files = 0;

    for (guint i = 0; i < docket->fillings->len; i++)
        places[i] = ((const PbFilling *)docket->fillings->pdata[i])->flow->file == PB_NO_FILE
                        ? steps++
                        : files++;
    return places;
}

gboolean pb_grounds_may_cover(const PbGrounds *grounds, const PbFilling *filling)
{
    const PbFlow *flow = filling->flow;

    if (filling->differs || flow->use != PB_USE_OPEN)
        return FALSE;
    if (flow->file != PB_NO_FILE)
        return !pb_file_is_deferred(pb_plan_get_file(grounds->plan, (guint)flow->file));
    return flow->kind == PB_FLOW_STEP &&
           !pb_step_is_deferred(pb_plan_get_step(grounds->plan, flow->first_step));
}

static gboolean has_same_program(const PbStep *shown, const PbStep *filled)
{
    return !shown->command || ((shown->flags | filled->flags) & PB_FLAG_LATE) ||
           g_str_equal(shown->command[0], filled->command[0]);
}

/* A template that a rule allowed may have been left out of the dialog. */
static gboolean is_covered(const PbDocket *docket, const PbFilling *filling, guint place,
                           const PbGrounds *grounds)
{
    const PbFlow *flow = filling->flow;

    if (!pb_grounds_may_cover(grounds, filling))
        return FALSE;
    if (flow->file != PB_NO_FILE)
        return grounds->policy->files[flow->file].decision == PB_DECISION_ASK &&
               !pb_plan_get_file(docket->plan, place)->escalated;

    const PbStep *filled = pb_plan_get_step(docket->plan, place);

    return grounds->policy->steps[flow->first_step].decision == PB_DECISION_ASK &&
           filled->is_plain &&
           has_same_program(pb_plan_get_step(grounds->plan, flow->first_step), filled);
}

void pb_docket_set_policy(PbDocket *docket, PbPolicy *policy, const PbGrounds *grounds)
{
    g_autofree guint *places = pb_docket_locate(docket);

    docket->policy = policy;
    for (guint i = 0; i < docket->fillings->len; i++) {
        const PbFilling *filling = docket->fillings->pdata[i];
        PbVerdict *verdict =
            &(filling->flow->file == PB_NO_FILE ? policy->steps : policy->files)[places[i]];

        if (verdict->decision == PB_DECISION_ASK && is_covered(docket, filling, places[i], grounds))
            verdict->decision = PB_DECISION_ALLOW;
        else if (filling->differs && grounds->questions > 0 && pb_node_feeds(filling->flow->node))
            verdict->decision = MAX(verdict->decision, PB_DECISION_ASK);
    }
    if (policy->computing.decision == PB_DECISION_ASK &&
        grounds->policy->computing.decision == PB_DECISION_ASK)
        policy->computing.decision = PB_DECISION_ALLOW;
    pb_policy_sum_up(policy, docket->plan);
}
