/* What each op of the plan language does, under each escalator. */
#include "harness.h"

#define ECHO(word) RUN("'echo','" word "'")
#define WHO RUN("'id','-un'")
#define EXIT(code) SH("exit " #code)
#define BOTH_STREAMS SH("echo out; echo err >&2")
#define ACCEPT(codes, node) "{'op':'with-accepted-exit-codes','codes':[" codes "],'do':" node "}"

static void test_run_passes_literal_arguments(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice", AS_ROOT(RUN("'id','-u'")),
                       "{'state':'succeeded','exit_code':0,'authorized_by':'rule','error':null,"
                       "'stdout':'0\\n','stdout_bytes':2,'stdout_truncated':false,'stderr':'',"
                       "'steps':[{'step':1,'user':'root','program':'/usr/bin/id',"
                       "'argv':['id','-u'],'flags':[],'state':'exited','exit_code':0}]}");
    pbt_assert_outcome(
        "alice",
        AS_ROOT(RUN("'printf','[%s]','a${HOME}b $X $$','','*','~','a\\\\','x\\ny','--','`;`','é'")),
        "{'stdout':'[a${HOME}b $X $$][][*][~][a\\\\][x\\ny][--][`;`][é]'}");
}

static void test_system_is_opaque(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice", AS_ROOT(SH("echo $((6 * 7)) ${BASH_VERSION:+bash}")),
                       "{'stdout':'42\\n','steps':[{'flags':['opaque']}]}");
    pbt_assert_outcome("alice", AS_ROOT("{'op':'system','shell':'bash','script':'echo {a,b}'}"),
                       "{'stdout':'a b\\n','steps':[{'flags':['opaque']}]}");
}

static void test_lists_stop_where_they_should(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice", AS_ROOT(SEQ(ECHO("a") "," EXIT(3) "," ECHO("b"))),
                       "{'state':'failed','exit_code':3,'stdout':'a\\n','steps':["
                       "{'state':'exited'},{'exit_code':3},{'state':'skipped'}]}");
    pbt_assert_outcome("alice", AS_ROOT(ALT(EXIT(3) "," ECHO("a") "," ECHO("b"))),
                       "{'state':'succeeded','stdout':'a\\n','steps':["
                       "{'exit_code':3},{'exit_code':0},{'state':'skipped'}]}");
    pbt_assert_outcome("alice", AS_ROOT(ALT(EXIT(3) "," EXIT(4))), "{'exit_code':4}");
    pbt_assert_outcome("alice", AS_ROOT(EACH(EXIT(3) "," ECHO("a"))),
                       "{'state':'succeeded','stdout':'a\\n'}");
    pbt_assert_outcome("alice", AS_ROOT(EACH(ECHO("a") "," EXIT(5))), "{'exit_code':5}");
}

static void test_pipes_cross_identities(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice",
                       PIPE(SEQ(AS_ROOT(WHO) "," WHO) "," AS_USER(
                           "postgres", RUN("'tr','a-z','A-Z'")) "," RUN("'sort'")),
                       "{'state':'succeeded','stdout':'ALICE\\nROOT\\n'}");
    pbt_assert_outcome("alice", "{'privileged':true,'pipeline':[['id','-un'],['wc','-c']]}",
                       "{'stdout':'5\\n','steps':[{'user':'root'},{'user':'root'}]}");
    pbt_assert_outcome("alice", AS_ROOT(PIPE(EXIT(3) "," EXIT(4) "," RUN("'cat'"))),
                       "{'state':'failed','exit_code':4}");
    pbt_assert_outcome("alice",
                       "{'op':'pipe','pipefail':false,'stages':[" EXIT(3) "," RUN("'cat'") "]}",
                       "{'state':'succeeded'}");
}

static void test_a_reader_that_leaves_ends_its_writer(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice", PIPE(AS_ROOT(RUN("'yes'")) "," RUN("'head','-1'")),
                       "{'state':'succeeded','stdout':'y\\n',"
                       "'steps':[{'state':'killed'},{'exit_code':0}]}");
}

static void test_finally_always_cleans_up(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice", AS_ROOT(FINALLY(EXIT(3), ECHO("clean"))),
                       "{'exit_code':3,'stdout':'clean\\n'}");
    pbt_assert_outcome("alice", AS_ROOT(FINALLY(ECHO("a"), EXIT(4))), "{'exit_code':4}");
    pbt_assert_outcome("alice", AS_ROOT(FINALLY(EXIT(3), EXIT(4))), "{'exit_code':3}");
    pbt_assert_outcome("alice", SEQ(EXIT(1) "," FINALLY(ECHO("a"), ECHO("clean"))),
                       "{'stdout':'','steps':[{},{'state':'skipped'},{'state':'skipped'}]}");
}

