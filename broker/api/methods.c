#include "api/methods.h"

#include "api/comparison.h"
#include "api/feed.h"
#include "api/history.h"
#include "api/intake.h"
#include "api/listing.h"
#include "api/offer.h"
#include "api/replies.h"
#include "api/retry.h"
#include "api/session.h"
#include "api/waiters.h"
#include "base/error.h"
#include "base/names.h"
#include "dbus/interfaces.h"
#include "job/orphans.h"

#include <signal.h>
#include <string.h>

enum {
    MAX_ARGUMENT_BYTES = 64 * 1024, /* for methods that take no request */
};

typedef enum {
    ACCESS_ANYONE,    /* polkit decides later, step by step */
    ACCESS_LISTING,   /* anyone; review-jobs widens the answer */
    ACCESS_PROMPT,    /* the same, and polkit may prompt for it */
    ACCESS_REQUESTER, /* the job's own user */
    ACCESS_REVIEWER,  /* the job's own user, review-jobs, or whoever gave that grant */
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
    return pb_registry_find(pb_call_get_job(call));
}

static gboolean owns_job(const PbCall *call)
{
    const PbEntry *entry = pb_call_get_job(call)
                               ? pb_store_find(pb_registry_get_store(), pb_call_get_job(call))
                               : NULL;

    return entry && pb_entry_get_header(entry)->uid == pb_call_get_uid(call);
}

static const char *get_string(const PbCall *call)
{
    const char *text;

    g_variant_get(pb_call_get_arguments(call), "(&s)", &text);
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
    pb_call_answer(call, g_variant_new("(b)", pb_peer_may_review(pb_call_get_peer(call))));
}

static void handle_get_escalator(PbCall *call)
{
    const PbEscalator escalator = pb_escalator_choose(pb_registry_get_config()->escalator);
    const PbObstacle *obstacle = pb_escalator_get_obstacle();

    pb_call_answer(call,
                   g_variant_new("(sss)", PB_ESCALATOR_NAMES[escalator],
                                 obstacle ? obstacle->cause : "", obstacle ? obstacle->mend : ""));
}

static void handle_wait(PbCall *call)
{
    guint32 milliseconds;

    g_variant_get(pb_call_get_arguments(call), "(u)", &milliseconds);
    pb_waiters_add_wait(find_job(call), call, milliseconds);
}

static void handle_watch(PbCall *call)
{
    pb_waiters_add_watch(find_job(call), call);
}

static void handle_describe(PbCall *call)
{
    pb_call_answer_with(call, pb_reply_preview);
}

static void handle_read_output(PbCall *call)
{
    pb_call_answer_with(call, pb_reply_output);
}

static char *describe_cancel(const PbCall *call)
{
    if (owns_job(call))
        return g_strdup("the requester cancelled the job");
    return g_strdup_printf("uid %u cancelled the job; ask why before you send the plan again",
                           pb_call_get_uid(call));
}

static void handle_cancel(PbCall *call)
{
    PbJob *job = find_job(call);
    g_autofree char *message = describe_cancel(call);

    if (job) {
        pb_job_stop(job, PB_ERROR_CANCELLED, message);
        pb_call_answer(call, NULL);
    } else {
        pb_orphans_cancel(call, message);
    }
}

static void handle_interrupt(PbCall *call)
{
    static const char *const NAMES[] = {"INT", "HUP", "QUIT", NULL};
    static const int SIGNALS[] = {SIGINT, SIGHUP, SIGQUIT};
    const int index = pb_names_find(NAMES, get_string(call), -1);
    g_autofree char *message = describe_cancel(call);

    if (index < 0) {
        pb_call_fail(call, PB_ERROR_INVALID_REQUEST,
                     "the signal must be \"INT\", \"HUP\" or \"QUIT\"; Cancel sends TERM");
        return;
    }
    if (find_job(call))
        pb_job_interrupt(find_job(call), SIGNALS[index], message);
    handle_cancel(call);
}

static void handle_withdraw(PbCall *call)
{
    PbJob *job = find_job(call);
    g_autofree char *message = describe_cancel(call);

    pb_call_answer(call,
                   g_variant_new("(b)", job && pb_job_turn_down(job, PB_ERROR_CANCELLED, message)));
}

