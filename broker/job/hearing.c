#include "job/hearing.h"

#include "authorize/account.h"
#include "job/registry.h"
#include "job/weigh.h"
#include "plan/language/bounds.h"

/* Its owner has a reference, and so has each call that is under way. */
struct PbHearing {
    PbHearingParts parts;
    const PbHearingEvents *events;
    gpointer data;
    GCancellable *wanted;
    PbPlan *whole;
    PbPeer *requester;
    gboolean may_ask;
    PbPhase phase;

    PbDocket *docket;
    PbPeer *checked;  /* whom polkit was last asked about */
    PbDocket *narrow; /* what the run has reached, while `docket` has more */
    gboolean widened;
    GError *error; /* from a thread */
    PbBalance balance;

    guint question; /* its number, or 0 */
    PbPast *pasts;  /* these two as they were then */
    GPtrArray *strays;
    PbProposal *proposal;
    char *preview;
    PbApproval *approval;
    guint absence_timer;
    gboolean awaits_requester;
};

static void hearing_clear(gpointer data)
{
    PbHearing *hearing = data;

    g_clear_pointer(&hearing->proposal, pb_proposal_free);
    g_clear_pointer(&hearing->narrow, pb_docket_free);
    g_clear_pointer(&hearing->pasts, g_free);
    g_clear_pointer(&hearing->strays, g_ptr_array_unref);
    g_clear_pointer(&hearing->checked, pb_peer_unref);
    g_clear_error(&hearing->error);
    pb_balance_clear(&hearing->balance);
    pb_docket_free(hearing->docket);
    pb_plan_unref(hearing->whole);
    pb_peer_unref(hearing->requester);
    g_object_unref(hearing->wanted);
    g_free(hearing->preview);
}

static void hearing_unref(PbHearing *hearing)
{
    g_rc_box_release_full(hearing, hearing_clear);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbHearing, hearing_unref)

static void check(PbHearing *hearing);
static void advance(PbHearing *hearing, PbEvent event, const PbRuling *ruling);

static gboolean is_wanted(const PbHearing *hearing)
{
    return !g_cancellable_is_cancelled(hearing->wanted);
}

static void run_in_thread(PbHearing *hearing, GSourceOnceFunc work, GSourceOnceFunc done)
{
    g_clear_error(&hearing->error);
    pb_user_run_in_thread(pb_peer_get_user(hearing->requester), work, done,
                          g_rc_box_acquire(hearing));
}

/* It ends. */

static void fail(PbHearing *hearing, PbError code, const char *cause)
{
    const PbFilling *first = hearing->docket->fillings->pdata[0];
    const PbFlow *flow = first->flow;
    g_autofree char *what = flow->kind == PB_FLOW_STEP
                                ? g_strdup_printf("step %u", flow->first_step + 1)
                                : g_strdup(flow->file == PB_NO_FILE ? "a step's input" : "a file");
    g_autofree char *message =
        g_strdup_printf("the plan stopped part way, at %s%s: %s", what,
                        first->renewed ? ", whose diff was out of date" : "", cause);

    hearing->events->ended(NULL, &(PbFault){code, message}, hearing->data);
}

static void on_account(GObject *source, GAsyncResult *result, gpointer data)
{
    g_autoptr(PbHearing) hearing = data;
    g_autoptr(GError) error = NULL;

    pb_account_check_finish(result, &error);
    if (is_wanted(hearing) && error)
        fail(hearing, PB_ERROR_LATER_REFUSED, error->message);
    else if (is_wanted(hearing))
        hearing->events->ended(hearing->docket, NULL, hearing->data);
}

static void on_ruling_recorded(gboolean taken, gpointer data)
{
    g_autoptr(PbHearing) hearing = data;

    if (!is_wanted(hearing))
        return;
    if (!taken)
        fail(hearing, PB_ERROR_AUDIT_FAILED, PB_JOURNAL_UNAVAILABLE);
    else if (hearing->question)
        pb_account_check_async(pb_registry_get_config()->escalator,
                               pb_peer_get_subject(hearing->requester).uid, NULL, on_account,
                               g_rc_box_acquire(hearing));
    else
        hearing->events->ended(hearing->docket, NULL, hearing->data);
}

