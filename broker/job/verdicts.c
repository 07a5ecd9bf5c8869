#include "job/verdicts.h"

#include "authorize/details.h"
#include "base/json.h"
#include "job/grants.h"
#include "plan/bound/scope.h"

enum {
    /* The details repeat each step's arguments, directory and variables. */
    MAX_DETAILS_BYTES = 256 * 1024,
};

typedef struct {
    GString *out;
    const PbPlan *plan;
    const PbPolicy *policy;
    const PbPlan *grant; /* or NULL */
    gsize details_bytes;
} Writer;

static const PbVerdict UNANSWERED = {PB_DECISION_DENY};

void pb_verdicts_name_step(GString *out, const PbStep *step)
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

static void add_verdict(GString *out, const PbVerdict *verdict, gboolean in_scope)
{
    pb_json_add_string(out, "decision", PB_DECISION_NAMES[verdict->decision]);
    if (in_scope && verdict->decision == PB_DECISION_ASK)
        pb_json_add_boolean(out, "granted", TRUE);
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

/* Takes `details`. */
static void add_details(Writer *writer, PolkitDetails *details)
{
    GString *out = writer->out;
    g_auto(GStrv) keys = polkit_details_get_keys(details);
    const gsize before = out->len;

    pb_json_begin_object(out, "details");
    for (gsize i = 0; keys[i]; i++) {
        if (!g_str_has_prefix(keys[i], "arg"))
            pb_json_add_string(out, keys[i], polkit_details_lookup(details, keys[i]));
    }
    pb_json_end_object(out);
    writer->details_bytes += out->len - before;
    if (writer->details_bytes > MAX_DETAILS_BYTES)
        g_string_truncate(out, before);
    g_object_unref(details);
}

static void add_step(Writer *writer, guint index)
{
    const PbStep *step = pb_plan_get_step(writer->plan, index);
    const PbTerminalRow *row = step->wants_terminal;

    pb_json_begin_object(writer->out, NULL);
    pb_verdicts_name_step(writer->out, step);
    if (row && step->context->input == PB_INPUT_NONE)
        pb_json_add_string(writer->out, "wants_terminal",
                           row->only_may_ask && row->instead ? "perhaps" : "surely");
    add_verdict(writer->out, writer->policy ? &writer->policy->steps[index] : &UNANSWERED,
                writer->grant && pb_scope_has_step(writer->grant, step));
    if (!pb_step_computes(step) && writer->details_bytes <= MAX_DETAILS_BYTES)
        add_details(writer, pb_details_for_step(step));
    pb_json_end_object(writer->out);
}

static void add_file(const Writer *writer, guint index)
{
    const PbFile *file = pb_plan_get_file(writer->plan, index);
    GString *out = writer->out;

    pb_json_begin_object(out, NULL);
    pb_json_add_int(out, "file", file->number);
    pb_json_add_string(out, "user", file->account->name);
    pb_json_add_string(out, "path", file->path);
    pb_json_add_string(out, "operation", file->mode == PB_FILE_READ ? "read" : "write");
    pb_json_add_string(out, "mode", PB_FILE_MODE_NAMES[file->mode]);
    if (file->use == PB_USE_OPEN)
        pb_json_add_boolean(out, "template", TRUE);
    add_verdict(out, writer->policy ? &writer->policy->files[index] : &UNANSWERED,
                writer->grant && pb_scope_has_account(writer->grant, file->account));
    pb_json_end_object(out);
}

static void add_restores(const Writer *writer)
{
    GString *out = writer->out;

    pb_json_begin_array(out, "restores");
    for (guint i = 0; i < pb_plan_count_restores(writer->plan); i++) {
        const PbRestore *restore = pb_plan_get_restore(writer->plan, i);

        pb_json_begin_object(out, NULL);
        pb_json_add_string(out, "user", restore->account->name);
        pb_json_add_string(out, "path", restore->path);
        pb_json_add_boolean(out, "beneath", restore->beneath);
        pb_json_add_string(out, "operation", PB_RESTORE_CAUSE_NAMES[restore->cause]);
        add_verdict(out, writer->policy ? &writer->policy->restores[i] : &UNANSWERED,
                    writer->grant && pb_scope_has_account(writer->grant, restore->account));
        pb_json_end_object(out);
    }
    pb_json_end_array(out);
}

static void add_decision(GString *out, const PbPlan *plan, const PbPolicy *policy,
                         gboolean heeds_grants)
{
    const PbDecision decision = policy ? policy->decision : PB_DECISION_DENY;
    const PbGrantName *grant = heeds_grants ? pb_grants_find(plan, policy) : NULL;

    pb_json_add_string(out, "decision", PB_DECISION_NAMES[grant ? PB_DECISION_ALLOW : decision]);
    pb_json_add_string(out, "grant", grant ? grant->job : NULL);
}

void pb_verdicts_write(GString *out, const PbPlan *plan, const PbPolicy *policy, gboolean is_whole)
{
    const gboolean heeds_grants = is_whole && policy && policy->decision == PB_DECISION_ASK;
    Writer writer = {out, plan, policy, heeds_grants ? pb_grants_find_nearest(plan, policy) : NULL};

    add_decision(out, plan, policy, heeds_grants);
    pb_json_begin_array(out, "steps");
    for (guint i = 0; i < pb_plan_count_steps(plan); i++)
        add_step(&writer, i);
    pb_json_end_array(out);
    pb_json_begin_array(out, "files");
    for (guint i = 0; i < pb_plan_count_files(plan); i++)
        add_file(&writer, i);
    pb_json_end_array(out);
    if (pb_plan_count_restores(plan) > 0)
        add_restores(&writer);
    if (policy && policy->computing.decision != PB_DECISION_NONE) {
        pb_json_begin_object(out, "computing");
        add_verdict(out, &policy->computing, writer.grant != NULL);
        add_details(&writer, pb_details_for_computing(plan));
        pb_json_end_object(out);
    }
}
