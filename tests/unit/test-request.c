/* What the one constructor accepts and refuses, op by op. */
#include "plan/language/environment.h"
#include "plan/language/ops.h"
#include "tests/unit/plans.h"

#include <string.h>

#define DO "'do':" PBT_RUN

typedef struct {
    const char *request;
    const char *message; /* NULL: it is valid */
} Case;

static void assert_cases(const Case *cases)
{
    for (; cases->request; cases++) {
        if (cases->message)
            pbt_plan_assert_invalid(cases->message, "%s", cases->request);
        else
            pbt_plan_assert_valid("%s", cases->request);
    }
}

/* One of each op: its name, the members that it needs, and those that it may have. */
static const struct {
    const char *op;
    const char *needed[4];
    const char *optional[5];
} OPS[] = {
    {"run", {"'argv':['true']"}},
    {"system", {"'script':'a'"}, {"'shell':'bash'"}},
    {"seq", {"'steps':[" PBT_RUN "]"}},
    {"alt", {"'steps':[" PBT_RUN "]"}},
    {"each", {"'steps':[" PBT_RUN "]"}},
    {"pipe", {"'stages':[" PBT_RUN "]"}, {"'pipefail':false"}},
    {"finally", {DO, "'cleanup':" PBT_RUN}},
    {"redirect", {"'stream':'both'", "'target':{'to':'dev-null'}", DO}},
    {"with-stdin-from", {"'text':''", DO}},
    {"setenv", {"'key':'TZ'", "'value':''", DO}},
    {"chdir", {"'dir':'a'", DO}},
    {"run-as", {"'as':'user'", "'name':'bob'", DO}},
    {"with-accepted-exit-codes", {"'codes':[1]", DO}},
    {"allow-background", {DO}},
    {"limits", {"'tasks':1", DO}, {"'memory':'1M'", "'cpu_percent':1", "'seconds':1"}},
    {"sandbox", {"'workspace':'/srv/w'", DO}, {"'network':true"}},
    {"write-file", {"'path':'a'", "'text':''"}, {"'mode':'0600'", "'if_exists':'replace'"}},
    {"edit-file", {"'path':'a'", "'old':'a'", "'new':''"}},
    {"workspace", {"'root':'a'", "'action':'zip'"}, {"'items':['a']"}},
    {"umask", {"'mask':'077'", DO}},
    {"exit", {NULL}, {"'status':255"}},
    {"block", {DO}, {"'label':'a'"}},
    {"print", {"'text':''"}, {"'stream':'stderr'"}},
    {"let", {"'name':'a'", "'words':['b']"}},
    {"capture", {"'name':'a'", DO}, {"'expect':''"}},
    {"glob", {"'name':'a'", "'words':['b']"}, {"'expect':['b']"}},
    {"read", {"'names':['a']"}, {"'raw':true", "'separators':''", "'delimiter':''"}},
    {"test", {"'that':'1'"}},
    {"status", {"'code':1"}},
    {"not", {DO}},
    {"if", {"'if':" PBT_RUN, "'then':" PBT_RUN}, {"'else':" PBT_RUN}},
    {"for", {"'name':'a'", "'words':['b']", DO}, {"'rounds':1"}},
    {"while", {"'while':" PBT_RUN, DO}, {"'rounds':1"}},
    {"keep", {DO}, {"'paths':['a']", "'atomic':true", "'confirm':1", "'after_undo':" PBT_RUN}},
    {"undo", {"'job':'a'"}},
};

/* The op with all its members, but `replacement` in place of the member `which`. */
static char *spell(gsize op, const char *which, const char *replacement)
{
    const char *const *const lists[] = {OPS[op].needed, OPS[op].optional};
    GString *node = g_string_new(NULL);

    g_string_printf(node, "{'op':'%s'", OPS[op].op);
    for (gsize list = 0; list < G_N_ELEMENTS(lists); list++) {
        for (const char *const *member = lists[list]; *member; member++) {
            if (*member != which)
                g_string_append_printf(node, ",%s", *member);
        }
    }
    if (replacement)
        g_string_append_printf(node, ",%s", replacement);
    return g_string_free(g_string_append_c(node, '}'), FALSE);
}

