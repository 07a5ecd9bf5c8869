#include "agent-client/shell/compile/builtins.h"

#include "agent-client/shell/compile/cases.h"
#include "agent-client/shell/compile/cd.h"
#include "agent-client/shell/compile/condition.h"
#include "agent-client/shell/compile/declare.h"
#include "agent-client/shell/compile/functions.h"
#include "agent-client/shell/compile/lookup.h"
#include "agent-client/shell/compile/loops.h"
#include "agent-client/shell/compile/print.h"
#include "agent-client/shell/compile/program.h"
#include "agent-client/shell/compile/read.h"
#include "agent-client/shell/compile/source.h"
#include "agent-client/shell/compile/trap.h"
#include "agent-client/shell/compile/umask.h"
#include "agent-client/shell/model/changes.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/vocabulary.h"

#include <string.h>

static PbPiece compile_constant(PbScope *scope, const PbInvocation *call)
{
    if (*call->argv[0] == ':' && scope->posix && call->command->assignments->len > 0)
        return pb_builtin_refuse(scope, call);
    return pb_piece_of(pb_emit_status(scope, *call->argv[0] == 'f'), call->state);
}

static PbPiece compile_kill(PbScope *scope, const PbInvocation *call)
{
    for (gsize i = 1; call->argv[i]; i++) {
        if (*call->argv[i] == '%' || g_ascii_strcasecmp(call->argv[i], "-l") == 0)
            return pb_builtin_refuse(scope, call);
    }
    pb_changes_add(scope, PB_CHANGE_ELSEWHERE, NULL, NULL);
    return pb_piece_of(pb_compile_utility(scope, call, call->words), call->state);
}

static PbPiece compile_set(PbScope *scope, const PbInvocation *call)
{
    const char *const *words = call->argv[1] ? call->argv + 1 : NULL;
    PbState state = call->state;
    JsonObject *node = NULL;

    while (words && *words && (**words == '-' || **words == '+') && !g_str_equal(*words, "--"))
        words = pb_state_read_option(words, "", scope->posix, &state);
    if (!words || call->command->assignments->len > 0 ||
        (*words && g_str_equal(*words, PB_UNKNOWN)))
        return pb_builtin_refuse(scope, call);
    if (*words) {
        const PbTerm *const *arguments =
            call->words + (words - call->argv) + g_str_equal(*words, "--");
        PbVariable variable =
            pb_state_prepare(scope, &state, PB_ARGUMENTS, pb_term_apply(scope, "list", arguments));

        variable.attributes = PB_ATTRIBUTE_ARRAY;
        node = pb_state_bind(scope, &state, variable);
    }
    return pb_piece_of(node, state);
}

static PbPiece compile_shopt(PbScope *scope, const PbInvocation *call)
{
    PbState state = call->state;

    if (scope->posix || !call->argv[1] || !PB_IS_ONE_OF(call->argv[1], "-s", "-u") ||
        !call->argv[2])
        return pb_builtin_refuse(scope, call);
    for (const char *const *name = call->argv + 2; *name; name++) {
        const unsigned option = g_str_equal(*name, "nullglob")          ? PB_SET_NULLGLOB
                                : g_str_equal(*name, "inherit_errexit") ? PB_SET_INHERIT_ERREXIT
                                                                        : 0;

        if (!option)
            return pb_builtin_refuse(scope, call);
        state.options = call->argv[1][1] == 's' ? state.options | option : state.options & ~option;
        state.unsure_options &= ~option;
    }
    return pb_piece_of(NULL, state);
}

/* A script's aliases are never expanded. */
static PbPiece compile_alias(PbScope *scope, const PbInvocation *call)
{
    if (scope->posix || !call->argv[1] || call->argv[2] || *call->argv[1] == '-' ||
        strcspn(call->argv[1], "=") == 0 || !strchr(call->argv[1], '='))
        return pb_builtin_refuse(scope, call);
    return pb_piece_of(NULL, call->state);
}

