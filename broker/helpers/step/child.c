#include "helpers/step/child.h"

#include "common/cleanup.h"
#include "helpers/step/directory.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>

static bool reset_signals(void)
{
    /* SIG_DFL, no flags and no mask, in the kernel's layout on any architecture. */
    static const unsigned long DEFAULT_ACTION[sizeof(struct sigaction) / sizeof(long)];
    sigset_t none;

    /* signal() refuses the two signals that libc keeps, which posix_spawn() leaves ignored. */
    for (int number = 1; number < NSIG; number++) {
        if (signal(number, SIG_DFL) == SIG_ERR)
            syscall(SYS_rt_sigaction, number, DEFAULT_ACTION, NULL, NSIG / CHAR_BIT);
    }
    sigemptyset(&none);
    return sigprocmask(SIG_SETMASK, &none, NULL) == 0;
}

/* Through /dev/stdin a step can then open its input, and cp(1) finds the mode of a shell's pipe. */
static bool own_input(const PbOrder *order)
{
    struct stat st;

    return !pb_order_has(order, PB_WIRE_OWN_INPUT) ||
           (fstat(STDIN_FILENO, &st) == 0 &&
            fchown(STDIN_FILENO, order->identity->uid, order->identity->gid) == 0 &&
            fchmod(STDIN_FILENO,
                   S_IRUSR | S_IWUSR | (S_ISFIFO(st.st_mode) ? st.st_mode & S_IWOTH : 0)) == 0);
}

/* Every descriptor of the helper closes on exec, so the step gets only these. They move out of
 * the way first, since one may sit on another's number. */
static bool place_descriptors(const int *fds, int *parent)
{
    int moved[PB_STEP_FDS];
    const int moved_parent = fcntl(*parent, F_DUPFD_CLOEXEC, PB_STEP_FDS);

    if (moved_parent < 0)
        return false;
    *parent = moved_parent;
    for (int fd = 0; fd < PB_STEP_FDS; fd++) {
        moved[fd] = fcntl(fds[fd], F_DUPFD_CLOEXEC, PB_STEP_FDS);
        if (moved[fd] < 0 && (fds[fd] >= 0 || fd <= STDERR_FILENO))
            return false;
    }
    for (int fd = 0; fd < PB_STEP_FDS; fd++) {
        if (moved[fd] >= 0 && (!pb_wire_unwrap(&moved[fd]) || dup2(moved[fd], fd) < 0))
            return false;
    }
    return true;
}

static bool find_program(const char *name, const char *search_path, char path[PATH_MAX])
{
    struct stat st;

    if (name[0] == '/')
        return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX;
    for (const char *at = search_path; *at == '/'; at += *at == ':') {
        const int length = (int)strcspn(at, ":");

        if (snprintf(path, PATH_MAX, "%.*s/%s", length, at, name) < PATH_MAX &&
            stat(path, &st) == 0 && S_ISREG(st.st_mode) && access(path, X_OK) == 0)
            return true;
        at += length;
    }
    errno = ENOENT;
    return false;
}

/* If nobody else can change a name on the way, execve() finds the file that the walk found. */
static void guard_program(const PbOrder *order, const char *path, int parent)
{
    PbWalk walk = {.identity = order->identity->uid, .links = PB_LINKS_ALL};
    pb_autofd int program = pb_walk_path(&walk, path);

    if (program < 0 && errno != PB_WALK_UNSAFE)
        pb_order_give_up(parent, PB_STAGE_PROGRAM);
    if (program < 0 || walk.changeable)
        pb_order_give_up(parent, PB_STAGE_CHANGEABLE);
}

/* What the program will run need not exist yet, but nobody else may be able to put it there. */
static void guard_others(const PbOrder *order, int parent)
{
    for (size_t i = 0; i < order->guarded_count; i++) {
        PbWalk walk = {.identity = order->identity->uid, .links = PB_LINKS_ALL};
        pb_autofd int file = pb_walk_path(&walk, order->guarded[i]);

        if (walk.changeable || (file < 0 && errno == PB_WALK_UNSAFE))
            pb_order_give_up(parent, PB_STAGE_CHANGEABLE);
    }
}

/* A rule allowed these as logs, and the daemon could not look into their directories. */
static void guard_logs(const PbOrder *order, int parent)
{
    struct stat st;

    for (size_t i = 0; i < order->guarded_count; i++) {
        if (lstat(order->guarded[i], &st) == 0 && !S_ISREG(st.st_mode) && !S_ISDIR(st.st_mode))
            pb_order_give_up(parent, PB_STAGE_LOG);
    }
}

static char **build_environment(const PbOrder *order)
{
    char **given = order->spec.environment;
    size_t count = 0;

    while (given[count])
        count++;

    char **all = calloc(count + PB_IDENTITY_VARIABLES + 1, sizeof *all);
    if (!all)
        return NULL;
    memcpy(all, given, count * sizeof *all);
    for (size_t i = 0; !pb_order_has(order, PB_WIRE_ANONYMOUS) && i < PB_IDENTITY_VARIABLES; i++) {
        char *variable = order->identity->variables[i];
        size_t same = 0;

        while (given[same] && strncmp(given[same], variable, strcspn(variable, "=") + 1) != 0)
            same++;
        if (!given[same])
            all[count++] = variable;
    }
    return all;
}

/* In a session of its own, the step could not be suspended from its terminal. */
static bool leave_supervisor(const PbOrder *order)
{
    const int terminal = order->message.fds[PB_SLOT_TERMINAL];

    if (terminal < 0)
        return setsid() >= 0;
    return setpgid(0, 0) == 0 && tcsetpgrp(terminal, getpid()) == 0 &&
           fchown(terminal, order->identity->uid, (gid_t)-1) == 0;
}

static void wait_for_go(int parent)
{
    PbWireMessage message;

    if (pb_wire_receive(parent, &message) != 1 || message.header.type != PB_WIRE_GO)
        _exit(EXIT_FAILURE);
}

void pb_child_start(const PbOrder *order, int parent)
{
    char **argv = order->spec.words;
    char **environment = build_environment(order);
    PbWalk walk;
    char program[PATH_MAX];

    if (!environment || !leave_supervisor(order) || !reset_signals())
        pb_order_give_up(parent, PB_STAGE_SETUP);
    if (pb_order_has(order, PB_WIRE_HOLD))
        wait_for_go(parent);

    const int held = pb_directory_approach(order, &walk, parent);
    if (!place_descriptors(order->message.fds, &parent) || !own_input(order))
        pb_order_give_up(parent, PB_STAGE_SETUP);
    pb_order_become_identity(order, parent);
    pb_directory_enter(order, held, parent);

    if (order->relative && !pb_order_has(order, PB_WIRE_GUARD_PROGRAM) &&
        !pb_directory_is_here(order->spec.directory))
        (void)snprintf(program, sizeof program, "%s", order->relative);
    else if (!find_program(argv[0], order->spec.search_path, program))
        pb_order_give_up(parent, PB_STAGE_PROGRAM);
    if (pb_order_has(order, PB_WIRE_GUARD_PROGRAM))
        guard_program(order, program, parent);
    if (pb_order_has(order, PB_WIRE_GUARD_LOGS))
        guard_logs(order, parent);
    else
        guard_others(order, parent);

    /* Not execvp(), which hands a file that it cannot run to a shell. */
    argv[0] = program;
    execve(program, argv, environment);
    pb_order_give_up(parent, PB_STAGE_PROGRAM);
}
