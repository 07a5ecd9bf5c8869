/* Builtins that become the program of the same name, wherever that does the same. */
#include "agent-client/shell/compiler.h"

#include "plan/bounds.h"

#include <string.h>

static PbPiece run_utility(const PbScope *scope, const PbCall *call, const char *const *argv)
{
    return pb_piece_of(pb_compile_utility(scope, call, argv), call->state);
}

static PbPiece print_line(const PbScope *scope, const PbCall *call, const char *line)
{
    return run_utility(scope, call, (const char *[]){"printf", "%s\\n", line, NULL});
}

/* A program that is given only one of these answers it; the builtin would not. */
static gboolean asks_for_help(const char *const *argv)
{
    return argv[1] && !argv[2] &&
           (g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "--version"));
}

PbPiece pb_utility_constant(PbScope *scope, const PbCall *call)
{
    const char *argv[] = {g_str_equal(call->argv[0], "false") ? "false" : "true", NULL};

    if (*call->argv[0] == ':' && scope->posix && call->command->assignments->len > 0)
        return pb_builtin_refuse(scope, call);
    return run_utility(scope, call, argv);
}

static gboolean has_escape(const char *const *words, const char *letters)
{
    for (gsize i = 0; words[i]; i++) {
        for (const char *at = words[i]; (at = strchr(at, '\\')) && at[1]; at += 2) {
            if (!strchr(letters, at[1]))
                return TRUE;
        }
    }
    return FALSE;
}

PbPiece pb_utility_echo(PbScope *scope, const PbCall *call)
{
    const char *const *argv = call->argv;
    gboolean escapes = scope->posix;

    if (asks_for_help(argv))
        return print_line(scope, call, argv[1]);
    for (gsize i = 1; argv[i] && *argv[i] == '-'; i++) {
        if (!argv[i][1] || argv[i][1 + strspn(argv[i] + 1, "neE")])
            break;
        if (scope->posix && (i > 1 || !g_str_equal(argv[i], "-n")))
            return pb_builtin_refuse(scope, call);
        escapes |= strchr(argv[i], 'e') != NULL;
    }
    if (escapes && has_escape(argv, scope->posix ? "" : "\\abcefnrtv0"))
        return pb_builtin_refuse(scope, call);
    return run_utility(scope, call, argv);
}

static gboolean is_plain_number(const char *text)
{
    const char *digits = text + (*text == '-');
    const gsize most = 18;

    return *digits && strlen(digits) <= most && !digits[strspn(digits, G_CSET_DIGITS)] &&
           (*digits != '0' || !digits[1]);
}

/* Gives the letter of each conversion, or NULL for a format beyond what both printfs share. */
static const char *read_conversions(const PbScope *scope, const char *format)
{
    GString *letters = pb_arena_string(scope->compiler->arena);

    for (const char *at = format; *at; at++) {
        if (*at == '\\' && at[1] == 'x' && !scope->posix && g_ascii_isxdigit(at[2]))
            continue;
        if (*at == '\\' && (!*++at || !strchr("\\abfnrtv01234567", *at)))
            return NULL;
        if (*at != '%' || *++at == '%')
            continue;
        at += *at == '-';
        if (*at == '0' && at[strspn(at, G_CSET_DIGITS)] != 'd')
            return NULL;
        at += strspn(at, G_CSET_DIGITS);
        if (*at == '.' && g_ascii_isdigit(at[1]))
            at += 1 + strspn(at + 1, G_CSET_DIGITS);
        if (!*at || !strchr("sdiuxXof", *at))
            return NULL;
        g_string_append_c(letters, *at);
    }
    return letters->str;
}

