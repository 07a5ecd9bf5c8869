/* Threads for work that must not hold up the main loop. A pool is never freed, and only the main
 * loop gives it work. */
#pragma once

#include <glib.h>

enum {
    PB_POOL_UNLIMITED = -1,
};

typedef struct PbPool PbPool;

PbPool *pb_pool_new(int max_threads);
/* Calls `work` in a thread, and then `done`, unless that is NULL, from the main loop. Where no
 * thread can be made, the work waits until one can. */
void pb_pool_run(PbPool *pool, GSourceOnceFunc work, GSourceOnceFunc done, gpointer data);
