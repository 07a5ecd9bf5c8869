/* planbroker beside sudo, pkexec, run0, systemd-run and bash. docs/performance.md has the method.
 */
#include "measure.h"
#include "tests/system/client.h"

#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>

#define BASH(line) PBT_ARGV("bash", "-o", "pipefail", "-ec", (line))
#define CONTENDERS(...) ((const PbtContender[]){__VA_ARGS__, {NULL}})
#define ROOT_TRUE PLANCTL("run", "--root", "--", "true")
#define GIBIBYTE "head -c 1G /dev/zero"

/* Everything is allowed without a password, for the peers too. */
static void allow(void)
{
    pbt_rules_file("polkit.addRule(function (action, subject) {\n"
                   "    if (action.id === 'org.planbroker.review-jobs') return polkit.Result.NO;\n"
                   "    if (subject.user === 'alice' || subject.user === 'bob') return "
                   "polkit.Result.YES;\n});");
    pbt_write("root", "/etc/sudoers.d/bench", 0440, "alice ALL=(ALL) NOPASSWD: ALL\n");
    pbt_configure("Escalator=sudo");
}

/* Writes NAME.json, and NAME.sh with the same programs. */
static void write_steps(const char *name, int count, const char *escalator)
{
    g_autofree char *plan_path = g_strdup_printf("/home/alice/%s.json", name);
    g_autofree char *script_path = g_strdup_printf("/home/alice/%s.sh", name);
    g_autoptr(GString) steps = g_string_new(NULL);
    g_autoptr(GString) script = g_string_new(NULL);

    for (int i = 0; i < count; i++) {
        g_string_append_printf(steps, "%s" RUN("'true','%d'"), i > 0 ? "," : "", i);
        g_string_append_printf(script, "%s /usr/bin/true %d\n", escalator, i);
    }

    g_autofree char *plan = pbt_json("{'privileged':%s,'plan':" SEQ("%s") "}",
                                     *escalator ? "true" : "false", steps->str);
    pbt_write("alice", plan_path, 0644, plan);
    pbt_write("alice", script_path, 0644, script->str);
}

/* The name of a contender that uses run0. Without run0, as on Debian 12, it ends the list. */
static const char *with_run0(const char *name)
{
    return pbt_exists("/usr/bin/run0") ? name : NULL;
}

static void bench_one_command(void)
{
    /* Debian 12's pkexec is the slower one, for which there is a target. */
    const double pkexec_target = with_run0("") ? 0 : 0.9;
    struct rlimit files;

    g_assert_no_errno(getrlimit(RLIMIT_NOFILE, &files));
    printf("\nThe limit on open files is %ju.\n", (uintmax_t)files.rlim_cur);
    allow();
    pbt_measure("One command as root, daemon running", 101,
                CONTENDERS({"planctl run --root -- true", ROOT_TRUE},
                           {"sudo true", PBT_ARGV("sudo", "true"), NULL, 2.0},
                           {"pkexec true", PBT_ARGV("pkexec", "true"), NULL, pkexec_target},
                           {"systemd-run --pipe --wait",
                            PBT_ARGV("systemd-run", "-q", "--pipe", "--wait", "true")},
                           {with_run0("run0 true"), PBT_ARGV("run0", "true"), NULL, 0.35}));
    pbt_measure("Its parts", 101,
                CONTENDERS({"planctl run --root -- true", ROOT_TRUE},
                           {"planctl check, the same", PLANCTL("check", "--root", "--", "true")},
                           {"planctl --version", PLANCTL("--version")},
                           {"sudo true", PBT_ARGV("sudo", "true")}));
    pbt_measure("One command as root, daemon not running", 41,
                CONTENDERS({"planctl run --root -- true", ROOT_TRUE, pbt_daemon_stop},
                           {"sudo true", PBT_ARGV("sudo", "true")}));
}

