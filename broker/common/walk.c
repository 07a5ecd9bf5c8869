#include "common/walk.h"

#include "common/cleanup.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/vfs.h>

enum {
    MAX_LINKS = 40, /* the kernel's own bound */
    PROC_TOP_INODE = 1,
};

typedef struct {
    PbWalk *walk;
    int fd;
    unsigned links;
    char rest[PATH_MAX];
} Cursor;

static int fail(int error)
{
    errno = error;
    return -1;
}

static bool is_on(int fd, unsigned long type)
{
    struct statfs fs;

    return fstatfs(fd, &fs) < 0 || (unsigned long)fs.f_type == type;
}

/* An ACL that lets somebody write shows in the group bits. A FUSE server can claim any owner. */
bool pb_walk_others_can_change(int fd, const struct stat *st, uid_t identity)
{
    return (st->st_uid != 0 && st->st_uid != identity) || (st->st_mode & (S_IWGRP | S_IWOTH)) ||
           is_on(fd, FUSE_SUPER_MAGIC);
}

static int record_name(char *path, const char *name)
{
    const size_t length = strlen(path);

    if (strcmp(name, ".") == 0)
        return 0;
    if (strcmp(name, "..") == 0) {
        char *slash = strrchr(path, '/');

        slash[slash == path] = '\0';
        return 0;
    }
    const int added =
        snprintf(path + length, PATH_MAX - length, "%s%s", length > 1 ? "/" : "", name);
    return (size_t)added < PATH_MAX - length ? 0 : fail(ENAMETOOLONG);
}

/* Takes `fd`. */
static int move_to(Cursor *cursor, int fd, const char *name)
{
    PbWalk *walk = cursor->walk;
    struct stat st;

    pb_fd_close(&cursor->fd);
    cursor->fd = fd;
    if (fd < 0 || fstat(fd, &st) < 0)
        return -1;
    if (walk->distrusts ? walk->distrusts(fd, &st, walk->data)
                        : pb_walk_others_can_change(fd, &st, walk->identity))
        walk->changeable = true;
    if (walk->hide_own && (st.st_uid == geteuid() || is_on(fd, PROC_SUPER_MAGIC)) && geteuid() != 0)
        return fail(EACCES);
    return record_name(walk->path, name);
}

static int move_to_root(Cursor *cursor)
{
    memcpy(cursor->walk->path, "/", sizeof "/");
    return move_to(cursor, open("/", O_PATH | O_DIRECTORY | O_CLOEXEC), ".");
}

/* A process's links in /proc lead wherever it points them, whoever owns them. Those at the top,
 * such as "mounts" and "self", are the kernel's. */
static bool is_of_a_process(const Cursor *cursor, int link)
{
    struct stat st;

    return is_on(link, PROC_SUPER_MAGIC) &&
           (fstat(cursor->fd, &st) < 0 || st.st_ino != PROC_TOP_INODE);
}

static int follow_link(Cursor *cursor, int link)
{
    const PbWalk *walk = cursor->walk;
    const size_t rest = strlen(cursor->rest);
    char target[PATH_MAX];

    if (walk->links == PB_LINKS_NONE || (walk->links == PB_LINKS_TRUSTED && walk->changeable) ||
        is_of_a_process(cursor, link))
        return fail(PB_WALK_UNSAFE);
    if (++cursor->links > MAX_LINKS)
        return fail(ELOOP);

    const ssize_t length = readlinkat(link, "", target, sizeof target);
    if (length <= 0)
        return length < 0 ? -1 : fail(ENOENT);
    if ((size_t)length + rest >= sizeof cursor->rest)
        return fail(ENAMETOOLONG);
    memmove(cursor->rest + length, cursor->rest, rest + 1);
    memcpy(cursor->rest, target, (size_t)length);
    return target[0] == '/' ? move_to_root(cursor) : 0;
}

/* Moves the next component from the rest to `name`: "." when there is none. */
static int take_name(Cursor *cursor, char name[NAME_MAX + 1])
{
    const char *start = cursor->rest + strspn(cursor->rest, "/");
    const size_t length = strcspn(start, "/");

    if (length > NAME_MAX)
        return fail(ENAMETOOLONG);
    (void)snprintf(name, NAME_MAX + 1, "%.*s", length ? (int)length : 1, length ? start : ".");
    memmove(cursor->rest, start + length, strlen(start + length) + 1);
    return 0;
}

