/* planctl rule */
#include "agent-client/terminal/rule.h"
#include "agent-client/commands/commands.h"
#include "agent-client/console/access.h"
#include "agent-client/request/options.h"
#include "agent-client/terminal/report.h"

#include <glib/gi18n.h>
#include <stdio.h>

static int print_rule(const PbPreview *preview, const PbSnapshot *result)
{
    g_auto(GStrv) gaps = pb_rule_list_gaps(preview);
    g_autofree char *rule = pb_rule_write(preview, result->job);

    for (gsize i = 0; gaps[i]; i++)
        pb_say(_("not covered: %s"), gaps[i]);
    if (!rule) {
        pb_say(_("job %s has no step that a rule can cover"), result->job);
        return PB_STATUS_REFUSED;
    }
    if (!result->authorized)
        pb_say(_("job %s was never allowed to run; read the rule before you install it"),
               result->job);
    (void)fputs(rule, stdout);
    return 0;
}

int pb_command_rule(int argc, char **argv)
{
    g_auto(PbOptions) options = {
        .operands = N_("ID"),
        .summary = N_("Prints a polkit rule that allows a job's user exactly that job's steps,\n"
                      "and says which of them no rule can cover."),
        .examples =
            N_("  planctl rule k3f9x2ab\n"
               "  planctl rule k3f9x2ab | sudo tee /etc/polkit-1/rules.d/zz-deploy.rules\n"),
        .min_operands = 1,
        .max_operands = 1,
    };
    g_autoptr(PbConnection) broker = NULL;
    g_autoptr(PbSnapshot) result = NULL;
    g_autoptr(PbPreview) preview = NULL;
    g_autoptr(GError) error = NULL;

    if (!pb_options_parse(&options, argc, argv, &error))
        return pb_report_error(error);
    broker = pb_connection_new(options.host);
    result = options.host ? pb_broker_read_job(broker, options.words[0], &error)
                          : pb_access_find_job(&(PbAccess){broker}, options.words[0], &error);
    preview = result ? pb_broker_describe(broker, result->job, &error) : NULL;
    return preview ? print_rule(preview, result) : pb_report_error(error);
}
