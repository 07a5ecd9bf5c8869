#include "agent-client/console/access.h"

#include "agent-client/terminal/interrupt.h"
#include "agent-client/terminal/report.h"
#include "agent-client/terminal/tty-agent.h"
#include "base/caller.h"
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

static gboolean open_session(PbAccess *access, PbSessionOutcome *outcome, GError **error)
{
    GCancellable *interrupted = pb_interrupt_catch();
    G_GNUC_UNUSED g_autoptr(PbTtyAgent) agent = start_agent();

    if (!pb_broker_open_session(access->broker, outcome, interrupted, error))
        return FALSE;
    if (*outcome != PB_SESSION_REFUSED)
        access->has_session = *outcome == PB_SESSION_OPENED;
    return TRUE;
}

gboolean pb_access_review(PbAccess *access, gboolean *granted, GError **error)
{
    GCancellable *interrupted = pb_interrupt_catch();
    PbSessionOutcome outcome = PB_SESSION_UNAVAILABLE;

    if (access->wants_session && pb_broker_suggests_session() &&
        !open_session(access, &outcome, error))
        return FALSE;
    *granted = FALSE;
    if (outcome == PB_SESSION_REFUSED)
        return TRUE;

    G_GNUC_UNUSED g_autoptr(PbTtyAgent) agent = outcome == PB_SESSION_OPENED ? NULL : start_agent();
    return pb_broker_review(access->broker, granted, interrupted, error);
}

gboolean pb_access_require_review(PbConnection *broker, GError **error)
{
    gboolean granted = FALSE;

    return pb_access_review(&(PbAccess){broker}, &granted, error) &&
           (granted || pb_fail(error, PB_ERROR_ACCESS_DENIED,
                               _("you were not authorized to see other users' jobs")));
}

PbSnapshot *pb_access_find_job(PbAccess *access, const char *job, GError **error)
{
    PbConnection *broker = access->broker;
    g_autoptr(GError) cause = NULL;
    PbSnapshot *result = pb_broker_read_job(broker, job, &cause);
    gboolean granted = FALSE;

    if (result)
        return result;
    if (!g_error_matches(cause, PB_ERROR, PB_ERROR_NOT_FOUND)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return NULL;
    }
    if (!pb_access_review(access, &granted, error))
        return NULL;
    if (granted)
        return pb_broker_read_job(broker, job, error);
    pb_fail(error, PB_ERROR_ACCESS_DENIED,
            _("you have no job %s, and were not authorized to see other users' jobs"), job);
    return NULL;
}

JsonObject *pb_access_read_changes(PbAccess *access, const char *job, GError **error)
{
    GCancellable *interrupted = pb_interrupt_catch();
    G_GNUC_UNUSED g_autoptr(PbTtyAgent) agent = start_agent();

    return pb_broker_read_changes(access->broker, job, TRUE, interrupted, error);
}

static gboolean fail_authentication(GError **error)
{
    return pb_fail(error, PB_ERROR_ACCESS_DENIED,
                   _("the authentication failed or was dismissed, so no session was opened"));
}

gboolean pb_access_unlock(PbAccess *access, GError **error)
{
    PbSessionOutcome outcome = PB_SESSION_OPENED;

    if (pb_broker_count_session_seconds(access->broker) == 0 &&
        !open_session(access, &outcome, error))
        return FALSE;
    if (outcome == PB_SESSION_UNAVAILABLE)
        return pb_fail(error, PB_ERROR_ACCESS_DENIED,
                       _("you can have no session here, so each approval takes a password"));
    return outcome == PB_SESSION_OPENED || fail_authentication(error);
}

char *pb_access_tell_session(const PbAccess *access, guint *seconds)
{
    g_autofree char *end = NULL;

    *seconds = access->has_session ? pb_broker_count_session_seconds(access->broker) : 0;
    if (*seconds == 0)
        return access->has_session ? g_strdup(_("Locked: the next approval takes a password."))
                                   : NULL;
    end = pb_report_time((g_get_real_time() / G_USEC_PER_SEC) + *seconds, "%H:%M");
    return g_strdup_printf(_("Other users' plans take no password until %s; l locks."), end);
}

gboolean pb_access_approve(PbAccess *access, const char *job, const PbPreview *preview,
                           GError **error)
{
    GCancellable *interrupted = pb_interrupt_catch();
    PbSessionOutcome outcome = PB_SESSION_OPENED;

    if (access->has_session && preview->requester_uid != pb_caller_get_uid() &&
        pb_broker_count_session_seconds(access->broker) == 0 &&
        !open_session(access, &outcome, error))
        return FALSE;
    if (outcome == PB_SESSION_REFUSED)
        return fail_authentication(error);

    G_GNUC_UNUSED g_autoptr(PbTtyAgent) agent = start_agent();
    return pb_broker_approve(access->broker, job, preview->rows, interrupted, error);
}
