/* The wall clock jumps, and the machine is suspended. That takes a kernel of its own. */
#include "client.h"
#include "fault.h"

static void test_a_jump_ends_no_job_and_no_question(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_rule("if (id === 'run-as-root') return YES;");
    g_autofree char *running = pbt_submit(alice, "{'id':'once','plan':" AS_ROOT(GATE) "}");
    g_autofree char *pending = pbt_submit(alice, RUN("'true'"));
    pbt_wait_at_gate();

    pbt_shell("root", "date --set='+400 days'");
    g_autoptr(JsonObject) waiting = pbt_wait_for_approval(alice, pending, "console");
    g_assert_cmpint(pbt_int(waiting, "approval.expires_in"), >, 0);
    pbt_approve(pending);
    g_autofree char *retried = pbt_submit(alice, "{'id':'once','plan':" AS_ROOT(GATE) "}");
    g_assert_cmpstr(retried, ==, running);
    pbt_open_gate();
    pbt_assert_aftermath(alice, running, "{'state':'succeeded'}");
    pbt_assert_aftermath(alice, pending, "{'state':'succeeded'}");

    g_autoptr(JsonObject) result = pbt_result(alice, running);
    g_assert_cmpint(pbt_int(result, "steps.0.duration_ms"), <, 24 * 3600 * 1000);
}

static void test_a_jump_back_puts_off_no_deadline(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    /* Forward first: the harness reads no record from before the test's start. */
    pbt_shell("root", "date --set='+2 days'");
    g_autofree char *job = pbt_submit(
        alice, "{'timeout':8,'plan':" AS_ROOT(SEQ(RUN("'date','--set=-1 day'") "," GATE)) "}");
    g_autoptr(JsonObject) result = pbt_wait(alice, job);

    pbt_assert_json(result, "{'state':'timed-out','steps':[{'exit_code':0},{'state':'killed'}]}");
    g_assert_cmpuint(pbt_count_records(job, "finished"), ==, 1);
    pbt_wait_for_no_step();
}

static void test_a_jump_neither_ends_nor_prolongs_a_grant(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *grant = give_grant(alice, "");

    pbt_shell("root", "date --set='+2 days'");
    assert_decision("alice", AS_ROOT(RUN("'true'")), "allow");
    pbt_shell("root", "date --set='-1 day'");
    g_autoptr(JsonObject) result = pbt_result(alice, grant);
    g_assert_cmpint(pbt_int(result, "terms.expires_in"), <=, 600);
}

static void test_a_suspend_counts_towards_a_grant_and_a_session(void)
{
    pbt_configure("SessionIdleSeconds=40");
    pbt_rule("if (id == 'approve-session') return YES;");
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");
    g_autofree char *grant = give_grant(alice, "'seconds':40");
    const gint64 awake_since = g_get_monotonic_time();
    g_autoptr(GVariant) opened = pbt_call(bob, NULL, "OpenSession", NULL, NULL);

    g_assert_cmpvariant(opened, g_variant_new("(s)", "opened"));
    pbt_shell("root", "rtcwake --mode mem --seconds 42");
    assert_decision("alice", AS_ROOT(RUN("'true'")), "ask");
    g_autoptr(GVariant) left = pbt_call(bob, NULL, "GetSession", NULL, NULL);
    g_assert_cmpvariant(left, g_variant_new("(u)", 0));
    g_autoptr(JsonObject) result = pbt_wait(alice, grant);
    pbt_assert_json(result, "{'state':'succeeded'}");
    g_assert_cmpint(g_get_monotonic_time() - awake_since, <, 30 * G_TIME_SPAN_SECOND);
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    /* A container shares the host's clock. */
    pbt_shell("root", "test \"$(systemd-detect-virt)\" = qemu");
    pbt_add("/clock/a-jump-ends-no-job-and-no-question", test_a_jump_ends_no_job_and_no_question);
    pbt_add("/clock/a-jump-back-puts-off-no-deadline", test_a_jump_back_puts_off_no_deadline);
    pbt_add("/clock/a-jump-neither-ends-nor-prolongs-a-grant",
            test_a_jump_neither_ends_nor_prolongs_a_grant);
    pbt_add("/clock/a-suspend-counts-towards-a-grant-and-a-session",
            test_a_suspend_counts_towards_a_grant_and_a_session);
    return g_test_run();
}
