/* What is asked, and of whom, once a running plan has filled in a template. */
#include "client.h"
#include "value-nodes.h"

#define OWN_STEPS "if (id === 'run-as-self') return YES;"
#define TOUCH(name) AS_ROOT(RUN("'touch'", F("join", "'" PBT_SCRATCH "/'," V(name))))
#define ONE SEQ(FETCH("x", "a"), TOUCH("x"))

/* Returns the preview of the question with that number. */
static JsonObject *await_question(PbtClient *client, const char *job, int number)
{
    const char *text;

    PBT_WAIT_UNTIL(has_question(client, job, number));

    g_autoptr(JsonObject) result = pbt_result(client, job);

    g_autoptr(GVariant) reply = pbt_call(client, job, "Describe", NULL, NULL);
    g_variant_get(reply, "(&s)", &text);

    JsonObject *preview = pbt_parse(text);
    g_autofree char *hash =
        g_compute_checksum_for_string(G_CHECKSUM_SHA256, pbt_string(preview, "text"), -1);

    pbt_assert_json(result, "{'state':'running','approval':{'digest':'sha256:%s'}}", hash);
    pbt_assert_json(preview, "{'question':%d,'digest':'sha256:%s'}", number, hash);
    return preview;
}

static void answer(const char *job, const char *method, const char *argument)
{
    g_autoptr(PbtClient) root = pbt_client_new("root");
    g_autoptr(GError) error = NULL;
    g_autoptr(GVariant) reply = pbt_call(root, job, method, g_variant_new("(s)", argument), &error);

    g_assert_no_error(error);
}

/* The question must show `part`. */
static void approve_question(PbtClient *client, const char *job, int number, const char *part)
{
    g_autoptr(JsonObject) preview = await_question(client, job, number);

    pbt_assert_contains(pbt_string(preview, "text"), part);
    answer(job, "Approve", pbt_string(preview, "digest"));
}

static void assert_end(PbtClient *client, const char *job, const char *pattern)
{
    g_autoptr(JsonObject) result = pbt_wait(client, job);

    pbt_assert_json(result, "%s", pattern);
}

static void assert_refused_later(PbtClient *client, const char *job, const char *cause)
{
    g_autoptr(JsonObject) result = pbt_wait(client, job);

    pbt_assert_json(
        result,
        "{'state':'failed','exit_code':125,'error':{'code':'later-refused'},'approval':null}");
    pbt_assert_contains(pbt_string(result, "error.message"), cause);
    g_assert_false(pbt_exists(PBT_SCRATCH "/a"));
}

static void test_the_first_approval_does_not_cover_a_value_for_root(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(JsonObject) first = pbt_check("alice", ONE);
    g_autofree char *job = pbt_submit(alice, ONE);

    pbt_assert_contains(pbt_string(first, "text"),
                        "2. [ROOT] (template, will ask again) /usr/bin/touch /srv/test/${x}\n");
    pbt_approve(job);

    g_autoptr(JsonObject) preview = await_question(alice, job, 2);
    pbt_assert_contains(pbt_string(preview, "text"), "2. [ROOT] /usr/bin/touch /srv/test/a\n");
    pbt_assert_contains(pbt_string(preview, "text"), "1. (ran, status 0) {print}");
    pbt_assert_json(preview,
                    "{'steps':[{'step':2,'decision':'ask','argv':['touch','/srv/test/a']}]}");
    g_assert_false(pbt_exists(PBT_SCRATCH "/a"));

    answer(job, "Approve", pbt_string(preview, "digest"));
    assert_end(alice, job, "{'state':'succeeded','authorized_by':'human','approval':null}");
    g_assert_true(pbt_exists(PBT_SCRATCH "/a"));

    g_autoptr(JsonArray) rulings = pbt_journal(job, "decided");
    pbt_assert_json(
        json_array_get_object_element(rulings, 1),
        "{'PLANBROKER_QUESTION':'2','PLANBROKER_APPROVER':'root','PLANBROKER_DIGEST':'%s'}",
        pbt_string(preview, "digest"));
}

