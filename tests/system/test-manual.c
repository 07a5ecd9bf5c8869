/* The manual pages, the D-Bus reference and the list of files to translate agree with the code. */
#include "base/error.h"
#include "harness.h"
#include "page.h"
#include "plan/language/ops.h"

#include <string.h>

#define PLAN_PAGE PBT_SOURCE "/data/man/planbroker-plan.5.in"

/* What stands between the braces of a C table. */
static char *read_table(const char *file, const char *name)
{
    g_autofree char *source = pbt_read(file);
    g_autofree char *pattern = g_strdup_printf("(?s)\\b%s\\[\\] = \\{(.*?)\\};", name);
    g_auto(GStrv) tables = find_all(source, pattern, 1);

    g_assert_cmpuint(g_strv_length(tables), ==, 1);
    return g_strdup(tables[0]);
}

/* The page marks each table with comments. */
static void assert_table_is_printed(const char *mark, const char *words)
{
    g_autofree char *page = pbt_read(PLAN_PAGE);
    g_autofree char *pattern = g_strdup_printf("(?s)^\\.\\\\\" %s$(.*?)^\\.\\\\\" end$", mark);
    g_auto(GStrv) tables = find_all(page, pattern, 1);
    g_autofree char *text = roff_to_text(tables[0] ? tables[0] : "");
    g_autofree char *printed = squeeze(text);
    g_autofree char *unquoted = replace_all(words, "\",?|NULL,", "");
    g_autofree char *expected = squeeze(unquoted);

    g_assert_cmpstr(expected, !=, "");
    g_assert_cmpstr(printed, ==, expected);
}

static void test_the_variables_that_load_code_are_printed_in_full(void)
{
    g_autofree char *variables =
        read_table(PBT_SOURCE "/broker/plan/language/environment.c", "LOADS_CODE");
    g_autofree char *others =
        read_table(PBT_SOURCE "/broker/plan/language/environment.c", "STEERS_A_PROGRAM");

    assert_table_is_printed("LOADS_CODE", variables);
    assert_table_is_printed("STEERS_A_PROGRAM", others);
}

/* Takes `words`. `before` and `after` are regular expressions. */
static void assert_all_appear(const char *text, const char *before, GStrv words, const char *after)
{
    g_assert_nonnull(words[0]);
    for (char **word = words; *word; word++) {
        g_autofree char *escaped = g_regex_escape_string(*word, -1);
        g_autofree char *pattern = g_strconcat(before, escaped, after, NULL);

        if (!g_regex_match_simple(pattern, text, G_REGEX_MULTILINE, 0))
            g_error("nothing matches %s", pattern);
    }
    g_strfreev(words);
}

static char *read_page(const char *name)
{
    return pbt_shell_output("alice", "LC_ALL=C MANWIDTH=900 man %s", name);
}

static void test_every_op_and_error_code_has_an_entry(void)
{
    g_autofree char *page = read_page("planbroker-plan");
    g_autoptr(GStrvBuilder) ops = g_strv_builder_new();
    g_autoptr(GStrvBuilder) codes = g_strv_builder_new();

    for (guint op = 0; pb_op_get_name(op); op++)
        g_strv_builder_add(ops, pb_op_get_name(op));
    for (PbError code = PB_ERROR_NONE + 1; code < PB_ERROR_COUNT; code++) {
        if (pb_error_get_info(code)->name)
            g_strv_builder_add(codes, pb_error_get_info(code)->name);
    }
    assert_all_appear(page, "^ {7}", g_strv_builder_end(ops), " ");
    /* A row of the table goes on with the status, and is no entry. */
    assert_all_appear(page, "^ {7}", g_strv_builder_end(codes), "( +[^ 0-9]|$)");
}

static void test_every_secret_and_function_is_documented(void)
{
    g_autofree char *secrets =
        read_table(PBT_SOURCE "/broker/plan/language/environment.c", "SECRETS");
    g_autofree char *schema = pbt_read("/usr/share/planbroker/request.schema.json");
    g_autofree char *page = read_page("planbroker-plan");
    g_autofree const char **functions = pb_expression_list_functions();

    assert_table_is_printed("SECRETS", secrets);
    assert_all_appear(schema, "[(|]", find_all(secrets, "\"(\\w+)\"", 1), "[|)]");
    assert_all_appear(schema, "\"", g_strdupv((char **)functions), "\": \\{");
    assert_all_appear(strstr(page, "   Functions\n"), " ", g_strdupv((char **)functions), "[, \n]");
}

static void test_every_op_is_in_the_schema(void)
{
    g_autofree char *schema = pbt_read("/usr/share/planbroker/request.schema.json");

    g_assert_nonnull(pb_op_get_name(0));
    for (guint op = 0; pb_op_get_name(op); op++) {
        g_autofree char *quoted = g_strdup_printf("\"%s\"", pb_op_get_name(op));

        pbt_assert_contains(schema, quoted);
    }
}

