#include "job/result.h"

#include "base/clock.h"
#include "base/json.h"
#include "job/tally.h"
#include "job/verdicts.h"
#include "plan/show/render.h"

struct PbResult {
    char *job;
    char *digest;
    PbPlan *plan;
    gint64 created;
    PbOutcome *outcomes;
    PbJobState state;
    int exit_code;
    PbAuthority authority;
    char *approver;
    PbError error; /* shown once the job has ended */
    char *message;
    gint64 question_expires; /* 0 while nobody is waited for */
    PbDialogState dialog;
    guint question; /* these two for a later one */
    char *question_digest;
    guint dialog_approved; /* the last question that was approved there, or 0 */
    gboolean joined_output;
    gboolean suspended;
    guint suspensions;
    PbGrantName grant; /* that covered it, or that it is */
    gint64 grant_end;
    gint64 confirmation_end;
    char *changes;
    GStrv changed_paths;
};

PbResult *pb_result_new(const char *job, const char *digest, PbPlan *plan, gint64 created)
{
    const PbResult result = {g_strdup(job), g_strdup(digest), pb_plan_ref(plan), created,
                             g_new0(PbOutcome, pb_plan_count_steps(plan))};

    return g_memdup2(&result, sizeof result);
}

void pb_result_free(PbResult *result)
{
    for (guint i = 0; i < pb_plan_count_steps(result->plan); i++)
        pb_outcome_clear(&result->outcomes[i]);
    g_free(result->outcomes);
    pb_plan_unref(result->plan);
    g_free(result->job);
    g_free(result->digest);
    g_free(result->question_digest);
    g_free(result->approver);
    g_free(result->changes);
    g_strfreev(result->changed_paths);
    g_free(result->message);
    g_free(result);
}

PbOutcome *pb_result_get_outcomes(PbResult *result)
{
    return result->outcomes;
}

void pb_result_note_question(PbResult *result, gint64 expires, PbDialogState dialog)
{
    result->question_expires = expires;
    result->dialog = dialog;
}

void pb_result_name_question(PbResult *result, guint number, const char *digest)
{
    result->question = number;
    g_free(result->question_digest);
    result->question_digest = g_strdup(digest);
}

void pb_result_note_answer(PbResult *result, const PbRuling *ruling)
{
    result->question_expires = 0;
    if (ruling->approver) {
        g_free(result->approver);
        result->approver = g_strdup(ruling->approver);
    }
    if (ruling->grant.giver)
        result->grant = ruling->grant;
    if (ruling->authority >= PB_AUTHORITY_REMEMBERED && !ruling->approver)
        result->dialog_approved = MAX(result->question, 1);
    result->authority = MAX(result->authority, ruling->authority);
}

void pb_result_note_ruling(PbResult *result, const PbRuling *ruling)
{
    pb_result_note_answer(result, ruling);
    if (ruling->authority != PB_AUTHORITY_NONE) {
        result->state = PB_JOB_RUNNING;
    } else {
        result->error = ruling->fault.code;
        g_free(result->message);
        result->message = g_strdup(ruling->fault.message);
    }
}

void pb_result_note_joined_output(PbResult *result)
{
    result->joined_output = TRUE;
}

void pb_result_note_suspension(PbResult *result, gboolean suspended)
{
    result->suspended = suspended;
    result->suspensions += suspended;
}

void pb_result_note_grant(PbResult *result, const PbGrantName *name, gint64 end)
{
    result->grant = *name;
    result->grant_end = end;
}

void pb_result_note_confirmation(PbResult *result, gint64 end)
{
    result->confirmation_end = end;
}

void pb_result_note_changes(PbResult *result, const char *changes)
{
    result->changes = g_strdup(changes);
    result->changed_paths = pb_tally_list_paths(changes);
}

gboolean pb_result_conclude(PbResult *result, int status)
{
    const PbErrorInfo *error = pb_error_get_info(result->error);
    const PbJobState own_state = status == 0 ? PB_JOB_SUCCEEDED : PB_JOB_FAILED;
    gboolean started = FALSE;

    result->state = result->error ? error->state : own_state;
    result->exit_code = result->error ? error->status : status;
    for (guint i = 0; i < pb_plan_count_steps(result->plan); i++) {
        PbStepState *state = &result->outcomes[i].state;

        if (*state == PB_STEP_WAITING)
            *state = PB_STEP_SKIPPED;
        started |= pb_outcome_count_runs(&result->outcomes[i]) > 0;
    }
    return started;
}

