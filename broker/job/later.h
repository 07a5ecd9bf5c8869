/* The wishes of one run. They are heard one at a time, and granted only from what a hearing has
 * granted in this job: a step that is filled in alike again is not checked or asked about again. */
#pragma once

#include "execute/wish.h"
#include "job/hearing.h"

typedef struct PbLater PbLater;

/* `grounds` and its policy, the ledger and the result are borrowed. `changed` is called whenever a
 * hearing begins or ceases to wait, or waits in another way. */
PbLater *pb_later_new(const PbHearingParts *parts, PbPeer *requester,
                      void (*changed)(gpointer data), gpointer data);
/* Only once no wish is left. */
void pb_later_free(PbLater *later);

void pb_later_add(PbLater *later, PbWish *wish);
void pb_later_withdraw(PbLater *later, PbWish *wish);

/* `requester`, a connection of the job's user, is the one that polkit is asked about from now on.
 */
void pb_later_adopt(PbLater *later, PbPeer *requester);

/* The present one, or NULL. */
const PbHearing *pb_later_get_hearing(const PbLater *later);