static void bench_grant_and_copy(void)
{
    g_autoptr(PbtClient) bob = pbt_client_new("bob");

    allow();
    pbt_rule("return subject.user === 'alice' ? YES : ASK;");
    g_free(give_grant(bob, ""));
    pbt_assert_outcome("bob", AS_ROOT(RUN("'true'")), "{'authorized_by':'grant'}");
    pbt_assert_outcome("alice", AS_ROOT(RUN("'true'")), "{'authorized_by':'rule'}");
    pbt_measure("One command as root, under a grant", 101,
                CONTENDERS({"under a grant", ROOT_TRUE, .user = "bob"},
                           {"under a rule", ROOT_TRUE, NULL, 1.1}));
    pbt_measure("One command as root, with a saved copy of a small file", 101,
                CONTENDERS({"planctl run --root -- touch",
                            PLANCTL("run", "--root", "--", "touch", "/etc/services")},
                           {"planctl run --root -- true", ROOT_TRUE, NULL, 1.5},
                           {"sudo touch", PBT_ARGV("sudo", "touch", "/etc/services")}));
}

static void bench_many_steps(void)
{
    allow();
    write_steps("sudo", 20, "sudo");
    write_steps("pkexec", 20, "pkexec");
    write_steps("run0", 20, "run0");
    write_steps("own", 100, "");
    pbt_measure("20 different root steps", 21,
                CONTENDERS({"one plan", PLANCTL("run", "sudo.json")},
                           {"planctl check, the same", PLANCTL("check", "sudo.json")},
                           {"20 sudo calls", PBT_ARGV("bash", "-e", "sudo.sh"), NULL, 1.3},
                           {"20 pkexec calls", PBT_ARGV("bash", "-e", "pkexec.sh")},
                           {with_run0("20 run0 calls"), PBT_ARGV("bash", "-e", "run0.sh")}));
    pbt_measure("100 different steps as the requester", 21,
                CONTENDERS({"one plan", PLANCTL("run", "own.json")},
                           {"planctl check, the same", PLANCTL("check", "own.json")},
                           {"bash", PBT_ARGV("bash", "-e", "own.sh"), NULL, 3}));
}

static void bench_throughput(void)
{
    allow();
    pbt_measure("1 GiB through a pipe of two root steps", 21,
                CONTENDERS({"one plan", BASH("planctl run -c 'sudo " GIBIBYTE " | sudo wc -c'")},
                           {"sudo | sudo", BASH("sudo " GIBIBYTE " | sudo wc -c"), NULL, 1.1}));
    pbt_measure("1 GiB streamed to the client", 21,
                CONTENDERS({"planctl | wc", BASH("planctl run --root -- " GIBIBYTE " | wc -c")},
                           {"sudo | wc", BASH("sudo " GIBIBYTE " | wc -c"), NULL, 1.2}));
}

static void run_jobs(const char *user, int count)
{
    g_autoptr(PbtClient) client = pbt_client_new(user);

    for (int i = 0; i < count; i++) {
        g_autofree char *job = pbt_submit(client, RUN("'echo','%d'"), i);
        g_autoptr(JsonObject) result = pbt_wait(client, job);

        pbt_assert_json(result, "{'state':'succeeded'}");
    }
}

#define JOBS(count) BASH("seq " count " | xargs -P 32 -n 1 planctl run -- true")
#define ROUNDS(count) PLANCTL("run", "-c", ("for i in $(seq " count "); do basename $i; done"))
#define KEPT(count) PLANCTL("run", "--root", "--keep", (PBT_SCRATCH "/" count), "--", "true")

