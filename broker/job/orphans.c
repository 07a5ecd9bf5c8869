#include "job/orphans.h"

#include "common/wire.h"
#include "job/recovery.h"
#include "store/lifeline.h"

#include <glib-unix.h>

enum {
    PATIENCE_MILLISECONDS = PB_WIRE_GRACE_MILLISECONDS + 5000,
};

typedef struct {
    PbEntry *entry;
    int lifeline;
    char *cancel_message; /* once its steps were told to end */
    GQueue calls;
    guint timer;
} Orphan;

static GHashTable *orphans; /* by job */

static gboolean on_steps_gone(int fd, GIOCondition condition, gpointer data)
{
    g_autofree Orphan *orphan = data;
    const char *job = pb_entry_get_job(orphan->entry);

    g_debug("job %s: its last step has ended", job);
    g_hash_table_remove(orphans, job);
    g_clear_handle_id(&orphan->timer, g_source_remove);
    close(orphan->lifeline);
    pb_lifeline_remove(job);
    if (orphan->cancel_message)
        pb_recovery_cancel_job(orphan->entry, orphan->cancel_message);
    for (PbCall *call; (call = g_queue_pop_head(&orphan->calls));)
        pb_call_answer(call, NULL);
    pb_entry_release(orphan->entry);
    g_free(orphan->cancel_message);
    return G_SOURCE_REMOVE;
}

static void adopt(PbStore *store, const char *job)
{
    PbEntry *entry = pb_store_find(store, job);
    const Orphan model = {entry, entry ? pb_lifeline_open(job) : -1};

    if (model.lifeline < 0) {
        pb_lifeline_remove(job);
        return;
    }

    Orphan *orphan = g_memdup2(&model, sizeof model);
    pb_entry_hold(entry);
    g_hash_table_insert(orphans, (gpointer)pb_entry_get_job(entry), orphan);
    g_unix_fd_add(orphan->lifeline, G_IO_ERR, on_steps_gone, orphan);
}

void pb_orphans_adopt(PbStore *store)
{
    g_auto(GStrv) jobs = pb_lifeline_list();

    orphans = g_hash_table_new(g_str_hash, g_str_equal);
    for (gsize i = 0; jobs && jobs[i]; i++)
        adopt(store, jobs[i]);
}

gboolean pb_orphans_has(const char *job)
{
    return g_hash_table_contains(orphans, job);
}

static void on_cancel_ignored(gpointer data)
{
    Orphan *orphan = data;

    orphan->timer = 0;
    for (PbCall *call; (call = g_queue_pop_head(&orphan->calls));)
        pb_call_fail(call, PB_ERROR_FAILED,
                     "a step of job %s was told to end and still runs; ask an administrator to "
                     "look at \"systemctl status planbroker\"",
                     pb_call_get_job(call));
}

void pb_orphans_cancel(PbCall *call, const char *message)
{
    Orphan *orphan = g_hash_table_lookup(orphans, pb_call_get_job(call));

    if (!orphan || (!orphan->cancel_message && !pb_lifeline_pull(orphan->lifeline))) {
        pb_call_answer(call, NULL);
        return;
    }
    if (!orphan->cancel_message)
        orphan->cancel_message = g_strdup(message);
    if (!orphan->timer)
        orphan->timer = g_timeout_add_once(PATIENCE_MILLISECONDS, on_cancel_ignored, orphan);
    g_queue_push_tail(&orphan->calls, call);
}
