/* planctl logs */
#include "agent-client/commands/commands.h"
#include "agent-client/connection/kept.h"
#include "agent-client/request/options.h"
#include "agent-client/terminal/report.h"

#include <glib/gi18n.h>
#include <unistd.h>

static gboolean print_logs(const PbOptions *options, gboolean follow, GError **error)
{
    g_autoptr(PbConnection) broker = pb_broker_new(options->host);
    PbKeptCopy outputs[] = {{"stdout", STDOUT_FILENO}, {"stderr", STDERR_FILENO}};
    const char *job = options->words[0];
    g_autoptr(JsonObject) result =
        follow ? pb_kept_follow(broker, job, outputs, G_N_ELEMENTS(outputs), error)
               : pb_broker_wait(broker, job, 0, NULL, error);

    return result && pb_kept_copy(broker, result, &outputs[0], error) &&
           pb_kept_copy(broker, result, &outputs[1], error);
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
        return pb_kept_report_error(error);
    return 0;
}
