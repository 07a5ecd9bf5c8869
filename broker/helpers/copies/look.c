#include "helpers/copies/look.h"

#include "common/cleanup.h"
#include "common/exposure.h"
#include "common/open-file.h"
#include "common/walk.h"
#include "helpers/copies/attributes.h"

#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>

enum {
    SIGHT = PB_IMAGE_SEEN_BY_ALL | PB_IMAGE_SEEN_BY_REQUESTER,
};

typedef struct {
    uid_t requester;
    uint64_t content_bytes; /* these two are what is left */
    unsigned files;
    uint32_t origin;
    char path[PATH_MAX]; /* of the file at hand */
} Look;

/* A directory, and how the names in it are to be looked at. */
typedef struct {
    int fd;
    bool changeable;
    uint32_t flags;
    unsigned level;
} Folder;

static int fail(int cause)
{
    errno = cause;
    return -1;
}

/* Those bits of `sight` whose viewer has `rights` on the file. */
static uint32_t narrow(const Look *look, uint32_t sight, int fd, const struct stat *st,
                       mode_t rights)
{
    if (!(sight & PB_IMAGE_SEEN_BY_ALL) || !pb_exposure_grants(fd, st, PB_EVERYONE, rights))
        sight &= ~(uint32_t)PB_IMAGE_SEEN_BY_ALL;
    if (!pb_exposure_grants(fd, st, look->requester, rights))
        sight &= ~(uint32_t)PB_IMAGE_SEEN_BY_REQUESTER;
    return sight & SIGHT;
}

static int append_name(char path[PATH_MAX], const char *name)
{
    const size_t length = strlen(path);
    const int added =
        snprintf(path + length, PATH_MAX - length, "%s%s", length > 1 ? "/" : "", name);

    return (size_t)added < PATH_MAX - length ? 0 : fail(ENAMETOOLONG);
}

static PbImageHeader describe(uint32_t origin, const struct stat *st, uint32_t flags)
{
    return (PbImageHeader){
        .origin = origin,
        .flags = flags,
        .mode = st->st_mode,
        .uid = st->st_uid,
        .gid = st->st_gid,
        .links = (uint32_t)st->st_nlink,
        .nanoseconds = (uint32_t)st->st_mtim.tv_nsec,
        .seconds = st->st_mtim.tv_sec,
        .size = S_ISCHR(st->st_mode) || S_ISBLK(st->st_mode) ? st->st_rdev : (uint64_t)st->st_size,
        .device = st->st_dev,
        .inode = st->st_ino,
    };
}

