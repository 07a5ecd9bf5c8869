#include "agent-client/shell/compile/nested.h"

#include "agent-client/shell/compile/cases.h"
#include "agent-client/shell/compile/search.h"
#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/vocabulary.h"

#include <string.h>

/* Returns the script and the arguments after it, or NULL if this is no plain `sh -c`. */
static const char *const *read_shell_options(const char *const *words, gboolean posix,
                                             PbState *state)
{
    static const char *const harmless[] = {"--login", "--noprofile", "--norc", NULL};
    gboolean has_script = FALSE;

    while (!posix && *words && g_strv_contains(harmless, *words))
        words++;
    while (words && *words && (**words == '-' || **words == '+')) {
        if (g_str_equal(*words, "--"))
            return has_script && words[1] ? words + 1 : NULL;
        has_script |= strchr(*words, 'c') != NULL;
        words = pb_state_read_option(words, "cl", posix, state);
    }
    return has_script && words && *words ? words : NULL;
}

static void inherit(const PbScope *scope, const PbInvocation *call, const PbTerm *const *arguments,
                    PbState *state)
{
    const GPtrArray *variables = pb_state_list(scope, &call->environment);

    for (guint i = 0; i < variables->len; i++) {
        const PbVariable *variable = variables->pdata[i];

        if ((variable->exported || g_str_equal(variable->name, "OLDPWD")) &&
            (variable->term || variable->unsure) && !(variable->attributes & PB_ATTRIBUTE_ARRAY) &&
            !g_str_equal(variable->name, "IFS"))
            pb_state_put(scope, state,
                         (PbVariable){variable->name, NULL, variable->exported, variable->inherited,
                                      variable->unsure || variable->may_be_outer,
                                      .term = variable->term});
    }
    pb_state_note_place(scope, state);
    if (!arguments[0])
        return;

    const PbTerm *all = pb_term_apply(scope, "list", arguments);

    pb_state_put(scope, state,
                 (PbVariable){"0", .term = PB_TERM(scope, "item", all, pb_term_number(scope, 0))});
    pb_state_put(scope, state,
                 (PbVariable){PB_ARGUMENTS, .attributes = PB_ATTRIBUTE_ARRAY,
                              .term = PB_TERM(scope, "slice", all, pb_term_number(scope, 1))});
}

/* A variable's term must not still wait for the splitting of the word that it came from. */
static const PbTerm *const *keep_arguments(const PbScope *scope, const PbTerm *const *words,
                                           JsonObject **nodes)
{
    GPtrArray *kept = pb_arena_array(scope->compiler->arena);

    for (; *words; words++)
        g_ptr_array_add(kept, (gpointer)pb_emit_snapshot(scope, nodes, PB_ARGUMENTS, *words));
    return (const PbTerm *const *)kept->pdata;
}

/* Such a variable would change what the shell does before its script starts. */
static gboolean has_special_variable(const PbScope *scope, const PbState *state)
{
    const GPtrArray *variables = pb_state_list(scope, state);

    for (guint i = 0; i < variables->len; i++) {
        const PbVariable *variable = variables->pdata[i];

        if (variable->exported && pb_state_is_special(variable->name))
            return TRUE;
    }
    return FALSE;
}

gboolean pb_compile_inner_shell(PbScope *scope, const PbInvocation *call, PbPiece *piece)
{
    PbCompiler *compiler = scope->compiler;
    PbScope inner = {compiler, .user = scope->user,
                     .posix = !pb_shell_names_program(call->argv[0], "bash"),
                     .repeats = scope->repeats};
    const PbChange *changes = compiler->changes;
    PbState state = {TRUE, call->state.directory, .umask = call->state.umask,
                     .status = pb_term_number(scope, 0),
                     .has_other_name = call->state.has_other_name};
    JsonObject *nodes = NULL;
    const char *const *script;

    /* Only a real shell lets a pipe's stages share a terminal. */
    if (!pb_shell_is_shell(call->argv[0]) || compiler->options->terminal)
        return FALSE;
    script = read_shell_options(call->argv + 1, inner.posix, &state);
    if (!script || has_special_variable(scope, &call->environment) ||
        pb_search_is_shadowed(scope, call))
        return FALSE;
    const PbTerm *const *words = call->words + (script - call->argv);

    /* A script that is not known now stays the argument of a real shell, and is shown when it is.
     */
    if (!pb_term_get_text(*words)) {
        if (pb_cases_are_known(scope, *words))
            *piece = pb_compile_cases(scope, call, *words, PB_REFUSAL_LATE_OPERAND);
        return pb_cases_are_known(scope, *words);
    }
    /* A part on its own would lose the arguments, and dash is not what `system` calls sh. */
    inner.allow_opaque =
        scope->allow_opaque && !script[1] && !pb_shell_names_program(call->argv[0], "dash");
    state.pwd = pb_cwd_hand_down(scope, &call->state, TRUE);
    inherit(scope, call, keep_arguments(scope, words + 1, &nodes), &state);
    if (pb_compiler_open(&inner, scope, call->command->start, *script))
        *piece = pb_piece_of(
            pb_emit_then(
                scope, nodes,
                pb_emit_block(&inner, call->descent->shell(&inner, inner.script->body, state))),
            call->state);
    /* The words of an argv are final, so there the shell is left as the caller named it. */
    if (compiler->error &&
        (!*scope->script->text || (scope->allow_opaque && compiler->opaque_would_help))) {
        compiler->error = NULL;
        compiler->changes = changes;
        return FALSE;
    }
    return TRUE;
}
