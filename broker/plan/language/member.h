/* Typed reading of a JSON object's members. Each failure names its place as a JSON Pointer.
 * A getter leaves its output alone when the member is absent. */
#pragma once

#include <json-glib/json-glib.h>

typedef struct {
    JsonObject *object;
    const char *pointer;
    GError **error;
} PbMembers;

typedef enum {
    PB_STRING_TEXT,     /* anything */
    PB_STRING_ARGUMENT, /* fits an argv, and holds no hidden character */
    PB_STRING_PATH,     /* the same, not empty, and no longer than a path */
} PbStringKind;

/* InvalidRequest at `pointer`, or at its `member` unless that is NULL. Returns FALSE. */
gboolean pb_refuse(GError **error, const char *pointer, const char *member, const char *format, ...)
    G_GNUC_PRINTF(4, 5);

/* Refuses `word`, and names the nearest of `choices` or all of them. */
gboolean pb_refuse_choice(GError **error, const char *pointer, const char *member, const char *noun,
                          const char *word, const char *const *choices);

char *pb_pointer_append(const char *pointer, const char *member);

gboolean pb_members_open(PbMembers *members, JsonNode *node, const char *pointer, GError **error);

/* Both lists are names separated by spaces. */
gboolean pb_members_expect(const PbMembers *members, const char *required, const char *optional);

gboolean pb_members_has(const PbMembers *members, const char *name);
gboolean pb_members_get_string(const PbMembers *members, const char *name, PbStringKind kind,
                               const char **value);
gboolean pb_members_get_boolean(const PbMembers *members, const char *name, gboolean *value);
gboolean pb_members_get_number(const PbMembers *members, const char *name, guint64 least,
                               guint64 most, guint64 *value);
gboolean pb_members_get_choice(const PbMembers *members, const char *name,
                               const char *const *choices, guint *index);
/* Free the array, not its strings. */
gboolean pb_members_get_words(const PbMembers *members, const char *name, PbStringKind kind,
                              const char ***words);

/* Of a value, or of a block. */
gboolean pb_members_get_name(const PbMembers *members, const char *name, const char **value);

/* What the getters ask of a string. `member` may be NULL. */
gboolean pb_check_string(const char *text, const char *pointer, const char *member,
                         PbStringKind kind, GError **error);
gboolean pb_check_name(const char *name, const char *pointer, const char *member, GError **error);

/* Getters for values that are not members. A list is never empty. */
gboolean pb_read_string(JsonNode *node, const char *pointer, const char *member, PbStringKind kind,
                        const char **value, GError **error);
JsonArray *pb_read_list(JsonNode *node, const char *pointer, GError **error);
gboolean pb_read_number(JsonNode *node, const char *pointer, guint64 least, guint64 most,
                        guint64 *value, GError **error);

/* Free the array, not its strings. */
const char **pb_read_words(JsonNode *node, const char *pointer, PbStringKind kind, GError **error);
