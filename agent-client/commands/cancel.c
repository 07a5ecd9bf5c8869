/* planctl cancel */
#include "agent-client/commands/commands.h"
#include "agent-client/connection/follow.h"
#include "agent-client/request/options.h"
#include "agent-client/terminal/report.h"

#include <glib/gi18n.h>

int pb_command_cancel(int argc, char **argv)
{
    g_auto(PbOptions) options = {
        .operands = N_("ID"),
        .summary = N_("Withdraws a pending job, or ends a running one and waits until its "
                      "processes\nare gone. Cancelling a grant revokes it, and cancels its jobs."),
        .examples = N_("  planctl cancel k3f9x2ab\n"),
        .min_operands = 1,
        .max_operands = 1,
        .has_json = TRUE,
    };
    g_autoptr(PbConnection) broker = NULL;
    g_autoptr(PbSnapshot) result = NULL;
    g_autoptr(GError) error = NULL;

    if (!pb_options_parse(&options, argc, argv, &error))
        return pb_report_error(error);
    broker = pb_connection_new(options.host);
    if (!pb_broker_cancel(broker, options.words[0], &error))
        return pb_report_error(error);
    result = pb_follow_job(broker, options.words[0], &(PbFollower){NULL}, &error);
    /* Whoever gave another user's grant sees it only while it is in force. */
    if (g_error_matches(error, PB_ERROR, PB_ERROR_NOT_FOUND))
        return 0;
    if (!result)
        return pb_report_error(error);
    if (options.json)
        pb_report_json(result->json);
    else if (result->state != PB_JOB_CANCELLED)
        pb_say(_("job %s had already ended: %s"), options.words[0], result->state_name);
    return 0;
}
