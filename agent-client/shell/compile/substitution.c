#include "agent-client/shell/compile/substitution.h"

#include "agent-client/shell/compile/foresight.h"
#include "agent-client/shell/expand/fields.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/grammar.h"

#include <string.h>

/* $(<FILE) is short for $(cat <FILE). */
static const PbCommand *spell_out(const PbScope *scope, const PbCommand *list)
{
    PbArena *arena = scope->compiler->arena;
    const PbCommand *only = list->children->len == 1 ? list->children->pdata[0] : NULL;
    const PbRedirect *redirect =
        only && only->redirects->len == 1 ? only->redirects->pdata[0] : NULL;

    if (!redirect || redirect->kind != PB_REDIRECT_READ || only->kind != PB_COMMAND_SIMPLE ||
        only->words->len + only->assignments->len > 0 || scope->posix)
        return list;

    PbCommand *copy = pb_script_parse(arena, "/bin/cat")->body;
    PbCommand *cat = copy->children->pdata[0];
    PbWord *name = cat->words->pdata[0];

    cat->start = cat->end = name->offset = name->end = only->start;
    cat->redirects = only->redirects;
    return copy;
}

JsonObject *pb_substitution_compile(const PbExpansion *expansion, const PbWordPart *part)
{
    const PbScope *scope = expansion->scope;
    const PbDescent *descent = expansion->descent;
    PbScope child = pb_piece_fork(scope, part->command);
    PbState state = expansion->state;

    child.bars_opaque = TRUE;
    child.level++;
    if (!scope->posix &&
        !pb_state_has_option(scope, &state, part->offset, PB_SET_INHERIT_ERREXIT)) {
        state.options &= ~(unsigned)PB_SET_ERREXIT;
        state.unsure_options &= ~(unsigned)PB_SET_ERREXIT;
    }
    if (!part->command && !pb_compiler_open(&child, scope, part->offset, part->text->str))
        return NULL;
    return descent->shell(
        &child, spell_out(scope, part->command ? part->command : child.script->body), state);
}

/* In bash, but not in dash, it is $? at once: for later words, a function and a case's arms. */
static void note_status(PbExpansion *expansion, const PbTerm *status)
{
    expansion->status = status;
    if (!expansion->scope->posix)
        expansion->state.status = status;
}

static const PbTerm *substitute(PbExpansion *expansion, const PbWordPart *part)
{
    const PbScope *scope = expansion->scope;
    JsonObject *capture = pb_emit(scope, "capture");
    JsonObject *inner =
        pb_mark_node(scope, capture) ? pb_substitution_compile(expansion, part) : NULL;
    const PbForesight foresight = pb_foresee(scope, inner);
    char *output =
        foresight.output ? pb_arena_take(scope->compiler->arena, g_strdup(foresight.output)) : NULL;

    for (gsize length = output ? strlen(output) : 0; length > 0 && output[length - 1] == '\n';)
        output[--length] = '\0';
    if (output && foresight.certainty == PB_CERTAINTY_SURE) {
        pb_expansion_add(expansion, foresight.complaints);
        note_status(expansion, pb_term_number(scope, foresight.status));
        return pb_term_text(scope, output);
    }

    const unsigned traits =
        PB_TERM_SINGLE | (foresight.is_tame ? PB_TERM_TAME : 0) |
        (output && foresight.certainty == PB_CERTAINTY_LIKELY ? PB_TERM_LIKELY : 0);
    const PbTerm *value = pb_emit_value(
        scope, capture, expansion->hint ? expansion->hint : foresight.subject, traits);

    pb_emit_expectation(scope, capture, value, output);
    pb_expansion_add(expansion, pb_emit_child(scope, capture, "do", inner));
    note_status(expansion, pb_emit_last_status(scope, &expansion->prelude));
    return value;
}

PbExpansion pb_substitution_begin(PbScope *scope, const PbInvocation *call)
{
    const unsigned assigning = PB_EFFECT_COMPUTES | PB_EFFECT_CHANGES_SHELL;

    return (PbExpansion){scope,
                         call->state,
                         .assigns = call->command->kind == PB_COMMAND_SIMPLE &&
                                    (call->command->effects & assigning) == assigning,
                         .expand = pb_expand_pieces,
                         .substitute = substitute,
                         .descent = call->descent};
}