static void assert_type_is_checked(gsize op, const char *member)
{
    static const char *const WRONG[] = {"null", "1.5", "-1", "[]", "[null]", "{}"};
    g_autofree char *name = g_strndup(member + 1, strcspn(member + 1, "'"));
    g_autofree char *place = g_strdup_printf("/plan/%s*: *", name);

    for (gsize i = 0; i < G_N_ELEMENTS(WRONG); i++) {
        g_autofree char *wrong = g_strdup_printf("'%s':%s", name, WRONG[i]);
        g_autofree char *node = spell(op, member, wrong);

        /* A list of expressions may be empty. */
        if (!g_str_equal(wrong, "'words':[]") && !g_str_equal(wrong, "'that':[]"))
            pbt_plan_assert_invalid(place, "{'plan':%s}", node);
    }
}

/* After a step, since some ops are no plan by themselves; but a keep stands only at the top. */
static void assert_node_is_valid(const char *node)
{
    if (g_str_has_prefix(node, "{'op':'keep'"))
        pbt_plan_assert_valid("%s", node);
    else
        pbt_plan_assert_valid("{'op':'seq','steps':[" PBT_RUN ",%s]}", node);
}

static void test_each_op_takes_exactly_its_members(void)
{
    g_assert_nonnull(pb_op_get_name(G_N_ELEMENTS(OPS) - 1));
    g_assert_null(pb_op_get_name(G_N_ELEMENTS(OPS)));
    for (gsize op = 0; op < G_N_ELEMENTS(OPS); op++) {
        g_autofree char *whole = spell(op, NULL, NULL);
        g_autofree char *more = spell(op, NULL, "'privileged':true");

        assert_node_is_valid(whole);
        pbt_plan_assert_invalid("/plan/privileged: unknown member*", "{'plan':%s}", more);
        for (const char *const *member = OPS[op].needed; *member; member++) {
            g_autofree char *less = spell(op, *member, NULL);

            if (g_str_equal(*member, "'tasks':1"))
                assert_node_is_valid(less);
            else
                pbt_plan_assert_invalid("/plan: *", "{'plan':%s}", less);
            assert_type_is_checked(op, *member);
        }
        for (const char *const *member = OPS[op].optional; *member; member++) {
            g_autofree char *less = spell(op, *member, NULL);

            assert_node_is_valid(less);
            assert_type_is_checked(op, *member);
        }
    }
}

static void test_a_misspelling_is_named_with_its_place(void)
{
    assert_cases((const Case[]){
        {"{'plan':{'op':'seq','steps':[" PBT_RUN ",{'op':'rnu'}]}}",
         "/plan/steps/1/op: unknown op \"rnu\"; did you mean \"run\"*"},
        {"{'op':'run_as'}", "/op: *did you mean \"run-as\"*"},
        {"{'op':'RUN'}", "/op: *did you mean \"run\"*"},
        {"{'op':'launch'}", "/op: unknown op \"launch\"; use one of: run, system, *"},
        {"{'op':'run','args':['a']}", "/args: unknown member \"args\"; did you mean \"argv\"*"},
        {"{'plan':" PBT_RUN ",'priviledged':true}", "/priviledged: *mean \"privileged\"*"},
        {"{'plan':" PBT_RUN ",'a/b~\\n':1}", "/a~1b~0\\n: unknown member*"},
        {"{'plan':{'argv':['a']}}", "/plan: the member \"op\" is missing*"},
        {NULL},
    });
}

