/* The stand-in for sudo, as a script with the shim first on its PATH meets it. */
#include "harness.h"

#define SHIM "PATH=/usr/libexec/planbroker/shim:$PATH; "

static PbtProcess *start_script(const char *script)
{
    g_autofree char *whole = g_strconcat(SHIM, script, NULL);

    return pbt_start("alice", NULL, PBT_ARGV("bash", "-c", whole));
}

static void assert_script(const char *script, int status, const char *out)
{
    g_autoptr(PbtProcess) process = start_script(script);

    pbt_finish(process);
    pbt_assert_status(process, status);
    if (status == 125)
        pbt_assert_contains(process->err, out);
    else
        g_assert_cmpstr(process->out, ==, out);
}

static void test_everyday_forms(void)
{
    g_autoptr(JsonArray) records = NULL;

    pbt_allow_all();
    assert_script("sudo id -un", 0, "root\n");
    records = pbt_journal(NULL, "requested");
    g_assert_cmpuint(json_array_get_length(records), ==, 1);
    assert_script("sudo -H -u postgres sh -c 'id -un; pwd'", 0, "postgres\n/\n");
    assert_script("sudo -iu postgres pwd | grep -c postgres", 0, "1\n");
    assert_script("sudo -D /tmp -- pwd", 0, "/tmp\n");
    assert_script("sudo printf '<%s>' 'a b' '$HOME' '*' ''", 0, "<a b><$HOME><*><>");
    assert_script("sudo bash -c 'for i in 1 2; do echo $i; done; exit 7'", 7, "1\n2\n");
    assert_script("planctl sudo false", 1, "");
}

static void test_variables(void)
{
    pbt_allow_all();
    assert_script("sudo X=1 DEBIAN_FRONTEND=noninteractive printenv X DEBIAN_FRONTEND", 0,
                  "1\nnoninteractive\n");
    assert_script("X=1 sudo printenv X", 1, "");
    assert_script("X=1 sudo --preserve-env=X printenv X", 0, "1\n");
    assert_script("LC_ALL=C sudo printenv LC_ALL", 0, "C\n");
}

static void test_input(void)
{
    g_autoptr(PbtProcess) terminal = NULL;

    pbt_allow_all();
    assert_script("echo x | sudo tee " PBT_SCRATCH "/file", 0, "x\n");
    pbt_assert_file(PBT_SCRATCH "/file", "x\n");
    assert_script("sudo cat <" PBT_SCRATCH "/file", 0, "x\n");
    assert_script("head -c 3000000 /dev/zero | sudo wc -c", 0, "3000000\n");
    terminal = pbt_start_on_terminal("alice", PBT_ARGV("bash", "-c", SHIM "sudo wc -c"));
    g_assert_cmpint(pbt_finish(terminal), ==, 0);
    g_assert_cmpstr(terminal->out, ==, "0\n");
}

static void test_probes(void)
{
    g_autoptr(JsonArray) records = NULL;

    assert_script("sudo -n true && sudo -v && sudo -k", 0, "");
    records = pbt_journal(NULL, "requested");
    g_assert_cmpuint(json_array_get_length(records), ==, 0);
    assert_script("sudo -n touch " PBT_SCRATCH "/file", 125, "approval-required");
    g_assert_false(pbt_exists(PBT_SCRATCH "/file"));
    pbt_rule("if (id == 'run-as-root') return NO;");
    assert_script("sudo -n true", 125, "policy denies");
    assert_script("sudo -v", 125, "policy denies");
    assert_script("sudo -n -u postgres true", 0, "");
}

static void test_approval(void)
{
    g_autoptr(PbtProcess) script = start_script("sudo id -un");
    g_autofree char *job = NULL;

    pbt_expect(script, "planctl approve");
    job = pbt_shell_output("alice", "planctl jobs --json | jq -r '.[0].job'");
    pbt_approve(job);
    g_assert_cmpint(pbt_finish(script), ==, 0);
    g_assert_cmpstr(script->out, ==, "root\n");
}

static void test_refused_options(void)
{
    static const char *const cases[][2] = {
        {"sudo -b true", "--detach"},    {"sudo -g adm true", "\"-g\""},
        {"sudo -S true", "no password"}, {"sudo -E true", "--preserve-env=NAME"},
        {"sudo -i", "no terminal"},      {"sudo --nonsense true", "no option"},
        {"sudo -u", "needs a value"},    {"sudo", "needs a command"},
        {"sudo ''", "not a program"},    {"sudo -u '#0' true", "not a number"},
    };

    pbt_allow_all();
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_script(cases[i][0], 125, cases[i][1]);
    g_assert_cmpint(pbt_daemon_pid(), ==, 0);
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/sudo/everyday-forms-behave-as-scripts-expect", test_everyday_forms);
    pbt_add("/sudo/only-named-variables-and-the-locale-get-through", test_variables);
    pbt_add("/sudo/input-comes-only-from-a-pipe-or-a-file", test_input);
    pbt_add("/sudo/probes-succeed-unless-policy-denies", test_probes);
    pbt_add("/sudo/a-command-waits-for-approval", test_approval);
    pbt_add("/sudo/an-option-that-cannot-be-honoured-is-an-error", test_refused_options);
    return g_test_run();
}
