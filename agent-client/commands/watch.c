/* planctl watch */
#include "agent-client/console/watch.h"
#include "agent-client/commands/commands.h"
#include "agent-client/console/terminal.h"
#include "agent-client/request/options.h"
#include "agent-client/terminal/attend.h"
#include "agent-client/terminal/report.h"

#include <glib/gi18n.h>

int pb_command_watch(int argc, char **argv)
{
    gboolean all = FALSE;
    const GOptionEntry entries[] = {
        {"all", 0, 0, G_OPTION_ARG_NONE, &all, N_("Show every user's jobs, which takes a password"),
         NULL},
        {NULL},
    };
    g_auto(PbOptions) options = {
        .summary = N_("Shows each step as it starts and ends, whoever or whatever allowed it.\n"
                      "The key x revokes the grants, and cancels their jobs."),
        .examples = N_("  planctl watch\n"
                       "  planctl watch --all --host admin@web1\n"),
        .entries = entries,
        .has_json = TRUE,
    };
    g_autoptr(GError) error = NULL;

    if (!pb_options_parse(&options, argc, argv, &error))
        return pb_report_error(error);
    if (options.host)
        return pb_attend_remotely(options.host, argv, pb_terminal_is_present());
    return pb_watch_run(all, options.json);
}
