/* The dialogs of mate-polkit and lxpolkit: what they draw, and what each answer does. */
#include "dialog-cases.h"

/* On a loaded machine, the time may be up before the dialog is there. */
static void test_it_closes_when_the_time_is_up(void)
{
    g_autoptr(Desktop) desktop = desktop_new(cases_get_agent());

    for (int seconds = 1; desktop_count_drawn(ASKS) == 0; seconds *= 2) {
        pbt_configure("ApprovalTimeout=%d", seconds);
        pbt_assert_outcome("alice", COUNT, "{'error':{'code':'approval-timeout'}}");
    }
    PBT_WAIT_UNTIL(desktop_count_dialogs() == 0);
    g_assert_cmpint(pbt_daemon_pid(), >, 0);
}

static void test_five_requests_are_asked_one_by_one(void)
{
    static const char *const WORDS[] = {"first", "second", "third", "fourth", "fifth"};
    g_autoptr(Desktop) desktop = desktop_new(cases_get_agent());
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(GPtrArray) jobs = g_ptr_array_new_with_free_func(g_free);

    for (gsize i = 0; i < G_N_ELEMENTS(WORDS); i++)
        g_ptr_array_add(jobs, pbt_submit(alice, AS_ROOT(RUN("'echo','%s'")), WORDS[i]));
    for (guint i = 0; i < jobs->len; i++) {
        g_autoptr(Dialog) dialog = desktop_wait_for_dialog(WORDS[i]);

        for (guint later = i + 1; later < jobs->len; later++) {
            g_autoptr(JsonObject) waiting = pbt_result(alice, jobs->pdata[later]);

            pbt_assert_json(waiting, "{'state':'pending'}");
            g_assert_cmpuint(desktop_count_drawn(WORDS[later]), ==, 0);
        }
        if (i % 2)
            dialog_dismiss(dialog);
        else
            dialog_type_password(dialog, "admin");

        g_autoptr(JsonObject) result = pbt_wait(alice, jobs->pdata[i]);
        if (i % 2)
            pbt_assert_json(result, "{'state':'denied','stdout':''}");
        else
            pbt_assert_json(result, "{'state':'succeeded','stdout':'%s\\n'}", WORDS[i]);
    }
}

static void test_the_dialogs_answer_ends_the_consoles_question(void)
{
    g_autoptr(Desktop) desktop = desktop_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, COUNT);
    g_autoptr(Dialog) dialog = desktop_wait_for_dialog(ASKS);
    g_autoptr(PbtProcess) console =
        pbt_start_on_terminal("root", PBT_ARGV("planctl", "approve", job));

    pbt_expect(console, "[y/N] ");
    dialog_type_password(dialog, "admin");
    pbt_expect(console, "approved elsewhere");
    json_object_unref(pbt_wait(alice, job));
    pbt_assert_file("/srv/test/runs", "ran\n");
}

static void test_three_dismissals_pause_only_that_users_questions(void)
{
    static const char *const WORDS[] = {"once", "twice", "thrice"};
    g_autoptr(Desktop) desktop = desktop_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtClient) bob = pbt_client_new("bob");

    pbt_rule("if (id === 'run-as-self') return YES;");
    for (gsize i = 0; i < G_N_ELEMENTS(WORDS); i++) {
        g_autofree char *job = pbt_submit(alice, AS_ROOT(RUN("'echo','%s'")), WORDS[i]);
        g_autoptr(Dialog) dialog = desktop_wait_for_dialog(WORDS[i]);

        dialog_dismiss(dialog);
        cases_assert_refused(alice, job);
    }
    g_autofree char *message = pbt_refused("alice", "Busy", COUNT);

    pbt_assert_contains(message, "a person refused 3 of your plans");
    pbt_assert_outcome("alice", RUN("'true'"), "{'state':'succeeded'}");
    g_free(cases_open_dialog(bob, "another"));
}

