/* What each kind of flow does with the nodes beneath it: lists, pipes, limits and cleanups here,
 * and the rest in the modules that it calls. */
#pragma once

#include "execute/task.h"

extern const PbOrdering PB_ORDERING;
