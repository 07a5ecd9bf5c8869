#include "execute/redirect.h"

#include "execute/keeping.h"
#include "execute/pipes.h"
#include "execute/recheck.h"
#include "spawn/sealed-file.h"

#include <string.h>
#include <unistd.h>

enum {
    STATUS_FILE_NOT_OPENED = 1,
};

static void begin_with_input(PbTask *task, int fd, gboolean may_be_owned)
{
    PbPlace *place = &pb_task_add_child(task, 0)->place;

    place->fds[STDIN_FILENO] = fd;
    place->own_input = may_be_owned;
}

/* `file` is the one that `fd` leads to, or NULL. */
static void begin_with_output(PbTask *task, int fd, const PbFile *file)
{
    const PbStreams streams = task->flow->node->streams;
    PbPlace *place = &pb_task_add_child(task, 0)->place;

    for (int stream = STDOUT_FILENO; stream <= STDERR_FILENO; stream++) {
        if (streams == (stream == STDOUT_FILENO ? PB_STREAMS_STDERR : PB_STREAMS_STDOUT))
            continue;
        place->fds[stream] = fd;
        place->files[stream] = file;
    }
}

static void end_unopened(PbTask *task, const char *problem, const PbFault *fault)
{
    PbRun *run = task->run;
    g_autofree char *why = g_strdup(fault ? fault->message : problem);
    const PbFault failure = {fault ? fault->code : PB_ERROR_NONE, why};

    pb_task_give_up_steps(task, STATUS_FILE_NOT_OPENED, why);
    run->observer->file_failed(task->file, why, run->data);
    pb_task_finish(task, STATUS_FILE_NOT_OPENED);
    if (failure.code)
        pb_task_fail(task, &failure);
}

static void on_opened(int fd, const char *problem, const PbFault *fault, gpointer data)
{
    PbTask *task = data;

    if (fd < 0) {
        end_unopened(task, problem, fault);
        return;
    }
    g_clear_pointer(&task->opener, pb_opener_free);
    task->parcel = fd;
    if (task->flow->kind == PB_FLOW_INPUT)
        begin_with_input(task, fd, FALSE);
    else
        begin_with_output(task, fd, task->file);
}

static void on_arrived(const PbAnchor *anchor, const char *problem, const PbFault *fault,
                       gpointer data)
{
    PbTask *task = data;

    task->visit = NULL;
    if (anchor)
        task->opener = pb_opener_open_file(&task->run->site, task->file, anchor,
                                           task->place.deadline, on_opened, task);
    else
        end_unopened(task, problem, fault);
}

static void on_kept(PbTask *task, const PbFault *fault)
{
    if (fault || task->stopped)
        end_unopened(task, "stopped before the file was opened", fault);
    else
        task->visit = pb_directories_visit_file(task->run->site.directories, task->file,
                                                task->place.deadline, on_arrived, task);
}

void pb_redirect_permit(PbTask *task, const PbFault *fault)
{
    if (fault || task->stopped)
        on_kept(task, fault);
    else
        pb_keeping_begin(task, on_kept);
}

static void ask_for_permit(PbTask *task)
{
    task->run->opening[task->flow->file] = task;
    task->run->observer->file_opening(task->file, task->run->data);
}

void pb_redirect_give_up(PbTask *task)
{
    pb_task_finish(task, STATUS_FILE_NOT_OPENED);
}

/* Approved text travels in a sealed file: the reader of a pipe could write to it too. */
static void begin_with_text(PbTask *task, const char *text)
{
    g_autoptr(GError) error = NULL;

    task->text = pb_sealed_file_new(text, strlen(text), &error);
    if (task->text >= 0) {
        begin_with_input(task, task->text, TRUE);
        return;
    }
    pb_task_finish(task, PB_STATUS_REFUSED);
    pb_task_fail(task, &(PbFault){PB_ERROR_ESCALATOR_FAILED, error->message});
}

void pb_redirect_begin(PbTask *task)
{
    PbRun *run = task->run;
    const PbPlan *plan = run->site.plan;
    const PbNode *node = task->flow->node;

    const int stream = node->target == PB_TARGET_STDOUT ? STDOUT_FILENO : STDERR_FILENO;

    if (task->file) {
        g_assert(task->file->use != PB_USE_OPEN);
        pb_recheck_begin(task, ask_for_permit);
    } else if (node->input == PB_INPUT_TEXT) {
        begin_with_text(task, task->filling ? task->filling->leaf->text : node->text);
    } else if (node->input == PB_INPUT_REQUESTER) {
        begin_with_input(task, run->setup.requester_input,
                         pb_pipe_may_be_owned(plan, NULL, pb_plan_get_flow(plan)));
    } else if (node->target == PB_TARGET_DEV_NULL) {
        begin_with_output(task, run->null, NULL);
    } else {
        begin_with_output(task, task->place.fds[stream], task->place.files[stream]);
    }
}