static void bench_growth(void)
{
    allow();
    write_steps("1000", 999, "");
    write_steps("100", 99, "");
    pbt_shell("root", "cd " PBT_SCRATCH "; for n in 100 1000; do mkdir $n; "
                      "for i in $(seq $n); do echo $i > $n/$i; done; done");
    run_jobs("alice", 1000);
    run_jobs("bob", 100);
    pbt_shell("alice", "test $(planctl history | grep -c succeeded) = 1000");
    pbt_shell("bob", "test $(planctl history | grep -c succeeded) = 100");
    pbt_measure("Ten times the history", 21,
                CONTENDERS({"1,000 jobs", PLANCTL("history")},
                           {"100 jobs", PLANCTL("history"), NULL, 11, "bob"}));
    pbt_measure("Ten times the kept files", 21,
                CONTENDERS({"1,000 files", KEPT("1000")}, {"100 files", KEPT("100"), NULL, 11}));
    pbt_measure(
        "Ten times the loop rounds", 5,
        CONTENDERS({"1,000 rounds", ROUNDS("1000")}, {"100 rounds", ROUNDS("100"), NULL, 11}));
    pbt_measure(
        "The same, where neither loop is written out", 5,
        CONTENDERS({"2,000 rounds", ROUNDS("2000")}, {"200 rounds", ROUNDS("200"), NULL, 11}));
    pbt_measure("Ten times the nodes", 5,
                CONTENDERS({"1,000 nodes", PLANCTL("run", "1000.json")},
                           {"100 nodes", PLANCTL("run", "100.json"), NULL, 11}));
    pbt_measure("Ten times the jobs, 32 at a time", 3,
                CONTENDERS({"640 jobs", JOBS("640")}, {"64 jobs", JOBS("64"), NULL, 11}));
}

/* Sums a field of the status files that the pattern names in the daemon's /proc directory. */
static double read_status(const char *files, const char *field)
{
    g_autofree char *sum =
        pbt_shell_output("root", "awk '/%s:/ { sum += $2 } END { print sum }' /proc/%d/%s", field,
                         pbt_daemon_pid(), files);

    return g_ascii_strtod(sum, NULL);
}

static void print_memory(const char *when, const char *field, double target)
{
    const double mebibytes = read_status("status", field) / 1024;

    printf("  %-44s %5.1f MiB", when, mebibytes);
    if (target > 0)
        printf(", target %.0f: %s", target, mebibytes < target ? "met" : "MISSED");
    printf("\n");
}

static void bench_memory(void)
{
    allow();
    printf("\nThe daemon's resident memory, libraries included\n");
    run_jobs("alice", 1);
    print_memory("idle after one job", "VmRSS", 10);

    /* GLib lets a spare thread go after 15 s. */
    g_usleep((gulong)20 * G_USEC_PER_SEC);
    const double switches = read_status("task/*/status", "ctxt_switches");
    g_usleep((gulong)20 * G_USEC_PER_SEC);
    printf("  %-44s %5.0f\n", "wake-ups in 20 idle seconds",
           read_status("task/*/status", "ctxt_switches") - switches);

    run_jobs("alice", 2000);
    print_memory("after 2,000 jobs", "VmRSS", 0);
    run_jobs("alice", 8000);
    print_memory("after 10,000 jobs", "VmRSS", 0);

    pbt_daemon_stop();
    pbt_shell("alice", "for i in $(seq 64); do planctl run --timeout 10 -- yes >/dev/null 2>&1 & "
                       "done; for i in $(jobs -p); do wait $i || test $? = 124; done");
    print_memory("peak with 64 jobs flooding output", "VmHWM", 32);
}

int main(int argc, char **argv)
{
    /* The figures go round g_print(), whose text GLib 2.76 and later turn into TAP comments. */
    setlinebuf(stdout);
    pbt_init(&argc, &argv);
    pbt_add("/one-command", bench_one_command);
    pbt_add("/grant-and-copy", bench_grant_and_copy);
    pbt_add("/many-steps", bench_many_steps);
    pbt_add("/throughput", bench_throughput);
    pbt_add("/growth", bench_growth);
    pbt_add("/memory", bench_memory);
    return g_test_run();
}
