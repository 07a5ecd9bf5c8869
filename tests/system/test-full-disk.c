/* The file system of the job store is small, or full. */
#include "fault.h"

#define STORE "/var/lib/planbroker"
#define SPARE "/run/planbroker/jobs"
#define REMOVE_FILLER AS_ROOT(RUN("'rm','-r','" STORE "/filler'"))
#define COUNT AS_ROOT(SH("echo ran | tee -a /srv/test/runs"))

static void use_small_disk(void)
{
    pbt_allow_all();
    pbt_shell("root", "umount --quiet --lazy " STORE " || true; rm -rf " SPARE "\n"
                      "mount --mkdir -t tmpfs -o size=4M,nr_inodes=64,mode=0700,uid=planbroker "
                      "small " STORE);
}

static void use_up_bytes(void)
{
    pbt_shell("root", "! cat /dev/zero >>" STORE "/filler 2>/dev/null");
}

static void use_up_inodes(void)
{
    pbt_shell("root", "mkdir " STORE "/filler; ! touch " STORE "/filler/{1..64} 2>/dev/null");
}

static void assert_spare_is_empty(void)
{
    g_autofree char *files = pbt_shell_output("root", "ls " SPARE);

    g_assert_cmpstr(files, ==, "");
}

static void test_output_makes_room(void)
{
    g_autoptr(PbtClient) bob = pbt_client_new("bob");

    use_small_disk();
    g_autoptr(JsonObject) modest = pbt_execute("bob", RUN("'echo','modest'"));
    pbt_assert_outcome("alice", RUN("'head','-c','8M','/dev/zero'"), "{'state':'succeeded'}");
    g_autofree char *free = pbt_shell_output("root", "stat --file-system --format=%%a " STORE);
    g_assert_cmpint(g_ascii_strtoll(free, NULL, 10), >, 64);

    pbt_assert_outcome("admin", RUN("'head','-c','2M','/dev/zero'"),
                       "{'state':'succeeded','stdout_bytes':2097152,'stdout_dropped':null}");
    g_autoptr(JsonObject) kept = pbt_result(bob, pbt_string(modest, "job"));
    pbt_assert_json(kept, "{'stdout':'modest\\n'}");
}

static void test_a_record_takes_the_place_of_old_output(void)
{
    g_autoptr(PbtClient) bob = pbt_client_new("bob");

    use_small_disk();
    pbt_assert_outcome("alice", RUN("'head','-c','1M','/dev/zero'"), "{'state':'succeeded'}");
    use_up_bytes();
    g_autofree char *job = pbt_run_to_gate(bob, GATE);

    assert_spare_is_empty();
}

static void assert_a_plan_frees_the_disk(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(JsonObject) first = pbt_execute("alice", "{'id':'once','plan':" COUNT "}");

    pbt_assert_json(first, "{'state':'succeeded','stdout':'ran\\n'}");
    g_assert_cmpuint(pbt_count_records(pbt_string(first, "job"), NULL), ==, 5);
    pbt_daemon_stop();

    pbt_rule("return ASK;");
    g_autofree char *job = pbt_submit(alice, REMOVE_FILLER);
    json_object_unref(pbt_wait_for_approval(alice, job, "console"));
    pbt_shell("root", "planctl show %s | grep filler", job);
    pbt_approve(job);
    pbt_assert_aftermath(alice, job, "{'state':'succeeded'}");
    g_assert_false(pbt_exists(STORE "/filler"));

    pbt_daemon_stop();
    assert_spare_is_empty();
    g_autoptr(JsonObject) retried = pbt_execute("alice", "{'id':'once','plan':" COUNT "}");
    g_assert_true(json_object_equal(first, retried));
    pbt_assert_file("/srv/test/runs", "ran\n");
}

static void test_a_plan_runs_without_a_free_byte(void)
{
    use_small_disk();
    use_up_bytes();
    assert_a_plan_frees_the_disk();
}

