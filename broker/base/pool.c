#include "base/pool.h"

enum {
    RETRY_MILLISECONDS = 250,
};

struct PbPool {
    GThreadPool *threads;
    gboolean is_retrying;
};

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

PbPool *pb_pool_new(int max_threads)
{
    PbPool *pool = g_new0(PbPool, 1);

    pool->threads = g_thread_pool_new(make_call, NULL, max_threads, FALSE, NULL);
    return pool;
}

/* GLib keeps the work for which it could not start a thread, but does not try again by itself. */
static gboolean retry(gpointer data)
{
    PbPool *pool = data;
    const int max_threads = g_thread_pool_get_max_threads(pool->threads);

    pool->is_retrying = !g_thread_pool_set_max_threads(pool->threads, max_threads, NULL);
    return pool->is_retrying;
}

void pb_pool_run(PbPool *pool, GSourceOnceFunc work, GSourceOnceFunc done, gpointer data)
{
    const Call call = {work, done, data};
    g_autoptr(GError) error = NULL;

    if (g_thread_pool_push(pool->threads, g_memdup2(&call, sizeof call), &error) ||
        pool->is_retrying)
        return;
    g_warning("requests wait for a thread: %s", error->message);
    pool->is_retrying = TRUE;
    g_timeout_add(RETRY_MILLISECONDS, retry, pool);
}
