/* Console sessions: one password, and what it does not cover. */
#include "client.h"

#define TRUE_AS_ROOT AS_ROOT(RUN("'true'"))
#define OPEN "take no password until "
#define LOCKED "Locked: "

static void assert_approved(PbtClient *client, const char *job, const char *in_session)
{
    g_autoptr(JsonObject) result = pbt_wait(client, job);
    g_autoptr(JsonArray) records = pbt_journal(job, "decided");

    pbt_assert_json(result, "{'state':'succeeded','authorized_by':'human','approver':'admin'}");
    pbt_assert_json(json_array_get_object_element(records, 0), "{'PLANBROKER_IN_SESSION':%s}",
                    in_session);
}

static void approve_one(PbtProcess *console, PbtClient *client, gboolean with_password)
{
    const guint before = count_password_prompts(console);
    g_autofree char *job = pbt_submit(client, TRUE_AS_ROOT);

    answer_at(console, job, "y\n");
    if (with_password)
        pbt_type_password(console, "admin");
    assert_approved(client, job, "'true'");
    pbt_expect(console, "Waiting for plans");
    g_assert_cmpuint(count_password_prompts(console), ==, before + with_password);
}

static void test_one_password_approves_many_plans(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");
    g_autoptr(PbtProcess) console = open_session("admin");

    pbt_expect(console, OPEN);
    approve_one(console, alice, FALSE);
    approve_one(console, bob, FALSE);
    pbt_assert_contains(console->out, "An answer is needed for step 1.");
    g_assert_cmpuint(pbt_count_records(NULL, "session-opened"), ==, 1);
    pbt_type(console, "q");
    pbt_assert_status(console, 0);
}

static void test_a_key_locks_it(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) console = open_session("admin");

    pbt_type(console, "l");
    pbt_expect(console, LOCKED);
    approve_one(console, alice, TRUE);
    approve_one(console, alice, FALSE);

    g_autofree char *job = pbt_submit(alice, TRUE_AS_ROOT);
    answer_at(console, job, "l\n");
    answer_at(console, job, "y\n");
    pbt_type_password(console, "bob");
    answer_at(console, job, "s\n");
    assert_state(job, "pending");
    pbt_expect(console, LOCKED);
    pbt_type(console, "u");
    pbt_type_password(console, "admin");
    pbt_expect(console, OPEN);
}

static void test_it_ends_when_idle(void)
{
    pbt_configure("SessionIdleSeconds=1");
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) console = open_session("admin");

    pbt_expect(console, LOCKED);
    g_autofree char *job = pbt_submit(alice, TRUE_AS_ROOT);
    answer_at(console, job, "y\n");
    pbt_expect(console, "Password: ");
    assert_state(job, "pending");
}

static guint count_seconds(PbtClient *client)
{
    g_autoptr(GVariant) reply = pbt_call(client, NULL, "GetSession", NULL, NULL);
    guint32 seconds = 0;

    g_variant_get(reply, "(u)", &seconds);
    return seconds;
}

static void assert_opening(PbtClient *client, const char *outcome)
{
    g_autoptr(GVariant) reply = pbt_call(client, NULL, "OpenSession", NULL, NULL);
    g_autoptr(GVariant) expected = g_variant_ref_sink(g_variant_new("(s)", outcome));

    g_assert_cmpvariant(reply, expected);
}

static GVariant *digest_of(const char *job)
{
    g_autoptr(JsonObject) result = result_of(job);

    return g_variant_new("(s)", pbt_string(result, "digest"));
}

static void assert_takes_a_password(PbtClient *approver, const char *job)
{
    g_autofree char *message =
        pbt_call_fails(approver, job, "Approve", digest_of(job), "AccessDenied");

    pbt_assert_contains(message, "no polkit agent");
}

#define SESSIONS_ARE_FREE "if (id == 'approve-session' && !action.lookup('digest')) return YES;"

static void test_answers_renew_it_up_to_its_limit(void)
{
    pbt_configure("SessionIdleSeconds=100\nMaxSessionSeconds=101");
    pbt_rule(SESSIONS_ARE_FREE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");
    g_autofree char *job = pbt_submit(alice, TRUE_AS_ROOT);

    assert_opening(bob, "opened");
    PBT_WAIT_UNTIL(count_seconds(bob) <= 97);
    g_variant_unref(pbt_call(bob, job, "Approve", digest_of(job), NULL));
    const guint renewed = count_seconds(bob);
    g_assert_cmpuint(renewed, <=, 98);

    pbt_configure("SessionIdleSeconds=100");
    g_assert_cmpuint(count_seconds(bob), ==, 0);
    assert_opening(bob, "opened");
    g_autofree char *next = pbt_submit(alice, TRUE_AS_ROOT);
    PBT_WAIT_UNTIL(count_seconds(bob) <= 97);
    g_variant_unref(pbt_call(bob, next, "Approve", digest_of(next), NULL));
    g_assert_cmpuint(count_seconds(bob), >, 97);
}

static void test_it_is_one_connections_and_not_for_own_jobs(void)
{
    pbt_rule(SESSIONS_ARE_FREE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) console = pbt_client_new("admin");
    g_autoptr(PbtClient) agent = pbt_client_new("admin");
    g_autofree char *others = pbt_submit(alice, TRUE_AS_ROOT);
    g_autofree char *own = pbt_submit(agent, TRUE_AS_ROOT);
    g_autofree char *own_grant = pbt_submit(agent, "{'grant':{}}");

    assert_opening(console, "opened");
    assert_takes_a_password(agent, others);
    assert_takes_a_password(console, own);
    assert_takes_a_password(console, own_grant);
    g_variant_unref(pbt_call(console, others, "Approve", digest_of(others), NULL));
    assert_approved(alice, others, "'true'");
}

static void test_a_rules_no_wins(void)
{
    pbt_rule(SESSIONS_ARE_FREE
             "if (id == 'review-jobs') return NO;"
             "if (id == 'approve-for-others' && action.lookup('users') == 'postgres') return NO;"
             "if (id == 'approve-session' && /opaque/.test(action.lookup('flags'))) return NO;");
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) admin = pbt_client_new("admin");
    g_autofree char *closed = pbt_submit(alice, AS_USER("postgres", RUN("'true'")));
    g_autofree char *opaque = pbt_submit(alice, AS_ROOT(SH("true")));

    assert_opening(admin, "opened");
    g_autofree char *message =
        pbt_call_fails(admin, closed, "Approve", digest_of(closed), "AccessDenied");
    pbt_assert_contains(message, "policy does not let you");
    assert_takes_a_password(admin, opaque);
    g_free(pbt_call_fails(admin, opaque, "Describe", NULL, "NotFound"));
}

