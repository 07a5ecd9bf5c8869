#include "helpers/files/text-file.h"

#include "common/cleanup.h"
#include "common/open-file.h"
#include "common/walk.h"
#include "helpers/files/mismatch.h"
#include "helpers/files/publish.h"

#include <err.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/statvfs.h>
#include <sys/vfs.h>

enum {
    MAX_TEXT_BYTES = 64 * 1024 * 1024,
    NEW_FILE_MODE = 0644,
    MODE_NOT_GIVEN = -1,
    LOCK_ATTEMPTS = 200,
    LOCK_PAUSE_MICROSECONDS = 10 * 1000,
};

typedef struct {
    const char *bytes;
    size_t length;
} Piece;

typedef struct {
    const char *verb;
    const char *path;
    int mode;
    PbWalk walk;
    int directory;
    char name[NAME_MAX + 1];
    int original; /* O_PATH; -1 when there is none */
    struct stat st;
    int reader; /* the original, when the new content is made from it */
} Target;

#define TARGET(verb_, path_)                                                                       \
    ((Target){.verb = (verb_),                                                                     \
              .path = (path_),                                                                     \
              .mode = MODE_NOT_GIVEN,                                                              \
              .directory = -1,                                                                     \
              .original = -1,                                                                      \
              .reader = -1})
#define autotarget __attribute__((cleanup(close_target)))

static void close_target(Target *target)
{
    pb_fd_close(&target->directory);
    pb_fd_close(&target->original);
    pb_fd_close(&target->reader);
}

static bool refuse(const Target *target, const char *why)
{
    warnx("cannot %s %s: %s", target->verb, target->path, why);
    return false;
}

static bool fail(const Target *target)
{
    return refuse(target, pb_walk_strerror(errno));
}

/* Returns NULL with errno set on failure. */
static char *read_all(int fd, size_t *length)
{
    pb_autofree char *bytes = NULL;
    size_t capacity = 0;
    ssize_t got = 0;

    *length = 0;
    do {
        *length += (size_t)got;
        if (*length > MAX_TEXT_BYTES) {
            errno = EFBIG;
            return NULL;
        }
        if (*length == capacity) {
            capacity = capacity * 2 + BUFSIZ;
            char *larger = realloc(bytes, capacity);
            if (!larger)
                return NULL;
            bytes = larger;
        }
    } while ((got = read(fd, bytes + *length, capacity - *length)) > 0);
    if (got < 0)
        return NULL;

    char *all = bytes;
    bytes = NULL;
    return all;
}

static bool find_directory(Target *target)
{
    struct statfs fs;

    target->walk = (PbWalk){.identity = geteuid(), .links = PB_LINKS_TRUSTED};
    target->directory = pb_walk_parent(&target->walk, target->path, target->name);
    if (target->directory < 0 || fstatfs(target->directory, &fs) < 0)
        return fail(target);
    if (fs.f_type == PROC_SUPER_MAGIC || fs.f_type == SYSFS_MAGIC)
        return refuse(target, "a kernel setting cannot be replaced; use a redirect");
    return true;
}

/* The rule of the kernel's fs.protected_regular: in a directory such as /tmp, a stranger's file
 * would make the stranger the owner of the new text. */
static bool is_squatter(const Target *target)
{
    struct stat directory;

    return fstat(target->directory, &directory) < 0 ||
           ((directory.st_mode & S_ISVTX) && (directory.st_mode & (S_IWGRP | S_IWOTH)) &&
            target->st.st_uid != geteuid() && target->st.st_uid != directory.st_uid);
}

/* Writing in place instead would let a reader, or a full disk, find half of the text. */
static bool check_not_mounted(const Target *target)
{
    struct statx file;
    struct statvfs mount;

    if (statx(target->original, "", AT_EMPTY_PATH, 0, &file) < 0 ||
        fstatvfs(target->original, &mount) < 0)
        return fail(target);
    if (!(file.stx_attributes & STATX_ATTR_MOUNT_ROOT))
        return true;
    return refuse(target, mount.f_flag & ST_RDONLY
                              ? "it is a mount point, and mounted read-only"
                              : "it is a mount point, as a bind-mounted file is, and cannot be "
                                "replaced; use a redirect to write all of it in place");
}

static bool check_original(const Target *target)
{
    if (!S_ISREG(target->st.st_mode))
        return refuse(target, "it is not a regular file");
    if (!check_not_mounted(target))
        return false;
    if (!target->walk.changeable)
        return true;
    if (target->st.st_nlink != 1)
        return refuse(target, "it has other hard links, and somebody else could have planted it");
    if (is_squatter(target))
        return refuse(target, "it belongs to another user in a shared directory; remove it first");
    if (target->mode == MODE_NOT_GIVEN && (target->st.st_mode & (S_ISUID | S_ISGID)))
        return refuse(target, "it is set-user-ID or set-group-ID, and somebody else could have "
                              "planted it; use write-file with a mode");
    return true;
}

static bool refuse_changed(const Target *target)
{
    return refuse(target, "something else changed it meanwhile; try again");
}

/* O_PATH, because opening a FIFO or a device is an effect already. The links are counted through
 * the name: a planted hard link may be gone from the open file by now. */
