#include "agent-client/shell/compile/format.h"

#include "agent-client/shell/compile/program.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"
#include "plan/language/numbers.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#define WORD(text) pb_term_text(scope, text)

enum {
    MAX_INTEGER_DIGITS = 18,
    MAX_WIDTH_DIGITS = 4,
    MAX_OCTAL_DIGITS = 3,
};

/* One %… of a format. */
typedef struct {
    const char *start; /* all but its letter */
    const char *flags;
    int width;
    gboolean has_precision;
    char letter;
} Conversion;

PbPrintout pb_printout_begin(const PbScope *scope, const PbInvocation *call)
{
    return (PbPrintout){scope, call, .pieces = pb_arena_array(scope->compiler->arena),
                        .bytes = pb_arena_string(scope->compiler->arena)};
}

static void print_pieces(PbPrintout *output)
{
    const PbScope *scope = output->scope;

    if (output->pieces->len > 0)
        output->nodes =
            pb_emit_then(scope, output->nodes,
                         pb_emit_print(scope, pb_term_gather(scope, "join", output->pieces)));
    g_ptr_array_set_size(output->pieces, 0);
}

/* A plan holds only text, so printf(1) writes the bytes in between. */
static void settle_bytes(PbPrintout *output)
{
    const PbScope *scope = output->scope;
    const char *end = output->bytes->str + output->bytes->len;

    for (const char *at = output->bytes->str; at < end && pb_compiler_charge(scope, 0, 1);) {
        g_autoptr(GString) format = g_string_new(NULL);
        const char *stop = NULL;

        g_utf8_validate_len(at, (gsize)(end - at), &stop);
        if (stop > at)
            g_ptr_array_add(output->pieces,
                            (gpointer)WORD(pb_arena_take(scope->compiler->arena,
                                                         g_strndup(at, (gsize)(stop - at)))));
        for (at = stop;
             at < end && (!*at || !g_unichar_validate(g_utf8_get_char_validated(at, end - at)));
             at++)
            g_string_append_printf(format, "\\%03o", (guchar)*at);
        if (format->len == 0)
            continue;
        print_pieces(output);
        output->nodes = pb_emit_then(
            scope, output->nodes,
            pb_compile_utility(scope, output->call,
                               (const PbTerm *[]){WORD("printf"), WORD(format->str), NULL}));
    }
    g_string_truncate(output->bytes, 0);
}

void pb_printout_add(PbPrintout *output, const PbTerm *text)
{
    settle_bytes(output);
    g_ptr_array_add(output->pieces, (gpointer)text);
}

JsonObject *pb_printout_finish(PbPrintout *output)
{
    settle_bytes(output);
    print_pieces(output);
    return pb_emit_join(output->scope, "each", output->before, output->nodes);
}

const PbTerm *pb_printout_get_text(PbPrintout *output)
{
    settle_bytes(output);
    return output->nodes ? NULL : pb_term_gather(output->scope, "join", output->pieces);
}

static gunichar read_digits(const char **at, int base, int most)
{
    gunichar value = 0;

    for (; most-- > 0 && g_ascii_isxdigit(**at) && g_ascii_xdigit_value(**at) < base; ++*at)
        value = value * (gunichar)base + (gunichar)g_ascii_xdigit_value(**at);
    return value;
}

/* Reads what follows a backslash, other than an octal number. Returns FALSE if it is no escape. */
static gboolean read_escape(const PbPrintout *output, const char **at)
{
    static const char LETTERS[] = "\\abeEfnrtv";
    static const char MEANINGS[] = "\\\a\b\033\033\f\n\r\t\v";
    const char letter = **at;

    if (letter && strchr(LETTERS, letter)) {
        g_string_append_c(output->bytes, MEANINGS[strchr(LETTERS, letter) - LETTERS]);
        ++*at;
        return TRUE;
    }
    if (!letter || !strchr("xuU", letter) || !g_ascii_isxdigit((*at)[1]) || output->scope->posix)
        return FALSE;
    ++*at;
    if (letter == 'x')
        g_string_append_c(output->bytes, (char)read_digits(at, 16, 2));
    else
        g_string_append_unichar(output->bytes,
                                read_digits(at, 16, letter == 'u' ? 4 : 8) & G_MAXINT32);
    return TRUE;
}