/* It was written when every action with that prefix was about one plan. */
static void test_a_rule_for_all_but_root_opens_none(void)
{
    pbt_rule("if (/^approve-/.test(id) && !/root/.test(action.lookup('users'))) return YES;");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");

    assert_opening(bob, "refused");
    g_assert_cmpuint(count_seconds(bob), ==, 0);
}

static void test_without_sessions_each_approval_takes_a_password(void)
{
    pbt_configure("MaxSessionSeconds=0");
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) console = open_session("admin");
    g_autofree char *job = pbt_submit(alice, TRUE_AS_ROOT);

    answer_at(console, job, "y\n");
    pbt_expect(console, "/usr/bin/true");
    pbt_type_password(console, "admin");
    assert_approved(alice, job, "null");
    pbt_expect(console, "Each approval takes a password");
    pbt_type(console, "u");
    pbt_expect(console, "no session here");
}

static void test_a_restart_of_the_daemon_ends_it(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) console = open_session("admin");

    pbt_shell("root", "systemctl restart planbroker");
    pbt_expect(console, "The broker was restarted");
    pbt_type_password(console, "admin");
    pbt_expect(console, OPEN);
    approve_one(console, alice, FALSE);
}

static void test_it_works_on_another_host(void)
{
    set_up_ssh("bob", "admin");
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) console =
        pbt_start_on_terminal("bob", PLANCTL("approve", "--host", "far"));

    type_admins_password_far(console);
    pbt_expect(console, OPEN);
    approve_one(console, alice, FALSE);
    approve_one(console, alice, FALSE);
    pbt_type(console, "l");
    pbt_expect(console, LOCKED);
}

static void test_a_no_about_one_identity_holds_for_a_grant(void)
{
    pbt_rule(SESSIONS_ARE_FREE
             "if (id == 'approve-session' && action.lookup('users') == 'root') return NO;");
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) admin = pbt_client_new("admin");
    g_autofree char *root = pbt_submit(alice, "{'grant':{}}");
    g_autofree char *postgres = pbt_submit(alice, "{'grant':{'users':['postgres']}}");

    assert_opening(admin, "opened");
    assert_takes_a_password(admin, root);
    g_variant_unref(pbt_call(admin, postgres, "Approve", digest_of(postgres), NULL));
    wait_until_in_force(postgres);
}

static void test_an_expired_account_approves_nothing_in_it(void)
{
    pbt_rule(SESSIONS_ARE_FREE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) admin = pbt_client_new("admin");
    g_autofree char *job = pbt_submit(alice, TRUE_AS_ROOT);
    g_autoptr(GError) error = NULL;

    assert_opening(admin, "opened");
    pbt_shell("root", "chage --expiredate 1 admin");
    g_autoptr(GVariant) reply = pbt_call(admin, job, "Approve", digest_of(job), &error);
    pbt_shell("root", "chage --expiredate -1 admin");
    g_assert_null(reply);
    pbt_assert_contains(error->message, "account");
    assert_state(job, "pending");
    g_variant_unref(pbt_call(admin, job, "Approve", digest_of(job), NULL));
    assert_approved(alice, job, "'true'");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/session/one-password-approves-many-plans", test_one_password_approves_many_plans);
    pbt_add("/session/a-key-locks-it", test_a_key_locks_it);
    pbt_add("/session/it-ends-when-idle", test_it_ends_when_idle);
    pbt_add("/session/answers-renew-it-up-to-its-limit", test_answers_renew_it_up_to_its_limit);
    pbt_add("/session/it-is-one-connections-and-not-for-own-jobs",
            test_it_is_one_connections_and_not_for_own_jobs);
    pbt_add("/session/a-rules-no-wins", test_a_rules_no_wins);
    pbt_add("/session/a-rule-for-all-but-root-opens-none", test_a_rule_for_all_but_root_opens_none);
    pbt_add("/session/without-sessions-each-approval-takes-a-password",
            test_without_sessions_each_approval_takes_a_password);
    pbt_add("/session/a-restart-of-the-daemon-ends-it", test_a_restart_of_the_daemon_ends_it);
    pbt_add("/session/it-works-on-another-host", test_it_works_on_another_host);
    pbt_add("/session/a-no-about-one-identity-holds-for-a-grant",
            test_a_no_about_one_identity_holds_for_a_grant);
    pbt_add("/session/an-expired-account-approves-nothing-in-it",
            test_an_expired_account_approves_nothing_in_it);
    return g_test_run();
}
