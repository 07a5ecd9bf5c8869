/* The catalogue of programs on a real file system: links, owners, and what the daemon cannot see.
 */
#include "harness.h"
#include "repeat.h"

#define TOOL "#!/bin/sh\necho tool\n"
#define SCRIPT "print('script')\n"

/* Of one command as root, in alice's home. */
static void assert_flags(const char *argv, const char *flags)
{
    g_autoptr(JsonObject) preview =
        pbt_check("alice", CHDIR("/home/alice", AS_ROOT(RUN("%s"))), argv);

    pbt_assert_json_at(argv, preview, "{'steps':[{'flags':[%s]}]}", flags);
}

static void test_a_wrapped_program_is_flagged_like_any_other(void)
{
    pbt_write("alice", "/home/alice/tool", 0755, TOOL);
    pbt_write("alice", "/srv/test/own/tool", 0755, TOOL);
    pbt_write("root", "/srv/test/safe/tool", 0755, TOOL);
    pbt_shell("root",
              "ln -s /home/alice/tool /usr/local/bin/unseen-tool\n"
              "ln -s /srv/test/own/tool /usr/local/bin/seen-tool\n"
              "ln -s /bin/dash /srv/test/safe/harmless; ln -s /bin/dash /srv/test/safe/cat\n"
              "ln -s ../safe /srv/test/own/way");

    assert_flags("'env','X=1','unseen-tool'", "'changeable','late'");
    assert_flags("'timeout','9','seen-tool'", "'changeable'");
    assert_flags("'nice','./tool'", "'changeable','late'");
    assert_flags("'nice','/srv/test/own/way/tool'", "'changeable'");
    assert_flags("'nice','no-such-tool'", "'late'");
    assert_flags("'nice','/srv/test/safe/harmless'", "'opaque'");
    assert_flags("'nice','/srv/test/safe/cat'", "'opaque'");
    assert_flags("'env','X=1','timeout','9','/srv/test/safe/tool'", "");
    assert_flags("'env','X=1','id'", "");

    g_autoptr(PbtProcess) check = pbt_planctl("alice", "check", "-c", "sudo X=1 seen-tool");
    pbt_assert_contains(check->out, "(changeable)");
    pbt_assert_contains(check->out, "org.planbroker.run-opaque");
    pbt_shell("root", "rm /usr/local/bin/unseen-tool /usr/local/bin/seen-tool");
}

static void test_an_earlier_directory_of_the_path_counts(void)
{
    pbt_shell("root", "install -d -o alice /srv/test/own");
    pbt_configure("Path=/srv/test/own:/usr/bin");
    assert_flags("'id'", "");
    assert_flags("'nice','id'", "'changeable'");
    assert_flags("'env','-i','id'", "");
}

static void test_a_file_that_root_runs_is_flagged(void)
{
    pbt_write("root", "/srv/test/safe/x.py", 0644, SCRIPT);
    pbt_write("root", "/srv/test/safe/writable.py", 0666, SCRIPT);
    pbt_write("alice", "/srv/test/own/x.py", 0644, SCRIPT);
    pbt_shell("root", "cd /srv/test; mkdir own/deep app; ln -s ../own/x.py safe/link.py\n"
                      "ln -s ../own/deep safe/down; install -o alice /dev/null app/__main__.py\n"
                      "ln -s /dev/stdin safe/input; mkfifo safe/pipe");

    assert_flags("'python3','/home/alice/x.py'", "'changeable'");
    assert_flags("'python3','x.py'", "'changeable'");
    assert_flags("'dpkg','-i','/tmp/x.deb'", "'changeable'");
    assert_flags("'apt-get','install','./x.deb'", "'changeable'");
    assert_flags("'python3','/srv/test/safe/writable.py'", "'changeable'");
    assert_flags("'python3','/srv/test/safe/link.py'", "'changeable'");
    assert_flags("'python3','/srv/test/safe/down/../x.py'", "'changeable'");
    assert_flags("'python3','/srv/test/app'", "'changeable'");
    assert_flags("'python3','/srv/test/safe/input'", "'opaque'");
    assert_flags("'python3','/srv/test/safe/pipe'", "'opaque'");
    assert_flags("'python3','/srv/test/safe/x.py','/home/alice/data'", "");
    assert_flags("'env','-C','/srv/test/safe','python3','x.py'", "");
    assert_flags("'python3','/opt/dev/x.py'", "");
    assert_flags("'python3','/root/x.py'", "");
    assert_flags("'git','switch','-c','new'", "");

    g_autoptr(PbtProcess) check = pbt_planctl("alice", "check", "-c", "sudo python3 ~/x.py");
    pbt_assert_contains(check->out,
                        "Step 1: may run code from /home/alice/x.py, which others can change");
}

