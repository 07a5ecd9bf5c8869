#include "agent-client/shell/compile/condition.h"

#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/compile/program.h"
#include "agent-client/shell/compile/utilities.h"
#include "build-config.h"

#include <string.h>

enum {
    MAX_DEPTH = 16,
};

typedef struct {
    const PbScope *scope;
    const PbInvocation *call;
    const char *const *words;
    gsize count; /* of the words that are left */
    guint depth;
    gboolean plain;     /* the programs read it as bash does */
    gboolean malformed; /* bash complains, and gives status 2 */
    gboolean refused;
} Reader;

static JsonObject *read_or(Reader *reader);

#define IS_ONE_OF(word, ...) g_strv_contains((const char *const[]){__VA_ARGS__, NULL}, word)

static gboolean is_unary(const char *word)
{
    return word[0] == '-' && word[1] && !word[2] && strchr("abcdefghknoprstuvwxzGLNORS", word[1]);
}

static gboolean compares_numbers(const char *word)
{
    return IS_ONE_OF(word, "-eq", "-ne", "-lt", "-le", "-gt", "-ge");
}

static gboolean is_binary(const char *word)
{
    return IS_ONE_OF(word, "=", "==", "!=", "<", ">", "-nt", "-ot", "-ef") ||
           compares_numbers(word);
}

static gboolean is_connective(const char *word)
{
    return IS_ONE_OF(word, "!", "(", ")", "-a", "-o");
}

