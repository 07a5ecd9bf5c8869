#include "agent-client/shell/syntax/sudo-options.h"

#include "agent-client/shell/syntax/script.h"
#include "base/error.h"
#include "base/text.h"

#include <glib/gi18n.h>
#include <string.h>

/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the table reads best so */
typedef struct {
    char letter;
    const char *name;
    gboolean takes_value;
    const char *refusal; /* NULL for an option that is honoured */
} Option;

static const char no_such_setting[] = N_("a plan has no such setting, so leave it out");

static const Option known_options[] = {
    {'A', "askpass"},
    {'B', "bell"},
    {'D', "chdir", TRUE},
    {'E', "preserve-env"},
    {'H', "set-home"},
    {'K', "remove-timestamp"},
    {'N', "no-update"},
    {'S', "stdin"},
    {'V', "version"},
    {'b', "background"},
    {'e', "edit"},
    {'g', "group", TRUE},
    {'h', "help"},
    {'i', "login"},
    {'k', "reset-timestamp"},
    {'l', "list"},
    {'n', "non-interactive"},
    {'p', "prompt", TRUE},
    {'s', "shell"},
    {'u', "user", TRUE},
    {'v', "validate"},
    {'C', "close-from", TRUE, N_("a step gets only descriptors 0 to 2")},
    {'P', "preserve-groups", FALSE, N_("a step has the groups of its user")},
    {'R', "chroot", TRUE, N_("run `sudo chroot DIRECTORY COMMAND`")},
    {'T', "command-timeout", TRUE, N_("run `sudo timeout SECONDS COMMAND`")},
    {'U', "other-user", TRUE, no_such_setting},
    {'r', "role", TRUE, no_such_setting},
    {'t', "type", TRUE, no_such_setting},
    {'\0', "host", TRUE, N_("use `planctl --host`")},
};

void pb_sudo_options_free(PbSudoOptions *options)
{
    g_ptr_array_unref(options->preserved);
    g_ptr_array_unref(options->assignments);
    g_free(options->identity);
    g_free(options);
}

static void preserve(PbSudoOptions *options, const char *list)
{
    g_auto(GStrv) names = g_strsplit(list, ",", -1);

    for (gsize i = 0; names[i]; i++)
        g_ptr_array_add(options->preserved, g_strdup(names[i]));
}

static void apply(PbSudoOptions *options, char letter, const char *value)
{
    switch (letter) {
    case 'D':
        options->directory = value;
        break;
    case 'E':
        if (value)
            preserve(options, value);
        else
            options->preserve_all = TRUE;
        break;
    case 'H':
        options->sets_home = TRUE;
        break;
    case 'K':
    case 'k':
        options->action = options->action == PB_SUDO_RUN ? PB_SUDO_FORGET : options->action;
        break;
    case 'S':
        options->offers_password = TRUE;
        break;
    case 'b':
        options->background = TRUE;
        break;
    case 'e':
        options->action = PB_SUDO_EDIT;
        break;
    case 'g':
        options->group = value;
        break;
    case 'l':
        options->action = PB_SUDO_LIST;
        break;
    case 'V':
        options->action = PB_SUDO_VERSION;
        break;
    case 'h':
        options->action = PB_SUDO_HELP;
        break;
    case 'i':
    case 's':
        options->login |= letter == 'i';
        options->shell = TRUE;
        break;
    case 'n':
        options->non_interactive = TRUE;
        break;
    case 'u':
        options->user = value;
        break;
    case 'v':
        options->action = PB_SUDO_VALIDATE;
        break;
    default: /* about the password prompt, or what the broker does anyway */
        break;
    }
}

/* `next` is the argument after the option's own, and moves on if that is its value. */
static gboolean take(PbSudoOptions *options, const Option *option, const char *spelling,
                     const char *value, const char *const **next, GError **error)
{
    g_autofree char *shown = pb_text_excerpt(spelling);

    if (!option)
        return pb_fail(error, PB_ERROR_INVALID_REQUEST,
                       _("sudo has no option %s here: see `planctl sudo --help`"), shown);
    if (option->refusal)
        return pb_fail(error, PB_ERROR_INVALID_REQUEST,
                       _("sudo's option %s cannot be honoured: %s"), shown, _(option->refusal));
    if (value && !option->takes_value && option->letter != 'E')
        return pb_fail(error, PB_ERROR_INVALID_REQUEST, _("sudo's option %s takes no value"),
                       shown);
    if (option->takes_value && !value && **next)
        value = *(*next)++;
    if (option->takes_value && !value)
        return pb_fail(error, PB_ERROR_INVALID_REQUEST, _("sudo's option %s needs a value"), shown);
    apply(options, option->letter, value);
    return TRUE;
}

