#include "bus/budget.h"

#include "base/error.h"
#include "base/names.h"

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

/* What was sent, and may still lie in the bus daemon. */
typedef struct {
    gsize bytes;
    guint fds;
} Unread;

typedef struct {
    PbPeer *peer;
    GQueue waiting; /* PbOwed */
    Unread own;
    Unread *of_user;
    Unread pinged;
    gboolean pinging;
    guint patience;
} Debtor;

static Unread of_all;
static GHashTable *of_users; /* PbUser -> Unread */
static GQueue debtors;

static void send_waiting(void);

static Debtor *find_debtor(const PbPeer *peer)
{
    for (const GList *link = debtors.head; link; link = link->next) {
        if (((Debtor *)link->data)->peer == peer)
            return link->data;
    }
    return NULL;
}

static Debtor *add_debtor(PbPeer *peer)
{
    PbUser *user = pb_peer_get_user(peer);
    Debtor *debtor = g_new0(Debtor, 1);

    if (!of_users)
        of_users = g_hash_table_new(NULL, NULL);
    if (!g_hash_table_contains(of_users, user))
        g_hash_table_insert(of_users, user, g_new0(Unread, 1));
    debtor->peer = peer;
    debtor->of_user = g_hash_table_lookup(of_users, user);
    g_queue_push_head(&debtors, debtor);
    return debtor;
}

/* `sign` is 1 for what is sent, and -1 for what has been read. */
static void book(Debtor *debtor, Unread amount, int sign)
{
    Unread *const accounts[] = {&debtor->own, debtor->of_user, &of_all};

    for (gsize i = 0; i < G_N_ELEMENTS(accounts); i++) {
        accounts[i]->bytes += sign * amount.bytes;
        accounts[i]->fds += sign * amount.fds;
    }
}

static void send_reply(Debtor *debtor, PbOwed *owed, const GError *instead)
{
    g_autoptr(GDBusMessage) reply = owed->build(owed, instead);
    GVariant *body = g_dbus_message_get_body(reply);
    const Unread amount = {HEADER_BYTES + (body ? g_variant_get_size(body) : 0),
                           g_dbus_message_get_num_unix_fds(reply)};

    book(debtor, amount, 1);
    g_dbus_connection_send_message(pb_peer_get_bus(debtor->peer), reply,
                                   G_DBUS_SEND_MESSAGE_FLAGS_NONE, NULL, NULL);
    owed->release(owed);
}

static gboolean has_room(const Debtor *debtor, const PbOwed *owed)
{
    const gsize extra =
        owed->is_error ? SMALL_REPLY_BYTES + PB_MAX_REPLY_BYTES * (debtor->own.bytes == 0) : 0;

    if (owed->has_fds && !owed->is_error &&
        (debtor->own.fds >= PEER_FDS || debtor->of_user->fds >= USER_FDS || of_all.fds >= ALL_FDS))
        return FALSE;
    return debtor->own.bytes < PEER_BYTES + extra && debtor->of_user->bytes < USER_BYTES + extra &&
           (of_all.bytes < ALL_BYTES + extra || debtor->of_user->bytes < SMALL_REPLY_BYTES);
}

static void on_pong(GObject *bus, GAsyncResult *result, gpointer peer)
{
    g_autoptr(GDBusMessage) pong =
        g_dbus_connection_send_message_with_reply_finish(G_DBUS_CONNECTION(bus), result, NULL);
    Debtor *debtor = find_debtor(peer);

    /* Even an error proves that the peer has read this far, if it is the peer's own. */
    if (pong && debtor &&
        g_strcmp0(g_dbus_message_get_sender(pong), pb_peer_get_subject(peer).bus_name) == 0) {
        debtor->pinging = FALSE;
        book(debtor, debtor->pinged, -1);
        send_waiting();
    }
    pb_peer_unref(peer);
}

static guint count_pings(const Unread *of_user)
{
    guint count = 0;

    for (const GList *link = debtors.head; link; link = link->next)
        count += ((Debtor *)link->data)->of_user == of_user && ((Debtor *)link->data)->pinging;
    return count;
}

