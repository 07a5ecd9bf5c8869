/* The limits op, on a kernel that has cgroup controllers. */
#include "confinement.h"

#define HOG RUN("'tail','/dev/zero'")
#define FORK_BOMB "bomb() { bomb | bomb & }; bomb; "
#define BASH(script) "{'op':'system','shell':'bash','script':'" script "'}"
#define UNITS "systemctl list-units --all --plain --no-legend 'planbroker-*'"

static gboolean has_units(void)
{
    g_autofree char *units = pbt_shell_output("root", UNITS);

    return units[0] != '\0';
}

static void test_limits_hold_from_the_first_instruction(void)
{
    pbt_allow_all();
    pbt_write(
        "root", PBT_SCRATCH "/show", 0755,
        "#!/bin/sh\nread -r group </proc/self/cgroup\ncd \"/sys/fs/cgroup${group#0::}/../..\"\n"
        "cat memory.max memory.swap.max cpu.max pids.max\n");
    /* clang-format off */
    g_autoptr(JsonObject) result = pbt_execute("alice",
        LIMITS("'memory':'64M','cpu_percent':90,'tasks':20",
               SEQ(RUN("'" PBT_SCRATCH "/show'") "," AS_ROOT(RUN("'" PBT_SCRATCH "/show'")))));
    /* clang-format on */

    g_assert_cmpstr(pbt_string(result, "stdout"), ==,
                    "67108864\n0\n90000 100000\n20\n67108864\n0\n90000 100000\n20\n");
    PBT_WAIT_UNTIL(!has_units());
}

static void test_memory_limit_ends_a_descendant_of_root(void)
{
    pbt_allow_all();
    /* clang-format off */
    g_autoptr(JsonObject) result = pbt_execute("alice", LIMITS("'memory':'32M'", AS_ROOT(EACH(
        SH("setsid -w tail /dev/zero; exit $?") "," RUN("'true'") "," HOG))));
    /* clang-format on */

    pbt_assert_json(result, "{'exit_code':137,'steps':[{'limit_hit':'memory'},"
                            "{'exit_code':0,'limit_hit':null},"
                            "{'state':'killed','limit_hit':'memory'}]}");
}

static void test_inner_limit_cannot_raise_an_outer_one(void)
{
    pbt_allow_all();
    g_autoptr(JsonObject) result =
        pbt_execute("alice", LIMITS("'memory':'32M'",
                                    LIMITS("'memory':'1G'", SH("head -c 99M /dev/zero | tail"))));

    pbt_assert_json(result, "{'state':'failed','steps':[{'limit_hit':'memory'}]}");
}

static void test_task_limit_is_named_each_time_it_refuses_a_fork(void)
{
    pbt_allow_all();
    /* clang-format off */
    g_autoptr(JsonObject) result = pbt_execute("alice", LIMITS("'tasks':3", AS_ROOT(EACH(
        SH("sleep 99 & sleep 99 &") "," SH("sleep 99 & sleep 99 & sleep 99 &") ","
        RUN("'true'") "," SH("sleep 99 & sleep 99 & sleep 99 &")))));
    /* clang-format on */

    pbt_assert_json(result, "{'steps':[{'exit_code':0,'limit_hit':null,'leftovers_ended':2},"
                            "{'limit_hit':'tasks','leftovers_ended':2},"
                            "{'limit_hit':null},{'limit_hit':'tasks'}]}");
}

static void test_steps_under_one_node_share_its_limit(void)
{
    pbt_allow_all();
    /* Each stage alone stays within the limit; the second forks once the first has. */
    /* clang-format off */
    g_autoptr(JsonObject) result = pbt_execute("alice", LIMITS("'tasks':4", PIPE(
        SH("sleep 99 & echo; exec yes") "," SH("read -r line; sleep 99 & sleep 99 &"))));
    /* clang-format on */

    pbt_assert_json(result, "{'state':'failed','steps':[{},{'limit_hit':'tasks'}]}");
}

