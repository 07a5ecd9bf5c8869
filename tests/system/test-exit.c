/* Leaving a plan, or a part of it, with a status. */
#include "harness.h"

#define ECHO(word) RUN("'echo','" word "'")
#define FALSE_STEP RUN("'false'")
#define LAST "{'op':'exit'}"

static void test_an_exit_leaves_the_plan_with_its_status(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice", EACH(ECHO("a") "," ALT(FALSE_STEP "," LEAVE("3")) "," ECHO("b")),
                       "{'state':'failed','exit_code':3,'stdout':'a\\n','error':null,"
                       "'steps':[{},{},{'state':'skipped'}]}");
    pbt_assert_outcome("alice", EACH(FALSE_STEP "," SEQ(LEAVE("0") "," ECHO("a")) "," FALSE_STEP),
                       "{'state':'succeeded','stdout':''}");
    pbt_assert_outcome("alice", EACH(SH("exit 7") "," BLOCK(LAST) "," LAST "," ECHO("a")),
                       "{'exit_code':7,'stdout':''}");
    pbt_assert_outcome("alice",
                       EACH("{'op':'with-accepted-exit-codes','codes':[4],'do':" TO_FILE(
                           "/home/alice/f", LEAVE("4")) "}," ECHO("a")),
                       "{'exit_code':4,'stdout':''}");
}

static void test_a_block_or_a_stage_holds_an_exit(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice", ALT(BLOCK(EACH(LEAVE("3") "," ECHO("a"))) "," ECHO("b")),
                       "{'exit_code':0,'stdout':'b\\n'}");
    pbt_assert_outcome(
        "alice",
        ALT(PIPE(EACH(ECHO("a") "," LEAVE("3") "," ECHO("b")) "," RUN("'cat'")) "," ECHO("c")),
        "{'exit_code':0,'stdout':'a\\nc\\n'}");
    pbt_assert_outcome("alice", EACH(PIPE(LEAVE("3")) "," ECHO("a")), "{'stdout':'a\\n'}");
}

static void test_cleanups_run_on_the_way_out(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice", EACH(FINALLY(LEAVE("3"), ECHO("a")) "," ECHO("b")),
                       "{'exit_code':3,'stdout':'a\\n'}");
    pbt_assert_outcome("alice", EACH(FINALLY(FALSE_STEP, LEAVE("0")) "," ECHO("b")),
                       "{'exit_code':0,'stdout':''}");
}

static void test_a_plan_needs_a_step(void)
{
    g_autofree char *refusal =
        pbt_refused("alice", "InvalidRequest", TO_FILE("/tmp/f", LEAVE("0")));

    pbt_assert_contains(refusal, "no step");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/exit/an-exit-leaves-the-plan-with-its-status",
            test_an_exit_leaves_the_plan_with_its_status);
    pbt_add("/exit/a-block-or-a-stage-holds-an-exit", test_a_block_or_a_stage_holds_an_exit);
    pbt_add("/exit/cleanups-run-on-the-way-out", test_cleanups_run_on_the_way_out);
    pbt_add("/exit/a-plan-needs-a-step", test_a_plan_needs_a_step);
    return g_test_run();
}
