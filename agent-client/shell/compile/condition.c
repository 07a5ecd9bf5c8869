#include "agent-client/shell/compile/condition.h"

#include "agent-client/shell/compile/questions.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/syntax/vocabulary.h"

#include <string.h>

enum {
    MAX_DEPTH = 16,
    MAX_UNQUOTED = 4, /* words that may come to none, each of which doubles the readings */
    STATUS_MALFORMED = 2,
};

typedef struct {
    const PbScope *scope;
    const PbInvocation *call;
    const char *const *words;
    gsize count; /* of the words that are left */
    guint depth;
    const PbTerm *has_numbers; /* where numbers are compared */
    gboolean malformed;        /* bash complains, and gives status 2 */
    gboolean refused;
} Reader;

static JsonObject *read_or(Reader *reader);

static gboolean is_binary(const char *word)
{
    return PB_IS_ONE_OF(word, "=", "==", "!=", "<", ">", "-nt", "-ot", "-ef") ||
           pb_shell_compares_numbers(word);
}

static gboolean is_at(const Reader *reader, gsize index, const char *word)
{
    return index < reader->count && g_str_equal(reader->words[index], word);
}

static const char *take(Reader *reader)
{
    reader->malformed |= reader->count == 0;
    if (reader->count == 0)
        return "";
    reader->count--;
    return *reader->words++;
}

static const PbTerm *take_operand(Reader *reader)
{
    const PbTerm *word = reader->count > 0 ? reader->call->words[reader->words - reader->call->argv]
                                           : pb_term_text(reader->scope, "");

    take(reader);
    return word;
}

static const PbTerm *take_number(Reader *reader)
{
    const PbScope *scope = reader->scope;
    const PbTerm *word = take_operand(reader);
    const PbTerm *is_number = PB_TERM(scope, "is-integer", word);

    /* The shells differ about a line's end. */
    reader->refused |= strpbrk(pb_term_get_prefix(word), "\n\r\v\f") != NULL;
    reader->has_numbers = pb_term_and(scope, reader->has_numbers, is_number);
    return g_strcmp0(pb_term_get_text(is_number), "0") == 0 ? is_number
                                                            : PB_TERM(scope, "integer", word);
}

static JsonObject *read_string(Reader *reader)
{
    return pb_question_unary(reader->scope, reader->call, "-n", take_operand(reader));
}

static JsonObject *read_unary(Reader *reader)
{
    const char *name = take(reader);

    return pb_question_unary(reader->scope, reader->call, name, take_operand(reader));
}

static JsonObject *read_binary(Reader *reader)
{
    const char *name = reader->words[1];
    const PbTerm *(*take_side)(Reader *) =
        pb_shell_compares_numbers(name) ? take_number : take_operand;
    const PbTerm *left = take_side(reader);

    take(reader);
    reader->refused |= reader->scope->posix && g_str_equal(name, "==");
    return pb_question_binary(reader->scope, reader->call, left, name, take_side(reader));
}

static JsonObject *read_negation(Reader *reader, JsonObject *(*read_inner)(Reader *reader))
{
    take(reader);
    return pb_emit_negation(reader->scope, read_inner(reader));
}

static JsonObject *read_group(Reader *reader, JsonObject *(*read_inner)(Reader *reader))
{
    JsonObject *inner;

    take(reader);
    inner = read_inner(reader);
    reader->malformed |= !g_str_equal(take(reader), ")");
    return inner;
}

static JsonObject *read_term(Reader *reader)
{
    JsonObject *node;

    reader->refused |= ++reader->depth > MAX_DEPTH;
    if (reader->refused)
        node = NULL;
    else if (is_at(reader, 0, "!"))
        node = read_negation(reader, read_term);
    else if (is_at(reader, 0, "("))
        node = read_group(reader, read_or);
    else if (reader->count >= 3 && is_binary(reader->words[1]))
        node = read_binary(reader);
    else if (reader->count >= 2 && pb_shell_is_unary_test(reader->words[0]))
        node = read_unary(reader);
    else
        node = read_string(reader);
    reader->depth--;
    return node;
}

static JsonObject *read_list(Reader *reader, const char *connective,
                             JsonObject *(*read_item)(Reader *reader))
{
    JsonObject *node = read_item(reader);

    while (is_at(reader, 0, connective)) {
        const gboolean needs_both = g_str_equal(take(reader), "-a");
        const int status = pb_emitted_get_status(node);
        JsonObject *next = read_item(reader);

        if (status < 0)
            node = pb_emit_join(reader->scope, needs_both ? "seq" : "alt", node, next);
        else if ((status == 0) == needs_both)
            node = next;
    }
    return node;
}

static JsonObject *read_and(Reader *reader)
{
    return read_list(reader, "-a", read_term);
}

static JsonObject *read_or(Reader *reader)
{
    return read_list(reader, "-o", read_and);
}

/* Up to four words, POSIX goes by their number and not by a grammar. */

