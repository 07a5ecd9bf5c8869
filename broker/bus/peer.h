/* A caller on the bus. Its uid and pid are the bus's word, never its own. */
#pragma once

#include "bus/user.h"

#include <gio/gio.h>

typedef struct PbPeer PbPeer;

/* Whom polkit is asked about. */
typedef struct {
    const char *bus_name;
    uid_t uid;
} PbSubject;

PbPeer *pb_peer_new(GDBusConnection *bus, const char *name, uid_t uid, pid_t pid);
PbPeer *pb_peer_ref(PbPeer *peer);
void pb_peer_unref(PbPeer *peer);

/* Makes `place`, which holds a reference or NULL, hold one to `peer` instead. */
void pb_peer_replace(PbPeer **place, PbPeer *peer);

GDBusConnection *pb_peer_get_bus(const PbPeer *peer);
PbSubject pb_peer_get_subject(const PbPeer *peer);
PbUser *pb_peer_get_user(const PbPeer *peer);
pid_t pb_peer_get_pid(const PbPeer *peer);

/* Cancelled once the peer has left the bus. */
GCancellable *pb_peer_get_presence(const PbPeer *peer);
gboolean pb_peer_has_left(const PbPeer *peer);
/* It has left, or its process has ended and the bus has yet to say so. polkit's "no" about such a
 * caller is nobody's refusal. */
gboolean pb_peer_is_gone(const PbPeer *peer);

/* Whether polkit has let it see other users' jobs. That lasts as long as it stays. */
gboolean pb_peer_may_review(const PbPeer *peer);
void pb_peer_allow_review(PbPeer *peer);

/* A console's session. It ends `idle_seconds` after its last use, and after `most_seconds` in all.
 * Opening one for no time ends it now. */
void pb_peer_open_session(PbPeer *peer, guint64 idle_seconds, guint64 most_seconds);
void pb_peer_use_session(PbPeer *peer);
/* 0 without a session. */
guint pb_peer_count_session_seconds(const PbPeer *peer);
