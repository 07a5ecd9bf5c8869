/* Scripts that change the directories they run in, under bash with the real sudo and through the
 * broker. Output, status and the tree must be the same, or the script is refused and the tree is
 * untouched. "-m thorough" runs many more, from GLib's seed. */
#include "harness.h"
#include "tree-generator.h"

#include <glib/gstdio.h>

#define SUDOERS "/etc/sudoers.d/differential"
#define TEMPLATE PBT_SCRATCH "/template.tar"

enum {
    SEED = 20261227,
    SCRIPTS = 70,
    THOROUGH_SCRIPTS = 400,
    STATUS_REFUSED = 125,
    STATUS_NOT_FOUND = 127,
};

static char *pristine;

/* Names, kinds, modes, owners, link targets and contents. Then the tree is made afresh. */
static char *take_tree(void)
{
    return pbt_shell_output("root", "%s",
                            "cd " PBT_TREE "; find . -printf '%p %y %m %u %l\\n' | sort; "
                            "{ grep -r '' . || true; } | sort; "
                            "cd /; rm -rf " PBT_TREE "; tar -Pxf " TEMPLATE);
}

static void prepare(void)
{
    pbt_allow_all();
    pbt_write("root", SUDOERS, 0440, "alice ALL=(ALL) NOPASSWD: ALL\n");
    pbt_shell("alice", "%s", PBT_TREE_SETUP);
    pbt_shell("root", "tar -Pcf " TEMPLATE " " PBT_TREE);
    g_free(pristine);
    pristine = take_tree();
}

static PbtProcess *run_script(const char *runner, const char *script)
{
    static const char frame[] =
        "cd " PBT_TREE_START " && exec env -i HOME=$HOME USER=alice LANG=C.UTF-8 "
        "PATH=" PBT_TREE_PROGRAMS ":/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "
        "$1 -c \"$2\"";

    return pbt_run("alice", NULL, PBT_ARGV("bash", "-c", frame, "_", runner, script));
}

/* The lines of `text` that `other` lacks. */
static char *subtract(const char *text, const char *other)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    g_auto(GStrv) others = g_strsplit(other, "\n", -1);
    GString *rest = g_string_new(NULL);

    for (gsize i = 0; lines[i]; i++) {
        if (!g_strv_contains((const char *const *)others, lines[i]))
            g_string_append_printf(rest, "%s\n", lines[i]);
    }
    return g_string_free(rest, FALSE);
}

static void report(const char *who, const PbtProcess *run, const char *tree, const char *other)
{
    g_autofree char *own = subtract(tree, other);

    g_test_message("=== %s: status %d\n%s--- errors\n%s--- only here\n%s", who, run->status,
                   run->out, run->err, own);
}

/* Returns FALSE if the script was refused. */
static gboolean compare(const char *script, gboolean opaque)
{
    g_autoptr(PbtProcess) brokered =
        run_script(opaque ? "planctl run --allow-opaque" : "planctl run", script);
    g_autofree char *brokered_tree = take_tree();

    if (brokered->status == STATUS_REFUSED && !*brokered->out &&
        g_str_equal(brokered_tree, pristine) &&
        g_regex_match_simple("\\Aplanctl: (line \\d+, )?column \\d+.*\\n\\z", brokered->err, 0, 0))
        return FALSE;

    g_autoptr(PbtProcess) direct = run_script("bash", script);
    g_autofree char *direct_tree = take_tree();

    /* docs/shell.md gives this difference. */
    if (brokered->status == STATUS_NOT_FOUND && direct->status == 1 &&
        g_regex_match_simple("^sudo.*not found", direct->err, G_REGEX_MULTILINE, 0))
        direct->status = STATUS_NOT_FOUND;
    if (brokered->status != direct->status || !g_str_equal(brokered->out, direct->out) ||
        !g_str_equal(brokered_tree, direct_tree)) {
        g_test_message("=== script%s\n%s", opaque ? ", with --allow-opaque" : "", script);
        report("bash", direct, direct_tree, brokered_tree);
        report("broker", brokered, brokered_tree, direct_tree);
        g_test_fail();
    }
    return TRUE;
}

