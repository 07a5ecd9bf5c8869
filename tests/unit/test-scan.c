/* The strict scan in front of json-glib, and the JSON writer. */
#include "base/json.h"
#include "base/scan.h"
#include "plan/language/bounds.h"
#include "tests/unit/plans.h"

#include <string.h>

typedef struct {
    const char *text;
    const char *message;
} Refusal;

/* From a copy with no NUL behind it, so that a sanitizer sees a read past the end. */
static JsonNode *scan(const char *text, gsize length, GError **error)
{
    g_autofree char *copy = g_memdup2(text, MAX(length, 1));

    return pb_scan_json(copy, length, error);
}

static void assert_refused(const char *text, gsize length, PbError code, const char *message)
{
    g_autoptr(GError) error = NULL;

    g_assert_null(scan(text, length, &error));
    pbt_assert_error(error, code, message);
}

static void assert_all_refused(const Refusal *refusals)
{
    for (; refusals->text; refusals++)
        assert_refused(refusals->text, strlen(refusals->text), PB_ERROR_INVALID_REQUEST,
                       refusals->message);
}

static void assert_read_as(const char *text, const char *expected)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(JsonNode) node = scan(text, strlen(text), &error);

    g_assert_no_error(error);

    g_autofree char *written = pb_json_to_text(node, FALSE);
    g_assert_cmpstr(written, ==, expected);
}

static void test_other_languages_syntax_is_refused(void)
{
    assert_all_refused((const Refusal[]){
        {"{'a':1}", "line 1, column 2: *single quotes*"},
        {"['a']", "line 1, column 2: *single quotes*"},
        {"/* a */{}", "line 1, column 1: *no comments*"},
        {"[1, // a\n2]", "line 1, column 5: *no comments*"},
        {"{}\n# a", "line 2, column 1: *no comments*"},
        {"```json\n{}\n```", "line 1, column 1: *Markdown fence*"},
        {"var x={}", "line 1, column 1: expected a JSON value, but found \"v\""},
        {"{a:1}", "line 1, column 2: expected a member name in double quotes*"},
        {"{\u201ca\u201d:1}", "line 1, column 2: *double quotes, but found \"\\u201c\""},
        {"[True]", "line 1, column 2: expected a JSON value*"},
        {"[NaN]", "line 1, column 2: expected a JSON value*"},
        {"[nullx]", "line 1, column 6: expected \",\" or \"]\"*"},
        {"[1\u00a0]", "line 1, column 3: *\\u00a0*"},
        {"[\f1]", "line 1, column 2: *\\x0c*"},
        {NULL},
    });
}

static void test_broken_structure_is_refused(void)
{
    assert_all_refused((const Refusal[]){
        {"", "line 1, column 1: the text is empty*"},
        {" \r\n", "line 2, column 1: the text is empty*"},
        {"{} {}", "line 1, column 4: expected nothing more*"},
        {"{};", "line 1, column 3: expected nothing more*"},
        {"[1,]", "line 1, column 3: a trailing comma*"},
        {"{\"a\":1,\r\n}", "line 1, column 7: a trailing comma*"},
        {"[,1]", "line 1, column 2: expected a JSON value*"},
        {"[1,,2]", "line 1, column 4: expected a JSON value*"},
        {"[\"[\" 2]", "line 1, column 6: expected \",\" or \"]\"*"},
        {"[[] []]", "line 1, column 5: expected \",\" or \"]\"*"},
        {"{\"a\" 1}", "line 1, column 6: expected \":\"*"},
        {"{\"a\":}", "line 1, column 6: expected a JSON value*"},
        {"[1}", "line 1, column 3: expected \",\" or \"]\"*"},
        {"{\"a\":[", "line 1, column 7: *the end of the text"},
        {"[\n \"日本\", \"a", "line 2, column 8: this string never ends*"},
        {NULL},
    });
}

