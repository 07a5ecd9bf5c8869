/* The other system tests prove nothing unless the harness acts as the users that it names. */
#include "harness-private.h"

#include <signal.h>
#include <sys/ptrace.h>
#include <sys/wait.h>

static void test_commands_run_as_the_user(void)
{
    g_autoptr(PbtProcess) shell =
        pbt_run("alice", "input", PBT_ARGV("sh", "-c", "id -un; pwd; cat; echo oh >&2; exit 3"));

    pbt_assert_status(shell, 3);
    g_assert_cmpstr(shell->out, ==, "alice\n/home/alice\ninput");
    g_assert_cmpstr(shell->err, ==, "oh\n");
}

static void test_the_bus_sees_the_user(void)
{
    g_autoptr(PbtClient) bob = pbt_client_new("bob");
    GDBusConnection *connection = pbt_client_connection(bob);
    g_autofree char *status =
        pbt_shell_output("root", "busctl status %s", g_dbus_connection_get_unique_name(connection));
    g_autofree char *uid = pbt_shell_output("bob", "echo UID=$UID");
    g_autofree char *pid = g_strdup_printf("PID=%d\n", pbt_client_pid(bob));

    pbt_assert_contains(status, uid);
    pbt_assert_contains(status, pid);
}

/* It reads the capabilities, since an attempt that worked would do the harm. */
static void test_a_container_cannot_set_the_hosts_clock(void)
{
    g_autofree char *kind = pbt_shell_output("root", "systemd-detect-virt");
    g_autofree char *held = pbt_shell_output("root", "setpriv --dump --dump | grep -i capabilit");

    pbt_assert_contains(held, "sys_admin");
    if (g_str_equal(kind, "qemu"))
        pbt_assert_contains(held, "sys_time");
    else
        pbt_assert_lacks(held, "sys_time");
}

#define LOST_THREAD "==9==Unable to get registers from thread 8.\n"
#define MISSED_THREAD "==9==Running thread 6 was not suspended. False leaks are possible.\n"
#define LEAK "==7==ERROR: LeakSanitizer: detected memory leaks"

static void test_a_killed_leak_check_is_no_finding(void)
{
    pbt_write("root", "/var/tmp/sanitizer.9", 0644, MISSED_THREAD LOST_THREAD);
    g_autofree char *nothing = pbt_take_sanitizer_reports();
    pbt_write("root", "/var/tmp/sanitizer.7", 0644, MISSED_THREAD LOST_THREAD LEAK "\n");
    g_autofree char *leak = pbt_take_sanitizer_reports();

    g_assert_cmpstr(nothing, ==, "");
    g_assert_cmpstr(leak, ==, LEAK);
}

#ifdef __SANITIZE_ADDRESS__
/* As if systemd had lost the processor between its SIGTERM and its SIGCONT. */
static void test_the_leak_check_waits_for_systemd(void)
{
    pbt_shell("alice", "planctl jobs");

    const GPid daemon = pbt_daemon_pid();
    g_assert_no_errno(ptrace(PTRACE_SEIZE, 1, NULL, NULL));
    g_assert_no_errno(ptrace(PTRACE_INTERRUPT, 1, NULL, NULL));
    g_assert_no_errno(waitpid(1, NULL, __WALL));
    g_assert_no_errno(kill(daemon, SIGTERM));
    g_usleep(2 * G_USEC_PER_SEC);

    g_autofree char *path = g_strdup_printf("/proc/%d/status", daemon);
    g_autofree char *status = pbt_read(path);
    g_assert_no_errno(ptrace(PTRACE_DETACH, 1, NULL, NULL));
    pbt_assert_lacks(status, "zombie");
    pbt_assert_contains(status, "\nTracerPid:\t0\n");
    PBT_WAIT_UNTIL(!pbt_exists(path));
}
#endif

#define SLOW_START "/run/systemd/system/planbroker.service.d/slow.conf"
#define STARTING PBT_SCRATCH "/starting"

static PbtProcess *call_a_daemon_that_is_slow_to_start(void)
{
    pbt_shell("root", "rm -f " STARTING);
    PbtProcess *caller = pbt_start("bob", NULL, PBT_ARGV("planctl", "jobs"));

    PBT_WAIT_UNTIL(pbt_exists(STARTING));
    return caller;
}

static void test_a_stop_leaves_the_bus_waiting_for_no_start(void)
{
    pbt_write("root", SLOW_START, 0644,
              "[Service]\nExecStartPre=+/bin/sh -c 'touch " STARTING "; sleep 0.5'\n");
    pbt_shell("root", "systemctl daemon-reload");

    g_autoptr(PbtProcess) before_the_stop = call_a_daemon_that_is_slow_to_start();
    pbt_daemon_stop();
    pbt_finish(before_the_stop);
    pbt_assert_lacks(before_the_stop->err, "timed out");
    pbt_daemon_stop();

    g_autoptr(PbtProcess) before_the_reset = call_a_daemon_that_is_slow_to_start();
    pbt_system_reset(NULL);
    pbt_shell("root", "rm " SLOW_START "; systemctl daemon-reload");
    pbt_shell("bob", "planctl jobs");
}

static PbtProcess *start_polkit_check(PbtClient *client)
{
    const char *name = g_dbus_connection_get_unique_name(pbt_client_connection(client));

    return pbt_start("root", NULL,
                     PBT_ARGV("pkcheck", "--action-id", "org.planbroker.run-as-root",
                              "--system-bus-name", name, "--allow-user-interaction"));
}

static void test_rules_and_agents_answer_polkit(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) agent = pbt_client_start_agent(alice);
    g_autoptr(PbtProcess) asked = start_polkit_check(alice);
    g_autoptr(PbtProcess) denied = NULL;

    pbt_type_password(agent, "admin");
    pbt_assert_status(asked, 0);

    pbt_rule("if (id === 'run-as-root' && subject.user === 'alice') return NO;");
    denied = start_polkit_check(alice);
    pbt_assert_status(denied, 1);
}

static void test_a_rule_that_allows_everything_can_be_replaced(void)
{
    pbt_rules_file("polkit.addRule(function () { return polkit.Result.YES; });");
    pbt_rule("return NO;");
    pbt_assert_outcome("alice", RUN("'true'"), "{'state':'denied'}");
}

static void test_one_escalator_is_left(void)
{
    g_autofree char *found = pbt_shell_output("alice", "basename -a $(type -P sudo pkexec)");

    g_assert_cmpstr(found, ==, pbt_escalator());
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/harness/commands-run-as-the-user", test_commands_run_as_the_user);
    pbt_add("/harness/the-bus-sees-the-user", test_the_bus_sees_the_user);
    pbt_add("/harness/a-container-cannot-set-the-hosts-clock",
            test_a_container_cannot_set_the_hosts_clock);
    pbt_add("/harness/a-killed-leak-check-is-no-finding", test_a_killed_leak_check_is_no_finding);
#ifdef __SANITIZE_ADDRESS__
    pbt_add("/harness/the-leak-check-waits-for-systemd", test_the_leak_check_waits_for_systemd);
#endif
    pbt_add("/harness/a-stop-leaves-the-bus-waiting-for-no-start",
            test_a_stop_leaves_the_bus_waiting_for_no_start);
    pbt_add("/harness/rules-and-agents-answer-polkit", test_rules_and_agents_answer_polkit);
    pbt_add("/harness/a-rule-that-allows-everything-can-be-replaced",
            test_a_rule_that_allows_everything_can_be_replaced);
    pbt_add_for_each_escalator("/harness/one-escalator-is-left", test_one_escalator_is_left);
    return g_test_run();
}
