/* source and `.`. A file that is root's and public, and that no earlier step may change, is
 * compiled in place. Any other is not opened here: when the plan runs, read-settings takes the
 * variables that the script uses from it, and fails if it holds anything but assignments. Two
 * files of commands are known by name, and checked then: a .bashrc, and that of venv.h. */
#pragma once

#include "agent-client/shell/compile/piece.h"

PbPiece pb_builtin_source(PbScope *scope, const PbInvocation *call);
