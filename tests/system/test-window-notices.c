/* The watcher of planbroker-review: notifications, and the dialogs that they stand in for. */
#include "client.h"
#include "reviewing.h"
#include "value-nodes.h"

#define ID AS_ROOT(RUN("'id'"))
#define TWO_QUESTIONS                                                                              \
    SEQ(CAPTURE("word", AS_ROOT(RUN("'echo','found'"))), AS_ROOT(RUN("'echo'", V("word"))))

static void assert_no_dialog_because(PbtClient *client, const char *job, const char *why)
{
    g_autoptr(JsonObject) result = pbt_wait_for_approval(client, job, "console");

    pbt_assert_json(result, "{'approval':{'why':'%s'}}", why);
    g_assert_cmpuint(desktop_count_dialogs(), ==, 0);
}

static void test_it_says_who_and_why_and_is_withdrawn(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job =
        pbt_submit(alice, "{'label':'bot','reason':'<b>a</b> & \\u05d0\\nb','plan':" ID "}");

    PBT_WAIT_UNTIL(review_count_notices() == 1);
    pbt_assert_contains(review_get_notices(), "summary: 'alice asks to run 1 step'");
    pbt_assert_contains(review_get_notices(),
                        "body: 'Claimed: “bot: \\x3cb>a\\x3c/b> \\x26 \\u05d0\\nb”'");
    pbt_assert_contains(review_get_notices(), "actions: {\n\t\t\"default\": \"\"\n\t}");
    assert_no_dialog_because(alice, job, "window");

    pbt_approve(job);
    PBT_WAIT_UNTIL(review_count_notices() == 0);
    g_assert_cmpuint(desktop_count_drawn("alice asks"), ==, 0);
}

static void test_each_later_question_has_its_own(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, TWO_QUESTIONS);

    PBT_WAIT_UNTIL(review_count_notices() == 1);
    pbt_approve(job);
    PBT_WAIT_UNTIL(strstr(review_get_notices(), "alice asks to go on with a running plan"));
    PBT_WAIT_UNTIL(review_count_notices() == 1);
    g_assert_cmpuint(desktop_count_drawn("alice asks"), ==, 0);
    pbt_cancel(alice, job);
    PBT_WAIT_UNTIL(review_count_notices() == 0);
}

static void test_the_watcher_neither_starts_nor_keeps_the_daemon(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *since = pbt_shell_output("root", "echo $EPOCHREALTIME");
    g_autoptr(Review) review = NULL;

    pbt_configure("IdleTimeout=1");
    review = review_new(AGENT_MATE);
    g_assert_cmpint(pbt_daemon_pid(), ==, 0);
    for (int daemon = 0; daemon < 2; daemon++) {
        g_autofree char *job = pbt_submit(alice, ID);

        PBT_WAIT_UNTIL(review_count_notices() == 1);
        pbt_cancel(alice, job);
        PBT_WAIT_UNTIL(review_count_notices() == 0);
        PBT_WAIT_UNTIL(pbt_daemon_pid() == 0);
    }
    review_open("");
    review_wait_for(ROLE_ITEM, "Cancelled");
    review_close();
    PBT_WAIT_UNTIL(pbt_daemon_pid() == 0);

    g_autofree char *starts = pbt_shell_output("root",
                                               "journalctl --sync; journalctl --unit=planbroker "
                                               "--output=cat --since=@%s | grep -c ^Started",
                                               since);
    g_assert_cmpstr(starts, ==, "3");
}

static void test_it_goes_with_a_daemon_that_is_killed(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, ID);

    PBT_WAIT_UNTIL(review_count_notices() == 1);
    pbt_daemon_kill();
    PBT_WAIT_UNTIL(review_count_notices() == 0);
}

static void test_the_dialog_comes_when_the_watcher_goes(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, ID);

    PBT_WAIT_UNTIL(review_count_notices() == 1);
    review_stop_watcher();

    g_autoptr(Dialog) dialog = desktop_wait_for_dialog("alice asks to run 1 step");
    PBT_WAIT_UNTIL(review_count_notices() == 0);
    dialog_type_password(dialog, "admin");

    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    pbt_assert_json(result, "{'state':'succeeded'}");
}

static void test_a_caller_that_asks_for_its_agent_gets_only_that(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, ID);

    PBT_WAIT_UNTIL(review_count_notices() == 1);

    g_autoptr(PbtProcess) agent = pbt_client_start_agent(alice);
    g_variant_unref(pbt_call(alice, job, "Ask", NULL, NULL));
    pbt_expect(agent, "alice asks to run 1 step");
    PBT_WAIT_UNTIL(review_count_notices() == 0);
}

static void test_a_plan_from_another_login_keeps_its_own_prompt(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtProcess) planctl = pbt_start_on_terminal(
        "root",
        PBT_ARGV("systemd-run", "--quiet", "--pty", "--uid=alice", "--property=PAMName=login",
                 "--setenv=XDG_SESSION_CLASS=user", "planctl", "run", "--root", "--", "id", "-un"));

    /* The inner terminal discards input as its echo goes off. */
    pbt_expect(planctl, "Authenticating as");
    pbt_shell("root", "until stty -F /proc/$(pgrep -n pkttyagent)/fd/2 | grep -qw -- -echo; do\n"
                      "    sleep 0.05\n"
                      "done");
    pbt_type_password(planctl, "admin");
    pbt_finish(planctl);
    pbt_assert_status(planctl, 0);
    g_assert_cmpuint(desktop_count_drawn("alice asks"), ==, 0);
}

