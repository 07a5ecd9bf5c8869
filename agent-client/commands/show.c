/* planctl show */
#include "agent-client/commands/commands.h"
#include "agent-client/connection/broker.h"
#include "agent-client/request/options.h"
#include "agent-client/terminal/report.h"
#include "agent-client/terminal/view.h"
#include "base/text.h"

#include <glib/gi18n.h>

static void add_heading(PbView *view, const PbSnapshot *result, const char *host)
{
    g_autofree char *command = pb_report_awaited_command(result, host);
    g_autofree char *confirm = pb_report_command("confirm", result->job, host);
    g_autofree char *created = pb_report_time(result->created, "%F %T");

    if (pb_snapshot_has_ended(result))
        pb_view_add_line(view, PB_STYLE_HEADING, _("Job %s: %s, exit status %d"), result->job,
                         result->state_name, result->exit_code);
    else
        pb_view_add_line(view, PB_STYLE_HEADING, _("Job %s: %s"), result->job, result->state_name);
    pb_view_add_line(view, PB_STYLE_PLAIN, _("Requested by %s at %s"), result->requester, created);
    if (*result->approver)
        pb_view_add_line(view, PB_STYLE_PLAIN, _("Authorized by: %s, %s"), result->authority_name,
                         result->approver);
    else if (result->authorized)
        pb_view_add_line(view, PB_STYLE_PLAIN, _("Authorized by: %s"), result->authority_name);
    if (*result->grant && !result->is_grant)
        pb_view_add_line(view, PB_STYLE_PLAIN, _("Covered by grant %s, which %s gave"),
                         result->grant, result->granted_by);
    if (result->awaits_confirmation)
        pb_view_add_line(view, PB_STYLE_WARNING,
                         _("Is rolled back in %d s, unless it is confirmed: %s"),
                         (int)result->confirm_expires_in, confirm);
    if (result->lacks_requester)
        pb_view_add_line(view, PB_STYLE_PLAIN, _("Goes on only when its requester runs: %s"),
                         command);
    else if (result->is_later)
        pb_view_add_line(view, PB_STYLE_PLAIN, _("Its next steps wait for a person to run: %s"),
                         command);
    else if (result->asks)
        pb_view_add_line(view, PB_STYLE_PLAIN, _("Waits for a person to run: %s"), command);
}

static void add_step(PbView *view, const PbStepSnapshot *step)
{
    const double seconds = (double)step->duration_ms / 1000;
    g_autofree char *name = step->runs > 1 ? g_strdup_printf(_("step %d, the last of %d runs"),
                                                             step->number, step->runs)
                                           : g_strdup_printf(_("step %d"), step->number);
    g_autofree char *words = step->filled ? pb_text_join((const char *const *)step->filled) : NULL;

    if (step->state == PB_STEP_EXITED)
        pb_view_add_line(view, step->exit_code == 0 ? PB_STYLE_GOOD : PB_STYLE_DANGER,
                         _("  %s: exited with %d after %.3f s"), name, step->exit_code, seconds);
    else if (step->state == PB_STEP_KILLED)
        pb_view_add_line(view, PB_STYLE_DANGER, _("  %s: killed by signal %d after %.3f s"), name,
                         step->signal, seconds);
    else
        pb_view_add_line(view, PB_STYLE_PLAIN, "  %s: %s", name, step->state_name);
    if (words && *words)
        pb_view_add_line(view, PB_STYLE_PLAIN, _("    filled in: %s"), words);
}

static void add_outcome(PbView *view, const PbSnapshot *result)
{
    g_auto(GStrv) problems = pb_report_problems(result, PB_AUDIENCE_COMMAND_LINE);
    g_autofree char *out = g_format_size(result->streams[PB_STDOUT].bytes);
    g_autofree char *err = g_format_size(result->streams[PB_STDERR].bytes);

    pb_view_add_gap(view);
    for (guint i = 0; i < result->step_count; i++)
        add_step(view, &result->steps[i]);
    pb_view_add_gap(view);
    for (gsize i = 0; problems[i]; i++)
        pb_view_add_line(view, PB_STYLE_WARNING, "%s", problems[i]);
    for (gsize i = 0; result->changed[i]; i++) {
        g_autofree char *path = pb_text_quote(result->changed[i]);

        pb_view_add_line(view, PB_STYLE_PLAIN, _("Changed: %s"), path);
    }
    pb_view_add_line(view, PB_STYLE_PLAIN, _("Output: %s on stdout, %s on stderr"), out, err);
}

static gboolean show_job(const PbOptions *options, GError **error)
{
    g_autoptr(PbConnection) broker = pb_connection_new(options->host);
    g_autoptr(PbSnapshot) result = pb_broker_read_job(broker, options->words[0], error);
    g_autoptr(PbPreview) preview = NULL;
    g_autoptr(PbView) view = pb_view_new_for_stdout();
    g_autoptr(GError) cause = NULL;

    if (!result)
        return FALSE;
    if (options->json) {
        pb_report_json(result->json);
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
