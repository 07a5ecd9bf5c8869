/* The broker's connection to the system bus. Every method call comes through here, and is handed
 * on only with the uid and pid that the bus itself gives for its sender. */
#pragma once

#include "bus/call.h"

typedef struct PbBus PbBus;

typedef struct {
    void (*call)(PbCall *call, GDBusMessage *message);
    void (*peer_left)(PbBroker *broker, PbPeer *peer);
    void (*closed)(PbBroker *broker);
} PbBusHandlers;

/* Connects and takes the broker's name. */
PbBus *pb_bus_open(PbBroker *broker, const PbBusHandlers *handlers, GError **error);

/* From here on the bus keeps new calls for the next daemon. */
void pb_bus_release_name(PbBus *bus);

/* Sends what is still queued. */
void pb_bus_flush(PbBus *bus);
