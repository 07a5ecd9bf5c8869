/* planctl diff */
#include "agent-client/commands/commands.h"
#include "agent-client/console/access.h"
#include "agent-client/request/options.h"
#include "agent-client/terminal/attend.h"
#include "agent-client/terminal/changes.h"
#include "agent-client/terminal/report.h"
#include "base/lookup.h"

#include <glib/gi18n.h>
#include <stdio.h>
#include <unistd.h>

static void point_to_private(JsonObject *changes, const char *job, const char *host)
{
    g_autoptr(GPtrArray) files = pb_lookup_objects(changes, "files");
    g_autofree char *command = pb_report_command("diff --private", job, host);
    gboolean any = FALSE;

    for (guint i = 0; i < files->len; i++)
        any |= pb_lookup_is_true(files->pdata[i], "private", FALSE);
    if (any)
        pb_say(_("what is private takes an administrator's password: %s"), command);
}

static gboolean show_changes(const PbOptions *options, gboolean with_private, GError **error)
{
    const char *job = options->words[0];
    g_autoptr(PbConnection) broker = pb_connection_new(options->host);
    PbAccess access = {broker};
    g_autoptr(PbSnapshot) result = with_private ? pb_access_find_job(&access, job, error)
                                                : pb_broker_read_job(broker, job, error);
    g_autoptr(JsonObject) changes = NULL;
    g_autoptr(PbView) view = pb_view_new_for_stdout();

    if (result)
        changes = with_private ? pb_access_read_changes(&access, job, error)
                               : pb_broker_read_changes(broker, job, FALSE, NULL, error);
    if (!changes)
        return FALSE;
    if (options->json) {
        pb_report_json(changes);
        return TRUE;
    }
    pb_view_add_changes(view, changes, result);
    pb_view_print(view);
    (void)fflush(stdout);
    point_to_private(changes, job, options->host);
    return TRUE;
}

int pb_command_diff(int argc, char **argv)
{
    gboolean with_private = FALSE;
    const GOptionEntry entries[] = {
        {"private", 0, 0, G_OPTION_ARG_NONE, &with_private,
         N_("Also what you could not read, which takes a password"), NULL},
        {NULL},
    };
    g_auto(PbOptions) options = {
        .operands = N_("ID"),
        .summary = N_("Shows what a job changed in the files that the broker kept, with modes and "
                      "owners."),
        .examples = N_("  planctl diff k3f9x2ab\n"
                       "  planctl diff --private k3f9x2ab\n"),
        .entries = entries,
        .min_operands = 1,
        .max_operands = 1,
        .has_json = TRUE,
    };
    g_autoptr(GError) error = NULL;

    if (!pb_options_parse(&options, argc, argv, &error))
        return pb_report_error(error);
    if (options.host && with_private)
        return pb_attend_remotely(options.host, argv, isatty(STDIN_FILENO));
    return show_changes(&options, with_private, &error) ? 0 : pb_report_error(error);
}
