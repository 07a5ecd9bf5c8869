#include "helpers/sandbox/modes.h"

#include "common/cleanup.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/openat2.h>
#include <linux/seccomp.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* How glibc names the object of a chmod that is not to follow links. */
#define OWN_DESCRIPTORS "/proc/self/fd/"

enum {
    PROC_PATH_SIZE = 64,
    DIRECTORY_FLAGS = O_PATH | O_DIRECTORY | O_CLOEXEC,
};

/* The directory behind one of the caller's descriptors, or AT_FDCWD. */
static int open_held(unsigned caller, int fd)
{
    char path[PROC_PATH_SIZE];

    if (fd == AT_FDCWD)
        (void)snprintf(path, sizeof path, "/proc/%u/cwd", caller);
    else
        (void)snprintf(path, sizeof path, "/proc/%u/fd/%d", caller, fd);
    return open(path, DIRECTORY_FLAGS);
}

static bool read_name(unsigned caller, off_t address, char name[PATH_MAX])
{
    char path[PROC_PATH_SIZE];

    (void)snprintf(path, sizeof path, "/proc/%u/mem", caller);
    pb_autofd int memory = open(path, O_RDONLY | O_CLOEXEC);
    const ssize_t length = pread(memory, name, PATH_MAX, address);

    return length > 0 && memchr(name, '\0', (size_t)length);
}

/* The links under /proc would lead to this process's own descriptors, which the caller lacks. */
static int open_named(unsigned caller, int base, off_t address, bool *missing)
{
    const struct open_how how = {.flags = DIRECTORY_FLAGS, .resolve = RESOLVE_NO_MAGICLINKS};
    char name[PATH_MAX];
    char *end;

    if (!read_name(caller, address, name))
        return -1;
    if (strncmp(name, OWN_DESCRIPTORS, strlen(OWN_DESCRIPTORS)) == 0) {
        const long fd = strtol(name + strlen(OWN_DESCRIPTORS), &end, 10);

        return *end || fd < 0 || fd > INT_MAX ? -1 : open_held(caller, (int)fd);
    }

    pb_autofd int from = open_held(caller, name[0] == '/' ? AT_FDCWD : base);
    const int directory = (int)syscall(SYS_openat2, from, name, &how, sizeof how);
    *missing = directory < 0 && errno == ENOENT;
    return directory;
}

/* Returns 0 or an errno value. */
static int change_mode(const struct seccomp_notif *call)
{
    const __u64 *arguments = call->data.args;
    const mode_t mode = (mode_t)arguments[call->data.nr == SYS_fchmodat ? 2 : 1];
    pb_autofd int directory = -1;
    char path[PROC_PATH_SIZE];
    bool missing = false;

    if (call->data.nr == SYS_fchmodat)
        directory = open_named(call->pid, (int)arguments[0], (off_t)arguments[1], &missing);
    else if (call->data.nr != SYS_fchmod)
        directory = open_named(call->pid, AT_FDCWD, (off_t)arguments[0], &missing);
    else if ((int)arguments[0] >= 0)
        directory = open_held(call->pid, (int)arguments[0]);
    if (directory < 0)
        return missing ? ENOENT : EPERM;
    (void)snprintf(path, sizeof path, OWN_DESCRIPTORS "%d", directory);
    return chmod(path, mode) == 0 ? 0 : errno;
}

/* Either ioctl fails if the caller has been killed or interrupted, and then nobody waits. */
void pb_modes_answer(int listener)
{
    struct seccomp_notif call = {0};

    if (ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) == 0) {
        struct seccomp_notif_resp answer = {.id = call.id, .error = -change_mode(&call)};

        (void)ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
    }
}