static void test_a_dialog_shows_the_value_and_takes_an_administrator(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) agent = pbt_client_start_agent(alice);

    pbt_rule(OWN_STEPS);

    g_autofree char *job = pbt_submit(alice, ONE);
    pbt_expect(agent, "already started: step 1.");
    pbt_expect(agent, "2. [ROOT] /usr/bin/touch /srv/test/a");
    pbt_type_password(agent, "admin");
    assert_end(alice, job, "{'state':'succeeded','authorized_by':'human'}");
}

static void test_an_answer_fits_only_its_own_question(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) root = pbt_client_new("root");
    g_autofree char *job = pbt_submit(alice, SEQ(ONE, FETCH("y", "b"), TOUCH("y")));
    g_autoptr(JsonObject) pending = pbt_result(alice, job);

    pbt_approve(job);

    g_autoptr(JsonObject) second = await_question(alice, job, 2);
    g_free(pbt_call_fails(root, job, "Approve", g_variant_new("(s)", pbt_string(pending, "digest")),
                          "InvalidRequest"));
    g_free(pbt_call_fails(alice, job, "Approve", g_variant_new("(s)", pbt_string(second, "digest")),
                          "AccessDenied"));
    answer(job, "Approve", pbt_string(second, "digest"));

    json_object_unref(await_question(alice, job, 3));
    g_free(pbt_call_fails(root, job, "Approve", g_variant_new("(s)", pbt_string(second, "digest")),
                          "InvalidRequest"));
    g_assert_false(pbt_exists(PBT_SCRATCH "/b"));
    approve_question(alice, job, 3, "touch /srv/test/b\n");
    assert_end(alice, job, "{'state':'succeeded'}");
}

static void test_all_that_can_be_filled_in_shares_a_question(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_rule(OWN_STEPS);

    g_autofree char *job =
        pbt_submit(alice, SEQ(FETCH("l", "a b c a"), FOR("x", F("split", V("l")), TOUCH("x")),
                              AS_ROOT(INTO(F("join", "'/srv/test/'", V("l")), SAY("'t'")))));
    g_autoptr(JsonObject) preview = await_question(alice, job, 1);

    pbt_assert_json(preview, "{'steps':[{},{},{'argv':['touch','/srv/test/c']}],'files':[{'path':'/"
                             "srv/test/a b c a'}]}");
    answer(job, "Approve", pbt_string(preview, "digest"));
    assert_end(alice, job, "{'state':'succeeded','steps':[{},{'runs':4},{}]}");
    pbt_assert_file(PBT_SCRATCH "/a b c a", "t\n");
}

static void test_polkit_sees_each_step_as_it_is_filled_in(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_rule("if (action.lookup('argv.1') === '/srv/test/a') return NO;if (action.lookup('argv.1') "
             "=== '/srv/test/b') return YES;" OWN_STEPS);
    pbt_assert_outcome("alice", SEQ(FETCH("x", "b"), TOUCH("x")),
                       "{'state':'succeeded','authorized_by':'rule'}");

    g_autofree char *denied = pbt_submit(alice, FINALLY(ONE, SAY("'cleanup'")));
    assert_refused_later(alice, denied, "policy denies step 2 as root");
    assert_end(alice, denied, "{'stdout':'cleanup\\n','steps':[{},{'state':'not-started'},{}]}");

    g_autofree char *own = pbt_submit(alice, SEQ(FETCH("x", "/srv/test/a"), RUN("'ls'", V("x"))));
    assert_refused_later(alice, own, "policy denies step 2 as alice");

    /* A step that may never be reached does not spoil the question about another. */
    g_autofree char *foreseen =
        pbt_submit(alice, SEQ(FETCH("x", "a"), FETCH("y", "c"), ALT(TOUCH("y"), TOUCH("x"))));
    approve_question(alice, foreseen, 1, "touch /srv/test/c\nwithin this plan:");
    assert_end(alice, foreseen, "{'state':'succeeded'}");
}

