/* planctl doctor */
#include "agent-client/commands/commands.h"
#include "agent-client/doctor/checks.h"
#include "agent-client/request/options.h"
#include "agent-client/terminal/attend.h"
#include "agent-client/terminal/report.h"
#include "agent-client/terminal/view.h"
#include "base/json.h"

#include <glib/gi18n.h>
#include <stdio.h>
#include <stdlib.h>

static const struct {
    const char *name;
    PbStyle style;
} HEALTHS[] = {
    [PB_HEALTH_OK] = {"ok", PB_STYLE_GOOD},
    [PB_HEALTH_LIMITED] = {"limited", PB_STYLE_WARNING},
    [PB_HEALTH_WARNING] = {"warning", PB_STYLE_WARNING},
    [PB_HEALTH_BROKEN] = {"broken", PB_STYLE_DANGER},
    [PB_HEALTH_UNKNOWN] = {"unknown", PB_STYLE_PLAIN},
};

static void print_text(GArray *findings)
{
    g_autoptr(PbView) view = pb_view_new_for_stdout();

    for (guint i = 0; i < findings->len; i++) {
        const PbFinding *finding = &g_array_index(findings, PbFinding, i);

        pb_view_add_line(view, HEALTHS[finding->health].style, "%-7s  %-10s  %s",
                         HEALTHS[finding->health].name, finding->subject, finding->text);
        if (finding->mend)
            pb_view_add_line(view, PB_STYLE_PLAIN, "%-7s  %-10s  %s", "", "", finding->mend);
    }
    pb_view_print(view);
}

static void print_json(GArray *findings)
{
    g_autoptr(GString) out = g_string_new(NULL);

    pb_json_begin_object(out, NULL);
    for (guint i = 0; i < findings->len; i++) {
        const PbFinding *finding = &g_array_index(findings, PbFinding, i);

        pb_json_begin_object(out, finding->subject);
        pb_json_add_string(out, "health", HEALTHS[finding->health].name);
        pb_json_add_string(out, "message", finding->text);
        pb_json_add_string(out, "mend", finding->mend);
        pb_json_end_object(out);
    }
    pb_json_end_object(out);
    puts(out->str);
}

int pb_command_doctor(int argc, char **argv)
{
    g_auto(PbOptions) options = {
        .summary = N_("Checks the installation, and says how to mend each fault.\n"
                      "Exits with 1 when something is broken."),
        .examples = N_("  planctl doctor\n"
                       "  planctl doctor --host web1\n"),
        .has_json = TRUE,
    };
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) findings = NULL;

    if (!pb_options_parse(&options, argc, argv, &error))
        return pb_report_error(error);
    if (options.host)
        return pb_attend_remotely(options.host, argv, FALSE);
    findings = pb_checks_run();
    (options.json ? print_json : print_text)(findings);
    for (guint i = 0; i < findings->len; i++) {
        if (g_array_index(findings, PbFinding, i).health == PB_HEALTH_BROKEN)
            return EXIT_FAILURE;
    }
    return EXIT_SUCCESS;
}
