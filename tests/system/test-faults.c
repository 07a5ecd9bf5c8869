/* What the broker depends on dies, hangs or refuses. */
#include "fault.h"

#define STEP_HELPER "/usr/libexec/planbroker/step-helper .*"
#define ACCOUNT_HELPER "/usr/libexec/planbroker/account-helper"

/* sudo stops when its child does, so it is continued too. */
static void signal_helper(const char *helper, const char *signal_name)
{
    pbt_shell("root", "pkill --signal %s --full --exact '%s'", signal_name, helper);
}

/* sudo has stopped along with it, and passes its own signal on. One that came while the helper's
 * leak check attaches to it would make that hang, so sudo goes on only after `left` remain. */
static void continue_helper(const char *helper, int left)
{
    signal_helper(helper, "CONT");
    PBT_WAIT_UNTIL(pbt_count_processes(helper) == left);
    pbt_shell("root", "pkill --signal CONT --exact sudo || true");
}

static char *find_only_job(void)
{
    PBT_WAIT_UNTIL(pbt_count_records(NULL, "requested") > 0);

    g_autoptr(JsonArray) requested = pbt_journal(NULL, "requested");
    g_assert_cmpuint(json_array_get_length(requested), ==, 1);
    return g_strdup(pbt_string(json_array_get_object_element(requested, 0), "PLANBROKER_JOB"));
}

static PbtProcess *start_marking(void)
{
    return pbt_start("alice", NULL,
                     PBT_ARGV("planctl", "run", "--root", "--", "touch", (MARK_PATH)));
}

static void test_a_polkitd_that_dies_under_a_check_is_asked_again(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    /* Then the daemon knows polkitd, however soon that dies. */
    json_object_unref(pbt_check("alice", MARK));
    pbt_signal_unit("polkit", "STOP");
    g_autoptr(PbtProcess) planctl = start_marking();
    g_autofree char *job = find_only_job();
    pbt_signal_unit("polkit", "KILL");

    pbt_assert_status(planctl, 0);
    pbt_assert_aftermath(alice, job, "{'state':'succeeded','authorized_by':'rule'}");
}

static void test_a_polkitd_that_dies_under_a_prompt_approves_nothing(void)
{
    g_autoptr(PbtClient) admin = pbt_client_new("admin");
    g_autoptr(PbtProcess) agent = pbt_client_start_agent(admin);
    g_autofree char *job = pbt_submit(admin, MARK);

    pbt_expect(agent, "Password:");
    pbt_signal_unit("polkit", "KILL");
    json_object_unref(pbt_wait_for_approval(admin, job, "console"));
    g_assert_false(pbt_exists(MARK_PATH));

    pbt_approve(job);
    pbt_assert_aftermath(admin, job, "{'state':'succeeded'}");
}

static void test_a_polkitd_that_hangs_holds_up_no_running_job(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    g_autofree char *running = pbt_run_to_gate(alice, AS_ROOT(SEQ(GATE "," RUN("'true'"))));
    pbt_signal_unit("polkit", "STOP");
    pbt_open_gate();
    g_autoptr(JsonObject) result = pbt_wait(alice, running);
    g_autofree char *late = pbt_submit(alice, MARK);
    pbt_signal_unit("polkit", "CONT");

    pbt_assert_json(result, "{'state':'succeeded'}");
    pbt_assert_aftermath(alice, late, "{'state':'failed','error':{'code':'polkit-unavailable'}}");
    g_assert_false(pbt_exists(MARK_PATH));
    pbt_assert_broker_works();
}

static void test_a_journald_that_dies_loses_no_record(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    g_autofree char *job = pbt_run_to_gate(alice, SEQ(GATE "," MARK));
    pbt_shell("root", "journalctl --sync");
    pbt_signal_unit("systemd-journald", "STOP");
    pbt_open_gate();
    PBT_WAIT_UNTIL(pbt_exists(MARK_PATH));
    pbt_shell("root", "old=$(systemctl show -P MainPID systemd-journald); kill -KILL $old\n"
                      "while test -e /proc/$old; do sleep 0.05; done\n"
                      "systemctl start systemd-journald");

    pbt_assert_aftermath(alice, job, "{'state':'succeeded'}");
    g_assert_cmpuint(pbt_count_records(job, "step-started"), ==, 2);
    g_assert_cmpuint(pbt_count_records(job, "step-finished"), ==, 2);
}

static void fill_the_journals_socket(void)
{
    g_autoptr(GSocketAddress) address = g_unix_socket_address_new("/run/systemd/journal/socket");
    gboolean took_any = TRUE;

    /* One sender's buffer fills before the receiver's queue does. */
    while (took_any) {
        g_autoptr(GSocket) socket =
            g_socket_new(G_SOCKET_FAMILY_UNIX, G_SOCKET_TYPE_DATAGRAM, 0, NULL);

        g_socket_set_blocking(socket, FALSE);
        for (took_any = FALSE;
             g_socket_send_to(socket, address, "MESSAGE=x\n", 10, NULL, NULL) > 0;)
            took_any = TRUE;
    }
}

static void test_a_journald_that_hangs_stops_steps_but_not_the_daemon(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    g_autofree char *job = pbt_run_to_gate(alice, SEQ(GATE "," MARK));
    pbt_shell("root", "kill -STOP $(systemctl show -P MainPID systemd-journald)");
    fill_the_journals_socket();
    pbt_open_gate();
    PBT_WAIT_UNTIL(pbt_count_processes(PBT_BIN "/gate") == 0);
    g_autoptr(JsonObject) meanwhile = pbt_result(alice, job);
    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    pbt_shell("root", "pkill -CONT --exact systemd-journal");

    pbt_assert_json(meanwhile, "{'state':'running'}");
    /* The journal gets the last record that it is owed when the daemon leaves. */
    pbt_daemon_stop();
    pbt_assert_aftermath(alice, job, "{'state':'failed','error':{'code':'audit-failed'}}");
    g_assert_false(pbt_exists(MARK_PATH));
    pbt_assert_broker_works();
}

