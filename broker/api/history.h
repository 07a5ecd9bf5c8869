/* The method History: a few members of each job's result, for the jobs that a filter picks. It
 * reads some records at a time, so that other callers are served meanwhile. */
#pragma once

#include "bus/call.h"

void pb_history_handle(PbCall *call);
