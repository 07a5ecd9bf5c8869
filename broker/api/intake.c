#include "api/intake.h"

#include "api/retry.h"
#include "audit/audit.h"
#include "authorize/weight.h"
#include "common/feed.h"
#include "execute/command.h"
#include "execute/limits.h"
#include "plan/language/member.h"
#include "resolve/changes.h"
#include "resolve/resolve.h"

#include <string.h>
#include <unistd.h>

typedef struct {
    PbCall *call;
    gboolean is_check;
    PbArrival arrival;
    PbStreamOptions streams;
    /* From the thread */
    PbRetryMarks marks;
    gboolean is_valid; /* the request is, whether or not it could be bound */
    PbProposal *proposal;
    GError *error;
} Intake;

static void intake_free(Intake *intake)
{
    g_clear_pointer(&intake->proposal, pb_proposal_free);
    g_clear_error(&intake->error);
    pb_retry_marks_clear(&intake->marks);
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

static gboolean check_grant(const PbGrantTerms *grant, GError **error)
{
    const guint most = (guint)pb_registry_get_config()->grant_seconds;

    if (grant && most == 0)
        return pb_fail(error, PB_ERROR_ACCESS_DENIED,
                       "grants are turned off here, by MaxGrantSeconds in planbroker.conf; send "
                       "plans one by one");
    return !grant || grant->seconds <= most ||
           pb_fail(error, PB_ERROR_LIMIT_EXCEEDED,
                   "/grant/seconds: a grant lasts at most %u s here, by MaxGrantSeconds in "
                   "planbroker.conf; ask for less",
                   most);
}

PbProposal *pb_intake_propose(PbRequest *request, const PbPeer *requester, gboolean is_check,
                              GError **error)
{
    const PbConfig *config = pb_registry_get_config();
    const PbChangeTerms terms = {config->copy_bytes, TRUE, pb_peer_may_review(requester)};
    g_autoptr(PbFacts) facts =
        pb_resolve(request, pb_peer_get_subject(requester).uid, config->path, error);
    g_autoptr(PbAccount) login = pb_resolve_login(pb_peer_get_pid(requester));

    if (!facts || !pb_resolve_changes(facts, request, &terms, error)) {
        pb_request_free(request);
        return NULL;
    }
    if (login)
        facts->login = login->uid;

    g_autoptr(PbPlan) plan = pb_plan_bind(request, g_steal_pointer(&facts), error);
    if (!plan || !check_grant(pb_plan_get_grant(plan), error) ||
        !check_machine(plan, pb_plan_get_flow(plan), error) || !pb_weight_check_plan(plan, error))
        return NULL;
    return pb_proposal_new(plan, NULL, config->audit_text || is_check, error);
}

/* In a thread. It reads only what does not change: the configuration and the call. */
static void prepare(gpointer data)
{
    Intake *intake = data;
    const PbConfig *config = pb_registry_get_config();
    const uid_t uid = pb_call_get_uid(intake->call);
    GError **error = &intake->error;
    const char *text;

    g_variant_get_child(pb_call_get_arguments(intake->call), 0, "&s", &text);
    g_autoptr(PbRequest) request =
        pb_request_new(text, strlen(text), (const char *const *)config->environment, error);
    if (!intake->is_check && (!request || pb_request_get_options(request)->id))
        pb_retry_read_marks(&intake->marks, text, uid);
    if (!request)
        return;
    intake->is_valid = TRUE;
    if (!intake->is_check && intake->arrival != PB_ARRIVAL_STREAM &&
        pb_request_reads_requester(request)) {
        pb_fail(
            error, PB_ERROR_INVALID_REQUEST, "%s",
            pb_request_get_options(request)->terminal
                ? "the plan has a terminal, and only Stream gives it input; call StreamWith, or "
                  "use \"planctl run --tty\""
                : "the plan reads from the requester, and only Stream gives it input; call Stream, "
                  "or pass the input as \"text\"");
        return;
    }

    intake->proposal = pb_intake_propose(g_steal_pointer(&request), pb_call_get_peer(intake->call),
                                         intake->is_check, error);
}

static void reject(PbCall *call, const GError *error)
{
    PbUser *user = pb_call_get_user(call);
    const PbAuditSubject subject = {NULL, NULL, pb_user_get_uid(user),
                                    pb_peer_get_pid(pb_call_get_peer(call))};
    g_autofree char *name = pb_error_to_bus_name(error);

    if (pb_user_has_audit_room(user, pb_registry_get_config())) {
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

    if (!policy) {
        pb_call_fail(intake->call, PB_ERROR_FAILED, "polkit-unavailable: " PB_POLKIT_UNAVAILABLE,
                     intake->error->message);
        return;
    }

    char *preview = pb_proposal_take_preview(
        intake->proposal, pb_peer_get_pid(pb_call_get_peer(intake->call)), policy);
    pb_call_answer(intake->call, g_variant_new("(@s)", g_variant_new_take_string(preview)));
}

static void continue_check(gpointer data)
{
    Intake *intake = data;
    const PbPeer *peer = pb_call_get_peer(intake->call);
    const PbSubject subject = pb_peer_get_subject(peer);

    pb_call_drop_arguments(intake->call);
    if (intake->error) {
        pb_call_refuse(intake->call, intake->error);
        intake_free(intake);
        return;
    }
    pb_policy_check_async(pb_proposal_get_plan(intake->proposal), &subject,
                          pb_peer_get_presence(peer), on_checked, intake);
}

static void retry(const Intake *intake, const PbEntry *entry)
{
    PbCall *call = intake->call;
    PbJob *job = pb_registry_find(pb_entry_get_job(entry));

    if (!pb_retry_is_same(&intake->marks, entry)) {
        g_autoptr(GError) error = NULL;

        pb_fail(&error, PB_ERROR_ID_CONFLICT,
                "/id: job %s has this id and another request; if this is a retry, \"planctl wait "
                "%s\" gives its result, and otherwise choose a new id",
                pb_entry_get_job(entry), pb_entry_get_job(entry));
        reject(call, error);
        return;
    }
    pb_call_set_job(call, pb_entry_get_job(entry));
    pb_call_leave_place(call);
    if (job)
        pb_job_ask(job, pb_call_get_peer(call), PB_ASK_ANYWHERE);
    pb_waiters_add_arrival(job, call, intake->arrival, intake->streams);
}

static gboolean check_parent(Intake *intake)
{
    const char *parent = pb_plan_get_options(pb_proposal_get_plan(intake->proposal))->parent;
    const PbEntry *entry = parent ? pb_store_find(pb_registry_get_store(), parent) : NULL;

    return !parent || (entry && pb_entry_get_header(entry)->uid == pb_call_get_uid(intake->call)) ||
           pb_refuse(&intake->error, "", "parent", "you have no job %s; remove this member",
                     parent);
}

static void begin_job(Intake *intake)
{
    PbCall *call = intake->call;
    PbJob *job = check_parent(intake) ? pb_job_begin(intake->proposal, pb_call_get_peer(call),
                                                     intake->marks.key, &intake->error)
                                      : NULL;

    if (!job) {
        reject(call, intake->error);
        return;
    }
    intake->proposal = NULL;
    pb_call_set_job(call, pb_job_get_id(job));
    pb_call_pass_place_on(call);
    pb_waiters_add_arrival(job, call, intake->arrival, intake->streams);
}

static void continue_submit(gpointer data)
{
    g_autoptr(Intake) intake = data;
    PbCall *call = intake->call;
    const PbEntry *earlier = pb_retry_find_id(&intake->marks);

    pb_call_drop_arguments(call);
    /* A retry gets its job even if the plan could not be made again, as after a removal. */
    if (earlier && (intake->is_valid || pb_retry_is_same(&intake->marks, earlier)))
        retry(intake, earlier);
    else if (intake->marks.is_reference)
        pb_retry_refuse_as_unknown(call);
    else if (intake->error)
        reject(call, intake->error);
    else
        begin_job(intake);
}

gboolean pb_intake_admit_job(PbUser *user, GError **error)
{
    if (!pb_registry_is_serving(error))
        return FALSE;
    return pb_user_has_audit_room(user, pb_registry_get_config()) ||
           pb_fail(error, PB_ERROR_BUSY,
                   "too many of your requests were rejected or denied within a minute; wait, "
                   "and try plans with Check first");
}

static gboolean admit(PbCall *call, gboolean is_check, GError **error)
{
    PbUser *user = pb_call_get_user(call);
    g_autoptr(GVariant) request = g_variant_get_child_value(pb_call_get_arguments(call), 0);

    /* Refused here, so that it does not wait for a thread in memory. */
    if (!pb_request_check_size(g_variant_get_size(request) - 1, error))
        return FALSE;
    if (!is_check && !pb_intake_admit_job(user, error))
        return FALSE;
    return pb_call_take_place(call, pb_registry_get_config(), error);
}

static void take_in(const Intake *intake)
{
    PbCall *call = intake->call;
    g_autoptr(GError) error = NULL;

    if (admit(call, intake->is_check, &error))
        pb_user_run_in_thread(pb_call_get_user(call), prepare,
                              intake->is_check ? continue_check : continue_submit,
                              g_memdup2(intake, sizeof *intake));
    else if (intake->is_check)
        pb_call_refuse(call, error);
    else
        reject(call, error);
}

void pb_intake_check(PbCall *call)
{
    take_in(&(Intake){call, .is_check = TRUE});
}

void pb_intake_submit(PbCall *call, PbArrival arrival)
{
    take_in(&(Intake){call, .arrival = arrival});
}

static gboolean read_window(const char *text, PbWindow *window)
{
    g_auto(GStrv) parts = g_strsplit(text, "x", 2);
    guint64 rows = 0;
    guint64 columns = 0;

    if (!parts[0] || !parts[1] ||
        !g_ascii_string_to_unsigned(parts[0], 10, 1, G_MAXUINT16, &rows, NULL) ||
        !g_ascii_string_to_unsigned(parts[1], 10, 1, G_MAXUINT16, &columns, NULL))
        return FALSE;
    *window = (PbWindow){(guint16)rows, (guint16)columns};
    return TRUE;
}

/* Each is known and comes once, so a long list is refused at its start. */
static gboolean read_stream_options(const PbCall *call, PbStreamOptions *options)
{
    g_autoptr(GVariant) names = g_variant_get_child_value(pb_call_get_arguments(call), 1);

    for (gsize i = 0; i < g_variant_n_children(names); i++) {
        const gboolean is_piped = options->piped[PB_STDOUT] || options->piped[PB_STDERR];
        const char *name;

        g_variant_get_child(names, i, "&s", &name);
        if (g_str_equal(name, PB_STREAM_JOINED_OUTPUT) && !options->joined)
            options->joined = TRUE;
        else if (g_str_equal(name, PB_STREAM_INCIDENTAL_INPUT) && !options->incidental)
            options->incidental = TRUE;
        else if (g_str_equal(name, PB_STREAM_PIPED_STDOUT) && !is_piped)
            options->piped[PB_STDOUT] = TRUE;
        else if (g_str_equal(name, PB_STREAM_PIPED_STDERR) && !is_piped)
            options->piped[PB_STDERR] = TRUE;
        else if (!g_str_has_prefix(name, PB_STREAM_WINDOW) || options->window.rows ||
                 !read_window(name + strlen(PB_STREAM_WINDOW), &options->window))
            return FALSE;
    }
    return TRUE;
}

void pb_intake_stream_with(PbCall *call)
{
    Intake intake = {call, .arrival = PB_ARRIVAL_STREAM, .streams.framed = TRUE};

    if (read_stream_options(call, &intake.streams))
        take_in(&intake);
    else
        pb_call_fail(call, PB_ERROR_INVALID_REQUEST,
                     "an option must be \"" PB_STREAM_JOINED_OUTPUT
                     "\", \"" PB_STREAM_INCIDENTAL_INPUT "\", \"" PB_STREAM_WINDOW
                     "ROWSxCOLUMNS\", or one of \"" PB_STREAM_PIPED_STDOUT
                     "\" and \"" PB_STREAM_PIPED_STDERR "\", and come once");
}
