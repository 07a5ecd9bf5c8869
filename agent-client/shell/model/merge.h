/* Where branches meet. A variable that differs between them becomes the value of its cell, and the
 * assignments that can come last before that place then stay in the plan. */
#pragma once

#include "agent-client/shell/model/term.h"

PbState pb_state_merge(const PbScope *scope, PbState one, PbState other);

/* Makes `head`, with which each round of `loop` starts, hold also after a round that ends in
 * `back`. Returns FALSE if it did already, so that the round was compiled rightly. */
gboolean pb_state_widen(const PbScope *scope, gconstpointer loop, PbState *head, PbState back);
