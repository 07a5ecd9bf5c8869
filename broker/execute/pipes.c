#include "execute/pipes.h"

#include "base/error.h"
#include "common/cleanup.h"
#include "execute/aside.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

gboolean pb_pipe_open(int ends[2], gboolean others_read, gboolean others_write, GError **error)
{
    if (pipe2(ends, O_CLOEXEC) < 0)
        return pb_fail_errno(error, "make a pipe");
    fchmod(ends[0], S_IRUSR | S_IWUSR | (others_read ? S_IROTH : 0) | (others_write ? S_IWOTH : 0));
    return TRUE;
}

static void close_ends(gpointer data)
{
    g_autofree int *ends = data;

    for (const int *end = ends; *end >= 0; end++)
        close(*end);
}

void pb_pipe_close(int *ends, guint count)
{
    g_autofree int *open = g_new(int, count + 1);
    guint found = 0;

    for (guint i = 0; i < count; i++) {
        if (ends[i] >= 0)
            open[found++] = pb_fd_steal(&ends[i]);
    }
    open[found] = -1;
    if (found)
        pb_aside_run(close_ends, NULL, g_steal_pointer(&open));
}

gboolean pb_pipe_open_two_way(int ends[2], GError **error)
{
    return socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ||
           pb_fail_errno(error, "make a socket");
}

gboolean pb_pipe_open_for_bus(int ends[2], GError **error)
{
    if (!pb_pipe_open_two_way(ends, error))
        return FALSE;
    /* The reader can then send nothing back, and so no descriptor either. */
    shutdown(ends[0], SHUT_WR);
    return TRUE;
}

/* What the daemon prints passes through no process of the requester's. */
static gboolean gets_pipe(const PbStep *step)
{
    return step->work != PB_WORK_PRINT;
}

static gboolean has_other_than_root(const PbPlan *plan, const PbFlow *flow)
{
    for (guint i = flow->first_step; i < flow->end_step; i++) {
        if (gets_pipe(pb_plan_get_step(plan, i)) && !pb_plan_get_step(plan, i)->account->is_root)
            return TRUE;
    }
    return FALSE;
}

gboolean pb_pipe_open_between(int ends[2], const PbPlan *plan, const PbFlow *writer,
                              const PbFlow *reader, GError **error)
{
    return pb_pipe_open(ends, reader && has_other_than_root(plan, reader),
                        has_other_than_root(plan, writer), error);
}

gboolean pb_pipe_may_be_owned(const PbPlan *plan, const PbFlow *writer, const PbFlow *reader)
{
    const char *previous = NULL;
    gboolean mixed = FALSE;
    gboolean gains = FALSE;

    for (guint i = reader->first_step; i < reader->end_step; i++) {
        const PbStep *step = pb_plan_get_step(plan, i);

        if (!gets_pipe(step))
            continue;
        mixed |= previous && !g_str_equal(step->account->name, previous);
        previous = step->account->name;
        gains |= !step->account->is_root && (writer || step->escalated);
    }
    return !mixed || !gains || (writer && has_other_than_root(plan, writer));
}
