/* Whether a step may have strayed through a link, to a file that neither look around it covers.
 * It reads links' targets as text, so it can raise a doubt where there is no cause. Pure. */
#pragma once

#include "plan/bound/effects.h"
#include "store/inventory.h"

gboolean pb_strays_are_possible(PbStrays ways, const PbInventory *before, const PbInventory *after);
