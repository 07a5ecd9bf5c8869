/* sudoedit through the stand-in: what the editor gets, and what the approver sees. */
#include "changing.h"

#define SUDOEDIT "/usr/libexec/planbroker/shim/sudoedit"
#define EDITOR "/home/alice/editor"

/* `script` is the editor, and gets the copies as its arguments. */
static PbtProcess *start_edit(const char *script, const char *file, const char *second)
{
    g_autofree char *editor = g_strconcat("#!/bin/sh\n", script, "\n", NULL);

    pbt_write("alice", EDITOR, 0755, editor);
    return pbt_start("alice", NULL, PBT_ARGV("env", ("EDITOR=" EDITOR), SUDOEDIT, file, second));
}

static char *describe(const char *job)
{
    return pbt_shell_output("root", "planctl show %s", job);
}

static void assert_no_copy(void)
{
    pbt_shell("root", "test -z \"$(find /var/tmp -name 'sudoedit-*')\"");
}

static void test_a_public_file(void)
{
    make_files();
    g_autoptr(PbtProcess) edit = start_edit(
        "id -un; stat -c '%U %a' $1 $(dirname $1); basename $1; sed -i 's/^7$/seven/' $1", CONF,
        NULL);
    g_autofree char *job = expect_pending(edit);
    g_autofree char *shown = describe(job);

    pbt_assert_contains(shown, "- 7\n");
    pbt_assert_contains(shown, "+ seven\n");
    pbt_assert_lacks(shown, " 19\n");
    pbt_approve(job);
    pbt_finish(edit);
    pbt_assert_status(edit, 0);
    g_assert_cmpstr(edit->out, ==, "alice\nalice 600\nalice 700\napp.conf\n");
    pbt_shell("root", "grep -x seven " CONF);
    assert_no_copy();
    pbt_allow_all();
    g_free(undo(job));
    pbt_shell("root", "seq 20 | cmp - " CONF);
}

static void test_a_private_file(void)
{
    pbt_shell("root", "cd " PBT_SCRATCH "; mkdir -m 700 private; { echo " SECRET_TEXT
                      "; seq 20; } >private/f; chmod 640 private/f");
    g_autoptr(PbtProcess) edit = start_edit("sed -i 's/^17$/new/' $1; echo made >$2",
                                            PBT_SCRATCH "/private/f", PBT_SCRATCH "/private/new");
    g_autofree char *fetch = expect_pending(edit);

    pbt_approve(fetch);
    g_autofree char *store = expect_pending(edit);
    g_autofree char *shown =
        pbt_shell_output("root", "planctl show %s; planctl logs %s", store, fetch);

    pbt_assert_contains(shown, "- 17\n");
    pbt_assert_contains(shown, "+ new\n");
    pbt_assert_lacks(shown, SECRET_TEXT);
    pbt_approve(store);
    pbt_finish(edit);
    pbt_assert_status(edit, 0);
    pbt_shell("root", "cd " PBT_SCRATCH "/private; { echo " SECRET_TEXT
                      "; seq 20 | sed s/17/new/; } | cmp - f;"
                      "test $(stat -c %%a f) = 640; grep -x made new");
    assert_no_copy();
}

static void test_a_refused_edit_is_not_lost(void)
{
    make_files();
    g_autoptr(PbtProcess) edit = start_edit("echo mine >>$1", CONF, NULL);
    g_autofree char *job = expect_pending(edit);

    pbt_shell("root", "planctl deny %s", job);
    pbt_finish(edit);
    pbt_assert_status(edit, 125);
    pbt_assert_contains(edit->err, "your edit is kept in /var/tmp/sudoedit-");
    pbt_shell("root", "seq 20 | cmp - " CONF
                      "; grep -x mine /var/tmp/sudoedit-*/app.conf; rm -r /var/tmp/sudoedit-*");
}

static void test_no_change_asks_nobody(void)
{
    make_files();
    g_autoptr(PbtProcess) edit = start_edit("touch \"$@\"", CONF, PBT_SCRATCH "/absent");

    pbt_finish(edit);
    pbt_assert_status(edit, 0);
    pbt_assert_contains(edit->err, "app.conf is unchanged");
    g_assert_false(pbt_exists(PBT_SCRATCH "/absent"));
    g_assert_cmpuint(pbt_count_records(NULL, "requested"), ==, 0);
    assert_no_copy();
}

/* Each is a file's content and then its new content, as commands. */
static void test_any_content(void)
{
    static const char *const CASES[][2] = {
        {"printf 'a\\r\\nb\\r\\n'", "printf 'a\\r\\nc\\r\\n'"},
        {"printf '\\357\\273\\277a'", "printf '\\357\\273\\277a\\nb'"},
        {"printf 'caf\\351\\n'", "printf 'caf\\350\\n'"},
        {"printf 'caf\\303\\251\\n'", "printf 'caf\\303\\250\\n'"},
        {"printf 'a\\0b'", "printf 'a\\0c\\033'"},
        {"yes | head -n 50", "yes | head -n 51"},
        {"yes | head -n 50", "yes | head -n 25; echo n; yes | head -n 25"},
        {"seq 5", ":"},
        {":", "seq 5"},
        {"seq 300000", "seq 300000 | sed 1000d"},
        {"seq 300000", "seq 2 300001"},
    };

    pbt_allow_all();
    for (gsize i = 0; i < 2 * G_N_ELEMENTS(CASES); i++) {
        const char *mode = i % 2 ? "600" : "644";
        g_autofree char *script = g_strdup_printf("{ %s; } >$1", CASES[i / 2][1]);

        pbt_shell("root", "set +o pipefail; { %s; } >" CONF "; chmod %s " CONF, CASES[i / 2][0],
                  mode);
        g_autoptr(PbtProcess) edit = start_edit(script, CONF, NULL);

        pbt_finish(edit);
        pbt_assert_status(edit, 0);
        pbt_shell("root",
                  "set +o pipefail; { %s; } | cmp - " CONF "; test $(stat -c %%a " CONF ") = %s",
                  CASES[i / 2][1], mode);
    }
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/sudoedit/a-public-file-takes-one-question-with-its-diff", test_a_public_file);
    pbt_add("/sudoedit/of-a-private-file-only-the-change-is-shown", test_a_private_file);
    pbt_add("/sudoedit/a-refused-edit-is-not-lost", test_a_refused_edit_is_not_lost);
    pbt_add("/sudoedit/no-change-asks-nobody", test_no_change_asks_nobody);
    pbt_add("/sudoedit/any-content-is-written-exactly", test_any_content);
    return g_test_run();
}
