/* planctl mcp, through the clients of the official SDK. */
#include "client.h"
#include "model.h"

#include <string.h>

/* AddressSanitizer reserves terabytes of address space. */
#ifdef __SANITIZE_ADDRESS__
#define CAP_MEMORY ""
#else
#define CAP_MEMORY "prlimit --as=536870912 "
#endif

static void test_every_revision(void)
{
    static const char *const flavours[] = {"1", "2", "2026-07-28"};

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(flavours); i++) {
        g_autoptr(PbtProcess) agent = connect_as("alice", flavours[i]);
        g_autoptr(JsonObject) ran = call(agent, "execute", "'argv':['sudo','id','-un']");
        g_autoptr(JsonObject) repeated = pbt_parse(pbt_string(ran, "content.1.text"));
        g_autoptr(JsonObject) unknown = call(agent, "nonsense", " ");
        g_autoptr(JsonObject) kept = result_of(pbt_string(ran, DATA "job"));
        g_autoptr(JsonObject) tools = NULL;

        pbt_assert_json(ran, "{'isError':false,'structuredContent':{'stdout':'root\\n'}}");
        pbt_assert_json(repeated, "{'state':'succeeded','exit_code':0,'stdout':'root\\n'}");
        pbt_assert_json(unknown, "{'error':{'code':-32602}}");
        pbt_assert_json(kept, "{'label':'test-agent'}");
        order(agent, "{'tag':'list','list':true}");
        tools = collect(agent, "list");
        pbt_assert_json(tools,
                        "{'tools':[{'name':'execute','annotations':{'readOnlyHint':false}},"
                        "{'name':'check','annotations':{'readOnlyHint':true}},"
                        "{'name':'wait'},{'name':'cancel'},{'name':'jobs'},{'name':'grant'},"
                        "{'name':'diff'},{'name':'undo'},{'name':'confirm'},{'name':'history'}]}");
        pbt_close_input(agent);
        g_assert_cmpint(pbt_finish(agent), ==, 0);
    }
}

static void build_package(void)
{
    pbt_write("alice", "/home/alice/some/DEBIAN/control", 0644,
              "Package: some\nVersion: 1\nArchitecture: all\nMaintainer: nobody <root@localhost>\n"
              "Description: a service\n");
    pbt_write("alice", "/home/alice/some/DEBIAN/postinst", 0755,
              "#!/bin/sh\nsystemctl daemon-reload && systemctl start some\n");
    pbt_write("alice", "/home/alice/some/etc/systemd/system/some.service", 0644,
              "[Service]\nType=oneshot\nRemainAfterExit=yes\nExecStart=/bin/true\n");
    pbt_shell("alice", "chmod -R go+rX some; dpkg-deb --root-owner-group --build some some.deb");
}

static void test_install_with_approval(void)
{
    g_autoptr(PbtProcess) agent = connect_as("alice", "2");
    g_autoptr(PbtProcess) console = NULL;
    g_autoptr(JsonObject) pending = NULL;
    g_autoptr(JsonObject) done = NULL;
    const char *job;

    build_package();
    pending = call(agent, "execute",
                   "'reason':'try it','command':'sudo apt-get install -y ./some.deb && "
                   "systemctl is-active some | tee status.txt'");
    pbt_assert_json(pending, "{'isError':false,'structuredContent':{'state':'pending'}}");
    job = pbt_string(pending, DATA "job");
    pbt_assert_contains(summary(pending), "Tell your user");
    pbt_assert_contains(summary(pending), pbt_string(pending, DATA "approval.command"));

    console = pbt_start_on_terminal("root", PLANCTL("approve", job));
    pbt_expect(console, "[y/N]");
    pbt_assert_contains(console->out, "/usr/bin/apt-get install -y ./some.deb");
    pbt_assert_contains(console->out, "/usr/bin/systemctl is-active some");
    pbt_assert_contains(console->out, "/usr/bin/tee status.txt");
    pbt_type(console, "y\n");
    done = call(agent, "wait", "'job':'%s'", job);
    pbt_assert_json(
        done, "{'structuredContent':{'state':'succeeded','authorized_by':'human','steps':["
              "{'user':'root','program':'/usr/bin/apt-get','flags':['changeable'],'exit_code':0},"
              "{'user':'alice','program':'/usr/bin/systemctl','exit_code':0},"
              "{'user':'alice','program':'/usr/bin/tee','exit_code':0}]}}");
    pbt_assert_file("/home/alice/status.txt", "active\n");
    pbt_shell("root", "systemctl stop some; dpkg --purge some");
}

