/* umask. It changes the state, from which settings.h makes the node, or prints what that holds. */
#pragma once

#include "agent-client/shell/compile/piece.h"

PbPiece pb_builtin_umask(PbScope *scope, const PbInvocation *call);
