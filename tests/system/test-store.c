/* Finished jobs, and the retry key. */
#include "fault.h"

#define COUNT AS_ROOT(SH("echo ran >>/srv/test/runs; echo output"))
#define ONCE "{'id':'once','plan':" COUNT "}"

static gboolean is_known(PbtClient *client, JsonObject *result)
{
    g_autoptr(GVariant) reply =
        pbt_call(client, pbt_string(result, "job"), "Wait", g_variant_new("(u)", 0), NULL);

    return reply != NULL;
}

static void test_a_job_outlives_the_daemon(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    g_autoptr(JsonObject) before = pbt_execute("alice", ONCE);
    pbt_daemon_stop();
    g_autoptr(JsonObject) after = pbt_result(alice, pbt_string(before, "job"));
    g_autoptr(JsonObject) retried = pbt_execute("alice", ONCE);

    pbt_assert_json(before, "{'stdout':'output\\n'}");
    g_assert_true(json_object_equal(before, after));
    g_assert_true(json_object_equal(before, retried));
    pbt_assert_file("/srv/test/runs", "ran\n");
}

static void test_an_id_belongs_to_one_request_of_one_user(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice", ONCE, "{'state':'succeeded'}");
    for (int daemon = 0; daemon < 2; daemon++) {
        g_free(pbt_refused("alice", "IdConflict", "{'id':'once','plan':" RUN("'true'") "}"));
        pbt_daemon_stop();
    }
    pbt_assert_outcome("bob", ONCE, "{'state':'succeeded','requester':'bob'}");
    pbt_assert_file("/srv/test/runs", "ran\nran\n");
}

static void test_a_job_that_never_started_frees_its_id(void)
{
    pbt_rule("return NO;");
    pbt_assert_outcome("alice", ONCE, "{'state':'denied'}");
    pbt_allow_all();
    pbt_assert_outcome("alice", ONCE, "{'state':'succeeded'}");
}

static void test_simultaneous_retries_run_once(void)
{
    g_autofree char *request = pbt_json(ONCE);

    pbt_allow_all();
    pbt_write("alice", "/home/alice/plan", 0644, request);
    g_autofree char *outputs =
        pbt_shell_output("alice", "for i in {1..8}; do planctl run --json plan & done | "
                                  "jq -r '.job + .stdout' | grep output | uniq -c");

    pbt_assert_contains(outputs, " 8 ");
    pbt_assert_file("/srv/test/runs", "ran\n");
}

static void test_an_interrupted_job_does_not_run_again(void)
{
    static const char REQUEST[] = "{'id':'once','plan':" SEQ(COUNT "," GATE) "}";
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    g_autofree char *job = pbt_run_to_gate(alice, REQUEST);
    pbt_daemon_kill();
    pbt_daemon_stop();
    pbt_open_gate();
    g_autoptr(JsonObject) result = pbt_execute("alice", REQUEST);

    pbt_assert_json(result, "{'job':'%s','state':'interrupted','stdout':'output\\n'}", job);
    pbt_assert_file("/srv/test/runs", "ran\n");
}

static void test_only_the_broker_reads_the_store(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice", COUNT, "{'state':'succeeded'}");
    g_autofree char *owner = pbt_shell_output("root", "stat -c '%%U %%a' /var/lib/planbroker");

    g_assert_cmpstr(owner, ==, "planbroker 700");
}

static void test_a_damaged_record_spoils_no_other(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    g_autoptr(JsonObject) damaged = pbt_execute("alice", RUN("'echo','damaged'"));
    g_autoptr(JsonObject) whole = pbt_execute("alice", RUN("'echo','whole'"));
    pbt_daemon_stop();
    pbt_shell("root",
              "find /var/lib/planbroker -type f -path '*%s*' | grep . | xargs truncate -s 9",
              pbt_string(damaged, "job"));

    g_assert_true(is_known(alice, whole));
    pbt_assert_outcome("alice", RUN("'true'"), "{'state':'succeeded'}");
}

