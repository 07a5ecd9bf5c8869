/* cd, pushd, popd and pwd. Like bash, they go by $PWD and take ".." as text. They make no chdir
 * node themselves: what comes after is marked as needing the directory, and settings.h puts one
 * node around that. */
#pragma once

#include "agent-client/shell/compile/piece.h"

PbPiece pb_builtin_cd(PbScope *scope, const PbInvocation *call);
PbPiece pb_builtin_pushd(PbScope *scope, const PbInvocation *call);
PbPiece pb_builtin_popd(PbScope *scope, const PbInvocation *call);
PbPiece pb_builtin_pwd(PbScope *scope, const PbInvocation *call);

/* Where the directory after `piece` depends on how a step ends, has the plan say which it expects.
 * The steps that follow are then shown as they will run, and asked about again only if it is
 * another. */
PbPiece pb_cd_expect(const PbScope *scope, PbPiece piece);
