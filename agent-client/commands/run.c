/* planctl run */
#include "agent-client/commands/commands.h"
#include "agent-client/request/input-options.h"
#include "agent-client/terminal/attend.h"
#include "agent-client/terminal/report.h"

#include <glib/gi18n.h>

int pb_command_run(int argc, char **argv)
{
    gboolean detach = FALSE;
    const GOptionEntry entries[] = {
        {"detach", 0, 0, G_OPTION_ARG_NONE, &detach,
         N_("Print the job's id once it is approved, and return"), NULL},
        {NULL},
    };
    g_auto(PbOptions) options = {
        .summary = N_("Runs a request, one command, or shell syntax, in the current directory.\n"
                      "Exits with the plan's status; 124 if it timed out, 125 if it was refused."),
        .examples =
            N_("  planctl run --root --reason 'new certificate' -- systemctl reload nginx\n"
               "  planctl run -u postgres -- psql -c 'select 1'\n"
               "  planctl run -c 'sudo journalctl -b | grep -i error > errors.txt'\n"
               "  planctl run --detach --root -- apt-get -y upgrade\n"
               "  planctl run --sandbox . --memory 256M -- make\n"
               "  planctl run --atomic -c 'sudo cp site /etc/nginx/conf.d && sudo nginx -t'\n"
               "  planctl run --json plan.json\n"),
        .entries = entries,
        .has_json = TRUE,
    };
    g_auto(PbInput) input = {0};
    g_autoptr(PbConnection) broker = NULL;
    g_autoptr(GError) error = NULL;

    if (!pb_input_options_parse(&options, &input, argc, argv, &error))
        return pb_report_error(error);
    broker = pb_connection_new(options.host);
    return pb_attend_input(broker, &input,
                           (options.json ? PB_ATTEND_JSON : 0) | (detach ? PB_ATTEND_DETACH : 0));
}
