#include "execute/task.h"

#include "common/cleanup.h"
#include "execute/closer.h"
#include "execute/pipes.h"
#include "execute/turns.h"

enum {
    CLEANUP_SECONDS = 60, /* for a cleanup after a cancel or the deadline */
};

static void begin(gpointer data)
{
    PbTask *task = data;
    PbRun *run = task->run;

    if (run->null < 0) {
        pb_task_fail(task, &(PbFault){PB_ERROR_ESCALATOR_FAILED, "cannot open /dev/null"});
        pb_task_finish(task, PB_STATUS_REFUSED);
    } else if (task->stopped) {
        pb_task_finish(task, PB_STATUS_REFUSED);
    } else {
        run->order->begin(task);
    }
}

static gboolean evaluates(const PbFlow *flow)
{
    return flow->node->operand || flow->use != PB_USE_NONE || flow->may_ask;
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
    if (flow->kind == PB_FLOW_STEP)
        task->step = pb_plan_get_step(run->site.plan, flow->first_step);
    if (flow->file != PB_NO_FILE)
        task->file = pb_plan_get_file(run->site.plan, (guint)flow->file);
    if (evaluates(flow))
        pb_turns_wait(pb_plan_get_requester(run->site.plan)->uid, begin, task);
    else
        g_timeout_add_once(0, begin, task);
    return task;
}

static void task_free(PbTask *task)
{
    g_clear_pointer(&task->helper, pb_channel_free);
    g_clear_pointer(&task->process, pb_process_free);
    g_clear_pointer(&task->group, pb_group_unref);
    g_clear_pointer(&task->gatherer, pb_gatherer_free);
    pb_values_release(task->run->values, task->filling ? task->filling->bytes : 0);
    g_clear_pointer(&task->filling, pb_filling_unref);
    g_clear_pointer(&task->filled, pb_plan_unref);
    g_clear_pointer(&task->diffs, g_ptr_array_unref);
    pb_fd_close(&task->text);
    pb_pipe_close(task->pipe_ends, 2);
    pb_pipe_close(&task->writers_end, 1);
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

/* In a chore. */
static void close_look(gpointer data)
{
    PbTask *task = data;

    pb_keeper_close(task->run->setup.keeper, task->before,
                    task->step ? task->step->effects->strays : 0);
    g_clear_pointer(&task->before, pb_inventory_unref);
}

void pb_task_look_again(PbTask *task, GSourceOnceFunc done)
{
    if (task->before)
        pb_keeper_add_chore(task->run->setup.keeper, (PbChore){close_look, done, task});
    else
        done(task);
}

static void wind_up(gpointer task)
{
    pb_task_look_again(task, report_finish);
}

void pb_task_finish(PbTask *task, int status)
{
    task->finishing = TRUE;
    task->status = status;
    g_clear_handle_id(&task->timer, g_source_remove);
    g_clear_pointer(&task->opener, pb_opener_free);
    g_clear_pointer(&task->visit, pb_visit_cancel);
    g_clear_pointer(&task->printer, pb_printer_free);
    pb_directories_pass(task->run->site.directories, task->flow);
    /* The next step may want to run the file, which it cannot while that is open for writing. */
    if (task->parcel >= 0)
        pb_closer_close(pb_fd_steal(&task->parcel), wind_up, task);
    else
        g_timeout_add_once(0, wind_up, task);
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
    task->run->order->stop(task);
}

void pb_task_stop_children(PbTask *task)
{
    g_clear_handle_id(&task->timer, g_source_remove);
    for (guint i = 0; i < task->children->len; i++)
        pb_task_stop(g_ptr_array_index(task->children, i));
}

void pb_task_limit_cleanup(PbTask *task)
{
    task->timer =
        g_timeout_add_once(CLEANUP_SECONDS * 1000, (GSourceOnceFunc)pb_task_stop_children, task);
}

void pb_task_begin_cleanup(PbTask *task, int status)
{
    PbPlace *place = &pb_task_add_child(task, 1)->place;
    const gint64 from = task->stopped ? pb_site_get_time(&task->run->site) : place->deadline;

    place->deadline = from + CLEANUP_SECONDS * G_TIME_SPAN_SECOND;
    task->status = place->last_status = status;
    task->cleaning_up = TRUE;
    if (task->stopped)
        pb_task_limit_cleanup(task);
}

void pb_task_fail_value(PbTask *task, const GError *error)
{
    const char *pointer = task->flow->node->pointer;
    const char *place = error->message[0] == '/' ? "" : pointer;
    g_autofree char *step =
        task->step ? g_strdup_printf("step %u, ", task->step->number) : g_strdup("");
    g_autofree char *message = g_strconcat(step, place, *place ? ": " : "", error->message, NULL);

    pb_task_fail(task, &(PbFault){PB_ERROR_VALUE_FAILED, message});
}

static GPtrArray *make_number(gint64 number)
{
    return pb_strings_of(g_strdup_printf("%" G_GINT64_FORMAT, number));
}

PbEvaluation pb_task_evaluate(const PbTask *task, GError **error)
{
    PbValues *values = task->run->values;
    const gint64 age = (g_get_monotonic_time() - task->run->began) / G_TIME_SPAN_MILLISECOND;

    if (pb_values_set(values, PB_VALUE_STATUS, make_number(task->place.last_status), error) &&
        pb_values_set(values, PB_VALUE_CLOCK, make_number(age), error))
        return pb_evaluation_begin(values, error);
    return (PbEvaluation){values, -1, error};
}

static void on_overflow(const GError *error, gpointer task)
{
    pb_task_fail_value(task, error);
    pb_task_stop(task); /* a cleanup outlives the stop of the run */
}

gboolean pb_task_gather(PbTask *task, PbPlace *place)
{
    g_autoptr(GError) error = NULL;
    int ends[2];

    if (pb_pipe_open_between(ends, task->run->site.plan, task->flow, NULL, &error))
        task->gatherer = pb_gatherer_new(ends, task->run->values, on_overflow, task, &error);
    if (error) {
        pb_task_fail(task, &(PbFault){PB_ERROR_ESCALATOR_FAILED, error->message});
        pb_task_stop(task);
        return FALSE;
    }
    place->fds[STDOUT_FILENO] = ends[1];
    place->files[STDOUT_FILENO] = NULL;
    return TRUE;
}

void pb_task_give_up_steps(const PbTask *task, int status, const char *why)
{
    for (guint i = task->flow->first_step; i < task->flow->end_step; i++) {
        PbOutcome *outcome = &task->run->setup.outcomes[i];

        pb_outcome_renew(outcome);
        outcome->state = PB_STEP_NOT_STARTED;
        outcome->status = status;
        outcome->error = g_strdup(why);
    }
}
