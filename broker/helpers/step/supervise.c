#include "helpers/step/supervise.h"

#include "common/cleanup.h"
#include "helpers/step/child.h"
#include "helpers/step/open.h"
#include "helpers/step/tree.h"

#include <poll.h>
#include <signal.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>

enum {
    LEFTOVER_GRACE_MILLISECONDS = 2000,
    KILL_AGAIN_MILLISECONDS = 20,
    LONGEST_SLEEP_MILLISECONDS = 1000000000,
    DRAIN_BYTES = 65536,
};

enum {
    WATCH_CHILD,
    WATCH_DAEMON,
    WATCH_SIGNALS,
    WATCH_LIFELINE,
    WATCH_STDOUT,
    WATCH_STDERR,
    WATCH_COUNT,
};

typedef struct {
    PbOrder *order;
    struct pollfd watch[WATCH_COUNT];
    pid_t child;
    int64_t alarm; /* the deadline, or once stopping the next SIGKILL */
    int relayed;   /* the signal that the step gets instead of SIGTERM, or 0 */
    bool has_terminal;
    bool held;
    bool answered; /* the child sent a failure or a file instead of starting */
    bool stopping;
    bool child_ended;
    bool reported;
    PbWireMessage end;
} Supervisor;

static int64_t now(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    return (int64_t)time.tv_sec * 1000 + time.tv_nsec / 1000000;
}

static void tell(const Supervisor *supervisor, PbWireMessage message)
{
    pb_wire_send(supervisor->watch[WATCH_DAEMON].fd, &message);
}

static unsigned stop(Supervisor *supervisor, int grace)
{
    if (supervisor->stopping)
        return 0;
    supervisor->stopping = true;
    supervisor->alarm = now() + grace;
    if (grace == 0)
        return pb_tree_signal(SIGKILL);
    return pb_tree_signal(supervisor->relayed ? supervisor->relayed : SIGTERM);
}

/* A child that has not become the step yet has nothing to clean up. */
static void stop_step(Supervisor *supervisor)
{
    const bool idle = supervisor->held || supervisor->order->message.header.type == PB_WIRE_OPEN;

    stop(supervisor, idle ? 0 : PB_WIRE_GRACE_MILLISECONDS);
}

static void hear_child(Supervisor *supervisor)
{
    PbWireMessage message;

    supervisor->answered = pb_wire_receive(supervisor->watch[WATCH_CHILD].fd, &message) == 1;
    if (supervisor->answered)
        tell(supervisor, message);
    else if (!supervisor->held && supervisor->order->message.header.type == PB_WIRE_START)
        tell(supervisor, pb_wire_message(PB_WIRE_STARTED, 0, 0));
    pb_wire_close(&message);
    pb_fd_close(&supervisor->watch[WATCH_CHILD].fd);
}

static void hear_daemon(Supervisor *supervisor)
{
    const int *fds = supervisor->order->message.fds;
    PbWireMessage message;

    if (pb_wire_receive(supervisor->watch[WATCH_DAEMON].fd, &message) != 1) {
        pb_fd_close(&supervisor->watch[WATCH_DAEMON].fd);
        /* Where no step started, the daemon may be alive and reading a later step's output. */
        if (supervisor->held || supervisor->answered ||
            supervisor->order->message.header.type == PB_WIRE_OPEN) {
            stop_step(supervisor);
        } else {
            supervisor->watch[WATCH_STDOUT].fd = fds[PB_SLOT_DRAIN_STDOUT];
            supervisor->watch[WATCH_STDERR].fd = fds[PB_SLOT_DRAIN_STDERR];
        }
    } else if (message.header.type == PB_WIRE_GO && supervisor->held && !supervisor->stopping) {
        supervisor->held = !pb_wire_send(supervisor->watch[WATCH_CHILD].fd, &message);
    } else if (message.header.type == PB_WIRE_RESUME) {
        if (!supervisor->child_ended)
            kill(-supervisor->child, SIGCONT);
    } else {
        const int number = message.header.value;

        if (!supervisor->stopping && (number == SIGINT || number == SIGHUP || number == SIGQUIT))
            supervisor->relayed = number;
        stop_step(supervisor);
    }
    pb_wire_close(&message);
}

static void hear_signal(Supervisor *supervisor)
{
    struct signalfd_siginfo info;

    if (read(supervisor->watch[WATCH_SIGNALS].fd, &info, sizeof info) <= 0)
        return;

    /* The daemon has gone, and the terminal with it. */
    const bool hung_up = info.ssi_signo == SIGHUP && !supervisor->child_ended;
    if (hung_up && !supervisor->stopping)
        supervisor->relayed = SIGHUP;
    if (hung_up || info.ssi_signo == SIGTERM)
        stop_step(supervisor);
}

static void drain(struct pollfd *watch)
{
    static char discarded[DRAIN_BYTES];
    const ssize_t length = read(watch->fd, discarded, sizeof discarded);

    if (length == 0 || (length < 0 && errno != EAGAIN))
        watch->fd = -1;
}

/* Returns whether any descendant is left. */
static bool reap(Supervisor *supervisor)
{
    int status;
    pid_t pid;

    while ((pid = waitpid(-1, &status,
                          WNOHANG | __WALL | (supervisor->has_terminal ? WUNTRACED : 0))) > 0) {
        if (pid != supervisor->child || supervisor->child_ended)
            continue;
        if (WIFSTOPPED(status)) {
            tell(supervisor, pb_wire_message(PB_WIRE_SUSPENDED, 0, 0));
        } else {
            supervisor->child_ended = true;
            supervisor->end.header.value = status;
        }
    }
    return pid == 0;
}

