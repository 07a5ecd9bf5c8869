#include "agent-client/shell/syntax/build.h"

#include <glib/gi18n.h>
#include <string.h>

#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "._-"

enum {
    MAX_PARTS = 65536,
};

PbWord *pb_build_word(PbShellParser *parser)
{
    PbWord *word = pb_arena_alloc(parser->arena, sizeof *word);

    word->offset = word->end = pb_parser_offset(parser);
    word->parts = pb_arena_array(parser->arena);
    return word;
}

PbWordPart *pb_build_part(PbShellParser *parser, PbWord *word, PbWordPartKind kind, gboolean quoted)
{
    PbWordPart *part = pb_arena_alloc(parser->arena, sizeof *part);

    *part = (PbWordPart){kind, pb_parser_offset(parser), pb_arena_string(parser->arena), quoted};
    g_ptr_array_add(word->parts, part);
    if (++parser->parts > MAX_PARTS)
        pb_parser_fail(parser, part->offset, _("the script has too many words: split it"));
    return part;
}

void pb_build_unsupported(PbShellParser *parser, PbWord *word, PbRefusal refusal)
{
    pb_build_part(parser, word, PB_WORD_UNSUPPORTED, FALSE)->refusal = refusal;
}

GString *pb_build_text(PbShellParser *parser, PbWord *word, gboolean quoted)
{
    const PbWordPart *last =
        word->parts->len > word->sealed ? word->parts->pdata[word->parts->len - 1] : NULL;

    if (last && last->kind == PB_WORD_TEXT && last->quoted == quoted)
        return last->text;
    return pb_build_part(parser, word, PB_WORD_TEXT, quoted)->text;
}

void pb_build_character(PbShellParser *parser, PbWord *word, gboolean quoted)
{
    GString *text = pb_build_text(parser, word, quoted);

    if (*parser->at)
        g_string_append_c(text, *parser->at++);
}

void pb_build_home(PbShellParser *parser, PbWord *word, const char *ends)
{
    const char *name = parser->at + 1;
    const gsize length = strspn(name, NAME_CHARACTERS);

    if (!strchr(ends, name[length]) || (length > 0 && pb_shell_name_length(name) == 0)) {
        pb_build_unsupported(parser, word, PB_REFUSAL_ODD_TILDE);
        pb_parser_advance(parser, 1);
        return;
    }
    g_string_append_len(pb_build_part(parser, word, PB_WORD_HOME, TRUE)->text, name,
                        (gssize)length);
    pb_parser_advance(parser, 1 + length);
}

PbCommand *pb_build_begin(PbShellParser *parser, PbCommandKind kind)
{
    PbCommand *command = pb_arena_alloc(parser->arena, sizeof *command);

    pb_parser_skip_blanks(parser);
    command->kind = kind;
    command->start = command->refusal_offset = pb_parser_offset(parser);
    command->children = pb_arena_array(parser->arena);
    command->assignments = pb_arena_array(parser->arena);
    command->words = pb_arena_array(parser->arena);
    command->redirects = pb_arena_array(parser->arena);
    /* Until it is ended, this holds the effects of what came before. */
    command->effects = parser->effects;
    parser->effects = 0;
    return command;
}

PbCommand *pb_build_end(PbShellParser *parser, PbCommand *command)
{
    const unsigned outer = command->effects;

    command->end = MAX(parser->token_end, command->start);
    command->effects = parser->effects;
    parser->effects |= outer;
    return command;
}

PbCommand *pb_build_around(PbShellParser *parser, PbCommandKind kind, PbCommand *inner)
{
    PbCommand *command = pb_build_end(parser, pb_build_begin(parser, kind));

    command->start = command->refusal_offset = inner->start;
    command->end = inner->end;
    command->effects = inner->effects;
    g_ptr_array_add(command->children, inner);
    return command;
}

void pb_build_refuse(PbCommand *command, PbRefusal refusal)
{
    command->kind = PB_COMMAND_UNSUPPORTED;
    command->refusal = refusal;
}

void pb_build_note_assignment(PbShellParser *parser, const char *name, gsize offset)
{
    PbAssignment *assignment = pb_arena_alloc(parser->arena, sizeof *assignment);

    *assignment = (PbAssignment){name, offset};
    if (name && pb_shell_is_name(name))
        g_ptr_array_add(parser->script->assignments, assignment);
}

void pb_build_guess_effects(PbShellParser *parser, const char *start, gboolean may_assign)
{
    static const struct {
        const char *text;
        PbEffect effect;
    } signs[] = {
        {"$?", PB_EFFECT_READS_STATUS},
        {"{?", PB_EFFECT_READS_STATUS},
        {"PIPESTATUS", PB_EFFECT_READS_STATUS},
        {"$!", PB_EFFECT_READS_JOBS},
        {"{!", PB_EFFECT_READS_JOBS},
        {"{!", PB_EFFECT_READS_ANY_VARIABLE},
        {"eval ", PB_EFFECT_READS_ANY_VARIABLE},
        {"@P", PB_EFFECT_READS_ANY_VARIABLE},
        {"$$", PB_EFFECT_READS_PID},
        {"{$}", PB_EFFECT_READS_PID},
        {"sudo ", PB_EFFECT_CALLS_SUDO},
        {"=", PB_EFFECT_CHANGES_SHELL},
        {"++", PB_EFFECT_CHANGES_SHELL},
        {"--", PB_EFFECT_CHANGES_SHELL},
        {"?", PB_EFFECT_CHANGES_SHELL},
    };

    for (gsize i = 0; i < G_N_ELEMENTS(signs); i++) {
        if ((may_assign || signs[i].effect != PB_EFFECT_CHANGES_SHELL) &&
            g_strstr_len(start, parser->at - start, signs[i].text))
            parser->effects |= signs[i].effect;
    }
}
