#include "agent-client/terminal/tty-agent.h"

#include "common/cleanup.h"

#include <fcntl.h>
#include <gio/gio.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <termios.h>

struct PbTtyAgent {
    GSubprocess *process;
    int terminal;
    struct termios modes;
};

static void end_with_parent(gpointer unused)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

/* The agent closes `notify`, which is taken over, when it has registered. */
static GSubprocess *spawn_agent(int notify)
{
    g_autoptr(GSubprocessLauncher) launcher =
        g_subprocess_launcher_new(G_SUBPROCESS_FLAGS_STDOUT_SILENCE);
    g_autofree char *pid = g_strdup_printf("%d", getpid());

    g_subprocess_launcher_take_fd(launcher, notify, 3);
    g_subprocess_launcher_set_child_setup(launcher, end_with_parent, NULL, NULL);
    return g_subprocess_launcher_spawn(launcher, NULL, PB_TTY_AGENT, "--process", pid,
                                       "--notify-fd", "3", NULL);
}

PbTtyAgent *pb_tty_agent_start(void)
{
    pb_autofd int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC);
    PbTtyAgent agent = {0};
    int notify[2];
    char byte;

    if (terminal < 0 || tcgetpgrp(terminal) != getpgrp() || tcgetattr(terminal, &agent.modes) < 0 ||
        pipe2(notify, O_CLOEXEC) < 0)
        return NULL;
    agent.process = spawn_agent(notify[1]);
    while (read(notify[0], &byte, 1) < 0 && errno == EINTR)
        continue;
    close(notify[0]);
    if (!agent.process)
        return NULL;
    agent.terminal = pb_fd_steal(&terminal);
    return g_memdup2(&agent, sizeof agent);
}

void pb_tty_agent_stop(PbTtyAgent *agent)
{
    struct termios modes;

    g_subprocess_force_exit(agent->process);
    g_subprocess_wait(agent->process, NULL, NULL);
    /* Half a password must not reach the shell. */
    if (tcgetattr(agent->terminal, &modes) == 0 && modes.c_lflag != agent->modes.c_lflag) {
        tcsetattr(agent->terminal, TCSAFLUSH, &agent->modes);
        dprintf(agent->terminal, "\n");
    }
    g_object_unref(agent->process);
    close(agent->terminal);
    g_free(agent);
}
