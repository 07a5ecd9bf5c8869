/* What each kind of flow does with the nodes beneath it: lists, pipes, streams, limits, cleanups.
 */
#pragma once

#include "execute/task.h"

extern const PbOrdering PB_ORDERING;
