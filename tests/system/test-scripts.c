/* Shell syntax and other dialects, through planctl and the broker. */
#include "harness.h"

#include <string.h>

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
    g_assert_cmpstr(run->out, ==, "postgres\n/home/alice\n");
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

static void test_unseen_relink(void)
{
    g_autoptr(PbtProcess) run = NULL;

    pbt_allow_all();
    pbt_shell("alice", "mkdir v1 v2; touch v1/f v2/f; ln -s v1 cur");
    pbt_write("alice", "/home/alice/switch", 0755, "#!/bin/sh\nln -sfn v2 cur\n");
    run = pbt_planctl("alice", "run", "-c", "./switch && cd cur && sudo rm f");
    pbt_assert_status(run, 126);
    pbt_assert_contains(run->err, "/home/alice/cur has stopped leading to /home/alice/v1");
    g_assert_true(pbt_exists("/home/alice/v1/f"));
}

static void test_refusal(void)
{
    static const char script[] = "touch first && sudo bash -c 'cat <(id -un)'";
    g_autoptr(PbtProcess) refused = NULL;
    g_autoptr(PbtProcess) run = NULL;
    g_autoptr(JsonObject) result = NULL;

    pbt_allow_all();
    refused = pbt_planctl("alice", "run", "-c", script);
    pbt_assert_status(refused, 125);
    pbt_assert_contains(refused->err, "column 34: process substitution");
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

#define GLOB_AND_ADD "echo c* >>list && touch copy"

static void test_retry(void)
{
    pbt_allow_all();
    for (int i = 0; i < 2; i++)
        pbt_shell("alice", "PATH=/usr/local/bin:/usr/bin planctl run --id once -c '%s'",
                  INSTALL_AND_RUN);
    pbt_shell("root", "rm /usr/local/bin/fresh");
    pbt_assert_file("/home/alice/count", "x\n");

    /* A glob is matched as the script compiles, so this one would become another plan. */
    g_autoptr(PbtProcess) first = pbt_planctl("alice", "run", "--id", "glob", "-c", GLOB_AND_ADD);
    g_autoptr(PbtProcess) again = pbt_planctl("alice", "run", "--id", "glob", "-c", GLOB_AND_ADD);
    pbt_assert_status(first, 0);
    pbt_assert_status(again, 0);
    pbt_assert_file("/home/alice/list", "count\n");
}

static void test_many_exits(void)
{
    g_autoptr(GString) script = g_string_new(NULL);
    g_autoptr(PbtProcess) run = NULL;
    g_autoptr(PbtProcess) plain = NULL;
    g_autoptr(JsonObject) result = NULL;

    pbt_allow_all();
    for (int i = 0; i < 16; i++)
        g_string_append(script, "id -un || exit 1\nid -un\n");
    g_string_append(script, "false || exit 9\necho no");
    run = pbt_planctl("alice", "run", "-c", script->str);
    pbt_assert_status(run, 9);
    g_assert_cmpuint(run->out_length, ==, 32 * strlen("alice\n"));
    plain = pbt_planctl("alice", "run", "--json", "-c", "exit 3");
    pbt_assert_status(plain, 3);
    result = pbt_parse(plain->out);
    pbt_assert_json(result, "{'steps':[{'flags':[]}]}");
}

static void test_errors_name_the_line(void)
{
    static const char *const cases[][2] = {
        {"id\nsudo -u nobody-yet id", "planctl: line 2, column 1: there is no account"},
        {"\n  sudo no-such-program", "planctl: line 2, column 3: there is no program"},
        {"id\nset -e\r\nid\n", "planctl: line 2, column 7: a shell takes this carriage return"},
    };

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(PbtProcess) run = pbt_planctl("alice", "run", "-c", cases[i][0]);

        pbt_assert_status(run, 125);
        pbt_assert_contains(run->err, cases[i][1]);
    }
}

static void test_windows_script(void)
{
    g_autoptr(PbtProcess) run = NULL;

    pbt_allow_all();
    run = pbt_planctl(
        "alice", "run", "-c",
        "\xEF\xBB\xBF#!/bin/bash\r\nset -e\r\ncat <<E\r\nx\r\nE\r\nfalse\r\necho no\r\n");
    pbt_assert_status(run, 1);
    g_assert_cmpstr(run->out, ==, "x\n");
}

static void test_useless_directory(void)
{
    static const char *const cases[][2] = {
        {"mkdir gone; cd gone; rmdir ~/gone", "deleted"},
        {"python3 -c 'import os; os.mkdir(b\"caf\\xe9\")'; cd caf*", "not UTF-8"},
    };

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *out = pbt_shell_output(
            "alice", "%s; planctl run -c 'cd /tmp && sudo pwd'; ! planctl run -c 'sudo id' 2>&1",
            cases[i][0]);

        g_assert_true(g_str_has_prefix(out, "/tmp\nplanctl: column 1: "));
        pbt_assert_contains(out, cases[i][1]);
    }
}

static void test_sandbox(void)
{
    pbt_allow_all();
    pbt_shell("alice",
              "mkdir box; planctl run --sandbox box -c 'mkdir d && cd d && pwd >../where'");
    pbt_assert_file("/home/alice/box/where", "/workspace/d\n");
    pbt_shell("alice",
              "mkdir box/d/e; ln -s d/e box/l; "
              "planctl run --sandbox box -c 'cd l && ln -sfn d /workspace/m && pwd >../up'");
    pbt_assert_file("/home/alice/box/d/up", "/workspace/l\n");

    g_autoptr(PbtProcess) moved = pbt_planctl("alice", "run", "--sandbox", "box", "-c",
                                              "cd l && mv ../../d ../../old && touch f");
    pbt_assert_status(moved, 125);
    g_assert_false(pbt_exists("/home/alice/box/old"));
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
    pbt_add("/scripts/root-stays-out-of-a-directory-that-a-link-has-left", test_unseen_relink);
    pbt_add("/scripts/a-refused-script-runs-only-with-allow-opaque", test_refusal);
    pbt_add("/scripts/a-trap-runs-after-a-timeout", test_trap_on_timeout);
    pbt_add("/scripts/a-script-that-installs-a-program-can-be-retried", test_retry);
    pbt_add("/scripts/exit-needs-no-nesting-and-no-shell", test_many_exits);
    pbt_add("/scripts/an-error-names-the-scripts-line", test_errors_name_the_line);
    pbt_add("/scripts/a-script-from-windows-runs-like-a-clean-one", test_windows_script);
    pbt_add("/scripts/a-script-can-leave-a-deleted-or-latin-1-directory", test_useless_directory);
    pbt_add("/scripts/a-script-runs-in-a-sandbox", test_sandbox);
    pbt_add("/convert/a-script-converts-without-the-daemon", test_convert_script);
    pbt_add("/convert/a-sudo-proxy-plan-keeps-its-meaning", test_convert_sudo_proxy);
    pbt_add("/convert/bad-input-is-an-error-with-a-place", test_convert_errors);
    return g_test_run();
}
