/* The commands that mean something to the shell itself: bash's builtins, and sudo. */
#pragma once

#include "agent-client/shell/syntax/script.h"

gboolean pb_shell_is_builtin(const char *name);

/* The row for a use of `builtin` that does not compile. */
PbRefusal pb_shell_get_refusal(const char *builtin);

/* Whether `name` is `base`, or that program in /bin or /usr/bin. */
gboolean pb_shell_names_program(const char *name, const char *base);
gboolean pb_shell_is_shell(const char *name);
gboolean pb_shell_is_sudo(const char *name);

/* The PbEffects of the command `name`, whose first argument is `option`. Either may be NULL for a
 * word that is only known once expanded. */
unsigned pb_shell_get_effects(const char *name, const char *option);