static void test_failures(void)
{
    static const char *const cases[][2] = {
        {"'command':'sudo ls /absent'", "Step 1 (/usr/bin/ls) exited with 2"},
        {"'command':'sudo ls /absent'", "No such file"},
        {"'command':'cat <(id)'", "column 5: process substitution"},
        {"'command':'cat <(id)'", "set allow_opaque"},
        {"'command':'sleep 9 &'", "drop the & and call execute as usual"},
        {"'command':'id','network':true", "network needs sandbox"},
        {"'command':'sudo ls ./--cwd/'", "'./--cwd/': No such file"},
        {"'command':'./--cwd/'", "\"./--cwd/\" is not a program"},
        {"'command':'./--cwd/x'", "/--cwd/x"},
        {"'command':'sudo -u postgres id'", "The check tool shows which step"},
        {"'command':'id','argv':['id']", "exactly one of"},
        {"'comand':'id'", "did you mean \"command\""},
        {"'command':'id','timeout':0", "/timeout"},
        {"'plan':{'op':'seq','steps':[{'op':'exec'}]}", "/steps/0"},
        {"'command':'id','host':'-oProxyCommand=x'", "is not a host"},
    };
    g_autoptr(PbtProcess) agent = connect_as("alice", "1");

    pbt_rule("return id == 'run-as-user' ? NO : YES;");
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(JsonObject) result = call(agent, "execute", "%s", cases[i][0]);

        pbt_assert_json(result, "{'isError':true}");
        pbt_assert_contains(summary(result), cases[i][1]);
    }
}

static void test_refusal(void)
{
    g_autoptr(PbtProcess) agent = connect_as("alice", "2");
    g_autoptr(JsonObject) checked = call(agent, "check", "'command':'sudo id | cat'");
    g_autoptr(JsonObject) none = call(agent, "jobs", " ");
    g_autoptr(JsonObject) pending = call(agent, "execute", "'command':'sudo id','wait_seconds':0");
    const char *job = pbt_string(pending, DATA "job");
    g_autoptr(PbtClient) approver = pbt_client_new("root");
    g_autoptr(JsonObject) denied = NULL;
    g_autoptr(JsonObject) jobs = NULL;

    pbt_assert_json(checked,
                    "{'structuredContent':{'decision':'ask','steps':[{'user':'root'},{}]}}");
    pbt_assert_contains(summary(checked), "[ROOT] /usr/bin/id");
    pbt_assert_json(none, "{'structuredContent':{'jobs':[]}}");
    g_variant_unref(pbt_call(approver, job, "Deny", g_variant_new("(s)", "use staging"), NULL));
    denied = call(agent, "wait", "'job':'%s'", job);
    pbt_assert_contains(summary(denied), "use staging");
    pbt_assert_contains(summary(denied), "Do not send it again");
    jobs = call(agent, "jobs", " ");
    pbt_assert_json(jobs, "{'structuredContent':{'jobs':[{'job':'%s','state':'denied'}]}}", job);
}

static void test_long_job(void)
{
    g_autoptr(PbtProcess) agent = connect_as("alice", "2026-07-28");
    g_autoptr(JsonObject) early = NULL;
    g_autoptr(JsonObject) beside = NULL;
    g_autoptr(JsonObject) late = NULL;
    g_autofree char *job = NULL;

    pbt_allow_all();
    order(agent,
          "{'tag':'long','tool':'execute','arguments':{'argv':['sh','-c','" GATED "'],'id':'k'}}");
    pbt_expect(agent, "running, at step 1 of 1");
    job = newest_job("alice");
    pbt_shell("alice", "until planctl logs %s | grep -q before; do sleep 0.02; done", job);
    early = call(agent, "execute", "'argv':['sh','-c','" GATED "'],'id':'k','wait_seconds':0");
    pbt_assert_json(
        early, "{'structuredContent':{'job':'%s','state':'running','stdout':'before\\n'}}", job);
    beside = call(agent, "execute", "'plan':'{\\'op\\':\\'run\\',\\'argv\\':[\\'true\\']}'");
    pbt_assert_json(beside, "{'structuredContent':{'state':'succeeded'}}");
    pbt_open_gate();
    late = call(agent, "wait", "'job':'%s'", job);
    pbt_assert_json(late, "{'structuredContent':{'state':'succeeded','stdout':'after\\n'}}");
}

