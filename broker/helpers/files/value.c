#include "helpers/files/value.h"

#include "common/cleanup.h"

#include <dirent.h>
#include <err.h>
#include <glob.h>
#include <locale.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int finish(int status)
{
    if (fflush(stdout) != 0 || ferror(stdout))
        err(EXIT_FAILURE, "cannot write");
    return status;
}

static void *open_directory(const char *path)
{
    return opendir(path);
}

static void close_directory(void *directory)
{
    closedir(directory);
}

/* As in bash, no wildcard matches these two. */
static struct dirent *read_directory(void *directory)
{
    struct dirent *entry;

    do
        entry = readdir(directory);
    while (entry && (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0));
    return entry;
}

int pb_value_glob(char **arguments)
{
    pb_autofree char *pattern = NULL;
    size_t size = 0;

    (void)setlocale(LC_COLLATE, "");
    while (getdelim(&pattern, &size, '\0', stdin) > 0) {
        glob_t found = {.gl_opendir = open_directory,
                        .gl_readdir = read_directory,
                        .gl_closedir = close_directory,
                        .gl_stat = stat,
                        .gl_lstat = lstat};

        if (glob(pattern, GLOB_ALTDIRFUNC, NULL, &found) == GLOB_NOSPACE)
            errx(EXIT_FAILURE, "too many names match");
        for (size_t i = 0; i < found.gl_pathc; i++)
            (void)fwrite(found.gl_pathv[i], 1, strlen(found.gl_pathv[i]) + 1, stdout);
        (void)putchar('\0');
        globfree(&found);
    }
    return finish(EXIT_SUCCESS);
}

int pb_value_read(char **arguments)
{
    const bool has_escapes = strcmp(arguments[1], "raw") != 0;
    bool escaped = false;
    ssize_t count;
    char byte;

    while ((count = read(STDIN_FILENO, &byte, 1)) == 1 && (escaped || byte != arguments[0][0])) {
        escaped = has_escapes && !escaped && byte == '\\';
        if (byte != '\0')
            (void)putchar(byte);
    }
    if (count < 0)
        warn("cannot read a line");
    return finish(count == 1 ? EXIT_SUCCESS : EXIT_FAILURE);
}

int pb_value_print(char **arguments)
{
    char buffer[BUFSIZ];

    for (size_t count; (count = fread(buffer, 1, sizeof buffer, stdin)) > 0;)
        (void)fwrite(buffer, 1, count, stdout);
    return finish(ferror(stdin) ? EXIT_FAILURE : EXIT_SUCCESS);
}