PbPiece pb_utility_printf(PbScope *scope, const PbCall *call)
{
    const gboolean dashes = g_strcmp0(call->argv[1], "--") == 0;
    const char *const *format = call->argv + 1 + dashes;
    const char *letters = *format ? read_conversions(scope, *format) : NULL;

    if (!letters || (**format == '-' && !dashes) || (!*letters && format[1]))
        return pb_builtin_refuse(scope, call);
    for (gsize i = 0; format[i + 1]; i++) {
        const char letter = letters[i % strlen(letters)];

        if (letter != 's' && letter != 'f' && !is_plain_number(format[i + 1]))
            return pb_builtin_refuse(scope, call);
    }
    return run_utility(scope, call, call->argv);
}

PbPiece pb_utility_test(PbScope *scope, const PbCall *call)
{
    static const char *const shell_only[] = {"-v", "-R", "-l", "<", ">", NULL};
    const char *const *argv = call->argv;

    for (gsize i = 1; argv[i]; i++) {
        const gboolean starts =
            i == 1 || g_str_equal(argv[i - 1], "!") || g_str_equal(argv[i - 1], "(");

        if (g_strv_contains(shell_only, argv[i]) || (scope->posix && g_str_equal(argv[i], "==")) ||
            (starts && (g_str_equal(argv[i], "-a") || g_str_equal(argv[i], "-o"))))
            return pb_builtin_refuse(scope, call);
    }
    pb_state_get_cwd(scope, &call->state, call->command->start);
    return *argv[0] == '[' && asks_for_help(argv) ? pb_builtin_refuse(scope, call)
                                                  : run_utility(scope, call, argv);
}

PbPiece pb_utility_kill(PbScope *scope, const PbCall *call)
{
    for (gsize i = 1; call->argv[i]; i++) {
        if (*call->argv[i] == '%' || g_ascii_strcasecmp(call->argv[i], "-l") == 0)
            return pb_builtin_refuse(scope, call);
    }
    scope->compiler->files_may_differ = TRUE;
    return run_utility(scope, call, call->argv);
}

PbPiece pb_utility_pwd(PbScope *scope, const PbCall *call)
{
    const char *cwd = pb_state_get_cwd(scope, &call->state, call->command->start);
    g_autofree char *real = scope->compiler->world->resolve(cwd);

    if (call->argv[1])
        return g_str_equal(call->argv[1], "-P") && !call->argv[2]
                   ? run_utility(scope, call, call->argv)
                   : pb_builtin_refuse(scope, call);
    if (scope->compiler->files_may_differ || g_strcmp0(real, cwd) != 0)
        return print_line(scope, call, cwd);
    return run_utility(scope, call, call->argv);
}

PbPiece pb_utility_lookup(PbScope *scope, const PbCall *call)
{
    static const char *const keywords[] = {"!",        "[[",    "]]",   "case",   "coproc", "do",
                                           "done",     "elif",  "else", "esac",   "fi",     "for",
                                           "function", "if",    "in",   "select", "then",   "time",
                                           "until",    "while", "{",    "}",      NULL};
    static const char which[] = "/usr/bin/which";
    const char *name = call->argv[2];
    PbCall lookup = *call;
    const char *search_path = pb_state_get(scope, &call->environment, call->command->start, "PATH");

    if (!name || call->argv[3] || !*name || *name == '-' || g_strv_contains(keywords, name) ||
        (scope->posix && pb_shell_is_builtin(name)))
        return pb_builtin_refuse(scope, call);
    if (pb_shell_is_builtin(name))
        return print_line(scope, call, name);
    /* dash answers 127 for a missing program, where `which` answers 1. */
    if ((scope->posix && !scope->tested) ||
        scope->compiler->world->inspect(which) != PB_PATH_PROGRAM)
        return pb_builtin_refuse(scope, call);
    if (search_path && !scope->user && !g_str_equal(search_path, PB_DEFAULT_PATH))
        pb_state_put(scope, &lookup.environment, (PbVariable){"PATH", search_path, TRUE});
    lookup.argv = (const char *[]){which, name, NULL};
    return pb_piece_of(pb_compile_program(scope, &lookup), call->state);
}
