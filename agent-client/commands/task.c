/* planctl task */
#include "agent-client/sudo/task.h"
#include "agent-client/commands/commands.h"
#include "agent-client/console/terminal.h"
#include "agent-client/request/grant.h"
#include "agent-client/request/options.h"
#include "agent-client/terminal/attend.h"
#include "agent-client/terminal/report.h"

#include <glib/gi18n.h>
#include <stdio.h>

static int give_grant(const char *request)
{
    g_autoptr(PbConnection) broker = pb_connection_new(NULL);
    int status = 0;
    g_autoptr(PbSnapshot) grant = pb_attend_grant(broker, request, &status);

    if (grant)
        puts(grant->job);
    return status;
}

/* The label has only the program's name, since an argument may be a secret. */
static int begin_task(PbGrantTerms *terms, PbInput *input, char **command)
{
    g_autofree char *program = command[0] ? g_filename_display_basename(command[0]) : NULL;
    g_autofree char *request = NULL;

    terms->attached = command[0] != NULL;
    input->label = g_strjoin(" ", "task", program, NULL);
    request = pb_grant_write_request(terms, input);
    return command[0] ? pb_task_run_under_grant(request, command) : give_grant(request);
}

int pb_command_task(int argc, char **argv)
{
    g_autofree char *time = NULL;
    g_auto(GStrv) users = NULL;
    g_auto(PbInput) input = {0};
    PbGrantTerms terms = {0};
    const GOptionEntry entries[] = {
        {"for", 0, 0, PB_OPTION_TEXT, &time, N_("How long, such as 30m or 2h; 10m by default"),
         N_("TIME")},
        {"user", 'u', 0, G_OPTION_ARG_FILENAME_ARRAY, &users,
         N_("Cover steps as USER, and not as root; may be repeated"), N_("USER")},
        {"reason", 0, 0, PB_OPTION_TEXT, &input.reason, N_("Tell the approver why"), N_("TEXT")},
        {"allow-opaque", 0, 0, G_OPTION_ARG_NONE, &terms.opaque,
         N_("Cover opaque and changeable steps too"), NULL},
        {"allow-background", 0, 0, G_OPTION_ARG_NONE, &terms.background,
         N_("Cover steps that leave processes running too"), NULL},
        {"allow-terminal", 0, 0, G_OPTION_ARG_NONE, &terms.terminal,
         N_("Cover steps with a terminal, and opaque ones"), NULL},
        {NULL},
    };
    g_auto(PbOptions) options = {
        .operands = N_("[-- COMMAND [ARGUMENT...]]"),
        .summary = N_("Asks once for a grant, under which your plans run without a question.\n"
                      "Runs COMMAND with the stand-in as its sudo, and ends the grant with it.\n"
                      "Without COMMAND, prints the grant's id, and it lasts until its time is up."),
        .examples = N_("  planctl task --for 1h --reason 'set up nginx' -- claude\n"
                       "  planctl task -u root -u postgres -- sh migrate.sh\n"
                       "  planctl task --for 30m\n"),
        .entries = entries,
    };
    const int end = pb_options_find_end(&options, argc, argv);
    g_autoptr(GError) error = NULL;

    if (!pb_options_parse(&options, end, argv, &error) ||
        (time && !pb_grant_parse_time(time, &terms.seconds, &error)))
        return pb_report_error(error);
    if (input.reason && !g_utf8_validate(input.reason, -1, NULL)) {
        pb_say(_("the reason is not UTF-8; give it in that encoding"));
        return PB_STATUS_REFUSED;
    }
    if (end + 1 == argc) {
        pb_say(_("no command follows \"--\"; give one, or leave it out for a grant alone"));
        return PB_STATUS_REFUSED;
    }
    if (options.host)
        return pb_attend_remotely(options.host, argv, pb_terminal_is_present());
    terms.users = users;
    return begin_task(&terms, &input, argv + MIN(end + 1, argc));
}
