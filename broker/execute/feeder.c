#include "execute/feeder.h"

#include "build-config.h"
#include "common/cleanup.h"
#include "execute/pipes.h"

#include <glib-unix.h>
#include <sys/socket.h>

#define FEED_HELPER PB_PKGLIBEXECDIR "/feed-helper"

struct PbFeeder {
    int helper;
    guint watch;
    PbFeederHandler handler;
    gpointer data;
};

static gboolean on_word(int fd, GIOCondition condition, gpointer data)
{
    PbFeeder *feeder = data;
    char byte;
    const PbFeedWord word = read(fd, &byte, 1) == 1 ? (PbFeedWord)byte : PB_FEED_STARVED;

    if (word != PB_FEED_CUT)
        g_clear_handle_id(&feeder->watch, g_source_remove);
    feeder->handler(word, feeder->data);
    return G_SOURCE_CONTINUE;
}

static void on_reaped(GPid pid, int status, gpointer data)
{
}

static gboolean spawn_helper(int socket, gboolean framed, int pipe, int daemon, GError **error)
{
    const char *const argv[] = {FEED_HELPER, framed ? PB_FEED_FRAMED : PB_FEED_PLAIN, NULL};
    GPid pid;

    /* All our descriptors close on exec. Not asking GLib to see to that lets it use vfork. */
    if (!g_spawn_async_with_pipes_and_fds(
            NULL, argv, NULL, G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL,
            NULL, socket, pipe, -1, &daemon, &(int){PB_FEED_DAEMON_FD}, 1, &pid, NULL, NULL, NULL,
            error))
        return FALSE;
    g_child_watch_add(pid, on_reaped, NULL);
    return TRUE;
}

PbFeeder *pb_feeder_start(int socket, gboolean framed, int pipe, PbFeederHandler handler,
                          gpointer data, GError **error)
{
    int ends[2];

    if (!pb_pipe_open_two_way(ends, error))
        return NULL;

    pb_autofd int ours = ends[0];
    pb_autofd int theirs = ends[1];
    if (!spawn_helper(socket, framed, pipe, theirs, error))
        return NULL;

    PbFeeder *feeder = g_new(PbFeeder, 1);
    *feeder = (PbFeeder){pb_fd_steal(&ours), 0, handler, data};
    feeder->watch = g_unix_fd_add(feeder->helper, G_IO_IN, on_word, feeder);
    return feeder;
}

void pb_feeder_stop(PbFeeder *feeder)
{
    (void)send(feeder->helper, &(char){PB_FEED_STOP}, 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    g_clear_handle_id(&feeder->watch, g_source_remove);
    close(feeder->helper);
    g_free(feeder);
}
