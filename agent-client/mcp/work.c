#include "agent-client/mcp/work.h"

#include "agent-client/connection/follow.h"
#include "agent-client/connection/submit.h"
#include "agent-client/mcp/advice.h"
#include "agent-client/mcp/changes.h"
#include "agent-client/request/grant.h"
#include "agent-client/request/prepare.h"
#include "agent-client/request/retry.h"
#include "agent-client/request/undo.h"
#include "base/cancel.h"
#include "base/text.h"

enum {
    /* Only the model can tell its user about a job that no dialog shows, so it must soon get the
     * chance. An approver who is already watching the console has this long. */
    CONSOLE_MICROSECONDS = 2 * G_USEC_PER_SEC,
    /* More than the time between SIGTERM and SIGKILL. */
    CANCEL_SECONDS = 15,
    MAX_LISTED_JOBS = 20,
    TURN_MICROSECONDS = 3 * G_USEC_PER_SEC,
};

typedef struct {
    PbConnection *broker;
    gint64 turn_ends; /* under the workshop's lock */
} Host;

struct PbMcpWorkshop {
    GMutex lock;
    GCond turn_ended;
    char *host;
    GHashTable *hosts;     /* by name, "" for this one */
    GHashTable *bookmarks; /* by host and job */
    GCancellable *closing;
};

typedef struct {
    PbMcpWorkshop *workshop;
    const PbMcpWork *work;
    Host *host;
    PbConnection *broker; /* the host's */
    gint64 began;
    GStrv notes;
    char *job;
    guint question; /* the last later one that the model was told of, or that this call has seen */
    gint64 noticed; /* when this call saw a new later question, or 0 */
    gboolean knows_confirmation;
} Task;

PbMcpWorkshop *pb_mcp_workshop_new(const char *host)
{
    PbMcpWorkshop *workshop = g_new0(PbMcpWorkshop, 1);

    g_mutex_init(&workshop->lock);
    g_cond_init(&workshop->turn_ended);
    workshop->host = g_strdup(host);
    workshop->hosts = g_hash_table_new(g_str_hash, g_str_equal);
    workshop->bookmarks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free);
    workshop->closing = g_cancellable_new();
    return workshop;
}

void pb_mcp_workshop_hurry(PbMcpWorkshop *workshop)
{
    g_cancellable_cancel(workshop->closing);
}

/* A connection is kept for good, since a pending job ends when its requester leaves the bus. */
static Host *get_host(PbMcpWorkshop *workshop, const char *name)
{
    Host *host;

    g_mutex_lock(&workshop->lock);
    host = g_hash_table_lookup(workshop->hosts, name ? name : "");
    if (!host) {
        host = g_new0(Host, 1);
        host->broker = pb_connection_new(name);
        g_hash_table_insert(workshop->hosts, g_strdup(name ? name : ""), host);
    }
    g_mutex_unlock(&workshop->lock);
    return host;
}

/* A request takes many times its size while it is made and sent, so calls do that in turns. A turn
 * runs out, since a hung mount must not stop every later call. Returns the time of that. */
static gint64 take_turn(const Task *task)
{
    PbMcpWorkshop *workshop = task->workshop;
    gint64 turn;

    g_mutex_lock(&workshop->lock);
    while (g_get_monotonic_time() < task->host->turn_ends)
        g_cond_wait_until(&workshop->turn_ended, &workshop->lock, task->host->turn_ends);
    turn = task->host->turn_ends = g_get_monotonic_time() + TURN_MICROSECONDS;
    g_mutex_unlock(&workshop->lock);
    return turn;
}

static void end_turn(const Task *task, gint64 turn)
{
    g_mutex_lock(&task->workshop->lock);
    if (task->host->turn_ends == turn)
        task->host->turn_ends = 0;
    g_cond_broadcast(&task->workshop->turn_ended);
    g_mutex_unlock(&task->workshop->lock);
}

