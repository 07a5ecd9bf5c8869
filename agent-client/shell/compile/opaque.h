/* Hands what does not compile to a real shell, as a `system` step. That shell is a new process, so
 * the step takes along whatever shares a variable, a status or a job with the refused command, and
 * starts by restoring the state that it needs. Where an error would end that shell, the plan ends.
 */
#pragma once

#include "agent-client/shell/compile/piece.h"

/* Each turns the pending refusal into a `system` step, or leaves an error. The first does so only
 * for a command that leaves no trace in the shell. The second takes the items from
 * `first` on, as far as they belong together, and sets `last`. */
PbPiece pb_handover_command(PbScope *scope, const PbCommand *command, PbState state, PbMode mode);
PbPiece pb_handover_items(PbScope *scope, const GPtrArray *items, guint first, guint *last,
                          PbState state);
unsigned pb_handover_get_effects(const PbScope *scope, const PbCommand *command);
gboolean pb_handover_is_wanted(const PbScope *scope);

/* Whether an item after the one at `index` is on a later line. */
gboolean pb_handover_lines_follow(const GPtrArray *items, guint index);
