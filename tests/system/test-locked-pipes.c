/* Steps that wait inside splice(2), and so hold the lock of a pipe that the daemon has too. */
#include "value-nodes.h"

#include <sys/syscall.h>

#define LOCKER(direction) RUN("'" PBT_BIN "/lock-pipe','" direction "'")
#define IN_BACKGROUND(script) "{'op':'allow-background','do':" SH(script) "}"
#define LOCKER_LEFT_BEHIND IN_BACKGROUND(PBT_BIN "/lock-pipe out & exec " PBT_BIN "/gate")

static gboolean is_locked(void)
{
    static const char SCRIPT[] =
        "grep -q '^" G_STRINGIFY(SYS_splice) " ' "
                                             "/proc/$(pgrep --exact lock-pipe)/syscall";
    g_autoptr(PbtProcess) grep = pbt_run("root", NULL, PBT_ARGV("sh", "-c", SCRIPT));

    return grep->status == 0;
}

/* Its gate opens once the pipe is locked. Returns the job after another user's has run. */
static char *run_beside_another(PbtClient *client, const char *plan)
{
    char *job = pbt_run_to_gate(client, "%s", plan);

    PBT_WAIT_UNTIL(is_locked());
    pbt_assert_outcome("bob", AS_ROOT(RUN("'echo','one'")), "{'stdout':'one\\n'}");
    pbt_open_gate();
    PBT_WAIT_UNTIL(pbt_count_processes(PBT_BIN "/gate") == 0);
    pbt_assert_outcome("bob", AS_ROOT(RUN("'echo','two'")), "{'stdout':'two\\n'}");
    return job;
}

static void assert_cancelled(const char *plan, const char *output)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = run_beside_another(alice, plan);

    g_assert_true(is_locked());
    pbt_cancel(alice, job);

    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    pbt_assert_json(result, "{'state':'cancelled','stdout':'%s'}", output);
}

static void test_the_output_holds_up_nobody(void)
{
    assert_cancelled(PIPE(GATE, LOCKER("out")), "x");
}

static void test_a_capture_holds_up_nobody(void)
{
    assert_cancelled(CAPTURE("x", PIPE(GATE, LOCKER("out"))), "");
}

static void test_the_end_of_a_reader_holds_up_nobody(void)
{
    assert_cancelled(PIPE(LOCKER("out"), GATE), "");
}

static void test_the_end_of_a_writer_holds_up_nobody(void)
{
    assert_cancelled(PIPE(SEQ(PRINT("'x'"), GATE), LOCKER("in")), "");
}

static void test_a_print_holds_up_nobody(void)
{
    assert_cancelled(PIPE(SEQ(PRINT("'x'"), GATE, PRINT("'y'")), LOCKER("in")), "");
}

static void test_a_job_ends_beside_one_in_the_background(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = run_beside_another(alice, LOCKER_LEFT_BEHIND);
    g_autoptr(JsonObject) result = pbt_wait(alice, job);

    pbt_assert_json(result, "{'state':'succeeded'}");
    g_assert_true(is_locked());
    pbt_assert_outcome("bob", AS_ROOT(RUN("'true'")), "{'state':'succeeded'}");
}

static void test_a_value_is_never_cut_short(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job =
        run_beside_another(alice, SEQ(CAPTURE("x", LOCKER_LEFT_BEHIND), PRINT("'went on'")));
    g_autoptr(JsonObject) result = pbt_wait(alice, job);

    pbt_assert_json(result, "{'state':'failed','stdout':''}");
    pbt_assert_contains(pbt_string(result, "error.message"), "holds on to the output");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/locked-pipes/the-output-holds-up-nobody", test_the_output_holds_up_nobody);
    pbt_add("/locked-pipes/a-capture-holds-up-nobody", test_a_capture_holds_up_nobody);
    pbt_add("/locked-pipes/the-end-of-a-reader-holds-up-nobody",
            test_the_end_of_a_reader_holds_up_nobody);
    pbt_add("/locked-pipes/the-end-of-a-writer-holds-up-nobody",
            test_the_end_of_a_writer_holds_up_nobody);
    pbt_add("/locked-pipes/a-print-holds-up-nobody", test_a_print_holds_up_nobody);
    pbt_add("/locked-pipes/a-job-ends-beside-one-in-the-background",
            test_a_job_ends_beside_one_in_the_background);
    pbt_add("/locked-pipes/a-value-is-never-cut-short", test_a_value_is_never_cut_short);
    return g_test_run();
}
