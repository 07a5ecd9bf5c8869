/* A small made-up machine for the shell compiler, so that its tests do not depend on this one. */
#pragma once

#include "agent-client/shell/compile/compile.h"

/* The caller is alice, in her home. See shell-world.c for the files. */
PbShellOptions pbt_shell_options(void);
