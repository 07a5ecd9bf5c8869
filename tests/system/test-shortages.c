/* Disk, descriptors or processes run out, or one user tries to use them up. */
#include "fault.h"

#include <gio/gunixfdlist.h>

#define WORK                                                                                       \
    SEQ(TO_FILE("/home/alice/out", PIPE(AS_ROOT(RUN("'id','-u'")) "," RUN("'cat'"))) "," MARK)

static void test_with_no_room_anywhere_the_next_step_does_not_start(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *long_word = g_strnfill(8000, 'x');

    pbt_allow_all();
    pbt_shell("root",
              "for place in /{var/lib,run}/planbroker; do\n"
              "mount --mkdir -t tmpfs -o size=256k,mode=0700,uid=planbroker full $place; done");
    g_autofree char *job = pbt_submit(
        alice, SEQ(SH(PBT_BIN "/gate; seq 100000") "," RUN("'true','%s'") "," MARK), long_word);
    pbt_wait_at_gate();
    pbt_shell("root", "for place in /{var/lib,run}/planbroker; do\n"
                      "cat /dev/zero >$place/filler 2>/dev/null || true; done");
    pbt_open_gate();

    pbt_assert_aftermath(alice, job,
                         "{'state':'failed','error':{'code':'store-failed'},'stdout_bytes':588895,"
                         "'stdout_truncated':true,'steps':[{'state':'exited','exit_code':0},"
                         "{'state':'not-started'},{'state':'skipped'}]}");
    pbt_shell("root", "rm /{var/lib,run}/planbroker/filler");
    pbt_assert_broker_works();
    pbt_daemon_stop();
    pbt_shell("root", "umount --lazy /{var/lib,run}/planbroker");
}

/* Raises the daemon's limit by one until the plan succeeds. Returns how often it failed. */
static int run_short_of_descriptors(int from)
{
    g_autofree char *request = pbt_json(WORK);
    const GPid daemon = pbt_daemon_pid();
    g_autofree char *usual = pbt_shell_output(
        "planbroker", "prlimit --pid %d --nofile --output SOFT --noheadings --raw", daemon);
    int failures = 0;

    for (int limit = from; !pbt_exists(MARK_PATH); limit++) {
        pbt_shell("planbroker", "prlimit --pid %d --nofile=%d:", daemon, limit);
        g_autoptr(PbtProcess) planctl = pbt_run("alice", request, PBT_ARGV("planctl", "run", "-"));
        pbt_shell("planbroker", "prlimit --pid %d --nofile=%s:", daemon, usual);

        g_assert_cmpint(pbt_daemon_pid(), ==, daemon);
        PBT_WAIT_UNTIL(pbt_count_records(NULL, "requested") == pbt_count_records(NULL, "finished"));
        pbt_wait_for_no_step();
        if (planctl->status == 0)
            pbt_assert_file("/home/alice/out", "0\n");
        else
            pbt_assert_contains(planctl->err, "job ");
        failures += planctl->status != 0;
    }
    pbt_assert_broker_works();
    return failures;
}

/* Returns the job's id. */
static char *stream(PbtClient *client, const char *request, GUnixFDList **pipes)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) reply = g_dbus_connection_call_with_unix_fd_list_sync(
        pbt_client_connection(client), PBT_BUS_NAME, PBT_BUS_PATH, PBT_BUS_NAME, "Stream",
        g_variant_new("(s)", request), NULL, G_DBUS_CALL_FLAGS_NONE, -1, NULL, pipes, NULL, &error);
    const char *path;

    g_assert_no_error(error);
    g_variant_get_child(reply, 0, "&o", &path);
    return g_path_get_basename(path);
}