static void test_a_plan_from_no_login_is_told_of(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtProcess) planctl =
        pbt_start("root", NULL,
                  PBT_ARGV("systemd-run", "--quiet", "--pipe", "--uid=alice", "planctl", "run",
                           "--root", "--", "id"));

    review_click_notice("alice asks to run 1 step");
    review_press("Approve");
    review_give_password("/usr/bin/id");
    pbt_finish(planctl);
    pbt_assert_status(planctl, 0);
}

static void test_another_user_cannot_take_the_dialog_away(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");
    g_autofree char *name = pbt_shell_output("alice", "echo org.planbroker.Window.u$UID");

    review_stop_watcher();

    g_autoptr(GVariant) taken = g_dbus_connection_call_sync(
        pbt_client_connection(bob), "org.freedesktop.DBus", "/", "org.freedesktop.DBus",
        "RequestName", g_variant_new("(su)", name, 0), NULL, G_DBUS_CALL_FLAGS_NONE, -1, NULL,
        NULL);
    g_assert_nonnull(taken);

    g_autofree char *job = pbt_submit(alice, ID);
    g_autoptr(Dialog) dialog = desktop_wait_for_dialog("alice asks to run 1 step");
    g_assert_true(dialog->fits);
}

static void test_a_plan_that_it_cannot_see_keeps_its_dialog(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtClient) bob = pbt_client_new("bob");

    review_open("");
    review_wait_for(ROLE_LABEL, "No Plan Is Waiting");
    g_free(pbt_submit(bob, ID));

    g_autoptr(Dialog) dialog = desktop_wait_for_dialog("bob asks to run 1 step");
    g_assert_false(review_shows(ROLE_ITEM, "bob"));
}

static void test_another_users_plan_is_told_of_only_to_a_reviewer(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");

    pbt_rule("return id == 'approve-plan' && subject.user == 'bob' ? NO : null;");
    g_free(pbt_submit(bob, ID));
    g_free(pbt_submit(alice, ID));
    PBT_WAIT_UNTIL(strstr(review_get_notices(), "alice asks"));
    pbt_assert_lacks(review_get_notices(), "bob asks");

    pbt_rule("return id == 'review-jobs' ? YES : id == 'approve-plan' && subject.user == 'bob' ? "
             "NO : null;");
    g_free(pbt_submit(bob, AS_ROOT(RUN("'date'"))));
    PBT_WAIT_UNTIL(review_count_notices() == 3);
}

static void test_a_reviewer_opens_another_users_plan_without_a_dialog(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");

    pbt_rule("return id == 'review-jobs' ? YES : null;");
    g_free(pbt_submit(alice, ID));
    PBT_WAIT_UNTIL(review_count_notices() == 1);

    g_autofree char *job = pbt_submit(bob, ID);
    PBT_WAIT_UNTIL(review_count_notices() == 2);
    review_open(job);
    review_wait_until_ready("Approve");
    assert_no_dialog_because(bob, job, "window");
    PBT_WAIT_UNTIL(review_count_notices() == 1);
}

static void test_a_rules_answer_needs_none(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);

    pbt_rule("return id == 'approve-plan' ? YES : null;");
    pbt_assert_outcome("alice", ID, "{'state':'succeeded','authorized_by':'rule'}");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    desktop_log_in("mate");
    pbt_add("/window-notices/it-says-who-and-why-and-is-withdrawn",
            test_it_says_who_and_why_and_is_withdrawn);
    pbt_add("/window-notices/each-later-question-has-its-own",
            test_each_later_question_has_its_own);
    pbt_add("/window-notices/the-watcher-neither-starts-nor-keeps-the-daemon",
            test_the_watcher_neither_starts_nor_keeps_the_daemon);
    pbt_add("/window-notices/it-goes-with-a-daemon-that-is-killed",
            test_it_goes_with_a_daemon_that_is_killed);
    pbt_add("/window-notices/the-dialog-comes-when-the-watcher-goes",
            test_the_dialog_comes_when_the_watcher_goes);
    pbt_add("/window-notices/a-caller-that-asks-for-its-agent-gets-only-that",
            test_a_caller_that_asks_for_its_agent_gets_only_that);
    pbt_add("/window-notices/a-plan-from-another-login-keeps-its-own-prompt",
            test_a_plan_from_another_login_keeps_its_own_prompt);
    pbt_add("/window-notices/a-plan-from-no-login-is-told-of",
            test_a_plan_from_no_login_is_told_of);
    pbt_add("/window-notices/another-user-cannot-take-the-dialog-away",
            test_another_user_cannot_take_the_dialog_away);
    pbt_add("/window-notices/a-plan-that-it-cannot-see-keeps-its-dialog",
            test_a_plan_that_it_cannot_see_keeps_its_dialog);
    pbt_add("/window-notices/another-users-plan-is-told-of-only-to-a-reviewer",
            test_another_users_plan_is_told_of_only_to_a_reviewer);
    pbt_add("/window-notices/a-reviewer-opens-another-users-plan-without-a-dialog",
            test_a_reviewer_opens_another_users_plan_without_a_dialog);
    pbt_add("/window-notices/a-rules-answer-needs-none", test_a_rules_answer_needs_none);
    return g_test_run();
}