gboolean pb_printout_add_text(PbPrintout *output, const char *text, gboolean escapes)
{
    for (const char *at = text; *at;) {
        const char character = *at++;

        if (!escapes || character != '\\') {
            g_string_append_c(output->bytes, character);
        } else if (*at == 'c') {
            return FALSE;
        } else if (*at == '0') {
            at++;
            g_string_append_c(output->bytes, (char)read_digits(&at, 8, MAX_OCTAL_DIGITS));
        } else if (!read_escape(output, &at)) {
            g_string_append_c(output->bytes, '\\');
        }
    }
    return TRUE;
}

static gboolean may_have_backslash(const PbTerm *text)
{
    const GPtrArray *pieces = text->expression.arguments;
    gboolean may = FALSE;

    if (!pb_term_is(text, "join"))
        return pb_term_get_text(text) ? strchr(pb_term_get_text(text), '\\') != NULL
                                      : !pb_term_has(text, PB_TERM_TAME);
    for (guint i = 0; !may && i < pieces->len; i++)
        may = may_have_backslash(pieces->pdata[i]);
    return may;
}

const PbTerm *pb_format_unescape(const PbScope *scope, const PbTerm *text)
{
    if (!may_have_backslash(text))
        return text;
    /* An empty word before it keeps it from being an option, and leaves a space. */
    if (strchr("-", *pb_term_get_prefix(text)))
        return PB_TERM(scope, "strip-prefix", PB_TERM(scope, "echo", WORD("-ne"), WORD(""), text),
                       WORD(" "));
    return PB_TERM(scope, "echo", WORD("-ne"), text);
}

guint pb_format_count(const char *format)
{
    guint count = 0;

    for (const char *at = format; (at = strpbrk(at, "%\\")); at += at[1] == *at ? 2 : 1)
        count += *at == '%' && at[1] != '%';
    return count;
}

/* `*at` is a percent sign, and moves past its conversion. */
static gboolean read_conversion(const PbScope *scope, const char **at, Conversion *conversion)
{
    PbArena *arena = scope->compiler->arena;
    const char *width = *at + 1 + strspn(*at + 1, "-+ #0");
    const char *dot = width + strspn(width, G_CSET_DIGITS);
    const gsize precision = *dot == '.' ? strspn(dot + 1, G_CSET_DIGITS) : 0;
    const char *letter = *dot == '.' ? dot + 1 + precision : dot;

    if (!*letter || !strchr("sbcqdiuxXofeg", *letter) || dot - width > MAX_WIDTH_DIGITS ||
        precision > MAX_WIDTH_DIGITS || width - *at > MAX_WIDTH_DIGITS)
        return FALSE;
    *conversion =
        (Conversion){pb_arena_take(arena, g_strndup(*at, (gsize)(letter - *at))),
                     pb_arena_take(arena, g_strndup(*at + 1, (gsize)(width - *at - 1))),
                     (int)strtol(width, NULL, 10) * g_ascii_isdigit(*width), *dot == '.', *letter};
    *at = letter + 1;
    return !strchr("sbcq", *letter) || !conversion->flags[strspn(conversion->flags, "-")];
}

/* Whether the shell would write a decimal point, and not a comma. */
static gboolean uses_decimal_point(const PbPrintout *output)
{
    return g_regex_match_simple("^(C|en_(US|GB|AU|CA|IE|IN|NZ))($|\\.)",
                                pb_state_get_locale(&output->call->environment, "LC_NUMERIC"),
                                G_REGEX_RAW, 0);
}

/* The formats below are made of what read_conversion() has checked. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"
static gboolean convert_real(PbPrintout *output, Conversion conversion, const char *word)
{
    g_autofree char *format = g_strdup_printf("%sL%c", conversion.start, conversion.letter);
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    const locale_t before = uselocale(plain);
    char *end = NULL;

    errno = 0;
    /* dash reckons with less precision than bash. */
    const long double value = output->scope->posix ? strtod(word, &end) : strtold(word, &end);
    const gboolean valid = errno == 0 && !*end;

    g_string_append_printf(output->bytes, format, value);
    uselocale(before);
    freelocale(plain);
    return valid && uses_decimal_point(output);
}

