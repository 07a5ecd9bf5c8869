/* planctl check */
#include "agent-client/commands/commands.h"
#include "agent-client/connection/broker.h"
#include "agent-client/request/input-options.h"
#include "agent-client/request/prepare.h"
#include "agent-client/terminal/report.h"
#include "agent-client/terminal/verdicts.h"

#include <glib/gi18n.h>

static const struct {
    PbStyle style;
    const char *verdict;
} DECISIONS[] = {
    [PB_DECISION_ALLOW] = {PB_STYLE_GOOD,
                           N_("Policy allows this plan: it would run without a question.")},
    [PB_DECISION_ASK] = {PB_STYLE_WARNING, N_("Policy asks: this plan would wait for a person.")},
    [PB_DECISION_DENY] = {PB_STYLE_DANGER, N_("Policy denies this plan.")},
};

static void add_answer(PbView *view, const PbActionPreview *answer)
{
    g_autofree char *subject = pb_verdicts_name_subject(answer);

    pb_view_add_line(view, DECISIONS[answer->decision].style, "  %-5s  %-29s  %s",
                     PB_DECISION_NAMES[answer->decision], answer->action, subject);
}

static void add_policy(PbView *view, const PbPreview *preview)
{
    g_autofree char *needs = pb_verdicts_tell_needs(preview);

    pb_view_add_gap(view);
    for (guint i = 0; i < preview->actions->len; i++)
        add_answer(view, &g_array_index(preview->actions, PbActionPreview, i));
    pb_view_add_gap(view);
    if (needs)
        pb_view_add_line(view, PB_STYLE_PLAIN, "%s", needs);
    if (*preview->grant)
        pb_view_add_line(view, PB_STYLE_GOOD,
                         _("Grant %s covers this plan: it would run without a question."),
                         preview->grant);
    else
        pb_view_add_line(view, DECISIONS[preview->decision].style, "%s",
                         _(preview->may_ask_again && preview->decision == PB_DECISION_ALLOW
                               ? N_("Policy lets this plan start without a question.")
                               : DECISIONS[preview->decision].verdict));
    if (preview->may_ask_again && preview->decision != PB_DECISION_DENY)
        pb_view_add_line(view, PB_STYLE_WARNING, "%s",
                         _("Steps that hold a value are checked again once it is known."));
}

static PbPreview *check_input(const char *host, const PbInput *input, GError **error)
{
    g_autoptr(PbConnection) broker = pb_connection_new(host);
    g_autoptr(PbDraft) prepared = pb_prepare_draft(broker, input, error);

    if (!prepared)
        return NULL;
    pb_report_each(prepared->notes);
    return pb_broker_check(broker, prepared->request, error);
}

int pb_command_check(int argc, char **argv)
{
    g_auto(PbOptions) options = {
        .summary = N_("Shows a plan as an approver would see it, and what policy says of each "
                      "step.\nRuns nothing and asks nobody."),
        .examples = N_("  planctl check --root -- systemctl restart nginx\n"
                       "  planctl check -c 'sudo journalctl -b | grep -i error'\n"
                       "  planctl check --json plan.json\n"),
        .has_json = TRUE,
    };
    g_auto(PbInput) input = {0};
    g_autoptr(GError) error = NULL;
    g_autoptr(PbPreview) preview = NULL;
    g_autoptr(PbView) view = pb_view_new_for_stdout();

    if (pb_input_options_parse(&options, &input, argc, argv, &error))
        preview = check_input(options.host, &input, &error);
    if (!preview)
        return pb_report_error(error);
    if (options.json) {
        pb_report_json(preview->json);
        return 0;
    }
    pb_view_add_preview(view, preview);
    add_policy(view, preview);
    pb_view_print(view);
    return 0;
}
