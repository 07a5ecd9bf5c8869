#include "agent-client/shell/compile/print.h"

#include "agent-client/shell/compile/utilities.h"
#include "agent-client/shell/model/state.h"
#include "base/text.h"

#include <errno.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_INTEGER_DIGITS = 18,
    MAX_WIDTH_DIGITS = 4,
    MAX_OCTAL_DIGITS = 3,
};

typedef struct {
    const PbScope *scope;
    const PbInvocation *call;
    const char *const *arguments; /* those that no conversion has taken yet */
    GString *output;
    gboolean plain;
} Printer;

/* A digit after an octal escape is escaped too, since the Rust printf would read it as a fourth. */
static PbPiece print_bytes(const PbScope *scope, const PbInvocation *call, const GString *bytes)
{
    GString *format = pb_arena_string(scope->compiler->arena);
    const gboolean is_text =
        g_utf8_validate_len(bytes->str, bytes->len, NULL) && !pb_text_find_refused(bytes->str);
    gboolean octal = FALSE;

    for (gsize i = 0; i < bytes->len; i++) {
        const char *at = bytes->str + i;
        const gboolean shown = g_ascii_isprint(*at) || *at == '\n' || (is_text && *at != '\t');

        octal = !shown || (octal && g_ascii_isdigit(*at));
        if (octal) {
            g_string_append_printf(format, "\\%03o", (guchar)*at);
        } else if (*at == '\n' || *at == '\\' || *at == '%') {
            g_string_append(format, *at == '\n' ? "\\n" : *at == '%' ? "%%" : "\\\\");
        } else {
            g_string_append_c(format, *at);
        }
    }
    return pb_utility_run(scope, call, (const char *[]){"printf", "--", format->str, NULL});
}

static const char *read_number(const char *at, int base, int most_digits, GString *output)
{
    int value = 0;

    for (; most_digits-- > 0 && g_ascii_isxdigit(*at) && g_ascii_xdigit_value(*at) < base; at++)
        value = value * base + g_ascii_xdigit_value(*at);
    g_string_append_c(output, (char)value);
    return at;
}

/* Returns FALSE unless `letter` is one of `letters`, which stand for one character each. */
static gboolean read_letter(char letter, const char *letters, GString *output)
{
    static const char NAMES[] = "\\abefnrtv";
    static const char MEANINGS[] = "\\\a\b\033\f\n\r\t\v";

    if (!letter || !strchr(letters, letter))
        return FALSE;
    g_string_append_c(output, MEANINGS[strchr(NAMES, letter) - NAMES]);
    return TRUE;
}

static gboolean has_escape(const char *const *words, const char *letters)
{
    for (gsize i = 0; words[i]; i++) {
        for (const char *at = words[i]; (at = strchr(at, '\\')) && at[1]; at += 2) {
            if (!strchr(letters, at[1]))
                return TRUE;
        }
    }
    return FALSE;
}

static GString *echo(const PbScope *scope, const char *const *words, gboolean escapes,
                     gboolean newline)
{
    GString *output = pb_arena_string(scope->compiler->arena);

    for (gsize i = 0; words[i]; i++) {
        g_string_append(output, i > 0 ? " " : "");
        for (const char *at = words[i]; *at;) {
            const char escape = escapes && *at == '\\' ? at[1] : '\0';

            if (escape == 'c')
                return output;
            if (escape == '0')
                at = read_number(at + 2, 8, MAX_OCTAL_DIGITS, output);
            else if (read_letter(escape, "\\abefnrtv", output))
                at += 2;
            else
                g_string_append_c(output, *at++);
        }
    }
    return g_string_append(output, newline ? "\n" : "");
}

PbPiece pb_utility_echo(PbScope *scope, const PbInvocation *call)
{
    const char *const *words = call->argv + 1;
    gboolean escapes = FALSE;
    guint escape_options = 0;
    guint newline_options = 0;
    gboolean plain;

    for (; *words && **words == '-' && (*words)[1] && !(*words)[1 + strspn(*words + 1, "neE")];
         words++) {
        if (scope->posix && (newline_options > 0 || !g_str_equal(*words, "-n")))
            return pb_builtin_refuse(scope, call);
        for (const char *letter = *words + 1; *letter; letter++) {
            newline_options += *letter == 'n';
            escape_options += *letter != 'n';
            escapes = *letter == 'n' ? escapes : *letter == 'e';
        }
    }
    if ((escapes || scope->posix) && has_escape(words, scope->posix ? "" : "\\abcefnrtv0"))
        return pb_builtin_refuse(scope, call);
    /* The Rust echo takes no option twice, and looks for options among the words. */
    plain = newline_options <= 1 && escape_options <= 1;
    for (gsize i = 0; words[i]; i++)
        plain &= *words[i] != '-';
    return plain ? pb_utility_run(scope, call, call->argv)
                 : print_bytes(scope, call, echo(scope, words, escapes, newline_options == 0));
}

static gboolean is_plain_number(const char *text)
{
    const char *digits = text + (*text == '-');

    return *digits && strlen(digits) <= MAX_INTEGER_DIGITS &&
           !digits[strspn(digits, G_CSET_DIGITS)] && (*digits != '0' || !digits[1]);
}

