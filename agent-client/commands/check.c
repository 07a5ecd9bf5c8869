/* planctl check */
#include "agent-client/commands/commands.h"
#include "agent-client/connection/connection.h"
#include "agent-client/request/input-options.h"
#include "agent-client/terminal/report.h"
#include "agent-client/terminal/view.h"
#include "base/lookup.h"
#include "base/text.h"

#include <glib/gi18n.h>

typedef struct {
    const char *name;
    PbStyle style;
    const char *verdict;
} Decision;

static const Decision DECISIONS[] = {
    {"allow", PB_STYLE_GOOD, N_("Policy allows this plan: it would run without a question.")},
    {"ask", PB_STYLE_WARNING, N_("Policy asks: this plan would wait for a person.")},
    {"deny", PB_STYLE_DANGER, N_("Policy denies this plan.")},
};

static const Decision *find_decision(const char *name)
{
    gsize i = 0;

    while (i + 1 < G_N_ELEMENTS(DECISIONS) && !g_str_equal(name, DECISIONS[i].name))
        i++;
    return &DECISIONS[i];
}

static void add_answers(PbView *view, const char *subject, JsonObject *checked)
{
    g_auto(GStrv) actions = pb_lookup_strings(checked, "actions");

    for (gsize i = 0; actions[i]; i++) {
        const char *answer = pb_lookup_string(pb_lookup_object(checked, "answers"), actions[i]);

        pb_view_add_line(view, find_decision(answer)->style, "  %-5s  %-29s  %s", answer,
                         actions[i], subject);
    }
}

static void add_policy(PbView *view, JsonObject *preview)
{
    g_autoptr(GPtrArray) steps = pb_lookup_objects(preview, "steps");
    g_autoptr(GPtrArray) files = pb_lookup_objects(preview, "files");
    const Decision *decision = find_decision(pb_lookup_string(preview, "decision"));

    pb_view_add_gap(view);
    for (guint i = 0; i < steps->len; i++) {
        g_autofree char *subject =
            g_strdup_printf(_("step %d"), (int)pb_lookup_int(steps->pdata[i], "step", 0));

        add_answers(view, subject, steps->pdata[i]);
    }
    for (guint i = 0; i < files->len; i++) {
        g_autofree char *path = pb_text_quote(pb_lookup_string(files->pdata[i], "path"));
        g_autofree char *subject = g_strdup_printf(_("file %s"), path);

        add_answers(view, subject, files->pdata[i]);
    }
    pb_view_add_gap(view);
    pb_view_add_line(view, decision->style, "%s", _(decision->verdict));
}

static JsonObject *check_input(const char *host, const PbInput *input, GError **error)
{
    g_autoptr(PbConnection) broker = pb_broker_new(host);
    g_autoptr(PbDraft) prepared = pb_broker_prepare(broker, input, error);

    if (!prepared)
        return NULL;
    for (gsize i = 0; prepared->notes[i]; i++)
        pb_say("%s", prepared->notes[i]);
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
    g_autoptr(JsonObject) preview = NULL;
    g_autoptr(PbView) view = pb_view_new_for_stdout();

    if (pb_input_options_parse(&options, &input, argc, argv, &error))
        preview = check_input(options.host, &input, &error);
    if (!preview)
        return pb_report_error(error);
    if (options.json) {
        pb_report_json(preview);
        return 0;
    }
    pb_view_add_preview(view, preview);
    add_policy(view, preview);
    pb_view_print(view);
    return 0;
}
