#include "agent-client/console/access.h"

#include "agent-client/terminal/interrupt.h"
#include "agent-client/terminal/tty-agent.h"
#include "base/error.h"

#include <glib/gi18n.h>
#include <stdio.h>
#include <unistd.h>

/* Each call has an agent of its own, so that none is left reading the keyboard afterwards. */
static GVariant *call_with_agent(PbConnection *broker, const char *job, const char *method,
                                 GVariant *arguments, const char *reply_type, GError **error)
{
    GCancellable *interrupted = pb_interrupt_catch();
    PbTtyAgent *agent;
    GVariant *reply;

    (void)fflush(stdout);
    agent = geteuid() == 0 ? NULL : pb_tty_agent_start();
    reply = pb_broker_call(broker, job, method, arguments, reply_type, interrupted, error);
    g_clear_pointer(&agent, pb_tty_agent_stop);
    return reply;
}

gboolean pb_access_review(PbConnection *broker, gboolean *granted, GError **error)
{
    g_autoptr(GVariant) reply = call_with_agent(broker, NULL, "Review", NULL, "(b)", error);

    if (reply)
        g_variant_get(reply, "(b)", granted);
    return reply != NULL;
}

JsonObject *pb_access_find_job(PbConnection *broker, const char *job, GError **error)
{
    g_autoptr(GError) cause = NULL;
    JsonObject *result = pb_broker_wait(broker, job, 0, NULL, &cause);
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
        return pb_broker_wait(broker, job, 0, NULL, error);
    pb_fail(error, PB_ERROR_ACCESS_DENIED,
            _("you have no job %s, and were not authorized to see other users' jobs"), job);
    return NULL;
}

gboolean pb_access_approve(PbConnection *broker, const char *job, const char *text, GError **error)
{
    g_autofree char *hash = g_compute_checksum_for_string(G_CHECKSUM_SHA256, text, -1);
    g_autofree char *digest = g_strconcat("sha256:", hash, NULL);
    g_autoptr(GVariant) reply =
        call_with_agent(broker, job, "Approve", g_variant_new("(s)", digest), "()", error);

    return reply != NULL;
}

gboolean pb_access_deny(PbConnection *broker, const char *job, const char *reason, GError **error)
{
    g_autofree char *valid = g_utf8_make_valid(reason, -1);
    g_autoptr(GVariant) reply =
        pb_broker_call(broker, job, "Deny", g_variant_new("(s)", valid), "()", NULL, error);

    return reply != NULL;
}
