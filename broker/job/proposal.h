/* A bound plan as it is put to policy and to a person: with its rendering, and the digest of that.
 */
#pragma once

#include "authorize/policy.h"
#include "plan/show/sheet.h"

typedef struct PbProposal PbProposal;

/* Takes long, and is safe in a thread. Without `audit_text`, the audit gets texts as hashes.
 * `sequel` is NULL for a plan that has not begun, and what it points to is borrowed. */
PbProposal *pb_proposal_new(PbPlan *plan, const PbSequel *sequel, gboolean audit_text,
                            GError **error);
void pb_proposal_free(PbProposal *proposal);

/* A grant that an approver offers, and that its requester has not asked for. */
void pb_proposal_mark_as_offer(PbProposal *proposal);
gboolean pb_proposal_is_offer(const PbProposal *proposal);

PbPlan *pb_proposal_get_plan(const PbProposal *proposal);
/* What policy is about: the plan, or what its sequel has filled in. */
const PbPlan *pb_proposal_get_checked(const PbProposal *proposal);
const PbSequel *pb_proposal_get_sequel(const PbProposal *proposal);
const char *pb_proposal_get_digest(const PbProposal *proposal);

/* A rendering can be large, so each of these two gives up what it used, and works once: the audit's
 * first. `policy` is about what a sequel has filled in, and NULL when polkit gave no answer. */
char *pb_proposal_take_audit_text(PbProposal *proposal);
char *pb_proposal_take_preview(PbProposal *proposal, pid_t pid, const PbPolicy *policy);