static void test_cpu_limit_slows_a_busy_step(void)
{
    pbt_allow_all();
    /* The step spins until the kernel has held it back three times. */
    pbt_write("root", PBT_SCRATCH "/spin", 0755,
              "#!/bin/sh\nread -r group </proc/self/cgroup\nwhile :; do while read -r key n; do\n"
              "[ $key != nr_throttled ] || [ $n -lt 3 ] || exit 0\n"
              "done <\"/sys/fs/cgroup${group#0::}/../../cpu.stat\"; done\n");
    g_autoptr(JsonObject) result =
        pbt_execute("alice", LIMITS("'cpu_percent':10", RUN("'" PBT_SCRATCH "/spin'")));

    pbt_assert_json(result, "{'state':'succeeded','steps':[{'limit_hit':'cpu_percent'}]}");
}

static void test_arguments_arrive_unchanged(void)
{
    pbt_workspace("touch a b");
    /* clang-format off */
    g_autoptr(JsonObject) result = pbt_execute("alice", LIMITS("'memory':'64M','tasks':20", SEQ(
        SANDBOX(LITERAL_STEPS) "," AS_ROOT(CHDIR(WS, LITERAL_STEPS)))));
    /* clang-format on */

    g_assert_cmpstr(pbt_string(result, "stdout"), ==, LITERAL_OUTPUT LITERAL_OUTPUT);
}

static void test_sandbox_gets_the_defaults_that_no_node_replaces(void)
{
    pbt_workspace("true");
    pbt_configure("SandboxMemory=32M\nSandboxTasks=8");
    /* clang-format off */
    g_autoptr(JsonObject) result = pbt_execute("alice", EACH(
        SANDBOX(HOG) ","
        SANDBOX(SH("head -c 99M /dev/zero >/tmp/big")) ","
        LIMITS("'memory':'200M'", SANDBOX(SH("head -c 40M /dev/zero | tail >/dev/null"))) ","
        LIMITS("'memory':'200M'", SANDBOX(SH("for i in 1 2 3 4 5 6 7 8; do sleep 99 & done")))));
    /* clang-format on */

    pbt_assert_json(result, "{'steps':[{'state':'killed','limit_hit':'memory'},"
                            "{'limit_hit':'memory'},{'exit_code':0,'limit_hit':null},"
                            "{'limit_hit':'tasks'}]}");
    PBT_WAIT_UNTIL(!has_units());
}

static void test_background_process_stays_under_its_limit(void)
{
    pbt_allow_all();
    /* clang-format off */
    g_autoptr(JsonObject) result = pbt_execute("alice", LIMITS("'tasks':7",
        "{'op':'allow-background','do':" SH("sleep 1005 >/dev/null 2>&1 & echo $!") "}"));
    /* clang-format on */
    const int pid = (int)g_ascii_strtoll(pbt_string(result, "stdout"), NULL, 10);

    pbt_daemon_stop();
    g_autofree char *limit = pbt_shell_output(
        "root", "cat /sys/fs/cgroup$(cut -d: -f3 /proc/%d/cgroup)/../../pids.max && kill %d", pid,
        pid);
    g_assert_cmpstr(limit, ==, "7");

    /* Its slice is removed by the first daemon that finds it empty. */
    PBT_WAIT_UNTIL(pbt_count_processes("sleep 1005") == 0);
    pbt_assert_outcome("alice", RUN("'true'"), "{'state':'succeeded'}");
    PBT_WAIT_UNTIL(!has_units());
}

static void use_the_example_rule(void)
{
    g_autofree char *rule =
        pbt_read(PBT_SOURCE "/polkit-actions/examples/sandbox-beneath-directory.rules");

    pbt_rules_file(rule);
    pbt_shell("root", "rm -rf " PLACE " && install -d -o alice -m 0700 " PLACE);
}