static void test_what_can_be_denied_at_the_start_is(void)
{
    pbt_rule("if (action.lookup('program') === '/usr/bin/touch') return NO;" OWN_STEPS);
    pbt_assert_outcome("alice", ONE,
                       "{'state':'denied','steps':[{'state':'skipped'},{'state':'skipped'}]}");
    pbt_rule("if (action.lookup('operation') === 'compute') return NO; return YES;");
    pbt_assert_outcome("alice", SAY("'a'"), "{'state':'denied'}");
    pbt_assert_outcome("alice", SEQ(LET("x", "'a'"), RUN("'true'")), "{'state':'denied'}");
    pbt_rule(
        "return action.lookup('path') === '/etc/(value)' && action.lookup('template') ? NO : YES;");
    pbt_assert_outcome(
        "alice", SEQ(FETCH("x", "a"), AS_ROOT(INTO(F("join", "'/etc/'", V("x")), SAY("'a'")))),
        "{'state':'denied'}");
    pbt_rule("if (id === 'list-names') return NO; return YES;");
    pbt_assert_outcome("alice", AS_ROOT(GLOB("g", WILD("/root/*"))), "{'state':'denied'}");
}

static void test_the_first_approval_covers_only_plain_own_steps(void)
{
    static const char *const ASKING[] = {RUN("'sh','-c'", V("x")), RUN("'nice','echo'", V("x")),
                                         RUN("'sed'", F("join", "'1e'", V("x")), "'/dev/null'"),
                                         IN(F("join", "'/usr/bin/'", V("none")), RUN("'./id'"))};
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *plain =
        pbt_submit(alice, SEQ(FETCH("x", "id"),
                              INTO(F("join", "'/home/alice/'", V("x")), RUN("'echo'", V("x")))));

    pbt_approve(plain);
    assert_end(alice, plain, "{'state':'succeeded'}");
    pbt_assert_file("/home/alice/id", "id\n");
    for (gsize i = 0; i < G_N_ELEMENTS(ASKING); i++) {
        g_autofree char *job =
            pbt_submit(alice, SEQ(FETCH("x", "id"), FETCH("none", ""), "%s"), ASKING[i]);

        pbt_approve(job);
        json_object_unref(await_question(alice, job, 2));
        pbt_cancel(alice, job);
        assert_end(alice, job,
                   "{'state':'cancelled','approval':null,'steps':[{},{},{'state':'not-started'}]}");
    }
}

static void test_an_expected_value_asks_again_only_if_it_differs(void)
{
#define GUESS(real) EXPECT("x", "a", PRINT("'" real "'"))
#define TEE PIPE(SAY(V("x")), AS_ROOT(RUN("'tee','/srv/test/text'")))
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(JsonObject) preview = pbt_check("alice", SEQ(GUESS("a"), TEE, TOUCH("x")));
    g_autofree char *right = pbt_submit(alice, SEQ(GUESS("a"), TEE, TOUCH("x")));

    pbt_assert_contains(pbt_string(preview, "text"), "2. (as expected) {print} a\n");
    pbt_assert_contains(pbt_string(preview, "text"),
                        "4. [ROOT] (as expected) /usr/bin/touch /srv/test/a\n");
    pbt_approve(right);
    assert_end(alice, right, "{'state':'succeeded'}");

    g_autofree char *step = pbt_submit(alice, SEQ(GUESS("b"), TOUCH("x")));
    pbt_approve(step);
    approve_question(alice, step, 2, "2. [ROOT] /usr/bin/touch /srv/test/b\n");
    assert_end(alice, step, "{'state':'succeeded'}");

    /* No rule sees the text, and the requester's own password does not change it. */
    pbt_rule(OWN_STEPS "if (id === 'approve-own-plan') return YES;");

    g_autofree char *text = pbt_submit(alice, SEQ(GUESS("c"), TEE));
    pbt_approve(text);
    json_object_unref(await_question(alice, text, 2));
    pbt_assert_file(PBT_SCRATCH "/text", "a\n");
    approve_question(alice, text, 2, "2. {print} c\n");
    assert_end(alice, text, "{'state':'succeeded','stdout':'c\\n'}");
}

