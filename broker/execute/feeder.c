#include "execute/feeder.h"

#include <signal.h>

struct PbFeeder {
    GPid pid;
};

/* It is reaped only once it has been stopped, so until then its pid cannot be another's. */
PbFeeder *pb_feeder_start(int socket, int pipe, GError **error)
{
    static const char *const ARGV[] = {"/bin/cat", NULL};
    PbFeeder feeder;

    /* All our descriptors close on exec. Not asking GLib to see to that lets it use vfork. */
    if (!g_spawn_async_with_fds(NULL, (char **)ARGV, NULL,
                                G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN |
                                    G_SPAWN_STDERR_TO_DEV_NULL,
                                NULL, NULL, &feeder.pid, socket, pipe, -1, error))
        return NULL;
    return g_memdup2(&feeder, sizeof feeder);
}

static void on_reaped(GPid pid, int status, gpointer data)
{
}

void pb_feeder_stop(PbFeeder *feeder)
{
    kill(feeder->pid, SIGKILL);
    g_child_watch_add(feeder->pid, on_reaped, NULL);
    g_free(feeder);
}
