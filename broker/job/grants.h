/* The grants in force, and the jobs that they cover. They are in this daemon's memory only.
 *
 * A grant covers a job of its own uid if it reaches every step and file that polkit would ask
 * about. It covers none that polkit denies, and no request for a grant. */
#pragma once

#include "audit/audit.h"
#include "job/docket.h"

typedef struct PbGrant PbGrant;

/* `fault` is NULL if the grant has run out, or its holder has left. It is gone by then. */
typedef void (*PbGrantEnded)(const PbFault *fault, gpointer data);

/* `plan` is the approved request, and `holder` its requester. It borrows both. */
PbGrant *pb_grant_begin(const PbPlan *plan, const PbGrantName *name, PbPeer *holder,
                        PbGrantEnded ended, gpointer data);
/* Ends it without a call of `ended`, and withdraws the cover of its jobs. */
void pb_grant_revoke(PbGrant *grant);
/* By pb_clock_now(). */
gint64 pb_grant_get_end(const PbGrant *grant);

/* Each ends as interrupted, and its jobs go on. */
void pb_grants_interrupt(void);
/* The PbGrantName of each, oldest first. */
GPtrArray *pb_grants_list(void);

/* The newest that covers the plan, or NULL. */
const PbGrantName *pb_grants_find(const PbPlan *plan, const PbPolicy *policy);
/* The request of that one, or else of the user's newest, or NULL. */
const PbPlan *pb_grants_find_nearest(const PbPlan *plan, const PbPolicy *policy);

/* One job's tie to the grants that have covered it. */
typedef struct PbCover PbCover;

typedef struct {
    /* Its user has got a grant, which may cover a question that waits. */
    void (*offered)(gpointer data);
    /* The job must stop: a grant was revoked, or ran out too long ago. */
    void (*withdrawn)(const PbFault *fault, gpointer data);
} PbCoverEvents;

/* Borrows `grounds`. */
PbCover *pb_cover_new(const PbGrounds *grounds, const PbCoverEvents *events, gpointer data);
void pb_cover_free(PbCover *cover);

/* Ties the job to a grant that covers both its whole plan and `checked`, which is that plan or what
 * was filled in. Returns NULL if there is none. */
const PbGrantName *pb_cover_claim(PbCover *cover, const PbPlan *checked, const PbPolicy *policy);

/* How many of `seconds` the job may run from now, should nothing end its grants early. */
guint pb_cover_limit_seconds(const PbCover *cover, guint seconds);

#define PB_GRANT_OUTLASTED                                                                         \
    "the job went on for too long after its grant had run out; ask for a longer grant, or have "   \
    "the plan approved by itself"
