/* The stand-in for sudo, as a script with the shim first on its PATH meets it. */
#include "client.h"

#include <signal.h>

#define SHIM "PATH=/usr/libexec/planbroker/shim:$PATH; "
#define SUDOERS "/etc/sudoers.d/test-sudo"
#define STAND_IN "/usr/libexec/planbroker/shim/sudo"

/* Runs its arguments with a socket as standard input, which holds what its own held. */
#define ON_SOCKET                                                                                  \
    "python3 -ISc 'import os, socket, sys; a, b = socket.socketpair();"                            \
    "a.sendall(sys.stdin.buffer.read()); a.close(); os.dup2(b.fileno(), 0);"                       \
    "os.execvp(sys.argv[1], sys.argv[1:])' "

static PbtProcess *start_script(const char *script)
{
    g_autofree char *whole = g_strconcat(SHIM, script, NULL);

    return pbt_start("alice", NULL, PBT_ARGV("bash", "-c", whole));
}

static void assert_script(const char *script, int status, const char *out)
{
    g_autoptr(PbtProcess) process = start_script(script);

    pbt_finish(process);
    pbt_assert_status(process, status);
    if (status == 125)
        pbt_assert_contains(process->err, out);
    else
        g_assert_cmpstr(process->out, ==, out);
}

/* The real sudo must give `out` too. */
static void assert_as_sudo(const char *script, const char *out)
{
    pbt_write("root", SUDOERS, 0440, "alice ALL=(ALL) NOPASSWD: ALL\n");
    g_autoptr(PbtProcess) real = pbt_run("alice", NULL, PBT_ARGV("bash", "-c", script));

    g_assert_no_errno(unlink(SUDOERS));
    g_assert_cmpstr(real->out, ==, out);
    assert_script(script, real->status, out);
}

static void test_everyday_forms(void)
{
    g_autoptr(JsonArray) records = NULL;

    pbt_allow_all();
    assert_script("sudo id -un", 0, "root\n");
    records = pbt_journal(NULL, "requested");
    g_assert_cmpuint(json_array_get_length(records), ==, 1);
    assert_as_sudo("sudo -H -u postgres sh -c 'id -un; pwd'", "postgres\n/home/alice\n");
    assert_script("sudo -iu postgres pwd | grep -c postgres", 0, "1\n");
    assert_script("sudo -D /tmp -- pwd", 0, "/tmp\n");
    assert_script("sudo printf '<%s>' 'a b' '$HOME' '*' ''", 0, "<a b><$HOME><*><>");
    assert_script("sudo bash -c 'for i in 1 2; do echo $i; done; exit 7'", 7, "1\n2\n");
    assert_script("planctl sudo false", 1, "");
}

static void test_variables(void)
{
    pbt_allow_all();
    assert_script("sudo X=1 DEBIAN_FRONTEND=noninteractive printenv X DEBIAN_FRONTEND", 0,
                  "1\nnoninteractive\n");
    assert_script("X=1 sudo printenv X", 1, "");
    assert_script("X=1 sudo --preserve-env=X printenv X", 0, "1\n");
    assert_script("LC_ALL=C sudo printenv LC_ALL", 0, "C\n");
}

static void test_input(void)
{
    g_autoptr(PbtProcess) terminal = NULL;

    pbt_allow_all();
    assert_script("echo x | sudo tee " PBT_SCRATCH "/file", 0, "x\n");
    pbt_assert_file(PBT_SCRATCH "/file", "x\n");
    assert_script("sudo cat <" PBT_SCRATCH "/file", 0, "x\n");
    assert_script("head -c 3000000 /dev/zero | sudo wc -c", 0, "3000000\n");
    terminal = pbt_start_on_terminal("alice", PBT_ARGV("bash", "-c", SHIM "sudo wc -c"));
    g_assert_cmpint(pbt_finish(terminal), ==, 0);
    g_assert_cmpstr(terminal->out, ==, "0\n");
}