PbPast *pb_result_tell_pasts(const PbResult *result)
{
    PbPast *pasts = g_new(PbPast, pb_plan_count_steps(result->plan));

    for (guint i = 0; i < pb_plan_count_steps(result->plan); i++) {
        const PbOutcome *outcome = &result->outcomes[i];
        const gboolean is_running = outcome->state == PB_STEP_RUNNING;

        pasts[i] = (PbPast){MAX(pb_outcome_count_runs(outcome), (guint)is_running), outcome->status,
                            is_running};
    }
    return pasts;
}

PbAuditEnd pb_result_get_end(const PbResult *result)
{
    return (PbAuditEnd){PB_JOB_STATE_NAMES[result->state], result->exit_code,
                        pb_error_get_info(result->error)->name, result->message,
                        result->changed_paths};
}

static void add_items(GString *out, const PbStep *step, char **errors)
{
    pb_json_begin_array(out, "items");
    for (gsize i = 0; step->node->words[i]; i++) {
        const char *error = *errors ? *errors++ : "not-reached";

        pb_json_begin_object(out, NULL);
        pb_json_add_string(out, "item", step->node->words[i]);
        pb_json_add_boolean(out, "ok", g_str_equal(error, "ok"));
        pb_json_add_string(out, "error", g_str_equal(error, "ok") ? NULL : error);
        pb_json_end_object(out);
    }
    pb_json_end_array(out);
}

/* A shell that finds no input ends with success. */
static void add_missed_terminal(GString *out, const PbStep *step, const PbOutcome *outcome)
{
    const PbTerminalRow *row = step->wants_terminal;

    if (!row || (row->only_may_ask && !row->instead) || (step->flags & PB_FLAG_TERMINAL) ||
        (outcome->state != PB_STEP_EXITED && outcome->state != PB_STEP_KILLED) ||
        (outcome->status == 0 && (row->only_may_ask || step->context->input != PB_INPUT_NONE)))
        return;
    pb_json_begin_object(out, "missed_terminal");
    pb_json_add_string(out, "program", step->innermost[0]);
    pb_json_add_string(out, "instead", row->instead);
    pb_json_end_object(out);
}

static void add_step(GString *out, const PbStep *step, const PbOutcome *outcome)
{
    const gboolean ran = outcome->state == PB_STEP_EXITED || outcome->state == PB_STEP_KILLED;

    pb_json_begin_object(out, NULL);
    pb_verdicts_name_step(out, outcome->step ? outcome->step : step);
    if (outcome->step && !pb_step_computes(step))
        pb_json_add_boolean(out, "template", TRUE);
    if (outcome->earlier_runs > 0)
        pb_json_add_int(out, "runs", pb_outcome_count_runs(outcome));
    pb_json_add_string(out, "state", PB_STEP_STATE_NAMES[outcome->state]);
    if (outcome->state == PB_STEP_EXITED)
        pb_json_add_int(out, "exit_code", outcome->status);
    if (outcome->state == PB_STEP_KILLED)
        pb_json_add_int(out, "signal", outcome->status - PB_STATUS_SIGNAL);
    if (ran)
        pb_json_add_int(out, "duration_ms", outcome->duration_ms);
    if (outcome->leftovers > 0)
        pb_json_add_int(out, "leftovers_ended", outcome->leftovers);
    pb_json_add_string(out, "limit_hit", outcome->limit_hit);
    pb_json_add_string(out, "error", outcome->error);
    add_missed_terminal(out, outcome->step ? outcome->step : step, outcome);
    if (outcome->item_errors)
        add_items(out, step, outcome->item_errors);
    pb_json_end_object(out);
}

char *pb_result_format_step(const PbStep *step, const PbOutcome *outcome)
{
    GString *out = g_string_new(NULL);

    add_step(out, step, outcome);
    return g_string_free(out, FALSE);
}

