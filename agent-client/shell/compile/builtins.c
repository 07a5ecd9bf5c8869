#include "agent-client/shell/compile/builtins.h"

#include "agent-client/shell/compile/condition.h"
#include "agent-client/shell/compile/nodes.h"
#include "agent-client/shell/compile/print.h"
#include "agent-client/shell/compile/program.h"
#include "agent-client/shell/compile/redirect.h"
#include "agent-client/shell/compile/utilities.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/vocabulary.h"

#include <string.h>
#include <unistd.h>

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

static PbPiece compile_set(PbScope *scope, const PbInvocation *call)
{
    const char *const *words = call->argv[1] ? call->argv + 1 : NULL;
    PbState state = call->state;

    /* -E only concerns traps on ERR, which do not compile. */
    while (words && *words)
        words = pb_state_read_option(words, scope->posix ? "" : "E", scope->posix, &state);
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
    {"cd", compile_cd},         {"export", compile_export},    {"set", compile_set},
    {"exit", compile_exit},     {"command", compile_command},
};

PbPiece pb_compile_builtin(PbScope *scope, const PbInvocation *call)
{
    for (gsize i = 0; i < G_N_ELEMENTS(COMPILERS); i++) {
        if (g_str_equal(COMPILERS[i].name, call->argv[0]))
            return COMPILERS[i].compile(scope, call);
    }
    return pb_builtin_refuse(scope, call);
}
