/* Runs an approved plan: orders its steps and wires their streams. It trusts that the plan is
 * authorized, and starts no step before the observer permits it. */
#pragma once

#include "execute/outcome.h"
#include "execute/site.h"

typedef struct PbRun PbRun;

typedef struct {
    /* Answer with pb_run_permit(), then or later. */
    void (*step_starting)(const PbStep *step, gpointer data);
    void (*step_finished)(const PbStep *step, gpointer data);
    /* `problem` is NULL when the file was opened. */
    void (*file_opened)(const PbFile *file, const char *problem, gpointer data);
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
    PbRunSettings settings;
    int requester_input; /* or -1 */
    int outputs[2];      /* the writing ends of the job's output */
    int drains[2];       /* and the reading ends */
    PbOutcome *outcomes; /* one for each step */
} PbRunSetup;

/* The plan's deadline counts from here. The observer is not called before this returns. */
PbRun *pb_run_start(const PbRunSetup *setup, const PbRunObserver *observer, gpointer data);

/* `fault` is NULL to let the step start. */
void pb_run_permit(PbRun *run, const PbStep *step, const PbFault *fault);

/* Ends the running steps and starts no others, except for cleanups. */
void pb_run_stop(PbRun *run);

/* Only once it has finished. */
void pb_run_free(PbRun *run);
