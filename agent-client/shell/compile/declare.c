#include "agent-client/shell/compile/declare.h"

#include "agent-client/shell/compile/substitution.h"
#include "agent-client/shell/expand/arithmetic.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/vocabulary.h"

#include <string.h>

typedef struct {
    unsigned attributes;
    gboolean exports, unexports, is_local, is_global;
} Declaration;

static const PbTerm *append(PbExpansion *expansion, PbAssigning assigning, gboolean is_integer)
{
    const PbScope *scope = expansion->scope;
    const PbTerm *old = (assigning.index || assigning.is_array
                             ? pb_expansion_read
                             : pb_expansion_read_scalar)(expansion, scope->offset, assigning.name);

    if (!old)
        return assigning.value;
    if (assigning.index)
        old = PB_TERM(scope, "item", old, assigning.index);
    if (is_integer)
        return PB_TERM(scope, "+", pb_arithmetic_compute(expansion, scope->offset, old),
                       assigning.value);
    return PB_TERM(scope, assigning.is_array ? "list" : "join", old, assigning.value);
}

void pb_declare_assign(PbExpansion *expansion, PbAssigning assigning)
{
    const PbScope *scope = expansion->scope;
    const PbVariable *old = pb_state_find(&expansion->state, assigning.name);
    const gboolean is_integer =
        (old && (old->attributes & PB_ATTRIBUTE_INTEGER)) || g_str_equal(assigning.name, "SECONDS");
    PbVariable variable;

    if (is_integer && assigning.is_array)
        pb_compiler_refuse(scope, scope->offset, PB_REFUSAL_ARRAY, NULL);
    if (is_integer)
        assigning.value = pb_arithmetic_compute(expansion, scope->offset, assigning.value);
    if (assigning.appends)
        assigning.value = append(expansion, assigning, is_integer);
    if (!assigning.is_array) {
        pb_expansion_assign(expansion, assigning.name, assigning.index, assigning.value);
        return;
    }
    variable = pb_state_prepare(scope, &expansion->state, assigning.name, assigning.value);
    variable.attributes |= PB_ATTRIBUTE_ARRAY;
    pb_expansion_add(expansion, pb_state_bind(scope, &expansion->state, variable));
}

/* Returns the words after the options, or NULL for an option that does not compile. */
static const char *const *read_options(const PbScope *scope, const char *const *argv,
                                       Declaration *declaration)
{
    const char *name = *argv++;
    const char *letters = g_str_equal(name, "export")     ? "n"
                          : g_str_equal(name, "readonly") ? "a"
                                                          : "airxg";

    declaration->exports = g_str_equal(name, "export");
    declaration->attributes = g_str_equal(name, "readonly") ? PB_ATTRIBUTE_READONLY : 0;
    declaration->is_local =
        !PB_IS_ONE_OF(name, "export", "readonly") && scope->call && scope->call->depth > 0;
    if ((*name == 'l' && !declaration->is_local) ||
        (scope->posix && PB_IS_ONE_OF(name, "declare", "typeset")))
        return NULL;
    for (; *argv && **argv == '-'; argv++) {
        if (g_str_equal(*argv, "--"))
            return argv + 1;
        if (scope->posix || (*argv)[1 + strspn(*argv + 1, letters)])
            return NULL;
        declaration->attributes |= (strchr(*argv, 'a') ? PB_ATTRIBUTE_ARRAY : 0) |
                                   (strchr(*argv, 'i') ? PB_ATTRIBUTE_INTEGER : 0) |
                                   (strchr(*argv, 'r') ? PB_ATTRIBUTE_READONLY : 0);
        declaration->exports |= strchr(*argv, 'x') != NULL;
        declaration->unexports |= strchr(*argv, 'n') != NULL;
        declaration->is_global |= strchr(*argv, 'g') != NULL;
    }
    return argv;
}

/* A new local variable is not set, but it is exported if the one that it hides is. */
static void make_local(PbExpansion *expansion, const char *name)
{
    const PbScope *scope = expansion->scope;
    const PbVariable *old = pb_state_find(&expansion->state, name);
    PbVariable variable;

    if (old && old->owner == scope->call->depth) {
        variable = *old;
        variable.may_be_outer = FALSE;
        if (old->may_be_outer)
            variable.attributes &= ~(unsigned)PB_ATTRIBUTE_READONLY;
        pb_state_put(scope, &expansion->state, variable);
        return;
    }
    variable = pb_state_prepare(scope, &expansion->state, name, NULL);
    variable.owner = scope->call->depth;
    variable.attributes = 0;
    pb_expansion_add(expansion, pb_state_bind(scope, &expansion->state, variable));
}

static void add_attributes(PbExpansion *expansion, const char *name, const Declaration *declaration,
                           unsigned attributes)
{
    const PbVariable *old = pb_state_find(&expansion->state, name);
    PbVariable variable = old ? *old : (PbVariable){name};

    if (old && (old->attributes & attributes) == attributes && !declaration->exports &&
        !declaration->unexports)
        return;
    if (!old && pb_state_is_special(name))
        pb_compiler_refuse(expansion->scope, expansion->scope->offset, PB_REFUSAL_SETTING_SPECIAL,
                           name);
    variable.attributes |= attributes;
    variable.exported = (variable.exported || declaration->exports) && !declaration->unexports;
    variable.inherited &= !declaration->exports && !declaration->unexports;
    pb_state_put(expansion->scope, &expansion->state, variable);
}

