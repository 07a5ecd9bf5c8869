#include "agent-client/mcp/work.h"

#include "base/error.h"
#include "base/lookup.h"

enum {
    PENDING_WAIT_MILLISECONDS = 250,
    RUNNING_WAIT_MILLISECONDS = 500,
    /* Only the model can tell its user about a job that no dialog shows, so it must soon get the
     * chance. An approver who is already watching the console has this long. */
    CONSOLE_MICROSECONDS = 2 * G_USEC_PER_SEC,
    HURRY_MICROSECONDS = G_USEC_PER_SEC,
    /* More than the time between SIGTERM and SIGKILL. */
    CANCEL_SECONDS = 15,
    MAX_LISTED_JOBS = 20,
};

struct PbMcpWorkshop {
    GMutex lock;
    char *host;
    GHashTable *brokers; /* by host, "" for this one */
    GHashTable *cursors; /* by host and job */
    gint64 closing;      /* when calls stop waiting */
};

typedef struct {
    PbMcpWorkshop *workshop;
    const PbMcpWork *work;
    PbConnection *broker;
    gint64 began;
    GStrv notes;
    char *job;
} Task;

PbMcpWorkshop *pb_mcp_workshop_new(const char *host)
{
    PbMcpWorkshop *workshop = g_new0(PbMcpWorkshop, 1);

    g_mutex_init(&workshop->lock);
    workshop->host = g_strdup(host);
    workshop->brokers = g_hash_table_new(g_str_hash, g_str_equal);
    workshop->cursors = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    workshop->closing = G_MAXINT64;
    return workshop;
}

void pb_mcp_workshop_hurry(PbMcpWorkshop *workshop)
{
    g_mutex_lock(&workshop->lock);
    workshop->closing = g_get_monotonic_time() + HURRY_MICROSECONDS;
    g_mutex_unlock(&workshop->lock);
}

/* A connection is kept for good, since a pending job ends when its requester leaves the bus. */
static PbConnection *get_broker(PbMcpWorkshop *workshop, const char *host)
{
    PbConnection *broker;

    g_mutex_lock(&workshop->lock);
    broker = g_hash_table_lookup(workshop->brokers, host ? host : "");
    if (!broker) {
        broker = pb_broker_new(host);
        g_hash_table_insert(workshop->brokers, g_strdup(host ? host : ""), broker);
    }
    g_mutex_unlock(&workshop->lock);
    return broker;
}

/* Reads the job's cursor, after replacing it with `update` unless that is NULL. */
static PbMcpCursor access_cursor(const Task *task, const PbMcpCursor *update)
{
    const char *host = pb_broker_get_host(task->broker);
    g_autofree char *key = g_strconcat(task->job, " ", host, NULL);
    const PbMcpCursor *kept;
    PbMcpCursor cursor;

    g_mutex_lock(&task->workshop->lock);
    if (update)
        g_hash_table_insert(task->workshop->cursors, g_strdup(key),
                            g_memdup2(update, sizeof *update));
    kept = g_hash_table_lookup(task->workshop->cursors, key);
    cursor = kept ? *kept : (PbMcpCursor){0};
    g_mutex_unlock(&task->workshop->lock);
    return cursor;
}

static gint64 find_deadline(const Task *task, JsonObject *result)
{
    const PbMcpArguments *arguments = task->work->arguments;
    const gint64 seconds = arguments->tool == PB_MCP_CANCEL_JOB ? CANCEL_SECONDS
                           : arguments->wait_seconds >= 0       ? arguments->wait_seconds
                                                                : PB_MCP_MAX_WAIT_SECONDS;
    gint64 deadline = task->began + seconds * G_USEC_PER_SEC;

    if (arguments->tool == PB_MCP_EXECUTE && arguments->wait_seconds < 0 &&
        pb_lookup_is(pb_lookup_object(result, "approval"), "via", "console"))
        deadline = task->began + CONSOLE_MICROSECONDS;
    g_mutex_lock(&task->workshop->lock);
    deadline = MIN(deadline, task->workshop->closing);
    g_mutex_unlock(&task->workshop->lock);
    return deadline;
}

static gboolean has_page(const PbMcpArguments *arguments, JsonObject *result)
{
    const char *member =
        g_strcmp0(arguments->stream, "stderr") == 0 ? "stderr_bytes" : "stdout_bytes";

    return arguments->offset >= 0 && pb_lookup_int(result, member, 0) > arguments->offset;
}

