#include "api/session.h"

#include "audit/audit.h"
#include "authorize/details.h"
#include "authorize/question.h"
#include "base/names.h"
#include "job/ledger.h"
#include "job/registry.h"

static void check(PbCall *call, const char *action, PbPrompt prompt, GAsyncReadyCallback callback)
{
    const PbPeer *peer = pb_call_get_peer(call);
    const PbSubject subject = pb_peer_get_subject(peer);
    g_autoptr(PolkitDetails) details =
        g_str_equal(action, PB_SESSION_ACTION) ? pb_details_for_session() : NULL;

    pb_polkit_check_async(&subject, action, details, prompt, pb_peer_get_presence(peer), callback,
                          call);
}

static void answer(PbCall *call, PbSessionOutcome outcome)
{
    pb_call_answer(call, g_variant_new("(s)", PB_SESSION_OUTCOME_NAMES[outcome]));
}

/* The session's password stands in for that of review-jobs too. */
static void on_review_checked(GObject *source, GAsyncResult *result, gpointer call)
{
    const PbAnswer review = pb_polkit_check_finish(result, NULL);

    if (review != PB_ANSWER_NONE && review != PB_ANSWER_NO)
        pb_peer_allow_review(pb_call_get_peer(call));
    answer(call, PB_SESSION_OPENED);
}

static void on_recorded(gboolean taken, gpointer call)
{
    const PbConfig *config = pb_registry_get_config();

    if (!taken) {
        pb_call_fail(call, PB_ERROR_FAILED, PB_JOURNAL_UNAVAILABLE);
        return;
    }
    pb_peer_open_session(pb_call_get_peer(call), config->session_idle_seconds,
                         config->session_seconds);
    check(call, PB_REVIEW_ACTION, PB_PROMPT_NONE, on_review_checked);
}

static void on_prompted(GObject *source, GAsyncResult *result, gpointer call)
{
    const PbAnswer given = pb_polkit_check_finish(result, NULL);
    const PbAuditSubject subject = {.uid = pb_call_get_uid(call),
                                    .pid = pb_peer_get_pid(pb_call_get_peer(call))};
    const guint seconds = (guint)pb_registry_get_config()->session_seconds;

    if (given == PB_ANSWER_YES || given == PB_ANSWER_REMEMBERED)
        pb_journal_send(pb_audit_session_opened(&subject, seconds), on_recorded, call);
    else
        answer(call, PB_SESSION_REFUSED);
}

/* After a prompt, a rule's "no" could not be told from a wrong password. */
static void on_tried(GObject *source, GAsyncResult *result, gpointer call)
{
    if (pb_polkit_check_finish(result, NULL) == PB_ANSWER_NO)
        answer(call, PB_SESSION_UNAVAILABLE);
    else
        check(call, PB_SESSION_ACTION, PB_PROMPT_CONSOLE, on_prompted);
}

void pb_session_handle_open(PbCall *call)
{
    if (pb_registry_get_config()->session_seconds == 0)
        answer(call, PB_SESSION_UNAVAILABLE);
    else
        check(call, PB_SESSION_ACTION, PB_PROMPT_NONE, on_tried);
}

void pb_session_handle_close(PbCall *call)
{
    pb_peer_open_session(pb_call_get_peer(call), 0, 0);
    pb_call_answer(call, NULL);
}

void pb_session_handle_get(PbCall *call)
{
    pb_call_answer(call,
                   g_variant_new("(u)", pb_peer_count_session_seconds(pb_call_get_peer(call))));
}