static gboolean declare(PbExpansion *expansion, const PbInvocation *call, const PbTerm *word,
                        const Declaration *declaration)
{
    const PbScope *scope = expansion->scope;
    const char *start = pb_term_get_prefix(word);
    const gsize length = pb_shell_name_length(start);
    const gboolean appends = start[length] == '+';
    const gboolean assigns = start[length + appends] == '=';
    const char *name = pb_arena_take(scope->compiler->arena, g_strndup(start, length));
    const PbTerm *array = call->arrays ? g_hash_table_lookup(call->arrays, word) : NULL;
    const PbVariable *old = pb_state_find(&expansion->state, name);

    if (length == 0 || !pb_term_has(word, PB_TERM_SINGLE) ||
        (!assigns && (start[length] || !pb_term_get_text(word))) ||
        (declaration->is_global && old && old->owner > 0))
        return FALSE;
    if (declaration->is_local && !declaration->is_global)
        make_local(expansion, name);
    if (declaration->attributes & ~(unsigned)PB_ATTRIBUTE_READONLY)
        add_attributes(expansion, name, &(Declaration){0},
                       declaration->attributes & ~(unsigned)PB_ATTRIBUTE_READONLY);
    if (assigns)
        pb_declare_assign(
            expansion,
            (PbAssigning){name,
                          array ? array : pb_term_drop_prefix(scope, word, length + appends + 1),
                          NULL, appends, array != NULL});
    add_attributes(expansion, name, declaration, declaration->attributes);
    return TRUE;
}

static PbPiece finish(const PbExpansion *expansion)
{
    return pb_piece_after(expansion, pb_piece_of(NULL, expansion->state));
}

PbPiece pb_builtin_declare(PbScope *scope, const PbInvocation *call)
{
    PbExpansion expansion = pb_substitution_begin(scope, call);
    Declaration declaration = {0};
    const char *const *operands = read_options(scope, call->argv, &declaration);

    if (!operands || !*operands || call->command->assignments->len > 0)
        return pb_builtin_refuse(scope, call);
    for (const PbTerm *const *word = call->words + (operands - call->argv);
         *word && !scope->compiler->error; word++) {
        if (!declare(&expansion, call, *word, &declaration))
            return pb_builtin_refuse(scope, call);
    }
    return finish(&expansion);
}

PbPiece pb_builtin_unset(PbScope *scope, const PbInvocation *call)
{
    PbExpansion expansion = pb_substitution_begin(scope, call);
    const char *option =
        call->argv[1] && PB_IS_ONE_OF(call->argv[1], "-f", "-v") ? call->argv[1] : NULL;

    for (const char *const *name = call->argv + 1 + (option != NULL);
         *name && !scope->compiler->error; name++) {
        const PbVariable *old = pb_state_find(&expansion.state, *name);
        const char *function =
            pb_arena_printf(scope->compiler->arena, PB_FUNCTION_PREFIX "%s", *name);

        if (option ? option[1] == 'f'
                   : !(old && old->term) && pb_state_find(&expansion.state, function)) {
            pb_state_put(scope, &expansion.state, (PbVariable){function});
            continue;
        }
        /* Unsetting a caller's local variable would uncover the one beneath it. */
        if (!pb_shell_is_name(*name) || g_str_equal(*name, "PATH") ||
            (old && old->owner > 0 && old->owner != scope->call->depth))
            return pb_builtin_refuse(scope, call);

        const PbVariable variable = pb_state_prepare(scope, &expansion.state, *name, NULL);

        /* It may uncover another, so it stays in doubt. */
        if (pb_state_is_stranded(old))
            continue;
        pb_expansion_add(&expansion, pb_state_bind(scope, &expansion.state,
                                                   (PbVariable){*name, .owner = variable.owner}));
    }
    return finish(&expansion);
}

PbPiece pb_builtin_shift(PbScope *scope, const PbInvocation *call)
{
    PbState state = call->state;
    const PbTerm *found = pb_state_read(scope, &state, call->command->start, PB_ARGUMENTS);
    const PbTerm *arguments = found ? found : pb_term_nothing(scope);
    const PbTerm *count = call->words[1] ? call->words[1] : pb_term_number(scope, 1);

    if ((call->words[1] && call->words[2]) || !pb_term_has(count, PB_TERM_NUMERIC) ||
        *pb_term_get_prefix(count) == '-')
        return pb_builtin_refuse(scope, call);

    JsonObject *test =
        pb_emit_test(scope, PB_TERM(scope, "<=", count, PB_TERM(scope, "count", arguments)));
    PbPiece piece = pb_piece_of(test, state);

    /* With too few arguments dash ends, where bash only fails. */
    if (scope->posix && piece.failed.reached)
        return pb_builtin_refuse(scope, call);
    if (piece.succeeded.reached)
        piece.node = pb_emit_join(scope, "seq", pb_emitted_get_status(test) == 0 ? NULL : test,
                                  pb_state_assign(scope, &piece.succeeded, PB_ARGUMENTS,
                                                  PB_TERM(scope, "slice", arguments, count)));
    return piece;
}

PbPiece pb_builtin_let(PbScope *scope, const PbInvocation *call)
{
    PbExpansion expansion = pb_substitution_begin(scope, call);
    const PbTerm *value = NULL;

    expansion.assigns = TRUE;
    for (gsize i = 1; call->words[i] && pb_term_has(call->words[i], PB_TERM_SINGLE); i++)
        value = call->words[i + 1] && !pb_term_has(call->words[i + 1], PB_TERM_SINGLE)
                    ? NULL
                    : pb_arithmetic_compute(&expansion, call->command->start, call->words[i]);
    if (!value || scope->posix)
        return pb_builtin_refuse(scope, call);
    return pb_piece_after(
        &expansion,
        pb_piece_of(pb_emit_test(scope, pb_arithmetic_is_true(scope, value)), expansion.state));
}
