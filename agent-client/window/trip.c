#include "agent-client/window/trip.h"

static void finish(gpointer data)
{
    g_autofree PbTrip *trip = data;

    if (!g_cancellable_is_cancelled(trip->cancellable))
        trip->kind->done(trip);
    if (trip->kind->clear)
        trip->kind->clear(trip);
    g_clear_error(&trip->error);
    g_object_unref(trip->cancellable);
    pb_connection_unref(trip->broker);
}

static gpointer work(gpointer data)
{
    PbTrip *trip = data;

    trip->kind->work(trip);
    g_timeout_add_once(0, finish, trip);
    return NULL;
}

void pb_trip_start(PbTrip *trip, const PbTripKind *kind, PbConnection *broker,
                   GCancellable *cancellable)
{
    *trip = (PbTrip){kind, pb_connection_ref(broker), g_object_ref(cancellable)};
    g_thread_unref(g_thread_new("trip", work, trip));
}
