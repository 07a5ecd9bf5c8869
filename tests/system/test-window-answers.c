/* Answering in planbroker-review, and what comes after. */
#include "changing.h"
#include "reviewing.h"
#include "value-nodes.h"

#define ID AS_ROOT(RUN("'id'"))
#define REST_MICROSECONDS (1500 * G_TIME_SPAN_MILLISECOND)

/* bob's plans come to alice, and nothing but the window stands between her keys and root. */
static Review *review_without_passwords(void)
{
    pbt_rule("return id == 'approve-plan' ? NO :\n"
             "    id == 'review-jobs' || id == 'approve-for-others' ? YES : null;");
    return review_new(AGENT_MATE);
}

static void test_nothing_approves_before_the_end_was_in_view(void)
{
    g_autoptr(Review) review = review_without_passwords();
    g_autoptr(PbtClient) bob = pbt_client_new("bob");
    g_autofree char *lines = g_strnfill(100, '\n');
    g_autofree char *text = g_strescape(lines, NULL);
    g_autofree char *job = pbt_submit(bob, AS_ROOT(FROM_TEXT("%s", RUN("'cat'"))), text);

    review_open(job);
    review_wait_for(ROLE_LABEL, "Scroll to the end to approve.");
    for (const gint64 since = g_get_monotonic_time();
         g_get_monotonic_time() - since < 2 * REST_MICROSECONDS;) {
        review_keys("alt+a Return space");
        review_click(ROLE_BUTTON, "Approve");
    }
    g_assert_false(review_is_ready("Grant…"));
    assert_state(job, "pending");

    /* It is no default either. */
    review_keys("End");
    review_wait_until_ready("Approve");
    review_keys("Return KP_Enter space y a Home");
    review_wait_for(ROLE_ITEM, "bob asks to run");
    assert_state(job, "pending");
    review_click(ROLE_BUTTON, "Approve");
    review_wait_for(ROLE_ITEM, "Succeeded, bob");
}

static void test_each_question_rests_before_it_can_be_approved(void)
{
    g_autoptr(Review) review = review_without_passwords();
    g_autoptr(PbtClient) bob = pbt_client_new("bob");

    review_open("");
    review_wait_for(ROLE_LABEL, "No Plan Is Waiting");

    g_autoptr(PbtProcess) hand =
        desktop_start("exec xdotool key --repeat 5000 --delay 50 alt+a End");
    const gint64 since = g_get_monotonic_time();
    g_autofree char *job = pbt_submit(bob, SEQ(CAPTURE("word", AS_ROOT(RUN("'echo','found'"))),
                                               AS_ROOT(RUN("'echo'", V("word")))));

    assert_success(job);
    g_assert_cmpint(g_get_monotonic_time() - since, >=, 2 * REST_MICROSECONDS);
}

static void test_no_plan_takes_the_place_of_the_one_being_read(void)
{
    g_autoptr(Review) review = review_without_passwords();
    g_autoptr(PbtClient) bob = pbt_client_new("bob");
    g_autofree char *first = pbt_submit(bob, ID);

    review_open(first);
    review_wait_until_ready("Approve");

    g_autofree char *second = pbt_submit(bob, AS_ROOT(RUN("'date'")));
    pbt_cancel(bob, first);
    review_wait_for(ROLE_ITEM, "Cancelled, bob");
    review_wait_for(ROLE_ITEM, "Waiting for an answer, bob, [ROOT] /usr/bin/date");
    review_wait_for(ROLE_ITEM, "bob asked to run 1 step");
    g_assert_false(review_shows(ROLE_BUTTON, "Approve"));
    review_keys("alt+a");
    assert_state(second, "pending");
}

