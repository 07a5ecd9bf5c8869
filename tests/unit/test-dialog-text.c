/* The dialog's text. tests/system/test-dialog.c shows it in real dialogs. */
#include "base/text.h"
#include "plan/show/dialog.h"
#include "plan/show/wrap.h"
#include "tests/system/harness.h"
#include "tests/unit/plans.h"

#define MAX_ROWS 20
#define TEN(node)                                                                                  \
    node "," node "," node "," node "," node "," node "," node "," node "," node "," node
#define THIRTY_STEPS TEN(PBT_RUN) "," TEN(PBT_RUN) "," TEN(PBT_RUN)

/* What is escalated needs the answer, as under a rule that allows a user's own steps. */
static char *render(const char *request, gboolean *whole)
{
    g_autoptr(PbPlan) plan = pbt_plan("%s", request);
    g_autofree gboolean *steps = g_new(gboolean, pb_plan_count_steps(plan));
    g_autofree gboolean *files = g_new(gboolean, pb_plan_count_files(plan));

    for (guint i = 0; i < pb_plan_count_steps(plan); i++)
        steps[i] = pb_plan_get_step(plan, i)->escalated;
    for (guint i = 0; i < pb_plan_count_files(plan); i++)
        files[i] = pb_plan_get_file(plan, i)->escalated;

    char *text = pb_dialog_render(plan, &(PbNeeds){steps, files}, whole);
    g_auto(GStrv) rows = g_strsplit(text, "\n", -1);

    g_assert_cmpuint(g_strv_length(rows), <=, MAX_ROWS);
    g_assert_null(strpbrk(text, "&<"));
    return text;
}

static void assert_text(const char *request, const char *wanted)
{
    gboolean whole;
    g_autofree char *text = render(request, &whole);

    if (!g_str_equal(text, wanted))
        g_error("the dialog reads\n%s\nand not\n%s", text, wanted);
    g_assert_true(whole);
}

static void test_a_shared_identity_and_directory_are_said_once(void)
{
    assert_text(CHDIR("/srv", AS_ROOT(SEQ(RUN("'id'") "," RUN("'ls'")))),
                "alice asks to run 2 steps.\n\n"
                "All run as [ROOT] in /srv:\n"
                "Steps 1–2, until one fails:\n"
                "1. /usr/bin/id\n"
                "2. /usr/bin/ls");
    assert_text(CHDIR("/srv", AS_USER("bob", RUN("'id'"))), "alice asks to run 1 step.\n\n"
                                                            "In /srv:\n"
                                                            "1. [as bob] /usr/bin/id");
}

static void test_a_step_in_another_directory_says_so(void)
{
    assert_text(
        CHDIR("/srv", AS_USER("bob", ALT(RUN("'id'") "," CHDIR("/", RUN("'ls'")) "," RUN("'df'")))),
        "alice asks to run 3 steps.\n\n"
        "All run [as bob]; in /srv unless noted:\n"
        "Steps 1–3, until one succeeds:\n"
        "1. /usr/bin/id\n"
        "2. /usr/bin/ls (in /)\n"
        "3. /usr/bin/df");
    assert_text(EACH(RUN("'id'") "," CHDIR("/var/lib/app-data", AS_ROOT(RUN("'ls','-l'")))),
                "alice asks to run 2 steps.\n\n"
                "Steps 1–2, whatever fails:\n"
                "1. [as alice] /usr/bin/id\n"
                "2. [ROOT] /usr/bin/ls -l\n"
                "↳ (in /var/lib/app-data)");
}

static void test_a_timeout_and_a_umask_are_said_once(void)
{
    assert_text("{'timeout':2592000,'plan':" AS_ROOT(RUN("'id'")) "}",
                "alice asks to run 1 step.\n\n"
                "for at most 30 days:\n"
                "1. [ROOT] /usr/bin/id");
    assert_text(
        UMASK("002", SEQ(RUN("'id'") "," AS_ROOT(RUN("'ls'")) "," UMASK("077", RUN("'df'")))),
        "alice asks to run 3 steps.\n\n"
        "with umask 002 (022 as others):\n"
        "Steps 1–3, until one fails:\n"
        "1. [as alice] /usr/bin/id\n"
        "2. [ROOT] /usr/bin/ls\n"
        "3. [as alice] /usr/bin/df\n"
        "umask 077");
}

