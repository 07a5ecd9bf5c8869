#include "agent-client/shell/compile/builtins.h"

#include "agent-client/shell/compile/cd.h"
#include "agent-client/shell/compile/condition.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/compile/print.h"
#include "agent-client/shell/compile/umask.h"
#include "agent-client/shell/compile/utilities.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/vocabulary.h"

#include <string.h>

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

static PbPiece compile_set(PbScope *scope, const PbInvocation *call)
{
    const char *const *words = call->argv[1] ? call->argv + 1 : NULL;
    PbState state = call->state;

    while (words && *words)
        words = pb_state_read_option(words, "", scope->posix, &state);
    if (!words || call->command->assignments->len > 0)
        return pb_builtin_refuse(scope, call);
    return pb_piece_of(NULL, state);
}

/* Without a number it depends on what comes before it, so flow.c takes that form. */
static PbPiece compile_exit(PbScope *scope, const PbInvocation *call)
{
    const char *operand = call->argv[1];
    guint64 status = 0;

    if (!operand || call->argv[2] ||
        !g_ascii_string_to_unsigned(operand, 10, 0, G_MAXUINT8, &status, NULL))
        return pb_builtin_refuse(scope, call);
    if (status == 0 && pb_piece_ends_shell(scope, call->mode))
        return pb_piece_of(NULL, call->state);
    return pb_piece_leave(scope, pb_emit_exit(scope, (int)status), call->state);
}

static PbPiece compile_command(PbScope *scope, const PbInvocation *call)
{
    PbInvocation inner = *call;

    if (g_strcmp0(call->argv[1], "-v") == 0)
        return pb_utility_lookup(scope, call);
    if (!call->argv[1] || *call->argv[1] == '-' || pb_shell_is_builtin(call->argv[1]))
        return pb_builtin_refuse(scope, call);
    inner.argv++;
    return call->descent->call(scope, &inner);
}

static const struct {
    const char *name;
    PbPiece (*compile)(PbScope *scope, const PbInvocation *call);
} COMPILERS[] = {
    {":", pb_utility_constant}, {"true", pb_utility_constant}, {"false", pb_utility_constant},
    {"echo", pb_utility_echo},  {"printf", pb_utility_printf}, {"test", pb_utility_test},
    {"[", pb_utility_test},     {"kill", pb_utility_kill},     {"pwd", pb_utility_pwd},
    {"cd", pb_builtin_cd},      {"umask", pb_builtin_umask},   {"export", compile_export},
    {"set", compile_set},       {"exit", compile_exit},        {"command", compile_command},
};

PbPiece pb_compile_builtin(PbScope *scope, const PbInvocation *call)
{
    for (gsize i = 0; i < G_N_ELEMENTS(COMPILERS); i++) {
        if (g_str_equal(COMPILERS[i].name, call->argv[0]))
            return COMPILERS[i].compile(scope, call);
    }
    return pb_builtin_refuse(scope, call);
}
