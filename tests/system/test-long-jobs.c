/* Jobs that outlive their client, and the commands that find them again. */
#include "client.h"

#include <signal.h>

static char *detach(const char *script)
{
    return pbt_shell_output("alice", "planctl run --detach --root -- sh -c '%s'", script);
}

static void test_a_detached_job_can_be_followed_and_awaited(void)
{
    pbt_allow_all();
    g_autofree char *job = detach(GATED "; echo oops >&2; exit 3");
    g_autoptr(PbtProcess) follow = pbt_start("alice", NULL, PLANCTL("logs", "-f", job));
    g_autoptr(PbtProcess) wait = pbt_start("alice", NULL, PLANCTL("wait", job));

    pbt_expect(follow, "before\n");
    g_autoptr(PbtProcess) so_far = pbt_planctl("alice", "logs", job);

    g_assert_cmpstr(so_far->out, ==, "before\n");
    g_assert_false(pbt_poll(wait));
    pbt_open_gate();
    g_assert_cmpint(pbt_finish(wait), ==, 3);
    g_assert_cmpint(pbt_finish(follow), ==, 0);
    g_assert_cmpstr(follow->out, ==, "before\nafter\n");
    g_assert_cmpstr(follow->err, ==, "oops\n");
}

static void test_detach_returns_only_once_approved(void)
{
    g_autoptr(PbtProcess) run =
        pbt_start("alice", NULL, PLANCTL("run", "--detach", "--root", "--", "false"));
    g_autofree char *job = expect_pending(run);

    g_assert_cmpstr(run->out, ==, "");
    pbt_approve(job);
    g_assert_cmpint(pbt_finish(run), ==, 0);
    g_assert_cmpstr(g_strchomp(run->out), ==, job);

    pbt_rule("return NO;");
    g_autoptr(PbtProcess) denied = pbt_planctl("alice", "run", "--detach", "--root", "--", "true");

    pbt_assert_status(denied, 125);
    g_assert_cmpstr(denied->out, ==, "");
}

static void test_a_killed_client_leaves_the_job_running(void)
{
    pbt_allow_all();
    g_autoptr(PbtProcess) run =
        pbt_start("alice", NULL, PLANCTL("run", "--root", "--", "sh", "-c", GATED "; seq 100000"));

    pbt_expect(run, "before\n");
    kill(run->pid, SIGKILL);
    pbt_finish(run);
    pbt_open_gate();
    g_autofree char *job = newest_job("alice");
    g_autoptr(PbtProcess) wait = pbt_planctl("alice", "wait", "--json", job);
    g_autoptr(JsonObject) result = pbt_parse(wait->out);

    pbt_assert_json(result, "{'state':'succeeded','stdout_truncated':true}");
    pbt_shell("alice", "planctl logs %s | cmp - <(echo before; echo after; seq 100000)", job);
}

static void test_a_retry_prints_the_first_runs_output(void)
{
    pbt_allow_all();
    pbt_shell("alice", "for i in 1 2; do planctl run --id once -- date +%%N >$i; done;"
                       "test -s 1 && cmp 1 2");
}

static void submit_without_waiting(PbtClient *client, const char *request)
{
    g_dbus_connection_call(pbt_client_connection(client), PBT_BUS_NAME, PBT_BUS_PATH, PBT_BUS_NAME,
                           "Submit", g_variant_new("(s)", request), NULL, G_DBUS_CALL_FLAGS_NONE,
                           -1, NULL, NULL, NULL);
}

static gboolean has_a_free_place(PbtClient *client)
{
    g_autoptr(GError) error = NULL;

    g_assert_null(pbt_call(client, NULL, "Check", g_variant_new("(s)", "no request"), &error));
    g_autofree char *name = g_dbus_error_get_remote_error(error);

    return g_strcmp0(name, "org.planbroker.Error.InvalidRequest") == 0;
}

static void test_a_retry_adopts_a_job_that_is_being_checked(void)
{
    g_autofree char *request = pbt_json("{'id':'k','plan':" AS_ROOT(RUN("'id','-u'")) "}");
    g_autoptr(PbtClient) retry = pbt_client_new("alice");
    PbtClient *first = pbt_client_new("alice");

    pbt_allow_all();
    pbt_configure("MaxJobsPerUser=2");
    json_object_unref(pbt_check("alice", RUN("'true'")));
    pbt_shell("root", "systemctl kill --kill-who=main --signal=STOP polkit");
    submit_without_waiting(first, request);
    PBT_WAIT_UNTIL(pbt_count_records(NULL, "requested") == 1);
    pbt_client_free(first);
    submit_without_waiting(retry, request);
    /* The retry holds the second place until it has found its job. */
    PBT_WAIT_UNTIL(has_a_free_place(retry));
    pbt_shell("root", "systemctl kill --kill-who=main --signal=CONT polkit");
    g_autofree char *job = pbt_submit(retry, "%s", request);
    g_autoptr(JsonObject) result = pbt_wait(retry, job);

    pbt_assert_json(result, "{'state':'succeeded','stdout':'0\\n'}");
    g_assert_cmpuint(pbt_count_records(NULL, "requested"), ==, 1);
}

