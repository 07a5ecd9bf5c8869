/* One question to a person: its dialog, the console's answers and its timer. They run side by side,
 * and the first ruling wins. */
#pragma once

#include "job/answer.h"
#include "job/grants.h"
#include "job/proposal.h"

typedef struct PbApproval PbApproval;

typedef struct {
    /* The dialog has opened or closed. `expires` is in g_get_monotonic_time()'s terms. */
    void (*changed)(gint64 expires, PbDialogState dialog, gpointer data);
    /* The last event, from the main loop. The owner must end the approval in it. */
    void (*ruled)(const PbRuling *ruling, gpointer data);
} PbApprovalEvents;

/* Borrows `proposal` and `policy`, and reports the dialog's first state before it returns. A
 * question that an approver has raised opens no dialog. */
PbApproval *pb_approval_begin(const PbProposal *proposal, const PbPolicy *policy, PbPeer *requester,
                              const PbApprovalEvents *events, gpointer data);

/* Where the requester has no polkit agent, the dialog goes to that of `host`, another connection of
 * the same user. It may be NULL. */
void pb_approval_set_host(PbApproval *approval, PbPeer *host);
/* Closes the dialog. Answers that are on their way no longer count. */
void pb_approval_end(PbApproval *approval);

typedef enum {
    PB_ASK_ANYWHERE, /* a review window on the requester's desktop takes the dialog's place */
    PB_ASK_IN_DIALOG,
} PbAskWhere;

/* Puts the question to `requester`, a connection of the same user, unless its dialog is open. */
void pb_approval_ask(PbApproval *approval, PbPeer *requester, PbAskWhere where);

/* Rules that it may run, if a grant covers it by now. */
void pb_approval_weigh_again(PbApproval *approval, PbCover *cover);

/* These two take the call. */
void pb_approval_approve(PbApproval *approval, PbCall *call, const char *digest);
void pb_approval_deny(PbApproval *approval, PbCall *call, const char *reason);
