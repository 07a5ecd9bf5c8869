/* The broker's methods that need no more than one call, with typed results. */
#pragma once

#include "agent-client/connection/connection.h"
#include "agent-client/connection/preview.h"
#include "agent-client/connection/snapshot.h"

PbPreview *pb_broker_check(PbConnection *broker, const char *request, GError **error);
PbPreview *pb_broker_describe(PbConnection *broker, const char *job, GError **error);

/* The job as it is now. */
PbSnapshot *pb_broker_read_job(PbConnection *broker, const char *job, GError **error);
GBytes *pb_broker_read_output(PbConnection *broker, const char *job, PbStream stream,
                              guint64 offset, guint length, GError **error);

typedef enum {
    PB_JOB_SEARCH_FAILED,
    PB_JOB_SEARCH_UNKNOWN, /* the broker is too old to say */
    PB_JOB_SEARCH_NONE,
    PB_JOB_SEARCH_FOUND,
} PbJobSearch;

/* Whether the caller has a job with this id and source. */
PbJobSearch pb_broker_find(PbConnection *broker, const char *id, const char *source,
                           GError **error);
/* Oldest first. */
GStrv pb_broker_list_jobs(PbConnection *broker, GError **error);
/* The PbSnapshot of each job that waits for a person, and of each grant in force, oldest first. */
GPtrArray *pb_broker_read_pending(PbConnection *broker, GError **error);
GPtrArray *pb_broker_read_grants(PbConnection *broker, GError **error);

/* What those two methods give. With `prompt`, the first waits for a password. */
JsonObject *pb_broker_read_changes(PbConnection *broker, const char *job, gboolean prompt,
                                   GCancellable *cancellable, GError **error);
JsonObject *pb_broker_read_history(PbConnection *broker, const char *filter, GError **error);
gboolean pb_broker_confirm(PbConnection *broker, const char *job, GError **error);

gboolean pb_broker_cancel(PbConnection *broker, const char *job, GError **error);

/* The same, and the steps get this signal if the broker can pass it on, and otherwise SIGTERM. */
gboolean pb_broker_interrupt(PbConnection *broker, const char *job, int signal_number,
                             GError **error);

/* Cancels the job only if it is still pending. */
gboolean pb_broker_withdraw(PbConnection *broker, const char *job, GError **error);

/* Has the job's question put to polkit again, for an agent that has started since. */
gboolean pb_broker_ask(PbConnection *broker, const char *job, GError **error);

/* For a job with a terminal. */
void pb_broker_resize(PbConnection *broker, const char *job, guint16 rows, guint16 columns);
void pb_broker_resume(PbConnection *broker, const char *job);

/* These two wait for a password. The first asks to see other users' jobs. The second approves the
 * plan that `rows` show, and no other. */
gboolean pb_broker_review(PbConnection *broker, gboolean *granted, GCancellable *cancellable,
                          GError **error);
gboolean pb_broker_approve(PbConnection *broker, const char *job, const PbRows *rows,
                           GCancellable *cancellable, GError **error);

/* These two ask this host's polkit, and start no daemon: whether the caller sees other users' jobs
 * without a password, and whether a session is their best way in. */
gboolean pb_broker_shows_everyone(void);
gboolean pb_broker_suggests_session(void);
/* It waits for a password. A broker that is too old for sessions has none available. */
gboolean pb_broker_open_session(PbConnection *broker, PbSessionOutcome *outcome,
                                GCancellable *cancellable, GError **error);
void pb_broker_close_session(PbConnection *broker);
/* 0 without a session. */
guint pb_broker_count_session_seconds(PbConnection *broker);

/* Gives the job of a grant for the user of `job`, which then waits for approval. */
char *pb_broker_offer_grant(PbConnection *broker, const char *job, guint seconds, GError **error);

/* What Follow gives, within `milliseconds`. */
JsonObject *pb_broker_read_news(PbConnection *broker, guint milliseconds, GCancellable *cancellable,
                                GError **error);

/* `reason` need not be UTF-8. */
gboolean pb_broker_deny(PbConnection *broker, const char *job, const char *reason, GError **error);

/* `obstacle` is a setting of sudo's that breaks the helpers, or empty. */
gboolean pb_broker_get_escalator(PbConnection *broker, char **escalator, char **obstacle,
                                 char **mend, GError **error);

/* The ids in a reply that begins with the paths of jobs. */
GStrv pb_broker_name_jobs(GVariant *reply);
