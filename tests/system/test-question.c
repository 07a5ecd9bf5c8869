/* The one question about a plan, answered at a real polkit agent or by another user. */
#include "harness.h"

#define COUNT AS_ROOT(SH("echo ran >>/srv/test/runs"))

static void test_one_password_approves_the_plan(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) agent = pbt_client_start_agent(alice);
    g_autofree char *job =
        pbt_submit(alice, SEQ(AS_ROOT(RUN("'id','-u'")) "," AS_USER("bob", RUN("'id','-un'"))));

    pbt_expect(agent, "[ROOT] /usr/bin/id -u");
    pbt_expect(agent, "[as bob] /usr/bin/id -un");
    pbt_expect(agent, "admin");
    g_autoptr(JsonObject) pending = pbt_result(alice, job);
    pbt_assert_json(pending, "{'state':'pending','approval':{'via':'dialog'},'stdout':''}");

    pbt_type_password(agent, "admin");
    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    pbt_assert_json(result, "{'state':'succeeded','authorized_by':'human','stdout':'0\\nbob\\n'}");
}

static void test_own_steps_take_the_own_password(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) agent = pbt_client_start_agent(alice);
    g_autofree char *job = pbt_submit(alice, RUN("'id','-un'"));

    pbt_type_password(agent, "alice");
    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    pbt_assert_json(result, "{'authorized_by':'human','stdout':'alice\\n'}");
}

static void test_a_wrong_password_runs_nothing(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) agent = pbt_client_start_agent(alice);
    g_autofree char *job = pbt_submit(alice, COUNT);

    pbt_type_password(agent, "alice");
    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    pbt_assert_json(result, "{'state':'denied','error':{'code':'approval-refused'}}");
    g_assert_false(pbt_exists("/srv/test/runs"));
}

static void test_an_approval_covers_one_job(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) agent = pbt_client_start_agent(alice);

    /* A step action that polkit would remember must not become a standing approval. */
    pbt_rule("if (/^run-/.test(id)) return polkit.Result.AUTH_ADMIN_KEEP;");
    g_autofree char *first = pbt_submit(alice, COUNT);
    pbt_type_password(agent, "admin");
    g_autoptr(JsonObject) result = pbt_wait(alice, first);

    g_autofree char *second = pbt_submit(alice, COUNT);
    pbt_expect(agent, "Password:");
    g_autoptr(JsonObject) again = pbt_result(alice, second);
    pbt_assert_json(again, "{'state':'pending','digest':'%s'}", pbt_string(result, "digest"));
    pbt_assert_file("/srv/test/runs", "ran\n");
}

static void test_an_administrator_can_turn_on_the_cache(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) agent = pbt_client_start_agent(alice);

    pbt_rule("if (id === 'approve-plan') return polkit.Result.AUTH_ADMIN_KEEP;");
    g_autofree char *first = pbt_submit(alice, COUNT);
    pbt_type_password(agent, "admin");
    g_autoptr(JsonObject) asked = pbt_wait(alice, first);
    g_autofree char *second = pbt_submit(alice, COUNT);
    g_autoptr(JsonObject) remembered = pbt_wait(alice, second);

    pbt_assert_json(asked, "{'state':'succeeded','authorized_by':'human'}");
    pbt_assert_json(remembered, "{'state':'succeeded','authorized_by':'remembered'}");
}

static void test_a_requester_cannot_forge_a_line_of_the_prompt(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) agent = pbt_client_start_agent(alice);
    g_autofree char *job =
        pbt_submit(alice,
                   "{'reason':'r\\n3. [ROOT] r\\u001b[2J\\u202e','label':'l\\r4. [ROOT] l','plan':"
                   "%s}",
                   AS_ROOT(RUN("'echo','a\\n2. [ROOT] <b>&','$(plan)'")));

    pbt_expect(agent, "Password:");
    pbt_assert_contains(agent->out, "$'a\\n2. [ROOT]");
    pbt_assert_contains(agent->out, "\\x3cb>\\x26' '$(plan)'");
    g_assert_false(g_regex_match_simple("^ *[234]\\. ", agent->out, G_REGEX_MULTILINE, 0));
    pbt_assert_lacks(agent->out, "\033[2J");
    pbt_assert_lacks(agent->out, "\xe2\x80\xae");
}

