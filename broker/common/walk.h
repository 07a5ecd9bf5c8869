/* The safe path walk. It trusts root and one identity, and nobody else.
 *
 * A path is opened one component at a time from "/", so each verdict is about the very directory
 * that is used. A name is "changeable" when somebody else owns or may write to a directory on the
 * way to it. All functions return -1 with errno set on failure. */
#pragma once

#include <limits.h>
#include <stdbool.h>
#include <sys/stat.h>

/* errno for a link, FIFO or device that somebody else could have planted. */
#define PB_WALK_UNSAFE EXDEV

typedef enum {
    PB_LINKS_ALL,     /* follow every link, as the kernel would; none of a process in /proc */
    PB_LINKS_TRUSTED, /* refuse a link whose name is changeable */
    PB_LINKS_NONE,    /* refuse every link */
} PbLinks;

typedef struct {
    /* In */
    uid_t identity;
    PbLinks links;
    bool hide_own; /* EACCES inside directories of the calling user, and under /proc */
    /* Otherwise a path must be absolute. With it, the walk starts in the current directory, of
     * which the next two members tell. */
    bool from_here;
    /* Where it is set, this says in place of `identity` what makes a name changeable. */
    bool (*distrusts)(int fd, const struct stat *st, const void *data);
    const void *data;
    /* Out; after a failure, about the part that was reached */
    bool changeable;     /* the object itself, or a name on the way */
    char path[PATH_MAX]; /* without links */
} PbWalk;

/* Returns an O_PATH descriptor of what `path` names. */
int pb_walk_path(PbWalk *walk, const char *path);

/* Returns an O_PATH descriptor of the directory that holds what `path` names, which need not
 * exist, and its name there. A last component that is a link is followed like any other. */
int pb_walk_parent(PbWalk *walk, const char *path, char name[NAME_MAX + 1]);

/* open(2). Under a changeable name it opens only a regular file that has no other hard link,
 * and truncates only after it has seen that. */
int pb_walk_open(PbWalk *walk, const char *path, int flags, mode_t mode);

/* Whether this one file or directory makes a name changeable. */
bool pb_walk_others_can_change(int fd, const struct stat *st, uid_t identity);

/* strerror(), with words for PB_WALK_UNSAFE. */
const char *pb_walk_strerror(int error);