/* Whether the shell would write a decimal point, and not a comma. */
static gboolean uses_decimal_point(const Printer *printer)
{
    static const char *const NAMES[] = {"LC_ALL", "LC_NUMERIC", "LANG"};

    for (gsize i = 0; i < G_N_ELEMENTS(NAMES); i++) {
        const char *locale = pb_state_get(printer->scope, &printer->call->environment,
                                          printer->call->command->start, NAMES[i]);

        if (locale && *locale)
            return g_regex_match_simple("^(C|POSIX|en_(US|GB|AU|CA|IE|IN|NZ))($|\\.)", locale, 0,
                                        0);
    }
    return TRUE;
}

/* The formats below are made of what convert() has checked. */
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wformat-nonliteral"

static gboolean convert_real(Printer *printer, const char *flags, const char *argument)
{
    g_autofree char *format = g_strconcat(flags, "Lf", NULL);
    const locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    const locale_t before = uselocale(plain);
    char *end = NULL;

    errno = 0;
    /* dash reckons with less precision than bash. */
    const long double value =
        printer->scope->posix ? strtod(argument, &end) : strtold(argument, &end);
    const gboolean valid = errno == 0 && end > argument && !*end;

    g_string_append_printf(printer->output, format, value);
    uselocale(before);
    freelocale(plain);
    return valid && uses_decimal_point(printer);
}

/* `*at` is a percent sign, and moves past its conversion. Returns FALSE for what is refused. */
static gboolean convert(Printer *printer, const char **at)
{
    const char *start = *at;
    const char *width = start + 1 + (start[1] == '-');
    const char *dot = width + strspn(width, G_CSET_DIGITS);
    const gsize precision = *dot == '.' ? strspn(dot + 1, G_CSET_DIGITS) : 0;
    const char *letter = precision > 0 ? dot + 1 + precision : dot;
    const char *argument = *printer->arguments;
    g_autofree char *flags = g_strndup(start, (gsize)(letter - start));

    if (!*letter || !strchr("sdiuxXof", *letter) || (*width == '0' && *dot != 'd') ||
        dot - width > MAX_WIDTH_DIGITS || precision > MAX_WIDTH_DIGITS)
        return FALSE;
    *at = letter + 1;
    printer->arguments += argument != NULL;
    printer->plain &= precision == 0 && strchr("sdi", *letter);
    if (*letter == 'f')
        return convert_real(printer, flags, argument ? argument : "0");

    g_autofree char *format = g_strdup_printf("%s%s%c", flags, *letter == 's' ? "" : "ll", *letter);
    if (*letter == 's')
        g_string_append_printf(printer->output, format, argument ? argument : "");
    else
        g_string_append_printf(printer->output, format, argument ? strtoll(argument, NULL, 10) : 0);
    return *letter == 's' || !argument || is_plain_number(argument);
}

#pragma GCC diagnostic pop

/* `*at` is a backslash, and moves past its escape. Returns FALSE for what is refused. */
static gboolean unescape(Printer *printer, const char **at)
{
    const char *name = *at + 1;

    if (*name >= '0' && *name <= '7') {
        *at = read_number(name, 8, MAX_OCTAL_DIGITS, printer->output);
        printer->plain &= *name != '0' || !g_ascii_isdigit(**at);
    } else if (*name == 'x' && !printer->scope->posix && g_ascii_isxdigit(name[1])) {
        *at = read_number(name + 1, 16, 2, printer->output);
    } else if (read_letter(*name, "\\abfnrtv", printer->output)) {
        *at += 2;
    } else {
        return FALSE;
    }
    return TRUE;
}

static gboolean apply_format(Printer *printer, const char *format)
{
    for (const char *at = format; *at;) {
        const gsize before = printer->output->len;

        if (*at == '\\' || (*at == '%' && at[1] != '%')) {
            if (!(*at == '%' ? convert : unescape)(printer, &at))
                return FALSE;
        } else {
            g_string_append_c(printer->output, *at);
            at += *at == '%' ? 2 : 1;
        }
        if (!pb_compiler_charge(printer->scope, printer->call->command->start,
                                printer->output->len - before + 1))
            return FALSE;
    }
    return TRUE;
}

/* The Rust printf looks for options among its arguments, up to a "--". */
static PbPiece run_printf(const PbScope *scope, const PbInvocation *call, const char *const *format)
{
    GPtrArray *argv = pb_arena_array(scope->compiler->arena);
    gboolean dashes = FALSE;

    g_ptr_array_add(argv, (gpointer) "printf");
    for (gsize i = 0; format[i]; i++) {
        dashes |= *format[i] == '-';
        g_ptr_array_add(argv, (gpointer)format[i]);
    }
    if (dashes)
        g_ptr_array_insert(argv, 1, (gpointer) "--");
    return pb_utility_run(scope, call, (const char *const *)argv->pdata);
}

PbPiece pb_utility_printf(PbScope *scope, const PbInvocation *call)
{
    const gboolean dashes = g_strcmp0(call->argv[1], "--") == 0;
    const char *const *format = call->argv + 1 + dashes;
    Printer printer = {scope, call, format + 1, pb_arena_string(scope->compiler->arena), TRUE};

    if (!*format || (**format == '-' && !dashes))
        return pb_builtin_refuse(scope, call);
    do {
        /* About arguments that no conversion takes, only the programs warn. */
        if (!apply_format(&printer, *format) || (format[1] && printer.arguments == format + 1))
            return pb_builtin_refuse(scope, call);
    } while (*printer.arguments);
    return printer.plain ? run_printf(scope, call, format)
                         : print_bytes(scope, call, printer.output);
}