static void test_cancel_returns_only_once_the_job_has_given_up_its_place(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_configure("MaxJobsPerUser=1");
    g_autofree char *job = pbt_submit(alice, MARK);
    json_object_unref(pbt_wait_for_approval(alice, job, "console"));
    pbt_shell("root", "kill -STOP $(systemctl show -P MainPID systemd-journald)");
    fill_the_journals_socket();
    g_autoptr(PbtProcess) cancel = pbt_planctl("alice", "cancel", job);
    g_autoptr(PbtProcess) check = pbt_planctl("alice", "check", "--", "true");
    pbt_shell("root", "pkill -CONT --exact systemd-journal");

    pbt_assert_status(cancel, 0);
    pbt_assert_status(check, 0);
}

static void test_a_step_helper_that_dies_takes_its_step_along(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    g_autofree char *job = pbt_run_to_gate(alice, EACH(AS_USER("postgres", GATE) "," MARK));
    signal_helper(STEP_HELPER, "KILL");

    pbt_assert_aftermath(alice, job,
                         "{'state':'failed','error':{'code':'escalator-failed'},"
                         "'steps':[{'state':'unknown'},{'state':'skipped'}]}");
    pbt_assert_broker_works();
}

static void test_a_step_helper_that_hangs_is_given_up(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    g_autofree char *job = pbt_run_to_gate(alice, AS_ROOT(GATE));
    signal_helper(STEP_HELPER, "STOP");
    pbt_cancel(alice, job);
    pbt_assert_broker_works();
    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    continue_helper(STEP_HELPER, 0);

    pbt_assert_contains(pbt_string(result, "steps.0.error"), "may still run");
    pbt_assert_aftermath(alice, job, "{'state':'cancelled','steps':[{'state':'unknown'}]}");
}

static void test_an_account_helper_that_dies_is_replaced(void)
{
    pbt_allow_all();
    pbt_assert_broker_works();
    signal_helper(ACCOUNT_HELPER, "KILL");
    PBT_WAIT_UNTIL(pbt_count_processes(".*" ACCOUNT_HELPER) == 0);
    pbt_assert_broker_works();
}

static void test_an_account_helper_that_hangs_admits_nobody(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    pbt_assert_broker_works();
    PBT_WAIT_UNTIL(pbt_count_processes(ACCOUNT_HELPER) == 1);
    signal_helper(ACCOUNT_HELPER, "STOP");
    g_autofree char *job = pbt_submit(alice, MARK);

    pbt_assert_aftermath(alice, job, "{'state':'failed','error':{'code':'escalator-failed'}}");
    g_assert_false(pbt_exists(MARK_PATH));
    pbt_assert_broker_works();
    continue_helper(ACCOUNT_HELPER, 1);
}

static void test_an_escalator_that_refuses_midway_ends_the_plan(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    g_autofree char *job = pbt_run_to_gate(alice, EACH(GATE "," MARK "," RUN("'true'")));
    pbt_shell("root", "mv /etc/sudoers.d/planbroker /root/sudoers");
    pbt_rules_file("polkit.addRule(function (action, subject) {\n"
                   "    if (subject.user === 'planbroker') return polkit.Result.NO;\n});");
    pbt_open_gate();
    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    pbt_shell("root", "mv /root/sudoers /etc/sudoers.d/planbroker");

    pbt_assert_contains(pbt_string(result, "error.message"), pbt_escalator());
    pbt_assert_aftermath(alice, job,
                         "{'state':'failed','exit_code':125,'error':{'code':'escalator-failed'},"
                         "'steps':[{'state':'exited'},{'state':'not-started'},"
                         "{'state':'skipped'}]}");
    g_assert_false(pbt_exists(MARK_PATH));
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/faults/a-polkitd-that-dies-under-a-check-is-asked-again",
            test_a_polkitd_that_dies_under_a_check_is_asked_again);
    pbt_add("/faults/a-polkitd-that-dies-under-a-prompt-approves-nothing",
            test_a_polkitd_that_dies_under_a_prompt_approves_nothing);
    pbt_add("/faults/a-polkitd-that-hangs-holds-up-no-running-job",
            test_a_polkitd_that_hangs_holds_up_no_running_job);
    pbt_add("/faults/a-journald-that-dies-loses-no-record",
            test_a_journald_that_dies_loses_no_record);
    pbt_add("/faults/a-journald-that-hangs-stops-steps-but-not-the-daemon",
            test_a_journald_that_hangs_stops_steps_but_not_the_daemon);
    pbt_add("/faults/cancel-returns-only-once-the-job-has-given-up-its-place",
            test_cancel_returns_only_once_the_job_has_given_up_its_place);
    pbt_add_for_each_escalator("/faults/a-step-helper-that-dies-takes-its-step-along",
                               test_a_step_helper_that_dies_takes_its_step_along);
    pbt_add("/faults/a-step-helper-that-hangs-is-given-up",
            test_a_step_helper_that_hangs_is_given_up);
    pbt_add_for_each_escalator("/faults/an-account-helper-that-dies-is-replaced",
                               test_an_account_helper_that_dies_is_replaced);
    pbt_add("/faults/an-account-helper-that-hangs-admits-nobody",
            test_an_account_helper_that_hangs_admits_nobody);
    pbt_add_for_each_escalator("/faults/an-escalator-that-refuses-midway-ends-the-plan",
                               test_an_escalator_that_refuses_midway_ends_the_plan);
    return g_test_run();
}
