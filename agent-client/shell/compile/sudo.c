#include "agent-client/shell/compile/sudo.h"

#include "agent-client/shell/compile/cases.h"
#include "agent-client/shell/compile/login.h"
#include "agent-client/shell/compile/preserve.h"
#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/model/identity.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/sudo-options.h"
#include "agent-client/shell/syntax/vocabulary.h"
#include "base/error.h"

#include <glib/gi18n.h>
#include <string.h>

/* The word that `text` points into, which is one of the call's. */
static const PbTerm *find_word(const PbInvocation *call, const char *text)
{
    for (gsize i = 0; text && call->argv[i]; i++) {
        if (text >= call->argv[i] && text <= call->argv[i] + strlen(call->argv[i]))
            return call->words[i];
    }
    return NULL;
}

/* Returns what must come first: a value that is not quoted could fall into several words, of which
 * sudo would take the second for the program. */
static JsonObject *pass_assignments(const PbScope *scope, const PbInvocation *call,
                                    const PbSudoOptions *options, PbState *inner)
{
    JsonObject *guards = NULL;

    for (guint i = 0; i < options->assignments->len; i++) {
        const char *text = options->assignments->pdata[i];
        const PbTerm *word = find_word(call, text);
        const char *name =
            pb_arena_take(scope->compiler->arena, g_strndup(text, strcspn(text, "=")));
        JsonObject *is_split = pb_emit_test(
            scope, PB_TERM(scope, "<", pb_term_number(scope, 1), PB_TERM(scope, "count", word)));

        if (pb_emitted_get_status(is_split) < 0)
            guards = pb_emit_then(
                scope, guards,
                pb_emit_if(
                    scope, is_split,
                    pb_emit_fatal(
                        scope,
                        pb_term_text(
                            scope,
                            pb_arena_printf(
                                scope->compiler->arena,
                                "sudo: the value of %s is several words; put it in double quotes",
                                name)),
                        PB_STATUS_CANNOT_START),
                    NULL));
        pb_state_put(scope, inner,
                     (PbVariable){name, .exported = TRUE,
                                  .term = pb_term_drop_prefix(scope, word, strlen(name) + 1)});
    }
    return guards;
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
    const char *user = pb_arena_take(outer->compiler->arena, g_strdup(options->identity));
    JsonObject *node = pb_emit_run_as(outer, user);
    PbScope scope = *outer;
    PbInvocation inner = pb_invocation_skip(call, (gsize)(options->command - call->argv));
    JsonObject *entry = pb_emit_frame(&scope);
    const gboolean needs_shell = pb_login_needs_shell(outer, options);
    const char *home;
    JsonObject *body;

    scope.tested = scope.has_trap = FALSE;
    scope.loop = scope.call = NULL;
    inner.mode = PB_MODE_STATUS;
    inner.skips_builtins = TRUE;
    inner.state = pb_identity_switch(&scope, &call->state, user);
    pb_preserve_variables(outer, &call->environment, options, &inner.state);
    entry = pb_emit_then(&scope, entry, pass_assignments(outer, call, options, &inner.state));
    home = options->login ? pb_state_get(&scope, &inner.state, offset, "HOME") : NULL;
    if (options->login && !home)
        pb_compiler_fail(outer, offset, _("there is no user %s yet: leave out -i"),
                         pb_compiler_excerpt(outer, user));
    /* sudo warns of a home that is missing, and stays where it is. */
    if (home &&
        (scope.compiler->changes || scope.compiler->world->inspect(home) != PB_PATH_MISSING))
        change_directory(&scope, &inner.state, home);
    if (options->directory)
        change_directory(&scope, &inner.state, options->directory);
    if (!needs_shell && pb_shell_is_builtin(inner.argv[0]) && options->shell)
        inner.skips_builtins = FALSE;
    pb_state_note_place(&scope, &inner.state);
    inner.environment = inner.state;
    body = needs_shell ? pb_login_compile(&scope, call, options, &inner).node
                       : call->descent->call(&scope, &inner).node;
    body = pb_emit_block(&scope, pb_emit_join(&scope, "each", entry, body));
    return pb_emit_child(&scope, node, "do", pb_emit_with_process(&scope, body));
}

