/* The shell's builtins. Some only change the state, some become programs (utilities.c), and the
 * rest are refused. */
#pragma once

#include "agent-client/shell/compile/piece.h"

PbPiece pb_compile_builtin(PbScope *scope, const PbInvocation *call);
