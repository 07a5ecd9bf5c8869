/* planctl confirm */
#include "agent-client/commands/commands.h"
#include "agent-client/connection/broker.h"
#include "agent-client/request/options.h"
#include "agent-client/terminal/attend.h"
#include "agent-client/terminal/report.h"

#include <glib/gi18n.h>

int pb_command_confirm(int argc, char **argv)
{
    g_auto(PbOptions) options = {
        .operands = N_("ID"),
        .summary =
            N_("Lets the changes of a job with --confirm stay. With --host it logs in anew,\n"
               "which shows that you still can."),
        .examples = N_("  planctl confirm k3f9x2ab\n"
                       "  planctl confirm --host ssh://web1:2222 k3f9x2ab\n"),
        .min_operands = 1,
        .max_operands = 1,
        .has_json = TRUE,
    };
    g_autoptr(PbConnection) broker = NULL;
    g_autoptr(GError) error = NULL;

    if (!pb_options_parse(&options, argc, argv, &error))
        return pb_report_error(error);
    broker = pb_connection_new_unshared(options.host);
    if (!pb_broker_confirm(broker, options.words[0], &error))
        return pb_report_error(error);
    return pb_attend_job(broker, options.words[0], options.json ? PB_ATTEND_JSON : 0);
}
