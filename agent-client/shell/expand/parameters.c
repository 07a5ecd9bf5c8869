#include "agent-client/shell/expand/parameters.h"

#include "agent-client/shell/expand/arithmetic.h"
#include "agent-client/shell/model/merge.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"
#include "common/pattern.h"

#include <string.h>

static gboolean makes_fields(PbWordContext context)
{
    return context == PB_CONTEXT_FIELDS || context == PB_CONTEXT_OPERAND;
}

static const PbTerm *refuse(const PbExpansion *expansion, const PbWordPart *part, PbRefusal refusal)
{
    g_autofree char *shown = g_strndup(part->text->str, PB_SHOWN_NAME_BYTES);

    pb_compiler_refuse(expansion->scope, part->offset, refusal, shown);
    return pb_term_nothing(expansion->scope);
}

const PbTerm *pb_parameter_shape(PbExpansion *expansion, const PbWordPart *part,
                                 const PbTerm *value, PbWordContext context)
{
    const PbScope *scope = expansion->scope;
    const gboolean is_list = part->all && part->prefix != '#';
    const PbTerm *separators =
        is_list && part->all == '*' ? pb_expansion_get_separators(expansion) : NULL;

    if (makes_fields(context) && !part->quoted)
        return pb_expansion_split(expansion, value);
    if (makes_fields(context) && is_list && part->all == '@')
        return value;
    if (separators)
        value = PB_TERM(scope, "glue", value,
                        PB_TERM(scope, "substring", separators, pb_term_number(scope, 0),
                                pb_term_number(scope, 1)));
    value = PB_TERM(scope, "join", value);
    if (context == PB_CONTEXT_PATTERN && !part->quoted && !pb_term_has(value, PB_TERM_NUMERIC))
        return PB_TERM(scope, "wild", value);
    return value;
}

static const PbTerm *expand_joined(PbExpansion *expansion, const PbWord *word,
                                   PbWordContext context)
{
    if (!word)
        return pb_term_text(expansion->scope, "");
    return pb_term_gather(expansion->scope, "join", expansion->expand(expansion, word, context));
}

static const PbTerm *expand_operand(PbExpansion *expansion, const PbWordPart *part,
                                    PbWordContext context)
{
    if (!makes_fields(context))
        return expand_joined(expansion, part->operand, context);
    if (part->quoted && part->operand->parts->len == 0)
        return pb_term_text(expansion->scope, "");
    return pb_term_group(expansion->scope,
                         expansion->expand(expansion, part->operand, PB_CONTEXT_OPERAND));
}

/* The operand is expanded, with all that this runs and sets, only where `condition` holds. */
static const PbTerm *expand_if(PbExpansion *expansion, const PbTerm *condition,
                               const PbWordPart *part, PbWordContext context)
{
    const PbScope *scope = expansion->scope;
    PbExpansion inner = *expansion;
    JsonObject *test = pb_emit_test(scope, condition);
    const PbTerm *operand;

    if (pb_emitted_get_status(test) >= 0)
        return pb_emitted_get_status(test) == 0 ? expand_operand(expansion, part, context)
                                                : pb_term_nothing(scope);
    inner.prelude = NULL;
    operand = expand_operand(&inner, part, context);
    if (inner.prelude)
        pb_expansion_add(expansion, pb_emit_if(scope, test, inner.prelude, NULL));
    if (inner.status != expansion->status)
        expansion->status =
            PB_TERM(scope, "if", condition, inner.status,
                    expansion->status ? expansion->status : pb_term_number(scope, 0));
    if (inner.state.status != expansion->state.status && inner.state.status &&
        expansion->state.status)
        expansion->state.status = inner.state.status =
            PB_TERM(scope, "if", condition, inner.state.status, expansion->state.status);
    expansion->state = pb_state_merge(scope, expansion->state, inner.state);
    return operand;
}

static const PbTerm *is_missing(const PbScope *scope, const PbTerm *value, gboolean or_empty)
{
    if (or_empty)
        return *pb_term_get_prefix(value) || pb_term_has(value, PB_TERM_NUMERIC)
                   ? pb_term_number(scope, 0)
                   : PB_TERM(scope, "equal", value, pb_term_text(scope, ""));
    return PB_TERM(scope, "not", PB_TERM(scope, "count", value));
}

