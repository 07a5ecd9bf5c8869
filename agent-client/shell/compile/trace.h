/* What set -x prints before a command. Each of these adds it to the expansion's prelude, if the
 * option is set. */
#pragma once

#include "agent-client/shell/expand/expansion.h"

void pb_trace_line(PbExpansion *expansion, const PbTerm *line);
void pb_trace_words(PbExpansion *expansion, const PbTerm *const *words);
void pb_trace_assignment(PbExpansion *expansion, const PbWord *word, const PbTerm *value);

/* What set -v prints before the item at `index` of a script: the lines that bash reads for it. */
JsonObject *pb_trace_input(const PbScope *scope, const PbState *state, const GPtrArray *items,
                           guint index);

/* These show the script's own text. */
void pb_trace_source(PbExpansion *expansion, const char *before, gsize start, gsize end,
                     const char *after);
void pb_trace_for(PbExpansion *expansion, const PbCommand *loop);
