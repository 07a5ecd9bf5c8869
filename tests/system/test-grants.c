/* Grants, over D-Bus: what one covers, who may give it, and how it ends. */
#include "client.h"
#include "value-nodes.h"

#define MARK PBT_SCRATCH "/ran"
#define TRUE_AS_ROOT AS_ROOT(RUN("'true'"))
#define BACKGROUND(node) "{'op':'allow-background','do':" node "}"
#define UNASKED(node) "{'ask':false,'plan':" node "}"
#define NEEDS_PERSON "{'error':{'code':'approval-required'}}"
/* Runs the first node for a value, and touches the file that it names as root. */
#define TOUCH_VALUE_OF(node) SEQ(CAPTURE("v", node), AS_ROOT(RUN("'touch'", V("v"))))

static void assert_end(const char *job, const char *pattern)
{
    g_autoptr(JsonObject) result = outcome_of(job);

    pbt_assert_json(result, "%s", pattern);
}

static void test_each_record_names_the_grant_and_its_giver(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *grant = give_grant(alice, "");
    g_autoptr(JsonObject) given = result_of(grant);
    g_autoptr(JsonObject) result =
        pbt_execute("alice", UNASKED(PIPE(AS_ROOT(RUN("'id','-u'")), RUN("'cat'"))));
    g_autoptr(JsonArray) records = pbt_journal(pbt_string(result, "job"), NULL);

    pbt_assert_json(given,
                    "{'state':'running','steps':[],'terms':{'seconds':600,'users':['root']}}");
    pbt_assert_json(result,
                    "{'stdout':'0\\n','authorized_by':'grant','grant':'%s',"
                    "'granted_by':'root','approver':null}",
                    grant);
    g_assert_cmpuint(json_array_get_length(records), ==, 7);
    pbt_assert_json(json_array_get_object_element(records, 1),
                    "{'PLANBROKER_AUTHORIZED_BY':'grant'}");
    for (guint i = 1; i < json_array_get_length(records); i++)
        pbt_assert_json(json_array_get_object_element(records, i),
                        "{'PLANBROKER_GRANT':'%s','PLANBROKER_GRANTED_BY':'root'}", grant);
}

static void test_it_covers_only_what_it_names(void)
{
    static const struct {
        const char *request;
        const char *covered_by; /* which of the grants below */
    } CASES[] = {
        {TRUE_AS_ROOT, "023"},
        {RUN("'true'"), "0123"},
        {AS_ROOT(TO_FILE(MARK, AS_SELF(RUN("'true'")))), "023"},
        {AS_ROOT(SEQ(RUN("'true'"), RUN("'not-there-yet'"))), "023"},
        {AS_USER("postgres", RUN("'true'")), "1"},
        {AS_USER("planbroker", RUN("'true'")), ""},
        {SEQ(TRUE_AS_ROOT, AS_USER("postgres", RUN("'true'"))), ""},
        {AS_ROOT(SH("true")), "2"},
        {SH("true"), "2"},
        {AS_ROOT(RUN("'/srv/test/own/tool'")), "2"},
        {BACKGROUND(TRUE_AS_ROOT), "3"},
        {"{'grant':{'seconds':1}}", ""},
    };
    static const char *const TERMS[] = {"", "'users':['postgres']", "'opaque':true",
                                        "'background':true"};
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_write("alice", "/srv/test/own/tool", 0755, "#!/bin/sh\n");
    for (gsize g = 0; g < G_N_ELEMENTS(TERMS); g++) {
        g_autofree char *grant = give_grant(alice, TERMS[g]);

        for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
            const gboolean covered = strchr(CASES[i].covered_by, (int)('0' + g)) != NULL;
            g_autofree char *job = pbt_submit(alice, "%s", CASES[i].request);
            g_autoptr(JsonObject) result = pbt_result(alice, job);

            assert_decision("alice", CASES[i].request, covered ? "allow" : "ask");
            pbt_assert_json(result, covered ? "{'authorized_by':'grant'}" : "{'state':'pending'}");
            pbt_cancel(alice, job);
        }
        pbt_cancel(alice, grant);
    }
}

static void test_another_user_gets_nothing_of_it(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");
    g_autofree char *grant = give_grant(alice, "'users':['root','bob']");
    g_autofree char *pending = pbt_submit(alice, AS_ROOT(SH("true")));
    g_autofree char *listed = pbt_shell_output("bob", "planctl grants --json");

    pbt_assert_outcome("bob", UNASKED(TRUE_AS_ROOT), NEEDS_PERSON);
    pbt_assert_outcome("bob", UNASKED(RUN("'true'")), NEEDS_PERSON);
    g_assert_cmpstr(listed, ==, "[]");
    g_free(pbt_call_fails(bob, grant, "Cancel", NULL, "NotFound"));
    g_free(pbt_call_fails(bob, pending, "OfferGrant", g_variant_new("(u)", 0), "NotFound"));
}

