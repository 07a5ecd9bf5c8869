/* A simple command: expands it in bash's order, and hands it to whoever knows its name. */
#pragma once

#include "agent-client/shell/compile/piece.h"

/* The first is for a command that is not expanded yet. */
PbPiece pb_compile_simple(PbScope *scope, const PbInvocation *request);
PbPiece pb_compile_call(PbScope *scope, const PbInvocation *call);
