/* for, while and until, with break and continue. A loop whose rounds are known now is written out,
 * as long as that stays short. Any other becomes a loop of the plan. */
#pragma once

#include "agent-client/shell/compile/piece.h"

PbPiece pb_compile_loop(PbScope *scope, const PbInvocation *call);
PbPiece pb_builtin_break(PbScope *scope, const PbInvocation *call);