static void test_the_request_has_one_plan_and_typed_options(void)
{
    g_autoptr(PbPlan) bare = pbt_plan(PBT_RUN);
    g_autoptr(PbPlan) full = pbt_plan(
        "{'plan':" PBT_RUN ",'reason':'r','label':'l','id':'i','timeout':7.0,'ask':false}");
    const PbRequestOptions *defaults = pb_plan_get_options(bare);
    const PbRequestOptions *given = pb_plan_get_options(full);

    g_assert_true(defaults->ask && defaults->timeout == 3600 && !defaults->id && !defaults->reason);
    g_assert_true(!given->ask && given->timeout == 7);
    g_assert_cmpstr(given->reason, ==, "r");
    g_assert_cmpstr(given->label, ==, "l");
    g_assert_cmpstr(given->id, ==, "i");
    assert_cases((const Case[]){
        {"[]", "top level: must be an object*"},
        {"null", "top level: must be an object*"},
        {"{}", "top level: give exactly one of*"},
        {"{'plan':" PBT_RUN ",'pipeline':[['a']]}", "top level: give exactly one of*"},
        {"{'pipeline':[]}", "/pipeline: must be a list*"},
        {"{'pipeline':['ls','-l']}", "/pipeline/0: must be a list of words*"},
        {"{'pipeline':[['a'],['b',1]]}", "/pipeline/1/1: must be a string*"},
        {"{'plan':" PBT_RUN ",'privileged':'false'}", "/privileged: must be true or false*"},
        {"{'plan':" PBT_RUN ",'ask':0}", "/ask: must be true or false*"},
        {"{'plan':" PBT_RUN ",'parent':'A b'}", "/parent: must be a job's id*"},
        {"{'terminal':true,'pipeline':[['a'],['b']]}", "/pipeline: the stages of a pipe cannot*"},
        {"{'terminal':true,'plan':{'op':'with-stdin-from','requester':true," DO "}}",
         "/plan/requester: *goes to the terminal*"},
        {"{'plan':" PBT_RUN ",'timeout':'5'}", "/timeout: must be a whole number*, unquoted"},
        {"{'plan':" PBT_RUN ",'cwd':''}", "/cwd: is empty*"},
        {"{'plan':" PBT_RUN ",'env':['TZ=UTC']}", "/env: must be an object*"},
        {"{'plan':" PBT_RUN ",'env':{'TZ':1}}", "/env/TZ: must be a string*"},
        {NULL},
    });
}

static void test_commands_name_a_program(void)
{
    assert_cases((const Case[]){
        {"{'op':'run','argv':['a','']}"},
        {"{'op':'run','argv':'ls -l'}", "/argv: must be a list of words*"},
        {"{'op':'run','argv':['']}", "/argv/0: must name a program"},
        {"{'op':'run','argv':['/bin/']}", "/argv/0: must name a program"},
        {"{'op':'run','argv':['a/..']}", "/argv/0: must name a program"},
        {"{'op':'run','argv':['.']}", "/argv/0: must name a program"},
        {"{'op':'run','argv':['missing']}", "top level: there is no program \"missing\"; check*"},
        {"{'op':'run','argv':['missing -l']}", "*as separate words"},
        {"{'pipeline':[['true'],['missing']]}"},
        {"{'op':'system','script':'a','shell':'zsh'}", "/shell: unknown value*"},
        {NULL},
    });
}

static void test_streams_have_one_source_or_target(void)
{
#define TO(target) "{'op':'redirect','stream':'stdout','target':{" target "}," DO "}"
#define FROM(source) "{'op':'with-stdin-from'," source DO "}"
    assert_cases((const Case[]){
        {TO("'to':'file','path':'a','mode':'append'")},
        {TO("'to':'file'"), "/target: the member \"path\" is missing*"},
        {TO("'to':'file','path':'a','mode':'read'"), "/target/mode: unknown value*"},
        {TO("'to':'stderr','path':'a'"), "/target/path: unknown member*"},
        {TO("'to':'dev-null','mode':'append'"), "/target/mode: unknown member*"},
        {TO("'to':'file','path':'/dev/stdout'"), "*names a descriptor*"},
        {TO("'to':'file','path':'/tmp/../dev//fd/3'"), "*names a descriptor*"},
        {TO("'to':'file','path':'/dev/fd0'")},
        {FROM("'requester':true,")},
        {FROM("'path':'proc/self/environ',"), "*names a descriptor*"},
        {FROM("'requester':false,"), "*exactly one of*"},
        {FROM("'requester':false,'text':'a',"), "*exactly one of*"},
        {FROM("'path':'a','text':'a',"), "*exactly one of*"},
        {"{'op':'write-file','path':'/dev/stderr','text':''}", "*names a descriptor*"},
        {NULL},
    });
}

