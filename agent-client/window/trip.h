/* Calls to the broker block, some until a password is typed, so each has a thread of its own. */
#pragma once

#include "agent-client/connection/connection.h"

typedef struct PbTrip PbTrip;

typedef struct {
    void (*work)(PbTrip *trip); /* in the thread */
    /* In the main loop, unless the trip was cancelled: its owner may be gone by then. */
    void (*done)(PbTrip *trip);
    void (*clear)(PbTrip *trip); /* in the main loop, at last; may be NULL */
} PbTripKind;

/* The first member of a struct from g_malloc(), which pb_trip_start() takes. */
struct PbTrip {
    const PbTripKind *kind;
    PbConnection *broker;
    GCancellable *cancellable;
    GError *error;
};

void pb_trip_start(PbTrip *trip, const PbTripKind *kind, PbConnection *broker,
                   GCancellable *cancellable);
