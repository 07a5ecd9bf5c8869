#include "authorize/account.h"

#include "base/error.h"
#include "base/text.h"
#include "spawn/channel.h"

#include <security/pam_appl.h>
#include <unistd.h>

enum {
    PATIENCE_SECONDS = 20,
    MAX_REASON_BYTES = 512,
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

/* What PAM's modules said, and its own words for the verdict. */
static char *read_reason(int report)
{
    char text[MAX_REASON_BYTES + 1] = "";

    if (pread(report, text, MAX_REASON_BYTES, 0) <= 0)
        return g_strdup("it gives no reason");
    return pb_text_escape(g_strdelimit(text, "\n", ' '));
}

static const char *advise(int verdict)
{
    if (verdict == PAM_NEW_AUTHTOK_REQD)
        return "its user must first set a new password, with \"passwd\"";
    if (verdict == PAM_PERM_DENIED)
        return "ask an administrator to look at access.conf and time.conf, where the broker is the "
               "local terminal \"planbroker\" and has no network address";
    return "ask an administrator to look at it and at the PAM service \"planbroker\"";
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
        g_autofree char *reason = read_reason(message->fds[PB_SLOT_REPORT]);

        pb_fail(&error, PB_ERROR_ACCESS_DENIED, "PAM refuses the account: %s; %s", reason,
                advise(message->header.value));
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
