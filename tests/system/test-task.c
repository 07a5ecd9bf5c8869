/* Grants as people and agents use them: planctl task and watch, the console's "g", and MCP. */
#include "client.h"
#include "model.h"

#include <signal.h>

static PbtProcess *start_task(const char *const *argv, char **grant)
{
    PbtProcess *task = pbt_start("alice", "input\n", argv);

    *grant = expect_pending(task);
    pbt_approve(*grant);
    return task;
}

static void assert_no_grant(void)
{
    g_autoptr(PbtProcess) sudo = pbt_planctl("alice", "sudo", "-n", "touch", "ran");

    pbt_assert_status(sudo, 125);
    pbt_shell("root", "planctl grants | grep -x 'No grant is in force.'");
}

static void test_it_asks_once_and_passes_on_the_status(void)
{
    static const char SCRIPT[] = "sudo -n id -u; sudo -n -u postgres id -un; cat; planctl grants; "
                                 "yes | head -n 1; exit 7";
    g_autoptr(PbtProcess) task = pbt_start_on_terminal(
        "admin", PLANCTL("task", "--for", "1h 30m", "-u", "root", "-u", "postgres", "--reason",
                         "a <b>&", "--", "sh", "-c", SCRIPT));

    pbt_expect(task, "admin asks for a grant.\n! A grant for root is root");
    pbt_expect(task, "task sh: a \\x3cb>\\x26");
    pbt_expect(task, "For 90 minutes, or until its task ends:");
    pbt_expect(task, "[ROOT] [as postgres] [as admin]");
    pbt_type_password(task, "admin");
    pbt_expect(task, "0\npostgres\n");
    pbt_type(task, "typed\n\004");
    pbt_assert_status(task, 7);
    pbt_assert_contains(task->out, "typed\ntyped\n");
    pbt_assert_contains(task->out, " admin       a grant for 90 minutes");
    pbt_assert_lacks(task->out, "Broken pipe");
    g_assert_cmpuint(count_password_prompts(task), ==, 1);
}

static void test_the_grant_ends_however_the_task_does(void)
{
    static const struct {
        int signal;
        int status;
    } ENDS[] = {{0, 0}, {SIGTERM, 9}, {SIGINT, 128 + SIGINT}, {SIGKILL, 128 + SIGKILL}};
    static const char SCRIPT[] = "trap 'exit 9' TERM; sudo -n head -n 1; echo up; " GATE_WAIT;

    for (gsize i = G_N_ELEMENTS(ENDS); i-- > 0;) {
        g_autofree char *grant = NULL;
        g_autoptr(PbtProcess) task = start_task(PLANCTL("task", "--", "sh", "-c", SCRIPT), &grant);

        pbt_expect(task, "input\nup\n");
        if (ENDS[i].signal)
            g_assert_no_errno(kill(task->pid, ENDS[i].signal));
        else
            pbt_open_gate();
        pbt_assert_status(task, ENDS[i].status);
        assert_no_grant();
        json_object_unref(outcome_of(grant));
    }
}

static void test_the_command_goes_on_after_a_revocation(void)
{
    static const char SCRIPT[] =
        "sudo " PBT_BIN "/gate; echo $?; until planctl grants | grep -q No; "
        "do sleep 0.05; done; sudo -n id; echo $?; " GATE_WAIT;
    g_autofree char *grant = NULL;
    g_autoptr(PbtProcess) task = start_task(PLANCTL("task", "--", "sh", "-c", SCRIPT), &grant);

    pbt_wait_at_gate();
    pbt_shell("alice", "planctl cancel %s", grant);
    pbt_expect(task, "was revoked, so plans ask again");
    pbt_expect(task, "130\n125\n");
    pbt_open_gate();
    pbt_assert_status(task, 0);
}

static void test_without_a_command_it_lasts(void)
{
    g_autofree char *grant = NULL;
    g_autoptr(PbtProcess) task = start_task(PLANCTL("task", "--allow-opaque"), &grant);

    pbt_assert_status(task, 0);
    g_assert_cmpstr(g_strchomp(task->out), ==, grant);
    pbt_shell("alice", "planctl sudo -n perl -e 1; planctl grants | grep '^%s .* [0-9]* min'",
              grant);
}

