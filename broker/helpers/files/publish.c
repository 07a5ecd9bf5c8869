#include "helpers/files/publish.h"

#include "common/cleanup.h"
#include "common/open-file.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <linux/limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/random.h>
#include <sys/xattr.h>

#define ACCESS_LIST "system.posix_acl_access"

/* Capabilities and integrity signatures vouch for the old content, and stay behind with it. */
static const char *const kept_attributes[] = {
    ACCESS_LIST, "system.nfs4_acl", "security.selinux", "security.SMACK64", "user.*",
};

/* From here on the draft has a name to clean up, so a polite signal waits for the exit. */
static int choose_name(PbNewFile *draft)
{
    uint64_t number;
    sigset_t all;

    if (sigfillset(&all) < 0 || sigprocmask(SIG_BLOCK, &all, NULL) < 0 ||
        getrandom(&number, sizeof number, 0) < 0)
        return -1;
    (void)snprintf(draft->name, sizeof draft->name, ".planbroker-%016" PRIx64 "~", number);
    return 0;
}

int pb_new_file_open(PbNewFile *draft, int directory)
{
    *draft = (PbNewFile){.directory = directory};
    draft->fd = openat(directory, ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (draft->fd < 0 && errno == EOPNOTSUPP && choose_name(draft) == 0)
        draft->fd = openat(directory, draft->name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600);
    return draft->fd < 0 ? -1 : 0;
}

int pb_new_file_append(PbNewFile *draft, const char *bytes, size_t length)
{
    while (length > 0) {
        const ssize_t written = write(draft->fd, bytes, length);

        if (written < 0)
            return -1;
        bytes += written;
        length -= (size_t)written;
    }
    return 0;
}

static bool is_kept(const char *attribute)
{
    for (size_t i = 0; i < PB_COUNT(kept_attributes); i++) {
        if (fnmatch(kept_attributes[i], attribute, 0) == 0)
            return true;
    }
    return false;
}

int pb_set_attribute(int fd, const char *name, const char *value, size_t length)
{
    static char present[XATTR_SIZE_MAX];
    char path[PB_FD_PATH_SIZE];

    /* Setting a label takes a permission even when it changes nothing. */
    if (getxattr(pb_fd_path(fd, path), name, present, sizeof present) == (ssize_t)length &&
        memcmp(value, present, length) == 0)
        return 0;
    return setxattr(path, name, value, length, 0);
}

static int copy_attribute(const char *from, int to, const char *attribute)
{
    static char wanted[XATTR_SIZE_MAX];
    const ssize_t length = getxattr(from, attribute, wanted, sizeof wanted);

    return length < 0 ? -1 : pb_set_attribute(to, attribute, wanted, (size_t)length);
}

int pb_new_file_inherit(PbNewFile *draft, int original, const struct stat *st)
{
    static char names[XATTR_LIST_MAX];
    char path[PB_FD_PATH_SIZE];

    if (fchown(draft->fd, st->st_uid, st->st_gid) < 0)
        return -1;
    /* The directory's default list must not open the file to more people than before. */
    if (fremovexattr(draft->fd, ACCESS_LIST) < 0 && errno != ENODATA && errno != EOPNOTSUPP)
        return -1;

    const ssize_t length = listxattr(pb_fd_path(original, path), names, sizeof names);
    if (length < 0)
        return errno == EOPNOTSUPP ? 0 : -1;
    for (const char *name = names; name < names + length; name += strlen(name) + 1) {
        if (is_kept(name) && copy_attribute(path, draft->fd, name) < 0)
            return -1;
    }
    return 0;
}

int pb_new_file_finish(PbNewFile *draft, mode_t mode)
{
    return fchmod(draft->fd, mode) < 0 ? -1 : fsync(draft->fd);
}

static int link_as(const PbNewFile *draft, const char *name)
{
    char path[PB_FD_PATH_SIZE];

    return linkat(AT_FDCWD, pb_fd_path(draft->fd, path), draft->directory, name, AT_SYMLINK_FOLLOW);
}

int pb_sync_directory(int directory)
{
    pb_autofd int fd = openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);

    if (fd >= 0)
        (void)fsync(fd);
    return 0;
}

static int rename_to(PbNewFile *draft, const char *name, unsigned flags)
{
    if (renameat2(draft->directory, draft->name, draft->directory, name, flags) < 0)
        return -1;
    draft->name[0] = '\0';
    return pb_sync_directory(draft->directory);
}

int pb_new_file_publish_new(PbNewFile *draft, const char *name)
{
    /* FAT has no hard links, and NFS no RENAME_NOREPLACE. */
    if (draft->name[0] != '\0' && rename_to(draft, name, RENAME_NOREPLACE) == 0)
        return 0;
    return link_as(draft, name) < 0 ? -1 : pb_sync_directory(draft->directory);
}

int pb_new_file_publish_over(PbNewFile *draft, const char *name)
{
    if (draft->name[0] == '\0' && (choose_name(draft) < 0 || link_as(draft, draft->name) < 0))
        return -1;
    return rename_to(draft, name, 0);
}

void pb_new_file_close(PbNewFile *draft)
{
    if (draft->fd >= 0 && draft->name[0] != '\0')
        (void)unlinkat(draft->directory, draft->name, 0);
    pb_fd_close(&draft->fd);
}
