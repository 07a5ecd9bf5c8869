#include "api/waiters.h"

#include "api/replies.h"

typedef struct {
    PbJob *job;
    PbCall *call;
    PbArrival arrival;
    gboolean is_wait;
    guint timer;
} Waiter;

static void answer(PbCall *call, PbArrival arrival)
{
    switch (arrival) {
    case PB_ARRIVAL_EXECUTE:
        pb_call_answer_with(call, pb_reply_result);
        break;
    case PB_ARRIVAL_SUBMIT:
        pb_call_answer_with(call, pb_reply_path);
        break;
    case PB_ARRIVAL_STREAM:
        pb_call_answer_with_fds(call, pb_reply_streams);
        break;
    }
}

/* Returns the waiter's call. */
static PbCall *dismiss(Waiter *waiter)
{
    PbCall *call = waiter->call;

    g_queue_remove(&waiter->job->waiters, waiter);
    g_clear_handle_id(&waiter->timer, g_source_remove);
    g_free(waiter);
    return call;
}

static void wake(gpointer data)
{
    Waiter *waiter = data;
    const PbArrival arrival = waiter->arrival;

    answer(dismiss(waiter), arrival);
}

static Waiter *add(PbJob *job, PbCall *call, PbArrival arrival)
{
    Waiter *waiter = g_new(Waiter, 1);

    *waiter = (Waiter){job, call, arrival};
    g_queue_push_tail(&job->waiters, waiter);
    return waiter;
}

void pb_waiters_add_arrival(PbJob *job, PbCall *call, PbArrival arrival)
{
    if (job && !call->job)
        call->job = g_strdup(job->id);
    if (job && (arrival == PB_ARRIVAL_EXECUTE || job->phase == PB_PHASE_CHECKING))
        add(job, call, arrival);
    else
        answer(call, arrival);
}

void pb_waiters_add_wait(PbJob *job, PbCall *call, guint milliseconds)
{
    if (!job || milliseconds == 0) {
        answer(call, PB_ARRIVAL_EXECUTE);
        return;
    }

    Waiter *waiter = add(job, call, PB_ARRIVAL_EXECUTE);
    waiter->is_wait = TRUE;
    waiter->timer = g_timeout_add_once(milliseconds, wake, waiter);
}

void pb_waiters_wake(PbJob *job, gboolean ended)
{
    g_autoptr(GList) all = g_list_copy(job->waiters.head);

    for (const GList *link = all; link; link = link->next) {
        const Waiter *waiter = link->data;

        if (ended || waiter->is_wait || waiter->arrival != PB_ARRIVAL_EXECUTE)
            wake(link->data);
    }
}

void pb_waiters_refuse(PbJob *job, const GError *error)
{
    while (job->waiters.head)
        pb_call_refuse(dismiss(job->waiters.head->data), error);
}

void pb_waiters_drop_peer(PbJob *job, const PbPeer *peer)
{
    g_autoptr(GList) all = g_list_copy(job->waiters.head);

    for (const GList *link = all; link; link = link->next) {
        if (((Waiter *)link->data)->call->peer == peer)
            wake(link->data);
    }
}
