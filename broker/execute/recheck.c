#include "execute/recheck.h"

#include "bus/user.h"
#include "execute/wish.h"

/* It outlasts a task that was stopped while a file system hung. */
struct PbRecheck {
    PbTask *task;
    PbDiffRenewer renew;
    GPtrArray *shown; /* PbDiff */
    GPtrArray *renewed;
};

/* In a thread. A log may never stand still, so an append is then asked about by its text alone. */
static void look(gpointer data)
{
    const PbRecheck *recheck = data;

    for (guint i = 0; i < recheck->shown->len; i++) {
        PbDiff **shown = (PbDiff **)&recheck->shown->pdata[i];
        PbDiff *renewed = (*shown)->base ? recheck->renew(*shown) : NULL;

        if (!renewed)
            continue;
        if (renewed->appends)
            g_clear_pointer(&renewed->base, g_free);
        g_ptr_array_add(recheck->renewed, pb_diff_ref(renewed));
        pb_diff_unref(*shown);
        *shown = renewed;
    }
}

static void start(PbTask *task);

static void on_looked(gpointer data)
{
    g_autofree PbRecheck *recheck = data;
    g_autoptr(GPtrArray) renewed = recheck->renewed;
    PbTask *task = recheck->task;

    g_ptr_array_unref(recheck->shown);
    if (!task)
        return;
    task->recheck = NULL;
    if (renewed->len == 0)
        task->go_on(task);
    else
        pb_wish_renew(task, g_steal_pointer(&renewed), start);
}

static void start(PbTask *task)
{
    const PbRecheck recheck = {task, task->run->setup.renew_diff, g_ptr_array_ref(task->diffs),
                               pb_diffs_new()};

    task->recheck = g_memdup2(&recheck, sizeof recheck);
    pb_user_run_in_thread(pb_user_get(pb_plan_get_requester(task->run->site.plan)->uid), look,
                          on_looked, task->recheck);
}

void pb_recheck_begin(PbTask *task, void (*go_on)(PbTask *task))
{
    const PbEffects *effects = task->step ? task->step->effects : task->file->effects;

    if (effects->diffs->len == 0 || !task->run->setup.renew_diff) {
        go_on(task);
        return;
    }
    task->go_on = go_on;
    task->diffs = pb_diffs_new();
    for (guint i = 0; i < effects->diffs->len; i++)
        g_ptr_array_add(task->diffs, pb_diff_ref(effects->diffs->pdata[i]));
    start(task);
}

void pb_recheck_give_up(PbTask *task)
{
    g_steal_pointer(&task->recheck)->task = NULL;
    pb_task_give_up_steps(task, PB_STATUS_REFUSED, PB_STOPPED_BEFORE_START);
    pb_task_finish(task, PB_STATUS_REFUSED);
}