static void test_redirect_joins_and_drops_streams(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice", AS_ROOT(REDIRECT("stderr", "'to':'stdout'", BOTH_STREAMS)),
                       "{'stdout':'out\\nerr\\n','stderr':''}");
    pbt_assert_outcome("alice", AS_ROOT(REDIRECT("stdout", "'to':'stderr'", BOTH_STREAMS)),
                       "{'stdout':'','stderr':'out\\nerr\\n'}");
    pbt_assert_outcome("alice", AS_ROOT(REDIRECT("stderr", "'to':'dev-null'", BOTH_STREAMS)),
                       "{'stdout':'out\\n','stderr':''}");
    pbt_assert_outcome("alice", AS_ROOT(REDIRECT("both", "'to':'dev-null'", BOTH_STREAMS)),
                       "{'state':'succeeded','stdout':'','stderr':''}");
}

static void test_redirect_opens_its_file_once(void)
{
    pbt_allow_all();
    pbt_write("root", "/srv/test/log", 0644, "a long line that is there already\n");
    pbt_assert_outcome("alice", AS_ROOT(TO_FILE("/srv/test/log", SEQ(ECHO("a") "," ECHO("b")))),
                       "{'state':'succeeded','stdout':''}");
    pbt_assert_file("/srv/test/log", "a\nb\n");
    pbt_assert_outcome(
        "alice",
        AS_ROOT(
            REDIRECT("both", "'to':'file','path':'/srv/test/log','mode':'append'", BOTH_STREAMS)),
        "{'state':'succeeded'}");
    pbt_assert_file("/srv/test/log", "a\nb\nout\nerr\n");
    pbt_assert_outcome("alice", SEQ(EXIT(1) "," AS_ROOT(TO_FILE("/srv/test/never", ECHO("a")))),
                       "{'state':'failed'}");
    g_assert_false(pbt_exists("/srv/test/never"));
}

static void test_input_comes_from_a_file_or_text(void)
{
    pbt_allow_all();
    pbt_write("root", "/srv/test/secret", 0600, "secret\n");
    pbt_assert_outcome("alice", AS_ROOT(FROM_FILE("/srv/test/secret", AS_SELF(RUN("'cat'")))),
                       "{'stdout':'secret\\n'}");
    pbt_assert_outcome("alice", FROM_TEXT("a\\u001b\\nb", AS_ROOT(RUN("'cat'"))),
                       "{'stdout':'a\\u001b\\nb'}");
    pbt_assert_outcome("alice", AS_ROOT(RUN("'readlink','/proc/self/fd/0'")),
                       "{'stdout':'/dev/null\\n'}");
}

static void test_context_nodes_nest(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice",
                       AS_ROOT(SEQ(WHO "," AS_SELF(WHO) "," AS_USER(
                           "bob", AS_ROOT(WHO)) "," AS_USER("postgres", WHO))),
                       "{'stdout':'root\\nalice\\nroot\\npostgres\\n'}");
    pbt_assert_outcome("alice",
                       "{'cwd':'/usr','privileged':true,'plan':" SEQ(
                           CHDIR("share/../lib", RUN("'pwd'")) "," RUN("'pwd'")) "}",
                       "{'stdout':'/usr/lib\\n/usr\\n'}");
    pbt_assert_outcome(
        "alice",
        "{'env':{'TZ':'UTC'},'privileged':true,'plan':" SEQ(
            SETENV("TZ", "Europe/Paris", RUN("'printenv','TZ'")) "," RUN("'printenv','TZ'")) "}",
        "{'stdout':'Europe/Paris\\nUTC\\n'}");
}

static void test_accepted_codes_decide_success(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice", AS_ROOT(SEQ(ACCEPT("0,3", EXIT(3)) "," ECHO("a"))),
                       "{'state':'succeeded','stdout':'a\\n','steps':[{'exit_code':3},{}]}");
    pbt_assert_outcome("alice", AS_ROOT(ACCEPT("0,3", EXIT(4))),
                       "{'state':'failed','exit_code':4}");
    pbt_assert_outcome("alice", AS_ROOT(ACCEPT("3", EXIT(0))), "{'state':'failed'}");
}

static void test_file_steps_run_as_their_identity(void)
{
    pbt_allow_all();
    pbt_assert_outcome("alice",
                       AS_ROOT(SEQ("{'op':'workspace','root':'/srv/test','action':'mkdir',"
                                   "'items':['etc']},"
                                   "{'op':'write-file','path':'/srv/test/etc/a','text':'on=0\\n'},"
                                   "{'op':'edit-file','path':'/srv/test/etc/a','old':'0','new':'1'}"
                                   "," RUN("'stat','-c','%U %a','/srv/test/etc/a'"))),
                       "{'state':'succeeded','stdout':'root 644\\n'}");
    pbt_assert_file("/srv/test/etc/a", "on=1\n");
}

