/* Patterns, and a glob's way from the file helper to a value. Each input is a pattern and, after a
 * form feed, a text. */
#include "common/matches.h"
#include "common/pattern.h"
#include "helpers/files/glob.h"
#include "plan/language/findings.h"
#include "plan/language/values.h"
#include "tests/fuzz/choice.h"
#include "tests/fuzz/helpers.h"
#include "tests/unit/scratch.h"

#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbPattern, pb_pattern_free)

/* A whole text matches from both ends or from neither, and its escaped self matches just it. */
void pbt_check_pattern(char *bytes, gsize length)
{
    const char *text = pbt_choice_divide(bytes);
    const gssize size = (gssize)strlen(text);
    gssize work = G_MAXSSIZE;
    g_autofree char *escaped = pb_pattern_escape(text);
    g_autoptr(PbPattern) pattern = pb_pattern_new(bytes, &work);
    g_autoptr(PbPattern) literal = pb_pattern_new(escaped, &work);
    const PbMatch start = pb_pattern_match_start(pattern, text, (gsize)size, &work);
    const PbMatch end = pb_pattern_match_end(pattern, text, (gsize)size, &work);

    g_assert_true(start.shortest <= start.longest && start.longest <= size);
    g_assert_true(end.shortest <= end.longest && end.longest <= size);
    g_assert_cmpint(start.longest == size, ==, end.longest == size);
    g_assert_cmpint(pb_pattern_match_start(literal, text, (gsize)size, &work).shortest, ==, size);
    g_assert_false(pb_pattern_has_wildcard(escaped));
}

static GString *ask_helper(char *pattern)
{
    FILE *const real_input = stdin;
    FILE *const real_output = stdout;
    g_autofree char *answer = NULL;
    size_t size = 0;

    g_setenv("LC_ALL", "C.UTF-8", TRUE);
    stdin = fmemopen(pattern, strlen(pattern) + 1, "r");
    stdout = open_memstream(&answer, &size);
    const int status = pb_glob_answer(NULL);
    (void)fclose(stdin);
    (void)fclose(stdout);
    stdin = real_input;
    stdout = real_output;
    g_assert_cmpint(status, ==, EXIT_SUCCESS);
    return g_string_new_len(answer, (gssize)size);
}

/* The paths exist and are in order, and no part of the answer passes for the whole. */
static GPtrArray *find(const char *scratch, const char *tail)
{
    g_autofree char *folder = pb_pattern_escape(scratch);
    g_autoptr(GPtrArray) patterns = pb_strings_of(g_strconcat(folder, "/*/", tail, NULL));
    g_autoptr(GPtrArray) texts = pb_strings_of(g_strdup(""));
    g_autoptr(GString) answer = ask_helper(patterns->pdata[0]);
    GPtrArray *paths = pb_findings_read(patterns, texts, answer, NULL);
    struct stat status;

    for (guint i = 0; answer->len > 1 && i < paths->len; i++) {
        g_assert_no_errno(lstat(paths->pdata[i], &status));
        g_assert_true(i == 0 || pb_matches_collate(&paths->pdata[i - 1], &paths->pdata[i]) < 0);
    }
    g_string_truncate(answer, g_str_hash(tail) % answer->len);
    g_assert_null(pb_findings_read(patterns, texts, answer, NULL));
    return paths;
}

/* The text is a file's name, which it finds once it is escaped. It is also taken for an answer. */
void pbt_check_glob(char *bytes, gsize length)
{
    const char *name = pbt_choice_divide(bytes);
    g_autoptr(GString) forged = g_string_new_len(name, (gssize)length - (name - bytes));
    g_autoptr(GPtrArray) patterns = pb_strings_of(g_strdup(bytes));
    g_autoptr(GPtrArray) words = pb_findings_read(patterns, patterns, forged, NULL);

    g_assert_true(!words || words->len > 0);
    /* A pattern must not lead out of the scratch directory. */
    if (strstr(bytes, "..") || strstr(bytes, ".\\.") || !*name || strchr(name, '/') ||
        strlen(name) > NAME_MAX || strspn(name, ".") == strlen(name))
        return;

    g_autoptr(PbtScratch) scratch = pbt_scratch_new();
    g_autofree char *folder = g_build_filename(scratch, "d", NULL);
    g_autofree char *path = g_build_filename(folder, name, NULL);
    g_autofree char *escaped = pb_pattern_escape(name);
    g_autofree char *itself = g_strconcat(escaped, "*", NULL);

    pbt_scratch_write(folder, name, "", 0);
    pbt_scratch_write(scratch, "e/sub/a.txt", "", 0);
    g_ptr_array_unref(find(scratch, bytes));

    g_autoptr(GPtrArray) paths = find(scratch, itself);
    g_assert_cmpstr(paths->pdata[0], ==, path);
}
