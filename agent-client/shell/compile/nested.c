#include "agent-client/shell/compile/nested.h"

#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/compile/opaque.h"
#include "agent-client/shell/compile/search.h"
#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/model/identity.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/sudo-options.h"
#include "agent-client/shell/syntax/vocabulary.h"
#include "plan/language/bounds.h"

#include <glib/gi18n.h>
#include <string.h>

/* As it is shipped, sudo lets the locale and the terminal's type through, and nothing else. */
static gboolean survives_sudo(const char *name)
{
    static const char *const names[] = {"LANG", "LANGUAGE", "TERM", "TZ", NULL};

    return g_str_has_prefix(name, "LC_") || g_strv_contains(names, name);
}

static void pass_variables(const PbScope *scope, const PbInvocation *call,
                           const PbSudoOptions *options, PbState *inner)
{
    const gsize offset = call->command->start;
    const GPtrArray *variables = pb_state_list(scope, &call->environment);
    gboolean passed = FALSE;

    for (guint i = 0; i < variables->len; i++) {
        PbVariable variable = *(PbVariable *)variables->pdata[i];
        const gboolean named =
            g_ptr_array_find_with_equal_func(options->preserved, variable.name, g_str_equal, NULL);
        const gboolean kept = options->preserve_all || survives_sudo(variable.name);

        /* sudo's secure_path wins over all of these. */
        if (!variable.exported || g_str_equal(variable.name, "PATH") ||
            !(named || (kept && !variable.inherited)))
            continue;
        variable.inherited = FALSE;
        pb_state_put(scope, inner, variable);
        passed = TRUE;
    }
    if (options->preserve_all && !passed)
        pb_compiler_fail(scope, offset,
                         _("sudo -E would put your whole environment into the plan: write "
                           "sudo --preserve-env=NAME,… or sudo NAME=value"));
    for (guint i = 0; i < options->assignments->len; i++) {
        const char *word = options->assignments->pdata[i];
        const char *name =
            pb_arena_take(scope->compiler->arena, g_strndup(word, strcspn(word, "=")));

        pb_state_put(scope, inner, (PbVariable){name, strchr(word, '=') + 1, TRUE});
    }
}

/* sudo's own -i and -D, which the kernel follows. */
static void change_directory(const PbScope *scope, PbState *state, const char *path)
{
    const char *spelled = pb_cwd_spell(scope, state, scope->offset, path);
    const char *whole = spelled && !(*spelled != '/' && pb_cwd_is_stale(scope, state))
                            ? pb_cwd_join(scope, state, spelled)
                            : NULL;

    if (!whole) {
        pb_compiler_fail(scope, scope->offset,
                         _("an earlier step may change where %s leads: write an absolute path "
                           "without \"..\""),
                         pb_compiler_excerpt(scope, path));
        return;
    }
    pb_cwd_enter(scope, state, pb_cwd_flatten(scope, "/", whole));
    state->pwd = pb_cwd_hand_down(scope, state, FALSE);
}

static JsonObject *compile_sudo(const PbScope *outer, const PbInvocation *call,
                                const PbSudoOptions *options)
{
    const gsize offset = call->command->start;
    const char *user = pb_arena_take(outer->compiler->arena, g_strdup(options->user));
    JsonObject *node = pb_emit_run_as(outer, user);
    PbScope scope = *outer;
    PbInvocation inner = {call->command, options->command, .skips_builtins = TRUE,
                          .descent = call->descent};
    const char *home;
    JsonObject *body;

    inner.state = pb_identity_switch(&scope, &call->state, user);
    pass_variables(outer, call, options, &inner.state);
    home = options->login ? pb_state_get(&scope, &inner.state, offset, "HOME") : NULL;
    if (options->login && !home)
        pb_compiler_fail(outer, offset, _("there is no user %s yet: leave out -i"),
                         pb_compiler_excerpt(outer, user));
    if (home)
        change_directory(&scope, &inner.state, home);
    if (options->directory)
        change_directory(&scope, &inner.state, options->directory);
    if (pb_shell_is_builtin(inner.argv[0]) && options->shell)
        inner.skips_builtins = FALSE;
    inner.environment = inner.state;
    body = pb_emit_block(&scope, call->descent->call(&scope, &inner).node);
    json_object_set_object_member(node, "do", json_object_ref(pb_emit_step(&scope, body)));
    return node;
}

