#include "agent-client/sudo/task.h"

#include "agent-client/connection/follow.h"
#include "agent-client/terminal/attend.h"
#include "agent-client/terminal/interrupt.h"
#include "agent-client/terminal/report.h"
#include "base/text.h"
#include "build-config.h"
#include "plan/language/bounds.h"

#include <errno.h>
#include <glib/gi18n.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

typedef struct {
    PbConnection *broker;
    const char *grant;
    GCancellable *over; /* the command has ended */
} Errand;

static volatile sig_atomic_t child;

/* What the keyboard sends has reached the command already. */
static void pass_on(int number, siginfo_t *info, void *context)
{
    const int saved = errno;

    if (child > 0 && (info->si_code != SI_KERNEL || number == SIGHUP))
        kill(child, number);
    errno = saved;
}

static void pass_signals_on(void)
{
    static const int SIGNALS[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
    const struct sigaction action = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART};

    for (gsize i = 0; i < G_N_ELEMENTS(SIGNALS); i++)
        sigaction(SIGNALS[i], &action, NULL);
}

/* Returns 0 or an errno. */
static int start(char *const *command)
{
    posix_spawnattr_t attributes;
    sigset_t ignored;
    pid_t pid = 0;

    sigemptyset(&ignored);
    sigaddset(&ignored, SIGPIPE);
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &ignored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);

    const int cause = posix_spawnp(&pid, command[0], NULL, &attributes, command, environ);
    posix_spawnattr_destroy(&attributes);
    child = pid;
    return cause;
}

static int refuse_command(const char *program, int cause)
{
    g_autofree char *excerpt = pb_text_excerpt(program);

    pb_say(_("cannot run %s: %s"), excerpt, g_strerror(cause));
    return cause == ENOENT ? PB_STATUS_NOT_FOUND : PB_STATUS_CANNOT_START;
}

/* In a thread. */
static gpointer tell_of_early_end(gpointer data)
{
    const Errand *errand = data;
    g_autoptr(PbSnapshot) grant = pb_follow_job(errand->broker, errand->grant,
                                                &(PbFollower){.cancellable = errand->over}, NULL);

    if (grant)
        pb_say(grant->error == PB_ERROR_CANCELLED ? _("grant %s was revoked, so plans ask again")
                                                  : _("grant %s has ended, so plans ask again"),
               errand->grant);
    return NULL;
}

/* Returns the command's wait status. */
static int await_command(PbConnection *broker, const char *grant)
{
    g_autoptr(GCancellable) over = g_cancellable_new();
    Errand errand = {broker, grant, over};
    GThread *follower = g_thread_new("grant", tell_of_early_end, &errand);
    int status = W_EXITCODE(PB_STATUS_REFUSED, 0);

    pass_signals_on();
    waitpid(child, &status, 0);
    child = 0;
    g_cancellable_cancel(over);
    g_thread_join(follower);
    return status;
}

static void put_stand_in_on_path(void)
{
    const char *given = g_getenv("PATH");
    g_autofree char *path =
        g_strconcat(PB_SHIMDIR ":", given && *given ? given : PB_DEFAULT_PATH, NULL);

    g_setenv("PATH", path, TRUE);
}

int pb_task_run_under_grant(const char *request, char *const *command)
{
    g_autoptr(PbConnection) broker = pb_connection_new(NULL);
    g_autoptr(PbSnapshot) grant = NULL;
    g_autofree char *program = NULL;
    int status = 0;

    put_stand_in_on_path();
    /* Where SIGCHLD is ignored, the command's status would be lost. */
    (void)signal(SIGCHLD, SIG_DFL);
    program = g_find_program_in_path(command[0]);
    if (!program)
        return refuse_command(
            command[0], strchr(command[0], '/') && access(command[0], F_OK) == 0 ? EACCES : ENOENT);
    grant = pb_attend_grant(broker, request, &status);
    if (!grant)
        return status;

    const int cause = start(command);
    if (cause != 0)
        return refuse_command(command[0], cause);
    status = await_command(broker, grant->job);
    if (WIFSIGNALED(status))
        pb_interrupt_die(WTERMSIG(status));
    return WEXITSTATUS(status);
}