static void compare_generated(gboolean opaque)
{
    g_autoptr(GRand) rand =
        g_rand_new_with_seed(g_test_thorough() ? g_test_rand_int() : SEED + opaque);
    const int count = g_test_thorough() ? THOROUGH_SCRIPTS : SCRIPTS;
    int compared = 0;

    prepare();
    for (int i = 0; i < count; i++) {
        g_autofree char *script = pbt_generate_tree_script(rand, opaque);

        compared += compare(script, opaque);
    }
    g_assert_no_errno(g_unlink(SUDOERS));
    g_test_message("%d of %d scripts ran", compared, count);
    g_assert_cmpint(compared, >, count / 2);
}

static void test_compiled_scripts(void)
{
    compare_generated(FALSE);
}

static void test_partly_opaque_scripts(void)
{
    compare_generated(TRUE);
}

typedef struct {
    const char *script;
    gboolean runs;
} Case;

static void compare_cases(const Case *cases, gboolean opaque)
{
    prepare();
    for (const Case *at = cases; at->script; at++) {
        g_autofree char *script = g_strconcat("W=" PBT_TREE_START "\n", at->script, NULL);

        if (compare(script, opaque) != at->runs) {
            g_test_message("%s: %s", at->runs ? "refused" : "not refused", at->script);
            g_test_fail();
        }
    }
    g_assert_no_errno(g_unlink(SUDOERS));
}

static void test_directories(void)
{
    static const Case cases[] = {
        {"cd l && ln -sfn b $W/l && rm f", TRUE},
        {"cd l && sudo ln -sfn b $W/l && sudo rm f && sudo cat ../f", TRUE},
        {"cd a && mv $W/a $W/old && mkdir $W/a && echo x >g && ./p && cat <../f", TRUE},
        {"cd a && rm -r $W/a && mkdir $W/a; touch g; sudo touch h; echo $PWD", TRUE},
        {"sudo true && cd l && sudo ls && pwd && cd .. && sudo cat f", TRUE},
        {"./p && cd l && sudo cat f", TRUE},
        {"cd l && echo x >../made && ../p", TRUE},
        {"mkdir n && cd n && ../p || exit 1; echo x >../made; cd -", TRUE},
        {"ln -sfn b l && l/p", TRUE},
        {"printf '#!/bin/bash\\ncd ..; cat f' >l/p; cd l && ./p", TRUE},
        {"sudo bash -c 'echo x >l/made'", TRUE},
        {"cd a && sudo bash -c 'cd l && pwd && cat f'", TRUE},
        {"{ cd b || exit 3; } >>log; cd l || exit 3; sudo mkdir made", TRUE},
        {"./p && cd l; sudo touch made; cd \"$(./p >/dev/null; cat <<<$W/b/l)\" && sudo touch made",
         TRUE},
        {"test -f f || mkdir n; cd n/.. || exit 3; touch made", TRUE},
        {"cd \"$(cat <<<l)\"; echo x >../g; cat <../f; echo y >../n/g; echo z >$(cat <<<../h)",
         TRUE},
        {"d=$(cat <<<l); echo x >$d/../g; f=\"$W/$d/../f\"; cat <\"$f\"; cat <$f; echo >$d/n/../g; "
         "echo $?",
         TRUE},
        {"./p; cd l; echo x >\"$(cat <<<../g)\"", TRUE},
        {"cd \"$(cat <<<l)\"; echo pwd | sh", TRUE},
        {"cd l; mv -T $W/n $W/l; bash -c 'echo pwd | sh'", TRUE},
        {"! cd n; cd - || exit 4; touch made", TRUE},
        {"mkdir n; ! cd n; cd - || exit 4; touch made", TRUE},
        {"test -f f || mkdir n; ! cd n; cd l || exit 4; sudo touch made", TRUE},
        {"cd l; mkdir l; ! cd a; cd l || exit; ln -sfn b $W/l; bash -c 'cd ..; cat f'", FALSE},
        {"{ cd l || exit 3; } >>log; sudo sh -c pwd", FALSE},
        {"ln -s a/b n && cd n && echo x >../made", FALSE},
        {"ln -s a/b n && cd n && sudo touch made", FALSE},
        {"cd a && mv $W/a $W/old && sudo touch made", FALSE},
        {"ln -sfn b l && sudo l/p", FALSE},
        {NULL},
    };

    compare_cases(cases, FALSE);
}

