/* The calls for which polkit may want a password. It is asked for on this process's terminal. */
#pragma once

#include "agent-client/connection/broker.h"

typedef struct {
    PbConnection *broker;
    gboolean wants_session; /* its one password is to approve too, and not only to see */
    gboolean has_session;   /* or had one, which the next approval opens again */
} PbAccess;

/* Asks to see other users' jobs, for as long as the connection and the daemon last. */
gboolean pb_access_review(PbAccess *access, gboolean *granted, GError **error);
/* The same, where a refusal is an error. */
gboolean pb_access_require_review(PbConnection *broker, GError **error);

/* Gives a job's result. A job that the caller does not see is looked for among other users'. */
PbSnapshot *pb_access_find_job(PbAccess *access, const char *job, GError **error);

/* A job's changes, with those that are private. */
JsonObject *pb_access_read_changes(PbAccess *access, const char *job, GError **error);

/* Opens a session, unless one is open. */
gboolean pb_access_unlock(PbAccess *access, GError **error);

/* A sentence on when the session ends, or NULL for a console that has had none. *seconds gets how
 * long that is from now. */
char *pb_access_tell_session(const PbAccess *access, guint *seconds);

/* Approves the plan of `preview`, and no other. */
gboolean pb_access_approve(PbAccess *access, const char *job, const PbPreview *preview,
                           GError **error);
