/* Builtins that become the program of the same name, wherever that does the same. */
#pragma once

#include "agent-client/shell/compile/piece.h"

PbPiece pb_utility_run(const PbScope *scope, const PbInvocation *call, const char *const *argv);
PbPiece pb_utility_constant(PbScope *scope, const PbInvocation *call);
PbPiece pb_utility_kill(PbScope *scope, const PbInvocation *call);
PbPiece pb_utility_pwd(PbScope *scope, const PbInvocation *call);
PbPiece pb_utility_lookup(PbScope *scope, const PbInvocation *call);