static const PbTerm *demand(PbExpansion *expansion, const PbWordPart *part, const PbTerm *missing)
{
    const PbScope *scope = expansion->scope;
    const PbTerm *message =
        pb_term_text(scope, part->action[1] ? "parameter null or not set" : "parameter not set");

    if (part->operand->parts->len > 0)
        message = expand_if(expansion, missing, part, PB_CONTEXT_TEXT);
    return PB_TERM(scope, "join", pb_term_text(scope, part->text->str), pb_term_text(scope, ": "),
                   message);
}

/* ${NAME:-word}, and the same with = + and ?. */
static const PbTerm *fall_back(PbExpansion *expansion, const PbWordPart *part, const PbTerm *value,
                               PbWordContext context)
{
    const PbScope *scope = expansion->scope;
    const char action = part->action[strlen(part->action) - 1];
    const PbTerm *missing = is_missing(scope, value, *part->action == ':');
    const gboolean is_list = part->all == '@' && makes_fields(context);

    if (action == '+')
        return PB_TERM(
            scope, "if", missing,
            pb_parameter_shape(expansion, part, is_list ? value : pb_term_text(scope, ""), context),
            expand_if(expansion, PB_TERM(scope, "not", missing), part, context));
    if (action == '-')
        return PB_TERM(scope, "if", missing, expand_if(expansion, missing, part, context),
                       pb_parameter_shape(expansion, part, value, context));
    if (action == '?')
        pb_expansion_fail_if(expansion, missing, demand(expansion, part, missing));
    else if (part->all || part->subscript || part->prefix || !pb_shell_is_name(part->text->str))
        return refuse(expansion, part, PB_REFUSAL_PARAMETER_OPERATOR);
    else if (g_strcmp0(pb_term_get_text(missing), "0") != 0)
        value = pb_expansion_assign(expansion, part->text->str, NULL,
                                    PB_TERM(scope, "if", missing,
                                            expand_if(expansion, missing, part, PB_CONTEXT_TEXT),
                                            PB_TERM(scope, "join", value)));
    return pb_parameter_shape(expansion, part, value, context);
}

/* bash takes an & that is not quoted for the text that matched. */
static const PbTerm *expand_replacement(PbExpansion *expansion, const PbWordPart *part,
                                        const PbTerm *pattern)
{
    const PbScope *scope = expansion->scope;
    const GPtrArray *known = pb_term_has(pattern, PB_TERM_CLOSED)
                                 ? pb_term_guess(scope, pattern, PB_WANT_PATTERN)
                                 : NULL;
    GPtrArray *pieces;

    if (!part->second)
        return pb_term_text(scope, "");
    pieces = expansion->expand(expansion, part->second, PB_CONTEXT_PATTERN);
    for (guint i = 0; i < pieces->len; i++) {
        const PbTerm *piece = pieces->pdata[i];
        const PbTerm *text =
            pb_term_is(piece, "wild") ? piece->expression.arguments->pdata[0] : NULL;
        const char *literal = pb_term_get_text(text);

        if (!text)
            continue;
        if (literal && !strpbrk(literal, "&\\"))
            pieces->pdata[i] = (gpointer)text;
        else if (!known || pb_pattern_has_wildcard(known->pdata[0]) ||
                 (literal && strchr(literal, '\\')))
            return refuse(expansion, part, PB_REFUSAL_REPLACEMENT);
        else
            pieces->pdata[i] =
                (gpointer)PB_TERM(scope, "replace-all", text, pb_term_text(scope, "&"), pattern);
    }
    return pb_term_gather(scope, "join", pieces);
}

static const PbTerm *cut(PbExpansion *expansion, const PbWordPart *part, const PbTerm *value)
{
    const PbScope *scope = expansion->scope;
    const PbTerm *from = pb_arithmetic_expand(expansion, part->operand);
    const PbTerm *length = part->second ? pb_arithmetic_expand(expansion, part->second) : NULL;
    const PbTerm *zero = pb_term_number(scope, 0);

    /* The arguments count from 1, after the shell's own name. */
    if (part->all && !pb_shell_is_name(part->text->str)) {
        if (pb_term_equal(from, zero))
            return refuse(expansion, part, PB_REFUSAL_PARAMETER_OPERATOR);
        from = PB_TERM(scope, "-", from, PB_TERM(scope, "<", zero, from));
    }
    return PB_TERM(scope, part->all ? "slice" : "substring", value, from, length);
}

