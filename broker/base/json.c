#include "base/json.h"

#include "base/text.h"

#include <string.h>

enum {
    REPLACEMENT_CHARACTER = 0xFFFD,
    NOT_INDENTED = -1,
};

static void append_character(GString *out, gunichar character)
{
    if (character == '"' || character == '\\') {
        g_string_append_c(out, '\\');
        g_string_append_c(out, (char)character);
    } else if (character == '\n') {
        g_string_append(out, "\\n");
    } else if (character == '\t') {
        g_string_append(out, "\\t");
    } else if (!pb_text_is_hidden(character)) {
        g_string_append_unichar(out, character);
    } else if (character <= 0xFFFF) {
        g_string_append_printf(out, "\\u%04x", character);
    } else {
        g_string_append_printf(out, "\\u%04x\\u%04x", 0xD800 + ((character - 0x10000) >> 10),
                               0xDC00 + (character & 0x3FF));
    }
}

static void append_string(GString *out, const char *bytes, gsize length)
{
    const char *end = bytes + length;

    g_string_append_c(out, '"');
    while (bytes < end) {
        /* Many readers cut a string at \u0000, so NUL counts as a bad byte too. */
        const gunichar character = g_utf8_get_char_validated(bytes, end - bytes);
        const gboolean valid = character != 0 && g_unichar_validate(character);

        append_character(out, valid ? character : REPLACEMENT_CHARACTER);
        bytes = valid ? g_utf8_next_char(bytes) : bytes + 1;
    }
    g_string_append_c(out, '"');
}

static void begin_value(GString *out, const char *name)
{
    if (out->len > 0 && !strchr("{[ \n", out->str[out->len - 1]))
        g_string_append_c(out, ',');
    if (name) {
        append_string(out, name, strlen(name));
        g_string_append_c(out, ':');
    }
}

void pb_json_begin_object(GString *out, const char *name)
{
    pb_json_add_raw(out, name, "{");
}

void pb_json_end_object(GString *out)
{
    g_string_append_c(out, '}');
}

void pb_json_begin_array(GString *out, const char *name)
{
    pb_json_add_raw(out, name, "[");
}

void pb_json_end_array(GString *out)
{
    g_string_append_c(out, ']');
}

void pb_json_add_string(GString *out, const char *name, const char *value)
{
    if (value)
        pb_json_add_bytes(out, name, value, strlen(value));
}

void pb_json_add_bytes(GString *out, const char *name, const char *bytes, gsize length)
{
    begin_value(out, name);
    append_string(out, bytes, length);
}

void pb_json_add_strv(GString *out, const char *name, const char *const *values)
{
    pb_json_begin_array(out, name);
    for (gsize i = 0; values[i]; i++)
        pb_json_add_string(out, NULL, values[i]);
    pb_json_end_array(out);
}

void pb_json_add_int(GString *out, const char *name, gint64 value)
{
    begin_value(out, name);
    g_string_append_printf(out, "%" G_GINT64_FORMAT, value);
}

void pb_json_add_boolean(GString *out, const char *name, gboolean value)
{
    pb_json_add_raw(out, name, value ? "true" : "false");
}

void pb_json_add_raw(GString *out, const char *name, const char *json)
{
    begin_value(out, name);
    g_string_append(out, json);
}

static void append_node(GString *out, JsonNode *node, int depth);

/* 0.1 stays 0.1. A whole number keeps the spelling that stored hashes were made with. */
static void append_double(GString *out, double value)
{
    char number[G_ASCII_DTOSTR_BUF_SIZE];

    g_ascii_formatd(number, sizeof number, "%.15g", value);
    if (strchr(number, '+') || g_ascii_strtod(number, NULL) != value)
        g_ascii_dtostr(number, sizeof number, value);
    g_string_append(out, number);
}

static void append_scalar(GString *out, JsonNode *node)
{
    const GType type = json_node_get_value_type(node);

    if (type == G_TYPE_STRING)
        append_string(out, json_node_get_string(node), strlen(json_node_get_string(node)));
    else if (type == G_TYPE_BOOLEAN)
        g_string_append(out, json_node_get_boolean(node) ? "true" : "false");
    else if (type == G_TYPE_DOUBLE)
        append_double(out, json_node_get_double(node));
    else
        g_string_append_printf(out, "%" G_GINT64_FORMAT, json_node_get_int(node));
}

static void break_line(GString *out, int depth)
{
    if (depth != NOT_INDENTED)
        g_string_append_printf(out, "\n%*s", 2 * depth, "");
}

static void append_object(GString *out, JsonObject *object, int depth)
{
    const int inner = depth == NOT_INDENTED ? depth : depth + 1;
    const char *separator = "";
    JsonObjectIter iter;
    const char *name;
    JsonNode *member;

    g_string_append_c(out, '{');
    json_object_iter_init_ordered(&iter, object);
    while (json_object_iter_next_ordered(&iter, &name, &member)) {
        g_string_append(out, separator);
        separator = ",";
        break_line(out, inner);
        append_string(out, name, strlen(name));
        g_string_append(out, depth == NOT_INDENTED ? ":" : ": ");
        append_node(out, member, inner);
    }
    if (*separator)
        break_line(out, depth);
    g_string_append_c(out, '}');
}

/* A list of scalars, such as an argv, stays on one line. */
static void append_array(GString *out, JsonArray *array, int depth)
{
    const guint length = json_array_get_length(array);
    const gboolean flat = depth == NOT_INDENTED || length == 0 ||
                          JSON_NODE_HOLDS_VALUE(json_array_get_element(array, 0));
    const int inner = flat ? NOT_INDENTED : depth + 1;

    g_string_append_c(out, '[');
    for (guint i = 0; i < length; i++) {
        if (i > 0)
            g_string_append(out, flat && depth != NOT_INDENTED ? ", " : ",");
        break_line(out, inner);
        append_node(out, json_array_get_element(array, i), inner);
    }
    break_line(out, flat ? NOT_INDENTED : depth);
    g_string_append_c(out, ']');
}

static void append_node(GString *out, JsonNode *node, int depth)
{
    switch (json_node_get_node_type(node)) {
    case JSON_NODE_OBJECT:
        append_object(out, json_node_get_object(node), depth);
        break;
    case JSON_NODE_ARRAY:
        append_array(out, json_node_get_array(node), depth);
        break;
    case JSON_NODE_VALUE:
        append_scalar(out, node);
        break;
    case JSON_NODE_NULL:
        g_string_append(out, "null");
        break;
    }
}

void pb_json_add_node(GString *out, const char *name, JsonNode *node)
{
    begin_value(out, name);
    append_node(out, node, NOT_INDENTED);
}

char *pb_json_to_text(JsonNode *node, gboolean pretty)
{
    GString *out = g_string_new(NULL);

    append_node(out, node, pretty ? 0 : NOT_INDENTED);
    return g_string_free(out, FALSE);
}
