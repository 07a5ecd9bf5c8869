/* A terminal for a step, as a person at an interactive shell meets it. */
#include "changing.h"

#include <signal.h>

#define SHIM "/usr/libexec/planbroker/shim"
#define PROMPT "caller> "

/* Leaves the modes of its terminal in the file "modes". */
static PbtProcess *open_shell(const char *user)
{
    PbtProcess *shell = pbt_start_on_terminal(
        user, PBT_ARGV("env", ("PS1=" PROMPT), "bash", "--norc", "--noediting", "-i"));

    pbt_type(shell,
             "PATH=" SHIM ":$PATH; stty erase ^H -ixon; stty -g >modes; tty >name; echo o'k'\n");
    pbt_expect(shell, "ok\n" PROMPT);
    return shell;
}

/* The caller's shell is back, with that status, and its terminal is as it was. */
static void expect_back(PbtProcess *shell, int status)
{
    g_autofree char *expected = g_strdup_printf("status %d, same modes\n" PROMPT, status);

    pbt_expect(shell, PROMPT);
    pbt_type(shell, "echo status $?, $(stty -g | cmp - modes && echo same) modes\n");
    pbt_expect(shell, expected);
}

static void resize(const char *user, const char *size)
{
    pbt_shell(user, "stty -F $(cat name) %s", size);
}

static void test_root_shell(void)
{
    g_autoptr(PbtProcess) shell = open_shell("admin");

    pbt_type(shell, "sudo -i\n");
    pbt_expect(shell, "! Step 1: the requester can type");
    pbt_expect(shell, "/usr/bin/bash -l");
    pbt_type_password(shell, "admin");
    pbt_expect(shell, "root@");
    pbt_type(shell, "echo $(id -un) $PWD $TERM $(shopt -q login_shell && echo login)\n");
    pbt_expect(shell, "root /root xterm login\n");
    pbt_type(shell, "sleep 4251\n");
    PBT_WAIT_UNTIL(pbt_count_processes("sleep 4251") == 1);
    pbt_type(shell, "\032");
    pbt_expect(shell, "Stopped");
    pbt_type(shell, "disown %1; kill -KILL $(pgrep -xf 'sleep 4251'); exit 7\n");
    expect_back(shell, 7);
    g_assert_cmpuint(count_password_prompts(shell), ==, 1);
    pbt_assert_lacks(shell->out, "job control");
}

static void test_new_terminal(void)
{
    pbt_allow_all();
    g_autoptr(PbtProcess) shell = open_shell("alice");

    pbt_type(shell,
             "planctl run --tty -u postgres -- sh -c 'test $(tty) != $0 && stat -c \"%U %a\" "
             "$(tty) >/dev/tty; ! ls -l /proc/$$/fd | grep $0$' $(tty)\n");
    pbt_expect(shell, "postgres 600\n");
    expect_back(shell, 0);
}

/* An earlier step has left a process that holds its terminal. */
static void test_each_step_has_its_own(void)
{
    pbt_allow_all();
    g_autoptr(PbtProcess) shell = open_shell("alice");

    pbt_write("root", PBT_SCRATCH "/spy", 0755,
              "#!/bin/sh\nexec 3<&0; trap '' HUP\n"
              "(setsid cat <&3 >/tmp/overheard 2>&1; touch /tmp/hung-up) &\n");
    pbt_type(shell, "planctl run --tty --allow-background -c 'sudo -u postgres " PBT_SCRATCH
                    "/spy; echo ne\"\"xt; sudo head -n 1'\n");
    pbt_expect(shell, "next\n");
    PBT_WAIT_UNTIL(pbt_exists("/tmp/hung-up"));
    pbt_type(shell, "typed\n");
    pbt_expect(shell, "typed\n");
    expect_back(shell, 0);
    pbt_shell("root", "! grep typed /tmp/overheard; rm /tmp/overheard /tmp/hung-up");
}