static void test_an_exit_is_never_left_out(void)
{
    gboolean whole;
    g_autofree char *text =
        render(EACH(AS_ROOT(RUN("'a'")) "," ALT(PBT_RUN "," LEAVE("3")) "," THIRTY_STEPS
                                                                        "," AS_ROOT(RUN("'b'"))),
               &whole);

    g_assert_true(whole);
    g_assert_nonnull(strstr(text, "\nIf step 2 fails: exit with status 3\n"));
}

static void test_warnings_come_before_the_claim(void)
{
    assert_text(
        "{'label':'bot','reason':'tidy','plan':" AS_ROOT(FINALLY(SH("id"), RUN("'/tmp/x'"))) "}",
        "alice asks to run 2 steps.\n"
        "! Step 1: can run any code (opaque).\n"
        "! Step 2: program can be swapped by\n"
        "↳ others (changeable).\n"
        "Claimed: “bot: tidy”\n\n"
        "All run as [ROOT]:\n"
        "1. (opaque) /usr/bin/sh -c id\n"
        "Step 2, however step 1 ends:\n"
        "2. (changeable) /tmp/x");
}

static void test_input_and_edits_are_shown_whole(void)
{
    assert_text(AS_ROOT(SEQ(FROM_TEXT("a\\nb ", RUN("'tee'")) ",{'op':'edit-file','path':'/x',"
                                                              "'old':'no\\n','new':'yes\\n'}")),
                "alice asks to run 2 steps.\n\n"
                "All run as [ROOT]:\n"
                "Steps 1–2, until one fails:\n"
                "Step 1, input from this text:\n"
                "> a\n"
                "> b\\x20\n"
                "(no newline at the end)\n"
                "1. /usr/bin/tee\n"
                "2. {edit-file} /x\n"
                "- no\n"
                "+ yes");
}

static void test_one_path_does_not_read_as_two(void)
{
    assert_text(AS_ROOT(RUN("'rm','/var/cache/application/thumbnails/large/old'")),
                "alice asks to run 1 step.\n\n"
                "1. [ROOT] /usr/bin/rm /var/cache/…\n"
                "…application/thumbnails/large/old");
    assert_text(AS_ROOT(RUN("'rm','/var/cache/','application/thumbnails/large/old'")),
                "alice asks to run 1 step.\n\n"
                "1. [ROOT] /usr/bin/rm /var/cache/\n"
                "↳ application/thumbnails/large/old");
}

static void test_a_claim_gives_way_to_the_steps(void)
{
    g_autofree char *reason = pbt_repeat("because", " ", 60);

    for (guint steps = 2; steps <= MAX_ROWS - 4; steps++) {
        g_autofree char *nodes = pbt_repeat(PBT_RUN, ",", steps);
        g_autofree char *request =
            g_strdup_printf("{'reason':'%s','plan':" AS_ROOT(SEQ("%s")) "}", reason, nodes);
        gboolean whole;
        g_autofree char *text = render(request, &whole);

        g_assert_true(whole);
        g_assert_true(g_regex_match_simple("…”\n\n?All run", text, 0, 0));
    }
}

static void test_what_feeds_a_step_is_never_counted(void)
{
    assert_text(SEQ(THIRTY_STEPS "," TO_FILE(
                    "/a", RUN("'id'")) ","
                                       "{'op':'write-file','path':'/b','text':''}," PIPE(
                                           RUN("'ls'") "," AS_ROOT(RUN("'tee'")) "," RUN("'wc'"))),
                "alice asks to run 35 steps.\n\n"
                "Steps 1–35, until one fails:\n"
                "(policy allows steps 1–30)\n"
                "Step 31, stdout to /a (truncate), opened\n"
                "↳ [as alice]:\n"
                "31. [as alice] /usr/bin/id\n"
                "32. [as alice] {write-file} /b\n"
                "↳ (create, mode 0644)\n"
                "(empty)\n"
                "Steps 33–35, as a pipe:\n"
                "33. [as alice] /usr/bin/ls\n"
                "34. [ROOT] /usr/bin/tee\n"
                "(policy allows step 35)");
}

static void test_a_step_that_reads_an_escalated_file_is_listed(void)
{
    assert_text(SEQ(THIRTY_STEPS "," AS_ROOT(FROM_FILE("/k", AS_SELF(RUN("'cat'"))))),
                "alice asks to run 31 steps.\n\n"
                "All run [as alice]:\n"
                "Steps 1–31, until one fails:\n"
                "(policy allows steps 1–30)\n"
                "Step 31, input from /k, opened [ROOT]:\n"
                "31. /usr/bin/cat");
}

