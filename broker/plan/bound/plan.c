#include "plan/bound/plan.h"

#include "base/text.h"
#include "base/words.h"
#include "plan/language/member.h"

#include <string.h>

struct PbPlan {
    PbRequest *request;
    PbFacts *facts;
    const PbCompiled *compiled;
    PbStep *steps;
    PbFile *files;
    GArray *restores;
};

static const char *const FLAG_NAMES[] = {
    /* TRANSLATORS: This and the next five are flags of a step; see planbroker-plan(5). */
    WN_("opaque"),     WN_("changeable"), WN_("late"),
    WN_("background"), WN_("sandboxed"),  WN_("terminal"),
};

const char *const PB_RESTORE_CAUSE_NAMES[] = {"keep", "roll-back", "undo", NULL};

static const char *NO_PATHS[] = {NULL};

static const PbAccount *bind_account(const PbFacts *facts, const PbNode *node,
                                     const PbContext *context, GError **error)
{
    const PbAccount *account = pb_facts_find_account(facts, context->user);

    if (!account)
        pb_refuse(error, node->pointer, NULL,
                  "there is no account%s \"%s\"; check the name, or create it in an earlier plan",
                  strchr(context->user, ':') ? " or no group of" : "", context->user);
    else if (context->workspace && account->is_root)
        pb_refuse(error, node->pointer, NULL,
                  "a sandbox never runs as root; put run-as with another user around it");
    else if (context->workspace && pb_path_is_within(account->home, context->workspace))
        pb_refuse(error, node->pointer, NULL,
                  "a home directory cannot be a sandbox's workspace; name a directory inside it");
    else
        return account;
    return NULL;
}

static void bind_changes(PbStep *step, const PbProgram *program)
{
    if (!program->changeable && !program->reach.changeable_path) {
        step->guarded = (const char **)program->reach.paths->pdata;
        return;
    }
    step->flags |= PB_FLAG_CHANGEABLE;
    step->changeable_path = program->changeable ? NULL : program->reach.changeable_path;
}

static void bind_command(PbStep *step, const PbProgram *program, const char *given_path)
{
    const char **words = step->node->words;

    /* The program's own path goes into argv[0] too: some programs look for their libraries by
     * it, and the spelling that the requester gave is not shown. */
    step->command = g_memdup2(words, (g_strv_length((char **)words) + 1) * sizeof *words);
    if (program->path || given_path)
        step->command[0] = program->path ? program->path : given_path;
    if (program->reach.opaque)
        step->flags |= PB_FLAG_OPAQUE;
    if (step->escalated)
        bind_changes(step, program);
    if (!program->path || program->reach.late)
        step->flags |= PB_FLAG_LATE;
    step->is_plain &= !(step->flags & PB_FLAG_OPAQUE) && !program->reach.wraps;
    step->innermost = program->reach.innermost;
    step->wants_terminal = pb_catalogue_find_terminal(step->innermost);
    step->inspects = program->inspects && !step->flags;
    if (step->inspects && step->escalated && program->unseen_logs->len > 0)
        step->unseen_logs = (const char **)program->unseen_logs->pdata;
}

static gboolean refuse_missing(const PbStep *step, GError **error)
{
    g_autofree char *name = pb_text_excerpt(step->command[0]);

    return pb_refuse(error, step->node->pointer, NULL, "there is no program %s; %s", name,
                     strchr(step->command[0], ' ')
                         ? "give the program and each argument as separate words"
                         : "check its name, give its full path, or install it in an earlier step");
}

static guint bind_umask(const PbContext *context, gboolean escalated)
{
    return context->umask | (escalated ? PB_USUAL_UMASK : 0);
}

