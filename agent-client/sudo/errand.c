#include "agent-client/sudo/errand.h"

#include "agent-client/connection/broker.h"
#include "agent-client/request/directory.h"
#include "agent-client/request/prepare.h"
#include "agent-client/shell/compile/compile.h"
#include "agent-client/terminal/report.h"
#include "agent-client/terminal/source.h"
#include "base/lookup.h"
#include "base/text.h"
#include "plan/language/bounds.h"
#include "plan/language/environment.h"

#include <glib/gi18n.h>
#include <unistd.h>

/* Each of these makes the step opaque. */
typedef struct {
    gboolean terminal;
    gboolean profile;
} Comforts;

/* sudo lets the locale through, and scripts rely on that with `LC_ALL=C sudo …`. A person's usual
 * LANG is left out, since it would only lengthen every prompt. */
static void add_locale(GStrvBuilder *words)
{
    static const char *const names[] = {"LANG", "LC_ALL", "TZ"};

    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *value = g_getenv(names[i]);
        g_autofree char *word = g_strconcat(names[i], "=", value, NULL);

        if (value && *value && pb_environment_is_builtin(names[i], value) &&
            (!g_str_equal(names[i], "LANG") || g_str_equal(value, "C")))
            g_strv_builder_add(words, word);
    }
}

/* For the compiler, without the options that are the stand-in's own business. */
static GStrv spell_command(const PbSudoOptions *options)
{
    const struct {
        gboolean is_given;
        const char *option;
        const char *value;
    } rows[] = {
        {options->user != NULL, "-u", options->user},
        {options->group != NULL, "-g", options->group},
        {options->directory != NULL, "-D", options->directory},
        {options->shell, options->login ? "-i" : "-s"},
        {options->non_interactive, "-n"},
        {options->sets_home, "-H"},
        {options->preserve_all, "-E"},
    };
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    g_strv_builder_add(words, "sudo");
    for (gsize i = 0; i < G_N_ELEMENTS(rows); i++) {
        if (rows[i].is_given)
            g_strv_builder_add_many(words, rows[i].option, rows[i].value, NULL);
    }
    for (guint i = 0; i < options->preserved->len; i++) {
        g_autofree char *word = g_strconcat("--preserve-env=", options->preserved->pdata[i], NULL);

        g_strv_builder_add(words, word);
    }
    add_locale(words);
    for (guint i = 0; i < options->assignments->len; i++)
        g_strv_builder_add(words, options->assignments->pdata[i]);
    g_strv_builder_add(words, "--");
    g_strv_builder_addv(words, (const char **)options->command);
    return g_strv_builder_end(words);
}

static char *compile(const char *const *argv, Comforts comforts, GError **error)
{
    g_auto(GStrv) environment = g_get_environ();
    g_autofree char *cwd = pb_directory_make_absolute("", PB_AUDIENCE_COMMAND_LINE, error);
    const PbShellOptions options = {.cwd = cwd,
                                    .environment = (const char *const *)environment,
                                    .umask = pb_directory_get_umask(),
                                    .terminal = comforts.terminal,
                                    .reads_profiles = comforts.profile};
    g_autoptr(JsonObject) request = cwd ? pb_shell_compile_argv(argv, &options, error) : NULL;

    if (!request)
        return NULL;
    json_object_set_string_member(request, "cwd", cwd);
    return pb_json_object_to_text(request);
}

static gboolean make_input(PbConnection *broker, const PbSudoOptions *options, Comforts comforts,
                           PbInput *input, GError **error)
{
    g_auto(GStrv) argv = spell_command(options);

    *input = (PbInput){.forward_stdin = pb_source_is_offered(),
                       .terminal = comforts.terminal ? pb_input_name_terminal() : NULL,
                       .allow_background = options->background,
                       .timeout = options->background ? PB_MAX_TIMEOUT_SECONDS : 0};
    if (!pb_connection_get_host(broker)) {
        input->json = compile((const char *const *)argv, comforts, error);
        return input->json != NULL;
    }
    input->script = pb_text_join((const char *const *)argv);
    input->allow_opaque = TRUE;
    input->reads_profiles = comforts.profile;
    return TRUE;
}

static PbPreview *check_input(PbConnection *broker, const PbInput *input, GError **error)
{
    g_autoptr(PbDraft) draft = pb_prepare_draft(broker, input, error);

    return draft ? pb_broker_check(broker, draft->request, error) : NULL;
}

static PbPreview *check(PbConnection *broker, const PbSudoOptions *options, Comforts comforts,
                        GError **error)
{
    g_auto(PbInput) input = {0};

    return make_input(broker, options, comforts, &input, error) ? check_input(broker, &input, error)
                                                                : NULL;
}

/* `preview` may be NULL. */
static gboolean could_run(const PbPreview *preview, const PbSudoOptions *options)
{
    return preview &&
           preview->decision <= (options->non_interactive ? PB_DECISION_ALLOW : PB_DECISION_ASK);
}

/* A caller who gives -S is a program, even on a terminal. */
static gboolean is_attended(const PbSudoOptions *options)
{
    return !options->offers_password && !options->background &&
           tcgetpgrp(STDIN_FILENO) == getpgrp() && (isatty(STDOUT_FILENO) || isatty(STDERR_FILENO));
}

/* A command that policy lets run without them must not be refused for them. */
static Comforts choose_comforts(PbConnection *broker, const PbSudoOptions *options)
{
    const Comforts none = {FALSE};
    Comforts wanted = {is_attended(options), options->login && *options->command};
    g_autoptr(PbPreview) plain = NULL;
    g_autoptr(PbPreview) best = NULL;

    if (!wanted.terminal && !wanted.profile)
        return none;
    plain = check(broker, options, none, NULL);
    wanted.terminal &= plain ? plain->wants_terminal : !*options->command;
    if ((!wanted.terminal && !wanted.profile) || !could_run(plain, options) || !*options->command)
        return wanted;
    best = check(broker, options, wanted, NULL);
    /* Nobody is asked for the sake of a question that may not come. */
    if (!wanted.profile && !plain->needs_terminal && plain->decision == PB_DECISION_ALLOW &&
        !(best && best->decision == PB_DECISION_ALLOW))
        return none;
    if (could_run(best, options))
        return wanted;
    pb_say(
        "%s",
        wanted.terminal
            ? _("policy lets this command run only without a terminal")
            : _("policy lets this command run only without a login shell, so no profile is read"));
    return none;
}

gboolean pb_errand_make_input(PbConnection *broker, const PbSudoOptions *options, PbInput *input,
                              GError **error)
{
    return make_input(broker, options, choose_comforts(broker, options), input, error);
}

PbPreview *pb_errand_check(PbConnection *broker, const PbSudoOptions *options, GError **error)
{
    const gboolean has_command = options->action == PB_SUDO_LIST && *options->command;
    g_auto(PbInput) input = {
        .argv = has_command ? g_strdupv((GStrv)options->command) : g_strsplit("true", " ", -1),
        .user = g_strdup(options->identity),
        .cwd = has_command ? NULL : g_strdup("/"),
    };

    return check_input(broker, &input, error);
}
