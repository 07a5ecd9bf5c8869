/* The budget for replies.
 *
 * The bus daemon charges an unread reply to its sender, so one client that never reads could
 * freeze the broker for everybody. Replies are therefore built and sent only while their user
 * has room, and an answered ping makes room again. */
#pragma once

#include "bus/peer.h"

enum {
    /* The bus drops a connection that sends 32 MiB at once. */
    PB_MAX_REPLY_BYTES = 16 * 1024 * 1024,
};

typedef struct PbOwed PbOwed;

/* A reply that is owed. */
struct PbOwed {
    gboolean is_error;
    gboolean has_fds;
    /* `instead` is NULL, or the error to send because the reply waited too long. */
    GDBusMessage *(*build)(PbOwed *owed, const GError *instead);
    /* The last call, whether or not the reply was built. */
    void (*release)(PbOwed *owed);
};

void pb_budget_send(PbPeer *peer, PbOwed *owed);
guint pb_budget_count_waiting(const PbPeer *peer);

/* For a peer that has left. */
void pb_budget_forget(const PbPeer *peer);
