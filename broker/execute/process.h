/* One step, from its directory or workspace lock through its helper and scope to its end. */
#pragma once

#include "execute/limits.h"
#include "execute/outcome.h"
#include "execute/site.h"

/* Where a node stands. It borrows all of this from the nodes above it. */
typedef struct {
    int fds[3];
    gint64 deadline;        /* by the site's clock */
    PbGroup *group;         /* or NULL */
    gboolean own_input;     /* a step may be made the owner of fds[0] */
    gboolean lacks_input;   /* fds[0] is the /dev/null that the plan starts with */
    int last_status;        /* of the node that ended just before */
    const PbFile *files[3]; /* for an output that is a file, and so not the daemon's to write to */
} PbPlace;

typedef struct PbProcess PbProcess;

/* Called once, when `outcome` is final and none of the step's processes is left, unless they may
 * stay. `fault` is NULL unless the broker failed. Never called before the process is returned. */
typedef void (*PbProcessHandler)(const PbFault *fault, gpointer data);

/* Starts the escalator for a step whose start is on record, so that it need not wait for the step's
 * copies and directory. NULL for a step that has none of its own, or that may wait for a lock. */
PbChannel *pb_process_summon(const PbSite *site, const PbStep *step);

/* Takes `helper`, which may be NULL. */
PbProcess *pb_process_start(PbSite *site, const PbStep *step, PbChannel *helper,
                            const PbPlace *place, PbOutcome *outcome, PbProcessHandler handler,
                            gpointer data);

/* SIGTERM, or on a terminal SIGHUP, to the whole tree, and SIGKILL after the grace time. */
void pb_process_stop(PbProcess *process);

void pb_process_free(PbProcess *process);
