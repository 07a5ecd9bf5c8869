/* The commands that mean something to the shell itself: bash's builtins, and sudo. */
#pragma once

#include "agent-client/shell/syntax/script.h"

gboolean pb_shell_is_builtin(const char *name);

/* The row for a use of `builtin` that does not compile. */
PbRefusal pb_shell_get_refusal(const char *builtin);

/* What follows the last slash, which may be nothing. */
const char *pb_shell_get_base_name(const char *program);
/* Whether `name` is `base`, or that program in /bin or /usr/bin. */
gboolean pb_shell_names_program(const char *name, const char *base);
gboolean pb_shell_is_shell(const char *name);
gboolean pb_shell_is_sudo(const char *name);

/* The PbEffects of the command `name`, whose first argument is `option`. Either may be NULL for a
 * word that is only known once expanded. */
unsigned pb_shell_get_effects(const char *name, const char *option);

/* The operators of test and [[ ]]. */
gboolean pb_shell_is_unary_test(const char *word);
gboolean pb_shell_compares_numbers(const char *word);

gboolean pb_shell_is_keyword(const char *word);
/* Whether the command takes NAME=value as an assignment, as export does. */
gboolean pb_shell_is_declaration(const char *name);

#define PB_IS_ONE_OF(word, ...) g_strv_contains((const char *const[]){__VA_ARGS__, NULL}, word)
