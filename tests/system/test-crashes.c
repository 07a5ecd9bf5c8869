/* The daemon is killed or stopped in the middle of a job. */
#include "fault.h"

#define NOTE(word) SH("echo " word " >>/home/alice/notes")
#define THREE_NOTES FINALLY(SEQ(NOTE("1") "," AS_ROOT(NOTE("2"))), AS_ROOT(NOTE("3")))

static gboolean unit_is(const char *state)
{
    g_autofree char *seen = pbt_shell_output("root", "systemctl show -P ActiveState planbroker");

    return g_str_equal(seen, state);
}

/* Returns whether the daemon came to that call, and died there. */
static gboolean execute_and_kill_at(const char *call, int count, const char *request)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *inject = g_strdup_printf("--inject=%s:signal=KILL:when=%d", call, count);

    pbt_shell("root", "systemctl start planbroker");
    g_autofree char *attach = g_strdup_printf("--attach=%d", pbt_daemon_pid());
    g_autoptr(PbtProcess) strace =
        pbt_start("root", NULL, PBT_ARGV("strace", "--output=/dev/null", attach, inject));
    pbt_expect(strace, "attached");

    g_autoptr(GVariant) reply =
        pbt_call(alice, NULL, "Execute", g_variant_new("(s)", request), NULL);
    return reply == NULL;
}

/* Each write to the store, each journal record and each word to a helper is a stage. */
static void test_a_kill_at_any_stage_runs_nothing_twice(void)
{
    static const char *const CALLS[] = {"pwrite64", "sendmsg", "?rename,?renameat"};
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(GHashTable) endings = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(CALLS); i++) {
        gboolean killed = TRUE;

        for (int count = 1; killed; count++) {
            g_autofree char *request = pbt_json("{'id':'%zu-%d','plan':" THREE_NOTES "}", i, count);

            pbt_write("alice", "/home/alice/notes", 0644, "");
            killed = execute_and_kill_at(CALLS[i], count, request);
            g_assert_true(killed || count > 1);
            pbt_wait_for_no_step();

            g_autofree char *before = pbt_read("/home/alice/notes");
            g_autofree char *job = pbt_submit(alice, "%s", request);
            pbt_assert_aftermath(alice, job, "{}");

            g_autoptr(JsonObject) result = pbt_result(alice, job);
            const gboolean whole = g_str_equal(pbt_string(result, "state"), "succeeded");
            pbt_assert_json(result, "{'state':'%s'}", whole ? "succeeded" : "interrupted");
            pbt_assert_file("/home/alice/notes", whole ? "1\n2\n3\n" : before);
            g_assert_true(g_str_has_prefix("1\n2\n3\n", before));
            g_assert_cmpuint(pbt_count_records(job, "step-started"), >=, strlen(before) / 2);
            if (!whole)
                g_hash_table_add(endings, g_steal_pointer(&before));
        }
    }
    /* Before the first step, and after each of the three. */
    g_assert_cmpuint(g_hash_table_size(endings), ==, 4);

    g_autoptr(JsonArray) requested = pbt_journal(NULL, "requested");
    for (guint i = 0; i < json_array_get_length(requested); i++) {
        JsonObject *record = json_array_get_object_element(requested, i);

        g_assert_cmpuint(pbt_count_records(pbt_string(record, "PLANBROKER_JOB"), "finished"), >, 0);
    }
}

static void crash_during(const char *job)
{
    pbt_daemon_kill();
    PBT_WAIT_UNTIL(pbt_count_records(job, "finished") == 1);
}

