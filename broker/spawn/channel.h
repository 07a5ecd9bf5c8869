/* A conversation with a root helper, started through sudo or pkexec. Nothing here blocks. */
#pragma once

#include "common/wire.h"
#include "spawn/escalator.h"

typedef struct PbChannel PbChannel;

/* `message` is NULL once the helper has gone, and then nothing follows. The handler may take
 * descriptors out of the message, and may free the channel. */
typedef void (*PbChannelHandler)(PbWireMessage *message, gpointer data);

/* `argv` begins with the helper's name. No shell or other layer reads it. */
PbChannel *pb_channel_spawn(PbEscalator escalator, const char *const *argv, GError **error);

/* Has a running helper fork a process for a new conversation about `uid`. */
PbChannel *pb_channel_fork(PbChannel *parent, guint64 uid, GError **error);

/* A NULL `handler` keeps the socket open without listening. */
void pb_channel_listen(PbChannel *channel, PbChannelHandler handler, gpointer data);

/* A message that cannot be sent ends the conversation, which the handler then learns. */
void pb_channel_send(PbChannel *channel, const PbWireMessage *message);

/* A sentence on why the helper went, with what it or the escalator printed. */
char *pb_channel_explain(const PbChannel *channel);

void pb_channel_free(PbChannel *channel);
