#include "job/proposal.h"

#include "base/error.h"
#include "base/json.h"
#include "base/text.h"
#include "bus/budget.h"
#include "job/verdicts.h"
#include "plan/bound/scope.h"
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
    gboolean is_offer;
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

void pb_proposal_mark_as_offer(PbProposal *proposal)
{
    proposal->is_offer = TRUE;
}

gboolean pb_proposal_is_offer(const PbProposal *proposal)
{
    return proposal->is_offer;
}

const PbPlan *pb_proposal_get_checked(const PbProposal *proposal)
{
    return proposal->sequel.filled ? proposal->sequel.filled : proposal->plan;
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

char *pb_proposal_take_preview(PbProposal *proposal, pid_t pid, const PbPolicy *policy)
{
    const PbPlan *plan = proposal->plan;
    const PbRequestOptions *options = pb_plan_get_options(plan);
    g_autofree const char **users = pb_scope_list_users(plan);
    GString *out = g_string_new("{");

    pb_json_add_string(out, "digest", proposal->digest);
    if (proposal->sequel.question)
        pb_json_add_int(out, "question", proposal->sequel.question);
    if (pb_plan_get_flow(plan)->may_ask)
        pb_json_add_boolean(out, "may_ask_again", TRUE);
    pb_json_begin_object(out, "requester");
    pb_json_add_string(out, "user", pb_plan_get_requester(plan)->name);
    pb_json_add_int(out, "uid", pb_plan_get_requester(plan)->uid);
    pb_json_add_int(out, "pid", pid);
    pb_json_end_object(out);
    pb_json_add_strv(out, "users", users);
    pb_json_add_string(out, "reason", options->reason);
    pb_json_add_string(out, "label", options->label);
    pb_json_add_string(out, "parent", options->parent);
    pb_json_add_int(out, "timeout", options->timeout);
    pb_json_add_strv(out, "warnings", (const char *const *)proposal->warnings);
    pb_json_add_string(out, "text", proposal->text);
    if (proposal->rows)
        pb_json_add_raw(out, "rows", proposal->rows);
    if (pb_plan_get_grant(plan)) {
        pb_json_begin_object(out, "terms");
        pb_grant_terms_write(out, pb_plan_get_grant(plan));
        pb_json_end_object(out);
    } else {
        pb_json_add_raw(out, "plan", pb_request_get_tree(pb_plan_get_request(plan)));
    }
    pb_verdicts_write(out, pb_proposal_get_checked(proposal), policy, !proposal->sequel.filled);
    pb_json_end_object(out);
    drop_rendering(proposal);
    return g_string_free(out, FALSE);
}