static void test_a_step_goes_on_and_its_cleanup_is_named(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    g_autofree char *job = pbt_run_to_gate(
        alice,
        FINALLY(AS_ROOT(SH(PBT_BIN "/gate && seq 300000 && seq 300000 >&2 && touch /srv/test/end")),
                MARK));
    crash_during(job);
    pbt_open_gate();

    pbt_assert_aftermath(alice, job,
                         "{'state':'interrupted','steps':[{'state':'unknown'},"
                         "{'state':'skipped'}]}");
    g_assert_true(pbt_exists("/srv/test/end"));
    g_assert_false(pbt_exists(MARK_PATH));

    g_autoptr(JsonObject) result = pbt_result(alice, job);
    g_autoptr(JsonArray) finished = pbt_journal(job, "finished");
    pbt_assert_contains(pbt_string(result, "error.message"), "cleanup did not run: step 2");
    pbt_assert_contains(pbt_string(json_array_get_object_element(finished, 0), "MESSAGE"),
                        "cleanup did not run: step 2");
}

#define SLEEP RUN("'sleep','900'")
#define SLEEPING "/usr/bin/sleep 900"

static void test_cancel_ends_the_steps_that_ran_on(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    g_autofree char *other = pbt_submit(alice, SLEEP);
    g_autofree char *job = pbt_submit(alice, FINALLY(PIPE(SLEEP "," AS_ROOT(SLEEP)), MARK));
    PBT_WAIT_UNTIL(pbt_count_processes(SLEEPING) == 3);
    crash_during(job);

    g_autoptr(PbtProcess) stranger = pbt_planctl("bob", "cancel", job);
    pbt_assert_status(stranger, 125);
    pbt_daemon_stop();
    g_assert_cmpint(pbt_count_processes(SLEEPING), ==, 3);

    g_autoptr(PbtProcess) cancel = pbt_planctl("alice", "cancel", job);
    g_assert_cmpint(pbt_count_processes(SLEEPING), ==, 1);
    pbt_assert_status(cancel, 0);
    g_assert_cmpstr(cancel->err, ==, "");

    pbt_cancel(alice, other);
    pbt_daemon_stop();
    pbt_assert_aftermath(alice, job,
                         "{'state':'cancelled','exit_code':130,'steps':"
                         "[{'state':'unknown'},{'state':'unknown'},{'state':'skipped'}]}");
    g_autoptr(JsonObject) result = pbt_result(alice, job);
    pbt_assert_contains(pbt_string(result, "error.message"), "cleanup did not run: step 3");
}

static void test_a_job_is_kept_while_a_step_runs_on(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_configure("MaxKeptJobsPerUser=1");
    g_autofree char *job = pbt_run_to_gate(alice, AS_ROOT(GATE));
    crash_during(job);
    pbt_daemon_stop();
    pbt_shell("root", "touch --date='2 days ago' /var/lib/planbroker/jobs/%s.ran", job);
    pbt_assert_outcome("alice", RUN("'true'"), "{'state':'succeeded'}");

    pbt_cancel(alice, job);
    g_assert_cmpint(pbt_count_processes(PBT_BIN "/gate"), ==, 0);
}

static void test_cancel_claims_no_step_that_ended_by_itself(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_run_to_gate(alice, AS_ROOT(GATE));

    crash_during(job);
    json_object_unref(pbt_result(alice, job));
    pbt_open_gate();
    pbt_wait_for_no_step();

    g_autoptr(PbtProcess) cancel = pbt_planctl("alice", "cancel", job);
    pbt_assert_contains(cancel->err, "had already ended: interrupted");
    pbt_assert_aftermath(alice, job, "{'state':'interrupted'}");
}

static void test_a_job_killed_while_pending_frees_its_id(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *first = pbt_submit(alice, "{'id':'once','plan':" MARK "}");

    crash_during(first);
    pbt_assert_aftermath(alice, first, "{'state':'interrupted','steps':[{'state':'skipped'}]}");

    g_autofree char *second = pbt_submit(alice, "{'id':'once','plan':" MARK "}");
    g_assert_cmpstr(first, !=, second);
    json_object_unref(pbt_wait_for_approval(alice, second, "console"));
    g_assert_false(pbt_exists(MARK_PATH));
}

