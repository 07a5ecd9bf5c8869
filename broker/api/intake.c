#include "api/intake.h"

#include "api/waiters.h"
#include "base/error.h"
#include "execute/command.h"
#include "execute/limits.h"
#include "job/approval.h"
#include "job/proposal.h"
#include "plan/language/member.h"
#include "plan/show/render.h"
#include "resolve/resolve.h"

#include <string.h>
#include <unistd.h>

typedef struct {
    PbCall *call;
    gboolean is_check;
    PbArrival arrival;
    /* From the thread */
    char *key;
    char *hash;
    PbPrepared prepared;
    GError *error;
} Intake;

static void intake_free(Intake *intake)
{
    pb_prepared_clear(&intake->prepared);
    g_clear_error(&intake->error);
    g_free(intake->key);
    g_free(intake->hash);
    g_free(intake);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Intake, intake_free)

static gboolean check_machine(const PbPlan *plan, const PbFlow *flow, GError **error)
{
    PbLimits limits = flow->node->limits;
    const char *lacking = flow->kind == PB_FLOW_LIMITS ? pb_limits_keep_enforceable(&limits) : NULL;

    if (lacking)
        return pb_refuse(error, flow->node->pointer, lacking,
                         "this machine cannot enforce the limit, since its cgroup v2 controller is "
                         "missing; remove the limit");
    if (flow->kind == PB_FLOW_STEP &&
        pb_plan_get_step(plan, flow->first_step)->context->workspace &&
        access(PB_BUBBLEWRAP, X_OK) < 0)
        return pb_refuse(error, flow->node->pointer, NULL,
                         "a sandbox needs " PB_BUBBLEWRAP
                         "; ask an administrator to install bubblewrap");
    for (guint i = 0; i < flow->children->len; i++) {
        if (!check_machine(plan, pb_flow_child(flow, i), error))
            return FALSE;
    }
    return TRUE;
}

static gboolean render(PbPrepared *prepared, gboolean audit_text, GError **error)
{
    prepared->rendering = pb_render_plan(prepared->plan, PB_RENDER_WHOLE);
    /* A preview holds the rendering with JSON's escapes, and the request twice more. */
    if (strlen(prepared->rendering) > PB_MAX_REPLY_BYTES / 2)
        return pb_fail(error, PB_ERROR_LIMIT_EXCEEDED,
                       "spelled out for an approver, the plan takes more than %d bytes; split it",
                       PB_MAX_REPLY_BYTES / 2);
    prepared->digest = pb_render_digest(prepared->rendering);
    if (!audit_text)
        prepared->audit_rendering = pb_render_plan(prepared->plan, PB_RENDER_TEXT_AS_HASH);
    return TRUE;
}

static void note_id(Intake *intake, const PbRequest *request, uid_t uid)
{
    g_autofree char *scoped = g_strdup_printf("%u:%s", uid, pb_request_get_options(request)->id);

    intake->key = g_compute_checksum_for_string(G_CHECKSUM_SHA256, scoped, -1);
    intake->hash = g_strdup(pb_request_get_hash(request));
}

/* In a thread. It reads only what does not change: the configuration and the call. */
static void prepare(gpointer data)
{
    Intake *intake = data;
    const PbConfig *config = intake->call->broker->config;
    const uid_t uid = intake->call->peer->user->uid;
    GError **error = &intake->error;
    const char *text;

    g_variant_get(intake->call->arguments, "(&s)", &text);
    g_autoptr(PbRequest) request =
        pb_request_new(text, strlen(text), (const char *const *)config->environment, error);
    if (!request)
        return;
    if (pb_request_get_options(request)->id)
        note_id(intake, request, uid);
    if (!intake->is_check && intake->arrival != PB_ARRIVAL_STREAM &&
        pb_request_reads_requester(request)) {
        pb_fail(error, PB_ERROR_INVALID_REQUEST,
                "the plan reads from the requester, and only Stream gives it input; call Stream, "
                "or pass the input as \"text\"");
        return;
    }

    PbFacts *facts = pb_resolve(request, uid, config->path, error);
    PbPlan *plan = facts ? pb_plan_bind(g_steal_pointer(&request), facts, error) : NULL;
    intake->prepared.plan = plan;
    if (plan && check_machine(plan, pb_plan_get_flow(plan), error))
        render(&intake->prepared, config->audit_text || intake->is_check, error);
}

