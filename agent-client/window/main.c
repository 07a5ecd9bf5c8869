/* planbroker-review: one process for each desktop session. It tells of waiting plans for as long as
 * it runs, and has a window only while that is open. It holds no power of its own. */
#include "agent-client/window/frame.h"
#include "agent-client/window/notices.h"
#include "base/names.h"
#include "build-config.h"

#include <glib-unix.h>
#include <glib/gi18n.h>
#include <locale.h>
#include <unistd.h>

#define APPLICATION_ID "org.planbroker.Review"

static struct {
    GApplication *application;
    PbBoard *board;
    PbNotices *notices;
    PbFrame *frame; /* or NULL */
    gboolean is_watching;
} review;

static void on_board_changed(gpointer unused)
{
    if (review.frame)
        pb_frame_update(review.frame);
    pb_notices_update(review.notices, pb_board_get_survey(review.board),
                      review.frame ? pb_frame_get_job_in_view(review.frame) : NULL);
}

/* The next reading withdraws the notification of the job in view. */
static void on_view_changed(void)
{
    if (review.frame && pb_frame_get_job_in_view(review.frame))
        pb_board_refresh(review.board);
}

static void on_window_removed(GtkApplication *application, GtkWindow *window, gpointer unused)
{
    if (window != GTK_WINDOW(review.frame))
        return;
    review.frame = NULL;
    pb_board_set_open(review.board, FALSE);
}

/* `job` may be NULL. */
static void present(const char *job)
{
    if (!review.frame) {
        pb_board_set_open(review.board, TRUE);
        review.frame = pb_frame_new(GTK_APPLICATION(review.application), review.board);
        g_signal_connect(review.frame, "notify::is-active", on_view_changed, NULL);
    }
    if (job)
        pb_frame_open_job(review.frame, job);
    else
        pb_frame_update(review.frame);
    gtk_window_present(GTK_WINDOW(review.frame));
    on_view_changed();
}

static void on_activate(GApplication *application, gpointer unused)
{
    present(NULL);
}

static void on_open_job(GSimpleAction *action, GVariant *job, gpointer unused)
{
    present(g_variant_get_string(job, NULL));
}

static void on_about(GSimpleAction *action, GVariant *parameter, gpointer unused)
{
    present(NULL);
    adw_show_about_dialog(GTK_WIDGET(review.frame), "application-name", _("Plan Review"),
                          "application-icon", APPLICATION_ID, "developer-name",
                          _("The planbroker authors"), "version", PB_VERSION, "license-type",
                          GTK_LICENSE_MIT_X11, NULL);
}

static gboolean on_signal(gpointer unused)
{
    g_application_quit(review.application);
    return G_SOURCE_CONTINUE;
}

static void on_startup(GApplication *application, gpointer unused)
{
    static const GActionEntry ACTIONS[] = {{"open-job", on_open_job, "s"}, {"about", on_about}};
    g_autofree char *name = g_strdup_printf(PB_WINDOW_NAME_FORMAT, getuid());

    g_action_map_add_action_entries(G_ACTION_MAP(application), ACTIONS, G_N_ELEMENTS(ACTIONS),
                                    NULL);
    g_unix_signal_add(SIGTERM, on_signal, NULL);
    g_unix_signal_add(SIGINT, on_signal, NULL);
    review.notices = pb_notices_new(application);
    review.board = pb_board_new(on_board_changed, NULL);
    /* While this name is taken, the broker opens no dialog for this user's plans on this desktop.
     */
    g_bus_own_name(G_BUS_TYPE_SYSTEM, name, G_BUS_NAME_OWNER_FLAGS_NONE, NULL, NULL, NULL, NULL,
                   NULL);
}

static void on_shutdown(GApplication *application, gpointer unused)
{
    if (review.frame)
        gtk_window_destroy(GTK_WINDOW(review.frame));
    pb_board_free(review.board);
    pb_notices_free(review.notices);
}

/* In the process that was started, before it turns to one that already runs. */
static int check_options(GApplication *application, GVariantDict *options, gpointer unused)
{
    g_autofree const char **jobs = NULL;
    const guint count = g_variant_dict_lookup(options, G_OPTION_REMAINING, "^a&s", &jobs)
                            ? g_strv_length((GStrv)jobs)
                            : 0;

    if (g_variant_dict_contains(options, "version")) {
        g_print("planbroker-review " PB_VERSION "\n");
        return EXIT_SUCCESS;
    }
    if (count + g_variant_dict_contains(options, "watch") <= 1)
        return -1;
    g_printerr("planbroker-review: %s\n", _("give one job, or --watch; see --help"));
    return EXIT_FAILURE;
}

static int on_command_line(GApplication *application, GApplicationCommandLine *line,
                           gpointer unused)
{
    GVariantDict *options = g_application_command_line_get_options_dict(line);
    g_autofree const char **jobs = NULL;

    if (!g_variant_dict_contains(options, "watch")) {
        present(g_variant_dict_lookup(options, G_OPTION_REMAINING, "^a&s", &jobs) ? jobs[0] : NULL);
    } else if (!review.is_watching) {
        review.is_watching = TRUE;
        g_application_hold(application);
    }
    return EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
    static const GOptionEntry OPTIONS[] = {
        {"watch", 0, 0, G_OPTION_ARG_NONE, NULL,
         N_("Open no window, and tell of waiting plans until the session ends")},
        {"version", 0, 0, G_OPTION_ARG_NONE, NULL, N_("Print the version and exit")},
        {G_OPTION_REMAINING, 0, 0, G_OPTION_ARG_STRING_ARRAY, NULL, NULL, N_("[ID]")},
        G_OPTION_ENTRY_NULL,
    };

    (void)setlocale(LC_ALL, "");
    bindtextdomain(GETTEXT_PACKAGE, PB_LOCALEDIR);
    bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");
    textdomain(GETTEXT_PACKAGE);
    g_set_application_name(_("Plan Review"));

    g_autoptr(AdwApplication) application =
        adw_application_new(APPLICATION_ID, G_APPLICATION_HANDLES_COMMAND_LINE);

    review.application = G_APPLICATION(application);
    g_application_add_main_option_entries(review.application, OPTIONS);
    g_application_set_option_context_summary(
        review.application,
        _("Shows the plans that wait for approval, and the jobs that have run."));
    g_signal_connect(application, "handle-local-options", G_CALLBACK(check_options), NULL);
    g_signal_connect(application, "startup", G_CALLBACK(on_startup), NULL);
    g_signal_connect(application, "command-line", G_CALLBACK(on_command_line), NULL);
    g_signal_connect(application, "activate", G_CALLBACK(on_activate), NULL);
    g_signal_connect(application, "window-removed", G_CALLBACK(on_window_removed), NULL);
    g_signal_connect(application, "shutdown", G_CALLBACK(on_shutdown), NULL);
    return g_application_run(review.application, argc, argv);
}
