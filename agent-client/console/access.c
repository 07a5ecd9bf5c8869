#include "agent-client/console/access.h"

#include "agent-client/terminal/interrupt.h"
#include "agent-client/terminal/tty-agent.h"
#include "base/error.h"

#include <glib/gi18n.h>
#include <stdio.h>
#include <unistd.h>

/* Each call has an agent of its own, so that none is left reading the keyboard afterwards. */
static PbTtyAgent *start_agent(void)
{
    (void)fflush(stdout);
    return geteuid() == 0 ? NULL : pb_tty_agent_start();
}

gboolean pb_access_review(PbConnection *broker, gboolean *granted, GError **error)
{
    GCancellable *interrupted = pb_interrupt_catch();
    G_GNUC_UNUSED g_autoptr(PbTtyAgent) agent = start_agent();

    return pb_broker_review(broker, granted, interrupted, error);
}

PbSnapshot *pb_access_find_job(PbConnection *broker, const char *job, GError **error)
{
    g_autoptr(GError) cause = NULL;
    PbSnapshot *result = pb_broker_read_job(broker, job, &cause);
    gboolean granted = FALSE;

    if (result)
        return result;
    if (!g_error_matches(cause, PB_ERROR, PB_ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    if (!pb_access_review(broker, &granted, error))
        return NULL;
    if (granted)
        return pb_broker_read_job(broker, job, error);
    pb_fail(error, PB_ERROR_ACCESS_DENIED,
            _("you have no job %s, and were not authorized to see other users' jobs"), job);
    return NULL;
}

gboolean pb_access_approve(PbConnection *broker, const char *job, const PbRows *rows,
                           GError **error)
{
    GCancellable *interrupted = pb_interrupt_catch();
    G_GNUC_UNUSED g_autoptr(PbTtyAgent) agent = start_agent();

    return pb_broker_approve(broker, job, rows, interrupted, error);
}