/* It may wait for a person. */

static void on_question_changed(gint64 expires, PbDialogState dialog, gpointer data)
{
    PbHearing *hearing = data;

    pb_result_note_question(hearing->parts.result, expires, dialog);
    if (hearing->approval)
        hearing->events->changed(hearing->data);
}

static void on_ruled(const PbRuling *ruling, gpointer hearing)
{
    advance(hearing,
            ruling->authority != PB_AUTHORITY_NONE ? PB_EVENT_APPROVED : PB_EVENT_TURNED_DOWN,
            ruling);
}

static void ask(PbHearing *hearing)
{
    static const PbApprovalEvents EVENTS = {on_question_changed, on_ruled};

    hearing->parts.grounds->questions = hearing->question;
    hearing->preview = pb_proposal_take_preview(
        hearing->proposal, pb_peer_get_pid(hearing->requester), hearing->docket->policy);
    pb_result_name_question(hearing->parts.result, hearing->question,
                            pb_proposal_get_digest(hearing->proposal));
    hearing->approval = pb_approval_begin(hearing->proposal, hearing->docket->policy,
                                          hearing->requester, &EVENTS, hearing);
    hearing->events->changed(hearing->data);
}

static void stop_waiting(PbHearing *hearing)
{
    if (!pb_hearing_is_waiting(hearing))
        return;
    hearing->awaits_requester = FALSE;
    g_clear_pointer(&hearing->approval, pb_approval_end);
    pb_result_note_question(hearing->parts.result, 0, PB_DIALOG_OPEN);
    if (is_wanted(hearing))
        hearing->events->changed(hearing->data);
}

static void record_ruling(PbHearing *hearing, const PbRuling *ruling, PbJournalHandler handler)
{
    if (hearing->approval || ruling->authority == PB_AUTHORITY_GRANT)
        pb_result_note_answer(hearing->parts.result, ruling);
    stop_waiting(hearing);
    pb_ledger_record_later_ruling(hearing->parts.ledger, hearing->proposal, ruling, handler,
                                  handler ? g_rc_box_acquire(hearing) : NULL);
}

/* The only way to a grant is PB_MOVE_RUN. */
static void advance(PbHearing *hearing, PbEvent event, const PbRuling *ruling)
{
    switch (pb_phase_advance(&hearing->phase, event)) {
    case PB_MOVE_ASK:
        ask(hearing);
        break;
    case PB_MOVE_RUN:
        record_ruling(hearing, ruling, on_ruling_recorded);
        break;
    case PB_MOVE_END:
        record_ruling(hearing, ruling, NULL);
        fail(hearing, PB_ERROR_LATER_REFUSED, ruling->fault.message);
        break;
    case PB_MOVE_NONE:
    case PB_MOVE_STOP:
        break;
    }
}

/* The journal takes what was filled in. */

static void on_filled_recorded(gboolean taken, gpointer data)
{
    g_autoptr(PbHearing) hearing = data;
    const PbRuling ruling = pb_balance_to_ruling(&hearing->balance);
    g_autoptr(GError) busy = NULL;

    if (!is_wanted(hearing))
        return;
    if (!taken)
        fail(hearing, PB_ERROR_AUDIT_FAILED, PB_JOURNAL_UNAVAILABLE);
    else if (hearing->question && (!pb_registry_is_serving(&busy) ||
                                   !pb_user_may_ask(pb_peer_get_user(hearing->requester),
                                                    pb_registry_get_config(), &busy)))
        advance(hearing, PB_EVENT_TURNED_DOWN,
                &(PbRuling){.fault = {PB_ERROR_BUSY, busy->message}});
    else
        advance(hearing, hearing->balance.event, &ruling);
}

/* In a thread. */
static void render(gpointer data)
{
    PbHearing *hearing = data;
    const PbFilling *first = hearing->docket->fillings->pdata[0];
    const PbSequel sequel = {hearing->docket->plan, hearing->question, hearing->pasts,
                             !hearing->question,    hearing->strays,   first->renewed};

    hearing->proposal = pb_proposal_new(hearing->whole, &sequel,
                                        pb_registry_get_config()->audit_text, &hearing->error);
}

