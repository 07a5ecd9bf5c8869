/* Lists, && and ||, pipes, groups, traps: the order of steps, and where the shell would end. */
#pragma once

#include "agent-client/shell/compile/piece.h"

/* All that one shell process runs. An exit in it still needs its block. */
JsonObject *pb_compile_shell(PbScope *scope, const PbCommand *list, PbState state);

/* The whole script as one `system` step, in place of the pending refusal. */
JsonObject *pb_compile_opaque_shell(PbScope *scope, const PbCommand *list, PbState state);

/* One command whose words are final. */
JsonObject *pb_compile_argv(PbScope *scope, const char *const *argv, PbState state);
