#include "agent-client/sudo/stand-in.h"

#include "agent-client/connection/broker.h"
#include "agent-client/request/directory.h"
#include "agent-client/request/prepare.h"
#include "agent-client/shell/compile/compile.h"
#include "agent-client/shell/syntax/sudo-options.h"
#include "agent-client/terminal/attend.h"
#include "agent-client/terminal/report.h"
#include "agent-client/terminal/source.h"
#include "base/lookup.h"
#include "base/text.h"
#include "build-config.h"
#include "plan/language/environment.h"

#include <glib/gi18n.h>
#include <stdio.h>

static int print_help(void)
{
    (void)fputs(
        _("Usage: planctl sudo [OPTION...] [NAME=VALUE...] COMMAND [ARGUMENT...]\n\n"
          "Runs a command as root through planbroker. It can read standard input, unless that is\n"
          "a terminal. The command gets no terminal.\n\n"
          "  -u, --user=USER           Run as this user\n"
          "  -n, --non-interactive     Fail rather than wait for a person\n"
          "  -D, --chdir=DIR           Run in this directory\n"
          "  -i, --login               Run in the user's home; no profile is read\n"
          "  --preserve-env=NAME,...   Pass these variables on\n"
          "  -E                        Pass on all that neither load code nor look like a secret\n"
          "  -v, --validate            Succeed unless policy denies, as does \"sudo -n true\"\n\n"
          "-A, -B, -H, -K, -N, -k, -p and -s are accepted and have nothing to do.\n\n"
          "Examples:\n"
          "  planctl sudo apt-get install -y jq\n"
          "  echo 'select 1' | planctl sudo -u postgres psql\n"),
        stdout);
    return 0;
}

static int probe(PbConnection *broker, const char *user)
{
    g_auto(PbInput) input = {
        .argv = g_strsplit("true", " ", -1), .user = g_strdup(user), .cwd = g_strdup("/")};
    g_autoptr(GError) error = NULL;
    g_autoptr(PbDraft) prepared = pb_prepare_draft(broker, &input, &error);
    g_autoptr(PbPreview) preview =
        prepared ? pb_broker_check(broker, prepared->request, &error) : NULL;

    if (!preview)
        return pb_report_error(error);
    if (preview->decision != PB_DECISION_DENY)
        return 0;
    pb_say(_("policy denies you steps as %s"), user);
    return PB_STATUS_REFUSED;
}

/* sudo lets the locale through, and scripts rely on that with `LC_ALL=C sudo …`. A person's usual
 * LANG is left out, since it would only lengthen every prompt. */
static GStrv spell_command(const char *const *arguments)
{
    static const char *const names[] = {"LANG", "LC_ALL", "TZ"};
    g_autoptr(GStrvBuilder) words = g_strv_builder_new();

    g_strv_builder_add(words, "sudo");
    for (gsize i = 0; i < G_N_ELEMENTS(names); i++) {
        const char *value = g_getenv(names[i]);
        g_autofree char *word = g_strconcat(names[i], "=", value, NULL);

        if (value && *value && pb_environment_is_builtin(names[i], value) &&
            (!g_str_equal(names[i], "LANG") || g_str_equal(value, "C")))
            g_strv_builder_add(words, word);
    }
    g_strv_builder_addv(words, (const char **)arguments);
    return g_strv_builder_end(words);
}

static char *compile(const char *const *argv, GError **error)
{
    g_auto(GStrv) environment = g_get_environ();
    g_autofree char *cwd = pb_directory_make_absolute("", PB_AUDIENCE_COMMAND_LINE, error);
    const PbShellOptions options = {.cwd = cwd,
                                    .environment = (const char *const *)environment,
                                    .umask = pb_directory_get_umask()};
    g_autoptr(JsonObject) request = cwd ? pb_shell_compile_argv(argv, &options, error) : NULL;

    if (!request)
        return NULL;
    json_object_set_string_member(request, "cwd", cwd);
    return pb_json_object_to_text(request);
}

static int run(PbConnection *broker, const char *const *arguments)
{
    g_auto(GStrv) argv = spell_command(arguments);
    g_auto(PbInput) input = {.forward_stdin = pb_source_is_offered()};
    g_autoptr(GError) error = NULL;

    if (pb_connection_get_host(broker)) {
        input.script = pb_text_join((const char *const *)argv);
        input.allow_opaque = TRUE;
    } else {
        input.json = compile((const char *const *)argv, &error);
    }
    return error ? pb_report_error(error) : pb_attend_as_sudo(broker, &input);
}

int pb_stand_in_run(PbConnection *broker, const char *const *arguments)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(PbSudoOptions) options = pb_sudo_options_parse(arguments, &error);

    if (!options)
        return pb_report_error(error);
    switch (options->action) {
    case PB_SUDO_HELP:
        return print_help();
    case PB_SUDO_VERSION:
        printf("planctl %s, standing in for sudo\n", PB_VERSION);
        return 0;
    case PB_SUDO_FORGET:
        return 0;
    case PB_SUDO_RUN:
    case PB_SUDO_VALIDATE:
        break;
    }
    return pb_sudo_options_is_probe(options) ? probe(broker, options->user)
                                             : run(broker, arguments);
}