static JsonObject *read_two(Reader *reader)
{
    if (is_at(reader, 0, "!"))
        return read_negation(reader, read_string);
    reader->malformed |= !pb_shell_is_unary_test(reader->words[0]);
    return reader->malformed ? NULL : read_unary(reader);
}

static JsonObject *read_three(Reader *reader)
{
    if (is_binary(reader->words[1]))
        return read_binary(reader);
    if (is_at(reader, 1, "-a") || is_at(reader, 1, "-o"))
        return read_list(reader, reader->words[1], read_string);
    if (is_at(reader, 0, "!"))
        return read_negation(reader, read_two);
    reader->malformed |= !is_at(reader, 0, "(");
    return read_group(reader, read_string);
}

static JsonObject *read_all(Reader *reader)
{
    if (reader->count <= 1)
        return reader->count == 1 ? read_string(reader) : pb_emit_status(reader->scope, 1);
    if (reader->count <= 3)
        return reader->count == 2 ? read_two(reader) : read_three(reader);
    if (reader->count == 4 && is_at(reader, 0, "!"))
        return read_negation(reader, read_three);
    if (reader->count == 4 && is_at(reader, 0, "(") && is_at(reader, 3, ")"))
        return read_group(reader, read_two);
    return read_or(reader);
}

static JsonObject *emit_error(const PbScope *scope, const PbInvocation *call, const char *problem)
{
    JsonObject *complaint = pb_emit_complaint(
        scope, pb_term_text(scope, pb_arena_printf(scope->compiler->arena, "%s: %s", call->argv[0],
                                                   problem)));

    return pb_emit_then(scope, complaint, pb_emit_status(scope, STATUS_MALFORMED));
}

/* Each word is one string. Returns NULL if they are malformed. */
static JsonObject *read_words(const PbScope *scope, const PbInvocation *call)
{
    Reader reader = {scope, call, call->argv + 1, g_strv_length((char **)call->argv) - 1,
                     .has_numbers = pb_term_number(scope, 1)};
    JsonObject *node;

    if (*call->argv[0] == '[') {
        reader.malformed = !is_at(&reader, reader.count - 1, "]");
        reader.count -= !reader.malformed;
    }
    node = pb_emit_something(scope, read_all(&reader));
    reader.malformed |= reader.count > 0;
    /* The value may be the operator that is missing. */
    for (gsize i = 1; reader.malformed && call->words[i] && !call->skips_functions; i++)
        reader.refused |= !pb_term_get_text(call->words[i]);
    if (reader.refused)
        pb_builtin_refuse(scope, call);
    if (reader.malformed)
        return NULL;
    return pb_emit_if(scope, pb_emit_test(scope, reader.has_numbers), node,
                      emit_error(scope, call, "integer expression expected"));
}

/* The same call with `word` at `index`, or without that word. */
static PbInvocation replace_word(const PbScope *scope, const PbInvocation *call, gsize index,
                                 const PbTerm *word)
{
    GPtrArray *words = pb_arena_array(scope->compiler->arena);
    PbInvocation changed = *call;

    for (gsize i = 0; call->words[i]; i++) {
        if (i != index || word)
            g_ptr_array_add(words, (gpointer)(i == index ? word : call->words[i]));
    }
    pb_invocation_set_words(scope, &changed, words);
    changed.skips_functions |= !word;
    return changed;
}

/* A word that is not quoted comes to one operand, to none, or to too many. */
static JsonObject *read_unquoted(const PbScope *scope, const PbInvocation *call, guint unquoted)
{
    gsize index = 1;

    while (call->words[index] && pb_term_has(call->words[index], PB_TERM_SINGLE))
        index++;
    if (!call->words[index])
        return read_words(scope, call);
    if (unquoted == MAX_UNQUOTED)
        return pb_builtin_refuse(scope, call).node;

    const PbTerm *count = PB_TERM(scope, "count", call->words[index]);
    const PbInvocation with_one =
        replace_word(scope, call, index, PB_TERM(scope, "join", call->words[index]));
    const PbInvocation with_none = replace_word(scope, call, index, NULL);
    JsonObject *is_one = pb_emit_test(scope, PB_TERM(scope, "==", count, pb_term_number(scope, 1)));
    JsonObject *one = read_unquoted(scope, &with_one, unquoted + 1);
    JsonObject *none = read_unquoted(scope, &with_none, unquoted + 1);
    JsonObject *other = emit_error(scope, call, "wrong number of arguments");

    if (none)
        other = pb_emit_if(scope, pb_emit_test(scope, count), other, none);
    if (!one && !none)
        return NULL;
    return pb_emit_if(scope, is_one, one ? one : emit_error(scope, call, "syntax error"), other);
}

PbPiece pb_builtin_test(PbScope *scope, const PbInvocation *call)
{
    JsonObject *node = read_unquoted(scope, call, 0);

    if (!node)
        return (PbPiece){emit_error(scope, call, "syntax error"), .failed = call->state};
    return pb_piece_of(node, call->state);
}
