#include "spawn/channel.h"

#include "build-config.h"
#include "common/cleanup.h"
#include "plan/error.h"
#include "plan/text.h"

#include <fcntl.h>
#include <glib-unix.h>
#include <sys/mman.h>
#include <sys/socket.h>

enum {
    COMPLAINT_BYTES = 512,
};

const char *const PB_ESCALATOR_NAMES[] = {"auto", "sudo", "pkexec", NULL};

static const struct {
    const char *program;
    const char *options[3];
} ESCALATORS[] = {
    [PB_ESCALATOR_SUDO] = {"/usr/bin/sudo", {"-n", "--"}},
    /* pkexec rejects "--", and without --keep-cwd needs root's home directory. */
    [PB_ESCALATOR_PKEXEC] = {"/usr/bin/pkexec", {"--disable-internal-agent", "--keep-cwd"}},
};

struct PbChannel {
    PbEscalator escalator;
    int socket;
    int complaints; /* the standard error of the escalator and the helper */
    guint watch;
    PbChannelHandler handler;
    gpointer data;
    /* Forks that wait for room in the socket: PbWireMessage, each owning its descriptor. */
    GQueue forks;
    guint room_watch;
};

gboolean pb_fail_errno(GError **error, const char *what)
{
    return pb_fail(error, PB_ERROR_FAILED, "cannot %s: %s", what, g_strerror(errno));
}

PbEscalator pb_escalator_choose(PbEscalator configured)
{
    if (configured != PB_ESCALATOR_AUTO)
        return configured;
    return access(ESCALATORS[PB_ESCALATOR_SUDO].program, X_OK) == 0 ? PB_ESCALATOR_SUDO
                                                                    : PB_ESCALATOR_PKEXEC;
}

int pb_sealed_file_new(const char *bytes, gsize length, GError **error)
{
    pb_autofd int fd = memfd_create("planbroker", MFD_CLOEXEC | MFD_ALLOW_SEALING);

    if (fd < 0 || pwrite(fd, bytes, length, 0) != (ssize_t)length ||
        fcntl(fd, F_ADD_SEALS, F_SEAL_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL) < 0) {
        pb_fail_errno(error, "make a file in memory");
        return -1;
    }
    return pb_fd_steal(&fd);
}

/* Takes `complaints`. Gives the helper's end of the socket in `far`. */
static PbChannel *channel_new(PbEscalator escalator, int complaints, int *far, GError **error)
{
    int pair[2];

    if (complaints < 0 || socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, pair) < 0) {
        pb_fail_errno(error, "make a socket for a helper");
        pb_fd_close(&complaints);
        return NULL;
    }

    const PbChannel channel = {.escalator = escalator, .socket = pair[0], .complaints = complaints};
    g_unix_set_fd_nonblocking(pair[0], TRUE, NULL);
    *far = pair[1];
    return g_memdup2(&channel, sizeof channel);
}

static void on_reaped(GPid pid, int status, gpointer data)
{
}

PbChannel *pb_channel_spawn(PbEscalator escalator, const char *const *argv, GError **error)
{
    /* pkexec fails on a SHELL that is not in /etc/shells, so it gets none. */
    static const char *const ENVIRONMENT[] = {"PATH=/usr/bin:/bin", NULL};
    g_autofree char *helper = g_build_filename(PB_PKGLIBEXECDIR, argv[0], NULL);
    g_autoptr(GPtrArray) command = g_ptr_array_new_null_terminated(0, NULL, TRUE);
    pb_autofd int far = -1;
    GPid pid;

    g_ptr_array_add(command, (gpointer)ESCALATORS[escalator].program);
    for (gsize i = 0; ESCALATORS[escalator].options[i]; i++)
        g_ptr_array_add(command, (gpointer)ESCALATORS[escalator].options[i]);
    g_ptr_array_add(command, helper);
    for (gsize i = 1; argv[i]; i++)
        g_ptr_array_add(command, (gpointer)argv[i]);

    /* All our descriptors close on exec. Not asking GLib to see to that lets it use vfork. */
    PbChannel *channel =
        channel_new(escalator, memfd_create("complaints", MFD_CLOEXEC), &far, error);
    if (channel &&
        !g_spawn_async_with_fds(NULL, (char **)command->pdata, (char **)ENVIRONMENT,
                                G_SPAWN_DO_NOT_REAP_CHILD | G_SPAWN_LEAVE_DESCRIPTORS_OPEN, NULL,
                                NULL, &pid, far, channel->complaints, channel->complaints, error)) {
        g_clear_pointer(&channel, pb_channel_free);
    } else if (channel) {
        g_child_watch_add(pid, on_reaped, NULL);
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
    PbChannel *channel =
        channel_new(parent->escalator, fcntl(parent->complaints, F_DUPFD_CLOEXEC, 0),
                    &message.fds[PB_SLOT_CHANNEL], error);

    if (!channel)
        return NULL;
    message.header.uid = uid;
    g_queue_push_tail(&parent->forks, g_memdup2(&message, sizeof message));
    if (!parent->room_watch && send_forks(parent->socket, G_IO_OUT, parent) == G_SOURCE_CONTINUE)
        parent->room_watch = g_unix_fd_add(parent->socket, G_IO_OUT, send_forks, parent);
    return channel;
}

static gboolean on_readable(int fd, GIOCondition condition, gpointer data)
{
    PbChannel *channel = data;
    PbWireMessage message;
    const int received = pb_wire_receive(fd, &message);

    /* ECONNRESET only says that the helper left a STOP unread; its last words may follow. */
    if (received < 0 && (errno == EAGAIN || errno == ECONNRESET))
        return G_SOURCE_CONTINUE;
    if (received != 1)
        channel->watch = 0;
    channel->handler(received == 1 ? &message : NULL, channel->data);
    pb_wire_close(&message);
    return received == 1;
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
    char text[COMPLAINT_BYTES + 1] = "";

    if (pread(channel->complaints, text, COMPLAINT_BYTES, 0) <= 0)
        return g_strdup_printf("the helper that %s started went away",
                               PB_ESCALATOR_NAMES[channel->escalator]);

    g_autofree char *said = pb_text_escape(g_strstrip(g_strdelimit(text, "\n", ' ')));
    return g_strdup_printf("%s or its helper failed: %s", PB_ESCALATOR_NAMES[channel->escalator],
                           said);
}

void pb_channel_free(PbChannel *channel)
{
    g_clear_handle_id(&channel->watch, g_source_remove);
    g_clear_handle_id(&channel->room_watch, g_source_remove);
    g_queue_clear_full(&channel->forks, fork_free);
    close(channel->socket);
    close(channel->complaints);
    g_free(channel);
}
