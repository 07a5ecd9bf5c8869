/* The shell's builtins. Some only change the state, some become programs (utilities.c), and the
 * rest are refused. */
#include "agent-client/shell/model/scope.h"

#include <glib/gi18n.h>
#include <string.h>
#include <unistd.h>

typedef struct {
    const char *name;
    PbPiece (*compile)(PbScope *scope, const PbInvocation *call);
    unsigned effects;
    const char *advice; /* for what does not compile */
} Builtin;

static const Builtin *find_builtin(const char *name);

PbPiece pb_builtin_refuse(const PbScope *scope, const PbInvocation *call)
{
    const Builtin *builtin = find_builtin(call->argv[0]);

    pb_compiler_refuse(
        scope, call->command->start,
        pb_arena_printf(scope->compiler->arena,
                        builtin->compile ? _("this use of `%s`") : _("the builtin `%s`"),
                        call->argv[0]),
        builtin->advice ? builtin->advice : _("a plan has no shell, so leave it out"));
    return pb_piece_of(NULL, call->state);
}

/* Where it is not known now that the directory can be entered, a step finds out. Like cd, stat
 * says what is wrong and gives status 1. */
static PbPiece enter(const PbScope *scope, const PbInvocation *call, const char *target,
                     const char *cwd)
{
    const PbCompiler *compiler = scope->compiler;
    const char *whole = g_str_equal(cwd, "/") && *target == '/'
                            ? target
                            : pb_arena_printf(compiler->arena, "%s/%s", cwd, target);
    const char *probe = pb_arena_printf(compiler->arena, "%s/.", whole);
    const gboolean exists = !compiler->options->sandboxed &&
                            compiler->world->inspect(whole) == PB_PATH_DIRECTORY &&
                            compiler->world->permits(scope->user, whole, X_OK);
    PbPiece piece = pb_piece_of(NULL, call->state);

    piece.succeeded.cwd =
        pb_arena_take(compiler->arena, g_canonicalize_filename(whole + strspn(whole, "/"), "/"));
    piece.succeeded.cwd_is_explicit = TRUE;
    if (exists && !compiler->files_may_differ)
        return piece;
    piece.node = pb_emit_run(scope, (const char *[]){"stat", probe, NULL});
    piece.node = pb_emit_anywhere(scope, pb_redirects_discard_output(scope, piece.node));
    piece.failed = call->state;
    /* bash would go on in the old directory. A plan cannot show both, so it ends, with the error.
     */
    piece.stops = call->mode == PB_MODE_FLOW && call->command->stands_alone && !scope->tested &&
                  (exists || g_ptr_array_find_with_equal_func(compiler->made, piece.succeeded.cwd,
                                                              g_str_equal, NULL));
    return piece;
}

static PbPiece compile_cd(PbScope *scope, const PbInvocation *call)
{
    const gsize offset = call->command->start;
    const char *const *operand = call->argv + 1 + (g_strcmp0(call->argv[1], "--") == 0);
    const char *target = *operand ? *operand : pb_state_get(scope, &call->state, offset, "HOME");
    const char *search_path = pb_state_get(scope, &call->state, offset, "CDPATH");

    if (!target || !*target || *target == '-' || (*operand && operand[1]) ||
        g_str_has_prefix(target, "//") || call->command->assignments->len > 0 ||
        (search_path && *search_path && *target != '/' && !g_str_has_prefix(target, "./")))
        return pb_builtin_refuse(scope, call);
    pb_compiler_check_text(scope, offset, target);
    return enter(scope, call, target,
                 *target == '/' ? "/" : pb_state_get_cwd(scope, &call->state, offset));
}

static PbPiece compile_export(PbScope *scope, const PbInvocation *call)
{
    const gsize offset = call->command->start;
    PbState state = call->state;

    if (!call->argv[1] || call->command->assignments->len > 0)
        return pb_builtin_refuse(scope, call);
    for (gsize i = 1; call->argv[i]; i++) {
        const char *word = call->argv[i];
        const gsize length = pb_shell_name_length(word);
        const char *name = pb_arena_take(scope->compiler->arena, g_strndup(word, length));

        if (length == 0 || (word[length] && word[length] != '='))
            return pb_builtin_refuse(scope, call);
        pb_state_assign(
            scope, &state, offset, name,
            word[length] ? word + length + 1 : pb_state_get(scope, &state, offset, name), TRUE);
    }
    return pb_piece_of(NULL, state);
}

