/* How a command is followed through the catalogue. Each row's own examples are in the row. */
#include "plan/bound/reach.h"
#include "plan/bound/script.h"
#include "plan/show/phrase.h"
#include "tests/unit/plans.h"

#include <string.h>

#define BOTH (PB_FLAG_OPAQUE | PB_FLAG_CHANGEABLE)
#define ASSERT_FLAGS(user, flags, ...)                                                             \
    assert_flags(user, flags, (const char *const[]){__VA_ARGS__, NULL})

static void assert_flags(const char *user, PbFlags flags, const char *const *lines)
{
    for (; *lines; lines++) {
        g_autoptr(PbPlan) plan = pbt_plan_command(user, "/", *lines);
        g_autofree char *names = pb_flags_join(pb_plan_get_step(plan, 0)->flags, " ");

        if (pb_plan_get_step(plan, 0)->flags != flags)
            g_error("as %s, \"%.200s\" has the flags \"%s\"", user, *lines, names);
    }
}

static void test_a_name_is_known_in_its_variants_only(void)
{
    ASSERT_FLAGS("root", PB_FLAG_OPAQUE, "bash-5.2", "/opt/python3.13", "gnutimeout 1 sh",
                 "uu-env sh", "sudo.ws id", "vim.basic", "run0", "/etc/init.d/link-to-bash",
                 "/etc/init.d/../../bin/ssh");

    ASSERT_FLAGS("root", 0, "sha256sum a", "shred a", "/opt/bash/ls", "7", "/opt/make.sh", "gnu",
                 "/opt/app/run", "shutdown -c", "/etc/init.d/ssh restart");
}

static void test_an_unknown_program_with_a_shell_and_its_option_is(void)
{
    ASSERT_FLAGS("root", PB_FLAG_OPAQUE, "tool sh -c id", "tool -x /bin/bash -o pipefail -lc id",
                 "tool -c id --shell=/bin/sh", "tool --exec 'sh -c id'", "tool python3 -c a",
                 "tool perl -e a", "nice tool dash -c id");
    ASSERT_FLAGS("root", 0, "tool sh", "tool -c a", "tool bash --color", "tool sh -recursive",
                 "tool perl -c");
}

static void test_a_link_hides_nothing(void)
{
    ASSERT_FLAGS("root", PB_FLAG_OPAQUE, "link-to-bash a -c", "link-to-python3.11 -u",
                 "nice link-to-dash", "env A=1 /opt/link-to-timeout 1 link-to-xargs",
                 "link-to-coreutils env xargs");
    ASSERT_FLAGS("root", 0, "link-to-id -c a", "link-to-busybox -c a");
}

static void test_a_wrapped_program_is_flagged_like_any_other(void)
{
    ASSERT_FLAGS("root", PB_FLAG_CHANGEABLE, "nice /tmp/a", "env A=1 tmp/a", "env -C /tmp ./a",
                 "timeout 5 nohup /home/alice/a");
    ASSERT_FLAGS("root", PB_FLAG_LATE, "nice missing", "env A=1 /opt/missing");
    ASSERT_FLAGS("root", PB_FLAG_CHANGEABLE | PB_FLAG_LATE, "nice /tmp/missing");
    ASSERT_FLAGS("root", BOTH, "env PATH=/tmp id", "nice /tmp/sh");
    ASSERT_FLAGS("alice", 0, "nice /tmp/a", "python3 /tmp/a.py");
    ASSERT_FLAGS("alice", PB_FLAG_LATE, "nice missing");
}

static void test_variables_that_load_code_are(void)
{
    g_autoptr(PbPlan) plan = pbt_plan("{'env':{'LD_PRELOAD':'a'},'plan':" PBT_RUN "}");

    ASSERT_FLAGS("alice", PB_FLAG_OPAQUE, "env PERL5OPT=a id", "nice env PYTHONPATH=a id");
    g_assert_cmpint(pb_plan_get_step(plan, 0)->flags, ==, PB_FLAG_OPAQUE);
}

