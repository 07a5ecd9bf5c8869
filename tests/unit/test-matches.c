/* The paths that a pattern stands for, against bash, and the file helper's answer about them. */
#include "base/error.h"
#include "common/matches.h"
#include "plan/language/findings.h"
#include "plan/language/values.h"
#include "plans.h"
#include "scratch.h"
#include "tests/system/harness.h"

#include <locale.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const FOLDERS[] = {"", "s/", "s/s/", ".d/"};
static const char *const NAMES[] = {"a", "B", "é", "É", "ab", "aé", "_",    "1",     ".h",
                                    "]", "[", "-", "*", "z",  "a]", "\xff", "é\xff", "\\"};
static const char *const PARTS[] = {
    "a",           "s",    "é",    "*",          "*",           "?",        "?",
    "/",           "\\/",  "\\*",  "\\.?",       "[.]",         "[a-z]",    "[!a]",
    "[^é]",        "[]a]", "[a-]", "[a-é]",      "[z-a]",       "[\\]]",    "[[.-.]]",
    ".h",          "[é]",  "[!é]", "[[:word:]]", "[[:upper:]]", "[[=a=]B]", "[![:ascii:]]",
    "[[:none:]a]",
};

static char **list(const char *directory, const char *component, void *data)
{
    g_autoptr(GDir) listing = g_dir_open(*directory ? directory : ".", 0, NULL);
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();

    g_strv_builder_add_many(names, ".", "..", NULL);
    for (const char *name; listing && (name = g_dir_read_name(listing));)
        g_strv_builder_add(names, name);
    return g_strv_builder_end(names);
}

static void offer(const char *path, void *found)
{
    struct stat status;

    if (lstat(path, &status) == 0)
        g_ptr_array_add(found, g_strdup(path));
}

static char *find(const char *pattern)
{
    g_autoptr(GPtrArray) found = pb_strings_new();

    pb_matches_find(&(PbMatchFinder){list, offer, found}, pattern);
    g_ptr_array_sort(found, pb_matches_collate);
    return pb_strings_glue(found, " ");
}

/* It has a wildcard, and stays beneath the current directory. */
static char *draw_pattern(GRand *random)
{
    GString *pattern = g_string_new("./");

    while (!strpbrk(pattern->str, "?]") || g_rand_int_range(random, 0, 3) == 0)
        g_string_append(pattern, PARTS[g_rand_int_range(random, 0, G_N_ELEMENTS(PARTS))]);
    return g_string_free(pattern, FALSE);
}

static void test_they_are_those_of_bash(gconstpointer locale)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    g_autoptr(PbtScratch) scratch = pbt_scratch_new();
    g_autoptr(GPtrArray) argv = pb_strings_of(g_strdup("/bin/bash"));
    g_autofree char *out = NULL;
    guint matched = 0;

    for (gsize i = 0; i < G_N_ELEMENTS(FOLDERS) * G_N_ELEMENTS(NAMES); i++) {
        g_autofree char *name =
            g_strconcat(FOLDERS[i / G_N_ELEMENTS(NAMES)], NAMES[i % G_N_ELEMENTS(NAMES)], NULL);

        pbt_scratch_write(scratch, name, "", 0);
    }
    g_assert_no_errno(chdir(scratch));
    g_assert_no_errno(symlink("none", "l"));
    g_assert_no_errno(symlink("s", "m"));
    g_assert_nonnull(setlocale(LC_CTYPE, locale));

    g_ptr_array_add(argv, g_strdup("-c"));
    g_ptr_array_add(argv, g_strdup("LC_ALL=$0; shopt -s nullglob; for p; do echo $p; done"));
    g_ptr_array_add(argv, g_strdup(locale));

    const guint first = argv->len;
    for (int i = 0; i < 4000; i++)
        g_ptr_array_add(argv, draw_pattern(random));
    g_assert_true(
        g_spawn_sync(NULL, (char **)argv->pdata, NULL, 0, NULL, NULL, &out, NULL, NULL, NULL));

    g_auto(GStrv) theirs = g_strsplit(out, "\n", -1);
    for (guint i = first; i < argv->len; i++) {
        g_autofree char *ours = find(argv->pdata[i]);

        if (g_strcmp0(ours, theirs[i - first]) != 0)
            g_error("%s: \"%s\" and not \"%s\"", (char *)argv->pdata[i], ours, theirs[i - first]);
        matched += *ours != '\0';
    }
    g_assert_cmpuint(matched, >, 400);
    g_assert_no_errno(chdir("/"));
}

static void test_an_answer_that_is_cut_off_is_refused(void)
{
    static const char WHOLE[] =
        "logs/a\0logs/b\0\0"; /* the last NUL is for a pattern that misses */
    g_autoptr(GPtrArray) patterns = pb_strings_of(g_strdup("logs/*"));

    g_ptr_array_add(patterns, g_strdup("plain"));
    g_ptr_array_add(patterns, g_strdup("none*"));
    for (gsize length = 0; length <= sizeof WHOLE; length++) {
        g_autoptr(GString) answer = g_string_new_len(WHOLE, (gssize)length);
        g_autoptr(GError) error = NULL;
        g_autoptr(GPtrArray) words = pb_findings_read(patterns, patterns, answer, &error);

        if (length < sizeof WHOLE)
            pbt_assert_error(error, PB_ERROR_FAILED, "*ended early*");
        else
            g_assert_cmpstrv(words->pdata, PBT_ARGV("logs/a", "logs/b", "plain", "none*"));
    }
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_data_func("/matches/they-are-those-of-bash/utf-8", "C.UTF-8",
                         test_they_are_those_of_bash);
    g_test_add_data_func("/matches/they-are-those-of-bash/bytes", "C", test_they_are_those_of_bash);
    g_test_add_func("/matches/an-answer-that-is-cut-off-is-refused",
                    test_an_answer_that_is_cut_off_is_refused);
    return g_test_run();
}
