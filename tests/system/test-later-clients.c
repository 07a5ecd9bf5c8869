/* A question that comes while a job runs, through each of planctl's ways to wait and to answer. */
#include "client.h"
#include "model.h"
#include "value-nodes.h"

#include <signal.h>

/* The step that root gets is "basename /4242". */
#define ASK_LATER(name, file)                                                                      \
    CAPTURE(name, RUN("'cat','" file "'")) "," AS_ROOT(RUN("'basename'," V(name)))
#define BODY SEQ(AS_ROOT(RUN("'id','-un'")) "," ASK_LATER("v", "first"))
#define PLAN FINALLY(BODY, PRINT("'cleaned\\n'"))
#define FILLED "/usr/bin/basename /4242"
#define WHOLE_OUTPUT "root\n4242\ncleaned\n"
#define PLAN_FILE "/home/alice/plan"

static void set_up(const char *plan)
{
    g_autofree char *json = pbt_json("%s", plan);

    pbt_write("alice", PLAN_FILE, 0644, json);
    pbt_shell("alice", "echo /4242 >first; echo /4343 >second");
}

/* Only the filled-in step needs a person. */
static void allow_all_but_basename(void)
{
    pbt_rule("if (/^run-/.test(id) && !/basename/.test(action.lookup('program'))) return YES;");
}

/* Returns the job, once `run` has told of its later question. */
static char *reach_later_question(PbtProcess *run)
{
    char *job = expect_pending(run);

    pbt_approve(job);
    pbt_expect(run, "has run in part");
    pbt_expect(run, job);
    pbt_expect(run, "planctl approve ");
    return job;
}

static void approve_at_console(const char *job)
{
    g_autoptr(PbtProcess) console = pbt_start_on_terminal("root", PLANCTL("approve", job));

    pbt_expect(console, "which has run in part");
    pbt_expect(console, FILLED);
    pbt_expect(console, "(ran, status 0)");
    pbt_expect(console, "[y/N] ");
    pbt_type(console, "y\n");
    pbt_assert_status(console, 0);
}

static void test_run_tells_of_each_question_and_its_output_flows(void)
{
    set_up(PLAN);
    g_autoptr(PbtProcess) run = pbt_start("alice", NULL, PLANCTL("run", "plan"));
    g_autofree char *job = reach_later_question(run);

    PBT_WAIT_UNTIL(pbt_poll(run) || *run->out);
    g_assert_cmpstr(run->out, ==, "root\n");
    approve_at_console(job);
    pbt_assert_status(run, 0);
    g_assert_cmpstr(run->out, ==, WHOLE_OUTPUT);
}

static void test_show_jobs_and_audit_tell_of_the_question(void)
{
    set_up(PLAN);
    g_autoptr(PbtProcess) run = pbt_start("alice", NULL, PLANCTL("run", "plan"));
    g_autofree char *job = reach_later_question(run);
    g_autoptr(PbtProcess) show = pbt_planctl("alice", "show", job);
    g_autoptr(PbtProcess) jobs = pbt_planctl("alice", "jobs");

    pbt_expect(show, "Its next steps wait for a person to run: planctl approve ");
    pbt_expect(show, FILLED);
    pbt_expect(show, "step 1: exited with 0");
    pbt_expect(show, "step 3: waiting");
    pbt_expect(jobs, "running");
    pbt_expect(jobs, "(waits for a person)");
    approve_at_console(job);
    pbt_assert_status(run, 0);

    g_autoptr(PbtProcess) ended = pbt_planctl("alice", "show", job);
    g_autoptr(PbtProcess) audit = pbt_planctl("admin", "audit", job);
    g_autofree char *numbers = pbt_shell_output(
        "admin",
        "planctl audit --json %s | jq -c '[.[] | select(.question) | [.event, .question]]'", job);
    pbt_assert_contains(ended->out, "filled in: basename /4242\n");
    pbt_assert_contains(audit->out, "[ROOT] " FILLED);
    g_assert_cmpstr(numbers, ==, "[[\"filled\",2],[\"decided\",2]]");
}

static void test_deny_ends_the_job_and_its_cleanup_runs(void)
{
    set_up(PLAN);
    g_autoptr(PbtProcess) run = pbt_start("alice", NULL, PLANCTL("run", "plan"));
    g_autofree char *job = reach_later_question(run);

    pbt_shell("root", "planctl deny %s --reason 'wrong number'", job);
    pbt_assert_status(run, 125);
    g_assert_cmpstr(run->out, ==, "root\ncleaned\n");
    pbt_assert_contains(run->err, "later-refused");
    pbt_assert_contains(run->err, "wrong number");
    assert_state(job, "failed");
}

