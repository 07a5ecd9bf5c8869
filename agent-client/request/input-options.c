#include "agent-client/request/input-options.h"

#include "base/error.h"
#include "base/lookup.h"
#include "base/scan.h"
#include "base/text.h"
#include "common/cleanup.h"
#include "plan/language/bounds.h"

#include <fcntl.h>
#include <glib/gi18n.h>

/* Reads a number itself: GOption takes "010" as octal, and cannot tell 0 from a missing option. */
static gboolean parse_number(const char *option, const char *value, gpointer data, GError **error)
{
    PbInput *input = data;
    const struct {
        const char *option;
        int *number;
    } targets[] = {
        {"--timeout", &input->timeout},
        {"--cpu", &input->cpu_percent},
        {"--tasks", &input->tasks},
        {"--confirm", &input->confirm},
    };
    g_autofree char *excerpt = pb_text_excerpt(value);
    guint64 number;

    if (!g_ascii_string_to_unsigned(value, 10, 1, G_MAXINT, &number, NULL))
        return pb_fail(error, PB_ERROR_INVALID_REQUEST,
                       _("%s takes a whole number above 0, not %s"), option, excerpt);
    for (gsize i = 0; i < G_N_ELEMENTS(targets); i++) {
        if (g_str_equal(option, targets[i].option))
            *targets[i].number = (int)number;
    }
    return TRUE;
}

static gboolean take_terminal(const char *option, const char *value, gpointer data, GError **error)
{
    PbInput *input = data;

    if (!input->terminal)
        input->terminal = pb_input_name_terminal();
    return TRUE;
}

static GOptionEntry *new_entries(PbInput *input, gboolean *root)
{
    const GOptionEntry entries[] = {
        {"command", 'c', 0, PB_OPTION_TEXT, &input->script, N_("Compile shell syntax to a plan"),
         N_("SCRIPT")},
        {"allow-opaque", 0, 0, G_OPTION_ARG_NONE, &input->allow_opaque,
         N_("Hand what does not compile to a shell"), NULL},
        {"root", 0, 0, G_OPTION_ARG_NONE, root, N_("Run as root"), NULL},
        {"user", 'u', 0, PB_OPTION_TEXT, &input->user, N_("Run as this user"), N_("USER")},
        {"reason", 0, 0, PB_OPTION_TEXT, &input->reason, N_("Tell the approver why"), N_("TEXT")},
        {"label", 0, 0, PB_OPTION_TEXT, &input->label, N_("Name the agent or task"), N_("TEXT")},
        {"id", 0, 0, PB_OPTION_TEXT, &input->id, N_("Run only once, however often it is sent"),
         N_("KEY")},
        {"timeout", 0, 0, G_OPTION_ARG_CALLBACK, parse_number,
         N_("End the plan this long after approval (3600)"), N_("SECONDS")},
        {"cwd", 0, 0, PB_OPTION_TEXT, &input->cwd, N_("Run in this directory"), N_("DIR")},
        {"stdin", 0, 0, G_OPTION_ARG_NONE, &input->forward_stdin,
         N_("Pass standard input on to the plan"), NULL},
        {"tty", 0, G_OPTION_FLAG_NO_ARG, G_OPTION_ARG_CALLBACK, take_terminal,
         N_("Give each command a terminal"), NULL},
        {"no-ask", 0, 0, G_OPTION_ARG_NONE, &input->no_ask,
         N_("Fail rather than wait for a person"), NULL},
        {"keep", 0, 0, G_OPTION_ARG_FILENAME_ARRAY, &input->keep,
         N_("Also save a copy of this file or directory"), N_("PATH")},
        {"atomic", 0, 0, G_OPTION_ARG_NONE, &input->atomic,
         N_("Put the kept files back unless the plan succeeds"), NULL},
        {"after-undo", 0, 0, PB_OPTION_TEXT, &input->after_undo, N_("Then run this shell syntax"),
         N_("SCRIPT")},
        {"confirm", 0, 0, G_OPTION_ARG_CALLBACK, parse_number,
         N_("Also put them back unless confirmed in time"), N_("SECONDS")},
        {"allow-background", 0, 0, G_OPTION_ARG_NONE, &input->allow_background,
         N_("Let processes outlive their step"), NULL},
        {"sandbox", 0, 0, PB_OPTION_TEXT, &input->sandbox,
         N_("Run in a sandbox with DIR as /workspace"), N_("DIR")},
        {"network", 0, 0, G_OPTION_ARG_NONE, &input->network, N_("Give the sandbox the network"),
         NULL},
        {"memory", 0, 0, PB_OPTION_TEXT, &input->memory, N_("Limit memory, as in 512M"),
         N_("SIZE")},
        {"cpu", 0, 0, G_OPTION_ARG_CALLBACK, parse_number, N_("Limit CPU time; 100 is one core"),
         N_("PERCENT")},
        {"tasks", 0, 0, G_OPTION_ARG_CALLBACK, parse_number, N_("Limit processes and threads"),
         N_("NUMBER")},
        {NULL},
    };

    return g_memdup2(entries, sizeof entries);
}

