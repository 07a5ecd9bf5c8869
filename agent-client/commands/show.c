/* planctl show */
#include "agent-client/commands/commands.h"
#include "agent-client/connection/connection.h"
#include "agent-client/request/options.h"
#include "agent-client/terminal/report.h"
#include "agent-client/terminal/view.h"
#include "base/lookup.h"

#include <glib/gi18n.h>

static void add_heading(PbView *view, JsonObject *result, const char *host)
{
    const char *job = pb_lookup_string(result, "job");
    const char *state = pb_lookup_string(result, "state");
    const char *authority = pb_lookup_string(result, "authorized_by");
    const char *approver = pb_lookup_string(result, "approver");
    g_autofree char *command = pb_report_approve_command(job, host);
    g_autofree char *created = pb_report_time(pb_lookup_int(result, "created", 0), "%F %T");

    if (pb_result_has_ended(result))
        pb_view_add_line(view, PB_STYLE_HEADING, _("Job %s: %s, exit status %d"), job, state,
                         (int)pb_lookup_int(result, "exit_code", PB_STATUS_REFUSED));
    else
        pb_view_add_line(view, PB_STYLE_HEADING, _("Job %s: %s"), job, state);
    pb_view_add_line(view, PB_STYLE_PLAIN, _("Requested by %s at %s"),
                     pb_lookup_string(result, "requester"), created);
    if (*approver)
        pb_view_add_line(view, PB_STYLE_PLAIN, _("Authorized by: %s, %s"), authority, approver);
    else if (*authority)
        pb_view_add_line(view, PB_STYLE_PLAIN, _("Authorized by: %s"), authority);
    if (pb_lookup_object(result, "approval"))
        pb_view_add_line(view, PB_STYLE_PLAIN, _("Waits for a person to run: %s"), command);
}

static void add_step(PbView *view, JsonObject *step)
{
    const int number = (int)pb_lookup_int(step, "step", 0);
    const int code = (int)pb_lookup_int(step, "exit_code", 0);
    const double seconds = (double)pb_lookup_int(step, "duration_ms", 0) / 1000;

    if (pb_lookup_is(step, "state", "exited"))
        pb_view_add_line(view, code == 0 ? PB_STYLE_GOOD : PB_STYLE_DANGER,
                         _("  step %d: exited with %d after %.3f s"), number, code, seconds);
    else if (pb_lookup_is(step, "state", "killed"))
        pb_view_add_line(view, PB_STYLE_DANGER, _("  step %d: killed by signal %d after %.3f s"),
                         number, (int)pb_lookup_int(step, "signal", 0), seconds);
    else
        pb_view_add_line(view, PB_STYLE_PLAIN, _("  step %d: %s"), number,
                         pb_lookup_string(step, "state"));
}

static void add_outcome(PbView *view, JsonObject *result)
{
    g_autoptr(GPtrArray) steps = pb_lookup_objects(result, "steps");
    g_auto(GStrv) problems = pb_report_problems(result);
    g_autofree char *out = g_format_size(pb_lookup_int(result, "stdout_bytes", 0));
    g_autofree char *err = g_format_size(pb_lookup_int(result, "stderr_bytes", 0));

    pb_view_add_gap(view);
    for (guint i = 0; i < steps->len; i++)
        add_step(view, steps->pdata[i]);
    pb_view_add_gap(view);
    for (gsize i = 0; problems[i]; i++)
        pb_view_add_line(view, PB_STYLE_WARNING, "%s", problems[i]);
    pb_view_add_line(view, PB_STYLE_PLAIN, _("Output: %s on stdout, %s on stderr"), out, err);
}

static gboolean show_job(const PbOptions *options, GError **error)
{
    g_autoptr(PbConnection) broker = pb_broker_new(options->host);
    g_autoptr(JsonObject) result = pb_broker_wait(broker, options->words[0], 0, NULL, error);
    g_autoptr(JsonObject) preview = NULL;
    g_autoptr(PbView) view = pb_view_new_for_stdout();
    g_autoptr(GError) cause = NULL;

    if (!result)
        return FALSE;
    if (options->json) {
        pb_report_json(result);
        return TRUE;
    }
    add_heading(view, result, options->host);
    /* The broker may have let go of an old job's plan, and still know how it ended. */
    preview = pb_broker_describe(broker, options->words[0], &cause);
    if (preview)
        pb_view_add_preview(view, preview);
    else
        pb_view_add_line(view, PB_STYLE_WARNING, "%s", cause->message);
    add_outcome(view, result);
    pb_view_print(view);
    return TRUE;
}

int pb_command_show(int argc, char **argv)
{
    g_auto(PbOptions) options = {
        .operands = N_("ID"),
        .summary = N_("Shows a job's plan, and how far each step has come."),
        .examples = N_("  planctl show k3f9x2ab\n"
                       "  planctl show --json k3f9x2ab\n"),
        .min_operands = 1,
        .max_operands = 1,
        .has_json = TRUE,
    };
    g_autoptr(GError) error = NULL;

    if (!pb_options_parse(&options, argc, argv, &error) || !show_job(&options, &error))
        return pb_report_error(error);
    return 0;
}
