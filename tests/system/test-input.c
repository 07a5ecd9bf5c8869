/* Input from planctl that is cut off: no step may take it for the whole. */
#include "client.h"
#include "fault.h"

#include <signal.h>

#define FILE_PATH PBT_SCRATCH "/file"
#define FEEDER ".*/feed-helper .*"
#define TEE PLANCTL("run", "--id", "k", "--stdin", "--root", "--", "tee", (FILE_PATH))

/* Echoes its input, and makes the mark if that ends. It outlasts a SIGTERM by half a second, so
 * that it would see an end that came with one. */
#define READER                                                                                     \
    "python3", "-ISc",                                                                             \
        "import os, signal; signal.signal(15, lambda *_: signal.setitimer(0, 0.5))\n"              \
        "while text := os.read(0, 99): os.write(1, text)\n"                                        \
        "open('" MARK_PATH "', 'w')"

static void end_by(PbtProcess *process, int number)
{
    g_assert_no_errno(kill(process->pid, number));
    pbt_finish(process);
}

static PbtProcess *start_halfway(const char *const *argv)
{
    PbtProcess *process;

    pbt_allow_all();
    process = pbt_start_piped("alice", argv);
    pbt_type(process, "half\n");
    pbt_expect(process, "half\n");
    return process;
}

static void assert_stopped_without_an_end(void)
{
    g_autofree char *job = newest_job("alice");
    g_autoptr(JsonObject) result = outcome_of(job);

    pbt_assert_json(result, "{'state':'cancelled','error':{'code':'requester-left'}}");
    pbt_wait_for_no_step();
    g_assert_false(pbt_exists(MARK_PATH));
    PBT_WAIT_UNTIL(pbt_count_processes(FEEDER) == 0);
}

static void test_no_step_starts_for_a_requester_who_has_gone(void)
{
    pbt_write("root", FILE_PATH, 0644, "old\n");
    g_autoptr(PbtProcess) run = pbt_start("alice", "new\n", TEE);
    g_autofree char *job = expect_pending(run);

    end_by(run, SIGHUP);
    pbt_approve(job);
    g_autoptr(JsonObject) result = outcome_of(job);

    pbt_assert_json(result, "{'error':{'code':'requester-left'},'steps':[{'state':'skipped'}]}");
    pbt_assert_file(FILE_PATH, "old\n");
}

static void test_a_retry_supplies_a_pending_job(void)
{
    g_autoptr(PbtProcess) first = pbt_start("alice", "first\n", TEE);
    g_autofree char *job = expect_pending(first);

    end_by(first, SIGHUP);
    g_autoptr(PbtProcess) retry = pbt_start("alice", "second\n", TEE);

    g_free(expect_pending(retry));
    pbt_approve(job);
    g_assert_cmpint(pbt_finish(retry), ==, 0);
    pbt_assert_file(FILE_PATH, "second\n");
}

static void test_a_killed_client_stops_the_job_and_a_retry_adds_nothing(void)
{
    const char *const *argv = PLANCTL("run", "--id", "k", "--stdin", "--root", "--", READER);
    g_autoptr(PbtProcess) run = start_halfway(argv);

    end_by(run, SIGKILL);
    g_autoptr(PbtProcess) retry = pbt_run("alice", "half\nrest\n", argv);

    pbt_assert_status(retry, 130);
    g_assert_cmpstr(retry->out, ==, "half\n");
    pbt_assert_contains(retry->err, "input was cut off");
    assert_stopped_without_an_end();
}

static void test_a_killed_stand_in_stops_a_command_that_reads(void)
{
    g_autoptr(PbtProcess) sudo = start_halfway(PLANCTL("sudo", READER));

    end_by(sudo, SIGKILL);
    assert_stopped_without_an_end();
}

static void test_a_killed_feeder_stops_the_job(void)
{
    g_autoptr(PbtProcess) run = start_halfway(PLANCTL("run", "--stdin", "--root", "--", READER));

    pbt_shell("root", "kill -KILL $(pgrep --parent %d --exact feed-helper)", pbt_daemon_pid());
    g_assert_cmpint(pbt_finish(run), ==, 130);
    assert_stopped_without_an_end();
}

/* A socket fails once its peer has closed with something unread. */
static void test_a_read_error_is_no_end(void)
{
    static const char RESET[] = "import os, socket, sys; a, b = socket.socketpair()\n"
                                "a.send(b'half'); b.send(b'x'); a.close(); os.dup2(b.fileno(), 0)\n"
                                "os.execvp(sys.argv[1], sys.argv[1:])";

    pbt_allow_all();
    g_autoptr(PbtProcess) sudo =
        pbt_run("alice", NULL, PBT_ARGV("python3", "-ISc", RESET, "planctl", "sudo", READER));

    pbt_assert_status(sudo, 125);
    g_assert_cmpstr(sudo->out, ==, "half");
    pbt_assert_contains(sudo->err, "cannot read standard input: Connection reset");
    g_assert_false(pbt_exists(MARK_PATH));
}