/* command and builtin. */
static PbPiece compile_command(PbScope *scope, const PbInvocation *call)
{
    const char *name = call->argv[1];
    PbInvocation inner = pb_invocation_skip(call, 1);

    if (*call->argv[0] == 'c' && name && PB_IS_ONE_OF(name, "-v", "-V"))
        return pb_builtin_lookup(scope, call);
    if (!name || *name == '-' || (*call->argv[0] == 'b' && !pb_shell_is_builtin(name)) ||
        PB_IS_ONE_OF(name, "command", "builtin"))
        return pb_builtin_refuse(scope, call);
    inner.skips_functions = TRUE;
    return call->descent->call(scope, &inner);
}

/* The program takes the shell's place, so nothing follows it, not even a trap. */
static PbPiece compile_exec(PbScope *scope, const PbInvocation *call)
{
    PbInvocation inner = pb_invocation_skip(call, 1);
    PbState state = call->state;
    JsonObject *untrap = NULL;
    JsonObject *node;

    if (!call->argv[1] || *call->argv[1] == '-')
        return pb_builtin_refuse(scope, call);
    if (pb_state_read(scope, &state, call->command->start, PB_TRAP)) {
        pb_piece_leave(scope, NULL, state);
        untrap = pb_state_assign(scope, &state, PB_TRAP, pb_term_text(scope, ""));
    }
    inner.skips_builtins = TRUE;
    node = pb_emit_then(scope, untrap,
                        pb_emit_something(scope, call->descent->call(scope, &inner).node));
    if (pb_piece_ends_shell(scope, call->mode) && !scope->in_trap)
        return pb_piece_of(node, state);
    return pb_piece_leave(scope, pb_emit_then(scope, node, pb_emit_exit(scope, NULL)), state);
}

static const struct {
    const char *name;
    PbPiece (*compile)(PbScope *scope, const PbInvocation *call);
    gboolean takes_values; /* in its words, which otherwise must be known */
} COMPILERS[] = {
    {":", compile_constant, TRUE},
    {"true", compile_constant, TRUE},
    {"false", compile_constant, TRUE},
    {"echo", pb_builtin_echo, TRUE},
    {"printf", pb_builtin_printf, TRUE},
    {"test", pb_builtin_test, TRUE},
    {"[", pb_builtin_test, TRUE},
    {"kill", compile_kill, TRUE},
    {"pwd", pb_builtin_pwd},
    {"cd", pb_builtin_cd, TRUE},
    {"pushd", pb_builtin_pushd, TRUE},
    {"popd", pb_builtin_popd},
    {"umask", pb_builtin_umask},
    {"export", pb_builtin_declare, TRUE},
    {"declare", pb_builtin_declare, TRUE},
    {"typeset", pb_builtin_declare, TRUE},
    {"local", pb_builtin_declare, TRUE},
    {"readonly", pb_builtin_declare, TRUE},
    {"unset", pb_builtin_unset},
    {"shift", pb_builtin_shift, TRUE},
    {"let", pb_builtin_let, TRUE},
    {"set", compile_set, TRUE},
    {"shopt", compile_shopt},
    {"alias", compile_alias, TRUE},
    {"exit", pb_builtin_leave, TRUE},
    {"return", pb_builtin_leave, TRUE},
    {"break", pb_builtin_break},
    {"continue", pb_builtin_break},
    {"trap", pb_builtin_trap, TRUE},
    {"read", pb_builtin_read, TRUE},
    {"mapfile", pb_builtin_mapfile},
    {"readarray", pb_builtin_mapfile},
    {"source", pb_builtin_source, TRUE},
    {".", pb_builtin_source, TRUE},
    {"command", compile_command, TRUE},
    {"builtin", compile_command, TRUE},
    {"type", pb_builtin_lookup, TRUE},
    {"hash", pb_builtin_lookup, TRUE},
    {"exec", compile_exec, TRUE},
};

PbPiece pb_compile_builtin(PbScope *scope, const PbInvocation *call)
{
    const PbTerm *unknown = pb_invocation_find_unknown(call);

    for (gsize i = 0; i < G_N_ELEMENTS(COMPILERS); i++) {
        if (!g_str_equal(COMPILERS[i].name, call->argv[0]))
            continue;
        if (unknown && !COMPILERS[i].takes_values)
            return pb_compile_cases(scope, call, unknown, PB_REFUSAL_LATE_OPERAND);
        return COMPILERS[i].compile(scope, call);
    }
    return pb_builtin_refuse(scope, call);
}