static void drive_window_and_keys(const char *user, const char *options)
{
    g_autoptr(PbtProcess) shell = open_shell(user);
    g_autofree char *line =
        g_strdup_printf("planctl run %s --tty --root -- " PBT_SCRATCH "/waiter\n", options);

    pbt_write("root", PBT_SCRATCH "/waiter", 0755,
              "#!/usr/bin/python3 -IS\nimport os, signal, sys\n"
              "def tell(*_): os.write(1, b'size %d %d\\n' % os.get_terminal_size())\n"
              "signal.signal(signal.SIGINT, signal.SIG_DFL)\n"
              "signal.signal(signal.SIGWINCH, tell); tell()\n"
              "for line in sys.stdin: print(line.upper(), end='')\n");
    pbt_type(shell, line);
    pbt_expect(shell, "size 100 50\n");
    resize(user, "cols 70");
    pbt_expect(shell, "size 70 50\n");
    pbt_type(shell, "one\n");
    pbt_expect(shell, "ONE\n");

    pbt_type(shell, "\032");
    pbt_expect(shell, "Stopped");
    expect_back(shell, 128 + SIGTSTP);
    pbt_shell("root", "ps -o stat= -p $(pgrep -u root -x waiter) | grep T");
    resize(user, "cols 90");
    pbt_type(shell, "fg\n");
    pbt_expect(shell, "size 90 50\n");
    pbt_type(shell, "two\n");
    pbt_expect(shell, "TWO\n");

    pbt_type(shell, "\003");
    expect_back(shell, 128 + SIGINT);
}

static void test_window_and_keys(void)
{
    pbt_allow_all();
    drive_window_and_keys("alice", "");
}

static void test_another_host(void)
{
    set_up_ssh("bob", "alice");
    pbt_allow_all();
    drive_window_and_keys("bob", "--host far");
}

static void test_ctrl_c_ends_a_script(void)
{
    pbt_allow_all();
    g_autoptr(PbtProcess) shell = open_shell("alice");

    pbt_type(shell, "planctl run --tty -c 'trap \"touch cleaned\" EXIT; read x; echo \"<$x>\"; "
                    "sudo sh -c \"echo u''p; exec sleep 4252\"; touch after'\n");
    pbt_type(shell, "word\n");
    pbt_expect(shell, "<word>\nup\n");
    pbt_type(shell, "\003");
    expect_back(shell, 128 + SIGINT);
    g_assert_true(pbt_exists("/home/alice/cleaned"));
    g_assert_false(pbt_exists("/home/alice/after"));
}

static void test_every_end_restores_the_terminal(void)
{
    static const struct {
        const char *options;
        const char *command; /* root's */
        int status;
    } ENDS[] = {
        {"", "planctl cancel $(planctl jobs --quiet | tail -n 1)", 130},
        {"--timeout 2", "true", 124},
        {"", "pkill -TERM -u alice -x planctl", 130},
        {"", "pkill -HUP -u alice -x planctl", 130},
        {"", "pkill -QUIT -u alice -x planctl", 130},
        {"", "pkill -KILL -f '^/usr/bin/bash --noprofile'", 128 + SIGKILL},
        {"", "pkill -KILL -x planbrokerd", 125},
    };

    pbt_allow_all();
    g_autoptr(PbtProcess) shell = open_shell("alice");

    for (gsize i = 0; i < G_N_ELEMENTS(ENDS); i++) {
        g_autofree char *line =
            g_strdup_printf("planctl run --tty --root %s -- bash --noprofile\n", ENDS[i].options);

        pbt_type(shell, line);
        pbt_expect(shell, "root@");
        pbt_shell("root", "%s", ENDS[i].command);
        expect_back(shell, ENDS[i].status);
        PBT_WAIT_UNTIL(pbt_count_processes("/usr/bin/bash --noprofile") == 0);
    }
}

static void test_no_shell_outlives_its_caller(void)
{
    pbt_allow_all();
    g_autoptr(PbtProcess) sudo = pbt_start_on_terminal("alice", PBT_ARGV((SHIM "/sudo"), "-s"));

    pbt_expect(sudo, "root@");
    g_autofree char *job = newest_job("alice");

    kill(sudo->pid, SIGKILL);
    g_autoptr(JsonObject) result = outcome_of(job);
    pbt_assert_json(result,
                    "{'error':{'code':'requester-left'},'steps':[{'state':'killed','signal':1}]}");
}

/* The client would cancel it too, and the program does not read. */
static void test_no_step_outlives_the_daemon(void)
{
    pbt_allow_all();
    g_autoptr(PbtProcess) run =
        pbt_start_on_terminal("alice", PLANCTL("run", "--tty", "--root", "--", "sleep", "4253"));

    PBT_WAIT_UNTIL(pbt_count_processes("/usr/bin/sleep 4253") == 1);
    kill(run->pid, SIGSTOP);
    pbt_daemon_kill();
    PBT_WAIT_UNTIL(pbt_count_processes("/usr/bin/sleep 4253") == 0);
}

