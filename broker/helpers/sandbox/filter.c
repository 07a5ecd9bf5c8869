#include "helpers/sandbox/filter.h"

#include "common/cleanup.h"

#include <fcntl.h>
#include <sched.h>
#include <seccomp.h>
#include <stdint.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* Calls that are newer than the oldest supported headers. Since Linux 5.1, every architecture
 * numbers new calls in the same order. */
#define NEW_CALL(number) (SYS_pidfd_open - 434 + (number))
#define CALL_FCHMODAT2 NEW_CALL(452)
#define CALL_STATMOUNT NEW_CALL(457)
#define CALL_LISTMOUNT NEW_CALL(458)
#define CALL_OPEN_TREE_ATTR NEW_CALL(467)

#if defined(__s390__)
#define CLONE_FLAGS_ARGUMENT 1
#else
#define CLONE_FLAGS_ARGUMENT 0
#endif

#define HAS_BITS(argument, bits) SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, bits, bits)
/* The kernel ignores the upper half of an int argument, so the filter must too. */
#define INT_IS(argument, value) SCMP_CMP(argument, SCMP_CMP_MASKED_EQ, UINT32_MAX, value)

enum {
    LANDLOCK_SCOPE_ABSTRACT_SOCKETS = 1,
    SOCKET_TYPE_MASK = 0xf,
    NO_ARGUMENT = -1,
};

/* clang-format off */
static const int forbidden[] = {
    /* Namespaces and mounts */
    SCMP_SYS(unshare), SCMP_SYS(setns), SCMP_SYS(chroot), SCMP_SYS(pivot_root), SCMP_SYS(mount),
    SCMP_SYS(umount), SCMP_SYS(umount2), SCMP_SYS(open_by_handle_at),
    /* Other processes */
    SCMP_SYS(ptrace), SCMP_SYS(process_vm_readv), SCMP_SYS(process_vm_writev),
    SCMP_SYS(pidfd_getfd), SCMP_SYS(kcmp), SCMP_SYS(move_pages), SCMP_SYS(migrate_pages),
    /* The keyrings, which no namespace separates */
    SCMP_SYS(keyctl), SCMP_SYS(add_key), SCMP_SYS(request_key),
    /* The usual ways into kernel bugs */
    SCMP_SYS(bpf), SCMP_SYS(perf_event_open), SCMP_SYS(userfaultfd), SCMP_SYS(modify_ldt),
    SCMP_SYS(fanotify_init), SCMP_SYS(uselib), SCMP_SYS(vm86), SCMP_SYS(vm86old),
    /* The machine */
    SCMP_SYS(syslog), SCMP_SYS(acct), SCMP_SYS(quotactl), SCMP_SYS(swapon), SCMP_SYS(swapoff),
    SCMP_SYS(reboot), SCMP_SYS(kexec_load), SCMP_SYS(kexec_file_load), SCMP_SYS(init_module),
    SCMP_SYS(finit_module), SCMP_SYS(delete_module), SCMP_SYS(iopl), SCMP_SYS(ioperm),
};

/* These answer ENOSYS, on which libraries fall back to an older call that a filter can read. */
static const int absent[] = {
    SCMP_SYS(clone3), SCMP_SYS(openat2),
    SCMP_SYS(io_uring_setup), SCMP_SYS(io_uring_enter), SCMP_SYS(io_uring_register),
    SCMP_SYS(fsopen), SCMP_SYS(fsconfig), SCMP_SYS(fsmount), SCMP_SYS(fspick), SCMP_SYS(open_tree),
    SCMP_SYS(move_mount), SCMP_SYS(mount_setattr),
    CALL_OPEN_TREE_ATTR, CALL_STATMOUNT, CALL_LISTMOUNT, CALL_FCHMODAT2,
};
/* clang-format on */

/* A set-ID file in the workspace would lend the step's identity to whoever runs it outside. */
static const struct {
    int call;
    unsigned mode;
    int flags; /* where the mode counts only if these ask for a new file */
    bool takes_directories;
} mode_setters[] = {
    {SCMP_SYS(chmod), 1, NO_ARGUMENT, true},
    {SCMP_SYS(fchmod), 1, NO_ARGUMENT, true},
    {SCMP_SYS(fchmodat), 2, NO_ARGUMENT, true},
    {SCMP_SYS(creat), 1, NO_ARGUMENT},
    {SCMP_SYS(mknod), 1, NO_ARGUMENT},
    {SCMP_SYS(mknodat), 2, NO_ARGUMENT},
    {SCMP_SYS(open), 2, 1},
    {SCMP_SYS(openat), 3, 2},
};

typedef struct {
    scmp_filter_ctx context;
    bool listens;
    int result; /* the first failure, as a negative errno value */
} Filter;

static void add(Filter *filter, int error, int call, unsigned count,
                const struct scmp_arg_cmp *conditions)
{
    if (filter->result == 0)
        filter->result =
            seccomp_rule_add_array(filter->context, SCMP_ACT_ERRNO(error), call, count, conditions);
}

static void add_if(Filter *filter, int error, int call, struct scmp_arg_cmp condition)
{
    add(filter, error, call, 1, &condition);
}

