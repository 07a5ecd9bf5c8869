#include "agent-client/shell/compile/opaque.h"

#include "agent-client/shell/compile/part.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"

#include <glib/gi18n.h>
#include <string.h>

/* How an error in an expansion could keep what follows from running. */
typedef enum {
    RISK_NONE,
    RISK_ENDS_SHELL, /* an unset variable under set -u */
    RISK_DROPS_LINE, /* arithmetic, or a bad ${…}. A subshell ends. */
} Risk;

gboolean pb_handover_is_wanted(const PbScope *scope)
{
    return scope->allow_opaque && !scope->bars_opaque && scope->compiler->error &&
           scope->compiler->opaque_would_help;
}

unsigned pb_handover_get_effects(const PbScope *scope, const PbCommand *command)
{
    const GPtrArray *documents = scope->script->documents;
    unsigned effects = command->effects;

    for (guint i = 0; i < documents->len; i++) {
        const PbRedirect *document = documents->pdata[i];

        if (pb_part_holds((PbShellPart){command->start, command->end}, document->offset))
            effects |= document->effects;
    }
    return effects;
}

static PbShellPart span_of(const PbScope *scope, const PbCommand *command)
{
    return (PbShellPart){command->start, command->end, pb_handover_get_effects(scope, command)};
}