static gboolean narrow_again(PbHearing *hearing)
{
    if (!hearing->narrow)
        return FALSE;
    pb_docket_free(hearing->docket);
    hearing->docket = g_steal_pointer(&hearing->narrow);
    return TRUE;
}

static void on_rendered(gpointer data)
{
    g_autoptr(PbHearing) hearing = data;

    if (!is_wanted(hearing))
        return;
    if (hearing->proposal)
        pb_ledger_record_filled(hearing->parts.ledger, hearing->proposal, on_filled_recorded,
                                g_rc_box_acquire(hearing));
    else if (narrow_again(hearing))
        run_in_thread(hearing, render, on_rendered);
    else
        fail(hearing, PB_ERROR_VALUE_FAILED, hearing->error->message);
}

/* It is checked. */

/* Why nobody can be asked, or NULL. */
static char *find_obstacle(const PbHearing *hearing)
{
    if (!hearing->may_ask)
        return g_strdup("it needs a person's approval, and a cleanup never asks; set its values "
                        "before the finally begins");
    if (!pb_plan_get_options(hearing->whole)->ask)
        return g_strdup("it needs a person's approval, and the request says not to ask");
    if (hearing->parts.grounds->questions >= PB_MAX_QUESTIONS)
        return g_strdup_printf(
            "a job may ask %d questions; find all values first, so that their steps share one",
            PB_MAX_QUESTIONS);
    return NULL;
}

static gboolean widen(PbHearing *hearing)
{
    const PbFilling *first = hearing->docket->fillings->pdata[0];
    g_autoptr(GPtrArray) more = hearing->widened || first->renewed
                                    ? pb_fillings_new()
                                    : hearing->events->widen(hearing->data);
    GPtrArray *all = NULL;

    hearing->widened = TRUE;
    if (more->len == 0)
        return FALSE;
    all = pb_fillings_new();
    for (guint i = 0; i < hearing->docket->fillings->len; i++)
        g_ptr_array_add(all, pb_filling_ref(hearing->docket->fillings->pdata[i]));
    g_ptr_array_extend_and_steal(all, g_steal_pointer(&more));
    hearing->narrow = hearing->docket;
    hearing->docket = pb_docket_new(all);
    check(hearing);
    return TRUE;
}

/* `error` is why the docket has no policy. */
static void weigh(PbHearing *hearing, const GError *error)
{
    PbBalance *balance = &hearing->balance;
    char *obstacle = NULL;

    if (!hearing->docket->policy || hearing->docket->policy->decision == PB_DECISION_DENY)
        narrow_again(hearing);
    *balance = pb_weigh(hearing->docket->plan, &(PbCheckReport){hearing->docket->policy, error},
                        hearing->parts.cover);
    if (balance->event == PB_EVENT_NEEDS_PERSON && (obstacle = find_obstacle(hearing)))
        *balance = (PbBalance){PB_EVENT_TURNED_DOWN, .code = PB_ERROR_APPROVAL_REQUIRED, obstacle};
    if (balance->event == PB_EVENT_NEEDS_PERSON) {
        if (widen(hearing))
            return;
        hearing->question = hearing->parts.grounds->questions + 1;
        hearing->pasts = pb_result_tell_pasts(hearing->parts.result);
        hearing->strays = g_ptr_array_copy(hearing->parts.grounds->strays, NULL, NULL);
    }
    run_in_thread(hearing, render, on_rendered);
}

static void on_absence(gpointer data)
{
    PbHearing *hearing = data;

    hearing->absence_timer = 0;
    fail(
        hearing, PB_ERROR_LATER_REFUSED,
        "polkit decides only about a requester who is on the bus, and none came back in time; stay "
        "connected, or attach with \"planctl wait\"");
}