static gboolean bind_step(PbPlan *plan, guint index, GError **error)
{
    const PbCompiledStep *compiled = &g_array_index(plan->compiled->steps, PbCompiledStep, index);
    const PbProgram *program = &g_array_index(plan->facts->programs, PbProgram, index);
    PbStep *step = &plan->steps[index];

    *step = (PbStep){.number = compiled->node->number ? compiled->node->number : index + 1,
                     .use = compiled->use,
                     .directories = plan->compiled->directories,
                     .work = compiled->work,
                     .node = compiled->node,
                     .context = &compiled->context,
                     .guarded = NO_PATHS,
                     .effects = plan->facts->step_effects->pdata[index],
                     .timeout = pb_plan_get_options(plan)->timeout};
    step->account = bind_account(plan->facts, step->node, step->context, error);
    if (!step->account)
        return FALSE;
    step->escalated = pb_facts_is_escalated(plan->facts, step->account);
    step->is_plain = !step->escalated;
    step->umask =
        step->work == PB_WORK_COMMAND ? bind_umask(step->context, step->escalated) : PB_USUAL_UMASK;
    if (step->context->workspace)
        step->flags |= PB_FLAG_SANDBOXED;
    if (step->work != PB_WORK_COMMAND) {
        step->path = compiled->path;
        return TRUE;
    }
    if (step->context->background)
        step->flags |= PB_FLAG_BACKGROUND;
    if (pb_plan_get_options(plan)->terminal)
        step->flags |= PB_FLAG_TERMINAL | PB_FLAG_OPAQUE;
    bind_command(step, program, compiled->path);
    if (g_strcmp0(step->command[0], compiled->path) == 0)
        step->relative = compiled->relative;
    /* There, a value would choose the program. */
    if (compiled->path && step->node->words[0][0] != '/' &&
        step->context->directory_use == PB_USE_OPEN)
        step->is_plain = FALSE;
    return !program->missing || pb_plan_count_steps(plan) > 1 || step->use != PB_USE_NONE ||
           step->node->number || refuse_missing(step, error);
}

static gboolean bind_file(PbPlan *plan, guint index, GError **error)
{
    const PbCompiledFile *compiled = &g_array_index(plan->compiled->files, PbCompiledFile, index);
    const PbAccount *account = bind_account(plan->facts, compiled->node, &compiled->context, error);

    if (!account)
        return FALSE;
    plan->files[index] = (PbFile){
        .number = compiled->node->number ? compiled->node->number : index + 1,
        .context = &compiled->context,
        .use = compiled->use,
        .flow = compiled->flow,
        .effects = plan->facts->file_effects->pdata[index],
        .directories = plan->compiled->directories,
        .account = account,
        .escalated = pb_facts_is_escalated(plan->facts, account),
        .path = compiled->path,
        .mode = compiled->mode,
        .relative = compiled->relative,
        .timeout = pb_plan_get_options(plan)->timeout,
        .umask = bind_umask(&compiled->context, pb_facts_is_escalated(plan->facts, account)),
    };
    return TRUE;
}

/* `seen` has those of the earlier calls. */
static gboolean add_restores(PbPlan *plan, const PbEffects *effects, PbRestore restore,
                             const PbNode *node, GHashTable *seen, GError **error)
{
    restore.escalated = pb_facts_is_escalated(plan->facts, restore.account);
    for (guint i = 0; i < effects->spots->len; i++) {
        const PbSpot *spot = effects->spots->pdata[i];

        if (spot->obstacle && restore.cause != PB_RESTORE_UNDO) {
            g_autofree char *path = pb_text_excerpt(spot->path);

            return pb_refuse(error, node->pointer, NULL, "no copy of %s can be kept, since %s; %s",
                             path, spot->obstacle,
                             restore.cause == PB_RESTORE_KEEP
                                 ? "name the files in it that will change"
                                 : "change it in a plan that is not atomic");
        }
        restore.path = spot->path;
        restore.beneath = spot->inside || (spot->manner & PB_IMAGE_TREE);
        if (g_hash_table_add(seen, g_strdup_printf("%d %d %s %s", restore.cause, restore.beneath,
                                                   restore.account->name, spot->path)))
            g_array_append_val(plan->restores, restore);
    }
    return TRUE;
}

