#include "authorize/polkit.h"

#include "authorize/prompt.h"
#include "authorize/weight.h"
#include "base/error.h"

enum {
    MAX_OPEN_CHECKS = 4,
    MAX_OPEN_PROMPTS = 40, /* of each kind; the bus allows an account 256 connections */
    HEAVY_BYTES = 128 * 1024,
    PATIENCE_SECONDS = 20, /* for a check that prompts nobody */
    /* A request to start polkitd is lost if systemd has not yet seen the last one die. */
    RETRY_MILLISECONDS = 500,
    /* polkit also says "no" when a requester dies with its agent, and may say so before the bus has
     * told of that death. A "no" from a dialog waits this long to be withdrawn. */
    DOUBT_MILLISECONDS = 250,
};

typedef struct {
    uid_t uid;
    GQueue waiting; /* GTask */
    guint open;
} Lane;

typedef struct {
    char *bus_name;
    char *action;
    PolkitDetails *details;
    PbPrompt prompt;
    Lane *lane;
    GSource *withdrawal; /* the caller's cancel, while it waits or runs */
    GCancellable *abort; /* ends the call to polkit */
    guint timer;
    gboolean heavy;
    gboolean open;
    gboolean retried;
} Check;

static PolkitAuthority *authority;
static GQueue lanes[PB_PROMPT_KINDS];
static guint open_calls[PB_PROMPT_KINDS];
static const Check *open_heavy[PB_PROMPT_KINDS];

static void call_polkit(gpointer task);

static void check_free(gpointer data)
{
    Check *check = data;

    g_free(check->bus_name);
    g_free(check->action);
    g_clear_object(&check->details);
    g_object_unref(check->abort);
    g_free(check);
}

static Lane *find_ready_lane(PbPrompt prompt)
{
    for (GList *link = lanes[prompt].head; link; link = link->next) {
        Lane *lane = link->data;
        GTask *task = g_queue_peek_head(&lane->waiting);
        const Check *next = task ? g_task_get_task_data(task) : NULL;

        if (next && !(next->heavy && open_heavy[prompt]) &&
            (prompt == PB_PROMPT_NONE || lane->open == 0)) {
            g_queue_unlink(&lanes[prompt], link);
            g_queue_push_tail_link(&lanes[prompt], link);
            return lane;
        }
    }
    return NULL;
}

static void serve(PbPrompt prompt)
{
    const guint most = prompt == PB_PROMPT_NONE ? MAX_OPEN_CHECKS : MAX_OPEN_PROMPTS;
    Lane *lane;

    while (open_calls[prompt] < most && (lane = find_ready_lane(prompt))) {
        GTask *task = g_queue_pop_head(&lane->waiting);
        Check *check = g_task_get_task_data(task);

        check->open = TRUE;
        if (check->heavy)
            open_heavy[prompt] = check;
        lane->open++;
        open_calls[prompt]++;
        call_polkit(task);
    }
}

/* Takes `error`. */
static void complete(GTask *task, PbAnswer answer, GError *error)
{
    static const char *const ANSWERS[] = {"no answer", "yes", "remembered", "challenge", "no"};
    Check *check = g_task_get_task_data(task);
    Lane *lane = check->lane;

    g_debug("polkit on %s for uid %u: %s", check->action, lane->uid, ANSWERS[answer]);
    g_clear_handle_id(&check->timer, g_source_remove);
    g_source_destroy(check->withdrawal);
    g_source_unref(check->withdrawal);
    g_queue_remove(&lane->waiting, task);
    lane->open -= (guint)check->open;
    open_calls[check->prompt] -= (guint)check->open;
    if (open_heavy[check->prompt] == check)
        open_heavy[check->prompt] = NULL;
    if (lane->open == 0 && lane->waiting.length == 0) {
        g_queue_remove(&lanes[check->prompt], lane);
        g_free(lane);
    }
    serve(check->prompt);
    if (error)
        g_task_return_error(task, error);
    else
        g_task_return_int(task, answer);
    g_object_unref(task);
}

/* polkitd may have been restarting, which a plan is allowed to cause. Returns FALSE if the check
 * gets no further try. */
static gboolean retry(GTask *task)
{
    Check *check = g_task_get_task_data(task);

    if (check->retried || check->prompt != PB_PROMPT_NONE ||
        g_cancellable_is_cancelled(check->abort))
        return FALSE;
    check->retried = TRUE;
    g_clear_object(&authority);
    g_timeout_add_once(RETRY_MILLISECONDS, call_polkit, task);
    return TRUE;
}

static void fail(GTask *task, GError *error)
{
    Check *check = g_task_get_task_data(task);

    if (retry(task)) {
        g_error_free(error);
        return;
    }
    g_dbus_error_strip_remote_error(error);
    complete(task, PB_ANSWER_NONE,
             g_error_new_literal(PB_ERROR, PB_ERROR_FAILED,
                                 g_cancellable_is_cancelled(check->abort) ? "it does not answer"
                                                                          : error->message));
    g_error_free(error);
}

