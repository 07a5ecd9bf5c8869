#include "agent-client/shell/expand/expansion.h"

#include "agent-client/shell/model/merge.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/vocabulary.h"

#include <string.h>

#define USUAL_SEPARATORS " \t\n"

enum {
    STATUS_OF_DASH = 2,
    STATUS_OF_BASH = 127,
};

void pb_expansion_add(PbExpansion *expansion, JsonObject *node)
{
    expansion->prelude = pb_emit_then(expansion->scope, expansion->prelude, node);
}

void pb_expansion_fail_if(PbExpansion *expansion, const PbTerm *condition, const PbTerm *message)
{
    PbScope *scope = expansion->scope;
    JsonObject *test = pb_emit_test(scope, condition);
    int status = STATUS_OF_DASH;

    if (pb_emitted_get_status(test) > 0)
        return;
    if (!scope->posix)
        status = scope->forked || (expansion->state.options & PB_SET_ERREXIT) ? 1 : STATUS_OF_BASH;
    expansion->has_ended |= pb_emitted_get_status(test) == 0;
    if (scope->has_trap)
        scope->at_exit = pb_state_merge(scope, scope->at_exit, expansion->state);
    pb_expansion_add(expansion,
                     pb_emit_if(scope, test, pb_emit_fatal(scope, message, status), NULL));
}

static const PbTerm *read_user_id(const PbScope *scope)
{
    g_autoptr(PbShellAccount) account = scope->compiler->world->find_account(scope->user);

    return account ? pb_term_number(scope, account->uid) : NULL;
}

static const PbTerm *read_machine(const PbScope *scope, const char *option)
{
    g_autofree char *answer =
        g_strdup(pb_compiler_ask(scope, (const char *[]){"uname", option, NULL}));

    return answer ? pb_term_text(scope, g_strchomp(answer)) : NULL;
}

static const PbTerm *read_random(PbExpansion *expansion)
{
    const PbScope *scope = expansion->scope;
    const PbTerm *value;
    JsonObject *capture = pb_emit_capture(scope, "RANDOM", PB_TERM_NUMBER_TRAITS, &value);

    pb_expansion_add(expansion,
                     pb_emit_child(scope, capture, "do",
                                   pb_emit_run(scope, (const char *[]){"shuf", "-i", "0-32767",
                                                                       "-n", "1", NULL})));
    return value;
}

static const PbTerm *read_seconds(PbExpansion *expansion)
{
    const PbScope *scope = expansion->scope;
    const PbVariable *start = pb_state_find(&expansion->state, "SECONDS");
    const PbTerm *now = PB_TERM(scope, "/", PB_TERM(scope, "clock", NULL),
                                pb_term_number(scope, G_TIME_SPAN_MILLISECOND));

    return start && start->term ? PB_TERM(scope, "-", now, start->term) : now;
}

/* Those to which bash gives a value itself. NULL for any other. */
static const PbTerm *read_special(PbExpansion *expansion, const char *name)
{
    const PbScope *scope = expansion->scope;

    if (scope->posix || scope->compiler->options->sandboxed)
        return NULL;
    if (g_str_equal(name, "SECONDS") && (!scope->user || pb_state_find(&expansion->state, name)))
        return read_seconds(expansion);
    if (pb_state_find(&expansion->state, name))
        return NULL;
    if (PB_IS_ONE_OF(name, "UID", "EUID"))
        return read_user_id(scope);
    if (g_str_equal(name, "HOSTNAME"))
        return read_machine(scope, "-n");
    if (g_str_equal(name, "PIPESTATUS") && !expansion->state.stages)
        pb_compiler_refuse(scope, scope->offset, PB_REFUSAL_STAGES, NULL);
    if (g_str_equal(name, "PIPESTATUS"))
        return expansion->state.stages;
    if (g_str_equal(name, "OSTYPE"))
        return pb_term_text(scope, "linux-gnu");
    if (g_str_equal(name, "FUNCNAME") && scope->call && scope->call->function)
        return pb_term_text(scope, scope->call->function->definition->name);
    return g_str_equal(name, "RANDOM") ? read_random(expansion) : NULL;
}

static const PbTerm *read_argument(PbExpansion *expansion, gsize offset, const char *name)
{
    const PbScope *scope = expansion->scope;
    const PbTerm *all = pb_state_read(scope, &expansion->state, offset, PB_ARGUMENTS);
    const gint64 position = MIN(g_ascii_strtoull(name, NULL, 10), G_MAXINT);

    all = all ? all : pb_term_nothing(scope);
    if (*name == '#')
        return PB_TERM(scope, "count", all);
    return position > 0 ? PB_TERM(scope, "item", all, pb_term_number(scope, position - 1)) : all;
}

