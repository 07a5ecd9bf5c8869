/* One program as a step, with its directory and the variables that the script has exported. */
#pragma once

#include "agent-client/shell/compile/piece.h"

PbPiece pb_compile_program(const PbScope *scope, const PbInvocation *call);

/* A utility is a program that does a builtin's work. */
JsonObject *pb_compile_utility(const PbScope *scope, const PbInvocation *call,
                               const PbTerm *const *words);
