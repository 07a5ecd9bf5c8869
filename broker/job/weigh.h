/* The one function that turns what polkit and PAM said, and the grants in force, into an event of
 * phase.h, for a whole plan and for each step that is filled in later. */
#pragma once

#include "job/checking.h"
#include "job/grants.h"
#include "job/phase.h"

typedef struct {
    PbEvent event; /* PB_EVENT_ALLOWED, PB_EVENT_NEEDS_PERSON or PB_EVENT_TURNED_DOWN */
    PbAuthority authority;
    PbError code;
    char *message;
    PbGrantName grant;
} PbBalance;

/* `cover` is the job's. */
PbBalance pb_weigh(const PbPlan *plan, const PbCheckReport *report, PbCover *cover);

/* It borrows the message. */
PbRuling pb_balance_to_ruling(const PbBalance *balance);

void pb_balance_clear(PbBalance *balance);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PbBalance, pb_balance_clear)
