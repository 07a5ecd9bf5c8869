/* Finds the program that the shell would start. The broker fixes each step's program before any
 * step runs. So where an earlier step may change what a name leads to, the requester's own step
 * leaves the search to env, and another user's is refused if the change can be seen. */
#pragma once

#include "agent-client/shell/compile/piece.h"

typedef struct {
    const char *program;
    gboolean passes_path;
    gboolean found_at_start; /* by env, as the step starts */
    gboolean missing;
    const char *remembered; /* by bash, for the next time: a path, "" if unknown, or NULL */
} PbSearch;

PbSearch pb_search_program(const PbScope *scope, const PbInvocation *call);

/* Where a search of the PATH finds a program now, and whether it surely will when it is made. */
typedef struct {
    const char *path; /* or NULL */
    gboolean is_kept; /* no step is seen to touch it, or to put another before it */
    gboolean is_sure;
} PbLocation;

PbLocation pb_search_locate(const PbScope *scope, const PbState *state, const char *name);

/* Whether a step is seen to put another program of the command's name before the present one. */
gboolean pb_search_is_shadowed(const PbScope *scope, const PbInvocation *call);

/* Notes that the shell has found `name` at `path`, which is "" if unknown. NULL says that it may
 * or may not have looked. */
void pb_search_remember(const PbScope *scope, PbState *state, const char *name, const char *path);

/* Whether the shell may remember a program of that name, which a new search would not find. */
gboolean pb_search_is_outdated(const PbScope *scope, const PbState *state, const char *name);