static void add_if_both(Filter *filter, int error, int call, struct scmp_arg_cmp first,
                        struct scmp_arg_cmp second)
{
    add(filter, error, call, 2, (struct scmp_arg_cmp[]){first, second});
}

/* `bits` are what the mode has of the two set-ID bits. */
static void forbid_mode(Filter *filter, mode_t bits)
{
    for (size_t i = 0; i < PB_COUNT(mode_setters); i++) {
        const int call = mode_setters[i].call;
        const int flags = mode_setters[i].flags;
        const struct scmp_arg_cmp has_bit =
            SCMP_CMP(mode_setters[i].mode, SCMP_CMP_MASKED_EQ, S_ISUID | S_ISGID, bits);

        if (bits == S_ISGID && mode_setters[i].takes_directories && filter->listens) {
            if (filter->result == 0)
                filter->result =
                    seccomp_rule_add(filter->context, SCMP_ACT_NOTIFY, call, 1, has_bit);
            continue;
        }
        if (flags == NO_ARGUMENT) {
            add_if(filter, EPERM, call, has_bit);
            continue;
        }
        add_if_both(filter, EPERM, call, has_bit, HAS_BITS(flags, O_CREAT));
        add_if_both(filter, EPERM, call, has_bit, HAS_BITS(flags, O_TMPFILE));
    }
}

/* Some families, such as AF_VSOCK, leave the machine whatever the network namespace. */
static void forbid_rare_sockets(Filter *filter)
{
    static const int calls[] = {SCMP_SYS(socket), SCMP_SYS(socketpair)};

    for (size_t i = 0; i < PB_COUNT(calls); i++) {
        for (int family = AF_INET + 1; family < AF_NETLINK; family++) {
            if (family != AF_INET6)
                add_if(filter, EAFNOSUPPORT, calls[i], SCMP_A0(SCMP_CMP_EQ, family));
        }
        add_if(filter, EAFNOSUPPORT, calls[i], SCMP_A0(SCMP_CMP_GT, AF_NETLINK));
    }
}

/* Landlock can do this since Linux 6.12. */
static bool scope_abstract_sockets(void)
{
    const struct {
        uint64_t files, network, scopes;
    } rules = {.scopes = LANDLOCK_SCOPE_ABSTRACT_SOCKETS};
    pb_autofd int fd = (int)syscall(SYS_landlock_create_ruleset, &rules, sizeof rules, 0);

    return fd >= 0 && syscall(SYS_landlock_restrict_self, fd, 0) == 0;
}

/* Abstract sockets, such as an X server's or a session bus's, come with the host's network. Without
 * Landlock, only connected pairs are left; a datagram pair could be pointed elsewhere. */
static void hide_abstract_sockets(Filter *filter)
{
    static const int datagram_types[] = {SOCK_DGRAM, SOCK_RAW};

    if (scope_abstract_sockets())
        return;
    add_if(filter, EAFNOSUPPORT, SCMP_SYS(socket), SCMP_A0(SCMP_CMP_EQ, AF_UNIX));
    for (size_t i = 0; i < PB_COUNT(datagram_types); i++)
        add_if(filter, EAFNOSUPPORT, SCMP_SYS(socketpair),
               SCMP_A1(SCMP_CMP_MASKED_EQ, SOCKET_TYPE_MASK, datagram_types[i]));
}

static void add_rules(Filter *filter, bool network)
{
    for (size_t i = 0; i < PB_COUNT(forbidden); i++)
        add(filter, EPERM, forbidden[i], 0, NULL);
    for (size_t i = 0; i < PB_COUNT(absent); i++)
        add(filter, ENOSYS, absent[i], 0, NULL);
    add_if(filter, EPERM, SCMP_SYS(clone), HAS_BITS(CLONE_FLAGS_ARGUMENT, CLONE_NEWUSER));
    add_if(filter, EPERM, SCMP_SYS(ioctl), INT_IS(1, TIOCSTI));
    add_if(filter, EPERM, SCMP_SYS(ioctl), INT_IS(1, TIOCLINUX));
    forbid_mode(filter, S_ISUID);
    forbid_mode(filter, S_ISGID);
    forbid_mode(filter, S_ISUID | S_ISGID);
    forbid_rare_sockets(filter);
    if (network)
        hide_abstract_sockets(filter);
}

/* `listener` is NULL for a filter without one. */
static int load(bool network, int *listener)
{
    Filter filter = {seccomp_init(SCMP_ACT_ALLOW), listener != NULL};

    if (!filter.context) {
        errno = ENOMEM;
        return -1;
    }
    /* The rules are for this architecture's calls, so no other's may be made. */
    filter.result =
        seccomp_attr_set(filter.context, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_KILL_PROCESS);
    add_rules(&filter, network);
    if (filter.result == 0)
        filter.result = seccomp_load(filter.context);
    if (filter.result == 0 && listener)
        *listener = seccomp_notify_fd(filter.context);
    seccomp_release(filter.context);
    errno = -filter.result;
    return filter.result == 0 ? 0 : -1;
}

int pb_filter_load(bool network, int *listener)
{
    *listener = -1;
    return load(network, listener) == 0 ? 0 : load(network, NULL);
}
