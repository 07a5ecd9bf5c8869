#include "helpers/sandbox/init.h"

#include "common/cleanup.h"
#include "common/wire.h"
#include "helpers/sandbox/filter.h"
#include "helpers/sandbox/modes.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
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

/* The listener goes to process 1, which stays outside the filter to do what that hands over. */
static void confine(int channel, bool network, int parent)
{
    PbWireMessage message = pb_wire_message(PB_WIRE_OPENED, 0, 0);

    if (pb_filter_load(network, &message.fds[PB_SLOT_CHANNEL]) < 0 ||
        !pb_wire_send(parent, &message))
        give_up(channel, PB_EXIT_CANNOT_START, "load", "the system call filter");
    pb_wire_close(&message);
}

static int receive_listener(int child)
{
    PbWireMessage message;

    return pb_wire_receive(child, &message) == 1 ? message.fds[PB_SLOT_CHANNEL] : -1;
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

/* As wait(), and meanwhile answers the filter's listener. */
static pid_t await_child(int ends, int listener, int *wait_status)
{
    struct pollfd watched[] = {{ends, POLLIN}, {listener, POLLIN}};
    struct signalfd_siginfo signal;
    pid_t ended;

    while ((ended = waitpid(-1, wait_status, WNOHANG)) == 0) {
        if (poll(watched, PB_COUNT(watched), -1) < 0)
            continue;
        if (watched[0].revents && read(ends, &signal, sizeof signal) < 0)
            return -1;
        if (watched[1].revents & POLLIN)
            pb_modes_answer(listener);
        else if (watched[1].revents)
            watched[1].fd = -1;
    }
    return ended;
}

static void supervise(int channel, pid_t program, int ends, int listener)
{
    PbInitReport outcome = {0};
    pid_t ended;

    /* A pipe's other end must see the program and its children close it. */
    close_range(STDIN_FILENO, STDERR_FILENO, 0);
    while ((ended = await_child(ends, listener, &outcome.wait_status)) != program) {
        if (ended < 0)
            return;
    }
    outcome.others_remain = has_children();
    tell(channel, &outcome);
    while (await_child(ends, listener, NULL) > 0)
        continue;
}

int pb_init_run(char **arguments)
{
    const int channel = (int)strtol(arguments[0], NULL, 10);
    sigset_t child_ended;
    int pair[2];

    /* Not dumpable: the program has the same uid, and could else open this process's descriptors
     * and memory under /proc. PWD is bubblewrap's addition. */
    if (prctl(PR_SET_DUMPABLE, 0) < 0 || unsetenv("PWD") < 0 ||
        close_range(STDERR_FILENO + 1, ~0U, CLOSE_RANGE_CLOEXEC) < 0)
        give_up(channel, PB_EXIT_CANNOT_START, "close", "the broker's descriptors");
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);

    const int ends = signalfd(-1, &child_ended, SFD_CLOEXEC);
    const pid_t program =
        ends < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0 ? -1 : fork();
    if (program < 0)
        give_up(channel, PB_EXIT_CANNOT_START, "start", arguments[3]);
    if (program == 0) {
        confine(channel, strcmp(arguments[1], "network") == 0, pair[1]);
        start_program(channel, arguments[2], arguments + 3);
    }
    close(pair[1]);
    sigprocmask(SIG_BLOCK, &child_ended, NULL);
    supervise(channel, program, ends, receive_listener(pair[0]));
    return EXIT_SUCCESS;
}
