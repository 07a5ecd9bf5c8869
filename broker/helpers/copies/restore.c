#include "helpers/copies/restore.h"

#include "common/cleanup.h"
#include "common/open-file.h"
#include "common/walk.h"
#include "helpers/copies/attributes.h"
#include "helpers/copies/look.h"
#include "helpers/files/publish.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <string.h>

enum {
    HASH_FACTOR = 31,
};

typedef struct {
    const PbImageItem *found;
    const PbImageItem *wanted;
    PbWalk walk;
    int directory;
    const char *name;
    char draft[NAME_MAX + 1];
} Repair;

static int fail(int cause)
{
    errno = cause;
    return -1;
}

static int open_folder(const char *path, PbWalk *walk, const char **name)
{
    pb_autofree char *folder = strdup(path);

    if (!folder)
        return -1;
    *name = strrchr(path, '/') + 1;
    folder[*name - path] = '\0';
    *walk = (PbWalk){.identity = geteuid(), .links = PB_LINKS_NONE};
    return pb_walk_path(walk, folder);
}

/* Always the same for one file, so that a second try removes what a kill has left. */
static void name_draft(Repair *repair)
{
    uint64_t hash = 0;

    for (const char *at = repair->name; *at; at++)
        hash = hash * HASH_FACTOR + (unsigned char)*at;
    (void)snprintf(repair->draft, sizeof repair->draft, ".planbroker-%016" PRIx64 "~", hash);
}

static void remove_draft(const Repair *repair)
{
    const int cause = errno;

    if (unlinkat(repair->directory, repair->draft, 0) < 0 && errno == EISDIR)
        (void)unlinkat(repair->directory, repair->draft, AT_REMOVEDIR);
    errno = cause;
}

/* Mending one name of a file changes the time of its others. */
static bool is_as_found(const PbImageHeader *found, const struct stat *st)
{
    return st->st_dev == found->device && st->st_ino == found->inode &&
           (!S_ISREG(st->st_mode) ||
            ((uint64_t)st->st_size == found->size &&
             (found->links > 1 || (st->st_mtim.tv_sec == found->seconds &&
                                   st->st_mtim.tv_nsec == found->nanoseconds))));
}

static int check_name(const Repair *repair)
{
    const PbImageHeader *found = &repair->found->header;
    struct stat st;

    if (fstatat(repair->directory, repair->name, &st, AT_SYMLINK_NOFOLLOW) < 0)
        return errno != ENOENT ? -1 : found->mode ? fail(ESTALE) : 0;
    return found->mode && is_as_found(found, &st) ? 0 : fail(ESTALE);
}

/* A change of owner clears the capabilities and the set-ID bits, so it comes first. */
static int dress(int fd, const PbImageItem *wanted)
{
    const PbImageHeader *header = &wanted->header;
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT},
                                     {header->seconds, header->nanoseconds}};
    char path[PB_FD_PATH_SIZE];
    struct stat st;

    pb_fd_path(fd, path);
    if (fstat(fd, &st) < 0 ||
        ((st.st_uid != header->uid || st.st_gid != header->gid) &&
         fchownat(fd, "", header->uid, header->gid, AT_EMPTY_PATH) < 0) ||
        pb_attributes_restore(fd, wanted) < 0 ||
        (!S_ISLNK(st.st_mode) && chmod(path, header->mode & ALLPERMS) < 0))
        return -1;
    return S_ISREG(st.st_mode) ? utimensat(AT_FDCWD, path, times, 0) : 0;
}

