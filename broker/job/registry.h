/* The daemon's state. Only the main loop touches it. */
#pragma once

#include "bus/call.h"
#include "store/store.h"

struct PbBroker {
    PbConfig *config;
    PbStore *store;
    GError *unusable; /* set in place of these two: every call gets it as its answer */
    GHashTable *jobs; /* by id: PbJob that have not ended */
    GQueue pending;   /* those that wait for a person, oldest first */
    GQueue watchers;  /* WaitPending calls */
    gboolean stopping;
};

#define PB_RESTARTING "the broker is restarting; send the call again"