static void test_a_socket_or_a_device_is_input(void)
{
    pbt_allow_all();
    assert_as_sudo("node -e 'require(\"child_process\").execSync(\"sudo tee " PBT_SCRATCH
                   "/file\", {input: \"text\"})'; cat " PBT_SCRATCH "/file",
                   "text");
    assert_as_sudo("sudo head -c 5 </dev/zero | wc -c", "5\n");
    assert_script("sudo tee " PBT_SCRATCH "/file </", 125, "cannot read standard input");
    pbt_assert_file(PBT_SCRATCH "/file", "text");
}

static void test_no_input_is_shown_as_none(void)
{
    pbt_rule("return action.lookup('stdin') == 'none' ? YES : NO;");
    assert_script("sudo id -un </dev/null; " ON_SOCKET "sudo id -un", 0, "root\nroot\n");
}

static void test_a_command_takes_only_what_it_reads(void)
{
    static const char *const SOURCES[] = {"cat lines | ", "<lines ", "<lines " ON_SOCKET};

    pbt_allow_all();
    pbt_write("alice", "/home/alice/lines", 0644, "a\nb\n123rest\n");
    pbt_write("alice", "/home/alice/reader", 0644,
              "read -r x; sudo echo $x; sudo sh -c 'read x; echo \"<$x>\"'\n"
              "sudo dd bs=3 count=1 status=none; echo; cat\n");
    for (gsize i = 0; i < G_N_ELEMENTS(SOURCES); i++) {
        g_autofree char *script = g_strconcat(SOURCES[i], "bash reader", NULL);

        assert_as_sudo(script, "a\n<b>\n123\nrest\n");
    }
    assert_as_sudo("printf 'a\\nb\\n' | while read -r x; do sudo echo \"$x\"; done", "a\nb\n");
    assert_as_sudo("printf '%s\\n' 'sudo id -u' 'sudo sh -c \"read x; echo got \\$x\"' data "
                   "'echo end' | bash",
                   "0\ngot data\nend\n");
    /* More than any buffer on the way holds, both taken and left. */
    assert_as_sudo("seq 900000 >big; part='sudo dd bs=100003 count=31 iflag=fullblock status=none';"
                   "{ $part; cat; } <big | cmp - big && cat big | { $part; cat; } | cmp - big && "
                   "echo same",
                   "same\n");
    pbt_rule("return NO;");
    assert_script("echo mine | { sudo cat; cat; }", 0, "mine\n");
}

static void test_a_command_that_reads_nothing_outlives_its_caller(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    g_autoptr(PbtProcess) sudo = pbt_start_piped("alice", PBT_ARGV(STAND_IN, PBT_BIN "/gate"));

    pbt_type(sudo, "for somebody else\n");
    pbt_wait_at_gate();
    kill(sudo->pid, SIGKILL);
    pbt_finish(sudo);
    g_autofree char *job = pbt_shell_output("alice", "planctl jobs --quiet");

    pbt_open_gate();
    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    pbt_assert_json(result, "{'state':'succeeded'}");
}

static void test_two_outputs_keep_their_order(void)
{
    pbt_allow_all();
    pbt_write("alice", "/home/alice/turns", 0644,
              "i=0; while [ $i -lt 500 ]; do echo $((i+=1)); echo $((i+=1)) >&2; done\n");
    assert_as_sudo("sudo sh turns 2>&1 | cmp - <(seq 500) && sudo sh turns >both 2>&1 && "
                   "seq 500 | cmp - both && echo same",
                   "same\n");
}