static void handle_ask(PbCall *call)
{
    if (find_job(call))
        pb_job_ask(find_job(call), pb_call_get_peer(call), PB_ASK_IN_DIALOG);
    pb_call_answer(call, NULL);
}

static PbTerminal *find_terminal(const PbCall *call)
{
    return find_job(call) ? pb_streams_get_terminal(pb_job_get_streams(find_job(call))) : NULL;
}

static void handle_resize(PbCall *call)
{
    PbWindow window;

    g_variant_get(pb_call_get_arguments(call), "(qq)", &window.rows, &window.columns);
    if (find_terminal(call))
        pb_terminal_resize(find_terminal(call), window);
    pb_call_answer(call, NULL);
}

static void handle_resume(PbCall *call)
{
    if (find_terminal(call))
        pb_terminal_resume(find_terminal(call));
    pb_call_answer(call, NULL);
}

static void handle_approve(PbCall *call)
{
    pb_job_approve(find_job(call), call, get_string(call));
}

static void handle_deny(PbCall *call)
{
    pb_job_deny(find_job(call), call, get_string(call));
}

/* review-jobs is about seeing and stopping, so it lets nobody make a change stay. */
static void handle_confirm(PbCall *call)
{
    const uid_t uid = pb_call_get_uid(call);

    if (!owns_job(call) && uid != 0) {
        pb_call_fail(call, PB_ERROR_ACCESS_DENIED, "only its own user or root confirms job %s",
                     pb_call_get_job(call));
    } else if (!find_job(call) || !pb_job_awaits_confirmation(find_job(call))) {
        pb_call_fail(call, PB_ERROR_INVALID_REQUEST,
                     "job %s does not wait to be confirmed; see \"planctl show %s\"",
                     pb_call_get_job(call), pb_call_get_job(call));
    } else {
        pb_job_confirm(find_job(call), uid);
        pb_call_answer(call, NULL);
    }
}

static const Method BROKER_METHODS[] = {
    {"Check", ACCESS_ANYONE, pb_intake_check},
    {"Execute", ACCESS_ANYONE, handle_execute},
    {"Submit", ACCESS_ANYONE, handle_submit},
    {"Stream", ACCESS_ANYONE, handle_stream},
    {"StreamWith", ACCESS_ANYONE, pb_intake_stream_with},
    {"Find", ACCESS_ANYONE, pb_retry_find},
    {"ListJobs", ACCESS_LISTING, pb_listing_list_jobs},
    {"History", ACCESS_LISTING, pb_history_handle},
    {"WaitPending", ACCESS_LISTING, pb_listing_wait_pending},
    {"Watch", ACCESS_LISTING, pb_listing_watch},
    {"Review", ACCESS_PROMPT, handle_review},
    {"OpenSession", ACCESS_ANYONE, pb_session_handle_open},
    {"CloseSession", ACCESS_ANYONE, pb_session_handle_close},
    {"GetSession", ACCESS_ANYONE, pb_session_handle_get},
    {"ListGrants", ACCESS_LISTING, pb_listing_list_grants},
    {"Follow", ACCESS_LISTING, pb_feed_follow},
    {"GetEscalator", ACCESS_ANYONE, handle_get_escalator},
    {NULL},
};

static const Method JOB_METHODS[] = {
    {"Wait", ACCESS_REVIEWER, handle_wait},
    {"Watch", ACCESS_REVIEWER, handle_watch},
    {"Describe", ACCESS_REVIEWER, handle_describe},
    {"ReadOutput", ACCESS_REVIEWER, handle_read_output},
    {"Changes", ACCESS_REVIEWER, pb_comparison_handle},
    {"Confirm", ACCESS_REVIEWER, handle_confirm},
    {"Cancel", ACCESS_REVIEWER, handle_cancel},
    {"Interrupt", ACCESS_REQUESTER, handle_interrupt},
    {"Withdraw", ACCESS_REVIEWER, handle_withdraw},
    {"Deny", ACCESS_REVIEWER, handle_deny},
    {"OfferGrant", ACCESS_REVIEWER, pb_offer_grant},
    {"Ask", ACCESS_REQUESTER, handle_ask},
    {"Resize", ACCESS_REQUESTER, handle_resize},
    {"Resume", ACCESS_REQUESTER, handle_resume},
    {"Approve", ACCESS_APPROVER, handle_approve},
    {NULL},
};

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
        return owns_job(call) || pb_listing_is_gift(call) ||
               (pb_peer_may_review(pb_call_get_peer(call)) &&
                pb_store_find(pb_registry_get_store(), pb_call_get_job(call)));
    case ACCESS_APPROVER:
        return pb_store_find(pb_registry_get_store(), pb_call_get_job(call)) != NULL;
    }
    return FALSE;
}

