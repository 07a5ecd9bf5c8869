#include "bus/call.h"

#include "base/error.h"
#include "bus/activity.h"

#include <string.h>

/* dbus-daemon stops reading from a sender with 127 MiB or 64 descriptors undelivered. */
enum {
    PEER_BYTES = 4 * 1024 * 1024,
    USER_BYTES = 8 * 1024 * 1024,
    ALL_BYTES = 64 * 1024 * 1024,
    SMALL_REPLY_BYTES = 1024 * 1024, /* on top, for errors */
    FDS_PER_REPLY = 3,
    PEER_FDS = 2 * FDS_PER_REPLY,
    USER_FDS = 4 * FDS_PER_REPLY,
    ALL_FDS = 20 * FDS_PER_REPLY,
    HEADER_BYTES = 512,
    PINGS_PER_USER = 8,
    PATIENCE_SECONDS = 10,
};

static struct {
    gsize bytes;
    guint fds;
    GQueue debtors; /* PbPeer with unread replies, or with replies that wait */
} unread;

static void send_waiting(void);

PbPeer *pb_peer_new(GDBusConnection *bus, const char *name)
{
    PbPeer *peer = g_rc_box_new0(PbPeer);

    peer->bus = bus;
    peer->name = g_strdup(name);
    peer->left = g_cancellable_new();
    return peer;
}

PbPeer *pb_peer_ref(PbPeer *peer)
{
    return g_rc_box_acquire(peer);
}

static void peer_clear(gpointer data)
{
    PbPeer *peer = data;

    g_object_unref(peer->left);
    g_free(peer->name);
}

void pb_peer_unref(PbPeer *peer)
{
    g_rc_box_release_full(peer, peer_clear);
}

gboolean pb_peer_has_left(const PbPeer *peer)
{
    return g_cancellable_is_cancelled(peer->left);
}

PbSubject pb_peer_get_subject(const PbPeer *peer)
{
    return (PbSubject){peer->name, peer->user->uid};
}

PbCall *pb_call_new(PbBroker *broker, PbPeer *peer, GDBusMessage *message)
{
    GVariant *body = g_dbus_message_get_body(message);
    PbCall *call = g_new0(PbCall, 1);

    call->broker = broker;
    call->peer = pb_peer_ref(peer);
    call->arguments = body ? g_variant_ref(body) : NULL;
    if (!(g_dbus_message_get_flags(message) & G_DBUS_MESSAGE_FLAGS_NO_REPLY_EXPECTED))
        call->serial = g_dbus_message_get_serial(message);
    peer->user->calls++;
    pb_activity_hold();
    return call;
}

static void call_free(gpointer data)
{
    PbCall *call = data;

    if (call->holds_place)
        pb_user_leave_place(call->peer->user);
    call->peer->user->calls--;
    pb_peer_unref(call->peer);
    g_clear_pointer(&call->arguments, g_variant_unref);
    g_clear_pointer(&call->body, g_variant_unref);
    g_clear_error(&call->error);
    g_clear_object(&call->fds);
    g_free(call->job);
    g_free(call);
    pb_activity_release();
}

static void settle(PbPeer *peer, gsize bytes, guint fds)
{
    peer->unread_bytes -= bytes;
    peer->user->unread_bytes -= bytes;
    unread.bytes -= bytes;
    peer->unread_fds -= fds;
    peer->user->unread_fds -= fds;
    unread.fds -= fds;
}

void pb_peer_leave(PbPeer *peer)
{
    g_cancellable_cancel(peer->left);
    g_clear_handle_id(&peer->patience, g_source_remove);
    g_queue_clear_full(&peer->replies, call_free);
    if (g_queue_remove(&unread.debtors, peer)) {
        settle(peer, peer->unread_bytes, peer->unread_fds);
        send_waiting();
    }
}

