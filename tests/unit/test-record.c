/* A job's record, as text. */
#include "store/record.h"
#include "tests/system/harness.h"
#include "tests/unit/plans.h"

#include <string.h>

static char *read_fixture(const char *name)
{
    g_autofree char *path = g_test_build_filename(G_TEST_DIST, "store-format-1", name, NULL);
    char *text = NULL;

    g_assert_true(g_file_get_contents(path, &text, NULL, NULL));
    return text;
}

static guint count_lines(const char *text, gsize length)
{
    guint lines = 0;

    for (gsize i = 0; i < length; i++)
        lines += text[i] == '\n';
    return lines;
}

/* `stages` has the result that each number of whole lines leads to. */
static void assert_every_cut(const char *name, const char *const *stages, guint lines_to_start)
{
    g_autofree char *whole = read_fixture(name);

    for (gsize length = 0; length <= strlen(whole); length++) {
        g_autofree char *text = g_memdup2(whole, MAX(length, 1));
        const guint lines = count_lines(text, length);
        const gboolean final = !strstr(stages[lines], "interrupted");
        PbRecordHeader header = {0};
        PbRecordEnd end = {NULL};
        PbRecordRemains remains;

        g_assert_cmpint(pb_record_parse_header(text, length, &header, NULL), ==, lines > 0);
        g_assert_cmpint(pb_record_parse_end(text, length, &end), ==, final);
        pb_record_recover("thejobid", text, length, &remains);
        g_assert_cmpint(remains.was_final, ==, final);
        g_assert_cmpint(remains.started, ==, lines >= lines_to_start);

        g_autoptr(JsonObject) result = pbt_parse(remains.result);
        pbt_assert_json(result, "%s", stages[lines]);
        g_assert_cmpstr(remains.state, ==, pbt_string(result, "state"));
        g_assert_true(!final || g_str_equal(end.result, remains.result));
        pb_record_remains_clear(&remains);
        pb_record_header_clear(&header);
        g_free(end.result);
    }
}

#define CUT_OFF(steps)                                                                             \
    "{'job':'thejobid','state':'interrupted','exit_code':125,'steps':[" steps "]}"
#define SKIPPED "{'state':'skipped'}"
#define UNKNOWN "{'state':'unknown'}"
#define EXITED "{'state':'exited','exit_code':0}"

static void test_a_record_cut_at_any_byte_tells_what_its_whole_lines_do(void)
{
    static const char *const FINISHED[] = {
        CUT_OFF(""),
        CUT_OFF(""),
        CUT_OFF(SKIPPED),
        CUT_OFF(SKIPPED),
        CUT_OFF(UNKNOWN),
        CUT_OFF(EXITED),
        ("{'state':'succeeded','steps':[" EXITED "]}"),
    };
    static const char *const UNFINISHED[] = {
        CUT_OFF(""),
        CUT_OFF(""),
        CUT_OFF(SKIPPED "," SKIPPED "," SKIPPED),
        CUT_OFF(SKIPPED "," SKIPPED "," SKIPPED),
        CUT_OFF(UNKNOWN "," SKIPPED "," SKIPPED),
        CUT_OFF(EXITED "," SKIPPED "," SKIPPED),
        CUT_OFF(EXITED "," UNKNOWN "," SKIPPED),
    };

    assert_every_cut("csdrh8mv.ran", FINISHED, 4);
    assert_every_cut("pt5tz5td.open", UNFINISHED, 4);
}

static void test_the_message_names_the_cleanup_that_did_not_run(void)
{
    g_autofree char *text = read_fixture("pt5tz5td.open");
    PbRecordRemains remains;

    pb_record_recover("thejobid", text, strlen(text), &remains);
    g_assert_cmpstr(remains.code, ==, "interrupted");
    g_assert_nonnull(strstr(remains.message, "cleanup did not run: step 3;"));
    pb_record_remains_clear(&remains);
}

/* A power cut can leave zeros where a line was. */
static void test_an_unreadable_line_counts_as_a_started_step(void)
{
    g_autofree char *text = read_fixture("pt5tz5td.open");
    char *step = strstr(text, "\n{\"step\":") + 1;
    const gsize length = (gsize)(strchr(step, '\n') + 1 - text);
    PbRecordRemains remains;

    memset(step, 0, 20);
    pb_record_recover("thejobid", text, length, &remains);
    g_assert_true(remains.started);
    pb_record_remains_clear(&remains);
}

/* After a downgrade, an older daemon reads what this one wrote. */
static void test_lines_are_still_written_as_format_1(void)
{
    g_autofree char *text = read_fixture("csdrh8mv.ran");
    g_autofree char *result = pb_record_format_result("{}", "[2]");
    g_autofree char *step = pb_record_format_step("{}");
    PbRecordHeader header;
    PbRecordEnd end;

    g_assert_true(pb_record_parse_header(text, strlen(text), &header, NULL));
    g_assert_true(pb_record_parse_end(text, strlen(text), &end));

    g_autofree char *first = pb_record_format_header(&header);
    g_autofree char *last = pb_record_format_end(&end);
    g_assert_true(g_str_has_prefix(text, first) && g_str_has_suffix(text, last));
    g_assert_cmpstr(result, ==, "{\"result\":{},\"cleanups\":[2]}\n");
    g_assert_cmpstr(step, ==, "{\"step\":{}}\n");
    pb_record_header_clear(&header);
    g_free(end.result);
}

static void assert_header_refused(const char *line, PbError code, const char *message)
{
    g_autofree char *text = pbt_json("%s\n", line);
    g_autoptr(GError) error = NULL;
    PbRecordHeader header;

    g_assert_false(pb_record_parse_header(text, strlen(text), &header, &error));
    pbt_assert_error(error, code, message);
}

static void test_a_header_needs_a_known_format_and_an_owner(void)
{
    assert_header_refused("{'format':2}", PB_ERROR_LIMIT_EXCEEDED, "a newer planbroker*");
    assert_header_refused("{'uid':0}", PB_ERROR_FAILED, "*damaged");
    assert_header_refused("{'format':1}", PB_ERROR_FAILED, "*damaged");
    assert_header_refused("{'format':1,'uid':'0'}", PB_ERROR_FAILED, "*damaged");
    assert_header_refused("{'format':1,'uid':4294967296}", PB_ERROR_FAILED, "*damaged");
    assert_header_refused("[]", PB_ERROR_FAILED, "*damaged");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/record/a-record-cut-at-any-byte-tells-what-its-whole-lines-do",
                    test_a_record_cut_at_any_byte_tells_what_its_whole_lines_do);
    g_test_add_func("/record/the-message-names-the-cleanup-that-did-not-run",
                    test_the_message_names_the_cleanup_that_did_not_run);
    g_test_add_func("/record/an-unreadable-line-counts-as-a-started-step",
                    test_an_unreadable_line_counts_as_a_started_step);
    g_test_add_func("/record/lines-are-still-written-as-format-1",
                    test_lines_are_still_written_as_format_1);
    g_test_add_func("/record/a-header-needs-a-known-format-and-an-owner",
                    test_a_header_needs_a_known_format_and_an_owner);
    return g_test_run();
}
