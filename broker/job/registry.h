/* What the jobs of one daemon share: the configuration, the store, the lists of those that live and
 * those that wait, and one observer, through which they are heard of. Only the main loop changes
 * it. */
#pragma once

#include "store/store.h"

typedef struct PbJob PbJob;

typedef enum {
    PB_NEWS_STATE,    /* it waits for a person, or in another way, or runs */
    PB_NEWS_PROGRESS, /* of its steps or its output */
    PB_NEWS_GONE,     /* it has ended, and is in the store alone */
} PbNews;

typedef struct {
    void (*job_changed)(PbJob *job, PbNews news);
    /* It would need a person, and may not ask. Whoever submitted it gets `busy`. */
    void (*job_turned_away)(PbJob *job, const GError *busy);
    void (*pending_changed)(void);
} PbJobObserver;

/* Loads the configuration and opens the store. Only the owner of the bus name may. */
void pb_registry_open(const PbJobObserver *observer);

/* Why there is no store, or NULL. */
const GError *pb_registry_get_failure(void);
const PbConfig *pb_registry_get_config(void);
PbStore *pb_registry_get_store(void);
const PbJobObserver *pb_registry_get_observer(void);

/* From here on, pb_registry_is_serving() fails with PB_ERROR_RESTARTING. */
void pb_registry_stop_serving(void);
gboolean pb_registry_is_serving(GError **error);

/* `id` must last as long as the job is listed. */
void pb_registry_add(const char *id, PbJob *job);
void pb_registry_remove(const char *id);
PbJob *pb_registry_find(const char *id);

/* Free the list, not its jobs. */
GList *pb_registry_list(void);

/* Those that wait for a person, oldest first. */
const GList *pb_registry_get_pending(void);
void pb_registry_set_pending(PbJob *job, gboolean pending);
