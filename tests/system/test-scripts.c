/* Shell syntax and other dialects, through planctl and the broker. */
#include "harness.h"

static void test_identities(void)
{
    g_autoptr(PbtProcess) run = NULL;

    pbt_allow_all();
    run = pbt_planctl(
        "alice", "run", "-c",
        "sudo id -un >mine; sudo bash -lc 'echo ~ $USER >theirs'; stat -c %U mine theirs");
    pbt_assert_status(run, 0);
    g_assert_cmpstr(run->out, ==, "alice\nroot\n");
    pbt_assert_file("/home/alice/theirs", "/root root\n");
}

static void test_option_identity(void)
{
    g_autoptr(PbtProcess) run = NULL;

    pbt_allow_all();
    run = pbt_planctl("alice", "run", "-u", "postgres", "-c", "echo $USER; pwd; false; X=1");
    pbt_assert_status(run, 0);
    g_assert_cmpstr(run->out, ==, "postgres\n/\n");
    pbt_assert_contains(run->err, "postgres cannot enter /home/alice");
}

static void test_own_programs(void)
{
    g_autofree char *out = NULL;

    pbt_allow_all();
    pbt_write("alice", "/home/alice/bin/outer", 0755, "#!/bin/sh\ninner\n");
    pbt_write("alice", "/home/alice/bin/inner", 0755, "#!/bin/sh\necho mine\n");
    out =
        pbt_shell_output("alice", "PATH=~/bin:$PATH; planctl run -c "
                                  "'outer && cp bin/inner bin/new && new; sudo outer || echo no'");
    g_assert_cmpstr(out, ==, "mine\nmine\nno");
}

static void test_failed_cd(void)
{
    g_autoptr(PbtProcess) run = NULL;

    pbt_allow_all();
    pbt_write("alice", "/home/alice/kept", 0644, "precious");
    run = pbt_planctl("alice", "run", "-c", "mkdir d; rmdir d; cd d && echo >~/kept");
    pbt_assert_status(run, 1);
    pbt_assert_contains(run->err, "No such file");
    pbt_assert_file("/home/alice/kept", "precious");
}

static void test_refusal(void)
{
    static const char script[] = "touch first && sudo bash -c 'echo $(id -un)'";
    g_autoptr(PbtProcess) refused = NULL;
    g_autoptr(PbtProcess) run = NULL;
    g_autoptr(JsonObject) result = NULL;

    pbt_allow_all();
    refused = pbt_planctl("alice", "run", "-c", script);
    pbt_assert_status(refused, 125);
    pbt_assert_contains(refused->err, "column 35: command substitution");
    g_assert_false(pbt_exists("/home/alice/first"));
    run = pbt_planctl("alice", "run", "--json", "--allow-opaque", "-c", script);
    result = pbt_parse(run->out);
    pbt_assert_json(result, "{'stdout':'root\\n','steps':[{'user':'alice','flags':[]},"
                            "{'user':'root','flags':['opaque']}]}");
}

static void test_trap_on_timeout(void)
{
    g_autoptr(PbtProcess) run = NULL;

    pbt_allow_all();
    run =
        pbt_planctl("alice", "run", "--timeout", "1", "-c", "trap 'echo cleaned' EXIT; sleep 600");
    pbt_assert_status(run, 124);
    g_assert_cmpstr(run->out, ==, "cleaned\n");
}

#define INSTALL_AND_RUN "echo x >>count && sudo install /usr/bin/true /usr/local/bin/fresh && fresh"

static void test_retry(void)
{
    pbt_allow_all();
    for (int i = 0; i < 2; i++)
        pbt_shell("alice", "PATH=/usr/local/bin:/usr/bin planctl run --id once -c '%s'",
                  INSTALL_AND_RUN);
    pbt_shell("root", "rm /usr/local/bin/fresh");
    pbt_assert_file("/home/alice/count", "x\n");

    /* With a directory of the caller's own on PATH, the script now compiles to another plan. */
    g_autoptr(PbtProcess) first = pbt_planctl("alice", "run", "--id", "own", "-c", INSTALL_AND_RUN);
    g_autoptr(PbtProcess) again = pbt_planctl("alice", "run", "--id", "own", "-c", INSTALL_AND_RUN);
    pbt_shell("root", "rm /usr/local/bin/fresh");
    pbt_assert_status(first, 0);
    pbt_assert_status(again, 125);
    pbt_assert_contains(again->err, "if this is a retry, \"planctl wait ");
    pbt_assert_file("/home/alice/count", "x\nx\n");
}

