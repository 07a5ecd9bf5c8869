#include "authorize/details.h"

#include "base/text.h"
#include "plan/bound/scope.h"
#include "plan/language/bounds.h"

#include <string.h>
#include <systemd/sd-login.h>

#define SECRET "(secret)"

/* Takes `value`. */
static void take(PolkitDetails *details, const char *key, char *value)
{
    polkit_details_insert(details, key, value);
    g_free(value);
}

static PolkitDetails *details_new(const PbAccount *account, const PbContext *context)
{
    PolkitDetails *details = polkit_details_new();

    polkit_details_insert(details, "user", account->user);
    if (account->group)
        polkit_details_insert(details, "group", account->group);
    if (context->workspace) {
        polkit_details_insert(details, "workspace", context->workspace);
        polkit_details_insert(details, "network", context->network ? "true" : "false");
    }
    return details;
}

static void add_environment(PolkitDetails *details, const PbStep *step)
{
    GString *names = g_string_new(NULL);

    for (const char *const *assignment = step->context->environment; *assignment; assignment++) {
        const PbNode *setter = pb_step_find_setter(step, *assignment);
        g_autofree char *key = g_strconcat("env.", setter->name, NULL);

        g_string_append_printf(names, "%s%s", names->len > 0 ? " " : "", setter->name);
        polkit_details_insert(details, key, setter->secrecy ? SECRET : setter->text);
    }
    take(details, "env", g_string_free(names, FALSE));
}

static void add_number(PolkitDetails *details, const char *key, guint64 number)
{
    if (number)
        take(details, key, g_strdup_printf("%" G_GUINT64_FORMAT, number));
}

/* What a step, a file and a workspace all have. */
static void add_terms(PolkitDetails *details, const PbContext *context, guint umask, guint timeout)
{
    take(details, "umask", g_strdup_printf("%04o", umask));
    add_number(details, "timeout", timeout);
    add_number(details, "limit.memory", context->limits.memory);
    add_number(details, "limit.cpu_percent", context->limits.cpu_percent);
    add_number(details, "limit.tasks", context->limits.tasks);
    add_number(details, "limit.seconds", context->limits.seconds);
}

static void add_setting(PolkitDetails *details, const PbStep *step, PbSetting setting)
{
    const PbContext *context = step->context;
    switch (setting) {
    case PB_SETTING_DIRECTORY:
        polkit_details_insert(details, "cwd", context->directory);
        break;
    case PB_SETTING_ENVIRONMENT:
        add_environment(details, step);
        break;
    case PB_SETTING_INPUT:
        polkit_details_insert(details, "stdin", PB_INPUT_NAMES[context->input]);
        break;
    case PB_SETTING_USER: /* these four are in all details, a file's too */
    case PB_SETTING_UMASK:
    case PB_SETTING_LIMITS:
    case PB_SETTING_SANDBOX:
    case PB_SETTING_BACKGROUND: /* a flag */
    case PB_SETTING_COUNT:
        break;
    }
}

/* A rule that allows a command need not expect a secret that AllowEnvironment lacks. So a step with
 * one is described as env(1) would start it. */
static GStrv describe_command(const PbStep *step)
{
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();
    guint secrets = 0;

    for (const char *const *assignment = step->context->environment; *assignment; assignment++) {
        const PbNode *setter = pb_step_find_setter(step, *assignment);
        g_autofree char *word = g_strconcat(setter->name, "=" SECRET, NULL);

        if (setter->secrecy != PB_SECRECY_ONLY)
            continue;
        if (secrets++ == 0)
            g_strv_builder_add(words, "/usr/bin/env");
        g_strv_builder_add(words, word);
    }
    g_strv_builder_addv(words, step->command);
    return g_strv_builder_end(words);
}

static void add_command(PolkitDetails *details, const PbStep *step)
{
    g_auto(GStrv) words = describe_command(step);
    guint count = 1;

    polkit_details_insert(details, "program", words[0]);
    take(details, "command_line", pb_text_join((const char *const *)words));
    for (; words[count]; count++) {
        g_autofree char *key = g_strdup_printf("argv.%u", count);

        polkit_details_insert(details, key, words[count]);
    }
    take(details, "argc", g_strdup_printf("%u", count));
    for (PbSetting setting = 0; setting < PB_SETTING_COUNT; setting++)
        add_setting(details, step, setting);
}