static const PbTerm *read_any(PbExpansion *expansion, gsize offset, const char *name)
{
    const PbScope *scope = expansion->scope;
    const PbTerm *special = read_special(expansion, name);

    if (special)
        return special;
    if (strchr("@*#123456789", *name))
        return read_argument(expansion, offset, name);
    if (*name == '?' && expansion->state.status)
        return expansion->state.status;
    if (*name == '0' && expansion->names_itself && !pb_state_find(&expansion->state, "0"))
        return pb_term_text(scope, scope->posix ? "sh" : "bash");
    if (g_str_equal(name, "IFS") && !pb_state_find(&expansion->state, name))
        return pb_term_text(scope, USUAL_SEPARATORS);
    if (pb_shell_is_name(name) || g_str_equal(name, "0"))
        return pb_state_read(scope, &expansion->state, offset, name);
    pb_compiler_refuse(scope, offset,
                       *name == '?'   ? PB_REFUSAL_LAST_STATUS
                       : *name == '!' ? PB_REFUSAL_LAST_JOB
                       : *name == '$' ? PB_REFUSAL_PROCESS_ID
                                      : PB_REFUSAL_SPECIAL_VARIABLE,
                       pb_arena_printf(scope->compiler->arena, "%.*s", PB_SHOWN_NAME_BYTES, name));
    return NULL;
}

const PbTerm *pb_expansion_read(PbExpansion *expansion, gsize offset, const char *name)
{
    const PbTerm *term = read_any(expansion, offset, name);

    if (term && expansion->assigns)
        return pb_emit_snapshot(expansion->scope, &expansion->prelude, name, term);
    return term;
}

static gboolean is_array(const PbExpansion *expansion, const char *name)
{
    const PbVariable *variable = pb_state_find(&expansion->state, name);

    return variable ? (variable->attributes & PB_ATTRIBUTE_ARRAY) != 0
                    : g_str_equal(name, "PIPESTATUS");
}

const PbTerm *pb_expansion_read_scalar(PbExpansion *expansion, gsize offset, const char *name)
{
    const PbTerm *term = pb_expansion_read(expansion, offset, name);

    if (term && pb_shell_is_name(name) && is_array(expansion, name))
        return PB_TERM(expansion->scope, "item", term, pb_term_number(expansion->scope, 0));
    return term;
}

/* A list has no gaps, so the index must be known to be at most its length. */
static const PbTerm *replace_item(PbExpansion *expansion, const char *name, const PbTerm *index,
                                  const PbTerm *value)
{
    const PbScope *scope = expansion->scope;
    const PbTerm *zero = pb_term_number(scope, 0);
    const PbTerm *old = pb_state_read(scope, &expansion->state, scope->offset, name);
    const PbTerm *list = old ? old : pb_term_nothing(scope);
    const PbTerm *fits =
        pb_term_or(scope, PB_TERM(scope, "==", index, zero),
                   pb_term_and(scope, PB_TERM(scope, "<", zero, index),
                               PB_TERM(scope, "<=", index, PB_TERM(scope, "count", list))));

    if (g_strcmp0(pb_term_get_text(fits), "1") != 0)
        pb_compiler_refuse(scope, scope->offset, PB_REFUSAL_ARRAY, NULL);
    return PB_TERM(
        scope, "list", PB_TERM(scope, "slice", list, zero, index), value,
        PB_TERM(scope, "slice", list, PB_TERM(scope, "+", index, pb_term_number(scope, 1))));
}

const PbTerm *pb_expansion_assign(PbExpansion *expansion, const char *name, const PbTerm *index,
                                  const PbTerm *value)
{
    const PbScope *scope = expansion->scope;
    const gboolean is_item = index || is_array(expansion, name);
    PbVariable variable;

    if (g_str_equal(name, "SECONDS"))
        value = PB_TERM(scope, "-",
                        PB_TERM(scope, "/", PB_TERM(scope, "clock", NULL),
                                pb_term_number(scope, G_TIME_SPAN_MILLISECOND)),
                        value);
    if (is_item)
        value = pb_emit_snapshot(scope, &expansion->prelude, name, value);
    variable = pb_state_prepare(
        scope, &expansion->state, name,
        is_item ? replace_item(expansion, name, index ? index : pb_term_number(scope, 0), value)
                : value);
    variable.attributes |= is_item ? PB_ATTRIBUTE_ARRAY : 0;
    pb_expansion_add(expansion, pb_state_bind(scope, &expansion->state, variable));
    value =
        is_item || scope->compiler->error ? value : pb_state_find(&expansion->state, name)->term;
    return expansion->assigns ? pb_emit_snapshot(scope, &expansion->prelude, name, value) : value;
}

const PbTerm *pb_expansion_get_separators(PbExpansion *expansion)
{
    const PbScope *scope = expansion->scope;
    const PbTerm *term = pb_state_read(scope, &expansion->state, scope->offset, "IFS");

    if (!term || g_strcmp0(pb_term_get_text(term), USUAL_SEPARATORS) == 0)
        return NULL;
    return PB_TERM(scope, "if", PB_TERM(scope, "count", term), term,
                   pb_term_text(scope, USUAL_SEPARATORS));
}

const PbTerm *pb_expansion_split(PbExpansion *expansion, const PbTerm *term)
{
    return PB_TERM(expansion->scope, "split", term, pb_expansion_get_separators(expansion));
}
