#include "plan/language/line.h"

#include <string.h>

#define BLANKS " \t\n"

static gboolean is_separator(const PbNode *node, char character)
{
    return character && strchr(node->separators, character);
}

static gboolean is_blank(const PbNode *node, char character)
{
    return is_separator(node, character) && strchr(BLANKS, character);
}

static const char *skip_blanks(const PbNode *node, const char *at)
{
    while (is_blank(node, *at))
        at++;
    return at;
}

static const char *take_character(const PbNode *node, const char *at, GString *field)
{
    const gboolean escaped = *at == '\\' && !node->raw;

    at += escaped;
    if (*at && !(escaped && *at == '\n'))
        g_string_append_c(field, *at);
    return at + (*at != '\0');
}

/* Returns where the next field starts. */
static const char *take_field(const PbNode *node, const char *at, GString *field)
{
    while (*at && (!is_separator(node, *at) || (*at == '\\' && !node->raw)))
        at = take_character(node, at, field);
    at = skip_blanks(node, at);
    return is_separator(node, *at) ? skip_blanks(node, at + 1) : at;
}

static void take_rest(const PbNode *node, const char *at, GString *field)
{
    if (*take_field(node, at, field) == '\0')
        return;
    g_string_truncate(field, 0);
    while (*at)
        at = take_character(node, at, field);
    while (field->len > 1 && is_blank(node, field->str[field->len - 1]))
        g_string_truncate(field, field->len - 1);
}

GPtrArray *pb_line_split(const PbNode *node, const char *line)
{
    GPtrArray *fields = pb_strings_new();
    const char *at = skip_blanks(node, line);

    for (gsize i = 0; node->words[i]; i++) {
        GString *field = g_string_new(NULL);

        if (node->words[i + 1])
            at = take_field(node, at, field);
        else
            take_rest(node, at, field);
        g_ptr_array_add(fields, g_string_free(field, FALSE));
    }
    return fields;
}