static void add_use(PolkitDetails *details, PbValueUse use)
{
    if (use == PB_USE_OPEN)
        polkit_details_insert(details, "template", "true");
}

static void add_class(PolkitDetails *details, gboolean inspects)
{
    if (inspects)
        polkit_details_insert(details, "class", "inspect");
}

/* All that is described as a file has these three, even where one is empty. */
static void add_access(PolkitDetails *details, const char *path, const char *operation,
                       const char *mode)
{
    polkit_details_insert(details, "path", path);
    polkit_details_insert(details, "operation", operation);
    polkit_details_insert(details, "mode", mode);
}

static void add_operation(PolkitDetails *details, const PbStep *step)
{
    g_autofree char *path = step->path ? pb_context_to_host_path(step->context, step->path) : NULL;

    add_access(details, path ? path : "", pb_step_get_operation(step), "");
}

static void add_creation(PolkitDetails *details, const PbNode *node)
{
    polkit_details_insert(details, "if_exists", node->replace ? "replace" : "fail");
    if (node->mode != PB_MODE_UNSET)
        take(details, "mode", g_strdup_printf("%04o", node->mode));
    else if (!node->replace)
        polkit_details_insert(details, "mode", "0644");
}

PolkitDetails *pb_details_for_step(const PbStep *step)
{
    PolkitDetails *details = details_new(step->account, step->context);

    add_terms(details, step->context, step->umask, step->timeout);
    take(details, "flags", pb_flags_join(step->flags, " "));
    add_use(details, step->use);
    add_class(details, step->inspects);
    switch (step->work) {
    case PB_WORK_COMMAND:
        add_command(details, step);
        break;
    case PB_WORK_WRITE_FILE:
        add_operation(details, step);
        add_creation(details, step->node);
        break;
    case PB_WORK_GLOB:
        add_operation(details, step);
        add_setting(details, step, PB_SETTING_DIRECTORY);
        take(details, "patterns", pb_text_join(step->node->words));
        break;
    case PB_WORK_READ: /* these two are checked as computing */
    case PB_WORK_PRINT:
    case PB_WORK_EDIT_FILE:
        add_operation(details, step);
        break;
    case PB_WORK_UNDO:
        add_operation(details, step);
        polkit_details_insert(details, "job", step->node->name);
        break;
    case PB_WORK_WORKSPACE:
        add_operation(details, step);
        polkit_details_insert(details, "workspace", step->path);
        break;
    }
    return details;
}

PolkitDetails *pb_details_for_file(const PbFile *file)
{
    PolkitDetails *details = details_new(file->account, file->context);
    g_autofree char *path = pb_context_to_host_path(file->context, file->path);

    add_terms(details, file->context, file->umask, file->timeout);
    add_use(details, file->use);
    add_access(details, path, file->mode == PB_FILE_READ ? "read" : "write",
               PB_FILE_MODE_NAMES[file->mode]);
    return details;
}

PolkitDetails *pb_details_for_restore(const PbPlan *plan, const PbRestore *restore)
{
    const PbContext plain = {0};
    PolkitDetails *details = details_new(restore->account, &plain);

    add_terms(details, &plain, PB_USUAL_UMASK, pb_plan_get_options(plan)->timeout);
    add_access(details, restore->path, PB_RESTORE_CAUSE_NAMES[restore->cause], "");
    polkit_details_insert(details, "beneath", restore->beneath ? "true" : "false");
    return details;
}

PolkitDetails *pb_details_for_workspace(const PbStep *step)
{
    PolkitDetails *details = details_new(step->account, step->context);

    add_terms(details, step->context, step->umask, step->timeout);
    add_access(details, step->context->workspace, "sandbox", "");
    return details;
}

