#include "agent-client/shell/compile/compile.h"

#include "agent-client/shell/compile/flow.h"
#include "agent-client/shell/compile/opaque.h"
#include "agent-client/shell/compile/settings.h"
#include "agent-client/shell/compile/spelling.h"
#include "agent-client/shell/compile/tidy.h"
#include "agent-client/shell/compile/verify.h"
#include "agent-client/shell/model/changes.h"
#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/model/identity.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/scope.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/model/term.h"
#include "agent-client/shell/syntax/arena.h"
#include "agent-client/shell/syntax/grammar.h"
#include "agent-client/shell/syntax/script.h"
#include "base/error.h"
#include "plan/language/bounds.h"
#include "plan/language/environment.h"
#include "plan/language/values.h"

#include <glib/gi18n.h>
#include <string.h>

static PbState import_environment(const PbScope *scope)
{
    static const char *const sandbox[] = {"PATH=" PB_DEFAULT_PATH, "LANG=C.UTF-8",
                                          "HOME=/workspace", NULL};
    const PbShellOptions *options = scope->compiler->options;
    const char *const *environment = options->sandboxed ? sandbox : options->environment;
    const char *old_pwd = environment ? g_environ_getenv((char **)environment, "OLDPWD") : NULL;
    PbState state = {TRUE, .umask = scope->compiler->start_umask,
                     .status = pb_term_number(scope, 0)};

    pb_cwd_start(scope, &state, environment ? g_environ_getenv((char **)environment, "PWD") : NULL);
    if (old_pwd && *old_pwd == '/' && pb_changes_inspect_start(scope, old_pwd) == PB_PATH_DIRECTORY)
        pb_state_put(scope, &state, (PbVariable){"OLDPWD", old_pwd});
    for (gsize i = 0; environment && environment[i]; i++) {
        const gsize length = pb_shell_name_length(environment[i]);
        char *name = pb_arena_take(scope->compiler->arena, g_strndup(environment[i], length));

        if (length > 0 && environment[i][length] == '=' && !pb_state_is_special(name) &&
            !g_str_equal(name, "IFS"))
            pb_state_put(scope, &state,
                         (PbVariable){name, environment[i] + length + 1, TRUE, TRUE});
    }
    return state;
}

/* A file from Windows: it may start with a byte order mark, and every line of it ends with CRLF. A
 * script whose only carriage returns are quoted means them. */
static const char *clean_up(const PbScope *scope, const char *text)
{
    static const char mark[] = "\xEF\xBB\xBF";
    GString *clean = pb_arena_string(scope->compiler->arena);
    g_autoptr(PbArena) arena = pb_arena_new();

    text += g_str_has_prefix(text, mark) ? strlen(mark) : 0;
    if (!strstr(text, "\r\n") || !pb_script_parse(arena, text)->has_carriage_return)
        return text;
    for (const char *at = text; *at; at++) {
        if (*at == '\n' && (at == text || at[-1] != '\r'))
            return text;
        /* "$(cat FILE)" has lost its last LF. */
        if (*at != '\r' || (at[1] && at[1] != '\n'))
            g_string_append_c(clean, *at);
    }
    return clean->str;
}

static JsonObject *finish(const PbScope *scope, JsonObject *plan)
{
    if (scope->compiler->error)
        return NULL;
    plan = pb_tidy_plan(scope, pb_emit_something(scope, plan));
    if (scope->user)
        plan = pb_emit_with_process(scope, plan);
    if (!pb_emitted_has_step(scope->compiler, plan))
        plan = pb_emit_then(scope, pb_emit_print(scope, pb_term_text(scope, "")),
                            pb_emitted_get_status(plan) == 0 ? NULL : plan);
    if (scope->compiler->error || !pb_verify_size(scope, plan))
        return NULL;
    plan = pb_settings_place(scope, plan);
    pb_spell_plan(scope, plan);
    return plan;
}

static JsonObject *compile_once(PbScope scope, PbState state)
{
    const PbCommand *body = scope.script->body;
    JsonObject *plan;

    scope.compiler->error = NULL;
    scope.compiler->changes = NULL;
    g_hash_table_remove_all(scope.compiler->first_runs);
    plan = finish(&scope, pb_compile_shell(&scope, body, state));
    if (pb_handover_is_wanted(&scope))
        plan = finish(&scope, pb_compile_opaque_shell(&scope, body, state));
    if (!scope.compiler->error)
        pb_verify_plan(&scope, plan);
    return plan;
}