static void test_logs_say_where_output_was_dropped(void)
{
    pbt_allow_all();
    pbt_configure("MaxOutputBytes=1M");
    pbt_shell("alice", "planctl run -- seq 1000000 >/dev/null");
    g_autofree char *job = newest_job("alice");
    g_autoptr(PbtProcess) logs = pbt_planctl("alice", "logs", job);

    pbt_assert_status(logs, 0);
    g_assert_true(g_str_has_prefix(logs->out, "1\n2\n"));
    g_assert_true(g_str_has_suffix(logs->out, "\n999999\n1000000\n"));
    pbt_assert_contains(logs->err, "of stdout is missing here");
}

static void test_a_leftover_process_is_ended_and_counted(void)
{
    pbt_allow_all();
    g_autoptr(PbtProcess) run =
        pbt_planctl("alice", "run", "--root", "--", "sh", "-c", "sleep 3600 & echo done");

    pbt_assert_status(run, 0);
    g_assert_cmpstr(run->out, ==, "done\n");
    pbt_assert_contains(run->err, "step 1 left 1 process behind");
    g_assert_cmpint(pbt_count_processes("sleep 3600"), ==, 0);
}

static void test_a_background_process_outlives_the_daemon(void)
{
    pbt_allow_all();
    g_autoptr(PbtProcess) run =
        pbt_planctl("alice", "run", "--root", "--allow-background", "--", "sh", "-c",
                    "(" GATE_WAIT "; echo still; touch " PBT_SCRATCH "/alive) & echo done");

    pbt_assert_status(run, 0);
    g_assert_cmpstr(run->out, ==, "done\n");
    g_assert_cmpstr(run->err, ==, "");
    pbt_daemon_stop();
    pbt_open_gate();
    PBT_WAIT_UNTIL(pbt_exists(PBT_SCRATCH "/alive"));
}

static void test_cancel_returns_when_the_processes_are_gone(void)
{
    pbt_allow_all();
    g_autofree char *job = detach("exec sleep 4243");
    g_autoptr(PbtProcess) stranger = pbt_planctl("bob", "cancel", job);

    pbt_assert_status(stranger, 125);
    PBT_WAIT_UNTIL(pbt_count_processes("sleep 4243") == 1);
    pbt_shell("alice", "planctl cancel %s", job);
    g_assert_cmpint(pbt_count_processes("sleep 4243"), ==, 0);
    assert_state(job, "cancelled");
}

static void test_a_crash_of_the_daemon_is_reported(void)
{
    pbt_allow_all();
    g_autoptr(PbtProcess) run = pbt_start("alice", NULL, PLANCTL("run", "--", "sh", "-c", GATED));

    pbt_expect(run, "before\n");
    pbt_daemon_kill();
    g_assert_cmpint(pbt_finish(run), ==, 125);
    pbt_assert_contains(run->err, "interrupted");
    pbt_open_gate();
}

static void test_jobs_and_show_tell_what_happened(void)
{
    g_autofree char *request = pbt_json(
        "{'reason':'\\u001b[2Jwhy','plan':" SEQ(AS_ROOT(RUN("'false'")) "," RUN("'id'")) "}");

    pbt_allow_all();
    g_autoptr(PbtProcess) run = pbt_run("alice", request, PLANCTL("run", "-"));
    g_autofree char *job = newest_job("alice");
    g_autoptr(PbtProcess) table = pbt_planctl("alice", "jobs");
    g_autoptr(PbtProcess) show = pbt_planctl("alice", "show", job);
    g_autofree char *state = pbt_shell_output("alice", "planctl jobs --json | jq -r '.[].state'");
    g_autofree char *others = pbt_shell_output("bob", "planctl jobs --json");

    pbt_assert_status(run, 1);
    pbt_assert_contains(table->out, job);
    pbt_assert_contains(table->out, "failed");
    pbt_assert_contains(show->out, "failed, exit status 1");
    pbt_assert_contains(show->out, "1. [ROOT] /usr/bin/false");
    pbt_assert_contains(show->out, "step 1: exited with 1");
    pbt_assert_contains(show->out, "step 2: skipped");
    pbt_assert_lacks(show->out, "\033");
    g_assert_cmpstr(state, ==, "failed");
    g_assert_cmpstr(others, ==, "[]");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/long-jobs/a-detached-job-can-be-followed-and-awaited",
            test_a_detached_job_can_be_followed_and_awaited);
    pbt_add("/long-jobs/detach-returns-only-once-approved", test_detach_returns_only_once_approved);
    pbt_add("/long-jobs/a-killed-client-leaves-the-job-running",
            test_a_killed_client_leaves_the_job_running);
    pbt_add("/long-jobs/a-retry-prints-the-first-runs-output",
            test_a_retry_prints_the_first_runs_output);
    pbt_add("/long-jobs/a-retry-adopts-a-job-that-is-being-checked",
            test_a_retry_adopts_a_job_that_is_being_checked);
    pbt_add("/long-jobs/logs-say-where-output-was-dropped", test_logs_say_where_output_was_dropped);
    pbt_add("/long-jobs/a-leftover-process-is-ended-and-counted",
            test_a_leftover_process_is_ended_and_counted);
    pbt_add("/long-jobs/a-background-process-outlives-the-daemon",
            test_a_background_process_outlives_the_daemon);
    pbt_add("/long-jobs/cancel-returns-when-the-processes-are-gone",
            test_cancel_returns_when_the_processes_are_gone);
    pbt_add("/long-jobs/a-crash-of-the-daemon-is-reported", test_a_crash_of_the_daemon_is_reported);
    pbt_add("/long-jobs/jobs-and-show-tell-what-happened", test_jobs_and_show_tell_what_happened);
    return g_test_run();
}
