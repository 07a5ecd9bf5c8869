#include "agent-client/sudo/stand-in.h"

#include "agent-client/sudo/background.h"
#include "agent-client/sudo/edit.h"
#include "agent-client/sudo/errand.h"
#include "agent-client/terminal/attend.h"
#include "agent-client/terminal/report.h"
#include "base/lookup.h"
#include "build-config.h"

#include <glib/gi18n.h>
#include <stdio.h>
#include <unistd.h>

enum {
    STATUS_NOT_PERMITTED = 1, /* as sudo -l has it */
};

static int print_help(void)
{
    (void)fputs(
        _("Usage: planctl sudo [OPTION...] [NAME=VALUE...] [COMMAND [ARGUMENT...]]\n\n"
          "Runs a command as root through planbroker. It can read standard input. If that is a\n"
          "terminal, a program that is known to want one gets a new one.\n\n"
          "  -u, --user=USER           Run as this user\n"
          "  -g, --group=GROUP         Run with this group\n"
          "  -n, --non-interactive     Fail rather than wait for a person\n"
          "  -D, --chdir=DIR           Run in this directory\n"
          "  -i, --login               Run the user's login shell, with or without a command\n"
          "  -s, --shell               Run your shell, with or without a command\n"
          "  -b, --background          Return once the command runs\n"
          "  -e, --edit                Edit private copies of these files, and write them back\n"
          "  --preserve-env=NAME,...   Pass these variables on\n"
          "  -E                        Pass on all that neither load code nor look like a secret\n"
          "  -l, --list                Print the command, unless policy denies it\n"
          "  -v, --validate            Succeed unless policy denies, as does \"sudo -n true\"\n\n"
          "-A, -B, -H, -K, -N, -S, -k and -p are accepted. No password is read.\n\n"
          "Examples:\n"
          "  planctl sudo apt-get install -y jq\n"
          "  echo 'select 1' | planctl sudo -u postgres psql\n"),
        stdout);
    return 0;
}

static int probe(PbConnection *broker, const PbSudoOptions *options)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(PbPreview) preview = pb_errand_check(broker, options, &error);

    if (!preview)
        return pb_report_error(error);
    if (preview->decision != PB_DECISION_DENY)
        return 0;
    pb_say(_("policy denies you steps as %s"), options->identity);
    return PB_STATUS_REFUSED;
}

static int list_command(const PbPreview *preview, const char *const *command, gboolean is_here)
{
    g_autoptr(GPtrArray) steps = pb_lookup_objects(preview->json, "steps");
    const char *program =
        steps->len > 0 ? pb_lookup_string(steps->pdata[0], "program") : command[0];

    if (is_here && access(program, F_OK) < 0 && errno == ENOENT)
        return STATUS_NOT_PERMITTED;
    (void)fputs(strchr(command[0], '/') ? command[0] : program, stdout);
    while (*++command)
        printf(" %s", *command);
    putchar('\n');
    return 0;
}

/* Scripts read this, so it is not translated. No rule's answer is known before its command is. */
static int list(PbConnection *broker, const PbSudoOptions *options)
{
    const char *host = pb_connection_get_host(broker);
    g_autoptr(GError) error = NULL;
    g_autoptr(PbPreview) preview = pb_errand_check(broker, options, &error);

    if (!preview) {
        const int status = pb_report_error(error);

        return pb_error_get_code(error) == PB_ERROR_INVALID_REQUEST ? STATUS_NOT_PERMITTED : status;
    }
    if (*options->command)
        return preview->decision == PB_DECISION_DENY
                   ? STATUS_NOT_PERMITTED
                   : list_command(preview, options->command, !host);
    host = host ? host : g_get_host_name();
    if (preview->decision == PB_DECISION_DENY) {
        printf("User %s is not allowed to run sudo on %s.\n", preview->requester, host);
        return STATUS_NOT_PERMITTED;
    }
    printf("User %s may run the following commands on %s:\n"
           "    (ALL : ALL) ALL\n"
           "Each goes through planbroker, where policy or a person decides.\n",
           preview->requester, host);
    return 0;
}

static int run(PbConnection *broker, const PbSudoOptions *options)
{
    g_auto(PbInput) input = {0};
    g_autoptr(GError) error = NULL;
    int status = 0;

    if (options->background && !pb_background_fork(&status))
        return status;
    if (!pb_errand_make_input(broker, options, &input, &error))
        return pb_report_error(error);
    return pb_attend_as_sudo(broker, &input, options->background ? pb_background_detach : NULL);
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
    case PB_SUDO_LIST:
        return list(broker, options);
    case PB_SUDO_EDIT:
        return pb_edit_files(broker, options);
    case PB_SUDO_RUN:
    case PB_SUDO_VALIDATE:
        break;
    }
    return pb_sudo_options_is_probe(options) ? probe(broker, options) : run(broker, options);
}