static void reject(PbCall *call, const GError *error)
{
    PbUser *user = call->peer->user;
    const PbAuditSubject subject = {NULL, NULL, user->uid, call->peer->pid};
    g_autofree char *name = pb_error_to_bus_name(error);

    if (pb_user_has_audit_room(user, call->broker->config)) {
        GString *record = pb_audit_rejected(&subject, name, error->message);

        pb_user_charge_audit(user, record->len);
        pb_journal_send(record, NULL, NULL);
    }
    pb_call_refuse(call, error);
}

static void on_checked(GObject *source, GAsyncResult *result, gpointer data)
{
    g_autoptr(Intake) intake = data;
    g_autoptr(PbPolicy) policy = pb_policy_check_finish(result, &intake->error);
    const PbPrepared *prepared = &intake->prepared;

    if (!policy) {
        pb_call_fail(intake->call, PB_ERROR_FAILED, "polkit-unavailable: " PB_POLKIT_UNAVAILABLE,
                     intake->error->message);
        return;
    }

    char *preview = pb_preview_format(prepared->plan, prepared->rendering, prepared->digest,
                                      intake->call->peer->pid, policy);
    pb_call_answer(intake->call, g_variant_new("(@s)", g_variant_new_take_string(preview)));
}

static void continue_check(gpointer data)
{
    Intake *intake = data;
    const PbSubject subject = pb_peer_get_subject(intake->call->peer);

    g_clear_pointer(&intake->call->arguments, g_variant_unref);
    if (intake->error) {
        pb_call_refuse(intake->call, intake->error);
        intake_free(intake);
        return;
    }
    pb_policy_check_async(intake->prepared.plan, &subject, intake->call->peer->left, on_checked,
                          intake);
}

static void retry(const Intake *intake, const PbEntry *entry)
{
    PbCall *call = intake->call;
    PbJob *job = g_hash_table_lookup(call->broker->jobs, pb_entry_get_job(entry));

    if (g_strcmp0(pb_entry_get_header(entry)->request, intake->hash) != 0) {
        g_autoptr(GError) error = NULL;

        pb_fail(&error, PB_ERROR_ID_CONFLICT,
                "/id: job %s has this id and another request; if this is a retry, \"planctl wait "
                "%s\" gives its result, and otherwise choose a new id",
                pb_entry_get_job(entry), pb_entry_get_job(entry));
        reject(call, error);
        return;
    }
    call->job = g_strdup(pb_entry_get_job(entry));
    call->holds_place = FALSE;
    pb_user_leave_place(call->peer->user);
    if (job)
        pb_approval_open_dialog(job, call->peer);
    pb_waiters_add_arrival(job, call, intake->arrival);
}

static void continue_submit(gpointer data)
{
    g_autoptr(Intake) intake = data;
    PbCall *call = intake->call;
    const PbEntry *earlier =
        intake->key ? pb_store_find_key(call->broker->store, intake->key) : NULL;

    g_clear_pointer(&call->arguments, g_variant_unref);
    /* A retry gets its job even if the plan could not be bound again, as after a removal. */
    if (earlier)
        retry(intake, earlier);
    else if (intake->error ||
             !pb_job_start(call, intake->arrival, &intake->prepared, intake->key, &intake->error))
        reject(call, intake->error);
}

static gboolean admit(PbCall *call, gboolean is_check, GError **error)
{
    PbUser *user = call->peer->user;

    /* Refused here, so that it does not wait for a thread in memory. */
    if (!pb_request_check_size(g_variant_get_size(call->arguments) - 1, error))
        return FALSE;
    if (call->broker->stopping && !is_check)
        return pb_fail(error, PB_ERROR_BUSY, PB_RESTARTING);
    if (!is_check && !pb_user_has_audit_room(user, call->broker->config))
        return pb_fail(error, PB_ERROR_BUSY,
                       "too many of your requests were rejected or denied within a minute; wait, "
                       "and try plans with Check first");
    call->holds_place = pb_user_take_place(user, call->broker->config, error);
    return call->holds_place;
}

static void take_in(PbCall *call, gboolean is_check, PbArrival arrival)
{
    const Intake intake = {call, is_check, arrival};
    g_autoptr(GError) error = NULL;

    if (admit(call, is_check, &error))
        pb_user_run_in_thread(call->peer->user, prepare,
                              is_check ? continue_check : continue_submit,
                              g_memdup2(&intake, sizeof intake));
    else if (is_check)
        pb_call_refuse(call, error);
    else
        reject(call, error);
}

void pb_intake_check(PbCall *call)
{
    take_in(call, TRUE, PB_ARRIVAL_EXECUTE);
}

void pb_intake_submit(PbCall *call, PbArrival arrival)
{
    take_in(call, FALSE, arrival);
}