static int advance(Cursor *cursor, bool to_parent, char name[NAME_MAX + 1])
{
    while (take_name(cursor, name) == 0) {
        const bool last = cursor->rest[0] == '\0';
        pb_autofd int next = openat(cursor->fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
        struct stat st;

        if (next < 0)
            return last && to_parent && errno == ENOENT ? 0 : -1;
        if (fstat(next, &st) < 0)
            return -1;
        if (S_ISLNK(st.st_mode)) {
            if (follow_link(cursor, next) < 0)
                return -1;
            continue;
        }
        if (!(last && to_parent) && move_to(cursor, pb_fd_steal(&next), name) < 0)
            return -1;
        if (last)
            return 0;
    }
    return -1;
}

static int begin(Cursor *cursor, const char *path)
{
    PbWalk *walk = cursor->walk;

    if (walk->from_here)
        return move_to(cursor, open(".", O_PATH | O_DIRECTORY | O_CLOEXEC), ".");
    walk->changeable = false;
    walk->path[0] = '\0';
    return path[0] == '/' ? move_to_root(cursor) : fail(EINVAL);
}

static int walk_to(PbWalk *walk, const char *path, bool to_parent, char name[NAME_MAX + 1])
{
    Cursor cursor = {.walk = walk, .fd = -1};

    if (strlen(path) >= sizeof cursor.rest)
        return fail(ENAMETOOLONG);
    memcpy(cursor.rest, path, strlen(path) + 1);
    if (begin(&cursor, path) < 0 || advance(&cursor, to_parent, name) < 0)
        pb_fd_close(&cursor.fd);
    return cursor.fd;
}

int pb_walk_path(PbWalk *walk, const char *path)
{
    char name[NAME_MAX + 1];

    return walk_to(walk, path, false, name);
}

int pb_walk_parent(PbWalk *walk, const char *path, char name[NAME_MAX + 1])
{
    return walk_to(walk, path, true, name);
}

static bool is_plain_file(const struct stat *st)
{
    return S_ISREG(st->st_mode) && st->st_nlink == 1;
}

static int open_changeable(int directory, const char *name, int flags, mode_t mode)
{
    struct stat named;
    struct stat opened;

    /* Opening a FIFO or a device is an effect already, so look first. */
    if (fstatat(directory, name, &named, AT_SYMLINK_NOFOLLOW) == 0 && !is_plain_file(&named))
        return fail(S_ISDIR(named.st_mode) ? EISDIR : PB_WALK_UNSAFE);

    pb_autofd int fd = openat(directory, name, (flags & ~O_TRUNC) | O_NONBLOCK, mode);
    if (fd < 0)
        return errno == ELOOP || errno == ENXIO ? fail(PB_WALK_UNSAFE) : -1;

    /* Count the links through the name: a planted hard link may be gone from it by now. */
    if (fstat(fd, &opened) < 0 || fstatat(directory, name, &named, AT_SYMLINK_NOFOLLOW) < 0)
        return -1;
    if (!is_plain_file(&named) || named.st_dev != opened.st_dev || named.st_ino != opened.st_ino)
        return fail(PB_WALK_UNSAFE);
    if (fcntl(fd, F_SETFL, flags & O_APPEND) < 0 || ((flags & O_TRUNC) && ftruncate(fd, 0) < 0))
        return -1;
    return pb_fd_steal(&fd);
}

int pb_walk_open(PbWalk *walk, const char *path, int flags, mode_t mode)
{
    char name[NAME_MAX + 1];
    pb_autofd int directory = pb_walk_parent(walk, path, name);

    if (directory < 0)
        return -1;
    flags |= O_NOFOLLOW | O_NOCTTY | O_CLOEXEC;
    if (walk->changeable)
        return open_changeable(directory, name, flags, mode);
    return openat(directory, name, flags, mode);
}

const char *pb_walk_strerror(int error)
{
    if (error == PB_WALK_UNSAFE)
        return "the path goes through a link or a special file that somebody else could have "
               "planted; name the real file";
    return strerror(error);
}
