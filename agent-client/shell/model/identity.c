#include "agent-client/shell/model/identity.h"

#include "agent-client/shell/model/notes.h"
#include "agent-client/shell/model/state.h"
#include "plan/language/bounds.h"

#include <unistd.h>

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
    PbState fresh = {TRUE, state->cwd, state->cwd_is_explicit};

    scope->user = user;
    provide(scope, &fresh, "PATH", PB_DEFAULT_PATH);
    provide(scope, &fresh, "LANG", "C.UTF-8");
    provide(scope, &fresh, "USER", user);
    provide(scope, &fresh, "LOGNAME", user);
    if (account) {
        provide(scope, &fresh, "HOME", account->home);
        provide(scope, &fresh, "SHELL", account->shell);
    }
    if (caller) {
        provide(scope, &fresh, "SUDO_USER", caller->name);
        provide(scope, &fresh, "SUDO_UID", pb_arena_printf(compiler->arena, "%u", caller->uid));
        provide(scope, &fresh, "SUDO_GID", pb_arena_printf(compiler->arena, "%u", caller->gid));
    }
    if (account && fresh.cwd && !fresh.cwd_is_explicit &&
        !compiler->world->permits(user, fresh.cwd, X_OK)) {
        pb_notes_add_fall_back(compiler->options->notes, user, fresh.cwd,
                               compiler->options->audience);
        fresh.cwd = "/";
    }
    return fresh;
}
