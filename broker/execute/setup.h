/* What a run is given, and what it tells its observer. */
#pragma once

#include "execute/keeper.h"
#include "execute/outcome.h"
#include "execute/site.h"

typedef struct PbRun PbRun;
typedef struct PbWish PbWish;

/* NULL while the file is what the diff was made from, or else a new diff. It may hang. */
typedef PbDiff *(*PbDiffRenewer)(const PbDiff *diff);

typedef struct {
    /* Answer with pb_run_permit(), then or later. */
    void (*step_starting)(const PbStep *step, gpointer data);
    void (*step_finished)(const PbStep *step, gpointer data);
    /* Answer with pb_run_permit_file(), then or later. */
    void (*file_opening)(const PbFile *file, gpointer data);
    void (*file_failed)(const PbFile *file, const char *problem, gpointer data);
    /* Answer as wish.h says, later and only while it has not been withdrawn. */
    void (*wish_made)(PbWish *wish, gpointer data);
    void (*wish_withdrawn)(PbWish *wish, gpointer data);
    /* Answer with pb_run_confirm() within that time, or else with pb_run_stop(). It is told
     * again, with 0, once the wait is over. */
    void (*confirmation_due)(guint seconds, gpointer data);
    /* An atomic plan ends with one of these two. `problems` are sentences on the files that stay.
     */
    void (*committed)(gpointer data);
    void (*rolled_back)(const GPtrArray *problems, gpointer data);
    /* The run stops itself after these two. */
    void (*timed_out)(gpointer data);
    void (*failed)(const PbFault *fault, gpointer data);
    /* The last call. The observer may free the run in it. */
    void (*finished)(int status, gpointer data);
} PbRunObserver;

/* The run borrows all of this. */
typedef struct {
    const char *job;
    const PbPlan *plan;
    /* For each step: it runs on a person's answer or a grant, and so not by its class. */
    const gboolean *answered;
    PbRunSettings settings;
    guint seconds;            /* until its deadline */
    int requester_input;      /* or -1 */
    PbTerminal *terminal;     /* or NULL */
    int outputs[2];           /* the writing ends of the job's output */
    int drains[2];            /* and the reading ends */
    int lifeline;             /* for PB_SLOT_LIFELINE, or -1 */
    PbOutcome *outcomes;      /* one for each step */
    PbKeeper *keeper;         /* NULL for a plan that can keep nothing */
    PbDiffRenewer renew_diff; /* NULL where no person has seen the diffs */
} PbRunSetup;
