/* Values, conditions, loops and printing, where policy allows everything. */
#include "value-nodes.h"

#define COUNT_UP LET("i", F("+", V("i"), "'1'"))

static void assert_value_fails(const char *plan, const char *cause)
{
    g_autoptr(JsonObject) result = pbt_execute("alice", FINALLY("%s", SAY("'cleanup'")), plan);

    pbt_assert_json(result, "{'state':'failed','exit_code':125,'error':{'code':'value-failed'}}");
    pbt_assert_contains(pbt_string(result, "error.message"), cause);
    g_assert_true(g_str_has_suffix(pbt_string(result, "stdout"), "cleanup\n"));
}

static void test_output_becomes_a_value_that_stays_text(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice",
                       SEQ(CAPTURE("x", AS_ROOT(RUN("'printf','a  $(id)\\\\0; *\\\\n\\\\n'"))),
                           AS_ROOT(RUN("'printf','[%s]'", V("x"), F("split", V("x"))))),
                       "{'stdout':'[a  $(id); "
                       "*][a][$(id);][*]','steps':[{},{'template':true,'argv':['printf','[%s]','a  "
                       "$(id); *','a','$(id);','*']}]}");
    pbt_assert_outcome("alice",
                       EACH(CAPTURE("x", EACH(SAY("'a'"), LEAVE("3"), SAY("'b'"))),
                            SAY(F("list", F("status", ""), V("x")))),
                       "{'stdout':'3 a\\n'}");
}

static void test_conditions_and_loops_end_as_in_a_shell(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice",
                       EACH(IF_ELSE(STATUS("4"), SAY("'a'"), SAY(F("status", ""))),
                            IF(NOT(STATUS("0")), SAY("'b'"))),
                       "{'exit_code':0,'stdout':'4\\n'}");
    pbt_assert_outcome(
        "alice",
        WHILE(TEST(F("<", V("i"), "'3'")), EACH(COUNT_UP, RUN("'echo'", V("i")), STATUS(V("i")))),
        "{'exit_code':3,'stdout':'1\\n2\\n3\\n','steps':[{'runs':3,'argv':['echo','3']}]}");
    pbt_assert_outcome(
        "alice",
        LABEL("break",
              FOR("x", "'a','b','c','d'",
                  LABEL("continue", EACH(IF(TEST(F("equal", V("x"), "'a'")), JUMP("continue")),
                                         IF(TEST(F("equal", V("x"), "'c'")),
                                            FINALLY(JUMP("break"), SAY("'out'"))),
                                         SAY(V("x")))))),
        "{'exit_code':0,'stdout':'b\\nout\\n'}");
    pbt_assert_outcome("alice", EACH(STATUS("1"), FOR("x", "", SAY("'a'"))),
                       "{'exit_code':0,'stdout':''}");
}

static void test_each_run_has_its_records(void)
{
    pbt_allow_all();

    g_autoptr(JsonObject) result =
        pbt_execute("alice", FOR("x", "'a','b','a'", AS_ROOT(RUN("'echo'", V("x")))));
    g_autoptr(JsonArray) starts = pbt_journal(pbt_string(result, "job"), "step-started");

    g_assert_cmpuint(json_array_get_length(starts), ==, 3);
    g_assert_cmpstr(pbt_string(json_array_get_object_element(starts, 1), "PLANBROKER_ARGV"), ==,
                    "[\"echo\",\"b\"]");
    g_assert_cmpuint(pbt_count_records(pbt_string(result, "job"), "step-finished"), ==, 3);
    g_assert_cmpuint(pbt_count_records(pbt_string(result, "job"), "filled"), ==, 2);
}

static void test_a_read_takes_one_line_of_any_input(void)
{
#define LINES                                                                                      \
    WHILE(READ("'a','b'"), EACH(SAY(F("join", V("b") ",'+'," V("a"))),                             \
                                IF(TEST(F("equal", V("a"), "'3'")), RUN("'cat'"))))
    static const char EXPECTED[] = "{'stdout':'x  y+1\\nz+2 2\\n+3\\nrest'}";

    pbt_allow_all();
    pbt_write("root", PBT_SCRATCH "/lines", 0600, " 1 x  y \n2\\ \\\n2 z\n3\nrest");
    pbt_assert_outcome("alice", AS_ROOT(FROM_FILE(PBT_SCRATCH "/lines", AS_SELF(LINES))), EXPECTED);
    pbt_assert_outcome("alice", PIPE(AS_ROOT(RUN("'cat','" PBT_SCRATCH "/lines'")), LINES),
                       EXPECTED);
    pbt_assert_outcome("alice", FROM_TEXT(" 1 x  y \\n2\\\\ \\\\\\n2 z\\n3\\nrest", LINES),
                       EXPECTED);
}

