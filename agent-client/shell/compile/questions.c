#include "agent-client/shell/compile/questions.h"

#include "agent-client/shell/compile/program.h"
#include "agent-client/shell/compile/regex.h"
#include "agent-client/shell/compile/substitution.h"
#include "agent-client/shell/compile/trace.h"
#include "agent-client/shell/expand/arithmetic.h"
#include "agent-client/shell/expand/fields.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"
#include "agent-client/shell/syntax/vocabulary.h"
#include "build-config.h"

#include <string.h>

#define WORD(text) pb_term_text(scope, text)
#define STEP(...) pb_compile_utility(scope, call, (const PbTerm *[]){__VA_ARGS__, NULL})

/* GNU's test is a file of its own. The Rust one, which is a link, takes -r, -w and -x from the mode
 * alone, and so is wrong for root, other groups and ACLs. Older ones fail -nt on a missing file. */
static gboolean distrusts_program(const PbScope *scope)
{
    static const char PROGRAM[] = "/usr/bin/test";
    g_autofree char *real = scope->compiler->world->resolve(PROGRAM);

    return g_strcmp0(real, PROGRAM) != 0;
}

/* A name that could be taken for an operator gets a directory. */
static const PbTerm *spell_path(const PbScope *scope, const PbTerm *path)
{
    const char *text = pb_term_get_text(path);

    return text && *text && strchr("-=!<>()", *text) ? PB_TERM(scope, "join", WORD("./"), path)
                                                     : path;
}

static JsonObject *refuse(const PbScope *scope)
{
    pb_compiler_refuse(scope, scope->offset, PB_REFUSAL_USE_OF_TEST, "test");
    return NULL;
}

JsonObject *pb_question_unary(const PbScope *scope, const PbInvocation *call, const char *name,
                              const PbTerm *operand)
{
    const char *text = pb_term_get_text(operand);

    if (PB_IS_ONE_OF(name, "-n", "-z")) {
        const PbTerm *is_empty =
            *pb_term_get_prefix(operand) ? WORD("0") : PB_TERM(scope, "equal", operand, WORD(""));

        return pb_emit_test(scope, name[1] == 'z' ? is_empty : PB_TERM(scope, "not", is_empty));
    }
    if (name[1] == 'v' && text && pb_shell_is_name(text) && !scope->posix) {
        const PbTerm *value = pb_state_read(scope, &call->state, scope->offset, text);

        return pb_emit_test(scope, value ? PB_TERM(scope, "count", value) : WORD("0"));
    }
    if (PB_IS_ONE_OF(name, "-a", "-o", "-v", "-R") ||
        (name[1] == 't' && !(text && PB_IS_ONE_OF(text, "0", "1", "2"))))
        return refuse(scope);
    if (PB_IS_ONE_OF(name, "-r", "-w", "-x") && distrusts_program(scope))
        return STEP(WORD(PB_PKGLIBEXECDIR "/can-access"), WORD(name), spell_path(scope, operand));
    return STEP(WORD("test"), WORD(name), spell_path(scope, operand));
}

static JsonObject *compare_files(const PbScope *scope, const PbInvocation *call, const PbTerm *left,
                                 const char *name, const PbTerm *right)
{
    const gboolean newer = g_str_equal(name, "-nt");

    if (g_str_equal(name, "-ef") || !distrusts_program(scope))
        return STEP(WORD("test"), left, WORD(name), right);
    return STEP(WORD("test"), left, WORD(name), right, WORD("-o"), WORD("-e"), newer ? left : right,
                WORD("-a"), WORD("!"), WORD("-e"), newer ? right : left);
}

JsonObject *pb_question_binary(const PbScope *scope, const PbInvocation *call, const PbTerm *left,
                               const char *name, const PbTerm *right)
{
    static const char *const comparisons[][2] = {{"-eq", "=="}, {"-ne", "!="}, {"-lt", "<"},
                                                 {"-le", "<="}, {"-gt", ">"},  {"-ge", ">="}};
    const PbTerm *same;

    for (gsize i = 0; i < G_N_ELEMENTS(comparisons); i++) {
        if (g_str_equal(name, comparisons[i][0]))
            return pb_emit_test(scope,
                                pb_arithmetic_compare(scope, comparisons[i][1], left, right));
    }
    if (*name == '-')
        return compare_files(scope, call, spell_path(scope, left), name, spell_path(scope, right));
    if (*name == '<' || *name == '>')
        return pb_emit_test(scope, PB_TERM(scope, "before", *name == '<' ? left : right,
                                           *name == '<' ? right : left));
    same = pb_question_match(scope, left, right);
    return pb_emit_test(scope, *name == '!' ? PB_TERM(scope, "not", same) : same);
}

