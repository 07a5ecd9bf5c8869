#include "execute/atomic.h"

#include "execute/keeping.h"
#include "execute/restorer.h"

typedef struct {
    PbTask *task;
    GPtrArray *problems;
} Rollback;

static void on_kept(PbTask *task, const PbFault *fault)
{
    if (!fault && !task->stopped) {
        pb_task_add_child(task, 0);
        return;
    }
    pb_task_finish(task, PB_STATUS_REFUSED);
    if (fault)
        pb_task_fail(task, fault);
}

void pb_atomic_begin(PbTask *task)
{
    pb_keeping_begin(task, on_kept);
}

/* In a chore. */
static void restore(gpointer data)
{
    const Rollback *rollback = data;

    pb_restorer_roll_back(rollback->task->run->setup.keeper, rollback->problems);
}

static void on_restored(gpointer data)
{
    g_autofree Rollback *rollback = data;
    g_autoptr(GPtrArray) problems = rollback->problems;
    PbTask *task = rollback->task;

    task->run->is_rolled_back = TRUE;
    task->run->observer->rolled_back(problems, task->run->data);
    if (task->flow->children->len > 1)
        pb_task_begin_cleanup(task, task->status);
    else
        pb_task_finish(task, task->status);
}

static void roll_back(PbTask *task)
{
    const Rollback rollback = {task, g_ptr_array_new_with_free_func(g_free)};

    pb_keeper_add_chore(task->run->setup.keeper,
                        (PbChore){restore, on_restored, g_memdup2(&rollback, sizeof rollback)});
}

static void stand(PbTask *task)
{
    task->run->observer->committed(task->run->data);
    pb_task_finish(task, 0);
}

static void decide(gpointer data)
{
    PbTask *task = data;
    PbRun *run = task->run;

    if (!task->flow->node->atomic) {
        pb_task_finish(task, task->status);
    } else if (task->status != 0 || task->stopped) {
        roll_back(task);
    } else if (task->flow->node->confirm) {
        run->unconfirmed = task;
        run->observer->confirmation_due(task->flow->node->confirm, run->data);
    } else {
        stand(task);
    }
}

void pb_atomic_child_finished(PbTask *task, const PbTask *child)
{
    if (task->cleaning_up) {
        pb_task_finish(task, task->status);
        return;
    }
    task->status = child->status;
    pb_task_look_again(task, decide);
}

static void stop_waiting(PbRun *run)
{
    run->unconfirmed = NULL;
    run->observer->confirmation_due(0, run->data);
}

void pb_atomic_confirm(PbTask *task)
{
    stop_waiting(task->run);
    stand(task);
}

void pb_atomic_give_up(PbTask *task)
{
    stop_waiting(task->run);
    task->status = PB_STATUS_REFUSED;
    roll_back(task);
}