static void test_programs_umask_and_exit(void)
{
    static const Case cases[] = {
        {"cp p ~/t/bin/uname && uname", TRUE},
        {"uname; cp p ~/t/bin/uname; uname; (PATH=$PATH; uname)", TRUE},
        {"sudo install p /usr/local/bin/uname && uname; sudo rm /usr/local/bin/uname", TRUE},
        {"sudo find p -exec cp {} /usr/local/bin/uname ';'; uname; sudo rm /usr/local/bin/uname",
         TRUE},
        {"sudo install p /usr/local/bin/uname && sudo uname", FALSE},
        {"umask 077; echo s >k; echo s | sudo tee r; (umask 0; mkdir d); sudo mkdir e; touch z",
         TRUE},
        {"uname; PATH=$PATH true; cp p ~/t/bin/uname; uname", TRUE},
        {"cp p uname; sudo find uname -exec cp {} /usr/local/bin ';'; sudo uname; "
         "sudo rm /usr/local/bin/uname",
         TRUE},
        {"exit 3", TRUE},
        {"(cat none || exit 4; echo no) || echo yes; trap 'cat f; exit 7' EXIT; exit 0", TRUE},
        {"set -e; trap false EXIT; exit 3", TRUE},
        {NULL},
    };

    compare_cases(cases, FALSE);
}

static void test_state_crosses_into_a_part(void)
{
    static const Case cases[] = {
        {"set -u; cp -a a \"$B\"; rm -r a", TRUE},
        {"set -u; cp -a a \"$B\"; sudo rm -r a", TRUE},
        {"set -u; (echo $B; rm -r a); echo $B || rm -r b", TRUE},
        {"echo $((1 / 0)); rm -r a\nsudo rm -r b", TRUE},
        {"cd a; sudo true; if true; then cd -; fi; cat f", TRUE},
        {"v=w; w=1; sudo true; echo ${!v}", TRUE},
        {"cd l; sudo true; echo $(cd .. && cat f) $(pwd)", TRUE},
        {"cd l; bash -c 'cd ..; echo $(cat f) $1' _ x", TRUE},
        {"umask 077; sudo true; echo $(umask) >made", TRUE},
        {"cd l; ln -sfn a/b $W/l; bash -c 'cd ..; cat f'", TRUE},
        {"false; (echo $?)", TRUE},
        {"set -u; [[ B -gt 1 ]]; rm -r a", TRUE},
        {"x=y=5; : $((x)); echo ${y:-none}", TRUE},
        {"time -p cd a; cat f", TRUE},
        {"cp p ~/t/bin/uname; uname; rm ~/t/bin/uname; uname", TRUE},
        {"(f() { :; }; set -e; false; echo on) || echo off", TRUE},
        {"uname; if true; then cp p ~/t/bin/uname; uname; fi", TRUE},
        {NULL},
    };

    compare_cases(cases, TRUE);
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/tree-differential/a-script-stays-in-its-directory", test_directories);
    pbt_add("/tree-differential/programs-umask-and-exit-are-as-in-bash",
            test_programs_umask_and_exit);
    pbt_add("/tree-differential/the-shells-state-crosses-into-an-opaque-part",
            test_state_crosses_into_a_part);
    pbt_add("/tree-differential/a-compiled-script-leaves-bashs-tree", test_compiled_scripts);
    pbt_add("/tree-differential/a-partly-opaque-script-leaves-bashs-tree",
            test_partly_opaque_scripts);
    return g_test_run();
}