static gboolean convert_known(PbPrintout *output, Conversion conversion, const char *word)
{
    const gboolean is_text = strchr("scq", conversion.letter) != NULL;
    g_autofree char *format = g_strdup_printf("%s%s%c", conversion.start, is_text ? "" : "ll",
                                              is_text ? 's' : conversion.letter);
    g_autofree char *first = g_strndup(word, 1);
    gint64 number = 0;

    if (strchr("feg", conversion.letter))
        return convert_real(output, conversion, word);
    if (conversion.letter == 'b')
        return !conversion.start[1] && !g_regex_match_simple("\\\\[1-7c]", word, G_REGEX_RAW, 0) &&
               pb_printout_add_text(output, word, TRUE);
    if (is_text) {
        g_string_append_printf(output->bytes, format, conversion.letter == 'c' ? first : word);
        return conversion.letter == 's' ||
               (*word &&
                (conversion.letter == 'c' ||
                 (!output->scope->posix &&
                  !word[strspn(word, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-+./:=@%")])));
    }
    if (strlen(word) > MAX_INTEGER_DIGITS || strpbrk(word, "# \t\n") ||
        !pb_number_read(word, &number, NULL))
        return FALSE;
    g_string_append_printf(output->bytes, format, (long long)number);
    return TRUE;
}

#pragma GCC diagnostic pop

static gboolean convert_later(PbPrintout *output, Conversion conversion, const PbTerm *word)
{
    const PbScope *scope = output->scope;
    const gboolean is_plain =
        !conversion.has_precision && !conversion.flags[strspn(conversion.flags, "-")];
    const PbTerm *value = word;

    if (strchr("cq", conversion.letter) || (strchr("sb", conversion.letter) && !is_plain))
        return FALSE;
    if (conversion.letter == 'b')
        value = pb_format_unescape(scope, word);
    if (strchr("di", conversion.letter) && is_plain) {
        value = PB_TERM(scope, "number", word);
    } else if (!strchr("sb", conversion.letter)) {
        JsonObject *capture = pb_emit_capture(scope, "number", 0, &value);
        const PbTerm *format = WORD(
            pb_arena_printf(scope->compiler->arena, "%s%c", conversion.start, conversion.letter));

        output->before = pb_emit_then(
            scope, output->before,
            pb_emit_child(scope, capture, "do",
                          pb_compile_utility(
                              scope, output->call,
                              (const PbTerm *[]){WORD("printf"), WORD("--"), format, word, NULL})));
        conversion.width = 0;
    }
    pb_printout_add(output,
                    conversion.width
                        ? PB_TERM(scope, "pad", value,
                                  pb_term_number(scope, *conversion.flags ? -conversion.width
                                                                          : conversion.width))
                        : value);
    return TRUE;
}

/* `*at` is a backslash, and moves past its escape. */
static void unescape(PbPrintout *output, const char **at)
{
    ++*at;
    if (**at >= '0' && **at <= '7')
        g_string_append_c(output->bytes, (char)read_digits(at, 8, MAX_OCTAL_DIGITS));
    else if (**at && strchr("\"'?", **at) && !output->scope->posix)
        g_string_append_c(output->bytes, *(*at)++);
    else if (!read_escape(output, at))
        g_string_append_c(output->bytes, '\\');
}

static gboolean apply_once(PbPrintout *output, const char *format, const PbTerm *const **words)
{
    for (const char *at = format; *at;) {
        const gsize before = output->bytes->len;
        Conversion conversion;

        if (*at == '\\') {
            /* The shells differ about these, or complain. */
            if (at[1] && strchr(output->scope->posix ? "xuUE" : "xuU", at[1]) &&
                (output->scope->posix || !g_ascii_isxdigit(at[2])))
                return FALSE;
            unescape(output, &at);
        } else if (*at == '%' && at[1] != '%') {
            const PbTerm *word = **words ? *(*words)++ : pb_term_text(output->scope, "");

            if (!read_conversion(output->scope, &at, &conversion) ||
                !(pb_term_get_text(word) ? convert_known(output, conversion, pb_term_get_text(word))
                                         : convert_later(output, conversion, word)))
                return FALSE;
        } else {
            g_string_append_c(output->bytes, *at);
            at += *at == '%' ? 2 : 1;
        }
        if (!pb_compiler_charge(output->scope, 0, MAX(output->bytes->len, before) - before + 1))
            return FALSE;
    }
    return TRUE;
}

gboolean pb_format_apply(PbPrintout *output, const char *format, const PbTerm *const *words)
{
    const PbTerm *const *first = words;

    do {
        if (!apply_once(output, format, &words))
            return FALSE;
    } while (*words && words != first);
    return TRUE;
}