static void test_what_is_denied_stays_denied(void)
{
    pbt_rule("if (action.lookup('program') == '/usr/bin/touch' || id == 'run-opaque') return NO;");
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    g_free(give_grant(alice, "'opaque':true"));
    pbt_assert_outcome("alice", AS_ROOT(SEQ(RUN("'true'"), RUN("'touch','" MARK "'"))),
                       "{'state':'denied','error':{'code':'policy-denied'},'grant':null}");
    pbt_assert_outcome("alice", AS_ROOT(SH("true")), "{'error':{'code':'policy-denied'}}");
    pbt_shell("root", "chage --expiredate 1 alice");
    g_autoptr(JsonObject) expired = pbt_execute("alice", TRUE_AS_ROOT);
    pbt_shell("root", "chage --expiredate -1 alice");
    pbt_assert_json(expired, "{'error':{'code':'account-denied'}}");

    pbt_rule("if (action.lookup('argv.1') == '" MARK "' && id == 'run-as-root') return NO;");
    pbt_assert_outcome("alice", TOUCH_VALUE_OF(RUN("'echo','" MARK "'")),
                       "{'error':{'code':'later-refused'}}");
    g_assert_false(pbt_exists(MARK));
}

static void test_whoever_may_not_approve_cannot_give_one(void)
{
    static const char *const RULES[] = {
        "if (id == 'grant' && subject.user == 'bob') return NO;",
        "if (id == 'approve-for-others' && action.lookup('requester') == 'alice') return NO;",
        "if (id == 'approve-for-others' && action.lookup('users') == 'postgres') return NO;",
        "if (id == 'approve-for-others' && /opaque/.test(action.lookup('flags'))) return NO;",
        "if (id == 'approve-for-others') return ASK;",
        "if (id == 'grant') return ASK;",
    };
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");
    g_autofree char *grant =
        pbt_submit(alice, "{'grant':{'users':['root','postgres'],'opaque':true}}");
    g_autoptr(JsonObject) pending = pbt_wait_for_approval(alice, grant, "console");
    const char *digest = pbt_string(pending, "digest");

    for (gsize i = 0; i < G_N_ELEMENTS(RULES); i++) {
        pbt_rule("%s if (subject.user == 'bob') return YES;", RULES[i]);
        g_free(pbt_call_fails(bob, grant, "Approve", g_variant_new("(s)", digest), "AccessDenied"));
    }
    pbt_rule("if (id == 'grant' || id == 'approve-for-others') return YES;");
    g_variant_unref(pbt_call(bob, grant, "Approve", g_variant_new("(s)", digest), NULL));
    wait_until_in_force(grant);

    pbt_shell("bob", "planctl grants | grep '^%s  alice .* bob '; planctl cancel %s", grant, grant);
    assert_end(grant, "{'state':'cancelled'}");
}

static void test_no_rule_about_steps_gives_one(void)
{
    pbt_rule("if (!/^approve-/.test(id)) return YES;");
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *grant = pbt_submit(alice, "{'grant':{}}");

    json_object_unref(pbt_wait_for_approval(alice, grant, "console"));
    pbt_rule("if (id == 'grant') return NO;");
    pbt_assert_outcome("alice", "{'grant':{}}", "{'error':{'code':'policy-denied'}}");
}

static void test_the_configuration_caps_them_or_turns_them_off(void)
{
    pbt_configure("MaxGrantSeconds=60");
    g_autofree char *long_one = pbt_refused("alice", "LimitExceeded", "{'grant':{'seconds':61}}");

    pbt_assert_contains(long_one, "at most 60 s");
    assert_decision("alice", "{'grant':{'seconds':60}}", "ask");
    pbt_configure("MaxGrantSeconds=0");
    g_autofree char *any = pbt_refused("root", "AccessDenied", "{'grant':{'seconds':1}}");
    pbt_assert_contains(any, "turned off");
}

static void test_revoking_cancels_the_jobs_that_it_covered(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *approved = pbt_submit(alice, AS_ROOT(SH(GATE_WAIT)));

    pbt_approve(approved);
    g_autofree char *grant = give_grant(alice, "");
    g_autofree char *covered = pbt_submit(alice, AS_ROOT(SEQ(GATE, RUN("'touch','" MARK "'"))));
    pbt_wait_at_gate();
    pbt_cancel(alice, grant);
    pbt_assert_outcome("alice", UNASKED(TRUE_AS_ROOT), NEEDS_PERSON);
    assert_end(covered, "{'state':'cancelled','steps':[{'state':'killed'},{'state':'skipped'}]}");
    assert_end(grant, "{'state':'cancelled','terms':{'expires_in':null}}");
    assert_state(approved, "running");
    g_assert_false(pbt_exists(MARK));
}

