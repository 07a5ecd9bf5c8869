/* Writes JSON text onto a GString. json-glib's own generator lets control and direction-changing
 * characters through; here they are escaped, and bytes that are not UTF-8 become U+FFFD.
 *
 * Each function appends one value, after a comma where one is due. `name` is the member's name
 * inside an object, and NULL elsewhere. */
#pragma once

#include <json-glib/json-glib.h>

void pb_json_begin_object(GString *out, const char *name);
void pb_json_end_object(GString *out);
void pb_json_begin_array(GString *out, const char *name);
void pb_json_end_array(GString *out);

/* A NULL `value` writes nothing. */
void pb_json_add_string(GString *out, const char *name, const char *value);
void pb_json_add_bytes(GString *out, const char *name, const char *bytes, gsize length);
void pb_json_add_strv(GString *out, const char *name, const char *const *values);
void pb_json_add_int(GString *out, const char *name, gint64 value);
void pb_json_add_boolean(GString *out, const char *name, gboolean value);
void pb_json_add_node(GString *out, const char *name, JsonNode *node);

/* `json` must be one valid value. */
void pb_json_add_raw(GString *out, const char *name, const char *json);

/* One line, or with `pretty` indented lines, without a newline at the end. */
char *pb_json_to_text(JsonNode *node, gboolean pretty);