static void test_a_glob_sees_what_its_identity_sees(void)
{
#define LIST(node) CHDIR(PBT_SCRATCH, SEQ(node, SAY(V("g"))))
    pbt_allow_all();
    pbt_shell("root", "cd /srv/test; mkdir -m 700 d; touch d/b d/a d/.c 'e*'");
    pbt_assert_outcome("alice",
                       LIST(AS_ROOT(GLOB("g", WILD("d/*") ",'d/*'," WILD("d/.*"), WILD("f*")))),
                       "{'stdout':'d/a d/b d/* d/.c f*\\n'}");
    pbt_assert_outcome("alice", LIST(GLOB("g", WILD("d/*"), WILD("?"))), "{'stdout':'d/* d\\n'}");
    pbt_assert_outcome("alice", LIST(AS_ROOT(GLOB("g", "'e*'"))),
                       "{'stdout':'e*\\n','steps':[{'state':'skipped'},{}]}");
}

static void assert_fails_once_killed(const char *plan)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_submit(alice, "%s", plan);

    pbt_shell("alice", "until pkill -u alice -x file-helper; do sleep 0.01; done");

    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    pbt_assert_json(result, "{'state':'failed','error':{'code':'value-failed'},'stdout':''}");
    pbt_assert_contains(pbt_string(result, "error.message"), "ended early");
}

static void test_a_glob_or_read_that_is_killed_gives_no_value(void)
{
    pbt_allow_all();
    pbt_shell("root", "cd /srv/test; for i in {0..9}; do ln -s . $i; done");
    assert_fails_once_killed(
        CHDIR(PBT_SCRATCH, EACH(GLOB("g", WILD("?/?/?/?/?/?/?/?/?/?/?/none")), SAY(V("g")))));
    assert_fails_once_killed(PIPE(RUN("'sleep','20'"), EACH(READ("'a'"), SAY(V("a")))));
}

static void test_a_print_reaches_pipes_and_files(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice", PIPE(PRINT(F("pad", "'','300000'")), AS_ROOT(RUN("'wc','-c'"))),
                       "{'stdout':'300000\\n'}");
    pbt_assert_outcome("alice", PIPE(WHILE(STATUS("0"), SAY("'y'")), RUN("'head','-n','2'")),
                       "{'state':'succeeded','stdout':'y\\ny\\n'}");
    pbt_assert_outcome(
        "alice",
        EACH(FETCH("x", "b"),
             AS_ROOT(TO_FILE(PBT_SCRATCH "/f",
                             REDIRECT("stderr", "'to':'stdout'",
                                      EACH(SAY("'a'"), WARN(V("x")), RUN("'echo','c'")))))),
        "{'state':'succeeded','stdout':'','stderr':''}");
    pbt_assert_file(PBT_SCRATCH "/f", "a\nbc\n");
    pbt_assert_outcome("alice", TO_FILE("/dev/full", SAY("'a'")), "{'exit_code':1}");
}

/* Without spaces, or it would match the step helper that starts it. */
#define PRINTER "/usr/[^ ]*/file-helper print"

/* Its text would pass through a process that the requester can trace. */
static void test_only_a_files_opener_prints_into_it(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");

    pbt_allow_all();
    pbt_shell("root", "mkfifo -m 600 /srv/test/fifo");

    g_autoptr(PbtProcess) reader =
        pbt_start("root", NULL, PBT_ARGV("sh", "-c", "exec sleep 600 </srv/test/fifo"));
    g_autofree char *job =
        pbt_submit(alice, AS_ROOT(TO_FILE(PBT_SCRATCH "/fifo", PRINT(F("pad", "'','300000'")))));

    PBT_WAIT_UNTIL(pbt_count_processes(PRINTER) == 1);
    pbt_shell("root", "pgrep --euid root --full --exact '" PRINTER "'");
    pbt_cancel(alice, job);
}

