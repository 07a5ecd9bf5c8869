#include "job/approval.h"

#include "bus/desktop.h"
#include "job/registry.h"
#include "job/weigh.h"

struct PbApproval {
    const PbApprovalEvents *events;
    gpointer data;
    const PbProposal *proposal;
    const PbPolicy *policy;
    PbQuestion *question;
    PbPeer *requester;
    PbPeer *host; /* or NULL */
    gboolean asks_host;
    PbBallot ballot;
    GCancellable *dialog;
    PbDialogState dialog_state;
    guint window_watch;
    guint timer;
    gint64 expires;
};

static void rule(const PbRuling *ruling, gpointer data)
{
    PbApproval *approval = data;

    if (ruling->fault.code == PB_ERROR_APPROVAL_REFUSED)
        pb_user_count_refusal(pb_peer_get_user(approval->requester));
    approval->events->ruled(ruling, approval->data);
}

static void close_dialog(PbApproval *approval)
{
    g_cancellable_cancel(approval->dialog);
    g_clear_object(&approval->dialog);
    g_clear_handle_id(&approval->window_watch, g_bus_unwatch_name);
}

static void move_dialog(PbApproval *approval, PbDialogState state)
{
    close_dialog(approval);
    if (state == approval->dialog_state)
        return;
    approval->dialog_state = state;
    approval->events->changed(approval->expires, state, approval->data);
}

static void on_response(GObject *source, GAsyncResult *result, gpointer data);

static void on_window_gone(GDBusConnection *bus, const char *name, gpointer data)
{
    PbApproval *approval = data;

    close_dialog(approval);
    pb_approval_ask(approval, approval->requester, PB_ASK_ANYWHERE);
}

/* With a window, polkit is still asked, without a prompt: a rule may have the answer. */
static void put_question(PbApproval *approval, PbPeer *answerer, PbAskWhere where)
{
    g_autofree char *window = where == PB_ASK_ANYWHERE ? pb_desktop_find_window(answerer) : NULL;
    const gboolean fits = pb_question_fits_dialog(approval->question);

    move_dialog(approval, window ? PB_DIALOG_WINDOW : fits ? PB_DIALOG_OPEN : PB_DIALOG_TOO_LONG);
    approval->dialog = g_cancellable_new();
    if (window)
        approval->window_watch =
            g_bus_watch_name(G_BUS_TYPE_SYSTEM, window, G_BUS_NAME_WATCHER_FLAGS_NONE, NULL,
                             on_window_gone, approval, NULL);
    pb_question_ask_async(approval->question, answerer, window ? PB_PROMPT_NONE : PB_PROMPT_DIALOG,
                          approval->dialog, on_response, approval);
}

static gboolean turn_to_host(PbApproval *approval)
{
    if (!approval->host || approval->asks_host)
        return FALSE;
    approval->asks_host = TRUE;
    put_question(approval, approval->host, PB_ASK_ANYWHERE);
    return TRUE;
}

/* The host lends its screen, and not what a rule or polkit's cache gives it. */
static PbResponse discount_host(const PbApproval *approval, PbResponse response)
{
    if (!approval->asks_host || response == PB_RESPONSE_HUMAN ||
        (response == PB_RESPONSE_REFUSED && !pb_peer_is_gone(approval->host)))
        return response;
    return PB_RESPONSE_NO_AGENT;
}

static void on_response(GObject *source, GAsyncResult *result, gpointer data)
{
    PbApproval *approval = data;
    static const PbRuling REFUSED = {
        .fault = {PB_ERROR_APPROVAL_REFUSED,
                  "the prompt was dismissed, or its authentication failed; ask your user "
                  "before you send the plan again"}};
    g_autoptr(GError) error = NULL;
    PbResponse response = pb_question_ask_finish(result, &error);

    /* The dialog was closed, and the approval may be gone. */
    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        return;
    if (response == PB_RESPONSE_TOO_LONG && approval->dialog_state == PB_DIALOG_WINDOW)
        return;
    response = discount_host(approval, response);
    if (response == PB_RESPONSE_NO_AGENT && turn_to_host(approval))
        return;
    if ((response == PB_RESPONSE_REFUSED || response == PB_RESPONSE_CLOSED) &&
        pb_peer_is_gone(approval->requester)) {
        move_dialog(approval, PB_DIALOG_REQUESTER_LEFT);
        return;
    }
    switch (response) {
    case PB_RESPONSE_RULE:
    case PB_RESPONSE_REMEMBERED:
    case PB_RESPONSE_HUMAN:
        rule(&(PbRuling){pb_response_get_authority(response)}, approval);
        break;
    case PB_RESPONSE_REFUSED:
        rule(&REFUSED, approval);
        break;
    case PB_RESPONSE_SESSION: /* never for a requester */
    case PB_RESPONSE_CLOSED:
        move_dialog(approval, PB_DIALOG_POLICY);
        break;
    case PB_RESPONSE_TOO_LONG:
        move_dialog(approval, PB_DIALOG_TOO_LONG);
        break;
    case PB_RESPONSE_NO_AGENT:
    case PB_RESPONSE_ERROR: /* polkitd restarted under the dialog; the console can still answer */
        move_dialog(approval, PB_DIALOG_NO_AGENT);
        break;
    }
}

