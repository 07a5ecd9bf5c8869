#include "agent-client/shell/compile/opaque.h"

#include "agent-client/shell/compile/nodes.h"
#include "agent-client/shell/model/state.h"
#include "base/text.h"
#include "plan/language/bounds.h"
#include "plan/language/environment.h"

#include <glib/gi18n.h>
#include <string.h>

typedef struct {
    gsize start, end;
    unsigned effects;
} Span;

gboolean pb_handover_is_wanted(const PbScope *scope)
{
    return scope->allow_opaque && scope->compiler->error && scope->compiler->opaque_would_help;
}

static gboolean holds(Span span, gsize offset)
{
    return offset >= span.start && offset < span.end;
}

unsigned pb_handover_get_effects(const PbScope *scope, const PbCommand *command)
{
    const GPtrArray *documents = scope->script->documents;
    unsigned effects = command->effects;

    for (guint i = 0; i < documents->len; i++) {
        const PbRedirect *document = documents->pdata[i];

        if (holds((Span){command->start, command->end}, document->offset))
            effects |= document->effects;
    }
    return effects;
}

static Span span_of(const PbScope *scope, const PbCommand *command)
{
    return (Span){command->start, command->end, pb_handover_get_effects(scope, command)};
}

/* The text of the span, with the bodies of its here-documents and without those of others. */
static const char *cut_out(const PbScope *scope, Span span, const char *suffix)
{
    const PbScript *script = scope->script;
    GString *text = pb_arena_string(scope->compiler->arena);
    g_autoptr(GString) bodies = g_string_new(NULL);
    gsize copied = span.start;

    for (guint i = 0; i < script->documents->len; i++) {
        const PbRedirect *document = script->documents->pdata[i];
        const gboolean own = holds(span, document->offset);

        if (own && !holds(span, document->body_start)) {
            g_string_append_len(bodies, script->text + document->body_start,
                                (gssize)(document->body_end - document->body_start));
        } else if (!own && holds(span, document->body_start) && document->body_start >= copied) {
            g_string_append_len(text, script->text + copied,
                                (gssize)(document->body_start - copied));
            copied = MIN(document->body_end, span.end);
        }
    }
    g_string_append_len(text, script->text + copied, (gssize)(span.end - copied));
    g_string_append_printf(text, "%s%s%s", suffix, bodies->len ? "\n" : "", bodies->str);
    pb_compiler_charge(scope, span.start, text->len + script->documents->len);
    return text->str;
}

