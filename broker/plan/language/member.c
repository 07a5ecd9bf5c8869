#include "plan/language/member.h"

#include "base/error.h"
#include "base/text.h"
#include "plan/language/bounds.h"

#include <string.h>

enum {
    MAX_SUGGESTED_LENGTH = 32,
    MAX_SUGGESTED_EDITS = 2,
    MAX_POINTER_TOKEN = 64,
};

char *pb_pointer_append(const char *pointer, const char *member)
{
    g_autofree char *shortened =
        g_utf8_substring(member, 0, MIN(g_utf8_strlen(member, -1), MAX_POINTER_TOKEN));
    g_autoptr(GString) token = g_string_new(NULL);

    pb_text_append_escaped(token, shortened, -1, PB_TEXT_PLAIN);
    g_string_replace(token, "~", "~0", 0);
    g_string_replace(token, "/", "~1", 0);
    return g_strconcat(pointer, "/", token->str, NULL);
}

gboolean pb_refuse(GError **error, const char *pointer, const char *member, const char *format, ...)
{
    g_autofree char *place = member ? pb_pointer_append(pointer, member) : g_strdup(pointer);
    va_list arguments;

    va_start(arguments, format);
    g_autofree char *problem = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    return pb_fail(error, PB_ERROR_INVALID_REQUEST, "%s: %s", *place ? place : "top level",
                   problem);
}

