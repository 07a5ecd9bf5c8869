#include "agent-client/shell/compile/program.h"

#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/compile/search.h"
#include "agent-client/shell/model/footprint.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/vocabulary.h"
#include "plan/language/bounds.h"
#include "plan/language/environment.h"

#include <glib/gi18n.h>
#include <string.h>

/* A variable that setenv does not take goes to `words` as NAME=VALUE, or nowhere if that is NULL.
 */
static GPtrArray *sort_variables(const PbScope *scope, const PbInvocation *call,
                                 gboolean passes_path, GPtrArray *words)
{
    PbArena *arena = scope->compiler->arena;
    const GPtrArray *variables = pb_state_list(scope, &call->environment);
    GPtrArray *allowed = pb_arena_array(arena);

    for (guint i = 0; i < variables->len; i++) {
        const PbVariable *variable = variables->pdata[i];
        const gboolean is_path = g_str_equal(variable->name, "PATH");
        const char *value;

        if (!variable->exported || (variable->inherited && !(is_path && passes_path)) ||
            (!words && (is_path || !pb_environment_is_builtin(variable->name, "C"))))
            continue;
        value = pb_state_get(scope, &call->environment, call->command->start, variable->name);
        if (!value || !pb_compiler_check_text(scope, call->command->start, value))
            continue;
        if (is_path ? !scope->user : pb_environment_is_builtin(variable->name, value))
            g_ptr_array_add(allowed, (gpointer)variable);
        else if (words)
            g_ptr_array_add(words, pb_arena_printf(arena, "%s=%s", variable->name, value));
    }
    return allowed;
}

static JsonObject *emit(const PbScope *scope, const GPtrArray *words)
{
    for (guint i = 0; i < words->len; i++) {
        if (strlen(words->pdata[i]) > PB_MAX_ARGUMENT_BYTES)
            pb_compiler_fail(scope, scope->offset,
                             _("an argument is longer than %d bytes: pass the text as input"),
                             PB_MAX_ARGUMENT_BYTES);
        pb_compiler_check_text(scope, scope->offset, words->pdata[i]);
    }
    return scope->compiler->error ? NULL : pb_emit_run(scope, (const char *const *)words->pdata);
}

static JsonObject *set_variables(const PbScope *scope, const GPtrArray *variables, JsonObject *node)
{
    if (variables->len > PB_MAX_NODE_DEPTH)
        pb_compiler_fail(scope, scope->offset, _("too many variables are exported here"));
    for (guint i = variables->len; i-- > 0 && !scope->compiler->error;) {
        const PbVariable *variable = variables->pdata[i];

        node = pb_emit_setenv(scope, variable->name, variable->value, node);
    }
    return node;
}

/* A shell that is not opened up goes by these in its cd, and an unknown program may be a script.
 * Another user's step keeps its plain form for the rules that match it. */
static void pass_directories(const PbScope *scope, const PbInvocation *call, GPtrArray *words)
{
    const PbState *state = &call->state;
    const PbShellDirectory *directory = state->directory;
    const PbVariable *old = pb_state_find(state, "OLDPWD");
    const gboolean shell = pb_shell_is_shell(call->argv[0]);
    PbArena *arena = scope->compiler->arena;
    gboolean goes_back = FALSE;

    if (!directory || !state->pwd || (scope->user && (call->skips_builtins || !shell)))
        return;
    if (shell ? directory->trace.has_link || !g_str_equal(state->pwd, directory->trace.real)
              : directory->trace.has_link && !pb_footprint_is_known(call->argv[0]))
        g_ptr_array_add(words, pb_arena_printf(arena, "PWD=%s", state->pwd));
    for (gsize i = 1; shell && call->argv[i]; i++)
        goes_back |= strstr(call->argv[i], "cd -") || strstr(call->argv[i], "OLDPWD");
    if (goes_back && pb_state_get(scope, state, scope->offset, "OLDPWD"))
        g_ptr_array_add(words, pb_arena_printf(arena, "OLDPWD=%s", old->value));
}

static gboolean sets_path(const PbInvocation *call)
{
    return pb_state_find(&call->state, "PATH") != pb_state_find(&call->environment, "PATH");
}

PbPiece pb_compile_program(const PbScope *scope, const PbInvocation *call)
{
    const gsize offset = call->command->start;
    const char *name = call->argv[0];
    const char *base = strrchr(name, '/') ? strrchr(name, '/') + 1 : name;
    const PbSearch search = pb_search_program(scope, call);
    GPtrArray *words = pb_arena_array(scope->compiler->arena);
    const GPtrArray *variables = sort_variables(scope, call, search.passes_path, words);
    PbState state = call->state;
    JsonObject *step;

    if (!*base || g_str_equal(base, ".") || g_str_equal(base, "..") || *name == '%')
        pb_compiler_fail(scope, offset, _("%s is not a program's name"),
                         pb_compiler_excerpt(scope, name));
    pass_directories(scope, call, words);
    if (words->len > 0 || search.found_at_start) {
        if (strchr(search.program, '=') || *search.program == '-')
            pb_compiler_refuse(scope, offset, PB_REFUSAL_ODD_PROGRAM_NAME, NULL);
        g_ptr_array_insert(words, 0, (gpointer) "env");
    }
    g_ptr_array_add(words, (gpointer)search.program);
    for (gsize i = 1; call->argv[i]; i++)
        g_ptr_array_add(words, (gpointer)call->argv[i]);
    step = emit(scope, words);
    if (!step)
        return pb_piece_of(NULL, state);
    pb_mark_need(scope, step, &state, PB_NEED_DIRECTORY);
    pb_mark_need(scope, step, &state, PB_NEED_UMASK);
    if (search.missing && words->pdata[0] == search.program)
        pb_mark_node(scope, step)->missing = name;
    if (search.remembered && !sets_path(call))
        pb_search_remember(scope, &state, name, search.remembered);
    pb_footprint_add_command(scope, &state, call->argv);
    return pb_piece_of(set_variables(scope, variables, step), state);
}

JsonObject *pb_compile_utility(const PbScope *scope, const PbInvocation *call,
                               const char *const *argv)
{
    static const char *const placeless[] = {"echo", "false", "kill", "printf", "true", NULL};
    GPtrArray *words = pb_arena_array(scope->compiler->arena);
    JsonObject *step;

    for (gsize i = 0; argv[i]; i++)
        g_ptr_array_add(words, (gpointer)argv[i]);
    step = emit(scope, words);
    if (step && !g_strv_contains(placeless, argv[0]))
        pb_mark_need(scope, step, &call->state, PB_NEED_DIRECTORY);
    return set_variables(scope, sort_variables(scope, call, FALSE, NULL), step);
}