static void test_accounts_are_named_and_must_exist(void)
{
    static const char *const NOT_NAMES[] = {"", "0", "#0", "-u", "a b", "a/b", "a\\n", "rооt"};

    for (gsize i = 0; i < G_N_ELEMENTS(NOT_NAMES); i++)
        pbt_plan_assert_invalid("/name: must be an account's name*",
                                "{'op':'run-as','as':'user','name':'%s'," DO "}", NOT_NAMES[i]);
    assert_cases((const Case[]){
        {"{'op':'run-as','as':'root','name':'bob'," DO "}", "/name: goes only with*"},
        {"{'op':'run-as','as':'self','name':'bob'," DO "}", "/name: goes only with*"},
        {"{'op':'run-as','as':'user','name':'bob:4'," DO "}", "/name: must have a group's name*"},
        {"{'op':'run-as','as':'user','name':'bob:a:b'," DO "}", "/name: must have a group's name*"},
        {"{'op':'run-as','as':'user','name':':'," DO "}", "/name: must have a group's name*"},
        {"{'op':'run-as','as':'bob'," DO "}", "/as: unknown value*"},
        {"{'op':'run-as','as':'user','name':'carol'," DO "}",
         "/do: there is no account \"carol\"*"},
        {"{'op':'run-as','as':'user','name':'carol','do':{'op':'with-stdin-from','path':'a','do':"
         "{'op':'run-as','as':'self'," DO "}}}",
         "/do: there is no account \"carol\"*"},
        {NULL},
    });
}

static void test_file_operations_are_checked(void)
{
    static const char *const BAD_MODES[] = {"",     "64",   "0888", "00644",
                                            "+644", " 644", "0x1",  "u+x"};
    static const char *const BAD_ITEMS[] = {"/a",   "..",   "a/../b", ".git",
                                            "a/.b", "a//b", "a/",     "."};

    for (gsize i = 0; i < G_N_ELEMENTS(BAD_MODES); i++)
        pbt_plan_assert_invalid("/mode: must be three or four octal digits*",
                                "{'op':'write-file','path':'a','text':'','mode':'%s'}",
                                BAD_MODES[i]);
    for (gsize i = 0; i < G_N_ELEMENTS(BAD_ITEMS); i++) {
        pbt_plan_assert_invalid(
            "/items/1: must be a path beneath the root*",
            "{'op':'workspace','root':'/w','action':'delete','items':['a','%s']}", BAD_ITEMS[i]);
        pbt_plan_assert_invalid(
            "/to: must be a path beneath the root*",
            "{'op':'workspace','root':'/w','action':'rename','items':['a'],'to':'%s'}",
            BAD_ITEMS[i]);
    }
#define ACTION(rest) "{'op':'workspace','root':'/w','action':" rest "}"
    assert_cases((const Case[]){
        {"{'op':'edit-file','path':'a','old':'','new':'b'}", "/old: is empty*"},
        {ACTION("'list'")},
        {ACTION("'move','items':['a','b/c.d'],'to':'.'")},
        {ACTION("'delete'"), "*\"items\" is missing*"},
        {ACTION("'mkdir'"), "*\"items\" is missing*"},
        {ACTION("'move','items':['a']"), "*\"to\" is missing*"},
        {ACTION("'delete','items':['a'],'to':'b'"), "/to: unknown member*"},
        {ACTION("'rename','items':['a','b'],'to':'c'"), "/items/1: rename takes one item*"},
        {NULL},
    });
}

static void test_a_sandbox_keeps_to_a_directory_made_for_it(void)
{
    static const char *const REFUSED[] = {
        "/",           "/run",  "/run/user/1000", "/tmp",       "/etc/ssh",    "/home",
        "/home/carol", "/root", "/var/lib",       "/srv/w/../", "//usr/local", "/data/homes"};

    for (gsize i = 0; i < G_N_ELEMENTS(REFUSED); i++)
        pbt_plan_assert_invalid("/do/do: a home *cannot be a sandbox's workspace*",
                                "{'op':'run-as','as':'user','name':'bob','do':"
                                "{'op':'sandbox','workspace':'%s'," DO "}}",
                                REFUSED[i]);
#define BOXED(node) "{'op':'sandbox','workspace':'/home/alice/w','do':" node "}"
    assert_cases((const Case[]){
        {BOXED(TO("'to':'file','path':'out/a'"))},
        {BOXED(TO("'to':'file','path':'../etc/a'")), "/do: *only beneath /workspace*"},
        {BOXED(FROM("'path':'/workspace2/a',")), "/do: *only beneath /workspace*"},
        {BOXED("{'op':'edit-file','path':'/a','old':'a','new':''}"), "/do: *only beneath*"},
        {BOXED("{'op':'run-as','as':'self'," DO "}"), "/do: *cannot stand inside a sandbox*"},
        {BOXED(BOXED(PBT_RUN)), "/do: *cannot stand inside a sandbox*"},
        {BOXED(ACTION("'list'")), "/do: *cannot stand inside a sandbox*"},
        {"{'privileged':true,'plan':" BOXED(PBT_RUN) "}", "/plan/do: *never runs as root*"},
        {"{'op':'run-as','as':'user','name':'toor','do':" BOXED(PBT_RUN) "}",
         "*never runs as root*"},
        {"{'op':'run-as','as':'user','name':'planbroker','do':" BOXED(PBT_RUN) "}",
         "*never runs as root*"},
        {"{'env':{'LD_PRELOAD':'a'},'plan':" BOXED(PBT_RUN) "}", "*variable that loads code*"},
        {NULL},
    });
}

