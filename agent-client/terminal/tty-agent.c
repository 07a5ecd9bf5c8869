/* The agent's child, polkit-agent-helper-1, talks to PAM and reads the password from a pipe. If
 * that pipe closes, PAM counts a failed login, and pam_faillock locks the account after three. So a
 * keeper stands between planctl and the agent. It holds the pipe's writing end, through which
 * nothing can be read, and kills the helper before it lets go. */
#include "agent-client/terminal/tty-agent.h"

#include "base/caller.h"
#include "common/cleanup.h"

#include <dirent.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <termios.h>

enum {
    PROMPT_POLL_MILLISECONDS = 10,
    PROC_TEXT_BYTES = 256,
};

/* The keeper's descriptors. Its standard input ends when planctl wants the agent gone, or dies. */
enum {
    LEASH_FD = STDIN_FILENO,
    TERMINAL_FD = STDOUT_FILENO,
    NOTIFY_FD = 3,
};

struct PbTtyAgent {
    pid_t keeper;
    int leash;
};

/* The keeper is forked from a process with threads, so it uses only libc. */

G_NORETURN static void become_agent(pid_t subject, const sigset_t *blocked)
{
    const int null = open("/dev/null", O_RDWR | O_CLOEXEC);
    char pid[PROC_TEXT_BYTES];

    (void)snprintf(pid, sizeof pid, "%d", subject);
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    (void)signal(SIGPIPE, SIG_DFL);
    sigprocmask(SIG_SETMASK, blocked, NULL);
    if (dup2(null, STDIN_FILENO) >= 0 && dup2(null, STDOUT_FILENO) >= 0)
        execl(PB_TTY_AGENT, PB_TTY_AGENT, "--process", pid, "--notify-fd", "3", (char *)NULL);
    _exit(EXIT_FAILURE);
}

/* Opens each pipe that the agent writes to, and keeps it until the keeper exits. */
static void hold_pipes(pid_t agent)
{
    char path[PROC_TEXT_BYTES];
    struct stat link;
    struct stat file;

    (void)snprintf(path, sizeof path, "/proc/%d/fd", agent);

    DIR *fds = opendir(path);
    if (!fds)
        return;
    for (const struct dirent *fd; (fd = readdir(fds));) {
        if (fstatat(dirfd(fds), fd->d_name, &link, AT_SYMLINK_NOFOLLOW) == 0 &&
            (link.st_mode & S_IWUSR) && fstatat(dirfd(fds), fd->d_name, &file, 0) == 0 &&
            S_ISFIFO(file.st_mode))
            (void)openat(dirfd(fds), fd->d_name, O_WRONLY | O_NONBLOCK);
    }
    closedir(fds);
}

/* Once the agent has gone, its helper is the keeper's child. */
static void kill_helpers(void)
{
    char pids[PROC_TEXT_BYTES] = "";
    pb_autofd int children = open("/proc/thread-self/children", O_RDONLY);
    char *next = pids;

    if (read(children, pids, sizeof pids - 1) <= 0)
        return;
    for (pid_t helper; (helper = (pid_t)strtol(next, &next, 10)) > 0;) {
        if (kill(helper, SIGKILL) == 0)
            waitpid(helper, NULL, 0);
    }
}

static gboolean is_prompting(const struct termios *usual)
{
    struct termios modes;

    return tcgetattr(TERMINAL_FD, &modes) == 0 && modes.c_lflag != usual->c_lflag;
}

/* Returns when the leash ends or the agent does. The agent may end by itself at any time, as it
 * does when the terminal hangs up, so the pipe is taken as soon as each prompt shows. */
static void watch_agent(pid_t agent, int signals, const struct termios *usual)
{
    struct pollfd watch[] = {{LEASH_FD, POLLIN}, {signals, POLLIN}};
    gboolean held = FALSE;

    while (poll(watch, G_N_ELEMENTS(watch), PROMPT_POLL_MILLISECONDS) == 0) {
        const gboolean prompting = is_prompting(usual);

        if (prompting && !held)
            hold_pipes(agent);
        held = prompting;
    }
}

