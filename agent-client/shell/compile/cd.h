/* cd. Like bash, it goes by $PWD and takes ".." as text. It makes no chdir node itself: what comes
 * after it is marked as needing the directory, and settings.h puts one node around that. */
#pragma once

#include "agent-client/shell/compile/piece.h"

PbPiece pb_builtin_cd(PbScope *scope, const PbInvocation *call);