static void test_the_table_of_errors_is_printed_in_full(void)
{
    static const char *const RETRIES[] = {
        [PB_RETRY_NO] = "no", [PB_RETRY_LATER] = "later", [PB_RETRY_AT_ONCE] = "at once"};
    g_autoptr(GString) rows = g_string_new(NULL);

    for (PbError code = PB_ERROR_NONE + 1; code < PB_ERROR_COUNT; code++) {
        const PbErrorInfo *row = pb_error_get_info(code);

        g_assert_nonnull(row->bus_name);
        g_string_append_printf(rows, "%s %d %s %s\n", row->name ? row->name : "-", row->status,
                               row->bus_name, RETRIES[row->retry]);
    }
    assert_table_is_printed("ERRORS", rows->str);
}

static void test_every_setting_is_shown_with_its_default(void)
{
    g_autofree char *page = read_page("planbroker.conf");
    g_autofree char *file = pbt_read(PBT_SOURCE "/data/planbroker.conf");
    g_autofree char *keys = read_table(PBT_SOURCE "/broker/config/config.c", "KEYS");
    g_autofree char *settings = replace_all(keys, "\\{\"(\\w+)\", (?:\"(.*?)\")?.*", "\\1=\\2");
    g_autofree char *path = pbt_shell_output("root", "planctl run -u alice -- printenv PATH");
    g_autofree char *with_path = g_strconcat("Path=", path, NULL);
    g_autofree char *all = replace_all(settings, "\\bPath=", with_path);

    assert_all_appear(page, "^ +", find_all(all, "\\S+", 0), "$");
    assert_all_appear(file, "^#", find_all(all, "\\S+", 0), "$");
}

static void test_every_option_of_the_daemon_has_an_entry(void)
{
    g_autofree char *page = read_page("planbrokerd");
    g_autofree char *help = pbt_shell_output("alice", "/usr/libexec/planbroker/planbrokerd --help");

    assert_all_appear(page, " ", find_all(help, "--[a-z-]+", 0), "$");
}

static void test_the_pages_format_without_a_warning(void)
{
    g_autofree char *complaints =
        pbt_shell_output("alice", "for page in /usr/share/man/man?/plan*; do\n"
                                  "MANWIDTH=80 man --warnings -l $page 2>&1 >/dev/null\n"
                                  "zgrep '@[A-Z_]*@' $page || true; done");

    g_assert_cmpstr(complaints, ==, "");
}

static void test_the_reference_has_every_method(void)
{
    g_autofree char *reference = pbt_shell_output("alice", "cat /usr/share/doc/planbroker/dbus/*");
    g_autofree char *xml = pbt_read(PBT_SOURCE "/dbus/org.planbroker.Broker1.xml");

    assert_all_appear(reference, "^org\\.planbroker\\.\\w+\\.",
                      find_all(xml, "<method name=\"(\\w+)\"", 1), "$");
}

static void test_every_file_with_messages_is_listed_for_translators(void)
{
    g_autofree char *marked = pbt_shell_output(
        "alice",
        "cd " PBT_SOURCE "; { ls polkit-actions/*.policy.in data/window/*.{desktop,xml}.in\n"
        "ls agent-client/window/*.ui\n"
        "grep -rlE '\\b(([CNW]|W[NP])?_|ngettext)\\([^)]' agent-client broker |\n"
        "grep -vx broker/base/words.h; } | sort");
    g_autofree char *listed = pbt_shell_output("alice", "sort " PBT_SOURCE "/po/POTFILES");

    g_assert_cmpstr(marked, ==, listed);
}

int main(int argc, char **argv)
{
    pbt_init(&argc, &argv);
    pbt_add("/manual/the-variables-that-load-code-are-printed-in-full",
            test_the_variables_that_load_code_are_printed_in_full);
    pbt_add("/manual/every-op-and-error-code-has-an-entry",
            test_every_op_and_error_code_has_an_entry);
    pbt_add("/manual/every-op-is-in-the-schema", test_every_op_is_in_the_schema);
    pbt_add("/manual/every-secret-and-function-is-documented",
            test_every_secret_and_function_is_documented);
    pbt_add("/manual/the-table-of-errors-is-printed-in-full",
            test_the_table_of_errors_is_printed_in_full);
    pbt_add("/manual/every-setting-is-shown-with-its-default",
            test_every_setting_is_shown_with_its_default);
    pbt_add("/manual/every-option-of-the-daemon-has-an-entry",
            test_every_option_of_the_daemon_has_an_entry);
    pbt_add("/manual/the-pages-format-without-a-warning", test_the_pages_format_without_a_warning);
    pbt_add("/manual/the-reference-has-every-method", test_the_reference_has_every_method);
    pbt_add("/manual/every-file-with-messages-is-listed-for-translators",
            test_every_file_with_messages_is_listed_for_translators);
    return g_test_run();
}
