#include "execute/order.h"

#include "common/cleanup.h"
#include "execute/atomic.h"
#include "execute/logic.h"
#include "execute/pipes.h"
#include "execute/recheck.h"
#include "execute/redirect.h"
#include "execute/step.h"
#include "execute/wish.h"

#include <signal.h>
#include <unistd.h>

/* A stage owns its ends of the pipes until it has finished. So a writer gets SIGPIPE only after
 * the next stage has finished, and a stage of several steps keeps one stream throughout. */
static void begin_pipe(PbTask *task)
{
    const PbFlow *flow = task->flow;
    g_autoptr(GError) error = NULL;
    /* The plan's clock stands still while one stage waits for an answer, but no helper's does. */
    if (flow->may_ask)
        task->place.deadline += task->run->site.settings.question_seconds * G_TIME_SPAN_SECOND;

    PbTask *writer = pb_task_add_child(task, 0);

    for (guint i = 1; i < flow->children->len; i++) {
        int ends[2];

        if (!pb_pipe_open_between(ends, task->run->site.plan, writer->flow, pb_flow_child(flow, i),
                                  &error)) {
            pb_task_fail(task, &(PbFault){PB_ERROR_ESCALATOR_FAILED, error->message});
            pb_task_stop(task); /* a cleanup outlives the stop of the run */
            return;
        }

        PbTask *reader = pb_task_add_child(task, i);
        reader->pipe_ends[0] = reader->place.fds[STDIN_FILENO] = ends[0];
        writer->pipe_ends[1] = writer->place.fds[STDOUT_FILENO] = ends[1];
        writer->place.files[STDOUT_FILENO] = NULL;
        reader->place.own_input =
            pb_pipe_may_be_owned(task->run->site.plan, writer->flow, reader->flow);
        writer = reader;
    }
}

static gboolean is_running(const PbTask *task, guint index)
{
    for (guint i = 0; i < task->children->len; i++) {
        if (((const PbTask *)g_ptr_array_index(task->children, i))->index == index)
            return TRUE;
    }
    return FALSE;
}

static void stage_finished(PbTask *task, const PbTask *stage)
{
    const gboolean last = stage->index + 1 == task->flow->children->len;
    const gboolean cut_off =
        !last && stage->status == PB_STATUS_SIGNAL + SIGPIPE && !is_running(task, stage->index + 1);

    if (stage->status != 0 && !cut_off && (last || task->flow->node->pipefail) &&
        stage->index >= task->failed_stage) {
        task->failed_stage = stage->index + 1;
        task->status = stage->status;
    }
    if (task->children->len == 0)
        pb_task_finish(task, task->status);
}

static void on_time_limit(gpointer data)
{
    PbTask *task = data;

    task->out_of_time = TRUE;
    pb_task_stop_children(task);
}

static void begin_limits(PbTask *task)
{
    const PbLimits *limits = &task->flow->node->limits;
    PbPlace *place = &pb_task_add_child(task, 0)->place;

    if (pb_limits_need_unit(limits)) {
        task->group =
            pb_group_new(place->group, task->run->site.job, ++task->run->site.groups, limits);
        place->group = task->group;
    }
    if (limits->seconds) {
        task->timer = g_timeout_add_once((guint)limits->seconds * 1000, on_time_limit, task);
        place->deadline = MIN(place->deadline, pb_site_get_time(&task->run->site) +
                                                   (gint64)limits->seconds * G_TIME_SPAN_SECOND);
    }
}

static void leave_with(PbTask *task, const PbTask *child)
{
    if (!child->leaving)
        return;
    task->leaving = TRUE;
    task->label = child->label;
}

static void finally_child_finished(PbTask *task, const PbTask *child)
{
    leave_with(task, child);
    if (task->cleaning_up)
        pb_task_finish(task, task->status && !child->leaving ? task->status : child->status);
    else
        pb_task_begin_cleanup(task, child->status);
}

static void continue_list(PbTask *task, const PbTask *child, gboolean go_on)
{
    if (go_on && !task->stopped && child->index + 1 < task->flow->children->len)
        pb_task_add_child(task, child->index + 1)->place.last_status = child->status;
    else
        pb_task_finish(task, child->status);
}

static void begin_stream(PbTask *task)
{
    pb_wish_fill(task, pb_redirect_begin);
}

static void begin_first_child(PbTask *task)
{
    pb_task_add_child(task, 0);
}

