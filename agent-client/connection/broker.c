#include "agent-client/connection/broker.h"

#include "agent-client/connection/received.h"
#include "base/names.h"
#include "base/text.h"

#include <signal.h>
#include <string.h>

static char *call_for_text(PbConnection *broker, const char *job, const char *method,
                           GVariant *arguments, GError **error)
{
    g_autoptr(GVariant) reply =
        pb_connection_call(broker, &(PbMethodCall){job, method, arguments, "(s)"}, error);
    char *text = NULL;

    if (reply)
        g_variant_get(reply, "(s)", &text);
    return text;
}

static gboolean call_for_effect(PbConnection *broker, const PbMethodCall *call, GError **error)
{
    g_autoptr(GVariant) reply = pb_connection_call(broker, call, error);

    return reply != NULL;
}

PbPreview *pb_broker_check(PbConnection *broker, const char *request, GError **error)
{
    g_autofree char *text =
        call_for_text(broker, NULL, "Check", g_variant_new("(s)", request), error);

    return text ? pb_preview_parse(text, error) : NULL;
}

PbPreview *pb_broker_describe(PbConnection *broker, const char *job, GError **error)
{
    g_autofree char *text = call_for_text(broker, job, "Describe", NULL, error);

    return text ? pb_preview_parse(text, error) : NULL;
}

PbSnapshot *pb_broker_read_job(PbConnection *broker, const char *job, GError **error)
{
    g_autofree char *text = call_for_text(broker, job, "Wait", g_variant_new("(u)", 0), error);

    return text ? pb_snapshot_parse(text, error) : NULL;
}

GBytes *pb_broker_read_output(PbConnection *broker, const char *job, PbStream stream,
                              guint64 offset, guint length, GError **error)
{
    const PbMethodCall call = {
        job, "ReadOutput", g_variant_new("(stu)", PB_STREAM_NAMES[stream], offset, length), "(ay)"};
    g_autoptr(GVariant) reply = pb_connection_call(broker, &call, error);
    g_autoptr(GVariant) bytes = reply ? g_variant_get_child_value(reply, 0) : NULL;

    return bytes ? g_variant_get_data_as_bytes(bytes) : NULL;
}

PbJobSearch pb_broker_find(PbConnection *broker, const char *id, const char *source, GError **error)
{
    const PbMethodCall call = {NULL, "Find", g_variant_new("(ss)", id, source), "(o)"};
    g_autoptr(GError) cause = NULL;

    if (call_for_effect(broker, &call, &cause))
        return PB_JOB_SEARCH_FOUND;
    if (g_error_matches(cause, PB_ERROR, PB_ERROR_NOT_FOUND))
        return PB_JOB_SEARCH_NONE;
    /* A relay reports an unknown method as any other failure. */
    if (g_error_matches(cause, PB_ERROR, PB_ERROR_FAILED))
        return PB_JOB_SEARCH_UNKNOWN;
    g_propagate_error(error, g_steal_pointer(&cause));
    return PB_JOB_SEARCH_FAILED;
}

GStrv pb_broker_name_jobs(GVariant *reply)
{
    g_autofree const char **paths = NULL;
    GStrv jobs;

    g_variant_get_child(reply, 0, "^a&o", &paths);
    jobs = g_new0(char *, g_strv_length((GStrv)paths) + 1);
    for (gsize i = 0; paths[i]; i++)
        jobs[i] = g_path_get_basename(paths[i]);
    return jobs;
}

GStrv pb_broker_list_jobs(PbConnection *broker, GError **error)
{
    g_autoptr(GVariant) reply =
        pb_connection_call(broker, &(PbMethodCall){NULL, "ListJobs", NULL, "(ao)"}, error);

    return reply ? pb_broker_name_jobs(reply) : NULL;
}

/* A job may have changed since it was listed, so each is kept only if it still `qualifies`. */
static GPtrArray *read_listed(PbConnection *broker, const PbMethodCall *call,
                              gboolean (*qualifies)(const PbSnapshot *job), GError **error)
{
    g_autoptr(GVariant) reply = pb_connection_call(broker, call, error);
    g_auto(GStrv) jobs = reply ? pb_broker_name_jobs(reply) : NULL;
    GPtrArray *listed =
        jobs ? g_ptr_array_new_with_free_func((GDestroyNotify)pb_snapshot_free) : NULL;

    for (gsize i = 0; jobs && jobs[i]; i++) {
        g_autoptr(PbSnapshot) job = pb_broker_read_job(broker, jobs[i], NULL);

        if (job && qualifies(job))
            g_ptr_array_add(listed, g_steal_pointer(&job));
    }
    return listed;
}

