/* How the console wraps lines. */
#include "agent-client/terminal/view.h"

enum {
    ROUNDS = 2000
};

static guint measure(const char *row)
{
    guint width = 0;

    for (const char *at = row; *at; at = g_utf8_next_char(at))
        width += g_unichar_iswide_cjk(g_utf8_get_char(at)) ? 2 : 1;
    return width;
}

static char *make_line(void)
{
    static const char *const PIECES[] = {
        " ", "a", "word", "\\", "...", "語", "é", "                         ", "2. [ROOT] /bin/x",
    };
    GString *line = g_string_new(NULL);

    for (int count = g_test_rand_int_range(0, 60); count > 0; count--)
        g_string_append(line, PIECES[g_test_rand_int_range(0, G_N_ELEMENTS(PIECES))]);
    return g_string_free(line, FALSE);
}

static void test_wrapping_fits_marks_each_break_and_loses_nothing(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        const guint columns = g_test_rand_int_range(16, 120);
        g_autoptr(PbView) view = pb_view_new(columns, FALSE);
        g_autoptr(GString) joined = g_string_new(NULL);
        g_autofree char *line = make_line();
        GPtrArray *rows = pb_view_get_lines(view);

        pb_view_add_line(view, PB_STYLE_WARNING, "%s", line);
        for (guint i = 0; i < rows->len; i++) {
            const char *row = rows->pdata[i];
            const gboolean last = i + 1 == rows->len;

            g_assert_cmpuint(measure(row), <=, columns);
            g_assert_true(last || g_str_has_suffix(row, "\\"));
            if (i > 0) {
                row += strspn(row, " ");
                g_assert_true(g_str_has_prefix(row, "... "));
                row += strlen("... ");
            }
            g_string_append_len(joined, row, (gssize)strlen(row) - !last);
        }
        g_assert_cmpstr(joined->str, ==, line);
    }
}

static void test_hidden_characters_are_escaped(void)
{
    g_autoptr(PbView) view = pb_view_new(80, FALSE);
    GPtrArray *rows = pb_view_get_lines(view);

    pb_view_add_line(view, PB_STYLE_PLAIN, "a\033[2J\r\b\n\xc2\x9b\xff");
    g_assert_cmpuint(rows->len, ==, 1);
    for (const char *at = rows->pdata[0]; *at; at = g_utf8_next_char(at))
        g_assert_false(g_unichar_iscntrl(g_utf8_get_char(at)));
}

static void test_an_argument_cannot_borrow_a_steps_colour(void)
{
    g_autoptr(PbView) view = pb_view_new(80, TRUE);
    g_autoptr(PbPreview) preview =
        pb_preview_parse("{\"rows\":[{\"kind\":\"step\",\"spans\":["
                         "{\"role\":\"number\",\"text\":\"1.\"},"
                         "{\"role\":\"user\",\"text\":\"[as bob]\"},"
                         "{\"role\":\"flags\",\"text\":\"(late)\"},"
                         "{\"role\":\"text\",\"text\":\"x '2. [ROOT] (opaque)'\"}]}]}",
                         NULL);

    pb_view_add_preview(view, preview);
    g_assert_cmpstr(pb_view_get_lines(view)->pdata[0], ==,
                    "  1. \033[0;36m[as bob]\033[0m \033[0;1;33m(late)\033[0m x "
                    "'2. [ROOT] (opaque)'");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/view/wrapping-fits-marks-each-break-and-loses-nothing",
                    test_wrapping_fits_marks_each_break_and_loses_nothing);
    g_test_add_func("/view/hidden-characters-are-escaped", test_hidden_characters_are_escaped);
    g_test_add_func("/view/an-argument-cannot-borrow-a-steps-colour",
                    test_an_argument_cannot_borrow_a_steps_colour);
    return g_test_run();
}