static void test_a_directory_follows_its_value_and_its_round(void)
{
    pbt_allow_all();
    pbt_shell("root", "cd /srv/test; mkdir -p a/s b/s");
    pbt_assert_outcome(
        "alice",
        CHDIR(PBT_SCRATCH,
              EACH(FETCH("d", "a"),
                   IN(V("d"), CHDIR("s", AS_ROOT(EACH(RUN("'pwd'"), FETCH("d", "b"), RUN("'pwd'"),
                                                      TO_FILE("f", RUN("'pwd'")))))))),
        "{'stdout':'/srv/test/a/s\\n/srv/test/b/s\\n'}");
    pbt_assert_file(PBT_SCRATCH "/b/s/f", "/srv/test/b/s\n");

    /* Entered in the loop, it is each round's. Entered before it, it stays the first. */
#define RENEW                                                                                      \
    RUN("'mv','/home/alice/w'", F("join", "'/home/alice/'", V("x"))), RUN("'mkdir','/home/alice/"  \
                                                                          "w'")
    pbt_shell("alice", "mkdir w");
    pbt_assert_outcome(
        "alice",
        FOR("x", "'1','2'",
            SEQ(CHDIR("/home/alice/w", SEQ(RUN("'true'"), RUN("'pwd','-P'"))), RENEW)),
        "{'stdout':'/home/alice/w\\n/home/alice/w\\n'}");
    pbt_assert_outcome(
        "alice",
        CHDIR("/home/alice/w", FOR("x", "'3','4'", SEQ(RUN("'pwd','-P'"), CHDIR("/", SEQ(RENEW))))),
        "{'stdout':'/home/alice/w\\n/home/alice/3\\n'}");
}

static void test_what_is_filled_in_passes_every_check(void)
{
    pbt_allow_all();
    assert_value_fails(SEQ(FETCH("x", "a\\u202eb"), AS_ROOT(RUN("'echo'", V("x")))),
                       "step 2, /do/steps/1/do/argv: holds U+202E");
    assert_value_fails(SEQ(FETCH("x", "/dev/stdout"), INTO(V("x"), RUN("'true'"))),
                       "names a descriptor");
    assert_value_fails(SEQ(FETCH("x", "a b"), INTO(F("split", V("x")), RUN("'true'"))),
                       "comes to 2 names");
    assert_value_fails(SEQ(FETCH("x", "link/./../f"), INTO(V("x"), RUN("'true'"))),
                       "has \"..\" after a name");
    assert_value_fails(SEQ(FETCH("x", "/etc/x"), SET("LANG", V("x"), RUN("'true'"))),
                       "may not name a file");
    assert_value_fails(SEQ(FETCH("x", "a[$(id)]"), SAY(F("+", V("x"), "'1'"))),
                       "not a whole number");
}

static void test_values_and_loops_have_limits(void)
{
    pbt_allow_all();
    assert_value_fails(CAPTURE("x", RUN("'yes'")), "a value takes more than 1048576 bytes");
    assert_value_fails(WHILE(STATUS("0"), LET("x", V("x"), V("x"), "'a'")),
                       "a value takes more than");
#define LARGE PRINT(F("join", V("x"), V("x"), V("x")))
    assert_value_fails(SEQ(CAPTURE("x", PRINT(F("pad", "'','900000'"))),
                           PIPE(LARGE, LARGE, LARGE, RUN("'sleep','600'"))),
                       "the job's values take more than 8388608 bytes");
    assert_value_fails(WHILE(STATUS("0"), STATUS("0")), "more than 10000 rounds");
    assert_value_fails("{'op':'for','name':'x','words':['a','b'],'rounds':1,'do':" SAY(V("x")) "}",
                       "more than 1 rounds");
    assert_value_fails(
        WHILE(STATUS("0"),
              FOR("x", F("split", F("replace-all", F("pad", "'','9000','a'"), "'a','a '")),
                  STATUS("0"))),
        "more than 100000 rounds");
}

static void test_a_loop_ends_with_its_job(void)
{
    g_autoptr(PbtClient) alice = pbt_client_new("alice");
    g_autofree char *job = pbt_run_to_gate(alice, WHILE(STATUS("0"), CAPTURE("x", GATE)));

    pbt_cancel(alice, job);

    g_autoptr(JsonObject) result = pbt_wait(alice, job);
    pbt_assert_json(result, "{'state':'cancelled','steps':[{'state':'killed','runs':null}]}");
}

