/* Watches one child as root, as sudo's monitor does: a supervisor under the step's own uid could
 * be stopped or rewritten by that user.
 *
 * It reports the start and the end, and holds the deadline itself. It returns only when no
 * descendant is left. If the daemon goes away, the step runs on and its output is drained; a later
 * daemon can still end it, through the lifeline. A step with a terminal ends with that. */
#pragma once

#include "helpers/step/order.h"

/* Carries out a PB_WIRE_START or PB_WIRE_OPEN, and returns the helper's exit status. */
int pb_supervise(PbOrder *order, int daemon);
