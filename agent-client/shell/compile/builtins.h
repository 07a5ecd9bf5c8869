/* The shell's builtins. Most change the state or become nodes without a process, a few become
 * programs, and the rest are refused. */
#pragma once

#include "agent-client/shell/compile/piece.h"

PbPiece pb_compile_builtin(PbScope *scope, const PbInvocation *call);