static guint edit_distance(const char *from, const char *to)
{
    const gsize length = strlen(to);
    guint row[MAX_SUGGESTED_LENGTH + 1];

    if (strlen(from) > MAX_SUGGESTED_LENGTH || length > MAX_SUGGESTED_LENGTH)
        return G_MAXUINT;
    for (guint j = 0; j <= length; j++)
        row[j] = j;
    for (; *from; from++) {
        guint diagonal = row[0]++;

        for (gsize j = 1; j <= length; j++) {
            const guint replaced = diagonal + (g_ascii_tolower(*from) != to[j - 1]);

            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[length];
}

gboolean pb_refuse_choice(GError **error, const char *pointer, const char *member, const char *noun,
                          const char *word, const char *const *choices)
{
    g_autofree char *shown = pb_text_excerpt(word);
    guint least = MIN(MAX_SUGGESTED_EDITS, (guint)(strlen(word) + 1) / 2) + 1;
    const char *nearest = NULL;

    for (gsize i = 0; choices[i]; i++) {
        const guint distance = edit_distance(word, choices[i]);

        if (distance < least) {
            least = distance;
            nearest = choices[i];
        }
    }
    g_autofree char *all = g_strjoinv(", ", (char **)choices);
    if (nearest)
        return pb_refuse(error, pointer, member, "unknown %s %s; did you mean \"%s\"? Known: %s",
                         noun, shown, nearest, all);
    return pb_refuse(error, pointer, member, "unknown %s %s; use one of: %s", noun, shown, all);
}

gboolean pb_members_open(PbMembers *members, JsonNode *node, const char *pointer, GError **error)
{
    *members = (PbMembers){.pointer = pointer, .error = error};
    if (!JSON_NODE_HOLDS_OBJECT(node))
        return pb_refuse(error, pointer, NULL, "must be an object, {...}");
    members->object = json_node_get_object(node);
    return TRUE;
}

gboolean pb_members_expect(const PbMembers *members, const char *required, const char *optional)
{
    g_autofree char *both = g_strjoin(" ", required, optional, NULL);
    g_auto(GStrv) known = g_strsplit(g_strstrip(both), " ", -1);
    g_auto(GStrv) needed = g_strsplit(required, " ", -1);
    JsonObjectIter iter;
    const char *name;

    json_object_iter_init_ordered(&iter, members->object);
    while (json_object_iter_next_ordered(&iter, &name, NULL)) {
        if (!g_strv_contains((const char *const *)known, name))
            return pb_refuse_choice(members->error, members->pointer, name, "member", name,
                                    (const char *const *)known);
    }
    for (gsize i = 0; needed[i]; i++) {
        if (!pb_members_has(members, needed[i]))
            return pb_refuse(members->error, members->pointer, NULL,
                             "the member \"%s\" is missing; add it", needed[i]);
    }
    return TRUE;
}

gboolean pb_members_has(const PbMembers *members, const char *name)
{
    return json_object_has_member(members->object, name);
}

static gboolean holds(JsonNode *node, GType type)
{
    return JSON_NODE_HOLDS_VALUE(node) && json_node_get_value_type(node) == type;
}

gboolean pb_check_string(const char *text, const char *pointer, const char *member,
                         PbStringKind kind, GError **error)
{
    const gsize most = kind == PB_STRING_PATH ? PB_MAX_PATH_BYTES : PB_MAX_ARGUMENT_BYTES;

    if (kind == PB_STRING_TEXT)
        return TRUE;
    if (strlen(text) > most) {
        g_autofree char *place = member ? pb_pointer_append(pointer, member) : g_strdup(pointer);

        return pb_fail(error, PB_ERROR_LIMIT_EXCEEDED,
                       "%s: longer than %zu bytes; pass long text as input or in a file", place,
                       most);
    }
    if (kind == PB_STRING_PATH && *text == '\0')
        return pb_refuse(error, pointer, member, "is empty; name a path");
    if (!g_utf8_validate(text, -1, NULL))
        return pb_refuse(error, pointer, member, "is not UTF-8; pass the bytes as input");

    const gunichar refused = pb_text_find_refused(text);

    return !refused ||
           pb_refuse(error, pointer, member,
                     "holds U+%04X, a control or invisible character that an approver could not "
                     "see; remove it, or pass the text as input",
                     refused);
}

gboolean pb_check_name(const char *name, const char *pointer, const char *member, GError **error)
{
    return ((g_ascii_isalpha(name[0]) || name[0] == '_') &&
            name[strspn(name, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_.")] == '\0' &&
            strlen(name) <= PB_MAX_NAME_BYTES) ||
           pb_refuse(error, pointer, member,
                     "must be a name of at most %d letters, digits, \"_\" and \".\", which starts "
                     "with a letter or \"_\"",
                     PB_MAX_NAME_BYTES);
}

gboolean pb_read_string(JsonNode *node, const char *pointer, const char *member, PbStringKind kind,
                        const char **value, GError **error)
{
    if (!holds(node, G_TYPE_STRING))
        return pb_refuse(error, pointer, member, "must be a string, in double quotes");
    *value = json_node_get_string(node);
    return pb_check_string(*value, pointer, member, kind, error);
}

gboolean pb_members_get_words(const PbMembers *members, const char *name, PbStringKind kind,
                              const char ***words)
{
    JsonNode *json = json_object_get_member(members->object, name);
    g_autofree char *pointer = pb_pointer_append(members->pointer, name);

    return !json || (*words = pb_read_words(json, pointer, kind, members->error));
}

gboolean pb_members_get_name(const PbMembers *members, const char *name, const char **value)
{
    return !pb_members_has(members, name) ||
           (pb_members_get_string(members, name, PB_STRING_TEXT, value) &&
            pb_check_name(*value, members->pointer, name, members->error));
}

gboolean pb_members_get_string(const PbMembers *members, const char *name, PbStringKind kind,
                               const char **value)
{
    JsonNode *node = json_object_get_member(members->object, name);

    return !node || pb_read_string(node, members->pointer, name, kind, value, members->error);
}

gboolean pb_members_get_boolean(const PbMembers *members, const char *name, gboolean *value)
{
    JsonNode *node = json_object_get_member(members->object, name);

    if (!node)
        return TRUE;
    if (!holds(node, G_TYPE_BOOLEAN))
        return pb_refuse(members->error, members->pointer, name, "must be true or false, unquoted");
    *value = json_node_get_boolean(node);
    return TRUE;
}

/* To JSON Schema, and to the languages that have one kind of number, 5.0 is whole too. */
static gint64 get_whole_number(JsonNode *node)
{
    if (holds(node, G_TYPE_INT64))
        return json_node_get_int(node);

    const double number = holds(node, G_TYPE_DOUBLE) ? json_node_get_double(node) : -1;
    return number >= 0 && number < 0x1p53 && number == (double)(gint64)number ? (gint64)number : -1;
}

gboolean pb_read_number(JsonNode *node, const char *pointer, guint64 least, guint64 most,
                        guint64 *value, GError **error)
{
    const gint64 number = get_whole_number(node);

    if (number < 0 || (guint64)number < least || (guint64)number > most)
        return pb_refuse(error, pointer, NULL,
                         "must be a whole number from %" G_GUINT64_FORMAT " to %" G_GUINT64_FORMAT
                         "%s",
                         least, most, holds(node, G_TYPE_STRING) ? ", unquoted" : "");
    *value = (guint64)number;
    return TRUE;
}

gboolean pb_members_get_number(const PbMembers *members, const char *name, guint64 least,
                               guint64 most, guint64 *value)
{
    JsonNode *node = json_object_get_member(members->object, name);
    g_autofree char *pointer = pb_pointer_append(members->pointer, name);

    return !node || pb_read_number(node, pointer, least, most, value, members->error);
}

gboolean pb_members_get_choice(const PbMembers *members, const char *name,
                               const char *const *choices, guint *index)
{
    const char *word = NULL;

    if (!pb_members_get_string(members, name, PB_STRING_TEXT, &word))
        return FALSE;
    if (!word)
        return TRUE;
    for (guint i = 0; choices[i]; i++) {
        if (g_str_equal(word, choices[i])) {
            *index = i;
            return TRUE;
        }
    }
    return pb_refuse_choice(members->error, members->pointer, name,
                            g_str_equal(name, "op") ? "op" : "value", word, choices);
}

JsonArray *pb_read_list(JsonNode *node, const char *pointer, GError **error)
{
    if (JSON_NODE_HOLDS_ARRAY(node) && json_array_get_length(json_node_get_array(node)) > 0)
        return json_node_get_array(node);
    pb_refuse(error, pointer, NULL, "must be a list, [...], of at least one element");
    return NULL;
}

const char **pb_read_words(JsonNode *node, const char *pointer, PbStringKind kind, GError **error)
{
    JsonArray *list = pb_read_list(node, pointer, error);

    if (!list)
        return NULL;

    const guint count = json_array_get_length(list);
    g_autofree const char **words = g_new0(const char *, count + 1);
    for (guint i = 0; i < count; i++) {
        char index[sizeof "4294967295"];

        g_snprintf(index, sizeof index, "%u", i);
        if (!pb_read_string(json_array_get_element(list, i), pointer, index, kind, &words[i],
                            error))
            return NULL;
    }
    return g_steal_pointer(&words);
}
