/* Inside the executor: one node of the flow while it runs. run.c holds a task's life and its
 * step; order.c holds what each other kind of node does. */
#pragma once

#include "execute/opener.h"
#include "execute/process.h"
#include "execute/run.h"

typedef struct PbTask PbTask;

struct PbRun {
    PbSite site;
    PbRunSetup setup;
    const PbRunObserver *observer;
    gpointer data;
    PbTask *root;
    PbTask **starting; /* for each step, the task that waits for its permit */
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
    int status;

    /* What it owns until it ends: a file, or a stage's ends of its pipes. */
    int file;
    int pipe_ends[2];
    PbGroup *group;
    guint timer;
    PbProcess *process;
    PbOpener *opener;

    guint failed_stage;   /* pipe: one more than the index that `status` comes from */
    gboolean cleaning_up; /* finally */
    gboolean out_of_time; /* limits */
};

/* The child begins from the main loop, so the caller can still change it. */
PbTask *pb_task_add_child(PbTask *task, guint index);

/* The parent learns of it from the main loop. */
void pb_task_finish(PbTask *task, int status);

/* Tells the observer, and stops the whole run. */
void pb_task_fail(PbTask *task, const PbFault *fault);

void pb_task_stop(PbTask *task);

void pb_order_begin(PbTask *task);
void pb_order_child_finished(PbTask *task, const PbTask *child);
void pb_order_stop(PbTask *task);