static void test_a_plan_runs_without_a_free_inode(void)
{
    use_small_disk();
    use_up_inodes();
    assert_a_plan_frees_the_disk();
}

/* The record outgrows its block after the gate. */
static char *fill_disk_during(PbtClient *client, const char *last_step)
{
    g_autoptr(GString) steps = g_string_new(NULL);

    for (int i = 0; i < 24; i++)
        g_string_append(steps, RUN("'true'") ",");
    use_small_disk();

    char *job = pbt_run_to_gate(
        client, "{'id':'once','plan':" FINALLY(SEQ(RUN("'echo','a'") "," GATE), SEQ("%s%s")) "}",
        steps->str, last_step);
    use_up_bytes();
    pbt_open_gate();
    return job;
}

static void test_a_cleanup_runs_after_the_disk_has_filled(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = fill_disk_during(alice, RUN("'seq','9999'") "," MARK);

    pbt_assert_aftermath(alice, job, "{'state':'succeeded','stdout_truncated':false}");
    g_autoptr(JsonObject) result = pbt_result(alice, job);
    g_assert_true(g_str_has_prefix(pbt_string(result, "stdout"), "a\n1\n2\n"));
    g_assert_true(g_str_has_suffix(pbt_string(result, "stdout"), "\n9999\n"));
    g_assert_true(pbt_exists(MARK_PATH));
}

static void test_an_id_on_the_disk_outlasts_the_spare_directory(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = fill_disk_during(alice, MARK);

    pbt_assert_aftermath(alice, job, "{'state':'succeeded'}");
    pbt_daemon_stop();
    pbt_shell("root", "test -e " SPARE "/%s.ran; rm -r /run/planbroker", job);

    g_free(pbt_refused("alice", "IdConflict", "{'id':'once','plan':" MARK "}"));
    g_autoptr(JsonObject) result = pbt_result(alice, job);
    pbt_assert_json(result, "{'state':'interrupted','steps':[]}");
}

static void test_a_crash_leaves_a_last_record(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    use_small_disk();
    use_up_bytes();
    g_autofree char *job = pbt_run_to_gate(alice, AS_ROOT(GATE));
    pbt_daemon_kill();
    PBT_WAIT_UNTIL(pbt_count_records(job, "finished") == 1);

    pbt_cancel(alice, job);
    pbt_assert_aftermath(alice, job, "{'state':'cancelled'}");
}

static void test_one_user_cannot_fill_the_spare_directory(void)
{
    g_autofree char *word = g_strnfill(100000, 'x');

    use_small_disk();
    use_up_bytes();
    for (int i = 0; i < 24; i++) {
        g_autoptr(JsonObject) result =
            pbt_execute("alice", SEQ(RUN("'seq','99999'") "," RUN("'true','%s'")), word);

        pbt_assert_json(result, "{'state':'succeeded'}");
    }
    g_autofree char *size = pbt_shell_output("root", "du -sm " SPARE);
    g_assert_cmpint(g_ascii_strtoll(size, NULL, 10), <=, 8);
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/full-disk/output-makes-room", test_output_makes_room);
    pbt_add("/full-disk/a-record-takes-the-place-of-old-output",
            test_a_record_takes_the_place_of_old_output);
    pbt_add("/full-disk/a-plan-runs-without-a-free-byte", test_a_plan_runs_without_a_free_byte);
    pbt_add("/full-disk/a-plan-runs-without-a-free-inode", test_a_plan_runs_without_a_free_inode);
    pbt_add("/full-disk/a-cleanup-runs-after-the-disk-has-filled",
            test_a_cleanup_runs_after_the_disk_has_filled);
    pbt_add("/full-disk/an-id-on-the-disk-outlasts-the-spare-directory",
            test_an_id_on_the_disk_outlasts_the_spare_directory);
    pbt_add("/full-disk/a-crash-leaves-a-last-record", test_a_crash_leaves_a_last_record);
    pbt_add("/full-disk/one-user-cannot-fill-the-spare-directory",
            test_one_user_cannot_fill_the_spare_directory);
    return g_test_run();
}
