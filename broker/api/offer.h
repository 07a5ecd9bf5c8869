/* OfferGrant: an approver has a grant requested for the user of a job. It is a job of that user,
 * and is checked and approved as if they had sent it. */
#pragma once

#include "bus/call.h"

/* Takes the call. */
void pb_offer_grant(PbCall *call);
