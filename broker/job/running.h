/* An approved job's run, and the records of its steps. A step is permitted only after the job
 * store and then the journal have taken the record of its start. */
#pragma once

#include "job/job.h"

/* The PbJournalHandler for the record that approves a job, which is `data`. */
void pb_running_begin(gboolean taken, gpointer data);
