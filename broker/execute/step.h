/* A task that is a step. It is filled in, asks for its permit, and only then starts its process or
 * prints. What a glob or a read finds becomes a value. */
#pragma once

#include "execute/task.h"

void pb_step_task_begin(PbTask *task);
/* `fault` is NULL to let it start. */
void pb_step_task_permit(PbTask *task, const PbFault *fault);
void pb_step_task_stop(PbTask *task);
