/* test and [. The words are read as bash reads them, into questions. A word that is known only at
 * run time is always an operand. */
#pragma once

#include "agent-client/shell/compile/piece.h"

PbPiece pb_builtin_test(PbScope *scope, const PbInvocation *call);
