/* planctl setup */
#include "agent-client/commands/commands.h"
#include "agent-client/request/options.h"
#include "agent-client/setup/link.h"
#include "agent-client/terminal/attend.h"
#include "agent-client/terminal/report.h"

#include <glib/gi18n.h>
#include <stdio.h>

static gboolean conclude(const PbAgent *agent, gboolean removes, GError **error)
{
    PbLink link;

    if (!pb_link_examine(agent, &link, error))
        return FALSE;
    if (link.has_server == removes)
        return pb_fail(error, PB_ERROR_FAILED,
                       _("%s did not change its settings as it was asked to; see \"%s mcp list\""),
                       agent->title, agent->name);
    printf(removes ? _("%s is disconnected, from its next start.\n")
                   : _("%s is connected, from its next start.\n"),
           agent->title);
    if (link.awaits_trust)
        printf(_("It runs the hook only once you have trusted that: type /hooks in %s.\n"),
               agent->title);
    return TRUE;
}

int pb_command_setup(int argc, char **argv)
{
    gboolean removes = FALSE;
    gboolean only_shows = FALSE;
    const GOptionEntry entries[] = {
        {"remove", 0, 0, G_OPTION_ARG_NONE, &removes, N_("Take out what setup has added"), NULL},
        {"check", 0, 0, G_OPTION_ARG_NONE, &only_shows, N_("Only show what would change"), NULL},
        {NULL},
    };
    g_auto(PbOptions) options = {
        .operands = N_("AGENT"),
        .summary =
            N_("Connects claude, codex, gemini or cursor to the broker, in your own settings:\n"
               "it adds the MCP server, and a hook for sudo. The agent's sandbox stays as it is."),
        .examples = N_("  planctl setup claude\n"
                       "  planctl setup --remove codex\n"),
        .entries = entries,
        .min_operands = 1,
        .max_operands = 1,
    };
    g_autoptr(GError) error = NULL;
    const PbAgent *agent = pb_options_parse(&options, argc, argv, &error)
                               ? pb_agent_find(options.words[0], &error)
                               : NULL;

    if (!agent)
        return pb_report_error(error);
    if (options.host)
        return pb_attend_remotely(options.host, argv, FALSE);
    if (!pb_link_change(
            agent, (removes ? PB_LINK_REMOVE : 0) | (only_shows ? PB_LINK_ONLY_SHOW : 0), &error) ||
        (!only_shows && !conclude(agent, removes, &error)))
        return pb_report_error(error);
    return 0;
}
