#include "agent-client/shell/compile/cases.h"

#include "agent-client/shell/model/nodes.h"
#include "base/error.h"

static const GPtrArray *list_cases(const PbScope *scope, const PbTerm *value)
{
    const GPtrArray *guess = value && pb_term_has(value, PB_TERM_LIKELY)
                                 ? pb_term_guess(scope, value, PB_WANT_TEXT)
                                 : NULL;
    GPtrArray *cases = pb_arena_array(scope->compiler->arena);

    if (value && value->store->choices)
        return value->store->choices;
    if (guess)
        g_ptr_array_add(cases, (gpointer)pb_term_texts(scope, (const char *const *)guess->pdata));
    return guess ? cases : NULL;
}

gboolean pb_cases_are_known(const PbScope *scope, const PbTerm *word)
{
    for (const PbTerm *value; (value = pb_term_find_value(word));) {
        const GPtrArray *cases = list_cases(scope, value);

        if (!cases || scope->compiler->error)
            return FALSE;
        word = pb_term_replace(scope, word, value, cases->pdata[0]);
    }
    return pb_term_has(word, PB_TERM_CLOSED);
}

static PbPiece compile_case(PbScope *scope, const PbInvocation *call, const PbTerm *value,
                            const PbTerm *text)
{
    GPtrArray *words = pb_arena_array(scope->compiler->arena);
    PbInvocation inner = *call;

    for (gsize i = 0; call->words[i]; i++) {
        const PbTerm *word = pb_term_replace(scope, call->words[i], value, text);
        const GPtrArray *texts = pb_term_has(word, PB_TERM_CLOSED) && !pb_term_is_known(word)
                                     ? pb_term_guess(scope, word, PB_WANT_TEXT)
                                     : NULL;

        g_ptr_array_extend(
            words,
            pb_term_get_items(scope, texts ? pb_term_texts(scope, (const char *const *)texts->pdata)
                                           : word),
            NULL, NULL);
    }
    pb_invocation_set_words(scope, &inner, words);
    inner.mode = PB_MODE_STATUS;
    return call->descent->call(scope, &inner);
}

/* Where the machine no longer says what it said, no step was shown for what it says now. */
static PbPiece give_up(PbScope *scope, const PbInvocation *call, const PbTerm *value)
{
    const PbTerm *message = PB_TERM(
        scope, "join",
        pb_term_text(scope, "planctl: an earlier step has changed a part of this command to \""),
        value, pb_term_text(scope, "\"; send the rest of the script again"));

    return pb_piece_leave(scope, pb_emit_fatal(scope, message, PB_STATUS_CANNOT_START),
                          call->state);
}

static PbPiece compile_from(PbScope *scope, const PbInvocation *call, const PbTerm *value,
                            const PbTerm *const *cases)
{
    if (!*cases)
        return give_up(scope, call, value);
    if (!cases[1] && value->store->choices)
        return compile_case(scope, call, value, *cases);

    const PbPiece condition =
        pb_piece_of(pb_emit_test(scope, PB_TERM(scope, "equal", value, *cases)), call->state);
    const PbPiece yes = compile_case(scope, call, value, *cases);

    return pb_piece_choose(scope, condition, yes, compile_from(scope, call, value, cases + 1));
}

/* Not set, empty, and one word or two, all read the same once they are joined. */
static gboolean are_distinct(const PbScope *scope, const GPtrArray *cases, const PbTerm *word)
{
    g_autoptr(GHashTable) texts = g_hash_table_new(g_str_hash, g_str_equal);

    for (guint i = 0; i < cases->len && !pb_term_is(word, "split"); i++) {
        const char *text = pb_term_guess_text(scope, cases->pdata[i]);

        if (!text || !g_hash_table_add(texts, (gpointer)text))
            return FALSE;
    }
    return TRUE;
}

PbPiece pb_compile_cases(PbScope *scope, const PbInvocation *call, const PbTerm *word,
                         PbRefusal refusal)
{
    const PbTerm *value = pb_term_find_value(word);
    const GPtrArray *cases = list_cases(scope, value);
    const gboolean tested = scope->tested;
    PbPiece piece = pb_piece_of(NULL, call->state);

    if (!cases || !are_distinct(scope, cases, word)) {
        pb_compiler_refuse(scope, call->command->start, refusal, call->argv[0]);
        return piece;
    }
    scope->tested = TRUE;
    if (pb_compiler_check_depth(scope, ++scope->compiler->depth, PB_MAX_COMMAND_DEPTH))
        piece = compile_from(scope, call, value, (const PbTerm *const *)cases->pdata);
    scope->compiler->depth--;
    scope->tested = tested;
    return piece;
}
