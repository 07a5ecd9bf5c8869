/* Inside the executor: one node of the flow while it runs. What it does is its run's order. */
#pragma once

#include "execute/directories.h"
#include "execute/gatherer.h"
#include "execute/printer.h"
#include "execute/process.h"
#include "execute/setup.h"
#include "plan/language/filling.h"

typedef struct PbTask PbTask;
typedef struct PbRecheck PbRecheck;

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
    PbValues *values;
    guint rounds;        /* of all its loops */
    gsize outcome_bytes; /* of the filled-in steps that outcomes keep */
    gint64 began;
    gint64 deadline;
    guint deadline_timer;
    PbTask *unconfirmed; /* its keep, while that waits */
    gboolean is_rolled_back;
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
    gboolean leaving;  /* it ends by an exit */
    const char *label; /* of that exit, or NULL */
    int status;

    /* Its step or file. For a template they are those that were filled in and authorized. */
    const PbStep *step;
    const PbFile *file;
    PbFilling *filling;
    PbPlan *filled;
    PbWish *wish;

    /* What it owns until it ends: a file, a text, or a stage's ends of its pipes. */
    int parcel;
    int text;
    int pipe_ends[2];
    int writers_end; /* of the pipe that a stopped stage reads */
    PbGroup *group;
    guint timer;
    PbChannel *helper; /* while its copies are taken */
    PbProcess *process;
    PbVisit *visit;
    PbOpener *opener;
    PbGatherer *gatherer;
    PbPrinter *printer;
    PbStep writer; /* a print into a file, as its opener's step */

    /* While its files are compared with their diffs, and then kept. */
    PbRecheck *recheck;
    GPtrArray *diffs;
    void (*go_on)(PbTask *task);
    GCancellable *keeping;
    PbInventory *before;

    guint rounds;         /* for, while: how many have begun */
    guint failed_stage;   /* pipe: one more than the index that `status` comes from */
    gboolean cleaning_up; /* finally, keep */
    gboolean out_of_time; /* limits */
};

/* It begins from the main loop. */
PbTask *pb_task_new(PbRun *run, const PbFlow *flow, const PbPlace *place);

/* The child begins from the main loop, so the caller can still change it. */
PbTask *pb_task_add_child(PbTask *task, guint index);

/* The parent learns of it from the main loop. */
void pb_task_finish(PbTask *task, int status);

void pb_task_stop(PbTask *task);
void pb_task_stop_children(PbTask *task);

/* Begins its second child as a cleanup, which outlasts a stop by a fixed time. The second function
 * starts that time. */
void pb_task_begin_cleanup(PbTask *task, int status);
void pb_task_limit_cleanup(PbTask *task);

/* Has the keeper look at what it kept for the task, if anything, and calls `done` with the task. */
void pb_task_look_again(PbTask *task, GSourceOnceFunc done);

/* Tells the observer, and stops the whole run. */
void pb_task_fail(PbTask *task, const PbFault *fault);

/* The same for a value that cannot be made. It does not finish the task. */
void pb_task_fail_value(PbTask *task, const GError *error);

/* With the values of this moment. */
PbEvaluation pb_task_evaluate(const PbTask *task, GError **error);

/* Sends the standard output of `place` to the task's gatherer. FALSE once the run has failed. */
gboolean pb_task_gather(PbTask *task, PbPlace *place);

/* Notes that no step beneath it has started, and why. */
void pb_task_give_up_steps(const PbTask *task, int status, const char *why);