static void test_confining_nodes_apply(void)
{
    pbt_allow_all();
    pbt_write("alice", "/home/alice/work/a", 0644, "inside\n");
    pbt_assert_outcome(
        "alice",
        "{'op':'sandbox','workspace':'/home/alice/work','do':" RUN("'cat','/workspace/a'") "}",
        "{'stdout':'inside\\n','steps':[{'flags':['sandboxed']}]}");
    pbt_assert_outcome("alice", "{'op':'limits','seconds':1,'do':" AS_ROOT(GATE) "}",
                       "{'exit_code':124,'steps':[{'state':'killed'}]}");
    pbt_assert_outcome("alice", "{'op':'allow-background','do':" AS_ROOT(SH("sleep 4001 &")) "}",
                       "{'state':'succeeded','steps':[{'flags':['opaque','background']}]}");
    PBT_WAIT_UNTIL(pbt_count_processes("sleep 4001") == 1);
    pbt_shell("root", "pkill --full --exact 'sleep 4001'");
}

static void test_not_started_differs_from_exit_126_and_127(void)
{
    pbt_allow_all();
    pbt_write("root", "/srv/test/data", 0644, "");
    pbt_assert_outcome("alice", AS_ROOT(EACH(EXIT(126) "," EXIT(127))),
                       "{'exit_code':127,'error':null,'steps':["
                       "{'state':'exited','exit_code':126,'error':null},"
                       "{'state':'exited','exit_code':127,'error':null}]}");
    pbt_assert_outcome("alice", AS_ROOT(RUN("'/srv/test/data'")),
                       "{'exit_code':126,'steps':[{'state':'not-started'}]}");
    pbt_assert_outcome("alice", AS_ROOT(SEQ(RUN("'true'") "," RUN("'no-such-program'"))),
                       "{'exit_code':127,'steps':[{},{'state':'not-started','flags':['late']}]}");
    pbt_assert_outcome("alice", AS_ROOT(SH("kill -KILL $$")),
                       "{'state':'failed','exit_code':137,'steps':[{'state':'killed'}]}");
}

static void test_a_script_without_interpreter_gets_no_shell(void)
{
    pbt_allow_all();
    pbt_write("root", "/srv/test/script", 0755, "touch /srv/test/ran\n");
    pbt_assert_outcome("alice", AS_ROOT(RUN("'/srv/test/script'")),
                       "{'exit_code':126,'steps':[{'state':'not-started'}]}");
    g_assert_false(pbt_exists("/srv/test/ran"));
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add_for_each_escalator("/ops/run-passes-literal-arguments",
                               test_run_passes_literal_arguments);
    pbt_add_for_each_escalator("/ops/system-is-opaque", test_system_is_opaque);
    pbt_add_for_each_escalator("/ops/lists-stop-where-they-should",
                               test_lists_stop_where_they_should);
    pbt_add_for_each_escalator("/ops/pipes-cross-identities", test_pipes_cross_identities);
    pbt_add_for_each_escalator("/ops/a-reader-that-leaves-ends-its-writer",
                               test_a_reader_that_leaves_ends_its_writer);
    pbt_add_for_each_escalator("/ops/finally-always-cleans-up", test_finally_always_cleans_up);
    pbt_add_for_each_escalator("/ops/redirect-joins-and-drops-streams",
                               test_redirect_joins_and_drops_streams);
    pbt_add_for_each_escalator("/ops/redirect-opens-its-file-once",
                               test_redirect_opens_its_file_once);
    pbt_add_for_each_escalator("/ops/input-comes-from-a-file-or-text",
                               test_input_comes_from_a_file_or_text);
    pbt_add_for_each_escalator("/ops/context-nodes-nest", test_context_nodes_nest);
    pbt_add_for_each_escalator("/ops/accepted-codes-decide-success",
                               test_accepted_codes_decide_success);
    pbt_add_for_each_escalator("/ops/file-steps-run-as-their-identity",
                               test_file_steps_run_as_their_identity);
    pbt_add_for_each_escalator("/ops/confining-nodes-apply", test_confining_nodes_apply);
    pbt_add_for_each_escalator("/ops/not-started-differs-from-exit-126-and-127",
                               test_not_started_differs_from_exit_126_and_127);
    pbt_add_for_each_escalator("/ops/a-script-without-interpreter-gets-no-shell",
                               test_a_script_without_interpreter_gets_no_shell);
    return g_test_run();
}
