/* command -v, type and hash. Where no earlier step can change the answer, it is given here.
 * Otherwise `which` looks when the plan runs. */
#pragma once

#include "agent-client/shell/compile/piece.h"

PbPiece pb_builtin_lookup(PbScope *scope, const PbInvocation *call);