static void test_only_allowed_variables_are_set(void)
{
    static const char *const CASES[][3] = {
        {"LANG", "de_DE.UTF-8"},
        {"LC_ALL", "C"},
        {"LANGUAGE", "de:en"},
        {"TZ", "Europe/Paris"},
        {"TERM", "xterm"},
        {"NO_COLOR", ""},
        {"DEBIAN_FRONTEND", "noninteractive"},
        {"NEEDRESTART_MODE", "a"},
        {"TEST_A", "/any/../thing"},
        {"http_proxy", "http://a/"},
        {"PATH", "/opt/bin"},
        {"TZ", "/etc/shadow", "*may not name a file*"},
        {"TZ", ":/etc/shadow", "*may not name a file*"},
        {"TZ", "./a", "*may not name a file*"},
        {"TZ", "Europe/../../a", "*may not name a file*"},
        {"LANG", "/tmp/a", "*may not name a file*"},
        {"LC_MESSAGES", "..", "*may not name a file*"},
        {"TERM", "a/b", "*may not name a file*"},
        {"HOME", "/", "*AllowEnvironment"},
        {"BASH_ENV", "a", "*AllowEnvironment"},
        {"lang", "C", "*AllowEnvironment"},
        {"LANGX", "C", "*AllowEnvironment"},
        {"http_proxy2", "a", "*AllowEnvironment"},
        {"SUDO_USER", "a", "*is set by the broker*"},
        {"", "a", "*not a variable's name*"},
        {"1A", "a", "*not a variable's name*"},
        {"LC_A=b", "a", "*not a variable's name*"},
        {"LC_\\n", "a", "*not a variable's name*"},
    };
    static const char *const ADDITIONS[] = {"PLAN*", "SUDO_*", "TZ", NULL};

    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        g_autofree char *node = g_strdup_printf("{'op':'setenv','key':'%s','value':'%s'," DO "}",
                                                CASES[i][0], CASES[i][1]);
        g_autofree char *shorthand =
            g_strdup_printf("{'env':{'%s':'%s'},'plan':" PBT_RUN "}", CASES[i][0], CASES[i][1]);

        assert_cases((const Case[]){{node, CASES[i][2]}, {shorthand, CASES[i][2]}, {NULL}});
    }
    g_assert_nonnull(pb_environment_check("PLANBROKER_JOB", "a", ADDITIONS));
    g_assert_nonnull(pb_environment_check("SUDO_UID", "0", ADDITIONS));
    g_assert_nonnull(pb_environment_check("TZ", "/etc/shadow", ADDITIONS));
}

static void test_path_is_set_only_for_the_requesters_steps(void)
{
    assert_cases((const Case[]){
        {"{'privileged':true,'env':{'PATH':'/tmp'},'plan':" PBT_RUN "}", "/plan: PATH may be set*"},
        {"{'env':{'PATH':'/tmp'},'plan':{'op':'seq','steps':[" PBT_RUN
         ",{'op':'run-as','as':'user','name':'bob'," DO "}]}}",
         "/plan/steps/1/do: PATH may be set*"},
        {"{'privileged':true,'env':{'PATH':'/tmp'},'plan':{'op':'run-as','as':'self'," DO "}}"},
        {NULL},
    });
}

