/* What a step inherits is what it would under sudo: umask, limits, login uid and user services. */
#include "harness.h"

#define LIMITS "/etc/security/limits.d/test.conf"
#define SESSION "/etc/pam.d/planbroker-session"

static void assert_modes(const char *files, const char *modes)
{
    g_autofree char *found =
        pbt_shell_output("root", "cd /home/alice; echo $(stat -c %%a %s)", files);

    g_assert_cmpstr(found, ==, modes);
}

static void test_the_callers_umask_applies(void)
{
    pbt_allow_all();
    pbt_shell("alice", "umask 077; echo s | planctl sudo tee a; planctl run -c 'echo s >b'\n"
                       "planctl sudo sh -c 'echo s >c'; planctl run -- mkdir d");
    assert_modes("a b c d", "600 600 600 700");
}

static void test_an_escalated_umask_includes_022(void)
{
    pbt_allow_all();
    pbt_shell("alice", "umask 000; planctl sudo touch a; planctl run -- touch b");
    pbt_assert_outcome("alice", UMASK("005", AS_ROOT(TO_FILE("/home/alice/c", RUN("'true'")))),
                       "{'state':'succeeded'}");
    assert_modes("a b c", "644 666 640");
}

static void test_a_copy_of_standard_input_is_private(void)
{
    pbt_allow_all();
    pbt_shell("alice",
              "planctl run -c 'sudo cp /dev/stdin a <<<s; cp /dev/stdin b <<<s\n"
              "echo s | sudo cp /dev/stdin c; sudo id | cp /dev/stdin d'\n"
              "planctl sudo cp /dev/stdin e <<<s; echo s | planctl run --stdin -- cp /dev/stdin f");
    assert_modes("a b c d e f", "600 600 600 600 600 600");
}

static void test_a_step_cannot_write_into_roots_pipe_for_the_next(void)
{
    pbt_allow_all();
    pbt_assert_outcome(
        "alice",
        PIPE(AS_ROOT(RUN("'echo','approved'")) "," EACH(
            SH("chmod 666 /dev/stdin; echo forged >/dev/stdin") "," AS_ROOT(RUN("'cat'")))),
        "{'stdout':'approved\\n'}");
}

static void test_an_escalated_step_has_its_accounts_limits(void)
{
    pbt_allow_all();
    pbt_write("root", LIMITS, 0644, "service - nofile 8192\n");
    g_autoptr(JsonObject) result =
        pbt_execute("alice", SEQ(AS_USER("service", SH("ulimit -n")) "," SH("ulimit -n")));

    pbt_shell("root", "rm " LIMITS);
    pbt_assert_json(result, "{'stdout':'8192\\n1024\\n'}");
}

static void test_no_step_starts_without_its_session(void)
{
    pbt_allow_all();
    pbt_shell("root", "echo 'session required pam_deny.so' >>" SESSION);
    g_autoptr(JsonObject) result = pbt_execute("alice", AS_ROOT(RUN("'id'")));

    pbt_shell("root", "sed -i /pam_deny/d " SESSION);
    pbt_assert_json(result, "{'stdout':'','steps':[{'state':'not-started'}]}");
    pbt_assert_contains(pbt_string(result, "error.message"), "planbroker-session");
}

static void test_a_step_has_the_requesters_login_uid(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice", AS_USER("service", RUN("'cat','/proc/self/loginuid'")),
                       "{'stdout':'1000'}");
    pbt_shell("root", "echo $(id -u bob) >/proc/self/loginuid\n"
                      "[ $(setpriv --reuid alice planctl run --cwd / --root -- cat "
                      "/proc/self/loginuid) = $(id -u bob) ]");
}

static void test_an_own_step_reaches_the_users_services(void)
{
    pbt_allow_all();
    pbt_shell("root", "systemctl start user@1000.service");
    g_autoptr(PbtProcess) run = pbt_planctl(
        "alice", "run", "-c", "sudo true && systemctl --user daemon-reload && sudo env");

    pbt_shell("root", "systemctl stop user@1000.service user-runtime-dir@1000.service");
    pbt_assert_status(run, 0);
    pbt_assert_lacks(run->out, "XDG_RUNTIME_DIR");
}

static void test_another_name_for_the_uid_is_another_identity(void)
{
    pbt_shell("root", "useradd -o -u 1000 -G disk alias");
    pbt_rule("return id == 'run-as-self' ? YES : NO;");
    g_autoptr(JsonObject) denied = pbt_execute("alice", AS_USER("alias", RUN("'id'")));
    pbt_allow_all();
    g_autoptr(JsonObject) result = pbt_execute(
        "alice",
        SEQ(AS_USER("alias", SH("id -Gn | grep -c disk")) "," SH("id -Gn | grep -c disk")));

    pbt_shell("root", "userdel -f alias");
    pbt_assert_json(denied, "{'error':{'code':'policy-denied'}}");
    pbt_assert_json(result, "{'stdout':'1\\n0\\n'}");
}

static void test_a_rule_sees_the_timeout_umask_and_limits(void)
{
    pbt_rule("return action.lookup('timeout') == '2592000' && action.lookup('umask') == '0027' &&"
             " action.lookup('limit.seconds') == '5' && !action.lookup('limit.tasks') ? YES : NO;");
    pbt_assert_outcome(
        "alice",
        "{'timeout':2592000,'umask':'007','privileged':true,'plan':{'op':'limits','seconds':5,'do':"
        "{'op':'limits','seconds':9,'do':" TO_FILE("/srv/test/out", RUN("'true'")) "}}}",
        "{'state':'succeeded'}");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/inheritance/the-callers-umask-applies", test_the_callers_umask_applies);
    pbt_add("/inheritance/an-escalated-umask-includes-022", test_an_escalated_umask_includes_022);
    pbt_add("/inheritance/a-copy-of-standard-input-is-private",
            test_a_copy_of_standard_input_is_private);
    pbt_add("/inheritance/a-step-cannot-write-into-roots-pipe-for-the-next",
            test_a_step_cannot_write_into_roots_pipe_for_the_next);
    pbt_add_for_each_escalator("/inheritance/an-escalated-step-has-its-accounts-limits",
                               test_an_escalated_step_has_its_accounts_limits);
    pbt_add("/inheritance/no-step-starts-without-its-session",
            test_no_step_starts_without_its_session);
    pbt_add_for_each_escalator("/inheritance/a-step-has-the-requesters-login-uid",
                               test_a_step_has_the_requesters_login_uid);
    pbt_add("/inheritance/an-own-step-reaches-the-users-services",
            test_an_own_step_reaches_the_users_services);
    pbt_add("/inheritance/another-name-for-the-uid-is-another-identity",
            test_another_name_for_the_uid_is_another_identity);
    pbt_add("/inheritance/a-rule-sees-the-timeout-umask-and-limits",
            test_a_rule_sees_the_timeout_umask_and_limits);
    return g_test_run();
}