static void begin(PbTask *task)
{
    switch (task->flow->kind) {
    case PB_FLOW_STEP:
        pb_step_task_begin(task);
        break;
    case PB_FLOW_PIPE:
        pb_wish_early(task, begin_pipe);
        break;
    case PB_FLOW_REDIRECT:
        pb_wish_early(task, begin_stream);
        break;
    case PB_FLOW_INPUT:
        begin_stream(task);
        break;
    case PB_FLOW_KEEP:
        pb_atomic_begin(task);
        break;
    case PB_FLOW_LIMITS:
        begin_limits(task);
        break;
    case PB_FLOW_SEQ:
    case PB_FLOW_ALT:
    case PB_FLOW_EACH:
    case PB_FLOW_ACCEPT:
    case PB_FLOW_BLOCK:
        begin_first_child(task);
        break;
    case PB_FLOW_FINALLY:
        pb_wish_early(task, begin_first_child);
        break;
    case PB_FLOW_EXIT:
    case PB_FLOW_LET:
    case PB_FLOW_CAPTURE:
    case PB_FLOW_TEST:
    case PB_FLOW_STATUS:
    case PB_FLOW_IF:
    case PB_FLOW_FOR:
    case PB_FLOW_WHILE:
        pb_logic_begin(task);
        break;
    }
}

static gboolean holds_up_exit(const PbFlow *flow, const char *label)
{
    if (flow->kind == PB_FLOW_BLOCK)
        return g_strcmp0(flow->node->name, label) == 0;
    return flow->kind == PB_FLOW_PIPE || flow->kind == PB_FLOW_CAPTURE ||
           flow->kind == PB_FLOW_FINALLY || flow->kind == PB_FLOW_KEEP;
}

static void child_finished(PbTask *task, const PbTask *child)
{
    if (child->leaving && !task->out_of_time && !holds_up_exit(task->flow, child->label)) {
        leave_with(task, child);
        pb_task_finish(task, child->status);
        return;
    }
    switch (task->flow->kind) {
    case PB_FLOW_SEQ:
        continue_list(task, child, child->status == 0);
        break;
    case PB_FLOW_ALT:
        continue_list(task, child, child->status != 0);
        break;
    case PB_FLOW_EACH:
        continue_list(task, child, TRUE);
        break;
    case PB_FLOW_PIPE:
        stage_finished(task, child);
        break;
    case PB_FLOW_FINALLY:
        finally_child_finished(task, child);
        break;
    case PB_FLOW_KEEP:
        pb_atomic_child_finished(task, child);
        break;
    case PB_FLOW_ACCEPT:
        pb_task_finish(task, task->flow->node->accepted[child->status % PB_EXIT_CODES]
                                 ? 0
                                 : MAX(child->status, 1));
        break;
    case PB_FLOW_LIMITS:
        leave_with(task, child);
        pb_task_finish(task, task->out_of_time ? PB_STATUS_TIMED_OUT : child->status);
        break;
    case PB_FLOW_REDIRECT:
    case PB_FLOW_INPUT:
    case PB_FLOW_BLOCK:
        pb_task_finish(task, child->status);
        break;
    case PB_FLOW_CAPTURE:
    case PB_FLOW_IF:
    case PB_FLOW_FOR:
    case PB_FLOW_WHILE:
        pb_logic_child_finished(task, child);
        break;
    case PB_FLOW_EXIT:
    case PB_FLOW_LET:
    case PB_FLOW_TEST:
    case PB_FLOW_STATUS:
    case PB_FLOW_STEP:
        g_assert_not_reached();
    }
}

/* A stage may outlive the one before it, and must not take what it got for all of its input. */
static void keep_pipes_open(PbTask *pipe)
{
    for (guint i = 1; i < pipe->children->len; i++) {
        PbTask *writer = g_ptr_array_index(pipe->children, i - 1);
        PbTask *reader = g_ptr_array_index(pipe->children, i);

        if (writer->index + 1 == reader->index && !writer->finishing)
            reader->writers_end = pb_fd_steal(&writer->pipe_ends[1]);
    }
}

static void stop(PbTask *task)
{
    if (task->flow->kind == PB_FLOW_PIPE)
        keep_pipes_open(task);
    if (task->wish)
        pb_wish_withdraw(task);
    else if (task->recheck)
        pb_recheck_give_up(task);
    else if (task->keeping)
        g_cancellable_cancel(task->keeping);
    else if (task == task->run->unconfirmed)
        pb_atomic_give_up(task);
    else if (task->step)
        pb_step_task_stop(task);
    else if (task->opener || task->visit)
        pb_redirect_give_up(task);
    else if (task->cleaning_up)
        pb_task_limit_cleanup(task);
    else
        pb_task_stop_children(task);
}

const PbOrdering PB_ORDERING = {begin, child_finished, stop};
