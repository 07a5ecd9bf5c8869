/* A value never names a program, an identity or a builtin's option, and is never a script. Where a
 * command has one in such a place, it is compiled once for each text that the value can be. */
#pragma once

#include "agent-client/shell/compile/piece.h"

/* `word` is the one of the call's that must be known. `refusal` is for one that can be anything. */
PbPiece pb_compile_cases(PbScope *scope, const PbInvocation *call, const PbTerm *word,
                         PbRefusal refusal);

gboolean pb_cases_are_known(const PbScope *scope, const PbTerm *word);
