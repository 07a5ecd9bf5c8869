/* The approval console, on a real pseudo-terminal, with real passwords. */
#include "client.h"

#include <signal.h>

#define MARK "/srv/test/ran"

typedef struct {
    PbtProcess *run;
    char *job;
} Request;

static void clear_request(Request *request)
{
    pbt_process_free(request->run);
    g_free(request->job);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Request, clear_request)

static Request send_request(const char *input, const char *const *argv)
{
    PbtProcess *run = pbt_start("alice", input, argv);

    return (Request){run, expect_pending(run)};
}

static Request ask_for_mark(void)
{
    return send_request(NULL, PLANCTL("run", "--root", "--reason", "a test", "--", "touch", MARK));
}

/* Returns at the question. An administrator authenticates first, to see another user's job. */
static PbtProcess *open_console(const char *user, const char *job)
{
    PbtProcess *console = pbt_start_on_terminal(user, PLANCTL("approve", job));

    if (g_str_equal(user, "admin"))
        pbt_type_password(console, "admin");
    pbt_expect(console, QUESTION);
    return console;
}

static void assert_decided(const char *job, const char *approver)
{
    g_autoptr(JsonArray) records = pbt_journal(job, "decided");
    JsonObject *record = json_array_get_object_element(records, 0);

    g_assert_cmpstr(pbt_string(record, "PLANBROKER_AUTHORIZED_BY"), ==, "human");
    pbt_assert_contains(pbt_string(record, "PLANBROKER_APPROVER"), approver);
}

static void test_an_administrator_reads_and_approves(void)
{
    g_auto(Request) request = ask_for_mark();
    g_autoptr(PbtProcess) console = open_console("admin", request.job);

    pbt_assert_contains(console->out, "alice (uid ");
    pbt_assert_contains(console->out, "Claimed reason: \"a test\"");
    pbt_assert_contains(console->out, "\033[0;1;31m[ROOT]\033[0m /usr/bin/touch " MARK);
    g_assert_false(pbt_exists(MARK));
    pbt_type(console, "y\n");
    g_assert_cmpint(pbt_finish(console), ==, 0);
    g_assert_cmpint(pbt_finish(request.run), ==, 0);
    g_assert_true(pbt_exists(MARK));
    assert_decided(request.job, "admin");
}

static void test_it_waits_rings_and_authenticates_once_to_watch(void)
{
    g_autoptr(PbtProcess) console =
        pbt_start_on_terminal("admin", PBT_ARGV("env", "NO_COLOR=1", "planctl", "approve"));

    pbt_type_password(console, "admin");
    pbt_expect(console, "Waiting for plans");
    const gsize authenticated = console->out_length;

    for (int i = 0; i < 2; i++) {
        g_auto(Request) request = ask_for_mark();

        pbt_expect(console, "\a");
        pbt_expect(console, request.job);
        pbt_expect(console, QUESTION);
        pbt_type(console, i == 0 ? "n, use the staging host\n" : "\n");
        g_assert_cmpint(pbt_finish(request.run), ==, 125);
        pbt_assert_contains(request.run->err, i == 0 ? "use the staging host" : "approval-refused");
    }
    pbt_expect(console, "Waiting for plans");
    pbt_assert_lacks(console->out + authenticated, "Password");
    pbt_assert_lacks(console->out + authenticated, "\033");
    pbt_type(console, "\003");
    g_assert_cmpint(pbt_finish(console), ==, 130);
}

static void test_it_goes_on_after_a_restart_of_the_daemon(void)
{
    g_autoptr(PbtProcess) console = pbt_start_on_terminal("root", PLANCTL("approve"));

    pbt_expect(console, "Waiting for plans");
    pbt_shell("root", "systemctl restart planbroker");
    pbt_expect(console, "The broker was restarted");
    g_auto(Request) request = ask_for_mark();

    pbt_expect(console, request.job);
}