static void test_a_repeated_member_is_refused_however_spelled(void)
{
    assert_all_refused((const Refusal[]){
        {"{\"a\":1,\"a\":2}", "line 1, column 8: the member \"a\" is repeated*"},
        {"{\"a\":1,\"\\u0061\":2}", "line 1, column 8: the member \"a\" is repeated*"},
        {"{\"/\":1,\"\\/\":2}", "line 1, column 8: the member \"/\" is repeated*"},
        {"{\"😀\":1,\"\\ud83d\\uDE00\":2}", "line 1, column 8: * is repeated*"},
        {"[{\"a\":{\"b\":1},\"a\":2}]", "line 1, column 15: the member \"a\" is repeated*"},
        {NULL},
    });
    assert_read_as("[{\"a\":{\"a\":1}},{\"a\":2}]", "[{\"a\":{\"a\":1}},{\"a\":2}]");
}

static void test_strings_that_would_be_altered_are_refused(void)
{
    assert_all_refused((const Refusal[]){
        {"[\"a\\u0000b\"]", "line 1, column 4: *NUL*"},
        {"{\"a\\u0000\":1}", "line 1, column 4: *NUL*"},
        {"[\"\\ud800\"]", "line 1, column 3: half of a surrogate pair*"},
        {"[\"\\udc00\\ud800\"]", "line 1, column 3: half of a surrogate pair*"},
        {"[\"\\ud800\\u0041\"]", "line 1, column 3: half of a surrogate pair*"},
        {"[\"\\ud800\\ud800\"]", "line 1, column 3: half of a surrogate pair*"},
        {"[\"\\u12\"]", "line 1, column 3: *four hexadecimal digits"},
        {"[\"\\q\"]", "line 1, column 3: JSON has no such escape*"},
        {"[\"\\x41\"]", "line 1, column 3: JSON has no such escape*"},
        {"[\"\\101\"]", "line 1, column 3: JSON has no such escape*"},
        {"[\"\\'\"]", "line 1, column 3: JSON has no such escape*"},
        {"[\"a\nb\"]", "line 1, column 4: a raw control character*"},
        {"[\"\t\"]", "line 1, column 3: a raw control character*"},
        {"[\"\033\"]", "line 1, column 3: a raw control character*"},
        {NULL},
    });
}

static void test_only_decimal_numbers_that_fit_pass(void)
{
    static const char *const MALFORMED[] = {"0x10", "010", "-01", "-",  "1.",
                                            "1.e2", "1e",  "1e+", "1f", "-Infinity"};
    static const char *const TOO_LARGE[] = {"9223372036854775808", "-9223372036854775808",
                                            "18446744073709551617", "1e309"};

    for (gsize i = 0; i < G_N_ELEMENTS(MALFORMED); i++)
        assert_refused(MALFORMED[i], strlen(MALFORMED[i]), PB_ERROR_INVALID_REQUEST,
                       "line 1, column 1: not a JSON number*");
    for (gsize i = 0; i < G_N_ELEMENTS(TOO_LARGE); i++)
        assert_refused(TOO_LARGE[i], strlen(TOO_LARGE[i]), PB_ERROR_INVALID_REQUEST,
                       "line 1, column 1: this number is too large");
    assert_all_refused((const Refusal[]){
        {"[+1]", "line 1, column 2: expected a JSON value*"},
        {"[.5]", "line 1, column 2: expected a JSON value*"},
        {NULL},
    });
    assert_read_as("[0,-0,9223372036854775807,-9223372036854775807,0.5,-2.5E+1,25e-1,0e0]",
                   "[0,0,9223372036854775807,-9223372036854775807,0.5,-25,2.5,0]");
}

