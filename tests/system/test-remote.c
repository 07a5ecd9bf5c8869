/* --host, through a real sshd. bob is the local user; on the host "far" he is alice. */
#include "client.h"

#include <signal.h>

#define FAR(...) PLANCTL("--host", "far", __VA_ARGS__)

static void set_up(void)
{
    set_up_ssh("bob", "alice");
    pbt_allow_all();
}

static void drop_connection(const PbtProcess *planctl)
{
    pbt_shell("root", "kill -KILL $(pgrep --parent %d --exact ssh)", planctl->pid);
}

static void test_no_remote_shell_reads_the_request(void)
{
    set_up();
    pbt_write("alice", "/home/alice/.bashrc", 0644, "echo Welcome; printf 'no newline'\n");
    g_autoptr(PbtProcess) run =
        pbt_run("bob", NULL,
                FAR("run", "--root", "--", "sh", "-c", "echo \"$1\" $SUDO_USER; pwd >&2; exit 9",
                    "sh", "$(touch x) 'a  b' ; *"));

    pbt_assert_status(run, 9);
    g_assert_cmpstr(run->out, ==, "$(touch x) 'a  b' ; * alice\n");
    g_assert_cmpstr(run->err, ==, "/home/alice\n");
    g_assert_false(pbt_exists("/home/alice/x"));
}

static void test_home_and_variables_are_the_remote_users(void)
{
    set_up();
    pbt_write("alice", "/home/alice/sub/file", 0644, "");
    g_autoptr(PbtProcess) run =
        pbt_run("bob", NULL, FAR("run", "--cwd", "~/sub", "-c", "echo ~ $USER * && sudo pwd"));

    pbt_assert_status(run, 0);
    g_assert_cmpstr(run->out, ==, "/home/alice alice file\n/home/alice/sub\n");
}

static void test_binary_data_goes_both_ways(void)
{
    set_up();
    pbt_configure("MaxOutputBytes=1M");
    pbt_shell("bob", "set -eo pipefail; head -c 8M /dev/urandom >in;"
                     "planctl run --host far --stdin -- cat <in | cmp - in");
}

static void test_every_command_works_there(void)
{
    set_up();
    pbt_shell("bob", "set -eo pipefail; far() { planctl \"$1\" --host=far \"${@:2}\"; };"
                     "printf 'ControlMaster auto\\nControlPath ~/ssh\\nControlPersist 60\\n' "
                     ">>.ssh/config;"
                     "echo '{\"op\":\"run\",\"argv\":[\"id\"]}' >plan.json;"
                     "far check plan.json | grep 'as alice';"
                     "job=$(far run --detach -- sh -c 'echo begun; exec sleep 4244');"
                     "far jobs | grep $job; far show $job | grep running;"
                     "until far logs $job | grep begun; do :; done;"
                     "far cancel $job; far wait $job || test $? = 130;"
                     "far logs -f $job | grep begun; far doctor | grep 'planbrokerd answers'");
}

static void test_errors_keep_their_words(void)
{
    set_up();
    g_autoptr(PbtProcess) invalid = pbt_run("bob", NULL, FAR("run", "-u", "nosuch", "--", "id"));
    g_autoptr(PbtProcess) closed = pbt_planctl("bob", "jobs", "--host", "ssh://127.0.0.1:1");
    g_autoptr(PbtProcess) stranger = pbt_planctl("bob", "jobs", "--host", "admin@far");
    g_autoptr(PbtProcess) option = pbt_planctl("bob", "doctor", "--host=-oProxyCommand=touch x");

    pbt_assert_status(invalid, 125);
    pbt_assert_contains(invalid->err, "nosuch");
    pbt_assert_lacks(invalid->err, "GDBus");
    pbt_assert_status(closed, 125);
    pbt_assert_contains(closed->err, "Connection refused");
    pbt_assert_status(stranger, 125);
    pbt_assert_contains(stranger->err, "Permission denied");
    pbt_assert_status(option, 125);
    pbt_assert_contains(option->err, "is not a host");
}

static void test_approval_and_audit_happen_there(void)
{
    set_up_ssh("bob", "alice");
    pbt_shell("admin", "mkdir -p .ssh");
    pbt_shell("root", "install -o admin -m 600 ~alice/.ssh/authorized_keys ~admin/.ssh");
    g_autoptr(PbtProcess) run = pbt_start("bob", NULL, FAR("run", "--root", "--", "id", "-u"));
    g_autofree char *job = expect_pending(run);
    g_autoptr(PbtProcess) console =
        pbt_start_on_terminal("bob", PLANCTL("approve", "--host", "admin@far", job));

    pbt_assert_contains(run->err, "planctl approve --host far ");
    type_admins_password_far(console);
    pbt_expect(console, "[y/N] ");
    pbt_type(console, "y\n");
    g_assert_cmpint(pbt_finish(console), ==, 0);
    g_assert_cmpuint(count_password_prompts(console), ==, 1);
    g_assert_cmpint(pbt_finish(run), ==, 0);
    g_assert_cmpstr(run->out, ==, "0\n");
    pbt_shell("bob", "planctl audit --host admin@far --since '1 hour ago' %s | grep admin", job);
}

static void test_a_denial_carries_any_sentence(void)
{
    set_up_ssh("bob", "alice");
    g_autoptr(PbtProcess) run = pbt_start("alice", NULL, PLANCTL("run", "--root", "--", "id"));
    g_autofree char *job = expect_pending(run);
    g_autoptr(PbtProcess) deny = pbt_run("bob", NULL, FAR("deny", job, "--reason", "$(id), 5% ~"));

    pbt_assert_status(deny, 0);
    g_assert_cmpint(pbt_finish(run), ==, 125);
    pbt_assert_contains(run->err, "$(id), 5% ~");
}