static const PbTerm *transform(PbExpansion *expansion, const PbWordPart *part, const PbTerm *value)
{
    static const char *const functions[][2] = {
        {"#", "strip-prefix"},    {"##", "strip-longest-prefix"},
        {"%", "strip-suffix"},    {"%%", "strip-longest-suffix"},
        {"/", "replace"},         {"//", "replace-all"},
        {"/#", "replace-prefix"}, {"/%", "replace-suffix"},
        {"^", "upper-first"},     {"^^", "upper"},
        {",", "lower-first"},     {",,", "lower"},
    };
    const PbScope *scope = expansion->scope;
    const PbTerm *pattern;
    gsize i = 0;

    while (i < G_N_ELEMENTS(functions) && !g_str_equal(functions[i][0], part->action))
        i++;
    if (i == G_N_ELEMENTS(functions))
        return cut(expansion, part, value);
    if (strchr("^,", *part->action))
        return part->operand->parts->len > 0
                   ? refuse(expansion, part, PB_REFUSAL_PARAMETER_OPERATOR)
                   : PB_TERM(scope, functions[i][1], value);
    pattern = expand_joined(expansion, part->operand, PB_CONTEXT_PATTERN);
    return PB_TERM(scope, functions[i][1], value, pattern,
                   *part->action == '/' ? expand_replacement(expansion, part, pattern) : NULL);
}

static const PbTerm *read_indirectly(PbExpansion *expansion, const PbWordPart *part,
                                     const PbTerm *value)
{
    const char *name = pb_term_get_text(value);

    if (part->all && pb_shell_is_name(part->text->str))
        return value ? PB_TERM(expansion->scope, "indexes", value) : NULL;
    if (part->all || !name || !(pb_shell_is_name(name) || pb_term_has(value, PB_TERM_NUMERIC)))
        return refuse(expansion, part, PB_REFUSAL_INDIRECTION);
    return pb_expansion_read_scalar(expansion, part->offset, name);
}

static const PbTerm *read_value(PbExpansion *expansion, const PbWordPart *part)
{
    const PbTerm *index = part->subscript ? pb_arithmetic_expand(expansion, part->subscript) : NULL;
    const PbTerm *value = (part->all || index ? pb_expansion_read : pb_expansion_read_scalar)(
        expansion, part->offset, part->text->str);

    if (value && index)
        value = PB_TERM(expansion->scope, "item", value, index);
    return part->prefix == '!' ? read_indirectly(expansion, part, value) : value;
}

/* Whether the script itself provides for the variable, so that its absence is no oversight. */
static gboolean is_provided_for(const PbExpansion *expansion, const PbWordPart *part)
{
    const GPtrArray *assignments = expansion->scope->script->assignments;

    pb_compiler_charge(expansion->scope, 0, assignments->len);
    for (guint i = 0; i < assignments->len; i++) {
        if (g_str_equal(((const PbAssignment *)assignments->pdata[i])->name, part->text->str))
            return TRUE;
    }
    return expansion->tolerates_unset || part->all || part->prefix == '#' ||
           pb_state_find(&expansion->state, part->text->str);
}

const PbTerm *pb_parameter_expand(PbExpansion *expansion, const PbWordPart *part,
                                  PbWordContext context)
{
    const PbScope *scope = expansion->scope;
    const PbTerm *found = read_value(expansion, part);
    const PbTerm *value = found ? found : pb_term_nothing(scope);

    if (part->action && strpbrk(part->action, "-=+?"))
        return fall_back(expansion, part, value, context);
    if (!found && !is_provided_for(expansion, part))
        return refuse(expansion, part,
                      scope->user ? PB_REFUSAL_UNSET_UNDER_SUDO : PB_REFUSAL_UNSET);
    if (!part->all && !pb_term_has(value, PB_TERM_SINGLE) &&
        pb_state_has_option(scope, &expansion->state, part->offset, PB_SET_NOUNSET))
        pb_expansion_fail_if(
            expansion, is_missing(scope, value, FALSE),
            pb_term_text(scope, pb_arena_printf(scope->compiler->arena, "%s: unbound variable",
                                                part->text->str)));
    if (part->prefix == '#')
        value = PB_TERM(scope, part->all ? "count" : "length", value);
    else if (part->action)
        value = transform(expansion, part, value);
    return pb_parameter_shape(expansion, part, value, context);
}
