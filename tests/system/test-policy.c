/* What polkit's rules decide, and what they are told. */
#include "harness.h"

#define MARK RUN("'touch','/srv/test/mark'")
#define DENIED "{'state':'denied','exit_code':125,'error':{'code':'policy-denied'}}"
#define RESTART RUN("'systemctl','restart','ssh'")

static void assert_decision(const char *request, const char *decision)
{
    g_autoptr(JsonObject) preview = pbt_check("alice", "%s", request);

    pbt_assert_json_at(request, preview, "{'decision':'%s'}", decision);
}

static void test_everything_asks_by_default(void)
{
    assert_decision(RUN("'true'"), "ask");
    assert_decision(AS_ROOT(RUN("'true'")), "ask");
    assert_decision(AS_USER("postgres", RUN("'true'")), "ask");
    pbt_assert_outcome("alice", "{'ask':false,'plan':" AS_ROOT(MARK) "}",
                       "{'state':'denied','error':{'code':'approval-required'}}");
    g_assert_false(pbt_exists("/srv/test/mark"));
}

static void test_root_is_not_asked(void)
{
    pbt_assert_outcome("root", AS_USER("bob", RUN("'id','-un'")),
                       "{'stdout':'bob\\n','authorized_by':'root'}");
}

static void test_check_runs_nothing(void)
{
    pbt_rule("if (id === 'run-as-root') return YES; if (id === 'run-as-user') return NO;");
    g_autoptr(JsonObject) preview =
        pbt_check("alice", SEQ(AS_ROOT(MARK) "," SH("id") "," AS_USER("bob", RUN("'id'"))));

    pbt_assert_json(preview, "{'decision':'deny','steps':["
                             "{'decision':'allow','actions':['org.planbroker.run-as-root']},"
                             "{'decision':'ask','actions':['org.planbroker.run-as-self',"
                             "'org.planbroker.run-opaque']},"
                             "{'decision':'deny','actions':['org.planbroker.run-as-user']}]}");
    assert_decision(AS_ROOT(MARK), "allow");
    g_assert_false(pbt_exists("/srv/test/mark"));
}

static void test_one_denied_step_stops_the_whole_plan(void)
{
    pbt_rule("if (/^run-/.test(id)) return action.lookup('program') === '/usr/bin/id' ? NO : YES;");
    pbt_assert_outcome("alice", AS_ROOT(SEQ(MARK "," RUN("'id'"))), DENIED);
    /* Also one that would never be reached. */
    pbt_assert_outcome("alice", AS_ROOT(ALT(MARK "," RUN("'id'"))), DENIED);
    pbt_assert_outcome("alice", AS_ROOT(FINALLY(MARK, RUN("'id'"))), DENIED);
    g_assert_false(pbt_exists("/srv/test/mark"));
    pbt_assert_outcome("alice", AS_ROOT(MARK), "{'state':'succeeded','authorized_by':'rule'}");
    g_assert_true(pbt_exists("/srv/test/mark"));
}

static void test_allowed_steps_wait_with_the_rest(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_rule("if (action.lookup('program') === '/usr/bin/touch') return YES;");
    g_autofree char *job = pbt_submit(alice, AS_ROOT(SEQ(MARK "," RUN("'id'"))));
    g_autoptr(JsonObject) pending = pbt_wait_for_approval(alice, job, "console");

    pbt_assert_json(pending, "{'steps':[{'state':'waiting'},{'state':'waiting'}]}");
    g_assert_false(pbt_exists("/srv/test/mark"));
}

static void test_rules_see_the_details_of_a_step(void)
{
    pbt_rule("var wanted = {user: 'postgres', program: '/usr/bin/printf', argc: '3',"
             "  command_line: \"/usr/bin/printf 'a b' c\", 'argv.1': 'a b', 'argv.2': 'c',"
             "  cwd: '/usr', env: 'TZ', 'env.TZ': 'UTC', stdin: 'text', flags: ''};"
             "for (var name in wanted)"
             "  if ((action.lookup(name) || '') !== wanted[name]) return NO;"
             "return id === 'run-as-user' && subject.user === 'alice' ? YES : NO;");
    assert_decision(
        AS_USER("postgres",
                CHDIR("/usr", SETENV("TZ", "UTC", FROM_TEXT("x", RUN("'/bin/printf','a b','c'"))))),
        "allow");
}

