/* A small made-up machine for the shell compiler, so that its tests do not depend on this one. */
#pragma once

#include "agent-client/shell/compile/compile.h"

/* The caller is alice, in her home. See shell-world.c for the files. */
PbShellOptions pbt_shell_options(void);

/* The plan in short, or "!" and the error. */
char *pbt_shell_abbreviate(const char *script, const PbShellOptions *options);

/* A list of these ends with one that has no script. */
typedef struct {
    const char *script;
    const char *expected; /* the plan in short, or "!" and a part of the error */
} PbtShellCase;

void pbt_shell_check(const PbtShellCase *cases, const PbShellOptions *options);

/* The same with pbt_shell_options(), for g_test_add_data_func(). */
void pbt_shell_test_cases(gconstpointer cases);