static JsonObject *await_job(const Task *task, GError **error)
{
    const PbMcpWork *work = task->work;

    for (gint64 patience = 0;;) {
        g_autoptr(JsonObject) result =
            pb_broker_wait(task->broker, task->job, (guint)patience, work->cancelled, error);
        g_autofree char *status = NULL;
        gint64 left;

        if (!result || pb_result_has_ended(result) || has_page(work->arguments, result))
            return g_steal_pointer(&result);
        status = pb_mcp_describe_progress(result, pb_broker_get_host(task->broker));
        work->report(work->data, status);
        left = (find_deadline(task, result) - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND;
        if (left <= 0)
            return g_steal_pointer(&result);
        patience = MIN(left, pb_lookup_is(result, "state", "pending") ? PENDING_WAIT_MILLISECONDS
                                                                      : RUNNING_WAIT_MILLISECONDS);
    }
}

static gboolean follow(const Task *task, PbMcpAnswer *answer, GError **error)
{
    const PbMcpArguments *arguments = task->work->arguments;
    g_autoptr(JsonObject) result = await_job(task, error);
    PbMcpCursor cursor = {0};

    if (g_cancellable_is_cancelled(task->work->cancelled)) {
        gboolean withdrawn;

        pb_broker_withdraw(task->broker, task->job, &withdrawn, NULL);
        return FALSE;
    }
    if (!result)
        return FALSE;
    if (arguments->offset >= 0)
        return pb_mcp_answer_page(answer, task->broker, result,
                                  arguments->stream ? arguments->stream : "stdout",
                                  (guint64)arguments->offset, error);
    if (arguments->tool != PB_MCP_EXECUTE)
        cursor = access_cursor(task, NULL);
    if (!pb_mcp_answer_job(answer, task->broker, result, &cursor, error))
        return FALSE;
    /* The last answer about a job can be had again. */
    if (!pb_result_has_ended(result))
        access_cursor(task, &cursor);
    return TRUE;
}

static char *prepare(Task *task, GError **error)
{
    g_autoptr(PbDraft) prepared =
        pb_broker_prepare(task->broker, &task->work->arguments->input, error);

    if (!prepared || g_cancellable_set_error_if_cancelled(task->work->cancelled, error))
        return NULL;
    task->notes = g_steal_pointer(&prepared->notes);
    return g_steal_pointer(&prepared->request);
}

static gboolean execute(Task *task, PbMcpAnswer *answer, GError **error)
{
    g_autofree char *request = prepare(task, error);

    task->job = request ? pb_broker_submit(task->broker, request, error) : NULL;
    return task->job && follow(task, answer, error);
}

static gboolean check(Task *task, PbMcpAnswer *answer, GError **error)
{
    g_autofree char *request = prepare(task, error);
    g_autoptr(JsonObject) preview = request ? pb_broker_check(task->broker, request, error) : NULL;

    if (preview)
        pb_mcp_answer_preview(answer, preview);
    return preview != NULL;
}

static gboolean cancel(Task *task, PbMcpAnswer *answer, GError **error)
{
    if (!pb_broker_cancel(task->broker, task->job, error) || !follow(task, answer, error))
        return FALSE;
    answer->is_error = FALSE;
    return TRUE;
}

static gboolean list_jobs(Task *task, PbMcpAnswer *answer, GError **error)
{
    g_auto(GStrv) jobs = pb_broker_list_jobs(task->broker, error);
    g_autoptr(GPtrArray) results =
        g_ptr_array_new_with_free_func((GDestroyNotify)json_object_unref);

    if (!jobs)
        return FALSE;
    for (guint i = g_strv_length(jobs); i-- > 0 && results->len < MAX_LISTED_JOBS;) {
        JsonObject *result = pb_broker_wait(task->broker, jobs[i], 0, task->work->cancelled, NULL);

        if (result)
            g_ptr_array_add(results, result);
    }
    pb_mcp_answer_jobs(answer, results, g_strv_length(jobs));
    return TRUE;
}

static gboolean perform(Task *task, PbMcpAnswer *answer, GError **error)
{
    switch (task->work->arguments->tool) {
    case PB_MCP_EXECUTE:
        return execute(task, answer, error);
    case PB_MCP_CHECK:
        return check(task, answer, error);
    case PB_MCP_WAIT:
        return follow(task, answer, error);
    case PB_MCP_CANCEL_JOB:
        return cancel(task, answer, error);
    case PB_MCP_JOBS:
        break;
    }
    return list_jobs(task, answer, error);
}

void pb_mcp_work(PbMcpWorkshop *workshop, const PbMcpWork *work, PbMcpAnswer *answer)
{
    const PbMcpArguments *arguments = work->arguments;
    Task task = {workshop, work,
                 get_broker(workshop, arguments->host ? arguments->host : workshop->host),
                 g_get_monotonic_time(), .job = g_strdup(arguments->job)};
    g_autoptr(GError) error = NULL;

    if (!perform(&task, answer, &error)) {
        pb_mcp_answer_error(answer, error ? error->message : "The call was cancelled.");
        if (task.job && arguments->tool == PB_MCP_EXECUTE)
            g_string_append_printf(
                answer->summary, "\nJob %s may be running: call wait instead of sending it again.",
                task.job);
    }
    for (gsize i = 0; task.notes && task.notes[i]; i++)
        g_string_append_printf(answer->summary, "\nNote: %s.", task.notes[i]);
    g_strfreev(task.notes);
    g_free(task.job);
}