const PbTerm *pb_question_match(const PbScope *scope, const PbTerm *text, const PbTerm *pattern)
{
    if (pb_term_is(pattern, "wild") &&
        g_strcmp0(pb_term_get_text(pattern->expression.arguments->pdata[0]), "*") == 0)
        return WORD("1");
    return PB_TERM(scope, pb_term_has(pattern, PB_TERM_PLAIN) ? "equal" : "matches", text, pattern);
}

static void trace(PbExpansion *expansion, const char *name, const PbTerm *left, const PbTerm *right)
{
    const PbScope *scope = expansion->scope;
    const PbTerm *shown = PB_TERM(scope, "if", PB_TERM(scope, "length", left), left, WORD("''"));

    if (expansion->state.options & PB_SET_XTRACE)
        pb_trace_line(expansion, PB_TERM(scope, "list", WORD("[["), right ? shown : WORD(name),
                                         right ? WORD(name) : shown,
                                         right ? right : pb_term_nothing(scope), WORD("]]")));
}

PbPiece pb_compile_question(PbScope *scope, const PbInvocation *request)
{
    const PbCommand *command = request->command;
    const PbWord *second = command->words->pdata[1];
    const char *name = g_str_equal(command->name, "-a") ? "-e" : command->name;
    PbExpansion expansion = pb_substitution_begin(scope, request);
    PbInvocation call = *request;
    JsonObject *node;

    expansion.tolerates_unset = TRUE;

    const PbTerm *left = pb_expand_text(&expansion, command->words->pdata[0]);

    if (g_str_equal(name, "=~"))
        return pb_regex_compile(&expansion, left, second);

    const PbTerm *right =
        !second ? NULL
                : (strchr(name, '=') ? pb_expand_pattern : pb_expand_text)(&expansion, second);

    const char *pattern =
        right && !pb_term_has(right, PB_TERM_PLAIN) ? pb_term_guess_text(scope, right) : NULL;

    if (pattern && g_regex_match_simple("[?*+@!]\\(", pattern, G_REGEX_RAW, 0))
        pb_compiler_refuse(scope, second->offset, PB_REFUSAL_EXTENDED_PATTERN, NULL);
    trace(&expansion, name, left, right);
    if (pb_shell_compares_numbers(name)) {
        left = pb_arithmetic_compute(&expansion, command->start, left);
        right = pb_arithmetic_compute(&expansion, command->start, right);
    }
    /* Here, but not in test, strings are in the order of the locale. */
    if (strchr("<>", *name) && *pb_state_get_locale(&expansion.state, "LC_COLLATE") != 'C')
        pb_compiler_refuse(scope, command->start, PB_REFUSAL_COLLATION, NULL);
    call.state = call.environment = expansion.state;
    node = second ? pb_question_binary(scope, &call, left, name, right)
                  : pb_question_unary(scope, &call, name, left);
    return pb_piece_after(&expansion, pb_piece_of(node, expansion.state));
}

PbPiece pb_compile_arithmetic(PbScope *scope, const PbInvocation *call)
{
    const PbWord *word = call->command->words->pdata[0];
    PbExpansion expansion = pb_substitution_begin(scope, call);
    const PbTerm *text;
    const PbTerm *value;

    expansion.tolerates_unset = TRUE;
    text = pb_expand_text(&expansion, word);
    if (expansion.state.options & PB_SET_XTRACE)
        pb_trace_line(&expansion, PB_TERM(scope, "join", WORD("(( "), text, WORD(" ))")));
    /* What an expression reads before it assigns must keep that value. */
    for (guint i = 0; i < word->parts->len; i++)
        expansion.assigns |=
            strchr(((const PbWordPart *)word->parts->pdata[i])->text->str, ',') != NULL;
    value = pb_arithmetic_compute(&expansion, word->offset, text);
    /* Only the middle clause of a `for` has a status. */
    return pb_piece_after(
        &expansion,
        pb_piece_of(call->command->name ? NULL
                                        : pb_emit_test(scope, pb_arithmetic_is_true(scope, value)),
                    expansion.state));
}
