#include "spawn/channel.h"

#include "base/error.h"
#include "base/text.h"
#include "build-config.h"
#include "common/cleanup.h"

#include <glib-unix.h>
#include <sys/mman.h>
#include <sys/socket.h>

enum {
    COMPLAINT_BYTES = 512,
    /* An escalator can close the socket a moment before it says why. */
    LAST_WORDS_MILLISECONDS = 2000,
    LAST_WORDS_POLL_MILLISECONDS = 5,
};

/* One run of the escalator, shared by its channel and those that are forked from it. */
typedef struct {
    PbEscalator escalator;
    int complaints; /* the standard error of the escalator and the helper */
    gboolean answered;
    gboolean ended;
    const PbObstacle *obstacle;
} Launch;

struct PbChannel {
    Launch *launch;
    int socket;
    guint watch;
    gint64 closed_at;
    PbChannelHandler handler;
    gpointer data;
    /* Forks that wait for room in the socket: PbWireMessage, each owning its descriptor. */
    GQueue forks;
    guint room_watch;
};

static void launch_clear(gpointer data)
{
    pb_fd_close(&((Launch *)data)->complaints);
}

static void launch_unref(gpointer launch)
{
    g_rc_box_release_full(launch, launch_clear);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(Launch, launch_unref)

static char *read_complaints(const Launch *launch)
{
    char text[COMPLAINT_BYTES];
    const ssize_t length = pread(launch->complaints, text, sizeof text, 0);

    return g_strndup(text, (gsize)MAX(length, 0));
}

static void on_reaped(GPid pid, int status, gpointer data)
{
    Launch *launch = data;

    launch->ended = TRUE;
    if (launch->escalator == PB_ESCALATOR_SUDO && !launch->answered) {
        g_autofree char *complaints = read_complaints(launch);

        launch->obstacle = pb_escalator_note_failure(status, complaints);
    }
}

/* Gives the helper's end of the socket in `far`. */
static PbChannel *channel_new(Launch *launch, int *far, GError **error)
{
    int pair[2];

    if (launch->complaints < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0) {
        pb_fail_errno(error, "make a socket for a helper");
        return NULL;
    }

    const PbChannel channel = {.launch = g_rc_box_acquire(launch), .socket = pair[0]};
    g_unix_set_fd_nonblocking(pair[0], TRUE, NULL);
    *far = pair[1];
    return g_memdup2(&channel, sizeof channel);
}

PbChannel *pb_channel_spawn(PbEscalator escalator, const char *const *argv, GError **error)
{
    /* pkexec fails on a SHELL that is not in /etc/shells, so it gets none. */
    static const char *const ENVIRONMENT[] = {"PATH=/usr/bin:/bin", NULL};
    g_autofree char *helper = g_build_filename(PB_PKGLIBEXECDIR, argv[0], NULL);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_autoptr(Launch) launch = g_rc_box_new0(Launch);
    pb_autofd int far = -1;
    GPid pid;

    g_strv_builder_addv(builder, (const char **)pb_escalator_get_command(escalator));
    g_strv_builder_add(builder, helper);
    g_strv_builder_addv(builder, (const char **)argv + 1);
    *launch = (Launch){escalator, memfd_create("complaints", MFD_CLOEXEC)};

    PbChannel *channel = channel_new(launch, &far, error);
    g_auto(GStrv) command = g_strv_builder_end(builder);
    /* All our descriptors close on exec. Not asking GLib to see to that lets it use vfork. */
    if (channel &&
        !g_spawn_async_with_fds(NULL, command, (char **)ENVIRONMENT,
                                G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL,
                                NULL, &pid, far, launch->complaints, launch->complaints, error)) {
        g_clear_pointer(&channel, pb_channel_free);
    } else if (channel) {
        g_debug("%s starts %s, as pid %d", PB_ESCALATOR_NAMES[escalator], argv[0], pid);
        g_child_watch_add_full(G_PRIORITY_DEFAULT, pid, on_reaped, g_rc_box_acquire(launch),
                               launch_unref);
    }
    return channel;
}

static void fork_free(gpointer message)
{
    pb_wire_close(message);
    g_free(message);
}

/* A fork that cannot be sent is dropped, which its own channel sees as the helper's end. */
static gboolean send_forks(int fd, GIOCondition condition, gpointer data)
{
    PbChannel *parent = data;

    while (!g_queue_is_empty(&parent->forks)) {
        if (!pb_wire_send(parent->socket, g_queue_peek_head(&parent->forks)) && errno == EAGAIN)
            return G_SOURCE_CONTINUE;
        fork_free(g_queue_pop_head(&parent->forks));
    }
    parent->room_watch = 0;
    return G_SOURCE_REMOVE;
}

PbChannel *pb_channel_fork(PbChannel *parent, guint64 uid, GError **error)
{
    PbWireMessage message = pb_wire_message(PB_WIRE_FORK, 0, 0);
    PbChannel *channel = channel_new(parent->launch, &message.fds[PB_SLOT_CHANNEL], error);

    if (!channel)
        return NULL;
    message.header.uid = uid;
    g_queue_push_tail(&parent->forks, g_memdup2(&message, sizeof message));
    if (!parent->room_watch && send_forks(parent->socket, G_IO_OUT, parent) == G_SOURCE_CONTINUE)
        parent->room_watch = g_unix_fd_add(parent->socket, G_IO_OUT, send_forks, parent);
    return channel;
}

/* Tells the handler that the helper has gone, once it is known why. */
static gboolean report_end(gpointer data)
{
    PbChannel *channel = data;
    const gint64 waited = (g_get_monotonic_time() - channel->closed_at) / G_TIME_SPAN_MILLISECOND;

    channel->watch = 0;
    if (channel->launch->answered || channel->launch->ended || waited >= LAST_WORDS_MILLISECONDS)
        channel->handler(NULL, channel->data);
    else
        channel->watch = g_timeout_add(LAST_WORDS_POLL_MILLISECONDS, report_end, channel);
    return G_SOURCE_REMOVE;
}

static gboolean on_readable(int fd, GIOCondition condition, gpointer data)
{
    PbChannel *channel = data;
    PbWireMessage message;
    const int received = pb_wire_receive(fd, &message);

    /* ECONNRESET only says that the helper left a STOP unread; its last words may follow. */
    if (received < 0 && (errno == EAGAIN || errno == ECONNRESET))
        return G_SOURCE_CONTINUE;
    if (received != 1) {
        channel->closed_at = g_get_monotonic_time();
        return report_end(channel);
    }
    if (channel->launch->escalator == PB_ESCALATOR_SUDO && !channel->launch->answered)
        pb_escalator_note_success();
    channel->launch->answered = TRUE;
    channel->handler(&message, channel->data);
    pb_wire_close(&message);
    return G_SOURCE_CONTINUE;
}

void pb_channel_listen(PbChannel *channel, PbChannelHandler handler, gpointer data)
{
    g_clear_handle_id(&channel->watch, g_source_remove);
    channel->handler = handler;
    channel->data = data;
    if (handler)
        channel->watch = g_unix_fd_add(channel->socket, G_IO_IN, on_readable, channel);
}

void pb_channel_send(PbChannel *channel, const PbWireMessage *message)
{
    if (!pb_wire_send(channel->socket, message))
        shutdown(channel->socket, SHUT_WR);
}

char *pb_channel_explain(const PbChannel *channel)
{
    const Launch *launch = channel->launch;
    const char *name = PB_ESCALATOR_NAMES[launch->escalator];
    g_autofree char *complaints = read_complaints(launch);
    g_autofree char *said = pb_text_escape(g_strstrip(g_strdelimit(complaints, "\n", ' ')));

    if (launch->obstacle)
        return g_strdup_printf("%s: %s", launch->obstacle->cause, launch->obstacle->mend);
    if (!*said)
        return g_strdup_printf("the helper that %s started went away", name);
    return g_strdup_printf("%s or its helper failed: %s", name, said);
}

void pb_channel_free(PbChannel *channel)
{
    g_clear_handle_id(&channel->watch, g_source_remove);
    g_clear_handle_id(&channel->room_watch, g_source_remove);
    g_queue_clear_full(&channel->forks, fork_free);
    close(channel->socket);
    launch_unref(channel->launch);
    g_free(channel);
}
