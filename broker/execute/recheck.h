/* Holds a step or a redirect to the diffs that a person was shown for it. Where a file has changed
 * since, it makes a wish with a new diff, so the old answer does not count. */
#pragma once

#include "execute/task.h"

/* Calls `go_on`, now or later, once each file is as it was last shown. Otherwise it ends the task.
 */
void pb_recheck_begin(PbTask *task, void (*go_on)(PbTask *task));

/* Ends a task whose look has not answered. */
void pb_recheck_give_up(PbTask *task);