const char *const *pb_shell_read_option(const char *const *words, const char *others,
                                        gboolean posix, PbState *state)
{
    static const struct {
        char letter;
        const char *name;
        PbShellOption option;
    } options[] = {
        {'e', "errexit", PB_OPTION_ERREXIT},
        {'u', "nounset", PB_OPTION_NOUNSET},
        {'\0', "pipefail", PB_OPTION_PIPEFAIL},
    };
    const char *word = *words++;

    if ((*word != '-' && *word != '+') || !word[1])
        return NULL;
    for (const char *letter = word + 1; *letter; letter++) {
        const char *name = *letter == 'o' && *words ? *words++ : "";
        unsigned option = 0;

        for (gsize i = 0; i < G_N_ELEMENTS(options); i++) {
            if (options[i].letter == *letter || g_str_equal(options[i].name, name))
                option = options[i].option;
        }
        if (option ? posix && option == PB_OPTION_PIPEFAIL : !strchr(others, *letter))
            return NULL;
        state->options = *word == '-' ? state->options | option : state->options & ~option;
        state->unsure_options &= ~option;
    }
    return words;
}

static PbPiece compile_set(PbScope *scope, const PbInvocation *call)
{
    const char *const *words = call->argv[1] ? call->argv + 1 : NULL;
    PbState state = call->state;

    /* -E only concerns traps on ERR, which do not compile. */
    while (words && *words)
        words = pb_shell_read_option(words, scope->posix ? "" : "E", scope->posix, &state);
    if (!words || call->command->assignments->len > 0)
        return pb_builtin_refuse(scope, call);
    return pb_piece_of(NULL, state);
}

static PbPiece compile_exit(PbScope *scope, const PbInvocation *call)
{
    const char *operand = call->argv[1];
    guint64 status = 0;
    PbPiece piece = {.stops = call->mode == PB_MODE_FLOW};

    if (!operand || call->argv[2] || scope->tested ||
        !g_ascii_string_to_unsigned(operand, 10, piece.stops, G_MAXUINT8, &status, NULL))
        return pb_builtin_refuse(scope, call);
    if (status == 0)
        return pb_piece_of(NULL, call->state);
    /* No plain program exits with a status of one's choice. */
    piece.node = pb_compile_utility(
        scope, call,
        status == 1
            ? (const char *[]){"false", NULL}
            : (const char *[]){"sh", "-c",
                               pb_arena_printf(scope->compiler->arena, "exit %s", operand), NULL});
    piece.failed = call->state;
    return piece;
}

static PbPiece compile_command(PbScope *scope, const PbInvocation *call)
{
    PbInvocation inner = *call;

    if (g_strcmp0(call->argv[1], "-v") == 0)
        return pb_utility_lookup(scope, call);
    if (!call->argv[1] || *call->argv[1] == '-' || find_builtin(call->argv[1]))
        return pb_builtin_refuse(scope, call);
    inner.argv++;
    return pb_compile_call(scope, &inner);
}

static const char use_printf[] = N_("use printf with %s, %d and the escapes \\n and \\t");
static const char use_test[] =
    N_("quote its variables, and use the operators that /usr/bin/test has");
static const char use_assignment[] = N_("write NAME=value or export NAME=value");
static const char use_job_id[] = N_("use --detach, then planctl wait or cancel with the job's id");

