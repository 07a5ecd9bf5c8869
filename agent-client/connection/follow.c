#include "agent-client/connection/follow.h"

#include "agent-client/connection/relay.h"
#include "base/names.h"

enum {
    /* Well within the silence after which a relay gives up on its client. */
    REMOTE_WAIT_MILLISECONDS = PB_RELAY_SILENCE_SECONDS * 1000 / 3,
    /* Wait misses a change just before it, and knows no topics. */
    OLD_DAEMON_WAIT_MILLISECONDS = 250,
};

typedef struct {
    PbConnection *broker;
    const char *job;
    const PbFollower *follower;
    char *cursor;
    gboolean lacks_watch;
} Following;

/* Makes a call of Watch. Returns FALSE where the older method is worth a try: a relay reports an
 * unknown method as any other failure. */
static gboolean try_watch(PbConnection *broker, const PbMethodCall *call, GVariant **reply,
                          GError **error)
{
    g_autoptr(GError) cause = NULL;

    *reply = pb_connection_call(broker, call, &cause);
    if (g_error_matches(cause, PB_ERROR, PB_ERROR_FAILED))
        return FALSE;
    if (cause)
        g_propagate_error(error, g_steal_pointer(&cause));
    return TRUE;
}

static guint limit_wait(PbConnection *broker, guint milliseconds)
{
    return MIN(milliseconds, pb_connection_get_host(broker) ? REMOTE_WAIT_MILLISECONDS : G_MAXINT);
}

/* Where `reply` has a cursor, it follows the news. */
static void advance(char **cursor, GVariant *reply)
{
    if (g_variant_n_children(reply) > 1) {
        g_free(*cursor);
        g_variant_get_child(reply, 1, "s", cursor);
    }
}

static PbMethodCall make_watch(const Following *following, guint milliseconds)
{
    GVariantBuilder topics = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_STRING_ARRAY);

    for (guint bit = 0; PB_TOPIC_NAMES[bit]; bit++) {
        if (following->follower->topics & (1U << bit))
            g_variant_builder_add(&topics, "s", PB_TOPIC_NAMES[bit]);
    }
    return (PbMethodCall){following->job, "Watch",
                          g_variant_new("(sasu)", following->cursor, &topics,
                                        limit_wait(following->broker, milliseconds)),
                          "(ss)", following->follower->cancellable};
}

static PbSnapshot *await_news(Following *following, guint milliseconds, GError **error)
{
    g_autoptr(GVariant) reply = NULL;
    const char *text;

    if (!following->lacks_watch) {
        const PbMethodCall watch = make_watch(following, milliseconds);

        following->lacks_watch = !try_watch(following->broker, &watch, &reply, error);
    }
    if (following->lacks_watch) {
        const PbMethodCall wait = {
            following->job, "Wait",
            g_variant_new("(u)", MIN(milliseconds, OLD_DAEMON_WAIT_MILLISECONDS)), "(s)",
            following->follower->cancellable};

        reply = pb_connection_call(following->broker, &wait, error);
    }
    if (!reply)
        return NULL;
    advance(&following->cursor, reply);
    g_variant_get_child(reply, 0, "&s", &text);
    return pb_snapshot_parse(text, error);
}

PbSnapshot *pb_follow_job(PbConnection *broker, const char *job, const PbFollower *follower,
                          GError **error)
{
    Following following = {broker, job, follower, g_strdup("")};
    /* A call that may wait also waits for a job that has just ended to give up its place. */
    PbSnapshot *snapshot = await_news(&following, follower->hear ? 0 : PB_FOLLOW_ON, error);

    while (snapshot && !pb_snapshot_has_ended(snapshot)) {
        const guint patience =
            follower->hear ? follower->hear(snapshot, follower->data) : PB_FOLLOW_ON;

        if (patience == PB_FOLLOW_STOP)
            break;
        pb_snapshot_free(snapshot);
        snapshot = await_news(&following, patience, error);
    }
    g_free(following.cursor);
    return snapshot;
}

void pb_pending_jobs_clear(PbPendingJobs *pending)
{
    g_clear_pointer(&pending->jobs, g_strfreev);
    g_clear_pointer(&pending->cursor, g_free);
}

static GVariant *wait_pending(PbConnection *broker, char *const *known, GCancellable *cancellable,
                              GError **error)
{
    GVariantBuilder paths = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_OBJECT_PATH_ARRAY);

    for (gsize i = 0; known && known[i]; i++) {
        g_autofree char *path = g_strconcat(PB_BUS_JOBS, known[i], NULL);

        g_variant_builder_add(&paths, "o", path);
    }
    return pb_connection_call(
        broker,
        &(PbMethodCall){NULL, "WaitPending", g_variant_new("(ao)", &paths), "(ao)", cancellable},
        error);
}

gboolean pb_follow_pending(PbConnection *broker, PbPendingJobs *pending, GCancellable *cancellable,
                           GError **error)
{
    const PbMethodCall watch = {NULL, "Watch",
                                g_variant_new("(su)", pending->cursor ? pending->cursor : "",
                                              limit_wait(broker, PB_FOLLOW_ON)),
                                "(aos)", cancellable};
    g_autoptr(GVariant) reply = NULL;

    if (!try_watch(broker, &watch, &reply, error))
        reply = wait_pending(broker, pending->jobs, cancellable, error);
    if (!reply)
        return FALSE;
    advance(&pending->cursor, reply);
    g_strfreev(pending->jobs);
    pending->jobs = pb_broker_name_jobs(reply);
    return TRUE;
}
