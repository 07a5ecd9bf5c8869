#include "authorize/policy.h"

#include "authorize/details.h"
#include "base/text.h"

enum {
    /* Details are built only for the checks under way: those of a whole plan can be large. */
    CHECKS_AT_ONCE = 3,
};

const char *const PB_ACTION_IDS[] = {
    "org.planbroker.run-as-root",   "org.planbroker.run-as-user",  "org.planbroker.run-as-self",
    "org.planbroker.run-sandboxed", "org.planbroker.run-opaque",   "org.planbroker.run-background",
    "org.planbroker.read-file",     "org.planbroker.write-file",   "org.planbroker.list-names",
    "org.planbroker.grant",         "org.planbroker.restore-file", "org.planbroker.run-as-group",
    "org.planbroker.run-terminal",
};

typedef struct {
    const PbStep *step; /* one of these three, or none for computing or a grant */
    const PbFile *file;
    const PbRestore *restore;
    PbAction action;
    PbVerdict *verdict;
    GTask *task;
} Check;

typedef struct {
    PbPlan *plan;
    char *bus_name;
    uid_t uid;
    GArray *checks;
    guint next;
    guint open;
    PbPolicy *policy;
    GError *error;
} Survey;

static void continue_survey(GTask *task);

static PbAction identity_action(const PbAccount *account, gboolean escalated,
                                const PbContext *context)
{
    if (escalated)
        return account->is_root ? PB_ACTION_RUN_AS_ROOT : PB_ACTION_RUN_AS_USER;
    return context->workspace ? PB_ACTION_RUN_SANDBOXED : PB_ACTION_RUN_AS_SELF;
}

static void add_check(GArray *checks, Check check, PbAction action)
{
    check.action = action;
    g_array_append_val(checks, check);
}

static void add_group_check(GArray *checks, Check check, const PbAccount *account)
{
    if (account->group)
        add_check(checks, check, PB_ACTION_RUN_AS_GROUP);
}

static void add_setting_checks(GArray *checks, Check check, PbSetting setting)
{
    switch (setting) {
    case PB_SETTING_BACKGROUND:
        if (check.step->flags & PB_FLAG_BACKGROUND)
            add_check(checks, check, PB_ACTION_RUN_BACKGROUND);
        break;
    case PB_SETTING_USER: /* these two choose the identity's action */
    case PB_SETTING_SANDBOX:
    case PB_SETTING_DIRECTORY: /* every rule can test these three */
    case PB_SETTING_ENVIRONMENT:
    case PB_SETTING_INPUT:
    case PB_SETTING_UMASK: /* these two only take away from what an escalated step has */
    case PB_SETTING_LIMITS:
    case PB_SETTING_COUNT:
        break;
    }
}

static void add_escalated_checks(GArray *checks, Check check)
{
    switch (check.step->work) {
    case PB_WORK_COMMAND:
    case PB_WORK_GLOB:
        if (check.step->context->workspace)
            add_check(checks, check, PB_ACTION_WRITE_FILE);
        if (check.step->work == PB_WORK_GLOB)
            add_check(checks, check, PB_ACTION_LIST_NAMES);
        break;
    case PB_WORK_READ: /* never escalated */
    case PB_WORK_PRINT:
    case PB_WORK_UNDO: /* each of its paths is checked */
        break;
    case PB_WORK_WRITE_FILE:
    case PB_WORK_EDIT_FILE:
        add_check(checks, check, PB_ACTION_WRITE_FILE);
        break;
    case PB_WORK_WORKSPACE:
        add_check(checks, check,
                  pb_workspace_action_reads(check.step->node->action) ? PB_ACTION_READ_FILE
                                                                      : PB_ACTION_WRITE_FILE);
        break;
    }
}

/* A rule cannot test what did not exist when it was written, so a new setting or kind of work needs
 * a new action. */
static void add_step_checks(GArray *checks, Check check)
{
    const PbStep *step = check.step;
    const PbFlags unreadable =
        PB_FLAG_OPAQUE | (step->escalated ? PB_FLAG_CHANGEABLE | PB_FLAG_LATE : 0);

    if (pb_step_computes(step))
        return;
    add_check(checks, check, identity_action(step->account, step->escalated, step->context));
    add_group_check(checks, check, step->account);
    if ((step->flags & unreadable) && !step->context->workspace)
        add_check(checks, check, PB_ACTION_RUN_OPAQUE);
    if (step->flags & PB_FLAG_TERMINAL)
        add_check(checks, check, PB_ACTION_RUN_TERMINAL);
    for (PbSetting setting = 0; setting < PB_SETTING_COUNT; setting++)
        add_setting_checks(checks, check, setting);
    if (step->escalated)
        add_escalated_checks(checks, check);
}

