/* The way to a broker, on this host or another.
 *
 * Every function in this directory blocks, needs no main loop, prints nothing, and may be called
 * from several threads at once. The connection is made at the first call, and made again when it
 * was lost; a call is repeated only where that cannot run anything twice. A job is named by its id.
 * An error is a PbError with a message that is fit to show, or G_IO_ERROR_CANCELLED. A cancellable
 * may be NULL. */
#pragma once

#include <gio/gio.h>
#include <gio/gunixfdlist.h>

typedef struct PbConnection PbConnection;

/* `host` is NULL for this one. A pending job without an id ends with its PbConnection. */
PbConnection *pb_connection_new(const char *host);
/* The same over a login of its own, whatever connections ssh shares. */
PbConnection *pb_connection_new_unshared(const char *host);
/* To this host's broker, whose daemon no call starts: without one, a call is PB_ERROR_RESTARTING.
 */
PbConnection *pb_connection_new_passive(void);
PbConnection *pb_connection_ref(PbConnection *broker);
void pb_connection_unref(PbConnection *broker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbConnection, pb_connection_unref)

const char *pb_connection_get_host(PbConnection *broker);
/* Leaves the bus now. */
void pb_connection_close(PbConnection *broker);

typedef struct {
    const char *job; /* NULL for a method of the broker */
    const char *method;
    GVariant *arguments; /* may be NULL, or floating */
    const char *reply_type;
    GCancellable *cancellable;
    GUnixFDList **descriptors; /* gets those of the reply; may be NULL */
} PbMethodCall;

/* For this directory and the relay. Others use broker.h, submit.h and follow.h. */
GVariant *pb_connection_call(PbConnection *broker, const PbMethodCall *call, GError **error);

/* Whether the broker answers, and has no such method; `job` is as in PbMethodCall. */
gboolean pb_connection_lacks_method(PbConnection *broker, const char *job, const char *method);

/* A method of relay.h. It takes floating `arguments`. */
GVariant *pb_connection_call_relay(PbConnection *broker, const char *method, GVariant *arguments,
                                   const char *reply_type, GError **error);

/* Has the bus start this host's daemon, unless that runs. */
gboolean pb_connection_wake(PbConnection *broker, GError **error);

/* A name that differs from one run of this host's daemon to the next; NULL while none runs. */
char *pb_connection_identify(PbConnection *broker);
