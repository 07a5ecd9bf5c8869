#include "execute/task.h"

#include "common/cleanup.h"
#include "execute/closer.h"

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
        run->order->begin(task);
    }
}

PbTask *pb_task_new(PbRun *run, const PbFlow *flow, const PbPlace *place)
{
    PbTask *task = g_new(PbTask, 1);

    *task = (PbTask){.run = run,
                     .flow = flow,
                     .place = *place,
                     .children = g_ptr_array_new(),
                     .parcel = -1,
                     .text = -1,
                     .pipe_ends = {-1, -1},
                     .writers_end = -1};
    g_timeout_add_once(0, begin, task);
    return task;
}

static void task_free(PbTask *task)
{
    g_clear_pointer(&task->process, pb_process_free);
    g_clear_pointer(&task->group, pb_group_unref);
    pb_fd_close(&task->text);
    pb_fd_close(&task->pipe_ends[0]);
    pb_fd_close(&task->pipe_ends[1]);
    pb_fd_close(&task->writers_end);
    g_ptr_array_unref(task->children);
    g_free(task);
}

PbTask *pb_task_add_child(PbTask *task, guint index)
{
    PbTask *child = pb_task_new(task->run, pb_flow_child(task->flow, index), &task->place);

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
        run->order->child_finished(task->parent, task);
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
    g_clear_pointer(&task->visit, pb_visit_cancel);
    pb_directories_pass(task->run->site.directories, task->flow);
    /* The next step may want to run the file, which it cannot while that is open for writing. */
    if (task->parcel >= 0)
        pb_closer_close(pb_fd_steal(&task->parcel), report_finish, task);
    else
        g_timeout_add_once(0, report_finish, task);
}

void pb_task_fail(PbTask *task, const PbFault *fault)
{
    task->run->observer->failed(fault, task->run->data);
    pb_task_stop(task->run->root);
}

void pb_task_stop(PbTask *task)
{
    if (task->stopped || task->finishing)
        return;
    task->stopped = TRUE;
    if (task->process)
        pb_process_stop(task->process);
    else
        task->run->order->stop(task);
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

void pb_task_permit(PbTask *task, const PbFault *fault)
{
    PbRun *run = task->run;
    const PbStep *step = get_step(task);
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
