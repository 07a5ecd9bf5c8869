#include "agent-client/sudo/background.h"

#include "agent-client/terminal/report.h"
#include "base/error.h"
#include "common/cleanup.h"

#include <fcntl.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>

static int bell = -1;

static int await_start(pid_t child, int ear)
{
    int status = W_EXITCODE(PB_STATUS_REFUSED, 0);
    char byte;

    if (read(ear, &byte, 1) == 1)
        return 0;
    waitpid(child, &status, 0);
    return WIFSIGNALED(status) ? PB_STATUS_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}

gboolean pb_background_fork(int *status)
{
    int ends[2] = {-1, -1};

    (void)signal(SIGCHLD, SIG_DFL);

    const pid_t child = pipe2(ends, O_CLOEXEC) < 0 ? -1 : fork();
    pb_autofd int ear = ends[0];

    bell = ends[1];
    if (child == 0) {
        /* A caller who gives up withdraws the question. */
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        return TRUE;
    }
    if (child < 0)
        pb_say(_("cannot go into the background: %s"), g_strerror(errno));
    pb_fd_close(&bell);
    *status = child < 0 ? PB_STATUS_REFUSED : await_start(child, ear);
    return FALSE;
}

/* Until now it had to be in the foreground, for a password. */
void pb_background_detach(void)
{
    prctl(PR_SET_PDEATHSIG, 0);
    setpgid(0, 0);
    (void)!write(bell, "", 1);
    pb_fd_close(&bell);
}