/* The members before and after a string. */
static const char *const WORD_PLACES[][2] = {
    {"{'op':'run','argv':['", "']}"},
    {"{'op':'run','argv':['a','", "']}"},
    {"{'pipeline':[['a','", "']]}"},
    {"{'op':'system','script':'", "'}"},
    {"{'op':'chdir'," DO ",'dir':'", "'}"},
    {"{'plan':" PBT_RUN ",'cwd':'", "'}"},
    {"{'op':'setenv'," DO ",'key':'TEST_A','value':'", "'}"},
    {"{'plan':" PBT_RUN ",'env':{'TEST_A':'", "'}}"},
    {"{'op':'with-stdin-from'," DO ",'path':'", "'}"},
    {"{'op':'redirect'," DO ",'stream':'both','target':{'to':'file','path':'", "'}}"},
    {"{'op':'sandbox'," DO ",'workspace':'", "'}"},
    {"{'op':'write-file','text':'','path':'", "'}"},
    {"{'op':'edit-file','old':'a','new':'','path':'", "'}"},
    {"{'op':'workspace','action':'list','root':'", "'}"},
    {"{'op':'workspace','action':'list','root':'/w','items':['", "']}"},
    {"{'op':'workspace','action':'move','root':'/w','items':['a'],'to':'", "'}"},
};

static const char *const TEXT_PLACES[][2] = {
    {"{'op':'with-stdin-from'," DO ",'text':'", "'}"},
    {"{'op':'write-file','path':'a','text':'", "'}"},
    {"{'op':'edit-file','path':'a','new':'','old':'", "'}"},
    {"{'op':'edit-file','path':'a','old':'a','new':'", "'}"},
    {"{'plan':" PBT_RUN ",'reason':'", "'}"},
    {"{'plan':" PBT_RUN ",'label':'", "'}"},
};

static void test_hidden_characters_pass_only_as_text(void)
{
    static const char *const HIDDEN[] = {"0001", "0008", "000D", "001B", "007F", "0085",
                                         "009B", "00AD", "061C", "200B", "200E", "2028",
                                         "202E", "2066", "2800", "3164", "FE0F", "FEFF"};

    for (gsize i = 0; i < G_N_ELEMENTS(HIDDEN); i++) {
        g_autofree char *message = g_strdup_printf("/*: holds U+%s,*", HIDDEN[i]);

        for (gsize p = 0; p < G_N_ELEMENTS(WORD_PLACES); p++)
            pbt_plan_assert_invalid(message, "%sa\\u%sb%s", WORD_PLACES[p][0], HIDDEN[i],
                                    WORD_PLACES[p][1]);
        for (gsize p = 0; p < G_N_ELEMENTS(TEXT_PLACES); p++)
            pbt_plan_assert_valid("%sa\\u%sb%s", TEXT_PLACES[p][0], HIDDEN[i], TEXT_PLACES[p][1]);
    }
    for (gsize p = 0; p < G_N_ELEMENTS(WORD_PLACES); p++)
        pbt_plan_assert_valid("%sa\\t\\n é日😀\u00a0%s", WORD_PLACES[p][0], WORD_PLACES[p][1]);
    pbt_plan_assert_invalid("*U+E0041*", "{'op':'run','argv':['a','\\udb40\\udc41']}");
}

static const char *hash_of(const PbPlan *plan)
{
    return pb_request_get_hash(pb_plan_get_request(plan));
}

/* The job store holds these hashes, so a retry after an upgrade depends on the recipe. */
static void test_the_retry_hash_ignores_only_layout(void)
{
    g_autoptr(PbPlan) plan = pbt_plan("{'id':'k','pipeline':[['a','é']],'timeout':5}");
    g_autoptr(PbPlan) same = pbt_plan(" {'timeout': 5,\n'pipeline':[['a','\\u00e9']],'id':'k'}");
    g_autoptr(PbPlan) other = pbt_plan("{'id':'k','pipeline':[['a','é']],'timeout':6}");
    g_autofree char *expected = g_compute_checksum_for_string(
        G_CHECKSUM_SHA256, "{\"id\":\"k\",\"pipeline\":[[\"a\",\"é\"]],\"timeout\":5}", -1);

    g_assert_cmpstr(hash_of(plan), ==, expected);
    g_assert_cmpstr(hash_of(same), ==, expected);
    g_assert_cmpstr(hash_of(other), !=, expected);
}

