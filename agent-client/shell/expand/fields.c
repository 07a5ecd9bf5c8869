#include "agent-client/shell/expand/fields.h"

#include "agent-client/shell/expand/glob.h"
#include "agent-client/shell/model/state.h"

#include <string.h>

#define BLANKS " \t\n"

typedef struct {
    GString *text;
    GString *pattern; /* the same, with a backslash before each quoted special character */
    gboolean exists;  /* "" is a field, but an empty variable is none */
} Field;

static const char *expand_home(const PbScope *scope, const PbState *state, const PbWordPart *part)
{
    const PbCompiler *compiler = scope->compiler;
    g_autoptr(PbShellAccount) account = NULL;
    const char *home = NULL;

    if (part->text->len == 0)
        home = pb_state_get(scope, state, part->offset, "HOME");
    else if (!compiler->options->sandboxed)
        account = compiler->world->find_account(part->text->str);
    if (account)
        home = pb_arena_take(compiler->arena, g_strdup(account->home));
    if (!home)
        pb_compiler_refuse(scope, part->offset, PB_REFUSAL_UNKNOWN_HOME, NULL);
    return home;
}

static const char *expand_variable(const PbScope *scope, const PbState *state,
                                   const PbWordPart *part)
{
    const char *name = part->text->str;
    g_autofree char *shown = g_strndup(name, PB_SHOWN_NAME_BYTES);
    const char *value = pb_state_get(scope, state, part->offset, name);

    if (part->fallback && (!value || (!*value && part->fallback_if_empty)))
        return part->fallback;
    if (!value)
        pb_compiler_refuse(scope, part->offset,
                           scope->user ? PB_REFUSAL_UNSET_UNDER_SUDO : PB_REFUSAL_UNSET, shown);
    return value;
}

static const char *expand_part(const PbScope *scope, const PbState *state, const PbWordPart *part)
{
    const char *value = NULL;

    switch (part->kind) {
    case PB_WORD_TEXT:
        value = part->text->str;
        break;
    case PB_WORD_VARIABLE:
        value = expand_variable(scope, state, part);
        break;
    case PB_WORD_HOME:
        value = expand_home(scope, state, part);
        break;
    case PB_WORD_UNSUPPORTED:
        pb_compiler_refuse(scope, part->offset, part->refusal, NULL);
        break;
    }
    return value && pb_compiler_charge(scope, part->offset, 2 * strlen(value)) ? value : "";
}

const char *pb_expand_text(const PbScope *scope, const PbState *state, const PbWord *word)
{
    GString *text = pb_arena_string(scope->compiler->arena);

    for (guint i = 0; i < word->parts->len && !scope->compiler->error; i++)
        g_string_append(text, expand_part(scope, state, word->parts->pdata[i]));
    return text->str;
}

void pb_expand_check_braces(const PbScope *scope, const PbWord *word)
{
    gboolean open = FALSE;
    gboolean divided = FALSE;

    for (guint i = 0; i < word->parts->len; i++) {
        const PbWordPart *part = word->parts->pdata[i];
        const gboolean bare = part->kind == PB_WORD_TEXT && !part->quoted;

        for (const char *at = bare ? part->text->str : ""; *at; at++) {
            open |= *at == '{';
            divided |= open && (*at == ',' || (at[0] == '.' && at[1] == '.'));
            if (divided && *at == '}')
                pb_compiler_refuse(scope, word->offset, PB_REFUSAL_BRACES, NULL);
        }
    }
}

static void end_field(const PbScope *scope, const PbState *state, const PbWord *word, Field *field,
                      GPtrArray *fields)
{
    const gsize overhead = 256;

    if (field->exists && pb_compiler_charge(scope, word->offset, overhead) &&
        !(pb_glob_is_pattern(field->pattern->str) &&
          pb_glob_expand(scope, state, word->offset, field->pattern->str, fields)))
        g_ptr_array_add(fields, pb_arena_take(scope->compiler->arena, g_strdup(field->text->str)));
    g_string_truncate(field->text, 0);
    g_string_truncate(field->pattern, 0);
    field->exists = FALSE;
}

static void add_character(Field *field, char character, gboolean quoted)
{
    if (quoted && strchr("*?[]\\!^-", character))
        g_string_append_c(field->pattern, '\\');
    g_string_append_c(field->pattern, character);
    g_string_append_c(field->text, character);
    field->exists = TRUE;
}

void pb_expand_word(const PbScope *scope, const PbState *state, const PbWord *word,
                    GPtrArray *fields)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_autoptr(GString) pattern = g_string_new(NULL);
    Field field = {text, pattern};

    pb_expand_check_braces(scope, word);
    for (guint i = 0; i < word->parts->len && !scope->compiler->error; i++) {
        const PbWordPart *part = word->parts->pdata[i];
        const gboolean splits = part->kind == PB_WORD_VARIABLE && !part->quoted;
        const char *value = expand_part(scope, state, part);

        if (part->kind == PB_WORD_HOME && word->assigns && scope->posix)
            pb_compiler_refuse(scope, part->offset, PB_REFUSAL_TILDE_IN_SH, NULL);
        if (splits && strchr(value, '\\') && (strpbrk(value, "*?[") || word->parts->len > 1))
            pb_compiler_refuse(scope, part->offset, PB_REFUSAL_BACKSLASH_IN_VARIABLE, NULL);
        field.exists |= part->quoted;
        for (const char *at = value; *at; at++) {
            if (splits && strchr(BLANKS, *at))
                end_field(scope, state, word, &field, fields);
            else
                add_character(&field, *at, part->quoted);
        }
    }
    end_field(scope, state, word, &field, fields);
}
