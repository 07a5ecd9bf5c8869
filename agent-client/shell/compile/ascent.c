#include "agent-client/shell/compile/ascent.h"

#include "agent-client/shell/model/cwd.h"
#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"
#include "plan/language/compile.h"

#include <string.h>

/* No file can have this name, so the redirection fails as it would in bash. */
#define NOWHERE "/dev/null/unresolved"

static gboolean turns_back(const PbTerm *path)
{
    const GPtrArray *pieces = path->expression.arguments;
    const char *text = pb_term_get_text(path);
    gboolean turns = text && (strstr(text, "/../") || g_str_has_suffix(text, "/.."));

    for (guint i = 0; !text && !turns && pb_term_is(path, "join") && i < pieces->len; i++)
        turns = turns_back(pieces->pdata[i]);
    return turns;
}

/* The term of an unquoted word is only its names, so this goes by what is written. */
static gboolean is_written_with_turn(const PbExpansion *expansion, const PbWord *word)
{
    gboolean turns = FALSE;

    for (guint i = 0; i < word->parts->len && !turns; i++) {
        const PbWordPart *part = word->parts->pdata[i];
        const PbVariable *variable = part->kind == PB_WORD_VARIABLE
                                         ? pb_state_find(&expansion->state, part->text->str)
                                         : NULL;

        turns = part->kind == PB_WORD_TEXT
                    ? strstr(part->text->str, "/../") != NULL
                    : variable && variable->term && turns_back(variable->term);
    }
    return turns;
}

/* Another user's steps are given the real directory anyway. */
static gboolean may_ascend_past_link(const PbScope *scope, const PbState *state, const PbTerm *path)
{
    const PbShellDirectory *directory = state->directory;
    const char *start = pb_term_get_prefix(path);

    if (!directory || pb_compiler_escalates(scope) || (*start && !g_str_has_prefix(start, "..")))
        return FALSE;
    if (directory->term)
        return pb_cwd_may_be_linked(scope, directory->term, FALSE);
    return !pb_term_get_text(path) && directory->trace.has_link &&
           directory->trace.doubt != PB_DOUBT_NONE;
}

const PbTerm *pb_ascent_resolve(PbExpansion *expansion, const PbWord *word, const PbTerm *path)
{
    const PbScope *scope = expansion->scope;
    const char *name = pb_term_get_text(path);
    const gboolean turns = !name && is_written_with_turn(expansion, word);
    const PbTerm *real;
    JsonObject *capture, *step;

    if (!turns && ((name && pb_path_turns_back(name)) ||
                   !may_ascend_past_link(scope, &expansion->state, path)))
        return NULL;

    /* With -m, a directory that is missing before ".." would go unnoticed. */
    const char *const words[] = {"realpath", turns ? "-P" : "-m", "--", NULL};

    step = pb_emit_command(scope, PB_TERM(scope, "list", pb_term_texts(scope, words), path));
    if (*pb_term_get_prefix(path) != '/')
        pb_mark_need(scope, step, &expansion->state, PB_NEED_DIRECTORY);
    capture = pb_emit_capture(scope, "file", 0, &real);
    if (turns)
        step = pb_emit_join(scope, "alt", step, pb_emit_print(scope, pb_term_text(scope, NOWHERE)));
    pb_expansion_add(expansion, pb_emit_child(scope, capture, "do", step));
    return real;
}
