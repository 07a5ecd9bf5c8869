#include "plan/language/numbers.h"

#include "base/error.h"

#include <string.h>

#define BLANKS " \t\n"

enum {
    MAX_BASE = 36,
    SHIFT_MASK = 63,
};

/* A value may be a secret, and the message goes to the journal. */
static gboolean refuse_number(GError **error)
{
    return pb_fail(error, PB_ERROR_INVALID_REQUEST, "a value is not a whole number");
}

static const char *read_digits(const char *at, guint base, guint64 *number)
{
    for (*number = 0; g_ascii_isalnum(*at); at++) {
        const guint digit =
            (guint)(g_ascii_isdigit(*at) ? *at - '0' : g_ascii_tolower(*at) - 'a' + 10);

        if (digit >= base)
            break;
        *number = *number * base + digit;
    }
    return at;
}

gboolean pb_number_read(const char *text, gint64 *number, GError **error)
{
    const char *sign = text + strspn(text, BLANKS);
    const char *digits = sign + (*sign == '-' || *sign == '+');
    guint64 value = 0;
    const char *end = read_digits(digits, 10, &value);

    if (*end == '#' && value >= 2 && value <= MAX_BASE)
        end = read_digits(digits = end + 1, (guint)value, &value);
    else if (digits[0] == '0' && g_ascii_tolower(digits[1]) == 'x')
        end = read_digits(digits + 2, 16, &value);
    else if (digits[0] == '0')
        end = read_digits(digits, 8, &value);
    *number = (gint64)(*sign == '-' ? 0 - value : value);
    return (end[strspn(end, BLANKS)] == '\0' && (end > digits || !*sign)) || refuse_number(error);
}

static gboolean apply_number(PbApplication *call)
{
    gint64 number = 0;

    return pb_number_read(call->texts[0], &number, call->error) &&
           pb_application_add_number(call, number);
}

/* The variant only asks whether it is one. */
static gboolean apply_integer(PbApplication *call)
{
    g_autofree char *bare = g_strstrip(g_strdup(call->texts[0]));
    gint64 number = 0;
    const gboolean is_one =
        g_ascii_string_to_signed(bare, 10, G_MININT64, G_MAXINT64, &number, NULL);

    if (call->variant)
        return pb_application_add_number(call, is_one);
    return is_one ? pb_application_add_number(call, number) : refuse_number(call->error);
}

static guint64 raise_to(guint64 base, guint64 exponent)
{
    guint64 power = 1;

    for (; exponent > 0; exponent >>= 1, base *= base)
        power *= exponent & 1 ? base : 1;
    return power;
}

/* The variant is the operator, or a letter for one of two characters. */
static guint64 calculate(int operation, gint64 left, gint64 right)
{
    const guint64 a = (guint64)left;
    const guint64 b = (guint64)right;

    switch (operation) {
    case '+':
        return a + b;
    case '-':
        return a - b;
    case '*':
        return a * b;
    case '/':
        return right == -1 ? 0 - a : (guint64)(left / right);
    case '%':
        return right == -1 ? 0 : (guint64)(left % right);
    case 'p':
        return raise_to(a, b);
    case 'l':
        return a << (b & SHIFT_MASK);
    case 'r':
        return (guint64)(left >> (b & SHIFT_MASK));
    case '&':
        return a & b;
    case '|':
        return a | b;
    case '^':
        return a ^ b;
    case '<':
        return left < right;
    case 'm':
        return left <= right;
    default:
        return left == right;
    }
}

static gboolean apply_operator(PbApplication *call)
{
    gint64 left = 0;
    gint64 right = 0;

    if (!pb_number_read(call->texts[0], &left, call->error) ||
        !pb_number_read(call->texts[1], &right, call->error))
        return FALSE;
    if (right == 0 && (call->variant == '/' || call->variant == '%'))
        return pb_fail(call->error, PB_ERROR_INVALID_REQUEST, "division by 0");
    if (right < 0 && call->variant == 'p')
        return pb_fail(call->error, PB_ERROR_INVALID_REQUEST, "an exponent is less than 0");
    return pb_application_add_number(call, (gint64)calculate(call->variant, left, right));
}

#define OPERATOR(name, variant)                                                                    \
    {                                                                                              \
        name, 2, 2, apply_operator, variant, .form = PB_FORM_INFIX                                 \
    }

const PbFunction PB_NUMBER_FUNCTIONS[] = {
    {"number", 1, 1, apply_number},
    {"integer", 1, 1, apply_integer},
    {"is-integer", 1, 1, apply_integer, TRUE},
    OPERATOR("+", '+'),
    OPERATOR("-", '-'),
    OPERATOR("*", '*'),
    OPERATOR("/", '/'),
    OPERATOR("%", '%'),
    OPERATOR("**", 'p'),
    OPERATOR("<<", 'l'),
    OPERATOR(">>", 'r'),
    OPERATOR("&", '&'),
    OPERATOR("|", '|'),
    OPERATOR("^", '^'),
    OPERATOR("<", '<'),
    OPERATOR("<=", 'm'),
    OPERATOR("==", '='),
    {NULL},
};