static void test_a_crash_of_the_daemon_is_no_end(void)
{
    g_autoptr(PbtProcess) run = start_halfway(PLANCTL("run", "--stdin", "--root", "--", READER));

    pbt_daemon_kill();
    g_assert_cmpint(pbt_finish(run), ==, 125);
    pbt_wait_for_no_step();
    g_assert_false(pbt_exists(MARK_PATH));
    PBT_WAIT_UNTIL(pbt_count_processes(FEEDER) == 0);
}

static void test_a_crash_of_both_sides_is_no_end(void)
{
    g_autoptr(PbtProcess) run = start_halfway(PLANCTL("run", "--stdin", "--root", "--", READER));

    g_assert_no_errno(kill(run->pid, SIGSTOP));
    pbt_daemon_kill();
    end_by(run, SIGKILL);
    pbt_shell("alice", "planctl cancel $(planctl jobs --quiet)");
    pbt_wait_for_no_step();
    g_assert_false(pbt_exists(MARK_PATH));
    PBT_WAIT_UNTIL(pbt_count_processes(FEEDER) == 0);
}

static void test_a_whole_input_outlives_its_client(void)
{
    pbt_allow_all();
    g_autoptr(PbtProcess) run = pbt_start(
        "alice", "one\ntwo\n",
        PLANCTL("run", "--stdin", "--", "sh", "-c", "read x; echo $x; " GATE_WAIT "; cat"));

    pbt_expect(run, "one\n");
    end_by(run, SIGKILL);
    pbt_open_gate();
    g_autofree char *job = newest_job("alice");
    g_autoptr(JsonObject) result = outcome_of(job);

    pbt_assert_json(result, "{'state':'succeeded','stdout':'one\\ntwo\\n'}");
}

static void test_a_background_process_holds_up_nobody_and_sees_no_end(void)
{
    pbt_allow_all();
    g_autofree char *left = pbt_shell_output(
        "alice",
        "seq 900000 | { planctl run --stdin --root --allow-background -- sh -c 'exec 3<&0; "
        "read x; { " GATE_WAIT "; timeout 0.5 cat <&3 >/dev/null; echo $? >" FILE_PATH
        "; touch " MARK_PATH "; } &'; wc -l; }");

    g_assert_cmpstr(left, ==, "899999");
    pbt_open_gate();
    PBT_WAIT_UNTIL(pbt_exists(MARK_PATH));
    pbt_assert_file(FILE_PATH, "124\n");
    PBT_WAIT_UNTIL(pbt_count_processes(FEEDER) == 0);
}

static char *join_quoted(const char *const *words)
{
    GString *line = g_string_new(NULL);

    for (; *words; words++) {
        g_autofree char *quoted = g_shell_quote(*words);

        g_string_append_printf(line, "%s ", quoted);
    }
    return g_string_free(line, FALSE);
}

static void test_a_stopped_pipe_gives_its_last_stage_no_end(void)
{
    g_autofree char *reader = join_quoted(PBT_ARGV(READER));
    g_autofree char *script = g_strconcat("cat | sudo ", reader, NULL);
    g_autoptr(PbtProcess) run = start_halfway(PLANCTL("run", "--stdin", "-c", script));

    end_by(run, SIGKILL);
    assert_stopped_without_an_end();
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/input/no-step-starts-for-a-requester-who-has-gone",
            test_no_step_starts_for_a_requester_who_has_gone);
    pbt_add("/input/a-retry-supplies-a-pending-job", test_a_retry_supplies_a_pending_job);
    pbt_add("/input/a-killed-client-stops-the-job-and-a-retry-adds-nothing",
            test_a_killed_client_stops_the_job_and_a_retry_adds_nothing);
    pbt_add("/input/a-killed-stand-in-stops-a-command-that-reads",
            test_a_killed_stand_in_stops_a_command_that_reads);
    pbt_add("/input/a-killed-feeder-stops-the-job", test_a_killed_feeder_stops_the_job);
    pbt_add("/input/a-read-error-is-no-end", test_a_read_error_is_no_end);
    pbt_add("/input/a-crash-of-the-daemon-is-no-end", test_a_crash_of_the_daemon_is_no_end);
    pbt_add("/input/a-crash-of-both-sides-is-no-end", test_a_crash_of_both_sides_is_no_end);
    pbt_add("/input/a-whole-input-outlives-its-client", test_a_whole_input_outlives_its_client);
    pbt_add("/input/a-background-process-holds-up-nobody-and-sees-no-end",
            test_a_background_process_holds_up_nobody_and_sees_no_end);
    pbt_add("/input/a-stopped-pipe-gives-its-last-stage-no-end",
            test_a_stopped_pipe_gives_its_last_stage_no_end);
    return g_test_run();
}