static void test_without_descriptors_a_job_fails_and_the_daemon_stays(void)
{
    g_autoptr(GPtrArray) unread = g_ptr_array_new_with_free_func(g_object_unref);
    g_autofree char *loud = pbt_json("{'id':'loud','plan':" RUN("'seq','99999'") "}");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");

    /* The limit also bounds the descriptors that the daemon's uid has in transit, in all test
     * machines together. Pipes that nobody reads use up enough for that not to matter. */
    pbt_allow_all();
    json_object_unref(pbt_execute("bob", "%s", loud));
    for (int i = 0; i < 240; i++) {
        GUnixFDList *pipes = NULL;

        g_free(stream(bob, loud, &pipes));
        g_ptr_array_add(unread, pipes);
    }
    g_autofree char *open = pbt_shell_output("root", "ls /proc/%d/fd | wc -l", pbt_daemon_pid());

    g_assert_cmpint(run_short_of_descriptors((int)g_ascii_strtoll(open, NULL, 10)), >, 10);
}

static void test_an_unreadable_user_database_is_no_missing_account(void)
{
    pbt_allow_all();
    pbt_assert_broker_works();
    const GPid daemon = pbt_daemon_pid();

    pbt_shell("planbroker", "prlimit --pid %d --nofile=6:", daemon);
    g_autofree char *message = pbt_refused("alice", "Failed", MARK);

    pbt_assert_contains(message, "cannot read the user database (Too many open files)");
    pbt_shell("planbroker", "prlimit --pid %d --nofile=1024:", daemon);
    pbt_assert_broker_works();
}

static void test_without_processes_a_job_fails_and_the_daemon_stays(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    pbt_assert_broker_works();
    g_autofree char *running = pbt_submit(alice, SEQ(GATE "," MARK));
    const GPid daemon = pbt_daemon_pid();

    pbt_wait_at_gate();
    pbt_shell("planbroker", "prlimit --pid %d --nproc=1:", daemon);
    pbt_open_gate();
    pbt_assert_aftermath(alice, running, "{'state':'failed','error':{'code':'escalator-failed'}}");
    pbt_shell("planbroker", "prlimit --pid %d --nproc=10000:", daemon);
    pbt_assert_broker_works();
    g_assert_cmpint(pbt_daemon_pid(), ==, daemon);
    g_assert_false(pbt_exists(MARK_PATH));
}

static gboolean daemon_said(const char *text)
{
    g_autofree char *log =
        pbt_shell_output("root", "journalctl --sync; journalctl -n 5 -o cat -u planbroker");

    return strstr(log, text) != NULL;
}

static void test_without_a_thread_a_request_waits_for_one(void)
{
    pbt_allow_all();
    pbt_shell("root", "systemctl start planbroker; busctl call " PBT_BUS_NAME
                      " / org.freedesktop.DBus.Peer Ping");
    const GPid daemon = pbt_daemon_pid();

    pbt_shell("planbroker", "prlimit --pid %d --nproc=1:", daemon);
    g_autoptr(PbtProcess) planctl =
        pbt_start("alice", NULL, PBT_ARGV("planctl", "run", "--root", "--", "true"));
    PBT_WAIT_UNTIL(daemon_said("requests wait for a thread"));
    pbt_shell("planbroker", "prlimit --pid %d --nproc=10000:", daemon);
    pbt_assert_status(planctl, 0);
}

/* GLib keeps a thread for 15 seconds after its last work. */
static gboolean has_spare_threads(GPid daemon)
{
    g_autofree char *names =
        pbt_shell_output("root", "ps -Lo comm= %d | sed /^pool-spawner$/d", daemon);

    return strstr(names, "pool") != NULL;
}

static void test_without_a_thread_output_waits_for_one(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_run_to_gate(alice, SH(PBT_BIN "/gate; echo last words"));
    const GPid daemon = pbt_daemon_pid();

    PBT_WAIT_UNTIL(!has_spare_threads(daemon));
    pbt_shell("planbroker", "prlimit --pid %d --nproc=1:", daemon);
    pbt_open_gate();
    PBT_WAIT_UNTIL(daemon_said("requests wait for a thread"));
    /* Longer than the daemon waits for a pipe that is locked. */
    g_usleep(6 * G_TIME_SPAN_SECOND);
    pbt_shell("planbroker", "prlimit --pid %d --nproc=10000:", daemon);

    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    pbt_assert_json(result, "{'state':'succeeded','stdout':'last words\\n'}");
}