static void test_the_keyboard_alone_chooses_and_denies_with_a_sentence(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *first = pbt_submit(alice, ID);
    g_autofree char *second = pbt_submit(alice, AS_ROOT(RUN("'date'")));

    review_open("");
    review_wait_for(ROLE_ITEM, "1. [ROOT] /usr/bin/id");
    review_wait_for(ROLE_ITEM, "alice, [ROOT] /usr/bin/date");
    review_keys("ctrl+l Down Return");
    review_wait_for(ROLE_ITEM, "1. [ROOT] /usr/bin/date");
    review_keys("ctrl+l Tab Tab space");
    review_wait_for(ROLE_LABEL, "Nothing will run.");
    review_type("use the staging host");
    review_keys("Return");

    g_autoptr(JsonObject) result = pbt_wait(alice, second);
    pbt_assert_json(
        result,
        "{'state':'denied','error':{'message':'alice refused the plan: use the staging host'}}");
    review_wait_for(ROLE_ITEM, "Denied, alice");
    assert_state(first, "pending");
}

static void test_a_dismissed_password_leaves_the_plan_waiting(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, ID);

    review_open(job);
    review_press("Approve");

    g_autoptr(Dialog) dialog = desktop_wait_for_dialog("/usr/bin/id");
    g_assert_true(review_shows(ROLE_LABEL, "Waiting for the broker"));
    dialog_dismiss(dialog);
    review_wait_for(ROLE_LABEL, "The authentication failed or was dismissed");
    assert_state(job, "pending");

    /* A prompt does not outlast its window. */
    review_press("Approve");
    PBT_WAIT_UNTIL(desktop_count_dialogs() == 1);
    review_open(job);
    review_close();
    PBT_WAIT_UNTIL(desktop_count_dialogs() == 0);
    assert_state(job, "pending");
}

static void test_a_grant_takes_one_password_and_can_be_revoked(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, ID);

    review_click_notice("alice asks to run 1 step");
    review_press("Grant…");
    review_wait_for(ROLE_LABEL, "root can make itself permanent");
    review_type("25");
    review_press("Grant");
    review_give_password("For 25 minutes");
    assert_success(job);
    pbt_assert_outcome("alice", ID, "{'authorized_by':'grant'}");

    review_wait_for(ROLE_LABEL, "alice · 24 min");
    pbt_assert_lacks(review_get_notices(), "asks for a grant");
    review_click(ROLE_ITEM, "In force, alice");
    review_wait_for(ROLE_ITEM, "For 25 minutes:");
    review_press("Revoke…");
    review_press("Revoke");
    review_wait_for(ROLE_ITEM, "Revoked, alice, a grant for 25 minutes");
    assert_decision("alice", ID, "ask");
}

static void test_a_running_job_is_cancelled(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_run_to_gate(alice, SEQ(RUN("'true'"), GATE, RUN("'id'")));

    review_open(job);
    review_wait_for(ROLE_LABEL, "Step 2 of 3");
    review_keys("alt+p");
    review_wait_for(ROLE_ITEM, "running: 2.");
    g_assert_true(review_shows(ROLE_ITEM, "succeeded: 1."));
    review_press("Cancel Job…");
    review_press("Cancel Job");
    review_wait_for(ROLE_ITEM, "did not run: 3.");
    assert_state(job, "cancelled");
}

static void test_a_change_is_confirmed_or_rolled_back(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    make_files();
    review_open("");

    g_autofree char *kept =
        pbt_submit(alice, AS_ROOT(KEEP("'atomic':true,'confirm':300", REPLACE(CONF, "new\\n"))));
    review_wait_for(ROLE_ITEM, "Waiting to be confirmed, alice");
    review_click(ROLE_ITEM, "Waiting to be confirmed");
    review_wait_for(ROLE_ITEM, "Added: new");
    review_press("Confirm");
    assert_success(kept);

    g_autofree char *dropped =
        pbt_submit(alice, AS_ROOT(KEEP("'atomic':true,'confirm':300", REPLACE(CONF, "bad\\n"))));
    review_open(dropped);
    review_press("Roll Back…");
    review_press("Roll Back");
    review_wait_for(ROLE_ITEM, "Rolled back, alice");
    pbt_assert_file(CONF, "new\n");
}

