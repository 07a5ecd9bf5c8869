/* planctl approve: the console, and notifications. */
#include "agent-client/commands/commands.h"
#include "agent-client/console/console.h"
#include "agent-client/console/notify.h"
#include "agent-client/console/terminal.h"
#include "agent-client/request/options.h"
#include "agent-client/terminal/attend.h"
#include "agent-client/terminal/report.h"

#include <glib/gi18n.h>

int pb_command_approve(int argc, char **argv)
{
    gboolean own_only = FALSE;
    g_autofree char *notify = NULL;
    const GOptionEntry entries[] = {
        {"own", 0, 0, G_OPTION_ARG_NONE, &own_only,
         N_("Watch only your own plans, which takes no password"), NULL},
        {"notify", 0, 0, PB_OPTION_TEXT, &notify,
         N_("Run this when a plan waits, and when it is decided"), N_("COMMAND")},
        {NULL},
    };
    g_auto(PbOptions) options = {
        .operands = N_("[ID]"),
        .summary =
            N_("Shows a pending plan in full, asks whether it may run, and authenticates "
               "you.\nWithout ID, waits for plans and does so for each.\n"
               "With --notify and no terminal, only runs COMMAND, which gets each job as JSON."),
        .examples = N_("  planctl approve\n"
                       "  planctl approve k3f9x2ab\n"
                       "  sudo planctl approve\n"
                       "  planctl approve --host admin@web1\n"
                       "  planctl approve --notify 'logger -t waiting-plans'\n"),
        .entries = entries,
        .max_operands = 1,
    };
    g_autoptr(GError) error = NULL;

    if (!pb_options_parse(&options, argc, argv, &error))
        return pb_report_error(error);
    if (notify && options.words[0]) {
        pb_say(_("--notify tells of plans as they come, so it takes no ID"));
        return PB_STATUS_REFUSED;
    }
    if (notify && options.host) {
        pb_say(_(
            "--notify tells only of this host's plans; run it on the other host, without --host"));
        return PB_STATUS_REFUSED;
    }
    if (notify && !pb_terminal_is_present())
        return pb_notify_run(notify, own_only);
    if (!pb_terminal_is_present()) {
        pb_say(_("a person approves at a terminal, and this is none; over SSH, use \"ssh -t\""));
        return PB_STATUS_REFUSED;
    }
    if (options.host)
        return pb_attend_remotely(options.host, argv, TRUE);
    return pb_console_run(options.words[0], own_only, notify);
}
