/* What the flows do that make values or go by them: let, capture, test, status, exit, if, for and
 * while. A value or a loop past its limit fails the run. */
#pragma once

#include "execute/task.h"

void pb_logic_begin(PbTask *task);
/* For a child that does not leave the task by an exit. */
void pb_logic_child_finished(PbTask *task, const PbTask *child);
