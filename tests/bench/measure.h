/* Times commands side by side. They take turns, so that a change in the machine's load falls on
 * all of them alike. */
#pragma once

#include <glib.h>

typedef struct {
    const char *name;
    const char *const *argv; /* runs with /dev/null as input and output */
    void (*prepare)(void);   /* before each run and not timed, or NULL */
    double target;           /* the most that the first command may take, against this one; or 0 */
    const char *user;        /* or NULL for alice */
} PbtContender;

/* Prints each command's median and quartiles, and the first one's ratio to each of the others. The
 * list ends with a contender that has no name. */
void pbt_measure(const char *title, int rounds, const PbtContender *contenders);
