/* read and mapfile, on the input that a pipe or a redirection gives. */
#pragma once

#include "agent-client/shell/compile/piece.h"

PbPiece pb_builtin_read(PbScope *scope, const PbInvocation *call);
PbPiece pb_builtin_mapfile(PbScope *scope, const PbInvocation *call);
