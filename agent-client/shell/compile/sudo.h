/* sudo, as a `run-as` around its command. */
#pragma once

#include "agent-client/shell/compile/piece.h"

/* Returns FALSE for another command. */
gboolean pb_compile_sudo(PbScope *scope, const PbInvocation *call, PbPiece *piece);
