#include "spawn/escalator.h"

#include "common/wire.h"

#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define OBSTACLE(setting, flags)                                                                   \
    "sudo's setting " setting " breaks the broker's helpers",                                      \
        "end /etc/sudoers with the line \"Defaults:planbroker " flags "\", using visudo"

const char *const PB_ESCALATOR_NAMES[] = {"auto", "sudo", "pkexec", NULL};

static const char *const COMMANDS[][4] = {
    [PB_ESCALATOR_SUDO] = {"/usr/bin/sudo", "-n", "--"},
    /* pkexec rejects "--", and without --keep-cwd needs root's home directory. */
    [PB_ESCALATOR_PKEXEC] = {"/usr/bin/pkexec", "--disable-internal-agent", "--keep-cwd"},
};

static const struct {
    int status;
    const char *complaint; /* sudo gets no locale, so it speaks English */
    PbObstacle obstacle;
} SYMPTOMS[] = {
    {1, "you must have a tty", {OBSTACLE("requiretty", "!requiretty")}},
    {PB_WIRE_EXIT_NO_SOCKET, "", {OBSTACLE("log_input or log_stdin", "!log_input")}},
    {PB_WIRE_EXIT_WATCHED, "", {OBSTACLE("log_subcmds or intercept", "!log_subcmds, !intercept")}},
    {PB_WIRE_EXIT_NO_EXEC, "", {OBSTACLE("noexec", "!noexec")}},
};

static const PbObstacle *obstacle;
static gboolean obstacle_is_news;

static gboolean is_installed(PbEscalator escalator)
{
    return access(COMMANDS[escalator][0], X_OK) == 0;
}

PbEscalator pb_escalator_choose(PbEscalator configured)
{
    if (configured != PB_ESCALATOR_AUTO)
        return configured;
    if (!is_installed(PB_ESCALATOR_SUDO) || (obstacle && is_installed(PB_ESCALATOR_PKEXEC)))
        return PB_ESCALATOR_PKEXEC;
    return PB_ESCALATOR_SUDO;
}

const char *const *pb_escalator_get_command(PbEscalator escalator)
{
    return COMMANDS[escalator];
}

const PbObstacle *pb_escalator_note_failure(int wait_status, const char *complaints)
{
    for (gsize i = 0; i < G_N_ELEMENTS(SYMPTOMS); i++) {
        if (wait_status != W_EXITCODE(SYMPTOMS[i].status, 0) ||
            !strstr(complaints, SYMPTOMS[i].complaint))
            continue;
        if (obstacle != &SYMPTOMS[i].obstacle)
            g_printerr("planbrokerd: %s; to use sudo, %s\n", SYMPTOMS[i].obstacle.cause,
                       SYMPTOMS[i].obstacle.mend);
        obstacle = &SYMPTOMS[i].obstacle;
        obstacle_is_news = TRUE;
        return obstacle;
    }
    return NULL;
}

void pb_escalator_note_success(void)
{
    obstacle = NULL;
}

const PbObstacle *pb_escalator_get_obstacle(void)
{
    return obstacle;
}

/* The broker may not read sudo's files, but visudo replaces a file, which shows in its directory.
 */
static guint64 stamp_sudo(void)
{
    static const char *const PATHS[] = {"/usr/bin/sudo", "/etc/sudoers", "/etc/sudoers.d"};
    guint64 stamp = 0;
    struct stat st;

    for (gsize i = 0; i < G_N_ELEMENTS(PATHS); i++) {
        if (stat(PATHS[i], &st) == 0)
            stamp += st.st_ino + (guint64)st.st_ctim.tv_sec * 1000000000 + st.st_ctim.tv_nsec;
    }
    return stamp;
}

gboolean pb_escalator_take_news(void)
{
    static guint64 known;
    const guint64 stamp = stamp_sudo();
    const gboolean news = obstacle_is_news || stamp != known;

    if (stamp != known)
        obstacle = NULL;
    known = stamp;
    obstacle_is_news = FALSE;
    return news;
}
