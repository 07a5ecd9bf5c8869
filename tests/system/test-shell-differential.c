/* The scripts of shell-cases.txt, and generated ones, run under bash with the real sudo, and then
 * through the broker. Output, status and files must be the same. "-m thorough" runs many more, from
 * GLib's seed. */
#include "flow-generator.h"
#include "harness.h"
#include "script-generator.h"

#include <glib/gstdio.h>

#define SUDOERS "/etc/sudoers.d/differential"

enum {
    SEED = 20260728,
    SCRIPTS = 40,
    THOROUGH_SCRIPTS = 600,
};

/* All that a run leaves behind, as text. */
static char *observe(const char *script, const char *runner)
{
    static const char frame[] =
        "cd; rm -rf work; cp -a template work; cd work; "
        "env -i PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin HOME=$HOME "
        "USER=alice LANG=C.UTF-8 $1 -c \"$2\"; echo \"status $?\"; "
        "find . -type f -name 'o?' -size +0 | sort | xargs -r tail -v -n +1";
    g_autoptr(PbtProcess) run =
        pbt_run("alice", NULL, PBT_ARGV("bash", "-c", frame, "_", runner, script));
    /* A shell that runs only a part has another name, and counts its lines from there. */
    g_autoptr(GRegex) remarks =
        g_regex_new("planctl: step .*\n|(/usr/bin/)?bash: line [0-9]+: ", 0, 0, NULL);
    g_autofree char *err = g_regex_replace_literal(remarks, run->err, -1, 0, "", 0, NULL);
    g_autofree char *out = g_regex_replace_literal(remarks, run->out, -1, 0, "", 0, NULL);

    return g_strdup_printf("%s\nstandard error:\n%s", out, err);
}

/* Programs of which the compiler knows nothing. */
static const char *const PROGRAMS[][2] = {
    {"late", "printf '%s\\n' \"$*\""},
    {"exit_with", "exit $1"},
    {"make_directory", "mkdir $1"},
};

static void set_up(void)
{
    pbt_allow_all();
    pbt_write("root", SUDOERS, 0440, "alice ALL=(ALL) NOPASSWD:SETENV: ALL\n");
    pbt_shell("alice", "mkdir template; cd template; %s; touch sub/deep/é", PBT_SCRIPT_SETUP);
    for (gsize i = 0; i < G_N_ELEMENTS(PROGRAMS); i++) {
        g_autofree char *path = g_strconcat("/usr/local/bin/", PROGRAMS[i][0], NULL);
        g_autofree char *text = g_strconcat("#!/bin/sh\n", PROGRAMS[i][1], "\n", NULL);

        pbt_write("root", path, 0755, text);
    }
}

static void tear_down(void)
{
    g_assert_no_errno(g_unlink(SUDOERS));
    for (gsize i = 0; i < G_N_ELEMENTS(PROGRAMS); i++)
        pbt_shell("root", "rm /usr/local/bin/%s", PROGRAMS[i][0]);
}

static gboolean is_refusal(const char *outcome)
{
    return g_str_has_prefix(outcome, "status 125") &&
           (strstr(outcome, "cannot be compiled") || strstr(outcome, "a step has one identity"));
}

/* Returns whether it compiled. */
static gboolean compare_script(const char *script, gboolean opaque, gboolean may_refuse)
{
    g_autofree char *brokered =
        observe(script, opaque ? "planctl run --allow-opaque" : "planctl run");
    g_autofree char *direct = may_refuse && is_refusal(brokered) ? NULL : observe(script, "bash");

    if (direct && !g_str_equal(brokered, direct)) {
        g_test_message("=== script\n%s\n=== bash\n%s\n=== broker\n%s", script, direct, brokered);
        g_test_fail();
    }
    if (!direct && g_test_verbose())
        g_test_message("%s\n%s", script, brokered);
    return direct != NULL;
}

static void compare(gboolean opaque, gboolean of_flow)
{
    g_autoptr(GRand) rand =
        g_rand_new_with_seed(g_test_thorough() ? g_test_rand_int() : SEED + opaque);
    const int count = g_test_thorough() ? THOROUGH_SCRIPTS : SCRIPTS;
    int compared = 0;

    set_up();
    for (int i = 0; i < count; i++) {
        g_autofree char *script =
            of_flow ? pbt_generate_flow_script(rand) : pbt_generate_script(rand, opaque);

        compared += compare_script(script, opaque, TRUE);
    }
    tear_down();
    g_test_message("%d of %d scripts compiled", compared, count);
    g_assert_cmpint(compared, >=, count * 2 / 3);
}

static void test_each_construct(void)
{
    g_autofree char *text = pbt_read(PBT_SOURCE "/tests/system/shell-cases.txt");
    g_auto(GStrv) scripts = g_regex_split_simple("\n+(?!\t)", text, 0, 0);

    set_up();
    for (gsize i = 0; scripts[i]; i++) {
        g_autoptr(GString) script = g_string_new(scripts[i]);

        g_string_replace(script, "\n\t", "\n", 0);
        if (script->len > 0 && *script->str != '#')
            compare_script(script->str, FALSE, FALSE);
    }
    tear_down();
}

static void test_compiled_scripts(void)
{
    compare(FALSE, FALSE);
}

static void test_scripts_with_values(void)
{
    compare(FALSE, TRUE);
}

static void test_partly_opaque_scripts(void)
{
    compare(TRUE, FALSE);
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/differential/each-construct-does-what-it-does-in-bash", test_each_construct);
    pbt_add("/differential/a-compiled-script-does-what-bash-does", test_compiled_scripts);
    pbt_add("/differential/a-script-with-values-does-what-bash-does", test_scripts_with_values);
    pbt_add("/differential/a-partly-opaque-script-does-what-bash-does", test_partly_opaque_scripts);
    return g_test_run();
}
