/* The bus and polkitd record a caller's command line. A secret in planctl's gets into no
 * record of theirs. Each test has the bus start the daemon, and a person give a password. */
#include "client.h"

#define STAND_IN "/usr/libexec/planbroker/shim/sudo"
#define SECRET "swordfish-42"
#define SCRIPT                                                                                     \
    ("pw=" SECRET "; sudo chpasswd <<<\"postgres:$pw\"; echo \"postgres:$pw\" | sudo chpasswd; "   \
     "sudo PGPASSWORD=$pw true")

static void assert_no_record_has_it(void)
{
    g_autofree char *journal =
        pbt_shell_output("root", "journalctl --sync && journalctl --all --output=verbose");

    pbt_assert_contains(journal, "successfully authenticated");
    pbt_assert_contains(journal, "requested by");
    pbt_assert_lacks(journal, SECRET);
}

static void assert_command_line(const PbtProcess *planctl, const char *expected)
{
    g_autofree char *words = pbt_shell_output("root", "xargs -0 </proc/%d/cmdline", planctl->pid);

    g_assert_cmpstr(g_strstrip(words), ==, expected);
}

static void authenticate_and_search(const char *const *argv, const char *left)
{
    g_autoptr(PbtProcess) planctl = pbt_start_on_terminal("alice", argv);

    g_free(expect_pending(planctl));
    assert_command_line(planctl, left);
    pbt_type_password(planctl, "admin");
    pbt_assert_status(planctl, 0);
    assert_no_record_has_it();
}

static void test_a_script_is_wiped(void)
{
    authenticate_and_search(PLANCTL("run", "-c", SCRIPT), "planctl run");
}

static void test_a_variable_for_the_stand_in_is_in_no_record(void)
{
    authenticate_and_search(PBT_ARGV(STAND_IN, ("PGPASSWORD=" SECRET), "printenv", "PGPASSWORD"),
                            STAND_IN);
}

static void test_the_stand_in_keeps_only_its_name(void)
{
    authenticate_and_search(PBT_ARGV(STAND_IN, "-p", SECRET, "printenv", "USER"), STAND_IN);
}

static void test_a_script_for_another_host_is_on_no_command_line(void)
{
    set_up_ssh("bob", "alice");
    g_autoptr(PbtProcess) run =
        pbt_start("bob", NULL, PLANCTL("--host", "far", "run", "-c", SCRIPT));
    g_autofree char *job = expect_pending(run);
    g_autoptr(PbtProcess) console = pbt_start_on_terminal("alice", PLANCTL("approve", job));

    assert_command_line(run, "planctl run");
    g_assert_cmpint(pbt_count_processes(".*swordfis[h].*"), ==, 0);
    pbt_expect(console, "[y/N] ");
    pbt_type(console, "y\n");
    pbt_type_password(console, "admin");
    pbt_assert_status(run, 0);
    assert_no_record_has_it();
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/command-line/a-script-is-wiped", test_a_script_is_wiped);
    pbt_add("/command-line/a-variable-for-the-stand-in-is-in-no-record",
            test_a_variable_for_the_stand_in_is_in_no_record);
    pbt_add("/command-line/the-stand-in-keeps-only-its-name",
            test_the_stand_in_keeps_only_its_name);
    pbt_add("/command-line/a-script-for-another-host-is-on-no-command-line",
            test_a_script_for_another_host_is_on_no_command_line);
    return g_test_run();
}
