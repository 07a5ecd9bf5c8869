/* [[ TEXT =~ EXPRESSION ]]. The broker has no regular expressions, so grep and sed match a text
 * that is not known now. They get it as their input, never as an argument. */
#pragma once

#include "agent-client/shell/compile/piece.h"

PbPiece pb_regex_compile(PbExpansion *expansion, const PbTerm *text, const PbWord *word);
