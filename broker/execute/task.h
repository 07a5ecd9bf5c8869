/* Inside the executor: one node of the flow while it runs. A task that is a step asks for its
 * permit and starts its process; what any other task does is its run's order. */
#pragma once

#include "execute/directories.h"
#include "execute/process.h"
#include "execute/setup.h"

typedef struct PbTask PbTask;

typedef struct {
    void (*begin)(PbTask *task);
    void (*child_finished)(PbTask *task, const PbTask *child);
    void (*stop)(PbTask *task);
} PbOrdering;

struct PbRun {
    const PbOrdering *order;
    PbSite site;
    PbRunSetup setup;
    const PbRunObserver *observer;
    gpointer data;
    PbTask *root;
    PbTask **starting; /* for each step, the task that waits for its permit */
    PbTask **opening;  /* and for each file */
    int null;
    guint groups;
    guint deadline_timer;
};

struct PbTask {
    PbRun *run;
    PbTask *parent;
    const PbFlow *flow;
    guint index; /* among its parent's flows */
    PbPlace place;
    GPtrArray *children; /* the tasks that run beneath it now */
    gboolean stopped;
    gboolean finishing;
    gboolean leaving; /* it ends by an exit */
    int status;

    /* What it owns until it ends: a file, a text, or a stage's ends of its pipes. */
    int parcel;
    int text;
    int pipe_ends[2];
    int writers_end; /* of the pipe that a stopped stage reads */
    PbGroup *group;
    guint timer;
    PbProcess *process;
    PbVisit *visit;
    PbOpener *opener;

    guint failed_stage;   /* pipe: one more than the index that `status` comes from */
    gboolean cleaning_up; /* finally */
    gboolean out_of_time; /* limits */
};

/* It begins from the main loop. */
PbTask *pb_task_new(PbRun *run, const PbFlow *flow, const PbPlace *place);

/* The child begins from the main loop, so the caller can still change it. */
PbTask *pb_task_add_child(PbTask *task, guint index);

/* The parent learns of it from the main loop. */
void pb_task_finish(PbTask *task, int status);

/* Tells the observer, and stops the whole run. */
void pb_task_fail(PbTask *task, const PbFault *fault);

void pb_task_stop(PbTask *task);

/* For a task that is a step. `fault` is NULL to let it start. */
void pb_task_permit(PbTask *task, const PbFault *fault);