/* Returns a job that waits at the gate, and whose grant has ended with its connection. */
static char *outlast_a_grant(PbtClient *alice, const char *plan)
{
    g_autoptr(PbtClient) holder = pbt_client_new("alice");
    g_autofree char *grant = give_grant(holder, "'attached':true");
    char *job = pbt_submit(alice, "%s", plan);

    pbt_wait_at_gate();
    /* No other connection can take it over. */
    g_variant_unref(pbt_call(alice, grant, "Ask", NULL, NULL));
    g_clear_pointer(&holder, pbt_client_free);
    pbt_assert_outcome("alice", UNASKED(TRUE_AS_ROOT), NEEDS_PERSON);
    assert_end(grant, "{'state':'succeeded'}");
    return job;
}

static void test_a_running_job_outlasts_it_but_asks_again(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job =
        outlast_a_grant(alice, SEQ(AS_ROOT(GATE), TOUCH_VALUE_OF(RUN("'echo','" MARK "'"))));

    pbt_open_gate();
    pbt_shell("root", "until planctl show %s | grep -q 'next steps wait'; do sleep 0.05; done",
              job);
    g_assert_false(pbt_exists(MARK));
    g_free(give_grant(alice, ""));
    assert_end(job, "{'state':'succeeded','authorized_by':'grant'}");
    g_assert_true(pbt_exists(MARK));
}

static void test_a_job_outlasts_it_only_for_a_time(void)
{
    pbt_configure("GrantGraceSeconds=1");
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = outlast_a_grant(alice, "{'timeout':86400,'plan':" AS_ROOT(GATE) "}");
    g_autoptr(JsonObject) result = outcome_of(job);

    pbt_assert_json(result, "{'state':'timed-out','steps':[{'state':'killed'}]}");
    pbt_assert_contains(pbt_string(result, "error.message"), "after its grant had run out");
}

static void test_it_runs_out(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *grant = pbt_submit(alice, "{'grant':{'seconds':1}}");

    pbt_approve(grant);
    assert_end(grant, "{'state':'succeeded','exit_code':0}");
    pbt_assert_outcome("alice", UNASKED(TRUE_AS_ROOT), NEEDS_PERSON);
}

static void test_it_has_streams_like_any_job(void)
{
    g_autoptr(PbtClient) root = pbt_client_new("root");
    g_autofree char *request = pbt_json("{'grant':{'seconds':1}}");
    g_autoptr(GVariant) reply = pbt_call(root, NULL, "Stream", g_variant_new("(s)", request), NULL);
    g_autofree char *grant = newest_job("root");

    g_assert_nonnull(reply);
    assert_end(grant, "{'state':'succeeded','stdout':''}");
}

static void test_it_covers_filled_in_steps_and_plans_that_wait(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *waiting = pbt_submit(alice, TOUCH_VALUE_OF(RUN("'echo','" MARK "'")));
    g_autofree char *opaque = pbt_submit(alice, AS_ROOT(SH("true")));

    g_free(give_grant(alice, ""));
    assert_end(waiting, "{'state':'succeeded','authorized_by':'grant'}");
    g_assert_true(pbt_exists(MARK));
    assert_state(opaque, "pending");

    g_autoptr(PbtProcess) check = pbt_planctl("alice", "check", "-c", "sudo id; sudo perl -e 1");
    pbt_assert_contains(check->out, "The grant in force does not cover step 2.");
}

/* The grant reaches the step that prints, but not root's, whose input a person has read. */
static void test_it_does_not_change_what_a_person_let_into_another_identity(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    g_free(give_grant(alice, "'users':['postgres']"));
    g_autofree char *job = pbt_submit(
        alice, SEQ("{'op':'capture','name':'v','expect':'shown','do':" RUN("'echo','other'") "}",
                   PIPE(PRINT(V("v")), AS_ROOT(RUN("'tee','" MARK "'")))));
    pbt_approve(job);
    pbt_shell("root", "until planctl show %s | grep -q 'next steps wait'; do sleep 0.05; done",
              job);
    g_assert_false(pbt_exists(MARK));
}

static void test_it_ends_with_the_daemon(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    for (int crash = 0; crash < 2; crash++) {
        g_autofree char *grant = give_grant(alice, "");

        (crash ? pbt_daemon_kill : pbt_daemon_stop)();
        pbt_assert_outcome("alice", UNASKED(TRUE_AS_ROOT), NEEDS_PERSON);
        g_autoptr(JsonObject) result = result_of(grant);
        pbt_assert_json(result, "{'state':'interrupted','terms':{'expires_in':null}}");
        pbt_assert_contains(pbt_string(result, "error.message"), "which ends a grant");
        PBT_WAIT_UNTIL(pbt_count_records(grant, "finished") == 1);
    }
}

