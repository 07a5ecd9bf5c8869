#include "agent-client/shell/model/scope.h"

#include "agent-client/shell/syntax/grammar.h"
#include "base/text.h"

#include <glib/gi18n.h>
#include <string.h>

enum {
    MAX_WORK = 4 * PB_MAX_EXPANDED_BYTES,
};

static void append_place(GString *out, const PbScope *scope, gsize offset)
{
    const char *text = scope->script->text;
    guint line = 1;
    guint column = 1;

    if (scope->outer && *scope->outer->script->text) {
        const char *outer = scope->outer->script->text;
        const char *copy = strstr(outer + scope->outer_offset, text);

        if (copy) {
            append_place(out, scope->outer, (gsize)(copy - outer) + offset);
            return;
        }
        append_place(out, scope->outer, scope->outer_offset);
        g_string_append(out, _(", in that command's script at "));
    }
    for (gsize i = 0; i < offset; i++) {
        line += text[i] == '\n';
        column = text[i] == '\n' ? 1 : column + ((text[i] & 0xC0) != 0x80);
    }
    if (strchr(text, '\n'))
        g_string_append_printf(out, _("line %u, "), line);
    g_string_append_printf(out, _("column %u"), column);
}

void pb_compiler_fail(const PbScope *scope, gsize offset, const char *format, ...)
{
    GString *message;
    va_list arguments;

    if (scope->compiler->error)
        return;
    message = pb_arena_string(scope->compiler->arena);
    if (*scope->script->text) {
        append_place(message, scope, offset);
        g_string_append(message, ": ");
    }
    va_start(arguments, format);
    g_string_append_vprintf(message, format, arguments);
    va_end(arguments);
    scope->compiler->error = message->str;
    scope->compiler->opaque_would_help = FALSE;
}

void pb_compiler_refuse(const PbScope *scope, gsize offset, PbRefusal refusal, const char *subject)
{
    g_autofree char *message = NULL;

    if (scope->compiler->error)
        return;
    message = pb_refusal_describe(refusal, subject, scope->compiler->options->audience);
    pb_compiler_fail(scope, offset, "%s", message);
    scope->compiler->opaque_would_help = TRUE;
}

gboolean pb_compiler_charge(const PbScope *scope, gsize offset, gsize work)
{
    scope->compiler->work += work;
    if (scope->compiler->work > MAX_WORK)
        pb_compiler_fail(scope, offset ? offset : scope->offset,
                         _("the script grows too large when expanded: split it"));
    return !scope->compiler->error;
}

gboolean pb_compiler_check_depth(const PbScope *scope, guint depth, guint most)
{
    if (depth > most)
        pb_compiler_fail(scope, scope->offset, _("this is nested too deeply: flatten it"));
    return !scope->compiler->error;
}

const PbScope *pb_compiler_copy_scope(const PbScope *scope)
{
    return pb_arena_keep(scope->compiler->arena, g_memdup2(scope, sizeof *scope), g_free);
}

const char *pb_compiler_ask(const PbScope *scope, const char *const *argv)
{
    PbCompiler *compiler = scope->compiler;
    char *line = pb_arena_take(compiler->arena, g_strjoinv(" ", (char **)argv));

    if (!g_hash_table_contains(compiler->answers, line))
        g_hash_table_insert(compiler->answers, line,
                            pb_arena_take(compiler->arena, compiler->world->ask(argv)));
    return g_hash_table_lookup(compiler->answers, line);
}

static gboolean is_name_character(char character)
{
    return g_ascii_isalnum(character) || character == '_';
}

gboolean pb_compiler_mentions(const PbScope *scope, const char *text, const char *name)
{
    if (!pb_compiler_charge(scope, 0, 1 + strlen(text) / 16))
        return TRUE;
    for (const char *at = text; *name && (at = strstr(at, name)); at++) {
        if ((at == text || !is_name_character(at[-1])) && !is_name_character(at[strlen(name)]))
            return TRUE;
    }
    return FALSE;
}

PbMoment pb_compiler_tick(const PbScope *scope)
{
    return (PbMoment){++scope->compiler->ticks, scope->compiler->changes};
}

gboolean pb_compiler_escalates(const PbScope *scope)
{
    return scope->user && g_strcmp0(scope->user, scope->compiler->caller) != 0;
}

const char *pb_compiler_excerpt(const PbScope *scope, const char *word)
{
    return pb_arena_take(scope->compiler->arena, pb_text_excerpt(word));
}

gboolean pb_compiler_check_text(const PbScope *scope, gsize offset, const char *text)
{
    if (!g_utf8_validate(text, -1, NULL))
        pb_compiler_fail(scope, offset, _("%s is not UTF-8, which a plan must be"),
                         pb_compiler_excerpt(scope, text));
    else if (pb_text_find_refused(text))
        pb_compiler_fail(scope, offset, _("%s holds U+%04X, which an approver could not see: %s"),
                         pb_compiler_excerpt(scope, text), pb_text_find_refused(text),
                         strstr(text, "\r") ? _("end lines with LF alone, and let printf write \\r")
                                            : _("let printf write it from an escape"));
    return pb_compiler_charge(scope, offset, strlen(text));
}

gboolean pb_compiler_open(PbScope *inner, const PbScope *outer, gsize offset, const char *text)
{
    /* Parsing takes far more memory than the text. */
    const gsize weight = 16;

    if (!pb_compiler_charge(outer, offset, weight * strlen(text)))
        return FALSE;
    inner->script = pb_script_parse(outer->compiler->arena, text);
    /* A copy, since an error can be placed after the outer shell has been compiled. */
    inner->outer = pb_compiler_copy_scope(outer);
    inner->offset = 0;
    inner->outer_offset = offset;
    if (inner->script->has_carriage_return)
        pb_compiler_fail(inner, inner->script->carriage_return_offset,
                         _("a shell takes this carriage return for part of a word: end lines with "
                           "LF alone, not CRLF or CR"));
    else if (inner->script->error)
        pb_compiler_fail(inner, inner->script->error_offset, "%s", inner->script->error);
    else if (inner->posix && inner->script->bashism)
        pb_compiler_refuse(inner, inner->script->bashism_offset, PB_REFUSAL_BASHISM,
                           inner->script->bashism);
    return !outer->compiler->error;
}
