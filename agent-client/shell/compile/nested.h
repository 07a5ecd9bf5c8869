/* Commands that start other commands, and are opened up: sudo, sh -c and bash -c. */
#pragma once

#include "agent-client/shell/compile/piece.h"

/* Each returns FALSE for a command that is not theirs. */
gboolean pb_compile_sudo(PbScope *scope, const PbInvocation *call, PbPiece *piece);
gboolean pb_compile_inner_shell(PbScope *scope, const PbInvocation *call, PbPiece *piece);
