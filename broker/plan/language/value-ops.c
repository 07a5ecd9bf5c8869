#include "plan/language/value-ops.h"

#include "plan/language/bounds.h"

#include <string.h>

static gboolean holds_expression(const PbMembers *members, const char *name)
{
    JsonNode *json = json_object_get_member(members->object, name);

    return json && JSON_NODE_HOLDS_OBJECT(json);
}

static gboolean read_expression(const PbMembers *members, const char *name, PbStringKind kind,
                                PbExpression **expression)
{
    g_autofree char *pointer = pb_pointer_append(members->pointer, name);

    *expression = pb_expression_read(json_object_get_member(members->object, name), pointer, kind,
                                     members->error);
    return *expression != NULL;
}

gboolean pb_op_read_text(const PbMembers *members, const char *name, PbStringKind kind,
                         PbNode *node)
{
    if (!holds_expression(members, name))
        return pb_members_get_string(members, name, kind, &node->text);
    node->text = PB_PLACEHOLDER;
    node->use = PB_USE_OPEN;
    return read_expression(members, name, kind, &node->operand);
}

gboolean pb_op_read_path(const PbMembers *members, const char *name, PbNode *node)
{
    if (!holds_expression(members, name))
        return pb_members_get_string(members, name, PB_STRING_PATH, &node->path);
    if (!read_expression(members, name, PB_STRING_PATH, &node->place))
        return FALSE;
    /* So that a rule can tell at the start in which directory it will be. */
    node->path = g_strconcat(pb_expression_get_start(node->place), PB_PLACEHOLDER, NULL);
    g_ptr_array_add(node->memory, (gpointer)node->path);
    node->use = PB_USE_OPEN;
    return TRUE;
}

gboolean pb_op_read_template(JsonNode *json, const char *pointer, PbNode *node, GError **error)
{
    node->operand = pb_expression_read(json, pointer, PB_STRING_ARGUMENT, error);
    if (!node->operand)
        return FALSE;

    const GPtrArray *words = node->operand->arguments;

    node->use = PB_USE_OPEN;
    node->words = g_new0(const char *, words->len + 1);
    for (guint i = 0; i < words->len; i++) {
        const PbExpression *word = words->pdata[i];

        if (i == 0 && !word->literal)
            return pb_refuse(error, pointer, "0",
                             "a value never names a program; choose between steps with \"if\"");
        node->words[i] = word->literal ? word->literal : PB_PLACEHOLDER;
    }
    return TRUE;
}

gboolean pb_op_read_print(const PbMembers *members, PbNode *node)
{
    static const char *const STREAMS[] = {"stdout", "stderr", NULL};
    guint stream = 0;

    if (!pb_members_get_choice(members, "stream", STREAMS, &stream))
        return FALSE;
    node->streams = stream == 0 ? PB_STREAMS_STDOUT : PB_STREAMS_STDERR;
    return pb_op_read_text(members, "text", PB_STRING_TEXT, node);
}

gboolean pb_op_read_rounds(const PbMembers *members, PbNode *node)
{
    guint64 rounds = PB_MAX_ROUNDS;
    const gboolean good = pb_members_get_number(members, "rounds", 1, PB_MAX_ROUNDS, &rounds);

    node->rounds = (guint)rounds;
    return good;
}

static gboolean read_matches(const PbMembers *members, PbNode *node)
{
    node->use = PB_USE_OPEN;
    node->words = g_new0(const char *, 2);
    node->words[0] = PB_PLACEHOLDER;
    return pb_members_get_words(members, "expect", PB_STRING_TEXT, &node->expected);
}

gboolean pb_op_read_named_words(const PbMembers *members, PbNode *node)
{
    const gboolean is_glob = node->op == PB_OP_GLOB;

    if (!JSON_NODE_HOLDS_ARRAY(json_object_get_member(members->object, "words")))
        return pb_refuse(members->error, members->pointer, "words", "must be a list, [...]");
    return pb_members_get_name(members, "name", &node->name) && pb_op_read_rounds(members, node) &&
           read_expression(members, "words", PB_STRING_TEXT, &node->operand) &&
           (!is_glob || read_matches(members, node));
}

gboolean pb_op_read_capture(const PbMembers *members, PbNode *node)
{
    if (pb_members_has(members, "expect"))
        node->expected = g_new0(const char *, 2);
    return pb_members_get_name(members, "name", &node->name) &&
           pb_members_get_string(members, "expect", PB_STRING_TEXT, node->expected);
}

gboolean pb_op_read_line(const PbMembers *members, PbNode *node)
{
    g_autofree char *pointer = pb_pointer_append(members->pointer, "names");

    node->separators = PB_READ_SEPARATORS;
    node->delimiter = PB_READ_DELIMITER;
    node->words = pb_read_words(json_object_get_member(members->object, "names"), pointer,
                                PB_STRING_TEXT, members->error);
    for (gsize i = 0; node->words && node->words[i]; i++) {
        if (!pb_check_name(node->words[i], pointer, NULL, members->error))
            return FALSE;
    }
    return node->words && pb_members_get_boolean(members, "raw", &node->raw) &&
           pb_members_get_string(members, "separators", PB_STRING_TEXT, &node->separators) &&
           pb_members_get_string(members, "delimiter", PB_STRING_TEXT, &node->delimiter) &&
           (strlen(node->separators) <= PB_MAX_NAME_BYTES ||
            pb_refuse(members->error, members->pointer, "separators", "has more than %d bytes",
                      PB_MAX_NAME_BYTES)) &&
           (strlen(node->delimiter) <= 1 ||
            pb_refuse(members->error, members->pointer, "delimiter",
                      "must be one ASCII character, or \"\" for NUL"));
}

gboolean pb_op_read_test(const PbMembers *members, PbNode *node)
{
    return read_expression(members, "that", PB_STRING_TEXT, &node->operand);
}

gboolean pb_op_read_not(const PbMembers *members, PbNode *node)
{
    memset(node->accepted + 1, TRUE, PB_EXIT_CODES - 1);
    return TRUE;
}

gboolean pb_op_read_ending(const PbMembers *members, PbNode *node)
{
    const char *member = node->op == PB_OP_STATUS ? "code" : "status";
    guint64 status = 0;

    if (!pb_members_get_name(members, "label", &node->name))
        return FALSE;
    if (holds_expression(members, member))
        return read_expression(members, member, PB_STRING_TEXT, &node->operand);
    if (!pb_members_get_number(members, member, 0, PB_EXIT_CODES - 1, &status))
        return FALSE;
    if (pb_members_has(members, member))
        node->status = (int)status;
    return TRUE;
}
