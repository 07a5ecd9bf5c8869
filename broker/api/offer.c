#include "api/offer.h"

#include "api/intake.h"
#include "api/waiters.h"
#include "base/json.h"
#include "plan/bound/scope.h"

#include <string.h>

typedef struct {
    PbCall *call;
    PbPeer *requester;
    char *request;
    PbProposal *proposal; /* these two from the thread */
    GError *error;
} Offer;

/* For the identities of the job's plan, and for plain steps only. */
static char *write_request(const PbCall *call, const PbJob *job, guint seconds)
{
    g_autofree const char **users = pb_scope_list_users(pb_job_get_plan(job));
    g_autofree char *reason = g_strdup_printf("offered by uid %u in answer to job %s",
                                              pb_call_get_uid(call), pb_job_get_id(job));
    GString *out = g_string_new("{");

    pb_json_add_string(out, "reason", reason);
    pb_json_begin_object(out, "grant");
    pb_grant_terms_write(out, &(PbGrantTerms){seconds, (GStrv)users});
    pb_json_end_object(out);
    pb_json_end_object(out);
    return g_string_free(out, FALSE);
}

/* In a thread. */
static void prepare(gpointer data)
{
    Offer *offer = data;
    PbRequest *request =
        pb_request_new(offer->request, strlen(offer->request), NULL, &offer->error);

    if (request)
        offer->proposal = pb_intake_propose(request, offer->requester, FALSE, &offer->error);
}

static void begin_job(gpointer data)
{
    g_autofree Offer *offer = data;
    PbJob *job = NULL;

    if (offer->proposal) {
        pb_proposal_mark_as_offer(offer->proposal);
        job = pb_job_begin(offer->proposal, offer->requester, NULL, &offer->error);
    }
    if (job) {
        pb_call_set_job(offer->call, pb_job_get_id(job));
        pb_waiters_add_arrival(job, offer->call, PB_ARRIVAL_SUBMIT, (PbStreamOptions){0});
    } else {
        pb_user_leave_place(pb_peer_get_user(offer->requester));
        pb_call_refuse(offer->call, offer->error);
        g_clear_pointer(&offer->proposal, pb_proposal_free);
        g_error_free(offer->error);
    }
    pb_peer_unref(offer->requester);
    g_free(offer->request);
}

void pb_offer_grant(PbCall *call)
{
    const PbJob *job = pb_registry_find(pb_call_get_job(call));
    g_autoptr(GError) error = NULL;
    guint32 seconds = 0;

    g_variant_get(pb_call_get_arguments(call), "(u)", &seconds);
    if (!job || !g_list_find((GList *)pb_registry_get_pending(), job) ||
        pb_plan_get_grant(pb_job_get_plan(job))) {
        pb_call_fail(call, PB_ERROR_INVALID_REQUEST,
                     "job %s is no plan that waits for an answer, so no grant can go with it",
                     pb_call_get_job(call));
    } else if (pb_peer_is_gone(pb_job_get_requester(job))) {
        pb_call_fail(call, PB_ERROR_INVALID_REQUEST,
                     "the requester of job %s has left, and polkit decides on a grant only with "
                     "them there; approve the plan alone",
                     pb_call_get_job(call));
    } else if (!pb_intake_admit_job(pb_job_get_user(job), &error) ||
               !pb_user_take_place(pb_job_get_user(job), pb_registry_get_config(), &error)) {
        pb_call_refuse(call, error);
    } else {
        const Offer offer = {call, pb_peer_ref(pb_job_get_requester(job)),
                             write_request(call, job, seconds)};

        pb_user_run_in_thread(pb_job_get_user(job), prepare, begin_job,
                              g_memdup2(&offer, sizeof offer));
    }
}
