#include "api/feed.h"

#include "base/json.h"
#include "job/registry.h"

enum {
    MAX_FEEDS_PER_USER = 8,
    MAX_UNREAD_BYTES = 256 * 1024,
    MAX_MESSAGE_CHARACTERS = 2000,
};

typedef struct {
    PbPeer *peer;
    GString *unread; /* JSON objects, with commas */
    guint missed;
    PbCall *call; /* that waits, or NULL */
    guint timer;
} Feed;

static GQueue feeds;

static void deliver(Feed *feed)
{
    char *news =
        g_strdup_printf("{\"events\":[%s],\"missed\":%u}", feed->unread->str, feed->missed);

    g_string_truncate(feed->unread, 0);
    feed->missed = 0;
    g_clear_handle_id(&feed->timer, g_source_remove);
    pb_call_answer(g_steal_pointer(&feed->call),
                   g_variant_new("(@s)", g_variant_new_take_string(news)));
}

static void on_time_up(gpointer feed)
{
    deliver(feed);
}

static Feed *get_feed(PbPeer *peer)
{
    guint count = 0;

    for (const GList *link = feeds.head; link; link = link->next) {
        Feed *feed = link->data;

        if (feed->peer == peer)
            return feed;
        count += pb_peer_get_user(feed->peer) == pb_peer_get_user(peer);
    }
    if (count >= MAX_FEEDS_PER_USER)
        return NULL;
    g_queue_push_tail(&feeds,
                      g_memdup2(&(Feed){pb_peer_ref(peer), g_string_new(NULL)}, sizeof(Feed)));
    return feeds.tail->data;
}

void pb_feed_follow(PbCall *call)
{
    Feed *feed = get_feed(pb_call_get_peer(call));
    guint32 milliseconds = 0;

    g_variant_get(pb_call_get_arguments(call), "(u)", &milliseconds);
    if (!feed) {
        pb_call_fail(call, PB_ERROR_BUSY, "%d of your programs follow jobs already; end one",
                     MAX_FEEDS_PER_USER);
        return;
    }
    if (feed->call)
        deliver(feed);
    feed->call = call;
    feed->timer = g_timeout_add_once(feed->unread->len > 0 ? 0 : milliseconds, on_time_up, feed);
    pb_feed_sweep();
}

static gboolean may_see(const PbPeer *peer, const PbAuditSubject *subject)
{
    const uid_t uid = pb_peer_get_subject(peer).uid;

    return pb_peer_may_review(peer) || uid == subject->uid ||
           (subject->grant.giver && uid == subject->grant.giver_uid);
}

static void add_event(GString *out, const char *event, const PbAuditSubject *subject,
                      const char *message)
{
    g_autofree char *cut = NULL;

    if (g_utf8_strlen(message, -1) > MAX_MESSAGE_CHARACTERS)
        cut = g_strdup_printf(
            "%.*s (cut)",
            (int)(g_utf8_offset_to_pointer(message, MAX_MESSAGE_CHARACTERS) - message), message);
    pb_json_begin_object(out, NULL);
    pb_json_add_int(out, "time", g_get_real_time() / G_TIME_SPAN_SECOND);
    pb_json_add_string(out, "event", event);
    pb_json_add_string(out, "job", subject->job);
    pb_json_add_int(out, "requester_uid", subject->uid);
    pb_json_add_string(out, "grant", subject->grant.giver ? subject->grant.job : NULL);
    pb_json_add_string(out, "message", cut ? cut : message);
    pb_json_end_object(out);
}

void pb_feed_hear(const char *event, const PbAuditSubject *subject, const char *message)
{
    for (const GList *link = feeds.head; link && subject->job; link = link->next) {
        Feed *feed = link->data;

        if (!may_see(feed->peer, subject))
            continue;
        if (feed->unread->len < MAX_UNREAD_BYTES)
            add_event(feed->unread, event, subject, message);
        else
            feed->missed++;
        if (feed->call)
            deliver(feed);
    }
}

void pb_feed_sweep(void)
{
    for (guint count = feeds.length; count > 0; count--) {
        Feed *feed = g_queue_pop_head(&feeds);
        g_autoptr(GError) stopping = NULL;

        if (pb_registry_is_serving(&stopping) && !pb_peer_has_left(feed->peer)) {
            g_queue_push_tail(&feeds, feed);
            continue;
        }
        if (feed->call && stopping)
            pb_call_refuse(feed->call, stopping);
        else if (feed->call)
            deliver(feed);
        g_clear_handle_id(&feed->timer, g_source_remove);
        g_string_free(feed->unread, TRUE);
        pb_peer_unref(feed->peer);
        g_free(feed);
    }
}