static void test_the_audit_tells_a_person_from_the_cache_and_a_rule(void)
{
    static const char *const AUTHORITIES[] = {"human", "remembered", "rule"};
    g_autoptr(Desktop) desktop = desktop_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_rule("if (id === 'run-as-self') return YES;"
             "if (id === 'approve-plan') return polkit.Result.AUTH_ADMIN_KEEP;");
    g_autofree char *job = pbt_submit(alice, COUNT);
    g_autoptr(Dialog) dialog = desktop_wait_for_dialog(ASKS);

    dialog_type_password(dialog, "admin");
    json_object_unref(pbt_wait(alice, job));
    /* The cache belongs to the process, and covers a plan that nobody saw. */
    g_autofree char *unseen = pbt_submit(alice, AS_ROOT(RUN("'id'")));

    json_object_unref(pbt_wait(alice, unseen));
    pbt_assert_outcome("alice", RUN("'true'"), "{'state':'succeeded'}");
    pbt_shell("alice", "pkcheck --revoke-temp");

    g_autoptr(JsonArray) records = pbt_journal(NULL, "decided");
    g_assert_cmpuint(json_array_get_length(records), ==, G_N_ELEMENTS(AUTHORITIES));
    for (guint i = 0; i < G_N_ELEMENTS(AUTHORITIES); i++)
        pbt_assert_json(json_array_get_object_element(records, i),
                        "{'PLANBROKER_AUTHORIZED_BY':'%s'}", AUTHORITIES[i]);
    g_free(cases_open_dialog(alice, "revoked"));
}

static void test_a_plan_that_does_not_fit_opens_no_dialog(void)
{
    g_autoptr(Desktop) desktop = desktop_new(AGENT_MATE);
    g_autofree char *words = pbt_repeat("word ", "", 400);
    g_autoptr(PbtProcess) run =
        pbt_start("alice", NULL, PBT_ARGV("planctl", "run", "--root", "--", "echo", words));
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_expect(run, "planctl approve ");
    /* Dialogs come in order, so one for the long plan would have come first. */
    g_free(cases_open_dialog(alice, "short"));
    g_assert_cmpuint(desktop_count_drawn("word word"), ==, 0);
    g_assert_false(pbt_poll(run));
}

static void test_steps_that_policy_allows_make_room(void)
{
    g_autoptr(Desktop) desktop = desktop_new(AGENT_MATE);
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *own = pbt_repeat(RUN("'true'") ",", "", 30);

    pbt_rule("if (id === 'run-as-self') return YES;");
    g_autofree char *job = pbt_submit(
        alice, SEQ("%s" PIPE(RUN("'echo','fed'") "," AS_ROOT(RUN("'tee','/x'")) "," RUN("'wc'"))),
        own);
    g_autoptr(Dialog) dialog = desktop_wait_for_dialog(ASKS);

    g_assert_cmpstr(dialog->text, ==,
                    "alice asks to run 33 steps.\n"
                    "\n"
                    "Steps 1–33, until one fails:\n"
                    "(policy allows steps 1–30)\n"
                    "Steps 31–33, as a pipe:\n"
                    "31. [as alice] /usr/bin/echo fed\n"
                    "32. [ROOT] /usr/bin/tee /x\n"
                    "(policy allows step 33)");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    desktop_log_in("mate");
    for (Agent agent = AGENT_MATE; agent <= AGENT_LXDE; agent++) {
        cases_add_all("/dialog", agent);
        cases_add("/dialog/it-closes-when-the-time-is-up", agent,
                  test_it_closes_when_the_time_is_up);
        cases_add("/dialog/five-requests-are-asked-one-by-one", agent,
                  test_five_requests_are_asked_one_by_one);
    }
    pbt_add("/dialog/a-plan-that-does-not-fit-opens-no-dialog",
            test_a_plan_that_does_not_fit_opens_no_dialog);
    pbt_add("/dialog/steps-that-policy-allows-make-room", test_steps_that_policy_allows_make_room);
    pbt_add("/dialog/the-dialogs-answer-ends-the-consoles-question",
            test_the_dialogs_answer_ends_the_consoles_question);
    pbt_add("/dialog/three-dismissals-pause-only-that-users-questions",
            test_three_dismissals_pause_only_that_users_questions);
    pbt_add("/dialog/the-audit-tells-a-person-from-the-cache-and-a-rule",
            test_the_audit_tells_a_person_from_the_cache_and_a_rule);
    return g_test_run();
}