/* Reads the job's bookmark, after replacing it with `update` unless that is NULL. */
static PbMcpBookmark access_bookmark(const Task *task, const PbMcpBookmark *update)
{
    const char *host = pb_connection_get_host(task->broker);
    g_autofree char *key = g_strconcat(task->job, " ", host, NULL);
    const PbMcpBookmark *kept;
    PbMcpBookmark bookmark;

    g_mutex_lock(&task->workshop->lock);
    if (update)
        g_hash_table_insert(task->workshop->bookmarks, g_strdup(key),
                            g_memdup2(update, sizeof *update));
    kept = g_hash_table_lookup(task->workshop->bookmarks, key);
    bookmark = kept ? *kept : (PbMcpBookmark){0};
    g_mutex_unlock(&task->workshop->lock);
    return bookmark;
}

static gboolean submits(const PbMcpArguments *arguments)
{
    return arguments->tool == PB_MCP_EXECUTE || arguments->tool == PB_MCP_GRANT ||
           arguments->tool == PB_MCP_UNDO;
}

static gint64 find_deadline(const Task *task, const PbSnapshot *result)
{
    const PbMcpArguments *arguments = task->work->arguments;
    const gint64 seconds = arguments->tool == PB_MCP_CANCEL_JOB ? CANCEL_SECONDS
                           : arguments->wait_seconds >= 0       ? arguments->wait_seconds
                                                                : PB_MCP_MAX_WAIT_SECONDS;

    const gint64 deadline = task->began + seconds * G_USEC_PER_SEC;

    if (!result->asks || result->dialog == PB_DIALOG_OPEN || result->dialog == PB_DIALOG_WINDOW)
        return deadline;
    if (task->noticed)
        return MIN(deadline, task->noticed + CONSOLE_MICROSECONDS);
    return submits(arguments) && arguments->wait_seconds < 0 ? task->began + CONSOLE_MICROSECONDS
                                                             : deadline;
}

static PbStream get_stream(const PbMcpArguments *arguments)
{
    return g_strcmp0(arguments->stream, "stderr") == 0 ? PB_STDERR : PB_STDOUT;
}

static guint hear(const PbSnapshot *result, gpointer data)
{
    Task *task = data;
    const PbMcpArguments *arguments = task->work->arguments;
    g_autofree char *status =
        pb_mcp_describe_progress(result, pb_connection_get_host(task->broker));
    gint64 left;

    if (result->is_later && result->question > task->question) {
        task->question = result->question;
        task->noticed = g_get_monotonic_time();
    }
    left = (find_deadline(task, result) - g_get_monotonic_time()) / G_TIME_SPAN_MILLISECOND;
    task->work->report(task->work->data, status);
    if (arguments->offset >= 0 &&
        result->streams[get_stream(arguments)].bytes > (guint64)arguments->offset)
        return PB_FOLLOW_STOP;
    /* A second wait for the same confirmation is for its outcome. */
    if (result->awaits_confirmation && !task->knows_confirmation)
        return PB_FOLLOW_STOP;
    return left > 0 && !result->is_in_force ? (guint)left : PB_FOLLOW_STOP;
}

static PbSnapshot *await_job(Task *task, GError **error)
{
    const PbMcpWork *work = task->work;
    GCancellable *closing = task->workshop->closing;
    g_autoptr(GCancellable) either = g_cancellable_new();
    const gulong on_cancelled = pb_cancel_link(work->cancelled, either);
    const gulong on_closing = pb_cancel_link(closing, either);
    const PbTopics topics = PB_TOPIC_STEPS | (work->arguments->offset >= 0 ? PB_TOPIC_OUTPUT : 0);
    PbSnapshot *result =
        pb_follow_job(task->broker, task->job, &(PbFollower){hear, task, topics, either}, error);

    g_cancellable_disconnect(work->cancelled, on_cancelled);
    g_cancellable_disconnect(closing, on_closing);
    if (result || !g_cancellable_is_cancelled(closing))
        return result;
    g_clear_error(error);
    return pb_broker_read_job(task->broker, task->job, error);
}