/* A file that somebody writes meanwhile is taken as far as it went. */
static int write_with_content(Look *look, int fd, PbImageItem *item)
{
    const size_t size = item->header.size;
    char path[PB_FD_PATH_SIZE];
    pb_autofd int reader = open(pb_fd_path(fd, path), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    pb_autofree char *content = reader < 0 ? NULL : malloc(size + 1);
    ssize_t got = content ? 1 : -1;
    size_t length = 0;

    while (got > 0 && length < size && (got = read(reader, content + length, size - length)) > 0)
        length += (size_t)got;
    if (got < 0)
        return -1;
    look->content_bytes -= length;
    item->header.flags |= PB_IMAGE_CONTENT;
    item->header.content_bytes = length;
    item->content = content;
    pb_image_write(stdout, item);
    return 0;
}

static int write_link(int fd, PbImageItem item)
{
    char target[PATH_MAX];
    const ssize_t length = readlinkat(fd, "", target, sizeof target);

    if (length < 0)
        return -1;
    item.header.flags |= PB_IMAGE_CONTENT;
    item.header.content_bytes = (uint64_t)length;
    item.content = target;
    pb_image_write(stdout, &item);
    return 0;
}

static int is_child(const struct dirent *entry)
{
    return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int visit(Look *look, const Folder *folder, const char *name);

/* NOLINTBEGIN(misc-no-recursion): bounded by PB_IMAGE_MAX_LEVELS */
static int visit_child(Look *look, const Folder *folder, const char *name)
{
    const size_t length = strlen(look->path);

    if (folder->changeable)
        return fail(ENOTEMPTY);
    if (folder->level > PB_IMAGE_MAX_LEVELS || look->files == 0)
        return fail(E2BIG);
    look->files--;

    const int result = append_name(look->path, name) < 0 ? -1 : visit(look, folder, name);
    look->path[length] = '\0';
    return result;
}

static int write_directory(Look *look, const Folder *inner, PbImageItem *item)
{
    pb_autofree struct dirent **names = NULL;
    const int count = scandirat(inner->fd, ".", &names, is_child, alphasort);
    int result = count < 0 ? -1 : 0;

    item->header.size = (uint64_t)count;
    if (result == 0)
        pb_image_write(stdout, item);
    for (int i = 0; i < count; i++) {
        if (result == 0 && (inner->flags & PB_IMAGE_TREE))
            result = visit_child(look, inner, names[i]->d_name);
        free(names[i]);
    }
    return result;
}

static uint32_t describe_mount(const struct statfs *fs)
{
    return (fs->f_flags & ST_NOSUID ? PB_IMAGE_NOSUID : 0) |
           (fs->f_flags & ST_NODEV ? PB_IMAGE_NODEV : 0);
}

int pb_look_at_folder(int fd, PbImageHeader *header)
{
    struct statfs fs;
    struct stat st;

    if (fstat(fd, &st) < 0 || fstatfs(fd, &fs) < 0)
        return -1;
    *header = describe(header->origin, &st, PB_IMAGE_FOLDER | describe_mount(&fs));
    return 0;
}

static int check_mount(int fd, const Folder *folder, PbImageHeader *header)
{
    struct statx file;
    struct statfs fs;

    if (statx(fd, "", AT_EMPTY_PATH, 0, &file) < 0 || fstatfs(fd, &fs) < 0)
        return -1;
    if (fs.f_type == PROC_SUPER_MAGIC || fs.f_type == SYSFS_MAGIC)
        return fail(ENOTSUP);
    header->flags |= describe_mount(&fs);
    return folder->level > 0 && (file.stx_attributes & STATX_ATTR_MOUNT_ROOT) ? fail(EBUSY) : 0;
}

static int visit(Look *look, const Folder *folder, const char *name)
{
    pb_autofd int fd = openat(folder->fd, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    PbImageItem item = {{look->origin, folder->flags}, look->path};
    struct stat opened;
    struct stat st;

    if (fd < 0 && errno == ENOENT) {
        pb_image_write(stdout, &item);
        return 0;
    }
    /* The links are counted through the name: a planted one may be gone from the open file. */
    if (fd < 0 || fstat(fd, &opened) < 0 || fstatat(folder->fd, name, &st, AT_SYMLINK_NOFOLLOW) < 0)
        return -1;
    if (!pb_is_same_file(&opened, &st))
        return fail(ESTALE);
    /* Each bit for reading comes after that for seeing. */
    item.header = describe(look->origin, &st,
                           folder->flags | narrow(look, folder->flags, fd, &st, S_IROTH) << 1);
    if (check_mount(fd, folder, &item.header) < 0 || pb_attributes_read(fd, &item) < 0)
        return -1;
    if (S_ISDIR(st.st_mode)) {
        const Folder inner = {fd,
                              folder->changeable || pb_walk_others_can_change(fd, &st, geteuid()),
                              (folder->flags & (PB_IMAGE_TREE | PB_IMAGE_BARE)) |
                                  narrow(look, folder->flags, fd, &st, S_IROTH | S_IXOTH),
                              folder->level + 1};

        return write_directory(look, &inner, &item);
    }
    if (folder->changeable && st.st_nlink != 1)
        return fail(PB_WALK_UNSAFE);
    if (S_ISLNK(st.st_mode))
        return write_link(fd, item);
    if (S_ISREG(st.st_mode) && !(folder->flags & PB_IMAGE_BARE) &&
        item.header.size <= look->content_bytes)
        return write_with_content(look, fd, &item);
    pb_image_write(stdout, &item);
    return 0;
}
/* NOLINTEND(misc-no-recursion) */

static int visit_root(Look *look, const PbWalk *walk, int directory, const char *name,
                      uint32_t flags)
{
    Folder folder = {directory, walk->changeable,
                     (flags & (PB_IMAGE_TREE | PB_IMAGE_BARE)) | PB_IMAGE_ROOT};
    pb_autofd int above = name[0] ? -1 : openat(directory, "..", O_PATH | O_CLOEXEC);
    PbImageItem holder = {{look->origin}, "/"};

    if (pb_look_at_folder(name[0] ? directory : above, &holder.header) < 0)
        return -1;
    pb_image_write(stdout, &holder);
    if (pb_exposure_reaches(walk->path, directory, PB_EVERYONE))
        folder.flags |= PB_IMAGE_SEEN_BY_ALL;
    if (pb_exposure_reaches(walk->path, directory, look->requester))
        folder.flags |= PB_IMAGE_SEEN_BY_REQUESTER;
    memcpy(look->path, walk->path, sizeof look->path);
    return name[0] && append_name(look->path, name) < 0
               ? -1
               : visit(look, &folder, name[0] ? name : ".");
}

static PbWalk begin_walk(void)
{
    return (PbWalk){.identity = geteuid(), .links = PB_LINKS_TRUSTED};
}

/* Whether a walk has failed as it would for the step. */
static bool leads_nowhere(void)
{
    return errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
}

static int visit_referent(Look *look, const char *path, uint32_t flags)
{
    PbWalk walk = begin_walk();
    char name[NAME_MAX + 1];
    pb_autofd int directory = pb_walk_parent(&walk, path, name);

    if (directory < 0)
        return leads_nowhere() ? 0 : -1;
    /* A link can lead to "dir/" or to "..". */
    if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0) {
        pb_fd_close(&directory);
        directory = pb_walk_path(&walk, path);
        name[0] = '\0';
    }
    return directory < 0 ? -1 : visit_root(look, &walk, directory, name, flags);
}

static bool is_directory(int fd)
{
    struct stat st;

    return fd >= 0 && fstat(fd, &st) == 0 && S_ISDIR(st.st_mode);
}

/* Where directories on the way are missing, the first of them is what a step would create. */
static int visit_name(Look *look, char *path, uint32_t flags)
{
    for (char *slash; (slash = strrchr(path, '/')); flags |= PB_IMAGE_TREE) {
        PbWalk walk = begin_walk();
        struct stat st;

        *slash = '\0';
        pb_autofd int directory = pb_walk_path(&walk, path[0] ? path : "/");
        if (directory < 0 ? leads_nowhere() : !is_directory(directory))
            continue;
        *slash = '/';
        if (directory < 0 || visit_root(look, &walk, directory, slash + 1, flags) < 0)
            return -1;
        return (flags & PB_IMAGE_FOLLOW) &&
                       fstatat(directory, slash + 1, &st, AT_SYMLINK_NOFOLLOW) == 0 &&
                       S_ISLNK(st.st_mode)
                   ? visit_referent(look, path, flags)
                   : 0;
    }
    return fail(ENOENT);
}

static int follow_order(Look *look, const PbImageItem *order)
{
    pb_autofree char *inside = strndup(order->content, order->header.content_bytes);
    PbWalk walk = begin_walk();
    pb_autofd int outer = inside && inside[0] ? pb_walk_path(&walk, order->path) : -1;
    char path[PATH_MAX];

    memcpy(path, order->path, order->header.path_bytes);
    if (!inside || (is_directory(outer) && append_name(path, inside) < 0))
        return -1;
    return visit_name(look, path, order->header.flags);
}

void pb_look_at_all(PbImageReader orders, uid_t requester, uint64_t content_bytes)
{
    Look look = {requester, content_bytes, PB_IMAGE_MAX_FILES};

    for (PbImageItem order; pb_image_read(&orders, &order) == 1; look.origin++) {
        if (follow_order(&look, &order) < 0)
            pb_image_write(stdout, &(PbImageItem){{look.origin, .problem = errno}, order.path});
    }
}
