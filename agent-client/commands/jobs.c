/* planctl jobs */
#include "agent-client/commands/commands.h"
#include "agent-client/connection/broker.h"
#include "agent-client/request/options.h"
#include "agent-client/terminal/report.h"
#include "base/error.h"
#include "base/lookup.h"
#include "base/text.h"

#include <glib/gi18n.h>
#include <stdio.h>

#define ROW_FORMAT "%-8s  %-11s  %4s  %-16s  %-10s  %s"

static void print_row(const PbSnapshot *result)
{
    g_autofree char *status =
        pb_snapshot_has_ended(result) ? g_strdup_printf("%d", result->exit_code) : g_strdup("-");
    g_autofree char *created = pb_report_time(result->created, "%Y-%m-%d %H:%M");
    const char *note = result->lacks_requester       ? _("(waits for its requester) ")
                       : result->is_later            ? _("(waits for a person) ")
                       : result->awaits_confirmation ? _("(waits to be confirmed) ")
                                                     : "";
    g_autofree char *plan = g_strconcat(note, result->summary, NULL);
    g_autofree char *row = g_strdup_printf(ROW_FORMAT, result->job, result->state_name, status,
                                           created, result->requester, plan);
    g_autofree char *printable = pb_text_printable(row);

    puts(printable);
}

/* One result is held at a time: each may carry half a megabyte of output. */
static gboolean print_jobs(PbConnection *broker, GStrv jobs, gboolean json, GError **error)
{
    const char *separator = "";

    for (gsize i = 0; jobs[i] && !ferror(stdout); i++) {
        g_autoptr(GError) cause = NULL;
        g_autoptr(PbSnapshot) result = pb_broker_read_job(broker, jobs[i], &cause);
        g_autofree char *text = result && json ? pb_json_object_to_text(result->json) : NULL;

        if (g_error_matches(cause, PB_ERROR, PB_ERROR_NOT_FOUND))
            continue;
        if (!result) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return FALSE;
        }
        if (json)
            printf("%s%s", separator, text);
        else
            print_row(result);
        separator = ",";
    }
    return TRUE;
}

static gboolean list_jobs(const PbOptions *options, gboolean quiet, GError **error)
{
    g_autoptr(PbConnection) broker = pb_connection_new(options->host);
    g_auto(GStrv) jobs = pb_broker_list_jobs(broker, error);

    if (!jobs)
        return FALSE;
    if (options->json) {
        putchar('[');
        return print_jobs(broker, jobs, TRUE, error) && (puts("]"), TRUE);
    }
    if (quiet) {
        for (gsize i = 0; jobs[i]; i++)
            puts(jobs[i]);
        return TRUE;
    }
    printf(ROW_FORMAT "\n", _("JOB"), _("STATE"), _("EXIT"), _("REQUESTED"), _("BY"), _("PLAN"));
    return print_jobs(broker, jobs, FALSE, error);
}

int pb_command_jobs(int argc, char **argv)
{
    gboolean quiet = FALSE;
    const GOptionEntry entries[] = {
        {"quiet", 'q', 0, G_OPTION_ARG_NONE, &quiet, N_("Print only the ids"), NULL},
        {NULL},
    };
    g_auto(PbOptions) options = {
        .summary = N_("Lists your jobs, oldest first. Root sees everyone's."),
        .examples = N_("  planctl jobs\n"
                       "  planctl jobs --json --host web1\n"),
        .entries = entries,
        .has_json = TRUE,
    };
    g_autoptr(GError) error = NULL;

    if (!pb_options_parse(&options, argc, argv, &error) || !list_jobs(&options, quiet, &error))
        return pb_report_error(error);
    return 0;
}
