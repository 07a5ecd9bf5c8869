/* PAM's say in whether a requester's or an approver's account may be used. */
#include "harness.h"

#define MARK AS_ROOT(RUN("'touch','/srv/test/mark'"))

/* The daemon is running already, so an answer that it remembered would show. */
static void assert_turns_alice_away(const char *command, const char *undo)
{
    pbt_allow_all();
    pbt_assert_outcome("alice", RUN("'true'"), "{'state':'succeeded'}");
    pbt_shell("root", "%s", command);
    pbt_assert_outcome("alice", MARK,
                       "{'state':'denied','exit_code':125,'error':{'code':'account-denied'}}");
    pbt_assert_outcome("alice", RUN("'true'"), "{'error':{'code':'account-denied'}}");
    g_assert_false(pbt_exists("/srv/test/mark"));
    pbt_assert_outcome("bob", AS_ROOT(RUN("'true'")), "{'state':'succeeded'}");
    pbt_shell("root", "%s", undo);
    pbt_assert_outcome("alice", MARK, "{'state':'succeeded'}");
}

static void test_an_expired_account_is_denied(void)
{
    assert_turns_alice_away("chage --expiredate 1 alice", "chage --expiredate -1 alice");
}

static void test_pam_access_is_obeyed(void)
{
    assert_turns_alice_away("echo -:alice:ALL >>/etc/security/access.conf",
                            "sed -i '$d' /etc/security/access.conf");
}

static void test_pam_time_is_obeyed(void)
{
    assert_turns_alice_away("echo 'planbroker;*;alice;!Al0000-2400' >>/etc/security/time.conf",
                            "sed -i '$d' /etc/security/time.conf");
}

static void test_a_module_that_is_added_counts_at_once(void)
{
    assert_turns_alice_away(
        "sed -i '1a account required pam_succeed_if.so user != alice' /etc/pam.d/planbroker",
        "sed -i /pam_succeed_if/d /etc/pam.d/planbroker");
}

static void assert_refusal_says(const char *command, const char *undo, const char *reason)
{
    pbt_shell("root", "%s", command);
    g_autoptr(JsonObject) result = pbt_execute("alice", MARK);
    pbt_shell("root", "%s", undo);

    pbt_assert_json(result, "{'error':{'code':'account-denied'}}");
    pbt_assert_contains(pbt_string(result, "error.message"), reason);
    pbt_assert_lacks(pbt_string(result, "error.message"), "locked");
}

static void test_a_refusal_gives_pams_reason(void)
{
    pbt_allow_all();
    assert_refusal_says("chage --expiredate 1 alice", "chage --expiredate -1 alice",
                        "Your account has expired");
    assert_refusal_says("passwd --expire alice", "chage --lastday $(date +%F) alice",
                        "required to change your password");
}

static void test_the_broker_is_a_local_terminal_to_pam_access(void)
{
    pbt_allow_all();
    assert_refusal_says(
        "printf '%s\\n' +:alice:127.0.0.0/8 -:alice:ALL >>/etc/security/access.conf",
        "sed -i '1i +:alice:planbroker' /etc/security/access.conf",
        "(Permission denied); ask an administrator to look at access.conf");
    g_autoptr(JsonObject) result = pbt_execute("alice", MARK);
    pbt_shell("root", "sed -i /:alice:/d /etc/security/access.conf");

    pbt_assert_json(result, "{'state':'succeeded'}");
}

static void test_a_locked_password_stops_no_plan_that_a_rule_allows(void)
{
    pbt_allow_all();
    pbt_shell("root", "passwd --lock alice");
    g_autoptr(JsonObject) result = pbt_execute("alice", MARK);
    pbt_shell("root", "passwd --unlock alice");

    pbt_assert_json(result, "{'state':'succeeded'}");
}

static void test_a_broken_pam_stack_refuses(void)
{
    pbt_allow_all();
    pbt_shell("root", "sed -i '1a account required pam_missing.so' /etc/pam.d/planbroker");
    pbt_assert_outcome("alice", MARK, "{'exit_code':125}");
    g_assert_false(pbt_exists("/srv/test/mark"));
    pbt_shell("root", "sed -i /pam_missing/d /etc/pam.d/planbroker");
}

static void test_an_expired_approver_cannot_approve(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");

    pbt_rule("if (subject.user === 'bob') return YES;");
    g_autofree char *job = pbt_submit(alice, MARK);
    g_autoptr(JsonObject) pending = pbt_wait_for_approval(alice, job, "console");

    pbt_shell("root", "chage --expiredate 1 bob");
    g_free(pbt_call_fails(bob, job, "Approve", g_variant_new("(s)", pbt_string(pending, "digest")),
                          "AccessDenied"));
    pbt_shell("root", "chage --expiredate -1 bob");
    g_autoptr(JsonObject) after = pbt_result(alice, job);

    pbt_assert_json(after, "{'state':'pending'}");
}

static void test_an_account_that_expires_while_pending_is_denied(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) root = pbt_client_new("root");
    g_autofree char *job = pbt_submit(alice, MARK);
    g_autoptr(JsonObject) pending = pbt_wait_for_approval(alice, job, "console");

    pbt_shell("root", "chage --expiredate 1 alice");
    g_autoptr(GVariant) reply =
        pbt_call(root, job, "Approve", g_variant_new("(s)", pbt_string(pending, "digest")), NULL);
    g_autoptr(JsonObject) result = pbt_wait(alice, job);

    pbt_shell("root", "chage --expiredate -1 alice");
    pbt_assert_json(result, "{'state':'denied','error':{'code':'account-denied'}}");
    g_assert_false(pbt_exists("/srv/test/mark"));
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add_for_each_escalator("/accounts/an-expired-account-is-denied",
                               test_an_expired_account_is_denied);
    pbt_add_for_each_escalator("/accounts/pam-access-is-obeyed", test_pam_access_is_obeyed);
    pbt_add_for_each_escalator("/accounts/pam-time-is-obeyed", test_pam_time_is_obeyed);
    pbt_add("/accounts/a-module-that-is-added-counts-at-once",
            test_a_module_that_is_added_counts_at_once);
    pbt_add("/accounts/a-refusal-gives-pams-reason", test_a_refusal_gives_pams_reason);
    pbt_add("/accounts/the-broker-is-a-local-terminal-to-pam-access",
            test_the_broker_is_a_local_terminal_to_pam_access);
    pbt_add("/accounts/a-locked-password-stops-no-plan-that-a-rule-allows",
            test_a_locked_password_stops_no_plan_that_a_rule_allows);
    pbt_add("/accounts/a-broken-pam-stack-refuses", test_a_broken_pam_stack_refuses);
    pbt_add("/accounts/an-expired-approver-cannot-approve",
            test_an_expired_approver_cannot_approve);
    pbt_add("/accounts/an-account-that-expires-while-pending-is-denied",
            test_an_account_that_expires_while_pending_is_denied);
    return g_test_run();
}
