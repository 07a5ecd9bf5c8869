#include "api/listing.h"

#include "base/error.h"
#include "job/job.h"

static void add_path(GPtrArray *paths, const char *job)
{
    g_ptr_array_add(paths, g_strconcat(PB_BUS_JOBS, job, NULL));
}

static GVariant *to_reply(const GPtrArray *paths)
{
    return g_variant_new("(@ao)",
                         g_variant_new_objv((const char *const *)paths->pdata, paths->len));
}

static GVariant *build_jobs(PbCall *call, GError **error)
{
    g_autoptr(GPtrArray) entries =
        pb_store_list(call->broker->store, call->peer->may_review ? NULL : &call->peer->user->uid);
    g_autoptr(GPtrArray) paths = g_ptr_array_new_with_free_func(g_free);

    for (guint i = 0; i < entries->len; i++)
        add_path(paths, pb_entry_get_job(g_ptr_array_index(entries, i)));
    return to_reply(paths);
}

void pb_listing_list_jobs(PbCall *call)
{
    pb_call_answer_with(call, build_jobs);
}

static GPtrArray *list_pending(const PbCall *call)
{
    GPtrArray *paths = g_ptr_array_new_with_free_func(g_free);

    for (const GList *link = call->broker->pending.head; link; link = link->next) {
        const PbJob *job = link->data;

        if (call->peer->may_review || job->peer->user == call->peer->user)
            add_path(paths, job->id);
    }
    return paths;
}

static GVariant *build_pending(PbCall *call, GError **error)
{
    g_autoptr(GPtrArray) paths = list_pending(call);

    return to_reply(paths);
}

static gboolean has_news(const PbCall *call)
{
    g_autoptr(GPtrArray) paths = list_pending(call);
    g_autoptr(GVariant) list = g_variant_get_child_value(call->arguments, 0);

    if (g_variant_n_children(list) != paths->len)
        return TRUE;

    g_autofree const char **known = g_variant_get_objv(list, NULL);
    for (guint i = 0; i < paths->len; i++) {
        if (!g_strv_contains(known, g_ptr_array_index(paths, i)))
            return TRUE;
    }
    return FALSE;
}

void pb_listing_wait_pending(PbCall *call)
{
    if (call->broker->stopping)
        pb_call_fail(call, PB_ERROR_BUSY, PB_RESTARTING);
    else if (pb_peer_has_left(call->peer) || has_news(call))
        pb_call_answer_with(call, build_pending);
    else
        g_queue_push_tail(&call->broker->watchers, call);
}

void pb_listing_pending_changed(PbBroker *broker)
{
    for (guint count = broker->watchers.length; count > 0; count--)
        pb_listing_wait_pending(g_queue_pop_head(&broker->watchers));
}
