/* What a task has the keeper do: the copies before its step or redirect, and an undo. */
#pragma once

#include "execute/task.h"

/* `fault` is NULL unless a copy that the plan relies on could not be made. The task may have been
 * stopped meanwhile. */
typedef void (*PbKeptHandler)(PbTask *task, const PbFault *fault);

/* Keeps what the task's step, file or keep names, and calls `go_on` then or at once. The look
 * afterwards comes as the task finishes. */
void pb_keeping_begin(PbTask *task, PbKeptHandler go_on);

/* `problem` is NULL for an undo that is complete. */
void pb_keeping_undo(PbTask *task, void (*ended)(PbTask *task, const char *problem));
