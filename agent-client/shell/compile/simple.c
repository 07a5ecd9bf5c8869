#include "agent-client/shell/compile/simple.h"

#include "agent-client/shell/compile/builtins.h"
#include "agent-client/shell/compile/cases.h"
#include "agent-client/shell/compile/declare.h"
#include "agent-client/shell/compile/functions.h"
#include "agent-client/shell/compile/nested.h"
#include "agent-client/shell/compile/program.h"
#include "agent-client/shell/compile/redirect.h"
#include "agent-client/shell/compile/substitution.h"
#include "agent-client/shell/compile/sudo.h"
#include "agent-client/shell/compile/trace.h"
#include "agent-client/shell/expand/arithmetic.h"
#include "agent-client/shell/expand/braces.h"
#include "agent-client/shell/expand/fields.h"
#include "agent-client/shell/model/merge.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/vocabulary.h"

#include <string.h>

/* The (…) of an assignment, or NULL. */
static const GPtrArray *find_items(const PbWord *word)
{
    const PbWordPart *part = word->value->parts->len == 1 ? word->value->parts->pdata[0] : NULL;

    return part && part->kind == PB_WORD_ARRAY && !word->subscript ? part->items : NULL;
}

static const PbTerm *expand_value(PbExpansion *expansion, const PbWord *word)
{
    const GPtrArray *items = find_items(word);
    const PbTerm *value;

    expansion->hint = word->assigns;
    value = items ? pb_expand_list(expansion, items) : pb_expand_text(expansion, word->value);
    expansion->hint = NULL;
    return value;
}

static void assign(PbExpansion *expansion, const PbWord *word)
{
    PbAssigning assigning = {word->assigns, expand_value(expansion, word), NULL, word->appends,
                             find_items(word) != NULL};

    if (assigning.is_array)
        pb_trace_source(expansion, "", word->offset, word->end, "");
    else
        pb_trace_assignment(expansion, word, assigning.value);
    if (word->subscript)
        assigning.index = pb_arithmetic_expand(expansion, word->subscript);
    pb_declare_assign(expansion, assigning);
}

/* The assignments before a command's name are for that command alone. */
static PbState make_environment(PbExpansion *expansion, const PbCommand *command)
{
    const PbScope *scope = expansion->scope;
    const PbState shell = expansion->state;
    PbState environment;

    for (guint i = 0; i < command->assignments->len && !scope->compiler->error; i++) {
        const PbWord *word = command->assignments->pdata[i];
        const PbVariable *before = expansion->state.variables;
        const PbTerm *value = expand_value(expansion, word);

        if (word->appends || word->subscript || find_items(word) ||
            before != expansion->state.variables)
            pb_compiler_refuse(scope, word->offset, PB_REFUSAL_ODD_ASSIGNMENT, NULL);
        pb_trace_assignment(expansion, word, value);

        PbVariable variable = pb_state_prepare(scope, &expansion->state, word->assigns, value);

        variable.exported = TRUE;
        variable.unsure = FALSE;
        variable.attributes = 0;
        pb_state_put(scope, &expansion->state, variable);
    }
    environment = expansion->state;
    expansion->state = shell;
    return environment;
}

/* export and the like neither split nor glob a value. */
static void expand_declared(PbExpansion *expansion, const PbWord *word, PbInvocation *call,
                            GPtrArray *fields)
{
    const PbScope *scope = expansion->scope;
    const PbTerm *start =
        pb_term_text(scope, pb_arena_printf(scope->compiler->arena, "%s%s=", word->assigns,
                                            word->appends ? "+" : ""));
    const PbTerm *value = expand_value(expansion, word);
    const GPtrArray *braced = pb_braces_expand(scope, word);

    if (word->subscript || braced->len != 1 || braced->pdata[0] != word)
        pb_compiler_refuse(scope, word->offset,
                           word->subscript ? PB_REFUSAL_ARRAY : PB_REFUSAL_BRACES, NULL);
    /* All the values are read before any is assigned. */
    if (call->command->words->len > 2 && word != call->command->words->pdata[1])
        value = pb_emit_snapshot(scope, &expansion->prelude, word->assigns, value);
    if (find_items(word))
        g_hash_table_insert(call->arrays, (gpointer)start, (gpointer)value);
    g_ptr_array_add(fields,
                    (gpointer)(find_items(word) ? start : PB_TERM(scope, "join", start, value)));
}

/* Whether the word at `index` is a NAME=value for sudo itself. A glob would hide its name. */
static gboolean is_for_sudo(const PbScope *scope, const GPtrArray *words, guint index)
{
    const char *before = "";

    for (guint i = 1; i < index; i++) {
        const PbWord *word = words->pdata[i];
        const char *text = scope->script->text + word->offset;

        if (!word->assigns && *text != '-' && strncmp(before, "-u ", strlen("-u ")) != 0)
            return FALSE;
        before = text;
    }
    return ((const PbWord *)words->pdata[index])->assigns != NULL;
}

