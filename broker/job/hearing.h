/* One decision about steps and files that a run has filled in. It goes through the phases of a job
 * that has not begun: polkit is asked, the journal takes what was filled in, a person may answer,
 * and the journal takes the ruling. Only then is anything granted.
 *
 * Where a person is needed, what else can be foreseen shares the question. If any of that is denied
 * or cannot be made, it is all left out again, since the run may never come to it. */
#pragma once

#include "job/approval.h"
#include "job/docket.h"
#include "job/ledger.h"

typedef struct PbHearing PbHearing;

/* None is called before pb_hearing_begin() returns. */
typedef struct {
    /* The fillings to add to the question. */
    GPtrArray *(*widen)(gpointer data);
    /* It has begun or ceased to wait for a person or a client, or waits in another way. */
    void (*changed)(gpointer data);
    /* The last event, with one of the two. The owner must end the hearing in it. */
    void (*ended)(const PbDocket *granted, const PbFault *fault, gpointer data);
} PbHearingEvents;

/* It borrows these until it is ended. */
typedef struct {
    PbGrounds *grounds;
    PbLedger *ledger;
    PbResult *result;
    PbCover *cover;
} PbHearingParts;

/* Takes `fillings`. Without `may_ask` it waits for nobody. */
PbHearing *pb_hearing_begin(const PbHearingParts *parts, GPtrArray *fillings, gboolean may_ask,
                            PbPeer *requester, const PbHearingEvents *events, gpointer data);
/* At any time. No event follows, and no answer counts. */
void pb_hearing_end(PbHearing *hearing);

/* polkit has no answer about a caller that has left, so the hearing waits for this. */
void pb_hearing_adopt(PbHearing *hearing, PbPeer *requester);

gboolean pb_hearing_is_waiting(const PbHearing *hearing);
/* These are NULL unless it waits for a person. */
PbApproval *pb_hearing_get_approval(const PbHearing *hearing);
const char *pb_hearing_get_preview(const PbHearing *hearing);
