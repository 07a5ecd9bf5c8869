#include "agent-client/shell/compile/print.h"

#include "agent-client/shell/compile/cases.h"
#include "agent-client/shell/compile/declare.h"
#include "agent-client/shell/compile/format.h"
#include "agent-client/shell/compile/program.h"
#include "agent-client/shell/compile/substitution.h"
#include "agent-client/shell/model/nodes.h"

#include <string.h>

#define WORD(text) pb_term_text(scope, text)

static gboolean is_dash(const PbScope *scope)
{
    g_autofree char *real = scope->compiler->world->resolve("/bin/sh");

    return real && g_str_has_suffix(real, "/dash");
}

static gboolean is_option(const char *word)
{
    return word[0] == '-' && word[1] && !word[1 + strspn(word + 1, "neE")];
}

/* The words, with a space between each two. */
static const PbTerm *join_words(const PbScope *scope, const PbTerm *const *words)
{
    g_autoptr(GPtrArray) pieces = g_ptr_array_new();

    for (gsize i = 0; words[i]; i++) {
        if (!pb_term_has(words[i], PB_TERM_SINGLE))
            return PB_TERM(scope, "join", pb_term_apply(scope, "list", words));
        g_ptr_array_add(pieces, (gpointer)WORD(i > 0 ? " " : ""));
        g_ptr_array_add(pieces, (gpointer)words[i]);
    }
    return pb_term_gather(scope, "join", pieces);
}

/* Whether it is what the machine says, which is no option now and will be none later. */
static gboolean is_fact(const PbScope *scope, const PbTerm *word)
{
    const char *guess = pb_term_has(word, PB_TERM_LIKELY) ? pb_term_guess_text(scope, word) : NULL;

    return guess && *guess && *guess != '-';
}

/* dash takes one -n and no other option, and always reads escapes. */
static gboolean differs_in_sh(const PbScope *scope, const PbInvocation *call, const PbTerm *text)
{
    const gsize first = 1 + (g_strcmp0(call->argv[1], "-n") == 0);

    if (is_dash(scope))
        return pb_term_get_text(text) &&
               g_regex_match_simple("\\\\[1-9EuUx]", pb_term_get_text(text), G_REGEX_RAW, 0);
    return (call->argv[first] && is_option(call->argv[first])) ||
           (pb_term_get_text(text) ? strchr(pb_term_get_text(text), '\\') != NULL
                                   : !pb_term_has(text, PB_TERM_TAME));
}

PbPiece pb_builtin_echo(PbScope *scope, const PbInvocation *call)
{
    PbPrintout output = pb_printout_begin(scope, call);
    gboolean escapes = scope->posix;
    gboolean newline = TRUE;
    gsize first = 1;

    for (; call->argv[first] && (scope->posix ? first == 1 && g_str_equal(call->argv[1], "-n")
                                              : is_option(call->argv[first]));
         first++) {
        for (const char *letter = call->argv[first] + 1; *letter; letter++) {
            newline &= *letter != 'n';
            escapes = *letter == 'n' ? escapes : *letter == 'e';
        }
    }

    const PbTerm *next = call->words[first];
    const PbTerm *text = join_words(scope, call->words + first);
    const gboolean may_be_option = next && !pb_term_get_text(next) &&
                                   !pb_term_has(next, PB_TERM_NUMERIC) &&
                                   strchr("-", *pb_term_get_prefix(next));

    if (scope->posix && differs_in_sh(scope, call, text))
        return pb_builtin_refuse(scope, call);
    if (pb_term_get_text(text)) {
        if (pb_printout_add_text(&output, pb_term_get_text(text), escapes) && newline)
            pb_printout_add_text(&output, "\n", FALSE);
    } else if (may_be_option && !scope->posix && !is_fact(scope, next)) {
        pb_printout_add(&output, pb_term_apply(scope, "echo", call->words + 1));
    } else {
        text = PB_TERM(scope, "join", text, WORD(newline ? "\n" : ""));
        pb_printout_add(&output, escapes ? pb_format_unescape(scope, text) : text);
    }
    return pb_piece_of(pb_printout_finish(&output), call->state);
}

/* The format is used again while words are left, and how many there are is not known now. */
static JsonObject *print_rounds(PbPrintout *output, const char *format, const PbTerm *words)
{
    const PbScope *scope = output->scope;
    const guint count = pb_format_count(format);
    JsonObject *nodes = NULL;
    const PbTerm *all =
        pb_emit_snapshot(scope, &nodes, "words",
                         PB_TERM(scope, "if", PB_TERM(scope, "count", words), words, WORD("")));
    JsonObject *loop = pb_emit(scope, "for");
    const PbTerm *item = pb_emit_value(scope, loop, count > 1 ? "index" : "word",
                                       count > 1 ? PB_TERM_NUMBER_TRAITS : PB_TERM_SINGLE);
    const PbTerm *is_first =
        count > 1 ? PB_TERM(scope, "not", PB_TERM(scope, "%", item, pb_term_number(scope, count)))
                  : WORD("1");
    JsonObject *test = pb_emit_test(scope, is_first);
    GPtrArray *arguments = pb_arena_array(scope->compiler->arena);

    for (guint i = 0; i < count && !scope->compiler->error; i++)
        g_ptr_array_add(arguments,
                        (gpointer)(count > 1 ? PB_TERM(scope, "join",
                                                       PB_TERM(scope, "item", all,
                                                               PB_TERM(scope, "+", item,
                                                                       pb_term_number(scope, i))))
                                             : item));
    if (!pb_format_apply(output, format, (const PbTerm *const *)arguments->pdata))
        return NULL;
    pb_emit_term(scope, loop, "words", count > 1 ? PB_TERM(scope, "indexes", all) : all);
    return pb_emit_then(scope, nodes,
                        pb_emit_child(scope, loop, "do",
                                      pb_emit_if(scope, test, pb_printout_finish(output), NULL)));
}

