/* The calls for which polkit may want a password. It is asked for on this process's terminal. */
#pragma once

#include "agent-client/connection/broker.h"

/* Asks to see other users' jobs, for as long as the connection and the daemon last. */
gboolean pb_access_review(PbConnection *broker, gboolean *granted, GError **error);

/* Gives a job's result. A job that the caller does not see is looked for among other users'. */
PbSnapshot *pb_access_find_job(PbConnection *broker, const char *job, GError **error);

/* Approves the plan that `rows` show, and no other. */
gboolean pb_access_approve(PbConnection *broker, const char *job, const PbRows *rows,
                           GError **error);
