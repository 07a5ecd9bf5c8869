/* test and [. The words are read as bash reads them. Where GNU's and the Rust test agree with that,
 * the step is the command itself. Otherwise each question about a file becomes a step that they
 * cannot misread, and the other questions are answered here. */
#pragma once

#include "agent-client/shell/compile/piece.h"

PbPiece pb_utility_test(PbScope *scope, const PbInvocation *call);