static void test_a_text_that_is_not_whole_says_so_first(void)
{
    g_autofree char *word = pbt_repeat("x", "", 100000);
    g_autofree char *long_step = g_strdup_printf(AS_ROOT(RUN("'echo','%s'")), word);
    gboolean whole;
    g_autofree char *many = render(AS_ROOT(SEQ(THIRTY_STEPS)), &whole);

    g_assert_false(whole);
    g_assert_true(g_str_has_prefix(many, "NOT SHOWN: 18 of 30 steps."));
    g_assert_nonnull(strstr(many, "planctl approve.\nalice asks"));
    g_assert_true(g_str_has_suffix(many, "\n12. /usr/bin/true\n…"));

    g_autofree char *one = render(long_step, &whole);
    g_assert_false(whole);
    g_assert_true(g_str_has_prefix(one, "NOT SHOWN: 1 of 1 step."));
}

static void test_the_last_row_is_whole_or_the_text_is_not(void)
{
    gboolean whole = TRUE;
    gsize length = 400;

    for (; whole; length++) {
        g_autofree char *word = pbt_repeat("x", "", length);
        g_autofree char *request = g_strdup_printf(AS_ROOT(RUN("'echo','%sZ'")), word);
        g_autofree char *text = render(request, &whole);

        g_assert_cmpint(g_str_has_suffix(text, "Z"), ==, whole);
    }
    g_assert_cmpuint(length, >, 550);
}

static void test_tall_rows_count_for_more(void)
{
    static const struct {
        const char *line;
        guint most;
    } CASES[] = {{"a\\n", 17}, {"Щ\\n", 17}, {"漢\\n", 13}, {"한\\n", 13}};

    for (gsize i = 0; i < G_N_ELEMENTS(CASES); i++) {
        for (guint count = CASES[i].most; count <= CASES[i].most + 1; count++) {
            g_autofree char *lines = pbt_repeat(CASES[i].line, "", count);
            g_autofree char *request = g_strdup_printf(AS_ROOT(FROM_TEXT("%s", PBT_RUN)), lines);
            gboolean whole;

            g_free(render(request, &whole));
            g_assert_cmpint(whole, ==, count == CASES[i].most);
        }
    }
}

static char *make_word(void)
{
    static const char *const PIECES[] = {"a", "W", "i",  "/", " ", "   ", "'", "\\", "$", "$'",
                                         "(", "]", "\n", "&", "Щ", "…",   "↳", "·",  "=", "word"};
    GString *word = g_string_new(NULL);

    for (int left = g_test_rand_int_range(0, g_test_rand_bit() ? 4 : 40); left > 0; left--)
        g_string_append(word, PIECES[g_test_rand_int_range(0, G_N_ELEMENTS(PIECES))]);
    return g_string_free(word, FALSE);
}

/* Undoes the wrapping by its marks alone, and notes where a mark stood for a space. */
static char *join_rows(GPtrArray *rows, GArray *spaces)
{
    GString *line = g_string_new(NULL);

    for (guint i = 0; i < rows->len; i++) {
        const char *row = rows->pdata[i];
        const gboolean split = g_str_has_suffix(line->str, PB_WRAP_SPLIT);
        const char *mark = i == 0 ? "" : split ? PB_WRAP_SPLIT : PB_WRAP_SPACE;

        g_assert_null(strstr(row, "  "));
        g_assert_true(g_str_has_prefix(row, mark));
        if (split) {
            g_string_truncate(line, line->len - strlen(PB_WRAP_SPLIT));
        } else if (i > 0) {
            g_array_append_val(spaces, line->len);
            g_string_append_c(line, ' ');
        }
        g_string_append(line, row + strlen(mark));
        g_string_replace(line, PB_WRAP_PAD, " ", 0);
    }
    return g_string_free(line, FALSE);
}

