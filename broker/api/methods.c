#include "api/methods.h"

#include "api/intake.h"
#include "api/listing.h"
#include "api/replies.h"
#include "api/waiters.h"
#include "base/error.h"
#include "dbus/interfaces.h"
#include "job/approval.h"

#include <string.h>

#define REVIEW_ACTION "org.planbroker.review-jobs"

enum {
    MAX_ARGUMENT_BYTES = 64 * 1024, /* for methods that take no request */
};

typedef enum {
    ACCESS_ANYONE,    /* polkit decides later, step by step */
    ACCESS_LISTING,   /* anyone; review-jobs widens the answer */
    ACCESS_PROMPT,    /* the same, and polkit may prompt for it */
    ACCESS_REQUESTER, /* the job's own user */
    ACCESS_REVIEWER,  /* the job's own user, or review-jobs */
    ACCESS_APPROVER,  /* whoever knows the digest; the approve actions decide */
} Access;

typedef struct {
    const char *name;
    Access access;
    void (*handle)(PbCall *call);
} Method;

typedef struct {
    PbCall *call;
    const Method *method;
} Review;

static PbJob *find_job(const PbCall *call)
{
    return g_hash_table_lookup(call->broker->jobs, call->job);
}

static const char *get_string(const PbCall *call)
{
    const char *text;

    g_variant_get(call->arguments, "(&s)", &text);
    return text;
}

static void handle_execute(PbCall *call)
{
    pb_intake_submit(call, PB_ARRIVAL_EXECUTE);
}

static void handle_submit(PbCall *call)
{
    pb_intake_submit(call, PB_ARRIVAL_SUBMIT);
}

static void handle_stream(PbCall *call)
{
    pb_intake_submit(call, PB_ARRIVAL_STREAM);
}

static void handle_review(PbCall *call)
{
    pb_call_answer(call, g_variant_new("(b)", call->peer->may_review));
}

static void handle_get_escalator(PbCall *call)
{
    const PbEscalator escalator = pb_escalator_choose(call->broker->config->escalator);
    const PbObstacle *obstacle = pb_escalator_get_obstacle();

    pb_call_answer(call,
                   g_variant_new("(sss)", PB_ESCALATOR_NAMES[escalator],
                                 obstacle ? obstacle->cause : "", obstacle ? obstacle->mend : ""));
}

static void handle_wait(PbCall *call)
{
    guint32 milliseconds;

    g_variant_get(call->arguments, "(u)", &milliseconds);
    pb_waiters_add_wait(find_job(call), call, milliseconds);
}

static void handle_describe(PbCall *call)
{
    pb_call_answer_with(call, pb_reply_preview);
}

static void handle_read_output(PbCall *call)
{
    pb_call_answer_with(call, pb_reply_output);
}

static char *describe_cancel(const PbCall *call, const PbJob *job)
{
    if (call->peer->user == job->peer->user)
        return g_strdup("the requester cancelled the job");
    return g_strdup_printf("uid %u cancelled the job; ask why before you send the plan again",
                           call->peer->user->uid);
}

static void handle_cancel(PbCall *call)
{
    PbJob *job = find_job(call);
    g_autofree char *message = job ? describe_cancel(call, job) : NULL;

    if (job)
        pb_job_stop(job, PB_ERROR_CANCELLED, message);
    pb_call_answer(call, NULL);
}

static void handle_withdraw(PbCall *call)
{
    PbJob *job = find_job(call);
    g_autofree char *message = job ? describe_cancel(call, job) : NULL;

    pb_call_answer(call,
                   g_variant_new("(b)", job && pb_job_turn_down(job, PB_ERROR_CANCELLED, message)));
}

static void handle_ask(PbCall *call)
{
    if (find_job(call))
        pb_approval_open_dialog(find_job(call), call->peer);
    pb_call_answer(call, NULL);
}

static void handle_approve(PbCall *call)
{
    pb_approval_approve(find_job(call), call, get_string(call));
}