static const Option *find_option(char letter, const char *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(known_options); i++) {
        if (name ? g_str_equal(known_options[i].name, name) : known_options[i].letter == letter)
            return &known_options[i];
    }
    return NULL;
}

static gboolean take_argument(PbSudoOptions *options, const char *const **next, GError **error)
{
    const char *argument = *(*next)++;

    if (argument[1] == '-') {
        const gsize length = strcspn(argument, "=");
        g_autofree char *name = g_strndup(argument, length);

        return take(options, find_option('\0', name + 2), name,
                    argument[length] ? argument + length + 1 : NULL, next, error);
    }
    for (const char *letter = argument + 1; *letter; letter++) {
        const Option *option = find_option(*letter, NULL);
        const gboolean has_value = option && option->takes_value && letter[1];
        const char spelling[] = {'-', *letter, '\0'};

        if (!take(options, option, spelling, has_value ? letter + 1 : NULL, next, error))
            return FALSE;
        if (has_value)
            break;
    }
    return TRUE;
}

/* `text` may be NULL. */
static gboolean is_name(const char *text)
{
    return !text || (*text && *text != '#' && !strchr(text, ':'));
}

static gboolean check(const PbSudoOptions *options, GError **error)
{
    const PbSudoAction action = options->action;
    const char *problem = NULL;

    if (!is_name(options->user))
        problem = _("sudo -u takes a user's name here, not a number");
    else if (!is_name(options->group))
        problem = _("sudo -g takes a group's name here, not a number");
    else if (action == PB_SUDO_EDIT && !*options->command)
        problem = _("sudoedit needs a file");
    else if (action == PB_SUDO_EDIT && (options->shell || options->background ||
                                        options->directory || options->assignments->len))
        problem = _("sudoedit takes no -i, -s, -b, -D or variable");
    else if (action != PB_SUDO_RUN && action != PB_SUDO_EDIT && action != PB_SUDO_LIST &&
             *options->command)
        problem = _("sudo -v, -h and -V take no command");
    else if (action == PB_SUDO_RUN && !*options->command && !options->shell)
        problem = _("sudo needs a command");
    return !problem || pb_fail(error, PB_ERROR_INVALID_REQUEST, "%s", problem);
}

PbSudoOptions *pb_sudo_options_parse(const char *const *arguments, GError **error)
{
    g_autoptr(PbSudoOptions) options = g_new0(PbSudoOptions, 1);
    const char *const *next = arguments;

    options->preserved = g_ptr_array_new_with_free_func(g_free);
    options->assignments = g_ptr_array_new();
    while (*next) {
        const gsize name_length = pb_shell_name_length(*next);

        if (g_str_equal(*next, "--")) {
            next++;
            break;
        }
        if (name_length > 0 && (*next)[name_length] == '=')
            g_ptr_array_add(options->assignments, (gpointer)*next++);
        else if ((*next)[0] != '-' || !(*next)[1])
            break;
        else if (!take_argument(options, &next, error))
            return NULL;
    }
    options->command = next;
    options->identity = g_strjoin(":",
                                  options->user    ? options->user
                                  : options->group ? ""
                                                   : "root",
                                  options->group, NULL);
    if (options->action == PB_SUDO_FORGET && (*next || options->shell))
        options->action = PB_SUDO_RUN;
    return check(options, error) ? g_steal_pointer(&options) : NULL;
}

gboolean pb_sudo_options_is_probe(const PbSudoOptions *options)
{
    static const char *const names[] = {"true", "/bin/true", "/usr/bin/true", NULL};

    return options->action == PB_SUDO_VALIDATE ||
           (options->action == PB_SUDO_RUN && options->non_interactive && options->command[0] &&
            !options->command[1] && g_strv_contains(names, options->command[0]));
}
