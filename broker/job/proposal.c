#include "job/proposal.h"

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "bus/budget.h"
#include "plan/show/outline.h"

#include <string.h>

/* A preview holds these two with JSON's escapes, and the request twice more. */
enum {
    MAX_TEXT_BYTES = PB_MAX_REPLY_BYTES / 2,
    MAX_ROWS_BYTES = PB_MAX_REPLY_BYTES / 4,
};

struct PbProposal {
    PbPlan *plan;
    PbSequel sequel; /* without `filled` for none */
    char *digest;
    char *text;
    char *audit_text; /* NULL when it is the same */
    char *rows;       /* as JSON; NULL when they are too many */
    GStrv warnings;
};

static char *render_for_audit(const PbPlan *plan, const PbSequel *sequel)
{
    g_autoptr(PbRows) rows = pb_outline_sequel(plan, sequel, PB_RENDER_TEXT_AS_HASH);

    return pb_rows_to_text(rows);
}

PbProposal *pb_proposal_new(PbPlan *plan, const PbSequel *sequel, gboolean audit_text,
                            GError **error)
{
    g_autoptr(PbRows) rows = pb_outline_sequel(plan, sequel, PB_RENDER_WHOLE);
    g_autofree char *text = pb_rows_to_text(rows);

    if (strlen(text) > MAX_TEXT_BYTES) {
        pb_fail(error, PB_ERROR_LIMIT_EXCEEDED,
                "spelled out for an approver, the plan takes more than %d bytes; split it",
                MAX_TEXT_BYTES);
        return NULL;
    }

    PbProposal *proposal = g_new0(PbProposal, 1);
    proposal->plan = pb_plan_ref(plan);
    proposal->sequel = sequel ? *sequel : (PbSequel){NULL};
    proposal->digest = pb_text_digest(text);
    proposal->text = g_steal_pointer(&text);
    proposal->audit_text = audit_text ? NULL : render_for_audit(plan, sequel);
    proposal->rows = pb_rows_to_json(rows, MAX_ROWS_BYTES);
    proposal->warnings = pb_rows_to_warnings(rows);
    return proposal;
}

static void drop_rendering(PbProposal *proposal)
{
    g_clear_pointer(&proposal->text, g_free);
    g_clear_pointer(&proposal->audit_text, g_free);
    g_clear_pointer(&proposal->rows, g_free);
    g_clear_pointer(&proposal->warnings, g_strfreev);
}

void pb_proposal_free(PbProposal *proposal)
{
    drop_rendering(proposal);
    pb_plan_unref(proposal->plan);
    g_free(proposal->digest);
    g_free(proposal);
}

PbPlan *pb_proposal_get_plan(const PbProposal *proposal)
{
    return proposal->plan;
}

const PbSequel *pb_proposal_get_sequel(const PbProposal *proposal)
{
    return proposal->sequel.filled ? &proposal->sequel : NULL;
}

const char *pb_proposal_get_digest(const PbProposal *proposal)
{
    return proposal->digest;
}

char *pb_proposal_take_audit_text(PbProposal *proposal)
{
    return proposal->audit_text ? g_steal_pointer(&proposal->audit_text) : g_strdup(proposal->text);
}

void pb_proposal_name_step(GString *out, const PbStep *step)
{
    g_autofree const char **words = pb_step_get_words(step);
    g_autofree const char **flags = pb_flags_to_names(step->flags);

    pb_json_add_int(out, "step", step->number);
    pb_json_add_string(out, "user", step->account->name);
    pb_json_add_string(out, "program", step->command ? step->command[0] : NULL);
    pb_json_add_string(out, "operation", pb_step_get_operation(step));
    pb_json_add_string(out, "path", step->path);
    pb_json_add_strv(out, "argv", words);
    pb_json_add_strv(out, "flags", flags);
    if (step->use == PB_USE_OPEN && !pb_step_computes(step))
        pb_json_add_boolean(out, "template", TRUE);
}

