/* The one way to wait. Each call starts from the cursor that the last one gave, so nothing is
 * missed between two, and none is made while nothing happens. Only a daemon that is too old to have
 * Watch is asked again and again. */
#pragma once

#include "agent-client/connection/broker.h"

/* What `hear` can return besides a time. */
#define PB_FOLLOW_STOP 0U
#define PB_FOLLOW_ON G_MAXUINT

typedef struct {
    /* Gets the job as it is at the start, and after each change but its end. Returns the
     * milliseconds after which it wants to be called even without one. NULL follows to the end. */
    guint (*hear)(const PbSnapshot *snapshot, gpointer data);
    gpointer data;
    PbTopics topics;
    GCancellable *cancellable;
} PbFollower;

/* Gives the job as it was when it had ended, or when the follower stopped. */
PbSnapshot *pb_follow_job(PbConnection *broker, const char *job, const PbFollower *follower,
                          GError **error);

/* The pending jobs that the caller may see. It starts as all zeroes. */
typedef struct {
    GStrv jobs; /* oldest first */
    char *cursor;
} PbPendingJobs;

void pb_pending_jobs_clear(PbPendingJobs *pending);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(PbPendingJobs, pb_pending_jobs_clear)

/* Waits until `pending` is out of date, and updates it. A daemon that leaves meanwhile is an error,
 * since the next one will not know what the caller may see. */
gboolean pb_follow_pending(PbConnection *broker, PbPendingJobs *pending, GCancellable *cancellable,
                           GError **error);
