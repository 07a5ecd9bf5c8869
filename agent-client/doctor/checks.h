/* What "planctl doctor" examines. The checks change nothing, except that one of them sends the
 * broker a plan that runs "true" as root where policy allows it without a question. */
#pragma once

#include <glib.h>

typedef enum {
    PB_HEALTH_OK,
    PB_HEALTH_LIMITED, /* plans run, but not all kinds, or not in every way */
    PB_HEALTH_WARNING, /* plans run, but somebody can do without them */
    PB_HEALTH_BROKEN,
    PB_HEALTH_UNKNOWN, /* another fault hides it */
} PbHealth;

typedef struct {
    const char *subject;
    PbHealth health;
    char *text;
    char *mend; /* NULL where there is nothing to mend */
} PbFinding;

/* One PbFinding for each subject, in the order in which they rest on each other, and then one for
 * each agent that the caller has. */
GArray *pb_checks_run(void);