/* Where one way fails, there may be another that makes a plan. */
static JsonObject *compile_somehow(const PbScope *scope, PbState state)
{
    PbCompiler *compiler = scope->compiler;
    JsonObject *plan = compile_once(*scope, state);

    if (compiler->error && compiler->has_handed_over_source) {
        compiler->hands_over_sources = FALSE;
        plan = compile_once(*scope, state);
    }
    if (compiler->is_too_large && compiler->has_unrolled) {
        compiler->keeps_loops = TRUE;
        plan = compile_once(*scope, state);
    }
    return plan;
}

/* As pb_environment_is_secret() takes them. */
static const char *const *list_secrets(PbArena *arena, const PbShellWorld *world)
{
    g_autofree char *setting = world->get_secret_names();
    g_auto(GStrv) names = g_strsplit_set(setting ? setting : "", " \t;,", -1);
    GPtrArray *marked = pb_arena_array(arena);

    for (gsize i = 0; names[i]; i++)
        g_ptr_array_add(marked, pb_arena_printf(arena, PB_SECRET_MARK "%s", names[i]));
    return (const char *const *)marked->pdata;
}

static JsonObject *compile_script(PbScope *scope, const char *text, PbState state)
{
    const PbCompiler *compiler = scope->compiler;
    PbScope inner = *scope;

    if (strlen(text) > PB_MAX_REQUEST_BYTES)
        pb_compiler_fail(scope, 0, _("the script is longer than %d bytes: split it"),
                         PB_MAX_REQUEST_BYTES);
    if (compiler->error || !pb_compiler_open(&inner, scope, 0, clean_up(scope, text)))
        return NULL;
    if (inner.script->body->children->len == 0)
        pb_compiler_fail(scope, 0, _("the script is empty: give a command"));
    return compiler->error ? NULL : compile_somehow(&inner, state);
}

static JsonObject *compile(const char *text, const char *const *argv, const PbShellOptions *options,
                           GError **error)
{
    const PbShellWorld *world = options->world ? options->world : pb_shell_world_get_real();
    g_autoptr(PbArena) arena = pb_arena_new();
    g_autoptr(PbShellAccount) caller = world->find_account(NULL);
    g_autoptr(GHashTable) first_runs = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) marks = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) answers = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(PbValues) guesses = pb_values_new();
    const PbScript no_script = {.text = ""};
    const PbShellUmask mask = {.mask = options->umask};
    PbCompiler compiler = {
        arena,
        options,
        world,
        .caller = caller ? caller->name : NULL,
        .home = caller && !options->sandboxed ? caller->home : NULL,
        .search_path = pb_arena_take(arena, world->get_search_path()),
        .start_umask = &mask,
        .first_runs = first_runs,
        .marks = marks,
        .guesses = guesses,
        .no_terms = pb_arena_array(arena),
        .hands_over_sources = options->allow_opaque || !text,
        .answers = answers,
        .secrets = list_secrets(arena, world),
    };
    PbScope scope = {&compiler, &no_script, .allow_opaque = options->allow_opaque};
    PbState state = import_environment(&scope);
    JsonObject *plan;
    JsonObject *request;

    if (options->user)
        state = pb_identity_switch(&scope, &state, options->user);
    pb_state_note_place(&scope, &state);
    pb_emit_frame(&scope);
    plan = text ? compile_script(&scope, text, state)
                : finish(&scope, pb_compile_argv(&scope, argv, state));
    if (compiler.error) {
        const char *way_out = options->audience == PB_AUDIENCE_TOOL
                                  ? "; or set allow_opaque to send this part to a real shell"
                                  : _("; or pass --allow-opaque to send this part to a real shell");

        pb_fail(error, PB_ERROR_INVALID_REQUEST, "%s%s", compiler.error,
                compiler.opaque_would_help && !options->allow_opaque ? way_out : "");
        return NULL;
    }
    request = json_object_new();
    json_object_set_object_member(request, "plan", json_object_ref(plan));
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