static gboolean follow(Task *task, PbMcpAnswer *answer, GError **error)
{
    const PbMcpArguments *arguments = task->work->arguments;
    g_autoptr(PbSnapshot) result = NULL;
    PbMcpBookmark bookmark = {0};

    if (arguments->tool != PB_MCP_EXECUTE) {
        task->question = access_bookmark(task, NULL).question;
        task->knows_confirmation =
            arguments->tool != PB_MCP_WAIT || access_bookmark(task, NULL).knows_confirmation;
    }
    result = await_job(task, error);

    if (g_cancellable_is_cancelled(task->work->cancelled)) {
        pb_broker_withdraw(task->broker, task->job, NULL);
        return FALSE;
    }
    if (!result)
        return FALSE;
    if (arguments->offset >= 0)
        return pb_mcp_answer_page(answer, task->broker, result, get_stream(arguments),
                                  (guint64)arguments->offset, error);
    if (arguments->tool != PB_MCP_EXECUTE)
        bookmark = access_bookmark(task, NULL);
    if (!pb_mcp_answer_job(answer, task->broker, result, &bookmark, error))
        return FALSE;
    /* The last answer about a job can be had again. */
    if (!pb_snapshot_has_ended(result))
        access_bookmark(task, &bookmark);
    return TRUE;
}

static char *prepare(Task *task, GError **error)
{
    const PbMcpArguments *arguments = task->work->arguments;
    g_autoptr(PbDraft) prepared =
        arguments->tool == PB_MCP_EXECUTE
            ? pb_retry_prepare_draft(task->broker, &arguments->input, error)
            : pb_prepare_draft(task->broker, &arguments->input, error);

    if (!prepared || g_cancellable_set_error_if_cancelled(task->work->cancelled, error))
        return NULL;
    task->notes = g_steal_pointer(&prepared->notes);
    return g_steal_pointer(&prepared->request);
}

static gboolean execute(Task *task, PbMcpAnswer *answer, GError **error)
{
    const gint64 turn = take_turn(task);
    char *request = prepare(task, error);

    task->job = request ? pb_submit_request(task->broker, request, NULL, error) : NULL;
    g_free(request);
    end_turn(task, turn);
    return task->job && follow(task, answer, error);
}

/* With an id, a call that is repeated after a dropped connection makes no second job. */
static gboolean ask_for_grant(Task *task, PbMcpAnswer *answer, GError **error)
{
    const PbMcpArguments *arguments = task->work->arguments;
    const PbGrantTerms terms = {(guint)arguments->seconds, arguments->users,
                                arguments->input.allow_opaque, arguments->input.allow_background};
    g_autofree char *id = pb_connection_get_host(task->broker) ? g_uuid_string_random() : NULL;
    g_autofree char *request = pb_grant_write_request(
        &terms,
        &(PbInput){.reason = arguments->input.reason, .label = arguments->input.label, .id = id});

    task->job = pb_submit_request(task->broker, request, NULL, error);
    return task->job && follow(task, answer, error);
}

static gboolean check(Task *task, PbMcpAnswer *answer, GError **error)
{
    const gint64 turn = take_turn(task);
    g_autofree char *request = prepare(task, error);
    g_autoptr(PbPreview) preview = request ? pb_broker_check(task->broker, request, error) : NULL;

    if (preview)
        pb_mcp_answer_preview(answer, preview);
    end_turn(task, turn);
    return preview != NULL;
}

static gboolean cancel(Task *task, PbMcpAnswer *answer, GError **error)
{
    if (!pb_broker_cancel(task->broker, task->job, error) || !follow(task, answer, error))
        return FALSE;
    answer->is_error = FALSE;
    return TRUE;
}

