/* Which paths a plan's steps and redirects may change, by the catalogue. It trusts no argument, and
 * does no I/O. A step that it cannot read to the end is not whole. */
#pragma once

#include "plan/bound/facts.h"
#include "plan/language/compile.h"

enum {
    PB_MAX_SPOTS = 4096, /* for one request */
};

/* After pb_reach_trace(). Fills in the effects of each step and file, and those of the keep. Only
 * what runs as another user, or as root, has spots. */
void pb_spots_find(PbFacts *facts, const PbCompiled *compiled);

/* The bare name of a step's program, if that is the system's own and wraps no other. Or NULL. */
const char *pb_spots_name_program(const PbCompiledStep *step, const PbProgram *program);
