#include "agent-client/shell/compile/trace.h"

#include "agent-client/shell/model/nodes.h"
#include "agent-client/shell/model/state.h"

#include <string.h>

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

/* The end of the line that `command` ends on, with the here-documents that follow it. */
static gsize find_line_end(const PbScript *script, const PbCommand *command)
{
    gsize end = command->end + strcspn(script->text + command->end, "\n");

    end += script->text[end] != '\0';
    for (guint i = 0; i < script->documents->len; i++) {
        const PbRedirect *document = script->documents->pdata[i];

        end = document->body_start == end ? document->body_end : end;
    }
    return end;
}

JsonObject *pb_trace_input(const PbScope *scope, const PbState *state, const GPtrArray *items,
                           guint index)
{
    const PbCommand *const *commands = (const PbCommand *const *)items->pdata;
    guint last = index;

    if (scope->forked || (index > 0 && !commands[index - 1]->ends_line) ||
        !pb_state_has_option(scope, state, commands[index]->start, PB_SET_VERBOSE))
        return NULL;
    while (!commands[last]->ends_line && commands[last + 1])
        last++;

    const gsize start = index > 0 ? find_line_end(scope->script, commands[index - 1]) : 0;
    const gsize end = MAX(find_line_end(scope->script, commands[last]), start + 1);

    return pb_emit_complaint(
        scope,
        pb_term_text(
            scope, pb_arena_take(scope->compiler->arena,
                                 g_strndup(scope->script->text + start,
                                           end - start - (scope->script->text[end - 1] == '\n')))));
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
