#include "agent-client/shell/syntax/script.h"

#include <string.h>

gsize pb_shell_name_length(const char *text)
{
    if (g_ascii_isdigit(*text))
        return 0;
    return strspn(text, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_");
}

const char *pb_word_get_literal(PbArena *arena, const PbWord *word, gboolean bare)
{
    GString *text = pb_arena_string(arena);

    for (guint i = 0; i < word->parts->len; i++) {
        const PbWordPart *part = word->parts->pdata[i];

        if (part->kind != PB_WORD_TEXT || (bare && part->quoted))
            return NULL;
        g_string_append(text, part->text->str);
    }
    return text->str;
}

gboolean pb_shell_is_name(const char *text)
{
    return *text && !text[pb_shell_name_length(text)];
}
