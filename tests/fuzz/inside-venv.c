/* The input is Python's template and, after a form feed, an activate script, in which /venv stands
 * for the environment. The template is accepted once it is filled in, and no script with a line
 * more or less is. pyvenv.cfg is fixed, because it says where to look for files. */
#include "tests/fuzz/choice.h"
#include "tests/fuzz/helpers.h"
#include "tests/unit/scratch.h"

#define main venv_main
int main(int argc, char **argv);
#include "helpers/check-venv.c" /* NOLINT(bugprone-suspicious-include) */

static guint count_lines(const char *text)
{
    guint lines = 0;

    for (; *text; text++)
        lines += *text == '\n';
    return lines;
}

static char *fill_in(const char *form, const char *directory)
{
    GString *out = g_string_new(NULL);

    while (*form) {
        if (skip(&form, "__VENV_DIR__"))
            g_string_append_printf(out, "'%s'", directory);
        else if (skip(&form, "__VENV_BIN_NAME__"))
            g_string_append(out, "bin");
        else if (skip(&form, "__VENV_PROMPT__"))
            g_string_append(out, "'(venv) '");
        else
            g_string_append_c(out, *form++);
    }
    return g_string_free(out, FALSE);
}

void pbt_check_venv(char *bytes, gsize length)
{
    g_autoptr(GString) script = g_string_new(pbt_choice_divide(bytes));
    g_autoptr(PbtScratch) scratch = pbt_scratch_new();
    g_autofree char *home = g_strdup_printf("home = %s/lib\n", scratch);
    g_autofree char *filled = fill_in(bytes, scratch);

    pbt_scratch_write(scratch, "pyvenv.cfg", home, -1);
    pbt_scratch_write(scratch, "lib/python3.13/venv/scripts/common/activate", bytes, -1);
    g_string_replace(script, "/venv", scratch, 0);

    g_autofree char *exact = g_strdup(script->str);
    g_assert_true(strlen(bytes) >= MAX_FILE_BYTES || is_standard(filled, scratch));
    if (is_standard(exact, scratch))
        g_assert_cmpuint(count_lines(exact), ==, count_lines(bytes));
}