static void expand_words(PbExpansion *expansion, PbInvocation *call)
{
    const PbScope *scope = expansion->scope;
    const GPtrArray *words = call->command->words;
    GPtrArray *fields = pb_arena_array(scope->compiler->arena);
    const char *name =
        words->len > 0 ? pb_word_get_literal(scope->compiler->arena, words->pdata[0], FALSE) : NULL;

    expansion->tolerates_unset = name && PB_IS_ONE_OF(name, "[", "test", ":", "let");
    for (guint i = 0; i < words->len && !scope->compiler->error; i++) {
        const PbWord *word = words->pdata[i];

        expansion->names_itself = name && PB_IS_ONE_OF(name, "echo", "printf");
        if (name && word->assigns && pb_shell_is_declaration(name))
            expand_declared(expansion, word, call, fields);
        else if (name && pb_shell_is_sudo(name) && pb_compiler_charge(scope, 0, i) &&
                 is_for_sudo(scope, words, i))
            pb_expand_without_globs(expansion, word, fields);
        else
            pb_expand_word(expansion, word, fields);
    }
    expansion->tolerates_unset = FALSE;
    pb_invocation_set_words(scope, call, fields);
}

PbPiece pb_compile_call(PbScope *scope, const PbInvocation *call)
{
    PbPiece piece = pb_piece_of(NULL, call->state);
    const PbShellFunction *function;

    if (scope->compiler->error || !call->words[0])
        return piece;
    if (!pb_term_get_text(call->words[0]))
        return pb_compile_cases(scope, call, call->words[0], PB_REFUSAL_LATE_PROGRAM);
    function = call->skips_builtins || call->skips_functions
                   ? NULL
                   : pb_state_get_function(scope, &call->state, call->argv[0]);
    if (function)
        return pb_function_call(scope, call, function);
    if (!call->skips_builtins && pb_shell_is_builtin(call->argv[0]))
        return pb_compile_builtin(scope, call);
    if (pb_compile_sudo(scope, call, &piece) || pb_compile_inner_shell(scope, call, &piece))
        return piece;
    return pb_compile_program(scope, call);
}

/* A failure to open a file must not be taken for the end of the shell, or the other way round. */
static PbPiece compile_with_files(PbScope *scope, PbInvocation *call)
{
    const gboolean tested = scope->tested;
    PbPiece piece;

    call->mode = PB_MODE_STATUS;
    scope->tested = TRUE;
    piece = pb_compile_call(scope, call);
    scope->tested = tested;
    return piece;
}

/* $_ is the last word of the command before, as in `mkdir build && cd $_`. */
static void keep_last_word(PbExpansion *expansion, const PbInvocation *call)
{
    const PbScope *scope = expansion->scope;
    const PbTerm *words = pb_term_apply(scope, "list", call->words);
    const PbTerm *last = pb_term_text(scope, "");

    for (gsize i = 0; call->words[i]; i++)
        last = pb_term_has(call->words[i], PB_TERM_SINGLE) ? call->words[i] : NULL;
    if (!last)
        last = PB_TERM(scope, "join", PB_TERM(scope, "item", words, pb_term_number(scope, -1)));
    pb_expansion_add(expansion,
                     pb_state_bind(scope, &expansion->state, (PbVariable){"_", .term = last}));
}

PbPiece pb_compile_simple(PbScope *scope, const PbInvocation *request)
{
    const PbCommand *command = request->command;
    g_autoptr(GHashTable) arrays = g_hash_table_new(NULL, NULL);
    PbExpansion expansion = pb_substitution_begin(scope, request);
    PbInvocation call = *request;
    PbPiece piece = {0};

    call.arrays = arrays;
    expand_words(&expansion, &call);
    for (guint i = 0; !call.words[0] && i < command->assignments->len && !scope->compiler->error;
         i++)
        assign(&expansion, command->assignments->pdata[i]);
    call.environment = call.words[0] ? make_environment(&expansion, command) : expansion.state;
    if (call.words[0])
        pb_trace_words(&expansion, call.words);

    const PbVariable *variables = expansion.state.variables;
    const GPtrArray *redirects = pb_redirects_compile(&expansion, command);

    if (variables != expansion.state.variables)
        pb_compiler_refuse(scope, command->start, PB_REFUSAL_REDIRECTED_ASSIGNMENT, NULL);
    if (scope->script->reads_last_word && !scope->posix)
        keep_last_word(&expansion, &call);
    call.state = expansion.state;
    if (pb_state_find(&call.state, "PATH") != pb_state_find(&call.environment, "PATH"))
        pb_state_forget_programs(scope, &call.state);
    scope->offset = command->start;
    /* Without a command, the status is that of the last substitution. */
    if (!call.words[0])
        piece = pb_piece_of(expansion.status ? pb_emit_status_of(scope, expansion.status) : NULL,
                            expansion.state);
    else if (!expansion.has_ended)
        piece = pb_redirects_may_fail(redirects) ? compile_with_files(scope, &call)
                                                 : pb_compile_call(scope, &call);
    if (pb_redirects_may_fail(redirects))
        piece.failed = pb_state_merge(scope, piece.failed, expansion.state);
    piece.node = pb_redirects_apply(scope, redirects, piece.node);
    return pb_piece_after(&expansion, piece);
}
