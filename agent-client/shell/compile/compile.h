/* Compiles shell syntax to a request. Trusts nothing about the script. The plan does what bash
 * would do, or there is none: the error then names the construct, its column and the way to say
 * it instead. docs/shell.md lists what compiles.
 *
 * The compiler runs nothing, and learns about the machine only through a PbShellWorld. */
#pragma once

#include "agent-client/shell/model/world.h"
#include "base/audience.h"

#include <json-glib/json-glib.h>

typedef struct {
    const char *cwd;                /* absolute; where the script starts */
    gboolean cwd_is_explicit;       /* else "/" stands in for a user who cannot enter it */
    const char *const *environment; /* the caller's, as from g_get_environ() */
    const char *user;               /* whose run-as the plan will stand in, or NULL */
    gboolean allow_opaque;          /* what does not compile becomes `system` steps */
    gboolean sandboxed;             /* for use inside `sandbox`: `cwd` is a path in there */
    const PbShellWorld *world;      /* NULL for this machine */
    GPtrArray *notes;               /* if not NULL, gets sentences for the user; free with g_free */
    PbAudience audience;
} PbShellOptions;

/* Returns a request with `plan`, and with `ask: false` if the script says `sudo -n`. The caller
 * adds the other members, and sets `cwd` to that of the options. */
JsonObject *pb_shell_compile(const char *script, const PbShellOptions *options, GError **error);

/* The same for one command whose words are final, such as the arguments of sudo. A leading `sudo`
 * becomes `run-as`. A shell that it names is opened up if all of its script compiles, and is
 * otherwise left as it is. */
JsonObject *pb_shell_compile_argv(const char *const *argv, const PbShellOptions *options,
                                  GError **error);
