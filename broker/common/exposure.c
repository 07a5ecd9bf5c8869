#include "common/exposure.h"

#include "common/cleanup.h"
#include "common/open-file.h"
#include "common/walk.h"

#include <sys/xattr.h>

enum {
    GROUP_SHIFT = 3,
    OWNER_SHIFT = 6,
};

static bool may_have_access_list(int fd)
{
    char path[PB_FD_PATH_SIZE];

    return getxattr(pb_fd_path(fd, path), "system.posix_acl_access", NULL, 0) >= 0 ||
           (errno != ENODATA && errno != EOPNOTSUPP);
}

bool pb_exposure_grants(int fd, const struct stat *st, uid_t viewer, mode_t rights)
{
    const mode_t wanted =
        st->st_uid == viewer ? rights << OWNER_SHIFT : rights << GROUP_SHIFT | rights;

    return (st->st_mode & wanted) == wanted && (st->st_uid == viewer || !may_have_access_list(fd));
}

static bool is_closed(int fd, const struct stat *st, const void *viewer)
{
    return !pb_exposure_grants(fd, st, *(const uid_t *)viewer, S_IXOTH);
}

bool pb_exposure_reaches(const char *path, int directory, uid_t viewer)
{
    PbWalk walk = {.links = PB_LINKS_NONE, .distrusts = is_closed, .data = &viewer};
    pb_autofd int named = pb_walk_path(&walk, path);
    struct stat found;
    struct stat held;

    return named >= 0 && !walk.changeable && fstat(named, &found) == 0 &&
           fstat(directory, &held) == 0 && pb_is_same_file(&found, &held);
}
