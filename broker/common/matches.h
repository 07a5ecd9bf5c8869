/* The paths that a shell's pattern stands for, as bash finds them. It trusts neither the pattern
 * nor the names, and looks at no file itself, so the shell compiler and the file helper agree. */
#pragma once

#include <stdbool.h>

typedef struct {
    /* The names in `directory`, which is "" or ends with "/", or NULL. They and the array, which
     * ends with NULL, are from malloc(). `component` is what they will be matched with. */
    char **(*list)(const char *directory, const char *component, void *data);
    /* Takes a path that matches, if there is such a file. */
    void (*offer)(const char *path, void *data);
    void *data;
} PbMatchFinder;

/* Offers the paths in no order, and none of PATH_MAX bytes or more. */
void pb_matches_find(const PbMatchFinder *finder, const char *pattern);

/* Orders two `char *` as bash lists them in the thread's locale. */
int pb_matches_collate(const void *one, const void *other);
