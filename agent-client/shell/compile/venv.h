/* `source DIRECTORY/bin/activate`, for a virtual environment of Python. The file is not opened
 * here. The plan sets the variables that Python documents for it, after check-venv has found that
 * it holds nothing else. */
#pragma once

#include "agent-client/shell/compile/piece.h"

/* The absolute directory, or NULL if `path` is not likely to be such a file. */
const PbTerm *pb_venv_find(const PbScope *scope, const PbState *state, const char *path);

/* Sets the variables, and defines `deactivate`. */
PbPiece pb_venv_activate(PbScope *scope, const PbInvocation *call, const PbTerm *directory);