static void test_a_wrong_password_leaves_the_job_pending(void)
{
    pbt_configure("MaxSessionSeconds=0");
    g_auto(Request) request = ask_for_mark();
    g_autoptr(PbtProcess) console = open_console("admin", NULL);

    pbt_type(console, "y\n");
    pbt_type_password(console, "bob");
    pbt_expect(console, QUESTION);
    assert_state(request.job, "pending");
    pbt_type(console, "y\n");
    pbt_type_password(console, "admin");
    g_assert_cmpint(pbt_finish(request.run), ==, 0);
}

static void test_an_unrelated_users_own_password_is_refused(void)
{
    pbt_rule("if (id == 'review-jobs') return YES;");
    g_auto(Request) request = send_request(NULL, PLANCTL("run", "--", "touch", "ran"));
    g_autoptr(PbtProcess) console = open_console("bob", request.job);

    pbt_type(console, "y\n");
    pbt_expect(console, "Authenticating as: admin");
    pbt_type_password(console, "bob");
    g_assert_cmpint(pbt_finish(console), ==, 125);
    assert_state(request.job, "pending");
}

static void test_an_unrelated_user_is_not_shown_the_plan(void)
{
    g_auto(Request) request = ask_for_mark();
    /* First, or it may have to wait for the end of the console's prompt. */
    g_autoptr(PbtProcess) deny = pbt_planctl("bob", "deny", request.job);
    g_autoptr(PbtProcess) console = pbt_start_on_terminal("bob", PLANCTL("approve", request.job));

    pbt_type_password(console, "bob");
    g_assert_cmpint(pbt_finish(console), ==, 125);
    pbt_assert_lacks(console->out, "touch");
    pbt_assert_status(deny, 125);
    assert_state(request.job, "pending");
}

static void test_own_steps_take_ones_own_password(void)
{
    g_auto(Request) request = send_request(NULL, PLANCTL("run", "--", "true"));
    g_autoptr(PbtProcess) console = open_console("alice", "--own");

    pbt_type(console, "y\n");
    pbt_type_password(console, "alice");
    g_assert_cmpint(pbt_finish(request.run), ==, 0);
}

static void test_an_expired_account_cannot_approve(void)
{
    pbt_rule("if (id == 'review-jobs' || id == 'approve-for-others') return YES;");
    g_auto(Request) request = ask_for_mark();
    g_autoptr(PbtProcess) console = open_console("bob", request.job);

    pbt_shell("root", "chage --expiredate 1 bob");
    pbt_type(console, "y\n");
    pbt_finish(console);
    pbt_shell("root", "chage --expiredate -1 bob");
    pbt_assert_status(console, 125);
    assert_state(request.job, "pending");
}

static void test_a_wrong_digest_and_a_second_approval_are_refused(void)
{
    g_auto(Request) request = send_request(NULL, PLANCTL("run", "--root", "--", "sh", "-c", GATED));
    g_autoptr(PbtClient) root = pbt_client_new("root");
    g_autoptr(JsonObject) other = pbt_check("alice", AS_ROOT(RUN("'true'")));
    g_autoptr(JsonObject) pending = pbt_result(root, request.job);

    g_free(pbt_call_fails(root, request.job, "Approve",
                          g_variant_new("(s)", pbt_string(other, "digest")), "InvalidRequest"));
    assert_state(request.job, "pending");
    pbt_approve(request.job);
    g_free(pbt_call_fails(root, request.job, "Approve",
                          g_variant_new("(s)", pbt_string(pending, "digest")), "InvalidRequest"));
    g_autoptr(PbtProcess) console = pbt_start_on_terminal("root", PLANCTL("approve", request.job));

    g_assert_cmpint(pbt_finish(console), ==, 125);
    pbt_assert_contains(console->out, "no longer pending");
    pbt_open_gate();
    g_assert_cmpint(pbt_finish(request.run), ==, 0);
    g_assert_cmpstr(request.run->out, ==, "before\nafter\n");
}

static void test_keys_typed_before_the_plan_do_not_count(void)
{
    g_autoptr(PbtProcess) console = pbt_start_on_terminal("root", PLANCTL("approve"));

    pbt_expect(console, "Waiting for plans");
    pbt_type(console, "y\ny\ny");
    g_auto(Request) request = ask_for_mark();

    pbt_expect(console, QUESTION);
    pbt_type(console, "s\n");
    pbt_expect(console, "stays pending");
    assert_state(request.job, "pending");
}

