#include "job/approval.h"

#include "api/listing.h"
#include "api/waiters.h"
#include "authorize/account.h"
#include "base/error.h"
#include "base/text.h"
#include "plan/language/bounds.h"
#include "resolve/resolve.h"

#include <string.h>

/* One Approve or Deny on its way. */
typedef struct {
    PbJob *job;
    PbCall *call;
    char *reason; /* Deny's; NULL for Approve */
    const char *authorized_by;
    PbAccount *account;
    PbAccount *login;
    GCancellable *cancellable; /* the job was decided, or the caller left */
    gulong job_link;
    gulong peer_link;
} Answer;

static const char *name_authority(PbReply reply)
{
    return reply == PB_REPLY_RULE ? "rule" : reply == PB_REPLY_REMEMBERED ? "remembered" : "human";
}

static void cancel_dialog(PbJob *job)
{
    g_cancellable_cancel(job->dialog);
    g_clear_object(&job->dialog);
}

void pb_approval_close_dialog(PbJob *job, const char *why)
{
    const gboolean changed = g_strcmp0(why, job->result.no_dialog) != 0;

    cancel_dialog(job);
    job->result.no_dialog = why;
    if (changed)
        pb_waiters_wake(job, FALSE);
}

static void on_dialog_reply(GObject *source, GAsyncResult *result, gpointer data)
{
    g_autoptr(PbJob) job = data;
    g_autoptr(GError) error = NULL;
    const PbReply reply = pb_question_ask_finish(result, &error);

    if (g_error_matches(error, G_IO_ERROR, G_IO_ERROR_CANCELLED))
        return;
    switch (reply) {
    case PB_REPLY_RULE:
    case PB_REPLY_REMEMBERED:
    case PB_REPLY_HUMAN:
        pb_job_decide(job, &(PbJobDecision){PB_EVENT_APPROVED, {name_authority(reply)}});
        break;
    case PB_REPLY_REFUSED:
        pb_user_count_refusal(job->peer->user);
        pb_job_turn_down(job, PB_ERROR_APPROVAL_REFUSED,
                         "the prompt was dismissed, or its authentication failed; ask your user "
                         "before you send the plan again");
        break;
    case PB_REPLY_CLOSED:
        pb_approval_close_dialog(job, "policy");
        break;
    case PB_REPLY_TOO_LONG:
        pb_approval_close_dialog(job, "too-long");
        break;
    case PB_REPLY_NO_AGENT:
    case PB_REPLY_ERROR: /* polkitd restarted under the dialog; the console can still answer */
        pb_approval_close_dialog(job, "no-agent");
        break;
    }
}

void pb_approval_open_dialog(PbJob *job, PbPeer *peer)
{
    const PbSubject subject = pb_peer_get_subject(peer);

    if (job->phase != PB_PHASE_WAITING || (job->dialog && peer == job->peer))
        return;
    pb_peer_ref(peer);
    pb_peer_unref(job->peer);
    job->peer = peer;
    pb_approval_close_dialog(job, pb_peer_has_left(peer)                   ? "requester-left"
                                  : pb_question_fits_dialog(job->question) ? NULL
                                                                           : "too-long");
    if (pb_peer_has_left(peer))
        return;
    job->dialog = g_cancellable_new();
    pb_question_ask_async(job->question, &subject, PB_PROMPT_DIALOG, job->dialog, on_dialog_reply,
                          pb_job_ref(job));
}

static void on_approval_timeout(gpointer data)
{
    PbJob *job = data;

    job->approval_timer = 0;
    pb_job_turn_down(job, PB_ERROR_APPROVAL_TIMEOUT,
                     "nobody answered in time; ask your user to run \"planctl approve\", then send "
                     "the plan again");
}

void pb_approval_begin(PbJob *job)
{
    const guint seconds = (guint)job->broker->config->approval_timeout;

    job->waited = TRUE;
    job->question = pb_question_new(job->prepared.plan, job->policy, job->prepared.digest);
    job->approval_timer = g_timeout_add_once(seconds * 1000, on_approval_timeout, job);
    job->result.approval_expires = g_get_monotonic_time() + seconds * G_TIME_SPAN_SECOND;
    job->peer->user->pending++;
    g_queue_push_tail(&job->broker->pending, job);
    pb_approval_open_dialog(job, job->peer);
    pb_listing_pending_changed(job->broker);
}

void pb_approval_end(PbJob *job)
{
    if (!job->question)
        return;
    cancel_dialog(job);
    g_clear_pointer(&job->question, pb_question_free);
    g_clear_handle_id(&job->approval_timer, g_source_remove);
    job->result.approval_expires = 0;
    job->peer->user->pending--;
    g_queue_remove(&job->broker->pending, job);
    pb_listing_pending_changed(job->broker);
}

static void pass_on_cancel(GCancellable *source, gpointer cancellable)
{
    g_cancellable_cancel(cancellable);
}

static Answer *answer_new(PbJob *job, PbCall *call, const char *reason)
{
    Answer *answer = g_new0(Answer, 1);

    answer->job = pb_job_ref(job);
    answer->call = call;
    answer->reason = g_strdup(reason);
    answer->cancellable = g_cancellable_new();
    answer->job_link =
        g_cancellable_connect(job->deciding, G_CALLBACK(pass_on_cancel), answer->cancellable, NULL);
    answer->peer_link = g_cancellable_connect(call->peer->left, G_CALLBACK(pass_on_cancel),
                                              answer->cancellable, NULL);
    return answer;
}