static void test_a_question_does_not_pass_off_a_wrong_guess_as_what_ran(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_rule(OWN_STEPS);

    g_autofree char *job = pbt_submit(
        alice, SEQ(GUESS("b"), TO_FILE("/home/alice/f", SAY(V("x"))), FETCH("y", "c"), TOUCH("y")));
    approve_question(alice, job, 1, "(NOT as expected, so not as shown here) {print} a\n");
    pbt_assert_file("/home/alice/f", "b\n");
}

static void test_a_refusal_or_silence_fails_the_job(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_rule(OWN_STEPS);

    g_autofree char *refused = pbt_submit(alice, ONE);
    json_object_unref(await_question(alice, refused, 1));
    answer(refused, "Deny", "not that one");
    assert_refused_later(alice, refused, "root refused the plan: not that one");

    g_autofree char *unasked = pbt_submit(alice, "{'ask':false,'plan':" ONE "}");
    assert_refused_later(alice, unasked, "says not to ask");

    g_autofree char *stopped = pbt_submit(alice, ONE);
    json_object_unref(await_question(alice, stopped, 1));
    pbt_configure("ApprovalTimeout=1");
    assert_end(alice, stopped, "{'state':'interrupted'}");

    g_autofree char *unanswered = pbt_submit(alice, ONE);
    assert_refused_later(alice, unanswered, "nobody answered in time");
}

static void test_the_deadline_stands_still_meanwhile(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_rule(OWN_STEPS);

    g_autofree char *job =
        pbt_submit(alice, "{'timeout':4,'plan':" SEQ(ONE, RUN("'sleep','600'")) "}");
    json_object_unref(await_question(alice, job, 1));
    pbt_assert_outcome("alice", "{'timeout':5,'plan':" RUN("'sleep','600'") "}",
                       "{'state':'timed-out'}");
    approve_question(alice, job, 1, "touch");
    assert_end(alice, job, "{'state':'timed-out','steps':[{},{'exit_code':0},{'state':'killed'}]}");
}

static void test_a_cleanup_is_asked_about_before_its_time_or_never(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_rule(OWN_STEPS);

    g_autofree char *late = pbt_submit(alice, FINALLY(FETCH("x", "a"), TOUCH("x")));
    assert_refused_later(alice, late, "a cleanup never asks");

    g_autofree char *early = pbt_submit(alice, SEQ(FETCH("x", "a"), FINALLY(GATE, TOUCH("x"))));
    approve_question(alice, early, 1, "3. [ROOT] /usr/bin/touch /srv/test/a\n");
    pbt_wait_at_gate();
    pbt_cancel(alice, early);
    assert_end(alice, early, "{'state':'cancelled'}");
    g_assert_true(pbt_exists(PBT_SCRATCH "/a"));
}

static gboolean awaits_anybody(PbtClient *client, const char *job)
{
    g_autoptr(JsonObject) result = pbt_result(client, job);

    return pbt_find(result, "approval") != NULL;
}