static void test_a_yes_with_a_condition_is_no_approval(void)
{
    g_auto(Request) request = ask_for_mark();
    g_autoptr(PbtProcess) console = open_console("root", request.job);

    pbt_type(console, "yes, but not today\n");
    pbt_expect(console, QUESTION);
    pbt_type(console, "\004");
    g_assert_cmpint(pbt_finish(console), ==, 125);
    assert_state(request.job, "pending");
}

static void test_an_answer_does_not_pass_to_the_next_plan(void)
{
    g_auto(Request) bait = send_request(NULL, PLANCTL("run", "--root", "--", "true"));
    g_autoptr(PbtProcess) console = open_console("root", NULL);
    g_auto(Request) other = ask_for_mark();

    kill(bait.run->pid, SIGTERM);
    pbt_expect(console, "no longer pending");
    pbt_type(console, "y\n");
    pbt_expect(console, other.job);
    pbt_expect(console, QUESTION);
    pbt_type(console, "q\n");
    g_assert_cmpint(pbt_finish(console), ==, 0);
    assert_state(other.job, "pending");
}

static char *make_long_plan(void)
{
    g_autoptr(GString) steps = g_string_new(NULL);

    for (int i = 1; i <= 100; i++)
        g_string_append_printf(steps, "%s" RUN("'echo','word%d.'"), i > 1 ? "," : "", i);
    return pbt_json(AS_ROOT(SEQ("%s")), steps->str);
}

static void test_a_long_plan_must_be_paged_to_its_end(void)
{
    g_autofree char *plan = make_long_plan();
    g_auto(Request) request = send_request(plan, PLANCTL("run", "-"));
    g_autoptr(PbtProcess) console = pbt_start_on_terminal("root", PLANCTL("approve", request.job));

    pbt_expect(console, "q stops --");
    pbt_assert_lacks(console->out, "word50.");
    pbt_type(console, "yq");
    pbt_expect(console, "q stops --");
    pbt_type(console, "q");
    pbt_expect(console, QUESTION);
    pbt_type(console, "y\n");
    pbt_expect(console, "not seen the whole plan");
    pbt_expect(console, QUESTION);
    assert_state(request.job, "pending");
    pbt_type(console, "r\n");
    for (int page = 0; page < 2; page++) {
        pbt_expect(console, "q stops --");
        pbt_type(console, " ");
    }
    pbt_expect(console, QUESTION);
    for (int i = 1; i <= 100; i++) {
        g_autofree char *step = g_strdup_printf("/usr/bin/echo word%d.\n", i);

        pbt_assert_contains(console->out, step);
    }
    pbt_assert_contains(console->out, "100 steps, 100 as root");
    pbt_type(console, "y\n");
    g_assert_cmpint(pbt_finish(request.run), ==, 0);
}

static void test_all_of_a_files_text_is_shown(void)
{
    g_autofree char *plan = pbt_json(AS_ROOT("{'op':'write-file','path':'" MARK "','text':"
                                             "'first\\n%0300d\\u001b[2Klast\\n'}"),
                                     0);
    g_auto(Request) request = send_request(plan, PLANCTL("run", "-"));
    g_autoptr(PbtProcess) console = open_console("root", request.job);
    g_autoptr(GRegex) breaks = g_regex_new("\\\\\n *\\.\\.\\. ", G_REGEX_DEFAULT, 0, NULL);
    g_autofree char *joined = g_regex_replace(breaks, console->out, -1, 0, "", 0, NULL);
    g_autofree char *line = g_strdup_printf("| %0300d\\x1b[2Klast", 0);

    pbt_assert_contains(joined, "| first");
    pbt_assert_contains(joined, line);
    pbt_assert_lacks(console->out, "\033[2K");
}