static void test_cancellation(void)
{
    g_autoptr(PbtProcess) agent = connect_as("alice", "2");
    g_autofree char *pending = NULL;
    g_autofree char *running = NULL;
    g_autoptr(JsonObject) withdrawn = NULL;
    g_autoptr(JsonObject) alive = NULL;
    g_autoptr(JsonObject) ended = NULL;

    pbt_rule("if (id == 'run-as-self') return YES;");
    order(agent,
          "{'tag':'a','tool':'execute','arguments':{'command':'sudo id','wait_seconds':45}}");
    pbt_expect(agent, "waiting for a person");
    pending = newest_job("alice");
    order(agent, "{'abort':'a'}");
    withdrawn = outcome_of(pending);
    pbt_assert_json(withdrawn, "{'state':'cancelled'}");

    order(agent, "{'tag':'b','tool':'execute','arguments':{'command':'sleep 600'}}");
    pbt_expect(agent, "running, at step");
    running = newest_job("alice");
    order(agent, "{'abort':'b'}");
    alive = call(agent, "wait", "'job':'%s','wait_seconds':1", running);
    pbt_assert_json(alive, "{'structuredContent':{'state':'running'}}");
    ended = call(agent, "cancel", "'job':'%s'", running);
    pbt_assert_json(ended, "{'isError':false,'structuredContent':{'state':'cancelled'}}");
}

static void test_paging(void)
{
    g_autoptr(PbtProcess) agent = connect_as("alice", "2");
    g_autofree char *expected = pbt_shell_output("alice", "seq -f '€%%g€€' 5000; echo");
    g_autoptr(JsonObject) first = NULL;
    g_autoptr(GString) whole = NULL;
    gint64 offset;

    pbt_allow_all();
    first = call(agent, "execute", "'argv':['seq','-f','€%%g€€','5000']");
    g_assert_cmpuint(strlen(pbt_string(first, DATA "stdout")), <, 16384);
    g_assert_true(g_str_has_suffix(pbt_string(first, DATA "stdout"), "€5000€€\n"));
    pbt_assert_lacks(pbt_string(first, DATA "stdout"), "\uFFFD");
    offset = pbt_int(first, DATA "stdout_next_offset");
    whole = g_string_new_len(pbt_string(first, DATA "stdout"), offset);
    while (offset > 0) {
        g_autoptr(JsonObject) page = call(agent, "wait", "'job':'%s','offset':%d",
                                          pbt_string(first, DATA "job"), (int)offset);

        g_string_append(whole, pbt_string(page, DATA "stdout"));
        offset = pbt_find(page, DATA "stdout_next_offset")
                     ? pbt_int(page, DATA "stdout_next_offset")
                     : 0;
    }
    g_assert_cmpstr(g_strchomp(whole->str), ==, g_strchomp(expected));
}