static void test_other_encodings_are_named(void)
{
    static const char *const ENCODINGS[] = {"UTF-16LE", "UTF-16BE"};
    static const char *const TEXTS[] = {"{}", "\ufeff{}"};

    for (gsize i = 0; i < 4; i++) {
        gsize length = 0;
        g_autofree char *text =
            g_convert(TEXTS[i / 2], -1, ENCODINGS[i % 2], "UTF-8", NULL, &length, NULL);

        assert_refused(text, length, PB_ERROR_INVALID_REQUEST, "*UTF-16; save it as UTF-8");
    }
    assert_refused("[1]\0[2]", 7, PB_ERROR_INVALID_REQUEST, "line 1, column 4: a NUL byte*");
    assert_all_refused((const Refusal[]){
        {"[\n\"caf\xE9\"]", "line 2, column 5: this byte is not UTF-8*"},
        {"[\"\xC0\xAF\"]", "line 1, column 3: this byte is not UTF-8*"},
        {"[\"\xED\xA0\x80\"]", "line 1, column 3: this byte is not UTF-8*"},
        {"[\"\xF4\x90\x80\x80\"]", "line 1, column 3: this byte is not UTF-8*"},
        {NULL},
    });
}

static void test_a_byte_order_mark_and_crlf_change_nothing(void)
{
    assert_read_as("\ufeff{\r\n\t\"a\" : [ 1 ,\r\n true ],\r\"\":null\r\n}\r\n",
                   "{\"a\":[1,true],\"\":null}");
    assert_all_refused((const Refusal[]){
        {"\ufeff[1,]", "line 1, column 3: a trailing comma*"},
        {"\ufeff\ufeff[]", "line 1, column 1: *\\ufeff*"},
        {NULL},
    });
}

static void test_text_cut_at_any_byte_is_refused(void)
{
    static const char TEXT[] = "\ufeff{\"é\\n\\ud83d\\ude00\":[-1.5e+3,true,null,{\"b\":false}]}";

    for (gsize length = 0; length < strlen(TEXT); length++)
        assert_refused(TEXT, length, PB_ERROR_INVALID_REQUEST, "line 1, column *: *");
    assert_read_as(TEXT, "{\"é\\n😀\":[-1500,true,null,{\"b\":false}]}");
}

static char *nest(gsize depth)
{
    g_autofree char *opening = pbt_repeat("[", "", depth);
    g_autofree char *closing = pbt_repeat("]", "", depth);

    return g_strconcat(opening, closing, NULL);
}

static char *list_values(gsize count)
{
    g_autofree char *values = pbt_repeat("0", ",", count - 1);

    return g_strconcat("[", values, "]", NULL);
}

static char *list_members(gsize count)
{
    GString *text = g_string_new("{");

    for (gsize i = 0; i < count; i++)
        g_string_append_printf(text, "%s\"%zu\":0", i ? "," : "", i);
    return g_string_free(g_string_append_c(text, '}'), FALSE);
}

static void assert_edge(char *(*make)(gsize), gsize limit, const char *message)
{
    g_autofree char *at = make(limit);
    g_autofree char *past = make(limit + 1);

    assert_read_as(at, at);
    assert_refused(past, strlen(past), PB_ERROR_LIMIT_EXCEEDED, message);
}

static void test_limits_hold_at_their_edge(void)
{
    g_autofree char *deep = nest(500000);
    g_autofree char *many = list_values(PB_MAX_JSON_VALUES + 1);
    g_autoptr(JsonNode) stored = pb_scan_stored_json(many, strlen(many));

    assert_edge(nest, PB_MAX_JSON_DEPTH, "line 1, column 81: nested too deeply*");
    assert_edge(list_values, PB_MAX_JSON_VALUES, "line 1, column *: too many values*");
    assert_edge(list_members, PB_MAX_JSON_MEMBERS, "line 1, column *: *too many members");
    assert_refused(deep, strlen(deep), PB_ERROR_LIMIT_EXCEEDED, "*nested too deeply*");
    g_assert_nonnull(stored);
}

static void test_a_reply_has_room_around_the_deepest_request(void)
{
    g_autofree char *deepest = nest(PB_MAX_OWN_JSON_DEPTH);
    g_autofree char *deeper = nest(PB_MAX_OWN_JSON_DEPTH + 1);
    g_autoptr(JsonNode) reply = pb_scan_own_json(deepest, strlen(deepest), NULL);
    g_autoptr(JsonNode) stored = pb_scan_stored_json(deepest, strlen(deepest));

    g_assert_nonnull(reply);
    g_assert_nonnull(stored);
    g_assert_null(pb_scan_own_json(deeper, strlen(deeper), NULL));
}