static void test_builds_runs_and_zips_without_a_prompt(void)
{
    use_the_example_rule();
    /* clang-format off */
    g_autoptr(JsonObject) result = pbt_execute("alice", "{'ask':false,'plan':" SEQ(
        LIMITS("'memory':'256M'", SANDBOX_IN(PLACE, SEQ(
            "{'op':'write-file','path':'hello.c',"
            "'text':'int puts(const char *); int main(void) { puts(\\'hello\\'); }'},"
            RUN("'make','-s','hello'") ","
            TO_FILE("hello.txt", RUN("'./hello'"))))) ","
        WORKSPACE_IN(PLACE, "mkdir", ITEMS("'results'")) ","
        WORKSPACE_IN(PLACE, "move", ITEMS("'hello','hello.txt'") TO("results")) ","
        WORKSPACE_IN(PLACE, "zip", ITEMS("'results'"))) "}");
    /* clang-format on */

    pbt_assert_json(result, "{'state':'succeeded','authorized_by':'rule'}");
    pbt_save_output("alice", result, PBT_SCRATCH "/results.zip");
    pbt_assert_prints("cd " PBT_SCRATCH " && unzip -qq -t results.zip && unzip -q results.zip &&"
                      " cat results/hello.txt && results/hello",
                      "hello\nhello");
}

static void test_fork_bomb_is_stopped_and_harms_no_other_job(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    use_the_example_rule();
    pbt_shell("alice", "cd " PLACE " && mkdir bomb calm && mkfifo bomb/go calm/go");
    g_autofree char *calm =
        pbt_submit(alice, SANDBOX_IN(PLACE "/calm", SH("cat go; seq 3 | sort -r | head -1")));
    /* clang-format off */
    g_autofree char *bomb = pbt_submit(alice, LIMITS("'memory':'256M','tasks':40",
        SANDBOX_IN(PLACE "/bomb", BASH("exec 2>errors; " FORK_BOMB "read -r <go"))));
    /* clang-format on */

    pbt_shell("alice", "until grep -qs 'fork: retry' " PLACE "/bomb/errors; do sleep 0.1; done");
    pbt_shell("alice", ": >" PLACE "/calm/go");
    g_autoptr(JsonObject) unharmed = pbt_wait(alice, calm);
    pbt_assert_json(unharmed, "{'state':'succeeded','stdout':'3\\n','steps':[{'limit_hit':null}]}");

    pbt_shell("alice", "echo >" PLACE "/bomb/go");
    g_autoptr(JsonObject) stopped = pbt_wait(alice, bomb);
    pbt_assert_json(stopped, "{'steps':[{'limit_hit':'tasks'}]}");
    g_assert_cmpint(pbt_count_processes(".*bomb.*"), ==, 0);
    PBT_WAIT_UNTIL(!has_units());
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/limits/limits-hold-from-the-first-instruction",
            test_limits_hold_from_the_first_instruction);
    pbt_add("/limits/memory-limit-ends-a-descendant-of-root",
            test_memory_limit_ends_a_descendant_of_root);
    pbt_add("/limits/inner-limit-cannot-raise-an-outer-one",
            test_inner_limit_cannot_raise_an_outer_one);
    pbt_add("/limits/task-limit-is-named-each-time-it-refuses-a-fork",
            test_task_limit_is_named_each_time_it_refuses_a_fork);
    pbt_add("/limits/steps-under-one-node-share-its-limit",
            test_steps_under_one_node_share_its_limit);
    pbt_add("/limits/cpu-limit-slows-a-busy-step", test_cpu_limit_slows_a_busy_step);
    pbt_add("/limits/arguments-arrive-unchanged", test_arguments_arrive_unchanged);
    pbt_add("/limits/background-process-stays-under-its-limit",
            test_background_process_stays_under_its_limit);
    pbt_add("/limits/sandbox-gets-the-defaults-that-no-node-replaces",
            test_sandbox_gets_the_defaults_that_no_node_replaces);
    pbt_add("/limits/builds-runs-and-zips-without-a-prompt",
            test_builds_runs_and_zips_without_a_prompt);
    pbt_add("/limits/fork-bomb-is-stopped-and-harms-no-other-job",
            test_fork_bomb_is_stopped_and_harms_no_other_job);
    return g_test_run();
}