static void test_old_jobs_make_room_but_keep_their_id(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");

    pbt_allow_all();
    pbt_configure("MaxKeptJobsPerUser=2");
    g_autoptr(JsonObject) bobs = pbt_execute("bob", RUN("'true'"));
    g_autoptr(JsonObject) oldest = pbt_execute("alice", RUN("'true'"));
    pbt_assert_outcome("alice", ONCE, "{'state':'succeeded'}");
    for (int i = 0; i < 4; i++)
        pbt_assert_outcome("alice", RUN("'true'"), "{'state':'succeeded'}");

    PBT_WAIT_UNTIL(!is_known(alice, oldest));
    g_assert_true(is_known(bob, bobs));
    json_object_unref(pbt_execute("alice", ONCE));
    pbt_assert_file("/srv/test/runs", "ran\n");
}

static gboolean store_is_under(int kibibytes)
{
    g_autofree char *size = pbt_shell_output("root", "du -sk /var/lib/planbroker || true");

    return g_ascii_strtoll(size, NULL, 10) < kibibytes;
}

static void test_output_goes_before_the_record(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    pbt_configure("MaxOutputBytes=1M\nMaxKeptBytesPerUser=2M");
    g_autoptr(JsonObject) oldest = pbt_execute("alice", RUN("'seq','100000'"));
    for (int i = 0; i < 7; i++)
        pbt_assert_outcome("alice", RUN("'seq','100000'"), "{'stdout_bytes':588895}");

    PBT_WAIT_UNTIL(store_is_under(2300));
    g_autoptr(JsonObject) kept = pbt_result(alice, pbt_string(oldest, "job"));
    pbt_assert_json(kept, "{'state':'succeeded','stdout_bytes':588895,'stdout_truncated':true}");
}

static void test_finished_jobs_expire(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    pbt_configure("KeepSeconds=1");
    g_autoptr(JsonObject) result = pbt_execute("alice", RUN("'true'"));
    pbt_assert_outcome("alice", RUN("'sleep','2'"), "{'state':'succeeded'}");
    pbt_daemon_stop();
    PBT_WAIT_UNTIL(!is_known(alice, result));
}

/* strace makes the daemon's call fail, as a disk would. */
static void test_a_job_with_an_id_starts_only_once_the_disk_has_its_record(void)
{
    static const char *const FAULTS[] = {"--inject=fdatasync:error=EIO",
                                         "--inject=fsync:error=EIO"};

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(FAULTS); i++) {
        g_autoptr(PbtProcess) strace = pbt_tamper_with_daemon(FAULTS[i]);

        pbt_assert_outcome("alice", ONCE, "{'state':'failed','error':{'code':'store-failed'}}");
        g_assert_false(pbt_exists("/srv/test/runs"));
        pbt_assert_outcome("alice", RUN("'true'"), "{'state':'succeeded'}");
    }
    pbt_assert_outcome("alice", ONCE, "{'state':'succeeded'}");
    pbt_assert_file("/srv/test/runs", "ran\n");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/store/a-job-outlives-the-daemon", test_a_job_outlives_the_daemon);
    pbt_add("/store/an-id-belongs-to-one-request-of-one-user",
            test_an_id_belongs_to_one_request_of_one_user);
    pbt_add("/store/a-job-that-never-started-frees-its-id",
            test_a_job_that_never_started_frees_its_id);
    pbt_add("/store/simultaneous-retries-run-once", test_simultaneous_retries_run_once);
    pbt_add("/store/an-interrupted-job-does-not-run-again",
            test_an_interrupted_job_does_not_run_again);
    pbt_add("/store/only-the-broker-reads-the-store", test_only_the_broker_reads_the_store);
    pbt_add("/store/a-job-with-an-id-starts-only-once-the-disk-has-its-record",
            test_a_job_with_an_id_starts_only_once_the_disk_has_its_record);
    pbt_add("/store/a-damaged-record-spoils-no-other", test_a_damaged_record_spoils_no_other);
    pbt_add("/store/old-jobs-make-room-but-keep-their-id",
            test_old_jobs_make_room_but_keep_their_id);
    pbt_add("/store/output-goes-before-the-record", test_output_goes_before_the_record);
    pbt_add("/store/finished-jobs-expire", test_finished_jobs_expire);
    return g_test_run();
}
