#include "helpers/step/child.h"

#include "common/cleanup.h"
#include "common/walk.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

enum {
    STEP_FDS = PB_SLOT_WORKSPACE + 1,
    USUAL_OPEN_FILES = 1024, /* programs that use select() count on it */
    FILE_MODE = 0666,
};

static _Noreturn void give_up(int parent, PbWireStage stage)
{
    const PbWireMessage failure = pb_wire_message(PB_WIRE_FAILED, errno, (int32_t)stage);

    pb_wire_send(parent, &failure);
    _exit(EXIT_FAILURE);
}

static bool has_flag(const PbOrder *order, uint32_t flag)
{
    return order->message.header.flags & flag;
}

static void become_identity(const PbOrder *order, int parent)
{
    const pid_t supervisor = getppid();

    umask(has_flag(order, PB_WIRE_UMASK) ? (mode_t)order->message.header.value : S_IWGRP | S_IWOTH);
    errno = ESRCH;
    if (order->identity->uid != order->message.header.uid || !pb_identity_assume(order->identity))
        give_up(parent, PB_STAGE_IDENTITY);
    /* A change of identity clears this, so it comes after. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 || getppid() != supervisor)
        give_up(parent, PB_STAGE_SETUP);
}

static bool lower_limit(int resource, rlim_t soft)
{
    struct rlimit limit;

    if (getrlimit(resource, &limit) < 0)
        return false;
    limit.rlim_cur = soft < limit.rlim_max ? soft : limit.rlim_max;
    return setrlimit(resource, &limit) == 0;
}

static bool reset_process(void)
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
    return sigprocmask(SIG_SETMASK, &none, NULL) == 0 && lower_limit(RLIMIT_CORE, 0) &&
           lower_limit(RLIMIT_NOFILE, USUAL_OPEN_FILES);
}

/* Every descriptor of the helper closes on exec, so the step gets only these. They move out of
 * the way first, since one may sit on another's number. */
static bool place_descriptors(const int *fds, int *parent)
{
    int moved[STEP_FDS];
    const int moved_parent = fcntl(*parent, F_DUPFD_CLOEXEC, STEP_FDS);

    if (moved_parent < 0)
        return false;
    *parent = moved_parent;
    for (int fd = 0; fd < STEP_FDS; fd++) {
        moved[fd] = fcntl(fds[fd], F_DUPFD_CLOEXEC, STEP_FDS);
        if (moved[fd] < 0 && (fds[fd] >= 0 || fd <= STDERR_FILENO))
            return false;
    }
    for (int fd = 0; fd < STEP_FDS; fd++) {
        if (moved[fd] >= 0 && dup2(moved[fd], fd) < 0)
            return false;
    }
    return true;
}

static bool enter_directory(const PbOrder *order)
{
    PbWalk walk = {.identity = order->identity->uid, .links = PB_LINKS_TRUSTED};

    if (!has_flag(order, PB_WIRE_GUARD_PATHS))
        return chdir(order->spec.directory) == 0;

    pb_autofd int directory = pb_walk_path(&walk, order->spec.directory);
    return directory >= 0 && fchdir(directory) == 0;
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
        give_up(parent, PB_STAGE_PROGRAM);
    if (program < 0 || walk.changeable)
        give_up(parent, PB_STAGE_CHANGEABLE);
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
    for (size_t i = 0; !has_flag(order, PB_WIRE_ANONYMOUS) && i < PB_IDENTITY_VARIABLES; i++) {
        char *variable = order->identity->variables[i];
        size_t same = 0;

        while (given[same] && strncmp(given[same], variable, strcspn(variable, "=") + 1) != 0)
            same++;
        if (!given[same])
            all[count++] = variable;
    }
    return all;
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
    char program[PATH_MAX];

    if (!environment || setsid() < 0 || !place_descriptors(order->message.fds, &parent) ||
        !reset_process())
        give_up(parent, PB_STAGE_SETUP);
    if (has_flag(order, PB_WIRE_HOLD))
        wait_for_go(parent);

    become_identity(order, parent);
    if (!enter_directory(order))
        give_up(parent, PB_STAGE_DIRECTORY);
    if (!find_program(argv[0], order->spec.search_path, program))
        give_up(parent, PB_STAGE_PROGRAM);
    if (has_flag(order, PB_WIRE_GUARD_PROGRAM))
        guard_program(order, program, parent);

    /* Not execvp(), which hands a file that it cannot run to a shell. */
    argv[0] = program;
    execve(program, argv, environment);
    give_up(parent, PB_STAGE_PROGRAM);
}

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

static int open_file(const PbOrder *order)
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
    PbWalk walk = {.identity = order->identity->uid, .links = PB_LINKS_TRUSTED};

    if (words[1] && strcmp(words[0], "workspace") == 0)
        return open_workspace(words[1], &walk);
    for (size_t i = 0; words[1] && i < PB_COUNT(MODES); i++) {
        if (strcmp(words[0], MODES[i].name) != 0)
            continue;
        if (words[2])
            return open_beneath(words[1], words[2], MODES[i].flags);
        if (has_flag(order, PB_WIRE_GUARD_PATHS))
            return pb_walk_open(&walk, words[1], MODES[i].flags, FILE_MODE);
        return open(words[1], MODES[i].flags | O_NOCTTY | O_CLOEXEC, FILE_MODE);
    }
    errno = EINVAL;
    return -1;
}

void pb_child_open(const PbOrder *order, int parent)
{
    PbWireMessage opened = pb_wire_message(PB_WIRE_OPENED, 0, 0);
    struct stat st;

    become_identity(order, parent);
    const int fd = open_file(order);
    if (fd < 0 || fstat(fd, &st) < 0)
        give_up(parent, PB_STAGE_OPEN);

    /* A directory as input would give a step under another identity a way into it. */
    errno = EISDIR;
    if (S_ISDIR(st.st_mode) && strcmp(order->spec.words[0], "workspace") != 0)
        give_up(parent, PB_STAGE_OPEN);
    opened.fds[PB_SLOT_CHANNEL] = fd;
    _exit(pb_wire_send(parent, &opened) ? EXIT_SUCCESS : EXIT_FAILURE);
}