static void let_a_job_finish_during(const char *verb)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_rule("if (id === 'run-as-root') return YES;");
    g_autofree char *running = pbt_submit(alice, SEQ(AS_ROOT(GATE) "," MARK));
    g_autofree char *pending = pbt_submit(alice, RUN("'true'"));
    pbt_wait_at_gate();

    g_autoptr(PbtProcess) systemctl =
        pbt_start("root", NULL, PBT_ARGV("systemctl", verb, "planbroker"));
    PBT_WAIT_UNTIL(pbt_count_records(pending, "finished") == 1);
    g_assert_true(unit_is("deactivating"));
    g_free(pbt_refused("bob", "Busy", MARK));
    pbt_open_gate();
    pbt_assert_status(systemctl, 0);

    pbt_assert_aftermath(alice, running, "{'state':'succeeded'}");
    pbt_assert_aftermath(alice, pending, "{'state':'interrupted'}");
    g_assert_true(pbt_exists(MARK_PATH));
}

static void test_a_stop_lets_a_short_job_finish(void)
{
    let_a_job_finish_during("stop");
}

static void test_a_restart_lets_a_short_job_finish(void)
{
    let_a_job_finish_during("restart");
}

static void test_a_stop_leaves_a_long_step_running(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    g_autofree char *job = pbt_run_to_gate(
        alice, SEQ(AS_ROOT(SH(PBT_BIN "/gate && echo && touch /srv/test/end")) "," MARK));
    pbt_shell("root", "systemctl stop planbroker");
    g_assert_true(unit_is("inactive"));
    g_assert_cmpuint(pbt_count_records(job, "finished"), ==, 1);
    pbt_open_gate();

    pbt_assert_aftermath(alice, job, "{'state':'interrupted'}");
    g_assert_true(pbt_exists("/srv/test/end"));
    g_assert_false(pbt_exists(MARK_PATH));
}

static void test_a_record_cut_short_still_guards_its_id(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    g_autofree char *job = pbt_submit(alice, "{'id':'once','plan':" THREE_NOTES "}");
    pbt_assert_aftermath(alice, job, "{'state':'succeeded'}");
    pbt_daemon_stop();
    pbt_shell("root", "cd /var/lib/planbroker/jobs; truncate --size=-20 %s.ran; mv %s.{ran,open}",
              job, job);

    g_autofree char *retried = pbt_submit(alice, "{'id':'once','plan':" THREE_NOTES "}");
    g_assert_cmpstr(retried, ==, job);
    pbt_assert_aftermath(alice, job, "{'state':'interrupted'}");
    pbt_assert_file("/home/alice/notes", "1\n2\n3\n");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/crashes/a-kill-at-any-stage-runs-nothing-twice",
            test_a_kill_at_any_stage_runs_nothing_twice);
    pbt_add_for_each_escalator("/crashes/a-step-goes-on-and-its-cleanup-is-named",
                               test_a_step_goes_on_and_its_cleanup_is_named);
    pbt_add_for_each_escalator("/crashes/cancel-ends-the-steps-that-ran-on",
                               test_cancel_ends_the_steps_that_ran_on);
    pbt_add("/crashes/a-job-is-kept-while-a-step-runs-on", test_a_job_is_kept_while_a_step_runs_on);
    pbt_add("/crashes/cancel-claims-no-step-that-ended-by-itself",
            test_cancel_claims_no_step_that_ended_by_itself);
    pbt_add("/crashes/a-job-killed-while-pending-frees-its-id",
            test_a_job_killed_while_pending_frees_its_id);
    pbt_add("/crashes/a-stop-lets-a-short-job-finish", test_a_stop_lets_a_short_job_finish);
    pbt_add("/crashes/a-restart-lets-a-short-job-finish", test_a_restart_lets_a_short_job_finish);
    pbt_add("/crashes/a-stop-leaves-a-long-step-running", test_a_stop_leaves_a_long_step_running);
    pbt_add("/crashes/a-record-cut-short-still-guards-its-id",
            test_a_record_cut_short_still_guards_its_id);
    return g_test_run();
}