gboolean pb_compile_sudo(PbScope *scope, const PbInvocation *call, PbPiece *piece)
{
    PbCompiler *compiler = scope->compiler;
    g_autoptr(PbSudoOptions) options = NULL;
    g_autoptr(GError) error = NULL;

    if (!pb_shell_is_sudo(call->argv[0]))
        return FALSE;
    options = pb_sudo_options_parse(call->argv + 1, &error);
    if (!options) {
        pb_compiler_fail(scope, call->command->start, "%s", error->message);
        return TRUE;
    }
    if (compiler->options->sandboxed)
        pb_compiler_fail(scope, call->command->start,
                         _("there is no sudo in a sandbox: leave one out"));
    if (options->action == PB_SUDO_HELP || options->action == PB_SUDO_VERSION)
        pb_compiler_fail(scope, call->command->start, _("sudo needs a command here"));
    if (++compiler->depth > PB_MAX_NODE_DEPTH * 4)
        pb_compiler_fail(scope, call->command->start, _("this is nested too deeply: flatten it"));
    if (options->action == PB_SUDO_RUN && !pb_sudo_options_is_probe(options))
        *(options->non_interactive ? &compiler->sudo_must_not_ask : &compiler->sudo_may_ask) = TRUE;
    if (options->action == PB_SUDO_RUN)
        *piece = pb_piece_of(compile_sudo(scope, call, options), call->state);
    compiler->depth--;
    return TRUE;
}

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

static void inherit(const PbScope *scope, const PbInvocation *call, const char *const *arguments,
                    PbState *state)
{
    const GPtrArray *variables = pb_state_list(scope, &call->environment);
    const guint most = 9;

    for (guint i = 0; i < variables->len; i++) {
        const PbVariable *variable = variables->pdata[i];

        if ((variable->exported || g_str_equal(variable->name, "OLDPWD")) &&
            (variable->value || variable->unsure))
            pb_state_put(scope, state, *variable);
    }
    for (guint i = 0; i <= most && arguments[i]; i++)
        pb_state_put(scope, state,
                     (PbVariable){pb_arena_printf(scope->compiler->arena, "%u", i), arguments[i]});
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
                     .posix = !pb_shell_names_program(call->argv[0], "bash")};
    const PbChange *changes = compiler->changes;
    PbState state = {TRUE, call->state.directory, .umask = call->state.umask};
    const char *const *script;

    if (!pb_shell_is_shell(call->argv[0]))
        return FALSE;
    script = read_shell_options(call->argv + 1, inner.posix, &state);
    if (!script || has_special_variable(scope, &call->environment) ||
        pb_search_is_shadowed(scope, call))
        return FALSE;
    /* A part on its own would lose the arguments, and dash is not what `system` calls sh. */
    inner.allow_opaque =
        scope->allow_opaque && !script[1] && !pb_shell_names_program(call->argv[0], "dash");
    state.pwd = pb_cwd_hand_down(scope, &call->state, TRUE);
    inherit(scope, call, script + 1, &state);
    if (pb_compiler_open(&inner, scope, call->command->start, *script))
        *piece = pb_piece_of(
            pb_emit_block(&inner, call->descent->shell(&inner, inner.script->body, state)),
            call->state);
    /* The words of an argv are final, so there the shell is left as the caller named it. */
    if (compiler->error && (!*scope->script->text || pb_handover_is_wanted(scope))) {
        compiler->error = NULL;
        compiler->changes = changes;
        return FALSE;
    }
    return TRUE;
}