static void test_a_dropped_connection_loses_and_repeats_nothing(void)
{
    set_up();
    g_autoptr(PbtProcess) run =
        pbt_start("bob", NULL, FAR("run", "--", "sh", "-c", "echo ran >>runs; " GATED "; exit 4"));

    pbt_expect(run, "before\n");
    drop_connection(run);
    pbt_open_gate();
    g_assert_cmpint(pbt_finish(run), ==, 4);
    g_assert_cmpstr(run->out, ==, "before\nafter\n");
    pbt_assert_file("/home/alice/runs", "ran\n");
}

static void test_a_pending_job_survives_a_dropped_connection(void)
{
    set_up_ssh("bob", "alice");
    g_autoptr(PbtProcess) run = pbt_start("bob", NULL, FAR("run", "--root", "--", "id", "-u"));
    g_autofree char *job = expect_pending(run);

    pbt_shell("root", "systemctl stop ssh");
    drop_connection(run);
    PBT_WAIT_UNTIL(pbt_count_processes("planctl relay") == 0);
    pbt_approve(job);
    pbt_shell("root", "systemctl start ssh");
    g_assert_cmpint(pbt_finish(run), ==, 0);
    g_assert_cmpstr(run->out, ==, "0\n");
}

static void test_input_that_was_cut_off_is_a_failure(void)
{
    set_up();
    g_autoptr(PbtProcess) run =
        pbt_start_piped("bob", FAR("run", "--stdin", "--", "sh", "-c",
                                   "trap '' TERM; timeout 2 cat && touch whole"));

    pbt_type(run, "half\n");
    pbt_expect(run, "half\n");
    drop_connection(run);
    g_assert_cmpint(pbt_finish(run), ==, 125);
    pbt_assert_contains(run->err, "before all input was sent");
    g_assert_false(pbt_exists("/home/alice/whole"));
    g_autofree char *job = newest_job("alice");

    assert_state(job, "cancelled");
}

static void test_idle_input_lets_a_command_survive_a_drop(void)
{
    set_up();
    pbt_write("alice", "/home/alice/gated", 0644, GATED);
    g_autoptr(PbtProcess) idle = pbt_start_piped("bob", FAR("sudo", "sh", "gated"));

    pbt_expect(idle, "before\n");
    drop_connection(idle);
    pbt_open_gate();
    g_assert_cmpint(pbt_finish(idle), ==, 0);
    g_assert_cmpstr(idle->out, ==, "before\nafter\n");

    g_autoptr(PbtProcess) late = pbt_start_piped("bob", FAR("sudo", "sh", "-c", "echo begun; cat"));

    pbt_expect(late, "begun\n");
    drop_connection(late);
    pbt_type(late, "too late\n");
    g_assert_cmpint(pbt_finish(late), ==, 125);
    pbt_assert_contains(late->err, "before all input was sent");
}

static void test_streams_behave_as_they_do_here(void)
{
    set_up();
    pbt_write("alice", "/home/alice/turns", 0644,
              "read i; while [ $i -lt 500 ]; do echo $((i+=1)); echo $((i+=1)) >&2; done\n");
    pbt_shell("bob",
              "{ echo 0; seq 501 900000; } | { planctl sudo --host far sh turns 2>&1; cat; } |"
              "cmp - <(seq 900000)");
}

static void test_ctrl_c_cancels_the_remote_job(void)
{
    set_up();
    g_autoptr(PbtProcess) run =
        pbt_start_on_terminal("bob", FAR("run", "--root", "--", "sh", "-c", GATED));

    pbt_expect(run, "before\n");
    pbt_type(run, "\003");
    g_assert_cmpint(pbt_finish(run), ==, 130);
    g_autofree char *job = newest_job("alice");

    assert_state(job, "cancelled");
    PBT_WAIT_UNTIL(pbt_count_processes("planctl relay") == 0);
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/remote/no-remote-shell-reads-the-request", test_no_remote_shell_reads_the_request);
    pbt_add("/remote/home-and-variables-are-the-remote-users",
            test_home_and_variables_are_the_remote_users);
    pbt_add("/remote/binary-data-goes-both-ways", test_binary_data_goes_both_ways);
    pbt_add("/remote/every-command-works-there", test_every_command_works_there);
    pbt_add("/remote/errors-keep-their-words", test_errors_keep_their_words);
    pbt_add("/remote/approval-and-audit-happen-there", test_approval_and_audit_happen_there);
    pbt_add("/remote/a-denial-carries-any-sentence", test_a_denial_carries_any_sentence);
    pbt_add("/remote/a-dropped-connection-loses-and-repeats-nothing",
            test_a_dropped_connection_loses_and_repeats_nothing);
    pbt_add("/remote/a-pending-job-survives-a-dropped-connection",
            test_a_pending_job_survives_a_dropped_connection);
    pbt_add("/remote/input-that-was-cut-off-is-a-failure",
            test_input_that_was_cut_off_is_a_failure);
    pbt_add("/remote/idle-input-lets-a-command-survive-a-drop",
            test_idle_input_lets_a_command_survive_a_drop);
    pbt_add("/remote/streams-behave-as-they-do-here", test_streams_behave_as_they_do_here);
    pbt_add("/remote/ctrl-c-cancels-the-remote-job", test_ctrl_c_cancels_the_remote_job);
    return g_test_run();
}
