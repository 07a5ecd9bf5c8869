/* The help, the manual page and the completions agree with each other and with planctl, which reads
 * command lines and files as people write them. */
#include "client.h"

static GStrv list_commands(void)
{
    g_autofree char *names =
        pbt_shell_output("alice", "planctl --help | sed -n 's/^  \\([a-z]*\\)  .*/\\1/p'");

    pbt_assert_contains(names, "approve");
    return g_strsplit(names, "\n", -1);
}

static void test_each_command_has_examples_and_is_in_the_manual(void)
{
    g_auto(GStrv) commands = list_commands();
    g_autofree char *manual = pbt_shell_output("alice", "LC_ALL=C MANWIDTH=900 man planctl");
    g_autofree char *zsh = pbt_read("/usr/share/zsh/vendor-completions/_planctl");
    g_autofree char *fish = pbt_read("/usr/share/fish/vendor_completions.d/planctl.fish");

    for (gsize i = 0; commands[i]; i++) {
        g_autofree char *found = pbt_shell_output(
            "alice", "planctl help %s | sed -n 's/^  \\(-., \\)\\?\\(--[a-z-]*\\).*/\\2/p'",
            commands[i]);
        g_auto(GStrv) options = g_strsplit(found, "\n", -1);

        pbt_shell("alice", "planctl %s --help | grep -A9 Example | grep ' %s'", commands[i],
                  commands[i]);
        pbt_assert_contains(manual, commands[i]);
        /* Those of "sudo" are sudo's own. */
        for (gsize j = 0; options[j] && !g_str_equal(commands[i], "sudo"); j++) {
            g_autofree char *declared = g_strconcat("-l ", options[j] + 2, NULL);

            pbt_assert_contains(manual, options[j]);
            pbt_assert_contains(zsh, options[j]);
            pbt_assert_contains(fish, declared);
        }
    }
    pbt_shell("alice", "for tool in execute check wait cancel jobs grant diff undo confirm history;"
                       "do planctl mcp --help | grep -w $tool || exit; done");
}

static void test_two_dashes_can_be_a_value(void)
{
    static const char *const cases[][2] = {
        {"--reason -- -- true", "/usr/bin/true"},
        {"--label -- --id -- --reason -- -- echo --reason -- a", "/usr/bin/echo --reason -- a"},
        {"--reason --label -- true", "/usr/bin/true"},
        {"--reason=-- --root -- true", "/usr/bin/true"},
        {"--reason -- plan", "/usr/bin/id"},
        {"--cwd -- -- true", "/home/alice/--"},
        {"-u -- -- true", "must be an account's name"},
        {"--timeout -- -- true", "not \"--\""},
        {"--host -- -- true", "is not a host"},
    };

    pbt_shell("alice", "mkdir ./--; echo '{\"op\":\"run\",\"argv\":[\"id\"]}' >plan");
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *said =
            pbt_shell_output("alice", "planctl check %s 2>&1 || :", cases[i][0]);

        pbt_assert_contains(said, cases[i][1]);
    }
}

static void test_a_file_is_read_or_its_fault_named(void)
{
    static const char *const cases[][2] = {
        {"{ printf '\\357\\273\\277'; sed 's/$/\\r/' plan; } | planctl check -", "/usr/bin/id"},
        {"iconv -t UTF-16 plan | planctl check -", "the text is UTF-16"},
        {"{ cat plan; printf '\\032'; } | planctl check -", "line 2, column 1: expected nothing"},
        {"planctl check script", "this is a script"},
        {"{ printf '\\357\\273\\277'; cat script; } | planctl convert --from sh -", "id\"]"},
        {"iconv -t UTF-16 script | planctl convert --from sh -", "the text is UTF-16"},
        {"{ cat script; printf '\\0'; } | planctl convert --from sh -", "line 3, column 1: a NUL"},
    };

    pbt_write("alice", "/home/alice/plan", 0644, "{\"op\":\"run\",\"argv\":[\"id\"]}\n");
    pbt_write("alice", "/home/alice/script", 0644, "#!/bin/sh\nid\n");
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *said = pbt_shell_output("alice", "%s 2>&1 || :", cases[i][0]);

        pbt_assert_contains(said, cases[i][1]);
    }
}

/* Types each line and a tab at an interactive shell, and looks for what the tab must bring. */
static void assert_completes(const char *const *shell, const char *set_up)
{
    pbt_allow_all();
    g_autofree char *job = pbt_shell_output("alice", "planctl run --detach -- true");
    const char *const cases[][2] = {
        {"planctl doc\t", "tor"},
        {"planctl run --allow-b\t", "ackground"},
        {"planctl --host far run -u postg\t", "res"},
        {"planctl run --root -- systemd-sysu\t", "sers"},
        {"planctl logs -f \t", job},
    };
    g_autoptr(PbtProcess) terminal = pbt_start_on_terminal("alice", shell);

    pbt_type(terminal, set_up);
    pbt_type(terminal, "; echo ready | rev\n");
    pbt_expect(terminal, "ydaer");
    for (gsize i = 0; i < G_N_ELEMENTS(cases); i++) {
        pbt_type(terminal, cases[i][0]);
        pbt_expect(terminal, cases[i][1]);
        pbt_type(terminal, "\025");
    }
}

static void test_bash_completes(void)
{
    assert_completes(PBT_ARGV("bash", "--norc"), ". /usr/share/bash-completion/bash_completion");
}

static void test_zsh_completes(void)
{
    assert_completes(PBT_ARGV("zsh", "-f"), "autoload compinit; compinit -D");
}

static void test_fish_completes(void)
{
    pbt_shell("alice", "mkdir -p .local/share/fish/generated_completions");
    assert_completes(PBT_ARGV("fish"), "set fish_autosuggestion_enabled 0");
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/help/each-command-has-examples-and-is-in-the-manual",
            test_each_command_has_examples_and_is_in_the_manual);
    pbt_add("/help/two-dashes-can-be-a-value", test_two_dashes_can_be_a_value);
    pbt_add("/help/a-file-is-read-or-its-fault-named", test_a_file_is_read_or_its_fault_named);
    pbt_add("/help/bash-completes", test_bash_completes);
    pbt_add("/help/zsh-completes", test_zsh_completes);
    pbt_add("/help/fish-completes", test_fish_completes);
    return g_test_run();
}
