/* A plan upgrades or restarts what the broker stands on, and has more to do. */
#include "fault.h"

/* As dpkg replaces a file. */
#define REPLACE_GLIB SH("f=$(realpath /usr/lib/*/libglib-2.0.so.0) && cp $f $f.new && mv $f.new $f")

static void test_needrestart_lets_the_plan_run_to_its_end(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    pbt_configure("IdleTimeout=600");
    g_autofree char *job = pbt_submit(
        alice, AS_ROOT(SEQ(REPLACE_GLIB "," RUN("'needrestart','-l','-r','a'") "," GATE "," MARK)));
    const GPid daemon = pbt_daemon_pid();

    pbt_wait_at_gate();
    pbt_shell("root", "grep -q 'libglib.*(deleted)' /proc/%d/maps", daemon);
    pbt_assert_outcome("bob", RUN("'true'"), "{'state':'succeeded'}");
    pbt_open_gate();
    pbt_assert_aftermath(alice, job, "{'state':'succeeded'}");
    g_assert_true(pbt_exists(MARK_PATH));
    PBT_WAIT_UNTIL(pbt_daemon_pid() != daemon);
}

/* Somebody who waits for plans keeps the daemon from ever being idle. */
static void test_the_daemon_takes_the_new_library_between_jobs(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) console =
        pbt_start_on_terminal("bob", PBT_ARGV("planctl", "approve", "--own"));

    pbt_expect(console, "Waiting for");
    g_autofree char *job = pbt_submit(alice, MARK);
    const GPid daemon = pbt_daemon_pid();

    pbt_shell("root", "/etc/needrestart/restart.d/planbroker.service");
    pbt_approve(job);
    pbt_assert_aftermath(alice, job, "{'state':'succeeded'}");
    PBT_WAIT_UNTIL(pbt_daemon_pid() != daemon && pbt_daemon_pid() != 0);
    g_assert_false(pbt_poll(console));
}

#define SYSTEMCTL(words) RUN("'systemctl'," words)
#define IN_A_UNIT(node) "{'op':'allow-background','do':" node "}"

static void test_a_plan_restarts_the_services_beneath_it(void)
{
    pbt_allow_all();
    pbt_assert_outcome(
        "alice",
        AS_ROOT(SEQ(SYSTEMCTL("'restart','polkit'") "," SYSTEMCTL(
            "'restart','systemd-journald'") "," SYSTEMCTL("'daemon-reexec'") "," IN_A_UNIT(MARK))),
        "{'state':'succeeded'}");
    g_assert_true(pbt_exists(MARK_PATH));
    pbt_assert_broker_works();
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/restarts/needrestart-lets-the-plan-run-to-its-end",
            test_needrestart_lets_the_plan_run_to_its_end);
    pbt_add("/restarts/the-daemon-takes-the-new-library-between-jobs",
            test_the_daemon_takes_the_new_library_between_jobs);
    pbt_add_for_each_escalator("/restarts/a-plan-restarts-the-services-beneath-it",
                               test_a_plan_restarts_the_services_beneath_it);
    return g_test_run();
}