static void test_a_job_waits_for_a_client_of_its_user(void)
{
    g_autoptr(PbtClient) root = pbt_client_new("root");
    PbtClient *gone = pbt_client_new("alice");
    g_autofree char *job = pbt_run_to_gate(gone, SEQ(GATE, ONE));

    pbt_client_free(gone);
    pbt_open_gate();

    PBT_WAIT_UNTIL(awaits_anybody(root, job));

    g_autoptr(JsonObject) waiting = pbt_result(root, job);
    pbt_assert_json(waiting,
                    "{'state':'running','approval':{'why':'requester-left','digest':null,'command':"
                    "'planctl wait %s'}}",
                    job);
    g_assert_false(pbt_exists(PBT_SCRATCH "/a"));

    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    assert_end(alice, job, "{'state':'succeeded','authorized_by':'rule'}");
}

/* polkit says "no" about a process that has ended, and the bus may tell of that only later. */
static void test_a_client_that_has_died_is_no_refusal(void)
{
    g_autoptr(PbtClient) root = pbt_client_new("root");
    g_autoptr(PbtClient) dead = pbt_client_new("alice");
    g_autofree char *job = pbt_run_to_gate(dead, SEQ(GATE, ONE));

    g_assert_no_errno(kill(pbt_client_pid(dead), SIGKILL));
    pbt_open_gate();
    PBT_WAIT_UNTIL(awaits_anybody(root, job));

    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    assert_end(alice, job, "{'state':'succeeded'}");
}

static void test_the_account_is_checked_again_after_the_wait(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_rule(OWN_STEPS);

    g_autofree char *job = pbt_submit(alice, ONE);
    json_object_unref(await_question(alice, job, 1));
    pbt_shell("root", "chage -E 1 alice");
    approve_question(alice, job, 1, "touch");

    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    pbt_shell("root", "chage -E -1 alice");
    assert_refused_later(alice, job, "PAM refuses the account");
}

static void test_a_job_has_a_limit_of_questions(void)
{
    pbt_rule(OWN_STEPS "if (id === 'approve-plan') return YES;");

    g_autoptr(JsonObject) result =
        pbt_execute("alice", WHILE(CAPTURE("i", SAY(F("+", V("i"), "'1'"))),
                                   "{'op':'run-as','as':'root','do':" RUN("'true'", V("i")) "}"));

    pbt_assert_json(result,
                    "{'error':{'code':'later-refused'},'steps':[{'runs':101},{'runs':100}]}");
    pbt_assert_contains(pbt_string(result, "error.message"), "may ask 100 questions");
}

typedef enum {
    APPROVED,
    APPROVED_AFTER_OLD_ANSWERS,
    APPROVED_AFTER_LEAVING,
    DENIED, /* these two end the job */
    CANCELLED,
    FATES,
} Fate;

enum {
    QUESTIONS = 3,
};

/* Each question's fate is a digit of `fates`. */
static void live_through(guint fates)
{
#define ROUND(n) FETCH("x" n, n), AS_ROOT(RUN("'echo'", V("x" n)))
    g_autoptr(PbtClient) root = pbt_client_new("root");
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, SEQ(ROUND("1"), ROUND("2"), ROUND("3")));
    g_autoptr(GPtrArray) digests = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) approved = g_string_new(NULL);
    Fate fate = APPROVED;

    for (int number = 1; number <= QUESTIONS && fate < DENIED; number++, fates /= FATES) {
        g_autoptr(JsonObject) preview = await_question(root, job, number);

        fate = fates % FATES;
        for (guint i = 0; fate == APPROVED_AFTER_OLD_ANSWERS && i < digests->len; i++)
            g_free(pbt_call_fails(root, job, "Approve", g_variant_new("(s)", digests->pdata[i]),
                                  "InvalidRequest"));
        if (fate == APPROVED_AFTER_LEAVING) {
            pbt_client_free(alice);
            alice = pbt_client_new("alice");
            g_variant_unref(pbt_call(alice, job, "Ask", NULL, NULL));
        }

        g_autoptr(JsonObject) before = pbt_result(root, job);
        g_assert_cmpstr(pbt_string(before, "stdout"), ==, approved->str);
        g_ptr_array_add(digests, g_strdup(pbt_string(preview, "digest")));
        if (fate == CANCELLED)
            pbt_cancel(alice, job);
        else
            answer(job, fate == DENIED ? "Deny" : "Approve", pbt_string(preview, "digest"));
        if (fate < DENIED)
            g_string_append_printf(approved, "%d\n", number);
    }

    g_autoptr(JsonObject) result = pbt_wait(root, job);
    g_assert_cmpstr(pbt_string(result, "stdout"), ==, approved->str);
    g_assert_cmpstr(pbt_string(result, "state"), ==,
                    fate == DENIED      ? "failed"
                    : fate == CANCELLED ? "cancelled"
                                        : "succeeded");
    g_assert_cmpuint(pbt_count_records(job, "decided"), ==, 1 + digests->len);
    /* After three refusals, a daemon stops asking for a while. */
    if (fate == DENIED)
        pbt_daemon_stop();
}

