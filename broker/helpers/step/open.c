#include "helpers/step/open.h"

#include "common/cleanup.h"
#include "helpers/step/directory.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

enum {
    FILE_MODE = 0666,
};

/* Only root's links count on the way to a workspace, or a link of the requester's own would get
 * round a rule about its path. */
static int open_workspace(const char *path, PbWalk *walk)
{
    *walk = (PbWalk){.identity = 0, .links = PB_LINKS_TRUSTED};

    pb_autofd int directory = pb_walk_path(walk, path);
    return directory < 0 ? -1 : openat(directory, ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
}

static int open_beneath(const char *workspace, const char *beneath, int flags)
{
    char path[2 * PATH_MAX];
    PbWalk walk;
    pb_autofd int directory = open_workspace(workspace, &walk);

    if (directory < 0)
        return -1;
    (void)snprintf(path, sizeof path, "%s/%s", walk.path, beneath);
    walk.links = PB_LINKS_NONE;
    return pb_walk_open(&walk, path, flags, FILE_MODE);
}

/* Enters it too, which only somebody who may use it can. */
static int open_directory(const PbOrder *order, const char *path, PbWalk *walk, uint32_t *flags)
{
    PbWalk linkless = {.links = PB_LINKS_NONE, .from_here = order->relative != NULL, .path = "/"};
    /* This open sets off an automount, which a walk does not. */
    pb_autofd int directory = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    pb_autofd int direct = directory < 0 ? -1 : pb_walk_path(&linkless, path);

    if (direct >= 0 && pb_directory_is_same(direct, directory)) {
        *flags = !order->relative || pb_order_has(order, PB_WIRE_DIRECT) ? PB_WIRE_DIRECT : 0;
        return fchdir(direct) == 0 ? pb_fd_steal(&direct) : -1;
    }
    if (pb_order_has(order, PB_WIRE_GUARD_PATHS)) {
        pb_fd_close(&directory);
        directory = pb_walk_path(walk, path);
    }
    return directory >= 0 && fchdir(directory) == 0 ? pb_fd_steal(&directory) : -1;
}

static int open_file(const PbOrder *order, const char *path, PbWalk *walk)
{
    static const struct {
        const char *name;
        int flags;
    } MODES[] = {
        {"read", O_RDONLY},
        {"truncate", O_WRONLY | O_CREAT | O_TRUNC},
        {"append", O_WRONLY | O_CREAT | O_APPEND},
    };
    char *const *words = order->spec.words;

    for (size_t i = 0; i < PB_COUNT(MODES); i++) {
        if (strcmp(words[0], MODES[i].name) != 0)
            continue;
        if (words[2])
            return open_beneath(path, words[2], MODES[i].flags);
        if (pb_order_has(order, PB_WIRE_GUARD_PATHS))
            return pb_walk_open(walk, path, MODES[i].flags, FILE_MODE);
        return open(path, MODES[i].flags | O_NOCTTY | O_CLOEXEC, FILE_MODE);
    }
    errno = EINVAL;
    return -1;
}

/* Only the parcel keeps the file open. This process may linger until a later step runs the file. */
static int open_stream(const PbOrder *order, const char *path, PbWalk *walk)
{
    pb_autofd int fd = open_file(order, path, walk);
    struct stat st;

    if (fd < 0 || fstat(fd, &st) < 0)
        return -1;
    /* A directory as input would give a step under another identity a way into it. */
    errno = EISDIR;
    if (S_ISDIR(st.st_mode))
        return -1;
    return pb_order_has(order, PB_WIRE_PARCEL) ? pb_wire_wrap(fd) : pb_fd_steal(&fd);
}

void pb_open_for_daemon(const PbOrder *order, int parent)
{
    char *const *words = order->spec.words;
    const char *path = order->relative ? order->relative : words[1];
    PbWireMessage opened = pb_wire_message(PB_WIRE_OPENED, 0, 0);
    int *fd = &opened.fds[PB_SLOT_CHANNEL];
    PbWalk walk;
    const int held = pb_directory_approach(order, &walk, parent);

    pb_order_become_identity(order, parent);
    pb_directory_enter(order, held, parent);
    if (!words[1])
        errno = EINVAL;
    else if (strcmp(words[0], "workspace") == 0)
        *fd = open_workspace(path, &walk);
    else if (strcmp(words[0], "directory") == 0)
        *fd = open_directory(order, path, &walk, &opened.header.flags);
    else
        *fd = open_stream(order, path, &walk);
    if (*fd < 0)
        pb_order_give_up(parent, PB_STAGE_OPEN);
    _exit(pb_wire_send(parent, &opened) ? EXIT_SUCCESS : EXIT_FAILURE);
}
