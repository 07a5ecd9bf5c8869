#include "helpers/step/directory.h"

#include "common/cleanup.h"
#include "common/open-file.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum {
    ENTERED = -2,
};

bool pb_directory_is_same(int one, int other)
{
    struct stat first;
    struct stat second;

    return fstatat(one, "", &first, AT_EMPTY_PATH) == 0 &&
           fstatat(other, "", &second, AT_EMPTY_PATH) == 0 && pb_is_same_file(&first, &second);
}

bool pb_directory_is_here(const char *path)
{
    pb_autofd int named = open(path, O_PATH | O_DIRECTORY | O_CLOEXEC);

    return named >= 0 && pb_directory_is_same(named, AT_FDCWD);
}

/* Whether the mount is in this namespace, and beneath "/". One that is detached never comes back.
 */
static bool is_attached(unsigned long long mount)
{
    FILE *table = fopen("/proc/self/mountinfo", "re");
    char *line = NULL;
    size_t size = 0;
    bool found = false;

    while (table && !found && getline(&line, &size, table) > 0)
        found = strtoull(line, NULL, 10) == mount;
    free(line);
    return table && fclose(table) == 0 && found;
}

/* What the kernel says of a directory that was deleted, covered by a mount, or is hidden from root.
 * Its path starts elsewhere in a mount that is detached or of another namespace, so the mount is
 * looked up afterwards. It is "/" for any directory that was moved out of a bind mount. */
static bool has_path(int directory, const char *path)
{
    char link[PB_FD_PATH_SIZE];
    char real[PATH_MAX + sizeof " (deleted)"] = "";
    struct statx st;

    return path[1] && readlink(pb_fd_path(directory, link), real, sizeof real - 1) > 0 &&
           statx(directory, "", AT_EMPTY_PATH, STATX_NLINK | STATX_MNT_ID, &st) == 0 &&
           strncmp(real, path, strlen(path)) == 0 &&
           strcmp(real + strlen(path), st.stx_nlink == 0 ? " (deleted)" : "") == 0 &&
           (st.stx_mask & STATX_MNT_ID) && is_attached(st.stx_mnt_id);
}

static int prove(const PbOrder *order, int held, PbWalk *walk)
{
    const char *shown = order->spec.directory;
    pb_autofd int named = pb_walk_path(walk, shown);
    const int cause = named < 0 && errno == PB_WALK_UNSAFE ? PB_WALK_UNSAFE : ESTALE;

    walk->from_here = true;
    if (named >= 0 && pb_directory_is_same(named, held))
        return fcntl(named, F_DUPFD_CLOEXEC, PB_STEP_FDS);
    walk->changeable = true;
    (void)snprintf(walk->path, sizeof walk->path, "%s", shown);
    if (pb_order_has(order, PB_WIRE_DIRECT) && has_path(held, shown))
        return fcntl(held, F_DUPFD_CLOEXEC, PB_STEP_FDS);
    errno = pb_order_has(order, PB_WIRE_DIRECT) ? ESTALE : cause;
    return -1;
}

int pb_directory_approach(const PbOrder *order, PbWalk *walk, int parent)
{
    const int given = order->message.fds[PB_SLOT_DIRECTORY];

    *walk = (PbWalk){.identity = order->identity->uid, .links = PB_LINKS_TRUSTED};
    if (given < 0)
        return -1;

    const int held = pb_order_has(order, PB_WIRE_GUARD_PATHS)
                         ? prove(order, given, walk)
                         : fcntl(given, F_DUPFD_CLOEXEC, PB_STEP_FDS);
    if (held < 0)
        pb_order_give_up(parent, PB_STAGE_DIRECTORY);
    /* A network or FUSE file system may refuse root, and still admit the identity. */
    return !pb_order_has(order, PB_WIRE_FOREIGN) && fchdir(held) == 0 ? ENTERED : held;
}

static bool enter_by_name(const PbOrder *order)
{
    PbWalk walk = {.identity = order->identity->uid, .links = PB_LINKS_TRUSTED};

    if (!pb_order_has(order, PB_WIRE_GUARD_PATHS))
        return chdir(order->spec.directory) == 0;

    pb_autofd int directory = pb_walk_path(&walk, order->spec.directory);
    return directory >= 0 && fchdir(directory) == 0;
}

void pb_directory_enter(const PbOrder *order, int held, int parent)
{
    const bool by_name = held == -1 || pb_order_has(order, PB_WIRE_FOREIGN);

    if (held == ENTERED)
        return;
    if (by_name ? !enter_by_name(order) : fchdir(held) < 0)
        pb_order_give_up(parent, PB_STAGE_DIRECTORY);
    errno = ESTALE;
    if (held >= 0 && !pb_directory_is_same(held, AT_FDCWD))
        pb_order_give_up(parent, PB_STAGE_DIRECTORY);
}
