/* planctl: finds the command and hands over to it. */
#include "agent-client/commands/commands.h"
#include "agent-client/connection/relay.h"
#include "agent-client/terminal/report.h"
#include "base/text.h"
#include "build-config.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *name;
    int (*run)(int argc, char **argv);
    const char *summary; /* NULL keeps it out of the help */
} Command;

static const Command COMMANDS[] = {
    {"run", pb_command_run, N_("Run a command, a script or a plan")},
    {"check", pb_command_check, N_("Show a plan and what policy says of it, without running it")},
    {"jobs", pb_command_jobs, N_("List jobs")},
    {"show", pb_command_show, N_("Show a job's plan and the state of its steps")},
    {"wait", pb_command_wait, N_("Wait for a job to end")},
    {"logs", pb_command_logs, N_("Print a job's output")},
    {"cancel", pb_command_cancel, N_("End a job")},
    {"diff", pb_command_diff, N_("Show what a job changed in files")},
    {"undo", pb_command_undo, N_("Put back the files that a job changed")},
    {"confirm", pb_command_confirm, N_("Let the changes of a job with --confirm stay")},
    {"history", pb_command_history, N_("List who asked for what, and which files changed")},
    {"approve", pb_command_approve, N_("Read pending plans, and approve or deny them")},
    {"deny", pb_command_deny, N_("Deny a pending job")},
    {"task", pb_command_task, N_("Ask once for a grant, and run a command under it")},
    {"grants", pb_command_grants, N_("List the grants in force")},
    {"watch", pb_command_watch, N_("Show each step as it runs, and revoke grants")},
    {"rule", pb_command_rule, N_("Print a polkit rule that allows exactly a job's steps")},
    {"audit", pb_command_audit, N_("Read the journal's records of jobs")},
    {"setup", pb_command_setup, N_("Connect Claude Code, Codex, Gemini CLI or Cursor")},
    {"doctor", pb_command_doctor, N_("Check the installation, and say how to mend it")},
    {"convert", pb_command_convert, N_("Turn a script or a sudo-proxy plan into a request")},
    {"mcp", pb_command_mcp, N_("Serve the Model Context Protocol to an agent")},
    {"sudo", pb_command_sudo, N_("Take sudo's command line, and run it through the broker")},
    {"hook", pb_command_hook, NULL},
    {"relay", pb_command_relay, NULL},
};

static void print_help(FILE *out)
{
    g_autoptr(GString) text = g_string_new(_("Usage: planctl [--host [USER@]HOST] COMMAND ...\n\n"
                                             "Asks planbroker to run commands as root or as "
                                             "another user.\n\nCommands:\n"));

    for (gsize i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        if (COMMANDS[i].summary)
            g_string_append_printf(text, "  %-9s%s\n", COMMANDS[i].name, _(COMMANDS[i].summary));
    }
    g_string_append(text, _("\nExamples:\n"
                            "  planctl run --root -- systemctl restart nginx\n"
                            "  planctl run -c 'sudo journalctl -b | grep -i error'\n"
                            "  planctl approve\n\n"
                            "See \"planctl COMMAND --help\" and planctl(1).\n"));
    (void)fputs(text->str, out);
}

static const Command *find_command(const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(COMMANDS); i++) {
        if (g_str_equal(name, COMMANDS[i].name))
            return &COMMANDS[i];
    }
    return NULL;
}

static int run_command(int argc, char **argv)
{
    const Command *command = find_command(argv[0]);
    g_autofree char *name = NULL;

    if (command)
        return command->run(argc, argv);
    name = pb_text_excerpt(argv[0]);
    pb_say(_("there is no command %s; \"planctl --help\" lists them"), name);
    return PB_STATUS_REFUSED;
}

/* Turns "--host HOST COMMAND" into "COMMAND --host HOST". */
static void move_host_behind_command(int argc, char **argv)
{
    const int words = g_str_equal(argv[0], "--host") ? 2 : g_str_has_prefix(argv[0], "--host=");

    for (int i = words < argc ? words : 0; i > 0; i--) {
        char *command = argv[i];

        argv[i] = argv[i - 1];
        argv[i - 1] = command;
    }
}

/* Otherwise the bus's socket could take the place of a closed stream, and get a plan's output. */
static void occupy_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", O_RDWR) != fd)
            _exit(PB_STATUS_REFUSED);
    }
}

/* "relay WORDS" is a command that --host runs here as a whole. */
static int run_relayed(int argc, char **argv)
{
    g_auto(GStrv) words =
        argc == 2 && g_str_equal(argv[0], "relay") ? pb_relay_unpack_words(argv[1]) : NULL;

    return words && words[0] && *words[0] != '-' ? run_command((int)g_strv_length(words), words)
                                                 : run_command(argc, argv);
}

static gboolean is_invoked_as(const char *name, int argc, char **argv)
{
    g_autofree char *invoked_as = g_path_get_basename(argc > 0 ? argv[0] : "");

    return g_str_equal(invoked_as, name);
}

static gboolean is_stand_in(int argc, char **argv)
{
    return is_invoked_as("sudo", argc, argv) || is_invoked_as("sudoedit", argc, argv);
}

/* The bus, polkitd and journald all write a caller's command line into the journal, and a script
 * may hold a secret. So it keeps only the names of the program and the command. Returns a copy. */
static GStrv take_arguments(int argc, char **argv)
{
    GStrv copy = g_strdupv(argv);

    if (argc < 2)
        return copy;
    for (int i = 1; i < argc; i++)
        explicit_bzero(argv[i], strlen(argv[i]));
    if (is_stand_in(argc, copy))
        return copy;
    move_host_behind_command(argc - 1, copy + 1);
    /* The kernel lays the arguments out end to end, so there is room. */
    if (find_command(copy[1]))
        memcpy(argv[1], copy[1], strlen(copy[1]));
    return copy;
}

static int dispatch(int argc, char **argv)
{
    static const char *const HELP[] = {"--help", "-h", "help", NULL};
    static char help[] = "--help";

    if (is_invoked_as("sudoedit", argc, argv))
        return pb_command_sudoedit(argc, argv);
    if (is_stand_in(argc, argv))
        return pb_command_sudo(argc, argv);
    if (argc < 2) {
        print_help(stderr);
        return PB_STATUS_REFUSED;
    }
    if (g_str_equal(argv[1], "--version")) {
        printf("planctl %s\n", PB_VERSION);
        return 0;
    }
    if (g_strv_contains(HELP, argv[1])) {
        if (argc > 2)
            return run_command(2, (char *[]){argv[2], help, NULL});
        print_help(stdout);
        return 0;
    }
    return run_relayed(argc - 1, argv + 1);
}

int main(int argc, char **argv)
{
    g_auto(GStrv) arguments = take_arguments(argc, argv);

    occupy_standard_streams();
    (void)signal(SIGPIPE, SIG_IGN);
    (void)setlocale(LC_ALL, "");
    bindtextdomain(GETTEXT_PACKAGE, PB_LOCALEDIR);
    bind_textdomain_codeset(GETTEXT_PACKAGE, "UTF-8");
    textdomain(GETTEXT_PACKAGE);
    g_set_prgname("planctl");
    g_log_writer_default_set_use_stderr(TRUE);
    return pb_report_flush(dispatch(argc, arguments));
}