static const Builtin builtins[] = {
    {":", pb_utility_constant, 0, N_("put the assignment on a line of its own")},
    {"true", pb_utility_constant},
    {"false", pb_utility_constant},
    {"echo", pb_utility_echo, 0, use_printf},
    {"printf", pb_utility_printf, 0, use_printf},
    {"test", pb_utility_test, 0, use_test},
    {"[", pb_utility_test, 0, use_test},
    {"kill", pb_utility_kill, PB_EFFECT_READS_JOBS, N_("give a signal and process ids")},
    {"pwd", pb_utility_pwd, 0, N_("write pwd or pwd -P")},
    {"cd", compile_cd, PB_EFFECT_CHANGES_SHELL, N_("give one absolute directory and no option")},
    {"export", compile_export, PB_EFFECT_CHANGES_SHELL, N_("write export NAME=value")},
    {"set", compile_set, PB_EFFECT_CHANGES_SHELL,
     N_("only -e, -u and, in bash, -o pipefail compile; in place of -x, the result lists each "
        "step")},
    {"exit", compile_exit, PB_EFFECT_CHANGES_SHELL | PB_EFFECT_READS_STATUS,
     N_("write `|| exit`, or an exit with a number; only the last command can be `exit 0`")},
    {"command", compile_command, PB_EFFECT_CHANGES_SHELL, N_("write `command -v NAME`, with bash")},
    {"trap", NULL, PB_EFFECT_CHANGES_SHELL, N_("write one trap '…' EXIT, as a command of its own")},
    {"source", NULL, PB_EFFECT_CHANGES_SHELL, N_("export the variables that the file would set")},
    {".", NULL, PB_EFFECT_CHANGES_SHELL, N_("export the variables that the file would set")},
    {"eval", NULL, PB_EFFECT_CHANGES_SHELL | PB_EFFECT_READS_STATUS,
     N_("write the command itself")},
    {"exec", NULL, PB_EFFECT_CHANGES_SHELL, N_("leave out exec, and redirect a { } group")},
    {"read", NULL, 0, N_("write the value, or use a pipe")},
    {"type", NULL, 0, N_("use command -v")},
    {"unset", NULL, PB_EFFECT_CHANGES_SHELL, N_("use env -u NAME PROGRAM")},
    {"umask", NULL, PB_EFFECT_CHANGES_SHELL, N_("use install -m or chmod")},
    {"ulimit", NULL, PB_EFFECT_CHANGES_SHELL, N_("use prlimit, or --memory and --tasks")},
    {"pushd", NULL, PB_EFFECT_CHANGES_SHELL, N_("write (cd DIRECTORY && …)")},
    {"popd", NULL, PB_EFFECT_CHANGES_SHELL, N_("write (cd DIRECTORY && …)")},
    {"declare", NULL, PB_EFFECT_CHANGES_SHELL, use_assignment},
    {"typeset", NULL, PB_EFFECT_CHANGES_SHELL, use_assignment},
    {"readonly", NULL, PB_EFFECT_CHANGES_SHELL, use_assignment},
    {"local", NULL, PB_EFFECT_CHANGES_SHELL, use_assignment},
    {"let", NULL, PB_EFFECT_CHANGES_SHELL, use_assignment},
    {"wait", NULL, PB_EFFECT_READS_JOBS, use_job_id},
    {"jobs", NULL, PB_EFFECT_READS_JOBS, use_job_id},
    {"disown", NULL, PB_EFFECT_READS_JOBS, use_job_id},
    {"bg", NULL, PB_EFFECT_READS_JOBS, use_job_id},
    {"fg", NULL, PB_EFFECT_READS_JOBS, use_job_id},
    {"break"},
    {"continue"},
};

static const Builtin *find_builtin(const char *name)
{
    static const Builtin other = {"", NULL, PB_EFFECT_CHANGES_SHELL};
    static const char *const others[] = {
        "alias",     "bind",   "builtin", "caller", "compgen", "complete", "compopt", "dirs",
        "enable",    "fc",     "getopts", "hash",   "help",    "history",  "logout",  "mapfile",
        "readarray", "return", "shift",   "shopt",  "suspend", "times",    "unalias", NULL};

    for (gsize i = 0; i < G_N_ELEMENTS(builtins); i++) {
        if (g_str_equal(builtins[i].name, name))
            return &builtins[i];
    }
    return g_strv_contains(others, name) ? &other : NULL;
}

gboolean pb_shell_is_builtin(const char *name)
{
    return find_builtin(name) != NULL;
}

unsigned pb_shell_get_effects(const char *name, const char *option)
{
    static const char *const wrappers[] = {"command", "env", "exec", "nice", "nohup", NULL};
    const Builtin *builtin = name ? find_builtin(name) : NULL;
    const gboolean dash_v = g_strcmp0(option, "-v") == 0;

    if (!name || (dash_v && g_str_equal(name, "printf")))
        return PB_EFFECT_CHANGES_SHELL;
    if (pb_shell_is_sudo(name) ||
        (option && pb_shell_is_sudo(option) && g_strv_contains(wrappers, name)))
        return PB_EFFECT_CALLS_SUDO | (builtin ? builtin->effects : 0);
    if (!builtin || (dash_v && g_str_equal(name, "command")))
        return 0;
    /* With a number, exit does not read the status. */
    return option && g_str_equal(name, "exit") ? PB_EFFECT_CHANGES_SHELL : builtin->effects;
}

gboolean pb_compile_builtin(PbScope *scope, const PbInvocation *call, PbPiece *piece)
{
    const Builtin *builtin = find_builtin(call->argv[0]);

    if (builtin)
        *piece = builtin->compile ? builtin->compile(scope, call) : pb_builtin_refuse(scope, call);
    return builtin != NULL;
}