static void test_a_background_step_and_a_sandbox_can_be_repeated(void)
{
    pbt_allow_all();
    pbt_shell("alice", "mkdir w; touch w/a");
    pbt_assert_outcome(
        "alice", FOR("x", "'1','2'", "{'op':'allow-background','do':" RUN("'echo'", V("x")) "}"),
        "{'state':'succeeded','stdout':'1\\n2\\n'}");
    pbt_assert_outcome(
        "alice",
        "{'op':'sandbox','workspace':'/home/alice/w','do':" FOR(
            "x", "'b','c'",
            SEQ(INTO(V("x"), SAY(V("x"))), GLOB("g", WILD("*")), RUN("'echo'", V("g")))) "}",
        "{'state':'succeeded','stdout':'a b\\na b c\\n'}");
    pbt_assert_file("/home/alice/w/c", "c\n");
}

/* It shares its check with the other stages of its pipe, and fails at once. */
#define LARGE_WRITE                                                                                \
    "{'op':'write-file','path':'/nonexistent/x','text':" F("pad", F("status", ""), "'1900000'") "}"

static void test_a_step_is_charged_for_all_that_was_checked_with_it(void)
{
#define SMALL_AND_LARGE PIPE(AS_ROOT(RUN("'true'", F("status", ""))), LARGE_WRITE)
    pbt_allow_all();

    g_autoptr(JsonObject) result = pbt_execute("alice", EACH(SMALL_AND_LARGE, SMALL_AND_LARGE));

    pbt_assert_json(
        result,
        "{'steps':[{'argv':['true','0'],'template':true},{'template':true},{'exit_code':0},{}]}");
    g_assert_cmpstr(pbt_string(result, "steps.2.argv.1"), !=, "1");
}

static void test_running_steps_keep_only_so_much_that_was_checked_with_them(void)
{
    g_autoptr(GString) stages = g_string_new(SAY("'go'"));

    pbt_allow_all();
    /* Each stage begins once the write of the one before has ended. */
    for (int i = 0; i < 10; i++)
        g_string_append(stages,
                        "," EACH(READ("'a'"), PIPE(AS_ROOT(RUN("'sleep','600'", F("status", ""))),
                                                   EACH(LARGE_WRITE, SAY("'go'")))));

    g_autofree char *plan = g_strdup_printf(PIPE("%s"), stages->str);

    assert_value_fails(plan, "the steps that run at once");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/values/output-becomes-a-value-that-stays-text",
            test_output_becomes_a_value_that_stays_text);
    pbt_add("/values/conditions-and-loops-end-as-in-a-shell",
            test_conditions_and_loops_end_as_in_a_shell);
    pbt_add("/values/each-run-has-its-records", test_each_run_has_its_records);
    pbt_add("/values/a-read-takes-one-line-of-any-input", test_a_read_takes_one_line_of_any_input);
    pbt_add("/values/a-glob-sees-what-its-identity-sees", test_a_glob_sees_what_its_identity_sees);
    pbt_add("/values/a-glob-or-read-that-is-killed-gives-no-value",
            test_a_glob_or_read_that_is_killed_gives_no_value);
    pbt_add("/values/a-print-reaches-pipes-and-files", test_a_print_reaches_pipes_and_files);
    pbt_add("/values/only-a-files-opener-prints-into-it", test_only_a_files_opener_prints_into_it);
    pbt_add("/values/a-directory-follows-its-value-and-its-round",
            test_a_directory_follows_its_value_and_its_round);
    pbt_add("/values/what-is-filled-in-passes-every-check",
            test_what_is_filled_in_passes_every_check);
    pbt_add("/values/values-and-loops-have-limits", test_values_and_loops_have_limits);
    pbt_add("/values/a-loop-ends-with-its-job", test_a_loop_ends_with_its_job);
    pbt_add("/values/a-background-step-and-a-sandbox-can-be-repeated",
            test_a_background_step_and_a_sandbox_can_be_repeated);
    pbt_add("/values/a-step-is-charged-for-all-that-was-checked-with-it",
            test_a_step_is_charged_for_all_that_was_checked_with_it);
    pbt_add("/values/running-steps-keep-only-so-much-that-was-checked-with-them",
            test_running_steps_keep_only_so_much_that_was_checked_with_them);
    return g_test_run();
}
