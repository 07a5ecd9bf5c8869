#include "base/scan.h"

#include "base/error.h"
#include "base/text.h"

#include <math.h>
#include <string.h>

enum {
    MAX_NUMBER_BYTES = 64,
};

typedef struct {
    const char *start;
    const char *at;
    const char *end;
    gsize values_left;
    gsize most_members;
    guint most_depth;
    guint depth;
    /* For each open container: an object's member names so far, or NULL for an array. */
    GHashTable *names[PB_MAX_OWN_JSON_DEPTH];
    GError **error;
} Scanner;

static gboolean refuse_as(const Scanner *scanner, PbError code, const char *problem)
{
    guint line = 1;
    guint column = 1;

    for (const char *at = scanner->start; at < scanner->at; at++) {
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + (((guchar)*at & 0xC0) != 0x80);
    }
    return pb_fail(scanner->error, code, "line %u, column %u: %s", line, column, problem);
}

static gboolean refuse(const Scanner *scanner, const char *problem)
{
    return refuse_as(scanner, PB_ERROR_INVALID_REQUEST, problem);
}

static char peek(const Scanner *scanner)
{
    if (scanner->at == scanner->end)
        return '\0';
    return *scanner->at;
}

static gboolean take(Scanner *scanner, const char *word)
{
    const gsize length = strlen(word);

    if ((gsize)(scanner->end - scanner->at) < length || memcmp(scanner->at, word, length) != 0)
        return FALSE;
    scanner->at += length;
    return TRUE;
}

static gsize take_any(Scanner *scanner, const char *characters)
{
    const char *from = scanner->at;

    while (peek(scanner) && strchr(characters, peek(scanner)))
        scanner->at++;
    return (gsize)(scanner->at - from);
}

static void skip_space(Scanner *scanner)
{
    take_any(scanner, " \t\r\n");
}

static gboolean refuse_unexpected(const Scanner *scanner, const char *wanted)
{
    const char found = peek(scanner);

    if (found == '\'')
        return refuse(scanner, "JSON has no single quotes; use double quotes");
    if (found == '/' || found == '#')
        return refuse(scanner, "JSON has no comments; remove this one");
    if (found == '`')
        return refuse(scanner, "JSON has no backticks; remove the Markdown fence around it");

    const char character[] = {found, '\0'};
    g_autofree char *whole =
        (guchar)found < 0x80 ? g_strdup(character) : g_utf8_substring(scanner->at, 0, 1);
    g_autofree char *shown = found ? pb_text_excerpt(whole) : g_strdup("the end of the text");
    g_autofree char *problem = g_strdup_printf("expected %s, but found %s", wanted, shown);
    return refuse(scanner, problem);
}

static gboolean take_code_unit(Scanner *scanner, gunichar *unit)
{
    *unit = 0;
    if (!take(scanner, "\\u"))
        return FALSE;
    for (int i = 0; i < 4; i++, scanner->at++) {
        if (!g_ascii_isxdigit(peek(scanner)))
            return FALSE;
        *unit = *unit * 16 + (gunichar)g_ascii_xdigit_value(peek(scanner));
    }
    return TRUE;
}

static const char *take_unicode_escape(Scanner *scanner, gunichar *character)
{
    static const char LONE[] = "half of a surrogate pair; write both halves, or the character";
    gunichar low;

    if (!take_code_unit(scanner, character))
        return "\\u takes four hexadecimal digits";
    if (*character == 0)
        return "\\u0000 (NUL) cannot be part of any string; remove it";
    if (*character < 0xD800 || *character > 0xDFFF)
        return NULL;
    if (*character > 0xDBFF || !take_code_unit(scanner, &low) || low < 0xDC00 || low > 0xDFFF)
        return LONE;
    *character = 0x10000 + ((*character - 0xD800) << 10) + (low - 0xDC00);
    return NULL;
}

static gboolean scan_escape(Scanner *scanner, gunichar *character)
{
    static const char LETTERS[] = "\"\\/bfnrt";
    static const char MEANINGS[] = "\"\\/\b\f\n\r\t";
    const char *backslash = scanner->at++;
    const char letter = peek(scanner);
    const char *known = letter ? strchr(LETTERS, letter) : NULL;
    const char *problem = "JSON has no such escape; write a backslash as \\\\";

    if (known) {
        *character = (gunichar)MEANINGS[known - LETTERS];
        scanner->at++;
        return TRUE;
    }
    scanner->at = backslash;
    if (letter == 'u' && !(problem = take_unicode_escape(scanner, character)))
        return TRUE;
    scanner->at = backslash;
    return refuse(scanner, problem);
}