/* GNU's test has -l for a string's length. */
static gboolean looks_like_operator(const char *word)
{
    return is_unary(word) || is_binary(word) || is_connective(word) || g_str_equal(word, "-l");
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

static const char *take_operand(Reader *reader)
{
    const char *word = take(reader);

    reader->plain &= !looks_like_operator(word);
    return word;
}

static const char *take_path(Reader *reader)
{
    const char *word = take_operand(reader);

    return looks_like_operator(word) ? pb_arena_printf(reader->scope->compiler->arena, "./%s", word)
                                     : word;
}

static gint64 take_number(Reader *reader)
{
    const char *word = take_operand(reader);
    g_autofree char *bare = g_strdup(word + strspn(word, " \t"));
    const gsize length = strcspn(bare, " \t");
    gint64 number = 0;
    g_autoptr(GError) error = NULL;

    if (bare[length + strspn(bare + length, " \t")] == '\0')
        bare[length] = '\0';
    reader->plain &= g_str_equal(word, bare);
    reader->malformed |=
        !g_ascii_string_to_signed(bare, 10, G_MININT64, G_MAXINT64, &number, &error);
    /* The programs take numbers of any size, and the shells differ about a line's end. */
    reader->refused |=
        strpbrk(word, "\n\r\v\f") ||
        g_error_matches(error, G_NUMBER_PARSER_ERROR, G_NUMBER_PARSER_ERROR_OUT_OF_BOUNDS);
    return number;
}

#define STEP(reader, ...)                                                                          \
    pb_compile_utility((reader)->scope, (reader)->call, (const char *[]){__VA_ARGS__, NULL})

static JsonObject *answer(const Reader *reader, gboolean truth)
{
    return STEP(reader, truth ? "true" : "false");
}

/* GNU's test is a file of its own. The Rust one, which is a link, takes -r, -w and -x from the mode
 * alone, and so is wrong for root, other groups and ACLs. Older ones fail -nt on a missing file. */
static gboolean distrust_program(Reader *reader)
{
    static const char PROGRAM[] = "/usr/bin/test";
    g_autofree char *real = reader->scope->compiler->world->resolve(PROGRAM);
    const gboolean distrusted = g_strcmp0(real, PROGRAM) != 0;

    reader->plain &= !distrusted;
    return distrusted;
}

static JsonObject *read_string(Reader *reader)
{
    return answer(reader, *take_operand(reader) != '\0');
}

static JsonObject *read_unary(Reader *reader)
{
    const char *name = take(reader);

    reader->refused |= IS_ONE_OF(name, "-a", "-o", "-v", "-R");
    if (IS_ONE_OF(name, "-n", "-z"))
        return answer(reader, (*take_operand(reader) == '\0') == (name[1] == 'z'));

    const char *operand = take_path(reader);
    reader->refused |= name[1] == 't' && !IS_ONE_OF(operand, "0", "1", "2");
    if (IS_ONE_OF(name, "-r", "-w", "-x") && distrust_program(reader))
        return STEP(reader, (PB_PKGLIBEXECDIR "/can-access"), name, operand);
    return STEP(reader, "test", name, operand);
}

static JsonObject *compare_numbers(Reader *reader)
{
    const gint64 left = take_number(reader);
    const char *name = take(reader);
    const gint64 right = take_number(reader);

    if (left == right)
        return answer(reader, IS_ONE_OF(name, "-eq", "-le", "-ge"));
    return answer(reader, g_str_equal(name, "-ne") || name[1] == (left < right ? 'l' : 'g'));
}

static JsonObject *compare_files(Reader *reader)
{
    const char *left = take_path(reader);
    const char *name = take(reader);
    const char *right = take_path(reader);
    const gboolean newer = g_str_equal(name, "-nt");

    if (g_str_equal(name, "-ef") || !distrust_program(reader))
        return STEP(reader, "test", left, name, right);
    return STEP(reader, "test", left, name, right, "-o", "-e", newer ? left : right, "-a", "!",
                "-e", newer ? right : left);
}

static JsonObject *read_binary(Reader *reader)
{
    const char *name = reader->words[1];

    if (name[0] == '-')
        return compares_numbers(name) ? compare_numbers(reader) : compare_files(reader);

    const char *left = take_operand(reader);
    take(reader);
    reader->refused |= IS_ONE_OF(name, "<", ">") || (reader->scope->posix && name[0] == name[1]);
    return answer(reader, g_str_equal(left, take_operand(reader)) == (name[0] == '='));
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
    reader->plain = FALSE;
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
    else if (reader->count >= 2 && is_unary(reader->words[0]))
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
        const char *op = g_str_equal(take(reader), "-a") ? "seq" : "alt";

        node = pb_emit_join(reader->scope, op, node, read_item(reader));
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
    reader->malformed |= !is_unary(reader->words[0]);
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
        return reader->count == 1 ? read_string(reader) : answer(reader, FALSE);
    if (reader->count <= 3)
        return reader->count == 2 ? read_two(reader) : read_three(reader);
    if (reader->count == 4 && is_at(reader, 0, "!"))
        return read_negation(reader, read_three);
    if (reader->count == 4 && is_at(reader, 0, "(") && is_at(reader, 3, ")"))
        return read_group(reader, read_two);
    return read_or(reader);
}

/* Whether the programs find it malformed too, as they do `[ = x ]` from an empty variable. */
static gboolean is_plainly_malformed(const char *const *argv)
{
    for (gsize i = 1; argv[i]; i++) {
        if (is_connective(argv[i]) || IS_ONE_OF(argv[i], "-l", "--help", "--version"))
            return FALSE;
    }
    return TRUE;
}

PbPiece pb_utility_test(PbScope *scope, const PbInvocation *call)
{
    Reader reader = {scope, call, call->argv + 1, g_strv_length((char **)call->argv) - 1,
                     .plain = TRUE};
    JsonObject *node;

    if (*call->argv[0] == '[') {
        reader.malformed = !is_at(&reader, reader.count - 1, "]");
        reader.count -= !reader.malformed;
    }
    node = read_all(&reader);
    reader.malformed |= reader.count > 0;
    if (reader.refused || (reader.malformed && !is_plainly_malformed(call->argv)))
        return pb_builtin_refuse(scope, call);
    return reader.plain || reader.malformed ? pb_utility_run(scope, call, call->argv)
                                            : pb_piece_of(node, call->state);
}
