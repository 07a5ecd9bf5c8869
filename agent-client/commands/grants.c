/* planctl grants */
#include "agent-client/commands/commands.h"
#include "agent-client/connection/broker.h"
#include "agent-client/request/options.h"
#include "agent-client/terminal/report.h"
#include "agent-client/terminal/verdicts.h"
#include "base/lookup.h"

#include <glib/gi18n.h>
#include <stdio.h>

static void print_json(const GPtrArray *grants)
{
    putchar('[');
    for (guint i = 0; i < grants->len; i++) {
        g_autofree char *text =
            pb_json_object_to_text(((const PbSnapshot *)grants->pdata[i])->json);

        printf("%s%s", i > 0 ? "," : "", text);
    }
    puts("]");
}

int pb_command_grants(int argc, char **argv)
{
    g_auto(PbOptions) options = {
        .summary = N_("Lists the grants in force that you have or gave, with their time left.\n"
                      "Root sees everyone's. \"planctl cancel\" revokes one."),
        .examples = N_("  planctl grants\n"
                       "  planctl grants --json --host web1\n"),
        .has_json = TRUE,
    };
    g_autoptr(PbView) view = pb_view_new_for_stdout();
    g_autoptr(PbConnection) broker = NULL;
    g_autoptr(GPtrArray) grants = NULL;
    g_autoptr(GError) error = NULL;

    if (!pb_options_parse(&options, argc, argv, &error))
        return pb_report_error(error);
    broker = pb_connection_new(options.host);
    grants = pb_broker_read_grants(broker, &error);
    if (!grants)
        return pb_report_error(error);
    if (options.json)
        print_json(grants);
    else
        pb_verdicts_add_grants(view, grants);
    pb_view_print(view);
    return 0;
}
