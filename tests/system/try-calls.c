/* try-calls: makes the system calls that a sandbox removes, with arguments that do nothing, and
 * prints the name of each one that was not answered as the sandbox's filter answers it. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define CALL(name, error, ...)                                                                     \
    {                                                                                              \
        SYS_##name, #name, error,                                                                  \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

static const struct {
    long number;
    const char *name;
    int error;
    long long arguments[4];
} calls[] = {
    CALL(unshare, EPERM, 0),
    CALL(setns, EPERM, -1),
    CALL(clone, EPERM, CLONE_NEWUSER | CLONE_FS),
    CALL(clone3, ENOSYS, 0),
    CALL(mount, EPERM, 0),
    CALL(umount2, EPERM, 0),
    CALL(chroot, EPERM, 0),
    CALL(fsopen, ENOSYS, 0),
    CALL(open_tree, ENOSYS, -1),
    CALL(ptrace, EPERM, -1),
    CALL(process_vm_readv, EPERM, 0),
    CALL(process_vm_writev, EPERM, 0),
    CALL(pidfd_getfd, EPERM, -1),
    CALL(keyctl, EPERM, -1),
    CALL(add_key, EPERM, 0),
    CALL(request_key, EPERM, 0),
    CALL(bpf, EPERM, -1),
    CALL(perf_event_open, EPERM, 0),
    CALL(userfaultfd, EPERM, -1),
    CALL(io_uring_setup, ENOSYS, 0),
    CALL(ioctl, EPERM, -1, TIOCSTI),
    CALL(ioctl, EPERM, -1, TIOCSTI | (1LL << 32)),
    CALL(ioctl, EPERM, -1, TIOCLINUX),
    CALL(socket, EAFNOSUPPORT, AF_VSOCK, -1),
    CALL(socket, EAFNOSUPPORT, AF_VSOCK | (1LL << 32), -1),
    CALL(socket, EAFNOSUPPORT, AF_ALG, -1),
    CALL(socket, EAFNOSUPPORT, AF_KEY, -1),
    CALL(fchmod, EPERM, -1, S_ISUID),
    CALL(fchmodat, EPERM, -1, 0, S_ISGID),
    CALL(mknodat, EPERM, -1, 0, S_IFREG | S_ISUID),
    CALL(openat, EPERM, -1, 0, O_CREAT, S_ISUID),
    CALL(openat, EPERM, -1, 0, O_TMPFILE | O_RDWR, S_ISUID),
    CALL(openat2, ENOSYS, -1),
};

int main(void)
{
    for (size_t i = 0; i < sizeof calls / sizeof calls[0]; i++) {
        const long long *a = calls[i].arguments;

        if (syscall(calls[i].number, (long)a[0], (long)a[1], (long)a[2], (long)a[3], 0L, 0L) >= 0 ||
            errno != calls[i].error)
            puts(calls[i].name);
    }
    (void)fflush(stdout);
    /* Not through exit(): a sanitizer's last check would need ptrace. */
    _exit(0);
}