static void add_approval(GString *out, const PbResult *result)
{
    const gboolean awaits_client = result->state == PB_JOB_RUNNING && !result->question_digest;
    g_autofree char *command =
        g_strconcat(awaits_client ? "planctl wait " : "planctl approve ", result->job, NULL);
    const gint64 left = result->question_expires - g_get_monotonic_time();

    pb_json_begin_object(out, "approval");
    pb_json_add_string(out, "via", result->dialog == PB_DIALOG_OPEN ? "dialog" : "console");
    if (result->dialog != PB_DIALOG_OPEN)
        pb_json_add_string(out, "why", PB_DIALOG_STATE_NAMES[result->dialog]);
    if (result->question)
        pb_json_add_int(out, "question", result->question);
    pb_json_add_string(out, "digest", result->question_digest);
    pb_json_add_string(out, "command", command);
    pb_json_add_int(out, "expires_in", MAX(left + G_TIME_SPAN_SECOND - 1, 0) / G_TIME_SPAN_SECOND);
    pb_json_end_object(out);
}

static void add_end(GString *out, const PbResult *result)
{
    pb_json_add_int(out, "exit_code", result->exit_code);
    if (!result->error)
        return;
    pb_json_begin_object(out, "error");
    pb_json_add_string(out, "code", pb_error_get_info(result->error)->name);
    pb_json_add_string(out, "message", result->message);
    pb_json_end_object(out);
}

static void add_grant(GString *out, const PbResult *result)
{
    const PbGrantTerms *terms = pb_plan_get_grant(result->plan);

    pb_json_add_string(out, "grant", result->grant.giver ? result->grant.job : NULL);
    pb_json_add_string(out, "granted_by", result->grant.giver);
    if (!terms)
        return;
    pb_json_begin_object(out, "terms");
    pb_grant_terms_write(out, terms);
    if (result->grant_end && result->state == PB_JOB_RUNNING && !result->error)
        pb_json_add_int(out, "expires_in", pb_clock_count_seconds_until(result->grant_end));
    pb_json_end_object(out);
}

static void add_confirmation(GString *out, const PbResult *result)
{
    const PbNode *keep = pb_plan_get_compiled(result->plan)->keep;
    g_autofree char *command = g_strconcat("planctl confirm ", result->job, NULL);

    if (!keep || !keep->confirm)
        return;
    pb_json_begin_object(out, "confirmation");
    pb_json_add_int(out, "seconds", keep->confirm);
    if (result->confirmation_end) {
        pb_json_add_int(out, "expires_in", pb_clock_count_seconds_until(result->confirmation_end));
        pb_json_add_string(out, "command", command);
    }
    pb_json_end_object(out);
}

char *pb_result_format(const PbResult *result)
{
    g_autofree char *summary = pb_render_summary(result->plan);
    GString *out = g_string_new("{");

    pb_json_add_string(out, "job", result->job);
    pb_json_add_string(out, "digest", result->digest);
    pb_json_add_string(out, "state", PB_JOB_STATE_NAMES[result->state]);
    if (result->state > PB_JOB_RUNNING)
        add_end(out, result);
    if (result->question_expires)
        add_approval(out, result);
    if (pb_plan_get_flow(result->plan)->may_ask || result->question) {
        pb_json_add_boolean(out, "may_ask_again", TRUE);
        if (result->dialog_approved)
            pb_json_add_int(out, "dialog_approved", result->dialog_approved);
    }
    if (result->authority != PB_AUTHORITY_NONE)
        pb_json_add_string(out, "authorized_by", PB_AUTHORITY_NAMES[result->authority]);
    pb_json_add_string(out, "approver", result->approver);
    add_grant(out, result);
    add_confirmation(out, result);
    if (result->changes)
        pb_json_add_raw(out, "changes", result->changes);
    pb_json_add_string(out, "requester", pb_plan_get_requester(result->plan)->name);
    pb_json_add_string(out, "label", pb_plan_get_options(result->plan)->label);
    pb_json_add_string(out, "reason", pb_plan_get_options(result->plan)->reason);
    pb_json_add_string(out, "parent", pb_plan_get_options(result->plan)->parent);
    pb_json_add_int(out, "created", result->created / G_TIME_SPAN_SECOND);
    pb_json_add_string(out, "summary", summary);
    if (result->joined_output)
        pb_json_add_boolean(out, "joined_output", TRUE);
    if (result->suspended && result->state == PB_JOB_RUNNING)
        pb_json_add_int(out, "suspended", result->suspensions);
    pb_json_begin_array(out, "steps");
    for (guint i = 0; i < pb_plan_count_steps(result->plan); i++)
        add_step(out, pb_plan_get_step(result->plan, i), &result->outcomes[i]);
    pb_json_end_array(out);
    pb_json_end_object(out);
    return g_string_free(out, FALSE);
}
