#include "execute/command.h"

#include "base/text.h"
#include "build-config.h"
#include "plan/bound/catalogue.h"

#include <string.h>
#include <unistd.h>

#define FILE_HELPER PB_PKGLIBEXECDIR "/file-helper"
#define SANDBOX_HELPER PB_PKGLIBEXECDIR "/sandbox-helper"

enum {
    REPORT_LINE_BYTES = 256,
    ITEM_ERROR_BYTES = 32,
};

static void add_work(GStrvBuilder *argv, const PbStep *step)
{
    const PbNode *node = step->node;
    g_autofree char *mode =
        node->mode == PB_MODE_UNSET ? g_strdup("-") : g_strdup_printf("%04o", node->mode);

    switch (step->work) {
    case PB_WORK_COMMAND:
        g_strv_builder_addv(argv, step->command);
        break;
    case PB_WORK_WRITE_FILE:
        g_strv_builder_add_many(argv, FILE_HELPER, "write", step->path, mode,
                                node->replace ? "replace" : "fail", NULL);
        break;
    case PB_WORK_EDIT_FILE:
        g_strv_builder_add_many(argv, FILE_HELPER, "edit", step->path, NULL);
        break;
    case PB_WORK_WORKSPACE:
        g_strv_builder_add_many(argv, FILE_HELPER, "workspace", pb_step_get_operation(step),
                                node->name ? node->name : "", NULL);
        g_strv_builder_addv(argv, node->words);
        break;
    case PB_WORK_GLOB:
        g_strv_builder_add_many(argv, FILE_HELPER, "glob", NULL);
        break;
    case PB_WORK_READ:
        g_strv_builder_add_many(argv, FILE_HELPER, "read", node->delimiter,
                                node->raw ? "raw" : "escapes", NULL);
        break;
    case PB_WORK_PRINT:
        g_strv_builder_add_many(argv, FILE_HELPER, "print", NULL);
        break;
    case PB_WORK_UNDO: /* the keeper does it */
        break;
    }
}

char **pb_command_build_argv(const PbStep *step)
{
    g_autoptr(GStrvBuilder) argv = g_strv_builder_new();
    const PbContext *context = step->context;

    if (context->workspace)
        g_strv_builder_add_many(argv, SANDBOX_HELPER, PB_BUBBLEWRAP,
                                context->network ? "network" : "no-network",
                                pb_step_enters_directory(step) ? context->directory : "/", NULL);
    add_work(argv, step);
    return g_strv_builder_end(argv);
}

static char **add_requester(char **environment, const PbAccount *requester)
{
    g_autofree char *uid = g_strdup_printf("%u", requester->uid);
    g_autofree char *gid = g_strdup_printf("%u", requester->gid);

    environment = g_environ_setenv(environment, "SUDO_USER", requester->name, TRUE);
    environment = g_environ_setenv(environment, "SUDO_UID", uid, TRUE);
    return g_environ_setenv(environment, "SUDO_GID", gid, TRUE);
}

/* It leads to the user's bus and service manager, and exists only while they have a session. */
static char **add_runtime_directory(char **environment, const PbAccount *account)
{
    g_autofree char *directory = g_strdup_printf("/run/user/%u", account->uid);

    return access(directory, F_OK) == 0
               ? g_environ_setenv(environment, "XDG_RUNTIME_DIR", directory, FALSE)
               : environment;
}

/* The rendering shows no variables on an operation. A glob gets only those that match and order
 * names. */
static char **copy_variables(const PbStep *step)
{
    static const char *const LOCALE[] = {"LANG", "LC_ALL", "LC_COLLATE", "LC_CTYPE"};
    char **all = (char **)step->context->environment;
    char **kept = step->command ? g_strdupv(all) : NULL;

    for (gsize i = 0; step->work == PB_WORK_GLOB && i < G_N_ELEMENTS(LOCALE); i++) {
        if (g_environ_getenv(all, LOCALE[i]))
            kept = g_environ_setenv(kept, LOCALE[i], g_environ_getenv(all, LOCALE[i]), TRUE);
    }
    return kept;
}