static gboolean bind_restores(PbPlan *plan, GError **error)
{
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    const gboolean atomic = pb_plan_get_options(plan)->atomic;
    gboolean good = add_restores(plan, plan->facts->keep, (PbRestore){plan->facts->keeper},
                                 plan->compiled->keep, seen, error);

    for (guint i = 0; good && i < pb_plan_count_steps(plan); i++) {
        const PbStep *step = &plan->steps[i];
        const gboolean undoes = step->work == PB_WORK_UNDO;

        if (atomic || undoes)
            good = add_restores(plan, step->effects,
                                (PbRestore){step->account, .cause = undoes ? PB_RESTORE_UNDO
                                                                           : PB_RESTORE_ROLL_BACK},
                                step->node, seen, error);
    }
    for (guint i = 0; good && atomic && i < pb_plan_count_files(plan); i++)
        good = add_restores(plan, plan->files[i].effects,
                            (PbRestore){plan->files[i].account, .cause = PB_RESTORE_ROLL_BACK},
                            plan->files[i].flow->node, seen, error);
    return good;
}

static gboolean check_grant(const PbPlan *plan, GError **error)
{
    for (char **user = pb_plan_get_grant(plan)->users; *user; user++) {
        if (!pb_plan_find_account(plan, *user))
            return pb_refuse(error, "/grant", "users",
                             "there is no account \"%s\"; check the name, or create it first",
                             *user);
    }
    return TRUE;
}

PbPlan *pb_plan_bind(PbRequest *request, PbFacts *facts, GError **error)
{
    g_autoptr(PbPlan) plan = g_atomic_rc_box_new0(PbPlan);

    plan->request = request;
    plan->facts = facts;
    plan->compiled = pb_request_get_compiled(request);
    plan->steps = g_new0(PbStep, pb_plan_count_steps(plan));
    plan->files = g_new0(PbFile, pb_plan_count_files(plan));
    plan->restores = g_array_new(FALSE, FALSE, sizeof(PbRestore));
    for (guint i = 0; i < pb_plan_count_steps(plan); i++) {
        if (!bind_step(plan, i, error))
            return NULL;
    }
    for (guint i = 0; i < pb_plan_count_files(plan); i++) {
        if (!bind_file(plan, i, error))
            return NULL;
    }
    if (!bind_restores(plan, error))
        return NULL;
    return !pb_plan_get_grant(plan) || check_grant(plan, error) ? g_steal_pointer(&plan) : NULL;
}

static void plan_clear(gpointer data)
{
    PbPlan *plan = data;

    for (guint i = 0; i < pb_plan_count_steps(plan); i++)
        g_free(plan->steps[i].command);
    g_free(plan->steps);
    g_free(plan->files);
    g_array_unref(plan->restores);
    pb_facts_free(plan->facts);
    pb_request_free(plan->request);
}

PbPlan *pb_plan_ref(PbPlan *plan)
{
    return g_atomic_rc_box_acquire(plan);
}

void pb_plan_unref(PbPlan *plan)
{
    g_atomic_rc_box_release_full(plan, plan_clear);
}

const PbRequest *pb_plan_get_request(const PbPlan *plan)
{
    return plan->request;
}

const PbRequestOptions *pb_plan_get_options(const PbPlan *plan)
{
    return pb_request_get_options(plan->request);
}

const PbAccount *pb_plan_get_requester(const PbPlan *plan)
{
    return plan->facts->requester;
}

uid_t pb_plan_get_login(const PbPlan *plan)
{
    return plan->facts->login;
}

const PbFlow *pb_plan_get_flow(const PbPlan *plan)
{
    return plan->compiled->flow;
}

const PbCompiled *pb_plan_get_compiled(const PbPlan *plan)
{
    return plan->compiled;
}

const PbGrantTerms *pb_plan_get_grant(const PbPlan *plan)
{
    return pb_request_get_grant(plan->request);
}

const PbAccount *pb_plan_find_account(const PbPlan *plan, const char *name)
{
    return pb_facts_find_account(plan->facts, name);
}

const char *pb_plan_get_seal(const PbPlan *plan)
{
    return plan->facts->seal;
}

guint pb_plan_count_steps(const PbPlan *plan)
{
    return plan->compiled->steps->len;
}

guint pb_plan_count_files(const PbPlan *plan)
{
    return plan->compiled->files->len;
}

const PbStep *pb_plan_get_step(const PbPlan *plan, guint index)
{
    return &plan->steps[index];
}