static void test_the_console_takes_each_question_in_turn(void)
{
    set_up(SEQ(BODY "," ASK_LATER("w", "second")));
    g_autoptr(PbtProcess) console = pbt_start_on_terminal("root", PLANCTL("approve"));
    g_autoptr(PbtProcess) run = pbt_start("alice", NULL, PLANCTL("run", "plan"));

    pbt_expect(console, "[y/N] ");
    pbt_assert_lacks(console->out, "4242");
    pbt_type(console, "y\n");
    pbt_expect(console, FILLED);
    pbt_expect(console, "[y/N] ");
    pbt_type(console, "y\n");
    pbt_expect(console, "question 3");
    pbt_expect(console, "basename /4343");
    pbt_expect(console, "[y/N] ");
    pbt_type(console, "n not that one\n");
    pbt_expect(console, "is denied the rest");
    pbt_assert_status(run, 125);
    g_assert_cmpstr(run->out, ==, "root\n4242\n");
    pbt_assert_contains(run->err, "not that one");
}

static void test_an_answer_to_one_question_is_none_to_the_next(void)
{
    set_up(PLAN);
    g_autoptr(PbtProcess) run = pbt_start("alice", NULL, PLANCTL("run", "plan"));
    g_autofree char *job = expect_pending(run);
    g_autoptr(PbtProcess) console = pbt_start_on_terminal("root", PLANCTL("approve", job));

    pbt_expect(console, "[y/N] ");
    pbt_shell("root", "kill -STOP %d", console->pid);
    pbt_approve(job);
    pbt_expect(run, "has run in part");
    pbt_type(console, "n\n");
    pbt_shell("root", "kill -CONT %d", console->pid);
    pbt_assert_status(console, 125);
    pbt_assert_contains(console->out, "approved elsewhere");

    g_autoptr(JsonObject) result = result_of(job);
    pbt_assert_json(result, "{'state':'running','approval':{'question':2}}");
}

static void test_the_requesters_terminal_asks_each_question(void)
{
    set_up(SEQ(BODY "," ASK_LATER("w", "second")));
    g_autoptr(PbtProcess) run = pbt_start_on_terminal("alice", PLANCTL("run", "plan"));

    pbt_type_password(run, "admin");
    pbt_expect(run, "basename /4242");
    pbt_type_password(run, "admin");
    pbt_expect(run, "basename /4343");
    pbt_type_password(run, "admin");
    pbt_assert_status(run, 0);
    g_assert_true(g_str_has_suffix(run->out, "4343\n"));
    g_assert_cmpint(pbt_count_processes(".*pkttyagent .*"), ==, 0);
}

static void test_a_prompt_that_the_console_overtook_gives_way_to_the_next(void)
{
    set_up(PLAN);
    g_autoptr(PbtProcess) run = pbt_start_on_terminal("alice", PLANCTL("run", "plan"));
    g_autofree char *job = expect_pending(run);

    pbt_expect(run, "Password: ");
    pbt_approve(job);
    pbt_expect(run, "basename /4242");
    pbt_type_password(run, "admin");
    pbt_assert_status(run, 0);
}

static void test_a_job_that_reads_the_terminal_gets_no_prompt_there(void)
{
    set_up(SEQ(BODY "," RUN("'head','-n1'")));
    g_autoptr(PbtProcess) run = pbt_start_on_terminal("alice", PLANCTL("run", "--stdin", "plan"));
    g_autofree char *job = reach_later_question(run);

    approve_at_console(job);
    pbt_type(run, "typed\n");
    pbt_assert_status(run, 0);
    pbt_assert_lacks(run->out, "Password");
}

static void test_ctrl_c_at_a_later_prompt_cancels_the_job(void)
{
    set_up(PLAN);
    allow_all_but_basename();
    g_autoptr(PbtProcess) run = pbt_start_on_terminal("alice", PLANCTL("run", "plan"));

    pbt_expect(run, "Password: ");
    pbt_type(run, "\003");
    pbt_assert_status(run, 130);
    pbt_assert_contains(run->out, "cleaned\n");
}

static gboolean lacks_requester(const char *job)
{
    g_autoptr(JsonObject) result = result_of(job);

    return pbt_find(result, "approval") && !pbt_find(result, "approval.question");
}

