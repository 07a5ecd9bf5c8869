/* The entry points, and how errors are placed and worded. */
#include "agent-client/shell/model/scope.h"

#include "base/error.h"
#include "base/text.h"
#include "plan/language/bounds.h"

#include <glib/gi18n.h>
#include <string.h>

enum {
    MAX_WORK = 4 * PB_MAX_EXPANDED_BYTES,
};

static void append_place(GString *out, const PbScope *scope, gsize offset)
{
    const char *text = scope->script->text;
    guint line = 1;
    guint column = 1;

    if (scope->outer && *scope->outer->script->text) {
        const char *outer = scope->outer->script->text;
        const char *copy = strstr(outer + scope->outer_offset, text);

        if (copy) {
            append_place(out, scope->outer, (gsize)(copy - outer) + offset);
            return;
        }
        append_place(out, scope->outer, scope->outer_offset);
        g_string_append(out, _(", in that command's script at "));
    }
    for (gsize i = 0; i < offset; i++) {
        line += text[i] == '\n';
        column = text[i] == '\n' ? 1 : column + ((text[i] & 0xC0) != 0x80);
    }
    if (strchr(text, '\n'))
        g_string_append_printf(out, _("line %u, "), line);
    g_string_append_printf(out, _("column %u"), column);
}

void pb_compiler_fail(const PbScope *scope, gsize offset, const char *format, ...)
{
    GString *message;
    va_list arguments;

    if (scope->compiler->error)
        return;
    message = pb_arena_string(scope->compiler->arena);
    if (*scope->script->text) {
        append_place(message, scope, offset);
        g_string_append(message, ": ");
    }
    va_start(arguments, format);
    g_string_append_vprintf(message, format, arguments);
    va_end(arguments);
    scope->compiler->error = message->str;
    scope->compiler->opaque_would_help = FALSE;
}

void pb_compiler_refuse(const PbScope *scope, gsize offset, const char *construct,
                        const char *advice)
{
    if (scope->compiler->error)
        return;
    pb_compiler_fail(scope, offset, _("%s cannot be compiled: %s"), _(construct), _(advice));
    scope->compiler->opaque_would_help = TRUE;
}

gboolean pb_compiler_charge(const PbScope *scope, gsize offset, gsize work)
{
    scope->compiler->work += work;
    if (scope->compiler->work > MAX_WORK)
        pb_compiler_fail(scope, offset, _("the script grows too large when expanded: split it"));
    return !scope->compiler->error;
}

const char *pb_compiler_excerpt(const PbScope *scope, const char *word)
{
    return pb_arena_take(scope->compiler->arena, pb_text_excerpt(word));
}

gboolean pb_compiler_check_text(const PbScope *scope, gsize offset, const char *text)
{
    if (!g_utf8_validate(text, -1, NULL))
        pb_compiler_fail(scope, offset, _("%s is not UTF-8, which a plan must be"),
                         pb_compiler_excerpt(scope, text));
    else if (pb_text_find_refused(text))
        pb_compiler_fail(scope, offset, _("%s holds U+%04X, which an approver could not see: %s"),
                         pb_compiler_excerpt(scope, text), pb_text_find_refused(text),
                         strstr(text, "\r") ? _("end lines with LF alone, and let printf write \\r")
                                            : _("let printf write it from an escape"));
    return pb_compiler_charge(scope, offset, strlen(text));
}

gboolean pb_compiler_open(PbScope *inner, const PbScope *outer, gsize offset, const char *text)
{
    /* Parsing takes far more memory than the text. */
    const gsize weight = 16;

    if (!pb_compiler_charge(outer, offset, weight * strlen(text)))
        return FALSE;
    inner->script = pb_script_parse(outer->compiler->arena, text);
    inner->outer = outer;
    inner->outer_offset = offset;
    if (inner->script->error)
        pb_compiler_fail(inner, inner->script->error_offset, "%s", inner->script->error);
    else if (inner->posix && inner->script->bashism)
        pb_compiler_refuse(inner, inner->script->bashism_offset, inner->script->bashism,
                           _("sh is not always bash, so write bash -c"));
    return !outer->compiler->error;
}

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

static JsonObject *compile_argv(PbScope *scope, const char *const *argv, PbState state)
{
    const PbCommand command = {0};
    const PbInvocation call = {&command, argv, state, state, PB_MODE_STATUS, TRUE};

    return pb_compile_call(scope, &call).node;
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
        state = pb_switch_user(&scope, &state, options->user);
    plan = text ? compile_script(&scope, text, state) : compile_argv(&scope, argv, state);
    if (compiler.error) {
        pb_fail(error, PB_ERROR_INVALID_REQUEST, "%s%s", compiler.error,
                compiler.opaque_would_help && !options->allow_opaque
                    ? _("; or pass --allow-opaque to send this part to a real shell")
                    : "");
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
