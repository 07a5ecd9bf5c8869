/* Which variables a plan may set. */
#pragma once

#include <glib.h>

/* Whether setenv takes this pair on every machine, for every identity. */
gboolean pb_environment_is_builtin(const char *key, const char *value);

/* Returns NULL, or why the pair is refused. `additions` are the administrator's names, or
 * prefixes that end in "*", and may be NULL. PATH passes here; whose steps it covers is checked
 * with the whole plan. */
const char *pb_environment_check(const char *key, const char *value, const char *const *additions);

/* Before a name of the configuration's SecretEnvironment, among `additions`. */
#define PB_SECRET_MARK "!"

/* Whether the variable holds a secret. A plan may set it for any identity, and no record or prompt
 * has its value. */
gboolean pb_environment_is_secret(const char *key, const char *const *additions);

gboolean pb_environment_is_name(const char *key);

/* Whether the variable of "KEY" or "KEY=value" makes programs load code of its choosing. */
gboolean pb_environment_loads_code(const char *assignment);

/* Whether it may be set around a sandboxed step, whose helper starts outside with it. */
gboolean pb_environment_fits_sandbox(const char *assignment);