static int mend_in_place(const Repair *repair)
{
    pb_autofd int fd = openat(repair->directory, repair->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat st;

    if (fd < 0 || fstat(fd, &st) < 0)
        return -1;
    return is_as_found(&repair->found->header, &st) ? dress(fd, repair->wanted) : fail(ESTALE);
}

/* It gets its name only when it is whole, and on the disk. */
static int draft_file(const Repair *repair)
{
    const PbImageItem *wanted = repair->wanted;
    pb_autofile PbNewFile file;

    if (pb_new_file_open(&file, repair->directory) < 0 ||
        pb_new_file_append(&file, wanted->content, wanted->header.content_bytes) < 0 ||
        dress(file.fd, wanted) < 0 || fsync(file.fd) < 0)
        return -1;
    return pb_new_file_publish_new(&file, repair->draft);
}

static int draft_hard_link(const Repair *repair, const char *first)
{
    PbWalk walk = {0};
    const char *name = NULL;
    pb_autofd int directory = first[0] == '/' ? open_folder(first, &walk, &name) : fail(EINVAL);

    if (directory < 0)
        return -1;
    return walk.changeable ? fail(PB_WALK_UNSAFE)
                           : linkat(directory, name, repair->directory, repair->draft, 0);
}

/* Where somebody else can change the directory, the name may be theirs by the time it is opened. */
static int draft_other(const Repair *repair, const char *target)
{
    const PbImageHeader *header = &repair->wanted->header;
    const mode_t type = header->mode & S_IFMT;
    struct stat st;

    if ((type == S_IFLNK   ? symlinkat(target, repair->directory, repair->draft)
         : type == S_IFDIR ? mkdirat(repair->directory, repair->draft, 0)
                           : mknodat(repair->directory, repair->draft, type, header->size)) < 0)
        return -1;

    pb_autofd int fd = openat(repair->directory, repair->draft, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (fd < 0 || fstat(fd, &st) < 0)
        return -1;
    if (repair->walk.changeable &&
        ((st.st_mode & S_IFMT) != type || (type != S_IFLNK && (st.st_mode & ACCESSPERMS)) ||
         (type != S_IFDIR && st.st_nlink != 1)))
        return fail(PB_WALK_UNSAFE);
    return dress(fd, repair->wanted);
}

static int make_draft(const Repair *repair)
{
    const PbImageItem *wanted = repair->wanted;
    const bool is_linked = wanted->header.flags & PB_IMAGE_LINKED;

    if (S_ISREG(wanted->header.mode) && !is_linked)
        return draft_file(repair);

    pb_autofree char *target = strndup(wanted->content, wanted->header.content_bytes);
    if (!target)
        return -1;
    return is_linked ? draft_hard_link(repair, target) : draft_other(repair, target);
}

static int replace(const Repair *repair)
{
    const mode_t found = repair->found->header.mode;
    /* rename(2) puts no file over a directory, nor the other way round. */
    const bool swaps = found && S_ISDIR(found) != S_ISDIR(repair->wanted->header.mode);

    if (make_draft(repair) < 0 || check_name(repair) < 0)
        return -1;
    return renameat2(repair->directory, repair->draft, repair->directory, repair->name,
                     swaps ? RENAME_EXCHANGE : 0);
}

static int carry_out(const Repair *repair)
{
    const PbImageHeader *found = &repair->found->header;
    const PbImageHeader *wanted = &repair->wanted->header;

    if (check_name(repair) < 0)
        return -1;
    if (!wanted->mode)
        return unlinkat(repair->directory, repair->name, S_ISDIR(found->mode) ? AT_REMOVEDIR : 0);
    return wanted->flags & PB_IMAGE_BARE ? mend_in_place(repair) : replace(repair);
}

/* An inode's number can come again, so it does not stand for the owner. Another's directory hides
 * nothing that its owner could not show, so a new one of theirs will do. */
static int check_folder(int directory, const PbWalk *walk, const PbImageHeader *was)
{
    PbImageHeader now = {0};

    if (pb_look_at_folder(directory, &now) < 0)
        return -1;

    const bool is_anothers = now.uid != 0 && now.uid != walk->identity;
    const bool is_same = now.device == was->device && now.uid == was->uid && now.gid == was->gid &&
                         !(now.mode & ~was->mode & (S_IFMT | ACCESSPERMS)) &&
                         (is_anothers || !was->inode || now.inode == was->inode);
    return (was->flags & ~now.flags & (PB_IMAGE_NOSUID | PB_IMAGE_NODEV)) ||
                   (walk->changeable && !is_same)
               ? fail(PB_IMAGE_ELSEWHERE)
               : 0;
}

static int restore(const PbImageHeader *folder, const PbImageItem *found, const PbImageItem *wanted)
{
    Repair repair = {found, wanted};
    pb_autofd int directory = open_folder(wanted->path, &repair.walk, &repair.name);

    if (directory < 0 || (wanted->header.mode && check_folder(directory, &repair.walk, folder) < 0))
        return -1;
    repair.directory = directory;
    name_draft(&repair);
    remove_draft(&repair);

    const int result = carry_out(&repair);
    remove_draft(&repair);
    if (result == 0)
        pb_sync_directory(directory);
    return result;
}

void pb_restore_all(PbImageReader orders)
{
    PbImageItem folder;
    PbImageItem found;
    PbImageItem wanted;
    bool failed = false;
    sigset_t all;

    /* A polite signal waits for the end. */
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    for (uint32_t number = 0;
         pb_image_read(&orders, &folder) == 1 && pb_image_read(&orders, &found) == 1 &&
         pb_image_read(&orders, &wanted) == 1;
         number++) {
        errno = ECANCELED;
        if ((failed && !wanted.header.mode) || restore(&folder.header, &found, &wanted) < 0) {
            pb_image_write(stdout, &(PbImageItem){{number, .problem = errno}, wanted.path});
            failed = true;
        }
    }
}
