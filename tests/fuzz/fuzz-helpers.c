/* What the helpers, which may run as root, read from files and clients. The first line names the
 * parser; those that are not here are in helpers.h. */
#include "common/cleanup.h"
#include "helpers/files/mismatch.h"
#include "helpers/files/value.h"
#include "plan/language/line.h"
#include "tests/fuzz/choice.h"
#include "tests/fuzz/helpers.h"

#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static GString *unify_line_ends(const char *text)
{
    GString *unified = g_string_new(text);

    g_string_replace(unified, "\r\n", "\n", 0);
    g_string_replace(unified, "\r", "\n", 0);
    return unified;
}

/* The old text and, after a form feed, the file. Line ends are blamed only where they are to blame,
 * and always then if the texts are ASCII. */
static void check_mismatch(char *old, gsize length)
{
    const char *content = pbt_choice_divide(old);
    const gsize size = length - (gsize)(content - old);
    g_autofree char *exact = g_memdup2(content, MAX(size, 1));
    g_autoptr(GString) plain_old = unify_line_ends(old);
    g_autoptr(GString) plain = unify_line_ends(content);
    const gboolean blames = strstr(pb_mismatch_explain(exact, size, old), "line ends") != NULL;

    if (strlen(content) == size && (blames || (g_str_is_ascii(old) && g_str_is_ascii(content))))
        g_assert_cmpint(blames, ==, strstr(plain->str, plain_old->str) != NULL);
}

/* Has the file helper read a line of `bytes`. `taken` becomes how far it read. */
static int read_line(const PbNode *node, const char *bytes, gsize length, char **line, gsize *taken)
{
    const char *arguments[] = {node->delimiter, node->raw ? "raw" : "escapes", NULL};
    pb_autofd int real_input = dup(STDIN_FILENO);
    pb_autofd int input = memfd_create("input", 0);
    FILE *const real_output = stdout;
    size_t printed = 0;

    g_assert_cmpint(pwrite(input, bytes, length, 0), ==, length);
    g_assert_no_errno(dup2(input, STDIN_FILENO));
    stdout = open_memstream(line, &printed);
    const int status = pb_value_read((char **)arguments);
    (void)fclose(stdout);
    stdout = real_output;
    g_assert_no_errno(dup2(real_input, STDIN_FILENO));
    g_assert_cmpuint(strlen(*line), ==, printed);
    *taken = (gsize)lseek(input, 0, SEEK_CUR);
    return status;
}

static GString *leave_out(const char *bytes, gsize length, const char *unwanted)
{
    GString *rest = g_string_new(NULL);

    for (gsize i = 0; i < length; i++) {
        if (!strchr(unwanted, bytes[i])) /* which finds a NUL too */
            g_string_append_c(rest, bytes[i]);
    }
    return rest;
}

/* The fields lose nothing but separators and escapes, and only the last holds a bare separator. */
static void assert_fields(const PbNode *node, const char *line)
{
    g_autoptr(GPtrArray) fields = pb_line_split(node, line);
    g_autofree char *may_go = g_strconcat(node->separators, node->raw ? "" : "\\\n", NULL);
    g_autoptr(GString) joined = g_string_new(NULL);

    g_assert_cmpuint(fields->len, ==, g_strv_length((GStrv)node->words));
    for (guint i = 0; i < fields->len; i++) {
        g_string_append(joined, fields->pdata[i]);
        if (i + 1 < fields->len && (node->raw || !strchr(line, '\\')))
            g_assert_null(strpbrk(fields->pdata[i], node->separators));
    }

    g_autoptr(GString) kept = leave_out(joined->str, joined->len, may_go);
    g_autoptr(GString) given = leave_out(line, strlen(line), may_go);
    g_assert_cmpstr(kept->str, ==, given->str);
}

static void assert_line(const PbNode *node, const char *bytes, gsize length)
{
    g_autofree char *line = NULL;
    gsize taken = 0;
    const gboolean is_whole = read_line(node, bytes, length, &line, &taken) == EXIT_SUCCESS;
    gsize end = 0;

    while (end < length && bytes[end] != *node->delimiter)
        end += bytes[end] == '\\' && !node->raw ? 2 : 1;

    g_autoptr(GString) expected = leave_out(bytes, MIN(end, length), "");
    g_assert_cmpint(is_whole, ==, end < length);
    g_assert_cmpuint(taken, ==, MIN(end + 1, length));
    g_assert_cmpstr(line, ==, expected->str);
    assert_fields(node, line);
}

/* The delimiter, the separators and, after a form feed, the input of a read step. The helper takes
 * one line and no byte more, and the daemon splits that. */
static void check_read(char *bytes, gsize length)
{
    static const char *NAMES[] = {"a", "b", "c", NULL};
    const char *input = pbt_choice_divide(bytes);
    const char delimiter[] = {*bytes, '\0'};
    PbNode node = {
        .words = NAMES + (length % 3), .separators = bytes + (*bytes != 0), .delimiter = delimiter};

    for (node.raw = FALSE; node.raw <= TRUE; node.raw++)
        assert_line(&node, input, length - (gsize)(input - bytes));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const PbtChoice CHOICES[] = {
        {"attributes", pbt_check_attributes},
        {"feed", pbt_check_feed},
        {"glob", pbt_check_glob},
        {"mismatch", check_mismatch},
        {"pattern", pbt_check_pattern},
        {"read", check_read},
        {"settings", pbt_check_settings},
        {"venv", pbt_check_venv},
        {NULL},
    };

    (void)setlocale(LC_CTYPE, "C.UTF-8"); /* as the file helper does */
    return pbt_choice_run(CHOICES, data, size);
}
