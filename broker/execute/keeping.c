#include "execute/keeping.h"

#include "execute/restorer.h"

typedef struct {
    PbTask *task;
    PbKeeping keeping;
    PbKeptHandler go_on;
    void (*ended)(PbTask *task, const char *problem);
    char *problem;
    gboolean lacks_thread;
} Errand;

static Errand *begin_errand(PbTask *task, Errand errand)
{
    task->keeping = errand.keeping.cancellable = g_cancellable_new();
    return g_memdup2(&errand, sizeof errand);
}

static void give_up(gpointer data)
{
    Errand *errand = data;

    errand->lacks_thread = TRUE;
    errand->problem = g_strdup("the broker cannot start a thread; the system is short of tasks");
}

/* In a chore. */
static void take_copies(gpointer data)
{
    Errand *errand = data;

    errand->task->before =
        pb_keeper_open(errand->task->run->setup.keeper, &errand->keeping, &errand->problem);
}

static void on_copied(gpointer data)
{
    g_autofree Errand *errand = data;
    g_autofree char *message = errand->problem;
    const PbError code = errand->lacks_thread ? PB_ERROR_ESCALATOR_FAILED : PB_ERROR_COPY_FAILED;

    g_clear_object(&errand->task->keeping);
    errand->go_on(errand->task, message ? &(PbFault){code, message} : NULL);
}

void pb_keeping_begin(PbTask *task, PbKeptHandler go_on)
{
    const PbPlan *plan = task->run->site.plan;
    const PbEffects *effects = task->step   ? task->step->effects
                               : task->file ? task->file->effects
                                            : pb_plan_get_keep(plan);
    const PbAccount *account = task->step   ? task->step->account
                               : task->file ? task->file->account
                                            : pb_plan_get_keeper(plan);
    /* Nothing rolls back a step that comes after the undo. */
    const gboolean is_required = task->flow->kind == PB_FLOW_KEEP ||
                                 (pb_plan_get_options(plan)->atomic && !task->run->is_rolled_back);
    const PbKeeping keeping = {account->name,  account->uid, task->step ? task->step->number : 0,
                               effects->spots, NULL,         is_required};

    if (effects->spots->len == 0)
        go_on(task, NULL);
    else
        pb_keeper_add_chore(task->run->setup.keeper,
                            (PbChore){take_copies, on_copied,
                                      begin_errand(task, (Errand){task, keeping, go_on}), give_up});
}

/* In a chore. */
static void undo(gpointer data)
{
    Errand *errand = data;
    const PbRun *run = errand->task->run;

    errand->problem = pb_restorer_undo(run->setup.keeper, run->site.plan, errand->task->step,
                                       errand->keeping.cancellable);
}

static void on_undone(gpointer data)
{
    g_autofree Errand *errand = data;
    g_autofree char *problem = errand->problem;

    g_clear_object(&errand->task->keeping);
    errand->ended(errand->task, problem);
}

void pb_keeping_undo(PbTask *task, void (*ended)(PbTask *task, const char *problem))
{
    pb_keeper_add_chore(
        task->run->setup.keeper,
        (PbChore){undo, on_undone, begin_errand(task, (Errand){task, .ended = ended}), give_up});
}
