#include "authorize/account.h"

#include "base/error.h"

#include <security/pam_appl.h>

enum {
    PATIENCE_SECONDS = 20,
};

typedef struct {
    PbEscalator configured;
    uid_t uid;
    PbEscalator escalator;
    PbChannel *channel;
    guint timer;
} Inquiry;

static PbChannel *helper;

static void inquire(GTask *task);

/* A helper that has gone, or hangs, is replaced at the next question. */
static void forget_helper(PbWireMessage *message, gpointer data)
{
    g_clear_pointer(&helper, pb_channel_free);
}

static const char *describe_refusal(int verdict)
{
    if (verdict == PAM_ACCT_EXPIRED)
        return "has expired";
    if (verdict == PAM_NEW_AUTHTOK_REQD || verdict == PAM_AUTHTOK_EXPIRED)
        return "needs a new password";
    return "is expired, locked out, or not allowed at this time";
}

/* Takes `error`. */
static void conclude(GTask *task, GError *error)
{
    Inquiry *inquiry = g_task_get_task_data(task);

    g_clear_handle_id(&inquiry->timer, g_source_remove);
    g_clear_pointer(&inquiry->channel, pb_channel_free);
    if (error)
        g_task_return_error(task, error);
    else
        g_task_return_boolean(task, TRUE);
    g_object_unref(task);
}

static void on_verdict(PbWireMessage *message, gpointer task)
{
    Inquiry *inquiry = g_task_get_task_data(task);
    GError *error = NULL;

    if (!message && inquiry->escalator == PB_ESCALATOR_SUDO &&
        pb_escalator_choose(inquiry->configured) == PB_ESCALATOR_PKEXEC) {
        g_clear_pointer(&inquiry->channel, pb_channel_free);
        inquire(task);
        return;
    }
    if (!message || message->header.type != PB_WIRE_VERDICT) {
        g_autofree char *why = pb_channel_explain(inquiry->channel);

        pb_fail(&error, PB_ERROR_FAILED, "%s", why);
    } else if (message->header.value != PAM_SUCCESS) {
        pb_fail(&error, PB_ERROR_ACCESS_DENIED,
                "PAM refuses the account, which %s; ask an administrator to look at it and at the "
                "PAM service \"planbroker\"",
                describe_refusal(message->header.value));
    }
    conclude(task, error);
}

static void on_no_verdict(gpointer task)
{
    ((Inquiry *)g_task_get_task_data(task))->timer = 0;
    forget_helper(NULL, NULL);
    conclude(task, g_error_new_literal(PB_ERROR, PB_ERROR_FAILED,
                                       "the PAM account check does not answer"));
}

static void inquire(GTask *task)
{
    Inquiry *inquiry = g_task_get_task_data(task);
    GError *error = NULL;

    if (pb_escalator_take_news())
        forget_helper(NULL, NULL);
    inquiry->escalator = pb_escalator_choose(inquiry->configured);
    if (!helper && (helper = pb_channel_spawn(
                        inquiry->escalator, (const char *const[]){"account-helper", NULL}, &error)))
        pb_channel_listen(helper, forget_helper, NULL);
    if (helper && (inquiry->channel = pb_channel_fork(helper, inquiry->uid, &error)))
        pb_channel_listen(inquiry->channel, on_verdict, task);
    else
        conclude(task, error);
}

void pb_account_check_async(PbEscalator configured, uid_t uid, GCancellable *cancellable,
                            GAsyncReadyCallback callback, gpointer data)
{
    GTask *task = g_task_new(NULL, cancellable, callback, data);
    const Inquiry inquiry = {
        configured,
        uid,
        .timer = g_timeout_add_once(PATIENCE_SECONDS * 1000, on_no_verdict, task),
    };

    g_task_set_task_data(task, g_memdup2(&inquiry, sizeof inquiry), g_free);
    inquire(task);
}

gboolean pb_account_check_finish(GAsyncResult *result, GError **error)
{
    return g_task_propagate_boolean(G_TASK(result), error);
}