/* A shell gives 128 + N for a signal and for an exit code alike, so Python asks. */
static void test_signals_end_it_as_they_end_sudo(void)
{
    pbt_allow_all();
    pbt_write("alice", "/home/alice/signals.py", 0644,
              "import signal, subprocess\n"
              "def end(script, name=None):\n"
              "    sudo = subprocess.Popen(['sudo', 'sh', '/dev/stdin'], stdin=subprocess.PIPE,\n"
              "        stdout=subprocess.PIPE, stderr=subprocess.PIPE, start_new_session=True)\n"
              "    sudo.stdin.write(script.encode())\n"
              "    sudo.stdin.close()\n"
              "    sudo.stdout.readline()\n"
              "    if name: sudo.send_signal(signal.Signals[name])\n"
              "    print(sudo.wait(), sudo.stderr.read().decode(), end='')\n"
              "for name in 'SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT':\n"
              "    end('echo; exec sleep 4245', name)\n"
              "    end(f'trap \"exit 3\" {name[3:]}; echo; while :; do :; done', name)\n"
              "end('kill -KILL $$')\n"
              "end('exit 137')\n");
    assert_as_sudo("python3 -IS signals.py", "-2 3 -15 3 -1 3 -3 3 -9 137 ");
    /* As the original sudo does. sudo-rs exits with 0. */
    assert_script("python3 -ISc 'import subprocess as s; p = s.Popen([\"sudo\", \"yes\"], "
                  "stdout=s.PIPE); p.stdout.close(); print(p.wait())'",
                  0, "-13\n");
    g_assert_cmpint(pbt_count_processes("sleep 4245"), ==, 0);
}

static void test_ctrl_c_leaves_nothing_behind(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    pbt_write("alice", "/home/alice/starter", 0644,
              "(trap 'echo ended; exit' TERM; echo begun; while :; do :; done) & wait\n");
    g_autoptr(PbtProcess) sudo = pbt_start("alice", NULL, PBT_ARGV(STAND_IN, "sh", "starter"));

    pbt_expect(sudo, "begun\n");
    g_autofree char *job = pbt_shell_output("alice", "planctl jobs --quiet");

    g_free(pbt_call_fails(alice, job, "Interrupt", g_variant_new("(s)", "STOP"), "InvalidRequest"));
    kill(sudo->pid, SIGINT);
    g_assert_cmpint(pbt_finish(sudo), ==, 130);
    g_assert_cmpstr(sudo->out, ==, "begun\nended\n");
}

static void test_probes(void)
{
    g_autoptr(JsonArray) records = NULL;

    assert_script("sudo -n true && sudo -v && sudo -k", 0, "");
    records = pbt_journal(NULL, "requested");
    g_assert_cmpuint(json_array_get_length(records), ==, 0);
    assert_script("sudo -n touch " PBT_SCRATCH "/file", 125, "approval-required");
    g_assert_false(pbt_exists(PBT_SCRATCH "/file"));
    pbt_rule("if (id == 'run-as-root') return NO;");
    assert_script("sudo -n true", 125, "policy denies");
    assert_script("sudo -v", 125, "policy denies");
    assert_script("sudo -n -u postgres true", 0, "");
}

static void test_approval(void)
{
    g_autoptr(PbtProcess) script = start_script("sudo id -un");
    g_autofree char *job = NULL;

    pbt_expect(script, "planctl approve");
    job = pbt_shell_output("alice", "planctl jobs --json | jq -r '.[0].job'");
    pbt_approve(job);
    g_assert_cmpint(pbt_finish(script), ==, 0);
    g_assert_cmpstr(script->out, ==, "root\n");
}

static void test_preserved_environment(void)
{
    pbt_allow_all();
    assert_script("X='a b' PGPASSWORD=p sudo -E printenv X PGPASSWORD HOME", 0,
                  "a b\np\n/home/alice\n");
    assert_script("sudo -EH printenv HOME", 0, "/root\n");
    assert_script("MY_TOKEN=t PERL5OPT=-w sudo -E printenv MY_TOKEN PERL5OPT", 1, "");
}

