/* Carries the shell's state into a part that a new shell runs, and what the part does back out. */
#pragma once

#include "agent-client/shell/compile/piece.h"

/* A stretch of the script. */
typedef struct {
    gsize start, end;
    unsigned effects;
} PbShellPart;

gboolean pb_part_holds(PbShellPart part, gsize offset);

/* Appends to `script` the commands that restore what `text` could tell from a new shell's state,
 * and returns `step` with the variables around it that a plan can set. Refuses what is unsure. */
JsonObject *pb_part_restore(const PbScope *scope, const PbState *state, PbShellPart part,
                            const char *text, GString *script, JsonObject *step);

/* Makes unsure what the part may have set, and adds what it may do to the changes. */
void pb_part_leave(const PbScope *scope, PbState *state, PbShellPart part, const char *text);