static void assert_string_is(const char *json, const char *expected)
{
    g_autoptr(JsonNode) node = scan(json, strlen(json), NULL);

    g_assert_nonnull(node);
    g_assert_true(g_str_equal(json_node_get_string(node), expected));
}

/* All of the first plane, and a sample of the others. */
static void test_characters_survive_reading_and_writing(void)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) escaped = g_string_new("\"");
    g_autoptr(GString) written = g_string_new(NULL);

    for (gunichar c = 1; c <= 0x10FFFF; c += c < 0xFFFF ? 1 : 64) {
        if (!g_unichar_validate(c))
            continue;
        g_string_append_unichar(text, c);
        if (c > 0xFFFF)
            g_string_append_printf(escaped, "\\u%04X", 0xD7C0 + c / 1024);
        g_string_append_printf(escaped, "\\u%04x", c > 0xFFFF ? 0xDC00 + c % 1024 : c);
    }
    assert_string_is(g_string_append_c(escaped, '"')->str, text->str);
    assert_string_is("\"\\\"\\\\\\/\\b\\f\\n\\r\\t\"", "\"\\/\b\f\n\r\t");
    pb_json_add_string(written, NULL, text->str);
    pbt_assert_printable(written->str, FALSE);
    assert_string_is(written->str, text->str);
}

static void test_the_writer_replaces_bad_bytes_and_places_commas(void)
{
    g_autoptr(GString) out = g_string_new(NULL);

    pb_json_begin_object(out, NULL);
    pb_json_add_string(out, "absent", NULL);
    pb_json_add_bytes(out, "bytes", "a\0\xFF\xE6\x97", 5);
    pb_json_add_strv(out, "words", (const char *const[]){"[", "\033 ", NULL});
    pb_json_begin_array(out, "empty");
    pb_json_end_array(out);
    pb_json_add_int(out, "int", -1);
    pb_json_add_boolean(out, "yes", TRUE);
    pb_json_end_object(out);
    g_assert_cmpstr(out->str, ==,
                    "{\"bytes\":\"a\ufffd\ufffd\ufffd\ufffd\",\"words\":[\"[\",\"\\u001b \"],"
                    "\"empty\":[],\"int\":-1,\"yes\":true}");
}

int main(int argc, char **argv)
{
    g_test_init(&argc, &argv, NULL);
    g_test_add_func("/scan/other-languages-syntax-is-refused",
                    test_other_languages_syntax_is_refused);
    g_test_add_func("/scan/broken-structure-is-refused", test_broken_structure_is_refused);
    g_test_add_func("/scan/a-repeated-member-is-refused-however-spelled",
                    test_a_repeated_member_is_refused_however_spelled);
    g_test_add_func("/scan/strings-that-would-be-altered-are-refused",
                    test_strings_that_would_be_altered_are_refused);
    g_test_add_func("/scan/only-decimal-numbers-that-fit-pass",
                    test_only_decimal_numbers_that_fit_pass);
    g_test_add_func("/scan/other-encodings-are-named", test_other_encodings_are_named);
    g_test_add_func("/scan/a-byte-order-mark-and-crlf-change-nothing",
                    test_a_byte_order_mark_and_crlf_change_nothing);
    g_test_add_func("/scan/text-cut-at-any-byte-is-refused", test_text_cut_at_any_byte_is_refused);
    g_test_add_func("/scan/limits-hold-at-their-edge", test_limits_hold_at_their_edge);
    g_test_add_func("/scan/characters-survive-reading-and-writing",
                    test_characters_survive_reading_and_writing);
    g_test_add_func("/scan/the-writer-replaces-bad-bytes-and-places-commas",
                    test_the_writer_replaces_bad_bytes_and_places_commas);
    g_test_add_func("/scan/a-reply-has-room-around-the-deepest-request",
                    test_a_reply_has_room_around_the_deepest_request);
    return g_test_run();
}
