#include "job/proposal.h"

#include "base/json.h"
#include "plan/show/phrase.h"

void pb_preview_add_step(GString *out, const PbStep *step)
{
    g_autofree const char **words = pb_step_get_words(step);
    g_autofree const char **flags = pb_flags_to_names(step->flags);

    pb_json_add_int(out, "step", step->number);
    pb_json_add_string(out, "user", step->account->name);
    pb_json_add_string(out, "program", step->command ? step->command[0] : NULL);
    pb_json_add_string(out, "operation", step->command ? NULL : pb_step_get_operation(step));
    pb_json_add_string(out, "path", step->path);
    pb_json_add_strv(out, "argv", words);
    pb_json_add_strv(out, "flags", flags);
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
        pb_preview_add_step(out, pb_plan_get_step(plan, i));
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
        add_verdict(out, policy ? &policy->files[i] : &(PbVerdict){PB_DECISION_DENY});
        pb_json_end_object(out);
    }
    pb_json_end_array(out);
}

char *pb_preview_format(const PbPlan *plan, const char *rendering, const char *digest, pid_t pid,
                        const PbPolicy *policy)
{
    const PbRequestOptions *options = pb_plan_get_options(plan);
    g_autoptr(GPtrArray) warnings = pb_phrase_warnings(plan, NULL);
    GString *out = g_string_new("{");

    pb_json_add_string(out, "digest", digest);
    pb_json_add_string(out, "decision",
                       PB_DECISION_NAMES[policy ? policy->decision : PB_DECISION_DENY]);
    pb_json_begin_object(out, "requester");
    pb_json_add_string(out, "user", pb_plan_get_requester(plan)->name);
    pb_json_add_int(out, "uid", pb_plan_get_requester(plan)->uid);
    pb_json_add_int(out, "pid", pid);
    pb_json_end_object(out);
    pb_json_add_string(out, "reason", options->reason);
    pb_json_add_string(out, "label", options->label);
    pb_json_add_int(out, "timeout", options->timeout);
    g_ptr_array_add(warnings, NULL);
    pb_json_add_strv(out, "warnings", (const char *const *)warnings->pdata);
    pb_json_add_string(out, "text", rendering);
    pb_json_add_raw(out, "plan", pb_request_get_tree(pb_plan_get_request(plan)));
    add_steps(out, plan, policy);
    add_files(out, plan, policy);
    pb_json_end_object(out);
    return g_string_free(out, FALSE);
}
