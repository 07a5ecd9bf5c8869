/* echo and printf. GNU's programs, the Rust ones and the shell agree only on plain uses, and those
 * become the program of the same name. For the others the output is worked out here, and a printf
 * that all of them read alike prints it. */
#pragma once

#include "agent-client/shell/compile/piece.h"

PbPiece pb_utility_echo(PbScope *scope, const PbInvocation *call);
PbPiece pb_utility_printf(PbScope *scope, const PbInvocation *call);