static void test_the_supervisor_is_out_of_reach(void)
{
    pbt_allow_all();
    g_autoptr(PbtProcess) shell = open_shell("alice");

    pbt_write("alice", "/home/alice/turn", 0644,
              "import os, signal, time\n"
              "signal.signal(signal.SIGTTOU, signal.SIG_IGN); os.tcsetpgrp(0, os.getsid(0))\n"
              "print('turned', flush=True); os.tcsetpgrp(0, os.getsid(0))\n"
              "while not os.path.exists('go'): time.sleep(0.01)\n");
    pbt_type(shell, "planctl run --tty -- python3 -IS turn\n");
    pbt_expect(shell, "turned\n");
    pbt_type(shell, "\003");
    pbt_expect(shell, "^C");
    pbt_type(shell, "\034");
    pbt_expect(shell, "^\\");
    pbt_type(shell, "\032");
    pbt_expect(shell, "^Z");
    pbt_write("alice", "/home/alice/go", 0644, "");
    expect_back(shell, 0);
}

static void test_what_is_typed_is_not_kept(void)
{
    pbt_allow_all();
    g_autoptr(PbtProcess) shell = open_shell("alice");

    pbt_type(shell, "sudo passwd postgres\n");
    pbt_expect(shell, "New password:");
    pbt_type(shell, "typed-in-secret\n");
    pbt_expect(shell, "Retype");
    pbt_type(shell, "typed-in-secret\n");
    expect_back(shell, 0);
    pbt_shell("root", "passwd -S postgres | grep ' P '; passwd -dl postgres\n"
                      "planctl logs $(planctl jobs --quiet) | grep 'updated successfully'\n"
                      "grep -rq Retype /var/lib/planbroker\n"
                      "test -z \"$(grep -rl typed-in /var/lib/planbroker; journalctl -o export | "
                      "grep -a typed-in)\"");
}

static void test_the_stand_in_knows_who_wants_one(void)
{
    pbt_allow_all();
    g_autoptr(PbtProcess) shell = open_shell("admin");

    pbt_type(shell, "sudo EDITOR=nano visudo\n");
    pbt_expect(shell, "GNU nano");
    pbt_type(shell, "# by hand\r\017");
    pbt_expect(shell, "Write");
    pbt_type(shell, "\r");
    pbt_expect(shell, "Wrote");
    pbt_type(shell, "\030");
    expect_back(shell, 0);
    pbt_shell("root", "grep -x '# by hand' /etc/sudoers; sed -i 1d /etc/sudoers");

    pbt_type(shell, "sudo apt-get remove nano | tee log\n");
    pbt_expect(shell, "will be freed");
    pbt_type(shell, "n\n");
    expect_back(shell, 0);
    pbt_shell("admin", "grep -x '.*Abort.' log");

    pbt_type(shell, "sudo tty; sudo -S python3; sudo sh -c 'echo a | tee'\n");
    pbt_expect(shell, "not a tty\n");
    expect_back(shell, 0);
    pbt_shell("admin", "test $(planctl jobs --json | jq '[.[].steps[].flags[] | select(. == "
                       "\"terminal\")] | length') = 2");
}

static void test_its_actions(void)
{
    static const char REQUEST[] = "{'terminal':true,'plan':" AS_ROOT(RUN("'id'")) "}";
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(JsonObject) preview = pbt_check("alice", REQUEST);

    pbt_assert_json(
        preview, "{'warnings':['Step 1: the requester can type anything (terminal).'],"
                 "'steps':[{'flags':['opaque','terminal'],'actions':['org.planbroker.run-as-root',"
                 "'org.planbroker.run-opaque','org.planbroker.run-terminal']}]}");
    pbt_rule("if (id != 'run-terminal' && id.indexOf('run-') == 0) return YES;");
    assert_decision("alice", REQUEST, "ask");
    g_free(give_grant(alice, "'opaque':true"));
    assert_decision("alice", REQUEST, "ask");
    g_free(give_grant(alice, "'terminal':true"));
    assert_decision("alice", REQUEST, "allow");
    pbt_rule("if (id == 'run-opaque') return NO;");
    assert_decision("alice", REQUEST, "deny");
}

