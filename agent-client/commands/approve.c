/* planctl approve: the console. */
#include "agent-client/commands/commands.h"
#include "agent-client/console/console.h"
#include "agent-client/console/terminal.h"
#include "agent-client/request/options.h"
#include "agent-client/terminal/attend.h"
#include "agent-client/terminal/report.h"

#include <glib/gi18n.h>

int pb_command_approve(int argc, char **argv)
{
    gboolean own_only = FALSE;
    const GOptionEntry entries[] = {
        {"own", 0, 0, G_OPTION_ARG_NONE, &own_only,
         N_("Watch only your own plans, which takes no password"), NULL},
        {NULL},
    };
    g_auto(PbOptions) options = {
        .operands = N_("[ID]"),
        .summary = N_("Shows a pending plan in full, asks whether it may run, and authenticates "
                      "you.\nWithout ID, waits for plans and does so for each."),
        .examples = N_("  planctl approve\n"
                       "  planctl approve k3f9x2ab\n"
                       "  sudo planctl approve\n"
                       "  planctl approve --host admin@web1\n"),
        .entries = entries,
        .max_operands = 1,
    };
    g_autoptr(GError) error = NULL;

    if (!pb_options_parse(&options, argc, argv, &error))
        return pb_report_error(error);
    if (!pb_terminal_is_present()) {
        pb_say(_("a person approves at a terminal, and this is none; over SSH, use \"ssh -t\""));
        return PB_STATUS_REFUSED;
    }
    if (options.host)
        return pb_attend_remotely(options.host, argv, TRUE);
    return pb_console_run(options.words[0], own_only);
}
