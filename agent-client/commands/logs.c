/* planctl logs */
#include "agent-client/commands/commands.h"
#include "agent-client/connection/kept.h"
#include "agent-client/request/options.h"
#include "agent-client/terminal/report.h"

#include <glib/gi18n.h>
#include <unistd.h>

static gboolean print_logs(const PbOptions *options, gboolean follow, GError **error)
{
    g_autoptr(PbConnection) broker = pb_connection_new(options->host);
    PbKeptCopy outputs[] = {{PB_STDOUT, STDOUT_FILENO, pb_report_gap},
                            {PB_STDERR, STDERR_FILENO, pb_report_gap}};

    return pb_kept_copy_job(broker, options->words[0], outputs, G_N_ELEMENTS(outputs), follow,
                            error);
}

int pb_command_logs(int argc, char **argv)
{
    gboolean follow = FALSE;
    const GOptionEntry entries[] = {
        {"follow", 'f', 0, G_OPTION_ARG_NONE, &follow, N_("Go on until the job has ended"), NULL},
        {NULL},
    };
    g_auto(PbOptions) options = {
        .operands = N_("ID"),
        .summary = N_("Prints a job's standard output and error from their start, each to its "
                      "own.\nCtrl-C stops the printing, not the job."),
        .examples = N_("  planctl logs k3f9x2ab | tail\n"
                       "  planctl logs -f k3f9x2ab\n"),
        .entries = entries,
        .min_operands = 1,
        .max_operands = 1,
    };
    g_autoptr(GError) error = NULL;

    if (!pb_options_parse(&options, argc, argv, &error) || !print_logs(&options, follow, &error))
        return pb_report_error(error);
    return 0;
}
