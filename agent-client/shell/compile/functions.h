/* Functions. A plan has none: the body is compiled anew wherever it is called. */
#pragma once

#include "agent-client/shell/compile/piece.h"

PbPiece pb_function_define(const PbScope *scope, const PbInvocation *call);
PbPiece pb_function_call(PbScope *scope, const PbInvocation *call, const PbShellFunction *function);

/* Compiles `text` in this shell, as `source` does. */
PbPiece pb_function_include(PbScope *scope, const PbInvocation *call, const char *text);

/* exit and return. */
PbPiece pb_builtin_leave(PbScope *scope, const PbInvocation *call);
