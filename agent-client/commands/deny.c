/* planctl deny */
#include "agent-client/commands/commands.h"
#include "agent-client/console/access.h"
#include "agent-client/console/terminal.h"
#include "agent-client/request/options.h"
#include "agent-client/terminal/attend.h"
#include "agent-client/terminal/report.h"

#include <glib/gi18n.h>

static int deny_job(const char *job, const char *reason)
{
    g_autoptr(PbConnection) broker = pb_connection_new(NULL);
    g_autoptr(GError) error = NULL;
    g_autoptr(PbSnapshot) result = pb_access_find_job(&(PbAccess){broker}, job, &error);

    return result && pb_broker_deny(broker, job, reason, &error) ? 0 : pb_report_error(error);
}

int pb_command_deny(int argc, char **argv)
{
    g_autofree char *reason = NULL;
    const GOptionEntry entries[] = {
        {"reason", 0, 0, PB_OPTION_TEXT, &reason, N_("Tell the requester why"), N_("SENTENCE")},
        {NULL},
    };
    g_auto(PbOptions) options = {
        .operands = N_("ID"),
        .summary = N_("Denies a pending job."),
        .examples = N_("  planctl deny k3f9x2ab\n"
                       "  planctl deny k3f9x2ab --reason 'try it on staging first'\n"),
        .entries = entries,
        .min_operands = 1,
        .max_operands = 1,
    };
    g_autoptr(GError) error = NULL;

    if (!pb_options_parse(&options, argc, argv, &error))
        return pb_report_error(error);
    if (options.host)
        return pb_attend_remotely(options.host, argv, pb_terminal_is_present());
    return deny_job(options.words[0], reason ? reason : "");
}
