/* Tells a messenger when a question about a job opens, and again when it has closed. The daemon is
 * called only when it has announced a change, so it is neither started nor kept. */
#pragma once

#include "agent-client/connection/connection.h"

typedef struct PbNotifier PbNotifier;

/* It tells of the jobs that `broker` may see, from a thread of its own. */
PbNotifier *pb_notifier_start(PbConnection *broker, const char *command, gboolean own_only,
                              GError **error);

/* For when `broker` has come to see more jobs. */
void pb_notifier_look_again(PbNotifier *notifier);

/* Tells of the last changes, gives the commands a moment, and kills those that are left. */
void pb_notifier_stop(PbNotifier *notifier);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbNotifier, pb_notifier_stop)

/* Only notifies, until a signal comes. Returns the exit status. */
int pb_notify_run(const char *command, gboolean own_only);