/* A sudo inside the step then reaches the broker. */
static char **add_stand_in(char **environment, const PbStep *step)
{
    const PbCatalogueRow *row = step->innermost && !(step->flags & PB_FLAG_OPAQUE)
                                    ? pb_catalogue_find(step->innermost[0])
                                    : NULL;
    const char *given = g_environ_getenv(environment, "PATH");
    g_autofree char *path = g_strconcat(PB_SHIMDIR ":", given, NULL);

    if (!step->command || (row && !row->traits && !row->commands) ||
        g_str_has_prefix(given, PB_SHIMDIR ":"))
        return environment;
    return g_environ_setenv(environment, "PATH", path, TRUE);
}

char **pb_command_build_environment(const PbSite *site, const PbStep *step)
{
    char **environment = copy_variables(step);

    environment = g_environ_setenv(environment, "PATH", site->settings.search_path, FALSE);
    environment = g_environ_setenv(environment, "LANG", "C.UTF-8", FALSE);
    if (step->context->workspace)
        return g_environ_setenv(environment, "HOME", PB_SANDBOX_WORKSPACE, FALSE);
    environment = g_environ_setenv(environment, "PLANBROKER_JOB", site->job, TRUE);
    return step->escalated ? add_requester(environment, pb_plan_get_requester(site->plan))
                           : add_runtime_directory(add_stand_in(environment, step), step->account);
}

static GString *list_patterns(const PbNode *node)
{
    GString *input = g_string_new(NULL);

    for (gsize i = 0; node->words[i]; i++)
        g_string_append_len(input, node->words[i], (gssize)strlen(node->words[i]) + 1);
    return input;
}

GString *pb_command_build_input(const PbStep *step)
{
    const PbNode *node = step->node;

    if (step->work == PB_WORK_GLOB)
        return list_patterns(node);

    if (!node->text)
        return NULL;

    GString *input = g_string_new(node->old);
    if (node->old)
        g_string_append_c(input, '\0');
    return g_string_append(input, node->text);
}

gboolean pb_command_reports(const PbStep *step)
{
    return step->context->workspace || step->work == PB_WORK_WORKSPACE;
}

static char **read_lines(int report, gsize most_bytes)
{
    g_autofree char *text = g_malloc0(most_bytes + 1);

    if (pread(report, text, most_bytes, 0) < 0)
        text[0] = '\0';
    return g_strsplit(text, "\n", -1);
}

static void read_items(const PbStep *step, int report, PbOutcome *outcome)
{
    const guint items = g_strv_length((char **)step->node->words);
    g_auto(GStrv) lines = read_lines(report, (gsize)items * ITEM_ERROR_BYTES);
    g_autoptr(GStrvBuilder) errors = g_strv_builder_new();

    for (guint i = 0; i < items && lines[i] && lines[i][0]; i++)
        g_strv_builder_add(errors, g_strcanon(lines[i], G_CSET_a_2_z "-", '-'));
    outcome->item_errors = g_strv_builder_end(errors);
}

static void read_failure_to_start(int report, PbOutcome *outcome)
{
    g_auto(GStrv) lines = read_lines(report, REPORT_LINE_BYTES);
    char *sentence = NULL;
    const guint64 status = lines[0] ? g_ascii_strtoull(lines[0], &sentence, 10) : 0;

    if ((status == PB_STATUS_CANNOT_START || status == PB_STATUS_NOT_FOUND) && *sentence == ' ') {
        outcome->state = PB_STEP_NOT_STARTED;
        outcome->status = (int)status;
        outcome->error = pb_text_escape(sentence + 1);
    }
}

void pb_command_read_report(const PbStep *step, int report, PbOutcome *outcome)
{
    if (step->work == PB_WORK_WORKSPACE)
        read_items(step, report, outcome);
    else
        read_failure_to_start(report, outcome);
}