static void assert_guarded(const char *user, const char *line, const char *paths)
{
    g_autoptr(PbPlan) plan = pbt_plan_command(user, "/srv", line);
    g_autofree char *joined = g_strjoinv(" ", (char **)pb_plan_get_step(plan, 0)->guarded);

    g_assert_cmpstr(joined, ==, paths);
}

static void test_what_was_found_safe_is_guarded(void)
{
    assert_guarded("root", "id", "");
    assert_guarded("root", "nice env -C ./a/ python3 ../b.py",
                   "/usr/bin/env /usr/bin/python3 /srv/a/../b.py");
    assert_guarded("root", "env -i missing", "/bin/missing /usr/bin/missing");
    assert_guarded("root", "python3 missing", "/srv/missing /srv/missing/__main__.py");
    assert_guarded("root", "sh -ec a", "");
    assert_guarded("root", "nice python3 /tmp/a.py", "");
    assert_guarded("alice", "nice python3 a.py", "");
}

static void test_what_cannot_be_followed_is_opaque_and_changeable(void)
{
    g_autofree char *tower = pbt_repeat("nice", " ", PB_MAX_ROWS_PER_STEP);
    g_autofree char *higher = g_strconcat("nice ", tower, NULL);
    g_autofree char *files = pbt_repeat("a", " ", PB_MAX_LOOKS);
    g_autofree char *most = g_strconcat("dpkg -i ", files, NULL);
    g_autofree char *more = g_strconcat(most, " a", NULL);
    g_autofree char *names = pbt_repeat("a/..", "/", PATH_MAX / 4);
    g_autofree char *far = g_strconcat("python3 ", names, NULL);
    g_autofree char *applets = pbt_repeat("-x a", " ", 30000);
    g_autofree char *doubtful = g_strconcat("busybox ", applets, NULL);

    ASSERT_FLAGS("root", 0, tower, most);
    ASSERT_FLAGS("root", BOTH, doubtful);
    ASSERT_FLAGS("root", BOTH, higher, more, far, "env -C /opt -C a ./b");
}

static void assert_warning(const char *first, const char *second, const char *expected)
{
    g_autoptr(PbPlan) one = pbt_plan_command("root", "/", first);
    g_autoptr(PbPlan) two = pbt_plan_command("root", "/", second);
    g_autoptr(GPtrArray) steps = g_ptr_array_new();
    g_autoptr(GString) warning = g_string_new(NULL);

    g_ptr_array_add(steps, (gpointer)pb_plan_get_step(one, 0));
    g_ptr_array_add(steps, (gpointer)pb_plan_get_step(two, 0));
    pb_phrase_changeable(warning, steps, PB_TEXT_DIALOG);
    g_assert_cmpstr(warning->str, ==, expected);
}

static void test_a_warning_is_true_of_all_its_steps(void)
{
    static const char GENERAL[] = "may run code that others can change (changeable)";
    g_autofree char *name = pbt_repeat("a", "", 100);
    g_autofree char *lengthy = g_strconcat("python3 /tmp/", name, NULL);

    assert_warning("/tmp/a", "/tmp/python3 /tmp/b",
                   "program can be swapped by others (changeable)");
    assert_warning("python3 '/tmp/a&\nb'", "nice '/tmp/a&\nb'",
                   "may run code from $'/tmp/a\\x26\\nb', which others can change (changeable)");
    assert_warning("python3 /tmp/a", "python3 /tmp/b", GENERAL);
    assert_warning("/tmp/a", "python3 /tmp/a", GENERAL);
    assert_warning("python3 /tmp/a", "/tmp/a", GENERAL);
    assert_warning(lengthy, lengthy, GENERAL);
}

/* Whether sed accepts the script, in which "@" begins another expression. With --sandbox it refuses
 * the commands e, r and w. */
static gboolean sed_accepts(const char *option, const char *script)
{
    g_autofree char *line = g_strconcat("sed@", option, "@/dev/null@-e@", NULL);
    g_autoptr(GString) words = g_string_new(script);
    int status = 0;

    g_string_replace(words, "@", "@-e@", 0);
    g_auto(GStrv) argv = g_strsplit(g_string_prepend(words, line)->str, "@", -1);
    g_assert_true(g_spawn_sync(NULL, argv, NULL, G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL,
                               NULL, NULL, NULL, NULL, &status, NULL));
    return status == 0;
}

