#include "job/checking.h"

#include "authorize/account.h"
#include "job/registry.h"

enum {
    CHECKS = 3,
};

/* Its owner has a reference, and so has each check until it answers. */
struct PbChecking {
    const PbCheckingEvents *events;
    gpointer data;
    GCancellable *wanted;
    PbPlan *plan;
    PbPeer *successor; /* whom polkit has not been asked about, or NULL */
    guint answered;
    gboolean recorded;
    PbPolicy *policy;
    GError *policy_error;
    GError *account_error;
};

static void ask_polkit(PbChecking *checking, const PbPeer *requester);

static void checking_clear(gpointer data)
{
    PbChecking *checking = data;

    g_object_unref(checking->wanted);
    pb_plan_unref(checking->plan);
    g_clear_pointer(&checking->successor, pb_peer_unref);
    g_clear_pointer(&checking->policy, pb_policy_free);
    g_clear_error(&checking->policy_error);
    g_clear_error(&checking->account_error);
}

static void conclude(PbChecking *checking)
{
    const PbCheckReport report = {checking->policy, checking->policy_error,
                                  checking->account_error};

    if (checking->policy || !checking->successor) {
        checking->events->checked(&report, checking->data);
        return;
    }
    checking->answered--;
    g_clear_error(&checking->policy_error);
    ask_polkit(checking, checking->successor);
    g_clear_pointer(&checking->successor, pb_peer_unref);
}

static void count_answer(PbChecking *checking)
{
    if (++checking->answered == CHECKS && checking->recorded &&
        !g_cancellable_is_cancelled(checking->wanted))
        conclude(checking);
    g_rc_box_release_full(checking, checking_clear);
}

static void on_recorded(gboolean taken, gpointer data)
{
    PbChecking *checking = data;

    checking->recorded = taken;
    if (!taken && !g_cancellable_is_cancelled(checking->wanted))
        checking->events->unrecorded(checking->data);
    count_answer(checking);
}

static void on_policy(GObject *source, GAsyncResult *result, gpointer data)
{
    PbChecking *checking = data;

    checking->policy = pb_policy_check_finish(result, &checking->policy_error);
    count_answer(checking);
}

static void on_account(GObject *source, GAsyncResult *result, gpointer data)
{
    PbChecking *checking = data;

    pb_account_check_finish(result, &checking->account_error);
    count_answer(checking);
}

static void ask_polkit(PbChecking *checking, const PbPeer *requester)
{
    const PbSubject subject = pb_peer_get_subject(requester);

    pb_policy_check_async(checking->plan, &subject, checking->wanted, on_policy,
                          g_rc_box_acquire(checking));
}

PbChecking *pb_checking_begin(PbProposal *proposal, const PbPeer *requester, PbLedger *ledger,
                              const PbCheckingEvents *events, gpointer data)
{
    const PbSubject subject = pb_peer_get_subject(requester);
    PbChecking *checking = g_rc_box_new(PbChecking);

    *checking = (PbChecking){events, data, g_cancellable_new(),
                             pb_plan_ref(pb_proposal_get_plan(proposal))};
    /* The slowest goes first. */
    pb_account_check_async(pb_registry_get_config()->escalator, subject.uid, NULL, on_account,
                           g_rc_box_acquire(checking));
    ask_polkit(checking, requester);
    pb_ledger_record_request(ledger, proposal, on_recorded, g_rc_box_acquire(checking));
    return checking;
}

void pb_checking_adopt(PbChecking *checking, PbPeer *requester)
{
    pb_peer_replace(&checking->successor, requester);
}

void pb_checking_end(PbChecking *checking)
{
    g_cancellable_cancel(checking->wanted);
    g_rc_box_release_full(checking, checking_clear);
}