static void settle(Supervisor *supervisor, bool any_left)
{
    const bool leave =
        (supervisor->order->message.header.flags & PB_WIRE_BACKGROUND) && !supervisor->stopping;

    if (!supervisor->child_ended || supervisor->reported)
        return;
    if (supervisor->watch[WATCH_CHILD].fd >= 0)
        hear_child(supervisor);
    if (any_left && !leave) {
        /* What a shell starts with "&" ignores SIGINT and SIGQUIT, so SIGTERM follows. */
        supervisor->stopping &= !supervisor->relayed;
        supervisor->relayed = 0;
        supervisor->end.header.detail += (int32_t)stop(supervisor, LEFTOVER_GRACE_MILLISECONDS);
        return;
    }
    supervisor->reported = true;
    supervisor->watch[WATCH_LIFELINE].fd = -1;
    pb_fd_close(&supervisor->order->message.fds[PB_SLOT_LIFELINE]);
    supervisor->alarm = INT64_MAX;
    if (!supervisor->answered)
        tell(supervisor, supervisor->end);
}

static void wait_for_event(Supervisor *supervisor)
{
    const int64_t left = supervisor->alarm - now();
    struct pollfd *watch = supervisor->watch;

    if (left <= 0 && supervisor->stopping) {
        pb_tree_signal(SIGKILL);
        supervisor->alarm = now() + KILL_AGAIN_MILLISECONDS;
    } else if (left <= 0) {
        supervisor->end.header.flags |= PB_WIRE_TIMED_OUT;
        stop_step(supervisor);
    }
    if (left <= 0 ||
        poll(watch, WATCH_COUNT,
             left < LONGEST_SLEEP_MILLISECONDS ? (int)left : LONGEST_SLEEP_MILLISECONDS) <= 0)
        return;
    if (watch[WATCH_CHILD].revents)
        hear_child(supervisor);
    if (watch[WATCH_DAEMON].revents)
        hear_daemon(supervisor);
    if (watch[WATCH_SIGNALS].revents)
        hear_signal(supervisor);
    if (watch[WATCH_LIFELINE].revents) {
        watch[WATCH_LIFELINE].fd = -1;
        stop_step(supervisor);
    }
    for (size_t i = WATCH_STDOUT; i <= WATCH_STDERR; i++) {
        if (watch[i].revents)
            drain(&watch[i]);
    }
}

/* The step can turn its terminal's signals on any group of the session, and so on this process. */
static bool lead_session(int terminal, sigset_t *signals)
{
    sigfillset(signals);
    return setsid() >= 0 && ioctl(terminal, TIOCSCTTY, 0) == 0;
}

static bool fork_child(Supervisor *supervisor)
{
    PbOrder *order = supervisor->order;
    sigset_t signals;
    int pair[2];

    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    sigaddset(&signals, SIGTERM);
    if ((supervisor->has_terminal &&
         !lead_session(order->message.fds[PB_SLOT_TERMINAL], &signals)) ||
        signal(SIGCHLD, SIG_DFL) == SIG_ERR || sigprocmask(SIG_BLOCK, &signals, NULL) < 0 ||
        (supervisor->watch[WATCH_SIGNALS].fd = signalfd(-1, &signals, SFD_CLOEXEC)) < 0 ||
        prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 ||
        socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0 ||
        (supervisor->child = fork()) < 0)
        return false;
    if (supervisor->child == 0) {
        close(pair[0]);
        close(supervisor->watch[WATCH_DAEMON].fd);
        if (order->message.header.type == PB_WIRE_OPEN)
            pb_open_for_daemon(order, pair[1]);
        pb_child_start(order, pair[1]);
    }
    close(pair[1]);
    supervisor->watch[WATCH_CHILD].fd = pair[0];
    for (size_t slot = PB_SLOT_STDIN; slot <= PB_SLOT_STDERR; slot++)
        pb_fd_close(&order->message.fds[slot]);
    pb_fd_close(&order->message.fds[PB_SLOT_DIRECTORY]);
    pb_fd_close(&order->message.fds[PB_SLOT_TERMINAL]);
    return true;
}

int pb_supervise(PbOrder *order, int daemon)
{
    const PbWireHeader *header = &order->message.header;
    Supervisor supervisor = {
        .order = order,
        .alarm = now() + (int64_t)(header->milliseconds & INT64_MAX / 2),
        .has_terminal = order->message.fds[PB_SLOT_TERMINAL] >= 0,
        .held = header->flags & PB_WIRE_HOLD,
        .end = pb_wire_message(PB_WIRE_ENDED, 0, 0),
    };

    for (size_t i = 0; i < WATCH_COUNT; i++)
        supervisor.watch[i] =
            (struct pollfd){.fd = i == WATCH_DAEMON ? daemon : -1, .events = POLLIN};
    supervisor.watch[WATCH_LIFELINE].fd = order->message.fds[PB_SLOT_LIFELINE];
    if (!fork_child(&supervisor)) {
        tell(&supervisor, pb_wire_message(PB_WIRE_FAILED, errno, PB_STAGE_SETUP));
        return EXIT_FAILURE;
    }
    if (supervisor.held)
        tell(&supervisor, pb_wire_message(PB_WIRE_HELD, supervisor.child, getpid()));

    for (bool any_left = true; any_left;) {
        wait_for_event(&supervisor);
        any_left = reap(&supervisor);
        settle(&supervisor, any_left);
    }
    return EXIT_SUCCESS;
}