static void test_a_detached_job_goes_on_under_wait(void)
{
    set_up(SEQ(GATE "," BODY));
    allow_all_but_basename();
    g_autoptr(PbtProcess) run = pbt_planctl("alice", "run", "--detach", "plan");
    const char *job = g_strchomp(run->out);

    pbt_assert_contains(run->err, "until you run: planctl wait ");
    pbt_open_gate();
    PBT_WAIT_UNTIL(lacks_requester(job));

    g_autoptr(PbtProcess) early = pbt_start_on_terminal("root", PLANCTL("approve", job));
    g_autoptr(PbtProcess) show = pbt_planctl("root", "show", job);
    pbt_assert_status(early, 125);
    pbt_assert_contains(early->out, "only when alice runs: planctl wait ");
    pbt_assert_contains(show->out, "only when its requester runs: planctl wait ");

    g_autoptr(PbtProcess) wait = pbt_start("alice", NULL, PLANCTL("wait", job));
    g_free(expect_pending(wait));
    approve_at_console(job);
    pbt_assert_status(wait, 0);
}

/* The later question may reach the agent before planctl has gone. */
static void test_detaching_from_a_prompt_refuses_nothing(void)
{
    set_up(SEQ(ASK_LATER("v", "first")));
    g_autoptr(PbtProcess) run = pbt_start_on_terminal("alice", PLANCTL("run", "--detach", "plan"));
    g_autofree char *job = expect_pending(run);

    pbt_type_password(run, "admin");
    pbt_assert_status(run, 0);

    g_autoptr(PbtProcess) wait = pbt_start("alice", NULL, PLANCTL("wait", job));
    g_free(expect_pending(wait));
    approve_at_console(job);
    pbt_assert_status(wait, 0);
}

static void test_another_host_asks_later_too(void)
{
    g_autofree char *json = pbt_json(PLAN);

    set_up(PLAN);
    set_up_ssh("bob", "alice");
    g_autoptr(PbtProcess) run = pbt_start("bob", json, PLANCTL("run", "--host", "far", "-"));
    g_autofree char *job = reach_later_question(run);

    pbt_expect(run, "--host far");
    pbt_shell("root", "kill -KILL $(pgrep --parent %d --exact ssh)", run->pid);
    approve_at_console(job);
    pbt_assert_status(run, 0);
    g_assert_cmpstr(run->out, ==, WHOLE_OUTPUT);
}

static void test_a_model_is_told_of_a_question_that_comes_as_it_waits(void)
{
    g_autoptr(PbtProcess) agent = connect_as("alice", "2");

    set_up(PLAN);
    g_autoptr(JsonObject) first = call(agent, "execute", "'wait_seconds':0,'plan':" PLAN);
    const char *job = pbt_string(first, DATA "job");

    order(agent, "{'tag':'later','tool':'wait','arguments':{'job':'%s'}}", job);
    pbt_approve(job);
    g_autoptr(JsonObject) later = collect(agent, "later");
    pbt_assert_json(later, "{'isError':false,'structuredContent':{'state':'running','stdout':'"
                           "root\\n','approval':{'question':2}}}");
    g_assert_cmpint(pbt_int(later, DATA "approval.expires_in"), >, 260);
    pbt_assert_contains(summary(later), "It has run in part");
    pbt_assert_contains(summary(later), pbt_string(later, DATA "approval.command"));
    pbt_assert_lacks(summary(later), "Nothing has run");

    g_autoptr(JsonObject) jobs = call(agent, "jobs", " ");
    pbt_assert_json(jobs, "{'structuredContent':{'jobs':[{'waits_for_approval':true}]}}");
    approve_at_console(job);
    g_autoptr(JsonObject) done = call(agent, "wait", "'job':'%s'", job);
    pbt_assert_json(
        done,
        "{'structuredContent':{'state':'succeeded','stdout':'4242\\ncleaned\\n','steps':[{},{},"
        "{'argv':['basename','/4242'],'template':true},{'operation':'print','argv':null}]}}");
}