static PbAnswer read_answer(PolkitAuthorizationResult *result)
{
    if (polkit_authorization_result_get_is_authorized(result))
        return polkit_authorization_result_get_temporary_authorization_id(result)
                   ? PB_ANSWER_REMEMBERED
                   : PB_ANSWER_YES;
    return polkit_authorization_result_get_is_challenge(result) ? PB_ANSWER_CHALLENGE
                                                                : PB_ANSWER_NO;
}

static void on_doubt_over(gpointer task)
{
    Check *check = g_task_get_task_data(task);

    check->timer = 0;
    complete(task, PB_ANSWER_NO, NULL);
}

static void take_answer(GTask *task, PbAnswer answer)
{
    Check *check = g_task_get_task_data(task);

    if (answer == PB_ANSWER_NO && check->prompt == PB_PROMPT_DIALOG)
        check->timer = g_timeout_add_once(DOUBT_MILLISECONDS, on_doubt_over, task);
    else
        complete(task, answer, NULL);
}

static void on_answer(GObject *source, GAsyncResult *result, gpointer task)
{
    GError *error = NULL;
    g_autoptr(PolkitAuthorizationResult) answer =
        source
            ? polkit_authority_check_authorization_finish(POLKIT_AUTHORITY(source), result, &error)
            : pb_prompt_open_finish(result, &error);

    if (answer)
        take_answer(task, read_answer(answer));
    else
        fail(task, error);
}

static void on_authority(GObject *source, GAsyncResult *result, gpointer task)
{
    GError *error = NULL;
    g_autoptr(PolkitAuthority) found = polkit_authority_get_finish(result, &error);

    if (!found) {
        fail(task, error);
        return;
    }
    g_set_object(&authority, found);
    call_polkit(task);
}

static void on_no_answer(gpointer data)
{
    Check *check = data;

    check->timer = 0;
    g_cancellable_cancel(check->abort);
}

static void call_polkit(gpointer task)
{
    Check *check = g_task_get_task_data(task);

    if (check->prompt != PB_PROMPT_NONE) {
        pb_prompt_open_async(check->bus_name, check->action, check->details, check->abort,
                             on_answer, task);
        return;
    }
    if (!check->timer)
        check->timer = g_timeout_add_once(PATIENCE_SECONDS * 1000, on_no_answer, check);
    if (!authority) {
        polkit_authority_get_async(check->abort, on_authority, task);
        return;
    }

    g_autofree char *owner = polkit_authority_get_owner(authority);
    g_autoptr(PolkitSubject) subject = polkit_system_bus_name_new(check->bus_name);
    if (owner || !retry(task))
        polkit_authority_check_authorization(authority, subject, check->action, check->details,
                                             POLKIT_CHECK_AUTHORIZATION_FLAGS_NONE, check->abort,
                                             on_answer, task);
}

static gboolean on_withdrawn(GCancellable *cancellable, gpointer task)
{
    const Check *check = g_task_get_task_data(task);
    const gboolean in_doubt = check->prompt == PB_PROMPT_DIALOG && check->timer;

    if (!check->open || in_doubt)
        complete(task, PB_ANSWER_NONE, NULL);
    else if (check->prompt != PB_PROMPT_NONE)
        g_cancellable_cancel(check->abort);
    return G_SOURCE_REMOVE;
}

static Lane *get_lane(PbPrompt prompt, uid_t uid)
{
    for (const GList *link = lanes[prompt].head; link; link = link->next) {
        if (((Lane *)link->data)->uid == uid)
            return link->data;
    }

    Lane *lane = g_new0(Lane, 1);
    lane->uid = uid;
    g_queue_push_head(&lanes[prompt], lane);
    return lane;
}

void pb_polkit_check_async(const PbSubject *subject, const char *action, PolkitDetails *details,
                           PbPrompt prompt, GCancellable *cancellable, GAsyncReadyCallback callback,
                           gpointer data)
{
    const gsize weight = pb_weight_measure(details);

    if (weight > PB_MAX_DETAILS_BYTES) {
        g_task_report_new_error(NULL, callback, data, NULL, PB_ERROR, PB_ERROR_LIMIT_EXCEEDED,
                                "the details are too large for it");
        return;
    }

    GTask *task = g_task_new(NULL, cancellable, callback, data);
    const Check check = {
        .bus_name = g_strdup(subject->bus_name),
        .action = g_strdup(action),
        .details = details ? g_object_ref(details) : NULL,
        .prompt = prompt,
        .heavy = weight > HEAVY_BYTES,
        .lane = get_lane(prompt, subject->uid),
        .withdrawal = g_cancellable_source_new(cancellable),
        .abort = g_cancellable_new(),
    };

    g_task_set_task_data(task, g_memdup2(&check, sizeof check), check_free);
    g_source_set_callback(check.withdrawal, G_SOURCE_FUNC(on_withdrawn), task, NULL);
    g_source_attach(check.withdrawal, NULL);
    g_queue_push_tail(&check.lane->waiting, task);
    serve(prompt);
}

PbAnswer pb_polkit_check_finish(GAsyncResult *result, GError **error)
{
    const gssize answer = g_task_propagate_int(G_TASK(result), error);

    return answer < 0 ? PB_ANSWER_NONE : (PbAnswer)answer;
}
