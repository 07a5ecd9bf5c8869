#include "bus/peer.h"

#include "base/clock.h"
#include "common/cleanup.h"

#include <poll.h>
#include <sys/pidfd.h>

struct PbPeer {
    GDBusConnection *bus;
    char *name;
    PbUser *user;
    pid_t pid;
    GCancellable *presence;
    gboolean may_review;
    guint64 session_idle_seconds;
    gint64 session_ends; /* these two by pb_clock_now() */
    gint64 session_limit;
};

PbPeer *pb_peer_new(GDBusConnection *bus, const char *name, uid_t uid, pid_t pid)
{
    PbPeer peer = {bus, g_strdup(name), pb_user_get(uid), pid, g_cancellable_new()};

    return g_rc_box_dup(sizeof peer, &peer);
}

PbPeer *pb_peer_ref(PbPeer *peer)
{
    return g_rc_box_acquire(peer);
}

static void peer_clear(gpointer data)
{
    PbPeer *peer = data;

    g_object_unref(peer->presence);
    g_free(peer->name);
}

void pb_peer_unref(PbPeer *peer)
{
    g_rc_box_release_full(peer, peer_clear);
}

void pb_peer_replace(PbPeer **place, PbPeer *peer)
{
    pb_peer_ref(peer);
    g_clear_pointer(place, pb_peer_unref);
    *place = peer;
}

GDBusConnection *pb_peer_get_bus(const PbPeer *peer)
{
    return peer->bus;
}

PbSubject pb_peer_get_subject(const PbPeer *peer)
{
    return (PbSubject){peer->name, pb_user_get_uid(peer->user)};
}

PbUser *pb_peer_get_user(const PbPeer *peer)
{
    return peer->user;
}

pid_t pb_peer_get_pid(const PbPeer *peer)
{
    return peer->pid;
}

GCancellable *pb_peer_get_presence(const PbPeer *peer)
{
    return peer->presence;
}

gboolean pb_peer_has_left(const PbPeer *peer)
{
    return g_cancellable_is_cancelled(peer->presence);
}

gboolean pb_peer_is_gone(const PbPeer *peer)
{
    pb_autofd int process = pidfd_open(pb_peer_get_pid(peer), 0);

    if (process < 0 ? errno == ESRCH : poll(&(struct pollfd){process, POLLIN}, 1, 0) > 0)
        return TRUE;
    return pb_peer_has_left(peer);
}

gboolean pb_peer_may_review(const PbPeer *peer)
{
    return peer->may_review;
}

void pb_peer_allow_review(PbPeer *peer)
{
    peer->may_review = TRUE;
}

void pb_peer_open_session(PbPeer *peer, guint64 idle_seconds, guint64 most_seconds)
{
    peer->session_idle_seconds = idle_seconds;
    peer->session_ends = peer->session_limit = pb_clock_in(most_seconds);
    pb_peer_use_session(peer);
}

void pb_peer_use_session(PbPeer *peer)
{
    const gint64 idle_end = pb_clock_in(peer->session_idle_seconds);

    if (pb_peer_count_session_seconds(peer) > 0)
        peer->session_ends = MIN(idle_end, peer->session_limit);
}

guint pb_peer_count_session_seconds(const PbPeer *peer)
{
    return pb_clock_count_seconds_until(peer->session_ends);
}