static void test_pipes_that_nobody_reads_hold_up_only_their_step(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *request = pbt_json("{'timeout':3,'plan':" AS_ROOT(RUN("'yes'")) "}");
    g_autoptr(GUnixFDList) pipes = NULL;

    pbt_allow_all();
    g_autofree char *job = stream(alice, request, &pipes);
    pbt_assert_broker_works();

    pbt_assert_aftermath(alice, job, "{'state':'timed-out'}");
    g_autoptr(JsonObject) result = pbt_result(alice, job);
    g_assert_cmpint(pbt_int(result, "stdout_bytes"), <=, 1024 * 1024);
}

static void send_blindly(PbtClient *client, const char *request, int count)
{
    for (int i = 0; i < count; i++)
        g_dbus_connection_call(pbt_client_connection(client), PBT_BUS_NAME, PBT_BUS_PATH,
                               PBT_BUS_NAME, "Submit", g_variant_new("(s)", request), NULL,
                               G_DBUS_CALL_FLAGS_NONE, -1, NULL, NULL, NULL);
}

static gint64 measure(const char *command)
{
    g_autofree char *text = pbt_shell_output("root", "%s", command);

    return g_ascii_strtoll(text, NULL, 10);
}

static void test_a_flood_costs_others_nothing_and_fills_no_disk(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");
    g_autofree char *word = g_strnfill(20000, 'x');
    g_autofree char *loud = pbt_json(RUN("'head','-c','3M','/dev/zero'"));
    g_autofree char *denied = pbt_json(AS_ROOT(RUN("'echo','%s'")), word);
    g_autofree char *invalid = pbt_json("{'op':'%s'}", word);

    pbt_rule("return subject.user === 'alice' && id === 'run-as-root' ? NO : YES;");
    pbt_configure("MaxKeptBytesPerUser=4M\nMaxAuditBytesPerMinute=1M");
    for (int round = 0; round < 12; round++) {
        send_blindly(alice, loud, 20);
        send_blindly(alice, denied, 100);
        send_blindly(alice, invalid, 200);

        g_autofree char *job = pbt_submit(bob, AS_ROOT(RUN("'id','-u'")));
        g_autoptr(JsonObject) result = pbt_wait(bob, job);
        pbt_assert_json(result, "{'state':'succeeded','stdout':'0\\n'}");
        g_assert_cmpuint(pbt_count_records(job, NULL), ==, 5);
    }
    PBT_WAIT_UNTIL(pbt_count_records(NULL, "requested") == pbt_count_records(NULL, "finished"));
    pbt_wait_for_no_step();

    /* 70 MiB of requests came, and their plans would have written 720 MiB. */
    g_assert_cmpint(measure("du -sm /var/lib/planbroker"), <=, 16);
    g_assert_cmpint(measure("journalctl -o export -t planbroker _SYSTEMD_INVOCATION_ID=$("
                            "systemctl show -P InvocationID planbroker) | wc -c"),
                    <=, 8 * 1024 * 1024);
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/shortages/with-no-room-anywhere-the-next-step-does-not-start",
            test_with_no_room_anywhere_the_next_step_does_not_start);
    pbt_add("/shortages/without-descriptors-a-job-fails-and-the-daemon-stays",
            test_without_descriptors_a_job_fails_and_the_daemon_stays);
    pbt_add("/shortages/an-unreadable-user-database-is-no-missing-account",
            test_an_unreadable_user_database_is_no_missing_account);
    pbt_add("/shortages/without-processes-a-job-fails-and-the-daemon-stays",
            test_without_processes_a_job_fails_and_the_daemon_stays);
    pbt_add("/shortages/without-a-thread-a-request-waits-for-one",
            test_without_a_thread_a_request_waits_for_one);
    pbt_add("/shortages/without-a-thread-output-waits-for-one",
            test_without_a_thread_output_waits_for_one);
    pbt_add("/shortages/pipes-that-nobody-reads-hold-up-only-their-step",
            test_pipes_that_nobody_reads_hold_up_only_their_step);
    pbt_add("/shortages/a-flood-costs-others-nothing-and-fills-no-disk",
            test_a_flood_costs_others_nothing_and_fills_no_disk);
    return g_test_run();
}
