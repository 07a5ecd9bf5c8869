/* The input is a file for read-settings. No message has a control character. What is accepted sets
 * none of the variables that are ruled out, and has the words that GLib's shell parser finds. */
#include "tests/fuzz/helpers.h"
#include "tests/unit/plans.h"
#include "tests/unit/scratch.h"

#include <setjmp.h>
#include <stdlib.h>

static jmp_buf stopped;

#define exit(status) longjmp(stopped, status)
#define main settings_main
int main(int argc, char **argv);
#include "helpers/read-settings.c" /* NOLINT(bugprone-suspicious-include) */

static bool accepts(const char *file)
{
    const char *argv[] = {"read-settings", file, "WANTED", "!FIXED", NULL};

    at = text;
    used = count = 0;
    if (setjmp(stopped) != 0)
        return false;
    return settings_main(G_N_ELEMENTS(argv) - 1, (char **)argv) == EXIT_SUCCESS;
}

static bool accepts_in_silence(const char *file)
{
    FILE *const real = stderr;
    g_autofree char *said = NULL;
    size_t length = 0;

    stderr = open_memstream(&said, &length);
    const bool accepted = accepts(file);
    (void)fclose(stderr);
    stderr = real;
    g_assert_true(accepted || length > 0);
    pbt_assert_printable(said, TRUE);
    return accepted;
}

static void add_word(GString *words, const char *word)
{
    if (!g_str_equal(word, "export"))
        g_string_append_len(words, word, (gssize)strlen(word) + 1);
}

static void assert_same_words(void)
{
    g_autoptr(GString) ours = g_string_new(NULL);
    g_autoptr(GString) theirs = g_string_new(NULL);
    g_auto(GStrv) words = NULL;

    g_assert_true(g_shell_parse_argv(text, NULL, &words, NULL));
    for (gsize i = 0; words[i]; i++)
        add_word(theirs, words[i]);
    for (size_t i = 0; i < count; i++) {
        g_autofree char *word = g_strjoin("=", settings[i].name, settings[i].value, NULL);

        add_word(ours, word);
    }
    g_assert_cmpmem(ours->str, ours->len, theirs->str, theirs->len);
}

void pbt_check_settings(char *bytes, gsize length)
{
    static const char *const RULED_OUT[] = {"PATH", "IFS", "CDPATH", "HOME", "FIXED", NULL};
    g_autoptr(PbtScratch) scratch = pbt_scratch_new();
    g_autofree char *file = g_build_filename(scratch, "settings", NULL);

    pbt_scratch_write(scratch, "settings", bytes, (gssize)length);
    if (accepts_in_silence(file)) {
        for (size_t i = 0; i < count; i++)
            g_assert_false(settings[i].value && g_strv_contains(RULED_OUT, settings[i].name));
        /* GLib expands nothing, and has its own idea of comments and of a backslash at an end. */
        if (count > 0 && !strpbrk(text, "$~#;") && !strstr(text, "\\\n") &&
            !g_str_has_suffix(text, "\\"))
            assert_same_words();
    }
    memset(text, 0, MIN(length, sizeof text));
}