static void refuse_as_decided(PbCall *call)
{
    pb_call_fail(call, PB_ERROR_INVALID_REQUEST,
                 "job %s is no longer pending; \"planctl show %s\" says what became of it",
                 call->job, call->job);
}

/* `problem` is NULL for an answer that counted. */
static void answer_finish(Answer *answer, const char *problem)
{
    g_cancellable_disconnect(answer->job->deciding, answer->job_link);
    g_cancellable_disconnect(answer->call->peer->left, answer->peer_link);
    if (!problem)
        pb_call_answer(answer->call, NULL);
    else if (answer->job->phase != PB_PHASE_WAITING)
        refuse_as_decided(answer->call);
    else
        pb_call_fail(answer->call, PB_ERROR_ACCESS_DENIED, "%s; job %s is still pending", problem,
                     answer->job->id);
    g_clear_pointer(&answer->account, pb_account_free);
    g_clear_pointer(&answer->login, pb_account_free);
    g_object_unref(answer->cancellable);
    pb_job_unref(answer->job);
    g_free(answer->reason);
    g_free(answer);
}

static void identify(gpointer data)
{
    Answer *answer = data;
    const PbPeer *peer = answer->call->peer;

    answer->account = pb_resolve_uid(peer->user->uid);
    answer->login = pb_resolve_login(peer->pid);
}

static void decide(gpointer data)
{
    Answer *answer = data;
    const PbAccount *account = answer->account;
    g_autofree char *name =
        account ? g_strdup(account->name) : g_strdup_printf("#%u", answer->call->peer->user->uid);
    const char *login =
        answer->login && !g_str_equal(answer->login->name, name) ? answer->login->name : NULL;
    PbJobDecision decision = {PB_EVENT_APPROVED, {answer->authorized_by, name, login}};
    g_autofree char *reason = pb_text_escape(answer->reason ? answer->reason : "");
    g_autofree char *message =
        *reason ? g_strdup_printf("%s refused the plan: %s", login ? login : name, reason)
                : g_strdup_printf("%s refused the plan; ask why before you send it again",
                                  login ? login : name);

    if (answer->reason)
        decision = (PbJobDecision){PB_EVENT_TURNED_DOWN,
                                   {NULL, name, login, "approval-refused", message},
                                   PB_ERROR_APPROVAL_REFUSED};

    const gboolean counted = pb_job_decide(answer->job, &decision);
    if (counted && answer->reason)
        pb_user_count_refusal(answer->job->peer->user);
    answer_finish(answer, counted ? NULL : "too late");
}

static void on_approver_account(GObject *source, GAsyncResult *result, gpointer data)
{
    Answer *answer = data;
    g_autoptr(GError) error = NULL;

    if (pb_account_check_finish(result, &error))
        pb_user_run_in_thread(answer->call->peer->user, identify, decide, answer);
    else
        answer_finish(answer, error->message);
}

static void on_console_reply(GObject *source, GAsyncResult *result, gpointer data)
{
    Answer *answer = data;
    g_autoptr(GError) error = NULL;
    const PbReply reply = pb_question_ask_finish(result, &error);
    const PbUser *user = answer->call->peer->user;

    switch (reply) {
    case PB_REPLY_RULE:
    case PB_REPLY_REMEMBERED:
    case PB_REPLY_HUMAN:
        /* Where a rule spares somebody else the password, the "yes" is still theirs. */
        answer->authorized_by = name_authority(
            reply == PB_REPLY_RULE && user != answer->job->peer->user ? PB_REPLY_HUMAN : reply);
        pb_account_check_async(answer->job->broker->config->escalator, user->uid,
                               answer->cancellable, on_approver_account, answer);
        break;
    case PB_REPLY_REFUSED:
        answer_finish(answer, "the authentication failed or was dismissed");
        break;
    case PB_REPLY_CLOSED:
        answer_finish(answer, "policy does not let you approve this plan");
        break;
    case PB_REPLY_NO_AGENT:
    case PB_REPLY_TOO_LONG:
        answer_finish(answer, "no polkit agent is there to authenticate you, so use \"planctl "
                              "approve\" on a terminal");
        break;
    case PB_REPLY_ERROR:
        answer_finish(answer, error ? error->message : "polkit gave no answer");
        break;
    }
}

void pb_approval_approve(PbJob *job, PbCall *call, const char *digest)
{
    const PbSubject subject = pb_peer_get_subject(call->peer);

    if (!job || job->phase != PB_PHASE_WAITING) {
        refuse_as_decided(call);
    } else if (!g_str_equal(digest, job->prepared.digest)) {
        pb_call_fail(call, PB_ERROR_INVALID_REQUEST,
                     "that is not the digest of job %s; read the plan with Describe, and approve "
                     "what you read",
                     job->id);
    } else {
        Answer *answer = answer_new(job, call, NULL);

        pb_question_ask_async(job->question, &subject, PB_PROMPT_CONSOLE, answer->cancellable,
                              on_console_reply, answer);
    }
}

void pb_approval_deny(PbJob *job, PbCall *call, const char *reason)
{
    if (!job || job->phase != PB_PHASE_WAITING)
        refuse_as_decided(call);
    else if (g_utf8_strlen(reason, -1) > PB_MAX_CLAIM_CHARACTERS)
        pb_call_fail(call, PB_ERROR_INVALID_REQUEST,
                     "the reason has more than %d characters; shorten it", PB_MAX_CLAIM_CHARACTERS);
    else
        pb_user_run_in_thread(call->peer->user, identify, decide, answer_new(job, call, reason));
}
