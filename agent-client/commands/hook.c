/* planctl hook AGENT: what planctl setup has an agent call, with an event on standard input. */
#include "agent-client/setup/hook.h"
#include "agent-client/commands/commands.h"
#include "agent-client/request/input-options.h"
#include "agent-client/terminal/report.h"
#include "base/scan.h"

#include <glib/gi18n.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char *answer(const char *name, GError **error)
{
    const PbAgent *agent = pb_agent_find(name, error);
    gsize length = 0;
    g_autofree char *text = agent ? pb_input_read_file("-", &length, error) : NULL;
    g_autoptr(JsonNode) event = text ? pb_scan_json(text, length, error) : NULL;

    if (!event)
        return NULL;
    return pb_hook_answer(agent, JSON_NODE_HOLDS_OBJECT(event) ? json_node_get_object(event) : NULL,
                          error);
}

/* The agents go on after a hook's status 1, and block the command after a 2. */
int pb_command_hook(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *text = NULL;

    if (argc != 2 || *argv[1] == '-' || isatty(STDIN_FILENO)) {
        pb_say(_("\"hook\" is what \"planctl setup\" has an agent call; it is not for people"));
        return PB_STATUS_REFUSED;
    }
    text = answer(argv[1], &error);
    if (text)
        (void)fputs(text, stdout);
    else
        pb_report_error(error);
    return text ? EXIT_SUCCESS : EXIT_FAILURE;
}
