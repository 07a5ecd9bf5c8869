/* With pam_faillock, a prompt that nobody answered is no failed login. */
#include "client.h"
#include "value-nodes.h"

#include <signal.h>

#define HELPER ".*/polkit-agent-helper-1.*"

static void use_faillock(void)
{
    pbt_write("root", "/etc/pam.d/polkit-1", 0644,
              "auth requisite pam_faillock.so preauth\n"
              "auth [success=1 default=bad] pam_unix.so nodelay\n"
              "auth [default=die] pam_faillock.so authfail nodelay\n"
              "auth required pam_permit.so\n"
              "account required pam_unix.so\n");
    pbt_shell("root", "faillock --user admin --reset");
}

static void assert_failed_logins(int expected)
{
    PBT_WAIT_UNTIL(pbt_count_processes(HELPER "|.*/pkttyagent .*") == 0);

    g_autofree char *count =
        pbt_shell_output("root", "faillock --user admin | grep -c ' V$' || true");
    g_assert_cmpint(g_ascii_strtoll(count, NULL, 10), ==, expected);
}

/* Returns once planctl has a second writer on the pipe that the password would go through. */
static void wait_for_prompt(PbtProcess *planctl)
{
    g_autoptr(PbtProcess) writers = NULL;

    pbt_expect(planctl, "Password: ");
    writers =
        pbt_start("root", NULL,
                  PBT_ARGV("sh", "-c",
                           "pipe=$(readlink /proc/$(pgrep ^polkit-agent-he)/fd/0 | tr -dc 0-9)\n"
                           "until ls -l $(pgrep -x planctl | sed 's|.*|/proc/&/fd|') | "
                           "grep -q \"pipe:.$pipe\"; do sleep 0.01; done"));
    pbt_assert_status(writers, 0);
}

/* The shell keeps the terminal from hanging up when planctl has ended. */
static PbtProcess *start_prompt(void)
{
    use_faillock();

    PbtProcess *shell = pbt_start_on_terminal(
        "alice",
        PBT_ARGV("sh", "-c", "trap : INT; planctl run --root -- true; echo status $?; read x"));
    return shell;
}

static void test_a_wrong_password_counts(void)
{
    g_autoptr(PbtProcess) run = start_prompt();

    pbt_type_password(run, "alice");
    pbt_expect(run, "status 125");
    assert_failed_logins(1);
}

static void test_a_prompt_that_times_out_does_not(void)
{
    pbt_configure("ApprovalTimeout=2");
    g_autoptr(PbtProcess) run = start_prompt();

    pbt_expect(run, "Password: ");
    pbt_expect(run, "nobody answered");
    assert_failed_logins(0);
}

static void test_a_prompt_that_the_console_answers_does_not(void)
{
    g_autoptr(PbtProcess) run = start_prompt();
    g_autofree char *job = expect_pending(run);

    pbt_expect(run, "Password: ");
    pbt_approve(job);
    pbt_expect(run, "status 0");
    assert_failed_logins(0);
}

static void test_a_consoles_prompt_that_is_overtaken_does_not(void)
{
    g_autoptr(PbtClient) admin = pbt_client_new("admin");
    g_autofree char *job = pbt_submit(admin, AS_ROOT(RUN("'true'")));

    use_faillock();
    json_object_unref(pbt_wait_for_approval(admin, job, "console"));
    g_autoptr(PbtProcess) console =
        pbt_start_on_terminal("admin", PBT_ARGV("sh", "-c", "planctl approve \"$0\"; read x", job));
    pbt_expect(console, "[y/N]");
    pbt_type(console, "y\n");
    pbt_expect(console, "Password: ");
    pbt_cancel(admin, job);
    pbt_expect(console, "no longer pending");
    assert_failed_logins(0);
}

static void test_a_key_that_ends_the_prompt_does_not(void)
{
    static const char *const KEYS[] = {"\003", "\004"};

    for (gsize i = 0; i < G_N_ELEMENTS(KEYS); i++) {
        g_autoptr(PbtProcess) run = start_prompt();

        wait_for_prompt(run);
        pbt_type(run, KEYS[i]);
        assert_failed_logins(0);
    }
}

static void test_a_planctl_that_is_killed_does_not(void)
{
    g_autoptr(PbtProcess) run = start_prompt();

    pbt_expect(run, "Password: ");
    pbt_shell("root", "pkill -KILL --parent %d", run->pid);
    assert_failed_logins(0);
}

/* The session's leader ignores the hang-up, so only the agent learns of it. */
static void test_a_terminal_that_hangs_up_does_not(void)
{
    use_faillock();
    g_autoptr(PbtProcess) script = pbt_start_on_terminal(
        "alice", PBT_ARGV("script", "-qc", "trap '' HUP; planctl run --root -- true", "/dev/null"));

    wait_for_prompt(script);
    g_assert_no_errno(kill(script->pid, SIGKILL));
    assert_failed_logins(0);
}

/* One agent asks both questions, each through a helper of its own. */
static void test_a_hang_up_at_a_later_prompt_does_not(void)
{
    g_autofree char *plan = pbt_json(
        SEQ(AS_ROOT(RUN("'true'")), CAPTURE("v", RUN("'pwd'")), AS_ROOT(RUN("'ls'", V("v")))));

    use_faillock();
    pbt_write("alice", "/home/alice/plan", 0644, plan);
    g_autoptr(PbtProcess) script = pbt_start_on_terminal(
        "alice", PBT_ARGV("script", "-qc", "trap '' HUP; planctl run plan", "/dev/null"));

    wait_for_prompt(script);
    pbt_type(script, "admin-password\n");
    wait_for_prompt(script);
    g_assert_no_errno(kill(script->pid, SIGKILL));
    assert_failed_logins(0);
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/lockout/a-wrong-password-counts", test_a_wrong_password_counts);
    pbt_add("/lockout/a-prompt-that-times-out-does-not", test_a_prompt_that_times_out_does_not);
    pbt_add("/lockout/a-prompt-that-the-console-answers-does-not",
            test_a_prompt_that_the_console_answers_does_not);
    pbt_add("/lockout/a-consoles-prompt-that-is-overtaken-does-not",
            test_a_consoles_prompt_that_is_overtaken_does_not);
    pbt_add("/lockout/a-key-that-ends-the-prompt-does-not",
            test_a_key_that_ends_the_prompt_does_not);
    pbt_add("/lockout/a-planctl-that-is-killed-does-not", test_a_planctl_that_is_killed_does_not);
    pbt_add("/lockout/a-terminal-that-hangs-up-does-not", test_a_terminal_that_hangs_up_does_not);
    pbt_add("/lockout/a-hang-up-at-a-later-prompt-does-not",
            test_a_hang_up_at_a_later_prompt_does_not);
    return g_test_run();
}
