#include "execute/workspace.h"

#include "common/cleanup.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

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
    struct stat st;

    if (fstat(directory, &st) < 0)
        return -1;
    for (guint i = 0; i < workspaces->holds->len; i++) {
        Hold *hold = &g_array_index(workspaces->holds, Hold, i);

        if (hold->device == st.st_dev && hold->inode == st.st_ino) {
            hold->steps++;
            return hold->fd;
        }
    }

    pb_autofd int fd = fcntl(directory, F_DUPFD_CLOEXEC, 0);
    if (fd < 0 || flock(fd, LOCK_EX | LOCK_NB) < 0)
        return -1;

    const Hold hold = {st.st_dev, st.st_ino, fd, 1};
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