static gboolean is_name_character(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

static gboolean mentions(const PbScope *scope, const char *text, const char *name)
{
    if (!pb_compiler_charge(scope, 0, 1 + strlen(text) / 16))
        return TRUE;
    for (const char *at = text; (at = strstr(at, name)); at++) {
        if ((at == text || !is_name_character(at[-1])) && !is_name_character(at[strlen(name)]))
            return TRUE;
    }
    return FALSE;
}

/* Whether `later` could tell that the span ran in a shell of its own. */
static gboolean is_tied(const PbScope *scope, const PbState *state, Span span, Span later)
{
    const GPtrArray *assignments = scope->script->assignments;
    const char *text;

    if ((span.effects & PB_EFFECT_CHANGES_SHELL) ||
        ((span.effects & PB_EFFECT_STARTS_JOB) && (later.effects & PB_EFFECT_READS_JOBS)))
        return TRUE;
    text = cut_out(scope, later, "");
    for (guint i = 0; i < assignments->len; i++) {
        const PbAssignment *assignment = assignments->pdata[i];
        const PbVariable *variable;

        if (!holds(span, assignment->offset))
            continue;
        variable = pb_state_find(state, assignment->name);
        if ((variable && variable->exported) || mentions(scope, text, assignment->name) ||
            (pb_state_is_special(assignment->name) &&
             !g_str_has_prefix(assignment->name, "BASH_RE")))
            return TRUE;
    }
    return FALSE;
}

static JsonObject *restore_variables(const PbScope *scope, const PbState *state, Span span,
                                     const char *text, GString *script, JsonObject *node)
{
    const GPtrArray *variables = pb_state_list(scope, state);

    for (guint i = 0; i < variables->len && !scope->compiler->error; i++) {
        const PbVariable *variable = variables->pdata[i];
        const gboolean is_path = g_str_equal(variable->name, "PATH");
        const gboolean wanted =
            mentions(scope, text, variable->name) ||
            (variable->inherited ? is_path && g_strcmp0(variable->value, PB_DEFAULT_PATH) != 0
                                 : variable->exported || (span.effects & PB_EFFECT_CHANGES_SHELL));
        const char *value = wanted ? pb_state_get(scope, state, span.start, variable->name) : NULL;

        if (!value || (variable->inherited && scope->user) ||
            !pb_compiler_check_text(scope, span.start, value))
            continue;
        if (variable->exported &&
            (is_path ? !scope->user : pb_environment_is_builtin(variable->name, value))) {
            node = pb_emit_setenv(scope, variable->name, value, node);
        } else {
            g_autofree char *quoted = g_shell_quote(value);

            g_string_append_printf(script, "%s%s=%s; ", variable->exported ? "export " : "",
                                   variable->name, quoted);
        }
    }
    return node;
}

static void forget_assigned(const PbScope *scope, PbState *state, Span span)
{
    const GPtrArray *assignments = scope->script->assignments;

    for (guint i = 0; i < assignments->len && !scope->compiler->error; i++) {
        const PbAssignment *assignment = assignments->pdata[i];
        const PbVariable *old =
            holds(span, assignment->offset) ? pb_state_find(state, assignment->name) : NULL;

        if (holds(span, assignment->offset))
            pb_state_put(
                scope, state,
                (PbVariable){assignment->name, NULL, old && old->exported, .unsure = TRUE});
    }
}

static PbPiece emit_system(PbScope *scope, Span span, const PbCommand *only, PbState state,
                           PbMode mode)
{
    const gsize offset = span.start;
    const gboolean errexit =
        !scope->errexit_ignored && pb_state_has_option(scope, &state, offset, PB_SET_ERREXIT);
    const char *text = cut_out(scope, span, "");
    GString *script = pb_arena_string(scope->compiler->arena);
    JsonObject *system = pb_emit(scope, "system");
    JsonObject *node = restore_variables(scope, &state, span, text, script, system);
    const PbCommand place = {.start = offset};

    if ((span.effects & PB_EFFECT_CALLS_SUDO) && g_strcmp0(scope->user, "root") != 0)
        pb_compiler_fail(
            scope, offset,
            _("this part needs a real shell and calls sudo, but a step has one identity: "
              "write sudo bash -c '…' if all of it may run as root"));
    g_string_append(script, errexit ? "set -e; " : "");
    if (pb_state_has_option(scope, &state, offset, PB_SET_NOUNSET))
        g_string_append(script, "set -u; ");
    if (pb_state_has_option(scope, &state, offset, PB_SET_PIPEFAIL))
        g_string_append(script, "set -o pipefail; ");
    g_string_append(script, text);
    /* The step must fail only where set -e ends the shell, and `a && b` can fail without that. */
    if (errexit && mode == PB_MODE_FLOW && !(only && only->kind == PB_COMMAND_SIMPLE))
        g_string_append(script, "\ntrue");
    pb_compiler_check_text(scope, offset, script->str);
    json_object_set_string_member(system, "shell", scope->posix ? "sh" : "bash");
    json_object_set_string_member(system, "script", script->str);
    node = pb_emit_chdir(scope, pb_state_get_cwd(scope, &state, offset), node);
    if ((span.effects & PB_EFFECT_STARTS_JOB) && !scope->compiler->options->sandboxed)
        node = pb_emit_around(scope, "allow-background", node);
    scope->compiler->files_may_differ = TRUE;
    forget_assigned(scope, &state, span);
    return pb_piece_settle(scope, &place, pb_piece_of(node, state), mode);
}

PbPiece pb_handover_command(PbScope *scope, const PbCommand *command, PbState state, PbMode mode)
{
    PbCompiler *compiler = scope->compiler;
    const char *refusal = g_steal_pointer(&compiler->error);
    const Span span = span_of(scope, command);
    const Span later = {span.end, strlen(scope->script->text), scope->script->body->effects};
    PbPiece piece = pb_piece_of(NULL, state);

    if ((span.effects & PB_EFFECT_READS_STATUS) || command->pipes_stderr ||
        is_tied(scope, &state, span, later))
        compiler->error = compiler->error ? compiler->error : refusal;
    else
        piece = emit_system(scope, span, command, state, mode);
    return piece;
}

PbPiece pb_handover_items(PbScope *scope, const GPtrArray *items, guint first, guint *last,
                          PbState state)
{
    const char *refusal = g_steal_pointer(&scope->compiler->error);
    Span span = span_of(scope, items->pdata[first]);
    guint taken = first;

    for (guint i = first + 1; i < items->len && !scope->compiler->error; i++) {
        const Span next = span_of(scope, items->pdata[i]);

        if (i > *last && !is_tied(scope, &state, span, next))
            continue;
        /* What lies between comes along, and may tie in more. */
        while (taken < i)
            span.effects |= pb_handover_get_effects(scope, items->pdata[++taken]);
        span.end = next.end;
    }
    *last = taken;
    /* The trap must see what this part does to the shell, so the part grows to take it in. */
    if (scope->has_trap && (span.effects & PB_EFFECT_CHANGES_SHELL)) {
        scope->compiler->error = scope->compiler->error ? scope->compiler->error : refusal;
        return pb_piece_of(NULL, state);
    }
    return emit_system(scope, span, NULL, state,
                       taken + 1 == items->len ? PB_MODE_STATUS : PB_MODE_FLOW);
}
