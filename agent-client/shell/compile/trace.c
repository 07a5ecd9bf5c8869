#include "agent-client/shell/compile/trace.h"

#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"

static gboolean is_traced(const PbExpansion *expansion)
{
    return pb_state_has_option(expansion->scope, &expansion->state, expansion->scope->offset,
                               PB_SET_XTRACE);
}

void pb_trace_line(PbExpansion *expansion, const PbTerm *line)
{
    const PbScope *scope = expansion->scope;
    g_autofree char *signs = g_strnfill(scope->posix ? 1 : scope->level + 1, '+');

    if (is_traced(expansion))
        pb_expansion_add(expansion,
                         pb_emit_complaint(scope, PB_TERM(scope, "join", pb_term_text(scope, signs),
                                                          pb_term_text(scope, " "), line)));
}

static const PbTerm *quote(const PbScope *scope, const PbTerm *words)
{
    return scope->posix ? words : PB_TERM(scope, "quote", words);
}

void pb_trace_words(PbExpansion *expansion, const PbTerm *const *words)
{
    if (is_traced(expansion))
        pb_trace_line(expansion,
                      quote(expansion->scope, pb_term_apply(expansion->scope, "list", words)));
}

void pb_trace_assignment(PbExpansion *expansion, const PbWord *word, const PbTerm *value)
{
    const PbScope *scope = expansion->scope;
    g_autofree char *start =
        g_strndup(scope->script->text + word->offset, word->value->offset - word->offset);

    if (is_traced(expansion))
        pb_trace_line(expansion, PB_TERM(scope, "join", pb_term_text(scope, start),
                                         PB_TERM(scope, "if", PB_TERM(scope, "length", value),
                                                 quote(scope, value), value)));
}

void pb_trace_source(PbExpansion *expansion, const char *before, gsize start, gsize end,
                     const char *after)
{
    const PbScope *scope = expansion->scope;

    if (!scope->posix && is_traced(expansion))
        pb_trace_line(expansion,
                      pb_term_text(scope, pb_arena_printf(scope->compiler->arena, "%s%.*s%s",
                                                          before, (int)(end - start),
                                                          scope->script->text + start, after)));
}

void pb_trace_for(PbExpansion *expansion, const PbCommand *loop)
{
    const GPtrArray *words = loop->words;
    g_autoptr(GString) line = g_string_new(NULL);

    if (!is_traced(expansion))
        return;
    g_string_printf(line, "for %s in", loop->name);
    for (guint i = 0; i < words->len; i++) {
        const PbWord *word = words->pdata[i];

        g_string_append_printf(line, " %.*s%s", (int)(word->end - word->offset),
                               expansion->scope->script->text + word->offset,
                               word->end == word->offset ? "\"$@\"" : "");
    }
    pb_trace_source(expansion, line->str, 0, 0, "");
}
