/* Where, as whom and for whom a script is compiled. */
#pragma once

#include "agent-client/shell/model/world.h"
#include "base/audience.h"

typedef struct {
    const char *cwd;                /* absolute, or NULL if it is gone; where the script starts */
    unsigned umask;                 /* the caller's */
    const char *const *environment; /* the caller's, as from g_get_environ() */
    const char *user;               /* whose run-as the plan will stand in, or NULL */
    gboolean allow_opaque;          /* what does not compile becomes `system` steps */
    gboolean terminal;              /* each command will have one */
    gboolean reads_profiles;        /* `sudo -i COMMAND` goes through the real login shell */
    gboolean sandboxed;             /* for use inside `sandbox`: `cwd` is a path in there */
    const char *workspace;          /* the sandbox's, on this machine, or NULL if not known */
    const PbShellWorld *world;      /* NULL for this machine */
    PbAudience audience;
} PbShellOptions;
