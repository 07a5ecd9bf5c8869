/* Adding tests, and waiting. */
#include "harness-private.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>

#define REBOOT_MARK "/var/lib/planbroker-test-rebooted"
#define REBOOT_STATUS 222 /* MACHINE_REBOOT in tests/machine/machine.sh */

typedef struct {
    GTestFunc run;
    const char *removed_escalator;
} Test;

static const Test *current;

/* A failed assertion rarely says why the daemon did what it did. */
static void show_journal_and_abort(int number)
{
    static const char *const argv[] = {
        "journalctl",   "--no-pager", "--lines=25", "--output=short-precise",
        "-uplanbroker", "-upolkit",   NULL,
    };

    const pid_t child = fork();

    signal(number, SIG_DFL);
    if (child == 0) {
        dup2(STDERR_FILENO, STDOUT_FILENO);
        execv("/usr/bin/journalctl", (char *const *)argv);
        _exit(EXIT_FAILURE);
    }
    waitpid(child, NULL, 0);
    raise(number);
}

void pbt_init(int *argc, char ***argv)
{
    if (!pbt_exists("/etc/planbroker-test-machine")) {
        g_printerr("System tests change the system that they run on. Use tools/test, which "
                   "gives them a throwaway machine.\n");
        exit(EXIT_FAILURE);
    }
    g_test_init(argc, argv, NULL);
    signal(SIGPIPE, SIG_IGN);
    signal(SIGABRT, show_journal_and_abort);
    signal(SIGTRAP, show_journal_and_abort);
}

/* The daemon's leaks show only when it exits, which it does once its steps have ended. */
static void check_daemon_for_leaks(void)
{
#ifdef __SANITIZE_ADDRESS__
    g_autofree char *remark = pbt_shell_output(
        "root", "pkill -KILL --uid alice,bob,admin,postgres,service || true\n" LET_A_START_END
                "systemctl stop --no-block planbroker || true\n"
                "pkill --exact step-helper || true\n"
                "timeout 5 systemctl stop planbroker || (($? != 124)) || echo late");

    if (*remark)
        g_test_message("The daemon did not stop in time, so its leaks were not checked.");
#endif
}

/* The leak check's tracer outlives a process that a test kills as it exits, and says only that it
 * has lost that process's threads. */
char *pbt_take_sanitizer_reports(void)
{
    glob_t found;
    const int result = glob("/var/tmp/sanitizer.*", 0, NULL, &found);

    globfree(&found);
    if (result == GLOB_NOMATCH)
        return g_strdup("");
    return pbt_shell_output("root",
                            "find /var/tmp -maxdepth 1 -name 'sanitizer.*' -exec sed -E "
                            "-e '/^==[0-9]+==Unable to get registers from thread [0-9]+\\.$/d' "
                            "-e '/^==[0-9]+==Running thread [0-9]+ was not suspended\\. "
                            "False leaks are possible\\.$/d' {} ';' -delete");
}

/* In a process of its own, so that a failure does not hide the tests after it. */
static void run_test(gconstpointer data)
{
    int status;

    current = data;
    g_assert_no_errno(fflush(stdout));

    const pid_t child = fork();
    if (child == 0) {
        pbt_system_reset(current->removed_escalator);
        current->run();
        exit(g_test_failed() ? EXIT_FAILURE : EXIT_SUCCESS);
    }
    g_assert_no_errno(waitpid(child, &status, 0));
    check_daemon_for_leaks();

    g_autofree char *reports = pbt_take_sanitizer_reports();
    g_printerr("%s%s", reports, *reports ? "\n" : "");
    if (*reports || status != 0)
        g_test_fail();
}

static void add_test(const char *path, GTestFunc run, const char *removed_escalator)
{
    const Test test = {run, removed_escalator};

    g_test_add_data_func_full(path, g_memdup2(&test, sizeof test), run_test, g_free);
}

void pbt_add(const char *path, GTestFunc test)
{
    add_test(path, test, NULL);
}

void pbt_add_for_each_escalator(const char *path, GTestFunc test)
{
    g_autofree char *with_sudo = g_strconcat(path, "/sudo", NULL);
    g_autofree char *with_pkexec = g_strconcat(path, "/pkexec", NULL);

    add_test(with_sudo, test, "pkexec");
    add_test(with_pkexec, test, "sudo");
}

const char *pbt_escalator(void)
{
    return current && g_strcmp0(current->removed_escalator, "sudo") == 0 ? "pkexec" : "sudo";
}

void pbt_reboot(void)
{
    pbt_write("root", REBOOT_MARK, 0644, "");
    exit(REBOOT_STATUS);
}

gboolean pbt_rebooted(void)
{
    return pbt_exists(REBOOT_MARK);
}

void pbt_pause(gint64 since, const char *what)
{
    const gint64 waited = g_get_monotonic_time() - since;

    if (waited > PBT_PATIENCE_SECONDS * G_TIME_SPAN_SECOND)
        g_error("gave up waiting: %s", what);
    g_usleep((gulong)CLAMP(waited / 8, G_TIME_SPAN_MILLISECOND, 100 * G_TIME_SPAN_MILLISECOND));
}
