#include "resolve/logs.h"

#include "common/cleanup.h"
#include "common/open-file.h"
#include "common/walk.h"

#include <errno.h>
#include <grp.h>
#include <sys/xattr.h>

enum {
    MAX_GROUPS = 1024,
};

static gboolean is_member(const PbAccount *account, gid_t group)
{
    gid_t groups[MAX_GROUPS];
    int count = MAX_GROUPS;
    gboolean found = getgrouplist(account->user, account->gid, groups, &count) < 0;

    for (int i = 0; !found && i < count; i++)
        found = groups[i] == group;
    return found;
}

/* Log directories often belong to a service or its group, so only the requester's rights count. An
 * ACL that lets somebody write shows in the group bits. */
static bool requester_can_change(int fd, const struct stat *st, const void *data)
{
    const PbAccount *requester = data;
    char path[PB_FD_PATH_SIZE];

    return S_ISDIR(st->st_mode) &&
           (st->st_uid == requester->uid || (st->st_mode & S_IWOTH) ||
            ((st->st_mode & S_IWGRP) &&
             (getxattr(pb_fd_path(fd, path), "system.posix_acl_access", NULL, 0) >= 0 ||
              is_member(requester, st->st_gid))));
}

/* Returns 0 or an errno. `walk` then tells how far it came. */
static int walk_to(PbWalk *walk, const char *path, const PbAccount *requester)
{
    struct stat st;

    *walk = (PbWalk){.hide_own = true, .distrusts = requester_can_change, .data = requester};

    pb_autofd int fd = pb_walk_path(walk, path);
    if (fd < 0 || fstat(fd, &st) < 0)
        return errno;
    return S_ISREG(st.st_mode) || S_ISDIR(st.st_mode) ? 0 : EINVAL;
}

PbLogSight pb_logs_look(const char *path, const PbAccount *requester)
{
    g_autofree char *directory = g_path_get_dirname(path);
    PbWalk logs;
    PbWalk walk;
    PbWalk parent;
    const int cause = walk_to(&walk, path, requester);

    if (walk_to(&logs, PB_LOG_DIRECTORY, requester) != 0 || walk.changeable ||
        !pb_path_is_within(walk.path, logs.path))
        return PB_LOG_NOT;
    if (cause == 0 || cause == ENOENT)
        return PB_LOG_SEEN;
    return cause == EACCES && walk_to(&parent, directory, requester) == 0 &&
                   g_str_equal(parent.path, walk.path)
               ? PB_LOG_UNSEEN
               : PB_LOG_NOT;
}
