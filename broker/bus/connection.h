/* The broker's connection to the system bus. Every method call comes through here, and is handed
 * on only with the uid and pid that the bus itself gives for its sender. */
#pragma once

#include "bus/call.h"

typedef struct {
    void (*call)(PbCall *call, GDBusMessage *message);
    void (*peer_left)(PbPeer *peer);
    void (*closed)(void);
} PbBusHandlers;

/* Connects and takes the broker's name. */
gboolean pb_bus_open(const PbBusHandlers *handlers, GError **error);

/* A signal of the broker's interface, without arguments, for whoever listens. */
void pb_bus_broadcast(const char *name);

/* Who owns a name. Only the bus itself is asked, so no client can make this wait. */
gboolean pb_bus_find_owner(const char *name, uid_t *uid, pid_t *pid);

/* The name of a connection of that process which may see other users' jobs, or NULL. */
const char *pb_bus_find_reviewer(pid_t pid);

/* From here on the bus keeps new calls for the next daemon. */
void pb_bus_release_name(void);

/* Sends what is still queued. */
void pb_bus_flush(void);