static gboolean goes_on_after_its_end(guint fates)
{
    while (fates > 0 && fates % FATES < DENIED)
        fates /= FATES;
    return fates >= FATES;
}

static void test_a_step_runs_only_on_its_own_yes_whatever_becomes_of_each_question(void)
{
    guint lives = 0;

    pbt_rule(OWN_STEPS);
    for (guint fates = 0; fates < FATES * FATES * FATES; fates++) {
        if (goes_on_after_its_end(fates))
            continue;
        live_through(fates);
        lives++;
    }
    g_assert_cmpuint(lives, ==, 53);
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/later/the-first-approval-does-not-cover-a-value-for-root",
            test_the_first_approval_does_not_cover_a_value_for_root);
    pbt_add("/later/a-dialog-shows-the-value-and-takes-an-administrator",
            test_a_dialog_shows_the_value_and_takes_an_administrator);
    pbt_add("/later/an-answer-fits-only-its-own-question",
            test_an_answer_fits_only_its_own_question);
    pbt_add("/later/all-that-can-be-filled-in-shares-a-question",
            test_all_that_can_be_filled_in_shares_a_question);
    pbt_add("/later/polkit-sees-each-step-as-it-is-filled-in",
            test_polkit_sees_each_step_as_it_is_filled_in);
    pbt_add("/later/what-can-be-denied-at-the-start-is", test_what_can_be_denied_at_the_start_is);
    pbt_add("/later/the-first-approval-covers-only-plain-own-steps",
            test_the_first_approval_covers_only_plain_own_steps);
    pbt_add("/later/an-expected-value-asks-again-only-if-it-differs",
            test_an_expected_value_asks_again_only_if_it_differs);
    pbt_add("/later/a-question-does-not-pass-off-a-wrong-guess-as-what-ran",
            test_a_question_does_not_pass_off_a_wrong_guess_as_what_ran);
    pbt_add("/later/a-refusal-or-silence-fails-the-job", test_a_refusal_or_silence_fails_the_job);
    pbt_add("/later/the-deadline-stands-still-meanwhile", test_the_deadline_stands_still_meanwhile);
    pbt_add("/later/a-cleanup-is-asked-about-before-its-time-or-never",
            test_a_cleanup_is_asked_about_before_its_time_or_never);
    pbt_add("/later/a-job-waits-for-a-client-of-its-user",
            test_a_job_waits_for_a_client_of_its_user);
    pbt_add("/later/a-client-that-has-died-is-no-refusal",
            test_a_client_that_has_died_is_no_refusal);
    pbt_add("/later/the-account-is-checked-again-after-the-wait",
            test_the_account_is_checked_again_after_the_wait);
    pbt_add("/later/a-job-has-a-limit-of-questions", test_a_job_has_a_limit_of_questions);
    pbt_add("/later/a-step-runs-only-on-its-own-yes-whatever-becomes-of-each-question",
            test_a_step_runs_only_on_its_own_yes_whatever_becomes_of_each_question);
    return g_test_run();
}
