/* A task that is the plan's keep. It has its paths kept, and runs the nodes beneath it. If it is
 * atomic it then either stands, or rolls the job back and runs the steps for that case. Nothing
 * stops a rollback. */
#pragma once

#include "execute/task.h"

void pb_atomic_begin(PbTask *task);
void pb_atomic_child_finished(PbTask *task, const PbTask *child);

/* Both are for a task that waits to be confirmed. */
void pb_atomic_confirm(PbTask *task);
void pb_atomic_give_up(PbTask *task);