static void test_progress_bar(void)
{
    g_autoptr(PbtProcess) agent = connect_as("alice", "2");
    g_autoptr(JsonObject) bar = NULL;
    g_autoptr(JsonObject) exact = NULL;
    g_autoptr(JsonObject) busy = NULL;
    g_autoptr(JsonObject) lines = NULL;

    pbt_allow_all();
    pbt_write("alice", "/home/alice/bar", 0755,
              "#!/bin/sh\nseq \"$1\"\nprintf '\\r\\033[K\\033[32mgot %s\\033[0m' $(seq \"$2\")\n"
              "printf '\\ndone\\n'\n");
    bar = call(agent, "execute", "'command':'./bar 2 2000; ./bar 0 3 >&2'");
    pbt_assert_json(bar, "{'structuredContent':{'stdout':'1\\n2\\ngot 2000\\ndone\\n',"
                         "'stdout_truncated':false,'stdout_rendered':true,"
                         "'stderr':'got 3\\ndone\\n'}}");
    pbt_assert_contains(summary(bar), "stream \"stdout\" and offset 0");
    exact = call(agent, "wait", "'job':'%s','offset':0", pbt_string(bar, DATA "job"));
    g_assert_true(g_str_has_prefix(pbt_string(exact, DATA "stdout"),
                                   "1\n2\n\r\033[K\033[32mgot 1\033[0m\r\033[K\033[32mgot 2"));

    /* Its frames do not crowd out the lines before it. */
    busy = call(agent, "execute", "'command':'./bar 5000 2000'");
    pbt_assert_json(busy, "{'structuredContent':{'stdout_truncated':true}}");
    g_assert_true(g_str_has_suffix(pbt_string(busy, DATA "stdout"), "\n5000\ngot 2000\ndone\n"));
    lines = call(agent, "execute", "'argv':['printf','a\\\\r\\\\nb\\\\r\\\\n']");
    pbt_assert_json(lines,
                    "{'structuredContent':{'stdout':'a\\r\\nb\\r\\n','stdout_rendered':null}}");
}

static void test_empty_arguments(void)
{
    g_autoptr(PbtProcess) agent = connect_as("alice", "2");
    g_autoptr(JsonObject) ran = NULL;

    pbt_allow_all();
    ran = call(agent, "execute",
               "'command':'pwd','argv':[],'plan':{},'reason':'','id':'','cwd':'','timeout':null,"
               "'sandbox':'','network':false,'memory':'','tasks':'','host':''");
    pbt_assert_json(ran, "{'structuredContent':{'state':'succeeded','stdout':'/home/alice\\n'}}");
}

/* Sends 64 calls at once to a server with 512 MiB of address space. Their arguments are `start`, a
 * part that is repeated, and `end`. */
static PbtProcess *flood(const char *tool, const char *start, const char *part, int parts,
                         const char *end)
{
    g_autoptr(GString) arguments = g_string_new(start);
    g_autoptr(GString) lines = g_string_new(NULL);

    for (int i = 0; i < parts; i++)
        g_string_append(arguments, part);
    for (int id = 0; id < 64; id++)
        g_string_append_printf(lines,
                               "{'jsonrpc':'2.0','id':%d,'method':'tools/call','params':"
                               "{'name':'%s','arguments':{%s%s}}}\n",
                               id, tool, arguments->str, end);
    pbt_write("alice", "/home/alice/calls", 0644, g_strdelimit(lines->str, "'", '"'));
    return pbt_start_piped("alice",
                           PBT_ARGV("sh", "-c", "cat calls - | " CAP_MEMORY "planctl mcp"));
}

static void expect_replies(PbtProcess *server, int count, const char *text)
{
    while (count-- > 0)
        pbt_expect(server, text);
}

static void test_large_calls(void)
{
    g_autoptr(PbtProcess) server = NULL;

    pbt_allow_all();
    server = flood("execute", "'plan':{'op':'with-stdin-from','text':'", "some text ", 90000,
                   "','do':" GATE "}");
    /* Nine fit into 8 MiB. */
    expect_replies(server, 55, "Too many calls");
    pbt_open_gate();
    expect_replies(server, 9, "\"isError\":false");
}

static void test_costly_calls(void)
{
    g_autoptr(PbtProcess) costly = flood("check", "'command':'a=1", "; a=$a$a", 30, "'");
    g_autoptr(PbtProcess) plain = NULL;

    expect_replies(costly, 64, "\"isError\":true");
    plain = flood("check", "'command':'id", " a", 1, "'");
    expect_replies(plain, 64, "\"isError\":false");
}

