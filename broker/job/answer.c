#include "job/answer.h"

#include "authorize/account.h"
#include "base/cancel.h"
#include "base/text.h"
#include "job/registry.h"
#include "plan/language/bounds.h"
#include "resolve/resolve.h"

typedef struct {
    PbCall *call;
    PbBallot ballot;
    char *reason; /* Deny's; NULL for Approve */
    gboolean is_own;
    PbAuthority authority;
    gboolean in_session;
    PbAccount *account;
    PbAccount *login;
    GCancellable *cancellable; /* the job was decided, or the caller left */
    gulong ballot_link;
    gulong peer_link;
} Answer;

static GCancellable *get_presence(const Answer *answer)
{
    return pb_peer_get_presence(pb_call_get_peer(answer->call));
}

static Answer *answer_new(PbCall *call, const char *reason, const PbBallot *ballot)
{
    Answer *answer = g_new(Answer, 1);

    *answer = (Answer){call, *ballot, g_strdup(reason), .cancellable = g_cancellable_new()};
    answer->ballot_link = pb_cancel_link(g_object_ref(ballot->open), answer->cancellable);
    answer->peer_link = pb_cancel_link(get_presence(answer), answer->cancellable);
    return answer;
}

void pb_answer_refuse_as_late(PbCall *call)
{
    pb_call_fail(call, PB_ERROR_INVALID_REQUEST,
                 "job %s is no longer pending; \"planctl show %s\" says what became of it",
                 pb_call_get_job(call), pb_call_get_job(call));
}

/* `problem` is NULL for an answer that counted. */
static void answer_finish(Answer *answer, const char *problem)
{
    g_cancellable_disconnect(answer->ballot.open, answer->ballot_link);
    g_cancellable_disconnect(get_presence(answer), answer->peer_link);
    if (!problem)
        pb_call_answer(answer->call, NULL);
    else if (g_cancellable_is_cancelled(answer->ballot.open))
        pb_answer_refuse_as_late(answer->call);
    else
        pb_call_fail(answer->call, PB_ERROR_ACCESS_DENIED, "%s; job %s is still pending", problem,
                     pb_call_get_job(answer->call));
    g_clear_pointer(&answer->account, pb_account_free);
    g_clear_pointer(&answer->login, pb_account_free);
    g_object_unref(answer->cancellable);
    g_object_unref(answer->ballot.open);
    g_free(answer->reason);
    g_free(answer);
}

/* In a thread. */
static void identify(gpointer data)
{
    Answer *answer = data;

    answer->account = pb_resolve_uid(pb_call_get_uid(answer->call));
    answer->login = pb_resolve_login(pb_peer_get_pid(pb_call_get_peer(answer->call)));
}

static char *explain_refusal(const char *who, const char *reason)
{
    g_autofree char *escaped = pb_text_escape(reason);

    return *escaped ? g_strdup_printf("%s refused the plan: %s", who, escaped)
                    : g_strdup_printf("%s refused the plan; ask why before you send it again", who);
}

static void deliver(gpointer data)
{
    Answer *answer = data;
    g_autofree char *name = answer->account ? g_strdup(answer->account->name)
                                            : g_strdup_printf("#%u", pb_call_get_uid(answer->call));
    const char *login =
        answer->login && !g_str_equal(answer->login->name, name) ? answer->login->name : NULL;
    g_autofree char *refusal =
        answer->reason ? explain_refusal(login ? login : name, answer->reason) : NULL;
    const PbRuling ruling = {answer->authority,
                             {refusal ? PB_ERROR_APPROVAL_REFUSED : PB_ERROR_NONE, refusal},
                             name,
                             login,
                             pb_call_get_uid(answer->call),
                             answer->in_session};
    const gboolean counts = !g_cancellable_is_cancelled(answer->ballot.open);

    if (counts) {
        pb_peer_use_session(pb_call_get_peer(answer->call));
        answer->ballot.deliver(&ruling, answer->ballot.data);
    }
    answer_finish(answer, counts ? NULL : "too late");
}

static void on_approver_account(GObject *source, GAsyncResult *result, gpointer data)
{
    Answer *answer = data;
    g_autoptr(GError) error = NULL;

    if (pb_account_check_finish(result, &error))
        pb_user_run_in_thread(pb_call_get_user(answer->call), identify, deliver, answer);
    else
        answer_finish(answer, error->message);
}

static void on_response(GObject *source, GAsyncResult *result, gpointer data)
{
    Answer *answer = data;
    g_autoptr(GError) error = NULL;
    const PbResponse response = pb_question_ask_finish(result, &error);

    switch (response) {
    case PB_RESPONSE_RULE:
    case PB_RESPONSE_REMEMBERED:
    case PB_RESPONSE_HUMAN:
    case PB_RESPONSE_SESSION:
        answer->in_session = response == PB_RESPONSE_SESSION;
        /* Where a rule spares somebody else the password, the "yes" is still theirs. */
        answer->authority = response == PB_RESPONSE_RULE && !answer->is_own
                                ? PB_AUTHORITY_HUMAN
                                : pb_response_get_authority(response);
        pb_account_check_async(pb_registry_get_config()->escalator, pb_call_get_uid(answer->call),
                               answer->cancellable, on_approver_account, answer);
        break;
    case PB_RESPONSE_REFUSED:
        answer_finish(answer, "the authentication failed or was dismissed");
        break;
    case PB_RESPONSE_CLOSED:
        answer_finish(answer, "policy does not let you approve this plan");
        break;
    case PB_RESPONSE_NO_AGENT:
    case PB_RESPONSE_TOO_LONG:
        answer_finish(answer, "no polkit agent is there to authenticate you, so use \"planctl "
                              "approve\" on a terminal");
        break;
    case PB_RESPONSE_ERROR:
        answer_finish(answer, error ? error->message : "polkit gave no answer");
        break;
    }
}

void pb_answer_approve(PbCall *call, const PbQuestion *question, const PbUser *requester,
                       const PbBallot *ballot)
{
    Answer *answer = answer_new(call, NULL, ballot);

    answer->is_own = pb_call_get_user(call) == requester;
    pb_question_ask_async(question, pb_call_get_peer(call), PB_PROMPT_CONSOLE, answer->cancellable,
                          on_response, answer);
}

void pb_answer_deny(PbCall *call, const char *reason, const PbBallot *ballot)
{
    if (g_utf8_strlen(reason, -1) > PB_MAX_CLAIM_CHARACTERS)
        pb_call_fail(call, PB_ERROR_INVALID_REQUEST,
                     "the reason has more than %d characters; shorten it", PB_MAX_CLAIM_CHARACTERS);
    else
        pb_user_run_in_thread(pb_call_get_user(call), identify, deliver,
                              answer_new(call, reason, ballot));
}
