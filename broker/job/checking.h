/* The three things that come before any decision, side by side: the journal takes the request,
 * polkit is asked about every step and file, and PAM about the requester's account. It reports what
 * they said, and decides nothing. */
#pragma once

#include "job/ledger.h"

typedef struct PbChecking PbChecking;

typedef struct {
    const PbPolicy *policy; /* or NULL, with `policy_error` */
    const GError *policy_error;
    const GError *account_error; /* as from pb_account_check_finish() */
} PbCheckReport;

/* One of these is called, from the main loop. `report` lasts until it returns. */
typedef struct {
    void (*unrecorded)(gpointer data);
    void (*checked)(const PbCheckReport *report, gpointer data);
} PbCheckingEvents;

PbChecking *pb_checking_begin(PbProposal *proposal, const PbPeer *requester, PbLedger *ledger,
                              const PbCheckingEvents *events, gpointer data);

/* polkit has no answer about a caller that has left. If it gives none, it is asked about
 * `requester`, another connection of the same user. */
void pb_checking_adopt(PbChecking *checking, PbPeer *requester);

/* At any time, also within an event. No event follows. */
void pb_checking_end(PbChecking *checking);
