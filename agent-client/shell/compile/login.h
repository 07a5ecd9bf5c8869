/* sudo -i and -s, where they take a real shell. Elsewhere the command is a step by itself. */
#pragma once

#include "agent-client/shell/compile/piece.h"
#include "agent-client/shell/syntax/sudo-options.h"

gboolean pb_login_needs_shell(const PbScope *scope, const PbSudoOptions *options);

/* `call` is sudo's, and `inner` that of its command, in the new identity's `scope`. */
PbPiece pb_login_compile(const PbScope *scope, const PbInvocation *call,
                         const PbSudoOptions *options, const PbInvocation *inner);
