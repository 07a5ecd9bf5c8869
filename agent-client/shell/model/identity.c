#include "agent-client/shell/model/identity.h"

#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/model/state.h"

#include <glib/gi18n.h>

static void provide(const PbScope *scope, PbState *state, const char *name, const char *value)
{
    pb_state_put(
        scope, state,
        (PbVariable){name, pb_arena_take(scope->compiler->arena, g_strdup(value)), TRUE, TRUE});
}

/* The variables are those that the broker gives an escalated step. */
PbState pb_identity_switch(PbScope *scope, const PbState *state, const char *user)
{
    const PbCompiler *compiler = scope->compiler;
    g_autoptr(PbShellAccount) caller = compiler->world->find_account(NULL);
    g_autoptr(PbShellAccount) account = compiler->world->find_account(user);
    PbState fresh = {TRUE, state->directory, pb_cwd_hand_down(scope, state, FALSE), state->umask};

    /* For the words of an argv, which have no place to name, the broker says this. */
    if (!account && *scope->script->text)
        pb_compiler_fail(
            scope, scope->offset,
            _("there is no account %s; check the name, or create it in an earlier plan"),
            pb_compiler_excerpt(scope, user));
    scope->user = user;
    fresh.status = state->status;
    /* sudo passes no $PWD, so a new shell finds the real path. */
    fresh.has_other_name =
        pb_cwd_is_late(state) && pb_cwd_may_be_linked(scope, state->directory->term, FALSE);
    provide(scope, &fresh, "PATH", compiler->search_path);
    provide(scope, &fresh, "LANG", "C.UTF-8");
    provide(scope, &fresh, "USER", account ? account->name : user);
    provide(scope, &fresh, "LOGNAME", account ? account->name : user);
    if (account) {
        provide(scope, &fresh, "HOME", account->home);
        provide(scope, &fresh, "SHELL", account->shell);
    }
    if (caller) {
        provide(scope, &fresh, "SUDO_USER", caller->name);
        provide(scope, &fresh, "SUDO_UID", pb_arena_printf(compiler->arena, "%u", caller->uid));
        provide(scope, &fresh, "SUDO_GID", pb_arena_printf(compiler->arena, "%u", caller->gid));
    }
    return fresh;
}