static void test_a_rule_for_a_command_allows_nothing_else(void)
{
    pbt_write("alice", "/srv/test/own/systemctl", 0755, "#!/bin/sh\n");
    pbt_write("alice", "/home/alice/systemctl", 0755, "#!/bin/sh\n");
    pbt_rule("if (id === 'run-as-root' &&"
             "    action.lookup('command_line') === '/usr/bin/systemctl restart ssh') return YES;");
    assert_decision(AS_ROOT(RESTART), "allow");
    assert_decision(AS_ROOT(TO_FILE("/etc/motd", RESTART)), "ask");
    assert_decision(AS_ROOT(FROM_FILE("/etc/shadow", RESTART)), "ask");
    assert_decision(AS_USER("postgres", RESTART), "ask");
    assert_decision(AS_ROOT("{'op':'allow-background','do':" RESTART "}"), "ask");
    assert_decision(AS_ROOT(SH("/usr/bin/systemctl restart ssh")), "ask");
    assert_decision(AS_ROOT(RUN("'systemctl','restart ssh'")), "ask");
    assert_decision(AS_ROOT(SEQ(RESTART "," RUN("'id'"))), "ask");
    assert_decision(AS_ROOT(CHDIR("/srv/test/own", RUN("'./systemctl','restart','ssh'"))), "ask");
    assert_decision(AS_ROOT(CHDIR("/home/alice", RUN("'./systemctl','restart','ssh'"))), "ask");
}

static void test_a_rule_for_an_identity_allows_only_plain_commands(void)
{
    pbt_write("alice", "/srv/test/own/tool", 0755, "#!/bin/sh\n");
    pbt_rule("if (id === 'run-as-root') return YES;");
    assert_decision(AS_ROOT(RUN("'id'")), "allow");
    assert_decision(AS_ROOT(SH("id")), "ask");
    assert_decision(AS_ROOT(RUN("'env','nice','bash','-c','id'")), "ask");
    assert_decision(AS_ROOT(RUN("'/srv/test/own/tool'")), "ask");
    assert_decision(AS_ROOT(SEQ(RUN("'id'") "," RUN("'not-there-yet'"))), "ask");
    assert_decision(AS_ROOT(TO_FILE("/etc/motd", RUN("'id'"))), "ask");
    assert_decision(AS_ROOT("{'op':'write-file','path':'/etc/x','text':''}"), "ask");
    assert_decision(AS_ROOT("{'op':'workspace','root':'/etc','action':'zip'}"), "ask");
    assert_decision(RUN("'id'"), "ask");
}

static void test_a_denied_identity_stays_denied(void)
{
    static const char *const WAYS[] = {
        AS_ROOT(MARK),
        AS_ROOT(SH("touch /srv/test/mark")),
        AS_ROOT(TO_FILE("/srv/test/mark", AS_SELF(RUN("'id'")))),
        AS_ROOT(FROM_FILE("/etc/shadow", AS_SELF(RUN("'cat'")))),
        AS_ROOT("{'op':'write-file','path':'/srv/test/mark','text':''}"),
        AS_ROOT("{'op':'edit-file','path':'/etc/hosts','old':'::1','new':'::2'}"),
        AS_ROOT("{'op':'workspace','root':'/srv/test','action':'mkdir','items':['mark']}"),
        AS_USER("root", MARK),
        AS_USER("toor", MARK),
        AS_USER("planbroker", MARK),
        "{'privileged':true,'pipeline':[['touch','/srv/test/mark']]}",
        "{'privileged':false,'plan':" AS_ROOT(MARK) "}",
    };

    pbt_shell("root", "useradd --non-unique --uid 0 --gid 0 toor 2>/dev/null");
    pbt_rule("return id === 'run-as-root' ? NO : YES;");
    for (gsize i = 0; i < G_N_ELEMENTS(WAYS); i++)
        pbt_assert_outcome("alice", WAYS[i], DENIED);
    g_assert_false(pbt_exists("/srv/test/mark"));
    pbt_shell("root", "sed -i /^toor:/d /etc/passwd /etc/shadow");
}