static void test_a_denied_or_wrong_task_runs_nothing(void)
{
    static const char *const CASES[][2] = {
        {"--for 30 -- touch ran", "give one with its unit"},
        {"--for 9h -- touch ran", "at most 8 h"},
        {"--for 0m -- touch ran", "no time for a grant"},
        {"-u nobody-here -- touch ran", "there is no account \"nobody-here\""},
        {"-u 0 -- touch ran", "must be an account's name"},
        {"--reason $'\\377' -- touch ran", "UTF-8"},
        {"touch ran", "one argument too many"},
        {"--", "no command follows"},
        {"-- no-such-program", "cannot run \"no-such-program\""},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *said = pbt_shell_output("alice", "! planctl task %s 2>&1", CASES[i][0]);

        pbt_assert_contains(said, CASES[i][1]);
    }
    g_assert_cmpuint(pbt_count_records(NULL, "requested"), ==, 0);

    g_autoptr(PbtProcess) task = pbt_start("alice", NULL, PLANCTL("task", "--", "touch", "ran"));
    g_autofree char *grant = expect_pending(task);
    pbt_shell("root", "planctl deny %s --reason 'one by one'", grant);
    pbt_assert_status(task, 125);
    pbt_assert_contains(task->err, "one by one");
    g_assert_false(pbt_exists("/home/alice/ran"));
}

static void test_it_works_on_another_host(void)
{
    set_up_ssh("bob", "alice");
    g_autoptr(PbtProcess) task = pbt_start(
        "bob", NULL, PLANCTL("--host", "far", "task", "--", "sudo", "echo", "--host", "a b"));
    g_autofree char *grant = expect_pending(task);

    pbt_approve(grant);
    pbt_assert_status(task, 0);
    g_assert_cmpstr(task->out, ==, "--host a b\n");
}

static void test_the_console_answers_with_a_grant(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) console = open_session("admin");
    g_autofree char *job = pbt_submit(alice, AS_USER("postgres", SH("true")));

    pbt_expect(console, "g [TIME] also lets alice run any plain step as postgres, unasked");
    answer_at(console, job, "g 5\n");
    pbt_expect(console, "with its unit");
    answer_at(console, job, "g\n");
    pbt_expect(console, "For 10 minutes:");
    pbt_expect(console, " is approved.");
    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    pbt_assert_json(result, "{'state':'succeeded','authorized_by':'human'}");
    pbt_assert_outcome("alice", AS_USER("postgres", RUN("'true'")), "{'granted_by':'admin'}");
    assert_decision("alice", AS_USER("postgres", SH("true")), "ask");
    assert_decision("alice", AS_ROOT(RUN("'true'")), "ask");

    g_autofree char *next = pbt_submit(alice, AS_ROOT(RUN("'true'")));
    pbt_expect(console, "root can make itself permanent");
    answer_at(console, next, "g 2h\n");
    pbt_expect(console, " is approved.");
    pbt_shell("admin", "planctl grants | grep 'a grant for 2 hours: .ROOT'");
    g_assert_cmpuint(count_password_prompts(console), ==, 1);
}

/* The question is about a step as postgres, and the grant is for all of the plan. */
static void test_at_a_later_question_the_offer_names_every_identity(void)
{
    pbt_rule("if (id == 'run-as-root' || id == 'run-as-self') return YES;");
    g_autoptr(PbtProcess) console = open_session("admin");
    g_autoptr(PbtProcess) run = pbt_start(
        "alice", NULL, PLANCTL("run", "-c", "sudo -u postgres echo \"$(sudo cat /etc/hostname)\""));
    g_autofree char *job = expect_pending(run);

    pbt_expect(console, "run any plain step as root, postgres, unasked");
    answer_at(console, job, "g\n");
    pbt_expect(console, " is approved.");
    pbt_assert_status(run, 0);
    g_assert_cmpstr(run->out, ==, "machine\n");
}

static void test_an_offer_that_fails_leaves_the_plan_pending(void)
{
    pbt_rule("if (id == 'grant' && action.lookup('seconds') > 600) return NO;");
    g_autoptr(PbtClient) admin = pbt_client_new("admin");
    g_autofree char *job = pbt_submit(admin, AS_ROOT(RUN("'true'")));
    g_autoptr(PbtProcess) console = pbt_start_on_terminal("admin", PLANCTL("approve", "--own"));

    answer_at(console, job, "g 1h\n");
    pbt_expect(console, "policy denies this grant");
    answer_at(console, job, "g\n");
    pbt_type_password(console, "bob");
    answer_at(console, job, "g\n");
    assert_state(job, "pending");
    pbt_type_password(console, "admin");
    pbt_expect(console, " is approved.");
    pbt_shell("admin", "test $(planctl jobs | grep -c ' pending ') = 0");
}