/* Stops a byte past the largest request, so that an endless file is a quick error. */
static gssize read_bounded(int fd, char *buffer)
{
    gssize length = 0;
    gssize count;

    do {
        count = read(fd, buffer + length, PB_MAX_REQUEST_BYTES + 1 - length);
        length += MAX(count, 0);
    } while (count > 0 || (count < 0 && errno == EINTR));
    return count < 0 ? -1 : length;
}

char *pb_input_read_file(const char *path, gsize *size, GError **error)
{
    pb_autofd int fd =
        g_str_equal(path, "-") ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    g_autofree char *text = fd < 0 ? NULL : g_malloc0(PB_MAX_REQUEST_BYTES + 2);
    const gssize length = text ? read_bounded(fd, text) : -1;
    const int cause = errno;
    g_autofree char *name = pb_text_excerpt(path);

    *size = (gsize)MAX(length, 0);
    if (length < 0)
        pb_fail(error, PB_ERROR_INVALID_REQUEST, _("cannot read %s: %s"), name, g_strerror(cause));
    else if (length > PB_MAX_REQUEST_BYTES)
        pb_fail(error, PB_ERROR_LIMIT_EXCEEDED,
                _("%s is larger than the 1 MiB that a request may be"), name);
    else
        return g_steal_pointer(&text);
    return NULL;
}

static gboolean read_file(PbInput *input, const char *path, GError **error)
{
    g_autoptr(GError) cause = NULL;
    g_autoptr(JsonNode) scanned = NULL;
    gsize length;

    input->json = pb_input_read_file(path, &length, &cause);
    if (!input->json)
        return pb_fail(error, cause->code, "%s%s", cause->message,
                       length ? "" : _("; a command goes after \"--\""));
    if (g_str_has_prefix(input->json, "#!"))
        return pb_fail(
            error, PB_ERROR_INVALID_REQUEST,
            _("this is a script, not JSON; give its text to -c, or its path after \"--\""));
    /* From here on it is a C string, which a NUL would cut short. */
    scanned = pb_scan_json(input->json, length, error);
    if (scanned && JSON_NODE_HOLDS_OBJECT(scanned) &&
        pb_lookup_is_true(json_node_get_object(scanned), "terminal", FALSE))
        take_terminal(NULL, NULL, input, NULL);
    return scanned != NULL;
}

static gboolean take_source(PbInput *input, char **files, char **command, GError **error)
{
    if (files[0] && files[1])
        return pb_fail(error, PB_ERROR_INVALID_REQUEST,
                       _("a command goes after \"--\", as in \"planctl run --root -- id -u\""));
    if ((files[0] != NULL) + (command[0] != NULL) + (input->script != NULL) != 1)
        return pb_fail(error, PB_ERROR_INVALID_REQUEST,
                       _("give exactly one of FILE, \"-\", \"-- COMMAND\" and \"-c SCRIPT\""));
    if (input->allow_opaque && !input->script && !input->after_undo)
        return pb_fail(error, PB_ERROR_INVALID_REQUEST, _("--allow-opaque goes with -c SCRIPT"));
    if (command[0])
        input->argv = g_strdupv(command);
    if (!files[0])
        return TRUE;
    if (input->forward_stdin && g_str_equal(files[0], "-"))
        return pb_fail(error, PB_ERROR_INVALID_REQUEST,
                       _("standard input cannot carry both the request and --stdin; "
                         "put the request in a file"));
    return read_file(input, files[0], error);
}

gboolean pb_input_options_parse(PbOptions *options, PbInput *input, int argc, char **argv,
                                GError **error)
{
    gboolean root = FALSE;
    g_autofree GOptionEntry *entries = new_entries(input, &root);
    int dashes;

    options->operands = N_("FILE | - | -c SCRIPT | -- COMMAND [ARGUMENT...]");
    options->shared = entries;
    options->data = input;
    options->max_operands = G_MAXINT;
    dashes = pb_options_find_end(options, argc, argv);
    if (!pb_options_parse(options, dashes, argv, error))
        return FALSE;
    if (root && input->user)
        return pb_fail(error, PB_ERROR_INVALID_REQUEST, _("give --root or --user, not both"));
    if (root)
        input->user = g_strdup("root");
    return take_source(input, options->words, argv + MIN(dashes + 1, argc), error);
}