static gboolean undo(Task *task, PbMcpAnswer *answer, GError **error)
{
    const PbInput *given = &task->work->arguments->input;
    g_auto(PbInput) input = {.reason = g_strdup(given->reason),
                             .label = g_strdup(given->label),
                             .audience = PB_AUDIENCE_TOOL};

    if (!pb_undo_prepare(task->broker, task->job, &input, error))
        return FALSE;

    g_autoptr(PbDraft) draft = pb_prepare_draft(task->broker, &input, error);
    g_autoptr(PbPreview) preview =
        draft ? pb_broker_check(task->broker, draft->request, error) : NULL;
    g_clear_pointer(&task->job, g_free);
    if (!preview)
        return FALSE;
    task->notes = pb_rows_to_warnings(preview->rows);
    task->job = pb_submit_request(task->broker, draft->request, NULL, error);
    return task->job && follow(task, answer, error);
}

/* The connection that is kept would outlive the very change that locks its user out. */
static gboolean confirm(Task *task, PbMcpAnswer *answer, GError **error)
{
    g_autoptr(PbConnection) fresh =
        pb_connection_new_unshared(pb_connection_get_host(task->broker));

    return pb_broker_confirm(fresh, task->job, error) && follow(task, answer, error);
}

static gboolean list_jobs(Task *task, PbMcpAnswer *answer, GError **error)
{
    g_auto(GStrv) jobs = pb_broker_list_jobs(task->broker, error);
    g_autoptr(GPtrArray) results = g_ptr_array_new_with_free_func((GDestroyNotify)pb_snapshot_free);

    if (!jobs)
        return FALSE;
    for (guint i = g_strv_length(jobs); i-- > 0 && results->len < MAX_LISTED_JOBS;) {
        PbSnapshot *result = pb_broker_read_job(task->broker, jobs[i], NULL);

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
    case PB_MCP_GRANT:
        return ask_for_grant(task, answer, error);
    case PB_MCP_DIFF:
        return pb_mcp_answer_diff(answer, task->broker, task->job, error);
    case PB_MCP_UNDO:
        return undo(task, answer, error);
    case PB_MCP_CONFIRM:
        return confirm(task, answer, error);
    case PB_MCP_HISTORY:
        return pb_mcp_answer_history(answer, task->broker, task->work->arguments->filter, error);
    case PB_MCP_JOBS:
        break;
    }
    return list_jobs(task, answer, error);
}

static char *describe_error(const Task *task, const GError *error)
{
    g_autofree char *job = NULL;

    if (!task->job || !g_error_matches(error, PB_ERROR, PB_ERROR_NOT_FOUND))
        return g_strdup(error ? error->message : "The call was cancelled.");
    job = pb_text_excerpt(task->job);
    return g_strdup_printf("there is no job %s that you may see; the jobs tool lists yours", job);
}

void pb_mcp_work(PbMcpWorkshop *workshop, const PbMcpWork *work, PbMcpAnswer *answer)
{
    const PbMcpArguments *arguments = work->arguments;
    Host *host = get_host(workshop, arguments->host ? arguments->host : workshop->host);
    Task task = {workshop,
                 work,
                 host,
                 host->broker,
                 g_get_monotonic_time(),
                 .job = g_strdup(arguments->job)};
    g_autoptr(GError) error = NULL;

    if (!perform(&task, answer, &error)) {
        g_autofree char *message = describe_error(&task, error);

        pb_mcp_answer_error(answer, message);
        if (submits(arguments) && task.job && g_strcmp0(task.job, arguments->job) != 0)
            g_string_append_printf(
                answer->summary, "\nJob %s may be running: call wait instead of sending it again.",
                task.job);
    }
    for (gsize i = 0; task.notes && task.notes[i]; i++)
        g_string_append_printf(answer->summary, "\nNote: %s%s", task.notes[i],
                               g_str_has_suffix(task.notes[i], ".") ? "" : ".");
    g_strfreev(task.notes);
    g_free(task.job);
}
