/* Interrupted jobs whose steps run on without the daemon that started them. Such a job stays in the
 * store while a step runs, and can be cancelled. It does not keep the daemon up. */
#pragma once

#include "bus/call.h"
#include "store/store.h"

/* Before anything else is asked of the store, which would let them expire. */
void pb_orphans_adopt(PbStore *store);
/* Whether a step of that job still runs. */
gboolean pb_orphans_has(const char *job);

/* Takes a Cancel of a job that has ended. Where steps still run, it is answered once they are gone
 * and the job has become cancelled; `message` says by whom. */
void pb_orphans_cancel(PbCall *call, const char *message);