/* With `decoded`, also gives the string's value. */
static gboolean scan_string(Scanner *scanner, GString *decoded)
{
    const char *opening = scanner->at++;

    while (peek(scanner) != '"') {
        gunichar character = 0;

        if (scanner->at == scanner->end) {
            scanner->at = opening;
            return refuse(scanner, "this string never ends; add its closing quote");
        }
        if ((guchar)*scanner->at < ' ')
            return refuse(scanner, "a raw control character in a string; write a newline as \\n "
                                   "and a tab as \\t");
        if (*scanner->at != '\\') {
            character = g_utf8_get_char(scanner->at);
            scanner->at = g_utf8_next_char(scanner->at);
        } else if (!scan_escape(scanner, &character)) {
            return FALSE;
        }
        if (decoded)
            g_string_append_unichar(decoded, character);
    }
    scanner->at++;
    return TRUE;
}

static const char *take_number(Scanner *scanner)
{
    static const char DIGITS[] = "0123456789";
    static const char MALFORMED[] = "not a JSON number; write decimal digits with no leading zero";
    const char *from = scanner->at;

    take(scanner, "-");
    const gboolean zero = peek(scanner) == '0';
    const gsize digits = take_any(scanner, DIGITS);
    const char *integer_end = scanner->at;

    if (digits == 0 || (zero && digits > 1) || (take(scanner, ".") && !take_any(scanner, DIGITS)))
        return MALFORMED;
    if (take(scanner, "e") || take(scanner, "E")) {
        if (!take(scanner, "+"))
            take(scanner, "-");
        if (!take_any(scanner, DIGITS))
            return MALFORMED;
    }
    if (g_ascii_isalnum(peek(scanner)))
        return MALFORMED;

    g_autofree char *number = g_strndup(from, (gsize)(scanner->at - from));
    const gboolean fits =
        scanner->at == integer_end
            ? g_ascii_string_to_signed(number, 10, -G_MAXINT64, G_MAXINT64, NULL, NULL)
            : isfinite(g_ascii_strtod(number, NULL));
    return fits && strlen(number) <= MAX_NUMBER_BYTES ? NULL : "this number is too large";
}

static gboolean scan_number(Scanner *scanner)
{
    const char *from = scanner->at;
    const char *problem = take_number(scanner);

    if (!problem)
        return TRUE;
    scanner->at = from;
    return refuse(scanner, problem);
}

static gboolean scan_member_name(Scanner *scanner, GHashTable *names)
{
    g_autoptr(GString) name = g_string_new(NULL);
    const char *from = scanner->at;

    if (peek(scanner) != '"')
        return refuse_unexpected(scanner, "a member name in double quotes");
    if (!scan_string(scanner, name))
        return FALSE;
    if (!g_hash_table_add(names, g_strdup(name->str))) {
        g_autofree char *shown = pb_text_excerpt(name->str);
        g_autofree char *problem = g_strdup_printf("the member %s is repeated; keep one", shown);

        scanner->at = from;
        return refuse(scanner, problem);
    }
    skip_space(scanner);
    return take(scanner, ":") || refuse_unexpected(scanner, "\":\"");
}

/* g_str_hash() is easy to collide, which would make a large object quadratic here and in
 * json-glib. No object of ours is large, so their size is bounded instead. */
static gboolean scan_member(Scanner *scanner, GHashTable *names)
{
    if (g_hash_table_size(names) == scanner->most_members)
        return refuse_as(scanner, PB_ERROR_LIMIT_EXCEEDED, "this object has too many members");
    return scan_member_name(scanner, names);
}

static gboolean open_container(Scanner *scanner)
{
    if (scanner->depth == scanner->most_depth)
        return refuse_as(scanner, PB_ERROR_LIMIT_EXCEEDED, "nested too deeply; flatten the plan");
    scanner->names[scanner->depth++] =
        *scanner->at++ == '{' ? g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL) : NULL;
    return TRUE;
}

static void close_container(Scanner *scanner)
{
    scanner->depth--;
    g_clear_pointer(&scanner->names[scanner->depth], g_hash_table_unref);
}

/* Scans a scalar, or the opening of a container. */
static gboolean scan_value(Scanner *scanner)
{
    skip_space(scanner);
    const char first = peek(scanner);

    if (scanner->values_left-- == 0)
        return refuse_as(scanner, PB_ERROR_LIMIT_EXCEEDED, "too many values; split the plan");
    if (first == '{' || first == '[')
        return open_container(scanner);
    if (first == '"')
        return scan_string(scanner, NULL);
    if (first == '-' || g_ascii_isdigit(first))
        return scan_number(scanner);
    return take(scanner, "true") || take(scanner, "false") || take(scanner, "null") ||
           refuse_unexpected(scanner, "a JSON value");
}