PolkitDetails *pb_details_for_computing(const PbPlan *plan)
{
    const PbContext plain = {0};
    PolkitDetails *details = details_new(pb_plan_get_requester(plan), &plain);

    add_terms(details, &plain, PB_USUAL_UMASK, pb_plan_get_options(plan)->timeout);
    add_class(details, pb_plan_computes_blindly(plan));
    polkit_details_insert(details, "flags", "");
    add_access(details, "", "compute", "");
    return details;
}

static gboolean is_on_kde(uid_t uid)
{
    g_autofree char *session = NULL;
    g_autofree char *desktop = NULL;

    return sd_uid_get_display(uid, &session) >= 0 &&
           sd_session_get_desktop(session, &desktop) >= 0 &&
           g_regex_match_simple("kde|plasma", desktop, G_REGEX_CASELESS, 0);
}

/* KDE 5 draws the message as HTML, which runs rows together unless U+2029 ends each. KDE 6 ignores
 * that character. Other desktops must not get it, since they would break each row twice. */
static void add_message(PolkitDetails *details, uid_t requester, PbDialogText message)
{
    const char *shown = message.translated ? message.translated : message.english;

    /* polkit expands $(name) once, so one in the plan's own text stays as it is. */
    polkit_details_insert(details, "polkit.message", "$(plan)");
    polkit_details_insert(details, "plan", message.english);
    if (!g_str_equal(shown, message.english)) {
        polkit_details_insert(details, "polkit.message", "$(translation)");
        polkit_details_insert(details, "translation", shown);
    }
    if (is_on_kde(requester)) {
        g_auto(GStrv) rows = g_strsplit(shown, "\n", -1);

        polkit_details_insert(details, "polkit.message", "$(paragraphs)");
        take(details, "paragraphs", g_strjoinv("\u2029\n", rows));
    }
}

static PolkitDetails *describe_question(const PbPlan *plan, PbFlags flags, guint timeout)
{
    g_autofree const char **users = pb_scope_list_users(plan);
    PolkitDetails *details = polkit_details_new();

    polkit_details_insert(details, "requester", pb_plan_get_requester(plan)->name);
    take(details, "users", g_strjoinv(" ", (char **)users));
    take(details, "flags", pb_flags_join(flags, " "));
    add_number(details, "timeout", timeout);
    return details;
}

PolkitDetails *pb_details_for_grant(const PbPlan *plan)
{
    const guint seconds = pb_plan_get_grant(plan)->seconds;
    PolkitDetails *details =
        describe_question(plan, pb_scope_get_flags(plan), seconds + PB_DEFAULT_TIMEOUT_SECONDS);

    add_number(details, "seconds", seconds);
    return details;
}

PolkitDetails *pb_details_for_session(void)
{
    PolkitDetails *details = polkit_details_new();

    polkit_details_insert(details, "users", "root");
    take(details, "flags",
         pb_flags_join(PB_FLAG_OPAQUE | PB_FLAG_CHANGEABLE | PB_FLAG_LATE | PB_FLAG_BACKGROUND |
                           PB_FLAG_TERMINAL,
                       " "));
    return details;
}

static PolkitDetails *describe_plan(const PbPlan *plan, const PbSequel *sequel)
{
    PbFlags flags = 0;

    for (guint i = 0; i < pb_plan_count_steps(plan); i++)
        flags |= pb_plan_get_step(plan, i)->flags;
    for (guint i = 0; sequel && i < pb_plan_count_steps(sequel->filled); i++)
        flags |= pb_plan_get_step(sequel->filled, i)->flags;
    return describe_question(plan, flags, pb_plan_get_options(plan)->timeout);
}

PolkitDetails *pb_details_for_question(const PbPlan *plan, const PbSequel *sequel,
                                       const char *digest, PbDialogText message)
{
    PolkitDetails *details =
        pb_plan_get_grant(plan) ? pb_details_for_grant(plan) : describe_plan(plan, sequel);

    add_number(details, "question", sequel ? sequel->question : 0);
    polkit_details_insert(details, "digest", digest);
    add_message(details, pb_plan_get_requester(plan)->uid, message);
    return details;
}