static void add_file_checks(GArray *checks, Check check)
{
    const PbFile *file = check.file;

    add_check(checks, check, identity_action(file->account, file->escalated, file->context));
    add_group_check(checks, check, file->account);
    if (file->escalated)
        add_check(checks, check,
                  file->mode == PB_FILE_READ ? PB_ACTION_READ_FILE : PB_ACTION_WRITE_FILE);
}

static void add_restore_checks(GArray *checks, Check check)
{
    add_check(checks, check, PB_ACTION_RESTORE_FILE);
    add_group_check(checks, check, check.restore->account);
}

static PolkitDetails *build_details(const PbPlan *plan, const Check *check)
{
    if (check->action == PB_ACTION_GRANT)
        return pb_details_for_grant(plan);
    if (check->restore)
        return pb_details_for_restore(plan, check->restore);
    if (!check->file && !check->step)
        return pb_details_for_computing(plan);
    if (check->file)
        return pb_details_for_file(check->file);
    if (check->action == PB_ACTION_WRITE_FILE && check->step->context->workspace)
        return pb_details_for_workspace(check->step);
    return pb_details_for_step(check->step);
}

/* polkit's cache ignores details, so a remembered "yes" says nothing about this step. */
static PbDecision to_decision(PbAnswer answer)
{
    switch (answer) {
    case PB_ANSWER_YES:
        return PB_DECISION_ALLOW;
    case PB_ANSWER_REMEMBERED:
    case PB_ANSWER_CHALLENGE:
        return PB_DECISION_ASK;
    case PB_ANSWER_NO:
    case PB_ANSWER_NONE:
        break;
    }
    return PB_DECISION_DENY;
}

static void on_checked(GObject *source, GAsyncResult *result, gpointer data)
{
    Check *check = data;
    g_autoptr(GTask) task = check->task;
    Survey *survey = g_task_get_task_data(task);
    const PbDecision decision =
        to_decision(pb_polkit_check_finish(result, survey->error ? NULL : &survey->error));

    check->verdict->actions[check->action] = decision;
    check->verdict->decision = MAX(check->verdict->decision, decision);

    survey->open--;
    continue_survey(task);
}

static void count_verdict(PbPolicy *policy, const PbVerdict *verdict, gboolean is_deferred)
{
    /* A verdict that no check has filled in allows nothing. */
    const PbDecision decision =
        verdict->decision == PB_DECISION_NONE ? PB_DECISION_ASK : verdict->decision;

    policy->decision = MAX(policy->decision, decision);
    if (!is_deferred || decision != PB_DECISION_ASK)
        policy->at_once = MAX(policy->at_once, decision);
}

void pb_policy_sum_up(PbPolicy *policy, const PbPlan *plan)
{
    policy->decision = policy->at_once =
        MAX(pb_plan_get_grant(plan) ? PB_DECISION_ASK : PB_DECISION_ALLOW,
            MAX(policy->computing.decision, policy->granting.decision));
    for (guint i = 0; i < pb_plan_count_steps(plan); i++)
        count_verdict(policy, &policy->steps[i], pb_step_is_deferred(pb_plan_get_step(plan, i)));
    for (guint i = 0; i < pb_plan_count_files(plan); i++)
        count_verdict(policy, &policy->files[i], pb_file_is_deferred(pb_plan_get_file(plan, i)));
    for (guint i = 0; i < pb_plan_count_restores(plan); i++)
        count_verdict(policy, &policy->restores[i], FALSE);
}

static PbPolicy *take_policy(Survey *survey)
{
    for (guint i = 0; i < pb_plan_count_steps(survey->plan); i++) {
        if (pb_step_computes(pb_plan_get_step(survey->plan, i)))
            survey->policy->steps[i] = survey->policy->computing;
    }
    pb_policy_sum_up(survey->policy, survey->plan);
    return g_steal_pointer(&survey->policy);
}

static void continue_survey(GTask *task)
{
    Survey *survey = g_task_get_task_data(task);
    const PbSubject subject = {survey->bus_name, survey->uid};

    while (!survey->error && survey->open < CHECKS_AT_ONCE && survey->next < survey->checks->len) {
        Check *check = &g_array_index(survey->checks, Check, survey->next++);
        g_autoptr(PolkitDetails) details = build_details(survey->plan, check);

        survey->open++;
        check->task = g_object_ref(task);
        pb_polkit_check_async(&subject, PB_ACTION_IDS[check->action], details, PB_PROMPT_NONE,
                              g_task_get_cancellable(task), on_checked, check);
    }
    if (survey->open > 0)
        return;
    if (survey->error)
        g_task_return_error(task, g_steal_pointer(&survey->error));
    else
        g_task_return_pointer(task, take_policy(survey), (GDestroyNotify)pb_policy_free);
}

static void survey_free(gpointer data)
{
    Survey *survey = data;

    g_clear_pointer(&survey->policy, pb_policy_free);
    g_array_unref(survey->checks);
    pb_plan_unref(survey->plan);
    g_free(survey->bus_name);
    g_free(survey);
}

