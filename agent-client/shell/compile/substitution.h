/* $(…) and backquotes. One whose output is known now is that text. Any other becomes a `capture`,
 * which says what it expects where that can be foreseen. */
#pragma once

#include "agent-client/shell/compile/piece.h"

/* Begins the expansion of the command's words. */
PbExpansion pb_substitution_begin(PbScope *scope, const PbInvocation *call);

/* The commands of a $(…) or <(…), as a shell of their own. */
JsonObject *pb_substitution_compile(const PbExpansion *expansion, const PbWordPart *part);