static void test_an_agent_asks_through_mcp(void)
{
    g_autoptr(PbtProcess) agent = connect_as("alice", "2");
    g_autoptr(JsonObject) bare = call(agent, "grant", "%s", "");
    g_autoptr(JsonObject) asked =
        call(agent, "grant", "'reason':'set up','seconds':900,'wait_seconds':0");
    const char *grant = pbt_string(asked, DATA "job");

    pbt_assert_contains(summary(bare), "give \"reason\"");
    pbt_assert_contains(summary(asked), "planctl approve");
    pbt_approve(grant);
    g_autoptr(JsonObject) given = call(agent, "wait", "'job':'%s'", grant);
    g_autoptr(JsonObject) ran = call(agent, "execute", "'command':'sudo id -u'");
    g_autoptr(JsonObject) ended = call(agent, "cancel", "'job':'%s'", grant);
    pbt_assert_contains(summary(given), "The grant is in force for ");
    pbt_assert_json(ran, "{'structuredContent':{'stdout':'0\\n','grant':'%s'}}", grant);
    pbt_assert_json(ended, "{'structuredContent':{'state':'cancelled'}}");
    assert_no_grant();
}

static void test_watch_shows_steps_and_one_key_revokes(void)
{
    pbt_rule("if (action.lookup('program') == '/usr/bin/echo') return YES;");
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autoptr(PbtProcess) console = open_session("admin");
    g_autofree char *grant = pbt_submit(alice, "{'grant':{}}");

    answer_at(console, grant, "y\n");
    wait_until_in_force(grant);
    g_autoptr(PbtProcess) giver = pbt_start_on_terminal("admin", PLANCTL("watch"));
    g_autoptr(PbtProcess) own = pbt_start("alice", NULL, PLANCTL("watch"));
    g_autoptr(PbtProcess) other = pbt_start("bob", NULL, PLANCTL("watch"));
    pbt_expect(giver, grant);
    pbt_expect(giver, "x revokes");
    pbt_expect(own, "Watching");
    pbt_expect(other, "Watching");

    json_object_unref(pbt_execute("alice", AS_ROOT(RUN("'echo','by\\nrule'"))));
    pbt_expect(own, "step 1 starts: [ROOT] /usr/bin/echo $'by\\nrule'\n");
    pbt_expect(own, "step 1 exited, status 0\n");
    g_autofree char *job = pbt_submit(alice, AS_ROOT(GATE));
    pbt_expect(giver, "step 1 starts: [ROOT] " PBT_BIN "/gate");
    pbt_wait_at_gate();
    pbt_type(giver, "x");
    pbt_expect(giver, "step 1 killed");
    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    pbt_assert_json(result, "{'state':'cancelled'}");
    assert_no_grant();
    pbt_type(giver, "q");
    pbt_assert_status(giver, 0);
    pbt_assert_lacks(giver->out, "echo");

    json_object_unref(pbt_execute("bob", RUN("'echo','bobs'")));
    pbt_expect(other, "bobs");
    pbt_assert_lacks(other->out, "alice");
}

static void test_watch_shows_all_after_a_password_and_a_restart(void)
{
    pbt_allow_all();
    g_autoptr(PbtProcess) watch = pbt_start_on_terminal("admin", PLANCTL("watch", "--all"));

    /* polkit remembers that answer for a few minutes. */
    pbt_type_password(watch, "admin");
    for (int round = 0; round < 2; round++) {
        pbt_expect(watch, "Watching every user's jobs");
        json_object_unref(pbt_execute("bob", RUN("'true'")));
        pbt_expect(watch, "step 1 starts: [as bob] /usr/bin/true");
        pbt_daemon_stop();
        pbt_expect(watch, "the broker has stopped");
    }
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/task/it-asks-once-and-passes-on-the-status",
            test_it_asks_once_and_passes_on_the_status);
    pbt_add("/task/the-grant-ends-however-the-task-does",
            test_the_grant_ends_however_the_task_does);
    pbt_add("/task/the-command-goes-on-after-a-revocation",
            test_the_command_goes_on_after_a_revocation);
    pbt_add("/task/without-a-command-it-lasts", test_without_a_command_it_lasts);
    pbt_add("/task/a-denied-or-wrong-task-runs-nothing", test_a_denied_or_wrong_task_runs_nothing);
    pbt_add("/task/it-works-on-another-host", test_it_works_on_another_host);
    pbt_add("/task/the-console-answers-with-a-grant", test_the_console_answers_with_a_grant);
    pbt_add("/task/at-a-later-question-the-offer-names-every-identity",
            test_at_a_later_question_the_offer_names_every_identity);
    pbt_add("/task/an-offer-that-fails-leaves-the-plan-pending",
            test_an_offer_that_fails_leaves_the_plan_pending);
    pbt_add("/task/an-agent-asks-through-mcp", test_an_agent_asks_through_mcp);
    pbt_add("/task/watch-shows-steps-and-one-key-revokes",
            test_watch_shows_steps_and_one_key_revokes);
    pbt_add("/task/watch-shows-all-after-a-password-and-a-restart",
            test_watch_shows_all_after_a_password_and_a_restart);
    return g_test_run();
}
