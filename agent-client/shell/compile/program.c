#include "agent-client/shell/compile/program.h"

#include "agent-client/shell/compile/facts.h"
#include "agent-client/shell/compile/search.h"
#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/model/footprint.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/vocabulary.h"
#include "plan/language/bounds.h"
#include "plan/language/environment.h"

#include <glib/gi18n.h>
#include <string.h>

static gboolean fits_setenv(const PbScope *scope, const char *name, const PbTerm *value)
{
    if (pb_environment_is_secret(name, scope->compiler->secrets))
        return TRUE;
    if (!pb_term_has(value, PB_TERM_SINGLE))
        return FALSE;
    return g_str_equal(name, "PATH") ? !scope->user
                                     : pb_environment_is_builtin(name, pb_term_get_prefix(value));
}

/* The broker gives these to every step, so a script that has unset one needs env to take it away.
 */
static gboolean is_given(const char *name)
{
    return PB_IS_ONE_OF(name, "HOME", "LANG", "LOGNAME", "SHELL", "USER");
}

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

        if (words && !variable->exported && !variable->term && is_given(variable->name))
            g_ptr_array_insert(
                words, 0,
                (gpointer)pb_term_texts(scope, (const char *[]){"-u", variable->name, NULL}));
        if (!variable->exported || (variable->inherited && !(is_path && passes_path)) ||
            (variable->attributes & PB_ATTRIBUTE_ARRAY) ||
            (!words && (is_path || !pb_environment_is_builtin(variable->name, "C"))))
            continue;

        const PbTerm *value =
            pb_state_read(scope, &call->environment, call->command->start, variable->name);

        if (!value)
            continue;

        const PbTerm *start = pb_term_text(scope, pb_arena_printf(arena, "%s=", variable->name));

        if (!pb_environment_is_secret(variable->name, scope->compiler->secrets))
            pb_compiler_check_text(scope, call->command->start, pb_term_get_prefix(value));
        if (fits_setenv(scope, variable->name, value))
            g_ptr_array_add(allowed, (gpointer)variable);
        else if (words && pb_term_has(value, PB_TERM_SINGLE))
            g_ptr_array_add(words, (gpointer)PB_TERM(scope, "join", start, value));
        else if (words)
            g_ptr_array_add(
                words, (gpointer)PB_TERM(scope, "each", value, start, pb_term_text(scope, "")));
    }
    return allowed;
}

static JsonObject *emit(const PbScope *scope, const PbTerm *const *words)
{
    for (gsize i = 0; words[i]; i++) {
        const char *text = pb_term_get_prefix(words[i]);

        if (strlen(text) > PB_MAX_ARGUMENT_BYTES)
            pb_compiler_fail(scope, scope->offset,
                             _("an argument is longer than %d bytes: pass the text as input"),
                             PB_MAX_ARGUMENT_BYTES);
        pb_compiler_check_text(scope, scope->offset, text);
    }
    return scope->compiler->error ? NULL
                                  : pb_emit_command(scope, pb_term_apply(scope, "list", words));
}

static JsonObject *set_variables(const PbScope *scope, const GPtrArray *variables, JsonObject *node)
{
    if (variables->len > PB_MAX_NODE_DEPTH)
        pb_compiler_fail(scope, scope->offset, _("too many variables are exported here"));
    for (guint i = variables->len; i-- > 0 && !scope->compiler->error;) {
        const PbVariable *variable = variables->pdata[i];

        node = pb_emit_setenv(scope, variable->name, variable->term, node);
    }
    return node;
}

static void add_assignment(const PbScope *scope, GPtrArray *words, const char *start,
                           const PbTerm *value)
{
    g_ptr_array_add(words, (gpointer)PB_TERM(scope, "join", pb_term_text(scope, start), value));
}

/* A shell that is not opened up goes by these in its cd, and an unknown program may be a script.
 * Another user's step keeps its plain form for the rules that match it. */
static void pass_directories(const PbScope *scope, const PbInvocation *call, GPtrArray *words)
{
    const PbState *state = &call->state;
    const PbShellDirectory *directory = state->directory;

    const gboolean shell = pb_shell_is_shell(call->argv[0]);
    gboolean goes_back = FALSE;

    if (!directory || (scope->user && (call->skips_builtins || !shell)))
        return;
    /* A shell finds out for itself whether the name still leads here. */
    if (!state->pwd && shell && !scope->user && !state->has_other_name &&
        (directory->term ? pb_cwd_may_be_linked(scope, directory->term, FALSE)
                         : directory->trace.has_link))
        add_assignment(scope, words, "PWD=",
                       directory->term ? directory->term : pb_term_text(scope, directory->name));
    if (!state->pwd)
        return;
    if (shell ? directory->trace.has_link || !g_str_equal(state->pwd, directory->trace.real)
              : directory->trace.has_link && !pb_footprint_is_known(call->argv[0]))
        add_assignment(scope, words, "PWD=", pb_term_text(scope, state->pwd));
    for (gsize i = 1; shell && call->argv[i]; i++)
        goes_back |= strstr(call->argv[i], "cd -") || strstr(call->argv[i], "OLDPWD");
    const PbTerm *old = goes_back ? pb_state_read(scope, state, scope->offset, "OLDPWD") : NULL;

    if (old)
        add_assignment(scope, words, "OLDPWD=", old);
}

static gboolean sets_path(const PbInvocation *call)
{
    return pb_state_find(&call->state, "PATH") != pb_state_find(&call->environment, "PATH");
}

PbPiece pb_compile_program(const PbScope *scope, const PbInvocation *call)
{
    const gsize offset = call->command->start;
    const char *name = call->argv[0];
    const char *base = pb_shell_get_base_name(name);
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
        g_ptr_array_insert(words, 0, (gpointer)pb_term_text(scope, "env"));
    }
    g_ptr_array_add(words, (gpointer)pb_term_text(scope, search.program));
    for (gsize i = 1; call->words[i]; i++)
        g_ptr_array_add(words, (gpointer)call->words[i]);
    step = emit(scope, (const PbTerm *const *)words->pdata);
    if (!step)
        return pb_piece_of(NULL, state);
    pb_mark_need(scope, step, &state, PB_NEED_DIRECTORY);
    pb_mark_need(scope, step, &state, PB_NEED_UMASK);
    pb_mark_node(scope, step)->program = base;
    if (scope->level > 0)
        pb_mark_node(scope, step)->answer = pb_facts_answer(scope, call);
    if (search.missing && g_str_equal(pb_term_get_prefix(words->pdata[0]), search.program))
        pb_mark_node(scope, step)->missing = name;
    if (search.remembered && !sets_path(call))
        pb_search_remember(scope, &state, name, search.remembered);
    if (pb_invocation_find_unknown(call))
        pb_footprint_add_template(scope, name);
    else if (!pb_mark_node(scope, step)->answer)
        pb_footprint_add_command(scope, &state, call->argv);
    return pb_piece_of(set_variables(scope, variables, step), state);
}

JsonObject *pb_compile_utility(const PbScope *scope, const PbInvocation *call,
                               const PbTerm *const *words)
{
    JsonObject *step = emit(scope, words);

    if (step && !PB_IS_ONE_OF(pb_term_get_prefix(words[0]), "kill", "printf"))
        pb_mark_need(scope, step, &call->state, PB_NEED_DIRECTORY);
    return set_variables(scope, sort_variables(scope, call, FALSE, NULL), step);
}
