/* Expands words: ~, variables, splitting at blanks, and globs. */
#pragma once

#include "agent-client/shell/model/scope.h"

/* Neither splits nor globs. */
const char *pb_expand_text(const PbScope *scope, const PbState *state, const PbWord *word);
void pb_expand_word(const PbScope *scope, const PbState *state, const PbWord *word,
                    GPtrArray *fields);
void pb_expand_check_braces(const PbScope *scope, const PbWord *word);