/* Scans the next element of the innermost container, or its end. */
static gboolean scan_element(Scanner *scanner)
{
    GHashTable *names = scanner->names[scanner->depth - 1];
    const char *closing = names ? "}" : "]";
    const gboolean first = scanner->at[-1] == '{' || scanner->at[-1] == '[';

    skip_space(scanner);
    if (take(scanner, closing)) {
        close_container(scanner);
        return TRUE;
    }
    if (!first) {
        const char *comma = scanner->at;

        if (!take(scanner, ","))
            return refuse_unexpected(scanner, names ? "\",\" or \"}\"" : "\",\" or \"]\"");
        skip_space(scanner);
        if (peek(scanner) == *closing) {
            scanner->at = comma;
            return refuse(scanner, "a trailing comma; remove it");
        }
    }
    return (!names || scan_member(scanner, names)) && scan_value(scanner);
}

static gboolean scan_bytes(Scanner *scanner)
{
    const gsize length = (gsize)(scanner->end - scanner->at);
    const char *nul = length > 0 ? memchr(scanner->at, '\0', length) : NULL;

    if (length >= 2 &&
        (memcmp(scanner->at, "\xFF\xFE", 2) == 0 || memcmp(scanner->at, "\xFE\xFF", 2) == 0 ||
         (scanner->at[0] == '\0') != (scanner->at[1] == '\0')))
        return refuse(scanner, "the text is UTF-16; save it as UTF-8");
    if (!nul)
        return TRUE;
    scanner->at = nul;
    return refuse(scanner, "a NUL byte; remove it");
}

static gboolean scan_encoding(Scanner *scanner)
{
    const char *bad;

    if (!scan_bytes(scanner))
        return FALSE;
    if (g_utf8_validate_len(scanner->at, (gsize)(scanner->end - scanner->at), &bad))
        return TRUE;
    scanner->at = bad;
    return refuse(scanner, "this byte is not UTF-8; save the text as UTF-8");
}

static gboolean scan_document(Scanner *scanner)
{
    if (!scan_encoding(scanner))
        return FALSE;
    skip_space(scanner);
    if (scanner->at == scanner->end)
        return refuse(scanner, "the text is empty; send one JSON object");

    gboolean sound = scan_value(scanner);
    while (sound && scanner->depth > 0)
        sound = scan_element(scanner);
    while (scanner->depth > 0)
        close_container(scanner);
    if (!sound)
        return FALSE;
    skip_space(scanner);
    return scanner->at == scanner->end ||
           refuse_unexpected(scanner, "nothing more after the one JSON value");
}

static JsonNode *scan_and_parse(const char *text, gsize length, gsize values, gsize members,
                                guint depth, GError **error)
{
    Scanner scanner = {.at = text,
                       .end = text + length,
                       .values_left = values,
                       .most_members = members,
                       .most_depth = depth,
                       .error = error};

    take(&scanner, "\xEF\xBB\xBF");
    scanner.start = scanner.at;
    if (!scan_document(&scanner))
        return NULL;

    g_autoptr(JsonParser) parser = json_parser_new();
    if (!json_parser_load_from_data(parser, scanner.start, scanner.end - scanner.start, NULL)) {
        pb_fail(error, PB_ERROR_INVALID_REQUEST, "line %u: json-glib cannot read this value",
                json_parser_get_current_line(parser));
        return NULL;
    }
    return json_node_ref(json_parser_get_root(parser));
}

JsonNode *pb_scan_json(const char *text, gsize length, GError **error)
{
    return scan_and_parse(text, length, PB_MAX_JSON_VALUES, PB_MAX_JSON_MEMBERS, PB_MAX_JSON_DEPTH,
                          error);
}

JsonNode *pb_scan_stored_json(const char *text, gsize length)
{
    return scan_and_parse(text, length, length, PB_MAX_JSON_MEMBERS, PB_MAX_OWN_JSON_DEPTH, NULL);
}

JsonNode *pb_scan_own_json(const char *text, gsize length, GError **error)
{
    return scan_and_parse(text, length, length, length, PB_MAX_OWN_JSON_DEPTH, error);
}

gboolean pb_scan_text(const char *text, gsize length, GError **error)
{
    return scan_bytes(&(Scanner){text, text, text + length, .error = error});
}
