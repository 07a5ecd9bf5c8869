#include "agent-client/shell/expand/fields.h"

#include "agent-client/shell/expand/arithmetic.h"
#include "agent-client/shell/expand/braces.h"
#include "agent-client/shell/expand/glob.h"
#include "agent-client/shell/expand/parameters.h"

#include <string.h>

static const PbTerm *expand_home(PbExpansion *expansion, const PbWordPart *part)
{
    const PbScope *scope = expansion->scope;
    const PbCompiler *compiler = scope->compiler;
    g_autoptr(PbShellAccount) account = NULL;
    const PbTerm *home = NULL;

    if (part->text->len == 0)
        home = pb_expansion_read_scalar(expansion, part->offset, "HOME");
    else if (!compiler->options->sandboxed)
        account = compiler->world->find_account(part->text->str);
    if (account)
        home = pb_term_text(scope, account->home);
    if (!home)
        pb_compiler_refuse(scope, part->offset, PB_REFUSAL_UNKNOWN_HOME, NULL);
    return home ? PB_TERM(scope, "join", home) : pb_term_text(scope, "");
}

static const PbTerm *expand_literal(PbExpansion *expansion, const PbWordPart *part,
                                    PbWordContext context, gboolean *in_bracket)
{
    const PbTerm *text = pb_term_text(expansion->scope, part->text->str);

    if (part->quoted || context == PB_CONTEXT_TEXT)
        return text;
    if (context == PB_CONTEXT_OPERAND)
        return pb_expansion_split(expansion, text);
    *in_bracket |= strchr(part->text->str, '[') != NULL;
    if (*in_bracket || strpbrk(part->text->str, context == PB_CONTEXT_PATTERN ? "*?&" : "*?"))
        return PB_TERM(expansion->scope, "wild", text);
    return text;
}

static const PbTerm *expand_part(PbExpansion *expansion, const PbWordPart *part,
                                 PbWordContext context, gboolean *in_bracket)
{
    switch (part->kind) {
    case PB_WORD_TEXT:
        return expand_literal(expansion, part, context, in_bracket);
    case PB_WORD_VARIABLE:
        return pb_parameter_expand(expansion, part, context);
    case PB_WORD_HOME:
        return expand_home(expansion, part);
    case PB_WORD_COMMAND:
        return pb_parameter_shape(expansion, part, expansion->substitute(expansion, part), context);
    case PB_WORD_ARITHMETIC:
        return pb_parameter_shape(expansion, part, pb_arithmetic_expand(expansion, part->operand),
                                  context);
    case PB_WORD_ARRAY:
    case PB_WORD_UNSUPPORTED:
        break;
    }
    pb_compiler_refuse(expansion->scope, part->offset,
                       part->refusal ? part->refusal : PB_REFUSAL_ARRAY, NULL);
    return pb_term_text(expansion->scope, "");
}

GPtrArray *pb_expand_pieces(PbExpansion *expansion, const PbWord *word, PbWordContext context)
{
    const PbScope *scope = expansion->scope;
    GPtrArray *pieces = pb_arena_array(scope->compiler->arena);
    gboolean in_bracket = FALSE;

    for (guint i = 0; i < word->parts->len && !scope->compiler->error; i++) {
        const PbWordPart *part = word->parts->pdata[i];

        if (part->kind == PB_WORD_HOME && word->assigns && scope->posix &&
            context == PB_CONTEXT_FIELDS)
            pb_compiler_refuse(scope, part->offset, PB_REFUSAL_TILDE_IN_SH, NULL);
        g_ptr_array_add(pieces, (gpointer)expand_part(expansion, part, context, &in_bracket));
    }
    return pieces;
}

const PbTerm *pb_expand_text(PbExpansion *expansion, const PbWord *word)
{
    return pb_term_gather(expansion->scope, "join",
                          pb_expand_pieces(expansion, word, PB_CONTEXT_TEXT));
}

const PbTerm *pb_expand_pattern(PbExpansion *expansion, const PbWord *word)
{
    const PbScope *scope = expansion->scope;
    const PbTerm *pattern =
        pb_term_gather(scope, "join", pb_expand_pieces(expansion, word, PB_CONTEXT_PATTERN));
    const GPtrArray *known = pb_term_has(pattern, PB_TERM_CLOSED)
                                 ? pb_term_guess(scope, pattern, PB_WANT_PATTERN)
                                 : NULL;

    return known && !strpbrk(known->pdata[0], "*?[\\(") ? pb_term_text(scope, known->pdata[0])
                                                        : pattern;
}

void pb_expand_word(PbExpansion *expansion, const PbWord *word, GPtrArray *fields)
{
    const PbScope *scope = expansion->scope;
    const GPtrArray *words = pb_braces_expand(scope, word);

    for (guint i = 0; i < words->len && !scope->compiler->error; i++) {
        const PbTerm *whole = pb_term_gather(
            scope, "word", pb_expand_pieces(expansion, words->pdata[i], PB_CONTEXT_FIELDS));

        g_ptr_array_extend(fields,
                           pb_term_get_items(scope, pb_glob_expand(expansion, word->offset, whole)),
                           NULL, NULL);
    }
}

void pb_expand_without_globs(PbExpansion *expansion, const PbWord *word, GPtrArray *fields)
{

    expansion->skips_globs = TRUE;
    pb_expand_word(expansion, word, fields);
    expansion->skips_globs = FALSE;
}

const PbTerm *pb_expand_list(PbExpansion *expansion, const GPtrArray *words)
{
    GPtrArray *fields = pb_arena_array(expansion->scope->compiler->arena);

    for (guint i = 0; i < words->len; i++)
        pb_expand_word(expansion, words->pdata[i], fields);
    return pb_term_gather(expansion->scope, "list", fields);
}
