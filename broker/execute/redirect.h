/* What a redirect or with-stdin-from node does: it finds the descriptor for the nodes beneath it.
 * A file is opened only once the run's observer has permitted that. */
#pragma once

#include "execute/task.h"

void pb_redirect_begin(PbTask *task);

/* `fault` is NULL to let the file be opened. */
void pb_redirect_permit(PbTask *task, const PbFault *fault);

/* Ends a task whose open has not answered. */
void pb_redirect_give_up(PbTask *task);
