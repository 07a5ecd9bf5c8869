#include "api/waiters.h"

#include "api/cursor.h"
#include "api/replies.h"

enum {
    /* Steps and output can change much faster than anybody wants a whole result. */
    GATHER_MILLISECONDS = 100,
};

typedef struct {
    PbJob *job;
    PbCall *call;
    PbReplyBuilder reply;
    gboolean until_gone;
    const char *cursor; /* a Watch's, within the call */
    PbTopics topics;
    guint timer;
    guint gathering;
} Waiter;

static GHashTable *waiters; /* PbJob -> GList of Waiter, for the jobs that have any */

static GList *get_waiters(const PbJob *job)
{
    return waiters ? g_hash_table_lookup(waiters, job) : NULL;
}

static void set_waiters(PbJob *job, GList *list)
{
    if (!waiters)
        waiters = g_hash_table_new(NULL, NULL);
    if (list)
        g_hash_table_insert(waiters, job, list);
    else
        g_hash_table_remove(waiters, job);
}

static void answer(PbCall *call, PbReplyBuilder reply)
{
    if (reply == pb_reply_streams || reply == pb_reply_framed_streams)
        pb_call_answer_with_fds(call, reply);
    else
        pb_call_answer_with(call, reply);
}

/* Returns the waiter's call. */
static PbCall *dismiss(Waiter *waiter)
{
    PbCall *call = waiter->call;

    set_waiters(waiter->job, g_list_remove(get_waiters(waiter->job), waiter));
    g_clear_handle_id(&waiter->timer, g_source_remove);
    g_clear_handle_id(&waiter->gathering, g_source_remove);
    g_free(waiter);
    return call;
}

static void wake(gpointer data)
{
    Waiter *waiter = data;
    const PbReplyBuilder reply = waiter->reply;

    answer(dismiss(waiter), reply);
}

/* `milliseconds` 0 sets no limit. */
static Waiter *add(Waiter model, guint milliseconds)
{
    Waiter *waiter = g_memdup2(&model, sizeof model);

    if (milliseconds > 0)
        waiter->timer = g_timeout_add_once(milliseconds, wake, waiter);
    set_waiters(waiter->job, g_list_append(get_waiters(waiter->job), waiter));
    return waiter;
}

void pb_waiters_add_arrival(PbJob *job, PbCall *call, PbArrival arrival, PbStreamOptions options)
{
    static const PbReplyBuilder REPLIES[] = {
        [PB_ARRIVAL_EXECUTE] = pb_reply_result,
        [PB_ARRIVAL_SUBMIT] = pb_reply_path,
        [PB_ARRIVAL_STREAM] = pb_reply_streams,
    };
    const gboolean until_gone = arrival == PB_ARRIVAL_EXECUTE;
    const PbReplyBuilder reply = options.framed ? pb_reply_framed_streams : REPLIES[arrival];

    if (job && arrival == PB_ARRIVAL_STREAM)
        pb_streams_expect(pb_job_get_streams(job), pb_call_get_peer(call), options);
    if (job && (until_gone || pb_job_is_being_checked(job)))
        add((Waiter){job, call, reply, until_gone}, 0);
    else
        answer(call, reply);
}

void pb_waiters_add_wait(PbJob *job, PbCall *call, guint milliseconds)
{
    if (job && milliseconds > 0)
        pb_job_note_waiter(job, pb_call_get_peer(call));
    if (job && milliseconds > 0)
        add((Waiter){job, call, pb_reply_result}, milliseconds);
    else
        answer(call, pb_reply_result);
}

static void gather_progress(Waiter *waiter)
{
    if (waiter->topics && !waiter->gathering &&
        pb_cursor_measure_lag(waiter->cursor, waiter->job, waiter->topics) != PB_LAG_NONE)
        waiter->gathering = g_timeout_add_once(GATHER_MILLISECONDS, wake, waiter);
}

static gboolean read_topics(const char *const *names, PbTopics *topics)
{
    for (; *names; names++) {
        const int bit = pb_names_find(PB_TOPIC_NAMES, *names, -1);

        if (bit < 0)
            return FALSE;
        *topics |= 1U << bit;
    }
    return TRUE;
}

void pb_waiters_add_watch(PbJob *job, PbCall *call)
{
    Waiter watch = {job, call, pb_reply_result_and_cursor};
    g_autofree const char **topics = NULL;
    guint32 milliseconds = 0;

    g_variant_get(pb_call_get_arguments(call), "(&s^a&su)", &watch.cursor, &topics, &milliseconds);
    if (job && milliseconds > 0)
        pb_job_note_waiter(job, pb_call_get_peer(call));
    if (!read_topics(topics, &watch.topics))
        pb_call_fail(call, PB_ERROR_INVALID_REQUEST, "a topic must be \"steps\" or \"output\"");
    else if (!job || milliseconds == 0 ||
             (!pb_job_is_leaving(job) &&
              pb_cursor_measure_lag(watch.cursor, job, 0) == PB_LAG_STATE))
        answer(call, watch.reply);
    else
        gather_progress(add(watch, milliseconds));
}

void pb_waiters_wake(PbJob *job, PbNews news)
{
    for (GList *link = get_waiters(job), *next; link; link = next) {
        Waiter *waiter = link->data;

        next = link->next;
        if (news == PB_NEWS_PROGRESS)
            gather_progress(waiter);
        else if (news == PB_NEWS_GONE || !waiter->until_gone)
            wake(waiter);
    }
}

void pb_waiters_refuse(PbJob *job, const GError *error)
{
    while (get_waiters(job))
        pb_call_refuse(dismiss(get_waiters(job)->data), error);
}

void pb_waiters_drop_peer(PbJob *job, const PbPeer *peer)
{
    for (GList *link = get_waiters(job), *next; link; link = next) {
        next = link->next;
        if (pb_call_get_peer(((Waiter *)link->data)->call) == peer)
            wake(link->data);
    }
}