/* With no line to read, no command runs. The pieces hold neither r nor w. */
static void test_sed_itself_finds_no_code_that_was_missed(void)
{
    g_auto(GStrv) pieces =
        g_strsplit("e|e|;e|\ne|@e|@|;|\n| |s/a/b/|s/|/|/|s,|,|[|]|[^|[:|:]|[.|\\|\\|"
                   "\\\n|a|i\\|c |y/a/b/|y/|:a|b|ba|#|{|}|!|1|$|p|g|I|q|\\,|v|~|"
                   "[/]|/a/|[[:alpha:]]",
                   "|", -1);
    guint plain = 0;

    while (plain < (g_test_thorough() ? 3000 : 300)) {
        g_autoptr(GString) script = g_string_new(NULL);

        for (int i = g_test_rand_int_range(2, 9); i > 0; i--)
            g_string_append(script, pieces[g_test_rand_int_range(0, (int)g_strv_length(pieces))]);

        g_autofree char *lines = g_strdelimit(g_strdup(script->str), "@", '\n');
        if (!strchr(lines, 'e') || pb_script_runs_code(PB_LANGUAGE_SED, lines))
            continue;
        plain++;
        if (!sed_accepts("--sandbox", script->str) && sed_accepts("-n", script->str))
            g_error("sed runs code for \"%s\"", g_strescape(script->str, NULL));
    }
    g_assert_true(sed_accepts("-n", "1e id") && !sed_accepts("--sandbox", "1e id"));
}

static void test_letter_case_counts_where_a_match_spares_a_flag(void)
{
    g_autoptr(PbPlan) plan = pbt_plan_command("root", "/", "env -u path id");

    g_assert_cmpstr(pb_plan_get_step(plan, 0)->guarded[0], ==, "/usr/bin/id");
    ASSERT_FLAGS("root", PB_FLAG_OPAQUE, "env PAGER=CAT git log", "env GIT_EDITOR=True git commit",
                 "tar -I GZIP -cf a b", "tcpdump -z XZ",
                 "rsync --rsync-path=RSYNC a b:", "python3 -m VENV a",
                 "git CONFIG --upload-pack=id");
    ASSERT_FLAGS("root", 0, "env PAGER=cat git log", "tar -I gzip -cf a b",
                 "apt-get -o DPkg::Options::=--force-confold upgrade");
    ASSERT_FLAGS("root", PB_FLAG_OPAQUE, "socat - EXEC:id", "docker RUN a");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/opaque/a-name-is-known-in-its-variants-only",
                    test_a_name_is_known_in_its_variants_only);
    g_test_add_func("/opaque/an-unknown-program-with-a-shell-and-its-option-is",
                    test_an_unknown_program_with_a_shell_and_its_option_is);
    g_test_add_func("/opaque/a-link-hides-nothing", test_a_link_hides_nothing);
    g_test_add_func("/opaque/a-wrapped-program-is-flagged-like-any-other",
                    test_a_wrapped_program_is_flagged_like_any_other);
    g_test_add_func("/opaque/variables-that-load-code-are", test_variables_that_load_code_are);
    g_test_add_func("/opaque/what-was-found-safe-is-guarded", test_what_was_found_safe_is_guarded);
    g_test_add_func("/opaque/what-cannot-be-followed-is-opaque-and-changeable",
                    test_what_cannot_be_followed_is_opaque_and_changeable);
    g_test_add_func("/opaque/a-warning-is-true-of-all-its-steps",
                    test_a_warning_is_true_of_all_its_steps);
    g_test_add_func("/opaque/sed-itself-finds-no-code-that-was-missed",
                    test_sed_itself_finds_no_code_that_was_missed);
    g_test_add_func("/opaque/letter-case-counts-where-a-match-spares-a-flag",
                    test_letter_case_counts_where_a_match_spares_a_flag);
    return g_test_run();
}
