/* planctl history */
#include "agent-client/commands/commands.h"
#include "agent-client/console/access.h"
#include "agent-client/request/filter.h"
#include "agent-client/request/options.h"
#include "agent-client/terminal/attend.h"
#include "agent-client/terminal/changes.h"
#include "agent-client/terminal/report.h"
#include "base/lookup.h"

#include <glib/gi18n.h>
#include <stdio.h>
#include <unistd.h>

static gboolean print_history(const PbOptions *options, const PbFilter *filter, gboolean all,
                              GError **error)
{
    g_autoptr(PbConnection) broker = pb_connection_new(options->host);
    g_autofree char *wanted = pb_filter_write(filter, !options->host, error);
    g_autoptr(JsonObject) history = wanted && (!all || pb_access_require_review(broker, error))
                                        ? pb_broker_read_history(broker, wanted, error)
                                        : NULL;
    g_autoptr(PbView) view = pb_view_new_for_stdout();

    if (!history)
        return FALSE;
    if (options->json) {
        pb_report_json(history);
        return TRUE;
    }
    pb_view_add_history(view, history);
    pb_view_print(view);
    (void)fflush(stdout);
    if (!pb_lookup_is_true(history, "complete", TRUE))
        pb_say(_("older jobs are left out; a filter narrows the list"));
    if ((filter->path || filter->user) && !pb_lookup_is_true(history, "everyone", FALSE))
        pb_say(_("these are only your own jobs; --all looks at everyone's"));
    return TRUE;
}

int pb_command_history(int argc, char **argv)
{
    g_auto(PbFilter) filter = {0};
    gboolean all = FALSE;
    const GOptionEntry entries[] = {
        {"path", 0, 0, PB_OPTION_TEXT, &filter.path,
         N_("Only jobs that changed this, or a file beneath it"), N_("PATH")},
        {"user", 'u', 0, PB_OPTION_TEXT, &filter.user, N_("Only this requester's jobs"),
         N_("USER")},
        {"since", 0, 0, PB_OPTION_TEXT, &filter.since, N_("Begin here, as in 3h, today or a date"),
         N_("TIME")},
        {"outcome", 0, 0, PB_OPTION_TEXT, &filter.state, N_("Only these, as in failed,denied"),
         N_("STATES")},
        {"all", 0, 0, G_OPTION_ARG_NONE, &all, N_("Everyone's jobs, which may take a password"),
         NULL},
        {NULL},
    };
    g_auto(PbOptions) options = {
        .summary = N_("Gives one line for each job that the broker still keeps: who asked, who "
                      "allowed it,\nhow it ended, why, and which files it changed. Root sees "
                      "everyone's."),
        .examples = N_("  planctl history\n"
                       "  planctl history --all --path /etc/nginx\n"
                       "  planctl history --since 3h --outcome failed,denied --json\n"),
        .entries = entries,
        .has_json = TRUE,
    };
    g_autoptr(GError) error = NULL;

    if (!pb_options_parse(&options, argc, argv, &error))
        return pb_report_error(error);
    if (options.host && all)
        return pb_attend_remotely(options.host, argv, isatty(STDIN_FILENO));
    return print_history(&options, &filter, all, &error) ? 0 : pb_report_error(error);
}