static gboolean asks(const PbSnapshot *job)
{
    return job->asks;
}

GPtrArray *pb_broker_read_pending(PbConnection *broker, GError **error)
{
    return read_listed(
        broker, &(PbMethodCall){NULL, "Watch", g_variant_new("(su)", "", 0), "(aos)"}, asks, error);
}

static gboolean is_in_force(const PbSnapshot *grant)
{
    return grant->is_in_force;
}

GPtrArray *pb_broker_read_grants(PbConnection *broker, GError **error)
{
    return read_listed(broker, &(PbMethodCall){NULL, "ListGrants", NULL, "(ao)"}, is_in_force,
                       error);
}

gboolean pb_broker_cancel(PbConnection *broker, const char *job, GError **error)
{
    return call_for_effect(broker, &(PbMethodCall){job, "Cancel", NULL, "()"}, error);
}

gboolean pb_broker_interrupt(PbConnection *broker, const char *job, int signal_number,
                             GError **error)
{
    const gboolean passed =
        signal_number == SIGINT || signal_number == SIGHUP || signal_number == SIGQUIT;

    /* An older daemon has only Cancel. */
    return (passed && call_for_effect(
                          broker,
                          &(PbMethodCall){job, "Interrupt",
                                          g_variant_new("(s)", sigabbrev_np(signal_number)), "()"},
                          NULL)) ||
           pb_broker_cancel(broker, job, error);
}

gboolean pb_broker_withdraw(PbConnection *broker, const char *job, GError **error)
{
    return call_for_effect(broker, &(PbMethodCall){job, "Withdraw", NULL, "(b)"}, error);
}

gboolean pb_broker_ask(PbConnection *broker, const char *job, GError **error)
{
    return call_for_effect(broker, &(PbMethodCall){job, "Ask", NULL, "()"}, error);
}

void pb_broker_resize(PbConnection *broker, const char *job, guint16 rows, guint16 columns)
{
    call_for_effect(
        broker, &(PbMethodCall){job, "Resize", g_variant_new("(qq)", rows, columns), "()"}, NULL);
}

void pb_broker_resume(PbConnection *broker, const char *job)
{
    call_for_effect(broker, &(PbMethodCall){job, "Resume", NULL, "()"}, NULL);
}

gboolean pb_broker_review(PbConnection *broker, gboolean *granted, GCancellable *cancellable,
                          GError **error)
{
    g_autoptr(GVariant) reply = pb_connection_call(
        broker, &(PbMethodCall){NULL, "Review", NULL, "(b)", cancellable}, error);

    if (reply)
        g_variant_get(reply, "(b)", granted);
    return reply != NULL;
}

gboolean pb_broker_approve(PbConnection *broker, const char *job, const PbRows *rows,
                           GCancellable *cancellable, GError **error)
{
    g_autofree char *text = pb_rows_to_text(rows);
    g_autofree char *digest = pb_text_digest(text);
    const PbMethodCall call = {job, "Approve", g_variant_new("(s)", digest), "()", cancellable};

    return call_for_effect(broker, &call, error);
}

/* Gives polkit's details, or NULL. */
static GVariant *check_review(gboolean *authorized)
{
    g_autoptr(GDBusConnection) bus = g_bus_get_sync(G_BUS_TYPE_SYSTEM, NULL, NULL);
    g_autoptr(GVariant) reply = NULL;
    GVariant *details = NULL;

    if (bus)
        reply = g_dbus_connection_call_sync(
            bus, PB_POLKIT_NAME, PB_POLKIT_PATH, PB_POLKIT_INTERFACE, "CheckAuthorization",
            g_variant_new_parsed("(('system-bus-name', {'name': <%s>}), %s, @a{ss} {}, @u 0, '')",
                                 g_dbus_connection_get_unique_name(bus), PB_REVIEW_ACTION),
            G_VARIANT_TYPE("((bba{ss}))"), G_DBUS_CALL_FLAGS_NONE, -1, NULL, NULL);
    if (reply)
        g_variant_get(reply, "((bb@a{ss}))", authorized, NULL, &details);
    return details;
}

gboolean pb_broker_shows_everyone(void)
{
    gboolean authorized = FALSE;
    G_GNUC_UNUSED g_autoptr(GVariant) details = check_review(&authorized);

    return authorized;
}