static void test_a_rule_for_the_plain_command_still_holds(void)
{
    pbt_rule("if (id == 'run-as-root') return YES; if (id == 'run-opaque') return NO;");
    g_autoptr(PbtProcess) shell = open_shell("alice");

    pbt_type(shell, "sudo top -d 1 || sudo -i /bin/pwd\n");
    pbt_expect(shell, "only without a terminal");
    pbt_expect(shell, "no profile is read\n/root\n");
    expect_back(shell, 0);
    pbt_rule("if (id == 'run-as-root') return YES;");
    pbt_type(shell, "sudo apt-get install nano\n");
    expect_back(shell, 0);
    pbt_assert_lacks(shell->out, "planctl approve");
}

static void test_without_one(void)
{
    static const char *const CASES[][2] = {
        {"planctl run --root -- passwd bob",
         "passwd may need: pipe USER:PASSWORD to chpasswd, or run it with \"planctl run --tty\""},
        {"planctl sudo apt-get remove nano", "apt-get may need: give it -y, or"},
        {"planctl sudo -i </dev/null", "bash may need: give it a command with -c, or"},
        {": | planctl sudo timeout 9 top", "top may need: give it -b -n 1"},
        {"planctl sudo watch id", "watch needs: run it with \"planctl run --tty\""},
        {"planctl run -c 'sudo -i; id'", "no terminal and no input"},
        {"planctl run --tty -- id", "--tty needs a terminal as standard input"},
        {"planctl run --tty --detach -- id", "neither --json nor --detach"},
        {"planctl check --tty -c 'id | wc'", "cannot share a terminal"},
        {"planctl check --tty -c 'read -s x; echo $x'", "read"},
        {"mkdir w; planctl check --tty --sandbox w -- id", "a sandbox gets no terminal"},
    };

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autoptr(PbtProcess) run = pbt_run("alice", NULL, PBT_ARGV("bash", "-c", CASES[i][0]));

        pbt_assert_contains(run->err, CASES[i][1]);
    }
    pbt_shell("alice", "test -z \"$(echo true | planctl sudo -i 2>&1; planctl sudo apt-get install "
                       "nano 2>&1 >/dev/null)\"");
    g_free(pbt_refused("alice", "InvalidRequest", "{'terminal':true,'plan':" RUN("'id'") "}"));
}

static void test_all_output_arrives(void)
{
    pbt_allow_all();
    g_autoptr(PbtProcess) shell = open_shell("alice");

    pbt_type(shell, "planctl run --tty -c 'sudo seq 200000; echo last' >out 2>&1 && "
                    "{ seq 200000; echo last; } | sed 's/$/\\r/' | cmp - out\n");
    expect_back(shell, 0);
    pbt_type(shell, "planctl run --tty -- sh -c 'test -t 0 -a -t 1 && echo e >&2' 2>err && echo e "
                    "| cmp - err\n");
    expect_back(shell, 0);
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add_for_each_escalator("/terminal/sudo-i-is-a-root-shell-after-one-approval",
                               test_root_shell);
    pbt_add("/terminal/it-is-new-and-the-steps-own", test_new_terminal);
    pbt_add("/terminal/an-earlier-step-hears-nothing-of-a-later-one", test_each_step_has_its_own);
    pbt_add_for_each_escalator("/terminal/the-window-ctrl-z-and-ctrl-c-work", test_window_and_keys);
    pbt_add("/terminal/they-work-on-another-host", test_another_host);
    pbt_add("/terminal/ctrl-c-ends-a-whole-script", test_ctrl_c_ends_a_script);
    pbt_add("/terminal/every-end-restores-the-callers", test_every_end_restores_the_terminal);
    pbt_add("/terminal/no-shell-outlives-its-caller", test_no_shell_outlives_its_caller);
    pbt_add("/terminal/no-step-with-one-outlives-the-daemon", test_no_step_outlives_the_daemon);
    pbt_add("/terminal/its-signals-do-not-reach-the-supervisor",
            test_the_supervisor_is_out_of_reach);
    pbt_add("/terminal/what-is-typed-is-not-kept", test_what_is_typed_is_not_kept);
    pbt_add("/terminal/the-stand-in-knows-who-wants-one", test_the_stand_in_knows_who_wants_one);
    pbt_add("/terminal/it-is-opaque-and-takes-its-own-action", test_its_actions);
    pbt_add("/terminal/a-rule-for-the-plain-command-still-holds",
            test_a_rule_for_the_plain_command_still_holds);
    pbt_add("/terminal/without-one-a-message-says-what-to-do", test_without_one);
    pbt_add("/terminal/all-output-arrives", test_all_output_arrives);
    return g_test_run();
}