static GDBusMessage *build_reply(PbCall *call)
{
    GDBusMessage *reply = g_dbus_message_new();
    GVariant *built = call->builder && !call->error ? call->builder(call, &call->error) : NULL;

    if (built)
        call->body = g_variant_ref_sink(built);
    if (!call->error && call->body && g_variant_get_size(call->body) > PB_MAX_REPLY_BYTES)
        pb_fail(&call->error, PB_ERROR_LIMIT_EXCEEDED, "the reply is too large for the bus");
    g_dbus_message_set_message_type(reply, call->error ? G_DBUS_MESSAGE_TYPE_ERROR
                                                       : G_DBUS_MESSAGE_TYPE_METHOD_RETURN);
    g_dbus_message_set_flags(reply, G_DBUS_MESSAGE_FLAGS_NO_REPLY_EXPECTED);
    g_dbus_message_set_reply_serial(reply, call->serial);
    g_dbus_message_set_destination(reply, call->peer->name);
    if (call->error) {
        g_autofree char *name = pb_error_to_bus_name(call->error);

        g_dbus_message_set_error_name(reply, name);
        g_dbus_message_set_body(
            reply, g_variant_new("(@s)", g_variant_new_take_string(
                                             g_utf8_make_valid(call->error->message, -1))));
    } else {
        g_dbus_message_set_body(reply, call->body);
        g_dbus_message_set_unix_fd_list(reply, call->fds);
    }
    return reply;
}

static void send_reply(PbCall *call)
{
    PbPeer *peer = call->peer;
    g_autoptr(GDBusMessage) reply = build_reply(call);
    GVariant *body = g_dbus_message_get_body(reply);
    const gsize bytes = HEADER_BYTES + (body ? g_variant_get_size(body) : 0);
    const guint fds = g_dbus_message_get_num_unix_fds(reply);

    peer->unread_bytes += bytes;
    peer->user->unread_bytes += bytes;
    unread.bytes += bytes;
    peer->unread_fds += fds;
    peer->user->unread_fds += fds;
    unread.fds += fds;
    g_dbus_connection_send_message(peer->bus, reply, G_DBUS_SEND_MESSAGE_FLAGS_NONE, NULL, NULL);
    call_free(call);
}

static gboolean has_room(const PbCall *call)
{
    const PbPeer *peer = call->peer;
    const gsize extra =
        call->error ? SMALL_REPLY_BYTES + PB_MAX_REPLY_BYTES * (peer->unread_bytes == 0) : 0;

    if (call->fds && !call->error &&
        (peer->unread_fds >= PEER_FDS || peer->user->unread_fds >= USER_FDS ||
         unread.fds >= ALL_FDS))
        return FALSE;
    return peer->unread_bytes < PEER_BYTES + extra &&
           peer->user->unread_bytes < USER_BYTES + extra &&
           (unread.bytes < ALL_BYTES + extra || peer->user->unread_bytes < SMALL_REPLY_BYTES);
}

static void on_pong(GObject *bus, GAsyncResult *result, gpointer data)
{
    PbPeer *peer = data;
    g_autoptr(GDBusMessage) pong =
        g_dbus_connection_send_message_with_reply_finish(G_DBUS_CONNECTION(bus), result, NULL);

    /* Even an error proves that the peer has read this far, if it is the peer's own. */
    if (pong && !pb_peer_has_left(peer) &&
        g_strcmp0(g_dbus_message_get_sender(pong), peer->name) == 0) {
        peer->pinging = FALSE;
        settle(peer, peer->pinged_bytes, peer->pinged_fds);
        send_waiting();
    }
    pb_peer_unref(peer);
}

static guint count_pings(const PbUser *user)
{
    guint count = 0;

    for (const GList *link = unread.debtors.head; link; link = link->next)
        count += ((PbPeer *)link->data)->user == user && ((PbPeer *)link->data)->pinging;
    return count;
}

