/* How jobs and the daemon end, and what they leave behind. */
#include "harness.h"

#include <signal.h>

/* The shell, a child in another session and an orphan all ignore SIGTERM. */
#define STUBBORN AS_ROOT(SH("trap `` TERM; setsid sleep 4101 & (sleep 4101 &); sleep 4101"))
#define CLEANUP AS_ROOT(RUN("'touch','/srv/test/clean'"))

static void test_ctrl_c_ends_a_stubborn_root_tree(void)
{
    g_autofree char *request = pbt_json(STUBBORN);

    pbt_allow_all();
    pbt_write("alice", "/home/alice/plan", 0644, request);
    g_autoptr(PbtProcess) planctl =
        pbt_start_on_terminal("alice", PBT_ARGV("planctl", "run", "plan"));
    PBT_WAIT_UNTIL(pbt_count_processes("sleep 4101") == 3);
    pbt_type(planctl, "\003");
    pbt_assert_status(planctl, 130);
    g_assert_cmpint(pbt_count_processes("sleep 4101"), ==, 0);

    g_autoptr(JsonArray) finished = pbt_journal(NULL, "finished");
    pbt_assert_json(json_array_get_object_element(finished, 0), "{'PLANBROKER_STATE':'cancelled'}");
}

static void test_cancel_stops_the_plan_and_cleans_up(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    g_autofree char *job = pbt_submit(
        alice, FINALLY(EACH(PIPE(AS_ROOT(GATE) "," GATE) "," RUN("'echo','next'")), CLEANUP));
    PBT_WAIT_UNTIL(pbt_count_processes(PBT_BIN "/gate") == 2);
    pbt_cancel(alice, job);
    g_autoptr(JsonObject) result = pbt_wait(alice, job);

    pbt_assert_json(result, "{'state':'cancelled','exit_code':130,'stdout':'','steps':["
                            "{'state':'killed'},{'state':'killed'},{'state':'skipped'},"
                            "{'state':'exited','exit_code':0}]}");
    g_assert_cmpint(pbt_count_processes(PBT_BIN "/gate"), ==, 0);
    g_assert_true(pbt_exists("/srv/test/clean"));
}

static void test_a_cancelled_pending_job_runs_nothing(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, FINALLY(GATE, CLEANUP));

    pbt_cancel(alice, job);
    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    pbt_assert_json(result, "{'state':'cancelled'}");
    g_assert_false(pbt_exists("/srv/test/clean"));
}

/* A setting of the machine's own network namespace. */
#define TTL "/proc/sys/net/ipv4/ip_default_ttl"

static void test_a_setting_is_restored_after_the_deadline(void)
{
    pbt_allow_all();
    pbt_assert_outcome(
        "alice",
        "{'timeout':3,'privileged':true,'plan':" FINALLY(
            SEQ(TO_FILE(TTL, RUN("'echo','99'")) "," RUN("'cat','" TTL "'") "," AS_SELF(GATE)),
            TO_FILE(TTL, RUN("'echo','64'"))) "}",
        "{'state':'timed-out','exit_code':124,'stdout':'99\\n'}");
    pbt_assert_file(TTL, "64\n");
    g_assert_cmpint(pbt_count_processes(PBT_BIN "/gate"), ==, 0);
}

static void test_no_process_outlasts_its_step(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice", SEQ(AS_ROOT(SH("setsid sleep 4102 &")) "," SH("sleep 4102 &")),
                       "{'state':'succeeded','steps':[{'leftovers_ended':1},"
                       "{'leftovers_ended':1}]}");
    g_assert_cmpint(pbt_count_processes("sleep 4102"), ==, 0);
}

static void test_a_running_job_outlives_its_requester(void)
{
    g_autoptr(PbtClient) watcher = pbt_client_new("alice");
    PbtClient *requester = pbt_client_new("alice");

    g_autofree char *job = pbt_run_to_gate(requester, AS_ROOT(SEQ(GATE "," RUN("'echo','done'"))));
    pbt_client_free(requester);
    pbt_open_gate();
    g_autoptr(JsonObject) result = pbt_wait(watcher, job);
    pbt_assert_json(result, "{'state':'succeeded','stdout':'done\\n'}");
}