static void add_verdict(GString *out, const PbVerdict *verdict)
{
    pb_json_add_string(out, "decision", PB_DECISION_NAMES[verdict->decision]);
    pb_json_begin_array(out, "actions");
    for (guint action = 0; action < PB_ACTION_COUNT; action++)
        pb_json_add_string(out, NULL, verdict->actions[action] ? PB_ACTION_IDS[action] : NULL);
    pb_json_end_array(out);
    pb_json_begin_object(out, "answers");
    for (guint action = 0; action < PB_ACTION_COUNT; action++) {
        if (verdict->actions[action] != PB_DECISION_NONE)
            pb_json_add_string(out, PB_ACTION_IDS[action],
                               PB_DECISION_NAMES[verdict->actions[action]]);
    }
    pb_json_end_object(out);
}

static void add_steps(GString *out, const PbPlan *plan, const PbPolicy *policy)
{
    pb_json_begin_array(out, "steps");
    for (guint i = 0; i < pb_plan_count_steps(plan); i++) {
        pb_json_begin_object(out, NULL);
        pb_proposal_name_step(out, pb_plan_get_step(plan, i));
        add_verdict(out, policy ? &policy->steps[i] : &(PbVerdict){PB_DECISION_DENY});
        pb_json_end_object(out);
    }
    pb_json_end_array(out);
}

static void add_files(GString *out, const PbPlan *plan, const PbPolicy *policy)
{
    pb_json_begin_array(out, "files");
    for (guint i = 0; i < pb_plan_count_files(plan); i++) {
        const PbFile *file = pb_plan_get_file(plan, i);

        pb_json_begin_object(out, NULL);
        pb_json_add_int(out, "file", file->number);
        pb_json_add_string(out, "user", file->account->name);
        pb_json_add_string(out, "path", file->path);
        pb_json_add_string(out, "operation", file->mode == PB_FILE_READ ? "read" : "write");
        pb_json_add_string(out, "mode", PB_FILE_MODE_NAMES[file->mode]);
        if (file->use == PB_USE_OPEN)
            pb_json_add_boolean(out, "template", TRUE);
        add_verdict(out, policy ? &policy->files[i] : &(PbVerdict){PB_DECISION_DENY});
        pb_json_end_object(out);
    }
    pb_json_end_array(out);
}

char *pb_proposal_take_preview(PbProposal *proposal, pid_t pid, const PbPolicy *policy)
{
    const PbPlan *plan = proposal->plan;
    const PbPlan *checked = proposal->sequel.filled ? proposal->sequel.filled : plan;
    const PbRequestOptions *options = pb_plan_get_options(plan);
    GString *out = g_string_new("{");

    pb_json_add_string(out, "digest", proposal->digest);
    pb_json_add_string(out, "decision",
                       PB_DECISION_NAMES[policy ? policy->decision : PB_DECISION_DENY]);
    if (proposal->sequel.question)
        pb_json_add_int(out, "question", proposal->sequel.question);
    if (pb_plan_get_flow(plan)->may_ask)
        pb_json_add_boolean(out, "may_ask_again", TRUE);
    pb_json_begin_object(out, "requester");
    pb_json_add_string(out, "user", pb_plan_get_requester(plan)->name);
    pb_json_add_int(out, "uid", pb_plan_get_requester(plan)->uid);
    pb_json_add_int(out, "pid", pid);
    pb_json_end_object(out);
    pb_json_add_string(out, "reason", options->reason);
    pb_json_add_string(out, "label", options->label);
    pb_json_add_int(out, "timeout", options->timeout);
    pb_json_add_strv(out, "warnings", (const char *const *)proposal->warnings);
    pb_json_add_string(out, "text", proposal->text);
    if (proposal->rows)
        pb_json_add_raw(out, "rows", proposal->rows);
    pb_json_add_raw(out, "plan", pb_request_get_tree(pb_plan_get_request(plan)));
    add_steps(out, checked, policy);
    add_files(out, checked, policy);
    if (policy && policy->computing.decision != PB_DECISION_NONE) {
        pb_json_begin_object(out, "computing");
        add_verdict(out, &policy->computing);
        pb_json_end_object(out);
    }
    pb_json_end_object(out);
    drop_rendering(proposal);
    return g_string_free(out, FALSE);
}
