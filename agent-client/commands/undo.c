/* planctl undo */
#include "agent-client/request/undo.h"
#include "agent-client/commands/commands.h"
#include "agent-client/console/access.h"
#include "agent-client/request/options.h"
#include "agent-client/request/prepare.h"
#include "agent-client/terminal/attend.h"
#include "agent-client/terminal/report.h"
#include "agent-client/terminal/view.h"

#include <glib/gi18n.h>
#include <stdio.h>
#include <unistd.h>

/* A rule or a grant may allow the undo, and then nobody else would see what stays. */
static gboolean show_plan(PbConnection *broker, const PbInput *input, GError **error)
{
    g_autoptr(PbDraft) draft = pb_prepare_draft(broker, input, error);
    g_autoptr(PbPreview) preview = draft ? pb_broker_check(broker, draft->request, error) : NULL;
    g_autoptr(PbView) view = pb_view_new_for_stdout();

    if (!preview)
        return FALSE;
    pb_view_add_preview(view, preview);
    pb_view_print(view);
    (void)fflush(stdout);
    return TRUE;
}

/* At a terminal, a password can open another user's job. */
static gboolean find_job(PbConnection *broker, const char *job, GError **error)
{
    g_autoptr(PbSnapshot) result = !pb_connection_get_host(broker) && isatty(STDIN_FILENO)
                                       ? pb_access_find_job(&(PbAccess){broker}, job, error)
                                       : pb_broker_read_job(broker, job, error);

    return result != NULL;
}

int pb_command_undo(int argc, char **argv)
{
    g_auto(PbInput) input = {0};
    gboolean only_check = FALSE;
    const GOptionEntry entries[] = {
        {"check", 0, 0, G_OPTION_ARG_NONE, &only_check, N_("Only show what it would do"), NULL},
        {"reason", 0, 0, PB_OPTION_TEXT, &input.reason, N_("Tell the approver why"), N_("TEXT")},
        {"no-ask", 0, 0, G_OPTION_ARG_NONE, &input.no_ask, N_("Fail rather than wait for a person"),
         NULL},
        {NULL},
    };
    g_auto(PbOptions) options = {
        .operands = N_("ID"),
        .summary = N_("Puts back the files that a job changed, as a plan that is approved like any "
                      "other.\nChanges nothing if one of them has been changed since."),
        .examples = N_("  planctl undo k3f9x2ab\n"
                       "  planctl undo --check k3f9x2ab\n"),
        .entries = entries,
        .min_operands = 1,
        .max_operands = 1,
        .has_json = TRUE,
    };
    g_autoptr(PbConnection) broker = NULL;
    g_autoptr(GError) error = NULL;

    if (!pb_options_parse(&options, argc, argv, &error))
        return pb_report_error(error);
    if (only_check && options.json) {
        pb_say(_("give --check or --json, not both; \"planctl diff --json\" has the plan"));
        return PB_STATUS_REFUSED;
    }
    broker = pb_connection_new(options.host);
    if (!find_job(broker, options.words[0], &error) ||
        !pb_undo_prepare(broker, options.words[0], &input, &error) ||
        (!options.json && !show_plan(broker, &input, &error)))
        return pb_report_error(error);
    if (only_check)
        return 0;
    return pb_attend_input(broker, &input, options.json ? PB_ATTEND_JSON : PB_ATTEND_UNDO);
}