static void test_an_agent_that_calls_approve_gains_nothing(void)
{
    g_autofree char *plan = make_long_plan();
    g_auto(Request) small = ask_for_mark();
    g_auto(Request) large = send_request(plan, PLANCTL("run", "-"));
    const Request *requests[] = {&small, &large};
    const char *const shown[] = {"/usr/bin/touch " MARK, "NOT SHOWN"};

    for (gsize i = 0; i < G_N_ELEMENTS(requests); i++) {
        g_autoptr(PbtClient) agent = pbt_client_new("alice");
        g_autoptr(JsonObject) result = pbt_result(agent, requests[i]->job);
        g_autofree char *path = g_strconcat(PBT_BUS_PATH "/jobs/", requests[i]->job, NULL);
        const char *digest = pbt_string(result, "digest");

        g_free(pbt_call_fails(agent, requests[i]->job, "Approve", g_variant_new("(s)", digest),
                              "AccessDenied"));
        g_autoptr(PbtProcess) prompt = pbt_client_start_agent(agent);

        g_dbus_connection_call(pbt_client_connection(agent), PBT_BUS_NAME, path,
                               "org.planbroker.Job1", "Approve", g_variant_new("(s)", digest), NULL,
                               G_DBUS_CALL_FLAGS_NONE, G_MAXINT, NULL, NULL, NULL);
        pbt_expect(prompt, shown[i]);
        pbt_expect(prompt, "Authenticating as: admin");
        assert_state(requests[i]->job, "pending");
    }
}

static void test_three_refusals_stop_a_loop(void)
{
    for (int i = 0; i < 3; i++) {
        g_auto(Request) request = ask_for_mark();

        pbt_shell("root", "planctl deny %s --reason 'not now'", request.job);
        g_assert_cmpint(pbt_finish(request.run), ==, 125);
        pbt_assert_contains(request.run->err, "not now");
    }
    g_autoptr(PbtProcess) fourth = pbt_planctl("alice", "run", "--root", "--", "touch", MARK);

    pbt_assert_status(fourth, 125);
    pbt_assert_lacks(fourth->err, "planctl approve");
    g_free(pbt_refused("alice", "Busy", AS_ROOT(RUN("'true'"))));
}

static void test_run_on_a_terminal_asks_for_the_password_there(void)
{
    g_autoptr(PbtProcess) run =
        pbt_start_on_terminal("admin", PLANCTL("run", "--root", "--stdin", "--", "head", "-n1"));

    pbt_expect(run, "[ROOT] /usr/bin/head");
    pbt_type_password(run, "admin");
    pbt_expect(run, "AUTHENTICATION COMPLETE");
    PBT_WAIT_UNTIL(pbt_count_processes(".*pkttyagent.*") == 0);
    pbt_type(run, "typed\n");
    g_assert_cmpint(pbt_finish(run), ==, 0);
    pbt_assert_contains(run->out, "typed\ntyped\n");
    pbt_assert_lacks(run->out, "admin-password");
}

static void test_the_first_decision_takes_back_the_prompt(void)
{
    g_autoptr(PbtProcess) run = pbt_start_on_terminal(
        "alice",
        PBT_ARGV("sh", "-c", "planctl run --root -- id -u; stty -a; read x; echo got:$x."));
    g_autofree char *job = expect_pending(run);

    pbt_expect(run, "Password: ");
    pbt_type(run, "half");
    pbt_approve(job);
    pbt_expect(run, "0\n");
    pbt_expect(run, " echo ");
    pbt_type(run, "\n");
    pbt_expect(run, "got:.");
}

static void test_sudo_over_ssh_names_the_login(void)
{
    set_up_ssh("bob", "admin");
    g_auto(Request) request = ask_for_mark();
    g_autoptr(PbtProcess) console = pbt_start_on_terminal(
        "bob", PBT_ARGV("ssh", "-t", "far", "sudo", "-p", "Password:\\ ", "planctl", "approve"));

    pbt_type_password(console, "admin");
    pbt_expect(console, QUESTION);
    pbt_type(console, "y\n");
    g_assert_cmpint(pbt_finish(request.run), ==, 0);
    assert_decided(request.job, "admin");
}