/* Root runs the command as the second step, and the change is made while the first runs. */
static void assert_after_change(const char *argv, const char *change, const char *state)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_shell("root", "rm -f /srv/test/gate-is-open");
    g_autofree char *job = pbt_run_to_gate(alice, SEQ(GATE "," AS_ROOT(RUN("%s"))), argv);
    pbt_shell("root", "cd /srv/test; %s", change);
    pbt_open_gate();
    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    pbt_assert_json_at(change, result, "{'steps':[{},{'state':'%s'}]}", state);
}

static void test_what_a_step_runs_is_checked_again_as_it_starts(void)
{
    pbt_write("root", "/srv/test/tool", 0755, TOOL);
    pbt_write("root", "/srv/test/x.py", 0644, SCRIPT);
    pbt_shell("root", "install -d -m 0700 /srv/test/unseen");

    assert_after_change("'python3','/srv/test/new.py'", "cp x.py new.py", "exited");
    assert_after_change("'python3','/srv/test/unseen/x.py'", "install -o alice x.py unseen",
                        "not-started");
    assert_after_change("'python3','/srv/test/x.py'", "chown alice x.py", "not-started");
    assert_after_change("'nice','whoami'", "install -o alice tool /usr/local/bin/whoami",
                        "not-started");
    pbt_shell("root", "rm /usr/local/bin/whoami");
}

static void assert_starts_id(const char *command)
{
    g_autofree char *line = g_strconcat("sudo ", command, NULL);
    g_autoptr(PbtProcess) run = pbt_planctl("alice", "run", "--json", "-c", line);
    g_autoptr(JsonObject) result = pbt_parse(run->out);

    pbt_assert_contains(run->out, "uid=0(root)");
    pbt_assert_json_at(line, result, "{'steps':[{'flags':['opaque']}]}");
}

/* Each of these really starts id, so the rows agree with the programs. */
static void test_what_starts_another_program_is_opaque(void)
{
    static const char *const COMMANDS[] = {
        "sed -n '1e id' /etc/passwd",
        "sed -n '1s/.*/id/ep' /etc/passwd",
        "awk 'BEGIN { print \"id\" | \"sh\" }'",
        "tar cIf 'id >&2; cat' /srv/test/a.tar /etc/passwd",
        "tar -cf /srv/test/a.tar /etc/passwd --checkpoint=1 --checkpoint-a exec=id",
        "find -- /etc/passwd -exec id ';'",
        "git -c 'alias.a=!id' a",
        "ssh-agent sh -c id",
        "systemd-inhibit --no-legend sh -c id",
        "flock /srv/test/lock -c id",
        "prlimit -n sh -c id",
    };
    g_autofree char *system = pbt_read("/etc/planbroker-test-machine");

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(COMMANDS); i++)
        assert_starts_id(COMMANDS[i]);
    /* Debian 12's image has no such program. */
    if (!g_str_has_prefix(system, "debian-12"))
        assert_starts_id("coreutils env sh -c id");
}

static void test_thousands_of_files_are_not_all_looked_at(void)
{
    g_autofree char *files = pbt_repeat("'/opt/a'", ",", 10000);
    g_autofree char *argv = g_strconcat("'dpkg','-i',", files, NULL);

    assert_flags(argv, "'opaque','changeable'");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/programs/a-wrapped-program-is-flagged-like-any-other",
            test_a_wrapped_program_is_flagged_like_any_other);
    pbt_add("/programs/an-earlier-directory-of-the-path-counts",
            test_an_earlier_directory_of_the_path_counts);
    pbt_add("/programs/a-file-that-root-runs-is-flagged", test_a_file_that_root_runs_is_flagged);
    pbt_add("/programs/what-a-step-runs-is-checked-again-as-it-starts",
            test_what_a_step_runs_is_checked_again_as_it_starts);
    pbt_add("/programs/what-starts-another-program-is-opaque",
            test_what_starts_another_program_is_opaque);
    pbt_add("/programs/thousands-of-files-are-not-all-looked-at",
            test_thousands_of_files_are_not_all_looked_at);
    return g_test_run();
}