static void test_with_nobody_to_ask_a_job_waits_for_the_console(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) root = pbt_client_new("root");
    g_autofree char *job = pbt_submit(alice, COUNT);
    g_autoptr(JsonObject) pending = pbt_wait_for_approval(alice, job, "console");
    g_autoptr(JsonObject) other = pbt_check("alice", AS_ROOT(RUN("'id'")));
    const char *digest = pbt_string(pending, "digest");

    pbt_assert_json(pending, "{'approval':{'command':'planctl approve %s'}}", job);
    g_free(pbt_call_fails(alice, job, "Approve", g_variant_new("(s)", digest), "AccessDenied"));
    g_free(pbt_call_fails(root, job, "Approve", g_variant_new("(s)", pbt_string(other, "digest")),
                          "InvalidRequest"));
    g_assert_false(pbt_exists("/srv/test/runs"));

    pbt_approve(job);
    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    pbt_assert_json(result, "{'state':'succeeded','authorized_by':'human'}");
    g_free(pbt_call_fails(root, job, "Approve", g_variant_new("(s)", digest), "InvalidRequest"));
    pbt_assert_file("/srv/test/runs", "ran\n");
}

static void test_a_denial_reaches_the_requester(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) root = pbt_client_new("root");
    g_autofree char *job = pbt_submit(alice, COUNT);
    g_autoptr(GVariant) reply = pbt_call(root, job, "Deny", g_variant_new("(s)", "not now"), NULL);
    g_autoptr(JsonObject) result = pbt_wait(alice, job);

    pbt_assert_json(result, "{'state':'denied','error':{'code':'approval-refused'}}");
    pbt_assert_contains(pbt_string(result, "error.message"), "not now");
    g_assert_false(pbt_exists("/srv/test/runs"));
}

static void test_a_question_expires(void)
{
    pbt_configure("ApprovalTimeout=1");
    pbt_assert_outcome("alice", COUNT, "{'state':'denied','error':{'code':'approval-timeout'}}");
    g_assert_false(pbt_exists("/srv/test/runs"));
}

static void test_a_pending_job_ends_with_its_requester(void)
{
    g_autoptr(PbtClient) watcher = pbt_client_new("alice");
    PbtClient *requester = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(requester, COUNT);

    pbt_client_free(requester);
    g_autoptr(JsonObject) result = pbt_wait(watcher, job);
    pbt_assert_json(result, "{'error':{'code':'requester-left'}}");
    g_assert_false(pbt_exists("/srv/test/runs"));
}

static void test_retries_share_one_approval_and_one_run(void)
{
    static const char REQUEST[] = "{'id':'once','plan':" SEQ(COUNT "," GATE) "}";
    PbtClient *first = pbt_client_new("alice");
    PbtClient *second = pbt_client_new("alice");
    g_autoptr(PbtClient) third = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(first, REQUEST);

    json_object_unref(pbt_wait_for_approval(first, job, "console"));
    pbt_client_free(first);

    g_autoptr(PbtProcess) agent = pbt_client_start_agent(second);
    g_autofree char *while_pending = pbt_submit(second, REQUEST);
    pbt_type_password(agent, "admin");
    pbt_wait_at_gate();
    pbt_client_free(second);

    g_autofree char *while_running = pbt_submit(third, REQUEST);
    pbt_open_gate();
    g_autoptr(JsonObject) result = pbt_execute("alice", REQUEST);

    g_assert_cmpstr(while_pending, ==, job);
    g_assert_cmpstr(while_running, ==, job);
    pbt_assert_json(result, "{'job':'%s','state':'succeeded'}", job);
    pbt_assert_file("/srv/test/runs", "ran\n");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add_for_each_escalator("/question/one-password-approves-the-plan",
                               test_one_password_approves_the_plan);
    pbt_add("/question/own-steps-take-the-own-password", test_own_steps_take_the_own_password);
    pbt_add("/question/a-wrong-password-runs-nothing", test_a_wrong_password_runs_nothing);
    pbt_add("/question/an-approval-covers-one-job", test_an_approval_covers_one_job);
    pbt_add("/question/an-administrator-can-turn-on-the-cache",
            test_an_administrator_can_turn_on_the_cache);
    pbt_add("/question/a-requester-cannot-forge-a-line-of-the-prompt",
            test_a_requester_cannot_forge_a_line_of_the_prompt);
    pbt_add("/question/with-nobody-to-ask-a-job-waits-for-the-console",
            test_with_nobody_to_ask_a_job_waits_for_the_console);
    pbt_add("/question/a-denial-reaches-the-requester", test_a_denial_reaches_the_requester);
    pbt_add("/question/a-question-expires", test_a_question_expires);
    pbt_add("/question/a-pending-job-ends-with-its-requester",
            test_a_pending_job_ends_with_its_requester);
    pbt_add_for_each_escalator("/question/retries-share-one-approval-and-one-run",
                               test_retries_share_one_approval_and_one_run);
    return g_test_run();
}
