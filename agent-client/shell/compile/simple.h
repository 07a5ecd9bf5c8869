/* A simple command: expands it in bash's order, and hands it to whoever knows its name. */
#pragma once

#include "agent-client/shell/compile/piece.h"

PbPiece pb_compile_simple(PbScope *scope, const PbCommand *command, PbState state, PbMode mode,
                          const PbDescent *descent);
PbPiece pb_compile_call(PbScope *scope, const PbInvocation *call);
