/* if, case and time. A condition that is known now is decided here, and what it rules out is not
 * compiled. */
#pragma once

#include "agent-client/shell/compile/piece.h"

PbPiece pb_compile_if(PbScope *scope, const PbInvocation *call);
PbPiece pb_compile_case(PbScope *scope, const PbInvocation *call);
PbPiece pb_compile_time(PbScope *scope, const PbInvocation *call);
