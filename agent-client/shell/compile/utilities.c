#include "agent-client/shell/compile/utilities.h"

#include "agent-client/shell/compile/program.h"
#include "agent-client/shell/compile/search.h"
#include "agent-client/shell/model/changes.h"
#include "agent-client/shell/model/cwd.h"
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
    pb_changes_add(scope, PB_CHANGE_ELSEWHERE, NULL, NULL);
    return pb_utility_run(scope, call, call->argv);
}

PbPiece pb_utility_pwd(PbScope *scope, const PbInvocation *call)
{
    const gsize offset = call->command->start;
    const PbShellDirectory *directory = call->state.directory;
    const char *pwd = pb_cwd_get_pwd(scope, &call->state, offset);

    if (call->argv[1] && (!g_str_equal(call->argv[1], "-P") || call->argv[2]))
        return pb_builtin_refuse(scope, call);
    /* bash resolves $PWD, where the program asks the kernel. */
    if (call->argv[1])
        pb_cwd_get_live_pwd(scope, &call->state, offset);
    else if (scope->compiler->changes || !directory || !g_str_equal(directory->trace.real, pwd))
        return print_line(scope, call, pwd);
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
    if (pb_search_is_outdated(scope, &call->environment, name))
        pb_compiler_refuse(scope, call->command->start, PB_REFUSAL_UNSURE_PROGRAM,
                           pb_compiler_excerpt(scope, name));
    if (search_path && !scope->user && !g_str_equal(search_path, PB_DEFAULT_PATH))
        pb_state_put(scope, &lookup.environment, (PbVariable){"PATH", search_path, TRUE});
    lookup.argv = (const char *[]){which, name, NULL};
    return pb_compile_program(scope, &lookup);
}