static void test_the_retry_hash_spells_a_large_number_out(void)
{
    g_autoptr(PbPlan) plan = pbt_plan("{'op':'limits','memory':1e15," DO "}");
    g_autoptr(PbPlan) same = pbt_plan("{'op':'limits','memory':1000000000000000," DO "}");

    g_assert_cmpstr(hash_of(plan), ==, hash_of(same));
}

static void test_a_grant_has_terms_and_no_plan(void)
{
    static const char *const INVALID[][2] = {
        {"{'grant':true}", "/grant: *"},
        {"{'grant':{},'plan':" PBT_RUN "}", "/plan: unknown member*"},
        {"{'grant':{},'timeout':5}", "/timeout: unknown member*"},
        {"{'grant':{'user':'bob'}}", "/grant/user: unknown member*did you mean \"users\"*"},
        {"{'grant':{'seconds':0}}", "/grant/seconds: *"},
        {"{'grant':{'seconds':28801}}", "/grant/seconds: *28800*"},
        {"{'grant':{'users':[]}}", "/grant/users: *"},
        {"{'grant':{'users':['root','a b']}}", "/grant/users/1: must be an account's name*"},
        {"{'grant':{'users':['carol']}}", "/grant/users: there is no account \"carol\"*"},
        {"{'grant':{'users':['a','b','c','d','e','f','g','h','i']}}",
         "/grant/users/8: *at most 8*"},
        {"{'grant':{'attached':true},'id':'a'}", "/id: an attached grant*"},
    };
    g_autoptr(PbPlan) plan = pbt_plan("{'grant':{'users':['bob','root','bob']}}");

    g_assert_cmpstrv(pb_plan_get_grant(plan)->users, ((const char *[]){"bob", "root", NULL}));
    g_assert_cmpuint(pb_plan_get_grant(plan)->seconds, ==, 600);
    for (gsize i = 0; i < G_N_ELEMENTS(INVALID); i++)
        pbt_plan_assert_invalid(INVALID[i][1], "%s", INVALID[i][0]);
}

/* The digest is of this text. */
static void test_grants_that_differ_are_shown_differently(void)
{
    static const char *const TERMS[] = {
        "",
        "'seconds':601",
        "'users':['toor']",
        "'users':['root','bob']",
        "'opaque':true",
        "'background':true",
        "'opaque':true,'background':true",
        "'attached':true",
    };
    g_autoptr(GHashTable) texts = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);

    for (gsize i = 0; i < G_N_ELEMENTS(TERMS); i++)
        g_assert_true(g_hash_table_add(texts, pbt_plan_render("{'grant':{%s}}", TERMS[i])));
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/request/each-op-takes-exactly-its-members",
                    test_each_op_takes_exactly_its_members);
    g_test_add_func("/request/a-misspelling-is-named-with-its-place",
                    test_a_misspelling_is_named_with_its_place);
    g_test_add_func("/request/the-request-has-one-plan-and-typed-options",
                    test_the_request_has_one_plan_and_typed_options);
    g_test_add_func("/request/commands-name-a-program", test_commands_name_a_program);
    g_test_add_func("/request/streams-have-one-source-or-target",
                    test_streams_have_one_source_or_target);
    g_test_add_func("/request/accounts-are-named-and-must-exist",
                    test_accounts_are_named_and_must_exist);
    g_test_add_func("/request/file-operations-are-checked", test_file_operations_are_checked);
    g_test_add_func("/request/a-sandbox-keeps-to-a-directory-made-for-it",
                    test_a_sandbox_keeps_to_a_directory_made_for_it);
    g_test_add_func("/request/only-allowed-variables-are-set", test_only_allowed_variables_are_set);
    g_test_add_func("/request/path-is-set-only-for-the-requesters-steps",
                    test_path_is_set_only_for_the_requesters_steps);
    g_test_add_func("/request/hidden-characters-pass-only-as-text",
                    test_hidden_characters_pass_only_as_text);
    g_test_add_func("/request/the-retry-hash-ignores-only-layout",
                    test_the_retry_hash_ignores_only_layout);
    g_test_add_func("/request/the-retry-hash-spells-a-large-number-out",
                    test_the_retry_hash_spells_a_large_number_out);
    g_test_add_func("/request/a-grant-has-terms-and-no-plan", test_a_grant_has_terms_and_no_plan);
    g_test_add_func("/request/grants-that-differ-are-shown-differently",
                    test_grants_that_differ_are_shown_differently);
    return g_test_run();
}
