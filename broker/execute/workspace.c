#include "execute/workspace.h"

#include "common/cleanup.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>

typedef struct {
    dev_t device;
    ino_t inode;
    int fd;
    guint steps;
} Hold;

struct PbWorkspaces {
    GArray *holds;
};

PbWorkspaces *pb_workspaces_new(void)
{
    PbWorkspaces *workspaces = g_new0(PbWorkspaces, 1);

    workspaces->holds = g_array_new(FALSE, FALSE, sizeof(Hold));
    return workspaces;
}

void pb_workspaces_free(PbWorkspaces *workspaces)
{
    g_array_unref(workspaces->holds);
    g_free(workspaces);
}

int pb_workspaces_try_lock(PbWorkspaces *workspaces, int directory)
{
    struct statx st;

    /* Unlike fstat(2), this does not ask a file system's server, which might never answer. */
    if (statx(directory, "", AT_EMPTY_PATH | AT_STATX_DONT_SYNC, STATX_INO, &st) < 0)
        return -1;

    const dev_t device = makedev(st.stx_dev_major, st.stx_dev_minor);
    for (guint i = 0; i < workspaces->holds->len; i++) {
        Hold *hold = &g_array_index(workspaces->holds, Hold, i);

        if (hold->device == device && hold->inode == st.stx_ino) {
            hold->steps++;
            return hold->fd;
        }
    }

    pb_autofd int fd = fcntl(directory, F_DUPFD_CLOEXEC, 0);
    if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0)
        return -1;

    const Hold hold = {device, st.stx_ino, fd, 1};
    g_array_append_val(workspaces->holds, hold);
    return pb_fd_steal(&fd);
}

void pb_workspaces_unlock(PbWorkspaces *workspaces, int locked)
{
    for (guint i = 0; i < workspaces->holds->len; i++) {
        Hold *hold = &g_array_index(workspaces->holds, Hold, i);

        if (hold->fd == locked && --hold->steps == 0) {
            flock(locked, LOCK_UN);
            close(locked);
            g_array_remove_index_fast(workspaces->holds, i);
            return;
        }
    }
}
