/* A caller, its calls, and their replies.
 *
 * The bus daemon charges an unread reply to its sender, so one client that never reads could
 * freeze the broker for everybody. Replies are therefore built and sent only while their user
 * has room, and an answered ping makes room again. */
#pragma once

#include "authorize/polkit.h"
#include "base/names.h"
#include "bus/user.h"

#include <gio/gunixfdlist.h>

enum {
    /* The bus drops a connection that sends 32 MiB at once. */
    PB_MAX_REPLY_BYTES = 16 * 1024 * 1024,
    PB_MAX_CALLS_PER_USER = 1024,
};

typedef struct {
    GDBusConnection *bus;
    char *name;
    PbUser *user; /* these two are the bus's word; NULL until it has come */
    pid_t pid;
    GCancellable *left; /* cancelled once it has left the bus */
    gboolean may_review;

    GQueue replies; /* PbCall that wait for room */
    gsize unread_bytes;
    guint unread_fds;
    gsize pinged_bytes;
    guint pinged_fds;
    gboolean pinging;
    guint patience;
} PbPeer;

PbPeer *pb_peer_new(GDBusConnection *bus, const char *name);
PbPeer *pb_peer_ref(PbPeer *peer);
void pb_peer_unref(PbPeer *peer);
void pb_peer_leave(PbPeer *peer);
gboolean pb_peer_has_left(const PbPeer *peer);
PbSubject pb_peer_get_subject(const PbPeer *peer);

typedef struct PbBroker PbBroker;
typedef struct PbCall PbCall;

/* Returns the reply's body, or NULL with `error`. */
typedef GVariant *(*PbReplyBuilder)(PbCall *call, GError **error);

struct PbCall {
    PbBroker *broker;
    PbPeer *peer;
    guint32 serial; /* 0 when no reply is wanted */
    char *job;      /* the job it is about, or NULL */
    GVariant *arguments;
    gboolean holds_place; /* one of its user's places, until it is answered */

    PbReplyBuilder builder;
    GVariant *body;
    GError *error;
    GUnixFDList *fds;
};

/* The caller's credentials must be known. */
PbCall *pb_call_new(PbBroker *broker, PbPeer *peer, GDBusMessage *message);

/* Each of these takes the call. */
void pb_call_answer_with(PbCall *call, PbReplyBuilder builder);
void pb_call_answer(PbCall *call, GVariant *body);
void pb_call_refuse(PbCall *call, const GError *error);
void pb_call_fail(PbCall *call, int code, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* The same, for a builder that adds descriptors to call->fds. */
void pb_call_answer_with_fds(PbCall *call, PbReplyBuilder builder);
