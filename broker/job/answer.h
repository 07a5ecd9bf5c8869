/* One Approve or Deny on its way to a ruling. An approver passes polkit and then PAM; whoever
 * answers is named as the user database and the kernel name them. Each function takes the call. */
#pragma once

#include "audit/audit.h"
#include "authorize/question.h"
#include "bus/call.h"

/* Where an answer goes. Once `open` is cancelled, the rest is not used. */
typedef struct {
    GCancellable *open;
    void (*deliver)(const PbRuling *ruling, gpointer data);
    gpointer data;
} PbBallot;

void pb_answer_approve(PbCall *call, const PbQuestion *question, const PbUser *requester,
                       const PbBallot *ballot);
void pb_answer_deny(PbCall *call, const char *reason, const PbBallot *ballot);

/* For a job that does not wait for an answer. */
void pb_answer_refuse_as_late(PbCall *call);