static void test_listing(void)
{
    pbt_rule("if (action.lookup('program') == '/usr/bin/rm') return NO;");
    assert_script("sudo -n -l mkdir a; sudo -l rm a", 1, "/usr/bin/mkdir a\n");
    pbt_rule("return NO;");
    assert_script("sudo -l | cut -d ' ' -f 1-5; exit ${PIPESTATUS[0]}", 1,
                  "User alice is not allowed\n");
    g_assert_cmpuint(pbt_count_records(NULL, "requested"), ==, 0);
}

static void test_background(void)
{
    g_autoptr(PbtProcess) script = start_script("sudo -b " PBT_BIN "/gate; echo back $?");
    g_autofree char *job = expect_pending(script);

    pbt_shell("root", "planctl show %s | grep 'may leave processes running'", job);
    pbt_assert_lacks(script->out, "back");
    pbt_approve(job);
    pbt_expect(script, "back 0");
    pbt_wait_at_gate();
    assert_state(job, "running");
    pbt_open_gate();
    g_autoptr(JsonObject) result = outcome_of(job);

    pbt_assert_json(result, "{'state':'succeeded'}");
    assert_script("sudo -nb id", 125, "approval-required");
}

static void test_no_password_is_kept(void)
{
    pbt_allow_all();
    assert_script("echo pass''word-1 | { sudo -S id -un; cat; }", 0, "root\npassword-1\n");
    assert_script("planctl run -c 'echo password-1 | sudo -S id'", 125, "no password");
    pbt_shell("root", "test -z \"$(grep -rl password-1 /var/lib/planbroker; journalctl -o export | "
                      "grep -a password-1)\"");
}

static void test_refused_options(void)
{
    static const char *const cases[][2] = {
        {"sudo -P true", "\"-P\""},          {"sudo -g '#4' true", "not a number"},
        {"sudo -R / true", "sudo chroot"},   {"sudoedit", "needs a file"},
        {"sudo -es /etc/hosts", "takes no"}, {"sudo --nonsense true", "no option"},
        {"sudo -u", "needs a value"},        {"sudo", "needs a command"},
        {"sudo ''", "not a program"},        {"sudo -u '#0' true", "not a number"},
    };

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_script(cases[i][0], 125, cases[i][1]);
    g_assert_cmpint(pbt_daemon_pid(), ==, 0);
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/sudo/everyday-forms-behave-as-scripts-expect", test_everyday_forms);
    pbt_add("/sudo/only-named-variables-and-the-locale-get-through", test_variables);
    pbt_add("/sudo/input-comes-from-a-pipe-or-a-file-and-no-terminal", test_input);
    pbt_add("/sudo/a-socket-or-a-device-is-input", test_a_socket_or_a_device_is_input);
    pbt_add("/sudo/no-input-is-shown-as-none", test_no_input_is_shown_as_none);
    pbt_add("/sudo/a-command-takes-only-what-it-reads", test_a_command_takes_only_what_it_reads);
    pbt_add("/sudo/a-command-that-reads-nothing-outlives-its-caller",
            test_a_command_that_reads_nothing_outlives_its_caller);
    pbt_add("/sudo/two-outputs-keep-their-order", test_two_outputs_keep_their_order);
    pbt_add("/sudo/signals-end-it-as-they-end-sudo", test_signals_end_it_as_they_end_sudo);
    pbt_add("/sudo/ctrl-c-leaves-nothing-behind", test_ctrl_c_leaves_nothing_behind);
    pbt_add("/sudo/probes-succeed-unless-policy-denies", test_probes);
    pbt_add("/sudo/a-command-waits-for-approval", test_approval);
    pbt_add("/sudo/preserving-the-environment-passes-what-is-safe", test_preserved_environment);
    pbt_add("/sudo/listing-asks-policy-and-no-person", test_listing);
    pbt_add("/sudo/the-background-begins-after-the-approval", test_background);
    pbt_add("/sudo/no-password-is-read-or-kept", test_no_password_is_kept);
    pbt_add("/sudo/an-option-that-cannot-be-honoured-is-an-error", test_refused_options);
    return g_test_run();
}