const PbFile *pb_plan_get_file(const PbPlan *plan, guint index)
{
    return &plan->files[index];
}

guint pb_plan_count_restores(const PbPlan *plan)
{
    return plan->restores->len;
}

const PbRestore *pb_plan_get_restore(const PbPlan *plan, guint index)
{
    return &g_array_index(plan->restores, PbRestore, index);
}

const PbEffects *pb_plan_get_keep(const PbPlan *plan)
{
    return plan->facts->keep;
}

const PbAccount *pb_plan_get_keeper(const PbPlan *plan)
{
    return plan->facts->keeper;
}

const char **pb_flags_to_names(PbFlags flags)
{
    const char **names = g_new0(const char *, G_N_ELEMENTS(FLAG_NAMES) + 1);
    gsize count = 0;

    for (guint bit = 0; bit < G_N_ELEMENTS(FLAG_NAMES); bit++) {
        if (flags & (1U << bit))
            names[count++] = FLAG_NAMES[bit];
    }
    return names;
}

char *pb_flags_join(PbFlags flags, const char *separator)
{
    g_autofree const char **names = pb_flags_to_names(flags);

    return g_strjoinv(separator, (char **)names);
}

gboolean pb_step_is_deferred(const PbStep *step)
{
    return step->use == PB_USE_OPEN && !step->is_plain;
}

gboolean pb_file_is_deferred(const PbFile *file)
{
    return file->use == PB_USE_OPEN && file->escalated;
}

gboolean pb_step_enters_directory(const PbStep *step)
{
    return step->work == PB_WORK_COMMAND || step->work == PB_WORK_GLOB;
}

gboolean pb_step_computes(const PbStep *step)
{
    return step->work == PB_WORK_PRINT || step->work == PB_WORK_READ ||
           (step->work == PB_WORK_GLOB && !step->escalated && !step->context->workspace);
}

gboolean pb_plan_computes_blindly(const PbPlan *plan)
{
    for (guint i = 0; i < pb_plan_count_steps(plan); i++) {
        const PbStep *step = &plan->steps[i];

        if (step->work == PB_WORK_GLOB && pb_step_computes(step) && step->use != PB_USE_OPEN &&
            step->node->words[0])
            return FALSE;
    }
    return TRUE;
}

const PbNode *pb_step_find_setter(const PbStep *step, const char *assignment)
{
    g_autofree char *key = g_strndup(assignment, strcspn(assignment, "="));

    return pb_node_find_around(step->node, PB_OP_SETENV, key);
}

const char *pb_step_get_operation(const PbStep *step)
{
    switch (step->work) {
    case PB_WORK_WRITE_FILE:
        return "write-file";
    case PB_WORK_EDIT_FILE:
        return "edit-file";
    case PB_WORK_WORKSPACE:
        return PB_WORKSPACE_ACTION_NAMES[step->node->action];
    case PB_WORK_GLOB:
        return "glob";
    case PB_WORK_READ:
        return "read-line";
    case PB_WORK_PRINT:
        return "print";
    case PB_WORK_UNDO:
        return "undo";
    case PB_WORK_COMMAND:
        break;
    }
    return NULL;
}

const char **pb_step_get_words(const PbStep *step)
{
    GPtrArray *words = g_ptr_array_new_null_terminated(1, NULL, TRUE);

    if (!step->command)
        g_ptr_array_add(words, (gpointer)pb_step_get_operation(step));
    if (step->path)
        g_ptr_array_add(words, (gpointer)step->path);
    if (step->work == PB_WORK_UNDO)
        g_ptr_array_add(words, (gpointer)step->node->name);
    for (gsize i = 0; !pb_step_computes(step) && step->node->words && step->node->words[i]; i++)
        g_ptr_array_add(words, (gpointer)step->node->words[i]);
    return (const char **)g_ptr_array_free(words, FALSE);
}

char *pb_context_to_host_path(const PbContext *context, const char *path)
{
    if (!context->workspace)
        return g_strdup(path);
    return g_strconcat(context->workspace, path + strlen(PB_SANDBOX_WORKSPACE), NULL);
}
