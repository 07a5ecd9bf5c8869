#include "helpers/files/glob.h"

#include "common/cleanup.h"
#include "common/matches.h"
#include "helpers/files/output.h"

#include <dirent.h>
#include <err.h>
#include <locale.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

typedef struct {
    char **all; /* which ends with NULL, or is NULL */
    size_t count;
} Names;

static void add(Names *names, const char *name)
{
    char **all = reallocarray(names->all, names->count + 2, sizeof *all);

    if (!all || !(all[names->count] = strdup(name)))
        errx(EXIT_FAILURE, "too many names match");
    all[++names->count] = NULL;
    names->all = all;
}

static char **list(const char *directory, const char *component, void *data)
{
    DIR *stream = opendir(*directory ? directory : ".");
    Names names = {0};

    if (!stream)
        return NULL;
    for (const struct dirent *entry; (entry = readdir(stream));)
        add(&names, entry->d_name);
    closedir(stream);
    return names.all;
}

static void offer(const char *path, void *found)
{
    struct stat status;

    if (lstat(path, &status) == 0)
        add(found, path);
}

int pb_glob_answer(char **arguments)
{
    pb_autofree char *pattern = NULL;
    size_t size = 0;

    (void)setlocale(LC_CTYPE, "");
    (void)setlocale(LC_COLLATE, "");
    while (getdelim(&pattern, &size, '\0', stdin) > 0) {
        Names found = {0};

        pb_matches_find(&(PbMatchFinder){list, offer, &found}, pattern);
        if (found.all)
            qsort(found.all, found.count, sizeof *found.all, pb_matches_collate);
        for (char **name = found.all; name && *name; name++) {
            (void)fwrite(*name, 1, strlen(*name) + 1, stdout);
            free(*name);
        }
        (void)putchar('\0');
        free(found.all);
    }
    pb_output_finish();
    return EXIT_SUCCESS;
}