static void test_a_model_is_told_that_a_refused_job_has_run_in_part(void)
{
    g_autoptr(PbtProcess) agent = connect_as("alice", "2");

    set_up(PLAN);
    allow_all_but_basename();
    g_autoptr(JsonObject) asked = call(agent, "execute", "'plan':" PLAN);
    const char *job = pbt_string(asked, DATA "job");

    pbt_assert_json(asked, "{'structuredContent':{'state':'running'}}");
    pbt_assert_contains(summary(asked), "It has run in part");
    pbt_shell("root", "planctl deny %s", job);
    g_autoptr(JsonObject) refused = call(agent, "wait", "'job':'%s'", job);
    pbt_assert_json(refused, "{'isError':true,'structuredContent':{'state':'failed','exit_code':"
                             "125,'error':{'code':'later-refused'}}}");
    pbt_assert_contains(summary(refused), "are not undone");
    pbt_assert_lacks(summary(refused), "Nothing ran");
}

static void test_a_models_script_shows_the_approver_its_value(void)
{
    g_autoptr(PbtProcess) agent = connect_as("alice", "2");

    set_up(PLAN);
    allow_all_but_basename();
    g_autoptr(JsonObject) asked = call(agent, "execute", "'command':'sudo basename $(cat first)'");
    const char *job = pbt_string(asked, DATA "job");

    pbt_assert_contains(summary(asked), "It has run in part");
    approve_at_console(job);
    g_autoptr(JsonObject) done = call(agent, "wait", "'job':'%s'", job);
    pbt_assert_json(done, "{'structuredContent':{'state':'succeeded','stdout':'4242\\n'}}");
}

static void test_a_value_that_fails_is_named(void)
{
    set_up(SEQ(CAPTURE("v", RUN("'cat','first'")) "," PRINT("{'number':[" V("v") "]}")));
    pbt_allow_all();
    g_autoptr(PbtProcess) run = pbt_planctl("alice", "run", "plan");

    pbt_assert_status(run, 125);
    pbt_assert_contains(run->err, "value-failed");
}

static void test_check_does_not_promise_what_a_value_decides(void)
{
    set_up(PLAN);
    pbt_allow_all();
    g_autoptr(PbtProcess) check = pbt_planctl("alice", "check", "plan");

    pbt_assert_contains(check->out, "printing and values");
    pbt_assert_contains(check->out, "checked again once it is known");
    pbt_assert_lacks(check->out, "it would run without a question");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/later-clients/run-tells-of-each-question-and-its-output-flows",
            test_run_tells_of_each_question_and_its_output_flows);
    pbt_add("/later-clients/show-jobs-and-audit-tell-of-the-question",
            test_show_jobs_and_audit_tell_of_the_question);
    pbt_add("/later-clients/deny-ends-the-job-and-its-cleanup-runs",
            test_deny_ends_the_job_and_its_cleanup_runs);
    pbt_add("/later-clients/the-console-takes-each-question-in-turn",
            test_the_console_takes_each_question_in_turn);
    pbt_add("/later-clients/an-answer-to-one-question-is-none-to-the-next",
            test_an_answer_to_one_question_is_none_to_the_next);
    pbt_add("/later-clients/the-requesters-terminal-asks-each-question",
            test_the_requesters_terminal_asks_each_question);
    pbt_add("/later-clients/a-prompt-that-the-console-overtook-gives-way-to-the-next",
            test_a_prompt_that_the_console_overtook_gives_way_to_the_next);
    pbt_add("/later-clients/a-job-that-reads-the-terminal-gets-no-prompt-there",
            test_a_job_that_reads_the_terminal_gets_no_prompt_there);
    pbt_add("/later-clients/ctrl-c-at-a-later-prompt-cancels-the-job",
            test_ctrl_c_at_a_later_prompt_cancels_the_job);
    pbt_add("/later-clients/a-detached-job-goes-on-under-wait",
            test_a_detached_job_goes_on_under_wait);
    pbt_add("/later-clients/detaching-from-a-prompt-refuses-nothing",
            test_detaching_from_a_prompt_refuses_nothing);
    pbt_add("/later-clients/another-host-asks-later-too", test_another_host_asks_later_too);
    pbt_add("/later-clients/a-model-is-told-of-a-question-that-comes-as-it-waits",
            test_a_model_is_told_of_a_question_that_comes_as_it_waits);
    pbt_add("/later-clients/a-model-is-told-that-a-refused-job-has-run-in-part",
            test_a_model_is_told_that_a_refused_job_has_run_in_part);
    pbt_add("/later-clients/a-models-script-shows-the-approver-its-value",
            test_a_models_script_shows_the_approver_its_value);
    pbt_add("/later-clients/a-value-that-fails-is-named", test_a_value_that_fails_is_named);
    pbt_add("/later-clients/check-does-not-promise-what-a-value-decides",
            test_check_does_not_promise_what_a_value_decides);
    return g_test_run();
}
