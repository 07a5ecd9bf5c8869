#include "agent-client/shell/compile/settings-file.h"

#include "agent-client/shell/syntax/grammar.h"

#include <string.h>

const char *pb_settings_file_peek(const PbScope *scope, const char *path, const char *name)
{
    PbArena *arena = scope->compiler->arena;
    const char *text = pb_arena_take(arena, scope->compiler->world->read_public(path));
    const PbCommand *body = text && pb_compiler_charge(scope, 0, 16 * strlen(text))
                                ? pb_script_parse(arena, text)->body
                                : NULL;
    const char *value = NULL;

    for (guint i = 0; body && i < body->children->len; i++) {
        const PbCommand *command = body->children->pdata[i];
        const GPtrArray *words = command->words->len > 0 ? command->words : command->assignments;

        for (guint j = 0; j < words->len; j++) {
            const PbWord *word = words->pdata[j];

            if (g_strcmp0(word->assigns, name) == 0)
                value = pb_word_get_literal(arena, word->value, FALSE);
        }
    }
    return value;
}
