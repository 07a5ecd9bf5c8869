/* planctl wait */
#include "agent-client/commands/commands.h"
#include "agent-client/request/options.h"
#include "agent-client/terminal/attend.h"
#include "agent-client/terminal/report.h"

#include <glib/gi18n.h>

int pb_command_wait(int argc, char **argv)
{
    g_auto(PbOptions) options = {
        .operands = N_("ID"),
        .summary = N_("Waits until a job has ended, and exits with its status.\n"
                      "Ctrl-C stops the waiting, not the job."),
        .examples = N_("  planctl wait \"$(planctl run --detach --root -- apt-get update)\"\n"
                       "  planctl wait --json k3f9x2ab\n"),
        .min_operands = 1,
        .max_operands = 1,
        .has_json = TRUE,
    };
    g_autoptr(PbConnection) broker = NULL;
    g_autoptr(GError) error = NULL;

    if (!pb_options_parse(&options, argc, argv, &error))
        return pb_report_error(error);
    broker = pb_connection_new(options.host);
    return pb_attend_job(broker, options.words[0], options.json ? PB_ATTEND_JSON : PB_ATTEND_LIVE);
}