static void handle_deny(PbCall *call)
{
    pb_approval_deny(find_job(call), call, get_string(call));
}

static const Method METHODS[] = {
    {"Check", ACCESS_ANYONE, pb_intake_check},
    {"Execute", ACCESS_ANYONE, handle_execute},
    {"Submit", ACCESS_ANYONE, handle_submit},
    {"Stream", ACCESS_ANYONE, handle_stream},
    {"ListJobs", ACCESS_LISTING, pb_listing_list_jobs},
    {"WaitPending", ACCESS_LISTING, pb_listing_wait_pending},
    {"Review", ACCESS_PROMPT, handle_review},
    {"GetEscalator", ACCESS_ANYONE, handle_get_escalator},
    {"Wait", ACCESS_REVIEWER, handle_wait},
    {"Describe", ACCESS_REVIEWER, handle_describe},
    {"ReadOutput", ACCESS_REVIEWER, handle_read_output},
    {"Cancel", ACCESS_REVIEWER, handle_cancel},
    {"Withdraw", ACCESS_REVIEWER, handle_withdraw},
    {"Deny", ACCESS_REVIEWER, handle_deny},
    {"Ask", ACCESS_REQUESTER, handle_ask},
    {"Approve", ACCESS_APPROVER, handle_approve},
};

static gboolean owns_job(const PbCall *call)
{
    const PbEntry *entry = call->job ? pb_store_find(call->broker->store, call->job) : NULL;

    return entry && pb_entry_get_header(entry)->uid == call->peer->user->uid;
}

static gboolean may_call(const PbCall *call, Access access)
{
    switch (access) {
    case ACCESS_ANYONE:
    case ACCESS_LISTING:
    case ACCESS_PROMPT:
        return TRUE;
    case ACCESS_REQUESTER:
        return owns_job(call);
    case ACCESS_REVIEWER:
        return owns_job(call) ||
               (call->peer->may_review && pb_store_find(call->broker->store, call->job));
    case ACCESS_APPROVER:
        return pb_store_find(call->broker->store, call->job) != NULL;
    }
    return FALSE;
}

static void carry_out(PbCall *call, const Method *method)
{
    g_autoptr(GError) error = NULL;

    if (may_call(call, method->access) || pb_reply_fail_not_found(call->job, &error))
        method->handle(call);
    else
        pb_call_refuse(call, error);
}

static void on_review_checked(GObject *source, GAsyncResult *result, gpointer data)
{
    g_autofree Review *review = data;
    const PbAnswer answer = pb_polkit_check_finish(result, NULL);

    review->call->peer->may_review |= answer == PB_ANSWER_YES || answer == PB_ANSWER_REMEMBERED;
    carry_out(review->call, review->method);
}

static void authorize(PbCall *call, const Method *method)
{
    const PbSubject subject = pb_peer_get_subject(call->peer);
    const Review review = {call, method};
    const Access access = method->access;

    if (!call->peer->may_review && (access == ACCESS_LISTING || access == ACCESS_PROMPT ||
                                    (access == ACCESS_REVIEWER && !owns_job(call))))
        pb_polkit_check_async(&subject, REVIEW_ACTION, NULL,
                              access == ACCESS_PROMPT ? PB_PROMPT_CONSOLE : PB_PROMPT_NONE,
                              call->peer->left, on_review_checked,
                              g_memdup2(&review, sizeof review));
    else
        carry_out(call, method);
}

/* The interface at `path`, or NULL. For a job, `job` is its id. */
static const GDBusInterfaceInfo *find_object(const char *path, char **job)
{
    if (g_str_equal(path, PB_BUS_PATH))
        return &pb_bus_broker1_interface;
    if (!g_str_has_prefix(path, PB_BUS_JOBS) ||
        strlen(path) > strlen(PB_BUS_JOBS) + 8 * PB_JOB_ID_LENGTH)
        return NULL;
    *job = g_strdup(path + strlen(PB_BUS_JOBS));
    return &pb_bus_job1_interface;
}

