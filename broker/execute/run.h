/* Runs an approved plan: orders its steps and wires their streams. It trusts that the plan is
 * authorized, and starts no step and opens no file before the observer permits it. */
#pragma once

#include "execute/setup.h"

/* The plan's deadline counts from here. The observer is not called before this returns. */
PbRun *pb_run_start(const PbRunSetup *setup, const PbRunObserver *observer, gpointer data);

/* `fault` is NULL to let the step start, or the file be opened. */
void pb_run_permit(PbRun *run, const PbStep *step, const PbFault *fault);
void pb_run_permit_file(PbRun *run, const PbFile *file, const PbFault *fault);

/* Only after the observer was told that this is due, and before any stop. */
void pb_run_confirm(PbRun *run);

/* Stops the plan's clock, or lets it go on. */
void pb_run_pause(PbRun *run, gboolean paused);

/* Ends the running steps and starts no others, except for cleanups. `signal_number` is as
 * PB_WIRE_STOP takes it. */
void pb_run_stop(PbRun *run, int signal_number);

/* Only once it has finished. */
void pb_run_free(PbRun *run);
