#include "execute/task.h"

#include "common/cleanup.h"
#include "execute/workspace.h"

#include <fcntl.h>

static const PbStep *get_step(const PbTask *task)
{
    return pb_plan_get_step(task->run->site.plan, task->flow->first_step);
}

static void begin(gpointer data)
{
    PbTask *task = data;
    PbRun *run = task->run;

    if (run->null < 0) {
        pb_task_fail(task, &(PbFault){PB_ERROR_ESCALATOR_FAILED, "cannot open /dev/null"});
        pb_task_finish(task, PB_STATUS_REFUSED);
    } else if (task->stopped) {
        pb_task_finish(task, PB_STATUS_REFUSED);
    } else if (task->flow->kind == PB_FLOW_STEP) {
        run->starting[task->flow->first_step] = task;
        run->observer->step_starting(get_step(task), run->data);
    } else {
        pb_order_begin(task);
    }
}

static PbTask *task_new(PbRun *run, const PbFlow *flow, const PbPlace *place)
{
    PbTask *task = g_new(PbTask, 1);

    *task = (PbTask){.run = run,
                     .flow = flow,
                     .place = *place,
                     .children = g_ptr_array_new(),
                     .file = -1,
                     .pipe_ends = {-1, -1}};
    g_timeout_add_once(0, begin, task);
    return task;
}

static void task_free(PbTask *task)
{
    g_clear_pointer(&task->process, pb_process_free);
    g_clear_pointer(&task->group, pb_group_unref);
    pb_fd_close(&task->file);
    pb_fd_close(&task->pipe_ends[0]);
    pb_fd_close(&task->pipe_ends[1]);
    g_ptr_array_unref(task->children);
    g_free(task);
}

PbTask *pb_task_add_child(PbTask *task, guint index)
{
    PbTask *child = task_new(task->run, pb_flow_child(task->flow, index), &task->place);

    child->parent = task;
    child->index = index;
    g_ptr_array_add(task->children, child);
    return child;
}

static void report_finish(gpointer data)
{
    PbTask *task = data;
    PbRun *run = task->run;
    const int status = task->status;

    if (task->parent) {
        g_ptr_array_remove(task->parent->children, task);
        pb_order_child_finished(task->parent, task);
        task_free(task);
        return;
    }
    task_free(g_steal_pointer(&run->root));
    g_clear_handle_id(&run->deadline_timer, g_source_remove);
    run->observer->finished(status, run->data);
}

void pb_task_finish(PbTask *task, int status)
{
    task->finishing = TRUE;
    task->status = status;
    g_clear_handle_id(&task->timer, g_source_remove);
    g_clear_pointer(&task->opener, pb_opener_free);
    g_timeout_add_once(0, report_finish, task);
}

void pb_task_fail(PbTask *task, const PbFault *fault)
{
    task->run->observer->failed(fault, task->run->data);
    pb_run_stop(task->run);
}

void pb_task_stop(PbTask *task)
{
    if (task->stopped || task->finishing)
        return;
    task->stopped = TRUE;
    if (task->process)
        pb_process_stop(task->process);
    else
        pb_order_stop(task);
}

static void on_step_ended(const PbFault *fault, gpointer data)
{
    PbTask *task = data;
    PbRun *run = task->run;
    PbOutcome *outcome = &run->setup.outcomes[task->flow->first_step];

    for (const PbTask *above = task->parent; above && task->stopped; above = above->parent) {
        if (above->out_of_time)
            outcome->limit_hit = "seconds";
    }
    pb_task_finish(task, outcome->status);
    if (fault)
        pb_task_fail(task, fault);
    run->observer->step_finished(get_step(task), run->data);
}

void pb_run_permit(PbRun *run, const PbStep *step, const PbFault *fault)
{
    PbTask *task = g_steal_pointer(&run->starting[step->number - 1]);
    PbOutcome *outcome = &run->setup.outcomes[step->number - 1];

    if (fault || task->stopped) {
        outcome->state = PB_STEP_NOT_STARTED;
        outcome->status = PB_STATUS_REFUSED;
        outcome->error = g_strdup(fault ? fault->message : "stopped before it started");
        on_step_ended(fault, task);
        return;
    }
    outcome->state = PB_STEP_RUNNING;
    task->process = pb_process_start(&run->site, step, &task->place, outcome, on_step_ended, task);
}

static void on_deadline(gpointer data)
{
    PbRun *run = data;

    run->deadline_timer = 0;
    run->observer->timed_out(run->data);
    pb_run_stop(run);
}

PbRun *pb_run_start(const PbRunSetup *setup, const PbRunObserver *observer, gpointer data)
{
    const guint timeout = pb_plan_get_options(setup->plan)->timeout;
    PbRun *run = g_new0(PbRun, 1);

    run->site = (PbSite){
        .job = setup->job,
        .plan = setup->plan,
        .settings = setup->settings,
        .drains = {setup->drains[0], setup->drains[1]},
        .workspaces = pb_workspaces_new(),
        .lingering = g_ptr_array_new_with_free_func((GDestroyNotify)pb_channel_free),
    };
    run->setup = *setup;
    run->observer = observer;
    run->data = data;
    run->starting = g_new0(PbTask *, pb_plan_count_steps(setup->plan));
    run->null = open("/dev/null", O_RDWR | O_CLOEXEC);
    run->deadline_timer = g_timeout_add_once(timeout * 1000, on_deadline, run);

    const PbPlace place = {
        .fds = {run->null, setup->outputs[0], setup->outputs[1]},
        .deadline = g_get_monotonic_time() + timeout * G_TIME_SPAN_SECOND,
    };
    run->root = task_new(run, pb_plan_get_flow(setup->plan), &place);
    return run;
}

void pb_run_stop(PbRun *run)
{
    if (run->root)
        pb_task_stop(run->root);
}

void pb_run_free(PbRun *run)
{
    g_clear_pointer(&run->site.spare, pb_channel_free);
    g_clear_pointer(&run->site.own_helper, pb_channel_free);
    g_ptr_array_unref(run->site.lingering);
    pb_workspaces_free(run->site.workspaces);
    pb_fd_close(&run->null);
    g_free(run->starting);
    g_free(run);
}
