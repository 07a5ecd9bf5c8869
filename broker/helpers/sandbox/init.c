#include "helpers/sandbox/init.h"

#include "helpers/sandbox/filter.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

_Static_assert(sizeof(PbInitReport) <= PIPE_BUF, "an outcome is written in one piece");

static void tell(int channel, const PbInitReport *outcome)
{
    if (write(channel, outcome, sizeof *outcome) < 0)
        _exit(PB_EXIT_CANNOT_START);
}

_Noreturn static void give_up(int channel, int code, const char *verb, const char *object)
{
    PbInitReport outcome = {.not_started = code};

    (void)snprintf(outcome.why, sizeof outcome.why, "cannot %s %.800s in the sandbox: %s", verb,
                   object, strerror(errno));
    tell(channel, &outcome);
    _exit(code);
}

/* execvp() would hand a file that is no program to a shell. The search is on the broker's path,
 * which the plan's own PATH does not change. */
static void execute(char **argv)
{
    static const char *const directories[] = {
        "/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin", NULL,
    };
    int error = ENOENT;

    if (strchr(argv[0], '/')) {
        execv(argv[0], argv);
        return;
    }
    for (const char *const *directory = directories; *directory; directory++) {
        char path[PATH_MAX];

        if (snprintf(path, sizeof path, "%s/%s", *directory, argv[0]) >= PATH_MAX)
            break;
        execv(path, argv);
        if (error == ENOENT)
            error = errno;
    }
    errno = error;
}

_Noreturn static void start_program(int channel, const char *directory, char **argv)
{
    if (chdir(directory) < 0)
        give_up(channel, PB_EXIT_CANNOT_START, "enter", directory);
    execute(argv);
    give_up(channel, errno == ENOENT ? PB_EXIT_NOT_FOUND : PB_EXIT_CANNOT_START, "run", argv[0]);
}

static bool has_children(void)
{
    pid_t ended;

    while ((ended = waitpid(-1, NULL, WNOHANG)) > 0)
        continue;
    return ended == 0;
}

static void supervise(int channel, pid_t program)
{
    PbInitReport outcome = {0};
    pid_t ended;

    /* A pipe's other end must see the program and its children close it. */
    close_range(STDIN_FILENO, STDERR_FILENO, 0);
    while ((ended = wait(&outcome.wait_status)) != program) {
        if (ended < 0)
            return;
    }
    outcome.others_remain = has_children();
    tell(channel, &outcome);
    while (wait(NULL) > 0)
        continue;
}

int pb_init_run(char **arguments)
{
    const int channel = (int)strtol(arguments[0], NULL, 10);

    /* Not dumpable: the program has the same uid, and could else open this process's descriptors
     * and memory under /proc. PWD is bubblewrap's addition. */
    if (prctl(PR_SET_DUMPABLE, 0) < 0 || unsetenv("PWD") < 0 ||
        close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) < 0)
        give_up(channel, PB_EXIT_CANNOT_START, "close", "the broker's descriptors");
    if (pb_filter_load(strcmp(arguments[1], "network") == 0) < 0)
        give_up(channel, PB_EXIT_CANNOT_START, "load", "the system call filter");

    const pid_t program = fork();
    if (program < 0)
        give_up(channel, PB_EXIT_CANNOT_START, "start", arguments[3]);
    if (program == 0)
        start_program(channel, arguments[2], arguments + 3);
    supervise(channel, program);
    return EXIT_SUCCESS;
}
