#include "agent-client/shell/compile/utilities.h"

#include "agent-client/shell/compile/program.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/vocabulary.h"
#include "plan/language/bounds.h"

#include <string.h>

PbPiece pb_utility_run(const PbScope *scope, const PbInvocation *call, const char *const *argv)
{
    return pb_piece_of(pb_compile_utility(scope, call, argv), call->state);
}

static PbPiece print_line(const PbScope *scope, const PbInvocation *call, const char *line)
{
    return pb_utility_run(scope, call, (const char *[]){"printf", "%s\\n", line, NULL});
}

PbPiece pb_utility_constant(PbScope *scope, const PbInvocation *call)
{
    const char *argv[] = {g_str_equal(call->argv[0], "false") ? "false" : "true", NULL};

    if (*call->argv[0] == ':' && scope->posix && call->command->assignments->len > 0)
        return pb_builtin_refuse(scope, call);
    return pb_utility_run(scope, call, argv);
}

PbPiece pb_utility_kill(PbScope *scope, const PbInvocation *call)
{
    for (gsize i = 1; call->argv[i]; i++) {
        if (*call->argv[i] == '%' || g_ascii_strcasecmp(call->argv[i], "-l") == 0)
            return pb_builtin_refuse(scope, call);
    }
    scope->compiler->files_may_differ = TRUE;
    return pb_utility_run(scope, call, call->argv);
}

PbPiece pb_utility_pwd(PbScope *scope, const PbInvocation *call)
{
    const char *cwd = pb_state_get_cwd(scope, &call->state, call->command->start);
    g_autofree char *real = scope->compiler->world->resolve(cwd);

    if (call->argv[1])
        return g_str_equal(call->argv[1], "-P") && !call->argv[2]
                   ? pb_utility_run(scope, call, call->argv)
                   : pb_builtin_refuse(scope, call);
    if (scope->compiler->files_may_differ || g_strcmp0(real, cwd) != 0)
        return print_line(scope, call, cwd);
    return pb_utility_run(scope, call, call->argv);
}

PbPiece pb_utility_lookup(PbScope *scope, const PbInvocation *call)
{
    static const char *const keywords[] = {"!",        "[[",    "]]",   "case",   "coproc", "do",
                                           "done",     "elif",  "else", "esac",   "fi",     "for",
                                           "function", "if",    "in",   "select", "then",   "time",
                                           "until",    "while", "{",    "}",      NULL};
    static const char which[] = "/usr/bin/which";
    const char *name = call->argv[2];
    PbInvocation lookup = *call;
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
