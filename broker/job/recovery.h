/* Closes the jobs that an earlier daemon left unfinished, and writes their last records. */
#pragma once

#include "store/store.h"

void pb_recovery_close_jobs(PbStore *store);

/* Ends one of those again, as cancelled. */
void pb_recovery_cancel_job(PbEntry *entry, const char *message);