static bool find_original(Target *target, bool required)
{
    struct stat opened;

    target->original = openat(target->directory, target->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    if (target->original < 0)
        return (errno == ENOENT && !required) || fail(target);
    if (fstat(target->original, &opened) < 0 ||
        fstatat(target->directory, target->name, &target->st, AT_SYMLINK_NOFOLLOW) < 0)
        return fail(target);
    return pb_is_same_file(&opened, &target->st) ? check_original(target) : refuse_changed(target);
}

/* Of two edits at once, one fails rather than undo the other. The lock closes the gap between this
 * look and the rename. Any reader of the file can hold it, so it is not waited for long. */
static bool is_still_as_read(const Target *target)
{
    struct stat now;

    for (int i = 0; i < LOCK_ATTEMPTS; i++) {
        if (flock(target->reader, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK)
            break;
        usleep(LOCK_PAUSE_MICROSECONDS);
    }
    return fstatat(target->directory, target->name, &now, AT_SYMLINK_NOFOLLOW) == 0 &&
           pb_is_same_file(&now, &target->st) && now.st_size == target->st.st_size &&
           now.st_ctim.tv_sec == target->st.st_ctim.tv_sec &&
           now.st_ctim.tv_nsec == target->st.st_ctim.tv_nsec;
}

static mode_t new_mode(const Target *target)
{
    if (target->mode != MODE_NOT_GIVEN)
        return (mode_t)target->mode;
    return target->original >= 0 ? target->st.st_mode & ALLPERMS : NEW_FILE_MODE;
}

static bool store(const Target *target, const Piece *pieces, size_t count, bool replace)
{
    pb_autofile PbNewFile draft;

    if (pb_new_file_open(&draft, target->directory) < 0)
        return fail(target);
    for (size_t i = 0; i < count; i++) {
        if (pb_new_file_append(&draft, pieces[i].bytes, pieces[i].length) < 0)
            return fail(target);
    }
    if (target->original >= 0 && pb_new_file_inherit(&draft, target->original, &target->st) < 0)
        return errno == EPERM ? refuse(target, "its owner, group or label cannot be kept; run the "
                                               "step as its owner or as root")
                              : fail(target);
    /* Last, because a write and a change of owner both clear the set-ID bits. */
    if (pb_new_file_finish(&draft, new_mode(target)) < 0)
        return fail(target);
    if (target->reader >= 0 && !is_still_as_read(target))
        return refuse_changed(target);
    if ((replace ? pb_new_file_publish_over : pb_new_file_publish_new)(&draft, target->name) == 0)
        return true;
    return errno == EEXIST ? refuse(target, "it exists; set \"if_exists\" to \"replace\" to "
                                            "overwrite it")
                           : fail(target);
}

static bool parse_mode(Target *target, const char *text)
{
    const size_t digits = strspn(text, "01234567");

    if (strcmp(text, "-") == 0)
        return true;
    if (digits == 0 || text[digits] != '\0' || strtoul(text, NULL, 8) > ALLPERMS)
        return refuse(target, "the mode is not an octal number up to 7777");
    target->mode = (int)strtoul(text, NULL, 8);
    return true;
}

static bool write_file(Target *target, const char *if_exists)
{
    const bool replace = strcmp(if_exists, "replace") == 0;
    Piece text;

    if (!replace && strcmp(if_exists, "fail") != 0)
        return refuse(target, "the last argument is neither \"fail\" nor \"replace\"");

    pb_autofree char *input = read_all(STDIN_FILENO, &text.length);
    if (!input)
        return fail(target);
    text.bytes = input;
    return find_directory(target) && (!replace || find_original(target, false)) &&
           store(target, &text, 1, replace);
}

int pb_text_file_write(char **arguments)
{
    autotarget Target target = TARGET("write", arguments[0]);

    return parse_mode(&target, arguments[1]) && write_file(&target, arguments[2]) ? EXIT_SUCCESS
                                                                                  : EXIT_FAILURE;
}

static bool substitute(Target *target, Piece old, Piece new)
{
    char path[PB_FD_PATH_SIZE];
    size_t length;

    target->reader = open(pb_fd_path(target->original, path), O_RDONLY | O_CLOEXEC);
    pb_autofree char *content = target->reader < 0 ? NULL : read_all(target->reader, &length);
    if (!content)
        return fail(target);

    const char *end = content + length;
    const char *found = memmem(content, length, old.bytes, old.length);
    if (!found)
        return refuse(target, pb_mismatch_explain(content, length, old.bytes));
    /* From the next byte: "aa" occurs twice in "aaa". */
    if (memmem(found + 1, (size_t)(end - found - 1), old.bytes, old.length))
        return refuse(target, "the old text occurs more than once; include more of what is "
                              "around it");

    const Piece pieces[] = {
        {content, (size_t)(found - content)},
        new,
        {found + old.length, (size_t)(end - found) - old.length},
    };
    return store(target, pieces, PB_COUNT(pieces), true);
}

static bool edit_file(Target *target)
{
    size_t length;
    pb_autofree char *input = read_all(STDIN_FILENO, &length);

    if (!input)
        return fail(target);

    const Piece old = {input, strnlen(input, length)};
    if (old.length == 0 || old.length == length)
        return refuse(target, "the input is not an old text, a NUL and a new text");
    return find_directory(target) && find_original(target, true) &&
           substitute(target, old, (Piece){input + old.length + 1, length - old.length - 1});
}

int pb_text_file_edit(char **arguments)
{
    autotarget Target target = TARGET("edit", arguments[0]);

    return edit_file(&target) ? EXIT_SUCCESS : EXIT_FAILURE;
}