static void ping(Debtor *debtor)
{
    if (debtor->pinging || debtor->own.bytes == 0 ||
        count_pings(debtor->of_user) >= PINGS_PER_USER + (debtor->waiting.length > 0))
        return;

    g_autoptr(GDBusMessage) message =
        g_dbus_message_new_method_call(pb_peer_get_subject(debtor->peer).bus_name, PB_BUS_PATH,
                                       "org.freedesktop.DBus.Peer", "Ping");

    /* With a serial that it could guess, a peer could answer without reading. */
    g_dbus_message_set_serial(message, g_random_int() | 1U << 31);
    debtor->pinging = TRUE;
    debtor->pinged = debtor->own;
    g_dbus_connection_send_message_with_reply(pb_peer_get_bus(debtor->peer), message,
                                              G_DBUS_SEND_MESSAGE_FLAGS_PRESERVE_SERIAL, G_MAXINT,
                                              NULL, NULL, on_pong, pb_peer_ref(debtor->peer));
}

/* A client that only makes blocking calls answers no ping, and would otherwise wait for ever. */
static void on_patience_ended(gpointer data)
{
    Debtor *debtor = data;
    g_autoptr(GError) busy = g_error_new_literal(
        PB_ERROR, PB_ERROR_BUSY,
        "your earlier replies may lie unread; let your connections process their messages "
        "so that they answer Peer.Ping, or open a new one. A job that this call made goes on");

    debtor->patience = 0;
    for (PbOwed *owed; (owed = g_queue_pop_head(&debtor->waiting));) {
        owed->is_error = TRUE;
        if (has_room(debtor, owed))
            send_reply(debtor, owed, busy);
        else
            owed->release(owed);
    }
}

static void send_what_fits(Debtor *debtor)
{
    while (debtor->waiting.length > 0 && has_room(debtor, g_queue_peek_head(&debtor->waiting))) {
        send_reply(debtor, g_queue_pop_head(&debtor->waiting), NULL);
        g_clear_handle_id(&debtor->patience, g_source_remove);
    }
    if (debtor->waiting.length > 0 && !debtor->patience)
        debtor->patience = g_timeout_add_once(PATIENCE_SECONDS * 1000, on_patience_ended, debtor);
}

/* Nobody is pinged until some reply has to wait: most clients leave the bus long before. */
static void send_waiting(void)
{
    gboolean any_waits = FALSE;

    for (const GList *link = debtors.head; link; link = link->next) {
        send_what_fits(link->data);
        any_waits |= ((Debtor *)link->data)->waiting.length > 0;
    }
    for (const GList *link = debtors.head; link && any_waits; link = link->next)
        ping(link->data);
}

void pb_budget_send(PbPeer *peer, PbOwed *owed)
{
    Debtor *debtor = find_debtor(peer);

    if (!debtor)
        debtor = add_debtor(peer);
    if (debtor->waiting.length == 0 && has_room(debtor, owed)) {
        send_reply(debtor, owed, NULL);
        return;
    }
    g_queue_push_tail(&debtor->waiting, owed);
    if (debtor->waiting.length == 1) {
        g_debug("replies to %s wait for room", pb_peer_get_subject(peer).bus_name);
        send_waiting();
    }
}

guint pb_budget_count_waiting(const PbPeer *peer)
{
    const Debtor *debtor = find_debtor(peer);

    return debtor ? debtor->waiting.length : 0;
}

void pb_budget_forget(const PbPeer *peer)
{
    g_autofree Debtor *debtor = find_debtor(peer);

    if (!debtor)
        return;
    g_queue_remove(&debtors, debtor);
    g_clear_handle_id(&debtor->patience, g_source_remove);
    for (PbOwed *owed; (owed = g_queue_pop_head(&debtor->waiting));)
        owed->release(owed);
    book(debtor, debtor->own, -1);
    send_waiting();
}
