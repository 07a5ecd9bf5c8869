/* trap … EXIT. The shell's handler is kept like a variable, and one `finally` runs whichever is set
 * when the shell ends. */
#pragma once

#include "agent-client/shell/compile/piece.h"

PbPiece pb_builtin_trap(PbScope *scope, const PbInvocation *call);

/* The state of a shell that does not inherit the trap. */
PbState pb_trap_forget(const PbScope *scope, PbState state);

/* Before the command that may set the first trap, and after all that follows it. */
JsonObject *pb_trap_open(PbScope *scope, const PbCommand *command, PbState state);
PbPiece pb_trap_close(PbScope *scope, const PbDescent *descent, JsonObject *finally, PbPiece rest);
