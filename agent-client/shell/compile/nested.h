/* sh -c and bash -c, which are opened up. */
#pragma once

#include "agent-client/shell/compile/piece.h"

/* Returns FALSE for another command. */
gboolean pb_compile_inner_shell(PbScope *scope, const PbInvocation *call, PbPiece *piece);
