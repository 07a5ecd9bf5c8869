#include "api/listing.h"

#include "api/cursor.h"
#include "base/names.h"
#include "job/grants.h"

typedef struct {
    PbCall *call;
    gboolean (*has_news)(const PbCall *call, const GPtrArray *pending);
    PbReplyBuilder reply;
    guint timer;
} Watcher;

static GQueue watchers;

static char *to_path(const char *job)
{
    return g_strconcat(PB_BUS_JOBS, job, NULL);
}

static void add_path(GVariantBuilder *paths, const char *job)
{
    g_autofree char *path = to_path(job);

    g_variant_builder_add(paths, "o", path);
}

static GVariant *build_jobs(PbCall *call, GError **error)
{
    const uid_t uid = pb_call_get_uid(call);
    g_autoptr(GPtrArray) entries = pb_store_list(
        pb_registry_get_store(), pb_peer_may_review(pb_call_get_peer(call)) ? NULL : &uid);
    GVariantBuilder paths = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_OBJECT_PATH_ARRAY);

    for (guint i = 0; i < entries->len; i++)
        add_path(&paths, pb_entry_get_job(entries->pdata[i]));
    return g_variant_new("(ao)", &paths);
}

void pb_listing_list_jobs(PbCall *call)
{
    pb_call_answer_with(call, build_jobs);
}

static GVariant *build_grants(PbCall *call, GError **error)
{
    g_autoptr(GPtrArray) grants = pb_grants_list();
    GVariantBuilder paths = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_OBJECT_PATH_ARRAY);

    for (guint i = 0; i < grants->len; i++) {
        const PbGrantName *grant = grants->pdata[i];

        if (pb_peer_may_review(pb_call_get_peer(call)) ||
            grant->giver_uid == pb_call_get_uid(call) ||
            pb_job_get_user(pb_registry_find(grant->job)) == pb_call_get_user(call))
            add_path(&paths, grant->job);
    }
    return g_variant_new("(ao)", &paths);
}

void pb_listing_list_grants(PbCall *call)
{
    pb_call_answer_with(call, build_grants);
}

gboolean pb_listing_is_gift(const PbCall *call)
{
    g_autoptr(GPtrArray) grants = pb_grants_list();

    for (guint i = 0; i < grants->len; i++) {
        const PbGrantName *grant = grants->pdata[i];

        if (g_str_equal(grant->job, pb_call_get_job(call)))
            return grant->giver_uid == pb_call_get_uid(call);
    }
    return FALSE;
}

static GPtrArray *list_pending(const PbCall *call)
{
    GPtrArray *jobs = g_ptr_array_new();

    for (const GList *link = pb_registry_get_pending(); link; link = link->next) {
        if (pb_peer_may_review(pb_call_get_peer(call)) ||
            pb_job_get_user(link->data) == pb_call_get_user(call))
            g_ptr_array_add(jobs, link->data);
    }
    return jobs;
}

static GVariant *to_paths(const GPtrArray *jobs)
{
    GVariantBuilder paths = G_VARIANT_BUILDER_INIT(G_VARIANT_TYPE_OBJECT_PATH_ARRAY);

    for (guint i = 0; i < jobs->len; i++)
        add_path(&paths, pb_job_get_id(jobs->pdata[i]));
    return g_variant_builder_end(&paths);
}

static GVariant *build_pending(PbCall *call, GError **error)
{
    g_autoptr(GPtrArray) jobs = list_pending(call);

    return g_variant_new("(@ao)", to_paths(jobs));
}

static GVariant *build_pending_and_cursor(PbCall *call, GError **error)
{
    g_autoptr(GPtrArray) jobs = list_pending(call);

    return g_variant_new("(@ao@s)", to_paths(jobs),
                         g_variant_new_take_string(pb_cursor_for_pending(jobs)));
}

static gboolean differs_from_known(const PbCall *call, const GPtrArray *pending)
{
    g_autoptr(GVariant) list = g_variant_get_child_value(pb_call_get_arguments(call), 0);

    if (g_variant_n_children(list) != pending->len)
        return TRUE;

    g_autofree const char **known = g_variant_get_objv(list, NULL);
    for (guint i = 0; i < pending->len; i++) {
        g_autofree char *path = to_path(pb_job_get_id(pending->pdata[i]));

        if (!g_strv_contains(known, path))
            return TRUE;
    }
    return FALSE;
}

static gboolean differs_from_cursor(const PbCall *call, const GPtrArray *pending)
{
    g_autofree char *present = pb_cursor_for_pending(pending);
    const char *cursor;

    g_variant_get_child(pb_call_get_arguments(call), 0, "&s", &cursor);
    return !g_str_equal(cursor, present);
}

/* Takes a watcher that is in no queue. */
static void finish(Watcher *watcher, const GError *error)
{
    g_clear_handle_id(&watcher->timer, g_source_remove);
    if (error)
        pb_call_refuse(watcher->call, error);
    else
        pb_call_answer_with(watcher->call, watcher->reply);
    g_free(watcher);
}

static void answer_or_keep(Watcher *watcher)
{
    g_autoptr(GPtrArray) pending = list_pending(watcher->call);
    g_autoptr(GError) error = NULL;

    if (!pb_registry_is_serving(&error) || pb_peer_has_left(pb_call_get_peer(watcher->call)) ||
        watcher->has_news(watcher->call, pending))
        finish(watcher, error);
    else
        g_queue_push_tail(&watchers, watcher);
}

void pb_listing_wait_pending(PbCall *call)
{
    const Watcher watcher = {call, differs_from_known, build_pending};

    answer_or_keep(g_memdup2(&watcher, sizeof watcher));
}

static void on_time_up(gpointer watcher)
{
    g_queue_remove(&watchers, watcher);
    finish(watcher, NULL);
}

void pb_listing_watch(PbCall *call)
{
    Watcher *watcher = g_new(Watcher, 1);
    guint32 milliseconds = 0;

    g_variant_get_child(pb_call_get_arguments(call), 1, "u", &milliseconds);
    *watcher = (Watcher){call, differs_from_cursor, build_pending_and_cursor,
                         g_timeout_add_once(milliseconds, on_time_up, watcher)};
    answer_or_keep(watcher);
}

void pb_listing_wake(void)
{
    for (guint count = watchers.length; count > 0; count--)
        answer_or_keep(g_queue_pop_head(&watchers));
}
