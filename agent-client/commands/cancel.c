/* planctl cancel */
#include "agent-client/commands/commands.h"
#include "agent-client/connection/connection.h"
#include "agent-client/request/options.h"
#include "agent-client/terminal/report.h"
#include "base/lookup.h"

#include <glib/gi18n.h>

static JsonObject *cancel_job(PbConnection *broker, const char *job, GError **error)
{
    if (!pb_broker_cancel(broker, job, error))
        return NULL;
    for (;;) {
        g_autoptr(JsonObject) result = pb_broker_wait(broker, job, G_MAXINT, NULL, error);

        if (!result || pb_result_has_ended(result))
            return g_steal_pointer(&result);
    }
}

int pb_command_cancel(int argc, char **argv)
{
    g_auto(PbOptions) options = {
        .operands = N_("ID"),
        .summary = N_("Withdraws a pending job, or ends a running one and waits until its "
                      "processes\nare gone."),
        .examples = N_("  planctl cancel k3f9x2ab\n"),
        .min_operands = 1,
        .max_operands = 1,
        .has_json = TRUE,
    };
    g_autoptr(PbConnection) broker = NULL;
    g_autoptr(JsonObject) result = NULL;
    g_autoptr(GError) error = NULL;

    if (!pb_options_parse(&options, argc, argv, &error))
        return pb_report_error(error);
    broker = pb_broker_new(options.host);
    result = cancel_job(broker, options.words[0], &error);
    if (!result)
        return pb_report_error(error);
    if (options.json)
        pb_report_json(result);
    else if (!pb_lookup_is(result, "state", "cancelled"))
        pb_say(_("job %s had already ended: %s"), options.words[0],
               pb_lookup_string(result, "state"));
    return 0;
}