/* printf '%s\n' "${list[@]}" is one text. */
static gboolean add_each(PbPrintout *output, const char *format, const PbTerm *words)
{
    const PbScope *scope = output->scope;
    const char *conversion = strstr(format, "%s");
    g_autofree char *start = g_strndup(format, conversion ? (gsize)(conversion - format) : 0);
    PbPrintout before = pb_printout_begin(scope, output->call);
    PbPrintout after = pb_printout_begin(scope, output->call);
    const PbTerm *const none[] = {NULL};

    if (!conversion || strchr(start, '%') || g_str_has_suffix(start, "\\") ||
        strchr(conversion + 1, '%') || !pb_format_apply(&before, start, none) ||
        !pb_format_apply(&after, conversion + 2, none))
        return FALSE;

    const PbTerm *prefix = pb_printout_get_text(&before);
    const PbTerm *suffix = pb_printout_get_text(&after);

    if (prefix && suffix)
        pb_printout_add(
            output,
            PB_TERM(scope, "join", prefix,
                    PB_TERM(scope, "glue", words, PB_TERM(scope, "join", suffix, prefix)), suffix));
    return prefix && suffix;
}

static gboolean are_single(const PbTerm *const *words)
{
    while (*words && pb_term_has(*words, PB_TERM_SINGLE))
        words++;
    return !*words;
}

/* A value in the format, as in printf "$name\n", is plain text unless it has a % or a backslash. */
static PbPiece print_late_format(PbScope *scope, const PbInvocation *call,
                                 const PbTerm *const *words)
{
    const GPtrArray *pieces = pb_term_get_pieces(scope, words[0]);
    g_autoptr(GPtrArray) values = g_ptr_array_new();
    PbPrintout output = pb_printout_begin(scope, call);
    const PbTerm *const none[] = {NULL};

    for (guint i = 0; i < pieces->len; i++) {
        const PbTerm *piece = pieces->pdata[i];
        const char *text = pb_term_get_text(piece);

        if (words[1] || !pb_term_has(words[0], PB_TERM_SINGLE) ||
            (text && (pb_format_count(text) > 0 || !pb_format_apply(&output, text, none))))
            return pb_compile_cases(scope, call, words[0], PB_REFUSAL_USE_OF_PRINT);
        if (!text)
            pb_printout_add(&output, piece);
        if (!text && !pb_term_has(piece, PB_TERM_NUMERIC))
            g_ptr_array_add(values, (gpointer)piece);
    }

    JsonObject *test =
        pb_emit_test(scope, PB_TERM(scope, "matches", pb_term_gather(scope, "join", values),
                                    PB_TERM(scope, "wild", WORD("*[%\\\\]*"))));
    JsonObject *program = pb_compile_utility(
        scope, call, (const PbTerm *[]){WORD("printf"), WORD("--"), words[0], NULL});

    return pb_piece_of(pb_emit_if(scope, test, program, pb_printout_finish(&output)), call->state);
}

static PbPiece assign_output(PbScope *scope, const PbInvocation *call, PbPrintout *output)
{
    PbExpansion expansion = pb_substitution_begin(scope, call);
    const PbTerm *text = pb_printout_get_text(output);

    if (!text || scope->posix || !pb_shell_is_name(call->argv[2]))
        return pb_builtin_refuse(scope, call);
    expansion.prelude = output->before;
    pb_declare_assign(&expansion, (PbAssigning){call->argv[2], text});
    return pb_piece_after(&expansion, pb_piece_of(NULL, expansion.state));
}

PbPiece pb_builtin_printf(PbScope *scope, const PbInvocation *call)
{
    const gboolean assigns = g_strcmp0(call->argv[1], "-v") == 0 && call->argv[2];
    const gsize after_options = assigns ? 3 : 1;
    const gboolean dashes = g_strcmp0(call->argv[after_options], "--") == 0;
    const PbTerm *const *words = call->words + after_options + dashes;
    const char *format = pb_term_get_text(words[0]);
    PbPrintout output = pb_printout_begin(scope, call);
    JsonObject *node;

    if (!words[0] || (*pb_term_get_prefix(words[0]) == '-' && !dashes) || (!format && assigns))
        return pb_builtin_refuse(scope, call);
    if (!format)
        return print_late_format(scope, call, words);
    if (are_single(words) || pb_format_count(format) == 0) {
        if (!pb_format_apply(&output, format, words + 1))
            return pb_builtin_refuse(scope, call);
    } else if (!add_each(&output, format, pb_term_apply(scope, "list", words + 1))) {
        node =
            assigns ? NULL : print_rounds(&output, format, pb_term_apply(scope, "list", words + 1));
        return node ? pb_piece_of(node, call->state) : pb_builtin_refuse(scope, call);
    }
    return assigns ? assign_output(scope, call, &output)
                   : pb_piece_of(pb_printout_finish(&output), call->state);
}