/* The text of the span, with the bodies of its here-documents and without those of others. */
static const char *cut_out(const PbScope *scope, PbShellPart span, const char *suffix)
{
    const PbScript *script = scope->script;
    GString *text = pb_arena_string(scope->compiler->arena);
    g_autoptr(GString) bodies = g_string_new(NULL);
    gsize copied = span.start;

    for (guint i = 0; i < script->documents->len; i++) {
        const PbRedirect *document = script->documents->pdata[i];
        const gboolean own = pb_part_holds(span, document->offset);

        if (own && !pb_part_holds(span, document->body_start)) {
            g_string_append_len(bodies, script->text + document->body_start,
                                (gssize)(document->body_end - document->body_start));
        } else if (!own && pb_part_holds(span, document->body_start) &&
                   document->body_start >= copied) {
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

/* Arithmetic evaluates a variable's text, which can assign to another. */
static gboolean may_assign_unseen(const PbScope *scope, const PbState *state, PbShellPart span)
{
    const GPtrArray *variables = pb_state_list(scope, state);
    const char *text = cut_out(scope, span, "");

    for (guint i = 0; i < variables->len; i++) {
        const PbVariable *variable = variables->pdata[i];
        const char *value = variable->value ? variable->value : "";

        if ((strchr(value, '=') || strstr(value, "++") || strstr(value, "--")) &&
            pb_compiler_mentions(scope, text, variable->name))
            return TRUE;
    }
    return FALSE;
}

/* Whether `later` could tell that the span ran in a shell of its own. */
static gboolean is_tied(const PbScope *scope, const PbState *state, PbShellPart span,
                        PbShellPart later)
{
    const GPtrArray *assignments = scope->script->assignments;
    const char *text;

    /* $$ must be one number for the whole script. */
    if ((span.effects & (PB_EFFECT_CHANGES_SHELL | PB_EFFECT_READS_PID)) ||
        ((span.effects & PB_EFFECT_COMPUTES) && may_assign_unseen(scope, state, span)) ||
        ((span.effects & PB_EFFECT_STARTS_JOB) && (later.effects & PB_EFFECT_READS_JOBS)))
        return TRUE;
    text = cut_out(scope, later, "");
    for (guint i = 0; i < assignments->len; i++) {
        const PbAssignment *assignment = assignments->pdata[i];
        const PbVariable *variable;

        if (!pb_part_holds(span, assignment->offset))
            continue;
        variable = pb_state_find(state, assignment->name);
        if ((variable && variable->exported) ||
            pb_compiler_mentions(scope, text, assignment->name) ||
            (pb_state_is_special(assignment->name) &&
             !g_str_has_prefix(assignment->name, "BASH_RE")))
            return TRUE;
    }
    return FALSE;
}

/* Whether `text` may expand a variable that is not known to be set. Quotes are not looked at. */
static gboolean may_expand_unset(const PbScope *scope, const PbState *state, const char *text)
{
    for (const char *at = text; (at = strchr(at, '$')); at++) {
        const gboolean braced = at[1] == '{';
        const char *start = at + 1 + braced + (braced && at[2] == '#');
        g_autofree char *name = g_strndup(start, pb_shell_name_length(start));
        const char *after = start + strlen(name);
        const PbVariable *variable = pb_state_find(state, name);

        if (!pb_compiler_charge(scope, 0, state->variables ? state->variables->height : 0) ||
            *start == '!' || (*start >= '1' && *start <= '9'))
            return TRUE;
        if (*name && !(variable && variable->value) && !g_str_equal(name, "PWD") &&
            !(braced && *after && strchr("-+", after[*after == ':'])))
            return TRUE;
    }
    return FALSE;
}

static Risk assess(const PbScope *scope, const PbState *state, PbShellPart span)
{
    if (span.effects & PB_EFFECT_COMPUTES)
        return RISK_DROPS_LINE;
    if (((state->options | state->unsure_options) & PB_SET_NOUNSET) &&
        may_expand_unset(scope, state, cut_out(scope, span, "")))
        return RISK_ENDS_SHELL;
    return RISK_NONE;
}

/* These count from the start of the shell. */
static gboolean needs_whole_shell(const PbScope *scope, PbShellPart span)
{
    const char *text = cut_out(scope, span, "");

    return pb_compiler_mentions(scope, text, "SECONDS") ||
           pb_compiler_mentions(scope, text, "LINENO");
}

/* With `signals`, the script fails only if the shell would end, and not with its last command. */
static void append_text(const PbScope *scope, GString *script, PbShellPart span, Risk risk,
                        gboolean signals)
{
    const gboolean forks = scope->forked && risk != RISK_NONE;
    const gboolean same_line = signals && risk == RISK_DROPS_LINE && !forks && !scope->lines_follow;
    /* On the left of && or ||, even a `set -e` of the part's own has no effect. */
    const gboolean ignores =
        scope->errexit_ignored && (span.effects & PB_EFFECT_READS_ANY_VARIABLE);
    const char *tail = scope->script->text[span.end - 1] == '&' ? " true" : "; true";

    g_string_append_printf(script, "%s%s%s%s%s%s", forks ? "( " : "", ignores ? "{ " : "",
                           cut_out(scope, span, same_line ? tail : ""), ignores ? "\n} && :" : "",
                           signals && !same_line ? "\ntrue" : "", forks ? "\n)" : "");
}

static PbPiece emit_system(PbScope *scope, PbShellPart span, gboolean simple, Risk risk,
                           PbState state, PbMode mode)
{
    const gsize offset = scope->offset = span.start;
    const PbCommand place = {.start = offset};
    const gboolean errexit = pb_piece_exits_on_error(scope, &place, &state);
    /* Under set -e, `a && b` can fail without ending the shell. */
    const gboolean signals =
        mode == PB_MODE_FLOW && (errexit ? !simple || risk == RISK_DROPS_LINE : risk != RISK_NONE);
    const char *text = cut_out(scope, span, "");
    GString *script = pb_arena_string(scope->compiler->arena);
    JsonObject *system = pb_emit(scope, "system");
    JsonObject *node = pb_part_restore(scope, &state, span, text, script, system);
    PbPiece piece;

    if ((span.effects & PB_EFFECT_CALLS_SUDO) && g_strcmp0(scope->user, "root") != 0)
        pb_compiler_fail(
            scope, offset,
            _("this part needs a real shell and calls sudo, but a step has one identity: "
              "write sudo bash -c '…' if all of it may run as root"));
    append_text(scope, script, span, risk, signals);
    pb_compiler_check_text(scope, offset, script->str);
    if (scope->compiler->error)
        return pb_piece_of(NULL, state);
    json_object_set_string_member(system, "shell", scope->posix ? "sh" : "bash");
    json_object_set_string_member(system, "script", script->str);
    if ((span.effects & PB_EFFECT_STARTS_JOB) && !scope->compiler->options->sandboxed)
        node = pb_emit_around(scope, "allow-background", node);
    pb_part_leave(scope, &state, span, text);
    piece = pb_piece_of(node, state);
    piece.stops = signals;
    return pb_piece_settle(scope, &place, piece, mode);
}

static PbPiece keep_refusal(const PbScope *scope, const char *refusal, PbState state)
{
    if (!scope->compiler->error)
        scope->compiler->error = refusal;
    return pb_piece_of(NULL, state);
}

/* Whether the plan can do what the shell would after such an error in this command. */
static gboolean can_follow(const PbScope *scope, Risk risk, PbMode mode)
{
    if (risk == RISK_NONE || pb_piece_ends_shell(scope, mode))
        return TRUE;
    return !scope->tested && !scope->in_trap &&
           (risk == RISK_ENDS_SHELL || scope->forked || !scope->lines_follow);
}

PbPiece pb_handover_command(PbScope *scope, const PbCommand *command, PbState state, PbMode mode)
{
    const char *refusal = g_steal_pointer(&scope->compiler->error);
    const PbShellPart span = span_of(scope, command);
    const PbShellPart later = {span.end, strlen(scope->script->text), scope->script->body->effects};
    const gboolean forks =
        command->kind == PB_COMMAND_SUBSHELL || command->kind == PB_COMMAND_PIPELINE;
    const Risk risk = forks ? RISK_NONE : assess(scope, &state, span);

    if ((command->kind == PB_COMMAND_IF && command->name) ||
        (span.effects & PB_EFFECT_READS_STATUS) || command->pipes_stderr ||
        is_tied(scope, &state, span, later) || !can_follow(scope, risk, mode) ||
        needs_whole_shell(scope, span))
        return keep_refusal(scope, refusal, state);
    return emit_system(scope, span, command->kind == PB_COMMAND_SIMPLE, risk, state, mode);
}

/* Whether the part depends on more of the shell than its own items and the state. */
static gboolean reaches_outside(const PbScope *scope, PbShellPart span, guint first)
{
    const unsigned effects = span.effects;

    /* A trap must see what the part does to the shell. */
    if ((effects & (PB_EFFECT_CHANGES_SHELL | PB_EFFECT_READS_PID)) && scope->has_trap)
        return TRUE;
    if (needs_whole_shell(scope, span))
        return first > 0 || scope->forked;
    return scope->forked &&
           ((effects & PB_EFFECT_READS_PID) || (first == 0 && (effects & PB_EFFECT_READS_STATUS)));
}

gboolean pb_handover_lines_follow(const GPtrArray *items, guint index)
{
    for (guint i = index; i + 1 < items->len; i++) {
        if (((const PbCommand *)items->pdata[i])->ends_line)
            return TRUE;
    }
    return FALSE;
}

/* Whether an error in the item at `index` would skip the next item, but not all that follow. */
static gboolean takes_next_along(const PbScope *scope, const GPtrArray *items, guint index,
                                 PbShellPart span)
{
    return (span.effects & PB_EFFECT_COMPUTES) && !scope->forked &&
           !((const PbCommand *)items->pdata[index])->ends_line &&
           pb_handover_lines_follow(items, index);
}

PbPiece pb_handover_items(PbScope *scope, const GPtrArray *items, guint first, guint *last,
                          PbState state)
{
    const char *refusal = g_steal_pointer(&scope->compiler->error);
    PbShellPart span = span_of(scope, items->pdata[first]);
    guint taken = first;

    for (guint i = first + 1; i < items->len && !scope->compiler->error; i++) {
        const PbShellPart next = span_of(scope, items->pdata[i]);

        if (i > *last && !is_tied(scope, &state, span, next) &&
            !(i == taken + 1 && takes_next_along(scope, items, taken, span)))
            continue;
        /* What lies between comes along, and may tie in more. */
        while (taken < i)
            span.effects |= pb_handover_get_effects(scope, items->pdata[++taken]);
        span.end = next.end;
    }
    *last = taken;
    if (reaches_outside(scope, span, first))
        return keep_refusal(scope, refusal, state);
    if (needs_whole_shell(scope, span))
        span.start = 0;
    scope->lines_follow = pb_handover_lines_follow(items, taken);
    return emit_system(scope, span, FALSE, assess(scope, &state, span), state,
                       taken + 1 == items->len ? PB_MODE_STATUS : PB_MODE_FLOW);
}
