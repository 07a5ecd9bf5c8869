/* echo and printf, as `print` nodes. None of their words reaches a program's arguments, but for
 * bytes that are not text and numbers in a form that only printf(1) writes. */
#pragma once

#include "agent-client/shell/compile/piece.h"

PbPiece pb_builtin_echo(PbScope *scope, const PbInvocation *call);
PbPiece pb_builtin_printf(PbScope *scope, const PbInvocation *call);
