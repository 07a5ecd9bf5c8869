#include "agent-client/shell/compile/compile.h"

#include "agent-client/shell/compile/flow.h"
#include "agent-client/shell/compile/nodes.h"
#include "agent-client/shell/model/identity.h"
#include "agent-client/shell/model/scope.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/script.h"
#include "base/error.h"
#include "plan/language/bounds.h"

#include <glib/gi18n.h>
#include <string.h>

static PbState import_environment(const PbScope *scope)
{
    static const char *const sandbox[] = {"PATH=" PB_DEFAULT_PATH, "LANG=C.UTF-8",
                                          "HOME=/workspace", NULL};
    const PbShellOptions *options = scope->compiler->options;
    const char *const *environment = options->sandboxed ? sandbox : options->environment;
    PbState state = {TRUE, options->cwd, options->cwd_is_explicit};

    for (gsize i = 0; environment && environment[i]; i++) {
        const gsize length = pb_shell_name_length(environment[i]);
        char *name = pb_arena_take(scope->compiler->arena, g_strndup(environment[i], length));

        if (length > 0 && environment[i][length] == '=' && !pb_state_is_special(name))
            pb_state_put(scope, &state,
                         (PbVariable){name, environment[i] + length + 1, TRUE, TRUE});
    }
    return state;
}

static JsonObject *compile_script(PbScope *scope, const char *text, PbState state)
{
    PbScope inner = *scope;

    if (strlen(text) > PB_MAX_REQUEST_BYTES)
        pb_compiler_fail(scope, 0, _("the script is longer than %d bytes: split it"),
                         PB_MAX_REQUEST_BYTES);
    if (!pb_compiler_open(&inner, scope, 0, text))
        return NULL;
    if (inner.script->body->children->len == 0)
        pb_compiler_fail(scope, 0, _("the script is empty: give a command"));
    return pb_compile_shell(&inner, inner.script->body, state);
}

static JsonObject *compile(const char *text, const char *const *argv, const PbShellOptions *options,
                           GError **error)
{
    g_autoptr(PbArena) arena = pb_arena_new();
    const PbScript no_script = {.text = ""};
    PbCompiler compiler = {arena, options,
                           options->world ? options->world : pb_shell_world_get_real(),
                           .made = pb_arena_array(arena)};
    PbScope scope = {&compiler, &no_script, .allow_opaque = options->allow_opaque};
    PbState state = import_environment(&scope);
    JsonObject *plan;
    JsonObject *request;

    if (options->user)
        state = pb_identity_switch(&scope, &state, options->user);
    plan = text ? compile_script(&scope, text, state) : pb_compile_argv(&scope, argv, state);
    if (compiler.error) {
        const char *way_out = options->audience == PB_AUDIENCE_TOOL
                                  ? "; or set allow_opaque to send this part to a real shell"
                                  : _("; or pass --allow-opaque to send this part to a real shell");

        pb_fail(error, PB_ERROR_INVALID_REQUEST, "%s%s", compiler.error,
                compiler.opaque_would_help && !options->allow_opaque ? way_out : "");
        return NULL;
    }
    request = json_object_new();
    json_object_set_object_member(request, "plan", json_object_ref(pb_emit_step(&scope, plan)));
    if (compiler.sudo_must_not_ask && !compiler.sudo_may_ask)
        json_object_set_boolean_member(request, "ask", FALSE);
    return request;
}

JsonObject *pb_shell_compile(const char *script, const PbShellOptions *options, GError **error)
{
    return compile(script, NULL, options, error);
}

JsonObject *pb_shell_compile_argv(const char *const *argv, const PbShellOptions *options,
                                  GError **error)
{
    return compile(NULL, argv, options, error);
}