void pb_policy_check_async(PbPlan *plan, const PbSubject *subject, GCancellable *cancellable,
                           GAsyncReadyCallback callback, gpointer data)
{
    g_autoptr(GTask) task = g_task_new(NULL, cancellable, callback, data);
    PbPolicy *policy = g_new0(PbPolicy, 1);
    const Survey survey = {
        .plan = pb_plan_ref(plan),
        .bus_name = g_strdup(subject->bus_name),
        .uid = subject->uid,
        .checks = g_array_new(FALSE, FALSE, sizeof(Check)),
        .policy = policy,
    };

    policy->steps = g_new0(PbVerdict, pb_plan_count_steps(plan));
    policy->files = g_new0(PbVerdict, pb_plan_count_files(plan));
    policy->restores = g_new0(PbVerdict, pb_plan_count_restores(plan));
    for (guint i = 0; i < pb_plan_count_steps(plan); i++)
        add_step_checks(survey.checks,
                        (Check){.step = pb_plan_get_step(plan, i), .verdict = &policy->steps[i]});
    for (guint i = 0; i < pb_plan_count_files(plan); i++)
        add_file_checks(survey.checks,
                        (Check){.file = pb_plan_get_file(plan, i), .verdict = &policy->files[i]});
    for (guint i = 0; i < pb_plan_count_restores(plan); i++)
        add_restore_checks(survey.checks, (Check){.restore = pb_plan_get_restore(plan, i),
                                                  .verdict = &policy->restores[i]});
    if (pb_plan_get_compiled(plan)->computes)
        add_check(survey.checks, (Check){.verdict = &policy->computing}, PB_ACTION_RUN_AS_SELF);
    if (pb_plan_get_grant(plan))
        add_check(survey.checks, (Check){.verdict = &policy->granting}, PB_ACTION_GRANT);
    g_task_set_task_data(task, g_memdup2(&survey, sizeof survey), survey_free);
    continue_survey(task);
}

PbPolicy *pb_policy_check_finish(GAsyncResult *result, GError **error)
{
    return g_task_propagate_pointer(G_TASK(result), error);
}

PbPolicy *pb_policy_copy(const PbPolicy *policy, const PbPlan *plan)
{
    PbPolicy *copy = g_memdup2(policy, sizeof *policy);

    copy->steps = g_memdup2(policy->steps, pb_plan_count_steps(plan) * sizeof(PbVerdict));
    copy->files = g_memdup2(policy->files, pb_plan_count_files(plan) * sizeof(PbVerdict));
    copy->restores = g_memdup2(policy->restores, pb_plan_count_restores(plan) * sizeof(PbVerdict));
    return copy;
}

void pb_policy_free(PbPolicy *policy)
{
    g_free(policy->steps);
    g_free(policy->files);
    g_free(policy->restores);
    g_free(policy);
}

static char *explain(const char *what, const PbAccount *account, const PbVerdict *verdict)
{
    guint action = 0;

    while (verdict->actions[action] != PB_DECISION_DENY)
        action++;
    return g_strdup_printf("policy denies %s as %s (%s), and nobody can approve it; do without it, "
                           "or ask an administrator to change the polkit rules",
                           what, account->name, PB_ACTION_IDS[action]);
}

char *pb_policy_explain_denial(const PbPolicy *policy, const PbPlan *plan)
{
    for (guint i = 0; i < pb_plan_count_steps(plan); i++) {
        g_autofree char *what = g_strdup_printf("step %u", pb_plan_get_step(plan, i)->number);

        if (policy->steps[i].decision == PB_DECISION_DENY)
            return explain(what, pb_plan_get_step(plan, i)->account, &policy->steps[i]);
    }
    for (guint i = 0; i < pb_plan_count_files(plan); i++) {
        const PbFile *file = pb_plan_get_file(plan, i);
        g_autofree char *quoted = pb_text_quote(file->path);
        g_autofree char *what = g_strconcat("opening ", quoted, NULL);

        if (policy->files[i].decision == PB_DECISION_DENY)
            return explain(what, file->account, &policy->files[i]);
    }
    for (guint i = 0; i < pb_plan_count_restores(plan); i++) {
        const PbRestore *restore = pb_plan_get_restore(plan, i);
        g_autofree char *quoted = pb_text_quote(restore->path);
        g_autofree char *what = g_strconcat("keeping or restoring ", quoted, NULL);

        if (policy->restores[i].decision == PB_DECISION_DENY)
            return explain(what, restore->account, &policy->restores[i]);
    }
    if (pb_plan_get_grant(plan))
        return g_strdup_printf("policy denies this grant (%s); send plans one by one instead",
                               PB_ACTION_IDS[PB_ACTION_GRANT]);
    return explain("working out values", pb_plan_get_requester(plan), &policy->computing);
}