static void test_sandbox(void)
{
    pbt_allow_all();
    pbt_shell("alice",
              "mkdir box; planctl run --sandbox box -c 'mkdir d && cd d && pwd >../where'");
    pbt_assert_file("/home/alice/box/where", "/workspace/d\n");
}

static void test_convert_script(void)
{
    g_autoptr(PbtProcess) converted = NULL;
    g_autoptr(PbtProcess) run = NULL;

    pbt_allow_all();
    pbt_write("alice", "/home/alice/job.sh", 0644,
              "#!/bin/bash\nset -e\nsudo id -un\nfalse\necho no\n");
    converted = pbt_planctl("alice", "convert", "--from", "sh", "job.sh");
    pbt_assert_status(converted, 0);
    g_assert_cmpint(pbt_daemon_pid(), ==, 0);
    run = pbt_run("alice", converted->out, PBT_ARGV("planctl", "run", "-"));
    pbt_assert_status(run, 1);
    g_assert_cmpstr(run->out, ==, "root\n");
}

static PbtProcess *convert(const char *format)
{
    g_autofree char *text = pbt_json("%s", format);

    return pbt_run("alice", text, PBT_ARGV("planctl", "convert", "--from", "sudo-proxy", "-"));
}

static void test_convert_sudo_proxy(void)
{
    g_autoptr(PbtProcess) converted = convert(
        "{'session':'s1','requester':'x','env':{'HOME':'/tmp'},'plan':{'op':'seq','steps':["
        "{'op':'run','steps':[{'op':'exec','argv':['false']},{'op':'exec','argv':['echo','no']}]},"
        "{'op':'exec','argv':['printenv','USER','HOME']},"
        "{'op':'setenv','key':'HOME','value':'/a b','do':"
        "{'op':'shell','shell':'sh','script':'echo $HOME'}}]}}");
    g_autoptr(JsonObject) request = pbt_parse(converted->out);
    g_autoptr(PbtProcess) run = NULL;

    pbt_assert_json(request, "{'label':'s1','privileged':true,'session':null,'requester':null}");
    pbt_allow_all();
    run = pbt_run("alice", converted->out, PBT_ARGV("planctl", "run", "-"));
    pbt_assert_status(run, 0);
    g_assert_cmpstr(run->out, ==, "root\n/tmp\n/a b\n");
}

static void test_convert_errors(void)
{
    static const char *const cases[][2] = {
        {"{'plan':" SEQ(RUN("'id'")) "}", "/plan/steps/0: in sudo-proxy"},
        {"{'op':'each','steps':[]}", "unknown sudo-proxy op"},
        {"{'op':'exec','argv':[]}", "/argv"},
        {"{'pipeline':[['id']],'host':'elsewhere'}", "--host"},
        {"{'pipeline':[['id']],'forward_agent':true}", "SSH agent"},
        {"[]", "must be an object"},
        {"{", "line 1"},
    };
    g_autoptr(PbtProcess) unnamed = pbt_planctl("alice", "convert", "-");

    pbt_assert_contains(unnamed->err, "never guessed");
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(PbtProcess) converted = convert(cases[i][0]);

        pbt_assert_status(converted, 125);
        pbt_assert_contains(converted->err, cases[i][1]);
        g_assert_cmpstr(converted->out, ==, "");
    }
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/scripts/a-file-is-opened-by-the-shell-that-names-it", test_identities);
    pbt_add("/scripts/a-script-for-another-user-has-that-users-variables", test_option_identity);
    pbt_add("/scripts/own-programs-come-from-the-callers-path", test_own_programs);
    pbt_add("/scripts/nothing-happens-after-a-failed-cd", test_failed_cd);
    pbt_add("/scripts/a-refused-script-runs-only-with-allow-opaque", test_refusal);
    pbt_add("/scripts/a-trap-runs-after-a-timeout", test_trap_on_timeout);
    pbt_add("/scripts/a-script-that-installs-a-program-can-be-retried", test_retry);
    pbt_add("/scripts/a-script-runs-in-a-sandbox", test_sandbox);
    pbt_add("/convert/a-script-converts-without-the-daemon", test_convert_script);
    pbt_add("/convert/a-sudo-proxy-plan-keeps-its-meaning", test_convert_sudo_proxy);
    pbt_add("/convert/bad-input-is-an-error-with-a-place", test_convert_errors);
    return g_test_run();
}
