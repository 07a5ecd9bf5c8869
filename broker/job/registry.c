#include "job/registry.h"

#include "base/error.h"
#include "build-config.h"

static struct {
    const PbJobObserver *observer;
    PbConfig *config;
    PbStore *store;
    GError *failure;
    GHashTable *jobs; /* by id */
    GQueue pending;
    gboolean stopping;
} registry;

void pb_registry_open(const PbJobObserver *observer)
{
    registry.observer = observer;
    registry.jobs = g_hash_table_new(g_str_hash, g_str_equal);
    registry.config = pb_config_load(PB_CONFIG_FILE, &registry.failure);
    if (registry.config)
        registry.store =
            pb_store_open(PB_STATE_DIR, PB_RUNTIME_DIR, registry.config, &registry.failure);
}

const GError *pb_registry_get_failure(void)
{
    return registry.failure;
}

const PbConfig *pb_registry_get_config(void)
{
    return registry.config;
}

PbStore *pb_registry_get_store(void)
{
    return registry.store;
}

const PbJobObserver *pb_registry_get_observer(void)
{
    return registry.observer;
}

void pb_registry_stop_serving(void)
{
    registry.stopping = TRUE;
}

/* Released clients look for the word "restarting". */
gboolean pb_registry_is_serving(GError **error)
{
    return !registry.stopping ||
           pb_fail(error, PB_ERROR_RESTARTING, "the broker is restarting; send the call again");
}

void pb_registry_add(const char *id, PbJob *job)
{
    g_hash_table_insert(registry.jobs, (gpointer)id, job);
}

void pb_registry_remove(const char *id)
{
    g_hash_table_remove(registry.jobs, id);
}

PbJob *pb_registry_find(const char *id)
{
    return g_hash_table_lookup(registry.jobs, id);
}

GList *pb_registry_list(void)
{
    return g_hash_table_get_values(registry.jobs);
}

const GList *pb_registry_get_pending(void)
{
    return registry.pending.head;
}

void pb_registry_set_pending(PbJob *job, gboolean pending)
{
    if (pending)
        g_queue_push_tail(&registry.pending, job);
    else
        g_queue_remove(&registry.pending, job);
    registry.observer->pending_changed();
}