static void end_agent(pid_t agent, const struct termios *usual)
{
    siginfo_t info;

    /* Stopped, it starts no helper that would be missed. */
    kill(agent, SIGSTOP);
    waitid(P_PID, (id_t)agent, &info, WSTOPPED | WEXITED | WNOWAIT);
    hold_pipes(agent);
    kill(agent, SIGKILL);
    waitpid(agent, NULL, 0);
    kill_helpers();
    /* Half a password must not reach the shell. */
    if (tcgetpgrp(TERMINAL_FD) == getpgrp() && is_prompting(usual)) {
        tcsetattr(TERMINAL_FD, TCSAFLUSH, usual);
        (void)dprintf(TERMINAL_FD, "\n");
    }
}

/* It outlives each signal that ends planctl, and keeps none of planctl's connections. */
static void arrange_keeper(int leash, int terminal, int notify, sigset_t *blocked)
{
    const struct sigaction only_ends = {.sa_handler = SIG_DFL, .sa_flags = SA_NOCLDSTOP};
    const int fds[] = {fcntl(leash, F_DUPFD, NOTIFY_FD + 1),
                       fcntl(terminal, F_DUPFD, NOTIFY_FD + 1),
                       fcntl(notify, F_DUPFD, NOTIFY_FD + 1)};
    sigset_t all;

    sigfillset(&all);
    if (sigprocmask(SIG_BLOCK, &all, blocked) < 0 || sigaction(SIGCHLD, &only_ends, NULL) < 0 ||
        prctl(PR_SET_CHILD_SUBREAPER, 1) < 0 || dup2(fds[0], LEASH_FD) < 0 ||
        dup2(fds[1], TERMINAL_FD) < 0 || dup2(fds[2], NOTIFY_FD) < 0)
        _exit(EXIT_FAILURE);
    closefrom(NOTIFY_FD + 1);
}

G_NORETURN static void keep_agent(pid_t subject, const sigset_t *blocked,
                                  const struct termios *usual)
{
    sigset_t ends;

    sigemptyset(&ends);
    sigaddset(&ends, SIGCHLD);

    const int signals = signalfd(-1, &ends, SFD_CLOEXEC);
    const pid_t agent = fork();
    if (agent == 0)
        become_agent(subject, blocked);
    close(NOTIFY_FD);
    if (agent > 0) {
        watch_agent(agent, signals, usual);
        end_agent(agent, usual);
    }
    _exit(EXIT_SUCCESS);
}

PbTtyAgent *pb_tty_agent_start(void)
{
    pb_autofd int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    const pid_t subject = getpid();
    struct termios usual;
    sigset_t blocked;
    int leash[2];
    int notify[2];
    char byte;

    /* polkit takes no agent that has another uid inside a user namespace. */
    if (terminal >= 0 && pb_caller_get_uid() != getuid())
        return NULL;
    if (terminal < 0 || tcgetpgrp(terminal) != getpgrp() || tcgetattr(terminal, &usual) < 0 ||
        access(PB_TTY_AGENT, X_OK) < 0 || pipe2(leash, O_CLOEXEC) < 0)
        return NULL;

    pb_autofd int far_leash = leash[0];
    pb_autofd int own_leash = leash[1];
    if (pipe2(notify, O_CLOEXEC) < 0)
        return NULL;

    const pid_t keeper = fork();
    if (keeper == 0) {
        close(own_leash);
        arrange_keeper(far_leash, terminal, notify[1], &blocked);
        keep_agent(subject, &blocked, &usual);
    }
    /* The agent closes its end when it has registered. */
    close(notify[1]);
    while (read(notify[0], &byte, 1) < 0 && errno == EINTR)
        continue;
    close(notify[0]);
    if (keeper < 0)
        return NULL;

    const PbTtyAgent agent = {keeper, pb_fd_steal(&own_leash)};
    return g_memdup2(&agent, sizeof agent);
}

void pb_tty_agent_stop(PbTtyAgent *agent)
{
    close(agent->leash);
    while (waitpid(agent->keeper, NULL, 0) < 0 && errno == EINTR)
        continue;
    g_free(agent);
}