/* No list of jobs: that is ListJobs's to give. */
static GVariant *introspect(const char *path, const GDBusInterfaceInfo *interface)
{
    g_autofree char *parent = g_str_equal(path, "/") ? g_strdup("/") : g_strconcat(path, "/", NULL);
    GString *xml = g_string_new("<node>\n");

    if (interface)
        g_dbus_interface_info_generate_xml((GDBusInterfaceInfo *)interface, 2, xml);
    if (g_str_has_prefix(PB_BUS_PATH, parent)) {
        const char *child = &PB_BUS_PATH[strlen(parent)];

        g_string_append_printf(xml, "  <node name=\"%.*s\"/>\n", (int)strcspn(child, "/"), child);
    }
    return g_variant_new(
        "(@s)", g_variant_new_take_string(g_string_free(g_string_append(xml, "</node>\n"), FALSE)));
}

static gboolean answer_standard(PbCall *call, GDBusMessage *message,
                                const GDBusInterfaceInfo *interface)
{
    const char *member = g_dbus_message_get_member(message);

    if (g_str_equal(member, "Ping"))
        pb_call_answer(call, NULL);
    else if (g_str_equal(member, "GetAll"))
        pb_call_answer(call, g_variant_new("(a{sv})", NULL));
    else if (g_str_equal(member, "Introspect"))
        pb_call_answer(call, introspect(g_dbus_message_get_path(message), interface));
    else
        return FALSE;
    return TRUE;
}

static const Method *find_method(GDBusMessage *message, const GDBusInterfaceInfo *interface,
                                 GError **error)
{
    const char *member = g_dbus_message_get_member(message);
    const char *named = g_dbus_message_get_interface(message);
    const GDBusMethodInfo *info =
        interface && (!named || g_str_equal(named, interface->name))
            ? g_dbus_interface_info_lookup_method((GDBusInterfaceInfo *)interface, member)
            : NULL;
    g_autoptr(GString) signature = g_string_new(NULL);

    for (gsize i = 0; info && info->in_args && info->in_args[i]; i++)
        g_string_append(signature, info->in_args[i]->signature);
    if (info && !g_str_equal(signature->str, g_dbus_message_get_signature(message))) {
        g_set_error(error, G_DBUS_ERROR, G_DBUS_ERROR_INVALID_ARGS, "%s takes the arguments (%s)",
                    member, signature->str);
        return NULL;
    }
    for (gsize i = 0; info && i < G_N_ELEMENTS(METHODS); i++) {
        if (g_str_equal(member, METHODS[i].name))
            return &METHODS[i];
    }
    g_set_error(error, G_DBUS_ERROR, G_DBUS_ERROR_UNKNOWN_METHOD,
                "no such method here; introspect " PB_BUS_PATH);
    return NULL;
}

void pb_methods_dispatch(PbCall *call, GDBusMessage *message)
{
    const GDBusInterfaceInfo *interface = find_object(g_dbus_message_get_path(message), &call->job);
    g_autoptr(GError) error = NULL;
    const Method *method = find_method(message, interface, &error);

    if (!method)
        g_clear_pointer(&call->arguments, g_variant_unref);
    if (call->peer->user->calls > PB_MAX_CALLS_PER_USER)
        pb_call_fail(call, PB_ERROR_BUSY, "you have %d calls unanswered; wait for some",
                     PB_MAX_CALLS_PER_USER);
    else if (!method && answer_standard(call, message, interface))
        return;
    else if (!method || call->broker->unusable)
        pb_call_refuse(call, method ? call->broker->unusable : error);
    else if (method->access != ACCESS_ANYONE && call->arguments &&
             g_variant_get_size(call->arguments) > MAX_ARGUMENT_BYTES)
        pb_call_fail(call, PB_ERROR_LIMIT_EXCEEDED, "the arguments are larger than %d bytes",
                     MAX_ARGUMENT_BYTES);
    else
        authorize(call, method);
}
