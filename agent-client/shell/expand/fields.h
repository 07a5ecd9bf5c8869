/* Expands words: braces, ~, parameters, substitutions, splitting and globs. */
#pragma once

#include "agent-client/shell/expand/expansion.h"

/* For PbExpansion's `expand`. */
GPtrArray *pb_expand_pieces(PbExpansion *expansion, const PbWord *word, PbWordContext context);

/* One string. Neither splits nor globs. */
const PbTerm *pb_expand_text(PbExpansion *expansion, const PbWord *word);
const PbTerm *pb_expand_pattern(PbExpansion *expansion, const PbWord *word);

/* Adds PbTerms to `fields`. Each is one known text, or stands for any number of words. */
void pb_expand_word(PbExpansion *expansion, const PbWord *word, GPtrArray *fields);

void pb_expand_without_globs(PbExpansion *expansion, const PbWord *word, GPtrArray *fields);

/* The fields of some PbWords, as one list. */
const PbTerm *pb_expand_list(PbExpansion *expansion, const GPtrArray *words);