static void test_over_ssh_the_client_names_the_command_and_waits(void)
{
    set_up_ssh("bob", "alice");
    g_autoptr(PbtProcess) run =
        pbt_start("bob", NULL, PBT_ARGV("ssh", "far", "planctl run --root -- id -u"));
    g_autofree char *job = expect_pending(run);
    g_autoptr(PbtProcess) console = open_console("root", job);

    pbt_type(console, "y\n");
    g_assert_cmpint(pbt_finish(run), ==, 0);
    g_assert_cmpstr(run->out, ==, "0\n");
}

static gint64 get_seconds_left(const char *job)
{
    g_autoptr(JsonObject) result = result_of(job);

    return pbt_int(result, "approval.expires_in");
}

/* D-Bus clients give up on a call after 25 s, unless they are told otherwise. */
static void test_a_slow_reader_outlasts_call_timeouts_and_the_deadline(void)
{
    pbt_configure("MaxSessionSeconds=0");
    g_auto(Request) request =
        send_request(NULL, PLANCTL("run", "--root", "--timeout", "5", "--", "touch", MARK));
    g_autoptr(PbtProcess) console = open_console("admin", request.job);

    pbt_type(console, "y\n");
    pbt_expect(console, "Authenticating as");
    const gint64 at_first = get_seconds_left(request.job);

    PBT_WAIT_UNTIL(get_seconds_left(request.job) < at_first - 26);
    pbt_type_password(console, "admin");
    g_assert_cmpint(pbt_finish(console), ==, 0);
    g_assert_cmpint(pbt_finish(request.run), ==, 0);
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/console/an-administrator-reads-and-approves",
            test_an_administrator_reads_and_approves);
    pbt_add("/console/it-waits-rings-and-authenticates-once-to-watch",
            test_it_waits_rings_and_authenticates_once_to_watch);
    pbt_add("/console/it-goes-on-after-a-restart-of-the-daemon",
            test_it_goes_on_after_a_restart_of_the_daemon);
    pbt_add("/console/a-wrong-password-leaves-the-job-pending",
            test_a_wrong_password_leaves_the_job_pending);
    pbt_add("/console/an-unrelated-users-own-password-is-refused",
            test_an_unrelated_users_own_password_is_refused);
    pbt_add("/console/an-unrelated-user-is-not-shown-the-plan",
            test_an_unrelated_user_is_not_shown_the_plan);
    pbt_add("/console/own-steps-take-ones-own-password", test_own_steps_take_ones_own_password);
    pbt_add("/console/an-expired-account-cannot-approve", test_an_expired_account_cannot_approve);
    pbt_add("/console/a-wrong-digest-and-a-second-approval-are-refused",
            test_a_wrong_digest_and_a_second_approval_are_refused);
    pbt_add("/console/keys-typed-before-the-plan-do-not-count",
            test_keys_typed_before_the_plan_do_not_count);
    pbt_add("/console/a-yes-with-a-condition-is-no-approval",
            test_a_yes_with_a_condition_is_no_approval);
    pbt_add("/console/an-answer-does-not-pass-to-the-next-plan",
            test_an_answer_does_not_pass_to_the_next_plan);
    pbt_add("/console/a-long-plan-must-be-paged-to-its-end",
            test_a_long_plan_must_be_paged_to_its_end);
    pbt_add("/console/all-of-a-files-text-is-shown", test_all_of_a_files_text_is_shown);
    pbt_add("/console/an-agent-that-calls-approve-gains-nothing",
            test_an_agent_that_calls_approve_gains_nothing);
    pbt_add("/console/three-refusals-stop-a-loop", test_three_refusals_stop_a_loop);
    pbt_add("/console/run-on-a-terminal-asks-for-the-password-there",
            test_run_on_a_terminal_asks_for_the_password_there);
    pbt_add("/console/the-first-decision-takes-back-the-prompt",
            test_the_first_decision_takes_back_the_prompt);
    pbt_add("/console/sudo-over-ssh-names-the-login", test_sudo_over_ssh_names_the_login);
    pbt_add("/console/over-ssh-the-client-names-the-command-and-waits",
            test_over_ssh_the_client_names_the_command_and_waits);
    pbt_add("/console/a-slow-reader-outlasts-call-timeouts-and-the-deadline",
            test_a_slow_reader_outlasts_call_timeouts_and_the_deadline);
    return g_test_run();
}
