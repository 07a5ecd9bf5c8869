/* Tells whether a compiled `source DIRECTORY/bin/activate` may stand in for that file, with the
 * rights of its step. It runs nothing, and quotes none of the file in a message.
 *
 *   check-venv DIRECTORY
 *
 * It ends with 1 if the file cannot be opened, and with 126 unless the file is the template of the
 * environment's own Python, filled in for this very directory. */
#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PLAIN_PROMPT "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_@%+=:,.-() "

enum {
    MAX_FILE_BYTES = 16 * 1024,
    STATUS_NOT_STANDARD = 126,
};

/* A longer file is cut short, and then matches nothing. */
static bool load(const char *path, char text[static MAX_FILE_BYTES])
{
    FILE *file = fopen(path, "re");

    if (!file)
        return false;
    text[fread(text, 1, MAX_FILE_BYTES - 1, file)] = '\0';
    (void)fclose(file);
    return true;
}

static bool skip(const char **at, const char *expected)
{
    const bool found = strncmp(*at, expected, strlen(expected)) == 0;

    *at += found ? strlen(expected) : 0;
    return found;
}

static bool skip_word(const char **at, const char *word)
{
    const bool quoted = skip(at, "'");

    return skip(at, word) && (quoted ? skip(at, "'") : !strpbrk(word, "$`\\\""));
}

static bool skip_prompt(const char **at)
{
    const bool quoted = skip(at, "'");

    *at += quoted ? strcspn(*at, "'\n") : strspn(*at, PLAIN_PROMPT);
    return !quoted || skip(at, "'");
}

static bool is_filled_in(const char *form, const char *text, const char *directory)
{
    bool same = true;

    while (same && *form) {
        if (skip(&form, "__VENV_DIR__"))
            same = skip_word(&text, directory);
        else if (skip(&form, "__VENV_BIN_NAME__"))
            same = skip_word(&text, "bin");
        else if (skip(&form, "__VENV_PROMPT__"))
            same = skip_prompt(&text);
        else
            same = *form++ == *text++;
    }
    return same && !*text;
}

/* The first line of pyvenv.cfg names the directory of the Python that made the environment. */
static bool is_standard(const char *text, const char *directory)
{
    char path[PATH_MAX];
    char other[MAX_FILE_BYTES];
    const char *home = other;
    glob_t templates;
    bool found = false;

    (void)snprintf(path, sizeof path, "%s/pyvenv.cfg", directory);
    if (!load(path, other) || !skip(&home, "home = "))
        return false;
    (void)snprintf(path, sizeof path, "%.*s/../lib*/python3.*/venv/scripts/common/activate",
                   (int)strcspn(home, "\n"), home);
    if (glob(path, 0, NULL, &templates) != 0)
        return false;
    for (size_t i = 0; i < templates.gl_pathc && !found; i++)
        found = load(templates.gl_pathv[i], other) && is_filled_in(other, text, directory);
    globfree(&templates);
    return found;
}

int main(int argc, char **argv)
{
    char path[PATH_MAX];
    char text[MAX_FILE_BYTES];

    if (argc != 2) {
        (void)fputs("Usage: check-venv DIRECTORY\n", stderr);
        return STATUS_NOT_STANDARD;
    }
    (void)snprintf(path, sizeof path, "%s/bin/activate", argv[1]);
    if (!load(path, text)) {
        (void)fprintf(stderr, "source: %s: %s\n", path, strerror(errno));
        return EXIT_FAILURE;
    }
    if (is_standard(text, argv[1]))
        return EXIT_SUCCESS;
    (void)fprintf(stderr,
                  "source: %s is not what `python3 -m venv` writes for this path; export the "
                  "variables that it would set, or call the programs beside it by their paths\n",
                  path);
    return STATUS_NOT_STANDARD;
}