static void test_the_deadline_holds_without_the_daemon(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    g_autofree char *job = pbt_submit(alice, "{'timeout':3,'plan':" AS_ROOT(GATE) "}");

    pbt_wait_at_gate();
    pbt_daemon_kill();
    PBT_WAIT_UNTIL(pbt_count_processes(PBT_BIN "/gate") == 0);
}

static void test_a_plan_may_restart_polkit(void)
{
    pbt_allow_all();
    pbt_configure("Escalator=pkexec");
    pbt_assert_outcome("alice",
                       AS_ROOT(SEQ(RUN("'systemctl','restart','polkit'") "," RUN("'id','-u'"))),
                       "{'state':'succeeded','stdout':'0\\n'}");
    pbt_assert_outcome("alice", AS_ROOT(RUN("'true'")), "{'state':'succeeded'}");
}

static void test_the_daemon_is_unprivileged_and_leaves_when_idle(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    pbt_configure("IdleTimeout=1");
    g_assert_cmpint(pbt_daemon_pid(), ==, 0);
    g_autofree char *job = pbt_submit(alice, SEQ(GATE "," RUN("'sleep','2'")));
    g_autofree char *owner = pbt_shell_output("root", "stat -c %%U /proc/%d", pbt_daemon_pid());
    g_assert_cmpstr(owner, ==, "planbroker");

    pbt_open_gate();
    PBT_WAIT_UNTIL(pbt_daemon_pid() == 0);
    PBT_WAIT_UNTIL(pbt_count_processes(".*/usr/libexec/planbroker/.*") == 0);
    g_autoptr(JsonObject) result = pbt_result(alice, job);
    pbt_assert_json(result, "{'state':'succeeded'}");
}

static void assert_daemon_refuses_to_work(const char *complaint)
{
    g_autofree char *message = pbt_refused("alice", "Failed", RUN("'true'"));
    g_autoptr(PbtProcess) check =
        pbt_run("root", NULL, PBT_ARGV("/usr/libexec/planbroker/planbrokerd", "--check-config"));

    pbt_assert_contains(message, complaint);
    pbt_assert_status(check, 78);
    pbt_assert_contains(check->err, complaint);
}

static void test_a_bad_configuration_is_refused(void)
{
    pbt_configure("# a comment\nEscalatr=sudo");
    assert_daemon_refuses_to_work("line 3");
    pbt_configure("Escalator=doas");
    assert_daemon_refuses_to_work("line 2");
    pbt_configure("Escalator=sudo");
    pbt_shell("root", "chown alice /etc/planbroker/planbroker.conf");
    assert_daemon_refuses_to_work("root");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add_for_each_escalator("/lifetime/ctrl-c-ends-a-stubborn-root-tree",
                               test_ctrl_c_ends_a_stubborn_root_tree);
    pbt_add_for_each_escalator("/lifetime/cancel-stops-the-plan-and-cleans-up",
                               test_cancel_stops_the_plan_and_cleans_up);
    pbt_add("/lifetime/a-cancelled-pending-job-runs-nothing",
            test_a_cancelled_pending_job_runs_nothing);
    pbt_add_for_each_escalator("/lifetime/a-setting-is-restored-after-the-deadline",
                               test_a_setting_is_restored_after_the_deadline);
    pbt_add_for_each_escalator("/lifetime/no-process-outlasts-its-step",
                               test_no_process_outlasts_its_step);
    pbt_add("/lifetime/a-running-job-outlives-its-requester",
            test_a_running_job_outlives_its_requester);
    pbt_add_for_each_escalator("/lifetime/the-deadline-holds-without-the-daemon",
                               test_the_deadline_holds_without_the_daemon);
    pbt_add("/lifetime/a-plan-may-restart-polkit", test_a_plan_may_restart_polkit);
    pbt_add("/lifetime/the-daemon-is-unprivileged-and-leaves-when-idle",
            test_the_daemon_is_unprivileged_and_leaves_when_idle);
    pbt_add("/lifetime/a-bad-configuration-is-refused", test_a_bad_configuration_is_refused);
    return g_test_run();
}