/* By default the answer to review-jobs is one that polkit keeps. Whoever gets another has a rule of
 * the site's, and may not know the password that a session takes. */
gboolean pb_broker_suggests_session(void)
{
    g_autoptr(GVariant) details = check_review(NULL);

    return details &&
           (g_variant_lookup(details, "polkit.retains_authorization_after_challenge", "&s", NULL) ||
            g_variant_lookup(details, "polkit.temporary_authorization_id", "&s", NULL));
}

gboolean pb_broker_open_session(PbConnection *broker, PbSessionOutcome *outcome,
                                GCancellable *cancellable, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(GVariant) reply = pb_connection_call(
        broker, &(PbMethodCall){NULL, "OpenSession", NULL, "(s)", cancellable}, &cause);
    const char *name = "";

    if (cause && !g_error_matches(cause, PB_ERROR, PB_ERROR_FAILED)) {
        g_propagate_error(error, g_steal_pointer(&cause));
        return FALSE;
    }
    if (reply)
        g_variant_get(reply, "(&s)", &name);
    *outcome = pb_names_find(PB_SESSION_OUTCOME_NAMES, name, PB_SESSION_UNAVAILABLE);
    return TRUE;
}

void pb_broker_close_session(PbConnection *broker)
{
    call_for_effect(broker, &(PbMethodCall){NULL, "CloseSession", NULL, "()"}, NULL);
}

guint pb_broker_count_session_seconds(PbConnection *broker)
{
    g_autoptr(GVariant) reply =
        pb_connection_call(broker, &(PbMethodCall){NULL, "GetSession", NULL, "(u)"}, NULL);
    guint32 seconds = 0;

    if (reply)
        g_variant_get(reply, "(u)", &seconds);
    return seconds;
}

char *pb_broker_offer_grant(PbConnection *broker, const char *job, guint seconds, GError **error)
{
    g_autoptr(GVariant) reply = pb_connection_call(
        broker, &(PbMethodCall){job, "OfferGrant", g_variant_new("(u)", seconds), "(o)"}, error);
    const char *path = NULL;

    if (reply)
        g_variant_get(reply, "(&o)", &path);
    return path ? g_path_get_basename(path) : NULL;
}

static JsonObject *call_for_object(PbConnection *broker, const PbMethodCall *call, GError **error)
{
    g_autoptr(GVariant) reply = pb_connection_call(broker, call, error);
    const char *text = NULL;

    if (reply)
        g_variant_get(reply, "(&s)", &text);
    return text ? pb_received_parse(text, error) : NULL;
}

JsonObject *pb_broker_read_news(PbConnection *broker, guint milliseconds, GCancellable *cancellable,
                                GError **error)
{
    return call_for_object(
        broker,
        &(PbMethodCall){NULL, "Follow", g_variant_new("(u)", milliseconds), "(s)", cancellable},
        error);
}

JsonObject *pb_broker_read_changes(PbConnection *broker, const char *job, gboolean prompt,
                                   GCancellable *cancellable, GError **error)
{
    return call_for_object(
        broker, &(PbMethodCall){job, "Changes", g_variant_new("(b)", prompt), "(s)", cancellable},
        error);
}

JsonObject *pb_broker_read_history(PbConnection *broker, const char *filter, GError **error)
{
    return call_for_object(
        broker, &(PbMethodCall){NULL, "History", g_variant_new("(s)", filter), "(s)"}, error);
}

gboolean pb_broker_confirm(PbConnection *broker, const char *job, GError **error)
{
    return call_for_effect(broker, &(PbMethodCall){job, "Confirm", NULL, "()"}, error);
}

gboolean pb_broker_deny(PbConnection *broker, const char *job, const char *reason, GError **error)
{
    g_autofree char *valid = g_utf8_make_valid(reason, -1);

    return call_for_effect(broker, &(PbMethodCall){job, "Deny", g_variant_new("(s)", valid), "()"},
                           error);
}

gboolean pb_broker_get_escalator(PbConnection *broker, char **escalator, char **obstacle,
                                 char **mend, GError **error)
{
    g_autoptr(GVariant) reply =
        pb_connection_call(broker, &(PbMethodCall){NULL, "GetEscalator", NULL, "(sss)"}, error);

    if (reply)
        g_variant_get(reply, "(sss)", escalator, obstacle, mend);
    return reply != NULL;
}