static void test_rules_see_paths_without_dots(void)
{
    pbt_rule("if (id === 'write-file') {"
             "  if (action.lookup('path') === '/etc/shadow') return NO;"
             "  return action.lookup('path').indexOf('/var/log/app/') === 0 ? YES : ASK;"
             "}"
             "return YES;");
    assert_decision(AS_ROOT(TO_FILE("/var/log/app/log", RUN("'id'"))), "allow");
    assert_decision(AS_ROOT(TO_FILE("/var/log/app/../../../etc/shadow", RUN("'id'"))), "deny");
    assert_decision(AS_ROOT(CHDIR("/var/log/app", TO_FILE("../../..//etc/./shadow", RUN("'id'")))),
                    "deny");
}

static void test_a_missing_polkit_is_no_denial(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice", RUN("'true'"), "{'state':'succeeded'}");
    pbt_shell("root", "systemctl mask --now polkit 2>/dev/null");
    for (int daemon = 0; daemon < 2; daemon++) {
        g_autoptr(JsonObject) result = pbt_execute("alice", AS_ROOT(MARK));

        pbt_assert_json(result, "{'state':'failed','exit_code':125,"
                                "'error':{'code':'polkit-unavailable'}}");
        pbt_assert_contains(pbt_string(result, "error.message"), "polkit");
        if (daemon == 0)
            pbt_daemon_stop();
    }
    g_assert_false(pbt_exists("/srv/test/mark"));
    pbt_shell("root", "systemctl unmask polkit 2>/dev/null");
    pbt_assert_outcome("alice", AS_ROOT(MARK), "{'state':'succeeded'}");
}

static void test_a_missing_grant_is_a_failure(void)
{
    pbt_allow_all();
    pbt_shell("root", "mv /etc/sudoers.d/planbroker /root/sudoers");
    pbt_assert_outcome("alice", AS_ROOT(MARK),
                       "{'exit_code':125,'error':{'code':'escalator-failed'}}");
    g_assert_false(pbt_exists("/srv/test/mark"));
    pbt_configure("Escalator=pkexec");
    pbt_assert_outcome("alice", AS_ROOT(MARK), "{'state':'succeeded'}");
    pbt_shell("root", "mv /root/sudoers /etc/sudoers.d/planbroker");
}

static void test_the_package_grants_users_nothing(void)
{
    static const char HELPER[] = "/usr/libexec/planbroker/step-helper";
    const char *refusal = pbt_has_sudo_rs() ? "I can't do that" : "a password is required";
    g_autoptr(PbtProcess) sudo = pbt_run("alice", NULL, PBT_ARGV("sudo", "-n", HELPER));
    g_autoptr(PbtProcess) pkexec =
        pbt_run("alice", NULL, PBT_ARGV("pkexec", "--disable-internal-agent", HELPER));
    g_autoptr(PbtProcess) other = pbt_run("planbroker", NULL, PBT_ARGV("sudo", "-n", "id"));

    pbt_assert_contains(sudo->err, refusal);
    pbt_assert_contains(pkexec->err, "No authentication agent");
    pbt_assert_contains(other->err, refusal);
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/policy/everything-asks-by-default", test_everything_asks_by_default);
    pbt_add("/policy/root-is-not-asked", test_root_is_not_asked);
    pbt_add("/policy/check-runs-nothing", test_check_runs_nothing);
    pbt_add_for_each_escalator("/policy/one-denied-step-stops-the-whole-plan",
                               test_one_denied_step_stops_the_whole_plan);
    pbt_add("/policy/allowed-steps-wait-with-the-rest", test_allowed_steps_wait_with_the_rest);
    pbt_add("/policy/rules-see-the-details-of-a-step", test_rules_see_the_details_of_a_step);
    pbt_add("/policy/a-rule-for-a-command-allows-nothing-else",
            test_a_rule_for_a_command_allows_nothing_else);
    pbt_add("/policy/a-rule-for-an-identity-allows-only-plain-commands",
            test_a_rule_for_an_identity_allows_only_plain_commands);
    pbt_add("/policy/a-denied-identity-stays-denied", test_a_denied_identity_stays_denied);
    pbt_add("/policy/rules-see-paths-without-dots", test_rules_see_paths_without_dots);
    pbt_add("/policy/a-missing-polkit-is-no-denial", test_a_missing_polkit_is_no_denial);
    pbt_add("/policy/a-missing-grant-is-a-failure", test_a_missing_grant_is_a_failure);
    pbt_add("/policy/the-package-grants-users-nothing", test_the_package_grants_users_nothing);
    return g_test_run();
}