static void await_requester(PbHearing *hearing)
{
    const guint seconds = hearing->may_ask ? (guint)pb_registry_get_config()->approval_timeout : 0;

    if (!hearing->absence_timer)
        hearing->absence_timer = g_timeout_add_once(seconds * 1000, on_absence, hearing);
    hearing->awaits_requester = TRUE;
    pb_result_name_question(hearing->parts.result, 0, NULL);
    pb_result_note_question(
        hearing->parts.result,
        g_source_get_ready_time(g_main_context_find_source_by_id(NULL, hearing->absence_timer)),
        PB_DIALOG_REQUESTER_LEFT);
    hearing->events->changed(hearing->data);
}

static void ask_polkit(PbHearing *hearing);

static void on_policy(GObject *source, GAsyncResult *result, gpointer data)
{
    g_autoptr(PbHearing) hearing = data;
    g_autoptr(GError) error = NULL;
    g_autoptr(PbPolicy) policy = pb_policy_check_finish(result, &error);

    if (!is_wanted(hearing))
        return;
    if ((!policy || policy->decision == PB_DECISION_DENY) && pb_peer_is_gone(hearing->checked)) {
        ask_polkit(hearing);
        return;
    }
    g_clear_handle_id(&hearing->absence_timer, g_source_remove);
    if (policy)
        pb_docket_set_policy(hearing->docket, g_steal_pointer(&policy), hearing->parts.grounds);
    weigh(hearing, error);
}

static void ask_polkit(PbHearing *hearing)
{
    const PbSubject subject = pb_peer_get_subject(hearing->requester);

    pb_peer_replace(&hearing->checked, hearing->requester);
    if (!pb_peer_is_gone(hearing->requester))
        pb_policy_check_async(hearing->docket->plan, &subject,
                              pb_peer_get_presence(hearing->requester), on_policy,
                              g_rc_box_acquire(hearing));
    else if (hearing->narrow)
        weigh(hearing, NULL);
    else
        await_requester(hearing);
}

/* In a thread. */
static void bind(gpointer data)
{
    PbHearing *hearing = data;

    pb_docket_bind(hearing->docket, hearing->whole, pb_registry_get_config(), &hearing->error);
}

static void on_bound(gpointer data)
{
    g_autoptr(PbHearing) hearing = data;

    if (!is_wanted(hearing))
        return;
    if (!hearing->error)
        ask_polkit(hearing);
    else if (hearing->narrow)
        weigh(hearing, NULL);
    else
        fail(hearing, PB_ERROR_VALUE_FAILED, hearing->error->message);
}

static void check(PbHearing *hearing)
{
    run_in_thread(hearing, bind, on_bound);
}

PbHearing *pb_hearing_begin(const PbHearingParts *parts, GPtrArray *fillings, gboolean may_ask,
                            PbPeer *requester, const PbHearingEvents *events, gpointer data)
{
    PbHearing *hearing = g_rc_box_new(PbHearing);

    *hearing = (PbHearing){*parts,
                           events,
                           data,
                           g_cancellable_new(),
                           pb_plan_ref(parts->grounds->plan),
                           pb_peer_ref(requester),
                           may_ask,
                           PB_PHASE_CHECKING,
                           pb_docket_new(fillings)};
    check(hearing);
    return hearing;
}

void pb_hearing_end(PbHearing *hearing)
{
    static const PbRuling WITHDRAWN = {
        .fault = {PB_ERROR_CANCELLED, "the step was stopped before anybody answered"}};

    g_cancellable_cancel(hearing->wanted);
    g_clear_handle_id(&hearing->absence_timer, g_source_remove);
    if (hearing->approval)
        record_ruling(hearing, &WITHDRAWN, NULL);
    stop_waiting(hearing);
    hearing_unref(hearing);
}

void pb_hearing_adopt(PbHearing *hearing, PbPeer *requester)
{
    pb_peer_replace(&hearing->requester, requester);
    if (!hearing->awaits_requester)
        return;
    stop_waiting(hearing);
    ask_polkit(hearing);
}

gboolean pb_hearing_is_waiting(const PbHearing *hearing)
{
    return hearing->approval || hearing->awaits_requester;
}

PbApproval *pb_hearing_get_approval(const PbHearing *hearing)
{
    return hearing->approval;
}

const char *pb_hearing_get_preview(const PbHearing *hearing)
{
    return hearing->approval ? hearing->preview : NULL;
}