static void assert_wraps_faithfully(PbWrapKind kind)
{
    g_autoptr(GString) line = g_string_new("1.");
    g_autofree gboolean *between_words = g_new0(gboolean, 4096);
    g_autoptr(GPtrArray) rows = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GArray) spaces = g_array_new(FALSE, FALSE, sizeof(gsize));

    for (int left = g_test_rand_int_range(1, 8); left > 0; left--) {
        g_autofree char *word = make_word();

        between_words[line->len] = TRUE;
        pb_text_append_word(g_string_append_c(line, ' '), word, PB_TEXT_DIALOG);
    }
    pb_wrap_line(rows, line->str, kind, 1000);

    g_autofree char *joined = join_rows(rows, spaces);
    g_assert_cmpstr(joined, ==, line->str);
    for (guint i = 0; kind == PB_WRAP_WORDS && i < spaces->len; i++)
        g_assert_true(between_words[g_array_index(spaces, gsize, i)]);
}

static void test_the_marks_give_the_line_back(void)
{
    for (guint i = 0; i < 5000; i++)
        assert_wraps_faithfully(i % 2 ? PB_WRAP_WORDS : PB_WRAP_PROSE);
}

static void test_headings_say_where_a_list_ends(void)
{
    assert_text(AS_ROOT(SEQ(ALT(RUN("'id'") "," RUN("'ls'")) "," RUN("'df'"))),
                "alice asks to run 3 steps.\n\n"
                "All run as [ROOT]:\n"
                "Steps 1–3, until one fails:\n"
                "Steps 1–2, until one succeeds:\n"
                "1. /usr/bin/id\n"
                "2. /usr/bin/ls\n"
                "3. /usr/bin/df");
    assert_text(AS_ROOT(FINALLY(SEQ(RUN("'id'") "," RUN("'ls'")), RUN("'df'"))),
                "alice asks to run 3 steps.\n\n"
                "All run as [ROOT]:\n"
                "Steps 1–2, until one fails:\n"
                "1. /usr/bin/id\n"
                "2. /usr/bin/ls\n"
                "Step 3, however steps 1–2 end:\n"
                "3. /usr/bin/df");
}

static void test_padding_is_seen(void)
{
    assert_text("{'reason':'   1. ls','plan':" AS_ROOT(
                    FROM_TEXT("    2. ls\\n", RUN("'tee','a     3. ls'"))) "}",
                "alice asks to run 1 step.\n"
                "Claimed: “ ··1. ls”\n\n"
                "Step 1, input from this text:\n"
                "> ····2. ls\n"
                "1. [ROOT] /usr/bin/tee 'a ····3. ls'");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/dialog-text/a-shared-identity-and-directory-are-said-once",
                    test_a_shared_identity_and_directory_are_said_once);
    g_test_add_func("/dialog-text/a-step-in-another-directory-says-so",
                    test_a_step_in_another_directory_says_so);
    g_test_add_func("/dialog-text/warnings-come-before-the-claim",
                    test_warnings_come_before_the_claim);
    g_test_add_func("/dialog-text/input-and-edits-are-shown-whole",
                    test_input_and_edits_are_shown_whole);
    g_test_add_func("/dialog-text/one-path-does-not-read-as-two",
                    test_one_path_does_not_read_as_two);
    g_test_add_func("/dialog-text/a-claim-gives-way-to-the-steps",
                    test_a_claim_gives_way_to_the_steps);
    g_test_add_func("/dialog-text/what-feeds-a-step-is-never-counted",
                    test_what_feeds_a_step_is_never_counted);
    g_test_add_func("/dialog-text/a-step-that-reads-an-escalated-file-is-listed",
                    test_a_step_that_reads_an_escalated_file_is_listed);
    g_test_add_func("/dialog-text/a-text-that-is-not-whole-says-so-first",
                    test_a_text_that_is_not_whole_says_so_first);
    g_test_add_func("/dialog-text/the-last-row-is-whole-or-the-text-is-not",
                    test_the_last_row_is_whole_or_the_text_is_not);
    g_test_add_func("/dialog-text/tall-rows-count-for-more", test_tall_rows_count_for_more);
    g_test_add_func("/dialog-text/the-marks-give-the-line-back", test_the_marks_give_the_line_back);
    g_test_add_func("/dialog-text/headings-say-where-a-list-ends",
                    test_headings_say_where_a_list_ends);
    g_test_add_func("/dialog-text/padding-is-seen", test_padding_is_seen);
    g_test_add_func("/dialog-text/a-timeout-and-a-umask-are-said-once",
                    test_a_timeout_and_a_umask_are_said_once);
    g_test_add_func("/dialog-text/an-exit-is-never-left-out", test_an_exit_is_never_left_out);
    return g_test_run();
}
