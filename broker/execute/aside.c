#include "execute/aside.h"

typedef struct {
    GSourceOnceFunc work;
    GSourceOnceFunc done;
    gpointer data;
} Call;

static void make_call(gpointer data, gpointer unused)
{
    g_autofree Call *call = data;

    call->work(call->data);
    if (call->done)
        g_timeout_add_once(0, call->done, call->data);
}

void pb_aside_run(GSourceOnceFunc work, GSourceOnceFunc done, gpointer data)
{
    static GThreadPool *pool;
    const Call call = {work, done, data};

    if (!pool)
        pool = g_thread_pool_new(make_call, NULL, -1, FALSE, NULL);
    /* Where no thread can be made, the call waits for the next that is free. */
    g_thread_pool_push(pool, g_memdup2(&call, sizeof call), NULL);
}
