#include "execute/run.h"

#include "common/cleanup.h"
#include "execute/atomic.h"
#include "execute/order.h"
#include "execute/redirect.h"
#include "execute/step.h"
#include "execute/workspace.h"

#include <fcntl.h>

void pb_run_permit(PbRun *run, const PbStep *step, const PbFault *fault)
{
    pb_step_task_permit(g_steal_pointer(&run->starting[step->number - 1]), fault);
}

void pb_run_permit_file(PbRun *run, const PbFile *file, const PbFault *fault)
{
    pb_redirect_permit(g_steal_pointer(&run->opening[file->number - 1]), fault);
}

void pb_run_confirm(PbRun *run)
{
    pb_atomic_confirm(run->unconfirmed);
}

static void on_deadline(gpointer data)
{
    PbRun *run = data;

    run->deadline_timer = 0;
    run->deadline = 0;
    run->observer->timed_out(run->data);
    pb_run_stop(run, 0);
}

void pb_run_pause(PbRun *run, gboolean paused)
{
    PbSite *site = &run->site;

    if (site->pause_began)
        site->paused += g_get_monotonic_time() - site->pause_began;
    site->pause_began = paused ? g_get_monotonic_time() : 0;
    g_clear_handle_id(&run->deadline_timer, g_source_remove);
    if (!paused && run->deadline)
        run->deadline_timer = g_timeout_add_once(
            (guint)(MAX(run->deadline - pb_site_get_time(site), 0) / G_TIME_SPAN_MILLISECOND),
            on_deadline, run);
}

PbRun *pb_run_start(const PbRunSetup *setup, const PbRunObserver *observer, gpointer data)
{
    PbRun *run = g_new0(PbRun, 1);

    run->site = (PbSite){
        .job = setup->job,
        .plan = setup->plan,
        .answered = setup->answered,
        .settings = setup->settings,
        .drains = {setup->drains[0], setup->drains[1]},
        .lifeline = setup->lifeline,
        .terminal = setup->terminal,
        .workspaces = pb_workspaces_new(),
        .lingering = g_ptr_array_new_with_free_func((GDestroyNotify)pb_channel_free),
    };
    run->site.directories = pb_directories_new(&run->site);
    run->order = &PB_ORDERING;
    run->setup = *setup;
    run->observer = observer;
    run->data = data;
    run->starting = g_new0(PbTask *, pb_plan_count_steps(setup->plan));
    run->opening = g_new0(PbTask *, pb_plan_count_files(setup->plan));
    run->null = open("/dev/null", O_RDWR | O_CLOEXEC);
    run->values = pb_values_new();
    run->began = pb_site_get_time(&run->site);
    run->deadline = run->began + setup->seconds * G_TIME_SPAN_SECOND;
    pb_run_pause(run, FALSE);

    const PbPlace place = {
        .fds = {run->null, setup->outputs[0], setup->outputs[1]},
        .deadline = run->deadline,
    };
    run->root = pb_task_new(run, pb_plan_get_flow(setup->plan), &place);
    return run;
}

void pb_run_stop(PbRun *run, int signal_number)
{
    run->site.stop_signal = signal_number;
    if (run->root)
        pb_task_stop(run->root);
    run->site.stop_signal = 0;
}

void pb_run_free(PbRun *run)
{
    g_clear_pointer(&run->site.spare, pb_channel_free);
    g_clear_pointer(&run->site.own_helper, pb_channel_free);
    g_ptr_array_unref(run->site.lingering);
    pb_directories_free(run->site.directories);
    pb_workspaces_free(run->site.workspaces);
    pb_fd_close(&run->null);
    pb_values_free(run->values);
    g_clear_handle_id(&run->deadline_timer, g_source_remove);
    g_free(run->starting);
    g_free(run->opening);
    g_free(run);
}