static void test_offers_count_towards_the_ration_of_records(void)
{
    pbt_configure("MaxAuditBytesPerMinute=8K");
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, TRUE_AS_ROOT);
    g_autoptr(GError) error = NULL;

    for (int offers = 0; !error; offers++) {
        g_autoptr(GVariant) reply =
            pbt_call(alice, job, "OfferGrant", g_variant_new("(u)", 60), &error);

        g_assert_cmpint(offers, <, 30);
        if (reply) {
            g_autofree char *offer = newest_job("alice");

            g_variant_unref(pbt_call(alice, offer, "Withdraw", NULL, NULL));
        }
    }
    pbt_assert_contains(error->message, "too many of your requests");
}

/* Everything but `condition` is a yes. */
static void assert_closed_by(const char *answerer, const char *users, const char *condition)
{
    pbt_rule("if (subject.user == 'alice' && /^approve-/.test(id)) return NO;");
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) approver = pbt_client_new(answerer);
    g_autofree char *grant = pbt_submit(alice, "{'grant':{'users':[%s]}}", users);
    g_autoptr(JsonObject) pending = pbt_wait_for_approval(alice, grant, "console");
    const char *digest = pbt_string(pending, "digest");

    pbt_rule("return %s ? NO : YES;", condition);
    g_free(
        pbt_call_fails(approver, grant, "Approve", g_variant_new("(s)", digest), "AccessDenied"));
    pbt_rule(
        "if (id == 'grant' || id == 'approve-plan' || id == 'approve-for-others') return YES;");
    g_variant_unref(pbt_call(approver, grant, "Approve", g_variant_new("(s)", digest), NULL));
    pbt_cancel(alice, grant);
}

static void test_a_no_about_the_requesters_steps_holds(void)
{
    assert_closed_by("bob", "'root'",
                     "id == 'approve-for-others' && action.lookup('users') == 'alice'");
}

static void test_a_no_about_own_plans_holds(void)
{
    assert_closed_by("alice", "'root'", "id == 'approve-own-plan'");
    assert_closed_by("alice", "'root'",
                     "id == 'approve-own-plan' && action.lookup('users') == 'alice'");
}

static void test_a_no_about_another_group_holds(void)
{
    assert_closed_by("bob", "'root:adm'", "action.lookup('users') == 'root root:adm'");
    assert_closed_by("bob", "'root:adm'", "action.lookup('users') == 'root'");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/grants/each-record-names-the-grant-and-its-giver",
            test_each_record_names_the_grant_and_its_giver);
    pbt_add("/grants/it-covers-only-what-it-names", test_it_covers_only_what_it_names);
    pbt_add("/grants/another-user-gets-nothing-of-it", test_another_user_gets_nothing_of_it);
    pbt_add("/grants/what-is-denied-stays-denied", test_what_is_denied_stays_denied);
    pbt_add("/grants/whoever-may-not-approve-cannot-give-one",
            test_whoever_may_not_approve_cannot_give_one);
    pbt_add("/grants/no-rule-about-steps-gives-one", test_no_rule_about_steps_gives_one);
    pbt_add("/grants/the-configuration-caps-them-or-turns-them-off",
            test_the_configuration_caps_them_or_turns_them_off);
    pbt_add("/grants/revoking-cancels-the-jobs-that-it-covered",
            test_revoking_cancels_the_jobs_that_it_covered);
    pbt_add("/grants/a-running-job-outlasts-it-but-asks-again",
            test_a_running_job_outlasts_it_but_asks_again);
    pbt_add("/grants/a-job-outlasts-it-only-for-a-time", test_a_job_outlasts_it_only_for_a_time);
    pbt_add("/grants/it-runs-out", test_it_runs_out);
    pbt_add("/grants/it-has-streams-like-any-job", test_it_has_streams_like_any_job);
    pbt_add("/grants/it-covers-filled-in-steps-and-plans-that-wait",
            test_it_covers_filled_in_steps_and_plans_that_wait);
    pbt_add("/grants/it-does-not-change-what-a-person-let-into-another-identity",
            test_it_does_not_change_what_a_person_let_into_another_identity);
    pbt_add("/grants/it-ends-with-the-daemon", test_it_ends_with_the_daemon);
    pbt_add("/grants/offers-count-towards-the-ration-of-records",
            test_offers_count_towards_the_ration_of_records);
    pbt_add("/grants/a-no-about-the-requesters-steps-holds",
            test_a_no_about_the_requesters_steps_holds);
    pbt_add("/grants/a-no-about-own-plans-holds", test_a_no_about_own_plans_holds);
    pbt_add("/grants/a-no-about-another-group-holds", test_a_no_about_another_group_holds);
    return g_test_run();
}
