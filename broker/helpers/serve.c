#include "helpers/serve.h"

#include "common/cleanup.h"

#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>

static bool is_traced_by_parent(void)
{
    char status[1024] = "";
    char line[32];
    pb_autofd int fd = open("/proc/self/status", O_RDONLY | O_CLOEXEC);

    (void)snprintf(line, sizeof line, "\nTracerPid:\t%d\n", getppid());
    return read(fd, status, sizeof status - 1) > 0 && strstr(status, line);
}

/* Under these settings a plan would fail halfway, or for a reason that nobody could guess. */
static void check_sudo_settings(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    int type = 0;
    socklen_t size = sizeof type;

    if (getsockopt(STDIN_FILENO, SOL_SOCKET, SO_TYPE, &type, &size) < 0 || type != SOCK_SEQPACKET)
        errx(PB_WIRE_EXIT_NO_SOCKET, "standard input is not planbrokerd's socket");
    if (getenv("SUDO_INTERCEPT_FD") || is_traced_by_parent())
        errx(PB_WIRE_EXIT_WATCHED, "sudo watches each program that starts");
    if (preloaded && strstr(preloaded, "sudo_noexec"))
        errx(PB_WIRE_EXIT_NO_EXEC, "sudo lets no program start");
}

int pb_serve_begin(void)
{
    if (getuid() != 0 || geteuid() != 0)
        errx(EXIT_FAILURE, "this program is started by planbrokerd, through sudo or pkexec");
    check_sudo_settings();

    /* pkexec asks for a signal when the daemon dies, but a running step has to outlive it. */
    if (prctl(PR_SET_PDEATHSIG, 0) < 0 || chdir("/") < 0)
        err(EXIT_FAILURE, "cannot start");
    closefrom(STDERR_FILENO + 1);

    const int daemon = fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    pb_autofd int null = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (daemon < 0 || dup2(null, STDIN_FILENO) < 0)
        err(EXIT_FAILURE, "cannot start");
    return daemon;
}

PbWireMessage pb_serve_fork(int daemon)
{
    PbWireMessage request;
    int received;

    /* The kernel reaps the children. */
    (void)signal(SIGCHLD, SIG_IGN);
    while ((received = pb_wire_receive(daemon, &request)) == 1) {
        if (request.header.type != PB_WIRE_FORK || request.fds[PB_SLOT_CHANNEL] < 0)
            errx(EXIT_FAILURE, "unexpected message %u", request.header.type);

        const pid_t child = fork();
        if (child == 0) {
            (void)signal(SIGCHLD, SIG_DFL);
            close(daemon);
            return request;
        }
        if (child < 0)
            warn("cannot fork");
        pb_wire_close(&request);
    }
    if (received < 0)
        err(EXIT_FAILURE, "cannot understand planbrokerd; restart planbroker.service");
    exit(EXIT_SUCCESS);
}
