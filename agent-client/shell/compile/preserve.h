/* Which of the caller's variables cross sudo. With -E that is all of them but those that load code,
 * belong to the caller's session, or look like a secret that a prompt or a record would give away.
 */
#pragma once

#include "agent-client/shell/model/scope.h"
#include "agent-client/shell/syntax/sudo-options.h"

void pb_preserve_variables(const PbScope *scope, const PbState *environment,
                           const PbSudoOptions *options, PbState *inner);