void pb_approval_ask(PbApproval *approval, PbPeer *requester, PbAskWhere where)
{
    if (approval->dialog && approval->dialog_state != PB_DIALOG_WINDOW &&
        requester == approval->requester && !pb_peer_has_left(requester))
        return;
    pb_peer_replace(&approval->requester, requester);
    if (pb_proposal_is_offer(approval->proposal)) {
        move_dialog(approval, PB_DIALOG_POLICY);
        return;
    }
    if (pb_peer_has_left(requester)) {
        move_dialog(approval, PB_DIALOG_REQUESTER_LEFT);
        return;
    }
    approval->asks_host = FALSE;
    put_question(approval, requester, where);
}

static void on_timeout(gpointer data)
{
    static const PbRuling UNANSWERED = {
        .fault = {PB_ERROR_APPROVAL_TIMEOUT,
                  "nobody answered in time; ask your user to run \"planctl approve\", then send "
                  "the plan again"}};
    PbApproval *approval = data;

    approval->timer = 0;
    rule(&UNANSWERED, approval);
}

PbApproval *pb_approval_begin(const PbProposal *proposal, const PbPolicy *policy, PbPeer *requester,
                              const PbApprovalEvents *events, gpointer data)
{
    const guint seconds = (guint)pb_registry_get_config()->approval_timeout;
    PbApproval *approval = g_new(PbApproval, 1);

    *approval = (PbApproval){
        .events = events,
        .data = data,
        .proposal = proposal,
        .policy = policy,
        .question =
            pb_question_new(pb_proposal_get_plan(proposal), pb_proposal_get_sequel(proposal),
                            policy, pb_proposal_get_digest(proposal)),
        .requester = pb_peer_ref(requester),
        .ballot = {g_cancellable_new(), rule, approval},
        .timer = g_timeout_add_once(seconds * 1000, on_timeout, approval),
        .expires = g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND,
    };
    pb_user_hold(pb_peer_get_user(requester), PB_HOLDING_QUESTION);
    pb_approval_ask(approval, requester, PB_ASK_ANYWHERE);
    if (approval->dialog_state == PB_DIALOG_OPEN)
        events->changed(approval->expires, PB_DIALOG_OPEN, data);
    return approval;
}

void pb_approval_set_host(PbApproval *approval, PbPeer *host)
{
    approval->host = host ? pb_peer_ref(host) : NULL;
}

void pb_approval_end(PbApproval *approval)
{
    close_dialog(approval);
    g_cancellable_cancel(approval->ballot.open);
    g_object_unref(approval->ballot.open);
    g_clear_handle_id(&approval->timer, g_source_remove);
    pb_user_release(pb_peer_get_user(approval->requester), PB_HOLDING_QUESTION);
    pb_peer_unref(approval->requester);
    g_clear_pointer(&approval->host, pb_peer_unref);
    pb_question_free(approval->question);
    g_free(approval);
}

void pb_approval_weigh_again(PbApproval *approval, PbCover *cover)
{
    g_auto(PbBalance) balance = pb_weigh(pb_proposal_get_checked(approval->proposal),
                                         &(PbCheckReport){approval->policy}, cover);
    const PbRuling ruling = pb_balance_to_ruling(&balance);

    if (balance.authority == PB_AUTHORITY_GRANT)
        rule(&ruling, approval);
}

void pb_approval_approve(PbApproval *approval, PbCall *call, const char *digest)
{
    if (g_str_equal(digest, pb_proposal_get_digest(approval->proposal)))
        pb_answer_approve(call, approval->question, pb_peer_get_user(approval->requester),
                          &approval->ballot);
    else
        pb_call_fail(call, PB_ERROR_INVALID_REQUEST,
                     "that is not the digest of job %s; read the plan with Describe, and approve "
                     "what you read",
                     pb_call_get_job(call));
}

void pb_approval_deny(PbApproval *approval, PbCall *call, const char *reason)
{
    pb_answer_deny(call, reason, &approval->ballot);
}
