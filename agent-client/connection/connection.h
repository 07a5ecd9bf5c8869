/* The connection to a broker, on this host or another.
 *
 * Every function blocks, needs no main loop, and may be called from several threads at once. The
 * connection is made at the first call, and made again when it was lost. A job is named by its
 * id. Error messages are fit to show. `cancellable` may be NULL. */
#pragma once

#include "agent-client/request/input.h"
#include "base/names.h"

#include <gio/gio.h>
#include <json-glib/json-glib.h>

typedef struct PbConnection PbConnection;

/* `host` is NULL for this one. A pending job without an id ends when its PbConnection is freed. */
PbConnection *pb_broker_new(const char *host);
PbConnection *pb_broker_ref(PbConnection *broker);
void pb_broker_free(PbConnection *broker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(PbConnection, pb_broker_free)

const char *pb_broker_get_host(PbConnection *broker);

/* Whether the error, which may be NULL, comes from a daemon that is on its way out. */
gboolean pb_broker_is_restarting(const GError *error);

/* pb_input_prepare(), on the broker's host. A request for another host always gets an id. */
PbDraft *pb_broker_prepare(PbConnection *broker, const PbInput *input, GError **error);

/* These give a preview. */
JsonObject *pb_broker_check(PbConnection *broker, const char *request, GError **error);
JsonObject *pb_broker_describe(PbConnection *broker, const char *job, GError **error);

/* These give the job. `pipes` gets the plan's standard input, output and error. */
char *pb_broker_submit(PbConnection *broker, const char *request, GError **error);
char *pb_broker_stream(PbConnection *broker, const char *request, int pipes[3], GError **error);

/* Whether a dropped connection ended the streamed plan's standard input early. */
gboolean pb_broker_has_cut_input(PbConnection *broker);

/* Gives the result when the job changes, or after `milliseconds`. A change just before the call
 * does not end it, unless the job has ended: wait briefly on a pending job. */
JsonObject *pb_broker_wait(PbConnection *broker, const char *job, guint milliseconds,
                           GCancellable *cancellable, GError **error);
gboolean pb_result_has_ended(JsonObject *result);

GBytes *pb_broker_read_output(PbConnection *broker, const char *job, const char *stream,
                              guint64 offset, guint length, GError **error);
gboolean pb_broker_cancel(PbConnection *broker, const char *job, GError **error);

/* Cancels the job only if it is still pending. `withdrawn` may be NULL. */
gboolean pb_broker_withdraw(PbConnection *broker, const char *job, gboolean *withdrawn,
                            GError **error);

/* Oldest first. */
GStrv pb_broker_list_jobs(PbConnection *broker, GError **error);
GStrv pb_broker_wait_pending(PbConnection *broker, const char *const *known,
                             GCancellable *cancellable, GError **error);

/* Any method of `job`, or of the broker where that is NULL. It takes floating `arguments`. */
GVariant *pb_broker_call(PbConnection *broker, const char *job, const char *method,
                         GVariant *arguments, const char *reply_type, GCancellable *cancellable,
                         GError **error);

/* A method of remote/protocol.h. */
GVariant *pb_broker_call_relay(PbConnection *broker, const char *method, GVariant *arguments,
                               const char *reply_type, GError **error);

/* A name that differs from one run of this host's daemon to the next; NULL while none runs. */
char *pb_broker_identify(PbConnection *broker);