static void carry_out(PbCall *call, const Method *method)
{
    g_autoptr(GError) error = NULL;

    if (may_call(call, method->access) || pb_reply_fail_not_found(pb_call_get_job(call), &error))
        method->handle(call);
    else
        pb_call_refuse(call, error);
}

static void on_review_checked(GObject *source, GAsyncResult *result, gpointer data)
{
    g_autofree Review *review = data;
    const PbAnswer answer = pb_polkit_check_finish(result, NULL);

    if (answer == PB_ANSWER_YES || answer == PB_ANSWER_REMEMBERED)
        pb_peer_allow_review(pb_call_get_peer(review->call));
    carry_out(review->call, review->method);
}

static void authorize(PbCall *call, const Method *method)
{
    const PbSubject subject = pb_peer_get_subject(pb_call_get_peer(call));
    const Review review = {call, method};
    const Access access = method->access;

    if (!pb_peer_may_review(pb_call_get_peer(call)) &&
        (access == ACCESS_LISTING || access == ACCESS_PROMPT ||
         (access == ACCESS_REVIEWER && !owns_job(call))))
        pb_polkit_check_async(&subject, PB_REVIEW_ACTION, NULL,
                              access == ACCESS_PROMPT ? PB_PROMPT_CONSOLE : PB_PROMPT_NONE,
                              pb_peer_get_presence(pb_call_get_peer(call)), on_review_checked,
                              g_memdup2(&review, sizeof review));
    else
        carry_out(call, method);
}

/* The interface at `path`, or NULL. A job's id goes into `call`. */
static const GDBusInterfaceInfo *find_object(const char *path, PbCall *call)
{
    if (g_str_equal(path, PB_BUS_PATH))
        return &pb_bus_broker1_interface;
    if (!g_str_has_prefix(path, PB_BUS_JOBS) ||
        strlen(path) > strlen(PB_BUS_JOBS) + 8 * PB_JOB_ID_LENGTH)
        return NULL;
    pb_call_set_job(call, path + strlen(PB_BUS_JOBS));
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
    for (const Method *method = interface == &pb_bus_job1_interface ? JOB_METHODS : BROKER_METHODS;
         info && method->name; method++) {
        if (g_str_equal(member, method->name))
            return method;
    }
    g_set_error(error, G_DBUS_ERROR, G_DBUS_ERROR_UNKNOWN_METHOD,
                "no such method here; introspect " PB_BUS_PATH);
    return NULL;
}

void pb_methods_dispatch(PbCall *call, GDBusMessage *message)
{
    const GDBusInterfaceInfo *interface = find_object(g_dbus_message_get_path(message), call);
    g_autoptr(GError) error = NULL;
    const Method *method = find_method(message, interface, &error);

    if (method)
        g_debug("call %u of %s: %s", g_dbus_message_get_serial(message),
                g_dbus_message_get_sender(message), method->name);
    else
        pb_call_drop_arguments(call);
    if (pb_user_count_held(pb_call_get_user(call), PB_HOLDING_CALL) > PB_MAX_CALLS_PER_USER)
        pb_call_fail(call, PB_ERROR_BUSY, "you have %d calls unanswered; wait for some",
                     PB_MAX_CALLS_PER_USER);
    else if (!method && answer_standard(call, message, interface))
        return;
    else if (!method || pb_registry_get_failure())
        pb_call_refuse(call, method ? pb_registry_get_failure() : error);
    else if (method->access != ACCESS_ANYONE && pb_call_get_arguments(call) &&
             g_variant_get_size(pb_call_get_arguments(call)) > MAX_ARGUMENT_BYTES)
        pb_call_fail(call, PB_ERROR_LIMIT_EXCEEDED, "the arguments are larger than %d bytes",
                     MAX_ARGUMENT_BYTES);
    else
        authorize(call, method);
}
