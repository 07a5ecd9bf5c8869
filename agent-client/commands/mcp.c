/* planctl mcp */
#include "agent-client/commands/commands.h"
#include "agent-client/mcp/server.h"
#include "agent-client/request/options.h"
#include "agent-client/terminal/report.h"

#include <glib/gi18n.h>

int pb_command_mcp(int argc, char **argv)
{
    g_auto(PbOptions) options = {
        .summary =
            N_("Serves the Model Context Protocol on standard input and output.\n"
               "An agent's program starts it; it has the tools execute, check, wait, cancel, "
               "jobs,\ngrant, diff, undo, confirm and history."),
        .examples = N_("  claude mcp add planbroker -- planctl mcp\n"),
    };
    g_autoptr(GError) error = NULL;

    if (!pb_options_parse(&options, argc, argv, &error) || !pb_mcp_serve(options.host, &error))
        return pb_report_error(error);
    return 0;
}