static void test_user_namespace(void)
{
    g_autofree char *line =
        pbt_json("{'jsonrpc':'2.0','id':1,'method':'tools/call','params':{'name':'execute',"
                 "'arguments':{'command':'id -un'}}}\n");
    g_autoptr(PbtProcess) server = NULL;

    pbt_allow_all();
    server = pbt_start_piped("alice", PBT_ARGV("unshare", "-r", "planctl", "mcp"));
    pbt_type(server, line);
    pbt_expect(server, "\"isError\":");
    pbt_assert_contains(server->out, "\"stdout\":\"alice\\n\"");
}

static void test_confinement(void)
{
    g_autoptr(PbtProcess) agent = connect_as("alice", "2");
    g_autoptr(JsonObject) ran = NULL;
    g_autoptr(JsonObject) checked = NULL;

    pbt_allow_all();
    pbt_shell("alice", "mkdir box");
    ran = call(agent, "execute", "'command':'pwd -P >here; ls /home/alice','sandbox':'box'");
    pbt_assert_json(
        ran, "{'structuredContent':{'state':'failed','steps':[{'flags':['sandboxed']},{}]}}");
    pbt_assert_file("/home/alice/box/here", "/workspace\n");
    checked = call(agent, "check", "'command':'id','sandbox':'box','network':true");
    pbt_assert_contains(summary(checked), "network");
}

static void test_other_host(void)
{
    g_autoptr(PbtProcess) agent = connect_as("bob", "2");
    g_autoptr(JsonObject) pending = NULL;
    g_autoptr(JsonObject) done = NULL;

    set_up_ssh("bob", "alice");
    pending = call(agent, "execute", "'command':'echo ~; sudo id -un','host':'far'");
    pbt_assert_contains(summary(pending), "planctl approve --host far");
    pbt_approve(pbt_string(pending, DATA "job"));
    done = call(agent, "wait", "'job':'%s','host':'far'", pbt_string(pending, DATA "job"));
    pbt_assert_json(done, "{'structuredContent':{'stdout':'/home/alice\\nroot\\n'}}");
}

static void test_end_of_input(void)
{
    g_autofree char *lines = pbt_json(
        "garbage\n{'jsonrpc':'2.0','id':1,'method':'tools/call','params':{'name':'execute',"
        "'arguments':{'command':'sleep 600'}}}");
    g_autoptr(PbtProcess) server = NULL;
    g_auto(GStrv) replies = NULL;
    g_autoptr(JsonObject) last = NULL;

    pbt_allow_all();
    server = pbt_run("alice", lines, PLANCTL("mcp"));
    pbt_assert_status(server, 0);
    replies = g_strsplit(server->out, "\n", -1);
    g_assert_cmpuint(g_strv_length(replies), ==, 3);
    pbt_assert_contains(replies[0], "-32700");
    last = pbt_parse(replies[1]);
    PBT_WAIT_UNTIL(pbt_count_processes(".*sleep 600") > 0);
    assert_state(pbt_string(last, "result." DATA "job"), "running");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/mcp/each-sdk-and-revision-runs-a-command", test_every_revision);
    pbt_add("/mcp/an-install-is-approved-as-three-steps", test_install_with_approval);
    pbt_add("/mcp/a-failure-tells-its-cause-first", test_failures);
    pbt_add("/mcp/the-approvers-words-reach-the-model", test_refusal);
    pbt_add("/mcp/wait-continues-a-job-while-other-calls-run", test_long_job);
    pbt_add("/mcp/only-the-cancel-tool-ends-a-running-job", test_cancellation);
    pbt_add("/mcp/long-output-can-be-paged-whole", test_paging);
    pbt_add("/mcp/a-progress-bar-is-its-last-frame", test_progress_bar);
    pbt_add("/mcp/an-empty-argument-is-an-absent-one", test_empty_arguments);
    pbt_add("/mcp/large-calls-beyond-a-bound-are-refused", test_large_calls);
    pbt_add("/mcp/calls-that-expand-take-bounded-memory", test_costly_calls);
    pbt_add("/mcp/the-server-works-in-a-user-namespace", test_user_namespace);
    pbt_add("/mcp/a-command-runs-in-a-sandbox", test_confinement);
    pbt_add("/mcp/a-command-runs-on-another-host", test_other_host);
    pbt_add("/mcp/the-server-leaves-at-end-of-input-and-its-job-stays", test_end_of_input);
    return g_test_run();
}
