#include "agent-client/mcp/advice.h"

#include "agent-client/terminal/report.h"

enum {
    MAX_PROBLEMS = 10,
};

static void describe_pending(GString *out, const PbSnapshot *result, const char *host)
{
    g_autofree char *command = pb_report_awaited_command(result, host);

    if (!result->asks) {
        g_string_append(out, " Policy is still being checked. Call wait.");
        return;
    }
    g_string_append_printf(
        out,
        " %s Tell your user: \"Please %srun `%s` in a terminal to review and "
        "approve this.\" It expires in %d s. Then call wait with this job. Do not run that command "
        "yourself, and do not send the request again.",
        result->is_later ? "It has run in part. The next steps hold values that are known only "
                           "now, so they need an approval of their own."
                         : "Nothing has run yet.",
        result->dialog == PB_DIALOG_OPEN     ? "answer the dialog on your screen, or "
        : result->dialog == PB_DIALOG_WINDOW ? "open the notification from Plan Review, or "
                                             : "",
        command, (int)result->expires_in);
}

static void describe_denial(GString *out, PbError error)
{
    static const char *const ADVICE[PB_ERROR_COUNT] = {
        [PB_ERROR_POLICY_DENIED] =
            ("Do not send it again or reword it to get round the policy. The check tool "
             "shows which step is denied; do without it, or tell your user."),
        [PB_ERROR_APPROVAL_REFUSED] =
            ("Do not send it again unchanged. Follow what the approver said, or ask "
             "your user how to go on."),
        [PB_ERROR_APPROVAL_TIMEOUT] = "Ask your user whether to send it again.",
        [PB_ERROR_APPROVAL_REQUIRED] =
            "Send it without sudo -n or \"ask\": false to have a person asked.",
    };

    if (error == PB_ERROR_LATER_REFUSED || error == PB_ERROR_VALUE_FAILED)
        g_string_append(out, "\nThe steps before that point have run, and are not undone. Do not "
                             "send it again unchanged.");
    else if (ADVICE[error])
        g_string_append_printf(out, "\nNothing ran. %s", ADVICE[error]);
}

/* A step that only served as a condition may have failed too. */
static gboolean is_cause(const PbStepSnapshot *step, const PbSnapshot *result)
{
    return step->state == PB_STEP_EXITED &&
           (*step->error || (!result->error && step->exit_code == result->exit_code));
}

static void describe_end(GString *out, const PbSnapshot *result)
{
    g_auto(GStrv) problems = pb_report_problems(result, PB_AUDIENCE_TOOL);
    const guint count = g_strv_length(problems);

    for (guint i = result->step_count; result->state == PB_JOB_FAILED && i-- > 0;) {
        const PbStepSnapshot *step = &result->steps[i];

        if (is_cause(step, result)) {
            g_string_append_printf(out, " Step %u (%s) exited with %d.", i + 1, step->program,
                                   step->exit_code);
            break;
        }
    }
    /* The last one tells why the broker ended the job. */
    for (guint i = 0; i < count; i++) {
        if (i < MAX_PROBLEMS || i + 1 == count)
            g_string_append_printf(out, "\n%s", problems[i]);
    }
    if (!result->rolled_back)
        describe_denial(out, result->error);
    if (result->can_be_undone)
        g_string_append(out, "\nIt changed files: diff shows how, and undo puts them back.");
}

char *pb_mcp_describe_progress(const PbSnapshot *result, const char *host)
{
    GString *out = g_string_new(NULL);

    g_string_printf(out, "Job %s%s%s: %s", result->job, host ? " on " : "", host ? host : "",
                    result->state_name);
    if (result->asks)
        g_string_append(out, ", waiting for a person");
    if (pb_snapshot_has_ended(result))
        g_string_append_printf(out, ", exit code %d", result->exit_code);
    for (guint i = 0; i < result->step_count; i++) {
        if (result->steps[i].state == PB_STEP_RUNNING) {
            g_string_append_printf(out, ", at step %u of %u (%s)", i + 1, result->step_count,
                                   result->steps[i].program);
            break;
        }
    }
    g_string_append_c(out, '.');
    return g_string_free(out, FALSE);
}

GString *pb_mcp_advise(const PbSnapshot *result, const char *host)
{
    g_autofree char *progress = pb_mcp_describe_progress(result, host);
    GString *out = g_string_new(progress);

    if (result->question > 0)
        describe_pending(out, result, host);
    else if (result->awaits_confirmation)
        g_string_append_printf(
            out,
            " Its steps have run. Check that the change works, then call confirm with this job. "
            "Otherwise it is rolled back in %d s, or when you cancel it.",
            (int)result->confirm_expires_in);
    else if (result->is_in_force)
        g_string_append_printf(out,
                               " The grant is in force for %d s. Go on with execute; do not wait "
                               "for this job. Cancel it when you are done.",
                               (int)result->grant_expires_in);
    else if (result->is_grant && result->state == PB_JOB_SUCCEEDED)
        g_string_append(out, " The grant has run out.");
    else if (result->state == PB_JOB_RUNNING)
        g_string_append(out, " It goes on by itself. Call wait with this job for the rest.");
    else
        describe_end(out, result);
    if (host && !pb_snapshot_has_ended(result))
        g_string_append(out, " Give wait the same host.");
    return out;
}
