#include "execute/aside.h"

#include "base/pool.h"

void pb_aside_run(GSourceOnceFunc work, GSourceOnceFunc done, gpointer data)
{
    static PbPool *pool;

    if (!pool)
        pool = pb_pool_new(PB_POOL_UNLIMITED);
    pb_pool_run(pool, work, done, data);
}