static void ping(PbPeer *peer)
{
    if (peer->pinging || peer->unread_bytes == 0 ||
        count_pings(peer->user) >= PINGS_PER_USER + (peer->replies.length > 0))
        return;

    g_autoptr(GDBusMessage) message = g_dbus_message_new_method_call(
        peer->name, PB_BUS_PATH, "org.freedesktop.DBus.Peer", "Ping");

    /* With a serial that it could guess, a peer could answer without reading. */
    g_dbus_message_set_serial(message, g_random_int() | 1U << 31);
    peer->pinging = TRUE;
    peer->pinged_bytes = peer->unread_bytes;
    peer->pinged_fds = peer->unread_fds;
    g_dbus_connection_send_message_with_reply(peer->bus, message,
                                              G_DBUS_SEND_MESSAGE_FLAGS_PRESERVE_SERIAL, G_MAXINT,
                                              NULL, NULL, on_pong, pb_peer_ref(peer));
}

/* A client that only makes blocking calls answers no ping, and would otherwise wait for ever. */
static void on_patience_ended(gpointer data)
{
    PbPeer *peer = data;

    peer->patience = 0;
    for (PbCall *call; (call = g_queue_pop_head(&peer->replies));) {
        g_clear_error(&call->error);
        pb_fail(
            &call->error, PB_ERROR_BUSY,
            "your earlier replies may lie unread; let your connections process their messages "
            "so that they answer Peer.Ping, or open a new one. A job that this call made goes on");
        if (has_room(call))
            send_reply(call);
        else
            call_free(call);
    }
}

static void send_what_fits(PbPeer *peer)
{
    while (peer->replies.length > 0 && has_room(g_queue_peek_head(&peer->replies))) {
        send_reply(g_queue_pop_head(&peer->replies));
        g_clear_handle_id(&peer->patience, g_source_remove);
    }
    if (peer->replies.length > 0 && !peer->patience)
        peer->patience = g_timeout_add_once(PATIENCE_SECONDS * 1000, on_patience_ended, peer);
}

/* Nobody is pinged until some reply has to wait: most clients leave the bus long before. */
static void send_waiting(void)
{
    gboolean any_waits = FALSE;

    for (const GList *link = unread.debtors.head; link; link = link->next) {
        send_what_fits(link->data);
        any_waits |= ((PbPeer *)link->data)->replies.length > 0;
    }
    for (const GList *link = unread.debtors.head; link && any_waits; link = link->next)
        ping(link->data);
}

void pb_call_answer_with(PbCall *call, PbReplyBuilder builder)
{
    PbPeer *peer = call->peer;

    if (call->serial == 0 || pb_peer_has_left(peer)) {
        call_free(call);
        return;
    }
    call->builder = builder;
    if (!g_queue_find(&unread.debtors, peer))
        g_queue_push_head(&unread.debtors, peer);
    if (peer->replies.length == 0 && has_room(call)) {
        send_reply(call);
    } else {
        g_queue_push_tail(&peer->replies, call);
        if (peer->replies.length == 1)
            send_waiting();
    }
}

void pb_call_answer_with_fds(PbCall *call, PbReplyBuilder builder)
{
    call->fds = g_unix_fd_list_new();
    pb_call_answer_with(call, builder);
}

void pb_call_answer(PbCall *call, GVariant *body)
{
    call->body = body ? g_variant_ref_sink(body) : NULL;
    pb_call_answer_with(call, NULL);
}

void pb_call_refuse(PbCall *call, const GError *error)
{
    call->error = g_error_copy(error);
    g_clear_pointer(&call->arguments, g_variant_unref);
    /* A flood that ignores the bus's own limit on calls gets no growing queue of errors. */
    if (call->peer->replies.length >= PB_MAX_CALLS_PER_USER)
        call->serial = 0;
    pb_call_answer_with(call, NULL);
}

void pb_call_fail(PbCall *call, int code, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    g_autoptr(GError) error = g_error_new_valist(PB_ERROR, code, format, arguments);
    va_end(arguments);
    pb_call_refuse(call, error);
}