static void test_an_undo_that_policy_allows_is_shown_first(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);

    pbt_allow_all();
    pbt_write("root", CONF, 0644, "old\n");

    g_autofree char *job = change("echo new | sudo tee app.conf");
    review_open(job);
    review_press("Undo…");
    review_wait_for(ROLE_ITEM, "Added: old");
    pbt_assert_file(CONF, "new\n");
    review_press("Undo");
    review_wait_for(ROLE_ITEM, "Succeeded, alice, “undo job");
    pbt_assert_file(CONF, "old\n");
}

static void test_a_private_change_takes_a_password(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);

    pbt_allow_all();
    make_files();

    g_autofree char *job = change("echo new | sudo tee key");
    review_open(job);
    review_wait_for(ROLE_ITEM, "private content");
    g_assert_false(review_shows(ROLE_ITEM, SECRET_TEXT));
    review_press("Show Private Files");
    review_give_password("private files");
    review_wait_for(ROLE_ITEM, "Removed: " SECRET_TEXT);
}

static void test_one_password_unlocks_other_users_plans_until_it_closes(void)
{
    g_autoptr(Review) review = review_new(AGENT_MATE);
    g_autoptr(PbtClient) bob = pbt_client_new("bob");

    review_open("");
    review_press("Unlock Other Users’ Plans");
    review_give_password("Authentication is required");
    review_wait_for(ROLE_LABEL, "Other users’ plans take no password");

    /* bob's processes are in alice's login, as after "sudo -u", so his dialog would be on her
     * screen. */
    g_autofree char *job = pbt_submit(bob, ID);
    review_press("Approve");
    assert_success(job);
    g_assert_cmpuint(desktop_count_drawn("bob asks"), ==, 0);

    g_autofree char *next = pbt_submit(bob, ID);
    review_wait_for(ROLE_ITEM, "Waiting for an answer, bob");
    review_close();
    dialog_free(desktop_wait_for_dialog("bob asks"));
    pbt_cancel(bob, next);
    review_open("");
    review_wait_for(ROLE_LABEL, "No Plan Is Waiting");
    g_assert_false(review_shows(ROLE_ITEM, "bob"));
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    desktop_log_in("mate");
    pbt_add("/window-answers/nothing-approves-before-the-end-was-in-view",
            test_nothing_approves_before_the_end_was_in_view);
    pbt_add("/window-answers/each-question-rests-before-it-can-be-approved",
            test_each_question_rests_before_it_can_be_approved);
    pbt_add("/window-answers/no-plan-takes-the-place-of-the-one-being-read",
            test_no_plan_takes_the_place_of_the_one_being_read);
    pbt_add("/window-answers/the-keyboard-alone-chooses-and-denies-with-a-sentence",
            test_the_keyboard_alone_chooses_and_denies_with_a_sentence);
    pbt_add("/window-answers/a-dismissed-password-leaves-the-plan-waiting",
            test_a_dismissed_password_leaves_the_plan_waiting);
    pbt_add("/window-answers/a-grant-takes-one-password-and-can-be-revoked",
            test_a_grant_takes_one_password_and_can_be_revoked);
    pbt_add("/window-answers/a-running-job-is-cancelled", test_a_running_job_is_cancelled);
    pbt_add("/window-answers/a-change-is-confirmed-or-rolled-back",
            test_a_change_is_confirmed_or_rolled_back);
    pbt_add("/window-answers/an-undo-that-policy-allows-is-shown-first",
            test_an_undo_that_policy_allows_is_shown_first);
    pbt_add("/window-answers/a-private-change-takes-a-password",
            test_a_private_change_takes_a_password);
    pbt_add("/window-answers/one-password-unlocks-other-users-plans-until-it-closes",
            test_one_password_unlocks_other_users_plans_until_it_closes);
    return g_test_run();
}