/* The first word that must be known, and is not: an option, or what may be one. */
static const PbTerm *find_late_option(const PbInvocation *call, const PbSudoOptions *options)
{
    for (gsize i = 1; call->words[i] && (!options || call->argv + i <= options->command); i++) {
        if (!pb_term_get_text(call->words[i]) &&
            (pb_shell_name_length(call->argv[i]) == 0 ||
             call->argv[i][pb_shell_name_length(call->argv[i])] != '='))
            return call->words[i];
    }
    return NULL;
}

/* In a pipe's stage, it may come from the stage before. */
static gboolean may_have_input(const PbScope *scope, const PbInvocation *call)
{
    const GPtrArray *redirects = call->command->redirects;

    for (guint i = 0; i < redirects->len; i++) {
        if (((const PbRedirect *)redirects->pdata[i])->fd == 0)
            return TRUE;
    }
    return scope->forked;
}

/* What only the stand-in can do, or NULL. It hands over an argv, and has no script. */
static const char *find_obstacle(const PbScope *scope, const PbInvocation *call,
                                 const PbSudoOptions *options)
{
    const gboolean has_script = *scope->script->text != '\0';

    if (scope->compiler->options->sandboxed)
        return _("there is no sudo in a sandbox: leave one out");
    if (options->action == PB_SUDO_HELP || options->action == PB_SUDO_VERSION)
        return _("sudo needs a command here");
    if (options->action == PB_SUDO_LIST)
        return _(
            "sudo -l does not compile: `planctl check --root -- COMMAND` tells what policy says");
    if (options->action == PB_SUDO_EDIT)
        return _("sudo -e does not compile: pipe the text to `sudo tee FILE`, or write a plan with "
                 "edit-file");
    if (options->background)
        return _("sudo -b does not compile: use `planctl run --detach`");
    if (options->offers_password && has_script && may_have_input(scope, call))
        return _("the broker takes no password, and would keep one that a plan holds: leave out -S "
                 "and the password");
    if (options->shell && !*options->command && has_script && !scope->compiler->options->terminal &&
        !may_have_input(scope, call))
        return _("this shell would have no terminal and no input: name a command, or use `planctl "
                 "run --tty`");
    return NULL;
}

gboolean pb_compile_sudo(PbScope *scope, const PbInvocation *call, PbPiece *piece)
{
    PbCompiler *compiler = scope->compiler;
    g_autoptr(PbSudoOptions) options = NULL;
    g_autoptr(GError) error = NULL;

    if (!pb_shell_is_sudo(call->argv[0]))
        return FALSE;
    options = pb_sudo_options_parse(call->argv + 1, &error);
    const PbTerm *late = find_late_option(call, options);

    if (late && (options || pb_cases_are_known(scope, late))) {
        *piece = pb_compile_cases(scope, call, late,
                                  options && late == find_word(call, *options->command)
                                      ? PB_REFUSAL_LATE_PROGRAM
                                      : PB_REFUSAL_LATE_IDENTITY);
        return TRUE;
    }
    if (!options) {
        pb_compiler_fail(scope, call->command->start, "%s", error->message);
        return TRUE;
    }
    if (find_obstacle(scope, call, options))
        pb_compiler_fail(scope, call->command->start, "%s", find_obstacle(scope, call, options));
    if (++compiler->depth > PB_MAX_COMMAND_DEPTH)
        pb_compiler_fail(scope, call->command->start, _("this is nested too deeply: flatten it"));
    if (options->action == PB_SUDO_RUN && !pb_sudo_options_is_probe(options))
        *(options->non_interactive ? &compiler->sudo_must_not_ask : &compiler->sudo_may_ask) = TRUE;
    if (options->action == PB_SUDO_RUN)
        *piece = pb_piece_of(compile_sudo(scope, call, options), call->state);
    compiler->depth--;
    return TRUE;
}
